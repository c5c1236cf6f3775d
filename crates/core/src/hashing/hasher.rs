//! The hash function and its seed.

use std::fmt;
use std::str::FromStr;

use siphasher::sip::SipHasher24;

use super::{mix, random_words};
use crate::design::unknown_name;
use crate::{Error, FieldTypes, Key, KeyType, Result};

/// A hash function for byte keys. Integers take a fast seeded mixer, except under `SipHash`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum HashKind {
    /// MurmurHash3 x64 128.
    Murmur3 = 0,
    /// XXH3, the fastest.
    #[default]
    Xxh3 = 1,
    /// SipHash-2-4, for keys that an adversary picks.
    SipHash = 2,
}

impl HashKind {
    /// Every hash, in the order of their codes in a saved filter.
    pub const ALL: [Self; 3] = [Self::Murmur3, Self::Xxh3, Self::SipHash];

    /// `murmur3`, `xxh3` or `siphash`.
    pub fn name(self) -> &'static str {
        ["murmur3", "xxh3", "siphash"][self as usize]
    }
}

impl FromStr for HashKind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|kind| kind.name() == name);
        found.ok_or_else(|| unknown_name("hash", name, &Self::ALL.map(Self::name)))
    }
}

/// A hash function with its seed. It gives the same values on every platform and in every release.
///
/// The default is XXH3 with seed 0.
#[derive(Clone, Copy, Eq)]
pub struct KeyHasher {
    kind: HashKind,
    seed: u128,
    scrambled_seed: u64,
    /// A tuple's kind does not show its fields' types, so they are read as the saved filter's.
    fields: FieldTypes,
}

impl PartialEq for KeyHasher {
    fn eq(&self, other: &Self) -> bool {
        (self.kind, self.seed) == (other.kind, other.seed)
    }
}

impl KeyHasher {
    /// A hasher of any kind. Only `SipHash` makes full use of a seed wider than 64 bits.
    #[inline(always)]
    pub fn new(kind: HashKind, seed: u128) -> Self {
        let folded = seed as u64 ^ mix((seed >> 64) as u64);
        let scrambled = random_words(folded).next().unwrap_or_default();
        // MurmurHash3 degenerates when its seed equals a short key's length. No length has this bit.
        Self { kind, seed, scrambled_seed: scrambled | 1 << 63, fields: FieldTypes::default() }
    }

    /// The same, reading each field of a tuple as a key of this type holds it.
    #[must_use]
    #[inline]
    pub fn for_keys(self, key_type: KeyType) -> Self {
        Self { fields: key_type.field_types(), ..self }
    }

    /// The types that [`for_keys`](Self::for_keys) gave, if any, and the hasher for each field.
    #[inline(always)]
    pub(crate) fn field_types(&self) -> Option<(impl Iterator<Item = KeyType>, Self)> {
        let none = FieldTypes::default();
        (self.fields != none).then(|| (self.fields.iter(), Self { fields: none, ..*self }))
    }

    /// MurmurHash3.
    pub fn murmur3(seed: u64) -> Self {
        Self::new(HashKind::Murmur3, seed.into())
    }

    /// XXH3.
    pub fn xxh3(seed: u64) -> Self {
        Self::new(HashKind::Xxh3, seed.into())
    }

    /// SipHash under a secret, which should be random. A saved filter contains the secret.
    pub fn siphash(secret: u128) -> Self {
        Self::new(HashKind::SipHash, secret)
    }

    /// SipHash under a new secret from the operating system.
    #[cfg(any(unix, windows))]
    pub fn random_siphash() -> Result<Self> {
        let mut secret = [0; 16];
        getrandom::fill(&mut secret).map_err(|error| Error::Unreadable(error.to_string()))?;
        Ok(Self::siphash(u128::from_le_bytes(secret)))
    }

    /// A hasher of any kind, under a new seed or secret from the operating system.
    #[cfg(any(unix, windows))]
    pub fn random(kind: HashKind) -> Result<Self> {
        let secret = Self::random_siphash()?.seed;
        Ok(Self::new(kind, if kind == HashKind::SipHash { secret } else { secret >> 64 }))
    }

    /// An unrelated hasher of the same kind, for when this one gives two keys one hash.
    #[must_use]
    pub fn next(self) -> Self {
        Self::new(self.kind, self.seed.wrapping_add(1))
    }

    /// The hash function.
    pub fn kind(&self) -> HashKind {
        self.kind
    }

    /// The seed, as it was given.
    pub fn seed(&self) -> u128 {
        self.seed
    }

    /// Hashes one key.
    #[inline(always)]
    pub fn hash(&self, key: impl Key) -> u64 {
        key.hash_with(self)
    }

