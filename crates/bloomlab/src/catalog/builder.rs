//! How a design's type becomes a catalog entry. An ability can be listed only if the type has it.

use std::any::Any;
use std::sync::Arc;

use bloomlab_core::batch::Feed;

use super::entry::Variant;
use super::{AnyDesign, AnyFilter, AnyInsert, Entry};
use crate::format::{Contents, Envelope};
use crate::{
    Abilities, Ability, Count, Design, Designed, Encode, Error, Expire, Filter, Insert, Intersect,
    Merge, Model, Prediction, Promise, Remove, Request, Result, Spec, Weighted,
};

type Cast<F, View> = fn(&F) -> &View;
type CastMut<F, View> = fn(&mut F) -> &mut View;
type Combine<F> = fn(&mut F, &F) -> Result<()>;

struct Modelled<D> {
    predict: fn(&D, u64) -> Prediction,
    key_limit: fn(&D, Promise) -> f64,
}

struct Saved<D, F> {
    decode: fn(Envelope) -> Result<F>,
    contents: Cast<F, dyn Contents>,
    design: Cast<F, D>,
    clone: fn(&F) -> F,
}

struct Merged<F> {
    merge: Combine<F>,
    keys_in_union: fn(&F, &F) -> Result<f64>,
}

/// An entry whose abilities are being listed. [`about`](Self::about) finishes it.
#[must_use]
pub struct EntryBuilder<D: Design> {
    abilities: Abilities,
    model: Option<Modelled<D>>,
    saved: Option<Saved<D, D::Filter>>,
    insert: Option<CastMut<D::Filter, dyn AnyInsert>>,
    slots_in_use: fn(&D::Filter) -> Option<u64>,
    is_overfull: fn(&D::Filter) -> bool,
    expire: Option<CastMut<D::Filter, dyn Expire>>,
    remove: Option<CastMut<D::Filter, dyn Remove>>,
    count: Option<Cast<D::Filter, dyn Count>>,
    weighted: Option<CastMut<D::Filter, dyn Weighted>>,
    merge: Option<Merged<D::Filter>>,
    intersect: Option<Combine<D::Filter>>,
}

impl<D: Design<Filter: Send + Sync>> EntryBuilder<D> {
    pub(super) fn new() -> Self {
        Self {
            abilities: Abilities::NONE,
            model: None,
            saved: None,
            insert: None,
            slots_in_use: |_| None,
            is_overfull: |_| false,
            expire: None,
            remove: None,
            count: None,
            weighted: None,
            merge: None,
            intersect: None,
        }
    }

    fn with(self, ability: Ability) -> Self {
        Self { abilities: self.abilities.with(ability), ..self }
    }

    /// It has a formula for its rate.
    pub fn model(self) -> Self
    where
        D: Model,
    {
        Self { model: Some(Modelled { predict: D::predict, key_limit: D::key_limit }), ..self }
    }

    /// It has a byte form.
    pub fn encode(self) -> Self
    where
        D::Filter: Encode<Design = D> + Clone,
    {
        let saved = Saved {
            decode: |envelope| envelope.decode(),
            contents: |filter| filter,
            design: Designed::design,
            clone: Clone::clone,
        };
        Self { saved: Some(saved), ..self }
    }

    /// It takes inserts.
    pub fn insert(self) -> Self
    where
        D::Filter: Insert,
    {
        let (slots_in_use, is_overfull) = (Insert::slots_in_use, Insert::is_overfull);
        Self {
            insert: Some(|filter| filter),
            slots_in_use,
            is_overfull,
            ..self.with(Ability::Insert)
        }
    }

    /// It takes inserts, even past its capacity, with the rate kept.
    pub fn grow(self) -> Self
    where
        D::Filter: Insert,
    {
        self.insert().with(Ability::Grow)
    }

    /// It takes inserts, and forgets all but the latest.
    pub fn expire(self) -> Self
    where
        D::Filter: Expire + Insert,
    {
        Self { expire: Some(|filter| filter), ..self.insert().with(Ability::Expire) }
    }

