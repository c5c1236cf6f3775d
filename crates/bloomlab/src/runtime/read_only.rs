//! Any saved filter, for a program that only asks and must be small.

use std::any::Any;
use std::time::Duration;

use bloomlab_core::batch::Feed;

use super::erased::unknown_variant;
use super::hashes::HashesDesign;
use crate::format::Envelope;
use crate::window::WindowFilter;
use crate::{Design, Encode, Expire, Filter, Label, Result, Spec, catalog};

/// Less than [`Filter`], since every method behind `dyn` is linked.
trait Queries: Any + Send + Sync {
    fn one(&self, hash: u64) -> bool;
    fn many(&self, feed: Feed, answers: &mut [bool]);
}

impl<F: Filter + Any + Send + Sync> Queries for F {
    fn one(&self, hash: u64) -> bool {
        self.contains_hash(hash)
    }

    fn many(&self, feed: Feed, answers: &mut [bool]) {
        self.contains_fed(feed, answers);
    }
}

pub(crate) struct Decoder {
    variant: &'static str,
    decode: fn(Envelope) -> Result<Box<dyn Queries>>,
}

impl Decoder {
    pub const fn of<D: Design<Filter: Encode + Send + Sync>>() -> Self {
        Self { variant: D::NAME, decode: |envelope| Ok(Box::new(envelope.decode::<D::Filter>()?)) }
    }
}

/// A filter of any variant that answers by hash, and links none of the code that builds or changes one.
///
/// It is for bindings. The hashes must be by the label's hasher, of keys of the label's type.
#[doc(hidden)]
pub struct ReadOnly {
    pub label: Label,
    pub design: Spec,
    filter: Box<dyn Queries>,
}

impl ReadOnly {
    pub fn decode(envelope: Envelope) -> Result<Self> {
        let (label, design) = (envelope.label, envelope.spec.clone());
        let unlisted = [Decoder::of::<HashesDesign>()];
        match catalog::DECODERS.iter().chain(&unlisted).find(|it| it.variant == design.variant()) {
            Some(decoder) => Ok(Self { label, design, filter: (decoder.decode)(envelope)? }),
            None => Err(unknown_variant(envelope)),
        }
    }

    #[inline]
    pub fn contains_hash(&self, hash: u64) -> bool {
        self.filter.one(hash)
    }

    pub fn contains_fed(&self, feed: Feed, answers: &mut [bool]) {
        self.filter.many(feed, answers);
    }

    /// How long it holds a key, if it is a window by clock.
    pub fn span(&self) -> Option<Duration> {
        super::span_of(&self.design)
    }

    /// Tells a window by clock the time. To any other filter it is nothing.
    pub fn advance(&mut self, now: Duration) {
        if let Some(window) = (&mut *self.filter as &mut dyn Any).downcast_mut::<WindowFilter>() {
            window.advance(now);
        }
    }
}
