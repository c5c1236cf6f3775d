//! A stream of keys as distinct hashes, in at most 32 bytes for each however long or repeated the keys.

use std::hint::select_unpredictable;

use bloomlab_core::batch::{self, Feed};
use bloomlab_core::hashing::{Piles, runs};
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
    /// Otherwise each hash with its count, in order, and those that have come since.
    counts: Vec<(u64, u64)>,
    recent: Vec<[u64; 2]>,
    /// Every hash as it came, if the filter is a window.
    sequence: Option<Vec<u64>>,
}

impl Gathered {
    /// No keys yet. Unless it `counts_copies`, repeats are dropped.
    pub fn new(hasher: KeyHasher, counts_copies: bool) -> Self {
        let set =
            (!counts_copies).then(|| HashesDesign.build(&[]).expect("memory for a few words"));
        Self { hasher, set, counts: Vec::new(), recent: Vec::new(), sequence: None }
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

    /// Says that it has had so many of so many keys. If none has repeated, it makes room for all at once.
    pub fn expect(&mut self, so_far: u64, all: u64) -> Result<()> {
        let set = self.set.as_mut().filter(|set| so_far > 0 && set.len() == so_far);
        set.map_or(Ok(()), |set| set.reserve(all.saturating_sub(so_far)))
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
                None => Ok(weighed.try_for_each(|(hash, count)| self.push([hash, count]))?),
            }
        };
        Ok(batch::try_chunks(count, feed, add)?)
    }

    /// Repeats are folded in whenever the room runs out, so they take no memory.
    #[inline(always)]
    fn push(&mut self, counted: [u64; 2]) -> Result<()> {
        if self.recent.len() >= LEAST_ROOM.max(self.counts.len() / 2) {
            let bytes = 32 * self.counts.len() as u64;
            self.counts
                .try_reserve_exact(self.recent.len())
                .map_err(|_| Error::OutOfMemory { bytes })?;
            self.fold_in();
        }
        self.recent.push(counted);
        Ok(())
    }

    /// Moves the counts up to make room, and merges the recent ones with them from the start.
    fn fold_in(&mut self) {
        let (earlier, room) = (self.counts.len(), self.recent.len());
        self.counts.resize(earlier + room, (0, 0));
        self.counts.copy_within(..earlier, room);
        let (counts, mut read, mut written) = (&mut self.counts[..], room, 0usize);
        let mut put = |counts: &mut [(u64, u64)], (hash, count): (u64, u64)| {
            let (latest, so_far) = counts[written.saturating_sub(1)];
            let is_repeat = (written > 0) & (latest == hash);
            written += usize::from(!is_repeat);
            counts[written - 1] = (hash, count.saturating_add(so_far * u64::from(is_repeat)));
        };
        let merged = Piles::new(runs(&mut self.recent), 1, 1).each_sorted(|sorted| {
            let mut next = 0;
            while let Some(&[hash, count]) = sorted.get(next) {
                let old = counts.get(read).copied().unwrap_or((u64::MAX, 0));
                let takes_old = old.0 < hash;
                put(counts, select_unpredictable(takes_old, old, (hash, count)));
                (read, next) = (read + usize::from(takes_old), next + usize::from(!takes_old));
            }
        });
        merged.expect("memory for one pile");
        (read..earlier + room).for_each(|place| put(counts, counts[place]));
        self.counts.truncate(written);
        self.recent.clear();
    }

    /// The memory that it has set aside.
    pub fn reserved_bytes(&self) -> u64 {
        let in_order = self.sequence.as_ref().map_or(0, |sequence| 8 * sequence.capacity() as u64);
        in_order
            + self
                .set
                .as_ref()
                .map_or(16 * (self.counts.len() + self.recent.len()) as u64, |set| set.bits() / 8)
    }

    /// The distinct hashes, ascending, with their counts. There are none unless it counts copies.
    pub fn counts(&mut self) -> &[(u64, u64)] {
        if !self.recent.is_empty() {
            self.fold_in();
            self.recent.shrink_to_fit();
            self.counts.shrink_to_fit();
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

#[test]
fn counts_agree_with_an_exact_map_across_many_folds() {
    let words = bloomlab_core::hashing::random_words(1).take(5 * LEAST_ROOM);
    let hashes = Vec::from_iter(
        words.map(|word| bloomlab_core::hashing::mix(word % 700_000)).chain([u64::MAX; 2]),
    );
    let (mut gathered, mut model) =
        (Gathered::new(KeyHasher::default(), true), std::collections::BTreeMap::new());
    for _ in 0..2 {
        gathered.add_keys(Keys::Hashes(bloomlab_core::KeyType::Int, &hashes), &[]).unwrap();
        hashes.iter().for_each(|&hash| *model.entry(hash).or_insert(0) += 1);
        assert!(gathered.counts().iter().copied().eq(model.clone()));
    }
}
