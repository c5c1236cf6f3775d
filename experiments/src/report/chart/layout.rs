//! Arranging a chart's title, legend and plots for a width.

use anyhow::Result;

use super::axis::Scale;
use super::canvas::{Align, Canvas, Font, Spot};
use super::labels::Area;
use super::panel::Panel;
use super::{Chart, Kind, Plot, Series, Style};

const TITLE: Font = Font { size: 16.0, bold: true, ..Font::BODY };
const NOTE: Font = Font { size: 12.0, ..Font::SMALL };
const PLOT_TITLE: Font = Font { bold: true, ..Font::BODY };
const LINE: f64 = 17.0;
const SWATCH: f64 = 30.0;
const GAP: f64 = 16.0;

/// Where a chart will be seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Medium {
    Screen,
    Phone,
    /// One column of a paper, 3.5 inches: grey, and with the title left to the caption.
    Paper,
}

impl Medium {
    pub fn width(self) -> f64 {
        [880.0, 360.0, 336.0][self as usize]
    }

    pub fn margin(self) -> f64 {
        [18.0, 8.0, 3.0][self as usize]
    }
}

/// The lines of a title and its note, each with its font and height, and the height of them all.
pub fn heading(title: &str, note: &str, medium: Medium) -> (Vec<(String, Font, f64)>, f64) {
    let (mut lines, mut top) = (Vec::new(), medium.margin());
    for (text, font) in
        [(title, TITLE), (note, NOTE)].into_iter().filter(|_| medium != Medium::Paper)
    {
        for line in font.wrap(text, medium.width() - 2.0 * medium.margin()) {
            lines.push((line, font, top + font.size * 0.7));
            top += font.size * 1.4;
        }
        top += 3.0;
    }
    (lines, top)
}

/// The attributes of a chart's root element.
pub fn root_attributes(title: &str) -> String {
    format!("role=\"img\" aria-label=\"{}\"", maud::html!((title)).into_string())
}

impl Chart {
    pub fn to_svg(&self, medium: Medium) -> Result<String> {
        let (lines, legend_top) = heading(&self.title, &self.note, medium);
        let legend = self.legend(medium, legend_top);
        let top = legend.last().map_or(legend_top, |(_, spot)| spot.1 + LINE / 2.0) + 10.0;
        let grid = Grid::new(self, medium);
        let (panels, bottom) = grid.panels(top);
        let size = (medium.width(), (bottom + medium.margin()).ceil());
        Canvas::svg(size, medium == Medium::Paper, &root_attributes(&self.title), |canvas| {
            for (line, font, y) in &lines {
                canvas.text(line, (medium.margin(), *y), *font, Align::Left)?;
            }
            for &(series, (x, y)) in &legend {
                match series.kind {
                    Kind::Line | Kind::Dashed => {
                        canvas.curve(
                            &[(x, y), (x + SWATCH - 6.0, y)],
                            series.kind,
                            series.style,
                        )?;
                        if self.has_markers_on(series) {
                            canvas.marker(
                                (x + SWATCH / 2.0 - 3.0, y),
                                Kind::Markers,
                                series.style,
                            )?;
                        }
                    }
                    Kind::Bars => canvas
                        .bar([(x + 6.0, y - 5.0), (x + SWATCH - 6.0, y + 5.0)], series.style)?,
                    Kind::Markers | Kind::Rings => {
                        canvas.marker((x + SWATCH - 12.0, y), series.kind, series.style)?
                    }
                }
                canvas.text(&series.name, (x + SWATCH, y), Font::BODY, Align::Left)?;
            }
            panels.iter().enumerate().try_for_each(|(index, panel)| grid.draw(canvas, index, panel))
        })
    }

    fn has_markers_on(&self, line: &Series) -> bool {
        let mut all = self.plots.iter().flat_map(|plot| &plot.series);
        line.style != Style::GUIDE
            && all.any(|it| {
                it.kind == Kind::Markers
                    && it.style == line.style
                    && it.name.is_empty()
                    && !line.dots.is_empty()
            })
    }

    /// Each named series once, with where its entry starts.
    fn legend(&self, medium: Medium, top: f64) -> Vec<(&Series, Spot)> {
        let mut entries: Vec<(&Series, Spot)> = Vec::new();
        let (mut x, mut y) = (medium.margin(), top + LINE / 2.0 + 2.0);
        for series in self.plots.iter().flat_map(|plot| &plot.series) {
            if series.name.is_empty() || entries.iter().any(|(known, _)| known.name == series.name)
            {
                continue;
            }
            let width = SWATCH + Font::BODY.width(&series.name);
            if x > medium.margin() && x + width > medium.width() - medium.margin() {
                (x, y) = (medium.margin(), y + LINE);
            }
            entries.push((series, (x, y)));
            x += width + 12.0;
        }
        entries
    }
}

/// Plots of equal size in rows and columns.
struct Grid<'a> {
    plots: &'a [Plot],
    medium: Medium,
    columns: usize,
    /// Whether the plots list categories, which are not repeated along a row.
    listing: bool,
}

