//! Making a filter: empty, from all its keys, or from its parts.

use std::marker::PhantomData;

use super::Keyed;
use crate::hashing::{has_repeats, sorted_hashes};
use crate::{
    Design, Designed, Filter, Insert, Key, KeyHasher, Kind, Label, Ledger, Model, Promise, Request,
    Result,
};

impl<F: Designed<Design: Model> + Insert, K: Kind> Keyed<F, K> {
    /// [`with_fpr`](Self::with_fpr), with another hash or seed.
    pub fn with_fpr_and_hasher(capacity: u64, fpr: f64, hasher: KeyHasher) -> Result<Self> {
        let promise = Promise { capacity: capacity.max(1), fpr };
        let label = Label::new(hasher, K::KEY_TYPE, Some(promise));
        Self::empty_labelled(&F::Design::for_fpr(capacity, fpr)?, label)
    }

    /// An empty filter with the lowest rate that this much memory allows at `capacity` keys. It
    /// promises no rate, and so may be overfilled.
    pub fn with_bits_per_key(capacity: u64, bits_per_key: f64) -> Result<Self> {
        Self::empty(&F::Design::for_bits_per_key(capacity, bits_per_key)?, KeyHasher::default())
    }

    /// An empty filter of a given design. It promises no rate, and so may be overfilled.
    pub fn empty(design: &F::Design, hasher: KeyHasher) -> Result<Self> {
        Self::empty_labelled(design, Label::new(hasher, K::KEY_TYPE, None))
    }

    /// An empty filter with the design and the [`label`](Self::label) of another, which saves sizing it again.
    pub fn empty_labelled(design: &F::Design, label: Label) -> Result<Self> {
        let mut empty = Self::from_parts(design.build(&[])?, label)?;
        empty.ledger.emptied();
        Ok(empty)
    }
}

impl<F: Designed<Design: Model>, K: Kind> Keyed<F, K> {
    /// A filter of these keys at a rate of `fpr` or better, with no room for more.
    ///
    /// A variant that removes or counts keeps every copy of a key. A window takes them in order, each
    /// as an insert. To the others, repeats are nothing.
    pub fn from_keys(keys: impl IntoIterator<Item: Key<Kind = K>>, fpr: f64) -> Result<Self> {
        Self::from_hashes(KeyHasher::default().hash_all(keys)?, fpr, 1)
    }

    /// [`from_keys`](Self::from_keys) on up to so many threads. The filter is the same.
    pub fn par_from_keys<Q: Key<Kind = K> + Sync>(
        keys: &[Q],
        fpr: f64,
        threads: usize,
    ) -> Result<Self> {
        Self::from_hashes(KeyHasher::default().hash_slice(keys, threads)?, fpr, threads)
    }

    fn from_hashes(mut hashes: Vec<u64>, fpr: f64, threads: usize) -> Result<Self> {
        let repeats = !F::Design::FORGETS && has_repeats(&mut hashes, threads)?;
        if repeats {
            hashes = sorted_hashes(&hashes)?;
        }
        let counts = || hashes.chunk_by(u64::eq).map(|run| (run[0], run.len() as u64));
        let room = || counts().map(|(_, copies)| F::Design::room_for(copies)).sum();
        let capacity = if repeats { room() } else { hashes.len().max(1) as u64 };
        let design = F::Design::for_fpr(capacity, fpr)?;
        let filter = match (repeats, F::Design::FORGETS) {
            (true, _) => design.build_counted(&Vec::from_iter(counts()))?,
            (_, true) => design.build(&hashes)?,
            _ => design.build_unordered(&mut hashes, threads)?,
        };
        let (hasher, promise) = (KeyHasher::default(), Some(Promise { capacity, fpr }));
        Self::from_parts(filter, Label::new(hasher, K::KEY_TYPE, promise))
    }

    /// A filter of a given design that holds these keys, and promises no rate. Repeats count as in
    /// [`from_keys`](Self::from_keys).
    pub fn build(
        design: &F::Design,
        hasher: KeyHasher,
        keys: impl IntoIterator<Item: Key<Kind = K>>,
    ) -> Result<Self> {
        let filter = design.build_spending(&mut hasher.hash_all(keys)?, 1)?;
        Self::from_parts(filter, Label::new(hasher, K::KEY_TYPE, None))
    }

    /// [`build`](Self::build) on up to so many threads. The filter is the same.
    pub fn par_build<Q: Key<Kind = K> + Sync>(
        design: &F::Design,
        hasher: KeyHasher,
        keys: &[Q],
        threads: usize,
    ) -> Result<Self> {
        let filter = design.build_spending(&mut hasher.hash_slice(keys, threads)?, threads)?;
        Self::from_parts(filter, Label::new(hasher, K::KEY_TYPE, None))
    }

    /// This filter, promising a rate of `fpr` for `capacity` keys. Its design must give that.
    pub fn promising(self, capacity: u64, fpr: f64) -> Result<Self> {
        F::Design::sized(&self.filter.design().spec(), Request::fpr(capacity, fpr)?)?;
        let promise = Promise { capacity: capacity.max(1), fpr };
        let keys = self.filter.estimated_keys();
        if keys > self.filter.design().key_limit(promise) {
            return Err(promise.merge_refusal(keys));
        }
        let (filter, label) = self.into_parts()?;
        Self::from_parts(filter, Label { promise: Some(promise), ..label })
    }
}

impl<F: Filter, K: Kind> Keyed<F, K> {
    /// Joins a filter to the label of the keys in it. The label's keys must be of the kind `K`.
    pub fn from_parts(filter: F, label: Label) -> Result<Self> {
        Ok(Self { filter, ledger: Ledger::new::<K>(label)?, kind: PhantomData })
    }

    /// The filter on hashes, and its label. A mapped filter is [verified](Self::verify) first.
    pub fn into_parts(self) -> Result<(F, Label)> {
        self.verify()?;
        Ok((self.filter, *self.ledger.label()))
    }
}
