//! An array of bits.

use super::{Buffer, Word};
use crate::Result;
use crate::cpu::Kernel;
use crate::format::Payload;

/// Bit `i` is bit `i % 8` of byte `i / 8`.
#[derive(Clone, Debug, PartialEq)]
pub struct BitArray(Buffer);

impl From<Buffer> for BitArray {
    fn from(buffer: Buffer) -> Self {
        Self(buffer)
    }
}

impl BitArray {
    /// `bits` clear bits.
    pub fn zeroed(bits: u64) -> Result<Self> {
        Buffer::zeroed(bits).map(Self)
    }

    /// Reads an array of `bits` bits from a saved filter.
    #[inline(always)]
    pub fn read(bits: u64, payload: &mut Payload) -> Result<Self> {
        payload.bare_table(bits).map(Self)
    }

    /// The memory behind the array.
    #[inline(always)]
    pub fn buffer(&self) -> &Buffer {
        &self.0
    }

    pub(crate) fn into_buffer(self) -> Buffer {
        self.0
    }

    /// The words that hold the bits, for writing. Bits past the length must stay zero.
    #[inline(always)]
    pub fn buffer_mut(&mut self) -> &mut Buffer {
        &mut self.0
    }

    /// Whether a bit is set.
    #[inline(always)]
    pub fn get(&self, bit: u64) -> bool {
        u64::from_le_bytes(self.0.words()[(bit / 64) as usize]) >> (bit % 64) & 1 == 1
    }

    /// Sets a bit.
    #[inline(always)]
    pub fn set(&mut self, bit: u64) {
        self.0[(bit / 8) as usize] |= 1 << (bit % 8);
    }

    /// Sets some bits, and returns whether any was clear.
    #[inline(always)]
    pub fn set_all(&mut self, bits: impl Iterator<Item = u64>) -> bool {
        let words = self.0.words_mut();
        let newly_set = |bit: u64| {
            let (word, mask) = (&mut words[(bit / 64) as usize], (1u64 << (bit % 64)).to_le());
            mask & !std::mem::replace(word, *word | mask)
        };
        bits.map(newly_set).fold(0, |all, one| all | one) != 0
    }

    /// How many bits are set in this array or in the other.
    pub fn count_ones_in_either(&self, other: &Self) -> u64 {
        self.0.count_in_either(&other.0, |word| word)
    }

    /// How many bits are set.
    pub fn count_ones(&self) -> u64 {
        ones_in(self.0.words())
    }

    /// How many of the bits in `start..end` are set.
    pub fn count_ones_between(&self, start: u64, end: u64) -> u64 {
        let in_last_word = |bit: u64| {
            let below = self.0.bare_word_at((bit / 64 * 8) as usize) & ((1 << (bit % 64)) - 1);
            u64::from(below.count_ones())
        };
        let whole = ones_in(&self.0.words()[(start / 64) as usize..(end / 64) as usize]);
        whole + in_last_word(end) - in_last_word(start)
    }

    /// The positions of the set bits, ascending.
    pub fn ones(&self) -> impl Iterator<Item = u64> + Clone {
        self.0.native_words().zip((0u64..).step_by(64)).flat_map(|(word, base)| {
            let mut rest = u64::from_le(word);
            (0..rest.count_ones()).map(move |_| {
                let lowest = rest.trailing_zeros();
                rest &= rest - 1;
                base + u64::from(lowest)
            })
        })
    }

    /// Replaces each word by `rule` of it and the other array's word.
    pub fn combine(&mut self, other: &Self, rule: impl Fn(u64, u64) -> u64) {
        let pairs = self.0.words_mut().iter_mut().zip(other.0.native_words());
        Kernel::active().run(
            #[inline(always)]
            || pairs.for_each(|(ours, theirs)| *ours = rule(*ours, theirs)),
        );
    }
}

fn ones_in(words: &[Word]) -> u64 {
    Kernel::active().run(
        #[inline(always)]
        || words.iter().map(|&word| u64::from(u64::from_ne_bytes(word).count_ones())).sum(),
    )
}
