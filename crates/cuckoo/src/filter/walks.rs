//! Inserting a batch: the keys that find room go in at once, and the rest push others out side by side.
//!
//! Each step of one key's walk waits for memory, but the steps of different keys need not wait for each
//! other. If a walk goes on too long, all are undone and the exact search takes over.

use bloomlab_core::batch::{self, CHUNK, LOOKAHEAD};
use bloomlab_core::hashing::{mix, salt};
use bloomlab_core::{Insert, Refused, Remove};

use super::CuckooFilter;
use crate::layout::{Layout, Route};

const MOST_STEPS: usize = 2_000;
const MOST_MEAN_STEPS: usize = 200;

/// Working memory, which the chunks of a batch share.
pub struct Walks {
    /// For each key, its two homes and its entry. For each entry that is on the move, the cell that it has
    /// lost, the next, and the entry.
    columns: [[u64; CHUNK]; 3],
    /// The indexes of the keys whose places were all full.
    crowded: [usize; CHUNK],
    /// Each change: a cell, what it had, and what it has.
    log: Vec<[u64; 3]>,
}

impl Walks {
    #[inline(always)]
    pub fn new() -> Self {
        Self { columns: [[0; CHUNK]; 3], crowded: [0; CHUNK], log: Vec::new() }
    }
}

impl<L: Layout> CuckooFilter<L> {
    #[inline(always)]
    pub(super) fn insert_chunk(
        &mut self,
        route: impl Route,
        hashes: &[u64],
        walks: &mut Walks,
    ) -> Result<(), Refused> {
        let (layout, keys, mut count) = (self.layout, hashes.len().min(CHUNK), 0);
        let ([firsts, seconds, entries], table) = (&mut walks.columns, &mut self.table);
        for (index, &hash) in hashes[..keys].iter().enumerate() {
            ([firsts[index], seconds[index]], entries[index]) = route.homes(hash);
        }
        let (prefetcher, ahead) =
            (table.prefetcher(), if table.prefetcher().pays() { LOOKAHEAD } else { keys });
        let fetch = |cell| prefetcher.fetch_window(cell * layout.cell_bits());
        (0..if ahead < keys { ahead } else { 0 })
            .for_each(|index| [firsts[index], seconds[index]].into_iter().for_each(fetch));
        for index in 0..keys {
            if index + ahead < keys {
                [&*firsts, &*seconds]
                    .map(|cells| cells[(index + ahead) % CHUNK])
                    .into_iter()
                    .for_each(fetch);
            }
            walks.crowded[count % CHUNK] = index;
            count += usize::from(
                !layout.store_at(table, ([firsts[index], seconds[index]], entries[index])),
            );
        }
        self.in_use += (keys - count) as u64;
        if count == 0 || self.walk(route, count, walks) {
            return Ok(());
        }
        self.search_for_each(hashes, &walks.crowded[..count])
    }

    /// Stores each of so many crowded keys, or else changes nothing.
    #[inline(always)]
    fn walk(
        &mut self,
        route: impl Route,
        keys: usize,
        Walks { columns, crowded, log }: &mut Walks,
    ) -> bool {
        let (layout, table, [lost, next, entries]) = (self.layout, &mut self.table, columns);
        for (place, &index) in crowded[..keys].iter().enumerate() {
            (lost[place], entries[place]) = (lost[index], entries[index]);
        }
        log.clear();
        let (mut random, mut moving) = (mix(self.in_use), keys.min(CHUNK));
        for _ in 0..MOST_STEPS {
            if moving == 0 || log.len() > MOST_STEPS + MOST_MEAN_STEPS * keys {
                break;
            }
            (0..moving).for_each(|index| next[index] = route.across((lost[index], entries[index])));
            if table.prefetcher().pays() {
                next[..moving]
                    .iter()
                    .for_each(|cell| table.prefetcher().fetch_window(cell * layout.cell_bits()));
            }
            let logged = log.len();
            log.resize(logged + std::mem::take(&mut moving), [0; 3]);
            for (index, change) in (0..CHUNK).zip(&mut log[logged..]) {
                random = random.wrapping_mul(salt(0)).wrapping_add(1);
                let ((cell, entry), ousted) =
                    layout.push_out(table, (lost[index], entries[index]), next[index], random);
                (*change, lost[moving % CHUNK], entries[moving % CHUNK]) =
                    ([cell, ousted, entry], cell, ousted);
                moving += usize::from(ousted != 0);
            }
        }
        if moving == 0 {
            self.in_use += keys as u64;
        } else {
            log.iter()
                .rev()
                .for_each(|&[cell, old, new]| _ = layout.replace(table, cell, new, old));
        }
        moving == 0
    }

    /// The keys after the first crowded one come out again, since a refusal must keep only those before it.
    #[cold]
    fn search_for_each(&mut self, hashes: &[u64], crowded: &[usize]) -> Result<(), Refused> {
        let later = crowded[0]..hashes.len();
        for index in later.clone().filter(|index| crowded.binary_search(index).is_err()) {
            self.remove_hash(hashes[index]);
        }
        self.insert_in_turn(&hashes[later]).map_err(|refused| refused.after(crowded[0]))
    }

    pub(super) fn insert_in_turn(&mut self, hashes: &[u64]) -> Result<(), Refused> {
        let (distance, fetch) = self.prefetching();
        batch::try_each(hashes, distance, fetch, |_, hash| self.insert_hash(hash))
    }
}
