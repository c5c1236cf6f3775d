//! Reading many scattered places at once.
//!
//! A batch can then be three plain loops: work out every place, gather, and compare. The compiler
//! vectorises the first and the last.

use super::Buffer;
use crate::batch::LOOKAHEAD;
use crate::cpu::Kernel;

impl Buffer {
    /// Replaces each bit position by the [`window`](Self::window) there.
    #[inline(always)]
    pub fn gather(&self, kernel: Kernel, places: &mut [u64]) {
        #[cfg(target_arch = "x86_64")]
        if kernel.has_avx512() {
            let (groups, rest) = places.as_chunks_mut();
            // SAFETY: the kernel value proves that the CPU has AVX-512.
            #[allow(unsafe_code)]
            unsafe {
                avx512::gather(self, groups);
            }
            return rest.iter_mut().for_each(|place| *place = self.window(*place));
        }
        let _ = kernel;
        let table = self.prefetcher();
        let ahead = if table.pays() { LOOKAHEAD.min(places.len()) } else { places.len() };
        if table.pays() {
            places[..ahead].iter().for_each(|&bit| table.fetch_bit(bit));
        }
        for index in 0..places.len() {
            if let Some(&coming) = places.get(index + ahead) {
                table.fetch_bit(coming);
            }
            places[index] = self.window(places[index]);
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod avx512 {
    use std::arch::x86_64::{
        _mm512_and_si512, _mm512_i64gather_epi64, _mm512_min_epu64, _mm512_set1_epi64,
        _mm512_srli_epi64, _mm512_srlv_epi64,
    };

    use bytemuck::cast;

    use super::Buffer;

    #[inline]
    #[target_feature(enable = "avx512f")]
    pub fn gather(table: &Buffer, groups: &mut [[u64; 8]]) {
        let (base, last_byte) = (table.as_word_ptr(), _mm512_set1_epi64(table.len() as i64));
        for group in groups {
            let bytes = _mm512_min_epu64(_mm512_srli_epi64::<3>(cast(*group)), last_byte);
            // SAFETY: each offset is at most the buffer's length, up to which a word may be read.
            let words = unsafe { _mm512_i64gather_epi64::<1>(bytes, base.cast()) };
            *group = cast(_mm512_srlv_epi64(
                words,
                _mm512_and_si512(cast(*group), _mm512_set1_epi64(7)),
            ));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hashing::random_words;

    #[test]
    fn every_kernel_reads_what_single_reads_do() {
        for bits in [64, 8_000_000] {
            let mut table = Buffer::zeroed(bits).unwrap();
            table
                .words_mut()
                .iter_mut()
                .zip(random_words(1))
                .for_each(|(word, random)| *word = random);
            let places: Vec<u64> =
                random_words(2).take(203).map(|word| word % bits).chain([0, bits - 1]).collect();
            for kernel in Kernel::available() {
                let mut found = places.clone();
                table.gather(kernel, &mut found);
                assert!(places.iter().map(|&bit| table.window(bit)).eq(found), "{kernel:?}");
            }
        }
    }
}
