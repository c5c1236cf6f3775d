//! `dedup`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use bloomlab::{Error, KeyType, Loss, RuntimeFilter, Seen, Window};
use bloomlab_core::design::number::{parse_count, parse_rate};
use bloomlab_core::text;
use bloomlab_keys::{Batch, KeyFile};
use clap::Args;

use crate::flags::{Hashing, Reading, up_to};
use crate::input::is_standard_stream;
use crate::machine::{self, Growth};
use crate::output::Output;
use crate::reading::Pass;
use crate::{reading, rows, terminal};

#[derive(Args)]
pub struct Options {
    /// Files of lines, CSV, JSON lines or Parquet; - is standard input
    #[arg(default_value = "-")]
    files: Vec<PathBuf>,
    /// Write to this file
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Save memory, by dropping each new line with at most this chance [default: keep whole 64-bit hashes]
    #[arg(long, value_name = "P", value_parser = parse_rate, allow_negative_numbers = true)]
    fpr: Option<f64>,
    /// With --fpr, the most distinct lines, which saves more memory and time [default: grow as needed]
    #[arg(long, value_name = "N", value_parser = up_to(u64::MAX), requires = "fpr")]
    capacity: Option<u64>,
    /// With --fpr, drop a line only if it came within so many lines (10M) or so much time (30min, 1h),
    /// in fixed memory. A time needs --capacity, as the most lines within it
    #[arg(long, value_name = "N|TIME", value_parser = window)]
    window: Option<Window>,
    /// Carry on from this file, and save to it once the output is written
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    #[command(flatten)]
    hashing: Hashing,
    #[command(flatten)]
    reading: Reading,
}

fn window(text: &str) -> Result<Window> {
    if parse_count(text).is_ok() {
        let number = text.trim().strip_suffix('m');
        ensure!(
            number.is_none(),
            "write {0}min for minutes, or {0}M for millions of lines",
            number.unwrap_or_default()
        );
        return up_to(u64::MAX)(text).map(Window::Keys);
    }
    let span = humantime::parse_duration(text).ok().filter(|span| span.as_millis() > 0);
    span.map(Window::Time)
        .context("give a number of lines, as in 10M, or a time, as in 90s, 30min, 1h or 7d")
}

impl Options {
    fn loss(&self) -> Option<Loss> {
        self.fpr.map(|fpr| Loss { fpr, capacity: self.capacity, window: self.window })
    }

    /// With no column and no type, a line is its bytes, whatever they are.
    fn files(&self, saved: Option<KeyType>) -> Result<Vec<KeyFile>> {
        let mut files = match saved {
            Some(saved) => Reading::files(
                &self.files,
                &self.reading.format(self.reading.key_type.unwrap_or(saved))?,
            )?,
            None => self.reading.new_files(&self.files, KeyType::Bytes)?,
        };
        for KeyFile { format, .. } in files.iter_mut().filter(|it| it.format.column.is_none()) {
            let is_verbatim = self.reading.key_type.is_none_or(|it| it == KeyType::Bytes)
                && format.key_type.is_verbatim();
            (format.whole_line, format.every_line) = (true, is_verbatim);
        }
        Ok(files)
    }

    fn resume(&self, path: &Path) -> Result<Seen> {
        machine::ensure_memory_or(
            std::fs::metadata(path)?.len(),
            "loading it",
            "use a machine with more",
        )?;
        let seen = Seen::resume(RuntimeFilter::open(path)?)?;
        self.hashing.ensure_agrees(seen.filter().label().hasher)?;
        ensure!(
            self.loss().is_none_or(|loss| Some(loss) == seen.loss()),
            "it was made with another --fpr, --capacity or --window, which it remembers; leave them out"
        );
        Ok(seen)
    }
}

