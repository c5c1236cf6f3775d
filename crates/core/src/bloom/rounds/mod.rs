//! Batches of keys that each make `k` scattered probes, taken one probe of every key at a time.
//!
//! A query round keeps only the keys still standing, without a branch, so an absent key costs about
//! two probes and no misprediction. All the probes of a round are independent, so their cache misses
//! overlap.

#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "x86_64")]
mod narrow;
mod portable;
#[cfg(target_arch = "x86_64")]
mod vectors;

use crate::batch::CHUNK;
use crate::cpu::Kernel;
use crate::hashing::{NarrowRange, Range, multipliers, reduce};
use crate::memory::{Buffer, Prefetcher};

/// Probe `i` of a hash goes to slot `i * stride + reduce(hash * multiplier[i], range)`.
#[derive(Clone, Copy, Debug)]
pub struct Rounds {
    /// The slots that one probe may go to.
    pub range: u64,
    /// How far each probe's slots are from those of the one before.
    pub stride: u64,
    /// The probes for each key.
    pub probes: u32,
    /// The bits in a slot, at most 57.
    pub width: u32,
}

/// One probe of every key.
#[derive(Clone, Copy)]
struct Round {
    multiplier: u64,
    range: u64,
    first_slot: u64,
}

impl Round {
    #[inline(always)]
    fn slot_of(self, hash: u64) -> u64 {
        self.first_slot + reduce(hash.wrapping_mul(self.multiplier), self.range)
    }

    #[inline(always)]
    fn slots_of(self, hashes: &[u64], slots: &mut [u64]) {
        let pairs = slots.iter_mut().zip(hashes);
        let Some(range) = NarrowRange::new(self.range) else {
            return pairs.for_each(|(slot, &hash)| *slot = self.slot_of(hash));
        };
        for (slot, &hash) in pairs {
            *slot = self.first_slot + range.reduce(hash.wrapping_mul(self.multiplier));
        }
    }
}

/// The keys of a chunk that have passed every probe so far.
struct Standing {
    hashes: [u64; CHUNK],
    places: [u32; CHUNK],
    count: usize,
}

impl Standing {
    #[inline(always)]
    fn start(&mut self, chunk: &[u64]) {
        self.count = chunk.len();
        self.hashes[..chunk.len()].copy_from_slice(chunk);
        self.places[..chunk.len()].iter_mut().zip(0..).for_each(|(place, index)| *place = index);
    }

    #[inline(always)]
    fn keep_nonzero(&mut self, values: &mut [u64; CHUNK]) {
        let mut kept = 0;
        for index in 0..self.count.min(CHUNK) {
            let (to, value) = (kept % CHUNK, values[index]);
            (self.hashes[to], self.places[to], values[to]) =
                (self.hashes[index], self.places[index], value);
            kept += usize::from(value != 0);
        }
        self.count = kept;
    }
}

impl Rounds {
    #[inline(always)]
    fn each_round(self) -> impl Iterator<Item = Round> {
        (0..).zip(multipliers(self.probes)).map(move |(probe, &multiplier)| Round {
            multiplier,
            range: self.range,
            first_slot: probe * self.stride,
        })
    }

    /// The slots that any probe may go to.
    #[cfg(target_arch = "x86_64")]
    fn slots(self) -> u128 {
        let before_last = u128::from(self.probes.saturating_sub(1)) * u128::from(self.stride);
        before_last + u128::from(self.range)
    }

    /// The slots of one hash.
    #[inline(always)]
    pub fn slots_of(self, hash: u64) -> impl Iterator<Item = u64> {
        self.each_round().map(move |round| round.slot_of(hash))
    }

    /// Visits every slot of every hash, in no set order.
    #[inline(always)]
    pub fn each_slot(self, hashes: &[u64], table: Prefetcher, visit: impl FnMut(u64)) {
        if table.pays() {
            self.each_slot_after(
                hashes,
                |slot| table.fetch_bit(slot * u64::from(self.width)),
                visit,
            );
        } else {
            self.each_slot_after(hashes, |_| (), visit);
        }
    }

    /// For every slot of every hash, in no set order, replaces the 32-bit word that holds it by `change`
    /// of that word and of the slot's lowest bit. The width must divide 32.
    #[inline(always)]
    pub fn update(self, table: &mut Buffer, hashes: &[u64], change: impl Fn(u32, u32) -> u32) {
        #[cfg(target_arch = "x86_64")]
        if let Some(narrow) = narrow::Narrow::new(self, Kernel::active()) {
            return narrow.update(table, hashes, change);
        }
        let (prefetcher, words) = (table.prefetcher(), table.as_chunks_mut().0);
        self.each_slot(hashes, prefetcher, move |slot| {
            let bit = slot * u64::from(self.width);
            let word = &mut words[(bit / 32) as usize];
            *word = change(u32::from_le_bytes(*word), 1 << (bit % 32)).to_le_bytes();
        });
    }

