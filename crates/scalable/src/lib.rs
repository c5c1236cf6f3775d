//! The scalable Bloom filter, for when the number of keys is not known.
//!
//! It is a series of standard filters, each larger and stricter than the last, whose rates sum to
//! less than the target. The rate therefore stays under the target at any size.
//!
//! ```
//! use bloomlab::scalable::ScalableBloom;
//!
//! // Room for 100 keys at first.
//! let mut crawled = ScalableBloom::with_fpr(100, 0.01)?;
//! for page in 0..100_000u64 {
//!     crawled.insert(page)?;
//! }
//! assert!(crawled.contains(99_999) && crawled.implied_fpr() < 0.01);
//! # Ok::<(), bloomlab::Error>(())
//! ```
//!
//! An insert fails only if a new stage cannot be had: memory is out, or its rate would be under the
//! floor of a 64-bit hash. Repeated keys take no room.
//!
//! If you can bound the number of keys, use a fixed filter. This one takes from 1.5 to 3.5 times the
//! memory at a rate of 1%, and a miss must ask every stage.
//!
//! Almeida, Baquero, Preguiça and Hutchison, "Scalable Bloom Filters", 2007.

mod design;
mod filter;
mod theory;

pub use design::ScalableDesign;
pub use filter::{ScalableBloom, ScalableFilter};
