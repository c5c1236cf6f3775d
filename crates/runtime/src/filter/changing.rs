//! Changing the run-time filter's keys, and keeping its time.

use std::time::Duration;

use bloomlab_core::batch::{self, Feed};
use bloomlab_core::{Ability, Error, Key, KeyKind, Ledger, Refused, Remove, Result};

use super::RuntimeFilter;
use crate::catalog::AnyInsert;
use crate::clock::Clock;

impl<K: KeyKind> RuntimeFilter<K> {
    /// Adds keys in order, several times faster than one by one. The error says how many went in.
    pub fn insert_batch<Q: Key<Kind = K>>(&mut self, keys: &[Q]) -> Result<(), Refused> {
        self.insert_fed(keys.len(), &self.label().hasher.feed(keys), None)
    }

    /// [`insert_batch`](Self::insert_batch), saying in a slice of the same length which keys were new.
    pub fn insert_batch_into<Q: Key<Kind = K>>(
        &mut self,
        keys: &[Q],
        new: &mut [bool],
    ) -> Result<(), Refused> {
        self.insert_fed(keys.len(), &self.label().hasher.feed(keys), Some(new))
    }

    /// [`insert_batch`](Self::insert_batch), from any iterator.
    pub fn extend(&mut self, keys: impl IntoIterator<Item: Key<Kind = K>>) -> Result<(), Refused> {
        let hasher = self.label().hasher;
        let (ledger, filter) = self.inserter()?;
        ledger.extend(filter, keys.into_iter().map(|key| hasher.hash(key)))
    }

    /// [`insert`](Self::insert), by a key's [`hash`](Self::hash).
    #[inline]
    pub fn insert_hash(&mut self, hash: u64) -> Result<bool> {
        let (ledger, filter) = self.inserter()?;
        ledger.insert(filter, hash)
    }

    /// [`insert_batch`](Self::insert_batch), by hashes.
    pub fn insert_hashes(&mut self, hashes: &[u64]) -> Result<(), Refused> {
        self.insert_fed(hashes.len(), &batch::ready(hashes), None)
    }

    pub(super) fn insert_fed(
        &mut self,
        count: usize,
        feed: Feed,
        new: Option<&mut [bool]>,
    ) -> Result<(), Refused> {
        let (ledger, filter) = self.inserter()?;
        ledger.insert_all(filter, count, feed, new)
    }

    /// See [`Keyed::insert_if_absent`](bloomlab_core::Keyed::insert_if_absent), and its warning about removal.
    pub fn insert_if_absent(&mut self, key: impl Key<Kind = K>) -> Result<bool> {
        let hash = self.hash(key);
        let (ledger, filter) = self.inserter()?;
        if filter.contains_hash(hash) { Ok(false) } else { ledger.insert(filter, hash) }
    }

    /// Adds `weight` copies of a key. It is for the variants that count in counters, and take inserts.
    pub fn add(&mut self, key: impl Key<Kind = K>, weight: u64) -> Result<bool> {
        self.require(Ability::Count)?;
        self.ensure_weighable()?;
        self.add_hash(self.hash(key), weight)
    }

    /// A set takes a key of any weight once. A table of copies would silently miscount.
    pub(super) fn ensure_weighable(&self) -> Result<()> {
        self.require(Ability::Insert)?;
        if self.takes_weights() || !self.abilities().has(Ability::Remove) {
            return Ok(());
        }
        Err(one_at_a_time())
    }

    pub(super) fn add_hash(&mut self, hash: u64, weight: u64) -> Result<bool> {
        let outcome = if weight > 0 { self.insert_hash(hash) } else { Ok(false) };
        if let (2.., Some(weighted)) = (weight, self.filter.as_weighted()) {
            weighted.add_hash(hash, weight - 1);
        }
        outcome
    }

