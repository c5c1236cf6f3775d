//! The blocked filter: each key lives in one 512-bit cache line (Putze, Sanders and Singler, 2007).
//!
//! Blocks fill unevenly, and the crowded ones err far more than the sparse ones gain. That costs
//! about 3% more bits than a standard filter at a rate of 1%, and ever more at lower rates.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;

use std::sync::OnceLock;

use super::scatter::Scatter;
use super::theory::{self, SATURATING_PROBES};
use super::{BitFilter, Layout, pipeline};
use crate::batch::{self, Feed};
use crate::cpu::Kernel;
use crate::design::search;
use crate::hashing::{MAX_PROBES, multipliers, reduce};
use crate::memory::{BitArray, MAX_BITS, Word};
use crate::{Bytes, Design, Keyed, Model, Prediction, Request, Result, Spec};

const BLOCK_BITS: u64 = 512;
type Block = [u8; BLOCK_BITS as usize / 8];

/// The cache-line blocked Bloom filter.
///
/// ```
/// use bloomlab::prelude::*;
///
/// let mut seen = BlockedBloom::with_fpr(1_000, 0.01)?;
/// seen.insert("alice")?;
/// assert!(seen.contains("alice"));
/// # Ok::<(), bloomlab::Error>(())
/// ```
pub type BlockedBloom<K = Bytes> = Keyed<BlockedFilter, K>;

/// [`BlockedBloom`] on hashes.
pub type BlockedFilter = BitFilter<BlockedDesign>;

/// `blocked:bits=M,k=K`, with `M` rounded up to a multiple of 512. Its model is exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockedDesign {
    blocks: u64,
    probes: u32,
    kernel: Kernel,
}

crate::text_form!(BlockedDesign);

impl BlockedDesign {
    /// A design with at least `bits` bits, and `probes` probes a key.
    pub fn new(bits: u64, probes: u32) -> Result<Self> {
        Scatter::new(bits, probes.into())?;
        Ok(Self { blocks: bits.div_ceil(BLOCK_BITS), probes, kernel: Kernel::active() })
    }

    #[inline(always)]
    fn block_of(self, hash: u64) -> u64 {
        reduce(hash, self.blocks)
    }

    /// The word in the block, and the bit in that word, of each probe.
    #[inline(always)]
    fn probes_of(self, hash: u64) -> impl Iterator<Item = (usize, u32)> {
        multipliers(self.probes).iter().map(move |&multiplier| {
            let bit = reduce(hash.wrapping_mul(multiplier), BLOCK_BITS);
            (bit as usize / 64, bit as u32 % 64)
        })
    }

    #[inline(always)]
    fn set_in(self, block: &mut Block, hash: u64) -> bool {
        let (words, mut all_set) = (block.as_chunks_mut().0, 1);
        for (word, bit) in self.probes_of(hash) {
            let old = u64::from_le_bytes(words[word]);
            (words[word], all_set) = ((old | 1 << bit).to_le_bytes(), all_set & old >> bit);
        }
        all_set == 0
    }

    #[inline(always)]
    #[allow(unsafe_code)]
    fn test_in(self, kernel: Kernel, block: &Block, hash: u64) -> bool {
        #[cfg(target_arch = "x86_64")]
        if kernel.has_avx512() {
            // SAFETY: the kernel value proves that the CPU has AVX-512.
            return unsafe { avx512::test(block, hash, self.probes) };
        } else if kernel.has_avx2() {
            // SAFETY: the kernel value proves that the CPU has AVX2.
            return unsafe { avx2::test(block, hash, self.probes) };
        }
        let (_, words) = (kernel, block.as_chunks().0);
        // The line is already here, so finishing is cheaper than a mispredicted early exit.
        self.probes_of(hash)
            .fold(1, |all, (word, bit)| all & u64::from_le_bytes(words[word]) >> bit)
            == 1
    }
}

/// Whether no probe fails. `failing` takes the multipliers of eight, and marks those of the live that do.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn in_eights(probes: u32, failing: impl Fn([u64; 8], u8) -> u8) -> bool {
    let groups = const { multipliers(MAX_PROBES).as_chunks().0 };
    let group = |index: u32| {
        failing(groups[index as usize % 8], !(0xffu32 << (probes - 8 * index).min(8)) as u8)
    };
    if probes <= 8 {
        group(0) == 0
    } else {
        (0..probes.div_ceil(8)).fold(0, |all, it| all | group(it)) == 0
    }
}

/// The exact rate of one block that holds `keys` keys.
fn block_fpr(probes: u32, keys: u64) -> f64 {
    static TABLES: [OnceLock<Vec<f64>>; MAX_PROBES as usize] =
        [const { OnceLock::new() }; MAX_PROBES as usize];
    let table = TABLES[probes as usize - 1].get_or_init(|| {
        let unsaturated = SATURATING_PROBES / u64::from(probes);
        theory::exact_fprs(BLOCK_BITS, probes).take(unsaturated as usize).collect()
    });
    usize::try_from(keys).ok().and_then(|keys| table.get(keys)).map_or(1.0, |&fpr| fpr)
}

