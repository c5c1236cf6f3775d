//! A whole ring at once: laying one out, listing its values, and checking it.

use std::ops::Range;

use bloomlab_core::Result;

use super::Ring;
use crate::blocks::{Blocks, OCCUPIED, RUN_ENDS, Staged};

impl Ring {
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
}
