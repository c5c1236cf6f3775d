//! The run-time filter by hash, for bindings, which read their own language's keys where they lie.
//!
//! The hashes must be by the filter's own hasher, of keys of the type that is given.

use bloomlab_core::batch::{self, Feed};

use super::{RuntimeFilter, one_at_a_time};
use crate::{Ability, Count, Error, Filter, KeyType, Refused, Result, Written};

#[doc(hidden)]
impl RuntimeFilter<Written> {
    /// Gives a filter that holds no keys another type of them.
    pub fn set_key_type(&mut self, key_type: KeyType) -> Result<()> {
        self.0.set_key_type(key_type)
    }

    #[inline]
    pub fn insert_hashed(&mut self, hash: u64) -> Result<bool> {
        self.able(Ability::Insert)?.insert_hashed(hash)
    }

    pub fn remove_hashed(&mut self, hash: u64) -> Result<bool> {
        Ok(self.able(Ability::Remove)?.remove_hashed(hash))
    }

    pub fn count_hashed(&self, hash: u64) -> Result<u64> {
        self.require(Ability::Count).map(|()| self.count_hash(hash))
    }

    pub fn contains_fed_as(
        &self,
        key_type: KeyType,
        feed: Feed,
        answers: &mut [bool],
    ) -> Result<()> {
        self.ensure_takes(key_type).map(|()| self.contains_fed(feed, answers))
    }

    pub fn count_fed_as(&self, key_type: KeyType, feed: Feed, counts: &mut [u64]) -> Result<()> {
        self.require(Ability::Count)
            .and(self.ensure_takes(key_type))
            .map(|()| self.0.count_fed(feed, counts))
    }

    pub fn remove_fed(&mut self, key_type: KeyType, count: usize, feed: Feed) -> Result<usize> {
        self.ensure_takes(key_type)?;
        Ok(self.able(Ability::Remove)?.remove_fed(count, feed))
    }

    /// Inserts as many keys as there are answers, and says of each whether it was new.
    pub fn insert_fed_into(
        &mut self,
        key_type: KeyType,
        feed: Feed,
        new: &mut [bool],
    ) -> Result<(), Refused> {
        self.ensure_takes(key_type)?;
        self.able(Ability::Insert)?.insert_fed(new.len(), feed, Some(new))
    }

    /// Inserts `count` keys, each as many times as its weight, if there are any. A set takes a key of any
    /// weight above zero once.
    pub fn add_fed(
        &mut self,
        key_type: KeyType,
        count: usize,
        feed: Feed,
        weights: &[u64],
    ) -> Result<(), Refused> {
        self.ensure_takes(key_type)?;
        let (removes, filter) =
            (self.abilities().has(Ability::Remove), self.able(Ability::Insert)?);
        if weights.is_empty() {
            return filter.insert_fed(count, feed, None);
        }
        let takes_weights = filter.any().takes_weights();
        if removes && !takes_weights {
            return Err(one_at_a_time().into());
        }
        let (most, mut weights, mut outcome) =
            (if takes_weights { u64::MAX } else { 1 }, weights.iter(), Ok(()));
        batch::try_chunks(count, feed, |hashes| {
            for (accepted, (&hash, &weight)) in hashes.iter().zip(&mut weights).enumerate() {
                match filter.add_hashed(hash, weight.min(most)) {
                    Err(cause @ Error::Overfull(_)) => {
                        outcome = Err(Refused { accepted: count, cause })
                    }
                    added => _ = added.map_err(|cause| Refused { accepted, cause })?,
                }
            }
            Ok(())
        })?;
        outcome
    }
}
