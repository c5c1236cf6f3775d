//! Sorted values in a ring of slots.
//!
//! A value is a home slot and a remainder. The remainders of one home form a run, which starts at
//! that home or as soon after it as earlier runs allow. The `i`th occupied home so owns the `i`th
//! run end, and a block's offset says where to start counting. One slot is always empty.

use std::ops::Range;

use bloomlab_core::Result;
use bloomlab_core::cpu::Kernel;

use crate::blocks::{Blocks, OCCUPIED, RUN_ENDS, Staged};
use crate::head::Head;

/// More copies of one value would lengthen the clusters, and so slow every key near it.
pub const MOST_COPIES: u64 = 4;

#[derive(Clone, Debug, PartialEq)]
pub struct Ring {
    pub blocks: Blocks,
    /// The lowest bit of each remainder that one window covers, and the highest.
    low_bits: u64,
    high_bits: u64,
}

/// The bits of a run's remainders, if it is short: within its home's block and one window.
#[derive(Clone, Copy, Default)]
pub struct Span {
    first_bit: u64,
    bits: u64,
}

/// What became of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inserted {
    First,
    Copy,
    Declined,
}

impl Span {
    #[inline(always)]
    fn is_short(self) -> bool {
        self.bits <= 56
    }
}

impl Ring {
    pub fn new(blocks: Blocks) -> Self {
        let width = blocks.remainder_bits();
        let low_bits = (0..56 / width).map(|lane| 1 << (lane * width)).sum();
        Self { blocks, low_bits, high_bits: low_bits << (width - 1) }
    }

    /// Lays out ascending values, of which there must be fewer than slots.
    pub fn from_ascending(block_count: u64, remainder_bits: u32, values: &[u64]) -> Result<Self> {
        let mut blocks = Blocks::zeroed(block_count, remainder_bits)?;
        // The last value is pushed furthest by the one whose home is furthest ahead of its rank.
        let ahead = values
            .iter()
            .zip(0..)
            .map(|(value, rank)| (value >> remainder_bits).saturating_sub(rank));
        let end = values.len() as u64 + ahead.fold(0, u64::max);
        // What runs off the end comes round to the start. The empty slot absorbs the push.
        let (mut next, mut next_block) = (end.saturating_sub(blocks.slots()), 0);
        // A block's homes and its slots are each gathered, and written once.
        let (mut homes, mut slots) = (0, Staged::new(next / 64));
        let mut last_home = u64::MAX;
        for &value in values {
            let home = value >> remainder_bits;
            if home / 64 >= next_block {
                blocks.add_homes(next_block.saturating_sub(1), std::mem::take(&mut homes));
                for block in next_block..home / 64 + 1 {
                    blocks.store_offset(block, next.saturating_sub(64 * block));
                }
                next_block = home / 64 + 1;
            }
            // Each value ends its run until another joins it.
            slots.run_ends ^= u64::from(home == last_home) << (next.wrapping_sub(1) % 64);
            next = next.max(home);
            if next / 64 != slots.block {
                blocks.add_slots(&std::mem::replace(&mut slots, Staged::new(next / 64)));
            }
            slots.remainders[(next % 64) as usize] = value & ((1 << remainder_bits) - 1);
            slots.run_ends |= 1 << (next % 64);
            (homes, last_home, next) = (homes | 1 << (home % 64), home, next + 1);
        }
        blocks.add_homes(next_block.saturating_sub(1), homes);
        blocks.add_slots(&slots);
        for block in next_block..block_count {
            blocks.store_offset(block, next.saturating_sub(64 * block));
        }
        Ok(Self::new(blocks))
    }

    /// The values, ascending.
    pub fn values(&self) -> impl Iterator<Item = u64> {
        self.placed_values().map(|(_, value)| value)
    }

