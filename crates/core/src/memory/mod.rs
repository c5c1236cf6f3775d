//! Storage. It is all bytes in little-endian order, so a table in memory is also its saved form.

mod allocation;
mod atomic_words;
mod bit_array;
mod buffer;
mod copies;
mod gather;
#[cfg(feature = "mapping")]
mod mapping;
mod packed_array;
mod side_table;
mod sorted;

pub use allocation::{copy_of, zeroed_vec};
pub(crate) use atomic_words::AtomicWords;
pub use bit_array::BitArray;
pub(crate) use buffer::TAIL;
pub use buffer::{Buffer, Prefetcher, Word, fetch_item};
pub use copies::Copies;
#[cfg(feature = "mapping")]
pub(crate) use mapping::Mapping;
pub use packed_array::PackedArray;
pub use side_table::SideTable;
pub use sorted::{Filling, SortedTable};

/// The most bits that a design may have. It keeps sums and byte counts clear of overflow.
pub const MAX_BITS: u64 = 1 << 60;

/// A table up to this size stays in a core's own cache.
pub(crate) const CACHED_BYTES: usize = 512 << 10;

/// Rounds up to whole 64-bit words, which is how tables are held.
pub const fn whole_words(bits: u64) -> u64 {
    bits.div_ceil(64).saturating_mul(64)
}
