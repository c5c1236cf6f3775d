//! A filter whose variant is chosen at run time.

mod erased;
mod fed;
mod gathered;
mod hashes;
mod lists;
mod read_only;
mod recipe;
mod seen;
mod value;

use std::ops::Deref;
use std::time::Duration;

use bloomlab_core::batch;
use bloomlab_core::format::Envelope;
pub use erased::Erased;
pub use gathered::Gathered;
pub(crate) use read_only::Decoder;
pub use read_only::ReadOnly;
pub use recipe::Recipe;
pub use seen::{Loss, Seen, Window};
pub use value::Value;

use crate::catalog::{self, Entry, Target};
use crate::{Abilities, Ability, Bytes, Error, Key, KeyKind, Keyed, Refused, Result, Spec};

/// Loads a saved filter of any variant.
///
/// The kind of key is inferred from its use, and must be the kind that was saved.
pub fn load<K: KeyKind>(bytes: &[u8]) -> Result<RuntimeFilter<K>> {
    RuntimeFilter::from_bytes(bytes)
}

fn span_of(design: &Spec) -> Option<Duration> {
    design.count("ms", 1..=u64::MAX).ok().flatten().map(Duration::from_millis)
}

fn one_at_a_time() -> Error {
    let refusal =
        "this takes one copy of a key at a time, and not weights; list a key once for each copy";
    Error::Invalid(refusal.into())
}

/// Any variant, with its hasher, key type and promise.
///
/// It has the methods of [`Keyed`], through which it is queried, measured and saved. A call that its
/// variant lacks the ability for is an [`Error::Unable`].
///
/// ```
/// use bloomlab::RuntimeFilter;
///
/// let mut online = RuntimeFilter::with_fpr("cuckoo", 1_000, 0.01)?;
/// assert!(online.insert("alice")? && online.remove("alice")?);
/// assert!(online.merge(&online.clone()).is_err());
/// # Ok::<(), bloomlab::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct RuntimeFilter<K = Bytes>(Keyed<Erased, K>);

impl<K: KeyKind> RuntimeFilter<K> {
    /// An empty filter of a variant, or of a design with some parameters fixed. It has room for
    /// `capacity` keys, and keeps a rate of `fpr` or returns an error. [`Recipe`] has more choices.
    pub fn with_fpr(design: &str, capacity: u64, fpr: f64) -> Result<Self> {
        Recipe::new(design, Target::Fpr(fpr))?.empty(capacity)
    }

    /// A filter of these keys at a rate of `fpr` or better. See [`Keyed::from_keys`].
    pub fn from_keys(
        design: &str,
        keys: impl IntoIterator<Item: Key<Kind = K>>,
        fpr: f64,
    ) -> Result<Self> {
        let recipe = Recipe::new(design, Target::Fpr(fpr))?;
        let mut gathered = recipe.gather();
        let mut hashes = keys.into_iter().map(|key| recipe.hasher.hash(key)).peekable();
        while hashes.peek().is_some() {
            let chunk = Vec::from_iter(hashes.by_ref().take(batch::CHUNK));
            gathered.add_fed(chunk.len(), &batch::ready(&chunk), &[])?;
        }
        recipe.build(gathered)
    }

