//! Making a filter from all its keys.

use super::Keyed;
use crate::hashing::{has_repeats, sorted_hashes};
use crate::{Design, Designed, Key, KeyHasher, KeyKind, Label, Model, Promise, Result};

impl<F: Designed<Design: Model>, K: KeyKind> Keyed<F, K> {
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
        Self::from_parts(filter, Label::new(hasher, K::TYPE, promise))
    }

    /// A filter of a given design that holds these keys, and promises no rate. Repeats count as in
    /// [`from_keys`](Self::from_keys).
    pub fn build(
        design: &F::Design,
        hasher: KeyHasher,
        keys: impl IntoIterator<Item: Key<Kind = K>>,
    ) -> Result<Self> {
        let filter = design.build_spending(&mut hasher.hash_all(keys)?, 1)?;
        Self::from_parts(filter, Label::new(hasher, K::TYPE, None))
    }

    /// [`build`](Self::build) on up to so many threads. The filter is the same.
    pub fn par_build<Q: Key<Kind = K> + Sync>(
        design: &F::Design,
        hasher: KeyHasher,
        keys: &[Q],
        threads: usize,
    ) -> Result<Self> {
        let filter = design.build_spending(&mut hasher.hash_slice(keys, threads)?, threads)?;
        Self::from_parts(filter, Label::new(hasher, K::TYPE, None))
    }
}
