//! The charts of a comparison.

use super::{Winners, amount, nanoseconds};
use crate::measure::Row;
use crate::report::chart::{Axis, Chart, Dot, Kind, Marker, Plot, Series, Style, Unit};
use crate::report::{frontier, rate_charts, rows};

fn variants(rows: &[&Row]) -> Axis {
    Axis::listing(rows.iter().map(|row| rows::label(row, rows)))
}

fn filters_of<'a>(ran: &[&'a Row]) -> Vec<&'a Row> {
    ran.iter().copied().filter(|row| row.is_filter()).collect()
}

pub fn timed(x: f64, time: Option<f64>, spread: Option<f64>) -> Option<Dot> {
    Some(Dot::timed(x, time?, spread.unwrap_or(0.0)))
}

fn fastest(ran: &[&Row]) -> String {
    Winners::fastest_miss(&filters_of(ran))
        .map_or("none is timed".into(), |it| format!("{} fastest at misses", it.are()))
}

/// Speed against whichever of size and rate was left free.
pub fn trade_off(ran: &[&Row]) -> Chart {
    let mut filters = filters_of(ran);
    // The title speaks only of what is drawn.
    filters.retain(|row| row.miss_ns.is_some());
    let by_memory = ran[0].target_bits_per_key.is_some();
    let dot = |row: &&Row| {
        let x = if by_memory { row.best_known_fpr() } else { row.bits_per_key };
        let dot = timed(x?, row.miss_ns, row.miss_spread_ns)?.labelled(rows::timed_label(row, ran));
        Some(frontier::Entrant {
            style: Style::of(&row.variant),
            dot,
            stands_out: !row.is_filter(),
            is_ranked: row.is_sound() && !row.is_contender(),
        })
    };
    let mut series = frontier::series(ran.iter().filter_map(dot).collect());
    let (x, best) = if by_memory {
        (
            rate_charts::rate_axis(),
            Winners::most_accurate(&filters).map(|it| format!("{} most accurate", it.are())),
        )
    } else {
        let bound =
            ran[0].target_fpr.map(|fpr| Series::upright(-fpr.log2(), "bound, log2(1/f) bits"));
        series.splice(..0, bound);
        (
            Axis::log("bits a key", Unit::Plain),
            Winners::smallest(&filters).map(|it| format!("{} smallest", it.are())),
        )
    };
    let plot = Plot::new("", x, Axis::log("ns a miss, in a batch", Unit::Plain), series);
    let note = format!("{}. Lower and further left is better.", rows::request(ran));
    Chart::new(
        "trade-off",
        format!("{}, and {}", best.unwrap_or_default(), fastest(ran)),
        note,
        vec![plot],
    )
}

pub fn space(filters: &[&Row]) -> Chart {
    let mut sorted = filters.to_vec();
    sorted.sort_by_key(|row| row.bits);
    let mut series = vec![
        Series::new(Kind::Bars, Style::GUIDE, [(0.0, 0.0); 0]).named("in memory"),
        Series::key(Kind::Markers, Marker::Diamond, "on the wire"),
        Series::key(Kind::Markers, Marker::Tick, "bound at its rate, log2(1/f)"),
    ];
    for (line, row) in (0..).map(f64::from).zip(&sorted) {
        let bar = row.bits_per_key.map(|bits| Dot::at(bits, line).labelled(format!("{bits:.2}")));
        let mark = |marker, bits: Option<f64>| {
            Series::new(Kind::Markers, Style::INK.with(marker), bits.map(|bits| (bits, line)))
        };
        series.extend([
            Series::new(Kind::Bars, Style::of(&row.variant), bar),
            mark(Marker::Diamond, row.wire_bits_per_key),
            mark(Marker::Tick, row.best_known_fpr().map(|fpr| -fpr.log2())),
        ]);
    }
    let title = Winners::smallest(filters)
        .map(|it| format!("{} smallest, at {:.2} bits a key", it.are(), it.value));
    let plot = Plot::new(
        "",
        Axis::linear("bits a key", Unit::Plain).including(0.0),
        variants(&sorted),
        series,
    );
    Chart::new("space", title.unwrap_or_default(), rows::request(filters) + ".", vec![plot])
}

