//! The loops behind batch calls.
//!
//! A lone query waits for memory and for mispredicted branches. A batch need not: it knows which
//! cache lines the coming keys want, and it can sort survivors from failures without branching.

use std::convert::Infallible;

use crate::Refused;
use crate::cpu::Kernel;

/// Keys handled together. Their working arrays stay in the first-level cache.
pub const CHUNK: usize = 1024;

/// How many keys ahead to prefetch, for keys that touch one or two cache lines.
pub const LOOKAHEAD: usize = 32;

/// Visits each hash with its index, after calling `fetch` on it `distance` keys earlier.
///
/// A distance of 0 turns fetching off. The loop stops at the first error.
#[inline(always)]
pub fn try_each<E>(
    hashes: &[u64],
    distance: usize,
    fetch: impl Fn(u64),
    mut visit: impl FnMut(usize, u64) -> Result<(), E>,
) -> Result<(), Refused<E>> {
    let (first, later) = hashes.split_at(match distance {
        0 => hashes.len(),
        _ => distance.min(hashes.len()),
    });
    if distance > 0 {
        for &hash in first {
            fetch(hash);
        }
    }
    for (accepted, (&hash, &coming)) in hashes.iter().zip(later).enumerate() {
        fetch(coming);
        visit(accepted, hash).map_err(|cause| Refused { accepted, cause })?;
    }
    for (accepted, &hash) in (later.len()..).zip(&hashes[later.len()..]) {
        visit(accepted, hash).map_err(|cause| Refused { accepted, cause })?;
    }
    Ok(())
}

/// [`try_each`] for a visit that cannot fail.
#[inline(always)]
pub fn each(
    hashes: &[u64],
    distance: usize,
    fetch: impl Fn(u64),
    mut visit: impl FnMut(usize, u64),
) {
    let Ok(()) = try_each::<Infallible>(
        hashes,
        distance,
        fetch,
        #[inline(always)]
        |index, hash| {
            visit(index, hash);
            Ok(())
        },
    );
}

/// Answers whether all `probes` slots of each hash pass `test`.
///
/// It works in rounds: one probe of every key still standing, then the next probe of the survivors.
/// An absent key so costs about two probes and no mispredicted branch.
///
/// # Panics
/// If the slices differ in length.
#[inline(always)]
pub fn all_pass(
    hashes: &[u64],
    answers: &mut [bool],
    probes: u32,
    slot_of: impl Fn(u64, u32) -> u64,
    fetch: impl Fn(u64),
    test: impl Fn(u64) -> bool,
) {
    assert_eq!(hashes.len(), answers.len(), "one answer for each hash");
    Kernel::active().run(
        #[inline(always)]
        move || {
            let mut standing = [0u16; CHUNK];
            let mut slots = [0u64; CHUNK];
            for (hashes, answers) in hashes.chunks(CHUNK).zip(answers.chunks_mut(CHUNK)) {
                let mut count = hashes.len();
                for (index, place) in (0..).zip(&mut standing[..count]) {
                    *place = index;
                }
                for probe in 0..probes {
                    for (slot, &index) in slots.iter_mut().zip(&standing[..count]) {
                        *slot = slot_of(hashes[usize::from(index)], probe);
                        fetch(*slot);
                    }
                    let mut kept = 0;
                    for place in 0..count.min(CHUNK) {
                        standing[kept % CHUNK] = standing[place];
                        kept += usize::from(test(slots[place]));
                    }
                    count = kept;
                }
                answers.fill(false);
                for &index in &standing[..count] {
                    answers[usize::from(index)] = true;
                }
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    #[test]
    fn each_hash_is_visited_once_and_after_its_fetch() {
        for (len, distance) in [(0, 4), (3, 4), (4, 4), (9, 4), (9, 0)] {
            let hashes: Vec<u64> = (0..len).collect();
            let (fetched, mut visited) = (RefCell::new(Vec::new()), Vec::new());
            let fetch = |hash| fetched.borrow_mut().push(hash);
            each(&hashes, distance, fetch, |index, hash| {
                assert_eq!(index as u64, hash);
                assert_eq!(fetched.borrow().contains(&hash), distance > 0);
                visited.push(hash);
            });
            assert_eq!(visited, hashes);
        }
    }
}
