//! From a key file to a filter.

use anyhow::{Result, ensure};
use bloomlab::catalog::{AnyDesign, AnyFilter};
use bloomlab::{KeyHasher, Label, Labelled, Promise};

use super::{add, ensure_kept};
use crate::input::KeyFile;
use crate::machine;
use crate::measure::{Choice, Target};

/// What to build.
pub struct Recipe {
    pub choice: Choice,
    pub target: Target,
    pub hasher: KeyHasher,
}

impl Recipe {
    /// A filter with room for `capacity` keys. The keys stream in, one insert for each.
    pub fn streamed(&self, keys: &KeyFile, capacity: u64, say: &dyn Fn(&str)) -> Result<Labelled> {
        let entry = &self.choice.entry;
        ensure!(
            entry.abilities().insert,
            "a {} filter takes no inserts, so it has no use for room; leave out --capacity",
            entry.name()
        );
        let mut filter = self.build(keys, capacity, |design| design.build(&[]))?;
        let tally = add(&mut filter, keys)?;
        say(&keys.describe(&tally, None));
        if tally.keys > capacity {
            ensure_kept(&filter, entry, 0.0)?;
        }
        Ok(filter)
    }

    /// A filter sized to the distinct keys. Only their hashes are held.
    pub fn fitted(&self, keys: &KeyFile, say: &dyn Fn(&str)) -> Result<Labelled> {
        if self.choice.entry.abilities().count {
            let counts = keys.counted_hashes(&self.hasher, say)?;
            return self.build(keys, counts.len() as u64, |design| design.build_counted(&counts));
        }
        let (hashes, _) = keys.distinct_hashes(&self.hasher, say)?;
        self.build(keys, hashes.len() as u64, |design| design.build(&hashes))
    }

    fn build(
        &self,
        keys: &KeyFile,
        capacity: u64,
        build: impl FnOnce(&dyn AnyDesign) -> bloomlab::Result<Box<dyn AnyFilter>>,
    ) -> Result<Labelled> {
        let design = self.choice.design(capacity, self.target)?;
        machine::ensure_memory(design.bits(capacity) / 8, "the filter")?;
        let predicted = design.predict(capacity).map(|prediction| prediction.fpr);
        let own = design.spec().rate("fpr")?.or(predicted);
        let fpr = match self.target {
            Target::Fpr(fpr) => Some(fpr),
            Target::Unstated
                if own.is_none_or(|fpr| fpr <= Target::DEFAULT_FPR)
                    || self.choice.spec.is_bare() =>
            {
                Some(Target::DEFAULT_FPR)
            }
            _ => own,
        };
        let promise = fpr.map(|fpr| Promise { capacity, fpr });
        Ok(Labelled {
            label: Label { hasher: self.hasher, key_type: keys.format.key_type, promise },
            filter: build(&*design)?,
        })
    }
}
