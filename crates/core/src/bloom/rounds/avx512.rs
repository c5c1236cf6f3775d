//! A round for AVX-512, which gathers eight slots and packs the survivors in one instruction each.
#![allow(unsafe_code)]

use std::arch::x86_64::{
    __m256i, __m512i, _mm256_maskz_compress_epi32, _mm512_and_si512, _mm512_mask_i64gather_epi64,
    _mm512_mask_test_epi64_mask, _mm512_maskz_compress_epi64, _mm512_min_epu64, _mm512_mullo_epi64,
    _mm512_set1_epi64, _mm512_setzero_si512, _mm512_sllv_epi64, _mm512_srli_epi64,
};

use bytemuck::{bytes_of, cast, cast_slice, cast_slice_mut, pod_read_unaligned};

use super::Standing;
use crate::batch::CHUNK;
use crate::memory::Buffer;

const LANES: usize = 8;

#[target_feature(enable = "avx512f,avx512dq,avx512vl,popcnt,bmi2")]
pub fn sift(table: &Buffer, width: u32, slots: &[u64; CHUNK], standing: &mut Standing) {
    let (base, last_byte) = (table.as_word_ptr(), _mm512_set1_epi64(table.len() as i64));
    let (widths, value_mask) =
        (_mm512_set1_epi64(width.into()), _mm512_set1_epi64((1 << width) - 1));
    let (count, mut kept) = (standing.count.min(CHUNK), 0);
    for (group, start) in slots.as_chunks::<LANES>().0.iter().zip((0..count).step_by(LANES)) {
        let live = (0xffu32 >> LANES.saturating_sub(count - start)) as u8;
        let bits = _mm512_mullo_epi64(cast(*group), widths);
        let bytes = _mm512_min_epu64(_mm512_srli_epi64::<3>(bits), last_byte);
        // SAFETY: each offset is at most the buffer's length, up to which a word may be read.
        let words = unsafe {
            _mm512_mask_i64gather_epi64::<1>(_mm512_setzero_si512(), live, bytes, base.cast())
        };
        let wanted = _mm512_sllv_epi64(value_mask, _mm512_and_si512(bits, _mm512_set1_epi64(7)));
        let passed = _mm512_mask_test_epi64_mask(live, words, wanted);

        let hashes: __m512i =
            pod_read_unaligned(cast_slice(&standing.hashes[start..start + LANES]));
        let places: __m256i =
            pod_read_unaligned(cast_slice(&standing.places[start..start + LANES]));
        cast_slice_mut(&mut standing.hashes[kept..kept + LANES])
            .copy_from_slice(bytes_of(&_mm512_maskz_compress_epi64(passed, hashes)));
        cast_slice_mut(&mut standing.places[kept..kept + LANES])
            .copy_from_slice(bytes_of(&_mm256_maskz_compress_epi32(passed, places)));
        kept += passed.count_ones() as usize;
    }
    standing.count = kept;
}
