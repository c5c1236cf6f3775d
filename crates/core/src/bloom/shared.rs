//! Filters that many threads insert into and query through a shared reference.
//!
//! Setting bits commutes, so the result has the bytes of a serial build in any order. An insert is
//! seen by every query that happens after it, as through a join or a channel. A query that races with
//! the insert of its own key may get either answer.

use std::sync::atomic::Ordering::Relaxed;

use super::{BitFilter, Layout, SplitBlockDesign, StandardDesign};
use crate::batch::{self, LOOKAHEAD};
use crate::cpu::{self, Kernel};
use crate::memory::AtomicWords;
use crate::{Bytes, Filter, Key, KeyKind, Keyed, Result};

/// A layout whose keys can be set a word at a time.
pub trait Shareable: Layout + Copy {
    /// The 64-bit words that hold a hash's bits, each with those bits.
    fn masks(self, hash: u64) -> impl Iterator<Item = (usize, u64)>;

    /// A word in each cache line that the hash touches.
    fn lines(self, hash: u64) -> impl Iterator<Item = usize>;
}

/// A [`StandardBloom`](super::StandardBloom) for many threads.
///
/// ```
/// let seen = bloomlab_core::StandardBloom::with_fpr(1_000, 0.01)?.to_shared()?;
/// std::thread::scope(|scope| {
///     scope.spawn(|| seen.insert("alice"));
///     scope.spawn(|| seen.insert("bob"));
/// });
/// assert!(seen.contains("bob") && seen.to_unshared()?.contains("alice"));
/// # Ok::<(), bloomlab_core::Error>(())
/// ```
pub type SharedStandardBloom<K = Bytes> = Keyed<SharedFilter<StandardDesign>, K>;

/// A [`SplitBlockBloom`](super::SplitBlockBloom) for many threads.
pub type SharedSplitBlockBloom<K = Bytes> = Keyed<SharedFilter<SplitBlockDesign>, K>;

/// A filter on hashes whose words are atomic.
#[derive(Debug)]
pub struct SharedFilter<D> {
    design: D,
    words: AtomicWords,
}

impl<D: Shareable> SharedFilter<D> {
    fn of(filter: &BitFilter<D>) -> Result<Self> {
        Ok(Self { design: filter.design, words: AtomicWords::copy_of(filter.array.buffer())? })
    }

    fn snapshot(&self) -> Result<BitFilter<D>> {
        let mut filter = self.design.build(&[])?;
        let words = filter.array.buffer_mut().words_mut().iter_mut();
        words
            .zip(self.words.iter())
            .for_each(|(word, atomic)| *word = atomic.load(Relaxed).to_le());
        Ok(filter)
    }

    fn measured(&self, measure: impl Fn(&BitFilter<D>) -> f64) -> f64 {
        measure(&self.snapshot().expect("memory for a copy of the filter"))
    }

    /// Adds a hash.
    #[inline(always)]
    pub fn insert_hash(&self, hash: u64) {
        let words = &self.words[..];
        for (word, mask) in self.design.masks(hash) {
            words[word].fetch_or(mask, Relaxed);
        }
    }

    #[inline(always)]
    fn each(&self, hashes: &[u64], visit: impl FnMut(usize, u64)) {
        let (design, base) = (self.design, self.words.as_ptr());
        let fetch = move |hash| {
            design.lines(hash).for_each(|word| cpu::prefetch(base.wrapping_add(word).cast()))
        };
        Kernel::active().run(
            #[inline(always)]
            || batch::each(hashes, LOOKAHEAD / 2, fetch, visit),
        );
    }
}

/// The rate, keys and fill are worked out on a copy.
impl<D: Shareable> Filter for SharedFilter<D> {
    #[inline(always)]
    fn contains_hash(&self, hash: u64) -> bool {
        let words = &self.words[..];
        self.design
            .masks(hash)
            .fold(0, |missing, (word, mask)| missing | mask & !words[word].load(Relaxed))
            == 0
    }

    fn contains_hashes(&self, hashes: &[u64], answers: &mut [bool]) {
        assert_eq!(hashes.len(), answers.len(), "one answer for each hash");
        self.each(hashes, |index, hash| answers[index] = self.contains_hash(hash));
    }

    fn bits(&self) -> u64 {
        self.design.bits(0)
    }

    fn implied_fpr(&self) -> f64 {
        self.measured(Filter::implied_fpr)
    }

    fn estimated_keys(&self) -> f64 {
        self.measured(Filter::estimated_keys)
    }

    fn fill(&self) -> f64 {
        self.measured(Filter::fill)
    }
}

impl<D: Shareable, K: KeyKind> Keyed<BitFilter<D>, K> {
    /// A copy that many threads can insert into at once.
    pub fn to_shared(&self) -> Result<Keyed<SharedFilter<D>, K>> {
        Keyed::from_parts(SharedFilter::of(self)?, *self.label())
    }
}

impl<D: Shareable, K: KeyKind> Keyed<SharedFilter<D>, K> {
    /// Adds a key, from any thread.
    #[inline]
    pub fn insert(&self, key: impl Key<Kind = K>) {
        self.insert_hash(self.hash(key));
    }

    /// Adds keys, from any thread.
    pub fn insert_batch<Q: Key<Kind = K>>(&self, keys: &[Q]) {
        batch::chunks(keys.len(), &self.label().hasher.feed(keys), |hashes| {
            self.each(hashes, |_, hash| self.insert_hash(hash))
        });
    }

    /// An ordinary copy, to save, to merge or to query faster.
    pub fn to_unshared(&self) -> Result<Keyed<BitFilter<D>, K>> {
        Keyed::from_parts(self.snapshot()?, *self.label())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Integer, Model};

    fn threads_build_the_serial_filter<D: Shareable + Model + std::fmt::Debug>() {
        let keys = Vec::from_iter(0..40_000u64);
        let mut serial = Keyed::<BitFilter<D>, Integer>::with_fpr(20_000, 0.01).unwrap();
        serial.insert_batch(&keys[..100]);
        let shared = serial.to_shared().unwrap();
        std::thread::scope(|scope| {
            scope.spawn(|| keys[100..5_000].iter().for_each(|key| shared.insert(key)));
            keys[5_000..20_000]
                .chunks(5_000)
                .for_each(|part| _ = scope.spawn(|| shared.insert_batch(part)));
        });
        serial.insert_batch(&keys[100..20_000]);
        assert_eq!(shared.to_unshared().unwrap().to_bytes(), serial.to_bytes());
        assert_eq!(shared.contains_batch(&keys), serial.contains_batch(&keys));
    }

    #[test]
    fn threads_give_the_bytes_and_answers_of_a_serial_build() {
        threads_build_the_serial_filter::<StandardDesign>();
        threads_build_the_serial_filter::<SplitBlockDesign>();
    }
}
