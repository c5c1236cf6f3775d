//! Every way to change a filter's keys. Each goes by its promise.

use std::time::Duration;

use super::Keyed;
use crate::batch::{self, CHUNK, Feed};
use crate::promise::Admission;
use crate::{
    Error, Expire, Insert, Intersect, Key, KeyKind, Merge, Promising, Refused, Remove, Result,
    Weighted,
};

impl<F: Insert + Promising, K: KeyKind> Keyed<F, K> {
    /// Adds a key, and returns whether it was new: whether it tested absent before.
    ///
    /// # Errors
    /// [`Error::Overfull`] if a Bloom filter has passed its promise. The key is stored all the same,
    /// so ignoring that never denies a member, and the error says whether it was new. After any other error, no answer has changed.
    #[inline(always)]
    pub fn insert(&mut self, key: impl Key<Kind = K>) -> Result<bool> {
        self.insert_hashed(self.hash(key))
    }

    /// [`insert`](Self::insert), by hash.
    #[doc(hidden)]
    #[inline(always)]
    pub fn insert_hashed(&mut self, hash: u64) -> Result<bool> {
        let mut admission = Admission::Store;
        match self.unchecked.checked_sub(1) {
            Some(left) => self.unchecked = left,
            // The call only reads the filter, so a caller's loop can keep that in registers.
            None => (admission, self.unchecked) = self.watch.admit(&self.filter, hash),
        }
        match admission {
            Admission::Ignore => return Ok(false),
            Admission::Refuse => return Err(self.watch.full()),
            Admission::Store | Admission::StoreOverfull { .. } => {}
        }
        let new = self.filter.insert_new_hash(hash).map_err(Into::into)?;
        match admission {
            Admission::StoreOverfull { is_new } => Err(self.watch.overfull(Some(is_new))),
            _ if self.is_in_burst() => Err(self.watch.overfull(Some(new))),
            _ => Ok(new),
        }
    }

    #[inline(always)]
    fn is_in_burst(&self) -> bool {
        self.filter.is_overfull() && self.label.promise.is_some()
    }

    /// Adds keys in order, several times faster than one by one. The error says how many went in.
    pub fn insert_batch<Q: Key<Kind = K>>(&mut self, keys: &[Q]) -> Result<(), Refused> {
        self.insert_fed(keys.len(), &self.label.hasher.feed(keys), None)
    }

    /// [`insert_batch`](Self::insert_batch), saying of each key that went in whether it was new.
    ///
    /// # Panics
    /// If the slices differ in length.
    pub fn insert_batch_into<Q: Key<Kind = K>>(
        &mut self,
        keys: &[Q],
        new: &mut [bool],
    ) -> Result<(), Refused> {
        assert_eq!(keys.len(), new.len(), "one answer for each key");
        self.insert_fed(keys.len(), &self.label.hasher.feed(keys), Some(new))
    }

    /// [`insert_batch`](Self::insert_batch), from any iterator.
    pub fn extend(&mut self, keys: impl IntoIterator<Item: Key<Kind = K>>) -> Result<(), Refused> {
        let (hasher, mut done, mut outcome) = (self.label.hasher, 0, Ok(()));
        let (mut keys, mut hashes) = (keys.into_iter().fuse(), Vec::new());
        loop {
            hashes.clear();
            hashes.extend(keys.by_ref().take(4 * CHUNK).map(|key| hasher.hash(key)));
            if hashes.is_empty() {
                return outcome;
            }
            outcome = self.insert_fed(hashes.len(), &batch::ready(&hashes), None);
            outcome = go_on_if_stored(outcome, done)?;
            done += hashes.len();
        }
    }

    /// Takes out every key, and keeps the design, the hash and the promise.
    pub fn clear(&mut self) {
        self.filter.clear();
        self.unchecked = self.watch.emptied();
    }

