//! One system of equations, and how it is asked.
//!
//! The places where an equation can start are grouped in buckets. Each bucket records, in two bits,
//! how many of its first places are bumped.

use std::io;

use bloomlab_core::batch::{CHUNK, LOOKAHEAD};
use bloomlab_core::cpu::Kernel;
use bloomlab_core::format::{Payload, Sink};
use bloomlab_core::hashing::{NarrowRange, Range, multipliers, reduce};
use bloomlab_core::memory::{Buffer, PackedArray, fetch_item};
use bloomlab_core::{Error, Result};

use crate::parity::parities;

/// A large layer has this many slots for each key offered to it. A small one has room for all.
const SLOTS_PER_KEY: f64 = 0.95;
pub const BUCKET: u64 = 128;
pub const THRESHOLDS: [u64; 4] = [0, 16, 36, BUCKET];

/// The bits of all the layers that take this many keys. The constants are measured means.
pub fn expected_bits(keys: f64, columns: u32) -> f64 {
    let (slots, layers) = (
        (1.00045 * keys + 10.0 * (keys / 12.0).max(1.0).ln()).max(64.0),
        1.0 + (keys / 60.0).max(1.0).log(18.0),
    );
    let slots = slots + crate::solving::slots_lost_to_shards(keys);
    slots * f64::from(columns) + 2.0 * slots / BUCKET as f64 + 48.0 * layers
}

/// How many keys are bumped varies. Room for this many covers many standard deviations.
pub fn with_margin(keys: u64) -> f64 {
    keys as f64 + 220.0 + 0.5 * (keys as f64).sqrt()
}

/// The blocks of the first layer, for so many keys.
pub fn blocks_for(keys: u64) -> u64 {
    keys.saturating_add(4).min((keys as f64 * SLOTS_PER_KEY) as u64 + 32).div_ceil(64)
}

/// The bits that a small table is all but sure to stay within, if its spare slots keep bumping in check.
///
/// With many to spare no key is bumped, and with a few the bumped ones fit one block. The limits are measured.
pub fn most_bits_if_roomy(keys: u64, columns: u32) -> Option<u64> {
    let blocks = blocks_for(keys);
    let spare =
        (64 * Some(blocks).filter(|&it| it <= 16)?).checked_sub(keys).filter(|&it| it >= 10)?;
    let layers = if spare >= 6 * blocks + 8 { 1 } else { 2 };
    Some(64 * ((blocks + layers - 1) * u64::from(columns) + layers))
}

/// Bit `i` of word `block * columns + c` is column `c` of slot `64 * block + i`.
#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    pub blocks: u64,
    pub columns: u32,
    pub thresholds: PackedArray,
    pub solution: Buffer,
}

#[inline(always)]
fn starts_in(blocks: u64) -> u64 {
    64 * blocks - 63
}

#[inline(always)]
pub fn start_of(hash: u64, blocks: u64) -> u64 {
    reduce(hash, starts_in(blocks))
}

/// The least hash that starts at this slot or later, if there is one.
pub fn first_hash_from(slot: u64, blocks: u64) -> Option<u64> {
    (u128::from(slot) << 64).div_ceil(starts_in(blocks).into()).try_into().ok()
}

#[inline(always)]
pub fn coefficients_of(hash: u64) -> u64 {
    // The low bits of a product depend on few bits of the hash, so the high ones are folded in.
    let product = hash.wrapping_mul(const { multipliers(1)[0] });
    (product ^ product >> 32) | 1
}

/// The slots that a hash's equation names in the block where it starts, and in the next.
#[inline(always)]
fn terms_of(hash: u64, start: u64) -> [u64; 2] {
    let (coefficients, shift) = (coefficients_of(hash), start % 64);
    [coefficients << shift, coefficients >> 1 >> (63 - shift)]
}

/// Working memory for [`Layer::left_sides`].
pub struct Placed {
    starts: [u64; CHUNK],
    /// For both of a hash's blocks, its first word and the hash's terms there.
    words: [[u64; CHUNK]; 2],
    terms: [[u64; CHUNK]; 2],
    /// The byte that has its bucket's level, and then whether it is bumped.
    levels: [u8; CHUNK],
}

impl Placed {
    pub const ZERO: Self = Self {
        starts: [0; CHUNK],
        words: [[0; CHUNK]; 2],
        terms: [[0; CHUNK]; 2],
        levels: [0; CHUNK],
    };

    #[inline(always)]
    fn place(&mut self, hashes: &[u64], range: impl Range, columns: u32) {
        for (index, &hash) in hashes[..hashes.len().min(CHUNK)].iter().enumerate() {
            let start = range.reduce(hash);
            self.starts[index] = start;
            [self.words[0][index], self.words[1][index]] = words_of(start, columns);
            [self.terms[0][index], self.terms[1][index]] = terms_of(hash, start);
        }
    }
}

#[inline(always)]
fn words_of(start: u64, columns: u32) -> [u64; 2] {
    [start / 64, (start + 63) >> 6].map(|block| block * u64::from(columns))
}

#[inline(always)]
fn level_byte(start: u64) -> usize {
    (start / BUCKET / 4) as usize
}

#[inline(always)]
fn is_bumped(start: u64, level_byte: u8) -> bool {
    let thresholds =
        const { THRESHOLDS[0] | THRESHOLDS[1] << 8 | THRESHOLDS[2] << 16 | THRESHOLDS[3] << 24 };
    let level = u64::from(level_byte) >> (start / BUCKET % 4 * 2) & 3;
    start % BUCKET < thresholds >> (8 * level) & 0xff
}

