//! Queries, alone and in batches.

use bloomlab_core::batch::{self, Feed, STEP};
use bloomlab_core::hashing::{NarrowRange, Range};
use bloomlab_core::memory::fetch_item;

use super::FuseFilter;
use crate::FuseDesign;

impl FuseFilter {
    #[inline(always)]
    pub(super) fn answer_one(&self, hash: u64) -> bool {
        if self.usual {
            let (slots, fingerprint) = self.places(8, self.starts, hash);
            // SAFETY: it is `usual`, and these are its slots.
            #[allow(unsafe_code)]
            return unsafe { sum_of(self.table.buffer(), slots) } == fingerprint as u8;
        }
        if self.design.arity == 3 { self.holds::<3>(hash) } else { self.holds::<4>(hash) }
    }

    #[inline(always)]
    fn holds<const ARITY: usize>(&self, hash: u64) -> bool {
        let (slots, fingerprint) =
            self.places::<ARITY>(self.design.fingerprint_bits, self.starts, hash);
        let sum = slots.iter().fold(0, |sum, &slot| sum ^ self.table.window(slot));
        (sum & self.table.max_value() == fingerprint) & (self.keys > 0)
    }

    /// The slots and fingerprint of a hash, where `ARITY`, `width` and `starts` are the design's.
    #[inline(always)]
    fn places<const ARITY: usize>(
        &self,
        width: u32,
        starts: impl Range,
        hash: u64,
    ) -> ([u64; ARITY], u64) {
        let (design, hash) =
            (FuseDesign { fingerprint_bits: width, ..self.design }, hash.wrapping_mul(self.salt));
        (design.slots_of(starts, hash), design.fingerprint_of(hash))
    }

    /// Answers by `sum` of each key's slots, which it is given multiplied by `scale`.
    #[inline(always)]
    fn answer_all<const ARITY: usize>(
        &self,
        (feed, answers): (Feed, &mut [bool]),
        scale: u64,
        fetch: impl Fn(u64),
        sum: impl Fn([u64; ARITY]) -> u64,
    ) {
        batch::overlapped(
            feed,
            answers,
            Step { places: [[0; STEP]; ARITY], fingerprints: [0; STEP] },
            #[inline(always)]
            |hashes, step| match NarrowRange::new(self.starts) {
                Some(starts) => step.place(self, starts, scale, hashes),
                None => step.place(self, self.starts, scale, hashes),
            },
            #[inline(always)]
            |step, index| step.places.iter().for_each(|places| fetch(places[index])),
            #[inline(always)]
            |step, index| {
                sum(std::array::from_fn(|it| step.places[it][index])) == step.fingerprints[index]
            },
        );
    }

    #[inline(always)]
    pub(super) fn answer_any(&self, batch: (Feed, &mut [bool])) {
        let (table, mask) = (self.table.buffer(), self.table.max_value());
        let (bytes, prefetcher, width) =
            (&**table, table.prefetcher(), self.design.fingerprint_bits.into());
        // SAFETY: it is used only if the filter is `usual`, and on its own slots.
        #[allow(unsafe_code)]
        let of_bytes = |slots| unsafe { sum_of(bytes, slots) }.into();
        let of_bits =
            |bits: &[u64]| bits.iter().fold(0, |sum, &bit| sum ^ self.table.window_at(bit)) & mask;
        let fetch_bit = |bit| prefetcher.fetch_window(bit);
        match (self.usual, self.design.arity) {
            (true, _) if !prefetcher.pays() => self.answer_all(batch, 1, |_| (), of_bytes),
            (true, _) => {
                self.answer_all(batch, 1, |slot| fetch_item(bytes, slot as usize), of_bytes)
            }
            _ if self.keys == 0 => batch.1.fill(false),
            (_, 3) if !prefetcher.pays() => {
                self.answer_all::<3>(batch, width, |_| (), |bits| of_bits(&bits))
            }
            (_, 3) => self.answer_all::<3>(batch, width, fetch_bit, |bits| of_bits(&bits)),
            _ => self.answer_all::<4>(batch, width, fetch_bit, |bits| of_bits(&bits)),
        }
    }
}

#[derive(Clone)]
#[repr(align(64))]
struct Step<const ARITY: usize> {
    places: [[u64; STEP]; ARITY],
    fingerprints: [u64; STEP],
}

impl<const ARITY: usize> Step<ARITY> {
    #[inline(always)]
    fn place(&mut self, filter: &FuseFilter, starts: impl Range, scale: u64, hashes: &[u64; STEP]) {
        for (index, &hash) in hashes.iter().enumerate() {
            let slots: [u64; ARITY];
            (slots, self.fingerprints[index]) =
                filter.places(filter.design.fingerprint_bits, starts, hash);
            (0..ARITY).for_each(|place| self.places[place][index] = slots[place] * scale);
        }
    }
}

/// # Safety
/// The bytes must be the table of a filter that is `usual`, and the slots its own.
#[inline(always)]
#[allow(unsafe_code)]
unsafe fn sum_of(bytes: &[u8], slots: [u64; 3]) -> u8 {
    // SAFETY: `FuseFilter::new` found a byte in the table for each slot.
    let byte = |slot| unsafe { *bytes.get_unchecked(slot as usize) };
    byte(slots[0]) ^ byte(slots[1]) ^ byte(slots[2])
}
