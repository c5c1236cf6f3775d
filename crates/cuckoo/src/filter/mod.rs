//! The filter and its byte form.

mod room;
mod walks;

use std::io;

use bloomlab_core::batch::{self, Feed, LOOKAHEAD};
use bloomlab_core::cpu::Kernel;
use bloomlab_core::design::with_hash_floor;
use bloomlab_core::format::{Payload, Sink};
use bloomlab_core::memory::{Buffer, Copies};
use bloomlab_core::{
    Bytes, Count, Designed, Encode, Error, Filter, InPlace, Insert, Keyed, Refused, Remove, Result,
};

use self::walks::Walks;
use crate::CuckooDesign;
use crate::layout::{Buckets, Layout, Place, SemiSorted, Windows};

/// The cuckoo filter.
///
/// ```
/// use bloomlab::prelude::*;
///
/// let mut seen = CuckooSet::with_fpr(1_000, 0.01)?;
/// seen.insert("alice")?;
/// assert!(seen.contains("alice"));
///
/// assert!(seen.remove("alice"));
/// # Ok::<(), bloomlab::Error>(())
/// ```
pub type CuckooSet<K = Bytes> = Keyed<CuckooFilter, K>;

/// The cuckoo filter with semi-sorted buckets: one bit a slot smaller, and slower.
///
/// ```
/// use bloomlab::prelude::*;
///
/// let mut seen = SemiSortedSet::with_fpr(1_000, 0.01)?;
/// seen.insert("alice")?;
/// assert!(seen.contains("alice"));
///
/// assert!(seen.remove("alice"));
/// # Ok::<(), bloomlab::Error>(())
/// ```
pub type SemiSortedSet<K = Bytes> = Keyed<CuckooFilter<SemiSorted>, K>;

/// The cuckoo filter with overlapping windows: nearly as small as the semi-sorted one, with faster
/// queries.
///
/// ```
/// use bloomlab::prelude::*;
///
/// let mut seen = WindowedSet::with_fpr(1_000, 0.01)?;
/// seen.insert("alice")?;
/// assert!(seen.contains("alice"));
///
/// assert!(seen.remove("alice"));
/// # Ok::<(), bloomlab::Error>(())
/// ```
pub type WindowedSet<K = Bytes> = Keyed<CuckooFilter<Windows>, K>;

/// A cuckoo filter on hashes, with the layout `L`.
#[derive(Clone, Debug, PartialEq)]
pub struct CuckooFilter<L = Buckets> {
    design: CuckooDesign<L>,
    layout: L,
    table: Buffer,
    /// Further copies of entries that are in the table.
    side: Copies,
    in_use: u64,
}

impl<L: Layout> CuckooFilter<L> {
    pub(crate) fn build(design: CuckooDesign<L>, hashes: &[u64]) -> Result<Self> {
        let layout = design.layout();
        let mut filter = Self {
            design,
            layout,
            table: Buffer::zeroed(design.shape.cells * layout.cell_bits())?,
            side: Copies::default(),
            in_use: 0,
        };
        filter.insert_hashes(hashes)?;
        Ok(filter)
    }

    /// How many copies of keys it holds.
    pub fn len(&self) -> u64 {
        self.in_use.saturating_add(self.side.total())
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.in_use == 0
    }

    /// Adds more copies of a key that is held: as a count if it can, or else one by one.
    pub(crate) fn add_copies(&mut self, hash: u64, copies: u64) -> Result<()> {
        if self.count_aside(hash, copies) {
            return Ok(());
        }
        (0..copies).try_for_each(|_| self.insert_hash(hash))
    }

    #[inline(always)]
    fn finish_insert(&mut self, hash: u64, stored: bool) -> Result<()> {
        if !stored {
            return self.store_crowded(hash);
        }
        self.in_use += 1;
        Ok(())
    }

    /// How far ahead to prefetch, and how.
    #[inline(always)]
    fn prefetching(&self) -> (usize, impl Fn(u64) + use<L>) {
        let (layout, table) = (self.layout, self.table.prefetcher());
        let fetch = move |hash| {
            layout
                .places(hash)
                .into_iter()
                .for_each(|(cell, _)| table.fetch_window(cell * layout.cell_bits()))
        };
        (if table.pays_twice_the_work() { LOOKAHEAD } else { 0 }, fetch)
    }

    fn all_entries(&self) -> impl Iterator<Item = Place> {
        let in_cell = |cell| self.layout.entries(&self.table, cell).map(move |entry| (cell, entry));
        (0..self.design.shape.cells).flat_map(in_cell).filter(|&(_, entry)| entry != 0)
    }
}

impl<L: Layout> Filter for CuckooFilter<L> {
    #[inline(always)]
    fn contains_hash(&self, hash: u64) -> bool {
        self.layout.contains(&self.table, hash)
    }

    fn contains_hashes(&self, hashes: &[u64], answers: &mut [bool]) {
        assert_eq!(hashes.len(), answers.len(), "one answer for each hash");
        let ((distance, fetch), layout, table) = (self.prefetching(), self.layout, &self.table);
        Kernel::active().run(
            #[inline(always)]
            move || {
                if !layout.contains_all(table, hashes, answers) {
                    batch::each(
                        hashes,
                        distance,
                        fetch,
                        #[inline(always)]
                        |index, hash| answers[index] = layout.contains(table, hash),
                    );
                }
            },
        );
    }

    fn bits(&self) -> u64 {
        self.table.bits() + self.side.bits()
    }

