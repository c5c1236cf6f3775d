//! The Golomb-coded set.
//!
//! Hashes are scaled to `0..range`, and a stranger passes if it lands on a member's value. The values
//! travel as Rice-coded gaps. In memory they are a sorted table, which is a little larger and needs no decoding.

mod design;
mod filter;

pub use design::GolombDesign;
pub use filter::{GolombFilter, GolombSet};
