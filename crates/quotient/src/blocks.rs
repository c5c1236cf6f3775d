//! The table's memory: blocks of 64 slots, each a byte of offset, two bitmaps and the remainders.
//!
//! Positions may run past the end of the table once, and then wrap round.

use bloomlab_core::Result;
use bloomlab_core::format::Payload;
use bloomlab_core::memory::Buffer;

const OCCUPIED_AT: u64 = 8;
const RUN_ENDS_AT: u64 = 72;
const REMAINDERS_AT: u64 = 136;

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

#[derive(Clone, Debug, PartialEq)]
pub struct Blocks {
    pub buffer: Buffer,
    pub count: u64,
    pub remainders: Lane,
}

impl Blocks {
    pub fn bits_in_block(remainder_bits: u32) -> u64 {
        REMAINDERS_AT + 64 * u64::from(remainder_bits)
    }

    pub fn zeroed(count: u64, width: u32) -> Result<Self> {
        let buffer = Buffer::zeroed(count * Self::bits_in_block(width))?;
        Ok(Self { buffer, count, remainders: Lane { at: REMAINDERS_AT, width } })
    }

    pub fn read(count: u64, width: u32, payload: &mut Payload) -> Result<Self> {
        let buffer = Buffer::read(count * Self::bits_in_block(width), payload)?;
        Ok(Self { buffer, count, remainders: Lane { at: REMAINDERS_AT, width } })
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
    pub fn first_bit(&self, block: u64) -> u64 {
        block.min(block.wrapping_sub(self.count)) * Self::bits_in_block(self.remainders.width)
    }

    #[inline(always)]
    pub fn bit_of(&self, lane: Lane, position: u64) -> u64 {
        self.first_bit(position / 64) + lane.at + position % 64 * u64::from(lane.width)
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

    /// Flips a bit of a bitmap, if told to.
    #[inline(always)]
    pub fn flip(&mut self, lane: Lane, position: u64, wanted: bool) {
        let bit = self.bit_of(lane, position);
        self.buffer[(bit / 8) as usize] ^= u8::from(wanted) << (bit % 8);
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

    /// Moves the values in `start..end` one slot later, as many at a time as a word holds.
    #[inline(always)]
    pub fn shift_up(&mut self, lane: Lane, start: u64, mut end: u64) {
        while end > start {
            let fitting = (end % 64).min(u64::from(56 / lane.width)).max(1);
            let count = fitting.min(end - start);
            self.copy(lane, end - count, end - count + 1, count);
            end -= count;
        }
    }

    /// Moves the values in `start..end` one slot earlier.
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
