//! Filters that many threads insert into and query through a shared reference.
//!
//! Setting bits commutes, so the result has the bytes of a serial build in any order. An insert is
//! seen by every query that happens after it, as through a join or a channel. A query that races with
//! the insert of its own key may get either answer.
//!
//! Two threads could each set some of one key's bits, and both take it for new. So a key that tests
//! absent is stored under one of many locks, which its hash chooses. Queries and repeats take none.

mod bulk;
mod queues;

use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use self::bulk::RegionLocks;
use super::theory::keys_behind;
use super::{BitFilter, Layout, SplitBlockDesign, StandardDesign};
use crate::batch::{self, CHUNK, LOOKAHEAD};
use crate::cpu::{self, Kernel};
use crate::design::with_hash_floor;
use crate::format::{Payload, Sink};
use crate::memory::{AtomicWords, BitArray};
use crate::promise::Watch;
use crate::{
    Bytes, Design, Designed, Encode, Filter, Key, KeyHasher, Keyed, Kind, Model, Prediction,
    Promise, Refused, Request, Result, Spec,
};

const STRIPES: usize = 256;

/// A layout whose keys can be set a word at a time.
pub trait Shareable: Layout + Model + Copy {
    /// A number for each cache line that a hash changes, which says how.
    fn touches(self, hash: u64) -> impl Iterator<Item = u64>;

    /// The first 64-bit word that a touch changes.
    fn word_of(self, touch: u64) -> usize;

    /// Each word that it changes, with the bits that it sets.
    fn masks_of(self, touch: u64) -> impl Iterator<Item = (usize, u64)>;

    /// [`Layout::pass_chance`], from the array's words.
    fn pass_chance_of(self, words: impl Iterator<Item = u64>) -> f64;
}

/// A [`StandardBloom`](super::StandardBloom) for many threads.
///
/// ```
/// use bloomlab::prelude::*;
///
/// let seen = SharedStandardBloom::with_fpr(1_000, 0.01)?;
/// seen.insert("alice")?;
/// assert!(seen.contains("alice"));
///
/// let (first, second) = std::thread::scope(|scope| {
///     let other = scope.spawn(|| seen.insert("bob"));
///     (seen.insert("bob"), other.join().unwrap())
/// });
/// assert!(first? != second?);
/// # Ok::<(), bloomlab::Error>(())
/// ```
pub type SharedStandardBloom<K = Bytes> = Keyed<SharedFilter<StandardDesign>, K>;

/// A [`SplitBlockBloom`](super::SplitBlockBloom) for many threads.
///
/// ```
/// use bloomlab::prelude::*;
///
/// let seen = SharedSplitBlockBloom::with_fpr(1_000, 0.01)?;
/// seen.insert("alice")?;
/// assert!(seen.contains("alice"));
/// # Ok::<(), bloomlab::Error>(())
/// ```
pub type SharedSplitBlockBloom<K = Bytes> = Keyed<SharedFilter<SplitBlockDesign>, K>;

/// The new keys under one lock that the watch has not heard of, and how many it may be kept from.
#[derive(Debug, Default)]
#[repr(align(64))]
struct Stripe(Mutex<(u64, u64)>);

/// A filter on hashes whose words are atomic.
#[derive(Debug)]
pub struct SharedFilter<D> {
    design: SharedDesign<D>,
    words: AtomicWords,
    stripes: Box<[Stripe]>,
    locks: RegionLocks,
    watch: Mutex<Watch>,
    overfull: AtomicBool,
    watched: Once,
}

/// What these locks guard is whole at every moment.
fn locked<T>(lock: &Mutex<T>) -> MutexGuard<'_, T> {
    lock.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A stripe that other threads are unlikely to use, so that its lock stays in this core's cache.
#[inline]
fn own_stripe() -> usize {
    static THREADS: AtomicUsize = AtomicUsize::new(0);
    thread_local!(static OWN: usize = THREADS.fetch_add(1, Relaxed));
    OWN.with(|&own| own)
}