    /// Takes one from every slot of every hash, unless one of them is then zero or at its maximum. Returns
    /// whether it did. If so, removing the hashes one by one would have found each, and left the same table.
    pub fn try_lowering(self, table: &mut Buffer, hashes: &[u64]) -> bool {
        if !32u32.is_multiple_of(self.width) {
            return false;
        }
        let (most, is_odd) = (u32::MAX >> (32 - self.width), std::cell::Cell::new(false));
        self.update(table, hashes, |word, one| {
            // Just those two values have no bit but the lowest, once one is added.
            if word.wrapping_add(one) & (one * (most - 1)) == 0 {
                std::hint::cold_path();
                is_odd.set(true);
            }
            word.wrapping_sub(one)
        });
        if is_odd.get() {
            self.update(table, hashes, u32::wrapping_add);
        }
        !is_odd.get()
    }

    /// Visits one round of a few keys while it fetches the next.
    #[inline(always)]
    fn each_slot_after(self, hashes: &[u64], fetch: impl Fn(u64), mut visit: impl FnMut(u64)) {
        const STEP: usize = 256;
        #[cfg(target_arch = "x86_64")]
        if let Some(narrow) = narrow::Narrow::new(self, Kernel::active()) {
            return narrow.each_slot(hashes, fetch, visit);
        }
        let ([present, next], mut waiting) = (&mut [[0; STEP]; 2], 0);
        let (mut present, mut next) = (present, next);
        for chunk in hashes.chunks(STEP) {
            for round in self.each_round() {
                Kernel::active().run(
                    #[inline(always)]
                    || round.slots_of(chunk, next),
                );
                next[..chunk.len()].iter().skip(waiting).for_each(|&coming| fetch(coming));
                for (&slot, &coming) in present[..waiting].iter().zip(&*next) {
                    fetch(coming);
                    visit(slot);
                }
                std::mem::swap(&mut present, &mut next);
                waiting = chunk.len();
            }
        }
        present[..waiting].iter().for_each(|&slot| visit(slot));
    }

    /// Reads one probe of each standing key into `windows`.
    #[inline(always)]
    fn read(
        self,
        round: Round,
        table: &Buffer,
        standing: &Standing,
        bits: &mut [u64; CHUNK],
        windows: &mut [u64; CHUNK],
    ) {
        let bits = &mut bits[..standing.count];
        round.slots_of(&standing.hashes, bits);
        if self.width > 1 {
            bits.iter_mut().for_each(|slot| *slot *= u64::from(self.width));
        }
        table.gather(bits, self.width, windows);
    }

    /// The least of each hash's slots in `table`. A key that has met a zero drops out.
    pub fn minimums(self, table: &Buffer, hashes: &[u64], least: &mut [u64]) {
        let (kernel, width) = (Kernel::active(), u64::from(self.width));
        let mut standing = Standing { hashes: [0; CHUNK], places: [0; CHUNK], count: 0 };
        let (mut bits, mut windows, mut so_far) = ([0; CHUNK], [0; CHUNK], [0; CHUNK]);
        for (chunk, least) in hashes.chunks(CHUNK).zip(least.chunks_mut(CHUNK)) {
            kernel.run(
                #[inline(always)]
                || {
                    standing.start(chunk);
                    so_far.fill(u64::MAX);
                    for round in self.each_round() {
                        self.read(round, table, &standing, &mut bits, &mut windows);
                        let mut zeros = 0;
                        for (least, window) in so_far.iter_mut().zip(&windows[..standing.count]) {
                            *least = (*least).min(window & ((1 << width) - 1));
                            zeros += usize::from(*least == 0);
                        }
                        if zeros > standing.count / 8 {
                            standing.keep_nonzero(&mut so_far);
                        }
                    }
                },
            );
            least.fill(0);
            standing.places[..standing.count]
                .iter()
                .zip(so_far)
                .for_each(|(&place, value)| least[place as usize] = value);
        }
    }

    /// Answers, for each hash, whether some bit of `mask` is set in all its slots in `table`, which are bytes.
    ///
    /// # Panics
    /// If the slices differ in length.
    pub fn share_a_bit(self, table: &Buffer, mask: u8, hashes: &[u64], answers: &mut [bool]) {
        assert_eq!(hashes.len(), answers.len(), "one answer for each hash");
        const PLACE: u32 = 0xffff_ff00;
        let kernel = Kernel::active();
        let mut standing = Standing { hashes: [0; CHUNK], places: [0; CHUNK], count: 0 };
        let mut windows = [0; CHUNK];
        for (chunk, answers) in hashes.chunks(CHUNK).zip(answers.chunks_mut(CHUNK)) {
            kernel.run(
                #[inline(always)]
                || {
                    standing.start(chunk);
                    // The bits that a key has left ride in the low byte of its place.
                    for place in &mut standing.places[..chunk.len()] {
                        *place = *place << 8 | u32::from(mask);
                    }
                    for round in self.each_round() {
                        round.slots_of(&standing.hashes, &mut windows[..standing.count]);
                        table.gather_bytes(&mut windows[..standing.count]);
                        let places = &mut standing.places[..standing.count];
                        for (place, window) in places.iter_mut().zip(&mut windows) {
                            *place &= *window as u32 | PLACE;
                            *window = (*place).into();
                        }
                        sift(kernel, &windows, 0xff, &mut standing);
                    }
                    standing.places[..standing.count].iter_mut().for_each(|place| *place >>= 8);
                },
            );
            mark(answers, &standing.places[..standing.count]);
        }
    }

