//! The standard filter: `k` independent probes over all `m` bits (Bloom, 1970).
//!
//! At its best `k` it is half full, and takes 1.44 log2(1/f) bits a key. Each probe is a separate
//! cache miss, which is what the blocked layouts trade space to avoid.

#[cfg(target_arch = "x86_64")]
mod avx512;

use super::scatter::Scatter;
use super::{BitFilter, Layout, Shareable, theory};
use crate::cpu::Kernel;
use crate::design::{Textbook, plain_numbers, search};
use crate::memory::{BitArray, whole_words};
use crate::{Bytes, Design, Keyed, Model, Prediction, Request, Result, Spec};

/// The standard Bloom filter.
///
/// ```
/// use bloomlab::prelude::*;
///
/// let mut seen = StandardBloom::with_fpr(1_000, 0.01)?;
/// seen.insert("alice")?;
/// assert!(seen.contains("alice"));
///
/// let mut others = StandardBloom::with_fpr(1_000, 0.01)?;
/// others.insert_batch(&["alice", "bob"])?;
/// assert_eq!(seen.estimated_intersection(&others)?.round(), 1.0);
/// seen.merge(&others)?;
/// assert!(seen.contains("bob"));
/// # Ok::<(), bloomlab::Error>(())
/// ```
pub type StandardBloom<K = Bytes> = Keyed<StandardFilter, K>;

/// [`StandardBloom`] on hashes.
pub type StandardFilter = BitFilter<StandardDesign>;

/// `standard:bits=M,k=K`. Its model is exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StandardDesign {
    scatter: Scatter,
    #[cfg(target_arch = "x86_64")]
    lanes: Option<avx512::Lanes>,
}

crate::text_form!(StandardDesign);

impl StandardDesign {
    /// A design with `bits` bits and `probes` probes a key.
    pub fn new(bits: u64, probes: u32) -> Result<Self> {
        Scatter::new(bits, probes.into()).map(Self::from)
    }

    /// Checks once that the words hold every slot, in place of a check for each probe.
    #[inline(always)]
    fn words_of<T, W: AsRef<[T]>>(&self, words: W) -> W {
        assert!(self.scatter.slots() <= 64 * words.as_ref().len() as u64);
        words
    }

    #[inline(always)]
    fn test_portably(&self, array: &BitArray, hash: u64) -> bool {
        let words = self.words_of(array.buffer().words());
        self.scatter.all(hash, |so_far, bit| {
            // SAFETY: a slot is below the number of slots, all of which `words_of` found room for.
            #[allow(unsafe_code)]
            let word = unsafe { *words.get_unchecked((bit / 64) as usize) };
            so_far & u64::from_le_bytes(word) >> (bit % 64)
        })
    }

    /// Its bits and probes.
    pub fn scatter(&self) -> Scatter {
        self.scatter
    }
}

impl From<Scatter> for StandardDesign {
    #[inline]
    fn from(scatter: Scatter) -> Self {
        Self {
            scatter,
            #[cfg(target_arch = "x86_64")]
            lanes: avx512::Lanes::new(scatter, Kernel::active()),
        }
    }
}

impl Design for StandardDesign {
    type Filter = StandardFilter;
    const NAME: &'static str = "standard";
    const PARAMETERS: &'static [&'static str] = &["bits", "k"];
    const IGNORES_ORDER: bool = true;

    fn fit(spec: &Spec, request: Request) -> Result<Self> {
        Scatter::fit(spec, "bits", 1, request).map(Self::from)
    }

    #[inline]
    fn from_own_text(text: &[u8]) -> Option<Self> {
        let [bits, probes] = plain_numbers(text, Self::NAME, Self::PARAMETERS)?;
        Scatter::new(bits, probes).ok().map(Self::from)
    }

    fn alternatives(request: Request) -> Vec<Spec> {
        search::each_k(&Spec::new(Self::NAME), request)
    }

    fn spec(&self) -> Spec {
        self.scatter.spec(Self::NAME, "bits")
    }

    fn bits(&self, _keys: u64) -> u64 {
        whole_words(self.scatter.slots())
    }

    fn build(&self, hashes: &[u64]) -> Result<StandardFilter> {
        BitFilter::build(self, hashes)
    }

    fn build_spending(&self, hashes: &mut [u64], threads: usize) -> Result<StandardFilter> {
        BitFilter::build_on(self, hashes, threads)
    }
}

