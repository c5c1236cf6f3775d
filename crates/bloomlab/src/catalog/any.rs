//! Designs and filters behind `dyn`, at one dynamic call for each batch.

use std::any::Any;
use std::fmt;

use crate::format::Contents;
use crate::{
    Count, Error, Filter, Insert, Intersect, Merge, Prediction, Refused, Remove, Result, Spec,
    Weighted,
};

/// A [`Design`](crate::Design) of any variant.
pub trait AnyDesign: Send + Sync {
    /// The full text form.
    fn spec(&self) -> Spec;
    /// The bits that a filter of this many distinct keys is expected to hold.
    fn bits(&self, keys: u64) -> u64;
    /// The bits expected in its saved contents, if it can be saved.
    fn wire_bits(&self, keys: u64) -> Option<u64>;
    /// Its rate, if the variant has a model.
    fn predict(&self, keys: u64) -> Option<Prediction>;
    /// Builds a filter that holds these hashes.
    fn build(&self, hashes: &[u64]) -> Result<Box<dyn AnyFilter>>;
    /// Builds from each distinct hash and its count.
    fn build_counted(&self, counts: &[(u64, u64)]) -> Result<Box<dyn AnyFilter>>;
}

/// A [`Filter`] of any variant. It hands out the abilities that it has.
pub trait AnyFilter: Filter + Send + Sync {
    /// The variant's name.
    fn entry_name(&self) -> &'static str;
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
    /// Union, if it has it.
    fn as_merge(&mut self) -> Option<&mut dyn AnyMerge>;
    /// Intersection, if it has it.
    fn as_intersect(&mut self) -> Option<&mut dyn AnyIntersect>;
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
    /// Adds one hash.
    fn insert_one(&mut self, hash: u64) -> Result<()>;
    /// Adds a batch in order, up to the first refusal.
    fn insert_all(&mut self, hashes: &[u64]) -> Result<(), Refused>;
}

impl<F: Insert> AnyInsert for F {
    fn insert_one(&mut self, hash: u64) -> Result<()> {
        self.insert_hash(hash).map_err(Into::into)
    }

    fn insert_all(&mut self, hashes: &[u64]) -> Result<(), Refused> {
        let widen =
            |Refused { accepted, cause }| Refused { accepted, cause: F::Error::into(cause) };
        self.insert_hashes(hashes).map_err(widen)
    }
}

/// [`Merge`] with a filter that may be of another variant, which is an error.
pub trait AnyMerge {
    /// Adds every key of `other`.
    fn merge_any(&mut self, other: &dyn AnyFilter) -> Result<()>;
}

impl<F: Merge + Any> AnyMerge for F {
    fn merge_any(&mut self, other: &dyn AnyFilter) -> Result<()> {
        self.merge(same_variant(other)?)
    }
}

/// [`Intersect`] with a filter that may be of another variant, which is an error.
pub trait AnyIntersect {
    /// Keeps the keys that are in both.
    fn intersect_any(&mut self, other: &dyn AnyFilter) -> Result<()>;
}

impl<F: Intersect + Any> AnyIntersect for F {
    fn intersect_any(&mut self, other: &dyn AnyFilter) -> Result<()> {
        self.intersect(same_variant(other)?)
    }
}

fn same_variant<F: Any>(other: &dyn AnyFilter) -> Result<&F> {
    other.as_any().downcast_ref().ok_or_else(|| {
        let variant = other.entry_name();
        Error::Mismatch(format!("the filters are of different variants: only one is {variant}"))
    })
}
