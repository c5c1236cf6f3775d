//! Finding room for a key whose places are all full: by moving entries, or by folding copies.

use std::collections::HashSet;

use bloomlab_core::{Error, Filter, Result};

use super::CuckooFilter;
use crate::layout::{Layout, Place};

/// How many slots a search for room may look into.
const SEARCH_LIMIT: usize = 32_768;
const SHORT_SEARCH: usize = 512;
/// The limit once keys are known to repeat, when a fold is nearly always at hand.
const SEARCH_BEFORE_FOLDING: usize = 128;

/// A full cell met by the search, with the entry that would come into it.
#[derive(Clone, Copy)]
struct Step {
    place: Place,
    /// The earlier step that it would come from, and what it is there.
    from: Option<(usize, u64)>,
}

impl<L: Layout> CuckooFilter<L> {
    /// Stores a key whose places are all full. Distinct keys that fit never reach the side table.
    pub(super) fn store_crowded(&mut self, hash: u64) -> Result<()> {
        let repeats = !self.side.is_empty();
        // A forged file may count a key that its table lacks.
        let is_counted = || self.name_of_hash(hash).is_some_and(|name| self.side.get(name) > 0);
        if repeats && self.contains_hash(hash) && is_counted() {
            self.count_aside(hash, 1);
            return Ok(());
        }
        let limit = if repeats { SEARCH_BEFORE_FOLDING } else { SEARCH_LIMIT };
        let moved = self.move_one(hash) || self.search::<false>(hash, limit);
        if !moved && self.contains_hash(hash) && self.count_aside(hash, 1) {
            return Ok(());
        }
        if moved || self.search::<true>(hash, SEARCH_LIMIT) {
            self.in_use += 1;
            return Ok(());
        }
        Err(Error::Full(format!(
            "no room for a key with {} of {} slots in use",
            self.in_use,
            self.design.total_slots()
        )))
    }

    /// Records more copies of a key that is in the table, if it has a name.
    pub(super) fn count_aside(&mut self, hash: u64, copies: u64) -> bool {
        self.name_of_hash(hash).map(|name| self.side.add(name, copies)).is_some()
    }

    pub(super) fn name_of_hash(&self, hash: u64) -> Option<u64> {
        self.name_of(self.layout.places(hash).into_iter().next()?)
    }

    /// The side table's name for an entry, which is the same in each of its places. Only a table of
    /// over 2^30 cells can have an entry with no name, whose copies then stay in their slots.
    fn name_of(&self, place: Place) -> Option<u64> {
        let (cell, entry) = self.layout.other_places(place).into_iter().fold(place, Place::min);
        Some(cell.checked_mul(4 << self.design.shape.fingerprint_bits)? | entry)
    }

    /// One move is nearly always enough, and needs no record of the search.
    fn move_one(&mut self, hash: u64) -> bool {
        let layout = self.layout;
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
        false
    }

    /// Stores a key by the shortest chain of moves that ends in an empty slot, or if `FOLDS`, in one
    /// that holds a spare copy.
    ///
    /// Nothing moves until a whole chain is found, so failing loses nothing. Being shortest, the
    /// chain never passes through a cell twice.
    fn search<const FOLDS: bool>(&mut self, hash: u64, most_slots: usize) -> bool {
        let layout = self.layout;
        let mut steps = Vec::with_capacity(64);
        steps.extend(layout.places(hash).into_iter().map(|place| Step { place, from: None }));
        let (mut next, mut first_new, mut met) = (0, 0, HashSet::new());
        loop {
            for mut step in steps[first_new..].iter().copied() {
                let (cell, entry) = step.place;
                if layout.replace(&mut self.table, cell, 0, entry)
                    || FOLDS && self.fold_for(step.place)
                {
                    while let Some((earlier, leaving)) = step.from {
                        step = steps[earlier];
                        layout.replace(&mut self.table, step.place.0, leaving, step.place.1);
                    }
                    return true;
                }
            }
            first_new = steps.len();
            if next == first_new || first_new * self.design.shape.cell_slots as usize >= most_slots
            {
                return false;
            }
            let Step { place: (cell, _), from } = steps[next];
            let came_from = from.map(|(earlier, _)| steps[earlier].place.0);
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
            next += 1;
        }
    }

    /// Gives an entry the slot of a spare copy in its cell, if there is one, and counts that aside.
    fn fold_for(&mut self, (cell, entry): Place) -> bool {
        let entries = self.layout.entries(&self.table, cell);
        let mut spares =
            entries.filter(|&held| self.layout.copies_at(&self.table, (cell, held)) > 1);
        let found = spares.next().and_then(|spare| Some((spare, self.name_of((cell, spare))?)));
        drop(spares);
        let Some((spare, name)) = found else { return false };
        self.side.add(name, 1);
        self.in_use = self.in_use.saturating_sub(1);
        self.layout.replace(&mut self.table, cell, spare, entry)
    }
}
