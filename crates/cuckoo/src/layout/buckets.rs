//! The paper's layout: buckets of packed fingerprints, searched a word at a time.

use std::hint::select_unpredictable;

use bloomlab_core::hashing::reduce;
use bloomlab_core::memory::Buffer;

use super::addressing::Addressing;
use super::{Layout, Place, Route, Shape};

/// Plain buckets of 2, 4 or 8 fingerprints.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Buckets {
    addressing: Addressing,
    slots: u32,
    width: u32,
    bucket_bits: u64,
    /// The bits of as many slots as one unaligned word is sure to cover. It divides the bucket.
    group_bits: u64,
    /// The lowest bit of each slot in a group, and the highest.
    low_bits: u64,
    high_bits: u64,
}

impl Buckets {
    /// Nonzero if a slot of the group at this bit holds the value. The lowest mark is on the first.
    #[inline(always)]
    fn marks(&self, table: &Buffer, bit: u64, value: u64) -> u64 {
        self.marks_in(table.window(bit), value)
    }

    #[inline(always)]
    fn marks_in(&self, window: u64, value: u64) -> u64 {
        let difference = window ^ (value * self.low_bits);
        difference.wrapping_sub(self.low_bits) & !difference & self.high_bits
    }

    /// With no branch, swaps `old` for `new` in the first bucket or the second, if either has it. The
    /// one that has it later is chosen. Each must be a single group.
    #[inline(always)]
    fn replace_in_either(&self, table: &mut Buffer, buckets: [u64; 2], old: u64, new: u64) -> bool {
        let [first, second] = buckets
            .map(|bucket| bucket * self.bucket_bits)
            .map(|bit| (self.marks(table, bit, old), bit));
        let (marks, bit) = select_unpredictable(second.0 > first.0, second, first);
        let lowest = (marks & marks.wrapping_neg()) >> (self.width - 1);
        table.flip(bit, lowest * (old ^ new));
        marks != 0
    }
}

