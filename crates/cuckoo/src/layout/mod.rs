//! The three ways of arranging fingerprints. The search for room and the sizing serve them all.

mod addressing;
mod buckets;
mod semisorted;
mod windows;

use std::fmt::Debug;

use bloomlab_core::memory::Buffer;

pub use buckets::Buckets;
pub use semisorted::SemiSorted;
pub use windows::Windows;

/// A place in the table, and the entry that a key has there.
pub type Place = (u64, u64);

/// The numbers in a design. A cell is a bucket, or in the windowed layout one slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The cells in the table.
    pub cells: u64,
    /// The slots in each.
    pub cell_slots: u32,
    /// The bits of a fingerprint.
    pub fingerprint_bits: u32,
}

impl Shape {
    /// How many fingerprints there are. Zero is not one: it marks an empty slot.
    #[inline(always)]
    pub fn fingerprints(self) -> u64 {
        (1 << self.fingerprint_bits) - 1
    }
}

/// Where entries go. This reads no table, so a loop of it vectorises.
pub trait Route: Copy {
    /// The first cells of a key's two buckets or windows, and its entry in the first.
    fn homes(self, hash: u64) -> ([u64; 2], u64);

    /// The first cell of an entry's other bucket or window.
    fn across(self, place: Place) -> u64;
}

/// An arrangement of fingerprints. An entry is what a slot holds, and is 0 if it is empty.
pub trait Layout: Copy + Debug + PartialEq + Send + Sync + 'static {
    /// The variant's name.
    const NAME: &'static str;
    /// The names of the number of cells, of `slots` if it can be chosen, and of `fingerprint`.
    const PARAMETERS: &'static [&'static str];
    /// The slots that a cell may have, the default first.
    const CELL_SLOTS: &'static [u32];
    /// The fewest cells in a table.
    const LEAST_CELLS: u64;

    /// The layout of this shape.
    fn new(shape: Shape) -> Self;

    /// The bits that a cell takes.
    fn cell_bits(&self) -> u64;

    /// The exact rate, less the hash's floor.
    fn fpr(&self, keys: u64) -> f64;

    /// Whether the table takes this many distinct keys with only a negligible chance of a refusal.
    fn safely_holds(&self, keys: u64) -> bool;

    /// Where its entries go.
    fn route(&self) -> impl Route;

    /// The same route for a loop of vectors, if the table is small enough.
    fn narrow_route(&self) -> Option<impl Route>;

    /// Every place where a key may be.
    fn places(&self, hash: u64) -> impl IntoIterator<Item = Place, IntoIter: Clone>;

    /// The other places of the key whose entry this is.
    fn other_places(&self, place: Place) -> impl IntoIterator<Item = Place>;

    /// A cell's entries, empty slots included.
    fn entries(&self, table: &Buffer, cell: u64) -> impl Iterator<Item = u64>;

    /// Replaces one `old` entry of a cell, if it has one.
    fn replace(&self, table: &mut Buffer, cell: u64, old: u64, new: u64) -> bool;

    /// Whether any of a key's places has its entry.
    fn contains(&self, table: &Buffer, hash: u64) -> bool;

    /// Answers a batch with vectors and returns `true`, if this shape allows.
    fn contains_all(&self, _table: &Buffer, _hashes: &[u64], _answers: &mut [bool]) -> bool {
        false
    }

    /// Stores a key, if one of its places has room.
    #[inline(always)]
    fn store(&self, table: &mut Buffer, hash: u64) -> bool {
        self.store_at(table, self.route().homes(hash))
    }

    /// [`store`](Self::store), given the key's homes.
    fn store_at(&self, table: &mut Buffer, homes: ([u64; 2], u64)) -> bool;

    /// Whether the key tested absent, and then [`store`](Self::store).
    #[inline(always)]
    fn test_and_store(&self, table: &mut Buffer, hash: u64) -> (bool, bool) {
        (!self.contains(table, hash), self.store(table, hash))
    }

    /// Moves an entry that has lost its place to another: into an empty slot, or else by the top bits of
    /// `random`. Returns its new place, and what that slot held.
    fn push_out(&self, table: &mut Buffer, lost: Place, across: u64, random: u64) -> (Place, u64);

    /// Takes out one copy of a key, if there is one.
    #[inline(always)]
    fn take_out(&self, table: &mut Buffer, hash: u64) -> bool {
        take_out_in_turn(self, table, hash)
    }

    /// How many slots hold a key.
    #[inline(always)]
    fn copies(&self, table: &Buffer, hash: u64) -> u64 {
        self.places(hash).into_iter().next().map_or(0, |place| self.copies_at(table, place))
    }

    /// How many slots hold this entry, in this place or in its others.
    #[inline(always)]
    fn copies_at(&self, table: &Buffer, place: Place) -> u64 {
        let copies = |(cell, wanted): Place| {
            self.entries(table, cell).map(|entry| u64::from(entry == wanted)).sum::<u64>()
        };
        let others = self.other_places(place).into_iter().filter(|&other| other != place);
        copies(place) + others.map(copies).sum::<u64>()
    }

    /// The share of all hashes that one key makes pass, given the cells of its places.
    fn share_of_hashes(&self, cells: [u64; 2]) -> f64;
}

#[inline(always)]
fn take_out_in_turn(layout: &impl Layout, table: &mut Buffer, hash: u64) -> bool {
    layout.places(hash).into_iter().any(|(cell, entry)| layout.replace(table, cell, entry, 0))
}

/// Answers a batch from two windows for each key. `locate` gives each one's bit, and what to look for.
/// The windows go through `decode` before they are looked at.
#[inline(always)]
fn by_two_windows(
    table: &Buffer,
    window_bits: u32,
    hashes: &[u64],
    answers: &mut [bool],
    locate: impl Fn(u64) -> [(u64, u64); 2],
    decode: impl Fn(&mut [u64]),
    holds: impl Fn(u64, u64) -> bool,
) {
    const CHUNK: usize = 512;
    let [mut bits, mut wanted, mut windows] = [[[0; CHUNK]; 2]; 3];
    for (hashes, answers) in hashes.chunks(CHUNK).zip(answers.chunks_mut(CHUNK)) {
        let count = hashes.len().min(CHUNK);
        for (index, &hash) in hashes[..count].iter().enumerate() {
            [(bits[0][index], wanted[0][index]), (bits[1][index], wanted[1][index])] = locate(hash);
        }
        for (bits, windows) in bits.iter().zip(&mut windows) {
            table.gather(&bits[..count], window_bits, windows);
            decode(&mut windows[..count]);
        }
        for (index, answer) in answers[..count].iter_mut().enumerate() {
            *answer = holds(windows[0][index], wanted[0][index])
                | holds(windows[1][index], wanted[1][index]);
        }
    }
}
