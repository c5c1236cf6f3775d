//! A stream of keys as distinct hashes, in at most 32 bytes for each however long or repeated the keys.

use bloomlab_core::batch::{self, Feed};
use bloomlab_core::{Design, Error, Filter, Insert, KeyHasher, KeyList, Result};

use crate::catalog::{AnyDesign, AnyFilter, Entry};
use crate::hashes::{Hashes, HashesDesign};
use crate::keys::Keys;

const LEAST_ROOM: usize = 1 << 18;

/// The hashes of the keys so far, for a filter that is to be sized to them.
#[derive(Clone, Debug)]
pub struct Gathered {
    hasher: KeyHasher,
    /// If repeats are dropped.
    set: Option<Hashes>,
    /// Otherwise each hash with its count, of which so many are in order and distinct.
    counts: Vec<(u64, u64)>,
    settled: usize,
    /// Every hash as it came, if the filter is a window.
    sequence: Option<Vec<u64>>,
}

impl Gathered {
    /// No keys yet. Unless it `counts_copies`, repeats are dropped.
    pub fn new(hasher: KeyHasher, counts_copies: bool) -> Self {
        let set =
            (!counts_copies).then(|| HashesDesign.build(&[]).expect("memory for a few words"));
        Self { hasher, set, counts: Vec::new(), settled: 0, sequence: None }
    }

    /// About the most memory that it takes to gather so many distinct keys, and build a filter of so many bits.
    pub fn peak_bytes(entry: &Entry, keys: u64, bits: u64, threads: usize) -> u64 {
        let building = entry.scratch_bytes(keys, threads as u64).saturating_add(bits / 8);
        if entry.keeps_copies() {
            return keys.saturating_mul(size_of::<(u64, u64)>() as u64).saturating_add(building);
        }
        // While the table doubles, the old one is held too.
        let table = Hashes::bytes_for(keys);
        table.saturating_add(building.max(table / 2))
    }

    /// For a window, which must have every insert in its order.
    pub(crate) fn in_order(hasher: KeyHasher) -> Self {
        Self { sequence: Some(Vec::new()), ..Self::new(hasher, false) }
    }

    pub(crate) fn inserts_in_order(&self) -> Option<u64> {
        self.sequence.as_ref().map(|sequence| sequence.len() as u64)
    }

    /// Its hasher.
    pub fn hasher(&self) -> KeyHasher {
        self.hasher
    }

    /// Takes more keys, each as many times as its weight.
    pub fn add(&mut self, keys: &KeyList) -> Result<()> {
        self.add_keys(Keys::List(keys), keys.weights())
    }

    /// [`add`](Self::add), for keys in any form. With no weights, each is taken once.
    pub fn add_keys(&mut self, keys: Keys, weights: &[u64]) -> Result<()> {
        keys.fed(self.hasher, |feed| self.add_fed(keys.len(), feed, weights))
    }

    fn add_fed(&mut self, count: usize, feed: Feed, weights: &[u64]) -> Result<()> {
        if let (Some(set), [], None) = (&mut self.set, weights, &self.sequence) {
            return Ok(set.insert_fed(count, feed)?);
        }
        let mut weights = weights.iter().copied().chain(std::iter::repeat(1));
        let add = |hashes: &[u64]| {
            let mut weighed = hashes.iter().copied().zip(weights.by_ref()).filter(|it| it.1 > 0);
            match &mut self.set {
                Some(set) => {
                    let hashes = Vec::from_iter(weighed.map(|it| it.0));
                    self.sequence.iter_mut().for_each(|sequence| sequence.extend(&hashes));
                    set.insert_hashes(&hashes)
                }
                None => Ok(weighed.try_for_each(|counted| self.push(counted))?),
            }
        };
        Ok(batch::try_chunks(count, feed, add)?)
    }

    /// Repeats are folded in whenever the room runs out, so they take no memory.
    fn push(&mut self, counted: (u64, u64)) -> Result<()> {
        if self.counts.len() == self.counts.capacity() && self.counts.len() >= LEAST_ROOM {
            let distinct = self.counts().len();
            self.counts
                .try_reserve_exact(distinct)
                .map_err(|_| Error::OutOfMemory { bytes: 32 * distinct as u64 })?;
        }
        self.counts.push(counted);
        Ok(())
    }

    /// The memory that it has set aside.
    pub fn reserved_bytes(&self) -> u64 {
        let in_order = self.sequence.as_ref().map_or(0, |sequence| 8 * sequence.capacity() as u64);
        in_order
            + self.set.as_ref().map_or(16 * self.counts.capacity() as u64, |set| set.bits() / 8)
    }

    /// The distinct hashes, ascending, with their counts. There are none unless it counts copies.
    pub fn counts(&mut self) -> &[(u64, u64)] {
        if self.settled < self.counts.len() {
            self.counts.sort_unstable_by_key(|it| it.0);
            self.counts.dedup_by(|later, kept| {
                kept.1 = kept.1.saturating_add(if later.0 == kept.0 { later.1 } else { 0 });
                later.0 == kept.0
            });
            self.settled = self.counts.len();
        }
        &self.counts
    }

    /// [`counts`](Self::counts), to keep.
    pub fn into_counts(mut self) -> Vec<(u64, u64)> {
        self.counts();
        self.counts
    }

    /// The number of distinct keys.
    pub fn distinct(&mut self) -> u64 {
        self.counts().len() as u64 + self.set.as_ref().map_or(0, Hashes::len)
    }

    pub(crate) fn build(
        mut self,
        design: &dyn AnyDesign,
        threads: usize,
    ) -> Result<Box<dyn AnyFilter>> {
        if let Some(sequence) = &self.sequence {
            return design.build(sequence);
        }
        let Some(set) = self.set.take() else { return design.build_counted(self.counts()) };
        set.spend(|hashes| design.build_unordered(hashes, threads))
    }
}
