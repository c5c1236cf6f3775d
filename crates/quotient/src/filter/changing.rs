//! Inserting and removing keys.

use bloomlab_core::batch;
use bloomlab_core::cpu::Kernel;
use bloomlab_core::memory::Copies;
use bloomlab_core::{Error, Filter, Insert, Refused, Remove, Result};

use super::{QuotientFilter, USUAL_SHIFT};
use crate::ring::Inserted;

impl QuotientFilter {
    /// Returns whether the hash was new.
    #[inline(always)]
    fn store(&mut self, kernel: Kernel, hash: u64) -> Result<bool> {
        if self.in_use >= self.limit && !self.make_room(hash)? {
            self.side.add(self.value_of(hash), 1);
            return Ok(false);
        }
        let (home, remainder) = self.locate(hash);
        self.ring.blocks.fetch_after(home, USUAL_SHIFT);
        self.ring.blocks.fetch_after(home, 64);
        let inserted = self.ring.insert(kernel, home, remainder);
        match inserted {
            Inserted::Declined => self.side.add(self.value_of(hash), 1),
            _ => self.in_use += 1,
        }
        Ok(inserted == Inserted::First)
    }

    /// Returns whether there is a slot to spare. A key that is held already needs none.
    #[cold]
    fn make_room(&mut self, hash: u64) -> Result<bool> {
        self.check_before_change()?;
        let can_double = self.doubled() < self.design.doublings;
        if self.in_use >= self.limit && !can_double && self.contains_hash(hash) {
            return Ok(false);
        }
        if self.in_use >= self.limit {
            self.double()?;
        }
        Ok(true)
    }

    #[cold]
    fn check_before_change(&mut self) -> Result<()> {
        self.ensure_sound().map(|()| self.limit = self.design.limit_after(self.doubled()))
    }

    #[inline(always)]
    fn take_out(&mut self, kernel: Kernel, hash: u64) -> bool {
        if self.limit == 0 && self.check_before_change().is_err() {
            return false;
        }
        if !self.side.is_empty() && self.side.take_one(self.value_of(hash)) {
            return true;
        }
        let (home, remainder) = self.locate(hash);
        self.ring.blocks.fetch_after(home, USUAL_SHIFT);
        let found = self.ring.remove(kernel, home, remainder);
        self.in_use -= u64::from(found);
        found
    }
}

impl Insert for QuotientFilter {
    type Error = Error;

    #[inline]
    fn insert_hash(&mut self, hash: u64) -> Result<()> {
        self.insert_new_hash(hash).map(drop)
    }

    #[inline]
    fn insert_new_hash(&mut self, hash: u64) -> Result<bool> {
        self.kernel.run_knowing(
            #[inline(always)]
            move |kernel| self.store(kernel, hash),
        )
    }

    #[inline(always)]
    fn fetch(&self, hash: u64) {
        self.prefetching().1(hash);
    }

    fn clear(&mut self) {
        self.ring.blocks.buffer.fill(0);
        (self.side, self.in_use) = (Copies::default(), 0);
    }

    fn slots_in_use(&self) -> Option<u64> {
        Some(self.in_use)
    }

    fn insert_hashes(&mut self, hashes: &[u64]) -> Result<(), Refused> {
        let (distance, fetch) = self.prefetching();
        self.kernel.run_knowing(
            #[inline(always)]
            |kernel| {
                batch::try_each(
                    hashes,
                    distance,
                    fetch,
                    #[inline(always)]
                    |_, hash| self.store(kernel, hash).map(drop),
                )
            },
        )
    }
}

impl Remove for QuotientFilter {
    fn remove_hash(&mut self, hash: u64) -> bool {
        self.kernel.run_knowing(
            #[inline(always)]
            move |kernel| self.take_out(kernel, hash),
        )
    }

    fn remove_hashes(&mut self, hashes: &[u64]) -> usize {
        let ((distance, fetch), mut found) = (self.prefetching(), 0);
        self.kernel.run_knowing(
            #[inline(always)]
            |kernel| {
                batch::each(
                    hashes,
                    distance,
                    fetch,
                    #[inline(always)]
                    |_, hash| found += usize::from(self.take_out(kernel, hash)),
                )
            },
        );
        found
    }
}
