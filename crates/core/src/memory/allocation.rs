//! Getting zeroed memory, on huge pages if it is large, or an error if there is too little.
#![allow(unsafe_code)]

use std::ptr::NonNull;

use crate::{Error, Result};

const CACHE_LINE: usize = 64;
const HUGE_PAGE: usize = 2 << 20;

/// Zeroed working memory for a build, or an error if there is too little.
pub fn zeroed_vec<T: bytemuck::Zeroable>(len: u64) -> Result<Vec<T>> {
    let refused = || Error::OutOfMemory { bytes: len.saturating_mul(size_of::<T>() as u64) };
    let mut items =
        bytemuck::try_zeroed_vec(len.try_into().map_err(|_| refused())?).map_err(|()| refused())?;
    ask_for_huge_pages(&mut items);
    Ok(items)
}

/// A copy in such memory.
pub fn copy_of<T: bytemuck::Zeroable + Copy>(items: &[T]) -> Result<Vec<T>> {
    let mut copy = zeroed_vec(items.len() as u64)?;
    copy.copy_from_slice(items);
    Ok(copy)
}

/// Random probes into a large table otherwise miss the TLB nearly every time, and filling one
/// faults on every small page.
fn ask_for_huge_pages<T>(items: &mut [T]) {
    let (start, bytes) = (items.as_mut_ptr().cast::<u8>(), size_of_val(items));
    let before_first = start.addr().wrapping_neg() % HUGE_PAGE;
    if bytes >= 2 * HUGE_PAGE {
        #[cfg(target_os = "linux")]
        // SAFETY: the range is ours and page-aligned, and this advice leaves its contents alone.
        // If the system declines, the memory works as before.
        unsafe {
            libc::madvise(
                start.add(before_first).cast(),
                bytes - before_first,
                libc::MADV_HUGEPAGE,
            );
        }
        let _ = before_first;
    }
}

/// Bytes that start on a cache line, unless they are lent.
pub struct Allocation {
    start: NonNull<u8>,
    owner: Owner,
}

#[expect(dead_code, reason = "the memory is held only to be freed")]
enum Owner {
    Allocator(Vec<u8>),
    Caller,
    #[cfg(target_os = "linux")]
    System(Pages),
    #[cfg(feature = "mapping")]
    File(std::sync::Arc<memmap2::MmapRaw>),
}

/// Zeroed pages, straight from the system.
#[cfg(target_os = "linux")]
struct Pages(*mut [u8]);

#[cfg(target_os = "linux")]
impl Pages {
    fn new(bytes: usize) -> Option<Self> {
        let (access, kind) =
            (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANON);
        // SAFETY: a new anonymous mapping touches no memory that is in use.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), bytes, access, kind, -1, 0) };
        (start != libc::MAP_FAILED)
            .then(|| Self(std::ptr::slice_from_raw_parts_mut(start.cast(), bytes)))
    }
}

#[cfg(target_os = "linux")]
impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: `new` mapped this range, and its owner is gone.
        unsafe { libc::munmap(self.0.cast(), self.0.len()) };
    }
}

// SAFETY: the pointer leads only to bytes that it owns or only reads, and through `&self` they change only atomically.
unsafe impl Send for Allocation {}
// SAFETY: as above.
unsafe impl Sync for Allocation {}

impl Allocation {
    pub fn zeroed(bytes: u64) -> Result<Self> {
        let alignment = if bytes >= 2 * HUGE_PAGE as u64 { HUGE_PAGE } else { CACHE_LINE };
        // Asking the allocator for the alignment would make it write the zeros, where this way the
        // system supplies them on first use.
        let padded = bytes + alignment as u64;
        let aligned = |all: &mut [u8]| {
            NonNull::from(all.split_at_mut(all.as_ptr().addr().wrapping_neg() % alignment).1).cast()
        };

        // glibc serves up to 32 MiB from memory that was freed, which stays on its small pages.
        #[cfg(target_os = "linux")]
        if alignment == HUGE_PAGE && padded <= 32 << 20 {
            let pages = Pages::new(padded as usize).ok_or(Error::OutOfMemory { bytes: padded })?;
            // SAFETY: the pages are mapped, zeroed and ours alone.
            let all = unsafe { &mut *pages.0 };
            ask_for_huge_pages(all);
            return Ok(Self { start: aligned(all), owner: Owner::System(pages) });
        }
        let mut block = zeroed_vec(padded)?;
        Ok(Self { start: aligned(&mut block), owner: Owner::Allocator(block) })
    }

    /// # Safety
    /// `start` must be on a cache line of these pages, and lead to bytes that nothing else reaches.
    #[cfg(feature = "mapping")]
    pub unsafe fn within(pages: std::sync::Arc<memmap2::MmapRaw>, start: NonNull<u8>) -> Self {
        Self { start, owner: Owner::File(pages) }
    }

    /// # Safety
    /// It must not outlive the bytes, and nothing may write through it.
    #[inline]
    pub unsafe fn lent(bytes: &[u8]) -> Self {
        Self { start: NonNull::from(bytes).cast(), owner: Owner::Caller }
    }

    #[inline(always)]
    pub fn as_ptr(&self) -> *const u8 {
        self.start.as_ptr()
    }

    #[inline(always)]
    pub fn as_mut_ptr(&mut self) -> *mut u8 {
        debug_assert!(!matches!(self.owner, Owner::Caller), "lent bytes are only read");
        self.start.as_ptr()
    }
}
