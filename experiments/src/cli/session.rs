//! What every command needs: the chosen variants, the seed, and somewhere to put results.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use bloomlab::catalog::{Entry, find_among};
use bloomlab::{HashKind, Spec};
use bloomlab_cli::terminal::shell_command;
use bloomlab_core::cpu::Kernel;
use serde::Serialize;

use super::inputs::Inputs;
use super::options::{Common, Format, distinct};
use super::{ranges, terminal};
use crate::measure::{Choice, Contender, Row, Seeding, Target};
use crate::report::{self, Folder, Kind, Run, Section, latex, markdown, rows};
use crate::{machine, studies};

pub struct Session {
    pub common: Common,
    pub entries: Vec<Entry>,
    pub contenders: Vec<Contender>,
    pub seeding: Seeding,
    kinds: Vec<Kind>,
    /// The command line, quoted for a shell.
    command: String,
}

impl Session {
    pub fn new(
        words: &[OsString],
        common: Common,
        entries: Vec<Entry>,
        contenders: Vec<Contender>,
    ) -> Result<Self> {
        let mut names =
            Vec::from_iter(entries.iter().map(Entry::name).chain([Row::EXACT, Row::SKETCH]));
        for Contender { name, .. } in &contenders {
            ensure!(
                !names.contains(&name.as_str()),
                "the name {name} is taken; give the contender another"
            );
            names.push(name);
        }
        let (hash, seed_is_secret) = (common.hashing.kind(), common.hashing.seed_is_secret());
        let secret = (hash == HashKind::SipHash || common.hashing.secret_file.is_some())
            .then(|| common.hashing.hasher());
        let seed = common.hashing.seed.filter(|_| !seed_is_secret).unwrap_or(0);
        let seeding = Seeding { hash, seed, secret: secret.transpose()? };
        if let Some(threads) = common.threads {
            rayon::ThreadPoolBuilder::new().num_threads(threads as usize).build_global()?;
        }
        let studies = studies::ALL.iter().map(|study| study.kind);
        let kinds = [
            report::pick::KIND,
            report::advice::KIND,
            report::tree::KIND,
            report::ranges::KIND,
            report::compare::KIND,
            report::fpr::KIND,
        ]
        .into_iter()
        .chain(studies)
        .chain(report::versus::KINDS)
        .chain(report::shell::KINDS)
        .chain([report::audit::KIND])
        .collect();
        let mut words: Vec<String> =
            words.iter().map(|word| word.to_string_lossy().into_owned()).collect();
        let program = words.first().cloned().unwrap_or_default();
        words.iter_mut().take(1).for_each(|path| {
            *path = Path::new(&program).file_stem().unwrap_or_default().to_string_lossy().into()
        });
        let command = shell_command(&if seed_is_secret { without_seed(words) } else { words })?;
        Ok(Self { common, entries, contenders, seeding, kinds, command })
    }

    /// The variants named by `--variant`, or else all of them.
    pub fn choices(&self) -> Result<Vec<Choice>> {
        if self.common.variant.is_empty() {
            return Ok(self.entries.iter().map(Choice::from).collect());
        }
        self.named_choices()
    }

    /// The variants that were named, if any were.
    pub fn named_choices(&self) -> Result<Vec<Choice>> {
        self.expanded(|spec, _| spec.clone())
    }

    /// The variants that were named, each after `adjust`, with their ranges filled in.
    fn expanded(&self, adjust: impl Fn(&Spec, &Entry) -> Spec) -> Result<Vec<Choice>> {
        let mut specs = Vec::new();
        let is_ours = |spec: &&Spec| self.contenders.iter().all(|it| it.name != spec.to_string());
        for spec in self.common.variant.iter().filter(is_ours) {
            let entry = find_among(&self.entries, spec.variant())?;
            specs.extend(ranges::designs(&adjust(spec, entry), entry)?);
        }
        let choices = distinct(specs).into_iter().map(|spec| Choice::among(&self.entries, spec));
        Ok(choices.collect::<Result<_, _>>()?)
    }

