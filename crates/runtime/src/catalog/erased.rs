//! The type eraser: a design's type behind `dyn`. An ability can be listed only if the type has it.

use std::any::Any;
use std::sync::Arc;

use bloomlab_core::batch::Feed;
use bloomlab_core::format::{Contents, Envelope};
use bloomlab_core::{
    Abilities, Ability, Count, Design, Designed, Encode, Error, Expire, Filter, Insert, Intersect,
    Merge, Model, Prediction, Promise, Promising, Refused, Remove, Request, Result, Spec, Weighted,
};

use super::any::{AnyDesign, AnyFilter, AnyInsert, SavedFilter};

type Cast<F, View> = fn(&F) -> &View;
type CastMut<F, View> = fn(&mut F) -> &mut View;
type Combine<F> = fn(&mut F, &F) -> Result<()>;

struct Modelled<D> {
    predict: fn(&D, u64) -> Prediction,
    key_limit: fn(&D, Promise) -> f64,
}

struct Saved<D: Design> {
    decode: fn(Envelope) -> Result<D::Filter>,
    design: Cast<D::Filter, D>,
    view: Cast<ErasedFilter<D>, dyn SavedFilter>,
    convert: fn(Box<ErasedFilter<D>>) -> Box<dyn SavedFilter>,
}

struct Merged<F> {
    merge: Combine<F>,
    keys_in_union: fn(&F, &F) -> Result<f64>,
}

/// An entry whose abilities are being listed. [`about`](Self::about) finishes it.
#[must_use]
pub struct EntryBuilder<D: Design> {
    pub(super) abilities: Abilities,
    model: Option<Modelled<D>>,
    saved: Option<Saved<D>>,
    insert: Option<CastMut<ErasedFilter<D>, dyn AnyInsert>>,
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
            design: Designed::design,
            view: |filter| filter,
            convert: |filter| filter,
        };
        Self { saved: Some(saved), ..self }
    }

    /// It takes inserts.
    pub fn insert(self) -> Self
    where
        D::Filter: Insert,
    {
        Self { insert: Some(|filter| filter), ..self.with(Ability::Insert) }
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

    /// [`Variant::decode`], which a program can call without linking what sizes and builds.
    pub(super) fn load(self: Arc<Self>, envelope: Envelope) -> Result<Box<dyn SavedFilter>> {
        let decode = self.saved.as_ref().ok_or_else(unsaved::<D>)?.decode;
        self.erase(decode(envelope)?).into_saved()
    }

    fn erase(self: &Arc<Self>, filter: D::Filter) -> Box<ErasedFilter<D>> {
        Box::new(ErasedFilter { filter, casts: self.clone() })
    }
}

pub(super) trait Variant: Send + Sync {
    fn fit(self: Arc<Self>, spec: &Spec, request: Request) -> Result<Box<dyn AnyDesign>>;
    fn decode(self: Arc<Self>, envelope: Envelope) -> Result<Box<dyn SavedFilter>>;
    /// Erases a filter, if it is of this variant's type.
    fn adopt(self: Arc<Self>, filter: Box<dyn Any>) -> Option<Box<dyn AnyFilter>>;
}

impl<D: Design<Filter: Send + Sync>> Variant for EntryBuilder<D> {
    fn fit(self: Arc<Self>, spec: &Spec, request: Request) -> Result<Box<dyn AnyDesign>> {
        Ok(Box::new(ErasedDesign { design: D::fit_checked(spec, request)?, casts: self }))
    }

    fn decode(self: Arc<Self>, envelope: Envelope) -> Result<Box<dyn SavedFilter>> {
        self.load(envelope)
    }

    fn adopt(self: Arc<Self>, filter: Box<dyn Any>) -> Option<Box<dyn AnyFilter>> {
        Some(self.erase(*filter.downcast().ok()?))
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

    fn surely_holds(&self, keys: u64) -> bool {
        self.design.surely_holds(keys)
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
        Ok(self.casts.erase(self.design.build_unordered(hashes, threads)?))
    }

    fn build_counted(&self, counts: &[(u64, u64)]) -> Result<Box<dyn AnyFilter>> {
        Ok(self.casts.erase(self.design.build_counted(counts)?))
    }

    fn build(&self, hashes: &[u64]) -> Result<Box<dyn AnyFilter>> {
        Ok(self.casts.erase(self.design.build(hashes)?))
    }
}

struct ErasedFilter<D: Design> {
    filter: D::Filter,
    casts: Arc<EntryBuilder<D>>,
}

fn unable<D: Design>(ability: Ability) -> Error {
    Error::Unable { variant: D::NAME, ability }
}

fn unsaved<D: Design>() -> Error {
    Error::Mismatch(format!("{} has no byte form yet", D::NAME))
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
        Some(self.casts.insert?(self))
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

    fn contents(&self) -> Option<Contents<'_>> {
        Some((self.casts.saved.as_ref()?.view)(self).saved_contents())
    }

    fn into_saved(self: Box<Self>) -> Result<Box<dyn SavedFilter>> {
        let convert = self.casts.saved.as_ref().ok_or_else(unsaved::<D>)?.convert;
        Ok(convert(self))
    }
}

/// Without a model and a byte form there is no limit.
impl<D: Design> Promising for ErasedFilter<D> {
    fn key_limit(&self, promise: Promise) -> f64 {
        match (&self.casts.model, &self.casts.saved) {
            (Some(model), Some(saved)) => (model.key_limit)((saved.design)(&self.filter), promise),
            _ => f64::INFINITY,
        }
    }
}

impl<D: Design<Filter: Encode + Clone + Send + Sync>> SavedFilter for ErasedFilter<D> {
    fn spec(&self) -> Spec {
        self.filter.design().spec()
    }

    fn saved_contents(&self) -> Contents<'_> {
        Contents::of(&self.filter)
    }

    fn clone_any(&self) -> Box<dyn SavedFilter> {
        self.casts.erase(self.filter.clone())
    }
}

impl<D: Design<Filter: Insert>> Insert for ErasedFilter<D> {
    type Error = Error;

    fn insert_hash(&mut self, hash: u64) -> Result<()> {
        self.insert_new_hash(hash).map(drop)
    }

    fn insert_hashes(&mut self, hashes: &[u64]) -> Result<(), Refused> {
        self.filter.insert_hashes(hashes).map_err(|refused| refused.after(0))
    }

    fn insert_fed(&mut self, count: usize, feed: Feed) -> Result<(), Refused> {
        self.filter.insert_fed(count, feed).map_err(|refused| refused.after(0))
    }

    fn insert_new_hash(&mut self, hash: u64) -> Result<bool> {
        self.filter.insert_new_hash(hash).map_err(Into::into)
    }

    fn insert_new_hashes(&mut self, hashes: &[u64], new: &mut [bool]) -> Result<(), Refused> {
        self.filter.insert_new_hashes(hashes, new).map_err(|refused| refused.after(0))
    }

    fn ignores_repeats(&self) -> bool {
        self.filter.ignores_repeats()
    }

    fn clear(&mut self) {
        self.filter.clear();
    }

    fn slots_in_use(&self) -> Option<u64> {
        self.filter.slots_in_use()
    }

    fn is_overfull(&self) -> bool {
        self.filter.is_overfull()
    }
}
