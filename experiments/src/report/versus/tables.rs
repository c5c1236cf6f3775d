//! The race's tables.

use super::{Row, TIE, mean, times, usually};
use crate::report::{Table, rows};
use crate::text;

type Group<'a> = Vec<&'a Row>;

fn distinct(rows: &[&Row], name: impl Fn(&Row) -> String) -> Vec<String> {
    rows::grouped(rows.iter().copied(), |row| name(row))
        .iter()
        .map(|group| name(group[0]))
        .collect()
}

/// A line for each variant and kind of key, and a column for each size.
pub fn means(all: &[&Row]) -> Table {
    let sizes = distinct(all, Row::size);
    let line = |group: &Group| {
        let cell = |size: &String| {
            let race = Vec::from_iter(group.iter().copied().filter(|row| row.size() == *size));
            Vec::from_iter(["batch", "single"].iter().flat_map(|api| mean(&race, api)).map(times))
                .join(" / ")
        };
        [group[0].variant.clone(), group[0].keys.clone()]
            .into_iter()
            .chain(sizes.iter().map(cell))
            .collect()
    };
    let groups = rows::grouped(all.iter().copied(), |row| (row.keys.clone(), row.variant.clone()));
    let rows = groups.iter().map(line).collect();
    Table {
        header: ["variant".into(), "keys".into()].into_iter().chain(sizes).collect(),
        rows,
        ..Table::default()
    }
}

pub fn others(all: &[&Row]) -> Table {
    let of = |group: &Group, operation: &str, api: &str| {
        usually(
            group
                .iter()
                .filter(|row| row.operation == operation && row.api == api)
                .map(|row| row.speedup),
        )
    };
    let others =
        all.iter().copied().filter(|row| !super::USUAL_OPERATIONS.contains(&&*row.operation));
    Table::of(
        &rows::grouped(others, |row| row.variant.clone()),
        &[
            ("variant", &|group| Some(group[0].variant.clone())),
            ("count", &|group| of(group, "count", "batch")),
            ("count one", &|group| of(group, "count", "single")),
            ("remove", &|group| of(group, "remove", "batch")),
            ("remove one", &|group| of(group, "remove", "single")),
            ("merge", &|group| of(group, "merge", "batch")),
            ("load", &|group| of(group, "load", "batch")),
        ],
    )
}

pub fn losses(all: &[&Row]) -> Table {
    let call = |row: &Row| (row.variant.clone(), row.operation.clone(), row.api.clone());
    let cells = |lost: &Group| {
        let raced = all.iter().filter(|row| call(row) == call(lost[0])).count();
        Some(format!("{} of {raced}", lost.len()))
    };
    let worst = |lost: &Group| {
        let row = lost.iter().min_by(|a, b| a.speedup.total_cmp(&b.speedup))?;
        let last_digit = 10f64.powf((row.n as f64).log10().floor() - 1.0);
        let keys = text::short_count((row.n as f64 / last_digit).round() * last_digit);
        Some(format!("{} on {keys} {}, to {}", times(row.speedup), row.keys, row.peer))
    };
    Table::of(
        &rows::grouped(all.iter().copied().filter(|row| row.speedup < TIE), |row| call(row)),
        &[
            ("variant", &|lost| Some(lost[0].variant.clone())),
            ("call", &|lost| {
                Some(lost[0].operation.clone() + if lost[0].api == "single" { " one" } else { "" })
            }),
            ("races lost", &cells),
            ("worst", &worst),
        ],
    )
}

fn pair(ours: Option<f64>, peer: Option<f64>, show: fn(f64) -> String) -> Option<String> {
    Some(format!("{} / {}", show(ours?), peer.map_or("?".into(), show)))
}

/// Each peer that was the fastest at something, at the largest size where it was.
pub fn peers(all: &[&Row]) -> Table {
    let groups = rows::grouped(all.iter().copied(), |row| (row.variant.clone(), row.peer.clone()));
    Table::of(
        groups.iter().flat_map(|group| group.iter().copied().max_by_key(|row| row.n)),
        &[
            ("variant", &|row| Some(row.variant.clone())),
            ("peer", &|row| Some(row.peer.clone())),
            ("keys", &|row| Some(row.size())),
            ("bits a key, ours / peer", &|row| {
                pair(row.ours_bits_per_key, row.peer_bits_per_key, |bits| format!("{bits:.1}"))
            }),
            ("rate, ours / peer", &|row| pair(row.ours_fpr, row.peer_fpr, text::rate)),
        ],
    )
}

pub fn siblings(all: &[&Row]) -> Table {
    let of = |race: &Group, operation: &str, api: &str| {
        let row = race.iter().find(|row| row.operation == operation && row.api == api)?;
        Some(text::significant(1.0 / row.speedup, 2))
    };
    Table::of(
        &rows::grouped(all.iter().copied(), |row| (row.variant.clone(), row.n)),
        &[
            ("variant", &|race| Some(race[0].variant.clone())),
            ("against", &|race| Some(race[0].peer.clone())),
            ("keys", &|race| Some(race[0].size())),
            ("build", &|race| of(race, "build", "batch")),
            ("hit", &|race| of(race, "hit", "batch")),
            ("miss", &|race| of(race, "miss", "batch")),
            ("hit one", &|race| of(race, "hit", "single")),
            ("miss one", &|race| of(race, "miss", "single")),
        ],
    )
}

pub fn yardsticks(all: &[&Row]) -> Table {
    Table::of(
        all.iter().copied(),
        &[
            ("variant", &|row| Some(row.variant.clone())),
            ("keys", &|row| Some(text::short_count(row.n as f64))),
            ("call", &|row| {
                Some(row.operation.clone() + if row.api == "single" { ", one key" } else { "" })
            }),
            ("against", &|row| Some(row.peer.clone())),
            ("ours, ns", &|row| Some(text::significant(row.ours_ns, 2))),
            ("that, ns", &|row| Some(text::significant(row.peer_ns, 2))),
            ("speed-up", &|row| Some(times(row.speedup))),
            ("bits a key, ours / that", &|row| {
                pair(row.ours_bits_per_key, row.peer_bits_per_key, |bits| format!("{bits:.2}"))
            }),
        ],
    )
}

/// A line for each call and peer, and a column for each size and kind of key.
pub fn calls(all: &[Row]) -> Table {
    let case = |row: &Row| format!("{} {}", text::short_count(row.n as f64), row.keys);
    let cases = distinct(&Vec::from_iter(all), case);
    let line = |group: &Group| {
        let (first, cell) = (group[0], |name: &String| group.iter().find(|row| case(row) == *name));
        let shown =
            |row: &&Row| format!("{} ({})", times(row.speedup), text::significant(row.ours_ns, 2));
        let call = match &*first.api {
            "single" => first.operation.clone(),
            form => format!("{}, {form}", first.operation),
        };
        let cells = cases.iter().map(|name| cell(name).map(shown).unwrap_or_default());
        [call, first.peer.clone()].into_iter().chain(cells).collect()
    };
    let groups =
        rows::grouped(all, |row| (row.operation.clone(), row.api.clone(), row.peer.clone()));
    let rows = groups.iter().map(line).collect();
    Table {
        header: ["call".into(), "against".into()].into_iter().chain(cases).collect(),
        rows,
        ..Table::default()
    }
}