    /// See [`Keyed::from_bytes`].
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Keyed::from_bytes(bytes).map(Self)
    }

    /// See [`Keyed::read_from`].
    pub fn read_from(source: impl std::io::Read) -> Result<Self> {
        Keyed::read_from(source).map(Self)
    }

    /// See [`Keyed::open`].
    #[cfg(feature = "files")]
    pub fn open(path: impl AsRef<std::path::Path>) -> std::io::Result<Self> {
        Keyed::open(path).map(Self)
    }

    /// See [`Keyed::map`].
    ///
    /// # Safety
    /// Nothing may write to or shorten the file while the filter lives.
    #[cfg(feature = "mapping")]
    #[allow(unsafe_code)]
    pub unsafe fn map(path: impl AsRef<std::path::Path>) -> std::io::Result<Self> {
        // SAFETY: the caller vouches for the file.
        unsafe { Keyed::map(path) }.map(Self)
    }

    /// Decodes a saved filter of one of these variants, which need not be the catalog's.
    pub fn decode_among(envelope: Envelope, entries: &[Entry]) -> Result<Self> {
        let label = envelope.label;
        Keyed::from_parts(Erased::decode_among(envelope, entries)?, label).map(Self)
    }

    /// The variant's name.
    pub fn variant(&self) -> &'static str {
        self.0.any().entry_name()
    }

    /// Its design in full.
    pub fn design(&self) -> Spec {
        crate::format::Contents::spec(&*self.0)
    }

    /// How long it holds a key, if it is a window by clock.
    pub fn span(&self) -> Option<Duration> {
        span_of(&self.design())
    }

    /// What its variant can do.
    pub fn abilities(&self) -> Abilities {
        self.0.any().abilities()
    }

    /// Fails unless its variant has this ability. A [state](Seen) never removes.
    pub fn require(&self, ability: Ability) -> Result<()> {
        if ability == Ability::Remove && self.label().state.is_some() {
            return Err(Error::IsAState);
        }
        if self.abilities().has(ability) {
            return Ok(());
        }
        Err(Error::Unable { variant: self.variant(), ability })
    }

    fn able(&mut self, ability: Ability) -> Result<&mut Keyed<Erased, K>> {
        self.require(ability).map(|()| &mut self.0)
    }

    /// See [`Keyed::insert`].
    pub fn insert(&mut self, key: impl Key<Kind = K>) -> Result<bool> {
        self.able(Ability::Insert)?.insert(key)
    }

    /// See [`Keyed::insert_batch`].
    pub fn insert_batch<Q: Key<Kind = K>>(&mut self, keys: &[Q]) -> Result<(), Refused> {
        self.able(Ability::Insert)?.insert_batch(keys)
    }

    /// See [`Keyed::insert_batch_into`].
    pub fn insert_batch_into<Q: Key<Kind = K>>(
        &mut self,
        keys: &[Q],
        new: &mut [bool],
    ) -> Result<(), Refused> {
        self.able(Ability::Insert)?.insert_batch_into(keys, new)
    }

    /// See [`Keyed::insert_if_absent`], and its warning about removal.
    pub fn insert_if_absent(&mut self, key: impl Key<Kind = K>) -> Result<bool> {
        self.able(Ability::Insert)?.insert_if_absent(key)
    }

    /// See [`Keyed::extend`].
    pub fn extend(&mut self, keys: impl IntoIterator<Item: Key<Kind = K>>) -> Result<(), Refused> {
        self.able(Ability::Insert)?.extend(keys)
    }

    /// See [`Keyed::add`]. It is for the variants that count in counters, and take inserts.
    pub fn add(&mut self, key: impl Key<Kind = K>, weight: u64) -> Result<bool> {
        self.require(Ability::Count).and(self.require(Ability::Insert))?;
        if self.takes_weights() { self.0.add(key, weight) } else { Err(one_at_a_time()) }
    }

    /// Whether it takes many copies of a key at once.
    pub fn takes_weights(&self) -> bool {
        self.0.any().takes_weights()
    }

    /// See [`Keyed::advance`].
    pub fn advance(&mut self, now: Duration) -> Result<()> {
        self.able(Ability::Expire).map(|filter| filter.advance(now))
    }

    /// See [`Keyed::clear`].
    pub fn clear(&mut self) -> Result<()> {
        self.able(Ability::Insert).map(Keyed::clear)
    }

    /// See [`Keyed::remove`], and its warning.
    pub fn remove(&mut self, key: impl Key<Kind = K>) -> Result<bool> {
        Ok(self.able(Ability::Remove)?.remove(key))
    }

    /// See [`Keyed::remove_batch`].
    pub fn remove_batch<Q: Key<Kind = K>>(&mut self, keys: &[Q]) -> Result<usize> {
        Ok(self.able(Ability::Remove)?.remove_batch(keys))
    }

    /// See [`Keyed::count`].
    pub fn count(&self, key: impl Key<Kind = K>) -> Result<u64> {
        self.require(Ability::Count).map(|()| self.0.count(key))
    }

    /// See [`Keyed::count_batch`].
    pub fn count_batch<Q: Key<Kind = K>>(&self, keys: &[Q]) -> Result<Vec<u64>> {
        self.require(Ability::Count).map(|()| self.0.count_batch(keys))
    }

    /// See [`Keyed::count_batch_into`].
    pub fn count_batch_into<Q: Key<Kind = K>>(&self, keys: &[Q], counts: &mut [u64]) -> Result<()> {
        self.require(Ability::Count).map(|()| self.0.count_batch_into(keys, counts))
    }

    /// See [`Keyed::merge`].
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.able(Ability::Merge)?.merge(&other.0)
    }

    /// See [`Keyed::intersect`].
    pub fn intersect(&mut self, other: &Self) -> Result<()> {
        self.able(Ability::Intersect)?.intersect(&other.0)
    }
}

impl<K> Deref for RuntimeFilter<K> {
    type Target = Keyed<Erased, K>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl bloomlab_core::Decode for Erased {
    fn decode(envelope: Envelope) -> Result<Self> {
        Self::decode_among(envelope, catalog::entries())
    }
}

#[cfg(feature = "serde")]
impl<K> serde::Serialize for RuntimeFilter<K> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

#[cfg(feature = "serde")]
impl<'de, K: KeyKind> serde::Deserialize<'de> for RuntimeFilter<K> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Keyed::deserialize(deserializer).map(Self)
    }
}