pub fn cost(ran: &[&Row], title: String) -> Chart {
    let mut sorted = ran.to_vec();
    sorted.sort_by(|a, b| a.cost.unwrap_or(0.0).total_cmp(&b.cost.unwrap_or(0.0)));
    let plot = |unit: &str, cost: fn(&Row) -> Option<f64>| {
        let bar = |(line, row): (f64, &&Row)| {
            Series::new(
                Kind::Bars,
                Style::of(&row.variant),
                cost(row).map(|it| Dot::at(it, line).labelled(amount(it))),
            )
        };
        let mut bars: Vec<Series> = (0..).map(f64::from).zip(&sorted).map(bar).collect();
        if unit == ran[0].cost_unit {
            let range = |(line, row): (f64, &&Row)| {
                Some(Dot {
                    x_interval: row.cost_low.zip(row.cost_high)?,
                    ..Dot::at(row.cost?, line)
                })
            };
            let ranges = (0..).map(f64::from).zip(&sorted).filter_map(range);
            let name = "expected, and where 9 seeds in 10 fall";
            bars.push(
                Series::new(Kind::Markers, Style::INK.with(Marker::Tick), ranges).named(name),
            );
        }
        (!unit.is_empty()).then(|| {
            Plot::new("", Axis::linear(unit, Unit::Count).including(0.0), variants(&sorted), bars)
        })
    };
    let plots = [
        plot(&ran[0].cost_unit, |row| row.cost),
        plot(&ran[0].second_cost_unit, |row| row.second_cost),
    ];
    Chart::new("cost", title, rows::request(ran) + ".", plots.into_iter().flatten().collect())
}

pub fn speed(ran: &[&Row]) -> Chart {
    let mut sorted = ran.to_vec();
    sorted.retain(|row| row.build_ns.or(row.miss_ns).is_some());
    sorted.sort_by(|a, b| a.miss_ns.unwrap_or(0.0).total_cmp(&b.miss_ns.unwrap_or(0.0)));
    type Times = fn(&Row) -> [Option<f64>; 3];
    let operations: [(&str, Times); 3] = [
        ("miss", |row| [row.miss_ns, row.miss_spread_ns, row.miss_single_ns]),
        ("hit", |row| [row.hit_ns, row.hit_spread_ns, row.hit_single_ns]),
        ("build", |row| [row.build_ns, row.build_spread_ns, None]),
    ];
    let plots = operations.map(|(operation, times)| {
        let mut series = vec![
            Series::key(Kind::Markers, Marker::Circle, "batch, with its spread"),
            Series::key(Kind::Rings, Marker::Circle, "one key at a time (in brackets)"),
        ];
        for (line, row) in (0..).map(f64::from).zip(&sorted) {
            let ([batch, spread, single], style) = (times(row), Style::of(&row.variant));
            let alone = nanoseconds(single).map_or(String::new(), |time| format!(" ({time})"));
            let label = nanoseconds(batch).unwrap_or_default() + &alone;
            let dot = timed(line, batch, spread).map(|dot| dot.sideways().labelled(label));
            series.push(Series::new(
                Kind::Rings,
                style.with(Marker::Circle),
                single.map(|time| (time, line)),
            ));
            series.push(Series::new(Kind::Markers, style, dot));
        }
        let names = Axis::listing(sorted.iter().map(|row| rows::timed_label(row, ran)));
        Plot::new(operation, Axis::log("ns a key", Unit::Plain), names, series)
    });
    let note = format!("{}. One thread, from ready hashes.", rows::request(ran));
    Chart::new("speed", fastest(ran), note, plots.into()).sharing_x()
}
