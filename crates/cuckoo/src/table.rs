//! Buckets of packed fingerprints, searched a word at a time.

use bloomlab_core::memory::PackedArray;

use crate::CuckooDesign;

/// The slots, bucket after bucket. Zero is an empty slot.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    pub slots: PackedArray,
    bucket_slots: u64,
    width: u32,
    /// How many slots one unaligned word is sure to cover. It divides the bucket.
    lanes: u64,
    /// The lowest bit of each lane, and the highest.
    low_bits: u64,
    high_bits: u64,
}

impl Table {
    pub fn new(design: &CuckooDesign, slots: PackedArray) -> Self {
        let width = design.fingerprint_bits;
        let fits = |lanes: &u32| {
            let bits = lanes * width;
            let worst_shift = 8 - (1 << bits.trailing_zeros().min(3));
            *lanes <= design.slots && bits + worst_shift <= 64
        };
        let lanes = [8, 4, 2].into_iter().find(fits).unwrap_or(1);
        let low_bits: u64 = (0..lanes).map(|lane| 1 << (lane * width)).sum();
        let high_bits = low_bits << (width - 1);
        Self {
            slots,
            bucket_slots: design.slots.into(),
            width,
            lanes: lanes.into(),
            low_bits,
            high_bits,
        }
    }

    /// The slots of a bucket.
    #[inline(always)]
    pub fn slots_of(&self, bucket: u64) -> std::ops::Range<u64> {
        bucket * self.bucket_slots..(bucket + 1) * self.bucket_slots
    }

    /// Nonzero if a lane from `first` on holds the value. The lowest mark is on the first that does.
    #[inline(always)]
    fn marks(&self, first: u64, value: u64) -> u64 {
        let difference = self.slots.window(first) ^ (value * self.low_bits);
        difference.wrapping_sub(self.low_bits) & !difference & self.high_bits
    }

    /// Whether either bucket holds the value, with no branch on what they hold.
    #[inline(always)]
    pub fn either_holds(&self, buckets: [u64; 2], value: u64) -> bool {
        let [first, second] = buckets.map(|bucket| bucket * self.bucket_slots);
        let mut marks = self.marks(first, value) | self.marks(second, value);
        let mut lane = self.lanes;
        while lane < self.bucket_slots {
            marks |= self.marks(first + lane, value) | self.marks(second + lane, value);
            lane += self.lanes;
        }
        marks != 0
    }

    /// The first slot of a bucket that holds the value.
    #[inline(always)]
    pub fn find(&self, bucket: u64, value: u64) -> Option<u64> {
        let mut slots = self.slots_of(bucket);
        while !slots.is_empty() {
            let marks = self.marks(slots.start, value);
            if marks != 0 {
                let lanes_before = (self.high_bits & !marks & (marks - 1)).count_ones();
                return Some(slots.start + u64::from(lanes_before));
            }
            slots.start += self.lanes;
        }
        None
    }

    /// The bits in a bucket.
    #[inline(always)]
    pub fn bucket_bits(&self) -> u64 {
        self.bucket_slots * u64::from(self.width)
    }
}
