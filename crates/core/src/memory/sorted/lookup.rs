//! Whether a table has a value between two.

use std::hint::select_unpredictable;

use super::shape::{SAMPLE, Shape};
use super::{SortedTable, expected_values};
use crate::batch::CHUNK;
use crate::cpu::Kernel;

/// A group of scattered values all but always lies within so many words.
const GROUP_WORDS: usize = 5;
/// After so many, a sampled value is likely to be nearer.
const LONG_COUNT_WORDS: u64 = 32;
/// A bucket with more values is searched by halves.
const LONG_BUCKET: u32 = 16;
/// How many lookups ahead to prefetch.
const AHEAD: usize = 24;
/// No zero opens a bucket there.
const NOT_NEAR: u64 = u64::MAX;

/// The first of `range` that is not `is_before`.
fn first_after(mut range: std::ops::Range<u64>, is_before: impl Fn(u64) -> bool) -> u64 {
    while !range.is_empty() {
        let middle = range.start.midpoint(range.end);
        range = if is_before(middle) { middle + 1..range.end } else { range.start..middle };
    }
    range.start
}

impl SortedTable {
    /// Whether it has a value from the first to the second. They must be in order, and not past its last.
    #[inline]
    pub fn overlaps(&self, range: [u64; 2]) -> bool {
        Kernel::active().run_knowing(
            #[inline(always)]
            |kernel| self.overlaps_on(kernel, range),
        )
    }

    /// [`overlaps`](Self::overlaps), in code that is already compiled for a kernel.
    #[inline(always)]
    pub fn overlaps_on(&self, kernel: Kernel, range: [u64; 2]) -> bool {
        let (bucket, _) = self.shape.split(range[0]);
        let rank = self.group_rank(bucket);
        if self.lows.prefetcher().pays() {
            self.fetch_lows(bucket, rank);
        }
        self.overlaps_at(range, self.near_opening(kernel, bucket, rank))
    }

    /// Starts loading what a lookup from this value on will read.
    #[inline(always)]
    pub fn fetch(&self, value: u64) {
        if self.lows.prefetcher().pays() {
            let (bucket, _) = self.shape.split(value);
            let rank = self.group_rank(bucket);
            self.fetch_group(bucket, rank);
            self.fetch_lows(bucket, rank);
        }
    }

    /// [`overlaps`](Self::overlaps) for each, into a slice of the same length.
    ///
    /// A lookup is one long chain of instructions, so each third of it has a loop of its own.
    pub fn overlaps_each(&self, ranges: &[[u64; 2]], answers: &mut [bool]) {
        assert_eq!(ranges.len(), answers.len(), "one answer for each range");
        let (mut places, is_large) = ([0; CHUNK], self.lows.prefetcher().pays());
        let bucket = |range: &[u64; 2]| self.shape.split(range[0]).0;
        for (ranges, answers) in ranges.chunks(CHUNK).zip(answers.chunks_mut(CHUNK)) {
            let (places, kernel) = (&mut places[..ranges.len()], Kernel::active());
            kernel.run(
                #[inline(always)]
                || {
                    places
                        .iter_mut()
                        .zip(ranges)
                        .for_each(|(it, range)| *it = self.group_rank(bucket(range)))
                },
            );
            kernel.run_knowing(
                #[inline(always)]
                |kernel| {
                    for place in 0..ranges.len() {
                        if is_large && place + AHEAD < ranges.len() {
                            self.fetch_group(bucket(&ranges[place + AHEAD]), places[place + AHEAD]);
                        }
                        let bucket = bucket(&ranges[place]);
                        places[place] = self.near_opening(kernel, bucket, places[place]);
                        if is_large {
                            let rank = places[place].wrapping_sub(bucket);
                            self.lows
                                .prefetcher()
                                .fetch_window(rank.wrapping_mul(self.shape.low_bits.into()));
                        }
                    }
                },
            );
            kernel.run(
                #[inline(always)]
                || {
                    for ((answer, &range), &bit) in answers.iter_mut().zip(ranges).zip(&*places) {
                        *answer = self.overlaps_at(range, bit);
                    }
                },
            );
        }
    }

    #[inline(always)]
    pub(super) fn low(&self, rank: u64) -> u64 {
        self.lows.field(rank * u64::from(self.shape.low_bits), self.shape.low_bits)
    }

    /// The first bucket of a bucket's group.
    #[inline(always)]
    fn group_start(&self, bucket: u64) -> u64 {
        bucket & u64::MAX << self.shape.group_bits
    }

    /// The values before a bucket's group.
    #[inline(always)]
    fn group_rank(&self, bucket: u64) -> u64 {
        let (group, width) = (bucket >> self.shape.group_bits, self.shape.index_bits);
        let stray = self.index.field(group * u64::from(width), width);
        let rank = expected_values(self.slope, self.group_start(bucket)) + stray;
        rank.wrapping_sub(self.bias).min(self.len)
    }

    #[inline(always)]
    fn fetch_group(&self, bucket: u64, group_rank: u64) {
        let start = self.group_start(bucket) + group_rank;
        self.unary.prefetcher().fetch_bit(start);
        self.unary.prefetcher().fetch_bit(start + 64 * GROUP_WORDS as u64 - 8);
    }

    /// Fetches where a bucket's values are likely to be, which need not wait for the count.
    #[inline(always)]
    fn fetch_lows(&self, bucket: u64, group_rank: u64) {
        let rank = group_rank + expected_values(self.slope, bucket - self.group_start(bucket));
        let bit = rank.wrapping_mul(self.shape.low_bits.into());
        self.lows.prefetcher().fetch_bit(bit.wrapping_sub(160));
        self.lows.prefetcher().fetch_bit(bit.wrapping_add(224));
    }

