//! An array of small numbers with no gaps between them.

use super::Buffer;
use crate::Result;
use crate::cpu::Kernel;
use crate::format::Payload;

/// Value `i` is the `width` bits from bit `i * width`, lowest first.
#[derive(Clone, Debug, PartialEq)]
pub struct PackedArray {
    buffer: Buffer,
    len: u64,
    width: u32,
}

impl PackedArray {
    /// The widest value that one unaligned word always covers.
    pub const MAX_WIDTH: u32 = 57;

    /// `len` zeros of `width` bits each.
    ///
    /// # Panics
    /// If the width is 0 or over [`MAX_WIDTH`](Self::MAX_WIDTH).
    pub fn zeroed(len: u64, width: u32) -> Result<Self> {
        Ok(Self { buffer: Buffer::zeroed(total_bits(len, width))?, len, width })
    }

    /// These values, which must fit, in `width` bits each. It panics as [`zeroed`](Self::zeroed) does.
    #[inline]
    pub fn from_values(values: impl ExactSizeIterator<Item = u64>, width: u32) -> Result<Self> {
        let mut array = Self::zeroed(values.len() as u64, width)?;
        if let Some(bytes) = array.bytes_mut() {
            bytes.iter_mut().zip(values).for_each(|(byte, value)| *byte = value as u8);
            return Ok(array);
        }
        let (mut byte, mut pending, mut held) = (0, 0, 0);
        for value in values {
            pending |= value << held;
            array.buffer.set_word_at(byte, pending);
            let whole = (held + width) / 8;
            (byte, held) = (byte + whole as usize, (held + width) % 8);
            pending = pending.unbounded_shr(8 * whole);
        }
        Ok(array)
    }

    /// Reads such an array from a saved filter.
    pub fn read(len: u64, width: u32, payload: &mut Payload) -> Result<Self> {
        Ok(Self { buffer: payload.table(total_bits(len, width))?, len, width })
    }

    /// [`read`](Self::read), as a [bare table](Payload::bare_table). Queries must not call [`get`](Self::get).
    pub fn read_bare(len: u64, width: u32, payload: &mut Payload) -> Result<Self> {
        Ok(Self { buffer: payload.bare_table(total_bits(len, width))?, len, width })
    }

    /// The memory behind the array.
    #[inline(always)]
    pub fn buffer(&self) -> &Buffer {
        &self.buffer
    }

    /// [`buffer`](Self::buffer), to change. Bits past the last value must stay zero.
    #[inline(always)]
    pub fn buffer_mut(&mut self) -> &mut Buffer {
        &mut self.buffer
    }

    /// The values as a slice, if each is a byte. A lone key's probes then take half the instructions.
    #[inline(always)]
    pub fn bytes(&self) -> Option<&[u8]> {
        (self.width == 8).then(|| &self.buffer[..self.len as usize])
    }

    /// [`bytes`](Self::bytes), to change.
    #[inline(always)]
    pub fn bytes_mut(&mut self) -> Option<&mut [u8]> {
        (self.width == 8).then(|| &mut self.buffer[..self.len as usize])
    }

    /// The largest value that fits.
    #[inline(always)]
    pub fn max_value(&self) -> u64 {
        (1 << self.width) - 1
    }

    /// The bit at which a value starts.
    #[inline(always)]
    pub fn first_bit(&self, index: u64) -> u64 {
        index * u64::from(self.width)
    }

    /// The value at `index` in the low bits, with the values after it above: 57 bits or more.
    #[inline(always)]
    pub fn window(&self, index: u64) -> u64 {
        self.window_at(self.first_bit(index))
    }

    /// The [`window`](Self::window) of the value that starts at this bit.
    #[inline(always)]
    pub fn window_at(&self, bit: u64) -> u64 {
        self.buffer.bare_word_at((bit / 8) as usize) >> (bit % 8)
    }

    /// A word that covers a value, and the value's place in it. If values never cross words it is an
    /// aligned one, which cannot run into another cache line.
    #[inline(always)]
    fn word_of(&self, index: u64) -> (usize, u64) {
        let bit = self.first_bit(index);
        let shift = bit & if self.width.is_power_of_two() { 63 } else { 7 };
        (((bit - shift) / 8) as usize, shift)
    }

    /// One value.
    #[inline(always)]
    pub fn get(&self, index: u64) -> u64 {
        let (byte, shift) = self.word_of(index);
        self.buffer.word_at(byte) >> shift & self.max_value()
    }

    /// [`get`](Self::get), for an array that may be [bare](Self::read_bare).
    #[inline(always)]
    pub fn get_bare(&self, index: u64) -> u64 {
        let (byte, shift) = self.word_of(index);
        self.buffer.bare_word_at(byte) >> shift & self.max_value()
    }

    /// Stores a value, which must fit.
    #[inline(always)]
    pub fn set(&mut self, index: u64, value: u64) {
        self.update(index, |_| value);
    }

