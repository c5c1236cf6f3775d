//! Overlapping windows of two slots in place of buckets (Schmitz, Zentgraf and Rahmann, 2025).
//!
//! Windows share slots, so a table with only four places for a key fills almost as far as one with
//! eight. An entry spends two bits on saying which of the four it is in, so that it can be moved, and
//! a stranger then matches only a key with the very same first window and fingerprint.

use std::hint::select_unpredictable;

use bloomlab_core::bloom::theory::at_least_once;
use bloomlab_core::hashing::{NarrowRange, Range, mix};
use bloomlab_core::memory::Buffer;

use super::addressing::Addressing;
use super::{Layout, Place, Route, Shape};
use crate::theory;

/// Single slots, each `fingerprint << 2 | window << 1 | place in the window`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Windows<R = u64> {
    /// The buckets here are the windows, one fewer than the slots.
    addressing: Addressing<R>,
    /// How many distances there can be between a key's windows.
    distances: R,
    width: u32,
}

impl<R: Range> Windows<R> {
    #[inline(always)]
    fn windows(&self) -> u64 {
        self.addressing.buckets.size()
    }

    /// How far on the second window is. The two never share a slot.
    #[inline(always)]
    fn distance(&self, fingerprint: u64) -> u64 {
        2 + self.distances.reduce(mix(fingerprint))
    }

    #[inline(always)]
    fn wrapped(&self, window: u64) -> u64 {
        window.min(window.wrapping_sub(self.windows()))
    }

    #[inline(always)]
    fn places_from(&self, first: u64, fingerprint: u64) -> [Place; 4] {
        let (second, entry) = (self.wrapped(first + self.distance(fingerprint)), fingerprint << 2);
        [(first, entry), (first + 1, entry | 1), (second, entry | 2), (second + 1, entry | 3)]
    }

    #[inline(always)]
    fn places_of(&self, hash: u64) -> [Place; 4] {
        let (first, fingerprint) = self.addressing.locate(hash);
        self.places_from(first, fingerprint)
    }

    /// The window of an entry. A forged one may name a window past either end.
    #[inline(always)]
    fn window_of(&self, (slot, entry): Place) -> u64 {
        slot.wrapping_sub(entry & 1).min(self.windows() - 1)
    }

    /// The other place in an entry's own window.
    #[inline(always)]
    fn beside(&self, place: Place) -> Place {
        (self.window_of(place) + (!place.1 & 1), place.1 ^ 1)
    }

    /// What a window's two slots hold.
    #[inline(always)]
    fn pair(&self, table: &Buffer, window: u64) -> [u64; 2] {
        let (both, mask) = (table.window(window * u64::from(self.width)), (1 << self.width) - 1);
        [
            both & mask,
            if self.width <= 28 {
                both >> self.width & mask
            } else {
                self.entry(table, window + 1)
            },
        ]
    }

    #[inline(always)]
    fn entry(&self, table: &Buffer, slot: u64) -> u64 {
        table.field(slot * u64::from(self.width), self.width)
    }
}

impl<R: Range> Route for Windows<R> {
    #[inline(always)]
    fn homes(self, hash: u64) -> ([u64; 2], u64) {
        let [(first, entry), _, (second, _), _] = self.places_of(hash);
        ([first, second], entry)
    }

    #[inline(always)]
    fn across(self, place: Place) -> u64 {
        let distance = self.distance(place.1 >> 2);
        let ahead = select_unpredictable(place.1 & 2 == 0, distance, self.windows() - distance);
        self.wrapped(self.window_of(place) + ahead)
    }
}

impl Windows {
    #[inline(always)]
    fn narrow(&self) -> Option<Windows<NarrowRange>> {
        let (addressing, distances) =
            (self.addressing.narrow()?, NarrowRange::new(self.distances)?);
        Some(Windows { addressing, distances, width: self.width })
    }
}