impl<D: Shareable> SharedFilter<D> {
    fn of(filter: BitFilter<D>) -> Self {
        let words = AtomicWords::new(filter.array.into_buffer());
        Self {
            design: SharedDesign(filter.design),
            locks: RegionLocks::new(words.len()),
            words,
            stripes: std::iter::repeat_with(Stripe::default).take(STRIPES).collect(),
            watch: Mutex::new(Watch::new(None)),
            overfull: AtomicBool::new(false),
            watched: Once::new(),
        }
    }

    fn words(&self) -> impl Iterator<Item = u64> {
        self.words.iter().map(|word| u64::from_le(word.load(Relaxed)))
    }

    #[inline(always)]
    fn masks(&self, hash: u64) -> impl Iterator<Item = (usize, u64)> {
        let design = self.design.0;
        design.touches(hash).flat_map(move |touch| design.masks_of(touch))
    }

    fn stripe(&self, number: usize) -> MutexGuard<'_, (u64, u64)> {
        locked(&self.stripes[number % STRIPES].0)
    }

    /// Sets a hash's bits, and returns whether any was clear. The caller must hold a stripe.
    #[inline(always)]
    fn set(&self, hash: u64) -> bool {
        let (words, locking) = (&self.words[..], self.locks.are_in_use());
        // Skipping the bits that are set would cost more in wrong guesses than it saves.
        let new = !self.contains_hash(hash);
        if new {
            self.masks(hash).for_each(|(word, mask)| {
                let _region = locking.then(|| self.locks.lock(word));
                words[word].fetch_or(mask.to_le(), Relaxed);
            });
        }
        new
    }

    /// Stores a hash, and returns whether this call was the one to make it present.
    #[inline(always)]
    fn claim(&self, hash: u64) -> bool {
        !self.contains_hash(hash) && self.store_under(hash as usize, hash)
    }

    /// Stores a hash under one of the stripes, and returns whether any of its bits was clear.
    #[inline(always)]
    fn store_under(&self, stripe: usize, hash: u64) -> bool {
        for touch in self.design.0.touches(hash) {
            cpu::prefetch_to_write(
                self.words.as_ptr().wrapping_add(self.design.0.word_of(touch)).cast(),
            );
        }
        let mut stripe = self.stripe(stripe);
        let (new, (untold, allowed)) = (self.set(hash), &mut *stripe);
        *untold += u64::from(new);
        if *untold > *allowed {
            *allowed = self.tell(std::mem::take(untold));
        }
        new
    }

    /// Tells the watch of new keys, and returns how many more a stripe may keep to itself.
    #[cold]
    fn tell(&self, new: u64) -> u64 {
        let mut watch = locked(&self.watch);
        if !watch.count(self, new, 0) {
            self.overfull.store(true, Relaxed);
        }
        (watch.room() / (4 * STRIPES) as f64) as u64
    }

    /// Starts the watch before the first insert, and returns the promise.
    #[inline(always)]
    fn watching(&self, promise: Option<Promise>) -> Option<Promise> {
        self.watched.call_once(|| {
            *locked(&self.watch) = Watch::new(promise);
            // It may have been overfull when it was loaded.
            self.tell(0);
        });
        promise
    }

    #[inline(always)]
    fn ensure_kept(&self, promise: Option<Promise>, was_new: Option<bool>) -> Result<()> {
        promise.filter(|_| self.overfull.load(Relaxed)).map_or(Ok(()), |it| Err(it.passed(was_new)))
    }

    #[inline(always)]
    fn each(&self, hashes: &[u64], visit: impl FnMut(usize, u64)) {
        let (design, base) = (self.design.0, self.words.as_ptr().cast::<u8>());
        let fetch = move |hash| {
            design.lines(hash).for_each(|bit| cpu::prefetch(base.wrapping_add((bit / 8) as usize)))
        };
        Kernel::active().run(
            #[inline(always)]
            || batch::each(hashes, LOOKAHEAD / 2, fetch, visit),
        );
    }
}

