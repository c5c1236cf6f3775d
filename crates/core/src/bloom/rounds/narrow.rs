//! Rounds in vectors of 32-bit lanes, for a table of under 2^32 slots.
//!
//! Hashes are held as their two halves. One loop places the coming keys and reads for the present ones,
//! which hides the arithmetic behind the loads. No gather instruction is used: some CPUs run them slowly.
#![allow(unsafe_code)]

use bytemuck::{bytes_of, cast_slice_mut};

use super::vectors::{Avx2, Avx512, Vectors};
use super::{Round, Rounds};
use crate::batch::CHUNK;
use crate::cpu::{Kernel, prefetch};
use crate::memory::{Buffer, fetch_item};

/// How many keys are placed, and fetched for, before the first is read.
const AHEAD: usize = 64;

/// Calls a function with the widest vectors that a kernel has.
macro_rules! widest {
    ($kernel:expr, $function:expr, $($argument:expr),*) => {
        $kernel.run_knowing(
            #[inline(always)]
            |kernel| match (Avx512::of(kernel), Avx2::of(kernel)) {
                (Some(vectors), _) => $function(vectors, $($argument),*),
                (_, Some(vectors)) => $function(vectors, $($argument),*),
                _ => unreachable!("`Narrow::new` found AVX2"),
            },
        )
    };
}

/// Rounds that this kernel suits: it has AVX2, every slot has a 32-bit number, and none straddles two
/// 32-bit words.
#[derive(Clone, Copy)]
pub struct Narrow(Rounds, Kernel);

impl Narrow {
    pub fn new(rounds: Rounds, kernel: Kernel) -> Option<Self> {
        let suits = kernel.has_avx2()
            && 32u32.is_multiple_of(rounds.width)
            && rounds.range > 0
            && rounds.slots() <= u32::MAX.into();
        suits.then_some(Self(rounds, kernel))
    }

    fn ensure_within(self, table: &Buffer) {
        assert!(self.0.slots() * u128::from(self.0.width) <= table.bits().into());
    }

    /// [`Rounds::all_nonzero`].
    pub fn all_nonzero(self, table: &Buffer, hashes: &[u64], answers: &mut [bool]) {
        self.ensure_within(table);
        let words: &[[u8; 4]] = table.as_chunks().0;
        // SAFETY: each index is that of a slot's word, and the table holds every slot.
        let read = move |index| u32::from_ne_bytes(unsafe { *words.get_unchecked(index) });
        if table.prefetcher().pays() {
            let fetch = move |index| fetch_item(words, index);
            widest!(self.1, all_nonzero, self.0, hashes, (fetch, read), answers);
        } else {
            widest!(self.1, all_nonzero, self.0, hashes, (|_| (), read), answers);
        }
    }

    /// [`Rounds::each_slot`], calling `fetch` on each slot a little before `visit`.
    #[inline(always)]
    pub fn each_slot(self, hashes: &[u64], fetch: impl Fn(u64), mut visit: impl FnMut(u64)) {
        let (fetch, visit) = (|slot| fetch(slot as u64), |slot, _| visit(slot as u64));
        widest!(self.1, each_place, Rounds { width: 32, ..self.0 }, hashes, fetch, visit);
    }

    /// [`Rounds::update`].
    #[inline(always)]
    pub fn update(self, table: &mut Buffer, hashes: &[u64], change: impl Fn(u32, u32) -> u32) {
        self.ensure_within(table);
        let (fetching, words) = (table.prefetcher().pays(), table.as_mut_ptr().cast::<u32>());
        // SAFETY: the table is aligned and ours to change, and each index is that of a slot's word.
        let visit =
            move |index, lowest| unsafe { *words.add(index) = change(*words.add(index), lowest) };
        if fetching {
            let fetch = move |index| prefetch(words.wrapping_add(index).cast());
            widest!(self.1, each_place, self.0, hashes, fetch, visit);
        } else {
            widest!(self.1, each_place, self.0, hashes, |_| (), visit);
        }
    }
}

/// A number for each key of a chunk.
#[repr(align(64))]
struct Lanes([u32; CHUNK]);

impl Lanes {
    const ZERO: Self = Self([0; CHUNK]);

    #[inline(always)]
    fn group<V: Vectors>(&mut self, group: usize) -> &mut V::Vector {
        &mut cast_slice_mut(&mut self.0)[group % (CHUNK / V::LANES)]
    }

