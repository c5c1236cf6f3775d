//! A static map from keys to small numbers, which stores no keys.

use std::marker::PhantomData;

use bloomlab_core::format::{Contents, Envelope};
use bloomlab_core::hashing::sorted_hashes;
use bloomlab_core::{Bytes, Error, Key, KeyHasher, KeyKind, Label, Result, Spec, batch};

use crate::values::{MOST_BITS, Values};

/// Keys that have one hash under this many seeds are the same key.
const SEEDS: usize = 3;

/// A few bits for each key, in about 0.02 bits more. **A key that was not given gets random bits.**
///
/// ```
/// use bloomlab::ribbon::RibbonMap;
///
/// let shard_of = RibbonMap::from_pairs((0..100_000u64).map(|user| (user, user % 5)), 3)?;
/// assert!(shard_of.get(1_234) == 4 && shard_of.bits() < 306_000);
/// # Ok::<(), bloomlab::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct RibbonMap<K = Bytes> {
    values: Values,
    label: Label,
    kind: PhantomData<K>,
}

impl RibbonMap {
    /// What a saved map calls itself.
    pub const NAME: &str = "ribbon-map";
}

impl<K: KeyKind> RibbonMap<K> {
    /// A map of values of `value_bits` bits, from 1 to 62. A key may come twice only with one value.
    ///
    /// The pairs are read again, under another seed, if two keys with different values share a hash.
    pub fn from_pairs<Q: Key<Kind = K>>(
        pairs: impl IntoIterator<Item = (Q, u64)> + Clone,
        value_bits: u32,
    ) -> Result<Self> {
        if !(1..=MOST_BITS).contains(&value_bits) {
            return Err(Error::Invalid(format!(
                "a value has 1 to {MOST_BITS} bits, not {value_bits}"
            )));
        }
        let (mut hasher, mut place) = (KeyHasher::default(), 0);
        for _ in 0..SEEDS {
            let items = Vec::from_iter(
                pairs.clone().into_iter().map(|(key, value)| [hasher.hash(key), value]),
            );
            if let Some([_, value]) = items.iter().find(|[_, value]| value >> value_bits != 0) {
                return Err(Error::Invalid(format!(
                    "the value {value} does not fit in {value_bits} bits"
                )));
            }
            let sorted = sorted_hashes(&items)?;
            let clash = sorted
                .windows(2)
                .find(|two| two[0][0] == two[1][0] && two[0] != two[1])
                .map(|two| two[0][0]);
            drop(sorted);
            let Some(hash) = clash else {
                let label = Label::new(hasher, K::TYPE, None);
                return Ok(Self {
                    values: Values::of_pairs(items, value_bits)?,
                    label,
                    kind: PhantomData,
                });
            };
            (hasher, place) =
                (hasher.next(), items.iter().take_while(|item| item[0] != hash).count());
        }
        Err(Error::Invalid(format!(
            "the key of the pair at index {place} comes again with another value"
        )))
    }

    /// The key's value.
    #[inline]
    pub fn get(&self, key: impl Key<Kind = K>) -> u64 {
        let hash = self.label.hasher.hash(key);
        bloomlab_core::cpu::Kernel::active().run_knowing(
            #[inline(always)]
            |kernel| self.values.get(kernel, hash),
        )
    }

    /// [`get`](Self::get) for each key, faster than one by one.
    pub fn get_batch<Q: Key<Kind = K>>(&self, keys: &[Q]) -> Vec<u64> {
        let mut values = vec![0; keys.len()];
        batch::answer_chunks(&self.label.hasher.feed(keys), &mut values, |hashes, values| {
            self.values.each(hashes, |index, value| values[index] = value);
        });
        values
    }

    /// The bits held.
    pub fn bits(&self) -> u64 {
        self.values.layers.bits()
    }

    /// The saved form: versioned, checksummed, and the same on every platform.
    pub fn to_bytes(&self) -> Vec<u8> {
        let spec = Spec::new(RibbonMap::NAME).with("width", self.values.width);
        Contents::new(&spec, |out| self.values.layers.write(out)).to_bytes(&self.label)
    }

    /// Loads a saved map. Damage, a filter or another kind of key is an error.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let envelope = Envelope::open(bytes)?;
        let (label, spec) = (envelope.label, envelope.spec()?);
        let values = envelope.decode_by(|payload| {
            spec.check(RibbonMap::NAME, &["width"])?;
            let width = spec.count("width", 1..=MOST_BITS).ok().flatten();
            Values::read(width.ok_or_else(|| Error::damaged("its width is impossible"))?, payload)
        })?;
        Ok(Self { values, label: label.for_kind::<K>()?, kind: PhantomData })
    }
}
