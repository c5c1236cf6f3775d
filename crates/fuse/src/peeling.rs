//! Solving for the table.
//!
//! A slot that only one key uses can be set last, to whatever that key needs. Taking such keys away
//! frees others, until none is left; the slots are then filled in the reverse order.

use bloomlab_core::Result;
use bloomlab_core::hashing::reduce;
use bloomlab_core::memory::{PackedArray, zeroed_vec};

use crate::FuseDesign;

const STRETCH: usize = 1 << 14;

/// The table for these hashes under one salt, or `None` if they do not peel. Repeats never do.
pub fn solve<const ARITY: usize>(
    design: &FuseDesign,
    hashes: &[u64],
    salt: u64,
) -> Result<Option<PackedArray>> {
    let mut order = by_segment(design, hashes, salt)?;
    // For each slot: the XOR of its keys, and their number.
    let (mut sums, mut tallies) =
        (zeroed_vec::<u64>(design.slots())?, zeroed_vec::<u8>(design.slots())?);
    let (starts, mut overflowed) = (design.starts(), false);
    for &hash in &order[..hashes.len()] {
        for slot in design.slots_of::<ARITY>(starts, hash) {
            let (tally, carry) = tallies[slot as usize].overflowing_add(1);
            tallies[slot as usize] = tally;
            sums[slot as usize] ^= hash;
            overflowed |= carry;
        }
    }
    if overflowed {
        return Ok(None);
    }

    // Taking a stretch at a time keeps the work in cache at any size. Within it a queue, unlike a
    // stack, gives the CPU many independent slots. Each slot joins the queue once, and the part
    // already served is reused for the order of peeling.
    let (mut served, mut queued, mut peeled) = (0, 0, 0);
    for start in (0..tallies.len()).step_by(STRETCH) {
        let end = (start + STRETCH).min(tallies.len());
        for (slot, &tally) in (start as u64..).zip(&tallies[start..end]) {
            order[queued] = slot;
            queued += usize::from(tally == 1);
        }
        while served < queued {
            let slot = order[served] as usize;
            served += 1;
            if tallies[slot] == 1 {
                let hash = sums[slot];
                for other in design.slots_of::<ARITY>(starts, hash).map(|other| other as usize) {
                    tallies[other] -= 1;
                    sums[other] ^= hash;
                    order[queued] = other as u64;
                    queued += usize::from((tallies[other] == 1) & (other < end));
                }
                (sums[slot], order[peeled]) = (hash, slot as u64);
                peeled += 1;
            }
        }
    }
    if peeled < hashes.len() {
        return Ok(None);
    }

    let mut table = PackedArray::zeroed(design.slots(), design.fingerprint_bits)?;
    for &slot in order[..peeled].iter().rev() {
        let hash = sums[slot as usize];
        let others = design
            .slots_of::<ARITY>(starts, hash)
            .iter()
            .fold(0, |sum, &slot| sum ^ table.get(slot));
        table.set(slot, design.fingerprint_of(hash) ^ others);
    }
    Ok(Some(table))
}

/// The salted hashes, roughly in the order of their slots, with room after them for a queue of slots.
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
    let mut sorted = zeroed_vec(design.slots() + 1)?;
    for (group, hash) in salted() {
        sorted[starts[group]] = hash;
        starts[group] += 1;
    }
    Ok(sorted)
}
