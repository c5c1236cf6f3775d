//! `dedup`: its flags, and what they start from.

mod earlier;
mod run;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bloomlab::number::parse_rate;
use bloomlab::text;
use bloomlab::{Error, KeyType, Label, Loss, RuntimeFilter, Seen, Value, Window};
use bloomlab_keys::{Container, KeyFile};
use clap::Args;

use self::earlier::EarlierOutput;
use self::run::Run;
use crate::flags::{Hashing, Reading, up_to};
use crate::input::is_standard_stream;
use crate::output::Output;
use crate::rows::RowSink;
use crate::{machine, state};

#[derive(Args)]
pub struct Options {
    /// Files or folders of lines, CSV, JSON lines or Parquet; - is standard input
    #[arg(default_value = "-")]
    files: Vec<PathBuf>,
    /// Write to this file
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Compare in lower case; short for --key-type caseless
    #[arg(short, long, conflicts_with = "key_type")]
    ignore_case: bool,
    /// Save memory, by dropping each new line with at most this chance [default: keep whole 64-bit hashes]
    #[arg(long, value_name = "P", value_parser = parse_rate, allow_negative_numbers = true)]
    fpr: Option<f64>,
    /// With --fpr, the most distinct lines, which saves more memory and time [default: grow as needed]
    #[arg(long, value_name = "N", value_parser = up_to(u64::MAX), requires = "fpr")]
    capacity: Option<u64>,
    /// With --fpr, drop a line only if it came within so many lines (10M) or so much time (30min, 1h),
    /// in fixed memory. A time needs --capacity, as the most lines within it
    #[arg(long, value_name = "N|TIME", value_parser = crate::flags::count_or_time)]
    window: Option<Window>,
    /// Carry on from this file, and save to it once the output is written
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    #[command(flatten)]
    hashing: Hashing,
    #[command(flatten)]
    reading: Reading,
}

impl Options {
    fn loss(&self) -> Option<Loss> {
        self.fpr.map(|fpr| Loss { fpr, capacity: self.capacity, window: self.window })
    }

    /// Whether no saved keys fix the type of these.
    pub fn starts_afresh(&self) -> bool {
        self.state.as_ref().is_none_or(|path| !path.exists())
    }

    /// The files, with the type of key that a resumed state holds if there is one.
    fn files(&self, held: Option<KeyType>) -> Result<Vec<KeyFile>> {
        let mut reading = self.reading.clone();
        reading.key_type = reading.key_type.or(self.ignore_case.then_some(KeyType::Caseless));
        if let Some(held) = held {
            return Reading::files(&self.files, &reading.format(reading.type_for(held)?)?);
        }
        // With no state, floats need only be told apart, so any will do.
        let type_of = |sample: Value| match sample {
            Value::Float { .. } if self.state.is_none() => KeyType::Decimal,
            _ => sample.key_type(),
        };
        reading.new_files_typed(&self.files, KeyType::Bytes, type_of)
    }

    fn read_as_rows(&self, files: &mut [KeyFile], state: Option<&Label>) {
        // One file spells all its numbers alike.
        let stands_alone = state.is_none() && files.len() == 1;
        for file in files {
            let is_table = file.container() == Container::Csv;
            let format = &mut file.format;
            format.copies_rows = true;
            format.predates_format_3 = state.is_some_and(|it| it.predates_format_3);
            format.type_is_assumed &= !stands_alone;
            if format.column.is_none() {
                (format.whole_line, format.whole_row) = (true, is_table);
                format.lines =
                    state::line_keys(state.map_or(format.key_type, |it| it.key_type), state);
            }
        }
    }

    fn resume(&self, path: &Path) -> Result<Seen> {
        machine::ensure_memory_or(
            std::fs::metadata(path)?.len(),
            "loading it",
            "use a machine with more",
        )?;
        let seen = match Seen::resume_accepting(RuntimeFilter::open(path)?, self.loss()) {
            Err(error @ Error::Mismatch(_)) => {
                anyhow::bail!("{error}; leave out --fpr, --capacity and --window")
            }
            resumed => resumed?,
        };
        self.hashing.ensure_agrees(seen.filter().label().hasher)?;
        Ok(seen)
    }
}

pub fn run(options: &Options) -> Result<()> {
    ensure!(
        options.reading.weight_column.is_none(),
        "dedup does not count; leave out --weight-column"
    );
    ensure!(
        options.window.is_none() || options.fpr.is_some(),
        "a window drops some new lines to stay in fixed memory; give their share, as in --fpr 1e-6"
    );
    let path = options.state.as_deref();
    ensure!(!path.is_some_and(is_standard_stream), "the state must be a file");
    let state = path.map(|path| Output::new(path, None)).transpose()?;
    let resumed = path.filter(|_| state.as_ref().is_some_and(Output::holds_one));
    let resumed =
        resumed.map(|path| options.resume(path).with_context(|| text::path(path))).transpose()?;
    let mut files = options.files(resumed.as_ref().map(|seen| seen.filter().label().key_type))?;
    let is_resumed = resumed.is_some();
    let mut seen = match resumed {
        Some(seen) => seen,
        None => Seen::new(
            options.hashing.random_unless_seeded()?,
            files[0].format.key_type,
            options.loss(),
        )?,
    };
    if let Err(error) = seen.take_keys_from(&state::source(&files[0].format)) {
        let path = path.map(text::path).unwrap_or_default();
        anyhow::bail!("{path}: {error}; give the same --column as before, or another --state");
    }
    let label = seen.filter().label();
    options.read_as_rows(&mut files, state.as_ref().map(|_| label));
    let sink = RowSink::new(&options.output, &files, path.as_slice(), state.is_some())?;
    let earlier = (is_resumed && sink.is_named())
        .then(|| EarlierOutput::find(&options.output, &files[0], label.hasher));
    Run::new(seen, sink, state, earlier.flatten())?.over(&files)
}