    /// Each value after its position. Any bytes give an end, and no panic.
    fn placed_values(&self) -> impl Iterator<Item = (u64, u64)> {
        let (blocks, first_offset) = (&self.blocks, self.offset(0));
        let (mut block, mut homes, mut home) = (0, blocks.bitmap(OCCUPIED, 0), None);
        let (mut next, limit) = (first_offset, first_offset.min(blocks.slots()) + blocks.slots());
        std::iter::from_fn(move || {
            while home.is_none() && homes == 0 && block + 1 < blocks.count {
                block += 1;
                homes = blocks.bitmap(OCCUPIED, block);
            }
            if home.is_none() && homes != 0 {
                home = Some(64 * block + u64::from(homes.trailing_zeros()));
                homes &= homes - 1;
            }
            let position = Some(next.max(home?)).filter(|&position| position < limit)?;
            let value = home? << blocks.remainder_bits() | blocks.get(blocks.remainders, position);
            (next, home) = (position + 1, home.filter(|_| blocks.get(RUN_ENDS, position) == 0));
            Some((position, value))
        })
    }

    /// Whether it is laid out as `len` values would be. Only then is it safe to change.
    pub fn is_sound(&self, len: u64) -> bool {
        let (blocks, first_offset) = (&self.blocks, self.offset(0));
        let (mut count, mut last, mut next, mut next_block, mut runs) =
            (0, None, first_offset, 0, 0);
        let offsets_hold = |mut passed: Range<u64>, next: u64| {
            passed.all(|block| {
                u64::from(blocks.stored_offset(block)) == next.saturating_sub(64 * block).min(255)
            })
        };
        for (position, value) in self.placed_values() {
            let home_block = (value >> blocks.remainder_bits()) / 64;
            if Some(value) < last || !offsets_hold(next_block..home_block + 1, next) {
                return false;
            }
            runs += blocks.get(RUN_ENDS, position);
            (count, last, next, next_block) =
                (count + 1, Some(value), position + 1, home_block + 1);
        }
        let ones = |lane| {
            (0..blocks.count)
                .map(|block| u64::from(blocks.bitmap(lane, block).count_ones()))
                .sum::<u64>()
        };
        offsets_hold(next_block..blocks.count, next)
            && first_offset == next.saturating_sub(blocks.slots())
            && [count, ones(OCCUPIED), ones(RUN_ENDS)] == [len, runs, runs]
    }

    /// How many of a block's first slots belong to earlier homes.
    #[inline(always)]
    pub fn offset(&self, block: u64) -> u64 {
        match self.blocks.stored_offset(block) {
            u8::MAX => self.long_offset(block % self.blocks.count),
            offset => offset.into(),
        }
    }

    /// Works forward from the last block whose offset fits its byte, as the one with the empty slot does.
    #[cold]
    fn long_offset(&self, block: u64) -> u64 {
        let count = self.blocks.count;
        let back = (1..count)
            .find(|back| self.blocks.stored_offset(block + count - back) < u8::MAX)
            .unwrap_or(0);
        let known = (block + count - back) % count;
        let runs = (known..known + back)
            .map(|block| self.blocks.bitmap(OCCUPIED, block).count_ones())
            .sum();
        self.after_runs(
            Kernel::active(),
            64 * known + u64::from(self.blocks.stored_offset(known)),
            runs,
        )
        .saturating_sub(64 * (known + back))
    }

    /// The position after the next `runs` run ends from `position` on. A forged table may lack them.
    #[inline(always)]
    fn after_runs(&self, kernel: Kernel, mut position: u64, mut runs: u32) -> u64 {
        let two_laps = 2 * self.blocks.slots();
        while runs > 0 && position < two_laps {
            let ends = self.blocks.bitmap(RUN_ENDS, position / 64) >> (position % 64);
            if ends.count_ones() >= runs {
                return position
                    + u64::from(kernel.without_lowest(ends, runs - 1).trailing_zeros())
                    + 1;
            }
            runs -= ends.count_ones();
            position = (position | 63) + 1;
        }
        position.min(two_laps)
    }

