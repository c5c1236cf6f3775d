//! The partitioned filter: `k` separate slices, with one probe in each.
//!
//! A key's probes never coincide, so no key is weaker than another, and the simple product formula
//! is exact. Its mean rate is a little above the standard filter's, which shows only when the filter
//! is small (Almeida, "A case for partitioned Bloom filters").

use super::rounds::Rounds;
use super::scatter::Scatter;
use super::theory::{self, at_least_once};
use super::{BitFilter, Layout};
use crate::design::search;
use crate::hashing::MAX_PROBES;
use crate::memory::{BitArray, MAX_BITS, whole_words};
use crate::{Bytes, Design, Error, Keyed, Model, Prediction, Request, Result, Spec};

/// The partitioned Bloom filter.
///
/// ```
/// use bloomlab::prelude::*;
///
/// let mut seen = PartitionedBloom::with_fpr(1_000, 0.01)?;
/// seen.insert("alice")?;
/// assert!(seen.contains("alice"));
/// # Ok::<(), bloomlab::Error>(())
/// ```
pub type PartitionedBloom<K = Bytes> = Keyed<PartitionedFilter, K>;

/// [`PartitionedBloom`] on hashes.
pub type PartitionedFilter = BitFilter<PartitionedDesign>;

/// `partitioned:bits=M,k=K`, with `M` rounded down to a multiple of `K`. Its model is exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PartitionedDesign {
    slice_bits: u64,
    slices: u32,
}

crate::text_form!(PartitionedDesign);

impl PartitionedDesign {
    /// A design that shares `bits` bits between `slices` slices.
    pub fn new(bits: u64, slices: u32) -> Result<Self> {
        Scatter::new(bits, slices.into())?;
        match bits / u64::from(slices) {
            0 => Err(Error::Invalid(format!("{bits} bits are too few for {slices} slices"))),
            slice_bits => Ok(Self { slice_bits, slices }),
        }
    }

    /// The bits of a hash, one in each slice.
    #[inline(always)]
    pub fn bits_of(self, hash: u64) -> impl Iterator<Item = u64> {
        self.rounds().slots_of(hash)
    }

    #[inline(always)]
    fn rounds(self) -> Rounds {
        Rounds { range: self.slice_bits, stride: self.slice_bits, probes: self.slices, width: 1 }
    }
}

impl Design for PartitionedDesign {
    type Filter = PartitionedFilter;
    const NAME: &'static str = "partitioned";
    const PARAMETERS: &'static [&'static str] = &["bits", "k"];
    const IGNORES_ORDER: bool = true;

    fn fit(spec: &Spec, request: Request) -> Result<Self> {
        let given = (spec.count("bits", 1..=MAX_BITS)?, spec.count("k", 1..=MAX_PROBES)?);
        let fpr_of =
            |bits, slices| Self::new(bits, slices).map_or(1.0, |it| it.predict(request.keys()).fpr);
        let (bits, slices) = search::bits_and_probes(request, 64, given, fpr_of)?;
        Self::new(bits, slices)
    }

    fn alternatives(request: Request) -> Vec<Spec> {
        search::each_k(&Spec::new(Self::NAME), request)
    }

    fn spec(&self) -> Spec {
        Spec::new(Self::NAME).with("bits", self.array_bits()).with("k", self.slices)
    }

    fn bits(&self, _keys: u64) -> u64 {
        whole_words(self.array_bits())
    }

    fn build(&self, hashes: &[u64]) -> Result<PartitionedFilter> {
        BitFilter::build(self, hashes)
    }

    fn build_spending(&self, hashes: &mut [u64], threads: usize) -> Result<PartitionedFilter> {
        BitFilter::build_on(self, hashes, threads)
    }
}

impl Model for PartitionedDesign {
    fn predict(&self, keys: u64) -> Prediction {
        let fill = at_least_once(1.0 / self.slice_bits as f64, keys as f64);
        Prediction::exact(fill.powi(self.slices as i32), keys)
    }

    fn key_spread(&self, keys: u64) -> f64 {
        theory::key_spread(self.array_bits(), 1, self.ln_clear_chance(), keys)
    }
}

impl Layout for PartitionedDesign {
    fn array_bits(&self) -> u64 {
        self.slice_bits * u64::from(self.slices)
    }

    #[inline(always)]
    fn set(&self, array: &mut BitArray, hash: u64) -> bool {
        array.set_all(self.bits_of(hash))
    }

    #[inline(always)]
    fn lines(&self, hash: u64) -> impl Iterator<Item = u64> {
        self.bits_of(hash)
    }

    #[inline(always)]
    fn test(&self, array: &BitArray, hash: u64) -> bool {
        // Three probes stop seven strangers in eight, so one branch for them is seldom mispredicted.
        let mut bits = self.bits_of(hash);
        let first = [(); 3].map(|()| bits.next().is_none_or(|bit| array.get(bit)));
        (first[0] & first[1] & first[2]) && bits.all(|bit| array.get(bit))
    }

    fn set_batch(&self, array: &mut BitArray, hashes: &[u64]) {
        self.rounds().update(array.buffer_mut(), hashes, |word, bit| word | bit);
    }

    fn test_batch(&self, array: &BitArray, hashes: &[u64], answers: &mut [bool]) {
        self.rounds().all_nonzero(array.buffer(), hashes, answers);
    }

    fn pass_chance(&self, array: &BitArray) -> f64 {
        let fill = |slice: u64| {
            let start = slice * self.slice_bits;
            array.count_ones_between(start, start + self.slice_bits) as f64 / self.slice_bits as f64
        };
        (0..self.slices.into()).map(fill).product()
    }

    fn ln_clear_chance(&self) -> f64 {
        (-1.0 / self.slice_bits as f64).ln_1p()
    }
}