impl<D: Shareable> Filter for SharedFilter<D> {
    #[inline(always)]
    fn contains_hash(&self, hash: u64) -> bool {
        let words = &self.words[..];
        let missing = |(word, mask): (usize, u64)| mask.to_le() & !words[word].load(Relaxed);
        self.masks(hash).fold(0, |all, place| all | missing(place)) == 0
    }

    fn contains_hashes(&self, hashes: &[u64], answers: &mut [bool]) {
        assert_eq!(hashes.len(), answers.len(), "one answer for each hash");
        self.each(hashes, |index, hash| answers[index] = self.contains_hash(hash));
    }

    fn bits(&self) -> u64 {
        self.design.0.bits(0)
    }

    fn implied_fpr(&self) -> f64 {
        with_hash_floor(self.design.0.pass_chance_of(self.words()), self.estimated_keys())
    }

    fn estimated_keys(&self) -> f64 {
        keys_behind(self.fill(), self.design.0.ln_clear_chance())
    }

    fn fill(&self) -> f64 {
        let ones: u64 = Kernel::active().run(
            #[inline(always)]
            || self.words().map(|word| u64::from(word.count_ones())).sum(),
        );
        ones as f64 / self.design.0.array_bits() as f64
    }
}

/// The design of a shared filter, which has the text form and the model of the unshared one.
#[derive(Clone, Copy, Debug)]
pub struct SharedDesign<D>(pub D);

impl<D: Shareable> Design for SharedDesign<D> {
    type Filter = SharedFilter<D>;
    const NAME: &'static str = D::NAME;
    const PARAMETERS: &'static [&'static str] = D::PARAMETERS;
    const IGNORES_ORDER: bool = true;

    fn fit(spec: &Spec, request: Request) -> Result<Self> {
        D::fit(spec, request).map(Self)
    }

    fn spec(&self) -> Spec {
        self.0.spec()
    }

    fn bits(&self, keys: u64) -> u64 {
        self.0.bits(keys)
    }

    fn build(&self, hashes: &[u64]) -> Result<SharedFilter<D>> {
        self.0.build(hashes).map(SharedFilter::of)
    }
}

impl<D: Shareable> Model for SharedDesign<D> {
    fn predict(&self, keys: u64) -> Prediction {
        self.0.predict(keys)
    }

    fn key_spread(&self, keys: u64) -> f64 {
        self.0.key_spread(keys)
    }
}

impl<D: Shareable> Designed for SharedFilter<D> {
    type Design = SharedDesign<D>;

    fn design(&self) -> &SharedDesign<D> {
        &self.design
    }
}

/// The bytes are those of the unshared filter, with every key whose insert ended before the call.
impl<D: Shareable> Encode for SharedFilter<D> {
    fn write_payload(&self, out: &mut Sink) -> io::Result<()> {
        out.table_by(8 * self.words.len() as u64, |out| {
            self.words.chunks(16 * CHUNK).try_for_each(|words| {
                let piece = Vec::from_iter(words.iter().map(|word| word.load(Relaxed)));
                io::Write::write_all(out, bytemuck::cast_slice(&piece))
            })
        })
    }

    fn read_payload(design: SharedDesign<D>, payload: &mut Payload) -> Result<Self> {
        BitFilter::read_payload(design.0, payload).map(Self::of)
    }
}

impl<D: Shareable, K: Kind> Keyed<BitFilter<D>, K> {
    /// The same table, for many threads to insert into at once.
    pub fn into_shared(self) -> Result<Keyed<SharedFilter<D>, K>> {
        let (filter, label) = self.into_parts()?;
        Keyed::from_parts(SharedFilter::of(filter), label)
    }

    /// [`into_shared`](Self::into_shared), of a copy.
    pub fn to_shared(&self) -> Result<Keyed<SharedFilter<D>, K>> {
        self.verify()?;
        Keyed::<_, K>::from_parts(BitFilter::clone(self), *self.label())?.into_shared()
    }
}

impl<D: Shareable, K: Kind> Keyed<SharedFilter<D>, K> {
    /// An empty filter with room for `capacity` keys. It keeps a rate of `fpr`, or returns an error.
    pub fn with_fpr(capacity: u64, fpr: f64) -> Result<Self> {
        Self::with_fpr_and_hasher(capacity, fpr, KeyHasher::default())
    }

