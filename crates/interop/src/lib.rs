//! Other systems' filters, byte for byte: read them, build them, query them and write them.
//!
//! ```
//! use bloomlab_interop::{Foreign, guava::Guava};
//!
//! let mut filter = Guava::create(1_000, 0.01)?;
//! filter.insert(b"alice")?;
//! // What Guava's `BloomFilter.readFrom` takes, with a UTF-8 string funnel.
//! let bytes = filter.to_bytes();
//! assert!(Guava::from_bytes(&bytes)?.contains(b"alice"));
//! # Ok::<(), bloomlab_core::Error>(())
//! ```
//!
//! A key is the bytes that the system hashes, which no format records: UTF-8 for text, and eight
//! little-endian bytes for a 64-bit integer, except in Redis, where a number is its text.
//!
//! These keep their systems' flaws, so use them only to talk to those systems. [`systems`] says which
//! setting really gives a rate.

pub mod bip158;
mod bits;
pub mod guava;
pub mod parquet;
pub mod redis;
pub mod spark;
pub mod systems;

use bloomlab_core::{Error, Result};

/// A filter in another system's format.
pub trait Foreign: std::any::Any + Send + Sync {
    /// Whether the system would say that the key may be present.
    fn contains(&self, key: &[u8]) -> bool;

    /// The bytes that the system reads and writes.
    fn to_bytes(&self) -> Vec<u8>;

    /// Its parameters, in the form of a design.
    fn describe(&self) -> String;

    /// The bits in its tables.
    fn bits(&self) -> u64;

    /// The rate that its contents imply if its hashing were ideal. Double hashing errs more.
    fn implied_fpr(&self) -> f64;

    /// The number of keys, as recorded or as estimated from the contents.
    fn estimated_keys(&self) -> f64;
}

fn malformed(format: &str, fault: &str) -> Error {
    Error::Invalid(format!("this is not a {format} filter: {fault}"))
}

/// The unread part of a file.
struct Input<'a> {
    format: &'static str,
    rest: &'a [u8],
}

impl<'a> Input<'a> {
    fn bytes(&mut self, count: u64) -> Result<&'a [u8]> {
        let taken = usize::try_from(count).ok().and_then(|count| self.rest.split_off(..count));
        taken.ok_or_else(|| malformed(self.format, "it is shorter than its header says"))
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let bytes = self.bytes(N as u64)?;
        Ok(std::array::from_fn(|index| bytes[index]))
    }

    fn require(&self, condition: bool, fault: &str) -> Result<()> {
        if condition { Ok(()) } else { Err(malformed(self.format, fault)) }
    }

    fn finish(&self) -> Result<()> {
        self.require(self.rest.is_empty(), "it is longer than its header says")
    }
}
