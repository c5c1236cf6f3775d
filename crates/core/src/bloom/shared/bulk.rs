//! Large batches, which set bits with plain stores, a region of the table at a time.
//!
//! An atomic `or` costs several times as much. While any such batch is under way, every writer holds
//! the lock of the region that it changes.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Mutex, MutexGuard};

use super::queues::{Queues, Regions};
use super::{Shareable, SharedFilter, locked};
use crate::Result;
use crate::batch::{self, CHUNK, Feed, LOOKAHEAD};
use crate::cpu::{Kernel, prefetch_to_write};

/// A smaller batch does not repay waiting for every stripe.
pub const LEAST_KEYS: usize = 4 * CHUNK;

#[derive(Debug, Default)]
#[repr(align(64))]
struct Lock(Mutex<()>);

#[derive(Debug)]
pub struct RegionLocks {
    regions: Regions,
    batches: AtomicUsize,
    locks: Box<[Lock]>,
}

impl RegionLocks {
    pub fn new(words: usize) -> Self {
        let regions = Regions::of(words);
        let locks = std::iter::repeat_with(Lock::default).take(regions.count).collect();
        Self { regions, batches: AtomicUsize::new(0), locks }
    }

    /// Whether a writer needs them. The answer holds while it keeps the stripe that it asks under.
    #[inline(always)]
    pub fn are_in_use(&self) -> bool {
        self.batches.load(Acquire) > 0
    }

    pub fn lock(&self, word: usize) -> MutexGuard<'_, ()> {
        locked(&self.locks[word >> self.regions.shift].0)
    }
}

impl<D: Shareable> SharedFilter<D> {
    /// Stores fed hashes, and tells the watch of as many new keys as there may have been. If there is
    /// too little memory, it stores none.
    pub(super) fn set_in_bulk(&self, count: usize, feed: Feed) -> Result<()> {
        let (design, regions, mut changed) = (self.design.0, self.locks.regions, 0);
        let mut queues = Queues::new(regions, count.saturating_mul(design.touches(0).count()))?;
        self.locks.batches.fetch_add(1, Relaxed);
        // A writer that has not heard of this batch still holds a stripe.
        self.stripes.iter().for_each(|stripe| drop(locked(&stripe.0)));
        batch::chunks(count, feed, |hashes| {
            for &hash in hashes {
                for touch in design.touches(hash) {
                    let region = design.word_of(touch) >> regions.shift;
                    queues.push(region, touch, |touches| changed += self.set_in_region(touches));
                }
            }
        });
        queues.finish(|touches| changed += self.set_in_region(touches));
        self.locks.batches.fetch_sub(1, Release);
        self.tell(changed.min(count as u64));
        Ok(())
    }

    /// Applies touches that are all in one region, and returns how many set a bit.
    #[inline(never)]
    fn set_in_region(&self, touches: &[u64]) -> u64 {
        let (design, words, mut changed) = (self.design.0, &self.words[..], 0);
        let _region = touches.first().map(|&touch| self.locks.lock(design.word_of(touch)));
        let fetch = move |touch| {
            prefetch_to_write(words.as_ptr().wrapping_add(design.word_of(touch)).cast())
        };
        Kernel::active().run(
            #[inline(always)]
            move || {
                batch::each(
                    touches,
                    2 * LOOKAHEAD,
                    fetch,
                    #[inline(always)]
                    |_, touch| {
                        let mut missing = 0;
                        for (word, mask) in design.masks_of(touch) {
                            let old = words[word].load(Relaxed);
                            words[word].store(old | mask.to_le(), Relaxed);
                            missing |= mask.to_le() & !old;
                        }
                        changed += u64::from(missing != 0);
                    },
                );
                changed
            },
        )
    }
}
