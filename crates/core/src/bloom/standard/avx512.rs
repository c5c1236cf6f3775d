//! All of a lone key's probes in one AVX-512 register.
//!
//! In a large table a key's time goes on waiting for memory, and the fewer instructions each takes,
//! the more keys' waits overlap. In a small one the call costs more than this saves.
#![allow(unsafe_code)]

use std::arch::x86_64::{
    __m512i, _mm512_add_epi64, _mm512_mul_epu32, _mm512_mullo_epi64, _mm512_rolv_epi64,
    _mm512_set1_epi64, _mm512_srli_epi64, _mm512_testn_epi64_mask,
};

use bytemuck::cast;

use crate::bloom::scatter::Scatter;
use crate::cpu::Kernel;
use crate::hashing::multipliers;
use crate::memory::Word;

const LANES: usize = 8;
const LARGE_TABLE_BITS: u32 = 8 * (4 << 20);

/// The copy of a function that is unrolled for this many probes.
macro_rules! for_probes {
    ($f:ident, $probes:expr) => {
        (&const { [$f::<8>, $f::<1>, $f::<2>, $f::<3>, $f::<4>, $f::<5>, $f::<6>, $f::<7>] })
            [usize::from($probes) % LANES]
    };
}

/// A design that this kernel suits. Holding one proves that the CPU has AVX-512.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lanes {
    bits: u32,
    probes: u8,
}

impl Lanes {
    pub fn new(scatter: Scatter, kernel: Kernel) -> Option<Self> {
        let (bits, probes) = (u32::try_from(scatter.slots()).ok()?, scatter.probes());
        let suits = kernel.has_avx512() && bits >= LARGE_TABLE_BITS && probes <= LANES as u32;
        suits.then_some(Self { bits, probes: probes as u8 })
    }

    #[inline(always)]
    pub fn set(self, words: &mut [u64], hash: u64) {
        assert!(u64::from(self.bits) <= 64 * words.len() as u64);
        // SAFETY: `new` found AVX-512, and the words hold every bit.
        unsafe { for_probes!(set, self.probes)(words.as_mut_ptr(), self.bits, hash) }
    }

    #[inline(always)]
    pub fn test(self, words: &[Word], hash: u64) -> bool {
        assert!(u64::from(self.bits) <= 64 * words.len() as u64);
        // SAFETY: as in `set`.
        unsafe { for_probes!(test, self.probes)(words.as_ptr(), self.bits, hash) }
    }
}

/// Each probe's word, and its bit there. Every word is in the table, even in the lanes not used.
#[inline]
#[target_feature(enable = "avx512f,avx512dq")]
fn places_of(bits: u32, hash: u64) -> [__m512i; 2] {
    let multipliers: [u64; LANES] = const { *multipliers(LANES as u32).first_chunk().unwrap() };
    let products = _mm512_mullo_epi64(_mm512_set1_epi64(hash as i64), cast(multipliers));
    let range = _mm512_set1_epi64(bits.into());
    let carries = _mm512_srli_epi64::<32>(_mm512_mul_epu32(products, range));
    let scaled =
        _mm512_add_epi64(_mm512_mul_epu32(_mm512_srli_epi64::<32>(products), range), carries);
    let masks = _mm512_rolv_epi64(_mm512_set1_epi64(1), _mm512_srli_epi64::<32>(scaled));
    [_mm512_srli_epi64::<38>(scaled), masks]
}

/// One lane, by way of memory: the compiler's own extractions take several instructions each.
#[inline(always)]
fn lane(lanes: &[u64; LANES], index: usize) -> u64 {
    // SAFETY: it is a reference.
    unsafe { std::ptr::read_volatile(&lanes[index]) }
}

/// # Safety
/// `words` must hold `bits` bits, and be free to change.
#[target_feature(enable = "avx512f,avx512dq")]
unsafe fn set<const PROBES: usize>(words: *mut u64, bits: u32, hash: u64) {
    let [places, masks]: [[u64; LANES]; 2] = cast(places_of(bits, hash));
    for probe in 0..PROBES {
        // SAFETY: the caller vouches that the words hold every bit.
        unsafe { *words.add(lane(&places, probe) as usize) |= lane(&masks, probe) };
    }
}

/// It avoids the gather instruction, which some CPUs run very slowly.
///
/// # Safety
/// `words` must hold `bits` bits.
#[target_feature(enable = "avx512f,avx512dq")]
unsafe fn test<const PROBES: usize>(words: *const Word, bits: u32, hash: u64) -> bool {
    let [places, masks] = places_of(bits, hash);
    let (places, mut found) = (cast(places), [u64::MAX; LANES]);
    for (probe, word) in found[..PROBES].iter_mut().enumerate() {
        // SAFETY: as in `set`.
        *word = u64::from_ne_bytes(unsafe { *words.add(lane(&places, probe) as usize) });
    }
    _mm512_testn_epi64_mask(cast(found), masks) == 0
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hashing::random_words;
    use crate::memory::BitArray;

    #[test]
    fn it_sets_and_tests_the_bits_of_the_portable_path() {
        let kernel = *Kernel::available().last().unwrap();
        for (bits, probes) in [(LARGE_TABLE_BITS, 1), (LARGE_TABLE_BITS + 77, 7), (u32::MAX, 8)] {
            let scatter = Scatter::new(bits.into(), probes).unwrap();
            let Some(lanes) = Lanes::new(scatter, kernel) else {
                return assert!(!kernel.has_avx512());
            };
            let mut array = BitArray::zeroed(bits.into()).unwrap();
            for hash in random_words(probes).take(8).chain([u64::MAX]) {
                lanes.set(array.buffer_mut().words_mut(), hash);
                for bit in scatter.slots_of(hash) {
                    assert!(array.get(bit) && lanes.test(array.buffer().words(), hash));
                    array.buffer_mut().set_field(bit, 1, 0);
                    assert!(!lanes.test(array.buffer().words(), hash));
                    array.set(bit);
                }
                scatter.slots_of(hash).for_each(|bit| array.buffer_mut().set_field(bit, 1, 0));
            }
            assert_eq!(array.count_ones(), 0);
        }
    }
}