    /// One lane, by way of memory: the compiler's own extractions take several instructions each.
    #[inline(always)]
    fn lane<V: Vectors>(&self, group: usize, lane: usize) -> u32 {
        // SAFETY: it is a reference.
        unsafe { std::ptr::read_volatile(&self.0[group % (CHUNK / V::LANES) * V::LANES + lane]) }
    }
}

/// The keys of a chunk, and their places in one round. Lanes past the last key hold leftovers, whose
/// places are in the table like any others.
struct Keys {
    lows: Lanes,
    highs: Lanes,
    /// The 32-bit word of each one's slot, and the slot's lowest bit there.
    words: Lanes,
    lowest_bits: Lanes,
}

impl Keys {
    const ZERO: Self = Self {
        lows: Lanes::ZERO,
        highs: Lanes::ZERO,
        words: Lanes::ZERO,
        lowest_bits: Lanes::ZERO,
    };

    #[inline(always)]
    fn start(&mut self, chunk: &[u64]) {
        for ((low, high), &hash) in self.lows.0.iter_mut().zip(&mut self.highs.0).zip(chunk) {
            (*low, *high) = (hash as u32, (hash >> 32) as u32);
        }
    }

    /// [`Round::slot_of`] for a group, where slots are `width` bits.
    #[inline(always)]
    fn place<V: Vectors>(&mut self, v: V, round: Round, width: u32, group: usize) {
        let (lows, highs) = (*self.lows.group::<V>(group), *self.highs.group::<V>(group));
        let (by_low, by_high) =
            (v.splat(round.multiplier as u32), v.splat((round.multiplier >> 32) as u32));
        let crossed = v.add(v.multiply(lows, by_high), v.multiply(highs, by_low));
        // Widening multiplies read the even lanes, so the odd ones take a second turn.
        let range = v.splat(round.range as u32);
        let evens = v.odds(scaled(v, v.multiply_evens(lows, by_low), crossed, range));
        let odds = scaled(v, v.multiply_evens(v.odds(lows), by_low), v.odds(crossed), range);
        let slots = v.add(v.evens_and_odds(evens, odds), v.splat(round.first_slot as u32));
        let shifts = v.and(v.shift_left(slots, v.splat(width.trailing_zeros())), v.splat(31));
        *self.words.group::<V>(group) = v.shift_right(slots, v.splat(5 - width.trailing_zeros()));
        *self.lowest_bits.group::<V>(group) = v.shift_left(v.splat(1), shifts);
    }
}

/// Each 64-bit product, with `crossed` added to its top half, times the range, over 2^32.
#[inline(always)]
fn scaled<V: Vectors>(
    v: V,
    products: V::Vector,
    crossed: V::Vector,
    range: V::Vector,
) -> V::Vector {
    let tops = v.add(v.odds(products), crossed);
    v.add_pairs(v.multiply_evens(tops, range), v.odds(v.multiply_evens(products, range)))
}

/// Places so many groups for a round, and has each `finish`ed a little after its words are fetched.
#[inline(always)]
fn each_group<V: Vectors>(
    v: V,
    (round, width, groups): (Round, u32, usize),
    keys: &mut Keys,
    fetch: impl Fn(usize),
    mut finish: impl FnMut(&mut Keys, usize),
) {
    let fetch = |keys: &Keys, group: usize| {
        let words = &keys.words.0[group % (CHUNK / V::LANES) * V::LANES..][..V::LANES];
        words.iter().for_each(|&word| fetch(word as usize));
    };
    let ahead = groups.min(AHEAD / V::LANES);
    (0..ahead).for_each(
        #[inline(always)]
        |group| keys.place(v, round, width, group),
    );
    (0..ahead - 1).for_each(
        #[inline(always)]
        |group| fetch(keys, group),
    );
    for coming in ahead..groups {
        keys.place(v, round, width, coming);
        fetch(keys, coming - 1);
        finish(keys, coming - ahead);
    }
    fetch(keys, groups - 1);
    (groups - ahead..groups).for_each(
        #[inline(always)]
        |group| finish(keys, group),
    );
}

