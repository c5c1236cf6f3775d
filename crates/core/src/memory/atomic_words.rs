//! A table's words, for many threads to change at once.
#![allow(unsafe_code)]

use std::fmt;
use std::ops::Deref;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::Buffer;
use super::allocation::Allocation;
use crate::Result;

/// Atomic words, starting on a cache line.
pub struct AtomicWords {
    allocation: Allocation,
    len: usize,
}

impl AtomicWords {
    pub fn copy_of(buffer: &Buffer) -> Result<Self> {
        let words = buffer.words();
        let copy = Self { allocation: Allocation::zeroed(buffer.len() as u64)?, len: words.len() };
        copy.iter()
            .zip(words)
            .for_each(|(atomic, &word)| atomic.store(u64::from_le(word), Relaxed));
        Ok(copy)
    }
}

impl Deref for AtomicWords {
    type Target = [AtomicU64];

    #[inline(always)]
    fn deref(&self) -> &[AtomicU64] {
        // SAFETY: the allocation is aligned, writable and `len` words long, and is reached no other way.
        unsafe { std::slice::from_raw_parts(self.allocation.as_ptr().cast(), self.len) }
    }
}

impl fmt::Debug for AtomicWords {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self[..].fmt(out)
    }
}
