//! The split-block filter: one bit in each of the eight 32-bit words of a 256-bit block.
//!
//! A query is one load and a few vector instructions. The fixed eight probes suit rates from about
//! 0.1% to 2%; far from there it takes much more memory than the others.
//!
//! The geometry is Parquet's, but not the bits. Parquet draws the eight positions from 32 bits of
//! the hash, which adds a floor to the rate; here they are 40 separate bits.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod portable;

use super::{BitFilter, Layout, Shareable, theory};
use crate::batch::{self, LOOKAHEAD};
use crate::cpu::Kernel;
use crate::design::search;
use crate::hashing::{multipliers, reduce};
use crate::memory::{BitArray, MAX_BITS, Prefetcher};
use crate::{Bytes, Design, Keyed, Model, Prediction, Request, Result, Spec};

const BLOCK_BITS: u64 = 256;
const WORDS: u32 = 8;
type Block = [u8; BLOCK_BITS as usize / 8];

/// Word `i` takes five bits from half `i % 2` of a key's pattern, starting at this bit of the half.
const FIELD_SHIFTS: [u32; WORDS as usize] = [27, 27, 22, 22, 17, 17, 12, 12];

#[inline(always)]
fn pattern_of(hash: u64) -> u64 {
    hash.wrapping_mul(const { multipliers(1)[0] })
}

#[inline(always)]
fn block_of(hash: u64, blocks: usize) -> usize {
    reduce(hash, blocks as u64) as usize
}

/// Visits each hash with its index, prefetching its block.
#[inline(always)]
fn each(hashes: &[u64], table: Prefetcher, blocks: usize, visit: impl FnMut(usize, u64)) {
    let distance = if table.pays() { 3 * LOOKAHEAD } else { 0 };
    let fetch = move |hash| table.fetch_bit(block_of(hash, blocks) as u64 * BLOCK_BITS);
    batch::each(hashes, distance, fetch, visit);
}

/// The split-block Bloom filter.
///
/// ```
/// let mut seen = bloomlab_core::SplitBlockBloom::with_fpr(1_000, 0.01)?;
/// seen.insert_batch(&[1u64, 2, 3]);
/// assert_eq!(seen.contains_batch(&[3u64, 1]), [true, true]);
/// # Ok::<(), bloomlab_core::Error>(())
/// ```
pub type SplitBlockBloom<K = Bytes> = Keyed<SplitBlockFilter, K>;

/// [`SplitBlockBloom`] on hashes.
pub type SplitBlockFilter = BitFilter<SplitBlockDesign>;

/// `split-block:bits=M`, with `M` rounded up to a multiple of 256. Its model is exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SplitBlockDesign {
    blocks: u64,
    kernel: Kernel,
}

crate::text_form!(SplitBlockDesign);

impl SplitBlockDesign {
    /// A design with at least `bits` bits.
    pub fn new(bits: u64) -> Result<Self> {
        super::scatter::Scatter::new(bits, WORDS.into())?;
        Ok(Self { blocks: bits.div_ceil(BLOCK_BITS), kernel: Kernel::active() })
    }
}

impl Design for SplitBlockDesign {
    type Filter = SplitBlockFilter;
    const NAME: &'static str = "split-block";
    const PARAMETERS: &'static [&'static str] = &["bits"];

    fn fit(spec: &Spec, request: Request) -> Result<Self> {
        let given = (spec.count("bits", 1..=MAX_BITS)?, Some(WORDS));
        let fpr_of = |bits, _| Self::new(bits).map_or(1.0, |it| it.predict(request.keys()).fpr);
        Self::new(search::bits_and_probes(request, BLOCK_BITS, given, fpr_of)?.0)
    }

    fn spec(&self) -> Spec {
        Spec::new(Self::NAME).with("bits", self.array_bits())
    }

    fn bits(&self, _keys: u64) -> u64 {
        self.array_bits()
    }

    fn build(&self, hashes: &[u64]) -> Result<SplitBlockFilter> {
        BitFilter::build(self, hashes)
    }
}

impl Model for SplitBlockDesign {
    fn predict(&self, keys: u64) -> Prediction {
        let block_fpr = |load| theory::at_least_once(1.0 / 32.0, load as f64).powi(WORDS as i32);
        Prediction::exact(theory::blocked_fpr(self.blocks, keys, block_fpr), keys)
    }
}