    /// The batch calls, for `count` fed hashes.
    #[doc(hidden)]
    pub fn insert_fed(
        &mut self,
        count: usize,
        feed: Feed,
        mut new: Option<&mut [bool]>,
    ) -> Result<(), Refused> {
        let (mut done, mut outcome) = (0, Ok(()));
        while done < count {
            let unchecked = self.unchecked.min((count - done) as u64) as usize;
            let part = if unchecked > 0 { unchecked } else { CHUNK.min(count - done) };
            let later = |start, hashes: &mut [u64]| feed(done + start, hashes);
            let feed = if done == 0 { feed } else { &later };
            let new = new.as_deref_mut().map(|new| &mut new[done..done + part]);
            self.unchecked -= unchecked as u64;
            outcome = match new {
                None if unchecked > 0 => {
                    self.filter.insert_fed(part, feed).map_err(|it| it.after(0))
                }
                Some(new) if unchecked > 0 => {
                    let mut chunks = new.chunks_mut(CHUNK);
                    let insert = |hashes: &[u64]| {
                        self.filter.insert_new_hashes(hashes, chunks.next().unwrap_or_default())
                    };
                    batch::try_chunks(part, feed, insert).map_err(|it| it.after(0))
                }
                new => self.insert_chunk_watching(feed, new.unwrap_or(&mut [false; CHUNK][..part])),
            };
            outcome = go_on_if_stored(outcome, done)?;
            done += part;
        }
        if count > 0 && self.is_in_burst() {
            return Err(Refused { accepted: count, cause: self.watch.overfull(None) });
        }
        outcome
    }

    /// Has `store` put `count` keys into a table that never refuses one, and then looks to the promise.
    pub(crate) fn store_all(
        &mut self,
        count: usize,
        store: impl FnOnce(&mut F),
    ) -> Result<(), Refused> {
        store(&mut self.filter);
        if let Some(left) = self.unchecked.checked_sub(count as u64) {
            self.unchecked = left;
            return Ok(());
        }
        self.watch.forget();
        self.count_stored(0, count)
    }

    /// Tells the watch of keys that went in, of which so many were `fresh`.
    fn count_stored(&mut self, fresh: u64, accepted: usize) -> Result<(), Refused> {
        let kept = self.watch.count(&self.filter, fresh, 0);
        self.unchecked = self.watch.start_countdown();
        if kept { Ok(()) } else { Err(Refused { accepted, cause: self.watch.overfull(None) }) }
    }

    #[inline(never)]
    fn insert_chunk_watching(&mut self, feed: Feed, new: &mut [bool]) -> Result<(), Refused> {
        let hashes = &mut [0; CHUNK][..new.len()];
        feed(0, hashes);
        if self.filter.slots_in_use().is_some() {
            return (0..).zip(hashes.iter().zip(new)).try_for_each(|(accepted, (&hash, new))| {
                *new = self.insert_hashed(hash).map_err(|cause| Refused { accepted, cause })?;
                Ok(())
            });
        }
        self.filter.insert_new_hashes(hashes, new).map_err(|refused| refused.after(0))?;
        self.count_stored(new.iter().filter(|&&new| new).count() as u64, new.len())
    }
}

/// Stops a batch at a key that was not stored. The outcome of its parts so far is passed on.
fn go_on_if_stored(
    outcome: Result<(), Refused>,
    earlier: usize,
) -> Result<Result<(), Refused>, Refused> {
    match outcome.map_err(|refused| refused.after(earlier)) {
        Err(refused) if !matches!(refused.cause, Error::Overfull(_)) => Err(refused),
        stored => Ok(stored),
    }
}

impl<F: Insert + Remove + Promising, K: KeyKind> Keyed<F, K> {
    /// Adds a key only if it tests absent, and returns whether it did. Repeats then take no room.
    ///
    /// **Never remove from a filter that is filled this way.** A new key that tests present is not
    /// stored, but leans on the entry of the key that it resembles. Removing either denies the other.
    #[inline]
    pub fn insert_if_absent(&mut self, key: impl Key<Kind = K>) -> Result<bool> {
        self.insert_hashed_if_absent(self.hash(key))
    }

    /// [`insert_if_absent`](Self::insert_if_absent), by hash.
    #[doc(hidden)]
    #[inline]
    pub fn insert_hashed_if_absent(&mut self, hash: u64) -> Result<bool> {
        if self.filter.contains_hash(hash) { Ok(false) } else { self.insert_hashed(hash) }
    }
}

impl<F: Expire + Insert + Promising, K: KeyKind> Keyed<F, K> {
    /// Tells a window by clock the time, at which later calls then take place. See [`Expire::advance`].
    pub fn advance(&mut self, now: Duration) {
        self.filter.advance(now);
    }

    /// [`advance`](Self::advance), and then [`insert`](Self::insert).
    pub fn insert_at(&mut self, key: impl Key<Kind = K>, now: Duration) -> Result<bool> {
        self.advance(now);
        self.insert(key)
    }