    /// It removes keys.
    pub fn remove(self) -> Self
    where
        D::Filter: Remove,
    {
        Self { remove: Some(|filter| filter), ..self.with(Ability::Remove) }
    }

    /// It counts.
    pub fn count(self) -> Self
    where
        D::Filter: Count,
    {
        Self { count: Some(|filter| filter), ..self.with(Ability::Count) }
    }

    /// It counts, and takes inserts with or without a weight.
    pub fn weighted(self) -> Self
    where
        D::Filter: Weighted + Insert,
    {
        Self { weighted: Some(|filter| filter), ..self.insert().count() }
    }

    /// It has union.
    pub fn merge(self) -> Self
    where
        D::Filter: Merge,
    {
        let merged = Merged { merge: Merge::merge, keys_in_union: Merge::keys_in_union };
        Self { merge: Some(merged), ..self.with(Ability::Merge) }
    }

    /// It has intersection.
    pub fn intersect(self) -> Self
    where
        D::Filter: Intersect,
    {
        Self { intersect: Some(Intersect::intersect), ..self.with(Ability::Intersect) }
    }

    /// Finishes the entry with a few words on how the variant works.
    pub fn about(self, summary: &'static str) -> Entry {
        Entry::new::<D>(summary, self.abilities, Arc::new(self))
    }
}

impl<D: Design<Filter: Send + Sync>> Variant for EntryBuilder<D> {
    fn fit(self: Arc<Self>, spec: &Spec, request: Request) -> Result<Box<dyn AnyDesign>> {
        Ok(Box::new(ErasedDesign { design: D::fit_checked(spec, request)?, casts: self }))
    }

    fn decode(self: Arc<Self>, envelope: Envelope) -> Result<Box<dyn AnyFilter>> {
        let missing = || Error::Mismatch(format!("{} has no byte form", D::NAME));
        let filter = (self.saved.as_ref().ok_or_else(missing)?.decode)(envelope)?;
        Ok(Box::new(ErasedFilter { filter, casts: self }))
    }
}

struct ErasedDesign<D: Design> {
    design: D,
    casts: Arc<EntryBuilder<D>>,
}

impl<D: Design<Filter: Send + Sync>> AnyDesign for ErasedDesign<D> {
    fn spec(&self) -> Spec {
        self.design.spec()
    }

    fn bits(&self, keys: u64) -> u64 {
        self.design.bits(keys)
    }

    fn most_bits(&self, keys: u64) -> u64 {
        self.design.most_bits(keys)
    }

    fn wire_bits(&self, keys: u64) -> Option<u64> {
        self.casts.saved.as_ref().map(|_| self.design.wire_bits(keys))
    }

    fn window(&self) -> Option<u64> {
        D::FORGETS.then(|| self.design.most_keys())
    }

    fn predict(&self, keys: u64) -> Option<Prediction> {
        self.casts.model.as_ref().map(|model| (model.predict)(&self.design, keys))
    }

    fn build_unordered(&self, hashes: &mut [u64], threads: usize) -> Result<Box<dyn AnyFilter>> {
        let filter = self.design.build_unordered(hashes, threads)?;
        Ok(Box::new(ErasedFilter { filter, casts: self.casts.clone() }))
    }

    fn build_counted(&self, counts: &[(u64, u64)]) -> Result<Box<dyn AnyFilter>> {
        let filter = self.design.build_counted(counts)?;
        Ok(Box::new(ErasedFilter { filter, casts: self.casts.clone() }))
    }

    fn build(&self, hashes: &[u64]) -> Result<Box<dyn AnyFilter>> {
        Ok(Box::new(ErasedFilter { filter: self.design.build(hashes)?, casts: self.casts.clone() }))
    }
}

struct ErasedFilter<D: Design> {
    filter: D::Filter,
    casts: Arc<EntryBuilder<D>>,
}

fn unable<D: Design>(ability: Ability) -> Error {
    Error::Unable { variant: D::NAME, ability }
}

