//! Filling one filter on several threads.
//!
//! Each further thread fills a table of its own, at full speed and with no lock, and the tables are
//! then joined. Setting bits commutes, so the bytes are those of one thread.

use super::{BitFilter, Layout};
use crate::batch::{self, Feed};
use crate::memory::BitArray;
use crate::{Key, Keyed, Kind, Model, Refused, Result, threads};

impl<D: Layout> BitFilter<D> {
    pub(super) fn build_on(design: &D, hashes: &[u64], threads: usize) -> Result<Self> {
        let mut filter = Self::build(design, &[])?;
        filter.set_on(threads, hashes.len(), &batch::ready(hashes));
        Ok(filter)
    }

    fn set_on(&mut self, threads: usize, count: usize, feed: &(dyn Fn(usize, &mut [u64]) + Sync)) {
        // The further tables take at most four bytes a key, so joining them is a small part of the work.
        let affordable = (32 * count as u64 / self.design.array_bits()) as usize;
        let further = (threads::worth(threads, count) - 1).min(affordable);
        let tables = (0..further).map_while(|_| BitArray::zeroed(self.design.array_bits()).ok());
        let (mut tables, design) = (Vec::from_iter(tables), &self.design);
        let (threads, share) = (tables.len() + 1, count.div_ceil(tables.len() + 1));
        let shares = tables.iter_mut().chain([&mut self.array]).enumerate();
        threads::map(threads, shares, |(): &mut (), (index, table)| {
            let first = index * share;
            let own: Feed = &|start, hashes| feed(first + start, hashes);
            design.set_fed(table, share.min(count - first), own);
        });
        const STRETCH: usize = 1 << 16;
        let stretches = self.array.buffer_mut().words_mut().chunks_mut(STRETCH).enumerate();
        threads::map(threads, stretches, |(): &mut (), (index, words)| {
            for table in &tables {
                let theirs = &table.buffer().words()[index * STRETCH..];
                words
                    .iter_mut()
                    .zip(theirs)
                    .for_each(|(ours, &theirs)| *ours |= u64::from_ne_bytes(theirs));
            }
        });
    }
}

impl<D: Layout + Model, K: Kind> Keyed<BitFilter<D>, K> {
    /// [`insert_batch`](Self::insert_batch) on up to so many threads, with the same result. Meanwhile it
    /// may hold four more bytes for each key.
    pub fn par_insert_batch<Q: Key<Kind = K> + Sync>(
        &mut self,
        keys: &[Q],
        threads: usize,
    ) -> Result<(), Refused> {
        let feed = self.label().hasher.feed(keys);
        self.filter.set_on(threads, keys.len(), &feed);
        self.ledger.stored(&self.filter, keys.len())
    }
}
