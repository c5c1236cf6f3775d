//! Keys whose type is known only at run time.

use bloomlab_core::batch::{self, Feed};
use bloomlab_core::{KeyHasher, KeyKind, KeyList, KeyType};

/// The kind of a filter whose type of key is known only at run time. It is asked by [`Keys`] or by
/// [`Value`](crate::Value), which are checked against that type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Written {}

impl KeyKind for Written {
    const TYPE: KeyType = KeyType::Text;

    fn suits(_key_type: KeyType) -> bool {
        true
    }
}

/// A batch of keys, read where it lies.
#[derive(Clone, Copy, Debug)]
pub enum Keys<'a> {
    /// Integers.
    Signed(&'a [i64]),
    /// Integers.
    Unsigned(&'a [u64]),
    /// Keys of a type that hashes just these bytes, as text does.
    Strings(KeyType, &'a [&'a [u8]]),
    /// Keys of any type.
    List(&'a KeyList),
    /// The hashes of keys of a type, by the hasher of whatever they are given to.
    Hashes(KeyType, &'a [u64]),
}

impl Keys<'_> {
    /// Their type.
    pub fn key_type(self) -> KeyType {
        match self {
            Self::Signed(_) | Self::Unsigned(_) => KeyType::Int,
            Self::Strings(key_type, _) | Self::Hashes(key_type, _) => key_type,
            Self::List(keys) => keys.key_type(),
        }
    }

    /// How many there are.
    pub fn len(self) -> usize {
        match self {
            Self::Signed(keys) => keys.len(),
            Self::Unsigned(keys) | Self::Hashes(_, keys) => keys.len(),
            Self::Strings(_, keys) => keys.len(),
            Self::List(keys) => keys.len(),
        }
    }

    /// Whether there are none.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The hash of each.
    pub fn hashes(self, hasher: KeyHasher) -> Vec<u64> {
        let mut hashes = vec![0; self.len()];
        self.fed(hasher, |feed| feed(0, &mut hashes));
        hashes
    }

    pub(crate) fn fed<R>(self, hasher: KeyHasher, work: impl FnOnce(Feed) -> R) -> R {
        let feed: Feed = match self {
            Self::Signed(keys) => &hasher.feed(keys),
            Self::Unsigned(keys) => &hasher.feed(keys),
            Self::Strings(_, keys) => &hasher.feed(keys),
            Self::List(keys) => &keys.feed(hasher),
            Self::Hashes(_, hashes) => &batch::ready(hashes),
        };
        work(feed)
    }
}