fn same_variant<D: Design>(other: &dyn AnyFilter) -> Result<&D::Filter> {
    other.as_any().downcast_ref().ok_or_else(|| {
        let (ours, theirs) = (D::NAME, other.entry_name());
        Error::Mismatch(format!("the filters are of different variants, {ours} and {theirs}"))
    })
}

impl<D: Design> Filter for ErasedFilter<D> {
    fn contains_hash(&self, hash: u64) -> bool {
        self.filter.contains_hash(hash)
    }

    fn contains_hashes(&self, hashes: &[u64], answers: &mut [bool]) {
        self.filter.contains_hashes(hashes, answers);
    }

    fn contains_fed(&self, feed: Feed, answers: &mut [bool]) {
        self.filter.contains_fed(feed, answers);
    }

    fn bits(&self) -> u64 {
        self.filter.bits()
    }

    fn implied_fpr(&self) -> f64 {
        self.filter.implied_fpr()
    }

    fn estimated_keys(&self) -> f64 {
        self.filter.estimated_keys()
    }

    fn fill(&self) -> f64 {
        self.filter.fill()
    }
}

impl<D: Design<Filter: Send + Sync>> AnyFilter for ErasedFilter<D> {
    fn entry_name(&self) -> &'static str {
        D::NAME
    }

    fn abilities(&self) -> Abilities {
        self.casts.abilities
    }

    fn as_any(&self) -> &dyn Any {
        &self.filter
    }

    fn contains_one_by_one(&self, hashes: &[u64], answers: &mut [bool]) {
        for (answer, &hash) in answers.iter_mut().zip(hashes) {
            *answer = self.filter.contains_hash(hash);
        }
    }

    fn as_insert(&mut self) -> Option<&mut dyn AnyInsert> {
        Some(self.casts.insert?(&mut self.filter))
    }

    fn as_remove(&mut self) -> Option<&mut dyn Remove> {
        Some(self.casts.remove?(&mut self.filter))
    }

    fn as_count(&self) -> Option<&dyn Count> {
        Some(self.casts.count?(&self.filter))
    }

    fn as_weighted(&mut self) -> Option<&mut dyn Weighted> {
        Some(self.casts.weighted?(&mut self.filter))
    }

    fn takes_weights(&self) -> bool {
        self.casts.weighted.is_some()
    }

    fn as_expire(&mut self) -> Option<&mut dyn Expire> {
        Some(self.casts.expire?(&mut self.filter))
    }

    fn is_overfull(&self) -> bool {
        (self.casts.is_overfull)(&self.filter)
    }

    fn merge_any(&mut self, other: &dyn AnyFilter) -> Result<()> {
        let merged = self.casts.merge.as_ref().ok_or(unable::<D>(Ability::Merge))?;
        (merged.merge)(&mut self.filter, same_variant::<D>(other)?)
    }

    fn keys_in_union(&self, other: &dyn AnyFilter) -> Result<f64> {
        let merged = self.casts.merge.as_ref().ok_or(unable::<D>(Ability::Merge))?;
        (merged.keys_in_union)(&self.filter, same_variant::<D>(other)?)
    }

    fn intersect_any(&mut self, other: &dyn AnyFilter) -> Result<()> {
        let intersect = self.casts.intersect.ok_or(unable::<D>(Ability::Intersect))?;
        intersect(&mut self.filter, same_variant::<D>(other)?)
    }

    fn slots_in_use(&self) -> Option<u64> {
        (self.casts.slots_in_use)(&self.filter)
    }

    fn key_limit(&self, promise: Promise) -> f64 {
        let both = self.casts.model.as_ref().zip(self.casts.saved.as_ref());
        both.map_or(f64::INFINITY, |(model, saved)| {
            (model.key_limit)((saved.design)(&self.filter), promise)
        })
    }

    fn clone_any(&self) -> Option<Box<dyn AnyFilter>> {
        let filter = (self.casts.saved.as_ref()?.clone)(&self.filter);
        Some(Box::new(Self { filter, casts: self.casts.clone() }))
    }

    fn as_contents(&self) -> Option<&dyn Contents> {
        Some((self.casts.saved.as_ref()?.contents)(&self.filter))
    }
}
