//! Distinct keys in memory.

use bloomlab_core::{Error, KeyHasher, KeyList, KeyType, Result};
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

/// Distinct keys, in the order first seen.
pub struct KeySet {
    /// The keys.
    pub keys: KeyList,
    index: HashTable<u32>,
    hasher: KeyHasher,
}

impl KeySet {
    /// The most keys that a set takes.
    pub const LIMIT: u64 = u32::MAX as u64;

    /// An empty set.
    pub fn new(key_type: KeyType) -> Self {
        Self { keys: KeyList::new(key_type), index: HashTable::new(), hasher: KeyHasher::xxh3(0) }
    }

    /// Whether it holds the key.
    pub fn contains(&self, key: &[u8]) -> bool {
        let is_it = |&place: &u32| self.keys.get(place as usize) == key;
        self.index.find(self.hasher.hash(key), is_it).is_some()
    }

    /// Adds a key if it is new, and returns its place.
    pub fn insert(&mut self, key: &[u8]) -> Result<u32> {
        let (keys, hasher) = (&self.keys, &self.hasher);
        let at = |&place: &u32| keys.get(place as usize);
        match self.index.entry(
            hasher.hash(key),
            |place| at(place) == key,
            |place| hasher.hash(at(place)),
        ) {
            Entry::Occupied(known) => Ok(*known.get()),
            Entry::Vacant(vacant) => {
                let too_many = |_| Error::Unreachable("there are over 2^32 distinct keys".into());
                let place = u32::try_from(keys.len()).map_err(too_many)?;
                vacant.insert(place);
                self.keys.push(key);
                Ok(place)
            }
        }
    }
}