    /// Where the runs of all homes up to this one end. If that is not past it, its slot is empty.
    #[inline(always)]
    fn frontier(&self, kernel: Kernel, home: u64) -> u64 {
        let lap = if home >= self.blocks.slots() { self.blocks.slots() } else { 0 };
        let (home, block) = (home - lap, (home - lap) / 64);
        let runs = (self.blocks.bitmap(OCCUPIED, block) << (63 - home % 64)).count_ones();
        lap + self.after_runs(kernel, 64 * block + self.offset(block), runs)
    }

    /// The positions of a home's run that ends at `end`, last first.
    #[inline(always)]
    fn run(&self, home: u64, end: u64) -> impl Iterator<Item = u64> {
        (home..end).rev().take_while(move |&position| {
            position + 1 == end || self.blocks.get(RUN_ENDS, position) == 0
        })
    }

    #[inline(always)]
    fn span_of(&self, head: Head, run: &Range<u64>) -> Span {
        let width = u64::from(self.blocks.remainder_bits());
        let first_bit = head.first_remainder() + run.start * width;
        Span { first_bit, bits: (run.end - run.start) * width }
    }

    /// Where a home's run is. Nearly all are short, and no branch here depends on the contents.
    #[inline(always)]
    pub fn span(&self, kernel: Kernel, home: u64) -> Span {
        let head = self.blocks.head(home / 64);
        self.span_of(head, &head.run(kernel, home % 64))
    }

    /// Starts loading a short run, or else the start of the next block, where a long one mostly is.
    #[inline(always)]
    pub fn fetch(&self, span: Span, home: u64) {
        let table = self.blocks.buffer.prefetcher();
        let next_block = self.blocks.first_bit(home / 64 + 1);
        let ends = (span.first_bit, span.first_bit + 56);
        let (first, last) =
            std::hint::select_unpredictable(span.is_short(), ends, (next_block, next_block + 256));
        table.fetch_bit(first);
        table.fetch_bit(last);
    }

    /// A short run's remainders, followed by others, and the highest bit of each of its own.
    #[inline(always)]
    fn read(&self, span: Span) -> (u64, u64) {
        (self.blocks.buffer.window(span.first_bit), self.high_bits & !(u64::MAX << span.bits))
    }

    /// Whether the value is held, given the span of its home.
    #[inline(always)]
    pub fn contains(&self, kernel: Kernel, span: Span, home: u64, remainder: u64) -> bool {
        if !span.is_short() {
            return self.long_contains(kernel, home, remainder);
        }
        self.matches(span, remainder) != 0
    }

    /// The highest bit of each remainder of a short run that is this one.
    #[inline(always)]
    fn matches(&self, span: Span, remainder: u64) -> u64 {
        let (remainders, high_bits) = self.read(span);
        let difference = remainders ^ (remainder * self.low_bits);
        !(((difference | self.high_bits) - self.low_bits) | difference) & high_bits
    }

    #[inline(never)]
    fn long_contains(&self, kernel: Kernel, home: u64, remainder: u64) -> bool {
        kernel.run_knowing(
            #[inline(always)]
            |kernel| self.find(kernel, home, remainder).is_some(),
        )
    }

    /// How many slots hold the value.
    #[inline(always)]
    pub fn copies(&self, kernel: Kernel, home: u64, remainder: u64) -> u64 {
        let span = self.span(kernel, home);
        if span.is_short() {
            return self.matches(span, remainder).count_ones().into();
        }
        let Some((_, end)) = self.find(kernel, home, remainder) else { return 0 };
        let holds =
            |&position: &u64| self.blocks.get(self.blocks.remainders, position) == remainder;
        self.run(home, end).filter(holds).count() as u64
    }

    /// A position that holds the value, and the end of its run.
    #[inline(always)]
    fn find(&self, kernel: Kernel, home: u64, remainder: u64) -> Option<(u64, u64)> {
        if self.blocks.get(OCCUPIED, home) == 0 {
            return None;
        }
        let end = self.frontier(kernel, home);
        self.run(home, end)
            .find(|&position| self.blocks.get(self.blocks.remainders, position) == remainder)
            .map(|position| (position, end))
    }

