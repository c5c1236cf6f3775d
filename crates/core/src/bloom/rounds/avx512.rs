//! A round for AVX-512, which packs eight keys' survivors in one instruction.

use std::arch::x86_64::{
    __m256i, __m512i, _mm256_maskz_compress_epi32, _mm512_mask_test_epi64_mask,
    _mm512_maskz_compress_epi64, _mm512_set1_epi64,
};

use bytemuck::{bytes_of, cast, cast_slice, cast_slice_mut, pod_read_unaligned};

use super::Standing;
use crate::batch::CHUNK;

const LANES: usize = 8;

#[target_feature(enable = "avx512f,avx512dq,avx512vl,popcnt,bmi2")]
pub fn sift(windows: &[u64; CHUNK], mask: u64, standing: &mut Standing) {
    let (count, mut kept) = (standing.count.min(CHUNK), 0);
    for (group, start) in windows.as_chunks::<LANES>().0.iter().zip((0..count).step_by(LANES)) {
        let live = (0xffu32 >> LANES.saturating_sub(count - start)) as u8;
        let passed =
            _mm512_mask_test_epi64_mask(live, cast(*group), _mm512_set1_epi64(mask as i64));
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
