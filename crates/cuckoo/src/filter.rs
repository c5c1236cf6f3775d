//! The filter and its byte form, which is the packed table.

use std::collections::HashSet;
use std::io::{self, Write};

use bloomlab_core::batch::{self, LOOKAHEAD};
use bloomlab_core::cpu::Kernel;
use bloomlab_core::design::with_hash_floor;
use bloomlab_core::format::Payload;
use bloomlab_core::memory::Buffer;
use bloomlab_core::{
    Bytes, Designed, Encode, Error, Filter, Insert, Keyed, Refused, Remove, Result,
};

use crate::CuckooDesign;
use crate::layout::{Buckets, Layout, Place, SemiSorted, Windows};

/// How many slots a search for room may look into.
const SEARCH_LIMIT: usize = 32_768;
const SHORT_SEARCH: usize = 512;

/// The cuckoo filter. See the [crate's example](crate).
pub type CuckooSet<K = Bytes> = Keyed<CuckooFilter, K>;

/// The cuckoo filter with semi-sorted buckets: one bit a slot smaller, and slower.
///
/// ```
/// let mut online = bloomlab_cuckoo::SemiSortedSet::with_fpr(1_000, 0.01)?;
/// online.insert("alice")?;
/// assert!(online.remove("alice"));
/// # Ok::<(), bloomlab_core::Error>(())
/// ```
pub type SemiSortedSet<K = Bytes> = Keyed<CuckooFilter<SemiSorted>, K>;

/// The cuckoo filter with overlapping windows: nearly as small as the semi-sorted one, with faster
/// queries. It holds four copies of a key, not eight.
///
/// ```
/// let mut online = bloomlab_cuckoo::WindowedSet::with_fpr(1_000, 0.01)?;
/// online.insert("alice")?;
/// assert!(online.remove("alice"));
/// # Ok::<(), bloomlab_core::Error>(())
/// ```
pub type WindowedSet<K = Bytes> = Keyed<CuckooFilter<Windows>, K>;

/// A cuckoo filter on hashes, with the layout `L`.
#[derive(Clone, Debug, PartialEq)]
pub struct CuckooFilter<L = Buckets> {
    design: CuckooDesign<L>,
    layout: L,
    table: Buffer,
    len: u64,
}

/// A full cell met by the search, with the entry that would come into it.
#[derive(Clone, Copy)]
struct Step {
    place: Place,
    /// The earlier step that it would come from, and what it is there.
    from: Option<(usize, u64)>,
}

impl<L: Layout> CuckooFilter<L> {
    pub(crate) fn build(design: CuckooDesign<L>, hashes: &[u64]) -> Result<Self> {
        let layout = design.layout();
        let mut filter = Self {
            design,
            layout,
            table: Buffer::zeroed(design.shape.cells * layout.cell_bits())?,
            len: 0,
        };
        filter.insert_hashes(hashes)?;
        Ok(filter)
    }

