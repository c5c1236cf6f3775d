//! The table, and its byte form.

use std::convert::Infallible;
use std::io;

use bloomlab_core::batch::{self, CHUNK};
use bloomlab_core::bloom::theory::keys_behind;
use bloomlab_core::cpu::Kernel;
use bloomlab_core::design::with_hash_floor;
use bloomlab_core::format::{Payload, Sink};
use bloomlab_core::hashing::{MAX_PROBES, multipliers, reduce};
use bloomlab_core::memory::BitArray;
use bloomlab_core::{
    Design, Designed, Encode, Error, Expire, Filter, InPlace, Insert, Refused, Result,
};

use super::AgePartitionedDesign;

/// A key touches many cache lines, so few are fetched for at once.
const KEYS_AHEAD: usize = 6;

/// [`AgePartitionedBloom`](super::AgePartitionedBloom) on hashes.
#[derive(Clone, Debug, PartialEq)]
pub struct AgePartitionedFilter {
    design: AgePartitionedDesign,
    table: BitArray,
    /// The newest slice's place in memory, and the inserts before the next shift.
    newest: u32,
    room: u64,
}

/// A hash's bit in the slice of some age. The probe goes with the slice's place, which never changes.
#[inline(always)]
fn bit_of(design: &AgePartitionedDesign, newest: u32, hash: u64, age: u32) -> u64 {
    let (place, bits) = (newest + age, 64 * design.slice_words);
    let place = place.checked_sub(design.slices()).unwrap_or(place);
    u64::from(place) * bits
        + reduce(hash.wrapping_mul(multipliers(MAX_PROBES)[place as usize]), bits)
}

/// A search for `k` adjacent slices that have a key. The run that it is trying starts at `start`, and has the
/// key but from `age` up to `end`.
#[derive(Clone, Copy)]
struct Search {
    start: i16,
    age: i16,
    end: i16,
}

impl Search {
    /// It tries the oldest run first.
    fn start(design: &AgePartitionedDesign) -> Self {
        let start = design.generations as i16;
        Self { start, age: start, end: start + design.probes as i16 }
    }

    /// A miss rules out every run through it, so the next ends just before.
    #[inline(always)]
    fn after(self, is_set: bool, design: &AgePartitionedDesign) -> Self {
        let earlier = self.age - design.probes as i16;
        let pick = |set, clear| std::hint::select_unpredictable(is_set, set, clear);
        Self {
            start: pick(self.start, earlier),
            age: pick(self.age + 1, earlier),
            end: pick(self.end, self.start),
        }
    }

    #[inline(always)]
    fn has_found(self) -> bool {
        self.age == self.end
    }

    #[inline(always)]
    fn goes_on(self) -> bool {
        (self.age >= 0) & !self.has_found()
    }
}

impl AgePartitionedFilter {
    pub(super) fn empty(design: AgePartitionedDesign) -> Result<Self> {
        Ok(Self {
            design,
            table: BitArray::zeroed(design.bits(0))?,
            newest: 0,
            room: design.generation(),
        })
    }

    fn shift(&mut self) {
        self.newest = self.newest.checked_sub(1).unwrap_or(self.design.slices() - 1);
        let words = self.design.slice_words as usize;
        self.table.buffer_mut().words_mut()[self.newest as usize * words..][..words].fill(0);
        self.room = self.design.generation();
    }

    fn fill_at(&self, age: u32) -> f64 {
        let bits = 64 * self.design.slice_words;
        let start = u64::from((self.newest + age) % self.design.slices()) * bits;
        self.table.count_ones_between(start, start + bits) as f64 / bits as f64
    }

    /// How far ahead to prefetch a hash's bits in the slices of these ages, and how.
    #[inline(always)]
    fn prefetching<A: Iterator<Item = u32> + Clone>(
        &self,
        ages: A,
    ) -> (usize, impl Fn(u64) + use<A>) {
        let (design, newest, table) = (self.design, self.newest, self.table.buffer().prefetcher());
        let fetch = move |hash| {
            ages.clone().for_each(|age| table.fetch_bit(bit_of(&design, newest, hash, age)))
        };
        (if table.pays_twice_the_work() { KEYS_AHEAD } else { 0 }, fetch)
    }
}

impl Filter for AgePartitionedFilter {
    #[inline]
    fn contains_hash(&self, hash: u64) -> bool {
        let mut search = Search::start(&self.design);
        // Branches let the CPU start on the next probe before this one is read.
        let lacks =
            |&age: &i16| !self.table.get(bit_of(&self.design, self.newest, hash, age as u32));
        while let Some(age) = (search.age..search.end).find(lacks) {
            search = Search { age, ..search }.after(false, &self.design);
            if search.age < 0 {
                return false;
            }
        }
        true
    }

