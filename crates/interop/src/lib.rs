//! Other systems' filters, byte for byte: read them, build them, query them and write them.
//!
//! ```
//! use bloomlab::interop::{Foreign, guava::Guava};
//!
//! let mut filter = Guava::create(1_000, 0.01)?;
//! filter.insert(b"alice")?;
//! // What Guava's `BloomFilter.readFrom` takes, with a UTF-8 string funnel.
//! let bytes = filter.to_bytes();
//! assert!(Guava::from_bytes(&bytes)?.contains(b"alice"));
//! # Ok::<(), bloomlab::Error>(())
//! ```
//!
//! A key is the bytes that the system hashes, which no format records: UTF-8 for text, and eight
//! little-endian bytes for a 64-bit integer, except in Redis, where a number is its text.
//!
//! These keep their systems' flaws, so use them only to talk to those systems. [`systems`] says which
//! setting really gives a rate.

pub mod bip158;
mod bits;
mod digest;
mod double_hashing;
pub mod guava;
mod input;
mod one_array;
pub mod parquet;
pub mod redis;
pub mod row_groups;
pub mod spark;
mod spelling;
pub mod systems;

use std::io::{self, Write};

use bloomlab_core::{Error, KeyList, Refused, Result};
pub use digest::{Digest, Digester};
pub use spelling::Evidence;

const KEYS_AHEAD: usize = 8;

/// A filter in another system's format.
pub trait Foreign: std::any::Any + Send + Sync {
    /// Its hash function.
    fn digester(&self) -> Digester;

    /// Whether the system would say that the key with this digest may be present.
    fn holds(&self, digest: Digest) -> bool;

    /// Adds the key with this digest as the system would, whatever that does to the rate.
    fn store(&mut self, digest: Digest) -> Result<()>;

    /// Starts loading the memory that those two will touch.
    fn fetch(&self, _digest: Digest) {}

    /// [`holds`](Self::holds) for each.
    fn holds_all(&self, digests: &[Digest]) -> Vec<bool> {
        let ask = |(place, &digest)| {
            digests.get(place + KEYS_AHEAD).inspect(|&&coming| self.fetch(coming));
            self.holds(digest)
        };
        digests.iter().enumerate().map(ask).collect()
    }

    /// [`store`](Self::store) for each in order, up to the first refusal.
    fn store_all(&mut self, digests: &[Digest]) -> Result<(), Refused> {
        digests.iter().enumerate().try_for_each(|(accepted, &digest)| {
            digests.get(accepted + KEYS_AHEAD).inspect(|&&coming| self.fetch(coming));
            self.store(digest).map_err(|cause| Refused { accepted, cause })
        })
    }

    /// [`holds`](Self::holds), for a key.
    fn contains(&self, key: &[u8]) -> bool {
        self.holds(self.digester().digest(key))
    }

    /// [`contains`](Self::contains) for each key, taken as the bytes that the list holds.
    fn contains_all(&self, keys: &KeyList) -> Vec<bool> {
        self.holds_all(&self.digester().digests(keys))
    }

    /// [`store`](Self::store), for a key.
    fn insert(&mut self, key: &[u8]) -> Result<()> {
        self.store(self.digester().digest(key))
    }

    /// [`insert`](Self::insert) for each key in order, up to the first refusal.
    fn insert_all(&mut self, keys: &KeyList) -> Result<(), Refused> {
        self.store_all(&self.digester().digests(keys))
    }

    /// Adds the keys of a filter of the same format and size, unless the result would clearly miss
    /// the rate `fpr`. On error nothing changes.
    fn merge(&mut self, _other: &dyn Foreign, _fpr: f64) -> Result<()> {
        Err(Error::Mismatch("only Guava, Spark and Parquet filters merge".into()))
    }

    /// Fails if its contents clearly miss the rate `fpr`.
    fn ensure_rate(&self, fpr: f64) -> Result<()>;

    /// Writes the bytes that the system reads and writes.
    fn write_to(&self, out: &mut dyn Write) -> io::Result<()>;

    /// Those bytes.
    fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.write_to(&mut bytes).expect("a vector takes every write");
        bytes
    }

    /// Its parameters, in the form of a design.
    fn describe(&self) -> String;

    /// The bits in its tables.
    fn bits(&self) -> u64;

    /// The rate that its contents imply if its hashing were ideal. Double hashing errs more.
    fn implied_fpr(&self) -> f64;

    /// The number of keys, as recorded or as estimated from the contents.
    fn estimated_keys(&self) -> f64;
}