    /// Replaces a value by `change` of it, which must fit, and returns the old one.
    #[inline(always)]
    pub fn update(&mut self, index: u64, change: impl FnOnce(u64) -> u64) -> u64 {
        let (byte, shift) = self.word_of(index);
        let word = self.buffer.word_at(byte);
        let old = word >> shift & self.max_value();
        let new = change(old);
        debug_assert!(index < self.len && new <= self.max_value());
        self.buffer.set_word_at(byte, word ^ (old ^ new) << shift);
        old
    }

    /// Every value in order.
    pub fn values(&self) -> impl Iterator<Item = u64> {
        (0..self.len).map(|index| self.get(index))
    }

    /// How many values are not zero.
    pub fn count_nonzero(&self) -> u64 {
        self.count_nonzero_in_either(self)
    }

    /// How many places are not zero in this array or in another of the same shape.
    pub fn count_nonzero_in_either(&self, other: &Self) -> u64 {
        if 8 % self.width != 0 {
            return self.values().zip(other.values()).filter(|&pair| pair != (0, 0)).count() as u64;
        }
        // Adding a value's low bits to their maximum carries into its top bit, unless they are zero.
        let tops = (u64::MAX / self.max_value()) << (self.width - 1);
        self.buffer.count_in_either(&other.buffer, |word| (((word & !tops) + !tops) | word) & tops)
    }

    /// Adds the values of another array of the same shape, a word at a time. It leaves alone each stretch
    /// where some sum would reach the maximum, and returns those.
    pub fn add_small(&mut self, other: &Self) -> Vec<std::ops::Range<u64>> {
        const STRETCH: usize = 256;
        if 8 % self.width != 0 {
            return Vec::from_iter(std::iter::once(0..self.len));
        }
        let (lows, len, in_stretch) =
            (u64::MAX / self.max_value(), self.len, 64 * STRETCH as u64 / u64::from(self.width));
        let tops = lows << (self.width - 1);
        let stretches =
            self.buffer.words_mut().chunks_mut(STRETCH).zip(other.buffer.words().chunks(STRETCH));
        Kernel::active().run(
            #[inline(always)]
            || {
                let mut left = Vec::new();
                for ((ours, theirs), index) in stretches.zip(0..) {
                    let theirs = theirs.iter().map(|&word| u64::from_ne_bytes(word));
                    // A sum reaches the maximum if one more would carry out of its top bit.
                    let carries = ours.iter().zip(theirs.clone()).fold(0, |all, (a, b)| {
                        all | a & b | (a | b) & ((a & !tops) + (b & !tops)).wrapping_add(lows)
                    });
                    if carries & tops == 0 {
                        ours.iter_mut().zip(theirs).for_each(|(ours, theirs)| *ours += theirs);
                    } else {
                        left.push(index * in_stretch..len.min((index + 1) * in_stretch));
                    }
                }
                left
            },
        )
    }

    /// Makes every value zero.
    pub fn clear(&mut self) {
        self.buffer.fill(0);
    }
}

fn total_bits(len: u64, width: u32) -> u64 {
    assert!((1..=PackedArray::MAX_WIDTH).contains(&width), "width {width} is out of range");
    len.saturating_mul(width.into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hashing::random_words;

    #[test]
    fn adding_leaves_just_the_stretches_that_reach_the_maximum() {
        for width in [1, 2, 3, 4, 8] {
            let max = (1 << width) - 1;
            let random =
                |seed| random_words(seed).take(50_001).map(move |word| word % (max / 2 + 1));
            let (mut ours, mut theirs) = (Vec::from_iter(random(1)), Vec::from_iter(random(2)));
            (ours[50_000], theirs[50_000], ours[0], theirs[0]) = (max - 1, 1, max - 1, 0);
            let packed =
                |values: &[u64]| PackedArray::from_values(values.iter().copied(), width).unwrap();
            let mut sums = packed(&ours);
            let left = sums.add_small(&packed(&theirs));
            assert!(
                left.len() == 1 && left[0].end == 50_001 && (left[0].start > 0) == (width != 3)
            );
            let added = |at: usize| if left[0].contains(&(at as u64)) { 0 } else { theirs[at] };
            assert!(sums.values().eq((0..50_001).map(|at| ours[at] + added(at))));
        }
    }

    #[test]
    fn every_width_agrees_with_a_plain_vector() {
        for width in 1..=PackedArray::MAX_WIDTH {
            let mut packed = PackedArray::zeroed(67, width).unwrap();
            let mut plain = [0; 67];
            for word in random_words(width.into()).take(500) {
                let (index, value) = (word % 67, word >> (64 - width));
                packed.set(index, value);
                plain[index as usize] = value;
                assert!(packed.values().eq(plain), "width {width}");
            }
            assert_eq!(packed.count_nonzero(), plain.iter().filter(|&&it| it != 0).count() as u64);
            assert_eq!(PackedArray::from_values(plain.into_iter(), width).unwrap(), packed);
        }
    }
}