impl<'a> Grid<'a> {
    fn new(chart: &'a Chart, medium: Medium) -> Self {
        let plots = &chart.plots;
        let listing = plots.iter().all(|plot| !plot.y.categories.is_empty());
        let columns = match (medium, plots.len()) {
            _ if chart.stacked => 1,
            (Medium::Screen, 4) if !listing => 2,
            (Medium::Screen, 5 | 6 | 9) => 3,
            (Medium::Screen, count) => count.clamp(1, 4),
            (_, 5..) if !listing => 2,
            _ => 1,
        };
        Self { plots, medium, columns, listing }
    }

    fn labels_y_ticks(&self, index: usize) -> bool {
        index.is_multiple_of(self.columns)
            || !self.listing
            || self.plots[index].y.categories != self.plots[index - 1].y.categories
    }

    fn y_label(&self, index: usize) -> &str {
        let label = &self.plots[index].y.label;
        if index.is_multiple_of(self.columns) || *label != self.plots[index - 1].y.label {
            label
        } else {
            ""
        }
    }

    fn x_label(&self, index: usize) -> &str {
        let label = &self.plots[index].x.label;
        if self.plots.get(index + self.columns).is_some_and(|below| below.x.label == *label) {
            ""
        } else {
            label
        }
    }

    fn plot_height(&self, plot: &Plot) -> f64 {
        match (plot.y.categories.len(), self.medium, self.columns) {
            (rows @ 1.., ..) => 21.0 * rows as f64,
            (_, Medium::Screen, columns) => [380.0, 270.0, 180.0, 140.0][columns - 1],
            (_, _, 1) if plot.dots().filter(|dot| !dot.label.is_empty()).count() > 8 => 420.0,
            (_, _, 1) if plot.series.len() > 10 => 250.0,
            (_, _, 1) => 200.0,
            _ => 115.0,
        }
    }

    fn y_scale(&self, plot: &Plot) -> Scale {
        plot.y.fit(&plot.y_values(), (self.plot_height(plot) / 42.0).max(4.0), 0.0)
    }

    /// The room for the vertical axis's text in a column.
    fn gutter(&self, column: usize) -> f64 {
        let needed = |index: usize| {
            let ticks = self.y_scale(&self.plots[index]).ticks;
            let widest =
                ticks.iter().map(|(_, label)| Font::SMALL.width(label)).fold(0.0, f64::max);
            let ticks = if self.labels_y_ticks(index) { widest + 8.0 } else { 0.0 };
            ticks + if self.y_label(index).is_empty() { 0.0 } else { LINE + 1.0 }
        };
        (column..self.plots.len()).step_by(self.columns).map(needed).fold(0.0, f64::max)
    }

    /// The panels, laid out from `top` down, and the height at which they end.
    fn panels(&self, mut top: f64) -> (Vec<Panel<'a>>, f64) {
        let gutters: Vec<f64> = (0..self.columns).map(|column| self.gutter(column)).collect();
        let spare =
            self.medium.width() - 2.0 * self.medium.margin() - gutters.iter().sum::<f64>() + 4.0;
        let width = (spare / self.columns as f64 - GAP).max(40.0);
        let mut panels = Vec::new();
        for (row, plots) in self.plots.chunks(self.columns).enumerate() {
            let title_lines =
                plots.iter().map(|plot| PLOT_TITLE.wrap(&plot.title, width + GAP).len()).max();
            top += title_lines.unwrap_or(0) as f64 * LINE + 3.0;
            let (mut left, mut bottom) = (self.medium.margin(), top);
            for (column, plot) in plots.iter().enumerate() {
                left += gutters[column];
                let frame =
                    Area { left, top, right: left + width, bottom: top + self.plot_height(plot) };
                let labels =
                    plot.dots().filter(|_| self.listing).map(|dot| Font::SMALL.width(&dot.label));
                let label_room = labels.fold(0.0, f64::max).min(width / 2.0);
                let x = plot.x.fit(
                    &plot.x_values(),
                    (width / 75.0).max(3.5),
                    1.2 * label_room / (width - label_room),
                );
                let label_lines =
                    Font::BODY.wrap(self.x_label(row * self.columns + column), width + GAP).len();
                bottom = bottom.max(frame.bottom + 22.0 + label_lines as f64 * LINE);
                panels.push(Panel { plot, frame, x, y: self.y_scale(plot) });
                left += width + GAP;
            }
            top = bottom + 8.0;
        }
        (panels, top - 8.0)
    }

    fn draw(&self, canvas: &Canvas, index: usize, panel: &Panel) -> Result<()> {
        let (frame, (middle, level)) = (panel.frame, panel.frame.centre());
        let width = frame.right - frame.left + GAP;
        for (above, line) in PLOT_TITLE.wrap(&panel.plot.title, width).iter().rev().enumerate() {
            canvas.text(
                line,
                (frame.left, frame.top - 11.0 - above as f64 * LINE),
                PLOT_TITLE,
                Align::Left,
            )?;
        }
        for (below, line) in Font::BODY.wrap(self.x_label(index), width).iter().enumerate() {
            canvas.text(
                line,
                (middle, frame.bottom + 30.0 + below as f64 * LINE),
                Font::BODY,
                Align::Centre,
            )?;
        }
        if !self.y_label(index).is_empty() {
            let x = frame.left - self.gutter(index % self.columns) + 7.0;
            canvas.text(self.y_label(index), (x, level), Font::BODY, Align::Upright)?;
        }
        panel.draw_axes(canvas, self.labels_y_ticks(index))?;
        panel.draw_data(canvas)
    }
}
