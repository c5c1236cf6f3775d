//! The answer of `size` and `pick` for ranges.

use anyhow::Result;
use bloomlab_advisor::RangeRow;
use serde::{Deserialize, Serialize};

use super::{Kind, Part, Section, Table, rows};
use crate::text;

pub const KIND: Kind = Kind { name: "pick-ranges", present: present_pick };

/// The column that `pick` adds.
#[derive(Serialize, Deserialize)]
struct Built {
    command: String,
}

#[derive(Serialize)]
pub struct Picked {
    #[serde(flatten)]
    pub row: RangeRow,
    pub command: String,
}

fn present_pick(csv: &[u8]) -> Result<Section> {
    let mut section = present(&rows::from_csv(csv)?);
    for (part, built) in section.parts.iter_mut().zip(rows::from_csv::<Built>(csv)?) {
        part.findings.push("Build it with:".into());
        part.code = built.command;
    }
    Ok(section)
}

pub fn present(all: &[RangeRow]) -> Section {
    let part = |ways: &[RangeRow]| {
        let table = Table::of(
            ways,
            &[
                ("design", &|it| Some(it.design.clone())),
                ("memory", &|it| Some(text::bytes(it.bytes as f64))),
                ("bits/key", &|it| rows::bits(Some(it.bits_per_key))),
                ("rate", &|it| Some(text::rate(it.predicted_fpr))),
                ("lookups", &|it| Some(text::count(it.lookups))),
                ("time", &|it| Some(text::duration(it.time_ns))),
            ],
        );
        Part {
            title: format!("{}, and ranges of up to {}", text::counted(ways[0].n, "key"), text::counted(ways[0].ranges, "value")),
            tables: vec![table],
            notes: vec!["The rate, lookups and time are for one empty range of that length. Times are estimates, for batches.".into()],
            findings: vec![ways[0].reason.clone()],
            ..Part::default()
        }
    };
    Section {
        title: "A filter for ranges".into(),
        question: "Is a range filter better than a plain one that is asked for each value?".into(),
        parts: all.chunk_by(|_, next| next.rank > 1).map(part).collect(),
        ..Section::default()
    }
}