    /// Each round makes the next probe of every key that is still undecided, with no branch.
    fn contains_hashes(&self, hashes: &[u64], answers: &mut [bool]) {
        assert_eq!(hashes.len(), answers.len(), "one answer for each hash");
        let (design, table) = (self.design, self.table.buffer());
        let (mut open, mut bits, mut values) =
            ([(0u16, Search::start(&design)); CHUNK], [0; CHUNK], [0; CHUNK]);
        for (hashes, answers) in hashes.chunks(CHUNK).zip(answers.chunks_mut(CHUNK)) {
            open.iter_mut().zip(0..).for_each(|(it, place)| *it = (place, Search::start(&design)));
            let mut count = hashes.len();
            Kernel::active().run(
                #[inline(always)]
                || {
                    while count > 0 {
                        for (bit, &(place, search)) in bits.iter_mut().zip(&open[..count]) {
                            *bit = bit_of(
                                &design,
                                self.newest,
                                hashes[usize::from(place)],
                                search.age as u32,
                            );
                        }
                        table.gather(&bits[..count], 1, &mut values);
                        for index in 0..std::mem::take(&mut count) {
                            let (place, search) = open[index % CHUNK];
                            let search = search.after(values[index % CHUNK] & 1 == 1, &design);
                            (answers[usize::from(place)], open[count % CHUNK]) =
                                (search.has_found(), (place, search));
                            count += usize::from(search.goes_on());
                        }
                    }
                },
            );
        }
    }

    fn bits(&self) -> u64 {
        self.table.buffer().bits()
    }

    fn implied_fpr(&self) -> f64 {
        let held = self.estimated_keys().min(2.0 * self.design.most_keys() as f64);
        with_hash_floor(self.design.fpr_of_fills(|age| self.fill_at(age)), held)
    }

    /// Every `k`-th slice has generations that no other of them has. A key in several counts in each.
    fn estimated_keys(&self) -> f64 {
        let ln_clear_chance = (-1.0 / (64 * self.design.slice_words) as f64).ln_1p();
        let ages =
            (self.design.probes - 1..self.design.slices()).step_by(self.design.probes as usize);
        ages.map(|age| keys_behind(self.fill_at(age), ln_clear_chance)).sum()
    }

    fn fill(&self) -> f64 {
        self.table.count_ones() as f64 / self.bits() as f64
    }
}

impl Insert for AgePartitionedFilter {
    type Error = Infallible;

    #[inline]
    fn insert_hash(&mut self, hash: u64) -> Result<(), Infallible> {
        if self.room == 0 {
            self.shift();
        }
        self.room -= 1;
        (0..self.design.probes)
            .for_each(|age| self.table.set(bit_of(&self.design, self.newest, hash, age)));
        Ok(())
    }

    fn insert_hashes(&mut self, hashes: &[u64]) -> Result<(), Refused<Infallible>> {
        hashes.chunks(CHUNK).try_for_each(|hashes| {
            let (distance, fetch) = self.prefetching(0..self.design.probes);
            batch::try_each(hashes, distance, fetch, |_, hash| self.insert_hash(hash))
        })
    }

    fn clear(&mut self) {
        self.table.buffer_mut().fill(0);
        (self.newest, self.room) = (0, self.design.generation());
    }
}

impl Expire for AgePartitionedFilter {}

impl Designed for AgePartitionedFilter {
    type Design = AgePartitionedDesign;

    fn design(&self) -> &AgePartitionedDesign {
        &self.design
    }
}

// SAFETY: reading only puts the tables in its fields, and it changes them only through `&mut`.
#[allow(unsafe_code)]
unsafe impl InPlace for AgePartitionedFilter {}

impl Encode for AgePartitionedFilter {
    fn write_payload(&self, out: &mut Sink) -> io::Result<()> {
        out.u64(self.newest.into())?;
        out.u64(self.room)?;
        out.table(self.table.buffer())
    }

    fn read_payload(design: AgePartitionedDesign, payload: &mut Payload) -> Result<Self> {
        let (newest, room) = (payload.u64()?, payload.u64()?);
        if newest >= design.slices().into() || room > design.generation() {
            return Err(Error::damaged("its generation is impossible"));
        }
        Ok(Self {
            design,
            table: BitArray::read(design.bits(0), payload)?,
            newest: newest as u32,
            room,
        })
    }
}
