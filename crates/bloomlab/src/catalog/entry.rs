//! How a design's type becomes a catalog entry. An ability can be listed only if the type has it.

use std::any::Any;
use std::sync::Arc;

use super::{AnyDesign, AnyFilter, AnyInsert, AnyIntersect, AnyMerge};
use crate::batch::Feed;
use crate::format::{Contents, Envelope};
use crate::{
    Count, Design, Encode, Error, Filter, Insert, Intersect, Merge, Model, Prediction, Remove,
    Request, Result, Spec, Weighted,
};

/// What a variant can do beyond answering queries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Abilities {
    /// It takes keys after it is built.
    pub insert: bool,
    /// It removes keys.
    pub remove: bool,
    /// It estimates counts.
    pub count: bool,
    /// Two filters combine into their union.
    pub merge: bool,
    /// Two filters combine into their intersection.
    pub intersect: bool,
    /// It takes inserts past its capacity with the rate kept.
    pub grow: bool,
}

impl Abilities {
    /// Whether it has the ability of this name.
    pub fn has(self, ability: &str) -> bool {
        self.list().contains(&(ability, true))
    }

    /// Each ability by name, with whether the variant has it.
    pub fn list(self) -> [(&'static str, bool); 6] {
        let Self { insert, remove, count, merge, intersect, grow } = self;
        [
            ("insert", insert),
            ("remove", remove),
            ("count", count),
            ("merge", merge),
            ("intersect", intersect),
            ("grow", grow),
        ]
    }
}

/// The names of those that it has, with spaces between.
impl std::fmt::Display for Abilities {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let names = self.list().into_iter().filter(|&(_, has)| has).map(|(name, _)| name);
        out.write_str(&names.collect::<Vec<_>>().join(" "))
    }
}

/// One variant: it sizes designs and decodes saved filters.
#[derive(Clone)]
pub struct Entry {
    name: &'static str,
    summary: &'static str,
    parameters: &'static [&'static str],
    abilities: Abilities,
    keyed_type: Option<&'static str>,
    alternatives: fn(Request) -> Vec<Spec>,
    variant: Arc<dyn Variant>,
}

impl Entry {
    /// Starts the entry of a design that has a model, and whose filter has a byte form.
    pub fn of<D: Model<Filter: Encode<Design = D> + Send + Sync>>() -> EntryBuilder<D> {
        Self::prototype().model().encode()
    }

    /// Starts the entry of a design that has neither yet.
    pub fn prototype<D: Design<Filter: Send + Sync>>() -> EntryBuilder<D> {
        EntryBuilder {
            predict: None,
            decode: None,
            contents: None,
            insert: None,
            remove: None,
            count: None,
            weighted: None,
            merge: None,
            intersect: None,
            grows: false,
        }
    }

    /// The variant's name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// A few words on how it works.
    pub fn summary(&self) -> &'static str {
        self.summary
    }

    /// The parameters of its text form.
    pub fn parameters(&self) -> &'static [&'static str] {
        self.parameters
    }

    /// What it can do.
    pub fn abilities(&self) -> Abilities {
        self.abilities
    }

    /// Names the type that programs use, as the prelude has it.
    #[must_use]
    pub fn typed(self, keyed_type: &'static str) -> Self {
        Self { keyed_type: Some(keyed_type), ..self }
    }

    /// The name of the type that programs use, if it is in the prelude.
    pub fn keyed_type(&self) -> Option<&'static str> {
        self.keyed_type
    }

    /// Other settings that a search should try. See [`Design::alternatives`].
    pub fn alternatives(&self, request: Request) -> Vec<Spec> {
        (self.alternatives)(request)
    }

    /// The design that keeps the parameters in `spec` and best serves the request, met or not.
    pub fn fit(&self, spec: &Spec, request: Request) -> Result<Box<dyn AnyDesign>> {
        self.variant.clone().fit(spec, request)
    }

    /// The design that keeps the parameters in `spec` and meets the request, or why there is none.
    pub fn sized(&self, spec: &Spec, request: Request) -> Result<Box<dyn AnyDesign>> {
        let (design, keys) = (self.fit(spec, request)?, request.keys());
        request.check(&design.spec(), design.predict(keys).map(|it| it.fpr), design.bits(keys))?;
        Ok(design)
    }

    /// The smallest design that holds `keys` keys at a rate of `fpr` or better.
    pub fn for_fpr(&self, keys: u64, fpr: f64) -> Result<Box<dyn AnyDesign>> {
        self.sized(&Spec::new(self.name), Request::fpr(keys, fpr)?)
    }

    /// Decodes a saved filter of this variant.
    pub fn decode(&self, envelope: &Envelope) -> Result<Box<dyn AnyFilter>> {
        self.variant.clone().decode(envelope)
    }
}

