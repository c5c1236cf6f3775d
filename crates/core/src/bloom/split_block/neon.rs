//! The split-block kernel for NEON, which takes a block as two halves.

use std::arch::aarch64::{
    int32x4_t, uint32x4_t, vandq_u32, vbicq_u32, vmaxvq_u32, vnegq_s32, vorrq_u32, vshlq_u32,
};

use bytemuck::cast;

use super::{Block, FIELD_SHIFTS};

#[inline]
#[target_feature(enable = "neon")]
fn masks_of(pattern: u64) -> [uint32x4_t; 2] {
    cast::<_, [int32x4_t; 2]>(FIELD_SHIFTS).map(|shifts| {
        // A negative count shifts to the right.
        let fields = vshlq_u32(cast([pattern; 2]), vnegq_s32(shifts));
        vshlq_u32(cast([1u32; 4]), cast(vandq_u32(fields, cast([31u32; 4]))))
    })
}

#[inline]
#[target_feature(enable = "neon")]
pub fn set(block: &mut Block, pattern: u64) -> bool {
    let (new, [low, high], masks) = (!test(block, pattern), cast(*block), masks_of(pattern));
    *block = cast([vorrq_u32(low, masks[0]), vorrq_u32(high, masks[1])]);
    new
}

#[inline]
#[target_feature(enable = "neon")]
pub fn test(block: &Block, pattern: u64) -> bool {
    let ([low, high], masks) = (cast(*block), masks_of(pattern));
    vmaxvq_u32(vorrq_u32(vbicq_u32(masks[0], low), vbicq_u32(masks[1], high))) == 0
}
