//! A log of lookups. A filter may be told its first half, and every filter is scored on the rest.

use anyhow::{Result, ensure};
use bloomlab_cli::machine::Growth;
use bloomlab_cli::reading;
use rand::RngExt;
use rand_distr::Binomial;

use super::{KeyFile, KeyList, KeySet, generator};
use crate::text;

/// Stands for any member, among the places of strangers.
const MEMBER: u32 = u32::MAX;

pub struct Log {
    /// For each stranger, whether the first half has it.
    pub told: Vec<bool>,
    /// For each stranger, its lookups in the rest.
    pub later: Vec<u64>,
    /// All the lookups in the rest, those for members too.
    pub scored: u64,
}

impl Log {
    /// From each entry's stranger, with its lookups in each half.
    fn new(strangers: usize, entries: impl Iterator<Item = (u32, [u64; 2])>) -> Self {
        let mut log = Self { told: vec![false; strangers], later: vec![0; strangers], scored: 0 };
        for (place, [first, rest]) in entries {
            log.scored = log.scored.saturating_add(rest);
            if place != MEMBER {
                log.told[place as usize] |= first > 0;
                log.later[place as usize] = log.later[place as usize].saturating_add(rest);
            }
        }
        log
    }

    /// From the place of each lookup's key among so many strangers.
    pub fn in_order(strangers: usize, lookups: &[u32]) -> Self {
        let halves = |index| if index < lookups.len() / 2 { [1, 0] } else { [0, 1] };
        Self::new(strangers, lookups.iter().enumerate().map(|(index, &it)| (it, halves(index))))
    }

    /// The share of the scored lookups that are for members.
    pub fn hit_rate(&self) -> f64 {
        1.0 - self.later.iter().map(|&it| it as f64).sum::<f64>() / self.scored.max(1) as f64
    }

    /// Reads a log, and gives its distinct strangers too.
    pub fn read(file: &KeyFile, members: &KeySet, say: &dyn Fn(&str)) -> Result<(KeyList, Self)> {
        let (mut strangers, mut growth) = (KeySet::new(members.keys.key_type()), Growth::default());
        let (mut lookups, mut weights) = (Vec::new(), Vec::new());
        for part in file.parts()? {
            let before = lookups.len();
            let tally = reading::each_batch(&part, |batch| {
                for key in batch.keys().iter() {
                    lookups.push(if members.contains(key) {
                        MEMBER
                    } else {
                        strangers.insert(key)?
                    });
                }
                if !batch.keys().weights().is_empty() {
                    weights.resize(lookups.len() - batch.keys().len(), 1);
                    weights.extend(batch.keys().weights());
                }
                growth.reached(2 * strangers.keys.stored_bytes() + 12 * lookups.len() as u64)
            })?;
            let hits = lookups[before..].iter().filter(|&&place| place == MEMBER).count();
            say(&format!(
                "{}; {} for members",
                part.describe(&tally, None),
                text::count(hits as u64)
            ));
        }
        reading::ensure_keys(file, lookups.len() as u64)?;
        let count = strangers.keys.len();
        ensure!(
            count > 0,
            "every key in {} is a member, so none can be a false positive; leave out --queries",
            file.name()
        );
        if weights.is_empty() {
            return Ok((strangers.keys, Self::in_order(count, &lookups)));
        }
        // Counts have no order, so each lookup falls in a half by chance.
        weights.resize(lookups.len(), 1);
        let mut rng = generator(0, "halves");
        let halves = weights.iter().map(|&weight| {
            let first = Binomial::new(weight.min(1 << 53), 0.5).map_or(0, |it| rng.sample(it));
            [first, weight - first]
        });
        Ok((strangers.keys, Self::new(count, lookups.into_iter().zip(halves))))
    }
}
