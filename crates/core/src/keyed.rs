//! A filter joined to the hash that feeds it.

use std::io::{self, Write};
use std::marker::PhantomData;
use std::ops::Deref;

use crate::batch;
use crate::format::{self, Envelope};
use crate::hashing::sorted_hashes;
use crate::{
    Bytes, Count, Design, Designed, Encode, Error, Filter, Insert, Intersect, Key, KeyHasher,
    KeyKind, Label, Merge, Model, Promise, Refused, Remove, Result, Weighted,
};

/// A filter `F` that takes keys of the kind `K`. It has each method whose ability `F` has.
///
/// The kind is inferred from the keys, and one filter cannot take both:
///
/// ```compile_fail,E0271
/// let mut seen = bloomlab_core::StandardBloom::with_fpr(100, 0.01).unwrap();
/// seen.insert(5);
/// seen.contains("5");
/// ```
///
/// It dereferences to `F`, for what is particular to a variant and for queries by hash.
#[derive(Clone, Debug, PartialEq)]
pub struct Keyed<F, K = Bytes> {
    filter: F,
    label: Label,
    kind: PhantomData<K>,
}

impl<F: Designed<Design: Model> + Insert, K: KeyKind> Keyed<F, K> {
    /// An empty filter whose rate is `fpr` or better with up to `capacity` distinct keys.
    pub fn with_fpr(capacity: u64, fpr: f64) -> Result<Self> {
        Self::with_fpr_and_hasher(capacity, fpr, KeyHasher::default())
    }

    /// [`with_fpr`](Self::with_fpr), with another hash or seed.
    pub fn with_fpr_and_hasher(capacity: u64, fpr: f64, hasher: KeyHasher) -> Result<Self> {
        Ok(Self::empty(&F::Design::for_fpr(capacity, fpr)?, hasher)?.promising(capacity, fpr))
    }

    /// An empty filter with the lowest rate that this much memory allows at `capacity` keys.
    pub fn with_bits_per_key(capacity: u64, bits_per_key: f64) -> Result<Self> {
        let design = F::Design::for_bits_per_key(capacity, bits_per_key)?;
        let fpr = design.predict(capacity.max(1)).fpr;
        Ok(Self::empty(&design, KeyHasher::default())?.promising(capacity, fpr))
    }

    /// An empty filter of a given design.
    pub fn empty(design: &F::Design, hasher: KeyHasher) -> Result<Self> {
        Ok(Self::unpromised(design.build(&[])?, hasher))
    }
}

impl<F: Designed<Design: Model>, K: KeyKind> Keyed<F, K> {
    /// A filter of these keys at a rate of `fpr` or better, with no room for more.
    ///
    /// Repeats count once, except in variants that count.
    pub fn from_keys(keys: impl IntoIterator<Item: Key<Kind = K>>, fpr: f64) -> Result<Self> {
        let hasher = KeyHasher::default();
        let mut hashes = sorted_hashes(&hasher.hash_all(keys)?)?;
        let distinct = hashes.chunk_by(u64::eq).count() as u64;
        if F::Design::STORES_REPEATS {
            hashes.dedup();
        }
        let filter = F::Design::for_fpr(distinct, fpr)?.build(&hashes)?;
        Ok(Self::unpromised(filter, hasher).promising(distinct, fpr))
    }

    /// A filter of a given design that holds these keys. Repeats count as in
    /// [`from_keys`](Self::from_keys).
    pub fn build(
        design: &F::Design,
        hasher: KeyHasher,
        keys: impl IntoIterator<Item: Key<Kind = K>>,
    ) -> Result<Self> {
        let mut hashes = hasher.hash_all(keys)?;
        if F::Design::STORES_REPEATS {
            hashes = sorted_hashes(&hashes)?;
            hashes.dedup();
        }
        Ok(Self::unpromised(design.build(&hashes)?, hasher))
    }
}

impl<F: Filter, K: KeyKind> Keyed<F, K> {
    /// Joins a filter to the label of the keys in it. The label's keys must be of the kind `K`.
    pub fn from_parts(filter: F, label: Label) -> Result<Self> {
        if label.key_type.same_kind(K::TYPE) {
            return Ok(Self { filter, label, kind: PhantomData });
        }
        Err(Error::Mismatch(format!(
            "the filter holds {} keys, so it cannot be used with {} keys",
            label.key_type.name(),
            K::TYPE.name()
        )))
    }

