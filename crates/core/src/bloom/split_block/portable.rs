//! The split-block kernel for any CPU, and the definition that the others must match.

use super::{Block, FIELD_SHIFTS};

#[inline(always)]
pub fn masks_of(pattern: u64) -> [u32; 8] {
    let halves = [pattern as u32, (pattern >> 32) as u32];
    std::array::from_fn(|word| 1 << (halves[word % 2] >> FIELD_SHIFTS[word] & 31))
}

#[inline]
pub fn set(block: &mut Block, pattern: u64) -> bool {
    let new = !test(block, pattern);
    for (word, mask) in block.as_chunks_mut().0.iter_mut().zip(masks_of(pattern)) {
        *word = (u32::from_le_bytes(*word) | mask).to_le_bytes();
    }
    new
}

#[inline]
pub fn test(block: &Block, pattern: u64) -> bool {
    let words = block.as_chunks().0.iter().zip(masks_of(pattern));
    words.fold(0, |missing, (&word, mask)| missing | mask & !u32::from_le_bytes(word)) == 0
}
