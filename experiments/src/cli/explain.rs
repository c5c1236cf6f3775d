//! `explain`.

use anyhow::{Result, ensure};
use bloomlab_exhibits::walkthrough::{MOST_CELLS, MOST_KEYS, MOST_PROBES, Script, Step};
use clap::Args;
use serde::Serialize;

use super::options::{Format, up_to};
use super::{Session, terminal};
use crate::report::walkthrough::{to_svg, to_text};
use crate::report::{Section, Table};

#[derive(Args)]
pub struct Options {
    /// The keys to insert
    #[arg(required = true, value_name = "KEY")]
    keys: Vec<String>,
    /// A key to ask about; may be repeated
    #[arg(long, value_name = "KEY")]
    query: Vec<String>,
    /// The number of bits or counters, at most 64 [default: 20]
    #[arg(long, value_parser = up_to(MOST_CELLS))]
    bits: Option<u64>,
    /// The probes for each key, at most 16 [default: 3]
    #[arg(long, value_parser = up_to(MOST_PROBES))]
    k: Option<u64>,
}

#[derive(Serialize)]
struct Line {
    action: &'static str,
    /// In quotes, so that a spreadsheet takes it as text.
    key: String,
    probes: String,
    cells: String,
    answer: String,
}

pub fn run(options: &Options, session: &Session) -> Result<()> {
    ensure!(
        options.keys.len() + options.query.len() <= MOST_KEYS,
        "explain draws at most {MOST_KEYS} keys and queries"
    );
    let choice = bloomlab_cli::flags::one_choice(&session.common.variant, &session.entries)?;
    let spec = &choice.spec;
    let cells = options
        .bits
        .or(spec.count(choice.entry.parameters().first().unwrap_or(&""), 1..=MOST_CELLS)?);
    let probes = options.k.or(spec.count("k", 1..=MOST_PROBES)?);
    let script = Script {
        keys: &options.keys,
        queries: &options.query,
        hasher: session.seeding.hasher(),
        searches: true,
    };
    let walkthrough = script.run(spec, cells.unwrap_or(20), probes.unwrap_or(3))?;

    let path = session.folder().write_picture("explain.svg", &to_svg(&walkthrough)?)?;
    terminal::say(&format!("Wrote {}.", path.display()));
    let spaced = |numbers: &[u64]| numbers.iter().map(u64::to_string).collect::<Vec<_>>().join(" ");
    let line = |step: &Step| Line {
        action: step.action(),
        key: format!("{:?}", step.key),
        probes: spaced(&step.slots),
        cells: spaced(&step.cells),
        answer: step.answer(),
    };
    if session.common.format == Format::Table {
        return terminal::print(to_text(&walkthrough).as_bytes());
    }
    let lines = Vec::from_iter(walkthrough.steps.iter().map(line));
    let table = Table::of(
        &lines,
        &[
            ("action", &|it| Some(it.action.into())),
            ("key", &|it| Some(it.key.clone())),
            ("probes", &|it| Some(it.probes.clone())),
            ("cells", &|it| Some(it.cells.clone())),
            ("answer", &|it| Some(it.answer.clone())),
        ],
    );
    session.print(&lines, &Section::of_table(table, ""))
}
