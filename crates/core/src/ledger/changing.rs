//! Every way to change a filter's keys. Each goes by its promise.

use super::Ledger;
use crate::batch::{self, CHUNK, Feed};
use crate::promise::Admission;
use crate::{Error, Insert, Promising, Refused, Remove, Result};

impl Ledger {
    /// See [`Keyed::insert`](crate::Keyed::insert).
    #[inline(always)]
    pub fn insert<F: Insert + Promising + ?Sized>(
        &mut self,
        filter: &mut F,
        hash: u64,
    ) -> Result<bool> {
        let mut admission = Admission::Store;
        match self.unchecked.checked_sub(1) {
            Some(left) => self.unchecked = left,
            // The call only reads the filter, so a caller's loop can keep that in registers.
            None => (admission, self.unchecked) = self.watch.admit(filter, hash),
        }
        match admission {
            Admission::Ignore => return Ok(false),
            Admission::Refuse => return Err(self.watch.full()),
            Admission::Store | Admission::StoreOverfull { .. } => {}
        }
        let new = filter.insert_new_hash(hash).map_err(Into::into)?;
        match admission {
            Admission::StoreOverfull { is_new } => Err(self.watch.overfull(Some(is_new))),
            _ if self.is_in_burst(filter) => Err(self.watch.overfull(Some(new))),
            _ => Ok(new),
        }
    }

    #[inline(always)]
    fn is_in_burst(&self, filter: &(impl Insert + ?Sized)) -> bool {
        filter.is_overfull() && self.label.promise.is_some()
    }

    /// Inserts `count` fed hashes in order, and says in `new`, if it is given, which were new.
    pub fn insert_all<F: Insert + Promising + ?Sized>(
        &mut self,
        filter: &mut F,
        count: usize,
        feed: Feed,
        mut new: Option<&mut [bool]>,
    ) -> Result<(), Refused> {
        assert!(new.as_ref().is_none_or(|new| new.len() == count), "one answer for each key");
        let (mut done, mut outcome) = (0, Ok(()));
        while done < count && !is_stopped(&outcome) {
            let unchecked = self.unchecked.min((count - done) as u64) as usize;
            let part = if unchecked > 0 { unchecked } else { CHUNK.min(count - done) };
            let later = |start, hashes: &mut [u64]| feed(done + start, hashes);
            let feed = if done == 0 { feed } else { &later };
            let new = new.as_deref_mut().map(|new| &mut new[done..done + part]);
            self.unchecked -= unchecked as u64;
            outcome = match new {
                None if unchecked > 0 => filter.insert_fed(part, feed).map_err(|it| it.after(done)),
                Some(new) if unchecked > 0 => {
                    let mut chunks = new.chunks_mut(CHUNK);
                    let insert = |hashes: &[u64]| {
                        filter.insert_new_hashes(hashes, chunks.next().unwrap_or_default())
                    };
                    batch::try_chunks(part, feed, insert).map_err(|it| it.after(done))
                }
                new => self
                    .insert_chunk_watching(filter, feed, new.unwrap_or(&mut [false; CHUNK][..part]))
                    .map_err(|it| it.after(done)),
            };
            done += part;
        }
        if count > 0 && !is_stopped(&outcome) && self.is_in_burst(filter) {
            return Err(Refused { accepted: count, cause: self.watch.overfull(None) });
        }
        outcome
    }

    /// [`insert_all`](Self::insert_all), from any iterator.
    pub fn extend<F: Insert + Promising + ?Sized>(
        &mut self,
        filter: &mut F,
        hashes: impl Iterator<Item = u64>,
    ) -> Result<(), Refused> {
        let (mut hashes, mut part, mut done, mut outcome) = (hashes.fuse(), Vec::new(), 0, Ok(()));
        while !is_stopped(&outcome) {
            part.clear();
            part.extend(hashes.by_ref().take(4 * CHUNK));
            if part.is_empty() {
                break;
            }
            let inserted = self.insert_all(filter, part.len(), &batch::ready(&part), None);
            outcome = inserted.map_err(|refused| refused.after(done));
            done += part.len();
        }
        outcome
    }

