//! Bitcoin's BIP 158 basic block filter: a Golomb-coded set with fixed parameters.

use std::io::{self, Write};

use bloomlab_core::hashing::reduce;
use bloomlab_core::{Ability, Error, Result};
use dsi_bitstream::prelude::{BE, BitRead, BitWrite, BufBitReader, BufBitWriter, WordAdapter};

use crate::input::{Input, malformed};
use crate::one_array::missed;
use crate::{Digest, Digester, Foreign};

/// The inverse of the rate.
pub const M: u64 = 784_931;
const P: usize = 19;

/// A BIP 158 filter, decoded so that a query need not start from the beginning.
#[derive(Clone, Debug, PartialEq)]
pub struct Bip158 {
    /// The first 16 bytes of the block's hash, in internal order: the reverse of how it is displayed.
    key: [u8; 16],
    /// Ascending. Elements that collide each keep their value.
    values: Vec<u64>,
}

impl Bip158 {
    /// A filter of these elements. Repeats count once, and empty ones are left out.
    pub fn build<'a>(key: [u8; 16], elements: impl IntoIterator<Item = &'a [u8]>) -> Self {
        Self::of_digests(key, &Digester::Bip158 { key }.members(elements.into_iter()))
    }

    pub(crate) fn of_digests(key: [u8; 16], digests: &[Digest]) -> Self {
        let mut values = Vec::from_iter(digests.iter().map(|digest| digest[0]));
        values.sort_unstable();
        values.dedup();
        let range = values.len() as u64 * M;
        values.iter_mut().for_each(|value| *value = reduce(*value, range));
        Self { key, values }
    }

    /// Reads a filter. It does not record its key, and under another it denies its elements.
    pub fn from_bytes(key: [u8; 16], bytes: &[u8]) -> Result<Self> {
        let mut input = Input::of("BIP 158", bytes);
        let count = match input.array()? {
            [0xfd] => u16::from_le_bytes(input.array()?).into(),
            [0xfe] => u32::from_le_bytes(input.array()?).into(),
            [0xff] => u64::MAX,
            [small] => small.into(),
        };
        input.require(
            count <= 8 * input.left / (P as u64 + 1),
            "it is shorter than its count says",
        )?;
        let padded = [&bytes[bytes.len() - input.left as usize..], &[0; 4]].concat();
        let (mut reader, mut value) =
            (BufBitReader::<BE, _>::new(WordAdapter::<u32, _>::new(&padded[..])), 0);
        let mut next = || {
            while reader.read_bits(1).ok()? == 1 {
                value += 1 << P;
            }
            value += reader.read_bits(P).ok()?;
            (value < count * M).then_some(value)
        };
        let values = (0..count).map(|_| next()).collect::<Option<_>>();
        let filter =
            values.map(|values| Self { key, values }).filter(|filter| filter.to_bytes() == bytes);
        filter.ok_or_else(|| malformed("BIP 158", "its gaps do not fit its count"))
    }
}

impl Foreign for Bip158 {
    fn digester(&self) -> Digester {
        Digester::Bip158 { key: self.key }
    }

    /// The values are uniform, so the one wanted is near where its hash would put it.
    fn holds(&self, [hash, _]: Digest) -> bool {
        let count = self.values.len();
        let (wanted, guess) = (reduce(hash, count as u64 * M), reduce(hash, count as u64) as usize);
        let mut near = &self.values
            [guess.saturating_sub(3 * count.isqrt())..count.min(guess + 3 * count.isqrt())];
        if !near
            .first()
            .zip(near.last())
            .is_some_and(|(&low, &high)| (low..=high).contains(&wanted))
        {
            near = &self.values;
        }
        near.binary_search(&wanted).is_ok()
    }

    fn store(&mut self, _digest: Digest) -> Result<()> {
        Err(Error::Unable { variant: "bip158", ability: Ability::Insert })
    }

    fn ensure_rate(&self, fpr: f64) -> Result<()> {
        if 1.0 / M as f64 <= fpr { Ok(()) } else { Err(missed(1.0 / M as f64, fpr)) }
    }

    fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut bytes = match self.values.len() {
            count @ ..0xfd => vec![count as u8],
            count @ ..=0xffff => [&[0xfd][..], &(count as u16).to_le_bytes()].concat(),
            count => [&[0xfe][..], &(count as u32).to_le_bytes()].concat(),
        };
        let mut writer = BufBitWriter::<BE, _>::new(WordAdapter::<u8, _>::new(&mut bytes));
        let mut put = |value, bits| {
            writer.write_bits(value, bits).map(drop).expect("a vector takes every write")
        };
        self.values.iter().fold(0, |last, &value| {
            (0..(value - last) >> P).for_each(|_| put(1, 1));
            put((value - last) % (1 << P), P + 1);
            value
        });
        drop(writer);
        out.write_all(&bytes)
    }

    fn describe(&self) -> String {
        format!("bip158:n={}", self.values.len())
    }

    fn bits(&self) -> u64 {
        8 * self.to_bytes().len() as u64
    }

    fn implied_fpr(&self) -> f64 {
        self.values.chunk_by(u64::eq).count() as f64 / (self.values.len() as u64 * M).max(1) as f64
    }

    fn estimated_keys(&self) -> f64 {
        self.values.len() as f64
    }
}
