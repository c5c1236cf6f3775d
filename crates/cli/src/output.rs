//! Writing a filter file, and holding it against other writers.

use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use bloomlab::interop::systems::System;
use bloomlab::range::RangeSet;
use bloomlab::{Batched, SystemFilter};
use bloomlab::{file, text};

use crate::input::{Native, is_standard_stream};
use crate::lock::Lock;
use crate::terminal;

const COMPRESSED: [&str; 6] = ["gz", "zst", "xz", "bz2", "lz4", "zip"];

pub fn ensure_plain_name(path: &Path) -> Result<()> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    ensure!(
        !COMPRESSED.contains(&&*extension),
        "it is written uncompressed; leave .{extension} off its name, or write to - and pipe that"
    );
    Ok(())
}

/// Standard output, or a path that no other bloomlab command will write until this is dropped.
pub struct Output<'a> {
    path: &'a Path,
    held: Option<Lock>,
}

impl<'a> Output<'a> {
    /// Waits for any other writer, and checks before any work is done that a filter of this system,
    /// or of ours, can be saved here with nothing else lost.
    pub fn new(path: &'a Path, system: Option<System>) -> Result<Self> {
        let output = Self::replacing_input(path)?;
        output.ensure_holds_filter(system).with_context(|| text::path(path))?;
        Ok(output)
    }

    /// [`new`](Self::new), for a file that is also to be loaded, which shows that it is a filter.
    pub fn replacing_input(path: &'a Path) -> Result<Self> {
        if is_standard_stream(path) {
            ensure!(
                !io::stdout().is_terminal(),
                "a filter is not text; redirect it, or name a file"
            );
            return Ok(Self { path, held: None });
        }
        Ok(Self { path, held: Some(lock(path).with_context(|| text::path(path))?) })
    }

    fn ensure_holds_filter(&self, system: Option<System>) -> Result<()> {
        ensure_plain_name(self.path)?;
        match system {
            _ if !self.holds_one() => {}
            None => file::ensure_replaceable(self.path)?,
            Some(system) => system.ensure_replaceable(&File::open(self.path)?)?,
        }
        Ok(())
    }

    /// Whether there is something there already.
    pub fn holds_one(&self) -> bool {
        self.held.is_some() && fs::metadata(self.path).is_ok_and(|file| file.len() > 0)
    }

    /// Writes the filter, and says so.
    pub fn write(self, filter: &dyn Batched) -> Result<()> {
        let any: &dyn std::any::Any = filter;
        let place = if is_standard_stream(self.path) {
            let mut out = BufWriter::new(io::stdout().lock());
            filter.write(&mut out).and_then(|()| out.flush()).context(terminal::UNWRITABLE)?;
            "standard output".into()
        } else {
            #[cfg(unix)]
            if fs::metadata(self.path)
                .is_ok_and(|it| std::os::unix::fs::MetadataExt::nlink(&it) > 1)
            {
                terminal::say("The file has another hard link, which will keep the old filter.");
            }
            let saved = match (any.downcast_ref::<Native>(), any.downcast_ref::<RangeSet>()) {
                (Some(native), _) => native.save(self.path),
                (_, Some(ranges)) => ranges.save(self.path),
                _ => file::replace(self.path, |out| filter.write(out)),
            };
            saved.with_context(|| format!("cannot write {}", text::path(self.path)))?;
            let size = fs::metadata(self.path).map_or(0, |file| file.len());
            format!("{} ({})", text::path(self.path), text::bytes(size as f64))
        };
        let summary = filter.summary();
        let proviso = if any.is::<SystemFilter>() { " if its hashing were ideal" } else { "" };
        let rate = text::rate(summary.implied_fpr);
        terminal::say(&format!(
            "Wrote {place}: {}, with a rate of {rate}{proviso}.",
            summary.design
        ));
        Ok(())
    }
}

fn lock(path: &Path) -> Result<Lock> {
    if let Ok(found) = fs::metadata(path) {
        ensure!(found.is_file(), "it is not a plain file; name one, or - for a pipe");
        File::options().write(true).open(path).context("cannot open it for writing")?;
    }
    Lock::take(path).context("cannot write to its folder")
}