    /// Looks to the promise, after `count` keys were put straight into a table that never refuses one.
    pub(crate) fn stored(&mut self, filter: &impl Promising, count: usize) -> Result<(), Refused> {
        if let Some(left) = self.unchecked.checked_sub(count as u64) {
            self.unchecked = left;
            return Ok(());
        }
        self.watch.forget();
        self.count_stored(filter, 0, count)
    }

    /// Tells the watch of keys that went in, of which so many were `fresh`.
    fn count_stored(
        &mut self,
        filter: &(impl Promising + ?Sized),
        fresh: u64,
        accepted: usize,
    ) -> Result<(), Refused> {
        let kept = self.watch.count(filter, fresh, 0);
        self.unchecked = self.watch.start_countdown();
        if kept { Ok(()) } else { Err(Refused { accepted, cause: self.watch.overfull(None) }) }
    }

    #[inline(never)]
    fn insert_chunk_watching<F: Insert + Promising + ?Sized>(
        &mut self,
        filter: &mut F,
        feed: Feed,
        new: &mut [bool],
    ) -> Result<(), Refused> {
        let hashes = &mut [0; CHUNK][..new.len()];
        feed(0, hashes);
        if filter.slots_in_use().is_some() {
            return (0..).zip(hashes.iter().zip(new)).try_for_each(|(accepted, (&hash, new))| {
                *new = self.insert(filter, hash).map_err(|cause| Refused { accepted, cause })?;
                Ok(())
            });
        }
        filter.insert_new_hashes(hashes, new).map_err(|refused| refused.after(0))?;
        self.count_stored(filter, new.iter().filter(|&&new| new).count() as u64, new.len())
    }

    /// See [`Keyed::remove`](crate::Keyed::remove).
    #[inline(always)]
    pub fn remove(&mut self, filter: &mut (impl Remove + ?Sized), hash: u64) -> bool {
        let found = filter.remove_hash(hash);
        if self.watch.counts_keys() && found && !filter.contains_hash(hash) {
            self.watch.credit();
        }
        found
    }

    /// Removes `count` fed hashes, and returns how many were found.
    pub fn remove_all(
        &mut self,
        filter: &mut (impl Remove + ?Sized),
        count: usize,
        feed: Feed,
    ) -> usize {
        let mut found = 0;
        batch::chunks(count, feed, |hashes| {
            if !self.watch.counts_keys() {
                return found += filter.remove_hashes(hashes);
            }
            // A batch of queries brings their memory in together.
            filter.contains_hashes(hashes, &mut [false; CHUNK][..hashes.len()]);
            found += hashes.iter().filter(|&&hash| self.remove(filter, hash)).count();
        });
        found
    }

    /// Has `merge` add the keys of the filter whose ledger is `other`, if `keys_in_union` fit the promise.
    pub fn merge<F: Promising + ?Sized>(
        &mut self,
        filter: &mut F,
        other: &Self,
        keys_in_union: impl FnOnce(&F) -> Result<f64>,
        merge: impl FnOnce(&mut F) -> Result<()>,
    ) -> Result<()> {
        self.label.check_same_hashing(&other.label)?;
        other.verify()?;
        // Two filters that have counted every insert need not be read to know that they fit.
        let theirs = other.watch.inserts_so_far(other.unchecked).filter(|_| self.unchecked > 0);
        let left = theirs.and_then(|inserts| self.unchecked.checked_sub(inserts));
        if let (None, Some(promise)) = (left, self.label.promise) {
            let keys = keys_in_union(filter)?;
            if keys > self.watch.limit(filter) {
                return Err(promise.merge_refusal(keys));
            }
        }
        merge(filter)?;
        match left {
            Some(left) => self.unchecked = left,
            None => self.forget(),
        }
        self.label.predates_format_3 |= other.label.predates_format_3;
        Ok(())
    }

    /// Has `intersect` keep the keys shared with the filter whose ledger is `other`.
    pub fn intersect(
        &mut self,
        other: &Self,
        intersect: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        self.label.check_same_hashing(&other.label)?;
        other.verify()?;
        self.forget();
        intersect()
    }

    fn forget(&mut self) {
        self.watch.forget();
        self.unchecked = 0;
    }
}

/// Whether a batch has met a key that was not stored. An overfull filter stores them all.
fn is_stopped(outcome: &Result<(), Refused>) -> bool {
    outcome.as_ref().is_err_and(|refused| !matches!(refused.cause, Error::Overfull(_)))
}
