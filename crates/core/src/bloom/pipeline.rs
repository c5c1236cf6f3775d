//! The loop behind batches of keys that each have one block, which checks bounds once and not for each key.
#![allow(unsafe_code)]

use crate::batch::{self, CHUNK, Feed, STEP};
use crate::cpu::{Kernel, prefetch};
use crate::hashing::{NarrowRange, Range, reduce};
use crate::memory::CACHED_BYTES;

#[derive(Clone)]
#[repr(align(64))]
struct Step {
    /// Each is the first byte of a block.
    offsets: [usize; STEP],
    patterns: [u64; STEP],
}

impl Step {
    #[inline(always)]
    fn place<Block>(&mut self, hashes: &[u64; STEP], blocks: impl Range, multiplier: u64) {
        for ((offset, pattern), &hash) in
            self.offsets.iter_mut().zip(&mut self.patterns).zip(hashes)
        {
            (*offset, *pattern) =
                (blocks.reduce(hash) as usize * size_of::<Block>(), hash.wrapping_mul(multiplier));
        }
    }
}

/// Fills `outputs` by `visit` of each fed hash's pattern and its block, which is one of `blocks`.
/// A pattern is the hash times the multiplier.
#[inline(always)]
fn each<Block, T>(
    (kernel, multiplier): (Kernel, u64),
    blocks: *const [Block],
    feed: Feed,
    outputs: &mut [T],
    visit: impl Fn(*const Block, u64) -> T,
) {
    assert!(!blocks.is_empty());
    if size_of::<Block>() * blocks.len() <= CACHED_BYTES && !kernel.multiplies_words() {
        // There is no wait to hide, and the scalar multiplier is idle while the vector units work.
        // Through `batch::answer_chunks`, this loop takes about a quarter longer.
        let mut hashes = [0; CHUNK];
        for (outputs, start) in outputs.chunks_mut(CHUNK).zip((0..).step_by(CHUNK)) {
            feed(start, &mut hashes[..outputs.len()]);
            for (output, &hash) in outputs.iter_mut().zip(&hashes) {
                let block =
                    blocks.cast::<Block>().wrapping_add(reduce(hash, blocks.len() as u64) as usize);
                *output = visit(block, hash.wrapping_mul(multiplier));
            }
        }
        return;
    }
    let block_at = |offset| blocks.cast::<Block>().wrapping_byte_add(offset);
    batch::overlapped(
        feed,
        outputs,
        Step { offsets: [0; STEP], patterns: [0; STEP] },
        #[inline(always)]
        |hashes, step| match NarrowRange::new(blocks.len() as u64) {
            Some(blocks) => step.place::<Block>(hashes, blocks, multiplier),
            None => step.place::<Block>(hashes, blocks.len() as u64, multiplier),
        },
        |step, index| prefetch(block_at(step.offsets[index]).cast()),
        #[inline(always)]
        |step, index| visit(block_at(step.offsets[index]), step.patterns[index]),
    );
}

/// Calls `set` on the block and pattern of each of `count` fed hashes.
#[inline(always)]
pub fn set_all<Block>(
    kernel_and_multiplier: (Kernel, u64),
    blocks: &mut [Block],
    count: usize,
    feed: Feed,
    set: impl Fn(&mut Block, u64) -> bool,
) {
    each(
        kernel_and_multiplier,
        std::ptr::from_mut(blocks),
        feed,
        &mut vec![(); count],
        #[inline(always)]
        // SAFETY: it is one of the blocks, which are ours to change.
        |block, pattern| _ = set(unsafe { &mut *block.cast_mut() }, pattern),
    );
}

/// Answers each fed hash by `test` of its block and pattern.
#[inline(always)]
pub fn test_all<Block>(
    kernel_and_multiplier: (Kernel, u64),
    blocks: &[Block],
    feed: Feed,
    answers: &mut [bool],
    test: impl Fn(&Block, u64) -> bool,
) {
    each(
        kernel_and_multiplier,
        blocks,
        feed,
        answers,
        #[inline(always)]
        // SAFETY: it is one of the blocks.
        |block, pattern| test(unsafe { &*block }, pattern),
    );
}
