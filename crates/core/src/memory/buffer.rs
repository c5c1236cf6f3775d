//! The bytes of a table, and how they are read, written and prefetched.
#![allow(unsafe_code)]

use std::fmt;
use std::ops::{Deref, DerefMut};

use super::allocation::Allocation;
use super::{CACHED_BYTES, whole_words};
use crate::hashing::reduce;
use crate::{Result, cpu};

/// Spare bytes after the end, so that a word can be read from any byte of the buffer.
pub(crate) const TAIL: usize = 8;

/// Starts loading an item of a slice. Any index will do.
#[inline(always)]
pub fn fetch_item<T>(items: &[T], index: usize) {
    cpu::prefetch(items.as_ptr().wrapping_add(index).cast());
}

/// A word's little-endian bytes, which may lie at any address.
pub type Word = [u8; 8];

/// Whole 64-bit words of bytes. They start on a cache line, unless they are lent and so never change.
pub struct Buffer {
    allocation: Allocation,
    len: usize,
    /// The last byte at which a whole word lies in the allocation. It is `len` if there is a `TAIL`.
    last_word: usize,
}

impl Buffer {
    /// Room for `bits` bits, all zero.
    pub fn zeroed(bits: u64) -> Result<Self> {
        let bytes = whole_words(bits) / 8;
        let allocation = Allocation::zeroed(bytes + TAIL as u64)?;
        Ok(Self { allocation, len: bytes as usize, last_word: bytes as usize })
    }

    /// # Safety
    /// The allocation must be `len + TAIL` long, and `len` whole words.
    #[cfg(feature = "mapping")]
    pub(super) unsafe fn within(allocation: Allocation, len: usize) -> Self {
        Self { allocation, len, last_word: len }
    }

    /// The first `len` of these bytes, which stay the caller's. They are one word or more.
    ///
    /// # Safety
    /// It must not outlive the bytes, and none of its `&mut` methods may be called.
    #[inline]
    pub(crate) unsafe fn lent(bytes: &[u8], len: usize) -> Self {
        assert!((TAIL..=bytes.len()).contains(&len) && len.is_multiple_of(8));
        // SAFETY: the caller vouches for both.
        let allocation = unsafe { Allocation::lent(bytes) };
        Self { allocation, len, last_word: len.min(bytes.len() - TAIL) }
    }

    /// The size in bits.
    pub fn bits(&self) -> u64 {
        self.len as u64 * 8
    }

    /// The words.
    #[inline(always)]
    pub fn words(&self) -> &[Word] {
        self.as_chunks().0
    }

    /// The words as numbers in the machine's byte order, for work that ignores it, such as counting.
    #[inline(always)]
    pub fn native_words(&self) -> impl Iterator<Item = u64> + Clone {
        self.words().iter().map(|&word| u64::from_ne_bytes(word))
    }

    /// [`native_words`](Self::native_words), to change.
    #[inline(always)]
    pub fn words_mut(&mut self) -> &mut [u64] {
        // SAFETY: bytes that may change start on a cache line, are whole words, and any are a word.
        unsafe { std::slice::from_raw_parts_mut(self.as_mut_ptr().cast(), self.len / 8) }
    }

    /// How many bits `marks` leaves set, over the union of each word with the other buffer's.
    #[inline(always)]
    pub(super) fn count_in_either(&self, other: &Self, marks: impl Fn(u64) -> u64) -> u64 {
        let unions =
            self.native_words().zip(other.native_words()).map(|(ours, theirs)| ours | theirs);
        cpu::Kernel::active().run(
            #[inline(always)]
            || unions.map(|word| u64::from(marks(word).count_ones())).sum(),
        )
    }

    /// The chunk of `N` bytes that a hash is [`reduce`]d to. The check is the same for every hash, so
    /// a loop makes it once.
    #[inline(always)]
    pub(crate) fn chunk_of<const N: usize>(&self, hash: u64) -> &[u8; N] {
        let chunks = self.as_chunks().0;
        assert!(!chunks.is_empty());
        // SAFETY: `reduce` gives less than a range that is not empty.
        unsafe { chunks.get_unchecked(reduce(hash, chunks.len() as u64) as usize) }
    }

    /// [`chunk_of`](Self::chunk_of), to change.
    #[inline(always)]
    pub(crate) fn chunk_of_mut<const N: usize>(&mut self, hash: u64) -> &mut [u8; N] {
        let chunks = self.as_chunks_mut().0;
        assert!(!chunks.is_empty());
        // SAFETY: as in `chunk_of`.
        unsafe { chunks.get_unchecked_mut(reduce(hash, chunks.len() as u64) as usize) }
    }

    /// The little-endian word that starts at any byte. What bytes past the end read as is unspecified.
    #[inline(always)]
    pub fn word_at(&self, byte: usize) -> u64 {
        assert!(byte <= self.last_word);
        // SAFETY: all eight bytes are then in the allocation.
        u64::from_le(unsafe { self.allocation.as_ptr().add(byte).cast::<u64>().read_unaligned() })
    }

