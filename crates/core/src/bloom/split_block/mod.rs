//! The split-block filter: one bit in each of the eight 32-bit words of a 256-bit block.
//!
//! A query is one load and a few vector instructions. The fixed eight probes suit rates from about
//! 0.1% to 2%; far from there it takes much more memory than the others.
//!
//! The geometry is Parquet's, but not the bits. Parquet draws the eight positions from 32 bits of
//! the hash, which adds a floor to the rate; here they are 40 separate bits.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(all(target_arch = "aarch64", target_endian = "little", target_feature = "neon"))]
mod neon;
mod portable;

use super::{BitFilter, Layout, Shareable, pipeline, theory};
use crate::batch::{self, Feed};
use crate::cpu::Kernel;
use crate::design::{plain_numbers, search};
use crate::hashing::{multipliers, reduce};
use crate::memory::{BitArray, MAX_BITS};
use crate::{Bytes, Design, Keyed, Model, Prediction, Request, Result, Spec};

const BLOCK_BITS: u64 = 256;
const WORDS: u32 = 8;
type Block = [u8; BLOCK_BITS as usize / 8];

/// Word `i` takes five bits from half `i % 2` of a key's pattern, starting at this bit of the half.
const FIELD_SHIFTS: [u32; WORDS as usize] = [27, 27, 22, 22, 17, 17, 12, 12];

const PATTERN_MULTIPLIER: u64 = multipliers(1)[0];

#[inline(always)]
fn pattern_of(hash: u64) -> u64 {
    hash.wrapping_mul(PATTERN_MULTIPLIER)
}

/// The split-block Bloom filter.
///
/// ```
/// use bloomlab::prelude::*;
///
/// let mut seen = SplitBlockBloom::with_fpr(1_000, 0.01)?;
/// seen.insert("alice")?;
/// assert!(seen.contains("alice"));
///
/// seen.insert_batch(&["bob", "carol"])?;
/// assert_eq!(seen.contains_batch(&["carol", "alice"]), [true, true]);
/// # Ok::<(), bloomlab::Error>(())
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
    const IGNORES_ORDER: bool = true;

    fn fit(spec: &Spec, request: Request) -> Result<Self> {
        let given = (spec.count("bits", 1..=MAX_BITS)?, Some(WORDS));
        let fpr_of = |bits, _| Self::new(bits).map_or(1.0, |it| it.predict(request.keys()).fpr);
        Self::new(search::bits_and_probes(request, BLOCK_BITS, given, fpr_of)?.0)
    }

    #[inline]
    fn from_own_text(text: &[u8]) -> Option<Self> {
        let [bits] = plain_numbers(text, Self::NAME, Self::PARAMETERS)?;
        Self::new(bits).ok()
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

    fn build_spending(&self, hashes: &mut [u64], threads: usize) -> Result<SplitBlockFilter> {
        BitFilter::build_on(self, hashes, threads)
    }
}

impl Model for SplitBlockDesign {
    fn predict(&self, keys: u64) -> Prediction {
        let block_fpr = |load| theory::at_least_once(1.0 / 32.0, load as f64).powi(WORDS as i32);
        Prediction::exact(theory::blocked_fpr(self.blocks, keys, block_fpr), keys)
    }

    fn key_spread(&self, keys: u64) -> f64 {
        theory::key_spread(self.array_bits(), self.blocks, self.ln_clear_chance(), keys)
    }
}

/// Calls the first function if the kernel has AVX2, and else its own by the second name.
macro_rules! dispatch {
    ($kernel:expr, $avx2:path, $name:ident, $($argument:expr),*) => {{
        #[cfg(target_arch = "x86_64")]
        if $kernel.has_avx2() {
            // SAFETY: the kernel value proves that the CPU has AVX2.
            #[allow(unsafe_code)]
            return unsafe { $avx2($($argument),*) };
        }
        #[cfg(all(target_arch = "aarch64", target_endian = "little", target_feature = "neon"))]
        if $kernel.has_neon() {
            // SAFETY: the whole program is compiled for NEON.
            #[allow(unsafe_code)]
            return unsafe { neon::$name($($argument),*) };
        }
        let _ = $kernel;
        portable::$name($($argument),*)
    }};
}

impl Layout for SplitBlockDesign {
    fn array_bits(&self) -> u64 {
        self.blocks * BLOCK_BITS
    }

