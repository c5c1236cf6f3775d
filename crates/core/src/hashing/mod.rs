//! From a key to 64 bits, and from those bits to places in a table.

mod hasher;
mod key;
mod mix;

pub use hasher::{HashKind, KeyHasher};
pub use key::{Bytes, Integer, Key, KeyKind, KeyType};
pub use mix::{MAX_PROBES, mix, multipliers, random_words, reduce, salt};
