//! Putting a value into a ring and taking one out, which shifts those after it.

use bloomlab_core::cpu::Kernel;

use super::{MOST_COPIES, Ring};
use crate::blocks::{OCCUPIED, RUN_ENDS};

/// What became of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inserted {
    First,
    Copy,
    Declined,
}

impl Ring {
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
