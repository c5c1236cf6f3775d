//! The filter and its byte form.

use std::borrow::Cow;
use std::io::{self, Write};

use bloomlab_core::cpu::Kernel;
use bloomlab_core::format::Payload;
use bloomlab_core::hashing::{NarrowRange, Range, salt};
use bloomlab_core::memory::PackedArray;
use bloomlab_core::{Bytes, Design, Designed, Encode, Error, Filter, Keyed, Model, Result};

use crate::design::MAX_SEGMENTS;
use crate::{FuseDesign, peeling};

/// Tries under new salts before each further one also widens the table. Few sizes need over three.
const PLAIN_TRIES: usize = 24;
const MOST_TRIES: usize = 200;
/// Keys whose slots are worked out together.
const CHUNK: usize = 512;

/// The binary fuse filter. See the [crate's example](crate).
pub type FuseSet<K = Bytes> = Keyed<FuseFilter, K>;

/// [`FuseSet`] on hashes. If the table had to be widened, its design says so.
#[derive(Clone, Debug, PartialEq)]
pub struct FuseFilter {
    design: FuseDesign,
    starts: u64,
    salt: u64,
    keys: u64,
    table: PackedArray,
    /// Whether it has keys, three slots for each, and a byte in each slot. That case has its own code.
    usual: bool,
}

impl FuseFilter {
    fn new(design: FuseDesign, salt: u64, keys: u64, table: PackedArray) -> Self {
        assert!(design.slots() * u64::from(design.fingerprint_bits) <= table.buffer().bits());
        let usual = keys > 0 && design.arity == 3 && design.fingerprint_bits == 8;
        Self { design, starts: design.starts(), salt, keys, table, usual }
    }

    pub(crate) fn build(asked: FuseDesign, hashes: &[u64]) -> Result<Self> {
        let mut design = asked;
        let (mut hashes, mut tries) = (Cow::Borrowed(hashes), 0);
        while tries < MOST_TRIES && design.segments <= MAX_SEGMENTS {
            let fits = hashes.len() as u64 <= design.most_keys();
            if fits && let Some(table) = solve(design, &hashes, salt(tries))? {
                return Ok(Self::new(design, salt(tries), hashes.len() as u64, table));
            }
            // Looking for repeats costs a sort, so it waits for a failure.
            if let Cow::Borrowed(all) = hashes
                && let distinct = distinct(all)
            {
                let repeats = distinct.len() < all.len();
                hashes = Cow::Owned(distinct);
                if repeats {
                    continue;
                }
            }
            if !fits {
                break;
            }
            tries += 1;
            if tries >= PLAIN_TRIES {
                design.segments += design.segments.div_ceil(64);
            }
        }
        Err(Error::Full(format!(
            "{} keys do not fit {asked}; build a larger one, with more segments or longer ones",
            hashes.len()
        )))
    }

    #[inline(always)]
    fn holds<const ARITY: usize>(&self, hash: u64) -> bool {
        let hash = hash.wrapping_mul(self.salt);
        let slots = self.design.slots_of::<ARITY>(self.starts, hash);
        let sum = slots.iter().fold(0, |sum, &slot| sum ^ self.table.window(slot));
        (sum & self.table.max_value() == self.design.fingerprint_of(hash)) & (self.keys > 0)
    }

    /// The slots and fingerprint of a hash in a filter that is `usual`.
    #[inline(always)]
    fn usual_places(&self, starts: impl Range, hash: u64) -> ([u64; 3], u8) {
        let (design, hash) =
            (FuseDesign { fingerprint_bits: 8, ..self.design }, hash.wrapping_mul(self.salt));
        (design.slots_of(starts, hash), design.fingerprint_of(hash) as u8)
    }

    /// A table in cache needs no prefetching, and whole bytes no shifting.
    #[inline(always)]
    fn answer_usual(&self, starts: NarrowRange, hashes: &[u64], answers: &mut [bool]) {
        assert!(self.usual && self.design.slots() <= u32::MAX.into());
        let bytes = &**self.table.buffer();
        let (mut places, mut wanted) = ([[0u32; CHUNK]; 3], [0; CHUNK]);
        for (hashes, answers) in hashes.chunks(CHUNK).zip(answers.chunks_mut(CHUNK)) {
            for (index, &hash) in (0..CHUNK).zip(hashes) {
                let slots;
                (slots, wanted[index]) = self.usual_places(starts, hash);
                (0..3).for_each(|place| places[place][index] = slots[place] as u32);
            }
            let [first, second, third] = &places;
            let slots = first.iter().zip(second).zip(third);
            for (wanted, ((&a, &b), &c)) in wanted[..hashes.len()].iter_mut().zip(slots) {
                // SAFETY: it is `usual`, and 32 bits held each slot whole.
                #[allow(unsafe_code)]
                let sum = unsafe { sum_of(bytes, [a, b, c].map(u64::from)) };
                *wanted ^= sum;
            }
            answers.iter_mut().zip(&wanted).for_each(|(answer, &left)| *answer = left == 0);
        }
    }

