//! Rounds for AVX2, eight keys at a time.
//!
//! AVX2 cannot multiply 64-bit lanes, so hashes are held as their two halves. One loop places the coming
//! keys and reads for the present ones, which hides the arithmetic behind the loads.
#![allow(unsafe_code)]

use std::arch::x86_64::{
    __m256i, _mm256_add_epi32, _mm256_add_epi64, _mm256_and_si256, _mm256_blend_epi32,
    _mm256_cmpeq_epi32, _mm256_cvtepu8_epi32, _mm256_movemask_ps, _mm256_mul_epu32,
    _mm256_mullo_epi32, _mm256_permutevar8x32_epi32, _mm256_set1_epi32, _mm256_setzero_si256,
    _mm256_sllv_epi32, _mm256_srli_epi32, _mm256_srli_epi64, _mm256_srlv_epi32,
};

use bytemuck::{cast, cast_slice};

use super::{Round, Rounds};
use crate::batch::CHUNK;
use crate::cpu::Kernel;
use crate::memory::{Buffer, fetch_item};

const LANES: usize = 8;
const GROUPS: usize = CHUNK / LANES;
/// How many groups of keys are placed, and fetched for, before the first is read.
const AHEAD: usize = 4;

/// For each set of lanes, the order that moves them to the front.
static PACKINGS: [[u8; LANES]; 256] = {
    let (mut table, mut entry) = ([[0; LANES]; 256], 0);
    while entry < 256 * LANES {
        let (set, lane) = (entry / LANES, entry % LANES);
        if set >> lane & 1 == 1 {
            table[set][(set % (1 << lane)).count_ones() as usize] = lane as u8;
        }
        entry += 1;
    }
    table
};

/// Rounds that this kernel suits: it has AVX2 and no more, every bit has a 32-bit address, and no slot
/// straddles two 32-bit words.
#[derive(Clone, Copy)]
pub struct Narrow(Rounds);

impl Narrow {
    pub fn new(rounds: Rounds, kernel: Kernel) -> Option<Self> {
        let suits = kernel.has_avx2()
            && !kernel.multiplies_words()
            && 32u32.is_multiple_of(rounds.width)
            && (1..=u32::MAX.into()).contains(&rounds.bits());
        suits.then_some(Self(rounds))
    }

    /// [`Rounds::all_nonzero`].
    pub fn all_nonzero(self, table: &Buffer, hashes: &[u64], answers: &mut [bool]) {
        assert!(self.0.range > 0 && self.0.bits() <= table.bits().into());
        let words = cast_slice(table.words());
        // SAFETY: `new` found AVX2, and the words hold every slot.
        unsafe {
            match table.prefetcher().pays() {
                true => all_nonzero::<true>(self.0, words, hashes, answers),
                false => all_nonzero::<false>(self.0, words, hashes, answers),
            }
        }
    }

    /// [`Rounds::each_slot`], calling `fetch` on each slot a little before `visit`.
    #[inline(always)]
    pub fn each_slot(self, hashes: &[u64], fetch: impl Fn(u64), visit: impl FnMut(u64)) {
        // SAFETY: `new` found AVX2.
        unsafe { each_slot(self.0, hashes, fetch, visit) }
    }
}

/// The keys of a chunk. Lanes past the last hold leftovers, whose slots are in the table like any others.
#[repr(align(32))]
struct Keys {
    lows: [u32; CHUNK],
    highs: [u32; CHUNK],
}

impl Keys {
    #[inline(always)]
    fn start(&mut self, chunk: &[u64]) {
        for ((low, high), &hash) in self.lows.iter_mut().zip(&mut self.highs).zip(chunk) {
            (*low, *high) = (hash as u32, (hash >> 32) as u32);
        }
    }

    /// [`Round::slot_of`] for a group.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn slots_of(&self, round: Round, group: usize) -> __m256i {
        let (lows, highs) = (group_of(&self.lows, group), group_of(&self.highs, group));
        let [by_low, by_high, range, first] =
            [round.multiplier, round.multiplier >> 32, round.range, round.first_slot]
                .map(|value| _mm256_set1_epi32(value as i32));
        let crossed =
            _mm256_add_epi32(_mm256_mullo_epi32(lows, by_high), _mm256_mullo_epi32(highs, by_low));
        // Widening multiplies read the even lanes, so the odd ones take a second turn.
        let scaled = |lows, crossed| {
            let product = _mm256_mul_epu32(lows, by_low);
            let top = _mm256_add_epi32(_mm256_srli_epi64::<32>(product), crossed);
            let carry = _mm256_srli_epi64::<32>(_mm256_mul_epu32(product, range));
            _mm256_add_epi64(_mm256_mul_epu32(top, range), carry)
        };
        let evens = _mm256_srli_epi64::<32>(scaled(lows, crossed));
        let odds = scaled(_mm256_srli_epi64::<32>(lows), _mm256_srli_epi64::<32>(crossed));
        _mm256_add_epi32(_mm256_blend_epi32::<0b1010_1010>(evens, odds), first)
    }
}

#[inline(always)]
fn group_of(lanes: &[u32; CHUNK], group: usize) -> __m256i {
    cast(lanes.as_chunks::<LANES>().0[group % GROUPS])
}

/// One lane, by way of memory: the compiler's own extractions take several instructions each.
#[inline(always)]
fn lane(lanes: &[u32; LANES], index: usize) -> usize {
    // SAFETY: it is a reference.
    unsafe { std::ptr::read_volatile(&lanes[index]) as usize }
}

