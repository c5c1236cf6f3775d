//! `BF.*`: a chain of Bloom filters.

use std::io::{self, Write};

use bloomlab_core::{Error, Result};

use super::Chunk;
use crate::bits::Bits;
use crate::input::Input;
use crate::one_array::missed;
use crate::{Digest, Digester, Foreign};

const FORMAT: &str = "Redis Bloom";
const COMMAND: &str = "BF.LOADCHUNK";
const SCALING: u32 = 5;
const NONSCALING: u32 = 13;

/// A RedisBloom `BF` filter.
#[derive(Clone, Debug, PartialEq)]
pub struct RedisBloom {
    /// The key that its commands load it into.
    pub name: Vec<u8>,
    layers: Vec<Layer>,
    scales: bool,
    expansion: u32,
}

#[derive(Clone, Debug, PartialEq)]
struct Layer {
    bits: Bits,
    items: u64,
    capacity: u64,
    fpr: f64,
    bits_per_item: f64,
}

#[allow(
    clippy::approx_constant,
    reason = "these are Redis's own roundings, and its bytes depend on them"
)]
fn layer_shape(capacity: u64, fpr: f64) -> (f64, u64, u32) {
    let bits_per_item = -fpr.ln() / 0.480453013918201;
    let bits = ((capacity as f64 * bits_per_item) as u64).max(1);
    (
        bits_per_item,
        bloomlab_core::memory::whole_words(bits),
        (0.693147180559945 * bits_per_item).ceil() as u32,
    )
}

impl Layer {
    fn new(capacity: u64, fpr: f64) -> Result<Self> {
        let (bits_per_item, bits, probes) = layer_shape(capacity, fpr);
        Ok(Self { bits: Bits::zeroed(bits, probes)?, items: 0, capacity, fpr, bits_per_item })
    }

    fn bits_of(&self, [start, step]: Digest) -> impl Iterator<Item = u64> + use<> {
        let len = self.bits.len();
        (0..self.bits.probes.into())
            .map(move |probe| start.wrapping_add(step.wrapping_mul(probe)) % len)
    }

    fn read(header: &mut Input, tables: &mut Input) -> Result<Self> {
        let [bytes, bits, items] =
            [header.array()?, header.array()?, header.array()?].map(u64::from_le_bytes);
        let [fpr, bits_per_item] = [header.array()?, header.array()?].map(f64::from_le_bytes);
        let (probes, capacity) =
            (u32::from_le_bytes(header.array()?), u64::from_le_bytes(header.array()?));
        let rounded = header.array()? != [0];
        header.require(
            !rounded && bits > 0 && bits.is_multiple_of(64) && bits / 8 == bytes,
            "a layer's size is impossible, or from a release before 2.2",
        )?;
        header.require(
            (1..=1_100).contains(&probes)
                && fpr > 0.0
                && fpr < 1.0
                && bits_per_item > 0.0
                && capacity > 0,
            "a layer's rate is impossible",
        )?;
        let bits = Bits { array: tables.table(bytes)?.into(), probes };
        Ok(Self { bits, items, capacity, fpr, bits_per_item })
    }
}

impl RedisBloom {
    /// `BF.RESERVE key fpr capacity`, with `EXPANSION` or, for `None`, `NONSCALING`.
    pub fn reserve(fpr: f64, capacity: u64, expansion: Option<u32>) -> Result<Self> {
        if !(fpr > 0.0 && fpr < 1.0) || capacity == 0 || expansion == Some(0) {
            return Err(Error::Invalid(format!(
                "Redis refuses {capacity} keys at a rate of {fpr}"
            )));
        }
        let layer = Layer::new(capacity, if expansion.is_some() { fpr / 2.0 } else { fpr })?;
        Ok(Self {
            name: super::DEFAULT_NAME.into(),
            layers: vec![layer],
            scales: expansion.is_some(),
            expansion: expansion.unwrap_or(2),
        })
    }

    /// The bits and the probes of a layer.
    pub fn layer_size(capacity: u64, fpr: f64) -> (u64, u32) {
        let (_, bits, probes) = layer_shape(capacity, fpr);
        (bits, probes)
    }

    /// Puts together the answers of `BF.SCANDUMP`.
    pub fn from_chunks(chunks: &[Chunk]) -> Result<Self> {
        Self::from_bytes(&super::commands_for(COMMAND, chunks))
    }

