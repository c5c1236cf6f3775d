//! Guava's `BloomFilter`, as `writeTo` gives it.

use bloomlab_core::Result;

use crate::bits::{Bits, java_sizing};
use crate::{Foreign, Input};

/// The ordinal of `MURMUR128_MITZ_64`, which Guava has written since version 13.
const STRATEGY: u8 = 1;

/// A Guava filter. See the [crate's example](crate).
#[derive(Clone, Debug, PartialEq)]
pub struct Guava(Bits);

impl Guava {
    /// What `BloomFilter.create(funnel, keys, fpr)` makes in Guava 31. Later releases choose one more
    /// hash for a few tiny sizes.
    pub fn create(keys: u64, fpr: f64) -> Result<Self> {
        let (bits, probes) = java_sizing(keys, fpr)?;
        Bits::zeroed(bits, probes).map(Self)
    }

    /// Reads what `writeTo` wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut input = Input { format: "Guava", rest: bytes };
        let [strategy, probes] = input.array()?;
        input.require(
            strategy == STRATEGY,
            "it does not start with Guava's 64-bit hashing strategy",
        )?;
        Bits::read_java(&mut input, probes.into()).map(Self)
    }

    fn bits_of(&self, key: &[u8]) -> impl Iterator<Item = u64> + use<> {
        let (hash, len) = (fastmurmur3::hash(key), self.0.len());
        let (start, step) = (hash as u64, (hash >> 64) as u64);
        (0..self.0.probes.into()).map(move |probe| {
            (start.wrapping_add(step.wrapping_mul(probe)) & i64::MAX as u64) % len
        })
    }

    /// `put`.
    pub fn insert(&mut self, key: &[u8]) -> Result<()> {
        self.bits_of(key).for_each(|bit| self.0.array.set(bit));
        Ok(())
    }

    /// `putAll`.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.0.merge(&other.0)
    }
}

impl Foreign for Guava {
    fn contains(&self, key: &[u8]) -> bool {
        self.bits_of(key).all(|bit| self.0.array.get(bit))
    }

    fn to_bytes(&self) -> Vec<u8> {
        self.0.write_java(&[STRATEGY, self.0.probes as u8])
    }

    fn describe(&self) -> String {
        format!("guava:bits={},k={}", self.0.len(), self.0.probes)
    }

    fn bits(&self) -> u64 {
        self.0.len()
    }

    fn implied_fpr(&self) -> f64 {
        self.0.implied_fpr()
    }

    fn estimated_keys(&self) -> f64 {
        self.0.estimated_keys()
    }
}
