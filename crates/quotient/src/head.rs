//! A block's offset and bitmaps, which are enough to find what lies wholly within it.

use std::ops::Range;

use bloomlab_core::cpu::Kernel;

/// The bits of a block's head, after which its remainders start.
pub const REMAINDERS_AT: u64 = 136;

/// Slots and homes are numbered within the block.
#[derive(Clone, Copy)]
pub struct Head {
    /// Where the block starts in the table.
    pub byte: usize,
    pub offset: u64,
    pub occupied: u64,
    pub run_ends: u64,
}

impl Head {
    /// The run ends from the offset on. A bit below them stands for the runs of earlier blocks.
    #[inline(always)]
    fn ends(self) -> u64 {
        if self.offset < 64 { self.run_ends >> self.offset << 1 | 1 } else { 0 }
    }

    /// The slots of a home's run, or where it would go. If this block cannot tell, the range ends
    /// more than 64 slots on, which callers take to mean that the run is not short.
    #[inline(always)]
    pub fn run(self, kernel: Kernel, home: u64) -> Range<u64> {
        let before_home = !(u64::MAX << home);
        let from_first =
            kernel.without_lowest(self.ends(), (self.occupied & before_home).count_ones());
        let from_end = from_first & from_first.wrapping_sub(self.occupied >> home & 1);
        // No run starts before its home. Written with `max`, this would compile to a branch.
        let allowed = !(before_home >> (self.offset % 64));
        let slot = |ends: u64| {
            self.offset + u64::from(((ends | ends.wrapping_neg()) & allowed).trailing_zeros())
        };
        slot(from_first)..slot(from_end) + 128 * u64::from(from_end == 0)
    }

    #[inline(always)]
    pub fn has_run(self, home: u64) -> bool {
        self.occupied >> home & 1 == 1
    }

    /// Whether every run up to this slot's own has ended before it.
    #[inline(always)]
    pub fn is_empty(self, slot: u64) -> bool {
        let ended = (self.run_ends & !(u64::MAX << slot)) >> (self.offset % 64);
        (self.offset <= slot) & ((self.occupied << (63 - slot)).count_ones() == ended.count_ones())
    }

    /// The first empty slot from this one on.
    #[inline(always)]
    pub fn empty_from(self, kernel: Kernel, mut slot: u64) -> Option<u64> {
        while slot < 64 {
            let runs = (self.occupied << (63 - slot)).count_ones();
            let ends = if runs < 64 { kernel.without_lowest(self.ends(), runs) } else { 0 };
            let after = self.offset + u64::from(ends.trailing_zeros());
            if after <= slot {
                return Some(slot);
            }
            slot = after;
        }
        None
    }

    /// The first slot from this one on that is empty or starts a run at its home.
    #[inline(always)]
    pub fn settled_from(self, kernel: Kernel, mut slot: u64) -> Option<u64> {
        while slot < 64 {
            let runs = (self.occupied & !(u64::MAX << slot)).count_ones();
            let after =
                self.offset + u64::from(kernel.without_lowest(self.ends(), runs).trailing_zeros());
            if after <= slot {
                return Some(slot);
            }
            slot = after;
        }
        None
    }

    #[inline(always)]
    pub fn first_remainder(self) -> u64 {
        8 * self.byte as u64 + REMAINDERS_AT
    }
}
