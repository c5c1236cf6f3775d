//! A set of keys as a sketch sees it.

use bloomlab_core::hashing::sorted_hashes;
use bloomlab_core::{Error, Key, KeyHasher, KeyKind, KeyList, KeyType, Result};

const LEAST_ROOM: usize = 1 << 20;

/// The digests of a set of keys. Repeats are dropped.
#[derive(Clone, Debug)]
pub struct Digests {
    pub(crate) hasher: KeyHasher,
    pub(crate) key_type: KeyType,
    digests: Vec<u64>,
    /// So many are in order and distinct.
    settled: usize,
}

impl Digests {
    /// No keys yet.
    pub fn new(hasher: KeyHasher, key_type: KeyType) -> Self {
        Self { hasher: hasher.for_keys(key_type), key_type, digests: Vec::new(), settled: 0 }
    }

    /// These keys, under the default hash.
    pub fn from_keys<Q: Key<Kind: KeyKind>>(keys: impl IntoIterator<Item = Q>) -> Result<Self> {
        let mut digests = Self::new(KeyHasher::default(), Q::Kind::TYPE);
        digests.extend(keys).map(|()| digests)
    }

    /// The hash and seed that give a key's digest.
    pub fn hasher(&self) -> KeyHasher {
        self.hasher
    }

    /// Takes more keys, which must be of its type.
    pub fn extend<Q: Key<Kind: KeyKind>>(
        &mut self,
        keys: impl IntoIterator<Item = Q>,
    ) -> Result<()> {
        let hasher = self.hasher;
        self.take(Q::Kind::TYPE, keys.into_iter().map(|key| hasher.hash(key)))
    }

    /// [`extend`](Self::extend), for keys as they were written.
    pub fn add_list(&mut self, keys: &KeyList) -> Result<()> {
        let mut digests = vec![0; keys.len()];
        keys.feed(self.hasher)(0, &mut digests);
        self.take(keys.key_type(), digests.into_iter())
    }

    fn take(&mut self, asked: KeyType, mut digests: impl Iterator<Item = u64>) -> Result<()> {
        if !self.key_type.same_kind(asked) {
            return Err(Error::WrongKeyType { held: self.key_type, asked });
        }
        // Repeats are dropped whenever the room runs out, so they take no memory.
        loop {
            let room = LEAST_ROOM + 8 * self.settled;
            self.digests.extend(digests.by_ref().take(room - self.digests.len()));
            if self.digests.len() < room {
                return Ok(());
            }
            self.sorted()?;
        }
    }

    /// The memory that it and its sketch may take.
    pub fn working_bytes(&self) -> u64 {
        28 * self.digests.len() as u64
    }

    /// The distinct digests, in ascending order.
    pub fn sorted(&mut self) -> Result<&[u64]> {
        if self.settled < self.digests.len() {
            self.digests = sorted_hashes(&self.digests)?;
            self.digests.dedup();
            self.settled = self.digests.len();
        }
        Ok(&self.digests)
    }
}
