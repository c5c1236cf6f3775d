//! A round for any CPU, and the definition that the others must match.

use super::Standing;
use crate::batch::{self, CHUNK, LOOKAHEAD};
use crate::memory::Buffer;

#[inline(always)]
pub fn sift(table: &Buffer, width: u32, slots: &[u64; CHUNK], standing: &mut Standing) {
    let (prefetcher, width) = (table.prefetcher(), u64::from(width));
    let distance = if prefetcher.pays() { LOOKAHEAD } else { 0 };
    let mut kept = 0;
    batch::each(
        &slots[..standing.count],
        distance,
        |slot| prefetcher.fetch_bit(slot * width),
        #[inline(always)]
        |index, slot| {
            standing.hashes[kept % CHUNK] = standing.hashes[index % CHUNK];
            standing.places[kept % CHUNK] = standing.places[index % CHUNK];
            let bit = slot * width;
            kept +=
                usize::from(table.word_at((bit / 8) as usize) >> (bit % 8) << (64 - width) != 0);
        },
    );
    standing.count = kept;
}