/// Visits the word and lowest bit of every slot of every hash.
#[inline(always)]
fn each_place<V: Vectors>(
    v: V,
    rounds: Rounds,
    hashes: &[u64],
    fetch: impl Fn(usize),
    mut visit: impl FnMut(usize, u32),
) {
    let mut keys = Keys::ZERO;
    for chunk in hashes.chunks(CHUNK) {
        keys.start(chunk);
        let (groups, whole) = (chunk.len().div_ceil(V::LANES), chunk.len() / V::LANES);
        for round in rounds.each_round() {
            each_group(
                v,
                (round, rounds.width, groups),
                &mut keys,
                &fetch,
                #[inline(always)]
                |keys, group| {
                    if group < whole {
                        for lane in 0..V::LANES {
                            visit(
                                keys.words.lane::<V>(group, lane) as usize,
                                keys.lowest_bits.lane::<V>(group, lane),
                            );
                        }
                    }
                },
            );
            for index in whole * V::LANES..chunk.len() {
                visit(keys.words.0[index] as usize, keys.lowest_bits.0[index]);
            }
        }
    }
}

#[inline(always)]
fn all_nonzero<V: Vectors>(
    v: V,
    rounds: Rounds,
    hashes: &[u64],
    (fetch, read): (impl Fn(usize), impl Fn(usize) -> u32),
    answers: &mut [bool],
) {
    let (mut keys, mut places, mut passed) = (Keys::ZERO, Lanes::ZERO, [0u32; CHUNK / 8]);
    let slot_mask = v.splat(u32::MAX >> (32 - rounds.width));
    for (chunk, answers) in hashes.chunks(CHUNK).zip(answers.chunks_mut(CHUNK)) {
        keys.start(chunk);
        places.0.iter_mut().zip(0..chunk.len() as u32).for_each(|(place, index)| *place = index);
        let mut count = chunk.len();
        for round in rounds.each_round() {
            let (groups, mut passing) = (count.div_ceil(V::LANES), u32::MAX);
            each_group(
                v,
                (round, rounds.width, groups),
                &mut keys,
                &fetch,
                #[inline(always)]
                |keys, group| {
                    let found = v.vector_of(
                        #[inline(always)]
                        |lane| read(keys.words.lane::<V>(group, lane) as usize),
                    );
                    let set = v
                        .sharing(found, v.multiply(*keys.lowest_bits.group::<V>(group), slot_mask));
                    (passed[group % (CHUNK / 8)], passing) = (set, passing & set);
                },
            );
            // Members pass every round, and then nothing need move.
            if passing == (1 << V::LANES) - 1 {
                continue;
            }
            passed[groups - 1] &= (1 << (count - (groups - 1) * V::LANES)) - 1;
            count = 0;
            for (group, &set) in passed[..groups].iter().enumerate() {
                for lanes in [&mut keys.lows, &mut keys.highs, &mut places] {
                    let packed = v.pack(*lanes.group::<V>(group), set);
                    cast_slice_mut(&mut lanes.0[count..][..V::LANES])
                        .copy_from_slice(bytes_of(&packed));
                }
                count += set.count_ones() as usize;
            }
            if count == 0 {
                break;
            }
        }
        super::mark(answers, &places.0[..count]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hashing::random_words;

    #[test]
    fn it_visits_the_slots_of_the_portable_path() {
        Kernel::available().into_iter().filter(|it| it.has_avx2()).for_each(visits_them_with);
    }

    fn visits_them_with(kernel: Kernel) {
        let most = u64::from(u32::MAX);
        for (range, stride) in [(1, 0), (999, 999), (most / 3, most / 3), (most, 0)] {
            let rounds = Rounds { range, stride, probes: 3, width: 1 };
            for count in [0, 1, AHEAD + 1, 2 * CHUNK + 5] {
                let hashes = Vec::from_iter(
                    [u64::MAX, 0].into_iter().chain(random_words(range)).take(count),
                );
                let mut expected =
                    Vec::from_iter(hashes.iter().flat_map(|&it| rounds.slots_of(it)));
                let mut visited = Vec::new();
                Narrow::new(rounds, kernel).unwrap().each_slot(
                    &hashes,
                    |_| (),
                    |slot| visited.push(slot),
                );
                expected.sort_unstable();
                visited.sort_unstable();
                assert_eq!(visited, expected, "{rounds:?}");
            }
        }
        for (range, stride, width) in [(most + 1, 0, 1), (most / 2, most / 2, 1), (9, 0, 3)] {
            assert!(Narrow::new(Rounds { range, stride, probes: 3, width }, kernel).is_none());
        }
    }
}
