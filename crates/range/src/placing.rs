//! From the keys' number line to the table's shorter one.

use bloomlab_core::hashing::reduce;
use bloomlab_core::{Error, KeyHasher, Misspelling, Result};

use crate::RangeDesign;

/// A range over more blocks than this passes unread, so that no lookup takes long.
pub const MOST_BLOCKS: u64 = 1 << 14;

/// In longer blocks fewer ranges cross a border, but one filter's rate strays further from the mean.
pub fn block_bits(length: u64) -> u32 {
    (4 * u128::from(length)).next_power_of_two().ilog2()
}

/// Where the keys lie. Each is a multiple of `step` past the least.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extent {
    pub least: i128,
    pub most: i128,
    pub step: u64,
}

impl Extent {
    /// That of any keys of one 64-bit type.
    pub const WIDEST: Self = Self { least: 0, most: u64::MAX as i128, step: 1 };

    /// That of some keys, and how many they are.
    pub fn of(keys: impl Iterator<Item = i128> + Clone) -> Result<(Self, u64)> {
        let widened = |(least, most, count): (i128, i128, u64), key: i128| {
            (key.min(least), key.max(most), count + 1)
        };
        let ((least, most, count), mut step) =
            (keys.clone().fold((i128::MAX, i128::MIN, 0), widened), 0);
        if count == 0 {
            return Ok((Self { least: 0, most: -1, step: 1 }, 0));
        }
        if least < i64::MIN.into() || most > u64::MAX.into() {
            return Err(Misspelling::NotAnInteger.into());
        }
        for key in keys {
            let mut gap = key.abs_diff(least);
            while step != 0 && gap != 0 {
                (step, gap) = if gap >= step { (step, gap % step) } else { (gap, step % gap) };
            }
            step = step.max(gap);
            if step == 1 {
                break;
            }
        }
        Ok((Self { least, most, step: step.max(1).try_into().unwrap_or(1) }, count))
    }

    /// The whole steps from the least key to a number that is not before it.
    #[inline(always)]
    pub fn steps(self, number: i128) -> u128 {
        let distance = (number - self.least) as u128;
        if self.step == 1 { distance } else { divide(distance, self.step) }
    }

    /// The first and the last step within a range, unless there is none.
    #[inline(always)]
    pub fn steps_in(self, [low, high]: [i128; 2]) -> Option<[u128; 2]> {
        let (low, high) = (low.max(self.least), high.min(self.most));
        if low > high {
            return None;
        }
        let (first, last) = (self.steps(low + i128::from(self.step - 1)), self.steps(high));
        (first <= last).then_some([first, last])
    }
}

#[inline(never)]
fn divide(distance: u128, step: u64) -> u128 {
    distance / u128::from(step)
}

/// How steps become values of the table.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placing {
    /// It is 0 if the keys span so little that they are kept as they are, all in one block.
    places: u64,
    /// The last step of a block, which is all ones.
    mask: u64,
    block_bits: u32,
    pub last_value: u64,
}

impl Placing {
    /// The last value that moved blocks can reach, if it is within 64 bits.
    pub fn last_value(design: RangeDesign, step: u64) -> Option<u64> {
        let block = 1 << block_bits(design.length.div_ceil(step));
        ((design.places(step) as u128).saturating_add(block) - 2).try_into().ok()
    }

    pub fn new(design: RangeDesign, extent: Extent) -> Result<Self> {
        let span = u64::try_from(extent.steps(extent.most.max(extent.least))).ok();
        match (span, Self::last_value(design, extent.step)) {
            (Some(last_value), moved) if moved.is_none_or(|moved| last_value <= moved) => {
                Ok(Self { places: 0, mask: u64::MAX, block_bits: 64, last_value })
            }
            (_, Some(last_value)) => {
                let block_bits = block_bits(design.length.div_ceil(extent.step));
                let places = design.places(extent.step) as u64;
                Ok(Self { places, mask: u64::MAX >> (64 - block_bits), block_bits, last_value })
            }
            _ => Err(Error::Unreachable(
                "these keys are over 2^64 apart, and this rate would need them kept exactly; ask for \
                 shorter ranges or a higher rate"
                    .into(),
            )),
        }
    }

    pub fn is_exact(self) -> bool {
        self.places == 0
    }

    /// A step's block, and its place within that. No step has over 65 bits, and no block under 2.
    #[inline(always)]
    pub fn split(self, step: u128) -> (u64, u64) {
        ((step >> (self.block_bits % 128)) as u64, step as u64 & self.mask)
    }

    /// Where a block starts in the table, and the hash that put it there.
    #[inline(always)]
    pub fn start_of(self, block: u64, hasher: &KeyHasher) -> (u64, u64) {
        let hash = hasher.hash_integer(block.into());
        (reduce(hash, self.places), hash)
    }

    /// The places of a block from one on, as far as a range that ends at a block and a place goes.
    #[inline(always)]
    pub fn within(self, (block, first): (u64, u64), end: (u64, u64)) -> [u64; 2] {
        [first, std::hint::select_unpredictable(block == end.0, end.1, self.mask)]
    }

    /// Those places as values of the table.
    #[inline(always)]
    pub fn piece(self, from: (u64, u64), end: (u64, u64), hasher: &KeyHasher) -> [u64; 2] {
        let (start, _) = self.start_of(from.0, hasher);
        self.within(from, end).map(|place| start + place)
    }
}
