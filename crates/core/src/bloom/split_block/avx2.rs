//! The split-block kernel for AVX2.
//!
//! In a batch, a block is one register. A lone key takes it as two halves, so that the code can be
//! inlined into a caller built for any x86-64: a call would cost as much as the work.
#![allow(unsafe_code)]

use std::arch::asm;
use std::arch::x86_64::{
    __m128i, __m256i, _mm_and_si128, _mm_andnot_si128, _mm_cmpeq_epi8, _mm_movemask_epi8,
    _mm_or_si128, _mm256_and_si256, _mm256_or_si256, _mm256_set1_epi32, _mm256_set1_epi64x,
    _mm256_sllv_epi32, _mm256_srlv_epi32, _mm256_testc_si256,
};

use bytemuck::cast;

use super::{Block, FIELD_SHIFTS};

/// A shift of each 32-bit lane by its own count. The intrinsic would not be inlined.
macro_rules! shifted {
    ($instruction:literal, $lanes:expr, $counts:expr) => {{
        let (lanes, counts, result): (__m128i, __m128i, __m128i);
        (lanes, counts) = ($lanes, $counts);
        // Not `pure`, which would let the compiler move it ahead of the check for AVX2.
        asm!(
            concat!($instruction, " {}, {}, {}"),
            lateout(xmm_reg) result, in(xmm_reg) lanes, in(xmm_reg) counts,
            options(nomem, nostack, preserves_flags),
        );
        result
    }};
}

/// # Safety
/// The CPU must have AVX2.
#[inline(always)]
pub unsafe fn set_alone(block: &mut Block, pattern: u64) -> bool {
    let (halves, shifts): ([__m128i; 2], [__m128i; 2]) = (cast(*block), cast(FIELD_SHIFTS));
    // SAFETY: the caller vouches for AVX2.
    unsafe {
        let masks = |half: usize| {
            let fields = shifted!("vpsrlvd", cast([pattern; 2]), shifts[half]);
            shifted!("vpsllvd", cast([1u32; 4]), _mm_and_si128(fields, cast([31u32; 4])))
        };
        let ([low, high], [low_mask, high_mask]) = (halves, [masks(0), masks(1)]);
        *block = cast([_mm_or_si128(low, low_mask), _mm_or_si128(high, high_mask)]);
        let missing =
            _mm_or_si128(_mm_andnot_si128(low, low_mask), _mm_andnot_si128(high, high_mask));
        _mm_movemask_epi8(_mm_cmpeq_epi8(missing, cast(0u128))) != 0xffff
    }
}

/// # Safety
/// The CPU must have AVX2.
#[inline(always)]
pub unsafe fn test_alone(block: &Block, pattern: u64) -> bool {
    static CONSTANTS: [[u32; 8]; 2] = [FIELD_SHIFTS, [31; 8]];
    let signs: u32;
    // SAFETY: the caller vouches for AVX2. It reads just the block and the constants, and names every
    // register that `vzeroupper` changes.
    unsafe {
        asm!(
            "vmovq xmm0, {pattern}",
            "vpbroadcastq ymm0, xmm0",
            "vpsrlvd ymm0, ymm0, [{constants}]",
            "vpandn ymm0, ymm0, [{constants} + 32]",
            "vmovdqu ymm1, [{block}]",
            "vpsllvd ymm0, ymm1, ymm0",
            "vmovmskps {signs:e}, ymm0",
            "vzeroupper",
            pattern = in(reg) pattern, constants = in(reg) &CONSTANTS, block = in(reg) block,
            signs = lateout(reg) signs,
            out("xmm0") _, out("xmm1") _, out("xmm2") _, out("xmm3") _, out("xmm4") _, out("xmm5") _,
            out("xmm6") _, out("xmm7") _, out("xmm8") _, out("xmm9") _, out("xmm10") _, out("xmm11") _,
            out("xmm12") _, out("xmm13") _, out("xmm14") _, out("xmm15") _,
            options(readonly, nostack, preserves_flags),
        );
    }
    signs == 0xff
}

#[inline]
#[target_feature(enable = "avx2")]
fn masks_of(pattern: u64) -> __m256i {
    let fields = _mm256_srlv_epi32(_mm256_set1_epi64x(pattern as i64), cast(FIELD_SHIFTS));
    _mm256_sllv_epi32(_mm256_set1_epi32(1), _mm256_and_si256(fields, _mm256_set1_epi32(31)))
}

#[inline]
#[target_feature(enable = "avx2")]
pub fn set(block: &mut Block, pattern: u64) -> bool {
    let new = !test(block, pattern);
    *block = cast(_mm256_or_si256(cast(*block), masks_of(pattern)));
    new
}

#[inline]
#[target_feature(enable = "avx2")]
pub fn test(block: &Block, pattern: u64) -> bool {
    _mm256_testc_si256(cast(*block), masks_of(pattern)) != 0
}