    /// Takes out every key, and keeps the design, the hash and the promise.
    pub fn clear(&mut self) -> Result<()> {
        let (ledger, filter) = self.inserter()?;
        filter.clear();
        ledger.emptied();
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn inserter(&mut self) -> Result<(&mut Ledger, &mut dyn AnyInsert)> {
        let Self { filter, ledger, variant, .. } = self.now();
        let unable = || Error::Unable { variant, ability: Ability::Insert };
        Ok((ledger, filter.as_insert().ok_or_else(unable)?))
    }

    /// See [`Keyed::remove`](bloomlab_core::Keyed::remove), and its warning.
    pub fn remove(&mut self, key: impl Key<Kind = K>) -> Result<bool> {
        self.remove_hash(self.hash(key))
    }

    /// [`remove`](Self::remove), by a key's [`hash`](Self::hash).
    pub fn remove_hash(&mut self, hash: u64) -> Result<bool> {
        let (ledger, filter) = self.remover()?;
        Ok(ledger.remove(filter, hash))
    }

    /// [`remove`](Self::remove) for each key. Returns how many were found.
    pub fn remove_batch<Q: Key<Kind = K>>(&mut self, keys: &[Q]) -> Result<usize> {
        let feed = self.label().hasher.feed(keys);
        let (ledger, filter) = self.remover()?;
        Ok(ledger.remove_all(filter, keys.len(), &feed))
    }

    pub(super) fn remover(&mut self) -> Result<(&mut Ledger, &mut dyn Remove)> {
        self.require(Ability::Remove)?;
        let unable = || Error::Unable { variant: self.variant, ability: Ability::Remove };
        Ok((&mut self.ledger, self.filter.as_remove().ok_or_else(unable)?))
    }

    /// See [`Keyed::merge`](bloomlab_core::Keyed::merge).
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.combine(Ability::Merge, other, |ours, theirs| {
            ours.ledger.merge(
                &mut *ours.filter,
                theirs,
                |filter| filter.keys_in_union(&*other.filter),
                |filter| filter.merge_any(&*other.filter),
            )
        })
    }

    /// See [`Keyed::intersect`](bloomlab_core::Keyed::intersect).
    pub fn intersect(&mut self, other: &Self) -> Result<()> {
        self.combine(Ability::Intersect, other, |ours, theirs| {
            ours.ledger.intersect(theirs, || ours.filter.intersect_any(&*other.filter))
        })
    }

    /// A filter that has no type of key yet takes the other's.
    fn combine(
        &mut self,
        ability: Ability,
        other: &Self,
        combine: impl FnOnce(&mut Self, &Ledger) -> Result<()>,
    ) -> Result<()> {
        self.require(ability)?;
        let mut theirs = other.ledger.clone();
        if !other.is_typed {
            theirs.set_key_type(self.label().key_type);
        } else if !self.is_typed {
            self.ledger.set_key_type(other.label().key_type);
        }
        combine(self, &theirs)?;
        self.is_typed |= other.is_typed;
        Ok(())
    }

    /// The same filter, which reads this clock from now on if it is a window by clock. It does so at each
    /// change, and in [`now`](Self::now).
    #[must_use]
    pub fn following(self, clock: Clock) -> Self {
        Self { clock: self.span().map(|_| clock), ..self }
    }

    /// Whether it is a window that [follows a clock](Self::following).
    #[inline(always)]
    pub fn follows_clock(&self) -> bool {
        self.clock.is_some()
    }

    /// The filter as it is at this moment, having forgotten what its clock says is old.
    #[inline(always)]
    pub fn now(&mut self) -> &mut Self {
        if let Some(clock) = &mut self.clock
            && let Some(window) = self.filter.as_expire()
        {
            window.advance(clock.read());
        }
        self
    }

    /// See [`Keyed::advance`](bloomlab_core::Keyed::advance). From then on it follows no clock.
    pub fn advance(&mut self, now: Duration) -> Result<()> {
        if self.clock.as_ref().is_some_and(|clock| clock.has_passed(now)) {
            return Err(Error::Invalid(
                "this window has run on the system's clock, which is past that time; call advance before anything else".into(),
            ));
        }
        let unable = Error::Unable { variant: self.variant(), ability: Ability::Expire };
        self.filter.as_expire().ok_or(unable)?.advance(now);
        self.clock = None;
        Ok(())
    }

    pub(crate) fn set_state(&mut self, source: u64) {
        self.ledger.set_state(source);
    }
}

pub(super) fn one_at_a_time() -> Error {
    let refusal =
        "this takes one copy of a key at a time, and not weights; list a key once for each copy";
    Error::Invalid(refusal.into())
}