    /// Compares the values of the bucket that opens at a bit, a word of them at a time.
    #[inline(always)]
    fn overlaps_at(&self, [first, last]: [u64; 2], opening: u64) -> bool {
        let ((bucket, low), Shape { low_bits, lanes, lanes_bits, .. }) =
            (self.shape.split(first), self.shape);
        let (rank, tops) = (opening.wrapping_sub(bucket), lanes << low_bits >> 1);
        // The range must end in this bucket, and its length leave a lane's top bit free.
        if rank > self.len || ((first ^ last) | (last - first) << 1 | 1) >> low_bits != 0 {
            return self.overlaps_anywhere(first, last);
        }
        let count = (self.unary.window(opening) >> 1).trailing_ones();
        let (lows, lengths) = (low * lanes, ((last - first) * lanes) | tops);
        let (mut bit, mut left) = (rank * u64::from(low_bits), count * low_bits);
        if count > LONG_BUCKET || rank + u64::from(count) > self.len {
            return self.overlaps_anywhere(first, last);
        }
        loop {
            let values = self.lows.window(bit);
            let past_low = ((values | tops) - (lows & !tops)) ^ (values ^ !lows) & tops;
            let within = lengths.wrapping_sub(past_low & !tops) & !past_low & tops;
            if left <= lanes_bits {
                return within.trailing_zeros() < left;
            }
            if within != 0 {
                return true;
            }
            (bit, left) = (bit + u64::from(lanes_bits), left - lanes_bits);
        }
    }

    /// The zero that opens a bucket, or `NOT_NEAR` if that is not within a few words of its group's.
    #[inline(always)]
    fn near_opening(&self, kernel: Kernel, bucket: u64, group_rank: u64) -> u64 {
        let start = self.group_start(bucket) + group_rank;
        let Some(bytes) = self
            .unary
            .get((start / 8) as usize..)
            .and_then(|it| it.first_chunk::<{ 8 * GROUP_WORDS }>())
        else {
            return NOT_NEAR;
        };
        let words = bytes.as_chunks::<8>().0;
        let zeros = |place: usize| !u64::from_le_bytes(words[place]);
        let earlier = (zeros(0) & !(u64::MAX << (start % 8))).count_ones();
        let wanted = (bucket - self.group_start(bucket)) as u32 + earlier;
        let (mut place, mut passed, mut counted) = (0, 0, 0);
        for word in 0..GROUP_WORDS - 1 {
            counted += zeros(word).count_ones();
            place += usize::from(counted <= wanted);
            passed = select_unpredictable(counted <= wanted, counted, passed);
        }
        let (word, left) = (zeros(place), wanted - passed);
        if left >= word.count_ones() {
            return NOT_NEAR;
        }
        (start & !7)
            + 64 * place as u64
            + u64::from(kernel.without_lowest(word, left).trailing_zeros())
    }

    #[cold]
    #[inline(never)]
    fn overlaps_anywhere(&self, first: u64, last: u64) -> bool {
        let ((bucket, low), (last_bucket, last_low)) =
            (self.shape.split(first), self.shape.split(last));
        Kernel::active().run_knowing(
            #[inline(always)]
            |kernel| {
                let own = self.ranks_in(kernel, bucket);
                let next = first_after(own.clone(), |rank| self.low(rank) < low);
                if next < own.end || last_bucket == bucket {
                    return next < own.end
                        && self.low(next) - low.min(self.low(next)) <= last - first;
                }
                let theirs = self.ranks_in(kernel, last_bucket);
                next < theirs.start || !theirs.is_empty() && self.low(theirs.start) <= last_low
            },
        )
    }

    /// The ranks of a bucket's values.
    #[inline(always)]
    fn ranks_in(&self, kernel: Kernel, bucket: u64) -> std::ops::Range<u64> {
        let start = self.group_start(bucket);
        let opening = self.opening(kernel, bucket, [start, start + self.group_rank(bucket)]);
        let next = self.opening(kernel, bucket + 1, [bucket, opening]);
        let rank = |bit: u64, bucket| bit.saturating_sub(bucket).min(self.len);
        rank(opening, bucket)..rank(next, bucket + 1)
    }

    /// The zero that opens a bucket, from an earlier bucket and its own.
    #[inline(always)]
    fn opening(&self, kernel: Kernel, bucket: u64, [earlier, mut bit]: [u64; 2]) -> u64 {
        let (mut left, mut words) = (bucket - earlier, 0);
        loop {
            let Some(&word) = self.unary.words().get((bit / 64) as usize) else { return bit };
            let zeros = !u64::from_le_bytes(word) >> (bit % 64);
            let Some(later) = left.checked_sub(zeros.count_ones().into()) else {
                return bit + u64::from(kernel.without_lowest(zeros, left as u32).trailing_zeros());
            };
            (bit, left, words) = ((bit | 63) + 1, later, words + 1);
            if words == LONG_COUNT_WORDS {
                let sampled = |sample: u64| self.samples.word_at(8 * sample as usize);
                let samples = first_after(0..self.len / SAMPLE, |it| sampled(it) < bucket);
                let own = samples.checked_sub(1).map(sampled);
                if let Some(own) = own.filter(|own| own + samples * SAMPLE > bit) {
                    (bit, left) = (own + samples * SAMPLE, bucket - own - 1);
                }
            }
        }
    }
}
