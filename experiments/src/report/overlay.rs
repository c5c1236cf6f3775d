//! Several variants' rates on one pair of axes.

use super::chart::{Axis, Kind, Marker, Plot, Series, Style};
use super::crossover::Sizes;
use super::{rate_charts, rows};
use crate::measure::Row;

/// Past this many curves, each gets a plot of its own.
pub const MOST_CURVES: usize = 6;

pub fn curves<'a>(all: &[&'a Row]) -> Vec<Vec<&'a Row>> {
    rows::grouped(all.iter().copied(), |row| row.curve().to_owned())
}

/// A variant's usual style, unless it has more than one curve. In print, no two are dashed alike.
pub fn style_of(curves: &[Vec<&Row>], index: usize) -> Style {
    let has_twins = rows::grouped(curves, |curve| curve[0].variant.clone()).len() < curves.len();
    let usual = if has_twins { Style::nth(index) } else { Style::of(&curves[index][0].variant) };
    Style { print_dashes: index, ..usual }
}

/// Each curve's theory as a line and its probed rates as markers, against `x`.
pub fn plot(
    curves: &[Vec<&Row>],
    name: impl Fn(&Row) -> String,
    axis: Axis,
    x: impl Fn(&Row) -> Option<f64>,
) -> Plot {
    let mut series = Vec::new();
    for (index, curve) in curves.iter().enumerate() {
        let mut placed = Vec::from_iter(curve.iter().filter_map(|&row| Some((x(row)?, row))));
        placed.sort_by(|a, b| a.0.total_cmp(&b.0));
        let theory = placed.iter().filter_map(|&(x, row)| Some((x, row.predicted_fpr?)));
        let probed = placed.iter().filter_map(|&(x, row)| rate_charts::probed_dot(x, row));
        let style = style_of(curves, index);
        let [mut line, mut markers] =
            [Series::new(Kind::Line, style, theory), Series::new(Kind::Markers, style, probed)];
        if line.dots.is_empty() { &mut markers } else { &mut line }.name = name(curve[0]);
        series.extend([line, markers]);
    }
    if curves.iter().flatten().any(|row| row.false_positives == Some(0)) {
        series.push(Series::key(Kind::Markers, Marker::AtMostDown, "no hits: upper bound"));
    }
    Plot::new("", axis, rate_charts::rate_axis(), series)
}

/// Replaces the lines of a plot of rate against memory, which join measured designs, by the models' own.
pub fn with_staircases(mut plot: Plot, curves: &[Vec<&Row>]) -> Plot {
    let is_key = |it: &Series| it.dots.is_empty() && !it.name.is_empty();
    let lines = plot.series.iter_mut().filter(|it| it.kind == Kind::Line && !is_key(it));
    for (line, curve) in lines.zip(curves) {
        let rates = curve.iter().filter_map(|row| row.predicted_fpr);
        if let Some(sizes) = Sizes::of(curve[0]).filter(|_| line.dots.len() > 1) {
            line.dots = sizes.staircase(rates).into_iter().map(Into::into).collect();
        }
    }
    plot
}