pub fn run(options: &Options) -> Result<()> {
    ensure!(
        options.reading.weight_column.is_none(),
        "dedup does not count; leave out --weight-column"
    );
    anyhow::ensure!(
        options.window.is_none() || options.fpr.is_some(),
        "a window drops some new lines to stay in fixed memory; give their share, as in --fpr 1e-6"
    );
    let path = options.state.as_ref();
    ensure!(!path.is_some_and(|it| is_standard_stream(it)), "the state must be a file");
    let state = path.map(|path| Output::new(path, None)).transpose()?;
    let resumed = path.filter(|_| state.as_ref().is_some_and(Output::holds_one));
    let resumed =
        resumed.map(|path| options.resume(path).with_context(|| text::path(path))).transpose()?;
    let files = options.files(resumed.as_ref().map(|seen| seen.filter().label().key_type))?;
    let key_type = files[0].format.key_type;
    let mut seen = resumed.map_or_else(
        || {
            anyhow::Ok(Seen::new(
                options.hashing.random_unless_seeded()?,
                key_type,
                options.loss(),
            )?)
        },
        Ok,
    )?;
    seen.filter().ensure_takes(key_type)?;
    machine::ensure_memory(
        seen.filter().bits() / 8 * u64::from(grown_bytes(&seen) == 0),
        "the filter",
    )?;

    let pass = Pass {
        hasher: Some(seen.filter().label().hasher),
        prints: is_standard_stream(&options.output),
    };
    let (mut kept, mut dropped, mut keyless, mut growth) = (0, 0, 0, Growth::default());
    rows::write(&options.output, &files, &Vec::from_iter(path.map(PathBuf::as_path)), |sink| {
        for file in &files {
            let visit = |batch: &Batch, ()| {
                let mut first = vec![false; batch.keys().len()];
                seen.advance(machine::now());
                let outcome = seen.mark_first(batch.keys(), &mut first);
                first.truncate(
                    outcome.as_ref().err().map_or(first.len(), |refused| refused.accepted),
                );
                let new = first.iter().filter(|&&first| first).count();
                (kept, dropped) = (kept + new as u64, dropped + (first.len() - new) as u64);
                let last = first.len().min(batch.keys().len().saturating_sub(1));
                sink(file, batch, &batch.by_record(first, true))?;
                outcome.map_err(|refused| {
                    explain(refused.cause, &seen).context(reading::place(file, batch, last))
                })?;
                // The table doubles, and holds its old self meanwhile.
                growth
                    .reached(4 * grown_bytes(&seen))
                    .map_err(|error| anyhow!("{error}, as --fpr gives"))
            };
            keyless += pass.over(file, |_| (), visit)?.empty_cells;
        }
        Ok(())
    })?;
    if let Some(state) = state {
        terminal::sync()?;
        state.write(seen.filter())?;
    }

    let noun = if options.reading.column.is_some() { "row" } else { files[0].record_noun() };
    let mut summary = format!(
        "Kept {} and dropped {}",
        text::counted(kept + keyless, noun),
        text::count(dropped)
    );
    if keyless > 0 {
        summary += &format!("; {} of those kept had no key", text::count(keyless));
    }
    if seen.loss().is_some() {
        summary += &format!(
            "; about {} of those dropped are expected to have been new",
            text::significant(seen.expected_loss(), 2)
        );
    }
    terminal::say(&(summary + "."));
    Ok(())
}

fn grown_bytes(seen: &Seen) -> u64 {
    if seen.loss().is_some_and(|loss| loss.capacity.is_some() || loss.window.is_some()) {
        0
    } else {
        seen.filter().bits() / 8
    }
}

fn explain(error: Error, seen: &Seen) -> anyhow::Error {
    let or_none =
        if seen.loss().is_some_and(|loss| loss.window.is_some()) { "" } else { " or with none," };
    match error {
        Error::Full(_) | Error::Overfull(_) => anyhow!(
            "{error}; start again with a larger --capacity,{or_none} and without any old --state"
        ),
        _ => error.into(),
    }
}
