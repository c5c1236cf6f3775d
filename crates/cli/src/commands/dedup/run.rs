//! One run of `dedup`.
//!
//! The state is saved only after the rows have arrived. A run that fails at any step may so be
//! followed by repeats, but never loses a row.

use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, anyhow};
use bloomlab::text;
use bloomlab::{Clock, Error, Seen};
use bloomlab_keys::{Batch, Container, KeyFile};

use super::earlier::EarlierOutput;
use crate::machine::{self, Growth};
use crate::output::Output;
use crate::reading::{self, Pass};
use crate::rows::RowSink;
use crate::signals::Signals;
use crate::{standard_output, terminal};

pub struct Run<'a> {
    seen: Seen,
    sink: RowSink,
    state: Option<Output<'a>>,
    /// Whether the rows go to standard output, and not to a named file.
    prints: bool,
    earlier: Option<EarlierOutput>,
    growth: Growth,
    new: u64,
    dropped: u64,
    keyless: u64,
}

/// The run, until it is concluded by whichever comes first: the end of its input, or a signal.
struct Shared<'a>(Mutex<Option<Run<'a>>>);

impl<'a> Shared<'a> {
    fn lock(&self) -> MutexGuard<'_, Option<Run<'a>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<'a> Run<'a> {
    pub fn new(
        seen: Seen,
        sink: RowSink,
        state: Option<Output<'a>>,
        earlier: Option<EarlierOutput>,
    ) -> Result<Self> {
        let seen = seen.following(Clock::system());
        let (prints, growth) = (!sink.is_named(), Growth::default());
        let run =
            Self { seen, sink, state, prints, earlier, growth, new: 0, dropped: 0, keyless: 0 };
        if !run.grows() {
            machine::ensure_memory(run.seen.filter().bits() / 8, "the filter")?;
        }
        Ok(run)
    }

    fn grows(&self) -> bool {
        self.seen.loss().is_none_or(|loss| loss.capacity.is_none() && loss.window.is_none())
    }

    /// Goes through the files, and concludes.
    pub fn over(self, files: &[KeyFile]) -> Result<()> {
        let pass = Pass {
            is_repeat: false,
            hasher: Some(self.seen.filter().label().hasher),
            prints: self.prints,
        };
        let noun = if files[0].format.column.is_some() { "row" } else { files[0].record_noun() };
        let (has_state, shared, signals) =
            (self.state.is_some(), Shared(Mutex::new(Some(self))), Signals::default());
        let job = || {
            for file in files {
                let visit = |batch: &Batch, ()| {
                    signals.stand_aside();
                    shared.lock().as_mut().map_or(Ok(()), |run| run.take(file, batch))
                };
                let repeats = pass.over(file, |_| (), visit)?.repeated_headers;
                if repeats > 0 {
                    terminal::say(&format!(
                        "Passed over {} of the header in {}.",
                        text::counted(repeats, "repeat"),
                        file.name()
                    ));
                }
            }
            // Ctrl-C ends the input too, by ending whatever writes it.
            signals.stand_aside();
            let mut run = shared.lock();
            run.take().map_or(Ok(()), |run| run.conclude(noun, &signals))
        };
        if !has_state {
            return job();
        }
        // A named output is only ever whole, and Parquet's rows wait for the end of their group.
        let is_text = files[0].container() != Container::Parquet;
        let interrupt = || match shared.lock().take().filter(|run| run.prints && is_text) {
            Some(run) => {
                _ = run
                    .conclude(noun, &signals)
                    .inspect_err(|error| terminal::say(&format!("error: {error:#}")))
            }
            None => terminal::say("Stopped by a signal."),
        };
        signals.watching(job, interrupt)?.map_err(|error| match crate::is_closed_pipe(&error) {
            true => {
                anyhow!("the output's reader stopped before the end, so the state was not saved")
            }
            false => error,
        })
    }

    fn take(&mut self, file: &KeyFile, batch: &Batch) -> Result<()> {
        let (keys, mut first) = (batch.keys(), vec![false; batch.keys().len()]);
        let outcome = self.seen.mark_first(keys, &mut first);
        first.truncate(outcome.as_ref().err().map_or(keys.len(), |refused| refused.accepted));
        let (answered, new) = (first.len(), first.iter().filter(|&&first| first).count());
        self.earlier.iter_mut().for_each(|earlier| earlier.see(batch, &first));
        let chosen = batch.by_record(first, true);
        self.new += new as u64;
        self.dropped += (answered - new) as u64;
        self.keyless += (chosen.len() - answered) as u64;

        let written = self.sink.write(file, batch, &chosen);
        // The keys are marked, so a signal that comes next must not save them.
        if written.is_err() || outcome.is_err() {
            self.state = None;
        }
        written?;
        let place = || reading::place(file, batch, answered.min(keys.len().saturating_sub(1)));
        outcome.map_err(|refused| self.explain(refused.cause).context(place()))?;
        // The table doubles, and holds its old self meanwhile.
        let growing_bytes = u64::from(self.grows()) * self.seen.filter().bits() / 2;
        self.growth.reached(growing_bytes).map_err(|error| anyhow!("{error}, as --fpr gives"))
    }

    fn explain(&self, error: Error) -> anyhow::Error {
        let or_none = if self.seen.loss().is_some_and(|loss| loss.window.is_some()) {
            ""
        } else {
            " or with none,"
        };
        match error {
            Error::Full(_) | Error::Overfull(_) => anyhow!(
                "{error}; start again with a larger --capacity,{or_none} and without any old --state"
            ),
            _ => error.into(),
        }
    }

    fn conclude(self, noun: &str, signals: &Signals) -> Result<()> {
        if self.earlier.as_ref().map_or(Ok(false), |earlier| earlier.must_stay(self.new))? {
            terminal::say(
                "The state has seen all this input, so the output stays as an earlier run wrote it.",
            );
            return Ok(());
        }
        let summary = self.summary(noun);
        self.sink.finish()?;
        if let Some(state) = self.state {
            if self.prints {
                standard_output::deliver().context(terminal::UNWRITABLE)?;
            }
            signals.allow_saving();
            state.write(self.seen.filter())?;
        }
        terminal::say(&summary);
        Ok(())
    }

    fn summary(&self, noun: &str) -> String {
        let (kept, dropped) =
            (text::counted(self.new + self.keyless, noun), text::count(self.dropped));
        let mut summary = format!("Kept {kept} and dropped {dropped}");
        if self.keyless > 0 {
            summary += &format!("; {} of those kept had no key", text::count(self.keyless));
        }
        if self.seen.loss().is_some() {
            let expected = text::significant(self.seen.expected_loss(), 2);
            summary +=
                &format!("; about {expected} of those dropped are expected to have been new");
        }
        summary + "."
    }
}
