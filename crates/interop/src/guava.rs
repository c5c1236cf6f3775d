//! Guava's `BloomFilter`, as `writeTo` gives it.

use std::io::{self, Write};

use bloomlab_core::Result;
use bloomlab_core::memory::BitArray;

use crate::bits::{Bits, java_sizing};
use crate::input::Input;
use crate::one_array::{OneArray, by_one_array};
use crate::{Digest, Digester, Foreign};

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
        Self::read(Input::of("Guava", bytes))
    }

    pub(crate) fn read(mut input: Input) -> Result<Self> {
        let [strategy, probes] = input.array()?;
        input.require(
            strategy == STRATEGY,
            "it does not start with Guava's 64-bit hashing strategy",
        )?;
        Bits::read_java(input, probes.into()).map(Self)
    }
}

impl OneArray for Guava {
    fn array(&self) -> &BitArray {
        &self.0.array
    }

    fn array_mut(&mut self) -> &mut BitArray {
        &mut self.0.array
    }

    fn ensure_like(&self, other: &Self) -> Result<()> {
        self.0.ensure_like(&other.0)
    }

    fn ln_clear_chance(&self) -> f64 {
        self.0.ln_clear_chance()
    }

    fn rate_with(&self, keys: u64) -> f64 {
        self.0.rate_with(keys)
    }

    fn bits_of(&self, [start, step]: Digest) -> impl Iterator<Item = u64> {
        let len = self.0.len();
        (0..self.0.probes.into()).map(move |probe| {
            (start.wrapping_add(step.wrapping_mul(probe)) & i64::MAX as u64) % len
        })
    }
}

impl Foreign for Guava {
    by_one_array!();

    fn digester(&self) -> Digester {
        Digester::Guava
    }

    fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        self.0.write_java(&[STRATEGY, self.0.probes as u8], out)
    }

    fn describe(&self) -> String {
        format!("guava:bits={},k={}", self.0.len(), self.0.probes)
    }

    fn implied_fpr(&self) -> f64 {
        self.0.implied_fpr()
    }
}
