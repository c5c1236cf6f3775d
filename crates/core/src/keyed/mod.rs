//! A filter joined to the hash that feeds it, and to its promise.
//!
//! The methods are documented in the order in which they are written, so the usual ones come first.

use std::marker::PhantomData;
use std::ops::Deref;

use crate::{
    Bytes, Designed, Filter, Insert, Key, KeyHasher, Kind, Ledger, Model, Promising, Result,
};

/// A filter `F` that takes keys of the kind `K`. It has each method whose ability `F` has.
///
/// ```
/// use bloomlab::prelude::*;
///
/// let mut seen = StandardBloom::with_fpr(1_000, 0.01)?;
/// seen.insert("alice")?;
/// assert!(seen.contains("alice"));
/// # Ok::<(), bloomlab::Error>(())
/// ```
///
/// The kind is inferred from the keys, and one filter cannot take two:
///
/// ```compile_fail,E0271
/// let mut seen = bloomlab::StandardBloom::with_fpr(100, 0.01).unwrap();
/// seen.insert(5);
/// seen.contains("5");
/// ```
///
/// It dereferences to `F`, to read what is particular to a variant.
#[derive(Clone, Debug)]
pub struct Keyed<F, K = Bytes> {
    pub(crate) filter: F,
    pub(crate) ledger: Ledger,
    kind: PhantomData<K>,
}

impl<F: Designed<Design: Model> + Insert, K: Kind> Keyed<F, K> {
    /// An empty filter with room for `capacity` keys. It keeps a rate of `fpr`, or returns an error.
    pub fn with_fpr(capacity: u64, fpr: f64) -> Result<Self> {
        Self::with_fpr_and_hasher(capacity, fpr, KeyHasher::default())
    }
}

impl<F: Insert + Promising, K: Kind> Keyed<F, K> {
    /// Adds a key, and returns whether it was new: whether it tested absent before.
    ///
    /// # Errors
    /// [`Overfull`](crate::Error::Overfull) if a Bloom filter has passed its promise. The key is stored
    /// all the same, so ignoring that never denies a member, and the error says whether it was new. After
    /// any other error, no answer has changed.
    #[inline(always)]
    pub fn insert(&mut self, key: impl Key<Kind = K>) -> Result<bool> {
        self.insert_hash(self.hash(key))
    }
}

impl<F: Filter, K: Kind> Keyed<F, K> {
    /// Whether the key may be present. `false` is certain.
    #[inline(always)]
    pub fn contains(&self, key: impl Key<Kind = K>) -> bool {
        self.filter.contains_hash(self.hash(key))
    }
}

mod building;
mod changing;
mod querying;
mod saving;
mod view;

pub use view::View;

impl<F: PartialEq, K> PartialEq for Keyed<F, K> {
    fn eq(&self, other: &Self) -> bool {
        self.ledger.label() == other.ledger.label() && self.filter == other.filter
    }
}

impl<F, K> Deref for Keyed<F, K> {
    type Target = F;

    fn deref(&self) -> &F {
        &self.filter
    }
}
