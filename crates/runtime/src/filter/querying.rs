//! Asking the run-time filter about keys, and about its contents.

use bloomlab_core::batch::{self, Feed};
use bloomlab_core::{Ability, Count, Error, Filter, Key, KeyKind, Result};

use super::RuntimeFilter;

impl<K: KeyKind> RuntimeFilter<K> {
    /// [`contains`](Self::contains) for each key, several times faster than one by one.
    pub fn contains_batch<Q: Key<Kind = K>>(&self, keys: &[Q]) -> Vec<bool> {
        let mut answers = vec![false; keys.len()];
        self.contains_batch_into(keys, &mut answers);
        answers
    }

    /// [`contains_batch`](Self::contains_batch), into a slice of the same length.
    pub fn contains_batch_into<Q: Key<Kind = K>>(&self, keys: &[Q], answers: &mut [bool]) {
        assert_eq!(keys.len(), answers.len(), "one answer for each key");
        self.filter.contains_fed(&self.label().hasher.feed(keys), answers);
    }

    /// The hash of a key, for the calls that take hashes.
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

    /// How often the key was added: never too low, and `u64::MAX` if saturated.
    pub fn count(&self, key: impl Key<Kind = K>) -> Result<u64> {
        self.count_hash(self.hash(key))
    }

    /// [`count`](Self::count), by a key's [`hash`](Self::hash).
    pub fn count_hash(&self, hash: u64) -> Result<u64> {
        Ok(self.counter()?.count_hash(hash))
    }

    /// [`count`](Self::count) for each key.
    pub fn count_batch<Q: Key<Kind = K>>(&self, keys: &[Q]) -> Result<Vec<u64>> {
        let mut counts = vec![0; keys.len()];
        self.count_batch_into(keys, &mut counts).map(|()| counts)
    }

    /// [`count_batch`](Self::count_batch), into a slice of the same length.
    pub fn count_batch_into<Q: Key<Kind = K>>(&self, keys: &[Q], counts: &mut [u64]) -> Result<()> {
        assert_eq!(keys.len(), counts.len(), "one count for each key");
        self.count_fed(&self.label().hasher.feed(keys), counts)
    }

    pub(super) fn count_fed(&self, feed: Feed, counts: &mut [u64]) -> Result<()> {
        let counter = self.counter()?;
        batch::answer_chunks(feed, counts, |hashes, counts| counter.count_hashes(hashes, counts));
        Ok(())
    }

    fn counter(&self) -> Result<&dyn Count> {
        let unable = || Error::Unable { variant: self.variant(), ability: Ability::Count };
        self.filter.as_count().ok_or_else(unable)
    }

    /// See [`Filter::bits`].
    pub fn bits(&self) -> u64 {
        self.filter.bits()
    }

    /// See [`Filter::implied_fpr`].
    pub fn implied_fpr(&self) -> f64 {
        self.filter.implied_fpr()
    }

    /// See [`Filter::estimated_keys`].
    pub fn estimated_keys(&self) -> f64 {
        self.filter.estimated_keys()
    }

    /// See [`Filter::fill`].
    pub fn fill(&self) -> f64 {
        self.filter.fill()
    }

    /// The filter on hashes.
    pub fn table(&self) -> &dyn Filter {
        &*self.filter
    }
}
