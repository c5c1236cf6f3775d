//! A filter joined to the hash that feeds it, and to its promise.

mod building;
mod changing;
mod saving;

use std::marker::PhantomData;
use std::ops::Deref;

pub use saving::Decode;

use crate::promise::Watch;
use crate::{
    Bytes, Count, Design, Designed, Error, Filter, Insert, Key, KeyHasher, KeyKind, Label, Model,
    Promise, Request, Result, batch,
};

/// A filter `F` that takes keys of the kind `K`. It has each method whose ability `F` has.
///
/// The kind is inferred from the keys, and one filter cannot take two:
///
/// ```compile_fail,E0271
/// let mut seen = bloomlab_core::StandardBloom::with_fpr(100, 0.01).unwrap();
/// seen.insert(5);
/// seen.contains("5");
/// ```
///
/// It dereferences to `F`, for what is particular to a variant and for queries by hash.
#[derive(Clone, Debug)]
pub struct Keyed<F, K = Bytes> {
    filter: F,
    label: Label,
    /// The inserts that are sure to fit the promise, new or not.
    unchecked: u64,
    /// Apart from the rest, so that the compiler knows that no call on it moves the table.
    watch: Box<Watch>,
    /// The file that it was mapped from, whose tables have not been read.
    #[cfg(feature = "mapping")]
    mapped: Option<std::sync::Arc<crate::file::Unverified>>,
    kind: PhantomData<K>,
}

impl<F: Designed<Design: Model> + Insert, K: KeyKind> Keyed<F, K> {
    /// An empty filter with room for `capacity` keys. It keeps a rate of `fpr`, or returns an error.
    pub fn with_fpr(capacity: u64, fpr: f64) -> Result<Self> {
        Self::with_fpr_and_hasher(capacity, fpr, KeyHasher::default())
    }

    /// [`with_fpr`](Self::with_fpr), with another hash or seed.
    pub fn with_fpr_and_hasher(capacity: u64, fpr: f64, hasher: KeyHasher) -> Result<Self> {
        let promise = Some(Promise { capacity: capacity.max(1), fpr });
        let filter = F::Design::for_fpr(capacity, fpr)?.build(&[])?;
        Self::from_empty(filter, Label::new(hasher, K::TYPE, promise))
    }

    /// An empty filter with the lowest rate that this much memory allows at `capacity` keys. It
    /// promises no rate, and so may be overfilled.
    pub fn with_bits_per_key(capacity: u64, bits_per_key: f64) -> Result<Self> {
        Self::empty(&F::Design::for_bits_per_key(capacity, bits_per_key)?, KeyHasher::default())
    }

    /// An empty filter of a given design. It promises no rate, and so may be overfilled.
    pub fn empty(design: &F::Design, hasher: KeyHasher) -> Result<Self> {
        Self::from_empty(design.build(&[])?, Label::new(hasher, K::TYPE, None))
    }
}

impl<F: Designed<Design: Model>, K: KeyKind> Keyed<F, K> {
    /// This filter, promising a rate of `fpr` for `capacity` keys. Its design must give that.
    pub fn promising(self, capacity: u64, fpr: f64) -> Result<Self> {
        F::Design::sized(&self.filter.design().spec(), Request::fpr(capacity, fpr)?)?;
        let promise = Promise { capacity: capacity.max(1), fpr };
        let keys = self.filter.estimated_keys();
        if keys > self.filter.design().key_limit(promise) {
            return Err(promise.merge_refusal(keys));
        }
        self.verify()?;
        Self::from_parts(self.filter, Label { promise: Some(promise), ..self.label })
    }
}

impl<F: Filter, K: KeyKind> Keyed<F, K> {
    /// Joins a filter to the label of the keys in it. The label's keys must be of the kind `K`.
    pub fn from_parts(filter: F, label: Label) -> Result<Self> {
        if !K::suits(label.key_type) {
            return Err(Error::WrongKeyType { held: label.key_type, asked: K::TYPE });
        }
        Ok(Self {
            filter,
            label: Label { hasher: label.hasher.for_keys(label.key_type), ..label },
            unchecked: 0,
            watch: Box::new(Watch::new(label.promise)),
            #[cfg(feature = "mapping")]
            mapped: None,
            kind: PhantomData,
        })
    }

    /// [`from_parts`](Self::from_parts), for a filter that is known to hold no keys.
    #[doc(hidden)]
    pub fn from_empty(filter: F, label: Label) -> Result<Self> {
        let mut keyed = Self::from_parts(filter, label)?;
        keyed.unchecked = keyed.watch.emptied();
        Ok(keyed)
    }

