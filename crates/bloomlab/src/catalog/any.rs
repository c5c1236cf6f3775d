//! Designs and filters behind `dyn`, at one dynamic call for each batch.

use std::any::Any;
use std::fmt;

use bloomlab_core::batch::Feed;

use crate::format::Contents;
use crate::{
    Abilities, Count, Expire, Filter, Insert, Prediction, Promise, Refused, Remove, Result, Spec,
    Weighted,
};

/// A [`Design`](crate::Design) of any variant.
pub trait AnyDesign: Send + Sync {
    /// The full text form.
    fn spec(&self) -> Spec;
    /// The bits that a filter of this many distinct keys is expected to hold.
    fn bits(&self, keys: u64) -> u64;
    /// See [`Design::most_bits`](crate::Design::most_bits).
    fn most_bits(&self, keys: u64) -> u64;
    /// The bits expected in its saved contents, if it can be saved.
    fn wire_bits(&self, keys: u64) -> Option<u64>;
    /// How many of the latest inserts it is sure to hold, if it forgets older ones.
    fn window(&self) -> Option<u64>;
    /// Its rate, if the variant has a model.
    fn predict(&self, keys: u64) -> Option<Prediction>;
    /// Builds a filter that holds these hashes.
    fn build(&self, hashes: &[u64]) -> Result<Box<dyn AnyFilter>>;
    /// See [`Design::build_unordered`](crate::Design::build_unordered).
    fn build_unordered(&self, hashes: &mut [u64], threads: usize) -> Result<Box<dyn AnyFilter>>;
    /// Builds from each distinct hash and its count.
    fn build_counted(&self, counts: &[(u64, u64)]) -> Result<Box<dyn AnyFilter>>;
}

/// A [`Filter`] of any variant. It hands out the abilities that it has.
pub trait AnyFilter: Filter + Send + Sync {
    /// The variant's name.
    fn entry_name(&self) -> &'static str;
    /// What it can do.
    fn abilities(&self) -> Abilities;
    /// The filter itself, to downcast.
    fn as_any(&self) -> &dyn Any;
    /// Answers by a loop of one-key calls, so that those can be timed without a dynamic call each.
    fn contains_one_by_one(&self, hashes: &[u64], answers: &mut [bool]);
    /// Inserts, if it takes them.
    fn as_insert(&mut self) -> Option<&mut dyn AnyInsert>;
    /// Removal, if it has it. See the warning on [`Remove`].
    fn as_remove(&mut self) -> Option<&mut dyn Remove>;
    /// Counts, if it keeps them.
    fn as_count(&self) -> Option<&dyn Count>;
    /// Weighted inserts, if it takes them.
    fn as_weighted(&mut self) -> Option<&mut dyn Weighted>;
    /// Whether it does.
    fn takes_weights(&self) -> bool;
    /// Its clock, if it forgets.
    fn as_expire(&mut self) -> Option<&mut dyn Expire>;
    /// See [`Insert::is_overfull`].
    fn is_overfull(&self) -> bool;
    /// Adds every key of `other`, which must be of the same variant and design.
    fn merge_any(&mut self, other: &dyn AnyFilter) -> Result<()>;
    /// See [`Merge::keys_in_union`](crate::Merge::keys_in_union).
    fn keys_in_union(&self, other: &dyn AnyFilter) -> Result<f64>;
    /// Keeps the keys that are in `other` too, which must be of the same variant and design.
    fn intersect_any(&mut self, other: &dyn AnyFilter) -> Result<()>;
    /// See [`Insert::slots_in_use`].
    fn slots_in_use(&self) -> Option<u64>;
    /// See [`Promise::key_limit`]. Without a model and a byte form there is no limit.
    fn key_limit(&self, promise: Promise) -> f64;
    /// A copy, if it has a byte form.
    fn clone_any(&self) -> Option<Box<dyn AnyFilter>>;
    /// Its byte form, if it has one.
    fn as_contents(&self) -> Option<&dyn Contents>;
}

impl fmt::Debug for dyn AnyFilter {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "a {} filter of {} bits", self.entry_name(), self.bits())
    }
}

impl fmt::Debug for dyn AnyDesign {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.spec())
    }
}

/// [`Insert`] with one error type.
pub trait AnyInsert {
    /// Adds one hash, and returns whether it was new.
    fn insert_one(&mut self, hash: u64) -> Result<bool>;
    /// Adds a batch in order, up to the first refusal.
    fn insert_all(&mut self, hashes: &[u64]) -> Result<(), Refused>;
    /// The same, for `count` fed hashes.
    fn insert_all_fed(&mut self, count: usize, feed: Feed) -> Result<(), Refused>;
    /// The same, saying of each hash whether it was new.
    fn insert_all_into(&mut self, hashes: &[u64], new: &mut [bool]) -> Result<(), Refused>;
    /// Takes out every key.
    fn clear_all(&mut self);
}

impl<F: Insert> AnyInsert for F {
    fn insert_one(&mut self, hash: u64) -> Result<bool> {
        self.insert_new_hash(hash).map_err(Into::into)
    }

    fn insert_all(&mut self, hashes: &[u64]) -> Result<(), Refused> {
        self.insert_hashes(hashes).map_err(|refused| refused.after(0))
    }

    fn insert_all_fed(&mut self, count: usize, feed: Feed) -> Result<(), Refused> {
        self.insert_fed(count, feed).map_err(|refused| refused.after(0))
    }

    fn insert_all_into(&mut self, hashes: &[u64], new: &mut [bool]) -> Result<(), Refused> {
        self.insert_new_hashes(hashes, new).map_err(|refused| refused.after(0))
    }

    fn clear_all(&mut self) {
        self.clear();
    }
}
