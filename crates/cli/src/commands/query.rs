//! `query`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use anyhow::{Context, Result, anyhow, ensure};
use bloomlab::catalog::Entry;
use bloomlab::text;
use bloomlab::{Ability, Refused, is_range, overlaps_list};
use bloomlab_keys::{Batch, KeyFile, KeyFormat};
use clap::Args;

use crate::flags::{Origin, Reading};
use crate::input::{Loaded, Loader, Remembered, is_standard_stream};
use crate::reading::Pass;
use crate::rows::RowSink;
use crate::table_filters::ColumnFilters;
use crate::{reading, rows, terminal};

#[derive(Args)]
pub struct Options {
    /// The filter file, or a Parquet file that has filters
    filter: PathBuf,
    /// Files or folders of keys: lines, CSV, JSON lines or Parquet; - is standard input
    #[arg(default_value = "-")]
    keys: Vec<PathBuf>,
    /// Select the keys that are certainly absent
    #[arg(long)]
    absent: bool,
    /// Print only how many keys were selected
    #[arg(long)]
    pub count: bool,
    /// Print every key after its estimated count and a tab
    #[arg(long, conflicts_with_all = ["absent", "count", "system"])]
    frequency: bool,
    /// Print whole rows as they came, under their header. With --absent, rows with no key are kept
    #[arg(long, conflicts_with = "frequency")]
    rows: bool,
    /// Write the rows to this file [default: standard output]
    #[arg(short, long, value_name = "FILE", requires = "rows", conflicts_with = "count")]
    output: Option<PathBuf>,
    /// Ask the filters of this column, in a Parquet file that has several
    #[arg(long, value_name = "NAME", conflicts_with_all = ["frequency", "mmap"])]
    parquet_column: Option<String>,
    /// Map the file, to answer at once and share its memory. Its tables are then not checked for
    /// damage, and it must not be overwritten in place meanwhile
    #[arg(long, conflicts_with = "system")]
    mmap: bool,
    #[command(flatten)]
    remembered: Remembered,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    origin: Origin,
}

enum Asked {
    /// Locked, since a window is told the time between batches.
    Filter(RwLock<Loaded>),
    Table(ColumnFilters),
}

impl Asked {
    fn is_ranged(&self) -> bool {
        matches!(self, Self::Filter(loaded) if current(loaded).ranges().is_some())
    }
}

/// The filter as it is at this moment.
fn current(loaded: &RwLock<Loaded>) -> RwLockReadGuard<'_, Loaded> {
    let read = || loaded.read().unwrap_or_else(PoisonError::into_inner);
    if read().native().is_some_and(|filter| filter.follows_clock()) {
        loaded.write().unwrap_or_else(PoisonError::into_inner).keep_time();
    }
    read()
}

/// What a batch comes to.
#[derive(Default)]
struct Reply {
    /// For each record if rows are wanted, and else for each key.
    selected: Vec<bool>,
    printed: Vec<u8>,
    /// What another system's filter said of each key.
    answers: Vec<bool>,
}

/// How many keys or rows were selected, and how many of those had no key.
#[derive(Default)]
struct Selected {
    all: usize,
    keyless: usize,
}

