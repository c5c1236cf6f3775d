//! The two ways of drawing the three rates: against a quantity, and variant by variant.

use super::chart::{Axis, Chart, Dot, Kind, Marker, Plot, Series, Style, Unit};
use super::rows;
use crate::measure::Row;
use crate::text;

pub fn rate_axis() -> Axis {
    Axis::log("false-positive rate", Unit::Rate)
}

/// A row's probed rate at a place on the other axis.
pub fn probed_dot(x: f64, row: &Row) -> Option<Dot> {
    Some(Dot::counted(x, row.probed_fpr?, (row.probed_low?, row.probed_high?)))
}

/// The legend of the three rates. `predicted` is how theory is drawn.
fn legend(rows: &[&Row], predicted: Kind, no_hits: Marker) -> Vec<Series> {
    let mut keys = vec![
        Series::key(predicted, Marker::Tick, "predicted"),
        Series::key(Kind::Rings, Marker::Circle, "implied"),
        Series::key(Kind::Markers, Marker::Circle, "probed, with 95% interval"),
    ];
    if rows.iter().any(|row| row.false_positives == Some(0)) {
        keys.push(Series::key(Kind::Markers, no_hits, "no hits: upper bound"));
    }
    keys
}

/// One variant's three rates against `x`.
pub fn plot(rows: &[&Row], axis: Axis, x: impl Fn(&Row) -> Option<f64>) -> Plot {
    let style = Style::of(&rows[0].variant);
    let mut placed: Vec<(f64, &Row)> =
        rows.iter().filter_map(|&row| Some((x(row)?, row))).collect();
    placed.sort_by(|a, b| a.0.total_cmp(&b.0));
    let dots =
        |y: fn(&Row) -> Option<f64>| placed.iter().filter_map(move |&(x, row)| Some((x, y(row)?)));
    let mut series = legend(rows, Kind::Line, Marker::AtMostDown);
    let title = format!(
        "{}{}",
        rows[0].curve(),
        if rows.iter().any(|row| row.has_bound()) { " (line: a bound)" } else { "" }
    );
    series.extend([
        Series::new(Kind::Line, Style { print_dashes: 0, ..style }, dots(|row| row.predicted_fpr)),
        Series::new(Kind::Rings, style.with(Marker::Circle), dots(|row| row.implied_fpr)),
        Series::new(Kind::Markers, style, placed.iter().filter_map(|&(x, row)| probed_dot(x, row))),
    ]);
    Plot::new(title, axis, rate_axis(), series)
}

/// The bound: no filter of `b` bits a key has a rate under `2^-b`. It is drawn over the plot's rates.
pub fn space_bound(rates: impl Iterator<Item = f64> + Clone) -> Series {
    let positive = rates.filter(|&rate| rate > 0.0);
    let ends = [positive.clone().fold(1.0, f64::min), positive.fold(0.0, f64::max)];
    // It is curved where memory is on a log axis.
    let rates = (0..=20).map(|step| ends[0] * (ends[1] / ends[0]).powf(f64::from(step) / 20.0));
    Series::new(Kind::Dashed, Style::GUIDE, rates.map(|rate| (-rate.log2(), rate)))
        .named("bound, log2(1/f) bits")
}

/// Which of the sound rows comes nearest to the bound, as a title.
pub fn nearest_to_bound(all: &[&Row]) -> String {
    let sound = all.iter().filter(|row| row.is_sound());
    let nearest =
        sound.filter_map(|row| Some((row.overhead?, row))).min_by(|a, b| a.0.total_cmp(&b.0));
    nearest.map_or("The rate against memory".into(), |(over, row)| {
        let rate = row.best_known_fpr().map(text::rate).unwrap_or_default();
        format!(
            "Of the designs measured, {} at {rate} is nearest to the bound, at {:+.1}%",
            row.curve(),
            100.0 * over
        )
    })
}

/// The three rates of one request, with a line for each variant.
pub fn side_by_side(name: &str, filters: &[&Row]) -> Chart {
    let mut series = legend(filters, Kind::Markers, Marker::AtMostLeft);
    if filters.iter().any(|row| row.has_bound()) {
        series.push(Series::key(Kind::Markers, Marker::AtMostLeft, "predicted: upper bound"));
    }
    series.extend(
        filters.iter().find_map(|row| row.target_fpr).map(|fpr| Series::upright(fpr, "asked for")),
    );
    for (line, row) in (0..).map(f64::from).zip(filters) {
        let theory = if row.has_bound() { Marker::AtMostLeft } else { Marker::Tick };
        let (style, at) =
            (Style::of(&row.variant), |rate: Option<f64>| rate.map(|rate| (rate, line)));
        series.extend([
            Series::new(Kind::Markers, Style::INK.with(theory), at(row.predicted_fpr)),
            Series::new(Kind::Rings, style.with(Marker::Circle), at(row.implied_fpr)),
            Series::new(Kind::Markers, style, probed_dot(line, row).map(Dot::sideways)),
        ]);
    }
    let variants = Axis::listing(filters.iter().map(|row| rows::label(row, filters)));
    let note = format!("{}.", rows::request(filters));
    Chart::new(
        name,
        rows::verdicts(filters),
        note,
        vec![Plot::new("", rate_axis(), variants, series)],
    )
}
