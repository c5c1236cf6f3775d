//! The keys that are not yet peeled, in a window of slots that moves along the table.

use std::ops::Range;

use bloomlab_core::Result;
use bloomlab_core::batch::STEP;
use bloomlab_core::memory::zeroed_vec;

use crate::FuseDesign;
use crate::design::Slots;

/// Keys in the order that they were peeled, and which of its slots each had to itself.
#[derive(Default)]
pub struct Peeled {
    pub keys: Vec<u64>,
    pub own_slots: Vec<u8>,
}

/// For each slot of the window, the XOR of its keys and their number. Both arrays are rings.
pub struct Graph<const ARITY: usize> {
    design: FuseDesign,
    sums: Vec<u64>,
    tallies: Vec<u8>,
    window: Range<usize>,
    queue: Vec<u64>,
}

impl<const ARITY: usize> Graph<ARITY> {
    pub fn new(design: FuseDesign) -> Self {
        Self { design, sums: vec![0], tallies: vec![0], window: 0..0, queue: Vec::new() }
    }

    /// The rings, and the mask that takes a slot to its place in them.
    #[inline(always)]
    fn rings<'a>(
        sums: &'a mut [u64],
        tallies: &'a mut [u8],
    ) -> (&'a mut [u64], &'a mut [u8], usize) {
        let mask = sums.len().checked_sub(1).expect("a ring is never empty");
        (&mut sums[..=mask], &mut tallies[..=mask], mask)
    }

    /// Moves the window. No key may have a slot outside the new one.
    pub fn cover(&mut self, window: Range<usize>) -> Result<()> {
        if window.len() > self.sums.len() {
            let length = window.len().next_power_of_two() as u64;
            let (sums, tallies) = (zeroed_vec(length)?, zeroed_vec(length)?);
            let narrow = std::mem::replace(self, Self { sums, tallies, ..Self::new(self.design) });
            self.add(&narrow);
        }
        self.window = window;
        Ok(())
    }

    /// Adds the keys of a graph whose own lie within this window.
    pub fn add(&mut self, other: &Self) {
        let (sums, tallies, mask) = Self::rings(&mut self.sums, &mut self.tallies);
        for slot in other.window.clone() {
            let theirs = slot & (other.sums.len() - 1);
            sums[slot & mask] ^= other.sums[theirs];
            tallies[slot & mask] += other.tallies[theirs];
        }
    }

    /// The tallies of some slots of the window, in two stretches, each with its first slot.
    #[inline(always)]
    fn tallies_of(tallies: &[u8], slots: Range<usize>) -> [(usize, &[u8]); 2] {
        let (wrapped, from_start) = tallies.split_at(slots.start & (tallies.len() - 1));
        let first = slots.len().min(from_start.len());
        [
            (slots.start, &from_start[..first]),
            (slots.start + first, &wrapped[..slots.len() - first]),
        ]
    }

    /// Whether no key has any of these slots.
    #[inline(always)]
    pub fn is_clear(&self, slots: Range<usize>) -> bool {
        let is_zero = |piece: &[u8]| piece.iter().fold(0, |all, tally| all | tally) == 0;
        Self::tallies_of(&self.tallies, slots).iter().all(|it| it.1.chunks(1024).all(is_zero))
    }

    /// Adds these keys to their slots. Returns `false` if a slot reaches 128, which no set
    /// that peels does, and which shows before its tally wraps.
    #[inline(always)]
    pub fn enter(&mut self, keys: &[u64]) -> bool {
        let (design, mut slots, mut all_tallies) = (self.design, Slots::<ARITY>::ZERO, 0);
        let (sums, tallies, mask) = Self::rings(&mut self.sums, &mut self.tallies);
        for keys in keys.chunks(STEP) {
            slots.place(design, keys);
            for (index, &hash) in (0..STEP).zip(keys) {
                for place in slots.of(index).map(|slot| slot as usize & mask) {
                    sums[place] ^= hash;
                    tallies[place] = tallies[place].wrapping_add(1);
                    all_tallies |= tallies[place];
                }
            }
        }
        all_tallies < 128
    }

    /// Peels all that the `newly_closed` slots set free. A closed slot is one that no key still to come
    /// can have. Slots wait in a queue, which gives the CPU many independent ones.
    #[inline(always)]
    pub fn peel(&mut self, newly_closed: Range<usize>, closed: Range<usize>, peeled: &mut Peeled) {
        let (mut queued, queue) = (0, with_room(&mut self.queue, newly_closed.len()));
        for (first, tallies) in Self::tallies_of(&self.tallies, newly_closed) {
            for (eight, first) in tallies.chunks(8).zip((first as u64..).step_by(8)) {
                // Eight slots share one check of the queue's bounds.
                let (room, mut found) = (&mut queue[queued..][..8], 0);
                for (slot, &tally) in (first..).zip(eight) {
                    room[found % 8] = slot;
                    found += usize::from(tally == 1);
                }
                queued += found;
            }
        }
        let (mut served, mut step) = (0, Step::<ARITY>::ZERO);
        while served < queued {
            let count = (queued - served).min(STEP);
            step.own[..count].copy_from_slice(&self.queue[served..][..count]);
            step.prepare(self.design, &self.sums, count, &closed);
            let room = &mut with_room(&mut self.queue, queued + ROOM)[queued..];
            let room = room.first_chunk_mut().expect("it has room");
            queued += step.take_out(&mut self.sums, &mut self.tallies, count, room, peeled);
            served += count;
        }
    }
}

