//! Sorting hashes, which being uniform can be dealt almost straight to their places.

use crate::Result;
use crate::memory::zeroed_vec;

/// A run this short is finished within the fastest caches.
const SHORT: usize = 4_096;
/// More piles than this at once would outrun the CPU's write buffers and TLB.
const MOST_PILE_BITS: u32 = 11;

/// The values in order: uniform ones over twice as fast as a comparison sort. Others cost a few passes
/// more than one.
pub fn sorted_hashes(hashes: &[u64]) -> Result<Vec<u64>> {
    let mut sorted = zeroed_vec(hashes.len() as u64)?;
    sort_into(hashes, &mut sorted, 0)?;
    Ok(sorted)
}

/// Sorts values that share their top `known` bits.
fn sort_into(values: &[u64], sorted: &mut [u64], known: u32) -> Result<()> {
    if values.len() < 64 || known > 32 || values.is_sorted() {
        sorted.copy_from_slice(values);
        sorted.sort_unstable();
        return Ok(());
    }
    let short = values.len() <= SHORT;
    let bits = if short {
        values.len().ilog2() + 2
    } else {
        ((values.len() / SHORT).ilog2() + 2).min(MOST_PILE_BITS)
    };
    let pile_of = |value: u64| (value << known >> (64 - bits)) as usize;
    let mut ends = vec![0usize; 1 << bits];
    values.iter().for_each(|&value| ends[pile_of(value)] += 1);
    let (mut total, mut largest) = (0, 0);
    for end in &mut ends {
        (largest, total, *end) = (largest.max(*end), total + *end, total);
    }
    for &value in values {
        let end = &mut ends[pile_of(value)];
        sorted[*end] = value;
        *end += 1;
    }
    if short && largest <= 16 {
        settle(sorted);
    } else if short || largest > values.len() / 2 {
        sorted.sort_unstable();
    } else {
        let (mut spare, mut start) = (zeroed_vec(largest as u64)?, 0);
        for end in ends {
            let pile = &mut spare[..end - start];
            pile.copy_from_slice(&sorted[start..end]);
            sort_into(pile, &mut sorted[start..end], known + bits)?;
            start = end;
        }
    }
    Ok(())
}

/// Insertion sort, for values that are all within a few places of their own.
fn settle(values: &mut [u64]) {
    for next in 1..values.len() {
        let (value, mut place) = (values[next], next);
        while place > 0 && values[place - 1] > value {
            values[place] = values[place - 1];
            place -= 1;
        }
        values[place] = value;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hashing::random_words;

    #[test]
    fn any_values_are_sorted() {
        for len in [0, 1, 63, 64, 4_096, 4_097, 100_000] {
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
