//! Making a table from its values in order.

use super::shape::{SAMPLE, Shape};
use super::{SortedTable, expected_values, slope};
use crate::Result;
use crate::cpu::Kernel;
use crate::memory::Buffer;

/// A [`SortedTable`] that is still taking values.
pub struct Filling {
    shape: Shape,
    last: u64,
    len: u64,
    latest: Option<u64>,
    unary: Buffer,
    lows: Buffer,
    samples: Buffer,
    /// The bits so far of the last word of `unary`, and of the last byte of `lows`.
    pending: [u64; 2],
}

impl Filling {
    /// With room for so many values from 0 to `last`.
    pub fn new(room: u64, last: u64) -> Result<Self> {
        let shape = Shape::new(room, last, 0);
        Ok(Self {
            shape,
            last,
            len: 0,
            latest: None,
            unary: Buffer::zeroed(shape.unary_bits())?,
            lows: Buffer::zeroed(shape.lows_bits())?,
            samples: Buffer::zeroed(shape.samples_bits())?,
            pending: [0; 2],
        })
    }

    /// Takes more values, which must not descend, and must fit. Repeats are dropped.
    #[inline(always)]
    pub fn extend(&mut self, values: impl IntoIterator<Item = u64>) {
        let Self { shape, mut len, mut latest, pending: [mut ones, mut lows], .. } = *self;
        let width = u64::from(shape.low_bits);
        let mut open = latest.map_or(0, |value| (shape.split(value).0 + len) / 64);
        for value in values {
            if latest.replace(value) == Some(value) {
                continue;
            }
            let ((bucket, low), low_bit) = (shape.split(value), len * width);
            len += 1;
            let word = (bucket + len) / 64;
            ones =
                std::hint::select_unpredictable(word == open, ones, 0) | 1 << ((bucket + len) % 64);
            self.unary.set_word_at(8 * word as usize, ones);
            open = word;
            lows |= low << (low_bit % 8);
            self.lows.set_word_at((low_bit / 8) as usize, lows);
            lows = lows.unbounded_shr(((low_bit % 8 + width) & !7) as u32);
            if len.is_multiple_of(SAMPLE) {
                self.samples.set_word_at(8 * (len / SAMPLE - 1) as usize, bucket);
            }
        }
        (self.len, self.latest, self.pending) = (len, latest, [ones, lows]);
    }

    /// The values before each group.
    fn ranks(&self) -> Vec<u64> {
        let (groups, step) = (self.shape.groups() as usize, 1 << self.shape.group_bits);
        Kernel::active().run_knowing(
            #[inline(always)]
            |kernel| {
                let (mut ranks, mut zeros) = (Vec::with_capacity(groups), 0);
                for (&word, place) in self.unary.words().iter().zip(0u64..) {
                    let (word, first) = (!u64::from_le_bytes(word), step * ranks.len() as u64);
                    let later = zeros + u64::from(word.count_ones());
                    if first < later && ranks.len() < groups {
                        let bit =
                            kernel.without_lowest(word, (first - zeros) as u32).trailing_zeros();
                        ranks.push(64 * place + u64::from(bit) - first);
                    }
                    zeros = later;
                }
                ranks
            },
        )
    }

    /// The table.
    pub fn finish(self) -> Result<SortedTable> {
        let (ranks, slope) = (self.ranks(), slope(self.len, self.shape));
        let stray = |group: usize| {
            let expected = expected_values(slope, (group as u64) << self.shape.group_bits);
            ranks[group].wrapping_sub(expected) as i64
        };
        let (least, most) =
            (0..ranks.len()).map(stray).fold((0, 0), |(low, high), it| (it.min(low), it.max(high)));
        let shape = Shape::new(self.shape.room, self.last, (most - least).max(1).ilog2() + 1);
        let groups = (0..ranks.len()).step_by(1 << (shape.group_bits - self.shape.group_bits));
        let mut index = Buffer::zeroed(shape.index_table_bits())?;
        for (group, bit) in
            groups.zip((0..shape.index_table_bits()).step_by(shape.index_bits as usize))
        {
            index.set_field(bit, shape.index_bits, (stray(group) - least) as u64);
        }
        let Self { len, unary, lows, samples, .. } = self;
        Ok(SortedTable {
            shape,
            len,
            slope,
            bias: least.unsigned_abs(),
            unary,
            lows,
            index,
            samples,
        })
    }
}
