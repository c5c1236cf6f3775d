//! The race against other libraries, from the rows that `scripts/versus.sh` writes.

mod chart;
mod tables;

use anyhow::Result;
use serde::Deserialize;

use super::{Part, Section, rows};
use crate::text;

pub const KINDS: [super::Kind; 5] = [
    super::Kind { name: "versus", present },
    super::Kind { name: "versus-avx2", present: present_avx2 },
    super::Kind { name: "versus-small-pages", present: present_small_pages },
    super::Kind { name: "python", present: present_python },
    super::Kind { name: "javascript", present: present_javascript },
];

/// Below this a ratio is a loss, and not the noise of a shared machine.
pub const TIE: f64 = 0.95;
pub const LOSSES: &str = "Every operation that we lose";
const USUAL_OPERATIONS: [&str; 3] = ["build", "hit", "miss"];

#[derive(Deserialize)]
struct Row {
    variant: String,
    peer: String,
    keys: String,
    n: u64,
    operation: String,
    api: String,
    ours_ns: f64,
    peer_ns: f64,
    speedup: f64,
    #[serde(default)]
    ours_bits_per_key: Option<f64>,
    #[serde(default)]
    peer_bits_per_key: Option<f64>,
    #[serde(default)]
    ours_fpr: Option<f64>,
    #[serde(default)]
    peer_fpr: Option<f64>,
}

#[derive(PartialEq)]
enum Against {
    Crate,
    Boost,
    Sibling,
    Yardstick,
}

impl Row {
    fn against(&self) -> Against {
        match &*self.peer {
            _ if self.ours_fpr.is_none() => Against::Yardstick,
            "Boost.Bloom" => Against::Boost,
            peer if bloomlab::catalog::find(peer).is_ok() => Against::Sibling,
            _ => Against::Crate,
        }
    }

    /// Whether the other side is someone else's code.
    fn is_against_others(&self) -> bool {
        self.against() != Against::Sibling
            && !["its", "our "].iter().any(|own| self.peer.starts_with(own))
    }

    /// Its number of keys, to the nearest power of ten.
    fn size(&self) -> String {
        text::short_count(10f64.powf((self.n as f64).log10().round()))
    }
}

/// The geometric mean over build, hit and miss through one interface.
fn mean<'a>(race: impl IntoIterator<Item = &'a &'a Row>, api: &str) -> Option<f64> {
    let usual = race
        .into_iter()
        .filter(|row| row.api == api && USUAL_OPERATIONS.contains(&&*row.operation));
    let logs = Vec::from_iter(usual.map(|row| row.speedup.ln()));
    (!logs.is_empty()).then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp())
}

fn times(speedup: f64) -> String {
    format!("{}x", text::significant(speedup, 2))
}

/// The median, and then the range.
fn usually(speedups: impl Iterator<Item = f64>) -> Option<String> {
    let mut all = Vec::from_iter(speedups);
    all.sort_by(f64::total_cmp);
    let [low, middle, high] = [*all.first()?, all[(all.len() - 1) / 2], *all.last()?].map(times);
    Some(if low == high { middle } else { format!("{middle} ({low} to {high})") })
}

fn findings(races: &[Vec<&Row>]) -> Vec<String> {
    let of_keys = |(name, is_text): (&str, bool)| {
        let own = || races.iter().filter(move |race| (race[0].keys != "u64") == is_text);
        let [batch, single] =
            ["batch", "single"].map(|api| usually(own().flat_map(|race| mean(race, api))));
        Some(format!(
            "On {name}, batches usually run at {} the speed of the fastest other crate, and one-key calls at {}.",
            batch?, single?
        ))
    };
    let has_words = races.iter().any(|race| race[0].keys == "word");
    [("integers", false), (if has_words { "URLs and words" } else { "URLs" }, true)]
        .into_iter()
        .flat_map(of_keys)
        .collect()
}

fn present(csv: &[u8]) -> Result<Section> {
    let all: Vec<Row> = rows::from_csv(csv)?;
    let those =
        |against: Against| Vec::from_iter(all.iter().filter(|row| row.against() == against));
    let crates = those(Against::Crate);
    let against_others = Vec::from_iter(all.iter().filter(|row| row.is_against_others()));
    let races =
        rows::grouped(crates.iter().copied(), |row| (row.variant.clone(), row.keys.clone(), row.n));
    let tables = [
        tables::means(&crates).captioned("Speed-ups in a batch, and one key at a time"),
        tables::others(&crates).captioned("The other operations"),
        tables::losses(&against_others).captioned(LOSSES),
        tables::peers(&crates).captioned("The peers"),
        tables::means(&those(Against::Boost)).captioned("Against Boost.Bloom's bulk calls"),
        tables::siblings(&those(Against::Sibling)).captioned("Times, as multiples of a sibling's"),
        tables::yardsticks(&those(Against::Yardstick)).captioned("Other races"),
    ];
    let tables = tables.into_iter().filter(|table| !table.rows.is_empty()).collect();
    let (findings, charts) = (findings(&races), vec![chart::speed_ups(&races)]);
    Ok(Section {
        title: "Against other crates".into(),
        question: "Is each variant as fast as the best crate that does only that?".into(),
        parts: vec![Part { tables, findings, charts, ..Part::default() }],
        ..Section::default()
    })
}

fn present_without(csv: &[u8], lacking: &str) -> Result<Section> {
    let mut section = present(csv)?;
    section.title += &format!(", without {lacking}");
    section.question = format!("How much of the lead is left without {lacking}?");
    section.parts.iter_mut().for_each(|part| part.charts.clear());
    Ok(section)
}

fn present_avx2(csv: &[u8]) -> Result<Section> {
    present_without(csv, "AVX-512")
}

fn present_small_pages(csv: &[u8]) -> Result<Section> {
    present_without(csv, "huge pages")
}

fn present_package(csv: &[u8], title: &str, question: &str) -> Result<Section> {
    let all: Vec<Row> = rows::from_csv(csv)?;
    let tables = vec![
        tables::calls(&all).captioned("Speed-ups, and our nanoseconds a key"),
        tables::losses(&Vec::from_iter(all.iter().filter(|row| row.is_against_others())))
            .captioned(LOSSES),
    ];
    Ok(Section {
        title: title.into(),
        question: question.into(),
        parts: vec![Part { tables, ..Part::default() }],
        ..Section::default()
    })
}

fn present_python(csv: &[u8]) -> Result<Section> {
    present_package(
        csv,
        "From Python",
        "Is the package faster than the others, and nearly as fast as Rust?",
    )
}

fn present_javascript(csv: &[u8]) -> Result<Section> {
    present_package(
        csv,
        "From JavaScript",
        "Is the package faster than npm's bloomfilter and bloom-filters?",
    )
}
