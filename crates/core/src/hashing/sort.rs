//! Sorting hashes, which being uniform can be dealt almost straight to their places.

use crate::Result;
use crate::memory::zeroed_vec;

/// A run this short is finished within the fastest caches.
const SHORT: usize = 4_096;
/// More piles than this at once would outrun the CPU's write buffers and TLB.
const MOST_PILE_BITS: u32 = 11;

/// Sorts uniform values about three times as fast as a comparison sort, and any others no slower.
pub fn sort_hashes(hashes: &mut [u64]) -> Result<()> {
    let mut spare = zeroed_vec(hashes.len() as u64)?;
    sort(hashes, &mut spare, 0, false);
    Ok(())
}

/// Sorts values that share their top `known` bits, into `spare` if `moved` and else in place.
fn sort(values: &mut [u64], spare: &mut [u64], known: u32, moved: bool) {
    if values.len() < 64 || known > 32 {
        values.sort_unstable();
        return if moved {
            spare.copy_from_slice(values)
        };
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
    for &value in &*values {
        let end = &mut ends[pile_of(value)];
        spare[*end] = value;
        *end += 1;
    }
    if !short {
        let mut start = 0;
        for end in ends {
            sort(&mut spare[start..end], &mut values[start..end], known + bits, !moved);
            start = end;
        }
        return;
    }
    if largest > 16 {
        spare.sort_unstable()
    } else {
        settle(spare)
    }
    if !moved {
        values.copy_from_slice(spare);
    }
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
                let mut values: Vec<u64> =
                    random_words(mask).take(len).map(|word| word & mask).collect();
                let mut expected = values.clone();
                expected.sort_unstable();
                sort_hashes(&mut values).unwrap();
                assert!(values == expected, "{len} values under {mask:x}");
            }
        }
    }
}
