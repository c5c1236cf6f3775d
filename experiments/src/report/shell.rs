//! Whole commands beside other tools and beside their plain siblings, from the rows that
//! `scripts/shell-race.sh` and `scripts/sweep.sh` write.

use anyhow::Result;
use serde::Deserialize;

use super::versus::{LOSSES, TIE};
use super::{Kind, Part, Section, Table, rows};
use crate::text;

pub const KINDS: [Kind; 2] =
    [Kind { name: "shell", present }, Kind { name: "sweep", present: present_sweep }];

/// A path is flagged if it takes over so many times as long as its sibling.
const MOST_TIMES: f64 = 3.0;

#[derive(Deserialize)]
struct Row {
    job: String,
    input: String,
    peer: String,
    ours_ns: f64,
    peer_ns: f64,
    speedup: f64,
    ours_bytes: Option<f64>,
    peer_bytes: Option<f64>,
}

fn present(csv: &[u8]) -> Result<Section> {
    let all: Vec<Row> = rows::from_csv(csv)?;
    let times = |row: &Row| format!("{}x", text::significant(row.speedup, 2));
    let table = Table::of(
        &all,
        &[
            ("job", &|row| Some(row.job.clone())),
            ("input", &|row| Some(row.input.clone())),
            ("peer", &|row| Some(row.peer.clone())),
            ("ours", &|row| Some(text::duration(row.ours_ns))),
            ("theirs", &|row| Some(text::duration(row.peer_ns))),
            ("speed-up", &|row| Some(times(row))),
            ("our memory", &|row| row.ours_bytes.map(text::bytes)),
            ("their memory", &|row| row.peer_bytes.map(text::bytes)),
        ],
    );
    let plain = all.iter().filter(|row| row.input == all[0].input && !row.job.contains(' '));
    let leads = Vec::from_iter(
        plain.map(|row| format!("{} runs at {} the speed of {}", row.job, times(row), row.peer)),
    );
    let findings = vec![format!("From the shell, on {}, {}.", all[0].input, text::list(&leads))];
    let lost = all.iter().filter(|row| row.speedup < TIE);
    let losses = Table::of(
        lost,
        &[
            ("job", &|row| Some(row.job.clone())),
            ("input", &|row| Some(row.input.clone())),
            ("loss", &|row| Some(format!("{} to {}", times(row), row.peer))),
        ],
    );
    Ok(Section {
        title: "Against other commands".into(),
        question: "Is the bloomlab command as fast as the tools that people use for its jobs?"
            .into(),
        parts: vec![Part {
            tables: vec![table.captioned("Whole commands"), losses.captioned(LOSSES)],
            findings,
            ..Part::default()
        }],
        ..Section::default()
    })
}

fn present_sweep(csv: &[u8]) -> Result<Section> {
    let all: Vec<Row> = rows::from_csv(csv)?;
    let paths = rows::grouped(&all, |row| row.job.clone());
    let mut flagged = Vec::from_iter(
        paths.iter().flat_map(|path| path.iter().min_by(|a, b| a.speedup.total_cmp(&b.speedup))),
    );
    flagged.retain(|row| row.speedup * MOST_TIMES < 1.0);
    flagged.sort_by(|a, b| a.speedup.total_cmp(&b.speedup));
    let table = Table::of(
        flagged.iter(),
        &[
            ("path", &|row| Some(row.job.clone())),
            ("worst input", &|row| Some(row.input.clone())),
            ("time", &|row| Some(text::duration(row.ours_ns))),
            ("sibling", &|row| Some(row.peer.clone())),
            ("times its time", &|row| Some(text::significant(1.0 / row.speedup, 2))),
        ],
    );
    let finding = format!(
        "Of {} paths, {} take over {MOST_TIMES} times as long as their plain sibling on some input.",
        paths.len(),
        flagged.len()
    );
    Ok(Section {
        title: "Every path beside its plain sibling".into(),
        question: "Is any variant, system or format much slower than a standard filter on lines or integers?".into(),
        parts: vec![Part { tables: vec![table.captioned("The flagged paths")], findings: vec![finding], ..Part::default() }],
        ..Section::default()
    })
}
