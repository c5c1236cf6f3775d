//! Parquet's split-block bitset, with or without the Thrift header that precedes it in a file.

use std::io::{self, Write};

use bloomlab_core::bloom::Layout;
use bloomlab_core::memory::BitArray;
use bloomlab_core::{Error, Model, Result, SplitBlockDesign};

use crate::input::{Input, malformed};
use crate::one_array::{OneArray, by_one_array};
use crate::{Digest, Digester, Foreign};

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
const WRONG_LENGTH: &str = "its length is not what its header says";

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

/// The mean rate of a bitset with this many distinct values.
pub(crate) fn rate(bytes: u64, values: u64) -> Result<f64> {
    // A block's eight bits come from 32 bits of the hash, which adds a floor.
    let floor = values as f64 / (bytes / 32) as f64 / 2f64.powi(32);
    Ok((SplitBlockDesign::new(8 * bytes)?.predict(values).fpr + floor).min(1.0))
}

fn geometry(bytes: u64) -> Result<SplitBlockDesign> {
    if bytes.is_multiple_of(32) && (32..=i32::MAX as u64).contains(&bytes) {
        return SplitBlockDesign::new(8 * bytes);
    }
    Err(malformed("Parquet", "its size is not a whole number of 32-byte blocks"))
}

fn looks_headed(start: &[u8]) -> bool {
    start.first() == Some(&SIZE_FIELD)
        && start.windows(HEADER_END.len()).take(7).any(|window| window == HEADER_END)
}

/// A bare bitset has no mark of its own, but most other files are not possible ones.
fn check_bare(input: &Input, bitset: &[u8]) -> Result<()> {
    input.require(bitset.contains(&0) || str::from_utf8(bitset).is_err(), "it is text")?;
    // A value sets a bit in every word of its block.
    let is_possible =
        |block: &[u8]| [0, 8].contains(&block.chunks(4).filter(|&word| word == [0; 4]).count());
    input.require(bitset.chunks(32).all(is_possible), "no values could have set these bits")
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
        Ok(Self { geometry: geometry(bytes)?, array: BitArray::zeroed(8 * bytes)?, header })
    }

    /// Reads a bitset. A header is never a whole number of blocks, which shows whether there is one.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::read(Input::of("Parquet", bytes))
    }

    /// Reads a filter with its header from where it starts in a Parquet file, of which so much is left.
    pub fn read_in_file(source: impl io::Read, left: u64) -> Result<Self> {
        let mut input = Input::new("Parquet", source, left);
        let bytes = Self::read_header(&mut input)?;
        Ok(Self { geometry: geometry(bytes)?, array: input.table(bytes)?.into(), header: true })
    }

    /// Returns the bitset's size.
    fn read_header(input: &mut Input) -> Result<u64> {
        let start = input.peek(20)?;
        input.require(
            looks_headed(&start),
            "it has neither the header of a split-block filter nor a whole number of blocks",
        )?;
        let continued = start[1..].iter().take(4).take_while(|&&byte| byte >= 0x80).count();
        let digits = input.bytes(2 + continued as u64)?;
        let zigzag =
            digits[1..].iter().rev().fold(0, |value, byte| value << 7 | u64::from(byte & 0x7f));
        let end = input.array()?;
        input.require(
            end == HEADER_END && zigzag.is_multiple_of(2) && zigzag / 2 <= input.left,
            WRONG_LENGTH,
        )?;
        Ok(zigzag / 2)
    }

    pub(crate) fn read(mut input: Input) -> Result<Self> {
        let start = input.peek(20)?;
        input.require(
            !start.starts_with(b"PAR1"),
            "it is a whole Parquet file, with a filter for each column and row group",
        )?;
        // A headed filter that was cut to whole blocks would otherwise pass for a bare one.
        let header = !input.left.is_multiple_of(32) || looks_headed(&start);
        if header {
            let bytes = Self::read_header(&mut input)?;
            input.require(bytes == input.left, WRONG_LENGTH)?;
        }
        let (geometry, table) = (geometry(input.left)?, input.table(input.left)?);
        if !header {
            check_bare(&input, &table)?;
        }
        Ok(Self { array: table.into(), geometry, header })
    }

    /// The bitset alone.
    pub fn bitset(&self) -> &[u8] {
        self.array.buffer()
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
}

impl OneArray for Parquet {
    fn array(&self) -> &BitArray {
        &self.array
    }

    fn array_mut(&mut self) -> &mut BitArray {
        &mut self.array
    }

    fn bits_of(&self, [hash, _]: Digest) -> impl Iterator<Item = u64> {
        let block = ((hash >> 32) * self.blocks()) >> 32;
        (0..).zip(SALTS).map(move |(word, salt)| {
            256 * block + 32 * word + u64::from((hash as u32).wrapping_mul(salt) >> 27)
        })
    }

    fn ensure_like(&self, other: &Self) -> Result<()> {
        if self.bits() == other.bits() {
            return Ok(());
        }
        Err(Error::Mismatch("the bitsets differ in size".into()))
    }

    fn ln_clear_chance(&self) -> f64 {
        self.geometry.ln_clear_chance()
    }

    fn blocks(&self) -> u64 {
        self.bits() / 256
    }

    fn rate_with(&self, keys: u64) -> f64 {
        rate(self.bits() / 8, keys).unwrap_or(1.0)
    }
}

impl Foreign for Parquet {
    by_one_array!();

    fn digester(&self) -> Digester {
        Digester::Parquet
    }

    fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        if self.header {
            let (mut size, mut zigzag) = (vec![SIZE_FIELD], 2 * self.bitset().len());
            while zigzag >= 0x80 {
                size.push(zigzag as u8 | 0x80);
                zigzag >>= 7;
            }
            out.write_all(&[&size[..], &[zigzag as u8], &HEADER_END].concat())?;
        }
        out.write_all(self.bitset())
    }

    fn describe(&self) -> String {
        format!(
            "{}:bytes={}",
            if self.header { "parquet" } else { "parquet-bitset" },
            self.bitset().len()
        )
    }

    fn implied_fpr(&self) -> f64 {
        self.geometry.pass_chance(&self.array)
    }
}
