//! The split-block kernel for any CPU, and the definition that the others must match.

use super::{Block, FIELD_SHIFTS, block_of, each, pattern_of};
use crate::memory::Prefetcher;

#[inline(always)]
pub fn masks_of(hash: u64) -> [u32; 8] {
    let pattern = pattern_of(hash);
    let halves = [pattern as u32, (pattern >> 32) as u32];
    std::array::from_fn(|word| 1 << (halves[word % 2] >> FIELD_SHIFTS[word] & 31))
}

#[inline]
pub fn set(blocks: &mut [Block], hash: u64) {
    let words = blocks[block_of(hash, blocks.len())].as_chunks_mut().0;
    for (word, mask) in words.iter_mut().zip(masks_of(hash)) {
        *word = (u32::from_le_bytes(*word) | mask).to_le_bytes();
    }
}

#[inline]
pub fn test(blocks: &[Block], hash: u64) -> bool {
    let words = blocks[block_of(hash, blocks.len())].as_chunks().0.iter();
    let missing = words.zip(masks_of(hash)).map(|(&word, mask)| mask & !u32::from_le_bytes(word));
    missing.fold(0, |any, bits| any | bits) == 0
}

pub fn set_batch(blocks: &mut [Block], table: Prefetcher, hashes: &[u64]) {
    each(hashes, table, blocks.len(), |_, hash| set(blocks, hash));
}

pub fn test_batch(blocks: &[Block], table: Prefetcher, hashes: &[u64], answers: &mut [bool]) {
    each(hashes, table, blocks.len(), |index, hash| answers[index] = test(blocks, hash));
}
