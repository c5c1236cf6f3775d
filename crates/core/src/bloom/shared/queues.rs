//! Putting off a large batch's changes, to make many in one region of the table together.
//!
//! Each cache line then comes from memory, or from another core, once for several changes.

use crate::Result;
use crate::memory::{fetch_item, zeroed_vec};

/// A region of this many words stays in a core's own cache.
const CACHED_WORDS: usize = 1 << 16;
const LEAST_REGIONS: usize = 32;
/// More queues than this at once would outrun the CPU's write buffers and TLB.
const MOST_REGIONS: usize = 1 << 10;

/// How a table's 64-bit words are cut into regions of whole cache lines.
#[derive(Clone, Copy, Debug)]
pub struct Regions {
    pub count: usize,
    /// A word's region is its index, shifted down by this.
    pub shift: u32,
}

impl Regions {
    pub fn of(words: usize) -> Self {
        let length =
            words.div_ceil(LEAST_REGIONS).clamp(8, CACHED_WORDS).max(words.div_ceil(MOST_REGIONS));
        let shift = length.next_power_of_two().ilog2();
        Self { count: words.div_ceil(1 << shift), shift }
    }
}

/// A queue for each region. Together they take at most about half the table's size.
pub struct Queues {
    items: Vec<u64>,
    /// For each queue, where its next item goes, and where its room ends.
    places: Vec<[usize; 2]>,
    room: usize,
}

impl Queues {
    /// For about so many items in all.
    pub fn new(regions: Regions, items: usize) -> Result<Self> {
        let most = 1 << (regions.shift - 1);
        // An odd number of cache lines keeps the queues from crowding the same sets of the cache.
        let room = (items / regions.count).min(most).max(512).next_multiple_of(16) + 8;
        let places =
            (0..regions.count).map(|region| [region * room, (region + 1) * room]).collect();
        Ok(Self { items: zeroed_vec((room * regions.count) as u64)?, places, room })
    }

    /// Queues an item. If that fills the queue, `apply` gets all its items.
    #[inline(always)]
    pub fn push(&mut self, region: usize, item: u64, apply: impl FnOnce(&[u64])) {
        let [next, end] = &mut self.places[region];
        self.items[*next] = item;
        *next += 1;
        fetch_item(&self.items, *next + 16);
        if next == end {
            *next -= self.room;
            apply(&self.items[*next..*end]);
        }
    }

    /// Passes `apply` what is left in each queue.
    pub fn finish(self, mut apply: impl FnMut(&[u64])) {
        for [next, end] in self.places {
            apply(&self.items[end - self.room..next]);
        }
    }
}
