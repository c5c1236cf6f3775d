//! Set reconciliation: finding what differs between two sets, in bytes that follow the difference.
//!
//! One side writes a sketch of its keys. The other reads it until it has enough, which is about 22 bytes
//! for each key that only one of them has, however many they share.
//!
//! ```
//! use bloomlab::sync::{Digests, SketchReader};
//!
//! let mut sketch = Vec::new();
//! Digests::from_keys(0..100_000u64)?.write_sketch(Some(20), &mut sketch)?;
//! assert!(sketch.len() < 1_800);
//!
//! let ours = Vec::from_iter(3..100_002u64);
//! let (they_lack, difference) = SketchReader::open(&sketch[..])?.diff_keys(&ours)?;
//! assert_eq!((they_lack, difference.only_theirs.len()), (vec![&100_000, &100_001], 3));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A key is known by a 64-bit digest. Among `n` keys, one that differs is missed with a chance of
//! `n / 2^64`. Under SipHash, nobody without the sketch can choose keys to that end.
//!
//! Yang, Gilad and Alizadeh, "Practical Rateless Set Reconciliation", 2024.

mod cells;
mod decoder;
mod digests;
mod sketch;
mod wire;

pub use decoder::Difference;
pub use digests::Digests;
pub use sketch::{SketchReader, cells_for};
pub use wire::is_sketch;
