//! What a filter knows beside its design and contents.

use crate::{Error, HashKind, KeyHasher, KeyType, Kind, Promise, Result};

/// How a filter's keys are hashed, and what it was sized for. It is saved with the filter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Label {
    /// The hash and seed that its keys went through.
    pub hasher: KeyHasher,
    /// The type of its keys.
    pub key_type: KeyType,
    /// The rate that it keeps, unless it was made from a memory budget or a bare design.
    pub promise: Option<Promise>,
    /// Whether it was first saved in format 1 or 2. The command then passed over empty strings, did
    /// not mark a state as one, and kept a carriage return in its lines.
    pub predates_format_3: bool,
    /// Present if it is a state: a filter that stores only the first copy of each key. It is a hash of
    /// where in each record the keys are, such as a column's name, or 0 if that has not been said.
    pub state: Option<u64>,
}

impl Label {
    /// That of a new filter.
    pub fn new(hasher: KeyHasher, key_type: KeyType, promise: Option<Promise>) -> Self {
        Self { hasher, key_type, promise, predates_format_3: false, state: None }
    }

    /// This label, for a filter that is asked keys of the kind `K`, unless it would deny those.
    #[inline(always)]
    pub fn for_kind<K: Kind>(self) -> Result<Self> {
        if !K::fits(self.key_type) {
            return Err(Error::WrongKeyType { held: self.key_type, asked: K::KEY_TYPE });
        }
        Ok(Self { hasher: self.hasher.for_keys(self.key_type), ..self })
    }

    /// Checks that the two filters hash a key to the same value.
    pub fn check_same_hashing(&self, other: &Self) -> Result<()> {
        let (ours, theirs) = (self.hasher, other.hasher);
        let difference = if !self.key_type.same_kind(other.key_type) {
            format!("key types, {} and {}", self.key_type, other.key_type)
        } else if ours == theirs {
            return Ok(());
        } else if [ours.kind(), theirs.kind()] == [HashKind::SipHash; 2] {
            "secrets".into()
        } else {
            format!("hashes, {ours:?} and {theirs:?}")
        };
        Err(Error::Mismatch(format!("the filters have different {difference}")))
    }
}
