//! Building one layer, in shards that share no slot.
//!
//! Shards keep the working memory small, and let threads build the very bytes that one would.

use std::ops::Range;

use bloomlab_core::cpu::Kernel;
use bloomlab_core::hashing::{Hashed, Piles, Sorting};
use bloomlab_core::memory::{Buffer, PackedArray};
use bloomlab_core::{Result, threads};

use crate::banding::{Band, Bumped};
use crate::layer::{Layer, first_hash_from, start_of};

pub const SHARD_BLOCKS: u64 = 1 << 14;
/// The slots that stay empty between two shards, as a measured mean.
const BORDER_SLOTS: f64 = 100.0;

pub fn slots_lost_to_shards(keys: f64) -> f64 {
    BORDER_SLOTS * (keys / (64 * SHARD_BLOCKS) as f64 - 1.0).max(0.0)
}

/// A layer, the number of distinct hashes that were offered to it, and the items that it bumped.
pub struct Solved<T> {
    pub layer: Layer,
    pub keys: u64,
    pub bumped: Vec<T>,
}

struct Scratch<T> {
    items: Vec<T>,
    sorting: Sorting<T>,
    band: Band,
}

impl<T> Default for Scratch<T> {
    fn default() -> Self {
        Self { items: Vec::new(), sorting: Sorting::default(), band: Band::default() }
    }
}

/// A layer of this many columns, sized for so many distinct keys. Of items with one hash, one is kept.
pub fn solve<T: Hashed>(
    piles: &Piles<T>,
    (keys, columns): (u64, u32),
    right_side: &(impl Fn(T) -> u64 + Sync),
    threads: usize,
) -> Result<Solved<T>> {
    let blocks = crate::layer::blocks_for(keys);
    let shard_blocks = blocks.div_ceil((blocks / SHARD_BLOCKS).max(1)).next_multiple_of(2);
    let mut solution = Buffer::zeroed(64 * blocks * u64::from(columns))?;
    let shards = solution.words_mut().chunks_mut(shard_blocks as usize * columns as usize);
    let solve_shard = |scratch: &mut Scratch<T>, (words, first): (&mut [u64], u64)| {
        let slots = first..first + 64 * (words.len() / columns as usize) as u64;
        let own = scratch.gather(piles, slots.clone(), blocks)?;
        let Scratch { items, band, .. } = scratch;
        Kernel::active().run(
            #[inline(always)]
            || {
                let bumped = band.take(&items[own.clone()], (slots, blocks), right_side);
                band.substitute(words, columns as usize);
                Ok((own.len() as u64, bumped))
            },
        )
    };
    let shards =
        threads::map(threads, shards.zip((0..).step_by(64 * shard_blocks as usize)), solve_shard);
    let shards: Vec<(u64, Bumped<T>)> = shards.into_iter().collect::<Result<_>>()?;

    let levels = Vec::from_iter(shards.iter().flat_map(|it| &it.1.levels).copied());
    let thresholds = PackedArray::from_values(levels.into_iter().map(u64::from), 2)?;
    let keys = shards.iter().map(|it| it.0).sum();
    let mut bumped = Vec::with_capacity(shards.iter().map(|it| it.1.items.len()).sum());
    shards.into_iter().for_each(|it| bumped.extend(it.1.items));
    Ok(Solved { layer: Layer { blocks, columns, thresholds, solution }, keys, bumped })
}

impl<T: Hashed> Scratch<T> {
    /// Sorts the items that start in these slots, and returns where they are among its own.
    fn gather(&mut self, piles: &Piles<T>, slots: Range<u64>, blocks: u64) -> Result<Range<usize>> {
        let [first, last] = [slots.start, slots.end]
            .map(|slot| piles.pile_of(first_hash_from(slot, blocks).unwrap_or(u64::MAX)));
        self.items.clear();
        for pile in first..=last {
            piles.push_sorted(pile, &mut self.items, &mut self.sorting)?;
        }
        self.items.dedup_by_key(|item| item.hash());
        let from = |slot| self.items.partition_point(|item| start_of(item.hash(), blocks) < slot);
        Ok(from(slots.start)..from(slots.end))
    }
}
