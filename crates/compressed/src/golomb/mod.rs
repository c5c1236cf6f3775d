//! The Golomb-coded set.
//!
//! Hashes are scaled to `0..range`, and a stranger passes if it lands on a member's value. To find a
//! value without decoding from the start, the range is cut into equal spans of about 70 values each,
//! and an index holds the bit at which each span's gaps begin. The index is not sent.

mod design;
mod filter;
mod spans;

pub use design::GolombDesign;
pub use filter::{GolombFilter, GolombSet};
