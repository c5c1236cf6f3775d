//! `CF.*`: a chain of cuckoo tables with one-byte fingerprints.

use std::io::{self, Write};

use bloomlab_core::bloom::theory::at_least_once;
use bloomlab_core::memory::{fetch_item, zeroed_vec};
use bloomlab_core::{Error, Result};

use super::Chunk;
use crate::input::Input;
use crate::one_array::missed;
use crate::{Digest, Digester, Foreign};

const FORMAT: &str = "Redis cuckoo";
const COMMAND: &str = "CF.LOADCHUNK";
const MOST_TABLES: usize = 32;

/// A RedisBloom `CF` filter.
#[derive(Clone, Debug, PartialEq)]
pub struct RedisCuckoo {
    /// The key that its commands load it into.
    pub name: Vec<u8>,
    /// Never empty. Each has a power of two of buckets.
    tables: Vec<Vec<u8>>,
    items: u64,
    deletes: u64,
    bucket_size: u16,
    iterations: u16,
    expansion: u16,
}

fn other_hash(hash: u64, fingerprint: u8) -> u64 {
    hash ^ (u64::from(fingerprint) * 0x5bd1_e995)
}

/// A key's fingerprint, and the hashes of its two buckets.
fn locate([hash, _]: Digest) -> (u8, [u64; 2]) {
    let fingerprint = (hash % 255 + 1) as u8;
    (fingerprint, [hash, other_hash(hash, fingerprint)])
}

impl RedisCuckoo {
    /// `CF.RESERVE key capacity BUCKETSIZE bucket_size MAXITERATIONS iterations EXPANSION expansion`.
    /// Redis's defaults are 2, 20 and 1.
    pub fn reserve(
        capacity: u64,
        bucket_size: u8,
        iterations: u16,
        expansion: u16,
    ) -> Result<Self> {
        if bucket_size == 0
            || iterations == 0
            || expansion > 1 << 15
            || !(1..1 << 48).contains(&capacity)
        {
            return Err(Error::Invalid(format!(
                "Redis refuses a cuckoo filter of {capacity} keys with these options"
            )));
        }
        let bytes =
            (capacity / u64::from(bucket_size)).next_power_of_two() * u64::from(bucket_size);
        let expansion = if expansion == 0 { 0 } else { expansion.next_power_of_two() };
        Ok(Self {
            name: super::DEFAULT_NAME.into(),
            tables: vec![zeroed_vec(bytes)?],
            items: 0,
            deletes: 0,
            bucket_size: bucket_size.into(),
            iterations,
            expansion,
        })
    }

    /// Puts together the answers of `CF.SCANDUMP`.
    pub fn from_chunks(chunks: &[Chunk]) -> Result<Self> {
        Self::from_bytes(&super::commands_for(COMMAND, chunks))
    }