impl Layout for Windows {
    const NAME: &'static str = "cuckoo-windowed";
    const PARAMETERS: &'static [&'static str] = &["slots", "fingerprint"];
    const CELL_SLOTS: &'static [u32] = &[1];
    const LEAST_CELLS: u64 = 6;

    fn new(shape: Shape) -> Self {
        let addressing = Shape { cells: shape.cells - 1, ..shape }.into();
        Self { addressing, distances: shape.cells - 4, width: shape.fingerprint_bits + 2 }
    }

    #[inline(always)]
    fn cell_bits(&self) -> u64 {
        self.width.into()
    }

    fn fpr(&self, keys: u64) -> f64 {
        at_least_once(self.share_of_hashes([0, 0]), keys as f64)
    }

    fn safely_holds(&self, keys: u64) -> bool {
        let (windows, distances) = (self.windows() as f64, self.distances as f64 / 2.0);
        let pairs = windows
            * distances
            * at_least_once(1.0 / distances, self.addressing.fingerprints as f64);
        theory::safely_holds(keys, self.windows() + 1, theory::WINDOWED_LOADS, (pairs, 4))
    }

    #[inline(always)]
    fn route(&self) -> impl Route {
        *self
    }

    #[inline(always)]
    fn narrow_route(&self) -> Option<impl Route> {
        self.narrow()
    }

    #[inline(always)]
    fn places(&self, hash: u64) -> impl IntoIterator<Item = Place, IntoIter: Clone> {
        self.places_of(hash)
    }

    #[inline(always)]
    fn other_places(&self, place: Place) -> impl IntoIterator<Item = Place> {
        let (across, entry) = (self.across(place), place.1 & !1 ^ 2);
        [(across, entry), (across + 1, entry | 1), self.beside(place)]
    }

    #[inline(always)]
    fn entries(&self, table: &Buffer, cell: u64) -> impl Iterator<Item = u64> {
        std::iter::once(self.entry(table, cell))
    }

    #[inline(always)]
    fn replace(&self, table: &mut Buffer, cell: u64, old: u64, new: u64) -> bool {
        let found = self.entry(table, cell) == old;
        if found {
            table.set_field(cell * self.cell_bits(), self.width, new);
        }
        found
    }

    #[inline(always)]
    fn contains(&self, table: &Buffer, hash: u64) -> bool {
        let ([first, second], entry) = self.homes(hash);
        let ([a, b], [c, d]) = (self.pair(table, first), self.pair(table, second));
        (a == entry) | (b == entry | 1) | (c == entry | 2) | (d == entry | 3)
    }

    #[inline(always)]
    fn contains_all(&self, table: &Buffer, hashes: &[u64], answers: &mut [bool]) -> bool {
        let (width, mask) = (self.cell_bits(), (1 << self.width) - 1);
        let (Some(narrow), ..=57) = (self.narrow(), 2 * width) else { return false };
        let locate = move |hash| {
            let [first, _, second, _] = narrow.places_of(hash);
            [first, second].map(|(slot, entry)| (slot * width, entry))
        };
        let holds = move |window: u64, entry: u64| {
            (window & mask == entry) | (window >> width & mask == entry | 1)
        };
        super::by_two_windows(table, 2 * width as u32, hashes, answers, locate, |_| (), holds);
        true
    }

    #[inline(always)]
    fn store_at(&self, table: &mut Buffer, ([first, second], entry): ([u64; 2], u64)) -> bool {
        let ([a, b], [c, d]) = (self.pair(table, first), self.pair(table, second));
        // A window that is wholly empty goes first, so that its neighbours keep their room.
        let room = |a, b| u64::from(a == 0) + u64::from(b == 0);
        let (window, entry, held) = select_unpredictable(
            room(c, d) > room(a, b),
            (second, entry | 2, c),
            (first, entry, a),
        );
        let (is_later, has_room) = (u64::from(held != 0), room(a, b) + room(c, d) > 0);
        table
            .flip((window + is_later) * self.cell_bits(), (entry | is_later) * u64::from(has_room));
        has_room
    }

    #[inline(always)]
    fn push_out(&self, table: &mut Buffer, lost: Place, window: u64, random: u64) -> (Place, u64) {
        let beside = self.beside(lost);
        if self.replace(table, beside.0, 0, beside.1) {
            return (beside, 0);
        }
        let [first, second] = self.pair(table, window);
        let is_later = (first != 0) & ((second == 0) | (random >> 63 == 0));
        let (slot, entry) = (window + u64::from(is_later), lost.1 & !1 ^ 2 | u64::from(is_later));
        let ousted = select_unpredictable(is_later, second, first);
        table.flip(slot * self.cell_bits(), ousted ^ entry);
        ((slot, entry), ousted)
    }

    fn share_of_hashes(&self, _cells: [u64; 2]) -> f64 {
        1.0 / (self.windows() as f64 * self.addressing.fingerprints as f64)
    }
}