    /// Gives a filter that holds no keys another type of them, which must be of the kind `K`.
    #[doc(hidden)]
    pub fn set_key_type(&mut self, key_type: crate::KeyType) -> Result<()> {
        if !K::suits(key_type) || self.filter.estimated_keys() > 0.0 {
            return Err(Error::WrongKeyType { held: self.label.key_type, asked: key_type });
        }
        self.label.key_type = key_type;
        Ok(())
    }

    /// Marks it as a state, of keys from this source.
    #[doc(hidden)]
    pub fn set_state(&mut self, source: u64) {
        self.label.state = Some(source);
    }

    /// The filter on hashes, and its label.
    pub fn into_parts(self) -> (F, Label) {
        (self.filter, self.label)
    }

    /// Its hash, key type and promised rate.
    pub fn label(&self) -> &Label {
        &self.label
    }

    /// The number of keys that its rate was promised for, if one was.
    pub fn capacity(&self) -> Option<u64> {
        self.label.promise.map(|promise| promise.capacity)
    }

    /// The hash of a key, for the calls that take hashes.
    #[inline(always)]
    pub fn hash(&self, key: impl Key<Kind = K>) -> u64 {
        self.label.hasher.hash(key)
    }

    /// Whether the key may be present. `false` is certain.
    #[inline(always)]
    pub fn contains(&self, key: impl Key<Kind = K>) -> bool {
        self.filter.contains_hash(self.hash(key))
    }

    /// [`contains`](Self::contains) for each key, several times faster than one by one.
    pub fn contains_batch<Q: Key<Kind = K>>(&self, keys: &[Q]) -> Vec<bool> {
        let mut answers = vec![false; keys.len()];
        self.contains_batch_into(keys, &mut answers);
        answers
    }

    /// [`contains_batch`](Self::contains_batch) without the allocation.
    ///
    /// # Panics
    /// If the slices differ in length.
    pub fn contains_batch_into<Q: Key<Kind = K>>(&self, keys: &[Q], answers: &mut [bool]) {
        assert_eq!(keys.len(), answers.len(), "one answer for each key");
        self.filter.contains_fed(&self.label.hasher.feed(keys), answers);
    }

    /// The bits held. See [`Filter::bits`].
    pub fn bits(&self) -> u64 {
        self.filter.bits()
    }

    /// The present false-positive rate. See [`Filter::implied_fpr`].
    pub fn implied_fpr(&self) -> f64 {
        self.filter.implied_fpr()
    }

    /// About how many keys it holds. See [`Filter::estimated_keys`].
    pub fn estimated_keys(&self) -> f64 {
        self.filter.estimated_keys()
    }
}

impl<F: Count, K: KeyKind> Keyed<F, K> {
    /// How often the key was added: never too low, and `u64::MAX` if saturated.
    #[inline(always)]
    pub fn count(&self, key: impl Key<Kind = K>) -> u64 {
        self.filter.count_hash(self.hash(key))
    }

    /// [`count`](Self::count) for each key.
    pub fn count_batch<Q: Key<Kind = K>>(&self, keys: &[Q]) -> Vec<u64> {
        let mut counts = vec![0; keys.len()];
        self.count_batch_into(keys, &mut counts);
        counts
    }

    /// [`count_batch`](Self::count_batch) without the allocation.
    ///
    /// # Panics
    /// If the slices differ in length.
    pub fn count_batch_into<Q: Key<Kind = K>>(&self, keys: &[Q], counts: &mut [u64]) {
        assert_eq!(keys.len(), counts.len(), "one count for each key");
        self.count_fed(&self.label.hasher.feed(keys), counts);
    }

    /// [`count_batch_into`](Self::count_batch_into), for as many fed hashes as there are counts.
    #[doc(hidden)]
    pub fn count_fed(&self, feed: batch::Feed, counts: &mut [u64]) {
        batch::answer_chunks(feed, counts, |hashes, counts| {
            self.filter.count_hashes(hashes, counts)
        });
    }
}

impl<F: PartialEq, K> PartialEq for Keyed<F, K> {
    fn eq(&self, other: &Self) -> bool {
        self.label == other.label && self.filter == other.filter
    }
}

impl<F, K> Deref for Keyed<F, K> {
    type Target = F;

    fn deref(&self) -> &F {
        &self.filter
    }
}
