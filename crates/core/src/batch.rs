//! The loops behind batch calls.
//!
//! A lone query waits for memory. A batch need not: it knows which cache lines the coming keys want.

use std::convert::Infallible;

use crate::Refused;
use crate::cpu::Kernel;
use crate::memory::fetch_item;

/// Keys handled together. Their working arrays stay in the first-level cache.
pub const CHUNK: usize = 1024;

/// How many keys ahead to prefetch, for keys that touch one or two cache lines.
pub const LOOKAHEAD: usize = 32;

/// Hashes on demand: it fills the slice with those of the keys from an index on.
///
/// A filter that is fed can hash the coming keys while it waits on memory for the present ones.
pub type Feed<'a> = &'a dyn Fn(usize, &mut [u64]);

/// A [`Feed`] of hashes that are ready.
pub fn ready(hashes: &[u64]) -> impl Fn(usize, &mut [u64]) {
    |start, wanted| wanted.copy_from_slice(take(hashes, start, wanted.len()))
}

/// `count` items from `start` on. A short burst is over before the CPU's own prefetcher catches up,
/// so this fetches a step's worth of those that follow.
#[inline(always)]
pub(crate) fn take<T>(items: &[T], start: usize, count: usize) -> &[T] {
    let (taken, later) = items[start..].split_at(count);
    let in_line = (64 / size_of::<T>().max(1)).max(1);
    (0..later.len().min(STEP)).step_by(in_line).for_each(|index| fetch_item(later, index));
    taken
}

/// Passes `count` fed hashes to `visit` a chunk at a time, up to the first refusal.
#[inline]
pub fn try_chunks<E>(
    count: usize,
    feed: Feed,
    mut visit: impl FnMut(&[u64]) -> Result<(), Refused<E>>,
) -> Result<(), Refused<E>> {
    let mut buffer = [0; CHUNK];
    (0..count).step_by(CHUNK).try_for_each(|start| {
        let hashes = &mut buffer[..CHUNK.min(count - start)];
        feed(start, hashes);
        visit(hashes).map_err(|refused| Refused { accepted: start + refused.accepted, ..refused })
    })
}

/// [`try_chunks`] for a visit that cannot fail.
#[inline]
pub fn chunks(count: usize, feed: Feed, mut visit: impl FnMut(&[u64])) {
    let Ok(()) = try_chunks::<Infallible>(count, feed, |hashes| {
        visit(hashes);
        Ok(())
    });
}

/// Has `answer` fill `answers` from fed hashes, a chunk at a time.
#[inline]
pub fn answer_chunks<T>(feed: Feed, answers: &mut [T], answer: impl Fn(&[u64], &mut [T])) {
    let mut done = 0;
    chunks(answers.len(), feed, |hashes| {
        answer(hashes, &mut answers[done..done + hashes.len()]);
        done += hashes.len();
    });
}

/// Keys that [`overlapped`] takes together. Their fetches are still under way while the next are hashed.
pub const STEP: usize = 128;

/// Fills `outputs` from fed hashes, working on one step of keys while it fetches for the next.
///
/// `place` works out a step's addresses in `S`, in a loop that can vectorise. Past the last key, it is
/// given hashes that mean nothing. `fetch` and then `visit` are called for each key's index in its step.
#[inline(always)]
pub fn overlapped<S: Clone, T>(
    feed: Feed,
    outputs: &mut [T],
    empty: S,
    place: impl Fn(&[u64; STEP], &mut S),
    fetch: impl Fn(&S, usize),
    visit: impl Fn(&S, usize) -> T,
) {
    let (count, mut hashes, [present, next]) =
        (outputs.len(), [0; STEP], &mut [empty.clone(), empty]);
    let (mut present, mut next) = (present, next);
    feed(0, &mut hashes[..STEP.min(count)]);
    place(&hashes, next);
    (0..STEP.min(count)).for_each(|index| fetch(next, index));
    for (outputs, later) in outputs.chunks_mut(STEP).zip((STEP..).step_by(STEP)) {
        std::mem::swap(&mut present, &mut next);
        if later < count {
            feed(later, &mut hashes[..STEP.min(count - later)]);
            place(&hashes, next);
        }
        let length = outputs.len().min(STEP);
        for (index, output) in outputs[..length].iter_mut().enumerate() {
            fetch(next, index);
            *output = visit(present, index);
        }
    }
}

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

/// Answers each hash by `holds`, which is fetched for as in [`try_each`] and compiled for this CPU.
///
/// # Panics
/// If the slices differ in length.
#[inline(always)]
pub fn answer_each(
    hashes: &[u64],
    answers: &mut [bool],
    distance: usize,
    fetch: impl Fn(u64),
    holds: impl Fn(Kernel, u64) -> bool,
) {
    assert_eq!(hashes.len(), answers.len(), "one answer for each hash");
    Kernel::active().run_knowing(
        #[inline(always)]
        |kernel| {
            each(
                hashes,
                distance,
                fetch,
                #[inline(always)]
                |index, hash| answers[index] = holds(kernel, hash),
            );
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

    #[test]
    fn overlapped_steps_visit_each_hash_after_its_fetch() {
        for count in [0, 1, STEP, STEP + 1, 3 * STEP - 1] {
            let (hashes, fetched) = (Vec::from_iter(1..=count as u64), RefCell::new(Vec::new()));
            let mut outputs = vec![0; count];
            overlapped(
                &ready(&hashes),
                &mut outputs,
                [0; STEP],
                |hashes, step| *step = *hashes,
                |step, index| fetched.borrow_mut().push(step[index]),
                |step, index| step[index] * u64::from(fetched.borrow().contains(&step[index])),
            );
            assert_eq!(outputs, hashes);
        }
    }
}
