//! One line of the catalog.

use std::any::Any;
use std::sync::Arc;

use bloomlab_core::design::unknown_name;
use bloomlab_core::format::Envelope;
use bloomlab_core::{Abilities, Ability, Design, Encode, Model, Request, Result, Spec};

use super::any::{AnyDesign, AnyFilter, SavedFilter};
use super::erased::{EntryBuilder, Variant};

/// [`find`](super::find) in a list of your own.
pub fn find_among<'a>(entries: &'a [Entry], name: &str) -> Result<&'a Entry> {
    let names = || entries.iter().map(Entry::name).collect::<Vec<_>>();
    let found = entries.iter().find(|entry| entry.name() == name);
    found.ok_or_else(|| unknown_name("variant", name, &names()))
}

/// What a variant is for, if another serves as well wherever that is not wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// This ability.
    Ability(Ability),
    /// Being small when it is sent.
    Wire,
    /// Denying a list of known non-members.
    Exclusion,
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
    room_for: fn(u64) -> u64,
    purpose: Option<Purpose>,
    rough_counts: bool,
    scratch_bytes: u64,
    shard: (u64, u64),
    ignores_order: bool,
    variant: Arc<dyn Variant>,
}

impl Entry {
    /// Starts the entry of a design that has a model, and whose filter has a byte form.
    pub fn of<D: Model<Filter: Encode<Design = D> + Clone + Send + Sync>>() -> EntryBuilder<D> {
        Self::prototype().model().encode()
    }

    /// Starts the entry of a design that has neither yet.
    pub fn prototype<D: Design<Filter: Send + Sync>>() -> EntryBuilder<D> {
        EntryBuilder::new()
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

    /// Says what it is for.
    #[must_use]
    pub fn made_for(self, purpose: Purpose) -> Self {
        Self { purpose: Some(purpose), ..self }
    }

    /// What it is for, unless it serves any need that it can meet.
    pub fn purpose(&self) -> Option<Purpose> {
        self.purpose
    }

    /// Other settings that a search should try. See [`Design::alternatives`].
    pub fn alternatives(&self, request: Request) -> Vec<Spec> {
        (self.alternatives)(request)
    }

    /// Whether it removes or counts, and so must be given every copy of a key.
    pub fn keeps_copies(&self) -> bool {
        self.abilities.has(Ability::Remove) || self.abilities.has(Ability::Count)
    }

    /// Whether copies of a key use up its capacity, as they do in a table of slots and in a window.
    pub fn copies_take_room(&self) -> bool {
        self.room_for(2) > 1
    }

    /// See [`Design::ROUGH_COUNTS`].
    pub fn has_rough_counts(&self) -> bool {
        self.rough_counts
    }

    /// The bytes that building from so many gathered hashes takes, beside those and the filter.
    pub(crate) fn scratch_bytes(&self, keys: u64, threads: u64) -> u64 {
        let copies_the_hashes = self.keeps_copies() || !self.ignores_order;
        let each = self.scratch_bytes + if copies_the_hashes { 8 } else { 0 };
        keys.saturating_mul(each).saturating_add(self.shard.0 * keys.min(threads * self.shard.1))
    }

    /// See [`Design::room_for`].
    pub fn room_for(&self, copies: u64) -> u64 {
        (self.room_for)(copies)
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
    pub fn decode(&self, envelope: Envelope) -> Result<Box<dyn SavedFilter>> {
        self.variant.clone().decode(envelope)
    }

    pub(crate) fn adopt(&self, filter: Box<dyn Any>) -> Option<Box<dyn AnyFilter>> {
        self.variant.clone().adopt(filter)
    }
}

impl<D: Design<Filter: Send + Sync>> EntryBuilder<D> {
    /// Finishes the entry with a few words on how the variant works.
    pub fn about(self, summary: &'static str) -> Entry {
        Entry {
            name: D::NAME,
            summary,
            parameters: D::PARAMETERS,
            abilities: self.abilities,
            keyed_type: None,
            purpose: None,
            alternatives: D::alternatives,
            room_for: D::room_for,
            rough_counts: D::ROUGH_COUNTS,
            scratch_bytes: D::SCRATCH_BYTES,
            shard: D::SHARD,
            ignores_order: D::IGNORES_ORDER,
            variant: Arc::new(self),
        }
    }
}