impl Design for BlockedDesign {
    type Filter = BlockedFilter;
    const NAME: &'static str = "blocked";
    const PARAMETERS: &'static [&'static str] = &["bits", "k"];
    const IGNORES_ORDER: bool = true;

    fn fit(spec: &Spec, request: Request) -> Result<Self> {
        let given = (spec.count("bits", 1..=MAX_BITS)?, spec.count("k", 1..=MAX_PROBES)?);
        let fpr_of =
            |bits, probes| Self::new(bits, probes).map_or(1.0, |it| it.predict(request.keys()).fpr);
        let (bits, probes) = search::bits_and_probes(request, BLOCK_BITS, given, fpr_of)?;
        Self::new(bits, probes)
    }

    fn alternatives(request: Request) -> Vec<Spec> {
        search::each_k(&Spec::new(Self::NAME), request)
    }

    fn spec(&self) -> Spec {
        Spec::new(Self::NAME).with("bits", self.array_bits()).with("k", self.probes)
    }

    fn bits(&self, _keys: u64) -> u64 {
        self.array_bits()
    }

    fn build(&self, hashes: &[u64]) -> Result<BlockedFilter> {
        BitFilter::build(self, hashes)
    }

    fn build_spending(&self, hashes: &mut [u64], threads: usize) -> Result<BlockedFilter> {
        BitFilter::build_on(self, hashes, threads)
    }
}

impl Model for BlockedDesign {
    fn predict(&self, keys: u64) -> Prediction {
        let fpr = theory::blocked_fpr(self.blocks, keys, |load| block_fpr(self.probes, load));
        Prediction::exact(fpr, keys)
    }

    fn key_spread(&self, keys: u64) -> f64 {
        theory::key_spread(self.array_bits(), self.blocks, self.ln_clear_chance(), keys)
    }
}

impl Layout for BlockedDesign {
    fn array_bits(&self) -> u64 {
        self.blocks * BLOCK_BITS
    }

    #[inline(always)]
    fn set(&self, array: &mut BitArray, hash: u64) -> bool {
        self.set_in(array.buffer_mut().chunk_of_mut(hash), hash)
    }

    #[inline(always)]
    fn lines(&self, hash: u64) -> impl Iterator<Item = u64> {
        std::iter::once(self.block_of(hash) * BLOCK_BITS)
    }

    #[inline(always)]
    fn test(&self, array: &BitArray, hash: u64) -> bool {
        self.test_in(self.kernel, array.buffer().chunk_of(hash), hash)
    }

    fn set_batch(&self, array: &mut BitArray, hashes: &[u64]) {
        self.set_fed(array, hashes.len(), &batch::ready(hashes));
    }

    fn test_batch(&self, array: &BitArray, hashes: &[u64], answers: &mut [bool]) {
        self.test_fed(array, &batch::ready(hashes), answers);
    }

    fn set_fed(&self, array: &mut BitArray, count: usize, feed: Feed) {
        let (design, blocks) = (*self, array.buffer_mut().as_chunks_mut().0);
        self.kernel.run_knowing(
            #[inline(always)]
            move |kernel| {
                pipeline::set_all(
                    (kernel, 1),
                    blocks,
                    count,
                    feed,
                    #[inline(always)]
                    |block, hash| design.set_in(block, hash),
                );
            },
        );
    }

    fn test_fed(&self, array: &BitArray, feed: Feed, answers: &mut [bool]) {
        let (design, blocks) = (*self, array.buffer().as_chunks().0);
        self.kernel.run_knowing(
            #[inline(always)]
            move |kernel| {
                pipeline::test_all(
                    (kernel, 1),
                    blocks,
                    feed,
                    answers,
                    #[inline(always)]
                    |block, hash| design.test_in(kernel, block, hash),
                );
            },
        );
    }

    fn pass_chance(&self, array: &BitArray) -> f64 {
        let block_chance = |block: &[Word]| {
            let ones: u32 = block.iter().map(|&word| u64::from_ne_bytes(word).count_ones()).sum();
            (f64::from(ones) / BLOCK_BITS as f64).powi(self.probes as i32)
        };
        array.buffer().words().chunks(8).map(block_chance).sum::<f64>() / self.blocks as f64
    }

    fn ln_clear_chance(&self) -> f64 {
        let within_block = theory::at_least_once(1.0 / BLOCK_BITS as f64, self.probes.into());
        (-within_block / self.blocks as f64).ln_1p()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kernel_gives_the_portable_answers() {
        let hashes = Vec::from_iter(crate::hashing::random_words(1).take(3_000));
        for probes in [1, 7, 8, 9, 17, MAX_PROBES] {
            // So crowded that strangers often fail by a single probe.
            let design = BlockedDesign::new(500 * u64::from(probes).min(20), probes).unwrap();
            let filter = design.build(&hashes[..1_000]).unwrap();
            let answers = Kernel::available().into_iter().map(|kernel| {
                let (design, mut answers) =
                    (BlockedDesign { kernel, ..design }, vec![false; 3_000]);
                design.test_batch(filter.array(), &hashes, &mut answers);
                assert!(
                    hashes
                        .iter()
                        .zip(&answers)
                        .all(|(&hash, &it)| design.test(filter.array(), hash) == it)
                );
                answers
            });
            let answers = Vec::from_iter(answers);
            assert!(answers[0].contains(&false) && answers.iter().all(|it| *it == answers[0]));
        }
    }

    #[test]
    fn many_blocks_match_the_poisson_limit() {
        for (bits_per_key, probes, expected) in [(8, 5, 0.02326337595), (20, 12, 2.013567648e-4)] {
            let design = BlockedDesign::new(bits_per_key << 32, probes).unwrap();
            let fpr = design.predict(1 << 32).fpr;
            assert!((fpr / expected - 1.0).abs() < 1e-5, "{fpr}");
        }
    }
}