    /// Stores a value, unless it has [`MOST_COPIES`] already. Two slots must be empty.
    #[inline(always)]
    pub fn insert(&mut self, kernel: Kernel, home: u64, remainder: u64) -> Inserted {
        let head = self.blocks.head(home / 64);
        if head.is_empty(home % 64) {
            let (slot, width) = (home % 64, self.blocks.remainder_bits());
            self.blocks.lengthen(head, slot, slot..slot, slot);
            self.blocks.buffer.set_field(
                self.span_of(head, &(slot..slot)).first_bit,
                width,
                remainder,
            );
            return Inserted::First;
        }
        let run = head.run(kernel, home % 64);
        let span = self.span_of(head, &run);
        let is_short = span.is_short() && run.end - run.start < MOST_COPIES;
        let Some(empty) = head.empty_from(kernel, run.end).filter(|_| is_short) else {
            return self.long_insert(kernel, home, remainder);
        };
        // Each lane's comparison borrows from its own high bit, and so not from the next lane.
        let (ours, (theirs, high_bits)) = (remainder * self.low_bits, self.read(span));
        let low_not_less = (ours | self.high_bits).wrapping_sub(theirs & !self.high_bits);
        let larger = (!ours & theirs | !(ours ^ theirs) & !low_not_less) & high_bits;
        let place = run.end - u64::from(larger.count_ones());
        let held = self.contains(kernel, span, home, remainder);
        self.blocks.lengthen(head, home % 64, run, empty);
        let first_bit = self.span_of(head, &(place..place)).first_bit;
        self.blocks.shift_in_block(self.blocks.remainders, first_bit, empty + 1 - place, remainder);
        if held { Inserted::Copy } else { Inserted::First }
    }

    #[inline(never)]
    fn long_insert(&mut self, kernel: Kernel, home: u64, remainder: u64) -> Inserted {
        kernel.run_knowing(
            #[inline(always)]
            |kernel| self.insert_anywhere(kernel, home, remainder),
        )
    }

    #[inline(always)]
    fn insert_anywhere(&mut self, kernel: Kernel, home: u64, remainder: u64) -> Inserted {
        let (remainders, occupied) = (self.blocks.remainders, self.blocks.get(OCCUPIED, home) == 1);
        let end = self.frontier(kernel, home).max(home);
        let (mut copies, mut larger) = (0, 0);
        for position in self.run(home, end).take_while(|_| occupied) {
            let held = self.blocks.get(remainders, position);
            copies += u64::from(held == remainder);
            larger += u64::from(held > remainder);
        }
        if copies >= MOST_COPIES {
            return Inserted::Declined;
        }
        let empty = self.blocks.empty_from(kernel, end);
        self.blocks.shift_in(remainders, end - larger, empty, remainder);
        // Only the end of the run matters to the bitmap: it moves one slot later, or is new.
        self.blocks.shift_in(RUN_ENDS, end - u64::from(occupied), empty, (!occupied).into());
        self.blocks.set(OCCUPIED, home, 1);
        for block in home / 64 + 1..empty / 64 + 1 {
            self.blocks.store_offset(block, u64::from(self.blocks.stored_offset(block)) + 1);
        }
        if copies > 0 { Inserted::Copy } else { Inserted::First }
    }

    /// Takes out one copy of a value, if there is one.
    #[inline(always)]
    pub fn remove(&mut self, kernel: Kernel, home: u64, remainder: u64) -> bool {
        let head = self.blocks.head(home / 64);
        let run = head.run(kernel, home % 64);
        let span = self.span_of(head, &run);
        let Some(stop) = head.settled_from(kernel, run.end).filter(|_| span.is_short()) else {
            return self.long_remove(kernel, home, remainder);
        };
        let matches = self.matches(span, remainder);
        if matches != 0 {
            let width = self.blocks.remainder_bits();
            let bit = span.first_bit + u64::from(matches.trailing_zeros() + 1 - width);
            self.blocks.shorten(head, home % 64, run, stop);
            self.blocks.close_up(bit, self.span_of(head, &(stop..stop)).first_bit);
        }
        matches != 0
    }

