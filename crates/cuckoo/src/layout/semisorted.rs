//! Semi-sorted buckets. The order of a bucket's four fingerprints does not matter, so they are
//! sorted, and their top four bits, of which only 3,876 sorted sets exist, are coded in 12 and not 16.

use std::hint::select_unpredictable;

use bloomlab_core::memory::Buffer;

use super::addressing::Addressing;
use super::{Layout, Place, Route, Shape};

const CODE_BITS: u32 = 12;

/// What each of four ascending nibbles adds to their rank in the combinatorial number system.
const RANKS: [[u16; 16]; 4] = {
    let (mut table, mut nibble) = ([[0; 16]; 4], 0);
    while nibble < 16 {
        let (it, at) = (nibble as u32, nibble as usize);
        table[0][at] = nibble;
        table[1][at] = ((it + 1) * it / 2) as u16;
        table[2][at] = ((it + 2) * (it + 1) * it / 6) as u16;
        table[3][at] = ((it + 3) * (it + 2) * (it + 1) * it / 24) as u16;
        nibble += 1;
    }
    table
};

#[inline(always)]
const fn code_of([a, b, c, d]: [u64; 4]) -> u64 {
    let [of_a, of_b, of_c, of_d] = &RANKS;
    (of_a[a as usize % 16] + of_b[b as usize % 16] + of_c[c as usize % 16] + of_d[d as usize % 16])
        as u64
}

/// The four nibbles of each code, lowest first.
static NIBBLES: [u16; 1 << CODE_BITS] = {
    let (mut table, mut packed) = ([0; 1 << CODE_BITS], 0u64);
    while packed < 1 << 16 {
        let nibbles = [packed & 15, packed >> 4 & 15, packed >> 8 & 15, packed >> 12];
        if nibbles[0] <= nibbles[1] && nibbles[1] <= nibbles[2] && nibbles[2] <= nibbles[3] {
            table[code_of(nibbles) as usize] = packed as u16;
        }
        packed += 1;
    }
    table
};

/// Buckets of four that save one bit a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SemiSorted {
    addressing: Addressing,
    /// The bits of a fingerprint below its top four.
    low_width: u32,
    /// The lowest bit of each slot's low part, if a bucket fits one window and a nibble fits such a part.
    lanes: Option<u64>,
}

/// A bucket's window, with its code spelled out as nibbles.
#[inline(always)]
fn decoded(window: u64) -> u64 {
    window >> CODE_BITS << 16 | u64::from(NIBBLES[window as usize % NIBBLES.len()])
}

/// It is kept out of line, where the compiler cannot turn it into slow gather instructions.
#[inline(never)]
fn decode_all(windows: &mut [u64]) {
    windows.iter_mut().for_each(|window| *window = decoded(*window));
}

impl SemiSorted {
    #[inline(always)]
    fn low_bit(&self, cell: u64, slot: usize) -> u64 {
        cell * self.cell_bits() + u64::from(CODE_BITS + slot as u32 * self.low_width)
    }

    #[inline(always)]
    fn read(&self, table: &Buffer, cell: u64) -> [u64; 4] {
        let (bucket, width) = (decoded(table.window(cell * self.cell_bits())), self.low_width);
        let lows = match self.lanes {
            Some(_) => [0, 1, 2, 3].map(|slot| bucket >> 16 >> (slot * width) & ((1 << width) - 1)),
            None => [0, 1, 2, 3].map(|slot| table.field(self.low_bit(cell, slot), width)),
        };
        [0, 1, 2, 3].map(|slot| (bucket >> (4 * slot) & 15) << width | lows[slot])
    }

    /// Whether a decoded bucket holds a fingerprint. Its nibbles are spread to lie over their low parts.
    #[inline(always)]
    fn holds(&self, lanes: u64, bucket: u64, fingerprint: u64) -> bool {
        let (width, evens) = (self.low_width, 15 | 15 << (2 * self.low_width));
        let halves = bucket & 0xff | (bucket >> 8 & 0xff) << (2 * width);
        let tops = halves & evens | (halves >> 4 & evens) << width;
        let difference = tops ^ ((fingerprint >> width) * lanes)
            | bucket >> 16 ^ ((fingerprint & !(u64::MAX << width)) * lanes);
        difference.wrapping_sub(lanes) & !difference & lanes << (width - 1) != 0
    }

    #[inline(always)]
    fn write(&self, table: &mut Buffer, cell: u64, mut entries: [u64; 4]) {
        for (low, high) in [(0, 1), (2, 3), (0, 2), (1, 3), (1, 2)] {
            (entries[low], entries[high]) =
                (entries[low].min(entries[high]), entries[low].max(entries[high]));
        }
        let (first, code) =
            (cell * self.cell_bits(), code_of(entries.map(|it| it >> self.low_width)));
        let lows = entries.map(|entry| entry & ((1 << self.low_width) - 1));
        if self.lanes.is_some() {
            let lows = lows.into_iter().rev().fold(0, |later, low| later << self.low_width | low);
            return table.set_field(first, self.cell_bits() as u32, lows << CODE_BITS | code);
        }
        table.set_field(first, CODE_BITS, code);
        (0..4)
            .for_each(|slot| table.set_field(self.low_bit(cell, slot), self.low_width, lows[slot]));
    }
}

