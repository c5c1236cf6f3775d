//! A comparison over several rates, budgets or sizes, with its variants on one pair of axes.

use super::Winners;
use super::charts::timed;
use crate::measure::Row;
use crate::report::chart::{Axis, Chart, Dot, Kind, Plot, Series, Unit};
use crate::report::{overlay, rate_charts, rows};

/// Markers for each variant, joined to lead the eye. It is `None` if no row has one.
fn plot(all: &[&Row], [x, y]: [Axis; 2], dot: impl Fn(&Row) -> Option<Dot>) -> Option<Plot> {
    let (curves, mut series) = (overlay::curves(all), Vec::new());
    for (index, curve) in curves.iter().enumerate() {
        let mut dots = Vec::from_iter(curve.iter().filter_map(|row| dot(row)));
        dots.sort_by(|a, b| a.x.total_cmp(&b.x));
        let style = overlay::style_of(&curves, index);
        if !dots.is_empty() {
            series.push(Series::new(Kind::Line, style.faded(), dots.clone()));
            series.push(Series::new(Kind::Markers, style, dots).named(name(curve[0], &y)));
        }
    }
    (!series.is_empty()).then(|| Plot::new("", x, y, series))
}

const TIME: &str = "ns a miss, in a batch";

fn name(row: &Row, y: &Axis) -> String {
    format!(
        "{}{}",
        row.curve(),
        if row.is_contender() && y.label == TIME { " (own times)" } else { "" }
    )
}

/// Who has the least of something in each request, as a title.
fn least_in_each(all: &[&Row], what: &str, winners: fn(&[&Row]) -> Option<Winners>) -> String {
    let requests = rows::by_request(all.iter().copied().filter(|row| !row.is_trained()));
    let each =
        Vec::from_iter(requests.iter().map(|it| winners(it).map_or(Vec::new(), |it| it.curves)));
    let mut always = each.first().cloned().unwrap_or_default();
    always.retain(|name| each.iter().all(|winners| winners.contains(name)));
    let tie = if each.iter().any(|it| it.len() > always.len()) { ", or tied for it," } else { "" };
    let aside =
        if all.iter().any(|row| row.is_trained()) { ", the trained filter aside" } else { "" };
    match always.len() {
        0 => format!("No variant is {what} at every point measured{aside}"),
        1 => format!("{} is {what}{tie} at every point measured{aside}", always[0]),
        _ => {
            format!("{} are {what}{tie} at every point measured{aside}", crate::text::list(&always))
        }
    }
}

/// The charts of some rows against one quantity.
fn against(
    name: &str,
    all: &[&Row],
    note: &str,
    axis: Axis,
    x: fn(&Row) -> Option<f64>,
) -> Vec<Chart> {
    let time = Axis::log(TIME, Unit::Plain);
    let speed =
        plot(all, [axis.clone(), time], |row| timed(x(row)?, row.miss_ns, row.miss_spread_ns));
    let cost = plot(all, [axis, Axis::log(&all[0].cost_unit, Unit::Count)], |row| {
        Some(Dot { y_interval: row.cost_low.zip(row.cost_high)?, ..Dot::at(x(row)?, row.cost?) })
    });
    let chart =
        |end: &str, title, plot| Chart::new(&format!("{name}{end}"), title, note, vec![plot]);
    let charts = [
        speed.map(|it| {
            chart("-speed", least_in_each(all, "fastest at misses", Winners::fastest_miss), it)
        }),
        cost.map(|it| {
            chart("-cost", least_in_each(all, "cheapest on average", Winners::cheapest), it)
        }),
    ];
    charts.into_iter().flatten().collect()
}

/// Some variants take ten times the bits of others.
fn memory_axis(all: &[&Row]) -> Axis {
    let is_wide = |row: &&Row| row.overhead > Some(3.0);
    if all.iter().any(is_wide) {
        Axis::log("bits a key", Unit::Plain)
    } else {
        Axis::linear("bits a key", Unit::Plain).including(0.0)
    }
}

fn by_rate(name: &str, all: &[&Row]) -> Vec<Chart> {
    let request = rows::request(all);
    let note = request.rsplit_once(", ").map_or(&*request, |it| it.0).to_owned() + ".";
    let curves = overlay::curves(all);
    let rates =
        overlay::plot(&curves, |row| row.curve().into(), memory_axis(all), |row| row.bits_per_key);
    let mut rates = overlay::with_staircases(rates, &curves);
    rates.series.push(rate_charts::space_bound(all.iter().filter_map(|row| row.best_known_fpr())));
    let title = match all[0].target_bits_per_key {
        Some(_) => least_in_each(all, "most accurate", Winners::most_accurate),
        None => least_in_each(all, "smallest", Winners::smallest),
    };
    let legend =
        " A line is the memory that it takes to ask for each rate, and markers are probed rates.";
    let mut charts = vec![Chart::new(name, title, note.clone() + legend, vec![rates])];
    charts.extend(against(name, all, &note, memory_axis(all), |row| row.bits_per_key));
    charts
}

fn by_keys(all: &[&Row]) -> Vec<Chart> {
    let (note, keys) =
        (format!("Each filter is {}.", rows::sizing(all)), Axis::log("keys", Unit::Count));
    let sizes = plot(all, [keys.clone(), memory_axis(all)], |row| {
        Some(Dot::at(row.n as f64, row.bits_per_key?))
    });
    let title = least_in_each(all, "smallest", Winners::smallest);
    let mut charts = vec![Chart::new("by-keys", title, &note, sizes.into_iter().collect())];
    charts.extend(against("by-keys", all, &note, keys, |row| Some(row.n as f64)));
    charts
}

pub fn charts(all: &[Row]) -> Vec<Chart> {
    let filters = Vec::from_iter(all.iter().filter(|row| row.is_filter()));
    let sizes = rows::grouped(filters.iter().copied(), |row| row.n);
    let mut charts = Vec::new();
    for same_keys in sizes.iter().filter(|it| rows::by_request(it.iter().copied()).len() > 1) {
        charts.extend(by_rate(
            &if sizes.len() > 1 { format!("by-rate-{}", same_keys[0].n) } else { "by-rate".into() },
            same_keys,
        ));
    }
    let targets = rows::grouped(filters, |row| (row.target_fpr, row.target_bits_per_key));
    let first = targets.iter().find(|same| same.iter().any(|row| row.n != same[0].n));
    charts.extend(first.into_iter().flat_map(|same_target| by_keys(same_target)));
    charts
}

#[test]
fn a_title_names_only_who_wins_or_ties_at_every_point() {
    let title = |sizes: [[f64; 2]; 2]| {
        let row = |point: usize, variant: usize| Row {
            variant: ["a", "b"][variant].into(),
            n: 1 + point as u64,
            bits_per_key: Some(sizes[point][variant]),
            ..Row::default()
        };
        least_in_each(
            &[&row(0, 0), &row(0, 1), &row(1, 0), &row(1, 1)],
            "smallest",
            Winners::smallest,
        )
    };
    assert!(title([[1.0, 2.0], [1.0, 2.0]]).starts_with("a is smallest at"));
    assert!(title([[1.0, 2.0], [2.0, 2.0]]).starts_with("a is smallest, or tied"));
    assert!(title([[1.0, 2.0], [3.0, 2.0]]).starts_with("No variant"));
}
