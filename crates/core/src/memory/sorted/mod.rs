//! A sorted set of numbers in little over the least space, which is asked for any between two.
//!
//! It is the Elias-Fano code. A value's high bits are its bucket, and its low bits lie in an array. A
//! string of bits has a zero to open each bucket, and then a one for each of its values. An index says
//! where each group of buckets opens, so a lookup counts zeros in a few words, and then reads a few values.
//!
//! Values that crowd into a few buckets make that slower, but never slow: a long count starts from the
//! nearest sampled value, and a long bucket is searched by halves.

mod filling;
mod lookup;
mod shape;

use std::io;

pub use filling::Filling;

use self::shape::Shape;
use super::{Buffer, PackedArray};
use crate::format::{Payload, Sink};
use crate::{Error, Result};

/// Distinct numbers from 0 to some last one. It takes under 2.2 bits each over log2 of their mean gap.
///
/// Damaged tables give wrong answers, but never a panic.
#[derive(Clone, Debug, PartialEq)]
pub struct SortedTable {
    shape: Shape,
    len: u64,
    /// The values for each bucket, with `SLOPE_BITS` after the point.
    slope: u64,
    /// The most that any group's place is before where the slope puts it.
    bias: u64,
    unary: Buffer,
    lows: Buffer,
    /// For each group: the values before it, less those that the slope gives, plus the bias.
    index: Buffer,
    /// The bucket of every `SAMPLE`th value.
    samples: Buffer,
}

const SLOPE_BITS: u32 = 24;

fn slope(values: u64, shape: Shape) -> u64 {
    ((u128::from(values) << SLOPE_BITS) / u128::from(shape.buckets)) as u64
}

#[inline(always)]
fn expected_values(slope: u64, buckets: u64) -> u64 {
    buckets.wrapping_mul(slope) >> SLOPE_BITS
}

impl SortedTable {
    /// The size of one with room for so many values, if they are scattered.
    pub fn bits_for(room: u64, last: u64) -> u64 {
        Shape::new(room, last, 0).bits()
    }

    /// The same, however they lie.
    pub fn most_bits_for(room: u64, last: u64) -> u64 {
        Self::bits_for(room, last).max(Shape::new(room, last, shape::MOST_INDEX_BITS).bits())
    }

    /// Its size.
    pub fn bits(&self) -> u64 {
        self.shape.bits()
    }

    /// How many values it holds.
    pub fn count(&self) -> u64 {
        self.len
    }

    /// The values, ascending.
    pub fn values(&self) -> impl Iterator<Item = u64> {
        let ones = self.unary.words().iter().zip(0u64..).flat_map(|(&word, place)| {
            let rest = |word: &u64| Some(word & word.wrapping_sub(1));
            let words = std::iter::successors(Some(u64::from_le_bytes(word)), rest);
            words
                .take_while(|&it| it != 0)
                .map(move |it| 64 * place + u64::from(it.trailing_zeros()))
        });
        ones.zip(0..self.len)
            .map(|(bit, rank)| bit.wrapping_sub(rank + 1) << self.shape.low_bits | self.low(rank))
    }

    /// Writes it, for [`read`](Self::read).
    pub fn write(&self, out: &mut Sink) -> io::Result<()> {
        let numbers = [self.shape.room, self.len, self.shape.index_bits.into(), self.bias];
        numbers.into_iter().try_for_each(|number| out.u64(number))?;
        let tables = [&self.unary, &self.lows, &self.index, &self.samples];
        tables.into_iter().try_for_each(|table| out.table(table))
    }

    /// Reads one that was made for this last value.
    pub fn read(last: u64, payload: &mut Payload) -> Result<Self> {
        let [room, len, index_bits, bias] =
            [payload.u64()?, payload.u64()?, payload.u64()?, payload.u64()?];
        if len > room || room >> 50 != 0 || index_bits > PackedArray::MAX_WIDTH.into() {
            return Err(Error::damaged("its counts are impossible"));
        }
        let shape = Shape::new(room, last, index_bits as u32);
        Ok(Self {
            shape,
            len,
            slope: slope(len, shape),
            bias,
            unary: payload.table(shape.unary_bits())?,
            lows: payload.table(shape.lows_bits())?,
            index: payload.table(shape.index_table_bits())?,
            samples: payload.table(shape.samples_bits())?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hashing::{random_words, reduce};

    /// Values that are scattered, in runs, and all in one place.
    fn cases() -> impl Iterator<Item = (u64, Vec<u64>)> {
        let sizes = [0, 1, 2, 300, 40_000].into_iter();
        let lasts = [0, 1, 50_000, 3 << 20, 1 << 40, u64::MAX];
        sizes.flat_map(move |count| lasts.map(|last| (count, last))).flat_map(|(count, last)| {
            [1, 100, 15_000].map(|run| {
                let starts = random_words(last).map(|word| reduce(word, last));
                let runs =
                    starts.flat_map(|start| (0..run).map(move |it| start.saturating_add(it)));
                let mut values = Vec::from_iter(runs.map(|it| it.min(last)).take(count));
                values.sort_unstable();
                values.dedup();
                (last, values)
            })
        })
    }

    fn table_of(last: u64, values: &[u64]) -> SortedTable {
        let mut filling = Filling::new(values.len() as u64, last).unwrap();
        filling.extend(values.iter().flat_map(|&value| [value, value]));
        filling.finish().unwrap()
    }

    #[test]
    fn it_agrees_with_a_sorted_list() {
        for (last, values) in cases() {
            let table = table_of(last, &values);
            assert!(table.values().eq(values.iter().copied()));
            let anywhere = random_words(1).take(300).map(|word| reduce(word, last));
            let places = values.iter().copied().step_by(7).chain(anywhere).chain([0, last]);
            let ranges = places.zip(random_words(2)).flat_map(|(place, word)| {
                let after = |gap: u64| place.saturating_add(gap).min(last);
                let far = word >> (word % 64);
                [[place; 2], [after(1), after(far.max(1))], [place.saturating_sub(far), place]]
            });
            let ranges = Vec::from_iter(ranges);
            let mut answers = vec![false; ranges.len()];
            table.overlaps_each(&ranges, &mut answers);
            for (range @ [low, high], answer) in ranges.into_iter().zip(answers) {
                let next = values.get(values.partition_point(|&value| value < low));
                let expected = next.is_some_and(|&next| next <= high);
                assert_eq!([answer, table.overlaps(range)], [expected; 2], "{range:?} to {last}");
            }
        }
    }

    #[test]
    fn no_values_take_over_the_bound() {
        for (last, values) in cases().filter(|it| it.1.len() > 20_000 && it.0 > 100_000) {
            let (bits, count) = (table_of(last, &values).bits() as f64, values.len() as f64);
            assert!(bits / count < (last as f64 / count).log2() + 2.2, "{count} to {last}");
        }
    }
}
