//! The field's published results, measured again. Each study is one file.

mod kit;

pub use kit::{Lab, Record, Scale, to_csv};

use anyhow::Result;

use crate::report::{Kind, Part, Section};

/// The study that measures other programs, and so is not among `all`.
pub const OF_CONTENDERS: &str = "libraries";

pub struct Study {
    pub kind: Kind,
    pub question: &'static str,
    pub run: fn(&Lab) -> Result<Vec<Record>>,
}

/// Each module gives `TITLE`, `QUESTION`, `SOURCE`, `run` and `present`.
macro_rules! studies {
    ($($name:literal => $module:ident),* $(,)?) => {
        pub const ALL: &[Study] = &[$(Study {
            kind: Kind {
                name: $name,
                present: |csv| section($module::TITLE, $module::QUESTION, $module::SOURCE, $module::present, csv),
            },
            question: $module::QUESTION,
            run: $module::run,
        }),*];
    };
}

mod blocking;
mod classic_table;
mod compression;
mod counting;
mod cuckoo;
mod derivation;
mod downstream;
mod exclusion;
mod flawed;
mod frontier;
mod hashing;
mod levels;
mod libraries;
mod ranges;
mod reconciliation;
mod scalable;
mod scaling;
mod set_operations;
mod skew;
mod skipping;
mod small_filters;
mod spectral;
mod windows;

studies! {
    "derivation" => derivation,
    "classic-table" => classic_table,
    "small-filters" => small_filters,
    "hashing" => hashing,
    "blocking" => blocking,
    "counting" => counting,
    "scalable" => scalable,
    "spectral" => spectral,
    "compression" => compression,
    "cuckoo" => cuckoo,
    "set-operations" => set_operations,
    "windows" => windows,
    "exclusion" => exclusion,
    "skew" => skew,
    "reconciliation" => reconciliation,
    "ranges" => ranges,
    "scaling" => scaling,
    "frontier" => frontier,
    "levels" => levels,
    "downstream" => downstream,
    "libraries" => libraries,
}

fn section(
    title: &str,
    question: &str,
    source: &str,
    present: fn(&[Record]) -> Part,
    csv: &[u8],
) -> Result<Section> {
    let records = kit::from_csv(csv)?;
    let mut part = present(&records);
    let sound = records.iter().filter(|record| {
        record.figure.flaw.is_empty() && record.row.verdict.is_some() && !record.row.is_contender()
    });
    let rows: Vec<_> = sound.map(|record| &record.row).collect();
    if !rows.is_empty() {
        let aside = if records.iter().any(|it| !it.figure.flaw.is_empty()) {
            ", the flawed filters aside"
        } else {
            ""
        };
        part.notes.push(format!("{}{aside}.", crate::report::rows::verdicts(&rows)));
    }
    let skipped = records.iter().filter(|record| record.row.is_skipped()).map(|record| &record.row);
    part.notes.extend(crate::report::rows::skipped_notes(&Vec::from_iter(skipped)));
    if records.iter().any(|record| record.figure.published.is_some()) {
        part.notes.push("Published figures come from specifications, or from third parties' transcriptions of the papers, whose full texts were not consulted.".into());
    }
    Ok(Section {
        title: title.into(),
        question: question.into(),
        source: source.into(),
        parts: vec![part],
        glossary: Vec::new(),
    })
}