    /// [`advance`](Self::advance), and then [`contains`](Self::contains).
    pub fn contains_at(&mut self, key: impl Key<Kind = K>, now: Duration) -> bool {
        self.advance(now);
        self.contains(key)
    }
}

impl<F: Remove, K: KeyKind> Keyed<F, K> {
    /// Removes one copy of a key. Returns `false`, and changes nothing, if it tests absent.
    ///
    /// **Remove only what was inserted.** A key that was never added but tests present cannot be
    /// detected, and removing it can make a member test absent.
    #[inline(always)]
    pub fn remove(&mut self, key: impl Key<Kind = K>) -> bool {
        self.remove_hashed(self.hash(key))
    }

    /// [`remove`](Self::remove) for each key, under the same warning. Returns how many were found.
    pub fn remove_batch<Q: Key<Kind = K>>(&mut self, keys: &[Q]) -> usize {
        self.remove_fed(keys.len(), &self.label.hasher.feed(keys))
    }

    /// [`remove_batch`](Self::remove_batch), for `count` fed hashes.
    #[doc(hidden)]
    pub fn remove_fed(&mut self, count: usize, feed: Feed) -> usize {
        let mut found = 0;
        batch::chunks(count, feed, |hashes| {
            if !self.watch.counts_keys() {
                return found += self.filter.remove_hashes(hashes);
            }
            self.filter.contains_hashes(hashes, &mut [false; CHUNK][..hashes.len()]);
            found += hashes.iter().filter(|&&hash| self.remove_hashed(hash)).count();
        });
        found
    }

    /// [`remove`](Self::remove), by hash.
    #[doc(hidden)]
    #[inline(always)]
    pub fn remove_hashed(&mut self, hash: u64) -> bool {
        let found = self.filter.remove_hash(hash);
        if self.watch.counts_keys() && found && !self.filter.contains_hash(hash) {
            self.watch.credit();
        }
        found
    }
}

impl<F: Weighted + Insert + Promising, K: KeyKind> Keyed<F, K> {
    /// Adds `weight` copies of a key. It answers and fails as [`insert`](Self::insert) does.
    #[inline(always)]
    pub fn add(&mut self, key: impl Key<Kind = K>, weight: u64) -> Result<bool> {
        self.add_hashed(self.hash(key), weight)
    }

    /// [`add`](Self::add), by hash.
    #[doc(hidden)]
    #[inline(always)]
    pub fn add_hashed(&mut self, hash: u64, weight: u64) -> Result<bool> {
        let Some(others) = weight.checked_sub(1) else { return Ok(false) };
        let outcome = self.insert_hashed(hash);
        if others > 0 {
            self.filter.add_hash(hash, others);
        }
        outcome
    }
}

impl<F: Merge + Promising, K: KeyKind> Keyed<F, K> {
    /// Adds every key of a filter with the same design, hash and seed. On error nothing changes.
    ///
    /// A result that would pass this filter's promise is an error, so size each part for the whole.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.label.check_same_hashing(&other.label)?;
        other.verify()?;
        // Two filters that have counted every insert need not be read to know that they fit.
        let theirs = other.watch.inserts_so_far(other.unchecked).filter(|_| self.unchecked > 0);
        if let Some(left) = theirs.and_then(|inserts| self.unchecked.checked_sub(inserts)) {
            self.filter.merge(&other.filter)?;
            self.unchecked = left;
        } else {
            self.merge_watching(other)?;
        }
        self.label.predates_format_3 |= other.label.predates_format_3;
        Ok(())
    }

    fn merge_watching(&mut self, other: &Self) -> Result<()> {
        if let Some(promise) = self.label.promise {
            let keys = self.filter.keys_in_union(&other.filter)?;
            if keys > self.watch.limit(&self.filter) {
                return Err(promise.merge_refusal(keys));
            }
        }
        self.watch.forget();
        self.unchecked = 0;
        self.filter.merge(&other.filter)
    }
}

impl<F: Intersect, K: KeyKind> Keyed<F, K> {
    /// Keeps the keys shared with a filter of the same design, hash and seed. On error nothing
    /// changes.
    pub fn intersect(&mut self, other: &Self) -> Result<()> {
        self.label.check_same_hashing(&other.label)?;
        other.verify()?;
        self.watch.forget();
        self.unchecked = 0;
        self.filter.intersect(&other.filter)
    }
}
