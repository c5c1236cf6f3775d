//! What a design's parameter does, where rows differ in nothing else.

use bloomlab::Spec;
use bloomlab::number::{parse_count, parse_rate};

use super::chart::{Axis, Chart, Dot, Kind, Plot, Series, Unit};
use super::{overlay, rows};
use crate::measure::Row;

fn value(row: &Row, name: &str) -> Option<f64> {
    let spec: Spec = row.asked.parse().ok()?;
    let text = spec.get(name)?;
    parse_count(text).map(|count| count as f64).or_else(|_| parse_rate(text)).ok()
}

fn rest(row: &Row, name: &str) -> String {
    row.asked.parse().map(|spec: Spec| spec.without(name).to_string()).unwrap_or_default()
}

fn chart(name: &str, curves: &[Vec<&Row>]) -> Chart {
    let all = Vec::from_iter(curves.iter().flatten().copied());
    let is_one_request = rows::by_request(all.iter().copied()).len() == 1;
    let label = |row: &Row| match is_one_request {
        true => rest(row, name),
        false => format!("{}, {}", rest(row, name), rows::request(&[row])),
    };
    let values = || all.iter().filter_map(|row| value(row, name));
    let (least, most) = (values().fold(f64::MAX, f64::min), values().fold(0.0, f64::max));
    let unit = if most >= 1_000.0 { Unit::Count } else { Unit::Plain };
    let axis = if least > 0.0 && most > 100.0 * least {
        Axis::log(name, unit)
    } else {
        Axis::linear(name, unit)
    };
    let beside = |y: Axis, dot: &dyn Fn(f64, &Row) -> Option<Dot>| {
        let series = |(index, curve): (usize, &Vec<&Row>)| {
            let dots = curve.iter().filter_map(|row| dot(value(row, name)?, row));
            Series::new(Kind::Markers, overlay::style_of(curves, index), dots)
        };
        let series = Vec::from_iter(curves.iter().enumerate().map(series));
        series.iter().any(|it| !it.dots.is_empty()).then(|| Plot::new("", axis.clone(), y, series))
    };
    let memory_varies =
        curves.iter().any(|curve| curve.iter().any(|row| row.bits != curve[0].bits));
    let plots = [
        Some(overlay::plot(curves, label, axis.clone(), |row| value(row, name))),
        beside(Axis::linear("bits a key", Unit::Plain).including(0.0), &|x, row| {
            Some(Dot::at(x, row.bits_per_key.filter(|_| memory_varies)?))
        }),
        beside(Axis::log("ns a miss, in a batch", Unit::Plain), &|x, row| {
            Some(Dot::timed(x, row.miss_ns?, row.miss_spread_ns?))
        }),
    ];
    let best = |figure: fn(&Row) -> Option<f64>| {
        let figures = || curves[0].iter().filter_map(|row| Some((figure(row)?, value(row, name)?)));
        let (least, at) = figures().min_by(|a, b| a.0.total_cmp(&b.0))?;
        figures().any(|it| it.0 > 1.02 * least).then(|| crate::text::plain(at))
    };
    let findings = [("rate", best(Row::best_known_fpr)), ("memory", best(|row| row.bits_per_key))];
    let findings = Vec::from_iter(
        findings
            .into_iter()
            .filter_map(|(what, at)| Some(format!("least {what} at {name} = {}", at?))),
    );
    let title = match findings.is_empty() {
        true => format!("{name} changes neither the rate nor the memory"),
        false => {
            format!(
                "{} has its {}",
                curves[0][0].variant,
                findings.join(", and its ").replace("least rate", "lowest rate")
            )
        }
    };
    let request = if is_one_request { rows::request(&all) + ". " } else { String::new() };
    let note =
        format!("{request}Lines are theory, and markers are measured, with their 95% intervals.");
    Chart::new(&format!("parameter-{name}"), title, note, plots.into_iter().flatten().collect())
}

/// A chart for each parameter of which several values were asked for.
pub fn charts<'a>(all: impl IntoIterator<Item = &'a Row>) -> Vec<Chart> {
    let ran =
        Vec::from_iter(all.into_iter().filter(|row| row.is_filter() && !row.asked.is_empty()));
    let names = ran
        .iter()
        .flat_map(|row| row.asked.split([':', ',']).filter_map(|it| Some(it.split_once('=')?.0)));
    let mut names =
        Vec::from_iter(names.filter(|name| name.bytes().all(|it| it.is_ascii_alphanumeric())));
    names.sort_unstable();
    names.dedup();
    let sweep = |name: &str| {
        let requests =
            rows::by_request(ran.iter().copied().filter(|row| value(row, name).is_some()));
        let mut curves = Vec::from_iter(
            requests.into_iter().flat_map(|request| rows::grouped(request, |row| rest(row, name))),
        );
        curves.retain(|curve| curve.len() > 1);
        (!curves.is_empty()).then(|| chart(name, &curves))
    };
    names.into_iter().filter_map(sweep).collect()
}
