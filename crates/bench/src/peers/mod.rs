//! The other libraries, each with foldhash where it takes a hasher, and its batch calls if it has any.

pub mod bloom;
pub mod boost;
pub mod slots;
pub mod statics;

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::{FixedState, FoldHasher};

use crate::entrant::Side;

pub const FOLD: FixedState = FixedState::with_seed(1);

type Peer<'a, Q> = Box<dyn Side<Q> + 'a>;

/// foldhash, for crates that want a builder that they can compare.
#[derive(Clone, PartialEq, Eq)]
struct Fold;

impl BuildHasher for Fold {
    type Hasher = FoldHasher<'static>;

    fn build_hasher(&self) -> Self::Hasher {
        FOLD.build_hasher()
    }
}

/// foldhash, for crates that want a hasher with a default.
#[derive(Clone)]
struct Folding(FoldHasher<'static>);

impl Default for Folding {
    fn default() -> Self {
        Self(FOLD.build_hasher())
    }
}

impl Hasher for Folding {
    fn finish(&self) -> u64 {
        self.0.finish()
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0.write(bytes);
    }

    fn write_u8(&mut self, value: u8) {
        self.0.write_u8(value);
    }

    fn write_u64(&mut self, value: u64) {
        self.0.write_u64(value);
    }

    fn write_usize(&mut self, value: usize) {
        self.0.write_usize(value);
    }
}
