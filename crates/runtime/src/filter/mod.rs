//! A filter whose variant is chosen at run time.

use std::marker::PhantomData;
use std::time::Duration;

use bloomlab_core::{
    Abilities, Ability, Bytes, Design, Designed, Error, Key, KeyKind, Keyed, Label, Ledger, Result,
    Spec,
};

use crate::catalog::{self, SavedFilter};
use crate::clock::Clock;

/// A filter of any variant, with its hasher, key type and promise.
///
/// ```
/// use bloomlab::prelude::*;
///
/// let mut online = RuntimeFilter::with_fpr("cuckoo", 1_000, 0.01)?;
/// online.insert("alice")?;
/// assert!(online.contains("alice"));
///
/// assert!(online.remove("alice")?);
/// assert!(online.merge(&online.clone()).is_err());
/// # Ok::<(), bloomlab::Error>(())
/// ```
///
/// Its methods are named as those of [`Keyed`] are. One that its variant lacks the ability for is an [`Error::Unable`].
#[derive(Clone, Debug)]
pub struct RuntimeFilter<K = Bytes> {
    filter: Box<dyn SavedFilter>,
    ledger: Ledger,
    variant: &'static str,
    /// If not, it is empty, and takes the type of its first key.
    is_typed: bool,
    clock: Option<Clock>,
    kind: PhantomData<K>,
}

impl<K: KeyKind> RuntimeFilter<K> {
    /// See [`Keyed::insert`].
    pub fn insert(&mut self, key: impl Key<Kind = K>) -> Result<bool> {
        self.insert_hash(self.hash(key))
    }

    /// Whether the key may be present. `false` is certain.
    pub fn contains(&self, key: impl Key<Kind = K>) -> bool {
        self.contains_hash(self.hash(key))
    }

    fn of(filter: Box<dyn SavedFilter>, ledger: Ledger) -> Self {
        let variant = filter.entry_name();
        Self { filter, ledger, variant, is_typed: true, clock: None, kind: PhantomData }
    }

    /// For a filter that has just been built. Unless it `is_typed`, it must be empty.
    pub(crate) fn built(filter: Box<dyn SavedFilter>, ledger: Ledger, is_typed: bool) -> Self {
        Self { is_typed, ..Self::of(filter, ledger) }
    }

    /// The variant's name.
    pub fn variant(&self) -> &'static str {
        self.variant
    }

    /// Its design in full.
    pub fn design(&self) -> Spec {
        self.filter.spec()
    }

    /// Its hash, key type and promised rate.
    #[inline(always)]
    pub fn label(&self) -> &Label {
        self.ledger.label()
    }

    /// The number of keys that its rate was promised for, if one was.
    pub fn capacity(&self) -> Option<u64> {
        self.label().promise.map(|promise| promise.capacity)
    }

    /// How long it holds a key, if it is a window by clock.
    pub fn span(&self) -> Option<Duration> {
        self.design().count("ms", 1..=u64::MAX).ok().flatten().map(Duration::from_millis)
    }

    /// What its variant can do.
    pub fn abilities(&self) -> Abilities {
        self.filter.abilities()
    }

    /// Whether it takes many copies of a key at once.
    pub fn takes_weights(&self) -> bool {
        self.filter.takes_weights()
    }

    /// Fails unless its variant has this ability. A [state](crate::Seen) never removes.
    pub fn require(&self, ability: Ability) -> Result<()> {
        if ability == Ability::Remove && self.label().state.is_some() {
            return Err(Error::IsAState);
        }
        if self.abilities().has(ability) {
            return Ok(());
        }
        Err(Error::Unable { variant: self.variant(), ability })
    }
}

/// Erases the type of one of the catalog's variants, with no copy.
impl<F: Designed + 'static, K: KeyKind> TryFrom<Keyed<F, K>> for RuntimeFilter<K> {
    type Error = Error;

    fn try_from(typed: Keyed<F, K>) -> Result<Self> {
        let (filter, label) = typed.into_parts()?;
        let unlisted = || Error::Mismatch("the catalog has no filter of this type".into());
        let erased =
            catalog::find(F::Design::NAME)?.adopt(Box::new(filter)).ok_or_else(unlisted)?;
        Ok(Self::of(erased.into_saved()?, Ledger::new::<K>(label)?))
    }
}

mod changing;
mod querying;
mod saving;
mod written;

pub use saving::load;