/// Calls the function of this name in the best kernel that the design may use.
macro_rules! dispatch {
    ($design:expr, $function:ident($($argument:expr),*)) => {{
        #[cfg(target_arch = "x86_64")]
        if $design.kernel.has_avx2() {
            // SAFETY: the kernel value proves that the CPU has AVX2 and BMI2.
            #[allow(unsafe_code)]
            return unsafe { avx2::$function($($argument),*) };
        }
        portable::$function($($argument),*)
    }};
}

impl Layout for SplitBlockDesign {
    fn array_bits(&self) -> u64 {
        self.blocks * BLOCK_BITS
    }

    #[inline]
    fn set(&self, array: &mut BitArray, hash: u64) {
        dispatch!(self, set(array.buffer_mut().as_chunks_mut().0, hash))
    }

    #[inline]
    fn test(&self, array: &BitArray, hash: u64) -> bool {
        dispatch!(self, test(array.buffer().as_chunks().0, hash))
    }

    fn set_batch(&self, array: &mut BitArray, hashes: &[u64]) {
        let table = array.buffer().prefetcher();
        dispatch!(self, set_batch(array.buffer_mut().as_chunks_mut().0, table, hashes))
    }

    fn test_batch(&self, array: &BitArray, hashes: &[u64], answers: &mut [bool]) {
        let table = array.buffer().prefetcher();
        dispatch!(self, test_batch(array.buffer().as_chunks().0, table, hashes, answers))
    }

    fn pass_chance(&self, array: &BitArray) -> f64 {
        let patterns =
            |block: &[u32]| block.iter().map(|word| u64::from(word.count_ones())).product::<u64>();
        let blocks = bytemuck::cast_slice::<u8, u32>(array.buffer()).chunks(WORDS as usize);
        let passing: u128 = blocks.map(|block| u128::from(patterns(block))).sum();
        passing as f64 / 32f64.powi(WORDS as i32) / self.blocks as f64
    }

    fn ln_clear_chance(&self) -> f64 {
        (-1.0 / (32 * self.blocks) as f64).ln_1p()
    }
}

impl Shareable for SplitBlockDesign {
    #[inline(always)]
    fn masks(self, hash: u64) -> impl Iterator<Item = (usize, u64)> {
        let (first, masks) = (4 * block_of(hash, self.blocks as usize), portable::masks_of(hash));
        (0..4).map(move |word| {
            (first + word, u64::from(masks[2 * word]) | u64::from(masks[2 * word + 1]) << 32)
        })
    }

    #[inline(always)]
    fn lines(self, hash: u64) -> impl Iterator<Item = usize> {
        std::iter::once(4 * block_of(hash, self.blocks as usize))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hashing::random_words;
    use crate::{Filter, Insert};

    #[test]
    fn every_kernel_gives_the_portable_bytes_and_answers() {
        // The larger table is past the size at which prefetching starts.
        for (bits, keys) in [(256, 20), (5_000_000, 400_000)] {
            let hashes: Vec<u64> = random_words(bits).take(2 * keys + 3).collect();
            let outcomes = Kernel::available().into_iter().map(|kernel| {
                let design = SplitBlockDesign { kernel, ..SplitBlockDesign::new(bits).unwrap() };
                let mut filter = design.build(&hashes[1..keys]).unwrap();
                filter.insert_hash(hashes[0]);
                let mut answers = vec![false; hashes.len()];
                filter.contains_hashes(&hashes, &mut answers);
                assert!(
                    hashes
                        .iter()
                        .zip(&answers)
                        .all(|(&hash, &it)| filter.contains_hash(hash) == it)
                );
                (filter.array().clone(), answers)
            });
            let outcomes: Vec<_> = outcomes.collect();
            assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]));
        }
    }

    #[test]
    fn the_rate_matches_the_examples_in_the_parquet_specification() {
        let design = SplitBlockDesign::new(1024 * 256).unwrap();
        for (keys, expected) in
            [(26_214, 0.01264412549), (52_428, 0.1791980473), (13_107, 4.1959829e-4)]
        {
            assert!((design.predict(keys).fpr / expected - 1.0).abs() < 1e-8);
        }
    }

    #[test]
    fn sizing_allows_for_uneven_blocks() {
        for (fpr, expected) in [(0.01, 10.529), (0.001, 16.890), (0.0001, 26.342)] {
            let bits = SplitBlockDesign::for_fpr(10_000_000, fpr).unwrap().array_bits();
            assert!((bits as f64 / 1e7 - expected).abs() < 1e-3, "{bits}");
        }
    }
}