    /// [`word_at`](Self::word_at), for a [bare table](crate::format::Payload::bare_table) too.
    #[inline(always)]
    pub fn bare_word_at(&self, byte: usize) -> u64 {
        if byte <= self.last_word {
            return self.word_at(byte);
        }
        std::hint::cold_path();
        assert!(byte <= self.len);
        self.word_at(self.last_word).unbounded_shr(8 * (byte - self.last_word) as u32)
    }

    /// Replaces what [`word_at`](Self::word_at) reads.
    #[inline(always)]
    pub fn set_word_at(&mut self, byte: usize, word: u64) {
        assert!(byte <= self.last_word);
        // SAFETY: as in `word_at`.
        unsafe {
            let place = self.allocation.as_mut_ptr().add(byte);
            place.cast::<u64>().write_unaligned(word.to_le());
        }
    }

    /// The bits from this one on, lowest first: 57 of them or more.
    #[inline(always)]
    pub fn window(&self, bit: u64) -> u64 {
        self.word_at((bit / 8) as usize) >> (bit % 8)
    }

    /// The number in `width` bits, at most 57, from this bit on.
    #[inline(always)]
    pub fn field(&self, bit: u64, width: u32) -> u64 {
        self.window(bit) & ((1 << width) - 1)
    }

    /// Replaces what [`field`](Self::field) reads by a value that fits.
    #[inline(always)]
    pub fn set_field(&mut self, bit: u64, width: u32, value: u64) {
        debug_assert!(value >> width == 0);
        let (byte, shift) = ((bit / 8) as usize, bit % 8);
        self.set_word_at(
            byte,
            self.word_at(byte) & !(((1 << width) - 1) << shift) | value << shift,
        );
    }

    /// Flips these bits of the [`window`](Self::window) from this bit on.
    #[inline(always)]
    pub fn flip(&mut self, bit: u64, bits: u64) {
        let byte = (bit / 8) as usize;
        self.set_word_at(byte, self.word_at(byte) ^ bits << (bit % 8));
    }

    /// The last offset from [`as_word_ptr`](Self::as_word_ptr) at which a word may be read.
    #[inline(always)]
    pub(super) fn last_word(&self) -> u64 {
        self.last_word as u64
    }

    /// The start of the whole allocation.
    #[inline(always)]
    pub(super) fn as_word_ptr(&self) -> *const u8 {
        self.allocation.as_ptr()
    }

    /// A handle for prefetching, which does not borrow the buffer.
    #[inline(always)]
    pub fn prefetcher(&self) -> Prefetcher {
        Prefetcher { base: self.as_ptr(), len: self.len }
    }
}

impl Deref for Buffer {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        // SAFETY: the allocation is at least `len` long.
        unsafe { std::slice::from_raw_parts(self.allocation.as_ptr(), self.len) }
    }
}

impl DerefMut for Buffer {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: as in `deref`.
        unsafe { std::slice::from_raw_parts_mut(self.allocation.as_mut_ptr(), self.len) }
    }
}

impl Clone for Buffer {
    fn clone(&self) -> Self {
        let mut copy = Self::zeroed(self.bits()).expect("memory for a copy of the filter");
        copy.copy_from_slice(self);
        copy
    }
}

impl PartialEq for Buffer {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl fmt::Debug for Buffer {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} bytes", self.len)
    }
}

/// Prefetches from a [`Buffer`], even while that is borrowed for writing.
#[derive(Clone, Copy, Debug)]
pub struct Prefetcher {
    base: *const u8,
    len: usize,
}

impl Prefetcher {
    /// Whether the buffer is too large for a core's own cache. If not, prefetching only costs time.
    #[inline(always)]
    pub fn pays(self) -> bool {
        self.len > CACHED_BYTES
    }

    /// [`pays`](Self::pays), where prefetching means working out a key's places twice.
    #[inline(always)]
    pub fn pays_twice_the_work(self) -> bool {
        self.len > 1536 << 10
    }

    /// Starts loading the cache line that holds this bit.
    #[inline(always)]
    pub fn fetch_bit(self, bit: u64) {
        cpu::prefetch(self.base.wrapping_add((bit / 8) as usize));
    }

    /// Starts loading the [window](Buffer::window) from this bit on, which may lie in two lines.
    #[inline(always)]
    pub fn fetch_window(self, bit: u64) {
        let first = self.base.wrapping_add((bit / 8) as usize);
        cpu::prefetch(first);
        cpu::prefetch(first.wrapping_add(7));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Error;

    #[test]
    fn buffers_and_their_copies_start_on_a_cache_line() {
        for bits in [0, 1, 512, 100_000, 1 << 26, 1 << 28] {
            let buffer = Buffer::zeroed(bits).unwrap();
            assert!(buffer.native_words().all(|word| word == 0) && buffer.word_at(buffer.len) == 0);
            assert_eq!(buffer.bits(), whole_words(bits));
            assert!(buffer.as_ptr().addr().is_multiple_of(64));
            assert!(buffer.clone().as_ptr().addr().is_multiple_of(64));
        }
    }

    #[test]
    fn too_much_memory_is_an_error() {
        for bits in [1 << 60, u64::MAX] {
            assert!(matches!(Buffer::zeroed(bits), Err(Error::OutOfMemory { .. })));
        }
    }
}