impl Model for StandardDesign {
    fn predict(&self, keys: u64) -> Prediction {
        let (bits, probes) = (self.scatter.slots(), self.scatter.probes());
        let textbook = Textbook {
            classic: theory::classic_fpr(bits, keys as f64, probes),
            asymptotic: theory::asymptotic_fpr(bits as f64 / keys as f64, probes),
        };
        Prediction { textbook: Some(textbook), ..self.scatter.predict(keys) }
    }

    fn key_spread(&self, keys: u64) -> f64 {
        self.scatter.key_spread(keys)
    }
}

impl Layout for StandardDesign {
    fn array_bits(&self) -> u64 {
        self.scatter.slots()
    }

    #[inline(always)]
    fn set(&self, array: &mut BitArray, hash: u64) -> bool {
        #[cfg(target_arch = "x86_64")]
        if let Some(lanes) = self.lanes {
            // This test is inlined, so a caller that ignores it pays nothing.
            let new = !self.test_portably(array, hash);
            lanes.set(array.buffer_mut().words_mut(), hash);
            return new;
        }
        let words = self.words_of(array.buffer_mut().words_mut());
        self.scatter.visit_all(hash, |bit| {
            // SAFETY: as in `test_portably`.
            #[allow(unsafe_code)]
            let word = unsafe { words.get_unchecked_mut((bit / 64) as usize) };
            let mask = (1u64 << (bit % 64)).to_le();
            mask & !std::mem::replace(word, *word | mask) != 0
        })
    }

    #[inline(always)]
    fn lines(&self, hash: u64) -> impl Iterator<Item = u64> {
        self.scatter.slots_of(hash)
    }

    #[inline(always)]
    fn test(&self, array: &BitArray, hash: u64) -> bool {
        #[cfg(target_arch = "x86_64")]
        if let Some(lanes) = self.lanes {
            return lanes.test(array.buffer().words(), hash);
        }
        self.test_portably(array, hash)
    }

    fn set_batch(&self, array: &mut BitArray, hashes: &[u64]) {
        self.scatter.rounds(1).update(array.buffer_mut(), hashes, |word, bit| word | bit);
    }

    fn test_batch(&self, array: &BitArray, hashes: &[u64], answers: &mut [bool]) {
        self.scatter.all_nonzero(array.buffer(), 1, hashes, answers);
    }

    fn pass_chance(&self, array: &BitArray) -> f64 {
        Kernel::active().run(
            #[inline(always)]
            || self.pass_chance_of(array.buffer().native_words()),
        )
    }

    fn ln_clear_chance(&self) -> f64 {
        self.scatter.ln_clear_chance()
    }
}

impl Shareable for StandardDesign {
    #[inline(always)]
    fn touches(self, hash: u64) -> impl Iterator<Item = u64> {
        self.scatter.slots_of(hash)
    }

    #[inline(always)]
    fn word_of(self, bit: u64) -> usize {
        (bit / 64) as usize
    }

    #[inline(always)]
    fn masks_of(self, bit: u64) -> impl Iterator<Item = (usize, u64)> {
        std::iter::once((self.word_of(bit), 1 << (bit % 64)))
    }

    #[inline(always)]
    fn pass_chance_of(self, words: impl Iterator<Item = u64>) -> f64 {
        let ones: u64 = words.map(|word| u64::from(word.count_ones())).sum();
        (ones as f64 / self.scatter.slots() as f64).powi(self.scatter.probes() as i32)
    }
}
