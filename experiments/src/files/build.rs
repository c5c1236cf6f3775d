//! From a key file to a filter.

use anyhow::{Context, Result, ensure};
use bloomlab::catalog::{AnyDesign, AnyFilter};
use bloomlab::{KeyHasher, Label, Labelled, Promise};

use super::{add, ensure_kept};
use crate::input::{KeyFile, hash_key};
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
            let add_up = |later: &mut (u64, u64), kept: &mut (u64, u64)| {
                kept.1 += if later.0 == kept.0 { later.1 } else { 0 };
                later.0 == kept.0
            };
            let counts = self.gather(keys, |hash| (hash, 1), add_up, say)?;
            return self.build(keys, counts.len() as u64, |design| design.build_counted(&counts));
        }
        let hashes = self.gather(keys, |hash| hash, |later, kept| later == kept, say)?;
        self.build(keys, hashes.len() as u64, |design| design.build(&hashes))
    }

    /// One item for each distinct hash. Repeats are folded in as it reads, so they take no memory.
    fn gather<T: Ord>(
        &self,
        keys: &KeyFile,
        item: impl Fn(u64) -> T,
        fold: impl Fn(&mut T, &mut T) -> bool,
        say: &dyn Fn(&str),
    ) -> Result<Vec<T>> {
        const BYTES_PER_DISTINCT_KEY: usize = 32;
        let compact = |items: &mut Vec<T>| {
            items.sort_unstable();
            items.dedup_by(&fold);
        };
        let mut items = Vec::with_capacity(1 << 18);
        let tally = keys.read(&mut |key: &[u8]| {
            if items.len() == items.capacity() {
                compact(&mut items);
                let bytes = BYTES_PER_DISTINCT_KEY * items.len();
                machine::ensure_memory(bytes as u64 / 2, "reading more keys without --capacity")?;
                items
                    .try_reserve_exact(bytes / size_of::<T>() - items.len())
                    .context("memory ran out; give --capacity to stream the keys")?;
            }
            items.push(item(hash_key(keys.format.key_type, &self.hasher, key)));
            Ok(())
        })?;
        keys.ensure_keys(&tally)?;
        compact(&mut items);
        items.shrink_to_fit();
        say(&keys.describe(&tally, Some(items.len() as u64)));
        Ok(items)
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
        let fpr = match self.target {
            Target::Fpr(fpr) => Some(fpr),
            Target::Unstated if self.choice.spec.is_bare() => Some(Target::DEFAULT_FPR),
            // Nobody named a rate, so the design promises its own.
            _ => design.spec().rate("fpr")?.or(predicted),
        };
        let promise = fpr.map(|fpr| Promise { capacity, fpr });
        Ok(Labelled {
            label: Label { hasher: self.hasher, key_type: keys.format.key_type, promise },
            filter: build(&*design)?,
        })
    }
}