/// A step frees fewer slots than this.
const ROOM: usize = 4 * STEP;

/// A few slots that each had one key when they were queued.
struct Step<const ARITY: usize> {
    own: [u64; STEP],
    keys: [u64; STEP],
    /// Which of its key's slots each one is.
    ranks: [u8; STEP],
    /// The other slots of each key, in all but the last row.
    others: Slots<ARITY>,
    /// The tally at which each of those is queued: 1 if it is closed, and else one that none has.
    wanted: [[u8; STEP]; ARITY],
}

impl<const ARITY: usize> Step<ARITY> {
    const ZERO: Self = Self {
        own: [0; STEP],
        keys: [0; STEP],
        ranks: [0; STEP],
        others: Slots::ZERO,
        wanted: [[0; STEP]; ARITY],
    };

    #[inline(always)]
    fn prepare(&mut self, design: FuseDesign, sums: &[u64], count: usize, closed: &Range<usize>) {
        let count = count.min(STEP);
        read_ring(sums, &self.own[..count], &mut self.keys);
        self.others.place(design, &self.keys[..count]);
        let (first, closed) = (closed.start as u64, closed.len() as u64);
        for index in 0..count {
            let (slots, mut rank) = (self.others.of(index), 0);
            for which in 0..ARITY - 1 {
                let is_earlier = slots[which] < self.own[index];
                let other = if is_earlier { slots[which] } else { slots[which + 1] };
                self.others.0[which][index] = other;
                self.wanted[which][index] =
                    if other.wrapping_sub(first) < closed { 1 } else { u8::MAX };
                rank += u8::from(is_earlier);
            }
            self.ranks[index] = rank;
        }
    }

    /// Peels the keys, and returns how many slots that has queued.
    #[inline(always)]
    fn take_out(
        &mut self,
        sums: &mut [u64],
        tallies: &mut [u8],
        count: usize,
        queue: &mut [u64; ROOM],
        peeled: &mut Peeled,
    ) -> usize {
        let ((sums, tallies, mask), mut queued, mut taken) =
            (Graph::<ARITY>::rings(sums, tallies), 0, 0);
        for index in 0..count.min(STEP) {
            // An earlier slot may have taken the key, and then both of these are zero.
            let own = self.own[index] as usize & mask;
            let (key, alone) = (std::mem::take(&mut sums[own]), std::mem::take(&mut tallies[own]));
            for which in 0..ARITY - 1 {
                let other = self.others.0[which][index];
                let place = other as usize & mask;
                sums[place] ^= key;
                tallies[place] -= alone;
                queue[queued % ROOM] = other;
                queued +=
                    usize::from(u8::from(tallies[place] == self.wanted[which][index]) & alone);
            }
            (self.keys[taken % STEP], self.ranks[taken % STEP]) = (key, self.ranks[index]);
            taken += usize::from(alone);
        }
        peeled.keys.extend_from_slice(&self.keys[..taken]);
        peeled.own_slots.extend_from_slice(&self.ranks[..taken]);
        queued
    }
}

/// It is kept out of line, where the compiler cannot turn it into slow gather instructions.
#[inline(never)]
fn read_ring(ring: &[u64], slots: &[u64], values: &mut [u64]) {
    let mask = ring.len().checked_sub(1).expect("a ring is never empty");
    values.iter_mut().zip(slots).for_each(|(value, &slot)| *value = ring[slot as usize & mask]);
}

/// Every candidate is written after the last item queued, to spare a branch, so a few more must fit.
#[inline(always)]
fn with_room(queue: &mut Vec<u64>, items: usize) -> &mut [u64] {
    queue.resize(queue.len().max(items + 8), 0);
    queue
}