    #[inline(always)]
    fn set(&self, array: &mut BitArray, hash: u64) -> bool {
        let (block, pattern) = (array.buffer_mut().chunk_of_mut(hash), pattern_of(hash));
        dispatch!(self.kernel, avx2::set_alone, set, block, pattern)
    }

    #[inline(always)]
    fn lines(&self, hash: u64) -> impl Iterator<Item = u64> {
        std::iter::once(reduce(hash, self.blocks) * BLOCK_BITS)
    }

    #[inline(always)]
    fn test(&self, array: &BitArray, hash: u64) -> bool {
        let (block, pattern) = (array.buffer().chunk_of(hash), pattern_of(hash));
        dispatch!(self.kernel, avx2::test_alone, test, block, pattern)
    }

    fn set_batch(&self, array: &mut BitArray, hashes: &[u64]) {
        self.set_fed(array, hashes.len(), &batch::ready(hashes));
    }

    fn test_batch(&self, array: &BitArray, hashes: &[u64], answers: &mut [bool]) {
        self.test_fed(array, &batch::ready(hashes), answers);
    }

    fn set_fed(&self, array: &mut BitArray, count: usize, feed: Feed) {
        let blocks = array.buffer_mut().as_chunks_mut().0;
        self.kernel.run_knowing(
            #[inline(always)]
            move |kernel| {
                pipeline::set_all(
                    (kernel, PATTERN_MULTIPLIER),
                    blocks,
                    count,
                    feed,
                    #[inline(always)]
                    |block, pattern| dispatch!(kernel, avx2::set, set, block, pattern),
                );
            },
        );
    }

    fn test_fed(&self, array: &BitArray, feed: Feed, answers: &mut [bool]) {
        let blocks = array.buffer().as_chunks().0;
        self.kernel.run_knowing(
            #[inline(always)]
            move |kernel| {
                pipeline::test_all(
                    (kernel, PATTERN_MULTIPLIER),
                    blocks,
                    feed,
                    answers,
                    #[inline(always)]
                    |block, pattern| dispatch!(kernel, avx2::test, test, block, pattern),
                );
            },
        );
    }

    fn pass_chance(&self, array: &BitArray) -> f64 {
        self.kernel.run(
            #[inline(always)]
            || self.pass_chance_of(array.buffer().native_words()),
        )
    }

    fn ln_clear_chance(&self) -> f64 {
        (-1.0 / (32 * self.blocks) as f64).ln_1p()
    }
}

impl Shareable for SplitBlockDesign {
    #[inline(always)]
    fn touches(self, hash: u64) -> impl Iterator<Item = u64> {
        std::iter::once(hash)
    }

    #[inline(always)]
    fn word_of(self, hash: u64) -> usize {
        4 * reduce(hash, self.blocks) as usize
    }

    #[inline(always)]
    fn masks_of(self, hash: u64) -> impl Iterator<Item = (usize, u64)> {
        let (first, masks) = (self.word_of(hash), portable::masks_of(pattern_of(hash)));
        (0..4).map(move |word| {
            (first + word, u64::from(masks[2 * word]) | u64::from(masks[2 * word + 1]) << 32)
        })
    }

    #[inline(always)]
    fn pass_chance_of(self, mut words: impl Iterator<Item = u64>) -> f64 {
        let patterns =
            |pair: u64| u64::from((pair as u32).count_ones() * (pair >> 32).count_ones());
        let in_block = |_| u128::from(words.by_ref().take(4).map(patterns).product::<u64>());
        let passing: u128 = (0..self.blocks).map(in_block).sum();
        passing as f64 / 32f64.powi(WORDS as i32) / self.blocks as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hashing::random_words;
    use crate::{Filter, Insert};

    #[test]
    fn every_kernel_gives_the_portable_bytes_and_answers() {
        // Batches that end within the pipeline's first step, on its edge, and far on, in cache and out.
        for (bits, keys) in
            [(256, 20), (2_560, 129), (500_000, 40_000), (5_000_000, 129), (5_000_000, 40_000)]
        {
            let hashes: Vec<u64> = random_words(bits).take(2 * keys + 3).collect();
            let outcomes = Kernel::available().into_iter().map(|kernel| {
                let design = SplitBlockDesign { kernel, ..SplitBlockDesign::new(bits).unwrap() };
                let mut filter = design.build(&hashes[..keys - 1]).unwrap();
                hashes[keys - 1..keys + keys / 4].iter().for_each(|&it| _ = filter.insert_hash(it));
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
