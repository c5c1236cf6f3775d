//! What a system makes of a key before it knows its filter's size. Any thread can work that out.

use bloomlab_core::KeyList;
use bloomlab_core::hashing::murmur3;
use siphasher::sip::SipHasher24;

use crate::{redis, spark};

/// All of a key that a filter goes by. The second word is 0 where one is enough.
pub type Digest = [u64; 2];

/// A system's hash function, with its seed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is named for its format")]
pub enum Digester {
    Guava,
    Spark { seed: i32 },
    Parquet,
    RedisBloom,
    RedisCuckoo,
    Bip158 { key: [u8; 16] },
}

impl Digester {
    /// The digest of a key, taken as the bytes that the system hashes.
    #[inline]
    pub fn digest(self, key: &[u8]) -> Digest {
        match self {
            Self::Guava => murmur3(key, 0),
            Self::Spark { seed } => {
                let start = spark::murmur(key, seed);
                [u64::from(start as u32) << 32 | u64::from(spark::murmur(key, start) as u32), 0]
            }
            // A plain-encoded string has no length before it here.
            Self::Parquet => [xxhash_rust::xxh64::xxh64(key, 0), 0],
            Self::RedisBloom => {
                let start = redis::murmur(key, 0xc6a4_a793_5bd1_e995);
                [start, redis::murmur(key, start)]
            }
            Self::RedisCuckoo => [redis::murmur(key, 0), 0],
            Self::Bip158 { key: secret } => [SipHasher24::new_with_key(&secret).hash(key), 0],
        }
    }

    /// The digest of each key that the filter is to hold. BIP 158 leaves out empty ones.
    pub fn members<'a>(self, keys: impl Iterator<Item = &'a [u8]>) -> Vec<Digest> {
        let is_held = |key: &&[u8]| !key.is_empty() || !matches!(self, Self::Bip158 { .. });
        let mut digests = Vec::with_capacity(keys.size_hint().0);
        digests.extend(keys.filter(is_held).map(|key| self.digest(key)));
        digests
    }

    /// The digest of each key.
    pub fn digests(self, keys: &KeyList) -> Vec<Digest> {
        keys.iter().map(|key| self.digest(key)).collect()
    }
}
