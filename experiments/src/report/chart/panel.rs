//! Drawing one plot in its frame.

use anyhow::Result;

use super::axis::Scale;
use super::canvas::{Align, Canvas, Font, Spot};
use super::labels::{self, Area};
use super::style::Colour;
use super::{Dot, Kind, Plot, Series, Style};

const GRID: Colour = (0xe8, 0xe8, 0xe8);
const FRAME: Colour = (0x99, 0x99, 0x99);
const FAINT: Font = Font { colour: (0x70, 0x70, 0x70), ..Font::SMALL };

pub struct Panel<'a> {
    pub plot: &'a Plot,
    pub frame: Area,
    pub x: Scale,
    pub y: Scale,
}

impl Panel<'_> {
    fn across(&self, x: f64) -> Option<f64> {
        Some(self.frame.left + self.x.share(x)? * (self.frame.right - self.frame.left))
    }

    fn down(&self, y: f64) -> Option<f64> {
        Some(self.frame.bottom - self.y.share(y)? * (self.frame.bottom - self.frame.top))
    }

    fn spots<'a>(&'a self, series: &'a Series) -> impl Iterator<Item = (&'a Dot, Spot)> {
        series.dots.iter().filter_map(|dot| Some((dot, (self.across(dot.x)?, self.down(dot.y)?))))
    }

    pub fn draw_axes(&self, canvas: &Canvas, label_y_ticks: bool) -> Result<()> {
        let Area { left, top, right, bottom } = self.frame;
        let mut clear_from = f64::MIN;
        for (x, label) in
            self.x.ticks.iter().filter_map(|(value, label)| Some((self.across(*value)?, label)))
        {
            canvas.line(&[(x, top), (x, bottom)], GRID, 1.0)?;
            let half = Font::SMALL.width(label) / 2.0;
            if x - half > clear_from {
                canvas.line(&[(x, bottom), (x, bottom + 3.0)], FRAME, 1.0)?;
                canvas.text(label, (x, bottom + 12.0), Font::SMALL, Align::Centre)?;
                clear_from = x + half + 2.0;
            }
        }
        for (y, label) in
            self.y.ticks.iter().filter_map(|(value, label)| Some((self.down(*value)?, label)))
        {
            if self.plot.series.iter().all(|series| series.kind != Kind::Bars) {
                canvas.line(&[(left, y), (right, y)], GRID, 1.0)?;
            }
            if label_y_ticks {
                canvas.text(label, (left - 6.0, y), Font::SMALL, Align::Right)?;
            }
        }
        canvas.line(&[(left, top), (left, bottom), (right, bottom)], FRAME, 1.0)
    }

    pub fn draw_data(&self, canvas: &Canvas) -> Result<()> {
        let mut taken = Vec::new();
        for series in &self.plot.series {
            if matches!(series.kind, Kind::Line | Kind::Dashed) {
                let spots: Vec<Spot> = self.spots(series).map(|(_, spot)| spot).collect();
                canvas.curve(&spots, series.kind, series.style)?;
                taken.extend(spots.windows(2).flat_map(|pair| labels::along(pair[0], pair[1])));
                continue;
            }
            for (dot, spot) in self.spots(series) {
                if series.kind == Kind::Bars {
                    canvas.bar(
                        [(self.frame.left, spot.1 - 7.0), (spot.0, spot.1 + 7.0)],
                        series.style,
                    )?;
                    continue;
                }
                for ends in self.intervals(dot, spot) {
                    canvas.line(&ends, series.style.colour, 1.0)?;
                    taken.extend(labels::along(ends[0], ends[1]));
                }
                canvas.marker(
                    spot,
                    series.kind,
                    series.style.with(dot.marker.unwrap_or(series.style.marker)),
                )?;
                taken.push(Area::around(spot, 4.5, 4.5));
            }
        }
        self.draw_labels(canvas, taken)
    }

    /// A dot's intervals, where they are long enough to show from under its marker.
    fn intervals(&self, dot: &Dot, (x, y): Spot) -> impl Iterator<Item = [Spot; 2]> {
        let across = |value| (self.across(value).unwrap_or(self.frame.left), y);
        let down = |value| (x, self.down(value).unwrap_or(self.frame.bottom));
        let both = [
            [across(dot.x_interval.0), across(dot.x_interval.1)],
            [down(dot.y_interval.0), down(dot.y_interval.1)],
        ];
        both.into_iter().filter(|[from, to]| (to.0 - from.0).hypot(to.1 - from.1) > 4.0)
    }

    fn draw_labels(&self, canvas: &Canvas, mut taken: Vec<Area>) -> Result<()> {
        let all = || self.plot.series.iter().flat_map(|series| self.spots(series));
        let mut labelled = Vec::from_iter(
            all().filter(|(dot, _)| !dot.label.is_empty()).map(|(dot, spot)| (dot.clone(), spot)),
        );
        labelled.sort_by_key(|(dot, _)| dot.is_minor);
        if self.plot.y.categories.is_empty() {
            labelled = labels::joined(labelled);
        }
        let spots = Vec::from_iter(labelled.iter().map(|it| it.1));
        for (dot, spot) in labelled {
            if !self.plot.y.categories.is_empty() {
                let ends = all()
                    .filter(|(other, at)| {
                        other.y == dot.y
                            || other.y.is_infinite()
                                && at.0 < spot.0 + Font::SMALL.width(&dot.label) + 8.0
                    })
                    .flat_map(|(other, _)| self.across(other.x_interval.1));
                canvas.text(
                    &dot.label,
                    (ends.fold(spot.0, f64::max) + 8.0, spot.1),
                    Font::SMALL,
                    Align::Left,
                )?;
                continue;
            }
            let (area, far) = labels::place(&dot.label, spot, self.frame, &taken, &spots);
            let distance = |to| area.distance_to(to);
            // A label that could be taken for a neighbour's is tied to its own point.
            let is_unclear =
                spots.iter().any(|&other| other != spot && distance(other) < distance(spot) + 6.0);
            if far || is_unclear {
                canvas.line(&[spot, area.nearest_to(spot)], Style::GUIDE.colour, 0.5)?;
                taken.extend(labels::along(spot, area.nearest_to(spot)));
            }
            let font = if dot.is_minor { FAINT } else { Font::SMALL };
            canvas.text(&dot.label, area.centre(), font, Align::Centre)?;
            taken.push(Area { left: area.left - 4.0, right: area.right + 4.0, ..area });
        }
        Ok(())
    }
}
