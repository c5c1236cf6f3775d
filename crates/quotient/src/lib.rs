//! The rank-select quotient filter: a compact sorted multiset of short hashes.
//!
//! It removes keys, counts them and merges, at any table size, in `(r + 2.125) / 0.95` bits a key for a rate of
//! about `2^-r`. A key's first four copies take slots, and the rest are a count beside the table, so
//! one sized for `n` keys takes any `n` inserts. Within that, its bytes depend only on what it holds.
//!
//! ```
//! use bloomlab::{KeyHasher, Model, Request};
//! use bloomlab::quotient::{QuotientDesign, QuotientSet};
//!
//! // Room for 1,000 keys now, and for eight times as many at the same rate.
//! let design = QuotientDesign::sized(&"quotient:doublings=3".parse()?, Request::fpr(1_000, 0.01)?)?;
//! let mut sessions = QuotientSet::empty(&design, KeyHasher::default())?;
//! sessions.insert_batch(&Vec::from_iter(0..8_000u64))?;
//! assert!(sessions.remove(7) && sessions.implied_fpr() < 0.01);
//! # Ok::<(), bloomlab::Error>(())
//! ```
//!
//! Each doubling reserved costs one bit a slot until it is used; by default there are none. A full
//! filter refuses an insert and loses nothing. Remove only keys that were inserted: removing a
//! stranger that tests present cannot be detected, and evicts a member. If you need neither merging
//! nor doubling, a cuckoo filter is faster.
//!
//! Pandey, Bender, Johnson and Patro, "A General-Purpose Counting Filter", 2017.

mod blocks;
mod design;
mod filter;
mod head;
mod ring;

pub use design::QuotientDesign;
pub use filter::{QuotientFilter, QuotientSet};
