//! Vectors of 32-bit lanes, with the same operations in AVX2 and in AVX-512.
#![allow(unsafe_code)]

use std::arch::x86_64 as arch;

use bytemuck::{Pod, cast};

use crate::cpu::Kernel;

/// An instruction set. Holding one proves that the CPU has it.
pub trait Vectors: Copy {
    type Vector: Pod;
    const LANES: usize;

    fn splat(self, value: u32) -> Self::Vector;
    fn vector_of(self, lane: impl Fn(usize) -> u32) -> Self::Vector;
    fn add(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn and(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn shift_left(self, a: Self::Vector, counts: Self::Vector) -> Self::Vector;
    fn shift_right(self, a: Self::Vector, counts: Self::Vector) -> Self::Vector;
    /// The low half of each product.
    fn multiply(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// The whole product of the even lanes, each in its own lane and the next.
    fn multiply_evens(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// The sums of pairs of lanes, as 64-bit numbers.
    fn add_pairs(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// Each odd lane in the even one below it, and zero in its place.
    fn odds(self, a: Self::Vector) -> Self::Vector;
    fn evens_and_odds(self, evens: Self::Vector, odds: Self::Vector) -> Self::Vector;
    /// A bit for each lane in which the two share one.
    fn sharing(self, a: Self::Vector, b: Self::Vector) -> u32;
    /// The lanes that have a bit in the set, moved to the front.
    fn pack(self, a: Self::Vector, set: u32) -> Self::Vector;
}

/// Methods that are each a few intrinsics.
macro_rules! operations {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, $($argument: $type),*) -> $result {
            // SAFETY: `self` proves that the CPU has these instructions, and none touches memory.
            unsafe { $body }
        }
    )*};
}

#[derive(Clone, Copy)]
pub struct Avx2(());

impl Avx2 {
    #[inline(always)]
    pub fn of(kernel: Kernel) -> Option<Self> {
        kernel.has_avx2().then_some(Self(()))
    }
}

/// For each set of lanes, the order that moves them to the front.
static PACKINGS: [[u8; 8]; 256] = {
    let (mut table, mut entry) = ([[0; 8]; 256], 0);
    while entry < 256 * 8 {
        let (set, lane) = (entry / 8, entry % 8);
        if set >> lane & 1 == 1 {
            table[set][(set % (1 << lane)).count_ones() as usize] = lane as u8;
        }
        entry += 1;
    }
    table
};

type Eight = arch::__m256i;

impl Vectors for Avx2 {
    type Vector = Eight;
    const LANES: usize = 8;

    #[inline(always)]
    fn vector_of(self, lane: impl Fn(usize) -> u32) -> Eight {
        cast([lane(0), lane(1), lane(2), lane(3), lane(4), lane(5), lane(6), lane(7)])
    }

    operations! {
        splat(value: u32) -> Eight = arch::_mm256_set1_epi32(value as i32);
        add(a: Eight, b: Eight) -> Eight = arch::_mm256_add_epi32(a, b);
        and(a: Eight, b: Eight) -> Eight = arch::_mm256_and_si256(a, b);
        shift_left(a: Eight, counts: Eight) -> Eight = arch::_mm256_sllv_epi32(a, counts);
        shift_right(a: Eight, counts: Eight) -> Eight = arch::_mm256_srlv_epi32(a, counts);
        multiply(a: Eight, b: Eight) -> Eight = arch::_mm256_mullo_epi32(a, b);
        multiply_evens(a: Eight, b: Eight) -> Eight = arch::_mm256_mul_epu32(a, b);
        add_pairs(a: Eight, b: Eight) -> Eight = arch::_mm256_add_epi64(a, b);
        odds(a: Eight) -> Eight = arch::_mm256_srli_epi64::<32>(a);
        evens_and_odds(evens: Eight, odds: Eight) -> Eight = arch::_mm256_blend_epi32::<0xaa>(evens, odds);
        sharing(a: Eight, b: Eight) -> u32 = {
            let zeros = arch::_mm256_cmpeq_epi32(arch::_mm256_and_si256(a, b), cast([0u32; 8]));
            arch::_mm256_movemask_ps(cast(zeros)) as u32 ^ 0xff
        };
        pack(a: Eight, set: u32) -> Eight = {
            let order = arch::_mm256_cvtepu8_epi32(cast([PACKINGS[set as usize % 256]; 2]));
            arch::_mm256_permutevar8x32_epi32(a, order)
        };
    }
}

#[derive(Clone, Copy)]
pub struct Avx512(());

impl Avx512 {
    #[inline(always)]
    pub fn of(kernel: Kernel) -> Option<Self> {
        kernel.has_avx512().then_some(Self(()))
    }
}

type Sixteen = arch::__m512i;

impl Vectors for Avx512 {
    type Vector = Sixteen;
    const LANES: usize = 16;

    #[inline(always)]
    fn vector_of(self, lane: impl Fn(usize) -> u32) -> Sixteen {
        cast([Avx2(()).vector_of(&lane), Avx2(()).vector_of(|index| lane(8 + index))])
    }

    operations! {
        splat(value: u32) -> Sixteen = arch::_mm512_set1_epi32(value as i32);
        add(a: Sixteen, b: Sixteen) -> Sixteen = arch::_mm512_add_epi32(a, b);
        and(a: Sixteen, b: Sixteen) -> Sixteen = arch::_mm512_and_si512(a, b);
        shift_left(a: Sixteen, counts: Sixteen) -> Sixteen = arch::_mm512_sllv_epi32(a, counts);
        shift_right(a: Sixteen, counts: Sixteen) -> Sixteen = arch::_mm512_srlv_epi32(a, counts);
        multiply(a: Sixteen, b: Sixteen) -> Sixteen = arch::_mm512_mullo_epi32(a, b);
        multiply_evens(a: Sixteen, b: Sixteen) -> Sixteen = arch::_mm512_mul_epu32(a, b);
        add_pairs(a: Sixteen, b: Sixteen) -> Sixteen = arch::_mm512_add_epi64(a, b);
        odds(a: Sixteen) -> Sixteen = arch::_mm512_srli_epi64::<32>(a);
        evens_and_odds(evens: Sixteen, odds: Sixteen) -> Sixteen = arch::_mm512_mask_blend_epi32(0xaaaa, evens, odds);
        sharing(a: Sixteen, b: Sixteen) -> u32 = arch::_mm512_test_epi32_mask(a, b).into();
        pack(a: Sixteen, set: u32) -> Sixteen = arch::_mm512_mask_compress_epi32(a, set as u16, a);
    }
}