    /// Hashes a byte key.
    #[inline(always)]
    pub fn hash_bytes(&self, key: &[u8]) -> u64 {
        if self.kind == HashKind::Xxh3 {
            self.xxh3_of(key)
        } else {
            slower_hash(self.kind, self.seed, self.scrambled_seed, key)
        }
    }

    #[inline(always)]
    pub(super) fn xxh3_of(&self, key: &[u8]) -> u64 {
        xxhash_rust::xxh3::xxh3_64_with_seed(key, self.scrambled_seed)
    }

    /// The hash of a sequence, from that of all but its last word.
    #[inline(always)]
    pub(crate) fn join(&self, so_far: u64, word: u64) -> u64 {
        self.hash_integer(i128::from(so_far) << 64 | i128::from(word))
    }

    /// Hashes an integer key by its value, so -1 and `u64::MAX` are different keys.
    #[inline(always)]
    pub fn hash_integer(&self, key: i128) -> u64 {
        if self.kind == HashKind::SipHash {
            return sip_integer(self.seed, key);
        }
        // `mix(0)` is 0, so the high half costs an unsigned key nothing.
        mix((key as u64 ^ self.scrambled_seed).wrapping_add(mix((key >> 64) as u64)))
    }
}

/// The two halves of MurmurHash3 x64 128, alike on every platform.
#[inline]
pub fn murmur3(bytes: &[u8], seed: u64) -> [u64; 2] {
    // `fastmurmur3` lays the halves side by side in memory, so their significance varies.
    bytemuck::cast(fastmurmur3::murmur3_x64_128(bytes, seed))
}

#[inline(never)]
fn slower_hash(kind: HashKind, seed: u128, scrambled_seed: u64, key: &[u8]) -> u64 {
    if kind == HashKind::SipHash { sip(seed, key) } else { murmur3(key, scrambled_seed)[0] }
}

fn sip(secret: u128, bytes: &[u8]) -> u64 {
    SipHasher24::new_with_key(&secret.to_le_bytes()).hash(bytes)
}

#[cold]
#[inline(never)]
fn sip_integer(secret: u128, key: i128) -> u64 {
    sip(secret, &key.to_le_bytes())
}

impl Default for KeyHasher {
    fn default() -> Self {
        Self::new(HashKind::default(), 0)
    }
}

/// Leaves a secret seed out, since debug output ends up in logs.
impl fmt::Debug for KeyHasher {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.kind {
            HashKind::SipHash => write!(out, "siphash with a secret"),
            kind => write!(out, "{} with seed {}", kind.name(), self.seed),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_integer_is_one_key_at_every_width() {
        for kind in HashKind::ALL {
            let hasher = KeyHasher::new(kind, 3);
            let five = hasher.hash(5u64);
            assert_eq!([hasher.hash(5u8), hasher.hash(5i32), hasher.hash(5usize)], [five; 3]);
            assert_eq!(hasher.hash(-5i8), hasher.hash(-5i64));
            assert_ne!(hasher.hash("5"), five);
            assert_ne!(hasher.hash(-1i64), hasher.hash(u64::MAX));
            assert_eq!([hasher.hash(5u128), hasher.hash(5i128)], [five; 2]);
            assert_ne!(hasher.hash(-1i128), hasher.hash(u128::MAX));
        }
    }

    #[test]
    fn a_tuple_keeps_its_fields_apart_and_in_order() {
        for kind in HashKind::ALL {
            let hasher = KeyHasher::new(kind, 3);
            let pairs =
                (0..300u32).flat_map(|first| (0..300u32).map(move |second| (first, second)));
            let hashes =
                std::collections::HashSet::<u64>::from_iter(pairs.map(|it| hasher.hash(it)));
            assert_eq!(hashes.len(), 90_000);
            assert_ne!(hasher.hash(("ab", "c")), hasher.hash(("a", "bc")));
        }
    }

    #[test]
    fn a_seed_equal_to_the_key_length_is_harmless() {
        // Passed straight through, seed 8 makes the hash of every 8-byte key even.
        let keys = || (0..1000u64).map(u64::to_le_bytes);
        assert!(keys().all(|key| murmur3(&key, 8)[0].is_multiple_of(2)));
        let odd = keys().filter(|key| KeyHasher::murmur3(8).hash(key) % 2 == 1).count();
        assert!((430..570).contains(&odd), "{odd}");
    }

    #[test]
    fn debug_output_keeps_the_secret() {
        assert!(!format!("{:?}", KeyHasher::siphash(123_456)).contains("123"));
    }
}
