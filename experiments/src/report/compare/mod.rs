//! The report of `compare`.

mod charts;
mod sweeps;
mod winners;

use anyhow::Result;

use super::{Kind, Part, Section, Table, rate_charts, rows};
use crate::measure::Row;
use crate::text;
use winners::Winners;

pub const KIND: Kind = Kind { name: "compare", present };

const TERMS: [(&str, &str); 6] = [
    ("bits/key", "All the memory that the filter holds to answer a query, for each distinct key."),
    (
        "over",
        "How far that is above log2(1/f) bits, the least that any filter of the same rate f can take.",
    ),
    ("wire", "Bits a key when saved or sent, without the header of about 100 bytes."),
    ("false neg.", "Members that the filter denied. Anything but 0 is a fault."),
    (
        "times",
        "Nanoseconds a key on one thread, from ready hashes: the median of five interleaved rounds. Build, hit, miss and remove are batch calls, and \u{201c}hit 1\u{201d} and \u{201c}miss 1\u{201d} ask one key at a time. They hold for this machine only; trust their ratios, not their size.",
    ),
    ("exact", "A hash set that holds the keys themselves, for reference."),
];

fn present(csv: &[u8]) -> Result<Section> {
    let all = rows::read(csv)?;
    let groups = rows::by_request(&all);
    let mut parts: Vec<Part> = groups.iter().map(|group| part(group)).collect();
    let mut swept = super::parameters::charts(&all);
    if groups.len() > 1 {
        parts.iter_mut().for_each(|part| part.charts.clear());
        swept.extend(sweeps::charts(&all));
    }
    parts.splice(..0, (!swept.is_empty()).then(|| Part { charts: swept, ..Part::default() }));
    Ok(Section {
        title: "Variants on one workload".into(),
        question: "Given the same keys and the same queries, how large, how accurate and how fast is each variant?".into(),
        parts,
        glossary: [&TERMS[..3], &rows::RATE_TERMS, &TERMS[3..]].concat(),
        ..Section::default()
    })
}

fn nanoseconds(time: Option<f64>) -> Option<String> {
    time.map(|time| text::significant(time, 2))
}

fn part(group: &[&Row]) -> Part {
    let costed: Vec<&Row> = group.iter().copied().filter(|row| !row.is_skipped()).collect();
    let ran: Vec<&Row> = costed.iter().copied().filter(|row| row.variant != Row::SKETCH).collect();
    let filters: Vec<&Row> = ran.iter().copied().filter(|row| row.is_filter()).collect();
    let name = |row: &Row| Some(rows::label(row, group));
    let accuracy = Table::of(
        ran.iter().copied(),
        &[
            ("variant", &name),
            ("bits/key", &|row| rows::bits(row.bits_per_key)),
            ("over", &rows::overhead),
            ("wire", &|row| rows::bits(row.wire_bits_per_key)),
            ("predicted", &|row| row.predicted_fpr.map(text::rate)),
            ("implied", &|row| row.implied_fpr.map(text::rate)),
            ("probed", &rows::probed),
            ("false neg.", &|row| row.false_negatives.map(text::count)),
            ("verdict", &rows::verdict),
        ],
    );
    let speed = Table::of(
        ran.iter().copied().filter(|row| row.build_ns.or(row.miss_ns).is_some()),
        &[
            ("ns a key", &|row| Some(rows::timed_label(row, group))),
            ("build", &|row| nanoseconds(row.build_ns)),
            ("hit", &|row| nanoseconds(row.hit_ns)),
            ("miss", &|row| nanoseconds(row.miss_ns)),
            ("remove", &|row| nanoseconds(row.remove_ns)),
            ("hit 1", &|row| nanoseconds(row.hit_single_ns)),
            ("miss 1", &|row| nanoseconds(row.miss_single_ns)),
            ("abilities", &|row| {
                Some(if row.abilities.is_empty() { "static".into() } else { row.abilities.clone() })
            }),
        ],
    );
    let mut notes = rows::skipped_notes(group);
    if ran.iter().any(|row| row.is_contender() && row.build_ns.or(row.miss_ns).is_some()) {
        notes.push("A contender's times are its own: it took them itself, with its hashing, on hits and misses mixed. They are not ranked.".into());
    }
    if let Some(row) = ran.iter().find(|row| row.hash_ns.is_some())
        && let Some(time) = nanoseconds(row.hash_ns)
    {
        notes.push(format!("Hashing with {} adds {time} ns a key to each of our times.", row.hash));
    }
    let mut part = Part {
        title: rows::request(group),
        tables: vec![accuracy, speed],
        notes,
        ..Part::default()
    };
    if !filters.is_empty() {
        part.notes.push(rows::verdicts(&filters) + ".");
        part.findings = winners::findings(&filters);
        part.charts = vec![
            charts::trade_off(&ran),
            charts::space(&filters),
            rate_charts::side_by_side("rates", &filters),
            charts::speed(&ran),
        ];
        if let Some(share) = costed.iter().find_map(|row| row.break_even_share) {
            let share = text::significant(100.0 * share, 2);
            let finding = format!(
                "The cheapest filter sends less than a sketch once the differences pass {share}% of a node's keys."
            );
            part.findings.insert(0, finding);
        }
        let rivals = Vec::from_iter(costed.iter().copied().filter(|row| row.variant != Row::EXACT));
        let plain = Vec::from_iter(rivals.iter().copied().filter(|row| !row.is_trained()));
        if let Some(cheapest) = Winners::cheapest(&plain) {
            part.findings.splice(..0, winners::cost_findings(&rivals));
            part.tables.push(costs(&costed));
            let (cost, unit) = (amount(cheapest.value), &filters[0].cost_unit);
            let aside = if plain.len() < rivals.len() { ", the trained filter aside" } else { "" };
            let title = format!("{} cheapest on average{aside}, at {cost} {unit}", cheapest.are());
            part.charts.insert(0, charts::cost(&costed, title));
        }
        part.findings.splice(..0, rows::faults(&filters));
    }
    part
}

/// A cost: whole numbers in full, and others to three digits.
fn amount(value: f64) -> String {
    if value.fract() == 0.0 || value >= 1e3 {
        text::count(value.round() as u64)
    } else {
        text::significant(value, 3)
    }
}

fn costs(ran: &[&Row]) -> Table {
    Table::of(
        ran.iter().copied(),
        &[
            ("expected cost", &|row| Some(rows::label(row, ran))),
            (&ran[0].cost_unit, &|row| row.cost.map(amount)),
            ("9 seeds in 10, from", &|row| row.cost_low.map(amount)),
            ("to", &|row| row.cost_high.map(amount)),
            (&ran[0].second_cost_unit, &|row| row.second_cost.map(amount)),
            ("stale answers", &|row| row.stale_answers.map(text::count)),
        ],
    )
}
