//! The left side of a key's equation: for each column, the parity of the slots that it names.

use bloomlab_core::cpu::Kernel;

/// One block's word for each column, and the slots of the block that count.
pub type Terms<'a> = (&'a [[u8; 8]], u64);

/// Bit `c` is the parity of column `c` over both blocks, which have as many columns, under 64.
#[inline(always)]
pub fn parities(kernel: Kernel, low: Terms, high: Terms) -> u64 {
    #[cfg(target_arch = "x86_64")]
    if kernel.has_avx512() && low.0.len() <= 8 {
        // SAFETY: the kernel value proves that the CPU has AVX-512.
        #[allow(unsafe_code)]
        return unsafe { avx512::parities(low, high) };
    }
    #[cfg(target_arch = "x86_64")]
    if kernel.has_avx2() && low.0.len() <= 8 {
        // SAFETY: the kernel value proves that the CPU has AVX2.
        #[allow(unsafe_code)]
        return unsafe { avx2::parities(low, high) };
    }
    let _ = kernel;
    low.0.iter().zip(high.0).rev().fold(0, |found, (&first, &second)| {
        let terms = (u64::from_le_bytes(first) & low.1) ^ (u64::from_le_bytes(second) & high.1);
        found << 1 | u64::from(terms.count_ones() & 1)
    })
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::{
        __m256i, _mm256_and_si256, _mm256_cmpgt_epi64, _mm256_maskload_epi64, _mm256_movemask_ps,
        _mm256_permute4x64_epi64, _mm256_set1_epi32, _mm256_set1_epi64x, _mm256_shuffle_ps,
        _mm256_sllv_epi32, _mm256_xor_si256,
    };

    use bytemuck::cast;

    use super::Terms;

    /// Four columns, from `first` on.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn load((words, slots): Terms, first: usize) -> __m256i {
        let columns = cast([0, 1, 2, 3].map(|lane| (first + lane) as i64));
        let lanes = _mm256_cmpgt_epi64(_mm256_set1_epi64x(words.len() as i64), columns);
        // SAFETY: a masked load touches only its lanes, and the slice has a word for each.
        #[allow(unsafe_code)]
        let words =
            unsafe { _mm256_maskload_epi64(words.as_ptr().wrapping_add(first).cast(), lanes) };
        _mm256_and_si256(words, _mm256_set1_epi64x(slots as i64))
    }

    /// For up to eight columns. It folds each to a 32-bit lane, and that onto its sign.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn parities(low: Terms, high: Terms) -> u64 {
        let terms = |first| cast(_mm256_xor_si256(load(low, first), load(high, first)));
        let (early, late) = (terms(0), terms(4));
        let mut folded = _mm256_xor_si256(
            cast(_mm256_shuffle_ps::<0b10_00_10_00>(early, late)),
            cast(_mm256_shuffle_ps::<0b11_01_11_01>(early, late)),
        );
        for span in [16, 8, 4, 2, 1] {
            folded = _mm256_xor_si256(folded, _mm256_sllv_epi32(folded, _mm256_set1_epi32(span)));
        }
        _mm256_movemask_ps(cast(_mm256_permute4x64_epi64::<0b11_01_10_00>(folded))) as u64
    }
}

#[cfg(target_arch = "x86_64")]
mod avx512 {
    use std::arch::x86_64::{
        __m512i, _mm512_and_si512, _mm512_maskz_loadu_epi64, _mm512_sad_epu8, _mm512_set1_epi8,
        _mm512_set1_epi64, _mm512_set4_epi64, _mm512_setzero_si512, _mm512_shuffle_epi8,
        _mm512_srli_epi64, _mm512_test_epi64_mask, _mm512_xor_si512,
    };

    use super::Terms;

    #[inline]
    #[target_feature(enable = "avx512f")]
    fn load((words, slots): Terms) -> __m512i {
        let lanes = !(u32::MAX << words.len().min(8)) as u8;
        // SAFETY: a masked load touches only its lanes, and the slice has a word for each.
        #[allow(unsafe_code)]
        let words = unsafe { _mm512_maskz_loadu_epi64(lanes, words.as_ptr().cast()) };
        _mm512_and_si512(words, _mm512_set1_epi64(slots as i64))
    }

    /// For up to eight columns. It folds each byte to a nibble, looks up its parity, and sums those.
    #[inline]
    #[target_feature(enable = "avx512f,avx512bw")]
    pub fn parities(low: Terms, high: Terms) -> u64 {
        const UNDER_8: i64 = i64::from_le_bytes([0, 1, 1, 0, 1, 0, 0, 1]);
        const FROM_8: i64 = i64::from_le_bytes([1, 0, 0, 1, 0, 1, 1, 0]);
        let terms = _mm512_xor_si512(load(low), load(high));
        let folded = _mm512_xor_si512(terms, _mm512_srli_epi64::<4>(terms));
        let nibbles = _mm512_and_si512(folded, _mm512_set1_epi8(0xf));
        let odd = _mm512_shuffle_epi8(_mm512_set4_epi64(FROM_8, UNDER_8, FROM_8, UNDER_8), nibbles);
        let sums = _mm512_sad_epu8(odd, _mm512_setzero_si512());
        _mm512_test_epi64_mask(sums, _mm512_set1_epi64(1)).into()
    }
}

#[cfg(test)]
mod tests {
    use bloomlab_core::hashing::random_words;

    use super::*;

    #[test]
    fn every_kernel_gives_the_portable_parities() {
        let (kernels, mut words) = (Kernel::available(), random_words(1));
        for columns in (1..=9).cycle().take(500) {
            let table = Vec::from_iter(words.by_ref().take(2 * columns).map(u64::to_le_bytes));
            let (low, high) = table.split_at(columns);
            let (low, high) = ((low, words.next().unwrap()), (high, words.next().unwrap()));
            let expected = parities(kernels[0], low, high);
            assert!(kernels.iter().all(|&kernel| parities(kernel, low, high) == expected));
        }
    }
}
