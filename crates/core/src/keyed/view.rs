//! A filter that is queried in bytes which the caller owns.

use std::marker::PhantomData;

use super::Keyed;
use crate::format::Envelope;
use crate::{Bytes, Count, InPlace, Key, KeyKind, Label, Result};

/// A saved filter, queried where it lies: in a block from a cache, say, or in `include_bytes!`.
///
/// ```
/// use bloomlab::prelude::*;
///
/// let block = StandardBloom::from_keys(["alice", "bob"], 0.01)?.to_bytes();
/// let known = StandardBloom::view(&block)?;
/// assert!(known.contains("alice"));
/// # Ok::<(), bloomlab::Error>(())
/// ```
///
/// It cannot outlive the bytes:
///
/// ```compile_fail,E0505
/// # use bloomlab::prelude::*;
/// let block = StandardBloom::from_keys(["alice"], 0.01).unwrap().to_bytes();
/// let known = StandardBloom::view(&block).unwrap();
/// drop(block);
/// known.contains("alice");
/// ```
#[derive(Debug)]
pub struct View<'a, F, K = Bytes> {
    /// Its tables lie in the bytes, so it is never handed out, not even by reference.
    filter: F,
    label: Label,
    borrow: PhantomData<(&'a [u8], K)>,
}

impl<F: InPlace, K: KeyKind> Keyed<F, K> {
    /// Opens a saved filter with no copy of its tables. The bytes must be just those of one filter, and
    /// may lie at any address. It reads them all once, and fails as [`from_bytes`](Self::from_bytes) does.
    pub fn view(bytes: &[u8]) -> Result<View<'_, F, K>> {
        View::new(bytes, true)
    }

    /// [`view`](Self::view) without the checksums, for bytes that have one of their own.
    ///
    /// Any bytes are safe to give it, but damaged ones **can deny members**.
    #[inline]
    pub fn view_unverified(bytes: &[u8]) -> Result<View<'_, F, K>> {
        View::new(bytes, false)
    }
}

impl<'a, F: InPlace, K: KeyKind> View<'a, F, K> {
    #[inline(always)]
    fn new(bytes: &'a [u8], checks_sums: bool) -> Result<Self> {
        // SAFETY: an `InPlace` filter keeps the tables to itself, and changes them only through `&mut`.
        // The view borrows the bytes, and never gives that.
        #[allow(unsafe_code)]
        let envelope = unsafe { Envelope::lending(bytes, checks_sums) }?;
        let label = envelope.label;
        Ok(Self { filter: envelope.decode()?, label: label.for_kind::<K>()?, borrow: PhantomData })
    }

    /// Whether the key may be present. `false` is certain.
    #[inline(always)]
    pub fn contains(&self, key: impl Key<Kind = K>) -> bool {
        self.filter.contains_hash(self.hash(key))
    }

    /// [`contains`](Self::contains) for each key, several times faster than one by one.
    pub fn contains_batch<Q: Key<Kind = K>>(&self, keys: &[Q]) -> Vec<bool> {
        let mut answers = vec![false; keys.len()];
        self.filter.contains_fed(&self.label.hasher.feed(keys), &mut answers);
        answers
    }

    /// See [`Keyed::hash`]. One hash can be asked of many views, if their hashers are the same.
    #[inline(always)]
    pub fn hash(&self, key: impl Key<Kind = K>) -> u64 {
        self.label.hasher.hash(key)
    }

    /// [`contains`](Self::contains), by a key's [`hash`](Self::hash).
    #[inline(always)]
    pub fn contains_hash(&self, hash: u64) -> bool {
        self.filter.contains_hash(hash)
    }

    /// See [`Keyed::contains_hashes`].
    pub fn contains_hashes(&self, hashes: &[u64], answers: &mut [bool]) {
        self.filter.contains_hashes(hashes, answers);
    }

    /// See [`Keyed::count`].
    pub fn count(&self, key: impl Key<Kind = K>) -> u64
    where
        F: Count,
    {
        self.filter.count_hash(self.hash(key))
    }

    /// Its hash, key type and promised rate.
    pub fn label(&self) -> &Label {
        &self.label
    }
}
