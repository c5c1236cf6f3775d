//! Designs and filters behind `dyn`, at one dynamic call for each batch.

use std::any::Any;
use std::fmt;

use bloomlab_core::format::Contents;
use bloomlab_core::{
    Abilities, Count, Error, Expire, Insert, Prediction, Promising, Remove, Result, Spec, Weighted,
};

/// A [`Design`](bloomlab_core::Design) of any variant.
pub trait AnyDesign: Send + Sync {
    /// The full text form.
    fn spec(&self) -> Spec;
    /// The bits that a filter of this many distinct keys is expected to hold.
    fn bits(&self, keys: u64) -> u64;
    /// See [`Design::most_bits`](bloomlab_core::Design::most_bits).
    fn most_bits(&self, keys: u64) -> u64;
    /// See [`Design::surely_holds`](bloomlab_core::Design::surely_holds).
    fn surely_holds(&self, keys: u64) -> bool;
    /// The bits expected in its saved contents, if it can be saved.
    fn wire_bits(&self, keys: u64) -> Option<u64>;
    /// How many of the latest inserts it is sure to hold, if it forgets older ones.
    fn window(&self) -> Option<u64>;
    /// Its rate, if the variant has a model.
    fn predict(&self, keys: u64) -> Option<Prediction>;
    /// Builds a filter that holds these hashes.
    fn build(&self, hashes: &[u64]) -> Result<Box<dyn AnyFilter>>;
    /// See [`Design::build_unordered`](bloomlab_core::Design::build_unordered).
    fn build_unordered(&self, hashes: &mut [u64], threads: usize) -> Result<Box<dyn AnyFilter>>;
    /// Builds from each distinct hash and its count.
    fn build_counted(&self, counts: &[(u64, u64)]) -> Result<Box<dyn AnyFilter>>;
}

/// A [`Filter`](bloomlab_core::Filter) of any variant. It hands out the abilities that it has.
pub trait AnyFilter: Promising + Send + Sync {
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
    /// Adds every key of `other`, which must be of the same variant and design.
    fn merge_any(&mut self, other: &dyn AnyFilter) -> Result<()>;
    /// See [`Merge::keys_in_union`](bloomlab_core::Merge::keys_in_union).
    fn keys_in_union(&self, other: &dyn AnyFilter) -> Result<f64>;
    /// Keeps the keys that are in `other` too, which must be of the same variant and design.
    fn intersect_any(&mut self, other: &dyn AnyFilter) -> Result<()>;
    /// Its byte form, if it has one.
    fn contents(&self) -> Option<Contents<'_>>;
    /// Itself, if it has a byte form.
    fn into_saved(self: Box<Self>) -> Result<Box<dyn SavedFilter>>;
}

/// An [`AnyFilter`] that has a byte form.
pub trait SavedFilter: AnyFilter {
    /// Its design in full.
    fn spec(&self) -> Spec;
    /// That byte form.
    fn saved_contents(&self) -> Contents<'_>;
    /// A copy.
    fn clone_any(&self) -> Box<dyn SavedFilter>;
}

/// An [`AnyFilter`] that takes inserts.
pub trait AnyInsert: Insert<Error = Error> + Promising {}

impl<F: Insert<Error = Error> + Promising> AnyInsert for F {}

impl Clone for Box<dyn SavedFilter> {
    fn clone(&self) -> Self {
        self.clone_any()
    }
}

impl fmt::Debug for dyn SavedFilter {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        (self as &dyn AnyFilter).fmt(out)
    }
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