    /// Reads a stream of `CF.LOADCHUNK` commands.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::read(Input::of(FORMAT, bytes))
    }

    pub(crate) fn read(input: Input) -> Result<Self> {
        let (name, header, mut bytes) = super::read_commands(input, COMMAND)?;
        let mut header = Input::of(FORMAT, &header);
        let [items, buckets, deletes, count] =
            [header.array()?, header.array()?, header.array()?, header.array()?]
                .map(u64::from_le_bytes);
        let [bucket_size, iterations, expansion] =
            [header.array()?, header.array()?, header.array()?].map(u16::from_le_bytes);
        let can_grow = expansion.is_power_of_two() || expansion == 0 && count == 1;
        header.require(
            buckets.is_power_of_two()
                && bucket_size > 0
                && (1..1 << 16).contains(&count)
                && can_grow,
            "its sizes are impossible",
        )?;
        let sizes =
            std::iter::successors(Some(buckets.saturating_mul(bucket_size.into())), |size| {
                Some(size.saturating_mul(expansion.into()))
            });
        let tables =
            (0..count).zip(sizes).map(|(_, size)| bytes.bytes(size)).collect::<Result<_>>()?;
        header.finish().and(bytes.finish())?;
        Ok(Self { name, tables, items, deletes, bucket_size, iterations, expansion })
    }

    /// What `CF.SCANDUMP` would answer.
    pub fn to_chunks(&self) -> Vec<Chunk> {
        super::chunks(&self.header(), self.tables())
            .map(|(iterator, data)| (iterator, data.into()))
            .collect()
    }

    fn tables(&self) -> Vec<&[u8]> {
        self.tables.iter().map(Vec::as_slice).collect()
    }

    fn header(&self) -> Vec<u8> {
        let counts = [self.items, self.buckets_in(0), self.deletes, self.tables.len() as u64]
            .map(u64::to_le_bytes);
        let options = [self.bucket_size, self.iterations, self.expansion].map(u16::to_le_bytes);
        [counts.as_flattened(), options.as_flattened()].concat()
    }

    fn buckets_in(&self, table: usize) -> u64 {
        (self.tables[table].len() / usize::from(self.bucket_size)) as u64
    }

    fn bucket(&self, table: usize, hash: u64) -> std::ops::Range<usize> {
        let start = (hash & (self.buckets_in(table) - 1)) as usize * usize::from(self.bucket_size);
        start..start + usize::from(self.bucket_size)
    }

    fn slot_with(&self, table: usize, hash: u64, value: u8) -> Option<(usize, usize)> {
        self.bucket(table, hash)
            .find(|&slot| self.tables[table][slot] == value)
            .map(|slot| (table, slot))
    }

    /// The first slot with this value, in the order that Redis looks: the newest table first.
    fn find(&self, hashes: [u64; 2], value: u8) -> Option<(usize, usize)> {
        (0..self.tables.len()).rev().find_map(|table| {
            hashes.into_iter().find_map(|hash| self.slot_with(table, hash, value))
        })
    }

    /// Evicts along a fixed path in the newest table, and undoes it all if that finds no room.
    fn evict_for(&mut self, mut hash: u64, mut fingerprint: u8) -> bool {
        let (table, mut swapped) = (self.tables.len() - 1, Vec::new());
        for step in 0..self.iterations {
            let slot = self.bucket(table, hash).start + usize::from(step % self.bucket_size);
            std::mem::swap(&mut self.tables[table][slot], &mut fingerprint);
            swapped.push(slot);
            hash = other_hash(hash, fingerprint);
            if let Some((_, free)) = self.slot_with(table, hash, 0) {
                self.tables[table][free] = fingerprint;
                return true;
            }
        }
        swapped
            .into_iter()
            .rev()
            .for_each(|slot| std::mem::swap(&mut self.tables[table][slot], &mut fingerprint));
        false
    }

    fn refusal(&self) -> Error {
        Error::Full(format!("Redis refuses further keys after {}", self.items))
    }

    fn place(&mut self, fingerprint: u8, hashes: [u64; 2]) -> Result<()> {
        if let Some((table, slot)) = self.find(hashes, 0) {
            self.tables[table][slot] = fingerprint;
        } else if !self.evict_for(hashes[0], fingerprint) {
            if self.expansion == 0 {
                return Err(self.refusal());
            }
            let bytes = self.tables[self.tables.len() - 1].len() as u64 * u64::from(self.expansion);
            self.tables.push(zeroed_vec(bytes)?);
            return self.place(fingerprint, hashes);
        }
        self.items = self.items.saturating_add(1);
        Ok(())
    }
}

impl Foreign for RedisCuckoo {
    fn digester(&self) -> Digester {
        Digester::RedisCuckoo
    }

    fn fetch(&self, digest: Digest) {
        let last = self.tables.len() - 1;
        locate(digest)
            .1
            .into_iter()
            .for_each(|hash| fetch_item(&self.tables[last], self.bucket(last, hash).start));
    }

    /// `CF.ADD`, which stores a copy each time. Once the last table exists, Redis takes no more keys.
    fn store(&mut self, digest: Digest) -> Result<()> {
        let (fingerprint, hashes) = locate(digest);
        if self.tables.len() < MOST_TABLES {
            self.place(fingerprint, hashes)
        } else {
            Err(self.refusal())
        }
    }

    fn ensure_rate(&self, fpr: f64) -> Result<()> {
        let rate = self.implied_fpr();
        if rate <= fpr * (1.0 + 1e-9) { Ok(()) } else { Err(missed(rate, fpr)) }
    }

    fn holds(&self, digest: Digest) -> bool {
        let (fingerprint, hashes) = locate(digest);
        self.find(hashes, fingerprint).is_some()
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
            "redis-cuckoo:tables={},buckets={},slots={}",
            self.tables.len(),
            self.buckets_in(0),
            self.bucket_size
        )
    }

    fn bits(&self) -> u64 {
        self.tables.iter().map(|table| 8 * table.len() as u64).sum()
    }

    fn implied_fpr(&self) -> f64 {
        let held =
            |table: usize| self.tables[table].iter().filter(|&&slot| slot != 0).count() as f64;
        let rates = (0..self.tables.len())
            .map(|table| at_least_once(2.0 / (255.0 * self.buckets_in(table) as f64), held(table)));
        rates.fold(0.0, |total, rate| total + (1.0 - total) * rate)
    }

    fn estimated_keys(&self) -> f64 {
        self.items as f64
    }
}
