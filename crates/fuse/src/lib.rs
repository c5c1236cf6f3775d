//! The binary fuse filter: a static set that answers from three or four table reads.
//!
//! A key's slots XOR to its fingerprint, so with `F` bits the rate is exactly `2^-F`. From a million
//! keys up it takes `1.13 F` bits a key, or `1.08 F` with four slots; smaller sets take more.
//!
//! ```
//! let blocked = bloomlab::fuse::FuseSet::from_keys(["spam.example", "scam.example"], 0.001)?;
//! assert!(blocked.contains("spam.example"));
//! # Ok::<(), bloomlab::Error>(())
//! ```
//!
//! It builds for any number of keys, with or without repeats, and cannot change afterwards. Its
//! rates are powers of two, so for others, or for the very least memory, use a ribbon filter.
//!
//! Graf and Lemire, "Binary Fuse Filters: Fast and Smaller Than Xor Filters", 2022.

mod design;
mod filter;
mod graph;
mod peeling;
mod table;

pub use design::FuseDesign;
pub use filter::{FuseFilter, FuseSet};
