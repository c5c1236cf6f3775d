//! Parquet's split-block bitset, with or without the Thrift header that precedes it in a file.

use bloomlab_core::bloom::Layout;
use bloomlab_core::memory::BitArray;
use bloomlab_core::{Error, Result, SplitBlockDesign};

use crate::{Foreign, Input};

const SALTS: [u32; 8] = [
    0x47b6_137b,
    0x4497_4d91,
    0x8824_ad5b,
    0xa2b7_289d,
    0x7054_95c7,
    0x2df1_424b,
    0x9efc_4947,
    0x5c6b_fb31,
];
const SIZE_FIELD: u8 = 0x15;
/// The fields after the size: split-block, XXH64, uncompressed.
const HEADER_END: [u8; 13] = [0x1c, 0x1c, 0, 0, 0x1c, 0x1c, 0, 0, 0x1c, 0x1c, 0, 0, 0];

/// The largest bitset that writers make.
pub const MAX_BYTES: u64 = 128 << 20;

/// The bits that every writer's formula gives a distinct value at a rate.
pub(crate) fn formula_bits_per_key(fpp: f64) -> f64 {
    -8.0 / (1.0 - fpp.powf(1.0 / 8.0)).ln()
}

fn formula_bits(ndv: u64, fpp: f64) -> u64 {
    ((ndv as f64 * formula_bits_per_key(fpp)) as u64).min(8 * MAX_BYTES)
}

/// The bytes that pyarrow starts with for `ndv` distinct values at a rate, before it
/// [folds](Parquet::fold).
pub fn writer_bytes(ndv: u64, fpp: f64) -> u64 {
    (formula_bits(ndv, fpp).next_power_of_two() / 8).max(32)
}

/// The bytes that parquet-java gives, before its `max.bytes` cap. They differ only near a step.
pub fn java_writer_bytes(ndv: u64, fpp: f64) -> u64 {
    // It means to round up to a block here, but clears one bit where it should clear eight.
    (((formula_bits(ndv, fpp) + 255) & !256) / 8).next_power_of_two().clamp(32, MAX_BYTES)
}

/// A bare bitset has no mark of its own, but most other files are not possible ones.
fn check_bare(input: &Input) -> Result<()> {
    let is_text = !input.rest.contains(&0) && str::from_utf8(input.rest).is_ok();
    input.require(!is_text || input.rest.is_empty(), "it is text")?;
    // A value sets a bit in every word of its block.
    let is_possible =
        |block: &[u8]| [0, 8].contains(&block.chunks(4).filter(|&word| word == [0; 4]).count());
    input.require(input.rest.chunks(32).all(is_possible), "no values could have set these bits")
}

/// A Parquet filter, for one column of one row group.
#[derive(Clone, Debug, PartialEq)]
pub struct Parquet {
    array: BitArray,
    /// The blocks are laid out as ours are, so our design reads their rate and fill.
    geometry: SplitBlockDesign,
    header: bool,
}

impl Parquet {
    /// An empty bitset of this many bytes, a multiple of 32. `header` says whether to write one.
    pub fn with_bytes(bytes: u64, header: bool) -> Result<Self> {
        if !bytes.is_multiple_of(32) || !(32..=i32::MAX as u64).contains(&bytes) {
            return Err(crate::malformed(
                "Parquet",
                "its size is not a whole number of 32-byte blocks",
            ));
        }
        Ok(Self {
            array: BitArray::zeroed(8 * bytes)?,
            geometry: SplitBlockDesign::new(8 * bytes)?,
            header,
        })
    }