    #[inline(always)]
    fn answer_all<const ARITY: usize>(
        &self,
        starts: impl Range,
        hashes: &[u64],
        answers: &mut [bool],
    ) {
        let (design, salt) = (self.design, self.salt);
        let (mask, any_keys) = (self.table.max_value(), self.keys > 0);
        let (mut bits, mut windows) = ([[0; CHUNK]; ARITY], [[0; CHUNK]; ARITY]);
        for (hashes, answers) in hashes.chunks(CHUNK).zip(answers.chunks_mut(CHUNK)) {
            let count = hashes.len().min(CHUNK);
            for index in 0..count {
                let slots = design.slots_of::<ARITY>(starts, hashes[index].wrapping_mul(salt));
                (0..ARITY)
                    .for_each(|place| bits[place][index] = self.table.first_bit(slots[place]));
            }
            for (bits, windows) in bits.iter().zip(&mut windows) {
                self.table.buffer().gather(&bits[..count], windows);
            }
            for (index, (answer, hash)) in answers[..count].iter_mut().zip(hashes).enumerate() {
                let sum = (0..ARITY).fold(0, |sum, place| sum ^ windows[place][index]);
                *answer = (sum & mask == design.fingerprint_of(hash.wrapping_mul(salt))) & any_keys;
            }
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

fn solve(design: FuseDesign, hashes: &[u64], salt: u64) -> Result<Option<PackedArray>> {
    Kernel::active().run(
        #[inline(always)]
        || match design.arity {
            3 => peeling::solve::<3>(design, hashes, salt),
            _ => peeling::solve::<4>(design, hashes, salt),
        },
    )
}

fn distinct(hashes: &[u64]) -> Vec<u64> {
    let mut sorted = hashes.to_vec();
    sorted.sort_unstable();
    sorted.dedup();
    sorted
}

impl Filter for FuseFilter {
    #[inline(always)]
    fn contains_hash(&self, hash: u64) -> bool {
        if self.usual {
            let (slots, fingerprint) = self.usual_places(self.starts, hash);
            // SAFETY: it is `usual`, and these are its slots.
            #[allow(unsafe_code)]
            return unsafe { sum_of(self.table.buffer(), slots) } == fingerprint;
        }
        if self.design.arity == 3 { self.holds::<3>(hash) } else { self.holds::<4>(hash) }
    }

    fn contains_hashes(&self, hashes: &[u64], answers: &mut [bool]) {
        assert_eq!(hashes.len(), answers.len(), "one answer for each hash");
        let in_cache = !self.table.buffer().prefetcher().pays();
        Kernel::active().run(
            #[inline(always)]
            || match (NarrowRange::new(self.starts), self.design.arity) {
                (Some(starts), _) if self.usual && in_cache => {
                    self.answer_usual(starts, hashes, answers);
                }
                (Some(starts), 3) => self.answer_all::<3>(starts, hashes, answers),
                (Some(starts), _) => self.answer_all::<4>(starts, hashes, answers),
                (None, 3) => self.answer_all::<3>(self.starts, hashes, answers),
                (None, _) => self.answer_all::<4>(self.starts, hashes, answers),
            },
        );
    }

    fn bits(&self) -> u64 {
        self.table.buffer().bits()
    }

    /// A stranger's fingerprint is independent of its slots, so whatever they hold, the rate is this.
    fn implied_fpr(&self) -> f64 {
        self.design.predict(self.keys).fpr
    }

    fn estimated_keys(&self) -> f64 {
        self.keys as f64
    }

    fn fill(&self) -> f64 {
        self.keys as f64 / self.design.slots() as f64
    }
}

impl Designed for FuseFilter {
    type Design = FuseDesign;

    fn design(&self) -> &FuseDesign {
        &self.design
    }
}

impl Encode for FuseFilter {
    fn write_payload(&self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(&self.salt.to_le_bytes())?;
        out.write_all(&self.keys.to_le_bytes())?;
        out.write_all(self.table.buffer())
    }

    fn read_payload(design: FuseDesign, payload: &mut Payload) -> Result<Self> {
        let (salt, keys) = (payload.u64()?, payload.u64()?);
        if salt.is_multiple_of(2) || keys > design.slots() {
            return Err(Error::damaged("its salt or its number of keys is impossible"));
        }
        let table = PackedArray::read(design.slots(), design.fingerprint_bits, payload)?;
        Ok(Self::new(design, salt, keys, table))
    }
}

#[cfg(test)]
mod tests {
    use bloomlab_core::hashing::random_words;
    use bloomlab_core::{Request, Spec};

    use super::*;

    #[test]
    fn a_million_keys_take_the_papers_space() {
        for (arity, most) in [(3, 9.1), (4, 8.7)] {
            let design = FuseDesign::sized(
                &Spec::new("fuse").with("arity", arity),
                Request::fpr(1_000_000, 1.0 / 256.0).unwrap(),
            )
            .unwrap();
            let filter = design.build(&Vec::from_iter(random_words(1).take(1_000_000))).unwrap();
            assert!(filter.bits() as f64 / 1e6 <= most, "{design}");
        }
    }

    #[test]
    fn a_table_that_no_salt_can_solve_is_widened() {
        let design: FuseDesign =
            "fuse:segments=3,length=1024,arity=3,fingerprint=8".parse().unwrap();
        let hashes = Vec::from_iter(random_words(2).take(2_700));
        let filter = design.build(&hashes).unwrap();
        assert!(
            filter.design.segments > 3 && hashes.iter().all(|&hash| filter.contains_hash(hash))
        );
    }
}
