//! A key file as distinct hashes, in at most 32 bytes for each however long or repeated the keys.

use anyhow::{Context, Result};
use bloomlab::KeyHasher;

use super::{KeyFile, hash_key};
use crate::machine;

const BYTES_PER_DISTINCT_KEY: usize = 32;

impl KeyFile {
    /// The distinct hashes, ascending, and whether any key came twice.
    pub fn distinct_hashes(
        &self,
        hasher: &KeyHasher,
        say: &dyn Fn(&str),
    ) -> Result<(Vec<u64>, bool)> {
        self.gather(hasher, |hash| hash, |later, kept| later == kept, say)
    }

    /// Each distinct hash, ascending, with its count.
    pub fn counted_hashes(
        &self,
        hasher: &KeyHasher,
        say: &dyn Fn(&str),
    ) -> Result<Vec<(u64, u64)>> {
        let add_up = |later: &mut (u64, u64), kept: &mut (u64, u64)| {
            kept.1 += if later.0 == kept.0 { later.1 } else { 0 };
            later.0 == kept.0
        };
        self.gather(hasher, |hash| (hash, 1), add_up, say).map(|(counts, _)| counts)
    }

    /// One item for each distinct hash. Repeats are folded in as it reads, so they take no memory.
    fn gather<T: Ord>(
        &self,
        hasher: &KeyHasher,
        item: impl Fn(u64) -> T,
        fold: impl Fn(&mut T, &mut T) -> bool,
        say: &dyn Fn(&str),
    ) -> Result<(Vec<T>, bool)> {
        let compact = |items: &mut Vec<T>| {
            items.sort_unstable();
            items.dedup_by(&fold);
        };
        let mut items = Vec::with_capacity(1 << 18);
        let tally = self.read(&mut |key: &[u8]| {
            if items.len() == items.capacity() {
                compact(&mut items);
                let bytes = BYTES_PER_DISTINCT_KEY * items.len();
                machine::ensure_memory(bytes as u64 / 4, "holding more keys")?;
                items
                    .try_reserve_exact(bytes / size_of::<T>() - items.len())
                    .context("memory ran out")?;
            }
            items.push(item(hash_key(self.format.key_type, hasher, key)));
            Ok(())
        })?;
        self.ensure_keys(&tally)?;
        compact(&mut items);
        items.shrink_to_fit();
        let distinct = items.len() as u64;
        say(&self.describe(&tally, Some(distinct)));
        Ok((items, tally.keys > distinct))
    }
}
