//! How many buckets and groups a table has, and how large its parts are.

use crate::memory::{PackedArray, whole_words};

/// The buckets of a group are 2 to this power, unless the index would be too large.
const LEAST_GROUP_BITS: u32 = 7;
/// The most bits of index for so many buckets.
pub const MOST_INDEX_BITS: u32 = 17;
pub const SAMPLE: u64 = 8_192;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shape {
    pub room: u64,
    pub buckets: u64,
    pub low_bits: u32,
    pub group_bits: u32,
    pub index_bits: u32,
    /// The lowest bit of each value that one read covers, and how many bits those values have.
    pub lanes: u64,
    pub lanes_bits: u32,
}

impl Shape {
    /// The index has these bits for each group, or else enough for any scattered values.
    pub fn new(room: u64, last: u64, index_bits: u32) -> Self {
        let buckets = |low_bits: u32| (last >> low_bits).saturating_add(1);
        // Another low bit costs a bit a value, and saves half the buckets with their index.
        let is_enough = |&low_bits: &u32| {
            let cost = u128::from(buckets(low_bits)) * (128 + u128::from(MOST_INDEX_BITS));
            cost <= 256 * u128::from(room.max(1))
        };
        let low_bits =
            (0..PackedArray::MAX_WIDTH).find(is_enough).unwrap_or(PackedArray::MAX_WIDTH);
        let index_bits = index_bits.max((4 * room.isqrt()).max(1).ilog2() + 1);
        let doublings = index_bits.div_ceil(MOST_INDEX_BITS).next_power_of_two().ilog2();
        let group_bits = LEAST_GROUP_BITS + doublings;
        let count = PackedArray::MAX_WIDTH.checked_div(low_bits).unwrap_or(0);
        let lanes = (0..count).fold(0, |all, lane| all | 1 << (lane * low_bits));
        Self {
            room,
            buckets: buckets(low_bits),
            low_bits,
            group_bits,
            index_bits,
            lanes,
            lanes_bits: count * low_bits,
        }
    }

    /// A further, empty bucket ends the last.
    pub fn groups(self) -> u64 {
        (self.buckets >> self.group_bits) + 1
    }

    pub fn unary_bits(self) -> u64 {
        self.buckets.saturating_add(self.room).saturating_add(1)
    }

    pub fn lows_bits(self) -> u64 {
        self.room.saturating_mul(self.low_bits.into())
    }

    pub fn samples_bits(self) -> u64 {
        self.room / SAMPLE * 64
    }

    /// A lone group starts at the start, and needs none.
    pub fn index_table_bits(self) -> u64 {
        if self.groups() == 1 { 0 } else { self.groups().saturating_mul(self.index_bits.into()) }
    }

    pub fn bits(self) -> u64 {
        let parts =
            [self.unary_bits(), self.lows_bits(), self.index_table_bits(), self.samples_bits()];
        parts.map(whole_words).into_iter().fold(0, u64::saturating_add)
    }

    /// A value's bucket and its low bits.
    #[inline(always)]
    pub fn split(self, value: u64) -> (u64, u64) {
        (value >> self.low_bits, value & ((1 << self.low_bits) - 1))
    }
}
