//! The loop behind split-block batches, which hashes keys while it waits on memory.
//!
//! It takes keys a step at a time, and fetches the blocks of the next step while it visits those of
//! this one. A step is short enough that its fetches are still under way while the next is hashed.
#![allow(unsafe_code)]

use super::{Block, pattern_of};
use crate::batch::Feed;
use crate::cpu::prefetch;
use crate::hashing::{NarrowRange, Range};

const STEP: usize = 128;

#[repr(align(64))]
struct Step {
    /// Each is the first byte of a block.
    offsets: [usize; STEP],
    patterns: [u64; STEP],
}

impl Step {
    const EMPTY: Self = Self { offsets: [0; STEP], patterns: [0; STEP] };

    #[inline(always)]
    fn take(&mut self, feed: Feed, start: usize, count: usize, blocks: u64) {
        feed(start, &mut self.patterns[..STEP.min(count)]);
        match NarrowRange::new(blocks) {
            Some(blocks) => self.place(blocks),
            None => self.place(blocks),
        }
    }

    /// Turns the hashes that were fed into `patterns` into offsets and patterns.
    #[inline(always)]
    fn place(&mut self, blocks: impl Range) {
        for (offset, word) in self.offsets.iter_mut().zip(&mut self.patterns) {
            *offset = blocks.reduce(*word) as usize * size_of::<Block>();
            *word = pattern_of(*word);
        }
    }
}

/// Fills `outputs` by `visit` of each fed hash's pattern and its block, which is one of `blocks`.
#[inline(always)]
fn each<T>(
    blocks: *const [Block],
    feed: Feed,
    outputs: &mut [T],
    visit: impl Fn(*const Block, u64) -> T,
) {
    assert!(!blocks.is_empty());
    let block_at = |offset| blocks.cast::<Block>().wrapping_byte_add(offset);
    let (count, [present, next]) = (outputs.len(), &mut [Step::EMPTY; 2]);
    let (mut present, mut next) = (present, next);
    next.take(feed, 0, count, blocks.len() as u64);
    next.offsets.iter().take(count).for_each(|&offset| prefetch(block_at(offset).cast()));
    for (outputs, later) in outputs.chunks_mut(STEP).zip((STEP..).step_by(STEP)) {
        std::mem::swap(&mut present, &mut next);
        if later < count {
            next.take(feed, later, count - later, blocks.len() as u64);
        }
        let keys = present.offsets.iter().zip(&present.patterns).zip(&next.offsets);
        for (output, ((&offset, &pattern), &coming)) in outputs.iter_mut().zip(keys) {
            prefetch(block_at(coming).cast());
            *output = visit(block_at(offset), pattern);
        }
    }
}

/// Calls `set` on the block and pattern of each of `count` fed hashes.
#[inline(always)]
pub fn set_all(blocks: &mut [Block], count: usize, feed: Feed, set: impl Fn(&mut Block, u64)) {
    each(
        std::ptr::from_mut(blocks),
        feed,
        &mut vec![(); count],
        #[inline(always)]
        // SAFETY: it is one of the blocks, which are ours to change.
        |block, pattern| set(unsafe { &mut *block.cast_mut() }, pattern),
    );
}

/// Answers each fed hash by `test` of its block and pattern.
#[inline(always)]
pub fn test_all(
    blocks: &[Block],
    feed: Feed,
    answers: &mut [bool],
    test: impl Fn(&Block, u64) -> bool,
) {
    each(
        blocks,
        feed,
        answers,
        #[inline(always)]
        // SAFETY: it is one of the blocks.
        |block, pattern| test(unsafe { &*block }, pattern),
    );
}