    /// Reads a bitset. A header is never a whole number of blocks, which shows whether there is one.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (mut input, header) =
            (Input { format: "Parquet", rest: bytes }, !bytes.len().is_multiple_of(32));
        input.require(
            !(bytes.starts_with(b"PAR1") && bytes.ends_with(b"PAR1")),
            "it is a whole Parquet file; cut out the bytes at a column's bloom_filter_offset",
        )?;
        // A headed filter that was cut to whole blocks would otherwise pass for a bare one.
        let looks_headed = bytes.first() == Some(&SIZE_FIELD)
            && bytes.windows(HEADER_END.len()).take(7).any(|window| window == HEADER_END);
        if header || looks_headed {
            input.require(
                looks_headed,
                "it has neither the header of a split-block filter nor a whole number of blocks",
            )?;
            input.bytes(1)?;
            let digits = input.bytes(
                1 + input.rest.iter().take(4).take_while(|&&byte| byte >= 0x80).count() as u64,
            )?;
            let zigzag =
                digits.iter().rev().fold(0, |value, byte| value << 7 | u64::from(byte & 0x7f));
            let end = input.array()?;
            input.require(
                end == HEADER_END && zigzag == 2 * input.rest.len() as u64,
                "its length is not what its header says",
            )?;
        } else {
            check_bare(&input)?;
        }
        let mut filter = Self::with_bytes(input.rest.len() as u64, header)?;
        filter.array.buffer_mut().copy_from_slice(input.rest);
        Ok(filter)
    }

    /// The bitset alone.
    pub fn bitset(&self) -> &[u8] {
        self.array.buffer()
    }

    fn bits_of(&self, key: &[u8]) -> [u64; 8] {
        let hash = xxhash_rust::xxh64::xxh64(key, 0);
        let block = ((hash >> 32) * (self.bits() / 256)) >> 32;
        std::array::from_fn(|word| {
            256 * block
                + 32 * word as u64
                + u64::from((hash as u32).wrapping_mul(SALTS[word]) >> 27)
        })
    }

    /// Adds a plain-encoded value. A string has no length prefix.
    pub fn insert(&mut self, key: &[u8]) -> Result<()> {
        self.bits_of(key).into_iter().for_each(|bit| self.array.set(bit));
        Ok(())
    }

    /// Halves it for as long as the writers' formula, given its fill, still promises `fpp`. pyarrow and
    /// the `parquet` crate do so before they write.
    pub fn fold(mut self, fpp: f64) -> Result<Self> {
        let mut clear = 1.0 - self.array.count_ones() as f64 / self.bits() as f64;
        while self.bitset().len().is_multiple_of(64) && (1.0 - clear * clear).powi(8) <= fpp {
            let mut half = Self::with_bytes(self.bits() / 16, self.header)?;
            for (block, pair) in
                half.array.buffer_mut().chunks_mut(32).zip(self.bitset().chunks(64))
            {
                (0..32).for_each(|byte| block[byte] = pair[byte] | pair[32 + byte]);
            }
            (self, clear) = (half, clear * clear);
        }
        Ok(self)
    }

    /// Adds the values of a bitset of the same size.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        if self.bits() != other.bits() {
            return Err(Error::Mismatch(
                "the bitsets differ in size; write both with one ndv and fpp".into(),
            ));
        }
        self.array.combine(&other.array, |ours, theirs| ours | theirs);
        Ok(())
    }
}

impl Foreign for Parquet {
    fn contains(&self, key: &[u8]) -> bool {
        self.bits_of(key).into_iter().all(|bit| self.array.get(bit))
    }

    fn to_bytes(&self) -> Vec<u8> {
        if !self.header {
            return self.bitset().to_vec();
        }
        let (mut bytes, mut zigzag) = (vec![SIZE_FIELD], 2 * self.bitset().len());
        while zigzag >= 0x80 {
            bytes.push(zigzag as u8 | 0x80);
            zigzag >>= 7;
        }
        [&bytes[..], &[zigzag as u8], &HEADER_END, self.bitset()].concat()
    }

    fn describe(&self) -> String {
        format!(
            "{}:bytes={}",
            if self.header { "parquet" } else { "parquet-bitset" },
            self.bitset().len()
        )
    }

    fn bits(&self) -> u64 {
        self.array.buffer().bits()
    }

    fn implied_fpr(&self) -> f64 {
        self.geometry.pass_chance(&self.array)
    }

    fn estimated_keys(&self) -> f64 {
        bloomlab_core::bloom::theory::keys_behind(
            self.array.count_ones() as f64 / self.bits() as f64,
            self.geometry.ln_clear_chance(),
        )
    }
}