    /// Keys with the same places make the same hashes pass, so each counts for its part of them.
    fn implied_fpr(&self) -> f64 {
        // Every number of copies divides this, so that repeats change nothing, even by rounding.
        const WHOLE: u64 = 720_720;
        let mut parts_by_cells = [0u128; 2];
        for place in self.all_entries() {
            let other = self.layout.other_places(place).into_iter().next().unwrap_or(place);
            let part = WHOLE / self.layout.copies_at(&self.table, place);
            parts_by_cells[usize::from(other.0 != place.0)] += u128::from(part);
        }
        let [in_one, in_two] = parts_by_cells.map(|parts| parts as f64 / WHOLE as f64);
        let share = |cells| self.layout.share_of_hashes(cells);
        with_hash_floor(in_one * share([0, 0]) + in_two * share([0, 1]), in_one + in_two)
    }

    fn estimated_keys(&self) -> f64 {
        self.len() as f64
    }

    fn fill(&self) -> f64 {
        self.in_use as f64 / self.design.total_slots() as f64
    }
}

impl<L: Layout> Insert for CuckooFilter<L> {
    type Error = Error;

    #[inline(always)]
    fn insert_hash(&mut self, hash: u64) -> Result<()> {
        let stored = self.layout.store(&mut self.table, hash);
        self.finish_insert(hash, stored)
    }

    #[inline(always)]
    fn insert_new_hash(&mut self, hash: u64) -> Result<bool> {
        let (new, stored) = self.layout.test_and_store(&mut self.table, hash);
        self.finish_insert(hash, stored).map(|()| new)
    }

    #[inline(always)]
    fn fetch(&self, hash: u64) {
        self.prefetching().1(hash);
    }

    fn clear(&mut self) {
        self.table.fill(0);
        (self.side, self.in_use) = (Copies::default(), 0);
    }

    fn slots_in_use(&self) -> Option<u64> {
        Some(self.in_use)
    }

    fn insert_hashes(&mut self, hashes: &[u64]) -> Result<(), Refused> {
        self.insert_fed(hashes.len(), &batch::ready(hashes))
    }

    fn insert_fed(&mut self, count: usize, feed: Feed) -> Result<(), Refused> {
        let (layout, mut walks) = (self.layout, Walks::new());
        batch::try_chunks(count, feed, |hashes| {
            Kernel::active().run(
                #[inline(always)]
                // Once keys repeat, walks go round in circles.
                || match layout.narrow_route().filter(|_| self.side.is_empty()) {
                    Some(route) => self.insert_chunk(route, hashes, &mut walks),
                    None => self.insert_in_turn(hashes),
                },
            )
        })
    }
}

impl<L: Layout> Remove for CuckooFilter<L> {
    #[inline(always)]
    fn remove_hash(&mut self, hash: u64) -> bool {
        // The copy in the table goes last, since it is what answers queries.
        if !self.side.is_empty()
            && self.name_of_hash(hash).is_some_and(|name| self.side.take_one(name))
        {
            return true;
        }
        let found = self.layout.take_out(&mut self.table, hash);
        self.in_use = self.in_use.saturating_sub(found.into());
        found
    }

    fn remove_hashes(&mut self, hashes: &[u64]) -> usize {
        let ((distance, fetch), mut found) = (self.prefetching(), 0);
        Kernel::active().run(
            #[inline(always)]
            || {
                batch::each(
                    hashes,
                    distance,
                    fetch,
                    #[inline(always)]
                    |_, hash| found += usize::from(self.remove_hash(hash)),
                )
            },
        );
        found
    }
}

impl<L: Layout> Count for CuckooFilter<L> {
    #[inline(always)]
    fn count_hash(&self, hash: u64) -> u64 {
        let in_table = self.layout.copies(&self.table, hash);
        if self.side.is_empty() || in_table == 0 {
            return in_table;
        }
        in_table.saturating_add(self.name_of_hash(hash).map_or(0, |name| self.side.get(name)))
    }

    fn count_hashes(&self, hashes: &[u64], counts: &mut [u64]) {
        assert_eq!(hashes.len(), counts.len(), "one count for each hash");
        let (distance, fetch) = self.prefetching();
        Kernel::active().run(
            #[inline(always)]
            || {
                batch::each(
                    hashes,
                    distance,
                    fetch,
                    #[inline(always)]
                    |index, hash| counts[index] = self.count_hash(hash),
                )
            },
        );
    }
}

impl<L: Layout> Designed for CuckooFilter<L> {
    type Design = CuckooDesign<L>;

    fn design(&self) -> &CuckooDesign<L> {
        &self.design
    }
}

// SAFETY: reading only puts the tables in its fields, and it changes them only through `&mut`.
#[allow(unsafe_code)]
unsafe impl<L: Layout> InPlace for CuckooFilter<L> {}

impl<L: Layout> Encode for CuckooFilter<L> {
    fn write_payload(&self, out: &mut Sink) -> io::Result<()> {
        out.u64(self.in_use)?;
        out.table(&self.table)?;
        self.side.write(out)
    }

    /// Any bits are a table that works, so none are looked at.
    fn read_payload(design: CuckooDesign<L>, payload: &mut Payload) -> Result<Self> {
        let (layout, bits) = (design.layout(), design.shape.cells * design.layout().cell_bits());
        if payload.version() == 1 {
            let (table, side) = (payload.table(bits)?, Copies::default());
            let filter = Self { design, layout, table, side, in_use: 0 };
            return Ok(Self { in_use: filter.all_entries().count() as u64, ..filter });
        }
        let (in_use, table) = (payload.u64()?, payload.table(bits)?);
        if in_use > design.total_slots() {
            return Err(Error::damaged("it has more keys than slots"));
        }
        Ok(Self { design, layout, table, side: Copies::read(payload)?, in_use })
    }
}