#[target_feature(enable = "avx2,bmi1,bmi2")]
fn each_slot(rounds: Rounds, hashes: &[u64], fetch: impl Fn(u64), mut visit: impl FnMut(u64)) {
    let mut keys = Keys { lows: [0; CHUNK], highs: [0; CHUNK] };
    let mut slots = [[0u32; LANES]; GROUPS];
    for chunk in hashes.chunks(CHUNK) {
        keys.start(chunk);
        let groups = chunk.len().div_ceil(LANES);
        for round in rounds.each_round() {
            for group in 0..groups {
                slots[group] = cast(keys.slots_of(round, group));
                if group >= 1 {
                    (0..LANES).for_each(|index| fetch(lane(&slots[group - 1], index) as u64));
                }
                if group >= AHEAD {
                    (0..LANES).for_each(|index| visit(lane(&slots[group - AHEAD], index) as u64));
                }
            }
            slots[groups - 1].iter().for_each(|&slot| fetch(slot.into()));
            let rest = &slots.as_flattened()[groups.saturating_sub(AHEAD) * LANES..chunk.len()];
            rest.iter().for_each(|&slot| visit(slot.into()));
        }
    }
}

/// # Safety
/// `words` must hold every slot of the rounds.
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
unsafe fn all_nonzero<const FETCH: bool>(
    rounds: Rounds,
    words: &[u32],
    hashes: &[u64],
    answers: &mut [bool],
) {
    let (mut keys, mut places) = (Keys { lows: [0; CHUNK], highs: [0; CHUNK] }, [0; CHUNK]);
    let (mut indexes, mut shifts) = ([[0u32; LANES]; GROUPS], [_mm256_setzero_si256(); GROUPS]);
    let [scale, mask, in_word] = [rounds.width.ilog2(), u32::MAX >> (32 - rounds.width), 31]
        .map(|value| _mm256_set1_epi32(value as i32));
    for (chunk, answers) in hashes.chunks(CHUNK).zip(answers.chunks_mut(CHUNK)) {
        keys.start(chunk);
        places.iter_mut().zip(0..chunk.len() as u32).for_each(|(place, index)| *place = index);
        let mut count = chunk.len();
        for round in rounds.each_round() {
            let (groups, mut kept) = (count.div_ceil(LANES).min(GROUPS), 0);
            for coming in 0..groups + AHEAD {
                if coming < groups {
                    let bits = _mm256_sllv_epi32(keys.slots_of(round, coming), scale);
                    indexes[coming] = cast(_mm256_srli_epi32::<5>(bits));
                    shifts[coming] = _mm256_and_si256(bits, in_word);
                }
                if FETCH && (1..=groups).contains(&coming) {
                    (0..LANES).for_each(|it| fetch_item(words, lane(&indexes[coming - 1], it)));
                }
                let Some(group) = coming.checked_sub(AHEAD) else { continue };
                // SAFETY: each index is that of a slot's word, and the caller vouches for those.
                let found = unsafe { load(words, &indexes[group]) };
                let values = _mm256_and_si256(_mm256_srlv_epi32(found, shifts[group]), mask);
                let zeros = _mm256_cmpeq_epi32(values, _mm256_setzero_si256());
                let live = 0xff >> LANES.saturating_sub(count - group * LANES);
                let passed = !_mm256_movemask_ps(cast(zeros)) as u8 & live;
                // Members pass every round, and then nothing need move.
                if passed != 0xff || kept != group * LANES {
                    let order = _mm256_cvtepu8_epi32(cast([PACKINGS[usize::from(passed)]; 2]));
                    for lanes in [&mut keys.lows, &mut keys.highs, &mut places] {
                        let packed = _mm256_permutevar8x32_epi32(group_of(lanes, group), order);
                        lanes[kept..kept + LANES].copy_from_slice(&cast::<_, [u32; LANES]>(packed));
                    }
                }
                kept += passed.count_ones() as usize;
            }
            count = kept;
        }
        super::mark(answers, &places[..count]);
    }
}

/// It avoids the gather instruction, which some CPUs run very slowly.
///
/// # Safety
/// Each index must be in `words`.
#[inline]
#[target_feature(enable = "avx2")]
unsafe fn load(words: &[u32], indexes: &[u32; LANES]) -> __m256i {
    // SAFETY: the caller vouches for each index.
    cast(std::array::from_fn::<u32, LANES, _>(|it| unsafe {
        *words.get_unchecked(lane(indexes, it))
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hashing::random_words;

    #[test]
    fn it_visits_the_slots_of_the_portable_path() {
        let Some(kernel) = Kernel::available().into_iter().find(|it| it.has_avx2()) else { return };
        let most = u64::from(u32::MAX);
        for (range, stride) in [(1, 0), (999, 999), (most / 3, most / 3), (most, 0)] {
            let rounds = Rounds { range, stride, probes: 3, width: 1 };
            for count in [0, 1, AHEAD * LANES + 1, 2 * CHUNK + 5] {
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
        for (range, stride, width) in
            [(most + 1, 0, 1), (most / 2, most / 2, 1), (most / 2, 0, 4), (9, 0, 3)]
        {
            assert!(Narrow::new(Rounds { range, stride, probes: 3, width }, kernel).is_none());
        }
    }
}
