//! The answer of `pick --for`.

use anyhow::{Context, Result};

use super::{Kind, Part, Section, Table, rows};
use crate::measure::downstream::{Delivery, MOST_BUILT_KEYS};
use crate::text;

pub const KIND: Kind = Kind { name: "advice", present };

fn measured(row: &Delivery) -> Option<String> {
    let (rate, low, high) = (row.probed_fpr?, row.probed_low?, row.probed_high?);
    Some(if rate == 0.0 {
        format!("<{}", text::rate(high))
    } else {
        format!("{} ({} to {})", text::rate(rate), text::rate(low), text::rate(high))
    })
}

fn one_line(row: &Delivery) -> String {
    match row.values_per_query {
        Some(_) => {
            Vec::from_iter(row.setting.split(';').take(1).flat_map(str::split_whitespace)).join(" ")
        }
        None => row.setting.replace('\n', " with "),
    }
}

fn present(csv: &[u8]) -> Result<Section> {
    let all: Vec<Delivery> = rows::from_csv(csv)?;
    let advised = all.first().context("it has no rows")?;
    let table = Table::of(
        all.iter().filter(|row| row.bits.is_some()),
        &[
            ("setting", &|row| Some(row.role.clone())),
            ("memory", &|row| row.bits.map(|bits| text::bytes(bits as f64 / 8.0))),
            ("bits/key", &|row| rows::bits(row.bits.map(|bits| bits as f64 / row.n.max(1) as f64))),
            ("modelled rate", &|row| {
                row.modelled_fpr.map(|fpr| {
                    format!("{}{}", if row.modelled_is_bound { "<" } else { "" }, text::rate(fpr))
                })
            }),
            ("data read", &|row| row.share_read.map(text::rate)),
            ("measured rate (95% interval)", &measured),
        ],
    );
    let other = |row: &Delivery| match (&*one_line(row), &*row.skipped_reason) {
        (setting, "") => format!("The {} setting is {setting}.", row.role),
        ("", reason) => format!("The {} setting fails: {reason}.", row.role),
        (setting, reason) => format!("The {} setting, {setting}, fails: {reason}.", row.role),
    };
    let mut notes = Vec::from_iter(all[1..].iter().map(other));
    notes.push(match advised.probed_fpr {
        Some(_) => "Measured on byte-compatible filters, with random keys.".into(),
        None => format!(
            "These figures are modelled, not measured. Only byte-compatible filters of up to {} keys are built, and none with --instant.",
            text::short_count(MOST_BUILT_KEYS as f64)
        ),
    });
    notes.push(advised.notes.clone());
    let unit =
        advised.system.parse().ok().and_then(bloomlab::interop::systems::System::skipped_unit);
    let rate = text::round_rate(advised.target_fpr);
    let request = match unit.zip(advised.values_per_query) {
        Some((unit, values)) => format!(
            "{} in a {unit}, and a query for {} reads at most {rate} of the data",
            text::counted(advised.n, "distinct value"),
            text::counted(values, "absent value")
        ),
        None => format!("{} at a rate of {rate}", text::counted(advised.n, "key")),
    };
    Ok(Section {
        title: format!("The setting for {}", advised.system),
        question: "Which setting really gives the rate?".into(),
        parts: vec![Part {
            title: format!("{}: {request}", advised.system),
            tables: vec![table],
            notes,
            findings: vec!["Use this:".into()],
            code: advised.setting.clone(),
            ..Part::default()
        }],
        ..Section::default()
    })
}