type Cast<F, Ability> = Option<fn(&F) -> &Ability>;
type CastMut<F, Ability> = Option<fn(&mut F) -> &mut Ability>;
type Decode<F> = Option<fn(&Envelope) -> Result<F>>;

/// An entry whose abilities are being listed. [`about`](Self::about) finishes it.
#[must_use]
pub struct EntryBuilder<D: Design> {
    predict: Option<fn(&D, u64) -> Prediction>,
    decode: Decode<D::Filter>,
    contents: Cast<D::Filter, dyn Contents>,
    insert: CastMut<D::Filter, dyn AnyInsert>,
    remove: CastMut<D::Filter, dyn Remove>,
    count: Cast<D::Filter, dyn Count>,
    weighted: CastMut<D::Filter, dyn Weighted>,
    merge: CastMut<D::Filter, dyn AnyMerge>,
    intersect: CastMut<D::Filter, dyn AnyIntersect>,
    grows: bool,
}

impl<D: Design<Filter: Send + Sync>> EntryBuilder<D> {
    /// It has a formula for its rate.
    pub fn model(self) -> Self
    where
        D: Model,
    {
        Self { predict: Some(D::predict), ..self }
    }

    /// It has a byte form.
    pub fn encode(self) -> Self
    where
        D::Filter: Encode,
    {
        Self { decode: Some(|envelope| envelope.decode()), contents: Some(|filter| filter), ..self }
    }

    /// It takes inserts.
    pub fn insert(self) -> Self
    where
        D::Filter: Insert,
    {
        Self { insert: Some(|filter| filter), ..self }
    }

    /// It takes inserts, even past its capacity, with the rate kept.
    pub fn grow(self) -> Self
    where
        D::Filter: Insert,
    {
        Self { grows: true, ..self.insert() }
    }

    /// It removes keys.
    pub fn remove(self) -> Self
    where
        D::Filter: Remove,
    {
        Self { remove: Some(|filter| filter), ..self }
    }

    /// It counts.
    pub fn count(self) -> Self
    where
        D::Filter: Count,
    {
        Self { count: Some(|filter| filter), ..self }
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
        Self { merge: Some(|filter| filter), ..self }
    }

    /// It has intersection.
    pub fn intersect(self) -> Self
    where
        D::Filter: Intersect,
    {
        Self { intersect: Some(|filter| filter), ..self }
    }

    /// Finishes the entry with a few words on how the variant works.
    pub fn about(self, summary: &'static str) -> Entry {
        let abilities = Abilities {
            insert: self.insert.is_some(),
            remove: self.remove.is_some(),
            count: self.count.is_some(),
            merge: self.merge.is_some(),
            intersect: self.intersect.is_some(),
            grow: self.grows,
        };
        Entry {
            name: D::NAME,
            summary,
            parameters: D::PARAMETERS,
            abilities,
            keyed_type: None,
            alternatives: D::alternatives,
            variant: Arc::new(self),
        }
    }
}

trait Variant: Send + Sync {
    fn fit(self: Arc<Self>, spec: &Spec, request: Request) -> Result<Box<dyn AnyDesign>>;
    fn decode(self: Arc<Self>, envelope: &Envelope) -> Result<Box<dyn AnyFilter>>;
}

impl<D: Design<Filter: Send + Sync>> Variant for EntryBuilder<D> {
    fn fit(self: Arc<Self>, spec: &Spec, request: Request) -> Result<Box<dyn AnyDesign>> {
        Ok(Box::new(ErasedDesign { design: D::fit_checked(spec, request)?, casts: self }))
    }

    fn decode(self: Arc<Self>, envelope: &Envelope) -> Result<Box<dyn AnyFilter>> {
        let missing = || Error::Mismatch(format!("{} has no byte form", D::NAME));
        let filter = self.decode.ok_or_else(missing)?(envelope)?;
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

    fn wire_bits(&self, keys: u64) -> Option<u64> {
        self.casts.contents.map(|_| self.design.wire_bits(keys))
    }

    fn predict(&self, keys: u64) -> Option<Prediction> {
        self.casts.predict.map(|predict| predict(&self.design, keys))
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

    fn as_merge(&mut self) -> Option<&mut dyn AnyMerge> {
        Some(self.casts.merge?(&mut self.filter))
    }

    fn as_intersect(&mut self) -> Option<&mut dyn AnyIntersect> {
        Some(self.casts.intersect?(&mut self.filter))
    }

    fn as_contents(&self) -> Option<&dyn Contents> {
        Some(self.casts.contents?(&self.filter))
    }
}