    /// [`with_fpr`](Self::with_fpr), with another hash or seed.
    pub fn with_fpr_and_hasher(capacity: u64, fpr: f64, hasher: KeyHasher) -> Result<Self> {
        Keyed::<BitFilter<D>, K>::with_fpr_and_hasher(capacity, fpr, hasher)?.into_shared()
    }

    /// Adds a key, from any thread, and returns whether it was new. Of several threads that offer one
    /// key at once, at most one is told so.
    ///
    /// # Errors
    /// [`Overfull`](crate::Error::Overfull) once the filter has passed its promise. The key is stored all the same.
    #[inline]
    pub fn insert(&self, key: impl Key<Kind = K>) -> Result<bool> {
        self.insert_hash(self.hash(key))
    }

    /// [`insert`](Self::insert), by a key's [`hash`](Self::hash).
    #[inline]
    pub fn insert_hash(&self, hash: u64) -> Result<bool> {
        let promise = self.watching(self.label().promise);
        let new = self.claim(hash);
        self.ensure_kept(promise, Some(new)).map(|()| new)
    }

    /// [`insert`](Self::insert), without saying whether the key was new, which is faster.
    #[inline]
    pub fn put(&self, key: impl Key<Kind = K>) -> Result<()> {
        let promise = self.watching(self.label().promise);
        self.store_under(own_stripe(), self.hash(key));
        self.ensure_kept(promise, None)
    }

    /// Adds keys, from any thread. It fails as [`insert`](Self::insert) does, with every key stored.
    /// Meanwhile a large batch may hold 140 kB, or half as much memory as the table if that is more.
    pub fn insert_batch<Q: Key<Kind = K>>(&self, keys: &[Q]) -> Result<(), Refused> {
        let promise = self.watching(self.label().promise);
        let feed = self.label().hasher.feed(keys);
        if keys.len() < bulk::LEAST_KEYS || self.set_in_bulk(keys.len(), &feed).is_err() {
            batch::chunks(keys.len(), &feed, |hashes| {
                let (_stripe, mut new) = (self.stripe(own_stripe()), 0);
                self.each(hashes, |_, hash| new += u64::from(self.set(hash)));
                self.tell(new);
            });
        }
        self.ensure_kept(promise, None).map_err(|cause| Refused { accepted: keys.len(), cause })
    }

    /// [`insert_batch`](Self::insert_batch), saying of each key what [`insert`](Self::insert) would.
    ///
    /// # Panics
    /// If the slices differ in length.
    pub fn insert_batch_into<Q: Key<Kind = K>>(
        &self,
        keys: &[Q],
        new: &mut [bool],
    ) -> Result<(), Refused> {
        assert_eq!(keys.len(), new.len(), "one answer for each key");
        let promise = self.watching(self.label().promise);
        batch::answer_chunks(&self.label().hasher.feed(keys), new, |hashes, new| {
            self.each(hashes, |index, hash| new[index] = self.claim(hash))
        });
        self.ensure_kept(promise, None).map_err(|cause| Refused { accepted: keys.len(), cause })
    }

    /// The same table as an ordinary filter, to merge, to clear or to query faster.
    pub fn into_unshared(self) -> Result<Keyed<BitFilter<D>, K>> {
        let (SharedFilter { design: SharedDesign(design), words, .. }, label) =
            self.into_parts()?;
        Keyed::from_parts(BitFilter { design, array: BitArray::from(words.into_buffer()) }, label)
    }

    /// [`into_unshared`](Self::into_unshared), of a copy.
    pub fn to_unshared(&self) -> Result<Keyed<BitFilter<D>, K>> {
        self.verify()?;
        let mut filter = self.design.0.build(&[])?;
        let words = filter.array.buffer_mut().words_mut().iter_mut();
        words.zip(self.words()).for_each(|(word, ours)| *word = ours.to_le());
        Keyed::from_parts(filter, *self.label())
    }
}