    /// Reads a stream of `BF.LOADCHUNK` commands.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::read(Input::of(FORMAT, bytes))
    }

    pub(crate) fn read(input: Input) -> Result<Self> {
        let (name, header, mut tables) = super::read_commands(input, COMMAND)?;
        let mut header = Input::of(FORMAT, &header);
        let items = u64::from_le_bytes(header.array()?);
        let [count, options, expansion] =
            [header.array()?, header.array()?, header.array()?].map(u32::from_le_bytes);
        header.require(
            count > 0 && matches!(options, SCALING | NONSCALING),
            "its options are not those of a 64-bit filter",
        )?;
        let layers: Vec<Layer> =
            (0..count).map(|_| Layer::read(&mut header, &mut tables)).collect::<Result<_>>()?;
        header.require(
            layers.iter().try_fold(0u64, |sum, layer| sum.checked_add(layer.items)) == Some(items),
            "its counts of items disagree",
        )?;
        header.finish().and(tables.finish())?;
        Ok(Self { name, layers, scales: options == SCALING, expansion })
    }

    /// What `BF.SCANDUMP` would answer.
    pub fn to_chunks(&self) -> Vec<Chunk> {
        super::chunks(&self.header(), self.tables())
            .map(|(iterator, data)| (iterator, data.into()))
            .collect()
    }

    fn tables(&self) -> Vec<&[u8]> {
        self.layers.iter().map(|layer| &**layer.bits.array.buffer()).collect()
    }

    fn header(&self) -> Vec<u8> {
        let mut header = self.items().to_le_bytes().to_vec();
        header.extend(
            [
                self.layers.len() as u32,
                if self.scales { SCALING } else { NONSCALING },
                self.expansion,
            ]
            .into_iter()
            .flat_map(u32::to_le_bytes),
        );
        for Layer { bits, items, capacity, fpr, bits_per_item } in &self.layers {
            header.extend(
                [bits.len() / 8, bits.len(), *items, fpr.to_bits(), bits_per_item.to_bits()]
                    .into_iter()
                    .flat_map(u64::to_le_bytes),
            );
            header.extend([&bits.probes.to_le_bytes()[..], &capacity.to_le_bytes(), &[0]].concat());
        }
        header
    }

    fn items(&self) -> u64 {
        self.layers.iter().map(|layer| layer.items).sum()
    }
}

impl Foreign for RedisBloom {
    fn digester(&self) -> Digester {
        Digester::RedisBloom
    }

    fn fetch(&self, digest: Digest) {
        let layer = &self.layers[self.layers.len() - 1];
        layer.bits_of(digest).for_each(|bit| layer.bits.array.buffer().prefetcher().fetch_bit(bit));
    }

    /// `BF.ADD`. A key that already tests present is neither stored nor counted.
    fn store(&mut self, digest: Digest) -> Result<()> {
        if self.holds(digest) {
            return Ok(());
        }
        let mut last = self.layers.len() - 1;
        let Layer { items, capacity, fpr, .. } = self.layers[last];
        if items >= capacity {
            if !self.scales || self.expansion == 0 {
                return Err(Error::Full(format!(
                    "a NONSCALING filter takes only its {capacity} keys"
                )));
            }
            self.layers
                .push(Layer::new(capacity.saturating_mul(self.expansion.into()), fpr / 2.0)?);
            last += 1;
        }
        let layer = &mut self.layers[last];
        layer.bits_of(digest).for_each(|bit| layer.bits.array.set(bit));
        layer.items += 1;
        Ok(())
    }

    fn ensure_rate(&self, fpr: f64) -> Result<()> {
        let rate = self.layers.iter().map(|layer| layer.bits.rate_with(layer.items)).sum();
        if rate <= fpr { Ok(()) } else { Err(missed(rate, fpr)) }
    }

    fn holds(&self, digest: Digest) -> bool {
        self.layers
            .iter()
            .rev()
            .any(|layer| layer.bits_of(digest).all(|bit| layer.bits.array.get(bit)))
    }

    fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        super::write_commands(
            COMMAND,
            &self.name,
            super::chunks(&self.header(), self.tables()),
            out,
        )
    }

    fn describe(&self) -> String {
        format!(
            "redis-bloom:layers={},bits={},k={}",
            self.layers.len(),
            self.bits(),
            self.layers[0].bits.probes
        )
    }

    fn bits(&self) -> u64 {
        self.layers.iter().map(|layer| layer.bits.len()).sum()
    }

    fn implied_fpr(&self) -> f64 {
        self.layers
            .iter()
            .fold(0.0, |total, layer| total + (1.0 - total) * layer.bits.implied_fpr())
    }

    fn estimated_keys(&self) -> f64 {
        self.items() as f64
    }
}
