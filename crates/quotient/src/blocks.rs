//! The table's memory: blocks of 64 slots, each a byte of offset, two bitmaps and the remainders.
//!
//! Positions may run past the end of the table once, and then wrap round.

use std::ops::Range;

use bloomlab_core::Result;
use bloomlab_core::cpu::Kernel;
use bloomlab_core::format::Payload;
use bloomlab_core::memory::Buffer;

use crate::head::{Head, REMAINDERS_AT};

const OCCUPIED_AT: u64 = 8;
const RUN_ENDS_AT: u64 = 72;

/// One of the arrays that has a value for each slot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lane {
    at: u64,
    width: u32,
}

/// Whether some key has this slot as its home.
pub const OCCUPIED: Lane = Lane { at: OCCUPIED_AT, width: 1 };
/// Whether this slot holds the last remainder of a home's run.
pub const RUN_ENDS: Lane = Lane { at: RUN_ENDS_AT, width: 1 };

/// A block's slots, before they are packed.
pub struct Staged {
    pub block: u64,
    pub run_ends: u64,
    pub remainders: [u64; 64],
}

impl Staged {
    #[inline(always)]
    pub fn new(block: u64) -> Self {
        Self { block, run_ends: 0, remainders: [0; 64] }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Blocks {
    pub buffer: Buffer,
    pub count: u64,
    pub remainders: Lane,
    block_bytes: u64,
}

impl Blocks {
    pub fn bits_in_block(remainder_bits: u32) -> u64 {
        REMAINDERS_AT + 64 * u64::from(remainder_bits)
    }

    fn new(buffer: Buffer, count: u64, width: u32) -> Self {
        let remainders = Lane { at: REMAINDERS_AT, width };
        Self { buffer, count, remainders, block_bytes: Self::bits_in_block(width) / 8 }
    }

    pub fn zeroed(count: u64, width: u32) -> Result<Self> {
        Ok(Self::new(Buffer::zeroed(count * Self::bits_in_block(width))?, count, width))
    }

    pub fn read(count: u64, width: u32, payload: &mut Payload) -> Result<Self> {
        Ok(Self::new(payload.table(count * Self::bits_in_block(width))?, count, width))
    }

    #[inline(always)]
    pub fn slots(&self) -> u64 {
        64 * self.count
    }

    #[inline(always)]
    pub fn remainder_bits(&self) -> u32 {
        self.remainders.width
    }

    #[inline(always)]
    fn wrapped(&self, block: u64) -> u64 {
        block.min(block.wrapping_sub(self.count))
    }

    #[inline(always)]
    pub fn first_bit(&self, block: u64) -> u64 {
        8 * self.wrapped(block) * self.block_bytes
    }

    #[inline(always)]
    fn bit_of(&self, lane: Lane, position: u64) -> u64 {
        self.first_bit(position / 64) + lane.at + position % 64 * u64::from(lane.width)
    }

    /// The head of a block, whose number may not wrap.
    #[inline(always)]
    pub fn head(&self, block: u64) -> Head {
        let byte = (block * self.block_bytes) as usize;
        let bytes = &self.buffer[byte..byte + REMAINDERS_AT as usize / 8];
        let word = |at| u64::from_le(bytemuck::pod_read_unaligned(&bytes[at as usize / 8..][..8]));
        Head {
            byte,
            offset: bytes[0].into(),
            occupied: word(OCCUPIED_AT),
            run_ends: word(RUN_ENDS_AT),
        }
    }

    /// Prefetches the remainders that are this many slots on from a home. Their exact place depends
    /// on the head, but their cache line seldom does, so the two waits can overlap.
    #[inline(always)]
    pub fn fetch_after(&self, home: u64, slots: u64) {
        let within = REMAINDERS_AT + (home % 64 + slots) * u64::from(self.remainders.width);
        self.buffer.prefetcher().fetch_bit(8 * (home / 64 * self.block_bytes) + within);
    }

    /// The first empty slot from this position on.
    #[inline(always)]
    pub fn empty_from(&self, kernel: Kernel, position: u64) -> u64 {
        let (mut block, mut slot) = (position / 64, position % 64);
        loop {
            if let Some(empty) = self.head(self.wrapped(block)).empty_from(kernel, slot) {
                return 64 * block + empty;
            }
            (block, slot) = (block + 1, 0);
        }
    }

    /// Records in a block's bitmaps that a home's run is one longer, and has pushed the runs up to
    /// the slot `empty` along.
    #[inline(always)]
    pub fn lengthen(&mut self, head: Head, home: u64, run: Range<u64>, empty: u64) {
        let new = u64::from(run.is_empty());
        let moving = (u64::MAX << (run.end + new - 1)) & !(u64::MAX << empty);
        let run_ends = (head.run_ends + (head.run_ends & moving)) | new << run.end;
        self.buffer.set_word_at(head.byte + OCCUPIED_AT as usize / 8, head.occupied | 1 << home);
        self.buffer.set_word_at(head.byte + RUN_ENDS_AT as usize / 8, run_ends);
    }

    /// Records in a block's bitmaps that a home's run is one shorter, and the runs up to `stop` follow it.
    #[inline(always)]
    pub fn shorten(&mut self, head: Head, home: u64, run: Range<u64>, stop: u64) {
        let alone = u64::from(run.end - run.start == 1);
        let run_ends = head.run_ends ^ alone << (run.end - 1);
        let moving = run_ends & u64::MAX << (run.end - 1) & !(u64::MAX << stop);
        self.buffer
            .set_word_at(head.byte + OCCUPIED_AT as usize / 8, head.occupied ^ alone << home);
        self.buffer
            .set_word_at(head.byte + RUN_ENDS_AT as usize / 8, run_ends ^ moving | moving >> 1);
    }

    /// Drops the remainder at this bit. Those up to `end`, in the same block, move back, and a zero follows.
    #[inline(always)]
    pub fn close_up(&mut self, mut bit: u64, end: u64) {
        let width = u64::from(self.remainders.width);
        while bit < end {
            let (taken, moving) = ((end - bit).min(56), (end - bit).saturating_sub(width).min(56));
            let later = self.buffer.field((bit + width).min(end), moving as u32);
            self.buffer.set_field(bit, taken as u32, later);
            bit += taken;
        }
    }

    /// How many of the homes in `start..end` have a run.
    #[inline(always)]
    pub fn homes_between(&self, mut start: u64, end: u64) -> u32 {
        let mut homes = 0;
        while start < end {
            let slots = (64 - start % 64).min(end - start);
            homes +=
                (self.bitmap(OCCUPIED, start / 64) >> (start % 64) << (64 - slots)).count_ones();
            start += slots;
        }
        homes
    }

    /// A block's 64 bits of a bitmap.
    #[inline(always)]
    pub fn bitmap(&self, lane: Lane, block: u64) -> u64 {
        self.buffer.word_at(((self.first_bit(block) + lane.at) / 8) as usize)
    }

    #[inline(always)]
    pub fn get(&self, lane: Lane, position: u64) -> u64 {
        self.buffer.field(self.bit_of(lane, position), lane.width)
    }

    #[inline(always)]
    pub fn set(&mut self, lane: Lane, position: u64, value: u64) {
        self.buffer.set_field(self.bit_of(lane, position), lane.width, value);
    }

    #[inline(always)]
    fn or_word(&mut self, byte: usize, word: u64) {
        self.buffer.set_word_at(byte, self.buffer.word_at(byte) | word);
    }

    #[inline]
    pub fn add_homes(&mut self, block: u64, homes: u64) {
        self.or_word(((self.first_bit(block) + OCCUPIED_AT) / 8) as usize, homes);
    }

    /// Fills slots that were empty.
    #[inline]
    pub fn add_slots(&mut self, slots: &Staged) {
        let (first, width) = (self.first_bit(slots.block), self.remainders.width);
        self.or_word(((first + RUN_ENDS_AT) / 8) as usize, slots.run_ends);
        let (mut byte, mut pending, mut held) = (((first + REMAINDERS_AT) / 8) as usize, 0, 0);
        for remainder in slots.remainders {
            (pending, held) = (pending | remainder << held, held + width);
            if held >= 64 {
                self.or_word(byte, pending);
                (byte, held, pending) = (byte + 8, held - 64, remainder >> (width + 64 - held));
            }
        }
    }

    /// How many of a block's first slots belong to earlier homes, up to 255.
    #[inline(always)]
    pub fn stored_offset(&self, block: u64) -> u8 {
        self.buffer[(self.first_bit(block) / 8) as usize]
    }

    #[inline(always)]
    pub fn store_offset(&mut self, block: u64, offset: u64) {
        let byte = (self.first_bit(block) / 8) as usize;
        self.buffer[byte] = offset.min(255) as u8;
    }

    /// Puts a value at `start`, and moves those up to `last` one slot later. The last is dropped.
    #[inline(always)]
    pub fn shift_in(&mut self, lane: Lane, mut start: u64, last: u64, mut value: u64) {
        while start <= last {
            let stop = last.min(start | 63);
            let pushed_out = self.get(lane, stop);
            self.shift_in_block(lane, self.bit_of(lane, start), stop + 1 - start, value);
            (start, value) = (stop + 1, pushed_out);
        }
    }

    /// [`shift_in`](Self::shift_in) for `count` values from this bit on, all in one block.
    #[inline(always)]
    pub fn shift_in_block(&mut self, lane: Lane, mut bit: u64, count: u64, value: u64) {
        let (mut left, mut carry) = (count * u64::from(lane.width), value);
        while left > 0 {
            let (byte, shift) = ((bit / 8) as usize, bit % 8);
            let (word, taken) = (self.buffer.word_at(byte), left.min(64 - shift));
            let mask = u64::MAX >> (64 - taken) << shift;
            let moved = u128::from(word & mask) << (lane.width % 64) | u128::from(carry) << shift;
            self.buffer.set_word_at(byte, word & !mask | moved as u64 & mask);
            (bit, left, carry) = (bit + taken, left - taken, (moved >> 64) as u64);
        }
    }

    /// Moves the values in `start..end` one slot earlier, as many at a time as a word holds.
    #[inline(always)]
    pub fn shift_down(&mut self, lane: Lane, mut start: u64, end: u64) {
        while start < end {
            let fitting = (start.wrapping_neg() % 64).min(u64::from(56 / lane.width)).max(1);
            let count = fitting.min(end - start);
            self.copy(lane, start, start - 1, count);
            start += count;
        }
    }

    /// Neither stretch may cross the edge of a block.
    #[inline(always)]
    fn copy(&mut self, lane: Lane, from: u64, to: u64, count: u64) {
        let width = count as u32 * lane.width;
        self.buffer.set_field(
            self.bit_of(lane, to),
            width,
            self.buffer.field(self.bit_of(lane, from), width),
        );
    }
}
