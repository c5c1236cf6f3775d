//! Generated keys. Key `i` depends only on the seed and `i`, and no two are equal, so any later
//! index is a non-member and nothing needs storing.

use std::ops::Range;

use bloomlab::hashing::mix;
use bloomlab::{KeyHasher, KeyType};

use super::KeyList;

const WORDS: [&str; 16] = [
    "archive", "blog", "catalog", "docs", "events", "forum", "gallery", "help", "images", "jobs",
    "library", "market", "news", "products", "reviews", "search",
];

/// A family of keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Pattern {
    /// Uniform 64-bit integers
    Random,
    /// The integers 0, 1, 2, ...
    Sequential,
    /// Multiples of 2^32
    Strided,
    /// The texts "0", "1", "2", ...
    Decimal,
    /// URLs of about 55 bytes, with shared prefixes
    Url,
}

impl Pattern {
    pub fn name(self) -> &'static str {
        ["random", "sequential", "strided", "decimal", "url"][self as usize]
    }

    /// How many distinct keys there are.
    pub fn supply(self) -> u64 {
        if self == Self::Strided { 1 << 32 } else { u64::MAX }
    }

    /// About how many bytes a key takes in a [`KeyList`].
    pub fn bytes_per_key(self) -> u64 {
        if self == Self::Url { 66 } else { 18 }
    }

    pub fn key_type(self) -> KeyType {
        if matches!(self, Self::Decimal | Self::Url) { KeyType::Text } else { KeyType::Int }
    }

    #[inline]
    fn integer(self, seed: u64, index: u64) -> u64 {
        match self {
            Self::Sequential | Self::Decimal => index,
            Self::Strided => index << 32,
            Self::Random | Self::Url => {
                mix(index.wrapping_add(mix(!seed)).wrapping_mul(0x9e37_79b9_7f4a_7c15))
            }
        }
    }

    /// Replaces `key` by the key at an index.
    fn write(self, seed: u64, index: u64, key: &mut Vec<u8>) {
        key.clear();
        let (number, mut digits) = (self.integer(seed, index), itoa::Buffer::new());
        if self.key_type() == KeyType::Int {
            return KeyList::ordered_key(number.into(), key);
        }
        if self == Self::Url {
            let word = |shift: u32| WORDS[(number >> shift) as usize % WORDS.len()];
            let site = digits.format((number >> 32) % 1000);
            for part in ["https://", word(0), site, ".example.org/", word(4), "/", word(8), "?id="]
            {
                key.extend(part.as_bytes());
            }
        }
        key.extend(digits.format(index).as_bytes());
    }

    /// The keys at these indexes.
    pub fn keys(self, seed: u64, indexes: Range<u64>) -> KeyList {
        let (mut list, mut key) = (KeyList::new(self.key_type()), Vec::new());
        for index in indexes {
            self.write(seed, index, &mut key);
            list.push(&key);
        }
        list
    }

    /// Replaces `hashes` by the hashes of the keys at these indexes.
    pub fn hash(self, seed: u64, indexes: Range<u64>, hasher: &KeyHasher, hashes: &mut Vec<u64>) {
        hashes.clear();
        if self.key_type() == KeyType::Int {
            return hashes.extend(indexes.map(|index| hasher.hash(self.integer(seed, index))));
        }
        let mut key = Vec::new();
        hashes.extend(indexes.map(|index| {
            self.write(seed, index, &mut key);
            hasher.hash(&key)
        }));
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use clap::ValueEnum;

    use super::*;

    #[test]
    fn keys_are_distinct_and_hash_alike_stored_or_not() {
        for pattern in Pattern::value_variants() {
            let (keys, hasher, mut hashes) =
                (pattern.keys(3, 0..5_000), KeyHasher::default(), Vec::new());
            pattern.hash(3, 0..5_000, &hasher, &mut hashes);
            assert_eq!(keys.iter().collect::<HashSet<_>>().len(), 5_000);
            assert!(keys.hashes(&hasher).eq(hashes), "{pattern:?}");
        }
    }
}