    /// How many copies of keys it holds.
    pub fn len(&self) -> u64 {
        self.len
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Stores a key whose places are all full, by the shortest chain of moves.
    ///
    /// Nothing moves until a whole chain is found, so failing loses nothing. Being shortest, the
    /// chain never passes through a cell twice.
    fn make_room(&mut self, hash: u64) -> bool {
        let layout = self.layout;
        // One move is nearly always enough, and needs no record of the search.
        for (cell, own) in layout.places(hash) {
            let has_room = |&(_, (other, _)): &(u64, Place)| {
                layout.entries(&self.table, other).fold(false, |any, entry| any | (entry == 0))
            };
            let moves = |entry| {
                layout.other_places((cell, entry)).into_iter().map(move |place| (entry, place))
            };
            let found = layout.entries(&self.table, cell).flat_map(moves).find(has_room);
            if let Some((leaving, (other, arriving))) = found {
                return layout.replace(&mut self.table, other, 0, arriving)
                    & layout.replace(&mut self.table, cell, leaving, own);
            }
        }
        let mut steps = Vec::with_capacity(64);
        steps.extend(layout.places(hash).into_iter().map(|place| Step { place, from: None }));
        let (mut next, mut met) = (0, HashSet::new());
        while next < steps.len()
            && steps.len() * (self.design.shape.cell_slots as usize) < SEARCH_LIMIT
        {
            let Step { place: (cell, _), from } = steps[next];
            let (first_new, came_from) =
                (steps.len(), from.map(|(earlier, _)| steps[earlier].place.0));
            for entry in layout.entries(&self.table, cell) {
                let places = layout
                    .other_places((cell, entry))
                    .into_iter()
                    .filter(|place| place.0 != cell && Some(place.0) != came_from);
                steps.extend(places.map(|place| Step { place, from: Some((next, entry)) }));
            }
            // Remembering cells costs more than a short search does, and keeps a long one from circling.
            if first_new > SHORT_SEARCH {
                let new = steps.split_off(first_new);
                steps.extend(new.into_iter().filter(|step| met.insert(step.place.0)));
            }
            // All the new cells are asked for before any is waited on.
            steps[first_new..].iter().for_each(|step| {
                self.table.prefetcher().fetch_bit(step.place.0 * layout.cell_bits())
            });
            for mut step in steps[first_new..].iter().copied() {
                if layout.replace(&mut self.table, step.place.0, 0, step.place.1) {
                    while let Some((earlier, leaving)) = step.from {
                        step = steps[earlier];
                        layout.replace(&mut self.table, step.place.0, leaving, step.place.1);
                    }
                    return true;
                }
            }
            next += 1;
        }
        false
    }

    #[cold]
    fn refusal(&self, hash: u64) -> Error {
        let only_copies =
            |(cell, own)| self.layout.entries(&self.table, cell).all(|entry| entry == own);
        Error::Full(if self.layout.places(hash).into_iter().all(only_copies) {
            "this key's places hold nothing but copies of it; insert each key once".into()
        } else {
            format!(
                "no room for a key with {} of {} slots in use; build a larger one",
                self.len,
                self.design.total_slots()
            )
        })
    }

    /// How far ahead to prefetch, and how.
    #[inline(always)]
    fn prefetching(&self) -> (usize, impl Fn(u64) + use<L>) {
        let (layout, table) = (self.layout, self.table.prefetcher());
        let fetch = move |hash| {
            layout
                .places(hash)
                .into_iter()
                .for_each(|(cell, _)| table.fetch_bit(cell * layout.cell_bits()))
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
        self.table.bits()
    }

    /// Keys with the same places make the same hashes pass, so each counts for its part of them.
    fn implied_fpr(&self) -> f64 {
        let copies = |(cell, wanted): Place| {
            self.layout.entries(&self.table, cell).filter(|&entry| entry == wanted).count()
        };
        let share = |place: Place| {
            let others = || self.layout.other_places(place).into_iter();
            let alike =
                copies(place) + others().filter(|&other| other != place).map(copies).sum::<usize>();
            self.layout.share_of_hashes([place.0, others().next().unwrap_or(place).0])
                / alike as f64
        };
        with_hash_floor(
            self.all_entries().map(share).fold(0.0, |sum, share| sum + share),
            self.len as f64,
        )
    }

    fn estimated_keys(&self) -> f64 {
        self.len as f64
    }

    fn fill(&self) -> f64 {
        self.len as f64 / self.design.total_slots() as f64
    }
}

impl<L: Layout> Insert for CuckooFilter<L> {
    type Error = Error;

    #[inline(always)]
    fn insert_hash(&mut self, hash: u64) -> Result<()> {
        if !self.layout.store(&mut self.table, hash) && !self.make_room(hash) {
            return Err(self.refusal(hash));
        }
        self.len += 1;
        Ok(())
    }

    fn insert_hashes(&mut self, hashes: &[u64]) -> Result<(), Refused> {
        let (distance, fetch) = self.prefetching();
        Kernel::active().run(
            #[inline(always)]
            || {
                batch::try_each(
                    hashes,
                    distance,
                    fetch,
                    #[inline(always)]
                    |_, hash| self.insert_hash(hash),
                )
            },
        )
    }
}

impl<L: Layout> Remove for CuckooFilter<L> {
    #[inline(always)]
    fn remove_hash(&mut self, hash: u64) -> bool {
        let layout = self.layout;
        let found = layout
            .places(hash)
            .into_iter()
            .any(|(cell, entry)| layout.replace(&mut self.table, cell, entry, 0));
        self.len -= u64::from(found);
        found
    }

    fn remove_hashes(&mut self, hashes: &[u64]) -> usize {
        let ((distance, fetch), before) = (self.prefetching(), self.len);
        Kernel::active().run(
            #[inline(always)]
            || batch::each(hashes, distance, fetch, |_, hash| _ = self.remove_hash(hash)),
        );
        (before - self.len) as usize
    }
}

impl<L: Layout> Designed for CuckooFilter<L> {
    type Design = CuckooDesign<L>;

    fn design(&self) -> &CuckooDesign<L> {
        &self.design
    }
}

impl<L: Layout> Encode for CuckooFilter<L> {
    fn write_payload(&self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(&self.table)
    }

    fn read_payload(design: CuckooDesign<L>, payload: &mut Payload) -> Result<Self> {
        let layout = design.layout();
        let table = Buffer::read(design.shape.cells * layout.cell_bits(), payload)?;
        if !(0..design.shape.cells).all(|cell| layout.is_sound(&table, cell)) {
            return Err(Error::damaged("a slot holds what no key could put there"));
        }
        let filter = Self { design, layout, table, len: 0 };
        Ok(Self { len: filter.all_entries().count() as u64, ..filter })
    }
}
