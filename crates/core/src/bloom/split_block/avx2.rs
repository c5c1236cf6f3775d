//! The split-block kernel for AVX2, where a block is one register.

use std::arch::x86_64::{
    __m256i, _mm256_and_si256, _mm256_or_si256, _mm256_set1_epi32, _mm256_set1_epi64x,
    _mm256_sllv_epi32, _mm256_srlv_epi32, _mm256_testc_si256,
};

use bytemuck::cast;

use super::{Block, FIELD_SHIFTS, block_of, each, pattern_of};
use crate::memory::Prefetcher;

#[inline]
#[target_feature(enable = "avx2,bmi2")]
fn masks_of(hash: u64) -> __m256i {
    let halves = _mm256_set1_epi64x(pattern_of(hash) as i64);
    let fields =
        _mm256_and_si256(_mm256_srlv_epi32(halves, cast(FIELD_SHIFTS)), _mm256_set1_epi32(31));
    _mm256_sllv_epi32(_mm256_set1_epi32(1), fields)
}

#[inline]
#[target_feature(enable = "avx2,bmi2")]
pub fn set(blocks: &mut [Block], hash: u64) {
    let block = &mut blocks[block_of(hash, blocks.len())];
    *block = cast(_mm256_or_si256(cast(*block), masks_of(hash)));
}

#[inline]
#[target_feature(enable = "avx2,bmi2")]
pub fn test(blocks: &[Block], hash: u64) -> bool {
    _mm256_testc_si256(cast(blocks[block_of(hash, blocks.len())]), masks_of(hash)) != 0
}

#[target_feature(enable = "avx2,bmi2")]
pub fn set_batch(blocks: &mut [Block], table: Prefetcher, hashes: &[u64]) {
    each(hashes, table, blocks.len(), |_, hash| set(blocks, hash));
}

#[target_feature(enable = "avx2,bmi2")]
pub fn test_batch(blocks: &[Block], table: Prefetcher, hashes: &[u64], answers: &mut [bool]) {
    each(hashes, table, blocks.len(), |index, hash| answers[index] = test(blocks, hash));
}
