//! Ascending positions on the wire: their number, then the Golomb code of each gap between them.

use std::io::{self, Write};

use bloomlab_core::{Error, Result};
use dsi_bitstream::prelude::{
    BitRead, BitWrite, BufBitReader, BufBitWriter, GolombWrite, LE, MinimalBinaryRead, WordAdapter,
    len_golomb,
};

/// The bytes that the count and a code of this many bits take, in whole 64-bit words.
pub fn wire_bytes(code_bits: u64) -> u64 {
    8 + code_bits.div_ceil(64) * 8
}

/// Writes the positions, and returns how many bytes that took.
pub fn write(
    out: &mut dyn Write,
    divisor: u64,
    count: u64,
    positions: impl Iterator<Item = u64>,
) -> io::Result<u64> {
    // The bit writer panics if it is dropped after a failed write, so it writes to memory.
    let mut code = count.to_le_bytes().to_vec();
    let mut writer = BufBitWriter::<LE, _>::new(WordAdapter::<u64, _>::new(&mut code));
    let mut next = 0;
    for position in positions {
        writer.write_golomb(position - next, divisor)?;
        next = position + 1;
    }
    BitWrite::flush(&mut writer)?;
    drop(writer);
    out.write_all(&code)?;
    Ok(code.len() as u64)
}

/// Coded positions that have been checked to decode, and to lie below their limit.
#[derive(Clone, Copy)]
pub struct Gaps<'a> {
    code: &'a [u8],
    divisor: u64,
    count: u64,
}

impl<'a> Gaps<'a> {
    /// Checks the positions at the start of `bytes`. They must be followed only by the zeros that
    /// bring the length up to `padded_len`.
    pub fn read(bytes: &'a [u8], divisor: u64, limit: u64, padded_len: u64) -> Result<Self> {
        let fault = || Error::damaged("its gaps do not fit its design");
        let (count, code) = bytes.split_first_chunk().ok_or_else(fault)?;
        let gaps = Self { code, divisor, count: u64::from_le_bytes(*count) };
        let (mut next, mut code_bits) = (0, 0);
        for position in gaps.decode() {
            let position = position.filter(|&position| position < limit).ok_or_else(fault)?;
            code_bits += len_golomb(position - next, divisor) as u64;
            next = position + 1;
        }
        let used = wire_bytes(code_bits);
        let padded = bytes.len() as u64 == used.max(padded_len);
        if padded && bytes[used as usize..].iter().all(|&byte| byte == 0) {
            Ok(gaps)
        } else {
            Err(fault())
        }
    }

    pub fn count(self) -> u64 {
        self.count
    }

    pub fn positions(self) -> impl Iterator<Item = u64> {
        self.decode().flatten()
    }

    /// `None` stands for a code that runs off the end or past 64 bits.
    fn decode(self) -> impl Iterator<Item = Option<u64>> {
        let mut reader = BufBitReader::<LE, _>::new(WordAdapter::<u32, _>::new(self.code));
        let mut next = 0u64;
        (0..self.count).map(move |_| {
            let whole = reader.read_unary().ok()?.checked_mul(self.divisor)?;
            let gap = whole.checked_add(reader.read_minimal_binary(self.divisor).ok()?)?;
            let position = next.checked_add(gap)?;
            next = position.checked_add(1)?;
            Some(position)
        })
    }
}
