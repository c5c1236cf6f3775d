//! The table, and its byte form.

use std::convert::Infallible;
use std::io;
use std::time::Duration;

use bloomlab_core::bloom::theory::keys_behind;
use bloomlab_core::design::with_hash_floor;
use bloomlab_core::format::{Payload, Sink};
use bloomlab_core::memory::Buffer;
use bloomlab_core::{Design, Designed, Encode, Error, Expire, Filter, Insert, Refused, Result};

use super::schedule::Schedule;
use super::{LANES, WindowDesign};

/// The idle lane is swept after each run of this many inserts.
const SWEEP_EVERY: u64 = 32;

/// [`WindowBloom`](super::WindowBloom) on hashes.
#[derive(Clone, Debug, PartialEq)]
pub struct WindowFilter {
    design: WindowDesign,
    cells: Buffer,
    schedule: Schedule,
    /// The words in which the idle lane is clean.
    swept: usize,
    /// What the schedule last said, since every call asks.
    live: u8,
    lane_room: u64,
    is_overfull: bool,
}

impl WindowFilter {
    pub(super) fn empty(design: WindowDesign) -> Result<Self> {
        Ok(Self::of(design, Buffer::zeroed(design.bits(0))?, Schedule::default(), 0))
    }

    fn of(design: WindowDesign, cells: Buffer, schedule: Schedule, swept: usize) -> Self {
        let mut filter =
            Self { design, cells, schedule, swept, live: 0, lane_room: 0, is_overfull: false };
        filter.settle();
        filter
    }

    fn sweep_to(&mut self, end: usize, lane_bit: u8) {
        let words = self.cells.words_mut();
        let (end, kept) = (end.clamp(self.swept, words.len()), u64::from_ne_bytes([!lane_bit; 8]));
        words[self.swept..end].iter_mut().for_each(|word| *word &= kept);
        self.swept = end;
    }

    /// Turns the ring if that is due, and sweeps as far as the open lane has come.
    fn settle(&mut self) {
        while self.schedule.turn(&self.design) {
            self.sweep_to(usize::MAX, self.schedule.open_bit());
            self.swept = 0;
            self.design.span_ms.inspect(|&span| self.schedule.forget(span));
        }
        (self.live, self.lane_room) =
            (self.schedule.live_bits(), self.schedule.lane_room(&self.design));
        self.is_overfull = self.design.span_ms.is_some() && self.schedule.is_overfull(&self.design);
        if !self.schedule.has_idle_lane() {
            return;
        }
        let words = self.cells.words().len();
        let by_count = (self.schedule.in_open_lane() / SWEEP_EVERY * SWEEP_EVERY)
            .saturating_mul((words as u64).div_ceil(self.lane_room));
        let by_time = self.schedule.share_of_time(&self.design) * words as f64;
        let end = by_count.min(words as u64).max(by_time as u64) as usize;
        self.sweep_to(end, self.schedule.open_bit().rotate_left(1));
    }

    /// For each slice, how many of its cells have each set of live lanes.
    fn patterns(&self) -> impl Iterator<Item = [u64; 1 << LANES]> {
        let rounds = self.design.rounds();
        self.cells.chunks(rounds.range as usize).take(rounds.probes as usize).map(|slice| {
            let mut counts = [0; 1 << LANES];
            slice.iter().for_each(|cell| counts[usize::from(cell & self.live)] += 1);
            counts
        })
    }

    fn share_in_use(&self, in_use: impl Fn(u8) -> f64) -> f64 {
        let rounds = self.design.rounds();
        let used = self.patterns().flat_map(|counts| (0..=u8::MAX).zip(counts));
        used.map(|(lanes, cells)| in_use(lanes) * cells as f64).sum::<f64>()
            / (rounds.range * u64::from(rounds.probes)) as f64
    }
}

impl Filter for WindowFilter {
    #[inline]
    fn contains_hash(&self, hash: u64) -> bool {
        let mut slots = self.design.rounds().slots_of(hash);
        let and = |lanes: u8, slot: u64| lanes & self.cells[slot as usize];
        // Five probes stop four strangers in five, so one branch for them is seldom mispredicted.
        let early = slots.by_ref().take(5).fold(self.live, and);
        early != 0 && slots.fold(early, and) != 0
    }

    fn contains_hashes(&self, hashes: &[u64], answers: &mut [bool]) {
        self.design.rounds().share_a_bit(&self.cells, self.live, hashes, answers);
    }

    fn bits(&self) -> u64 {
        self.cells.bits()
    }