    fn unpromised(filter: F, hasher: KeyHasher) -> Self {
        Self {
            filter,
            label: Label { hasher, key_type: K::TYPE, promise: None },
            kind: PhantomData,
        }
    }

    fn promising(mut self, capacity: u64, fpr: f64) -> Self {
        self.label.promise = Some(Promise { capacity: capacity.max(1), fpr });
        self
    }

    /// Its hash, key type and promised rate.
    pub fn label(&self) -> &Label {
        &self.label
    }

    /// The hash of a key, for the calls that take hashes.
    #[inline(always)]
    pub fn hash(&self, key: impl Key<Kind = K>) -> u64 {
        self.label.hasher.hash(key)
    }

    /// The filter, to change by hash.
    pub fn by_hash_mut(&mut self) -> &mut F {
        &mut self.filter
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

impl<F: Insert, K: KeyKind> Keyed<F, K> {
    /// Adds a key. A refused key changes no answer.
    #[inline(always)]
    pub fn insert(&mut self, key: impl Key<Kind = K>) -> Result<(), F::Error> {
        self.filter.insert_hash(self.hash(key))
    }

    /// Adds keys in order, up to the first refusal, which says how many went in.
    pub fn insert_batch<Q: Key<Kind = K>>(&mut self, keys: &[Q]) -> Result<(), Refused<F::Error>> {
        self.filter.insert_fed(keys.len(), &self.label.hasher.feed(keys))
    }
}

impl<F: Remove, K: KeyKind> Keyed<F, K> {
    /// Removes one copy of a key. Returns `false`, and changes nothing, if it tests absent.
    ///
    /// **Remove only what was inserted.** A key that was never added but tests present cannot be
    /// detected, and removing it can make a member test absent.
    #[inline(always)]
    pub fn remove(&mut self, key: impl Key<Kind = K>) -> bool {
        self.filter.remove_hash(self.hash(key))
    }

    /// [`remove`](Self::remove) for each key, under the same warning. Returns how many were found.
    pub fn remove_batch<Q: Key<Kind = K>>(&mut self, keys: &[Q]) -> usize {
        let (feed, mut found) = (self.label.hasher.feed(keys), 0);
        batch::chunks(keys.len(), &feed, |hashes| found += self.filter.remove_hashes(hashes));
        found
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
        let count = |hashes: &[u64], counts: &mut [u64]| self.filter.count_hashes(hashes, counts);
        batch::answer_chunks(&self.label.hasher.feed(keys), &mut counts, count);
        counts
    }
}

impl<F: Weighted, K: KeyKind> Keyed<F, K> {
    /// Adds `weight` copies of a key.
    #[inline(always)]
    pub fn add(&mut self, key: impl Key<Kind = K>, weight: u64) {
        self.filter.add_hash(self.hash(key), weight);
    }
}

impl<F: Merge, K: KeyKind> Keyed<F, K> {
    /// Adds every key of a filter with the same design, hash and seed. On error nothing changes.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.label.check_same_hashing(&other.label)?;
        self.filter.merge(&other.filter)
    }
}

impl<F: Intersect, K: KeyKind> Keyed<F, K> {
    /// Keeps the keys shared with a filter of the same design, hash and seed. On error nothing
    /// changes.
    pub fn intersect(&mut self, other: &Self) -> Result<()> {
        self.label.check_same_hashing(&other.label)?;
        self.filter.intersect(&other.filter)
    }
}

impl<F: Encode, K: KeyKind> Keyed<F, K> {
    /// The saved form: versioned, checksummed, and the same on every platform.
    pub fn to_bytes(&self) -> Vec<u8> {
        format::to_bytes(&self.label, &self.filter)
    }

    /// Writes the saved form without holding a copy of it.
    pub fn write_to(&self, mut out: impl Write) -> io::Result<()> {
        format::write(&self.label, &self.filter, &mut out)
    }

    /// Loads a saved filter. Damage, another variant or the other kind of key is an error.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let envelope = Envelope::open(bytes)?;
        Self::from_parts(envelope.decode()?, envelope.label)
    }
}

impl<F, K> Deref for Keyed<F, K> {
    type Target = F;

    fn deref(&self) -> &F {
        &self.filter
    }
}
