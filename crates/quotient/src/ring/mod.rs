//! Sorted values in a ring of slots.
//!
//! A value is a home slot and a remainder. The remainders of one home form a run, which starts at
//! that home or as soon after it as earlier runs allow. The `i`th occupied home so owns the `i`th
//! run end, and a block's offset says where to start counting. One slot is always empty.

mod changing;
mod whole;

use std::ops::Range;

use bloomlab_core::cpu::Kernel;
pub use changing::Inserted;

use crate::blocks::{Blocks, OCCUPIED, RUN_ENDS};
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
}