impl Layout for SemiSorted {
    const NAME: &'static str = "cuckoo-semisorted";
    const PARAMETERS: &'static [&'static str] = &["buckets", "fingerprint"];
    const CELL_SLOTS: &'static [u32] = &[4];
    const LEAST_CELLS: u64 = 1;

    fn new(shape: Shape) -> Self {
        let low_width = shape.fingerprint_bits - 4;
        let lanes =
            (4..=11).contains(&low_width).then(|| (0..4).map(|slot| 1 << (slot * low_width)).sum());
        Self { addressing: shape.into(), low_width, lanes }
    }

    #[inline(always)]
    fn cell_bits(&self) -> u64 {
        (CODE_BITS + 4 * self.low_width).into()
    }

    fn fpr(&self, keys: u64) -> f64 {
        self.addressing.fpr(keys)
    }

    fn safely_holds(&self, keys: u64) -> bool {
        self.addressing.safely_holds(4, keys)
    }

    #[inline(always)]
    fn route(&self) -> impl Route {
        self.addressing
    }

    #[inline(always)]
    fn narrow_route(&self) -> Option<impl Route> {
        self.addressing.narrow()
    }

    #[inline(always)]
    fn places(&self, hash: u64) -> impl IntoIterator<Item = Place, IntoIter: Clone> {
        self.addressing.places(hash)
    }

    #[inline(always)]
    fn other_places(&self, (bucket, fingerprint): Place) -> impl IntoIterator<Item = Place> {
        [(self.addressing.other_bucket(bucket, fingerprint), fingerprint)]
    }

    #[inline(always)]
    fn entries(&self, table: &Buffer, cell: u64) -> impl Iterator<Item = u64> {
        self.read(table, cell).into_iter()
    }

    #[inline(always)]
    fn replace(&self, table: &mut Buffer, cell: u64, old: u64, new: u64) -> bool {
        let mut entries = self.read(table, cell);
        let Some(slot) = entries.iter().position(|&entry| entry == old) else { return false };
        entries[slot] = new;
        self.write(table, cell, entries);
        true
    }

    #[inline(always)]
    fn contains(&self, table: &Buffer, hash: u64) -> bool {
        let [(first, fingerprint), (second, _)] = self.addressing.places(hash);
        if let Some(lanes) = self.lanes {
            let [first, second] =
                [first, second].map(|cell| decoded(table.window(cell * self.cell_bits())));
            return self.holds(lanes, first, fingerprint) | self.holds(lanes, second, fingerprint);
        }
        [first, second].iter().any(|&cell| self.read(table, cell).contains(&fingerprint))
    }

    #[inline(always)]
    fn contains_all(&self, table: &Buffer, hashes: &[u64], answers: &mut [bool]) -> bool {
        let (Some(addressing), Some(lanes), layout) = (self.addressing.narrow(), self.lanes, *self)
        else {
            return false;
        };
        let locate =
            move |hash| addressing.places(hash).map(|(cell, it)| (cell * layout.cell_bits(), it));
        let holds = move |bucket, fingerprint| layout.holds(lanes, bucket, fingerprint);
        super::by_two_windows(
            table,
            self.cell_bits() as u32,
            hashes,
            answers,
            locate,
            decode_all,
            holds,
        );
        true
    }

    /// The emptier bucket takes the key, which puts off the first moves.
    #[inline(always)]
    fn store_at(
        &self,
        table: &mut Buffer,
        ([first, second], fingerprint): ([u64; 2], u64),
    ) -> bool {
        // Empty slots sort first. This is above zero just if there is one, and roughly counts them.
        let empties = |cell: u64| {
            let nibbles = NIBBLES[table.field(cell * self.cell_bits(), CODE_BITS) as usize];
            let first_low = table.field(self.low_bit(cell, 0), self.low_width);
            select_unpredictable(first_low == 0, nibbles.trailing_zeros() / 4, 0)
        };
        let cell = select_unpredictable(empties(second) > empties(first), second, first);
        let mut entries = self.read(table, cell);
        let has_room = entries[0] == 0;
        entries[0] = select_unpredictable(has_room, fingerprint, entries[0]);
        self.write(table, cell, entries);
        has_room
    }

    #[inline(always)]
    fn push_out(
        &self,
        table: &mut Buffer,
        (_, entry): Place,
        cell: u64,
        random: u64,
    ) -> (Place, u64) {
        let mut entries = self.read(table, cell);
        let slot = select_unpredictable(entries[0] == 0, 0, (random >> 62) as usize);
        let ousted = std::mem::replace(&mut entries[slot], entry);
        self.write(table, cell, entries);
        ((cell, entry), ousted)
    }

    fn share_of_hashes(&self, cells: [u64; 2]) -> f64 {
        self.addressing.share_of_hashes(cells)
    }
}
