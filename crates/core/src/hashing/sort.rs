//! Sorting hashes, which being uniform can be dealt almost straight to their places.

use std::hint::select_unpredictable;

use bytemuck::Zeroable;

use crate::Result;
use crate::memory::zeroed_vec;

/// A run this short is sorted in one deal, within a core's own cache.
const SHORT: usize = 1 << 16;
const PILE_ITEMS: usize = 1 << 13;
/// More piles than this at once would outrun the CPU's write buffers and TLB.
const MOST_PILE_BITS: u32 = 11;

/// A hash, alone or as the first of a few words.
pub trait Hashed: Copy + Zeroable + Send + Sync {
    /// The hash.
    fn hash(self) -> u64;
    /// The same item with its hash multiplied.
    #[must_use]
    fn times(self, salt: u64) -> Self;
}

impl Hashed for u64 {
    #[inline(always)]
    fn hash(self) -> u64 {
        self
    }

    #[inline(always)]
    fn times(self, salt: u64) -> u64 {
        self.wrapping_mul(salt)
    }
}

impl Hashed for [u64; 2] {
    #[inline(always)]
    fn hash(self) -> u64 {
        self[0]
    }

    #[inline(always)]
    fn times(self, salt: u64) -> Self {
        [self[0].wrapping_mul(salt), self[1]]
    }
}

/// The items in the order of their hashes. Uniform ones take a fraction of a comparison sort's time,
/// and others a few passes more than it.
pub fn sorted_hashes<T: Hashed>(items: &[T]) -> Result<Vec<T>> {
    let mut sorted = zeroed_vec(items.len() as u64)?;
    sort_into(items, &mut sorted, 0, &mut Vec::new())?;
    Ok(sorted)
}

/// How many of a hash's top bits should choose its pile, among this many.
pub(super) fn pile_bits(items: usize) -> u32 {
    (items / PILE_ITEMS).next_power_of_two().ilog2().min(MOST_PILE_BITS)
}

/// Deals at most 2^32 items by the `bits` of their hashes that follow the top `known`, and leaves
/// where each pile ends. Returns a number that is at least the largest pile's size, and under twice it.
#[inline(always)]
pub(super) fn deal<T: Hashed>(
    items: &[T],
    dealt: &mut [T],
    (known, bits): (u32, u32),
    ends: &mut Vec<u32>,
) -> usize {
    ends.clear();
    ends.resize(1 << bits, 0);
    let (ends, shift) = (&mut ends[..], (64 - known - bits) % 64);
    let last = ends.len().checked_sub(1).expect("there is a pile");
    let pile_of = |item: T| (item.hash() >> shift) as usize & last;
    items.iter().for_each(|&item| ends[pile_of(item)] += 1);
    let sizes = ends.iter().fold(0, |all, size| all | size);
    ends.iter_mut().fold(0, |before, end| before + std::mem::replace(end, before));
    for &item in items {
        let end = &mut ends[pile_of(item)];
        dealt[*end as usize] = item;
        *end += 1;
    }
    sizes as usize
}

/// Sorts items whose hashes share their top `known` bits.
pub(super) fn sort_into<T: Hashed>(
    items: &[T],
    sorted: &mut [T],
    known: u32,
    ends: &mut Vec<u32>,
) -> Result<()> {
    let hash_of = |item: &T| item.hash();
    if items.len() < 16
        || known > 32
        || items.len() > u32::MAX as usize
        || items.is_sorted_by_key(hash_of)
    {
        sorted.copy_from_slice(items);
        sorted.sort_unstable_by_key(hash_of);
        return Ok(());
    }
    let short = items.len() <= SHORT;
    let bits = if short { items.len().ilog2() + 1 } else { pile_bits(items.len()) };
    let largest = deal(items, sorted, (known, bits), ends);
    if short && largest < 32 {
        settle(sorted);
    } else if short || largest > items.len() / 2 {
        sorted.sort_unstable_by_key(hash_of);
    } else {
        let (mut spare, mut start) = (zeroed_vec(largest as u64)?, 0);
        for end in ends.clone().into_iter().map(|end| end as usize) {
            let pile = &mut spare[..end - start];
            pile.copy_from_slice(&sorted[start..end]);
            sort_into(pile, &mut sorted[start..end], known + bits, ends)?;
            start = end;
        }
    }
    Ok(())
}

/// Insertion sort, for items that are all near their places. A move of one place takes no branch.
fn settle<T: Hashed>(items: &mut [T]) {
    let (mut top, mut second) = (items[0], 0);
    for next in 1..items.len() {
        let item = items[next];
        let lower;
        (lower, top) = select_unpredictable(item.hash() < top.hash(), (item, top), (top, item));
        let mut place = next - 1;
        if lower.hash() < second {
            while place > 0 && items[place - 1].hash() > lower.hash() {
                items[place] = items[place - 1];
                place -= 1;
            }
        }
        (items[place], second) = (lower, second.max(lower.hash()));
    }
    items[items.len() - 1] = top;
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hashing::random_words;

    #[test]
    fn any_values_are_sorted() {
        for len in [0, 1, 15, 16, 4_097, SHORT, SHORT + 1, 200_000] {
            for mask in [u64::MAX, 0xffff, 0xff << 56, 0xff00_0000_0fff_ffff, 0] {
                let values: Vec<u64> =
                    random_words(mask).take(len).map(|word| word & mask).collect();
                let mut expected = values.clone();
                expected.sort_unstable();
                assert!(sorted_hashes(&values).unwrap() == expected, "{len} values under {mask:x}");
            }
        }
    }
}