#[inline(always)]
fn sum(
    kernel: Kernel,
    (table, columns): (&[[u8; 8]], usize),
    words: [u64; 2],
    terms: [u64; 2],
) -> u64 {
    let [low, high] = words.map(|first| &table[first as usize..][..columns]);
    parities(kernel, (low, terms[0]), (high, terms[1]))
}

#[inline(always)]
fn fetch_blocks((table, columns): (&[[u8; 8]], usize), [low, high]: [u64; 2]) {
    [low as usize, high as usize, high as usize + columns - 1]
        .into_iter()
        .for_each(|word| fetch_item(table, word));
}

impl Layer {
    #[inline(always)]
    fn table(&self) -> (&[[u8; 8]], usize) {
        (self.solution.as_chunks().0, self.columns as usize)
    }

    /// The left side of the hash's equation, or `None` if it belongs to a later layer.
    #[inline(always)]
    pub fn left_side(&self, kernel: Kernel, hash: u64) -> Option<u64> {
        let start = start_of(hash, self.blocks);
        if is_bumped(start, self.thresholds.buffer()[level_byte(start)]) {
            return None;
        }
        Some(sum(kernel, self.table(), words_of(start, self.columns), terms_of(hash, start)))
    }

    /// Works out the left side for each of a chunk of hashes, bumped or not. Lists the indexes of those
    /// that are bumped, and returns how many.
    #[inline(always)]
    pub fn left_sides(
        &self,
        kernel: Kernel,
        hashes: &[u64],
        placed: &mut Placed,
        (sides, bumped): (&mut [u64; CHUNK], &mut [u16; CHUNK]),
    ) -> usize {
        match NarrowRange::new(starts_in(self.blocks)) {
            Some(starts) => placed.place(hashes, starts, self.columns),
            None => placed.place(hashes, starts_in(self.blocks), self.columns),
        }
        let count = hashes.len().min(CHUNK);
        // Each arm is a loop of its own, with the width of the table and the fetching settled.
        match (self.columns, self.solution.prefetcher().pays()) {
            (..=8, false) => self.read_all::<false>(kernel, count, placed, sides),
            (..=8, true) => self.read_all::<true>(kernel, count, placed, sides),
            _ => self.read_all::<true>(kernel, count, placed, sides),
        }
        let Placed { starts, levels, .. } = placed;
        (0..count).for_each(|index| levels[index] = is_bumped(starts[index], levels[index]).into());
        levels[count..count.next_multiple_of(64)].fill(0);
        let mut listed = 0;
        for (flags, first) in levels.as_chunks::<64>().0.iter().zip((0..count as u16).step_by(64)) {
            // The product gathers eight bytes' flags into its top one.
            let packed = |eight: &[u8; 8]| {
                u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56
            };
            let mut set =
                flags.as_chunks().0.iter().rev().fold(0, |later, eight| later << 8 | packed(eight));
            while set != 0 {
                bumped[listed % CHUNK] = first + set.trailing_zeros() as u16;
                (listed, set) = (listed + 1, set & (set - 1));
            }
        }
        listed
    }

    #[inline(always)]
    fn read_all<const FETCH: bool>(
        &self,
        kernel: Kernel,
        count: usize,
        placed: &mut Placed,
        sides: &mut [u64; CHUNK],
    ) {
        let Placed { starts, words, terms, levels } = placed;
        let (level_bytes, table) = (&**self.thresholds.buffer(), self.table());
        let fetch = |index: usize| {
            fetch_blocks(table, [words[0][index % CHUNK], words[1][index % CHUNK]]);
            fetch_item(level_bytes, level_byte(starts[index % CHUNK]));
        };
        (0..LOOKAHEAD.min(count)).filter(|_| FETCH).for_each(fetch);
        for index in 0..count.min(CHUNK) {
            if FETCH {
                fetch(index + LOOKAHEAD);
            }
            sides[index] = sum(
                kernel,
                table,
                [words[0][index], words[1][index]],
                [terms[0][index], terms[1][index]],
            );
            levels[index] = level_bytes[level_byte(starts[index])];
        }
    }

    #[inline(always)]
    pub fn fetch(&self, hash: u64) {
        fetch_blocks(self.table(), words_of(start_of(hash, self.blocks), self.columns));
    }

    pub fn slots(&self) -> u64 {
        64 * self.blocks
    }

    pub fn bits(&self) -> u64 {
        self.thresholds.buffer().bits() + self.solution.bits()
    }

    pub fn write(&self, out: &mut Sink) -> io::Result<()> {
        out.u64(self.blocks)?;
        out.table(self.thresholds.buffer())?;
        out.table(&self.solution)
    }

    pub fn read(columns: u32, payload: &mut Payload) -> Result<Self> {
        let blocks = Some(payload.u64()?).filter(|blocks| (1..1 << 50).contains(blocks));
        let blocks = blocks.ok_or_else(|| Error::damaged("a layer has an impossible size"))?;
        let thresholds = PackedArray::read(blocks.div_ceil(2), 2, payload)?;
        Ok(Self {
            blocks,
            columns,
            thresholds,
            solution: payload.bare_table(64 * blocks * u64::from(columns))?,
        })
    }
}