    /// By inclusion and exclusion over the lanes, since repeats make them alike.
    fn implied_fpr(&self) -> f64 {
        let mut all_pass = [1.0; 1 << LANES];
        for mut counts in self.patterns() {
            for bit in (0..LANES).map(|lane| 1 << lane) {
                (0..counts.len())
                    .filter(|lanes| lanes & bit == 0)
                    .for_each(|lanes| counts[lanes] += counts[lanes | bit]);
            }
            let cells = counts[0] as f64;
            all_pass
                .iter_mut()
                .zip(counts)
                .for_each(|(chance, count)| *chance *= count as f64 / cells);
        }
        let signed = |lanes: usize| {
            if lanes.count_ones() % 2 == 1 { all_pass[lanes] } else { -all_pass[lanes] }
        };
        with_hash_floor((1..all_pass.len()).map(signed).sum(), self.schedule.held())
    }

    fn estimated_keys(&self) -> f64 {
        let in_any_lane = self.share_in_use(|lanes| f64::from(lanes != 0));
        keys_behind(in_any_lane, (-1.0 / self.design.rounds().range as f64).ln_1p())
            .min(self.schedule.held())
    }

    fn fill(&self) -> f64 {
        self.share_in_use(|lanes| f64::from(lanes.count_ones()) / LANES as f64)
    }
}

impl Insert for WindowFilter {
    type Error = Infallible;

    #[inline]
    fn insert_hash(&mut self, hash: u64) -> Result<(), Infallible> {
        self.insert_new_hash(hash).map(drop)
    }

    #[inline(always)]
    fn insert_new_hash(&mut self, hash: u64) -> Result<bool, Infallible> {
        let (open, cells, mut lanes) = (self.schedule.open_bit(), &mut *self.cells, self.live);
        for slot in self.design.rounds().slots_of(hash) {
            lanes &= cells[slot as usize];
            cells[slot as usize] |= open;
        }
        let is_counted = self.design.span_ms.is_none() || lanes & open == 0;
        self.schedule.record(is_counted.into());
        let inserts = self.schedule.in_open_lane();
        if is_counted && (inserts >= self.lane_room || inserts.is_multiple_of(SWEEP_EVERY)) {
            self.settle();
        }
        Ok(lanes == 0)
    }

    fn insert_hashes(&mut self, mut hashes: &[u64]) -> Result<(), Refused<Infallible>> {
        if self.design.span_ms.is_some() {
            return self.insert_new_hashes(hashes, &mut vec![false; hashes.len()]);
        }
        while !hashes.is_empty() {
            let room = self.lane_room - self.schedule.in_open_lane();
            let (now, later) = hashes.split_at(room.min(hashes.len() as u64) as usize);
            let (open, table, cells) =
                (self.schedule.open_bit(), self.cells.prefetcher(), &mut *self.cells);
            self.design.rounds().each_slot(now, table, |slot| cells[slot as usize] |= open);
            self.schedule.record(now.len() as u64);
            self.settle();
            hashes = later;
        }
        Ok(())
    }

    #[inline(always)]
    fn fetch(&self, hash: u64) {
        let table = self.cells.prefetcher();
        self.design.rounds().slots_of(hash).for_each(|slot| table.fetch_bit(slot * LANES as u64));
    }

    fn clear(&mut self) {
        self.cells.fill(0);
        (self.schedule, self.swept) = (self.schedule.cleared(), 0);
        self.settle();
    }

    #[inline(always)]
    fn is_overfull(&self) -> bool {
        self.is_overfull
    }
}

impl Expire for WindowFilter {
    /// It sweeps in step with the time that has passed: the whole table only after half a span.
    fn advance(&mut self, now: Duration) {
        let now = now.as_millis().try_into().unwrap_or(u64::MAX);
        if self.design.span_ms.is_some_and(|span| self.schedule.advance(now, span, self.lane_room))
        {
            self.settle();
        }
    }
}

impl Designed for WindowFilter {
    type Design = WindowDesign;

    fn design(&self) -> &WindowDesign {
        &self.design
    }
}

impl Encode for WindowFilter {
    fn write_payload(&self, out: &mut Sink) -> io::Result<()> {
        self.schedule.write(out)?;
        out.u64(self.swept as u64)?;
        out.table(&self.cells)
    }

    fn read_payload(design: WindowDesign, payload: &mut Payload) -> Result<Self> {
        let (schedule, swept, cells) =
            (Schedule::read(&design, payload)?, payload.u64()?, payload.table(design.bits(0))?);
        if swept > cells.words().len() as u64 {
            return Err(Error::damaged("it is swept past its end"));
        }
        Ok(Self::of(design, cells, schedule, swept as usize))
    }
}

#[cfg(test)]
mod tests {
    use bloomlab_core::Model;
    use bloomlab_core::hashing::random_words;

    use super::*;

    #[test]
    fn no_insert_sweeps_more_than_a_few_cache_lines() {
        let mut filter = WindowDesign::for_fpr(100_000, 0.01).unwrap().build(&[]).unwrap();
        let words = filter.cells.words().len();
        for hash in random_words(1).take(300_000) {
            let (before, lane) = (filter.swept, filter.schedule.open_bit());
            filter.insert_hash(hash).unwrap();
            let turned = usize::from(lane != filter.schedule.open_bit());
            assert!(turned * words + filter.swept - before <= 64);
        }
    }
}
