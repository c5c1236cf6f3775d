//! Where `query` and `dedup` write.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use bloomlab::Error;
use bloomlab::file::Replacement;
use bloomlab::format::Envelope;
use bloomlab::text;
use bloomlab_keys::{Batch, Column, Container, Earlier, KeyFile, RowWriter};
use same_file::Handle;

use crate::input::is_standard_stream;
use crate::output::ensure_plain_name;
use crate::standard_output::Redirected;
use crate::terminal;

/// Checks that writing text to a file, or to standard output, would spoil no input, filter or sketch.
pub fn ensure_harmless(output: &Path, files: &[KeyFile], others: &[&Path]) -> Result<()> {
    let (written, start) = if is_standard_stream(output) {
        let Some(redirected) = Redirected::find() else { return Ok(()) };
        (Handle::stdout().ok(), redirected.start())
    } else {
        let mut start = Vec::new();
        if output.is_file() {
            _ = File::open(output).and_then(|file| file.take(64).read_to_end(&mut start));
        }
        (output.is_file().then(|| Handle::from_path(output).ok()).flatten(), start)
    };
    let is_output = |path: &Path| {
        // Opening a named pipe would wait for its writer.
        let read = if is_standard_stream(path) {
            Some(Handle::stdin())
        } else {
            path.is_file().then(|| Handle::from_path(path))
        };
        let is_named_alike = || std::path::absolute(path).ok() == std::path::absolute(output).ok();
        read.map_or_else(is_named_alike, |read| written.is_some() && read.ok() == written)
    };
    ensure!(
        !files.iter().map(|it| &*it.path).chain(others.iter().copied()).any(is_output),
        "the output is also an input; name another"
    );
    ensure!(
        start.len() < 16 || matches!(Envelope::open(&start[..16]), Err(Error::NotAFilter)),
        "the output is a filter or a sketch, so it is left as it is; name another"
    );
    Ok(())
}

fn ensure_suits(output: &Path, files: &[KeyFile]) -> Result<()> {
    ensure!(
        !matches!(files[0].format.column, Some(Column::From(..))),
        "a row would have several keys; give one column for whole rows"
    );
    let container = files[0].container();
    if is_standard_stream(output) {
        let is_occupied = || Redirected::find().is_some_and(|it| !it.start().is_empty());
        ensure!(
            container != Container::Parquet || !io::stdout().is_terminal() && !is_occupied(),
            "Parquet is not text, and cannot follow anything; name a file with -o"
        );
        return Ok(());
    }
    ensure_plain_name(output)?;
    let is_parquet = |container| container == Container::Parquet;
    let misnamed = Container::named_by(output).filter(|&named| {
        named != container && (is_parquet(named) || container != Container::Lines)
    });
    ensure!(
        misnamed.is_none(),
        "rows are written as they came, as {}; name the output to match",
        container.name()
    );
    Ok(())
}

/// Takes chosen rows of some files. A named output is replaced only when it is finished.
pub struct RowSink {
    writer: RowWriter<Box<dyn Write + Send>>,
    replacement: Option<Replacement>,
    complaint: String,
}

impl RowSink {
    /// `others` are the other files that the job uses. If it `continues` earlier runs, its rows start on a new line.
    pub fn new(
        output: &Path,
        files: &[KeyFile],
        others: &[&Path],
        continues: bool,
    ) -> Result<Self> {
        ensure_harmless(output, files, others)?;
        ensure_suits(output, files)?;
        let (mut replacement, mut earlier, mut complaint) =
            (None, Vec::new(), terminal::UNWRITABLE.to_owned());
        let out: Box<dyn Write + Send> = if !is_standard_stream(output) {
            complaint = format!("cannot write {}", text::path(output));
            let new =
                replacement.insert(Replacement::new(output, false).context(complaint.clone())?);
            Box::new(BufWriter::new(new.file().try_clone()?))
        } else if let Some(mut redirected) = Redirected::find() {
            if continues {
                redirected.continue_lines().context(terminal::UNWRITABLE)?;
            }
            earlier = redirected.start();
            Box::new(redirected)
        } else {
            Box::new(io::stdout())
        };
        Ok(Self {
            writer: RowWriter::new(
                files,
                out,
                Earlier { start: earlier, is_same_table: continues },
            )?,
            replacement,
            complaint,
        })
    }

    pub fn is_named(&self) -> bool {
        self.replacement.is_some()
    }

    pub fn write(&mut self, file: &KeyFile, batch: &Batch, chosen: &[bool]) -> Result<()> {
        self.writer.write(file, batch, chosen).map_err(|error| blamed(error, &self.complaint))
    }

    pub fn finish(self) -> Result<()> {
        let finished = self
            .writer
            .finish()
            .and_then(|()| self.replacement.map_or(Ok(()), Replacement::commit));
        finished.map_err(|error| blamed(error, &self.complaint))
    }
}

/// The input's error, or else the output's.
fn blamed(error: io::Error, complaint: &str) -> anyhow::Error {
    match error.downcast::<bloomlab_keys::Error>() {
        Ok(error) => error.into(),
        Err(error) => anyhow::Error::from(error).context(complaint.to_owned()),
    }
}
