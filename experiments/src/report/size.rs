//! Designs that were sized but not built.

use super::{Part, Section, Table, rows};
use crate::measure::Row;
use crate::text;

pub fn present(all: &[Row]) -> Section {
    let parts = rows::by_request(all).into_iter().map(|group| part(&group)).collect();
    Section { parts, ..Section::default() }
}

fn part(group: &[&Row]) -> Part {
    let sized = || group.iter().copied().filter(|row| row.is_filter());
    let table = Table::of(
        sized(),
        &[
            ("design", &|row| Some(row.design.clone())),
            ("memory", &|row| row.bits.map(|bits| text::bytes(bits as f64 / 8.0))),
            ("bits/key", &|row| rows::bits(row.bits_per_key)),
            ("wire", &|row| rows::bits(row.wire_bits_per_key)),
            ("rate", &|row| row.predicted_fpr.map(text::rate)),
        ],
    );
    let mut notes = rows::skipped_notes(group);
    for row in sized() {
        notes.extend(row.textbook_fpr.map(|fpr| {
            format!(
                "For {}, the textbook formula (1 - (1 - 1/m)^(kn))^k gives {}.",
                row.design,
                text::rate(fpr)
            )
        }));
    }
    notes.extend(caveat(sized()).map(String::from));
    Part { title: rows::request(group), tables: vec![table], notes, ..Part::default() }
}

/// What the sizes of these rows assume, if anything.
pub fn caveat<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Option<&'static str> {
    let counts = rows.into_iter().any(|row| row.is_filter() && row.abilities.contains("count"));
    counts.then_some(bloomlab_advisor::COUNTS_OF_ONE)
}
