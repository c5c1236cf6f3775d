//! The blocked filter's test for AVX-512, where a block is one register.

use std::arch::x86_64::{
    _mm512_mask_testn_epi64_mask, _mm512_mullo_epi64, _mm512_permutexvar_epi64, _mm512_rorv_epi64,
    _mm512_set1_epi64, _mm512_srli_epi64,
};

use bytemuck::cast;

use super::{Block, in_eights};

#[inline]
#[target_feature(enable = "avx512f,avx512dq")]
pub fn test(block: &Block, hash: u64, probes: u32) -> bool {
    in_eights(probes, |multipliers, live| {
        let products = _mm512_mullo_epi64(_mm512_set1_epi64(hash as i64), cast(multipliers));
        let words = _mm512_permutexvar_epi64(_mm512_srli_epi64::<61>(products), cast(*block));
        let bits = _mm512_rorv_epi64(words, _mm512_srli_epi64::<55>(products));
        _mm512_mask_testn_epi64_mask(live, bits, _mm512_set1_epi64(1))
    })
}