    /// Answers, for each hash, whether all its slots in `table` are above zero.
    ///
    /// # Panics
    /// If the slices differ in length.
    pub fn all_nonzero(self, table: &Buffer, hashes: &[u64], answers: &mut [bool]) {
        self.all_nonzero_with(Kernel::active(), table, hashes, answers);
    }

    fn all_nonzero_with(
        self,
        kernel: Kernel,
        table: &Buffer,
        hashes: &[u64],
        answers: &mut [bool],
    ) {
        assert_eq!(hashes.len(), answers.len(), "one answer for each hash");
        #[cfg(target_arch = "x86_64")]
        if let Some(narrow) = narrow::Narrow::new(self, kernel) {
            return narrow.all_nonzero(table, hashes, answers);
        }
        let mut standing = Standing { hashes: [0; CHUNK], places: [0; CHUNK], count: 0 };
        let (mut bits, mut windows) = ([0; CHUNK], [0; CHUNK]);
        for (chunk, answers) in hashes.chunks(CHUNK).zip(answers.chunks_mut(CHUNK)) {
            kernel.run(
                #[inline(always)]
                || {
                    standing.start(chunk);
                    for round in self.each_round() {
                        self.read(round, table, &standing, &mut bits, &mut windows);
                        sift(kernel, &windows, (1 << self.width) - 1, &mut standing);
                    }
                },
            );
            mark(answers, &standing.places[..standing.count]);
        }
    }
}

/// Answers yes at these places, which are distinct, and no elsewhere.
#[inline(always)]
fn mark(answers: &mut [bool], places: &[u32]) {
    answers.fill(places.len() == answers.len());
    if places.len() < answers.len() {
        places.iter().for_each(|&place| answers[place as usize] = true);
    }
}

/// Keeps the standing keys whose window has a bit of the mask.
#[inline(always)]
fn sift(kernel: Kernel, windows: &[u64; CHUNK], mask: u64, standing: &mut Standing) {
    // Members pass every round, and then nothing need move.
    if windows[..standing.count].iter().fold(true, |all, window| all & (window & mask != 0)) {
        return;
    }
    #[cfg(target_arch = "x86_64")]
    if kernel.has_avx512() {
        // SAFETY: the kernel value proves that the CPU has AVX-512.
        #[allow(unsafe_code)]
        return unsafe { avx512::sift(windows, mask, standing) };
    }
    let _ = kernel;
    portable::sift(windows, mask, standing);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hashing::random_words;
    use crate::memory::PackedArray;

    #[test]
    fn every_kernel_answers_as_a_plain_loop_does() {
        let hashes: Vec<u64> = random_words(1).take(2 * CHUNK + 5).collect();
        for (range, stride, width) in [
            (1, 0, 1),
            (999, 0, 1),
            (999, 999, 3),
            (777, 0, 57),
            (777, 777, 4),
            (777, 0, 32),
            (1_000_000, 0, 8),
        ] {
            let rounds = Rounds { range, stride, probes: 3, width };
            let mut table = PackedArray::zeroed(range + 2 * stride, width).unwrap();
            let prefetcher = table.buffer().prefetcher();
            rounds.each_slot(&hashes[..400], prefetcher, |slot| {
                table.set(slot, 1 << (slot % u64::from(width)))
            });
            let passes =
                |&hash| rounds.each_round().all(|round| table.get(round.slot_of(hash)) != 0);
            assert!(hashes[..400].iter().all(passes));
            for kernel in Kernel::available() {
                let mut answers = vec![false; hashes.len()];
                rounds.all_nonzero_with(kernel, table.buffer(), &hashes, &mut answers);
                assert!(hashes.iter().map(passes).eq(answers), "{rounds:?} on {kernel:?}");
            }
        }
    }

    #[test]
    fn slots_are_the_same_on_both_sides_of_32_bits() {
        let (hashes, mut slots) =
            (Vec::from_iter(random_words(2).take(500).chain([0, u64::MAX])), [0; 502]);
        for range in [u32::MAX.into(), 1 << 32, 1 << 60] {
            let round = Round { multiplier: 1, range, first_slot: 9 };
            round.slots_of(&hashes, &mut slots);
            assert!(hashes.iter().map(|&hash| round.slot_of(hash)).eq(slots));
        }
    }
}