    pub fn has_ranges(&self) -> bool {
        let is_ranged = |spec: &Spec| {
            find_among(&self.entries, spec.variant())
                .is_ok_and(|entry| !ranges::swept(spec, entry).is_empty())
        };
        self.common.variant.iter().any(is_ranged)
    }

    /// [`choices`](Self::choices) for one request. With no target, a range of what sets the rate is run
    /// in one table, so that the rate shows its effect.
    pub fn choices_for(&self, keys: u64, target: Target) -> Result<Vec<Choice>> {
        if !self.has_ranges() || target != Target::Unstated {
            return self.choices();
        }
        let held = |spec: &Spec, entry: &Entry| {
            let (swept, size) = (ranges::swept(spec, entry), *entry.parameters().first()?);
            swept.iter().find(|name| ["k", "fingerprint", "remainder"].contains(name))?;
            let usual = swept.iter().fold(spec.clone(), |spec, name| spec.without(name));
            let usual =
                Choice { entry: entry.clone(), spec: usual }.design(keys, target).ok()?.spec();
            Some(spec.clone().with(size, spec.get(size).or(usual.get(size))?))
        };
        self.expanded(|spec, entry| held(spec, entry).unwrap_or_else(|| spec.clone()))
    }

    pub fn folder_at<'a>(&'a self, path: &'a Path) -> Folder<'a> {
        Folder { path, kinds: &self.kinds, exports: &self.common.chart_format }
    }

    pub fn folder(&self) -> Folder<'_> {
        self.folder_at(self.common.out.as_deref().unwrap_or(Path::new("out")))
    }

    /// Writes a result to the folder.
    pub fn save(&self, kind: Kind, csv: Vec<u8>, inputs: Inputs) -> Result<Section> {
        let run = Run {
            result: kind.name.into(),
            command: self.command.clone(),
            version: env!("CARGO_PKG_VERSION").into(),
            commit: std::env::var("BLOOMLAB_COMMIT").unwrap_or_default(),
            cpu: machine::cpu(),
            kernel: Kernel::active().name().into(),
            seed: self.seeding.seed,
            ..inputs.into_run()
        };
        let folder = self.folder();
        let section = folder.publish(kind, csv, run, &terminal::say)?;
        terminal::say(&format!(
            "Wrote {}, with {}.csv and its charts.",
            folder.page().display(),
            kind.name
        ));
        Ok(section)
    }

    /// Writes a result to the folder, and then prints it.
    pub fn publish<T: Serialize>(&self, kind: Kind, rows: &[T], inputs: Inputs) -> Result<()> {
        let section = self.save(kind, rows::to_csv(rows)?, inputs)?;
        self.print(rows, &section)
    }

    /// Prints rows in the chosen format. The section is their form for people.
    pub fn print<T: Serialize>(&self, rows: &[T], section: &Section) -> Result<()> {
        if matches!(self.common.format, Format::Markdown | Format::Latex) {
            section.parts.iter().flat_map(|part| &part.notes).for_each(|note| terminal::say(note));
        }
        terminal::print(&match self.common.format {
            Format::Table => section.to_text().into_bytes(),
            Format::Markdown => markdown::tables(section).into_bytes(),
            Format::Latex => latex::tables(section).into_bytes(),
            Format::Csv => rows::to_csv(rows)?,
            Format::Json => (serde_json::to_string_pretty(rows)? + "\n").into_bytes(),
        })
    }
}

fn without_seed(mut words: Vec<String>) -> Vec<String> {
    while let Some(flag) = words.iter().position(|word| word == "--seed") {
        words.drain(flag..words.len().min(flag + 2));
    }
    words.retain(|word| !word.starts_with("--seed="));
    words
}

/// Fails, with each reason, if no variant could run.
pub fn ensure_any_ran<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Result<()> {
    let rows: Vec<&Row> =
        rows.into_iter().filter(|row| row.variant != Row::EXACT && !row.is_trained()).collect();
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
