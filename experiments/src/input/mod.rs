//! Where keys come from: files, tables and generators.

mod gather;
mod key_file;
mod keys;
mod lines;
mod pattern;
pub mod scenario;
mod strangers;
mod table;
pub mod trace;
mod workload;

pub use key_file::{KeyFile, KeyFormat, KeySink, Tally};
pub use keys::{KeyList, KeySet, hash_key, integer};
pub use pattern::Pattern;
pub use table::Column;
pub use workload::Workload;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

/// The generator for one purpose under a seed. It is named so that a seed keeps its meaning.
pub fn generator(seed: u64, purpose: &str) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(bloomlab::KeyHasher::xxh3(seed).hash(purpose))
}
