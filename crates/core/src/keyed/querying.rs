//! Asking a filter about keys, and about itself.

use super::Keyed;
use crate::{Count, Filter, Key, Kind, Label, Result, batch};

impl<F: Filter, K: Kind> Keyed<F, K> {
    /// [`contains`](Self::contains) for each key, several times faster than one by one.
    pub fn contains_batch<Q: Key<Kind = K>>(&self, keys: &[Q]) -> Vec<bool> {
        let mut answers = vec![false; keys.len()];
        self.contains_batch_into(keys, &mut answers);
        answers
    }

    /// [`contains_batch`](Self::contains_batch) without the allocation.
    ///
    /// # Panics
    /// If the slices differ in length.
    pub fn contains_batch_into<Q: Key<Kind = K>>(&self, keys: &[Q], answers: &mut [bool]) {
        assert_eq!(keys.len(), answers.len(), "one answer for each key");
        self.filter.contains_fed(&self.label().hasher.feed(keys), answers);
    }

    /// The hash of a key, for the calls that take hashes. It serves for every filter with the same hasher.
    ///
    /// A hash of your own will do if its 64 bits are uniform. Any less, and the rate is not kept.
    #[inline(always)]
    pub fn hash(&self, key: impl Key<Kind = K>) -> u64 {
        self.label().hasher.hash(key)
    }

    /// [`contains`](Self::contains), by a key's [`hash`](Self::hash).
    #[inline(always)]
    pub fn contains_hash(&self, hash: u64) -> bool {
        self.filter.contains_hash(hash)
    }

    /// [`contains_batch_into`](Self::contains_batch_into), by hashes.
    pub fn contains_hashes(&self, hashes: &[u64], answers: &mut [bool]) {
        self.filter.contains_hashes(hashes, answers);
    }

    /// The number of keys that its rate was promised for, if one was.
    pub fn capacity(&self) -> Option<u64> {
        self.label().promise.map(|promise| promise.capacity)
    }

    /// The bits held. See [`Filter::bits`].
    pub fn bits(&self) -> u64 {
        self.filter.bits()
    }

    /// The present false-positive rate. See [`Filter::implied_fpr`].
    pub fn implied_fpr(&self) -> f64 {
        self.filter.implied_fpr()
    }

    /// About how many keys it holds. See [`Filter::estimated_keys`].
    pub fn estimated_keys(&self) -> f64 {
        self.filter.estimated_keys()
    }

    /// Its hash, key type and promised rate.
    #[inline(always)]
    pub fn label(&self) -> &Label {
        self.ledger.label()
    }

    /// Checks the file that it was mapped from, if any, by reading all of it once. Saving and merging
    /// do this first, so that damage never gets a new checksum.
    pub fn verify(&self) -> Result<()> {
        self.ledger.verify()
    }
}

impl<F: Count, K: Kind> Keyed<F, K> {
    /// How often the key was added: never too low, and `u64::MAX` if saturated.
    #[inline(always)]
    pub fn count(&self, key: impl Key<Kind = K>) -> u64 {
        self.filter.count_hash(self.hash(key))
    }

    /// [`count`](Self::count) for each key.
    pub fn count_batch<Q: Key<Kind = K>>(&self, keys: &[Q]) -> Vec<u64> {
        let mut counts = vec![0; keys.len()];
        self.count_batch_into(keys, &mut counts);
        counts
    }

    /// [`count_batch`](Self::count_batch) without the allocation.
    ///
    /// # Panics
    /// If the slices differ in length.
    pub fn count_batch_into<Q: Key<Kind = K>>(&self, keys: &[Q], counts: &mut [u64]) {
        assert_eq!(keys.len(), counts.len(), "one count for each key");
        let count = |hashes: &[u64], counts: &mut [u64]| self.count_hashes(hashes, counts);
        batch::answer_chunks(&self.label().hasher.feed(keys), counts, count);
    }

    /// [`count`](Self::count), by a key's [`hash`](Self::hash).
    #[inline(always)]
    pub fn count_hash(&self, hash: u64) -> u64 {
        self.filter.count_hash(hash)
    }

    /// [`count_batch_into`](Self::count_batch_into), by hashes.
    pub fn count_hashes(&self, hashes: &[u64], counts: &mut [u64]) {
        self.filter.count_hashes(hashes, counts);
    }
}
