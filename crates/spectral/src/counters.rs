//! A table of counters that look 64 bits wide, but mostly take 4 or 8.

use std::io::{self, Write};

use bloomlab_core::format::Payload;
use bloomlab_core::memory::PackedArray;
use bloomlab_core::{Error, Result};
use foldhash::HashMap;

use crate::design::Shape;

/// A counter that reaches this has lost count, and is never lowered.
const SATURATED: u64 = u64::MAX;

/// A packed counter at its maximum means that the value is in `overflow`.
#[derive(Clone, Debug, PartialEq)]
pub struct Counters {
    shape: Shape,
    packed: PackedArray,
    overflow: HashMap<u64, u64>,
}

impl Counters {
    pub fn zeroed(shape: Shape) -> Result<Self> {
        let packed = PackedArray::zeroed(shape.scatter.slots(), shape.width)?;
        Ok(Self { shape, packed, overflow: HashMap::default() })
    }

    #[inline(always)]
    pub fn slots_of(&self, hash: u64) -> impl Iterator<Item = u64> + Clone + use<> {
        self.shape.scatter.slots_of(hash)
    }

    #[inline(always)]
    pub fn get(&self, slot: u64) -> u64 {
        let small = self.packed.get(slot);
        if small == self.packed.max_value() { self.overflow[&slot] } else { small }
    }

    /// Replaces a counter by `change` of it, unless it is saturated.
    #[inline(always)]
    pub fn update(&mut self, slot: u64, change: impl Fn(u64) -> u64) {
        let (small, marker) = (self.packed.get(slot), self.packed.max_value());
        if small < marker && change(small) < marker {
            self.packed.set(slot, change(small));
        } else {
            let old = self.get(slot);
            self.store_wide(slot, if old == SATURATED { old } else { change(old) });
        }
    }

    fn store_wide(&mut self, slot: u64, value: u64) {
        let marker = self.packed.max_value();
        self.packed.set(slot, value.min(marker));
        if value >= marker {
            self.overflow.insert(slot, value);
        } else {
            self.overflow.remove(&slot);
            if self.overflow.len() < self.overflow.capacity() / 4 || self.overflow.is_empty() {
                self.overflow.shrink_to_fit();
            }
        }
    }

    /// Adds to each of a hash's counters.
    #[inline(always)]
    pub fn add(&mut self, hash: u64, weight: u64) {
        for slot in self.slots_of(hash) {
            self.raise(slot, weight);
        }
    }

    #[inline(always)]
    fn raise(&mut self, slot: u64, weight: u64) {
        match self.packed.bytes_mut().map(|bytes| &mut bytes[slot as usize]) {
            Some(byte) if weight < u64::from(u8::MAX - *byte) => *byte += weight as u8,
            _ => self.update(slot, |count| count.saturating_add(weight)),
        }
    }

    /// Adds one to each counter of each hash.
    pub fn add_batch(&mut self, hashes: &[u64]) {
        let (shape, table) = (self.shape, self.packed.buffer().prefetcher());
        shape.scatter.each_slot(hashes, table, shape.width, |slot| self.raise(slot, 1));
    }

    /// The least of a hash's counters.
    #[inline(always)]
    pub fn minimum(&self, hash: u64) -> u64 {
        let slots = self.slots_of(hash);
        let small = match self.packed.bytes() {
            Some(bytes) => slots.map(|slot| bytes[slot as usize].into()).fold(u64::MAX, u64::min),
            None => slots.map(|slot| self.packed.get(slot)).fold(u64::MAX, u64::min),
        };
        if small < self.packed.max_value() {
            return small;
        }
        self.slots_of(hash).map(|slot| self.overflow[&slot]).fold(u64::MAX, u64::min)
    }

    #[inline(always)]
    pub fn contains(&self, hash: u64) -> bool {
        self.shape.scatter.all(hash, |so_far, slot| so_far * self.packed.get(slot))
    }

    pub fn minimums(&self, hashes: &[u64], counts: &mut [u64]) {
        self.shape.scatter.minimums(self.packed.buffer(), self.shape.width, hashes, counts);
        if !self.overflow.is_empty() {
            let large = counts
                .iter_mut()
                .zip(hashes)
                .filter(|(count, _)| **count == self.packed.max_value());
            large.for_each(|(count, &hash)| *count = self.minimum(hash));
        }
    }

    pub fn contains_batch(&self, hashes: &[u64], answers: &mut [bool]) {
        self.shape.scatter.all_nonzero(self.packed.buffer(), self.shape.width, hashes, answers);
    }

    /// Visits each hash with its index, having prefetched its counters.
    #[inline(always)]
    pub fn each(&self, hashes: &[u64], visit: impl FnMut(usize, u64)) {
        self.shape.scatter.each(
            hashes,
            self.packed.buffer().prefetcher(),
            self.shape.width.into(),
            visit,
        );
    }

    /// [`each`](Self::each), for visits that change the counters.
    #[inline(always)]
    pub fn each_mut(&mut self, hashes: &[u64], mut visit: impl FnMut(&mut Self, u64)) {
        let (shape, table) = (self.shape, self.packed.buffer().prefetcher());
        shape.scatter.each(hashes, table, shape.width.into(), move |_, hash| visit(self, hash));
    }

    pub fn add_all(&mut self, other: &Self) {
        for slot in 0..self.shape.scatter.slots() {
            let theirs = other.get(slot);
            self.update(slot, |ours| ours.saturating_add(theirs));
        }
    }

    pub fn bits(&self) -> u64 {
        // A standard map has eight buckets for each seven entries of capacity, at 17 bytes a bucket.
        let buckets = if self.overflow.capacity() == 0 {
            0
        } else {
            self.overflow.capacity().next_power_of_two()
        };
        self.packed.buffer().bits() + (buckets as u64 * 17).next_multiple_of(8) * 8
    }

    pub fn fill(&self) -> f64 {
        self.packed.count_nonzero() as f64 / self.shape.scatter.slots() as f64
    }

    fn overflowed_slots(packed: &PackedArray) -> impl Iterator<Item = u64> {
        (0..)
            .zip(packed.values())
            .filter(|&(_, small)| small == packed.max_value())
            .map(|(slot, _)| slot)
    }

    /// Writes the packed counters, how many overflowed, and their values in the order of their slots.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut overflow: Vec<_> = self.overflow.iter().collect();
        overflow.sort_unstable();
        let values = overflow.into_iter().flat_map(|(_, value)| value.to_le_bytes());
        out.write_all(self.packed.buffer())?;
        out.write_all(&(self.overflow.len() as u64).to_le_bytes())?;
        out.write_all(&values.collect::<Vec<u8>>())
    }

    pub fn read(shape: Shape, payload: &mut Payload) -> Result<Self> {
        let packed = PackedArray::read(shape.scatter.slots(), shape.width, payload)?;
        let count = payload.u64()?;
        let overflow = Self::overflowed_slots(&packed).map(|slot| Ok((slot, payload.u64()?)));
        let overflow: HashMap<u64, u64> = overflow.collect::<Result<_>>()?;
        if overflow.len() as u64 != count
            || overflow.values().any(|&value| value < packed.max_value())
        {
            return Err(Error::damaged("its large counters do not match its small ones"));
        }
        Ok(Self { shape, packed, overflow })
    }
}
