//! Spark's `org.apache.spark.util.sketch.BloomFilter`, as `writeTo` gives it.

use std::io::{self, Write};

use bloomlab_core::memory::BitArray;
use bloomlab_core::{Error, Result};

use crate::bits::{Bits, java_sizing};
use crate::input::Input;
use crate::one_array::{OneArray, by_one_array};
use crate::{Digest, Digester, Foreign};

/// Spark's two formats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    /// Read by every release. Its probes reach only the first 2^31 bits.
    V1,
    /// Written from Spark 4.1 on.
    V2 {
        /// The seed of the hash; Spark's default is 0.
        seed: i32,
    },
}

/// A Spark filter.
#[derive(Clone, Debug, PartialEq)]
pub struct Spark {
    version: Version,
    bits: Bits,
}

/// MurmurHash3 x86 32, except that Spark mixes each leftover byte, sign-extended, as a whole block.
pub(crate) fn murmur(key: &[u8], seed: i32) -> i32 {
    let (blocks, tail) = key.as_chunks();
    let words = blocks
        .iter()
        .map(|&block| u32::from_le_bytes(block))
        .chain(tail.iter().map(|&byte| byte as i8 as u32));
    let mut hash = words.fold(seed as u32, |hash, word| {
        let word = word.wrapping_mul(0xcc9e_2d51).rotate_left(15).wrapping_mul(0x1b87_3593);
        (hash ^ word).rotate_left(13).wrapping_mul(5).wrapping_add(0xe654_6b64)
    }) ^ key.len() as u32;
    hash = (hash ^ hash >> 16).wrapping_mul(0x85eb_ca6b);
    hash = (hash ^ hash >> 13).wrapping_mul(0xc2b2_ae35);
    (hash ^ hash >> 16) as i32
}

impl Spark {
    /// What `BloomFilter.create(keys, fpr)` makes.
    pub fn create(version: Version, keys: u64, fpr: f64) -> Result<Self> {
        let (bits, probes) = java_sizing(keys, fpr)?;
        Ok(Self { version, bits: Bits::zeroed(bits, probes)? })
    }

    /// Reads either version.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::read(Input::of("Spark", bytes))
    }

    pub(crate) fn read(mut input: Input) -> Result<Self> {
        let (number, probes) =
            (u32::from_be_bytes(input.array()?), u32::from_be_bytes(input.array()?));
        input.require(matches!(number, 1 | 2), "it does not start with version 1 or 2")?;
        let version = if number == 1 {
            Version::V1
        } else {
            Version::V2 { seed: i32::from_be_bytes(input.array()?) }
        };
        Ok(Self { version, bits: Bits::read_java(input, probes)? })
    }
}

impl OneArray for Spark {
    fn array(&self) -> &BitArray {
        &self.bits.array
    }

    fn array_mut(&mut self) -> &mut BitArray {
        &mut self.bits.array
    }

    fn ensure_like(&self, other: &Self) -> Result<()> {
        if self.version != other.version {
            return Err(Error::Mismatch("the filters differ in version or seed".into()));
        }
        self.bits.ensure_like(&other.bits)
    }

    fn ln_clear_chance(&self) -> f64 {
        self.bits.ln_clear_chance()
    }

    fn rate_with(&self, keys: u64) -> f64 {
        self.bits.rate_with(keys)
    }

    fn bits_of(&self, [both, _]: Digest) -> impl Iterator<Item = u64> {
        let (version, len) = (self.version, self.bits.len());
        let (start, step) = ((both >> 32) as i32, both as i32);
        (1..=self.bits.probes as i32).map(move |probe| {
            let combined = match version {
                Version::V1 => start.wrapping_add(probe.wrapping_mul(step)).into(),
                Version::V2 { .. } => {
                    i64::from(start) * i64::from(i32::MAX) + i64::from(probe) * i64::from(step)
                }
            };
            (combined ^ combined >> 63) as u64 % len
        })
    }
}

impl Foreign for Spark {
    by_one_array!();

    fn digester(&self) -> Digester {
        Digester::Spark { seed: if let Version::V2 { seed } = self.version { seed } else { 0 } }
    }

    fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        let header = match self.version {
            Version::V1 => vec![1, self.bits.probes as i32],
            Version::V2 { seed } => vec![2, self.bits.probes as i32, seed],
        };
        self.bits.write_java(&Vec::from_iter(header.into_iter().flat_map(i32::to_be_bytes)), out)
    }

    fn describe(&self) -> String {
        let (bits, probes) = (self.bits.len(), self.bits.probes);
        match self.version {
            Version::V1 => format!("spark-v1:bits={bits},k={probes}"),
            Version::V2 { seed } => format!("spark:bits={bits},k={probes},seed={seed}"),
        }
    }

    fn implied_fpr(&self) -> f64 {
        self.bits.implied_fpr()
    }
}
