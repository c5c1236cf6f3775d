//! The blocked filter's test for AVX2. Only the top half of each product matters, so eight fit a register.

use std::arch::x86_64::{
    __m256i, _mm256_add_epi32, _mm256_andnot_si256, _mm256_blend_epi32, _mm256_blendv_ps,
    _mm256_movemask_ps, _mm256_mul_epu32, _mm256_mullo_epi32, _mm256_permutevar8x32_epi32,
    _mm256_set1_epi32, _mm256_sllv_epi32, _mm256_srli_epi32, _mm256_srli_epi64,
};

use bytemuck::cast;

use super::{Block, in_eights};

#[inline]
#[target_feature(enable = "avx2")]
pub fn test(block: &Block, hash: u64, probes: u32) -> bool {
    let [low, high] = [hash, hash >> 32].map(|half| _mm256_set1_epi32(half as i32));
    in_eights(probes, |multipliers, live| {
        let [by_low, by_high]: [__m256i; 2] =
            [0, 32].map(|it| cast(multipliers.map(|word| (word >> it) as u32)));
        let evens = _mm256_srli_epi64::<32>(_mm256_mul_epu32(low, by_low));
        let odds = _mm256_mul_epu32(low, _mm256_srli_epi64::<32>(by_low));
        let crossed =
            _mm256_add_epi32(_mm256_mullo_epi32(low, by_high), _mm256_mullo_epi32(high, by_low));
        let tops = _mm256_add_epi32(_mm256_blend_epi32::<0b1010_1010>(evens, odds), crossed);
        let [early, late] = cast::<_, [__m256i; 2]>(*block)
            .map(|half| cast(_mm256_permutevar8x32_epi32(half, _mm256_srli_epi32::<28>(tops))));
        let to_sign = _mm256_andnot_si256(_mm256_srli_epi32::<23>(tops), _mm256_set1_epi32(31));
        let bits = _mm256_sllv_epi32(cast(_mm256_blendv_ps(early, late, cast(tops))), to_sign);
        live & !_mm256_movemask_ps(cast(bits)) as u8
    })
}
