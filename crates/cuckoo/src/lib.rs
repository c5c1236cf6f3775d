//! The cuckoo filter: a short fingerprint of each key, in one of two buckets.
//!
//! It removes keys, answers from two cache lines, and is smaller than a Bloom filter at rates under
//! about 0.4%. The table may have any size. When there is no room an insert is refused, and every
//! key already stored stays.
//!
//! ```
//! use bloomlab::cuckoo::CuckooSet;
//!
//! let mut online = CuckooSet::with_fpr(1_000, 0.001)?;
//! online.insert("alice")?;
//! assert!(online.contains("alice"));
//! assert!(online.remove("alice"));
//! assert!(!online.contains("alice"));
//! # Ok::<(), bloomlab::Error>(())
//! ```
//!
//! [`SemiSortedSet`] and [`WindowedSet`] are about a bit a key smaller at the same rate.
//!
//! It is a multiset: each insert stores a copy. Copies that crowd the table are folded into a count
//! beside it, so one sized for `n` keys takes any `n` inserts, however they repeat. Remove only keys that were inserted: removing a stranger that tests present cannot be detected,
//! and evicts a member. If inserts must never fail, use a Bloom filter.
//!
//! Fan, Andersen, Kaminsky and Mitzenmacher, "Cuckoo Filter: Practically Better Than Bloom", 2014.

mod design;
mod filter;
mod layout;
pub mod theory;

#[doc(inline)]
pub use bloomlab_core::hashing::{NarrowRange, Range};
pub use design::{CuckooDesign, SemiSortedDesign, WindowedDesign};
pub use filter::{CuckooFilter, CuckooSet, SemiSortedSet, WindowedSet};
pub use layout::{Buckets, Layout, Route, SemiSorted, Shape, Windows};
