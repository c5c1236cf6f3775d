//! Solving for the table.
//!
//! A slot that only one key uses can be set last, to whatever that key needs. Taking such keys away
//! frees others, until none is left; the slots are then filled in the reverse order.

use bloomlab_core::Result;
use bloomlab_core::hashing::reduce;
use bloomlab_core::memory::{PackedArray, zeroed_vec};

use crate::FuseDesign;

/// The table for these hashes under one salt, or `None` if they do not peel. Repeats never do.
pub fn solve<const ARITY: usize>(
    design: &FuseDesign,
    hashes: &[u64],
    salt: u64,
) -> Result<Option<PackedArray>> {
    let mut order = by_segment(design, hashes, salt)?;
    // For each slot: the XOR of its keys, and their number times four plus the XOR of their places.
    let (mut sums, mut tallies) =
        (zeroed_vec::<u64>(design.slots())?, zeroed_vec::<u8>(design.slots())?);
    let mut overflowed = false;
    for &hash in &order {
        for (place, slot) in (0..).zip(design.slots_of::<ARITY>(hash)) {
            let (tally, carry) = tallies[slot as usize].overflowing_add(4);
            tallies[slot as usize] = tally ^ place;
            sums[slot as usize] ^= hash;
            overflowed |= carry;
        }
    }
    if overflowed {
        return Ok(None);
    }

    // The scan moves one way and frees only slots near it, so it stays in cache at any size.
    let (mut peeled, mut freed) = (0, Vec::new());
    for scanned in 0..tallies.len() {
        let mut next = Some(scanned);
        while let Some(slot) = next {
            if tallies[slot] >> 2 == 1 {
                let (hash, own_place) = (sums[slot], usize::from(tallies[slot] & 3));
                let slots = design.slots_of::<ARITY>(hash);
                for step in 1..ARITY {
                    let place = (own_place + step) % ARITY;
                    let other = slots[place] as usize;
                    tallies[other] = (tallies[other] - 4) ^ place as u8;
                    sums[other] ^= hash;
                    if other < scanned && tallies[other] >> 2 == 1 {
                        freed.push(other);
                    }
                }
                tallies[slot] = 0;
                order[peeled] = slot as u64;
                peeled += 1;
            }
            next = freed.pop();
        }
    }
    if peeled < order.len() {
        return Ok(None);
    }

    let mut table = PackedArray::zeroed(design.slots(), design.fingerprint_bits)?;
    for &slot in order.iter().rev() {
        let hash = sums[slot as usize];
        let others =
            design.slots_of::<ARITY>(hash).iter().fold(0, |sum, &slot| sum ^ table.get(slot));
        table.set(slot, design.fingerprint_of(hash) ^ others);
    }
    Ok(Some(table))
}

/// The salted hashes, roughly in the order of their slots.
fn by_segment(design: &FuseDesign, hashes: &[u64], salt: u64) -> Result<Vec<u64>> {
    let groups = design.segments.min(1 << 12);
    let salted = || {
        hashes
            .iter()
            .map(|hash| hash.wrapping_mul(salt))
            .map(|hash| (reduce(hash, groups) as usize, hash))
    };
    let mut starts = vec![0; groups as usize];
    salted().for_each(|(group, _)| starts[group] += 1);
    starts.iter_mut().fold(0, |before, start| before + std::mem::replace(start, before));
    let mut sorted = zeroed_vec(hashes.len() as u64)?;
    for (group, hash) in salted() {
        sorted[starts[group]] = hash;
        starts[group] += 1;
    }
    Ok(sorted)
}
