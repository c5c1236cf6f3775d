//! Storage. It is all bytes in little-endian order, so a table in memory is also its saved form.

mod bit_array;
mod buffer;
mod gather;
mod packed_array;

pub use bit_array::BitArray;
pub use buffer::{Buffer, Prefetcher, fetch_item, zeroed_vec};
pub use packed_array::PackedArray;

/// The most bits that a design may have. It keeps sums and byte counts clear of overflow.
pub const MAX_BITS: u64 = 1 << 60;

/// Rounds up to whole 64-bit words, which is how tables are held.
pub const fn whole_words(bits: u64) -> u64 {
    bits.div_ceil(64).saturating_mul(64)
}