    #[inline(never)]
    fn long_remove(&mut self, kernel: Kernel, home: u64, remainder: u64) -> bool {
        kernel.run_knowing(
            #[inline(always)]
            |kernel| self.remove_anywhere(kernel, home, remainder),
        )
    }

    #[inline(always)]
    fn remove_anywhere(&mut self, kernel: Kernel, home: u64, remainder: u64) -> bool {
        let Some((place, end)) = self.find(kernel, home, remainder) else { return false };
        let alone = self.run(home, end).nth(1).is_none();
        // Everything moves back as far as the first run that is at its home.
        let (mut counted, mut stop) = (home + 1, end);
        while let runs @ 1.. = self.blocks.homes_between(counted, stop) {
            (counted, stop) = (stop, self.after_runs(kernel, stop, runs));
        }
        // A stored offset may be saturated, so each is worked out from the one before.
        let (mut counted, mut after) = (home + 1, end);
        for block in home / 64 + 1..=(stop - 1) / 64 {
            after = self.after_runs(kernel, after, self.blocks.homes_between(counted, 64 * block));
            counted = 64 * block;
            self.blocks.store_offset(block, after - 64 * block - 1);
        }

        let remainders = self.blocks.remainders;
        for lane in [remainders, RUN_ENDS] {
            self.blocks.shift_down(lane, place + 1, stop);
            self.blocks.set(lane, stop - 1, 0);
        }
        if alone {
            self.blocks.set(OCCUPIED, home, 0);
        } else if place + 1 == end {
            self.blocks.set(RUN_ENDS, place - 1, 1);
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use bloomlab_core::hashing::random_words;

    use super::*;

    /// The layout is unique, so after every change it must be what a fresh one would be.
    #[test]
    fn changes_keep_the_one_layout_through_wrapping_and_long_clusters() {
        for (block_count, width, homes) in [
            (1, 3, 64),
            (2, 1, 128),
            (4, 8, 256),
            (3, 13, 192),
            (3, 31, 9),
            (12, 5, 20),
            (12, 50, 768),
        ] {
            let (slots, kernels) = (64 * block_count, Kernel::available());
            let (mut ring, mut held) =
                (Ring::from_ascending(block_count, width, &[]).unwrap(), Vec::new());
            for (step, word) in (0..).zip(random_words(slots + homes).take(8 * slots as usize)) {
                let kernel = kernels[step as usize % kernels.len()];
                let filling = step / (2 * slots) % 2 == 0;
                if held.is_empty() || (word % 8 > 0) == filling && held.len() as u64 + 2 <= slots {
                    // Homes crowd round the seam of the ring.
                    let (home, remainder) =
                        (((word >> 8) % homes + slots - homes / 2) % slots, word >> (64 - width));
                    let value = home << width | remainder;
                    let expected = match held.iter().filter(|&&it| it == value).count() as u64 {
                        0 => Inserted::First,
                        MOST_COPIES => Inserted::Declined,
                        _ => Inserted::Copy,
                    };
                    assert_eq!(ring.insert(kernel, home, remainder), expected);
                    held.extend((expected != Inserted::Declined).then_some(value));
                    held.sort_unstable();
                } else {
                    let value = held.remove((word >> 8) as usize % held.len());
                    assert!(ring.remove(kernel, value >> width, value & ((1 << width) - 1)));
                }
                assert!(
                    ring == Ring::from_ascending(block_count, width, &held).unwrap(),
                    "{block_count} blocks, step {step}"
                );
                assert!(ring.values().eq(held.iter().copied()) && ring.is_sound(held.len() as u64));
                for value in
                    held.iter().step_by(9).flat_map(|&value| [value, value ^ 1, value ^ 1 << width])
                {
                    assert_eq!(
                        ring.contains(
                            kernel,
                            ring.span(kernel, value >> width),
                            value >> width,
                            value & ((1 << width) - 1)
                        ),
                        held.binary_search(&value).is_ok()
                    );
                }
            }
        }
    }
}
