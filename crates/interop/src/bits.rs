//! The array of bits, with `k` probes a key, that Guava, Spark and Redis share.

use std::f64::consts::LN_2;
use std::io::{self, Write};

use bloomlab_core::memory::BitArray;
use bloomlab_core::{Error, Result};

use crate::double_hashing::double_hashing_bound;
use crate::input::Input;

#[derive(Clone, Debug, PartialEq)]
pub struct Bits {
    pub array: BitArray,
    pub probes: u32,
}

/// The bits, before rounding up to words, and the probes that Guava 31 and Spark choose.
pub fn java_sizing(keys: u64, fpr: f64) -> Result<(u64, u32)> {
    let bits = (-(keys as f64) * fpr.ln() / (LN_2 * LN_2)) as u64;
    let probes = (bits as f64 / keys as f64 * LN_2).round().max(1.0) as u32;
    if !(fpr > 0.0 && fpr < 1.0) || bits == 0 || probes > 255 || bits.div_ceil(64) > i32::MAX as u64
    {
        return Err(Error::Unreachable(format!(
            "the system refuses a count of {keys} at a rate of {fpr}"
        )));
    }
    Ok((bits, probes))
}

impl Bits {
    pub fn zeroed(bits: u64, probes: u32) -> Result<Self> {
        Ok(Self { array: BitArray::zeroed(bits)?, probes })
    }

    pub fn len(&self) -> u64 {
        self.array.buffer().bits()
    }

    /// Reads a count of words and the words, big-endian as Java writes them.
    pub fn read_java(mut input: Input, probes: u32) -> Result<Self> {
        let words = i32::from_be_bytes(input.array()?);
        input.require(
            words > 0 && (1..=255).contains(&probes),
            "its size or its number of hashes is impossible",
        )?;
        let mut table = input.table(8 * words as u64)?;
        table.words_mut().iter_mut().for_each(|word| *word = word.swap_bytes());
        input.finish().map(|()| Self { array: table.into(), probes })
    }

    pub fn write_java(&self, header: &[u8], out: &mut dyn Write) -> io::Result<()> {
        out.write_all(&[header, &((self.len() / 64) as u32).to_be_bytes()].concat())?;
        self.array.buffer().words().chunks(1 << 13).try_for_each(|words| {
            out.write_all(
                Vec::from_iter(words.iter().map(|&word| u64::from_le_bytes(word).to_be_bytes()))
                    .as_flattened(),
            )
        })
    }

    pub fn ensure_like(&self, other: &Self) -> Result<()> {
        if (self.len(), self.probes) == (other.len(), other.probes) {
            return Ok(());
        }
        Err(Error::Mismatch("the filters differ in size or in their number of hashes".into()))
    }

    pub fn implied_fpr(&self) -> f64 {
        (self.array.count_ones() as f64 / self.len() as f64).powi(self.probes as i32)
    }

    pub fn ln_clear_chance(&self) -> f64 {
        f64::from(self.probes) * (-1.0 / self.len() as f64).ln_1p()
    }

    pub fn rate_with(&self, keys: u64) -> f64 {
        double_hashing_bound(self.len(), keys, self.probes)
    }
}
