//! The loops behind batch calls.
//!
//! A lone query waits for memory. A batch need not: it knows which cache lines the coming keys want.

use std::convert::Infallible;

use crate::Refused;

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