pub fn run(options: &Options, entries: &[Entry]) -> Result<ExitCode> {
    let both_piped =
        is_standard_stream(&options.filter) && options.keys.iter().any(|it| is_standard_stream(it));
    ensure!(!both_piped, "standard input can be read only once; name a file of keys");
    let (asked, mut files) = options.load(entries)?;
    let output = options.output.as_deref().unwrap_or("-".as_ref());
    let selected = if options.rows && !options.count {
        files.iter_mut().for_each(|file| file.format.copies_rows = true);
        let mut sink = RowSink::new(output, &files, &[&options.filter], false)?;
        let selected = options
            .ask(&asked, &files, |file, batch, reply| sink.write(file, batch, &reply.selected))?;
        sink.finish().map(|()| selected)?
    } else {
        rows::ensure_harmless(output, &files, &[&options.filter])?;
        options.ask(&asked, &files, |_, _, reply| terminal::print(&reply.printed))?
    };
    if options.count {
        terminal::print(format!("{}\n", selected.all).as_bytes())?;
    }
    if options.absent && options.rows {
        options.tell_expected_loss(&asked, selected.all - selected.keyless);
    }
    Ok(if selected.all > 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

impl Options {
    fn load(&self, entries: &[Entry]) -> Result<(Asked, Vec<KeyFile>)> {
        if self.origin.is_table(&self.filter, self.parquet_column.is_some())? {
            ensure!(
                !self.frequency,
                "a Parquet file's filters do not count; leave out --frequency"
            );
            let filters = ColumnFilters::load(&self.filter, self.parquet_column.as_deref())
                .with_context(|| text::path(&self.filter))?;
            let format = self.reading.format(filters.key_type(self.reading.key_type)?)?;
            let files =
                Reading::files(&self.keys, &KeyFormat { type_is_assumed: false, ..format })?;
            return Ok((Asked::Table(filters), files));
        }
        let loader = Loader::new(entries, &self.remembered, Some(&self.origin));
        let loaded = Loader { mapped: self.mmap, ..loader }.load(&self.filter)?;
        if self.frequency {
            loaded.require(Ability::Count)?;
        }
        if let Some(filter) = loaded.ranges() {
            let files = super::ranges::files(filter, &self.keys, &self.reading)?;
            return Ok((Asked::Filter(loaded.into()), files));
        }
        let mut files = loaded.key_files(&self.keys, &self.reading)?;
        // An old filter may have been given the empty string since.
        let holds_empty =
            loaded.native().is_some_and(|it| it.contains_hash(it.label().hasher.hash("")));
        for KeyFile { format, .. } in &mut files {
            format.counted = false;
            format.skips_empty_strings &= !holds_empty;
        }
        Ok((Asked::Filter(loaded.into()), files))
    }

    fn ask(
        &self,
        asked: &Asked,
        files: &[KeyFile],
        mut take: impl FnMut(&KeyFile, &Batch, &Reply) -> Result<()> + Send,
    ) -> Result<Selected> {
        let system = self.origin.from.filter(|_| matches!(asked, Asked::Filter(_)));
        let is_ranged = asked.is_ranged();
        let (mut earlier, mut selected) = (0, Selected::default());
        let visit = |file: &KeyFile, batch: &Batch, ready: Option<Reply>| {
            system
                .map_or(Ok(()), |system| self.reading.ensure_typed(system, file, batch, earlier))?;
            if earlier == 0 && !is_ranged && batch.keys().iter().take(1).any(is_range) {
                terminal::say(
                    "The first key looks like a range, but is taken as one string. To ask for ranges, build with --ranges.",
                );
            }
            earlier += batch.keys().len() as u64;
            let reply = ready.map_or_else(|| self.reply(asked, file, batch), Ok)?;
            // Another system's filter weighs each batch against those before, so it must have them in order.
            if let (Some(_), Asked::Filter(loaded)) = (system, asked) {
                current(loaded)
                    .foreign()
                    .map_or(Ok(()), |it| it.weigh(batch.keys(), &reply.answers))?;
            }
            selected.all += reply.selected.iter().filter(|&&selected| selected).count();
            selected.keyless +=
                usize::from(self.absent && !(is_ranged && self.reading.column.len() == 2))
                    * (reply.selected.len() - batch.keys().len());
            take(file, batch, &reply)
        };
        let ahead = |batch: &Batch| self.reply(asked, &files[0], batch).ok();
        Pass { prints: !self.count && self.output.is_none(), ..Pass::default() }
            .over_all(files, ahead, visit)?;
        Ok(selected)
    }

    /// A false positive leaves out a row that `--absent` was meant to keep.
    fn tell_expected_loss(&self, asked: &Asked, kept: usize) {
        let fpr = match asked {
            Asked::Table(filters) => filters.fpr(),
            // Reading all of a mapped filter would undo the point of mapping it.
            Asked::Filter(loaded) => {
                let loaded = current(loaded);
                match loaded.ours().and_then(|it| it.1.promise) {
                    Some(promise) if self.mmap => promise.fpr,
                    _ => loaded.filter.summary().implied_fpr,
                }
            }
        };
        let lost = kept as f64 * fpr / (1.0 - fpr);
        if lost >= 0.005 && lost.is_finite() {
            let lost =
                if lost < 10.0 { text::significant(lost, 2) } else { text::count(lost as u64) };
            terminal::say(&format!(
                "At a false-positive rate of {}, about {lost} rows whose keys are absent are expected to have been left out.",
                text::rate(fpr)
            ));
        }
    }

    fn reply(&self, asked: &Asked, file: &KeyFile, batch: &Batch) -> Result<Reply> {
        let (mut reply, mut answers) = (Reply::default(), Vec::new());
        let mut print = |before: &[u8], key| {
            reply.printed.extend_from_slice(before);
            batch.write_key(key, &mut reply.printed);
            reply.printed.push(b'\n');
        };
        let mut selected = match asked {
            Asked::Filter(loaded) if self.frequency => {
                let counts = current(loaded).filter.count_list(batch.keys())?;
                let mut digits = itoa::Buffer::new();
                counts.iter().enumerate().for_each(|(key, &count)| {
                    print(&[digits.format(count).as_bytes(), b"\t"].concat(), key)
                });
                return Ok(Reply {
                    selected: counts.iter().map(|&count| count > 0).collect(),
                    ..reply
                });
            }
            Asked::Filter(loaded) => {
                let loaded = current(loaded);
                match loaded.ranges().map(|filter| overlaps_list(filter, batch.keys())) {
                    None if let Some(filter) = loaded.foreign() => {
                        answers = filter.unweighed_answers(batch.keys())?;
                        answers.clone()
                    }
                    None => loaded.filter.contains_list(batch.keys())?,
                    Some(Ok(answers)) => answers,
                    Some(Err(Refused { accepted, cause })) => {
                        return Err(cause).context(reading::place(file, batch, accepted));
                    }
                }
            }
            Asked::Table(filters) => filters
                .answer(batch)
                .map_err(|(key, fault)| anyhow!("{}: {fault}", reading::place(file, batch, key)))?,
        };
        selected.iter_mut().for_each(|selected| *selected ^= self.absent);
        if self.rows {
            // A range with a missing end may be an open one, so it cannot be ruled out.
            let may_be_open = self.reading.column.len() == 2 && asked.is_ranged();
            selected = batch.by_record(selected, self.absent != may_be_open);
        } else if !self.count {
            (0..selected.len()).filter(|&key| selected[key]).for_each(|key| print(&[], key));
        }
        Ok(Reply { selected, answers, ..reply })
    }
}
