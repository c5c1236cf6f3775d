//! One loop that follows a trace with any variant.

use anyhow::{Context, Result};
use bloomlab::catalog::{AnyDesign, AnyFilter};
use bloomlab::hashing::random_words;

use crate::input::trace::{Action, Step, Trace};

pub struct Replay<'a> {
    pub trace: &'a Trace,
    /// The hash of each of the trace's keys.
    pub hashes: &'a [u64],
    pub design: &'a dyn AnyDesign,
    /// Whether the filter counts or forgets, and so is told of repeats.
    pub counts: bool,
    /// If given, the filter misses the changes that it cannot make, until it is rebuilt after this
    /// many new keys.
    pub rebuild_every: Option<u64>,
    /// How many random hashes to try beside each lookup of a stranger.
    pub decoys: u64,
}

pub struct Outcome {
    pub filter: Box<dyn AnyFilter>,
    pub false_positives: u64,
    /// Their mean over seeds, going by the decoys. No stranger's repeats can sway it.
    pub expected_false_positives: f64,
    pub false_negatives: u64,
    /// Wrong answers about keys whose removal, or whose insertion, the filter had not been told.
    pub stale_hits: u64,
    pub stale_misses: u64,
}

impl Replay<'_> {
    pub fn run(&self) -> Result<Outcome> {
        let concerns_filter =
            |step: &&Step| self.counts || !matches!(step.action, Action::Repeat | Action::Thin);
        let (opening, rest) = self.trace.steps.split_at(self.trace.opening());
        let first: Vec<u64> = opening
            .iter()
            .filter(concerns_filter)
            .map(|step| self.hashes[step.key as usize])
            .collect();
        let mut outcome = Outcome {
            filter: self.design.build(&first)?,
            false_positives: 0,
            expected_false_positives: 0.0,
            false_negatives: 0,
            stale_hits: 0,
            stale_misses: 0,
        };
        let mut held = vec![false; self.hashes.len()];
        opening.iter().for_each(|step| held[step.key as usize] = true);
        let (mut told, mut arrivals) = (held.clone(), 0);
        let mut decoys = random_words(self.hashes[0]);

        for &Step { action, key } in rest.iter().filter(concerns_filter) {
            let (key, filter) = (key as usize, &mut outcome.filter);
            let hash = self.hashes[key];
            match action {
                Action::Enter | Action::Repeat => {
                    let done = filter
                        .as_insert()
                        .map(|it| it.insert_new_hash(hash))
                        .transpose()
                        .context("it refused a key")?;
                    (held[key], told[key]) = (true, told[key] || done.is_some());
                    arrivals += 1;
                }
                Action::Thin | Action::Leave => {
                    held[key] = action == Action::Thin;
                    if let Some(remover) = filter.as_remove() {
                        outcome.false_negatives += u64::from(!remover.remove_hash(hash));
                        told[key] = held[key];
                    }
                }
                Action::AskMember | Action::AskStranger => {
                    if !told[key] && !held[key] {
                        let tried = decoys.by_ref().take(self.decoys as usize);
                        let passed = tried.filter(|&decoy| filter.contains_hash(decoy)).count();
                        outcome.expected_false_positives += passed as f64 / self.decoys as f64;
                    }
                    match (filter.contains_hash(hash), told[key], held[key]) {
                        (true, false, false) => outcome.false_positives += 1,
                        (true, true, false) => outcome.stale_hits += 1,
                        (false, true, false) if self.design.window().is_some() => {}
                        (false, true, _) => outcome.false_negatives += 1,
                        (false, false, true) => outcome.stale_misses += 1,
                        (true, _, true) | (false, false, false) => {}
                    }
                }
            }
            if self.rebuild_every == Some(arrivals) {
                let members =
                    self.hashes.iter().zip(&held).filter(|&(_, &held)| held).map(|(&hash, _)| hash);
                outcome.filter = self.design.build(&Vec::from_iter(members))?;
                told.clone_from(&held);
                arrivals = 0;
            }
        }
        Ok(outcome)
    }
}
