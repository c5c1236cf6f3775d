//! Filters for sending: they spend time or memory to be small on the wire.
//!
//! [`GolombSet`] is a sorted list of hashes, stored as Rice-coded gaps. It takes about 1.5 bits a
//! key over the bound log2(1/f) when it is sent, and 2.1 in memory. It is static.
//!
//! [`CompressedBloom`] is a sparse standard filter that travels as Golomb-coded run lengths. It is
//! smaller on the wire than a standard filter of the same rate, and up to four times as large in
//! memory. It takes inserts.
//!
//! ```
//! use bloomlab::compressed::GolombSet;
//!
//! let revoked = GolombSet::from_keys(0..10_000u64, 0.01)?;
//! let bytes = revoked.to_bytes();
//! assert!(bytes.len() * 8 < 83_000); // A standard filter would send 96,000 bits.
//! assert!(GolombSet::from_bytes(&bytes)?.contains(42));
//! # Ok::<(), bloomlab::Error>(())
//! ```
//!
//! Putze, Sanders and Singler, "Cache-, Hash- and Space-Efficient Bloom Filters", 2007, and
//! Mitzenmacher, "Compressed Bloom Filters", 2002.

mod gaps;
mod golomb;
mod sparse;
pub mod theory;

pub use golomb::{GolombDesign, GolombFilter, GolombSet};
pub use sparse::{CompressedBloom, CompressedDesign, CompressedFilter};
