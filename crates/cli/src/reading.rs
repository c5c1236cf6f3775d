//! Reading key files, and saying what was in them so that a misread is seen at once.

use std::io::{IsTerminal, stderr, stdout};
use std::time::{Duration, Instant};

use anyhow::Result;
use bloomlab::text;
use bloomlab::{Gathered, KeyHasher, KeyList};
use bloomlab_keys::{Batch, Fault, KeyFile, LineKeys, Tally};
use indicatif::{ProgressBar, ProgressFinish};

use crate::machine::Growth;
use crate::terminal;

/// A shorter run shows no progress.
const PATIENCE: Duration = Duration::from_secs(1);

/// Where a key of a batch is.
pub fn place(file: &KeyFile, batch: &Batch, key: usize) -> String {
    format!("{}: {} {}", file.name(), file.record_noun(), batch.line_of(key))
}

/// A way to go through key files.
#[derive(Clone, Copy, Default)]
pub struct Pass {
    /// What the keys are to be hashed by, so that any thread can do it.
    pub hasher: Option<KeyHasher>,
    /// Whether it prints as it goes, which on a terminal is progress enough.
    pub prints: bool,
    /// Whether the files have been read once, and the user told about them.
    pub is_repeat: bool,
}

impl Pass {
    /// Passes each batch to `prepare` on any thread, and then in order to `visit`.
    pub fn over<T>(
        self,
        file: &KeyFile,
        prepare: impl Fn(&Batch) -> T + Sync,
        mut visit: impl FnMut(&Batch, T) -> Result<()> + Send,
    ) -> Result<Tally> {
        let (start, mut bar) = (Instant::now(), None);
        let is_watched = stderr().is_terminal() && !(self.prints && stdout().is_terminal());
        let prepare = |batch: &mut Batch| {
            self.hasher.inspect(|&hasher| batch.keys_mut().hash_ahead(hasher));
            prepare(batch)
        };
        let visit = |batch: &Batch, prepared| {
            if is_watched && start.elapsed() > PATIENCE {
                let share =
                    batch.share_read.map_or(String::new(), |it| format!(", {:.0}%", 100.0 * it));
                let read = text::counted(batch.lines_read(), file.record_noun());
                let bar = bar.get_or_insert_with(|| {
                    ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear)
                });
                bar.set_message(format!("{}: {read}{share}", file.name()));
            }
            visit(batch, prepared)
        };
        let tally = file.open()?.for_each(prepare, visit);
        drop(bar);
        let tally = tally?;
        if !self.is_repeat && tally.keys > 0 && file.format.lines == LineKeys::Usual {
            terminal::confide(&format!("The first key of {} is {}", file.name(), tally.first));
        }
        Ok(tally)
    }

    /// [`over`](Self::over) each file, telling the user about it. Returns the number of keys.
    pub fn over_all<T>(
        self,
        files: &[KeyFile],
        prepare: impl Fn(&Batch) -> T + Sync,
        mut visit: impl FnMut(&KeyFile, &Batch, T) -> Result<()> + Send,
    ) -> Result<u64> {
        files.iter().try_fold(0, |keys, file| {
            let tally =
                self.over(file, &prepare, |batch, prepared| visit(file, batch, prepared))?;
            if !self.is_repeat {
                terminal::say(&format!("Read {}", file.describe(&tally, None)));
            }
            Ok(keys + tally.keys)
        })
    }
}

/// Passes each batch of a file's keys to `visit`.
pub fn each_batch(
    file: &KeyFile,
    mut visit: impl FnMut(&Batch) -> Result<()> + Send,
) -> Result<Tally> {
    Pass::default().over(file, |_| (), |batch, ()| visit(batch))
}

/// Adds the files' keys to those gathered, shows them to `see`, and says what was read.
pub fn gather(
    files: &[KeyFile],
    gathered: &mut Gathered,
    mut see: impl FnMut(&KeyList) + Send,
    say: &dyn Fn(&str),
) -> Result<()> {
    let (pass, mut growth) =
        (Pass { hasher: Some(gathered.hasher()), ..Pass::default() }, Growth::default());
    for file in files {
        let add = |batch: &Batch, ()| {
            see(batch.keys());
            gathered.add(batch.keys())?;
            growth.reached(gathered.reserved_bytes())
        };
        let tally = pass.over(file, |_| (), add)?;
        say(&file.describe(&tally, (files.len() == 1).then(|| gathered.distinct())));
    }
    ensure_keys(&files[0], gathered.distinct())
}

pub fn ensure_keys(file: &KeyFile, keys: u64) -> Result<()> {
    if keys > 0 { Ok(()) } else { Err(file.error(Fault::NoKeys).into()) }
}
