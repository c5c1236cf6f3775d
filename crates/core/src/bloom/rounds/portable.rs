//! A round for any CPU, and the definition that the others must match.

use super::Standing;
use crate::batch::CHUNK;

/// Keeps the standing keys whose window has a bit of the mask.
#[inline(always)]
pub fn sift(windows: &[u64; CHUNK], mask: u64, standing: &mut Standing) {
    let mut kept = 0;
    for (index, window) in windows[..standing.count].iter().enumerate() {
        standing.hashes[kept % CHUNK] = standing.hashes[index];
        standing.places[kept % CHUNK] = standing.places[index];
        kept += usize::from(window & mask != 0);
    }
    standing.count = kept;
}
