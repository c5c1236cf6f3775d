//! Any variant as one type with every ability's trait, so that [`Keyed`](crate::Keyed)'s rules serve
//! it unchanged. [`RuntimeFilter`](super::RuntimeFilter) lets through only the calls that it can take.

use std::io;
use std::time::Duration;

use bloomlab_core::Promising;
use bloomlab_core::batch::Feed;

use crate::catalog::{AnyFilter, AnyInsert, Entry};
use crate::format::{Contents, Envelope, Sink};
use crate::ribbon::RibbonMap;
use crate::{
    Ability, Count, Error, Expire, Filter, Insert, Intersect, Merge, Promise, Refused, Remove,
    Result, Spec, Weighted,
};

const CHECKED: &str = "the run-time filter has checked for this ability";

pub(super) fn unknown_variant(envelope: Envelope) -> Error {
    let unknown = match envelope.spec.variant() {
        RibbonMap::NAME => "this is a RibbonMap, and not a filter".into(),
        variant => format!("this release has no variant {variant:?}; upgrade bloomlab"),
    };
    envelope.blame(Error::Mismatch(unknown))
}

/// The filter on hashes inside a [`RuntimeFilter`](super::RuntimeFilter).
#[derive(Debug)]
pub struct Erased(Box<dyn AnyFilter>);

impl Erased {
    pub(super) fn new(filter: Box<dyn AnyFilter>) -> Result<Self> {
        match filter.as_contents() {
            Some(_) => Ok(Self(filter)),
            None => Err(Error::Mismatch(format!("{} has no byte form yet", filter.entry_name()))),
        }
    }

    pub(super) fn decode_among(envelope: Envelope, entries: &[Entry]) -> Result<Self> {
        let variant = envelope.spec.variant();
        let unlisted = [super::seen::whole_hashes()];
        let Some(entry) = entries.iter().chain(&unlisted).find(|it| it.name() == variant) else {
            return Err(unknown_variant(envelope));
        };
        Self::new(entry.decode(envelope)?)
    }

    pub(super) fn any(&self) -> &dyn AnyFilter {
        &*self.0
    }

    fn inserter(&mut self) -> &mut dyn AnyInsert {
        self.0.as_insert().expect(CHECKED)
    }
}

impl Clone for Erased {
    fn clone(&self) -> Self {
        Self(self.0.clone_any().expect("a filter with a byte form can be cloned"))
    }
}

impl Filter for Erased {
    fn contains_hash(&self, hash: u64) -> bool {
        self.0.contains_hash(hash)
    }

    fn contains_hashes(&self, hashes: &[u64], answers: &mut [bool]) {
        self.0.contains_hashes(hashes, answers);
    }

    fn contains_fed(&self, feed: Feed, answers: &mut [bool]) {
        self.0.contains_fed(feed, answers);
    }

    fn bits(&self) -> u64 {
        self.0.bits()
    }

    fn implied_fpr(&self) -> f64 {
        self.0.implied_fpr()
    }

    fn estimated_keys(&self) -> f64 {
        self.0.estimated_keys()
    }

    fn fill(&self) -> f64 {
        self.0.fill()
    }
}

impl Promising for Erased {
    fn key_limit(&self, promise: Promise) -> f64 {
        self.0.key_limit(promise)
    }
}

impl Contents for Erased {
    fn spec(&self) -> Spec {
        self.0.as_contents().expect(CHECKED).spec()
    }

    fn write(&self, out: &mut Sink) -> io::Result<()> {
        self.0.as_contents().expect(CHECKED).write(out)
    }
}

impl Insert for Erased {
    type Error = Error;

    fn insert_hash(&mut self, hash: u64) -> Result<()> {
        self.inserter().insert_one(hash).map(drop)
    }

    fn insert_new_hash(&mut self, hash: u64) -> Result<bool> {
        self.inserter().insert_one(hash)
    }

    fn insert_fed(&mut self, count: usize, feed: Feed) -> Result<(), Refused> {
        self.inserter().insert_all_fed(count, feed)
    }

    fn insert_new_hashes(&mut self, hashes: &[u64], new: &mut [bool]) -> Result<(), Refused> {
        self.inserter().insert_all_into(hashes, new)
    }

    fn ignores_repeats(&self) -> bool {
        ![Ability::Remove, Ability::Count, Ability::Expire]
            .iter()
            .any(|&it| self.0.abilities().has(it))
    }

    fn clear(&mut self) {
        self.inserter().clear_all();
    }

    fn slots_in_use(&self) -> Option<u64> {
        self.0.slots_in_use()
    }

    fn is_overfull(&self) -> bool {
        self.0.is_overfull()
    }
}

impl Expire for Erased {
    fn advance(&mut self, now: Duration) {
        self.0.as_expire().expect(CHECKED).advance(now);
    }
}

impl Remove for Erased {
    fn remove_hash(&mut self, hash: u64) -> bool {
        self.0.as_remove().expect(CHECKED).remove_hash(hash)
    }

    fn remove_hashes(&mut self, hashes: &[u64]) -> usize {
        self.0.as_remove().expect(CHECKED).remove_hashes(hashes)
    }
}

/// To a variant that keeps no counts, any key that is present has a saturated one.
impl Count for Erased {
    fn count_hash(&self, hash: u64) -> u64 {
        let saturated = || u64::MAX * u64::from(self.contains_hash(hash));
        self.0.as_count().map_or_else(saturated, |counter| counter.count_hash(hash))
    }

    fn count_hashes(&self, hashes: &[u64], counts: &mut [u64]) {
        match self.0.as_count() {
            Some(counter) => counter.count_hashes(hashes, counts),
            None => counts
                .iter_mut()
                .zip(hashes)
                .for_each(|(count, &hash)| *count = self.count_hash(hash)),
        }
    }
}

impl Weighted for Erased {
    fn add_hash(&mut self, hash: u64, weight: u64) {
        self.0.as_weighted().expect(CHECKED).add_hash(hash, weight);
    }
}

impl Merge for Erased {
    fn merge(&mut self, other: &Self) -> Result<()> {
        self.0.merge_any(other.any())
    }

    fn keys_in_union(&self, other: &Self) -> Result<f64> {
        self.0.keys_in_union(other.any())
    }
}

impl Intersect for Erased {
    fn intersect(&mut self, other: &Self) -> Result<()> {
        self.0.intersect_any(other.any())
    }
}
