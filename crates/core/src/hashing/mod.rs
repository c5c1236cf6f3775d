//! From a key to 64 bits, and from those bits to places in a table.

mod hasher;
mod many;
mod mix;
mod piles;
mod sort;

pub use hasher::{HashKind, KeyHasher, murmur3};
pub use mix::{MAX_PROBES, NarrowRange, Range, mix, multipliers, random_words, reduce, salt};
pub use piles::{Piles, Sorting, has_repeats, runs};
pub use sort::{Hashed, sorted_hashes};