impl Layout for Buckets {
    const NAME: &'static str = "cuckoo";
    const PARAMETERS: &'static [&'static str] = &["buckets", "slots", "fingerprint"];
    const CELL_SLOTS: &'static [u32] = &[4, 2, 8];
    const LEAST_CELLS: u64 = 1;

    fn new(shape: Shape) -> Self {
        let (slots, width) = (shape.cell_slots, shape.fingerprint_bits);
        let fits = |lanes: &u32| {
            let bits = lanes * width;
            let worst_shift = 8 - (1 << bits.trailing_zeros().min(3));
            *lanes <= slots && bits + worst_shift <= 64
        };
        let lanes = [8, 4, 2].into_iter().find(fits).unwrap_or(1);
        let low_bits: u64 = (0..lanes).map(|lane| 1 << (lane * width)).sum();
        let (bucket_bits, group_bits) = ((slots * width).into(), (lanes * width).into());
        Self {
            addressing: shape.into(),
            slots,
            width,
            bucket_bits,
            group_bits,
            low_bits,
            high_bits: low_bits << (width - 1),
        }
    }

    #[inline(always)]
    fn cell_bits(&self) -> u64 {
        self.bucket_bits
    }

    fn fpr(&self, keys: u64) -> f64 {
        self.addressing.fpr(keys)
    }

    fn safely_holds(&self, keys: u64) -> bool {
        self.addressing.safely_holds(self.slots, keys)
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
        (0..self.slots).map(move |slot| {
            table.field(cell * self.bucket_bits + u64::from(slot * self.width), self.width)
        })
    }

    #[inline(always)]
    fn replace(&self, table: &mut Buffer, cell: u64, old: u64, new: u64) -> bool {
        let mut bit = cell * self.bucket_bits;
        while bit < (cell + 1) * self.bucket_bits {
            let marks = self.marks(table, bit, old);
            if marks != 0 {
                table.set_field(
                    bit + u64::from(marks.trailing_zeros() + 1 - self.width),
                    self.width,
                    new,
                );
                return true;
            }
            bit += self.group_bits;
        }
        false
    }

    #[inline(always)]
    fn contains(&self, table: &Buffer, hash: u64) -> bool {
        let [(first, fingerprint), (second, _)] = self.addressing.places(hash);
        let both = |offset| {
            self.marks(table, first * self.bucket_bits + offset, fingerprint)
                | self.marks(table, second * self.bucket_bits + offset, fingerprint)
        };
        let (mut marks, mut offset) = (both(0), self.group_bits);
        while offset < self.bucket_bits {
            marks |= both(offset);
            offset += self.group_bits;
        }
        marks != 0
    }

    #[inline(always)]
    fn contains_all(&self, table: &Buffer, hashes: &[u64], answers: &mut [bool]) -> bool {
        let Some(addressing) =
            self.addressing.narrow().filter(|_| self.group_bits == self.bucket_bits)
        else {
            return false;
        };
        let layout = *self;
        let locate = move |hash| {
            addressing
                .places(hash)
                .map(|(bucket, fingerprint)| (bucket * layout.bucket_bits, fingerprint))
        };
        super::by_two_windows(
            table,
            self.bucket_bits as u32,
            hashes,
            answers,
            locate,
            |_| (),
            move |window, fingerprint| layout.marks_in(window, fingerprint) != 0,
        );
        true
    }

    /// The emptier of the two buckets takes the key, which puts off the first moves and needs no branch.
    #[inline(always)]
    fn store_at(
        &self,
        table: &mut Buffer,
        ([first, second], fingerprint): ([u64; 2], u64),
    ) -> bool {
        if self.group_bits < self.bucket_bits {
            return self.replace(table, first, 0, fingerprint)
                || self.replace(table, second, 0, fingerprint);
        }
        self.replace_in_either(table, [first, second], 0, fingerprint)
    }

    #[inline(always)]
    fn take_out(&self, table: &mut Buffer, hash: u64) -> bool {
        if self.group_bits < self.bucket_bits {
            return super::take_out_in_turn(self, table, hash);
        }
        let [(first, fingerprint), (second, _)] = self.addressing.places(hash);
        self.replace_in_either(table, [first, second], fingerprint, 0)
    }

    #[inline(always)]
    fn copies(&self, table: &Buffer, hash: u64) -> u64 {
        let [(first, fingerprint), (second, _)] = self.addressing.places(hash);
        if self.group_bits < self.bucket_bits || first == second {
            return self.copies_at(table, (first, fingerprint));
        }
        // Unlike `marks`, this borrows from no neighbour, and so marks just the slots that match.
        let matching = |bucket: u64| {
            let difference =
                table.window(bucket * self.bucket_bits) ^ (fingerprint * self.low_bits);
            !(((difference | self.high_bits) - self.low_bits) | difference) & self.high_bits
        };
        (matching(first) | matching(second) >> 1).count_ones().into()
    }

    #[inline(always)]
    fn push_out(
        &self,
        table: &mut Buffer,
        (_, entry): Place,
        bucket: u64,
        random: u64,
    ) -> (Place, u64) {
        let (first, width) = (bucket * self.bucket_bits, u64::from(self.width));
        if self.group_bits < self.bucket_bits && self.replace(table, bucket, 0, entry) {
            return ((bucket, entry), 0);
        }
        let (empty, chosen) =
            (self.marks(table, first, 0), reduce(random, self.slots.into()) * width);
        let bit = first
            + select_unpredictable(
                empty != 0,
                u64::from(empty.trailing_zeros() + 1) - width,
                chosen,
            );
        let ousted = table.field(bit, self.width);
        table.flip(bit, ousted ^ entry);
        ((bucket, entry), ousted)
    }

    /// The test has no loop here, so it costs nothing to a caller that ignores it.
    #[inline(always)]
    fn test_and_store(&self, table: &mut Buffer, hash: u64) -> (bool, bool) {
        if self.group_bits < self.bucket_bits {
            return (!self.contains(table, hash), self.store(table, hash));
        }
        let places = self.addressing.places(hash);
        let [first, second] = places
            .map(|(bucket, fingerprint)| self.marks(table, bucket * self.bucket_bits, fingerprint));
        (first | second == 0, self.store(table, hash))
    }

    fn share_of_hashes(&self, cells: [u64; 2]) -> f64 {
        self.addressing.share_of_hashes(cells)
    }
}
