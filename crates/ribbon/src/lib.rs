//! The bumped ribbon filter: a static set within about 1% of the least space that any filter can take.
//!
//! Each key is one linear equation over 64 neighbouring slots, whose answer is its fingerprint. The
//! table is a little too small for them all. Where it jams, keys are bumped to a next, smaller
//! layer, which leaves almost no slot unused.
//!
//! ```
//! let known = bloomlab::ribbon::RibbonSet::from_keys(0..100_000u64, 0.01)?;
//! assert!(known.contains(7) && known.bits() < 690_000); // The bound is 664,386.
//! # Ok::<(), bloomlab::Error>(())
//! ```
//!
//! It builds for any number of keys, with or without repeats, and cannot change afterwards. A fuse
//! filter answers faster, and under a few hundred keys most others are smaller.
//!
//! The same equations can store a value of the caller's for each key, which is [`RibbonMap`]. Two such
//! maps make an [`ExactSet`], which is never wrong about known non-members.
//!
//! Dillinger, Hübschle-Schneider, Sanders and Walzer, "Fast Succinct Retrieval and Approximate
//! Membership Using Ribbon", 2022.

mod banding;
mod design;
mod exact;
mod filter;
mod layer;
mod layers;
mod map;
mod parity;
mod solving;
mod values;

pub use design::RibbonDesign;
pub use exact::{ExactDesign, ExactFilter, ExactSet, Exactly, Members, Sieve};
pub use filter::{RibbonFilter, RibbonSet};
pub use map::RibbonMap;
