//! Changing a filter's keys.

use std::time::Duration;

use super::Keyed;
use crate::{
    Expire, Insert, Intersect, Key, Kind, Merge, Promising, Refused, Remove, Result, Weighted,
    batch,
};

impl<F: Insert + Promising, K: Kind> Keyed<F, K> {
    /// Adds keys in order, several times faster than one by one. The error says how many went in.
    pub fn insert_batch<Q: Key<Kind = K>>(&mut self, keys: &[Q]) -> Result<(), Refused> {
        let feed = self.label().hasher.feed(keys);
        self.ledger.insert_all(&mut self.filter, keys.len(), &feed, None)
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
        let feed = self.label().hasher.feed(keys);
        self.ledger.insert_all(&mut self.filter, keys.len(), &feed, Some(new))
    }

    /// [`insert_batch`](Self::insert_batch), from any iterator.
    pub fn extend(&mut self, keys: impl IntoIterator<Item: Key<Kind = K>>) -> Result<(), Refused> {
        let hasher = self.label().hasher;
        self.ledger.extend(&mut self.filter, keys.into_iter().map(|key| hasher.hash(key)))
    }

    /// [`insert`](Self::insert), by a key's [`hash`](Self::hash).
    #[inline(always)]
    pub fn insert_hash(&mut self, hash: u64) -> Result<bool> {
        self.ledger.insert(&mut self.filter, hash)
    }

    /// [`insert_batch`](Self::insert_batch), by hashes.
    pub fn insert_hashes(&mut self, hashes: &[u64]) -> Result<(), Refused> {
        self.ledger.insert_all(&mut self.filter, hashes.len(), &batch::ready(hashes), None)
    }

    /// Takes out every key, and keeps the design, the hash and the promise.
    pub fn clear(&mut self) {
        self.filter.clear();
        self.ledger.emptied();
    }
}

impl<F: Insert + Remove + Promising, K: Kind> Keyed<F, K> {
    /// Adds a key only if it tests absent, and returns whether it did. Repeats then take no room.
    ///
    /// **Never remove from a filter that is filled this way.** A new key that tests present is not
    /// stored, but leans on the entry of the key that it resembles. Removing either denies the other.
    #[inline]
    pub fn insert_if_absent(&mut self, key: impl Key<Kind = K>) -> Result<bool> {
        let hash = self.hash(key);
        if self.contains_hash(hash) { Ok(false) } else { self.insert_hash(hash) }
    }
}

impl<F: Expire + Insert + Promising, K: Kind> Keyed<F, K> {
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

impl<F: Remove, K: Kind> Keyed<F, K> {
    /// Removes one copy of a key. Returns `false`, and changes nothing, if it tests absent.
    ///
    /// **Remove only what was inserted.** A key that was never added but tests present cannot be
    /// detected, and removing it can make a member test absent.
    #[inline(always)]
    pub fn remove(&mut self, key: impl Key<Kind = K>) -> bool {
        self.remove_hash(self.hash(key))
    }

    /// [`remove`](Self::remove) for each key, under the same warning. Returns how many were found.
    pub fn remove_batch<Q: Key<Kind = K>>(&mut self, keys: &[Q]) -> usize {
        let feed = self.label().hasher.feed(keys);
        self.ledger.remove_all(&mut self.filter, keys.len(), &feed)
    }

    /// [`remove`](Self::remove), by a key's [`hash`](Self::hash).
    #[inline(always)]
    pub fn remove_hash(&mut self, hash: u64) -> bool {
        self.ledger.remove(&mut self.filter, hash)
    }

    /// [`remove_batch`](Self::remove_batch), by hashes.
    pub fn remove_hashes(&mut self, hashes: &[u64]) -> usize {
        self.ledger.remove_all(&mut self.filter, hashes.len(), &batch::ready(hashes))
    }
}

impl<F: Weighted + Insert + Promising, K: Kind> Keyed<F, K> {
    /// Adds `weight` copies of a key. It answers and fails as [`insert`](Self::insert) does.
    #[inline(always)]
    pub fn add(&mut self, key: impl Key<Kind = K>, weight: u64) -> Result<bool> {
        self.add_hash(self.hash(key), weight)
    }

    /// [`add`](Self::add), by a key's [`hash`](Self::hash).
    #[inline(always)]
    pub fn add_hash(&mut self, hash: u64, weight: u64) -> Result<bool> {
        let Some(others) = weight.checked_sub(1) else { return Ok(false) };
        let outcome = self.insert_hash(hash);
        if others > 0 {
            self.filter.add_hash(hash, others);
        }
        outcome
    }
}

impl<F: Merge + Promising, K: Kind> Keyed<F, K> {
    /// Adds every key of a filter with the same design, hash and seed. On error nothing changes.
    ///
    /// A result that would pass this filter's promise is an error, so size each part for the whole.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.ledger.merge(
            &mut self.filter,
            &other.ledger,
            |filter| filter.keys_in_union(&other.filter),
            |filter| filter.merge(&other.filter),
        )
    }
}

impl<F: Intersect, K: Kind> Keyed<F, K> {
    /// Keeps the keys shared with a filter of the same design, hash and seed. On error nothing
    /// changes.
    pub fn intersect(&mut self, other: &Self) -> Result<()> {
        self.ledger.intersect(&other.ledger, || self.filter.intersect(&other.filter))
    }
}
