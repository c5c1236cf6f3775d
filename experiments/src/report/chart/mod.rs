//! Charts as data. One renderer draws them all, at any width.
//!
//! Theory is a line, and a measurement is a marker with its interval.

mod axis;
pub mod canvas;
mod export;
mod labels;
mod layout;
mod panel;
mod style;

pub use axis::{Axis, Unit};
pub use export::Export;
pub use layout::{Medium, heading, root_attributes};
pub use style::{Marker, Style};

/// One figure, which makes the one point that its title states.
#[derive(Clone, Debug, Default)]
pub struct Chart {
    /// The end of its file's name.
    pub name: String,
    pub title: String,
    /// What was run, under the title.
    pub note: String,
    pub plots: Vec<Plot>,
    /// Whether each plot takes the full width.
    stacked: bool,
}

impl Chart {
    pub fn new(
        name: &str,
        title: impl Into<String>,
        note: impl Into<String>,
        plots: Vec<Plot>,
    ) -> Self {
        Self { name: name.into(), title: title.into(), note: note.into(), plots, stacked: false }
    }

    /// Puts the plots one above another, for those with many labels.
    #[must_use]
    pub fn stacked(self) -> Self {
        Self { stacked: true, ..self }
    }

    /// The name of its file, as a chart of this result.
    pub fn file_name(&self, result: &str) -> String {
        format!("{result}-{}.svg", self.name)
    }

    /// Gives every plot the same vertical range, so that they can be compared by eye.
    #[must_use]
    pub fn sharing_y(mut self) -> Self {
        let all: Vec<f64> = self.plots.iter().flat_map(Plot::y_values).collect();
        self.plots.iter_mut().for_each(|plot| plot.y.include.extend(&all));
        self
    }

    /// Gives every plot the same horizontal range.
    #[must_use]
    pub fn sharing_x(mut self) -> Self {
        let all: Vec<f64> = self.plots.iter().flat_map(Plot::x_values).collect();
        self.plots.iter_mut().for_each(|plot| plot.x.include.extend(&all));
        self
    }
}

/// One pair of axes.
#[derive(Clone, Debug)]
pub struct Plot {
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
}

impl Plot {
    pub fn new(title: impl Into<String>, x: Axis, y: Axis, series: Vec<Series>) -> Self {
        Self { title: title.into(), x, y, series }
    }

    fn dots(&self) -> impl Iterator<Item = &Dot> {
        self.series.iter().flat_map(|series| &series.dots)
    }

    fn x_values(&self) -> Vec<f64> {
        self.dots().flat_map(|dot| [dot.x, dot.x_interval.0, dot.x_interval.1]).collect()
    }

    fn y_values(&self) -> Vec<f64> {
        self.dots().flat_map(|dot| [dot.y, dot.y_interval.0, dot.y_interval.1]).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Line,
    Dashed,
    Markers,
    /// Open markers, drawn larger so that a filled one shows inside.
    Rings,
    /// Horizontal, from zero.
    Bars,
}

#[derive(Clone, Debug)]
pub struct Series {
    /// Its entry in the legend, if not empty.
    pub name: String,
    pub kind: Kind,
    pub style: Style,
    pub dots: Vec<Dot>,
}

impl Series {
    pub fn new(kind: Kind, style: Style, dots: impl IntoIterator<Item: Into<Dot>>) -> Self {
        Self { name: String::new(), kind, style, dots: dots.into_iter().map(Into::into).collect() }
    }

    #[must_use]
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// A legend entry in plain ink, for a kind of mark that appears in many colours.
    pub fn key(kind: Kind, marker: Marker, name: &str) -> Self {
        Self::new(kind, Style { marker, ..Style::INK }, [(0.0, 0.0); 0]).named(name)
    }

    /// A dashed line across the plot at a height.
    pub fn level(y: f64, name: impl Into<String>) -> Self {
        Self::new(Kind::Dashed, Style::GUIDE, [(f64::NEG_INFINITY, y), (f64::INFINITY, y)])
            .named(name)
    }

    /// A dashed line up the plot.
    pub fn upright(x: f64, name: impl Into<String>) -> Self {
        Self::new(Kind::Dashed, Style::GUIDE, [(x, f64::NEG_INFINITY), (x, f64::INFINITY)])
            .named(name)
    }
}

/// A point of a series. One that its axes cannot show, such as zero on a log axis, is left out.
#[derive(Clone, Debug)]
pub struct Dot {
    pub x: f64,
    pub y: f64,
    pub x_interval: (f64, f64),
    pub y_interval: (f64, f64),
    /// In place of its series' marker.
    pub marker: Option<Marker>,
    pub label: String,
    /// Whether its label is faint, and is placed after the others.
    pub is_minor: bool,
}

impl From<(f64, f64)> for Dot {
    fn from((x, y): (f64, f64)) -> Self {
        Self {
            x,
            y,
            x_interval: (x, x),
            y_interval: (y, y),
            marker: None,
            label: String::new(),
            is_minor: false,
        }
    }
}

impl Dot {
    pub fn at(x: f64, y: f64) -> Self {
        (x, y).into()
    }

    /// A rate from counting hits, with its interval. No hits is an upper bound, never a zero.
    pub fn counted(x: f64, rate: f64, interval: (f64, f64)) -> Self {
        if rate > 0.0 {
            return Self { y_interval: interval, ..Self::at(x, rate) };
        }
        Self { marker: Some(Marker::AtMostDown), ..Self::at(x, interval.1) }
    }

    /// A time with its spread, taken as a factor so that the interval stays above zero.
    pub fn timed(x: f64, time: f64, spread: f64) -> Self {
        let factor = 1.0 + spread / time;
        Self { y_interval: (time / factor, time * factor), ..Self::at(x, time) }
    }

    /// With a vertical interval this far to each side.
    #[must_use]
    pub fn give_or_take(self, margin: f64) -> Self {
        Self { y_interval: (self.y - margin, self.y + margin), ..self }
    }

    #[must_use]
    pub fn labelled(self, label: impl Into<String>) -> Self {
        Self { label: label.into(), ..self }
    }

    /// At another horizontal place.
    #[must_use]
    pub fn moved_to(self, place: impl Fn(f64) -> f64) -> Self {
        Self {
            x: place(self.x),
            x_interval: (place(self.x_interval.0), place(self.x_interval.1)),
            ..self
        }
    }

    /// With its axes exchanged.
    #[must_use]
    pub fn sideways(self) -> Self {
        let marker =
            self.marker.map(|it| if it == Marker::AtMostDown { Marker::AtMostLeft } else { it });
        Self {
            x: self.y,
            y: self.x,
            x_interval: self.y_interval,
            y_interval: self.x_interval,
            marker,
            ..self
        }
    }
}
