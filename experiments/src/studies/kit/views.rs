//! Picking records out, and turning them into series and tables.

use super::{Dot, Kind, Marker, Record, Series, Style, Table, text};
use crate::report::{Column, rows};

pub fn part<'a>(records: &'a [Record], name: &str) -> Vec<&'a Record> {
    records.iter().filter(|record| record.figure.part == name).collect()
}

pub fn series<'a>(records: &[&'a Record], name: &str) -> Vec<&'a Record> {
    records.iter().copied().filter(|record| record.figure.series == name).collect()
}

/// The records of each series, with its name.
pub fn by_series<'a>(records: &[&'a Record]) -> Vec<(&'a str, Vec<&'a Record>)> {
    let groups = rows::grouped(records.iter().copied(), |record| record.figure.series.clone());
    groups.into_iter().map(|group| (group[0].figure.series.as_str(), group)).collect()
}

/// The greatest of some value over the records, or NaN if none has it.
pub fn most(records: &[&Record], value: impl Fn(&Record) -> f64) -> f64 {
    records.iter().map(|record| value(record)).fold(f64::NAN, f64::max)
}

pub fn least(records: &[&Record], value: impl Fn(&Record) -> f64) -> f64 {
    -most(records, |record| -value(record))
}

/// Some value of the record for which `score` is lowest, among those that have both.
pub fn where_least(
    records: &[&Record],
    score: impl Fn(&Record) -> f64,
    value: impl Fn(&Record) -> f64,
) -> f64 {
    let scored = records
        .iter()
        .map(|record| (score(record), value(record)))
        .filter(|(a, b)| !a.is_nan() && !b.is_nan());
    scored.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(f64::NAN, |(_, value)| value)
}

/// Some value of the record nearest to `x`.
pub fn near(records: &[&Record], x: f64, value: impl Fn(&Record) -> f64) -> f64 {
    where_least(records, |record| (record.x() - x).abs(), value)
}

/// The series whose value is least, or is not clearly above that, with the verb to match.
pub fn lowest(records: &[&Record]) -> String {
    let ceiling = least(records, |it| it.figure.measured_high.unwrap_or(it.measured()));
    let tied =
        records.iter().filter(|it| it.figure.measured_low.unwrap_or(it.measured()) <= ceiling);
    let names = Vec::from_iter(tied.map(|it| it.figure.series.as_str()));
    format!("{} {}", text::list(&names), if names.len() == 1 { "is" } else { "are" })
}

/// The records at one place.
pub fn at_x<'a>(records: &[&'a Record], x: f64) -> Vec<&'a Record> {
    records.iter().copied().filter(|it| it.x() == x).collect()
}

/// A share in percent, to two significant digits.
pub fn percent(share: f64) -> String {
    format!("{}%", text::significant(100.0 * share, 2))
}

/// A record's measurement with its interval. A count of nothing is an upper bound.
pub fn measured_dot(record: &Record) -> Dot {
    let interval = record.figure.measured_low.zip(record.figure.measured_high);
    match (record.measured(), interval) {
        (value, Some(interval @ (0.0, _))) => Dot::counted(record.x(), value, interval),
        (value, Some(y_interval)) => Dot { y_interval, ..Dot::at(record.x(), value) },
        (value, None) => Dot::at(record.x(), value),
    }
}

pub fn line(records: &[&Record], style: Style) -> Series {
    let mut dots: Vec<(f64, f64)> =
        records.iter().map(|record| (record.x(), record.predicted())).collect();
    dots.sort_by(|a, b| a.0.total_cmp(&b.0));
    Series::new(Kind::Line, style, dots)
}

pub fn markers(records: &[&Record], style: Style) -> Series {
    Series::new(Kind::Markers, style, records.iter().map(|record| measured_dot(record)))
}

pub fn published_rings(records: &[&Record]) -> Series {
    let dots = records.iter().map(|record| (record.x(), record.published()));
    Series::new(Kind::Rings, Style::INK.with(Marker::Square), dots).named("published")
}

/// The legend's entries for theory and measurement, where colour tells other things apart.
pub fn keys() -> Vec<Series> {
    vec![
        Series::key(Kind::Line, Marker::Circle, "predicted"),
        Series::key(Kind::Markers, Marker::Circle, "measured"),
    ]
}

/// A line and markers for each series, which the legend names. A variant keeps its own style.
pub fn curves(records: &[&Record]) -> Vec<Series> {
    let mut all = vec![Series::key(Kind::Line, Marker::Circle, "predicted")];
    for (index, (name, group)) in by_series(records).into_iter().enumerate() {
        let style =
            if bloomlab::catalog::find(name).is_ok() { Style::of(name) } else { Style::nth(index) };
        all.extend([line(&group, style), markers(&group, style).named(name)]);
    }
    all
}

/// Published, predicted and measured side by side, after some columns that say of what.
pub fn side_by_side(
    caption: &str,
    records: &[&Record],
    leading: &[Column<Record>],
    show: fn(f64) -> String,
) -> Table {
    let values: [Column<Record>; 4] = [
        ("published", &|record| record.figure.published.map(show)),
        ("predicted", &|record| record.figure.predicted.map(show)),
        ("measured", &|record| record.figure.measured.map(show)),
        ("verdict", &|record| rows::verdict(&record.row)),
    ];
    Table::of(records.iter().copied(), &[leading, &values].concat()).captioned(caption)
}

pub fn x_cell(record: &Record) -> Option<String> {
    Some(text::plain(record.x()))
}

pub fn series_cell(record: &Record) -> Option<String> {
    Some(record.figure.series.clone())
}

pub fn two_places(value: f64) -> String {
    format!("{value:.2}")
}
