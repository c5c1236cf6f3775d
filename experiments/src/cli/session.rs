//! What every command needs: the chosen variants, the seed, and somewhere to put results.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use bloomlab::catalog::{self, Entry};
use bloomlab::cpu::Kernel;
use bloomlab::{Error, HashKind};
use serde::Serialize;

use super::options::{Common, Format, distinct};
use super::terminal;
use crate::measure::{Choice, Row, Seeding, Target};
use crate::report::{self, Folder, Kind, Run, rows};
use crate::{machine, text};

pub struct Session {
    pub common: Common,
    pub entries: Vec<Entry>,
    pub seeding: Seeding,
    kinds: Vec<Kind>,
}

impl Session {
    pub fn new(common: Common, entries: Vec<Entry>) -> Result<Self> {
        let seeding =
            Seeding { hash: common.hash.unwrap_or_default(), seed: common.seed.unwrap_or(0) };
        ensure!(
            seeding.hash != HashKind::SipHash || common.seed.is_some(),
            "siphash protects only under a secret seed; give a random one with --seed"
        );
        if let Some(threads) = common.threads {
            rayon::ThreadPoolBuilder::new().num_threads(threads as usize).build_global()?;
        }
        Ok(Self { common, entries, seeding, kinds: vec![report::compare::KIND, report::fpr::KIND] })
    }

    /// The variants named by `--variant`, or else all of them.
    pub fn choices(&self) -> Result<Vec<Choice>> {
        if self.common.variant.is_empty() {
            return Ok(self.entries.iter().map(Choice::from).collect());
        }
        let choose = |spec: bloomlab::Spec| {
            let choice =
                Choice { entry: catalog::find_among(&self.entries, spec.variant())?.clone(), spec };
            // A mistyped parameter is the user's error, not a request that one variant cannot meet.
            match choice.design(1, Target::Unstated) {
                Err(error @ Error::Invalid(_)) => Err(error.into()),
                _ => Ok(choice),
            }
        };
        distinct(self.common.variant.clone()).into_iter().map(choose).collect()
    }

    pub fn folder_at<'a>(&'a self, path: &'a Path) -> Folder<'a> {
        Folder { path, kinds: &self.kinds }
    }

    pub fn folder(&self) -> Folder<'_> {
        self.folder_at(self.common.out.as_deref().unwrap_or(Path::new("out")))
    }

    /// Writes a result to the folder, and then prints it.
    pub fn publish<T: Serialize>(&self, kind: Kind, rows: &[T], input: String) -> Result<()> {
        let words =
            std::env::args_os().skip(1).map(|word| text::printable(&word.to_string_lossy()));
        let words: Vec<String> = ["experiments".into()].into_iter().chain(words).collect();
        let run = Run {
            result: kind.name.into(),
            command: shlex::try_join(words.iter().map(String::as_str))?,
            version: env!("CARGO_PKG_VERSION").into(),
            cpu: machine::cpu(),
            kernel: Kernel::active().name().into(),
            seed: self.seeding.seed,
            input,
        };
        let folder = self.folder();
        let section = folder.publish(kind, rows::to_csv(rows)?, run, &terminal::say)?;
        terminal::say(&format!(
            "Wrote {}, with {}.csv and its charts.",
            folder.page().display(),
            kind.name
        ));
        self.print(rows, || section.to_text())
    }

    /// Prints rows in the chosen format. `table` gives the form for people.
    pub fn print<T: Serialize>(&self, rows: &[T], table: impl FnOnce() -> String) -> Result<()> {
        terminal::print(&match self.common.format {
            Format::Table => table().into_bytes(),
            Format::Csv => rows::to_csv(rows)?,
            Format::Json => (serde_json::to_string_pretty(rows)? + "\n").into_bytes(),
        })
    }
}

/// Fails, with each reason, if no variant could run.
pub fn ensure_any_ran<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Result<()> {
    let rows: Vec<&Row> = rows.into_iter().filter(|row| row.variant != Row::EXACT).collect();
    if rows.iter().any(|row| row.is_filter()) {
        return Ok(());
    }
    let reasons = rows::grouped(rows, |row| row.skipped_reason.clone()).into_iter().map(|group| {
        let variants = distinct(group.iter().map(|row| row.variant.as_str()));
        format!("{}: {}", variants.join(", "), group[0].skipped_reason)
    });
    let reasons: Vec<String> = reasons.collect();
    let more = if reasons.len() > 3 { "; and the like for the rest" } else { "" };
    bail!("no variant can meet the request. {}{more}", reasons[..reasons.len().min(3)].join("; "))
}
