//! A table of counters that look 64 bits wide, but mostly take 4 or 8.

use std::io;

use bloomlab_core::format::{Payload, Sink};
use bloomlab_core::memory::{PackedArray, SideTable};
use bloomlab_core::{Error, Result};

use crate::design::Shape;

/// A counter that reaches this has lost count, and is never lowered.
const SATURATED: u64 = u64::MAX;

/// A packed counter at its maximum means that the value is in `overflow`.
#[derive(Clone, Debug, PartialEq)]
pub struct Counters {
    shape: Shape,
    packed: PackedArray,
    overflow: SideTable,
}

impl Counters {
    pub fn zeroed(shape: Shape) -> Result<Self> {
        let packed = PackedArray::zeroed(shape.scatter.slots(), shape.width)?;
        Ok(Self { shape, packed, overflow: SideTable::default() })
    }

    #[inline(always)]
    pub fn slots_of(&self, hash: u64) -> impl Iterator<Item = u64> + Clone + use<> {
        self.shape.scatter.slots_of(hash)
    }

    #[inline(always)]
    pub fn get(&self, slot: u64) -> u64 {
        let small = self.packed.get(slot);
        if small == self.packed.max_value() { self.wide(slot) } else { small }
    }

    /// Only a forged file lacks the value, and then no count may come out too low.
    fn wide(&self, slot: u64) -> u64 {
        self.overflow.get(slot).map_or(SATURATED, |value| value.max(self.packed.max_value()))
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
        self.overflow.set(slot, if value >= marker { value } else { 0 });
    }

    /// Adds to each of a hash's counters, and returns whether any was zero.
    #[inline(always)]
    pub fn add(&mut self, hash: u64, weight: u64) -> bool {
        self.slots_of(hash).fold(false, |new, slot| new | self.raise(slot, weight))
    }

    #[inline(always)]
    fn raise(&mut self, slot: u64, weight: u64) -> bool {
        match self.packed.bytes_mut().map(|bytes| &mut bytes[slot as usize]) {
            Some(byte) if weight < u64::from(u8::MAX - *byte) => {
                std::mem::replace(byte, *byte + weight as u8) == 0
            }
            _ => {
                let was_zero = self.packed.get(slot) == 0;
                self.update(slot, |count| count.saturating_add(weight));
                was_zero
            }
        }
    }

    /// Raises those of a hash's counters that are below this.
    #[inline(always)]
    pub fn raise_to(&mut self, hash: u64, least: u64) {
        let (slots, is_small) = (self.slots_of(hash), least < self.packed.max_value());
        match self.packed.bytes_mut().filter(|_| is_small) {
            Some(bytes) => slots.for_each(|slot| {
                let byte = &mut bytes[slot as usize];
                *byte =
                    std::hint::select_unpredictable(u64::from(*byte) < least, least as u8, *byte);
            }),
            None => slots.for_each(|slot| self.update(slot, |count| count.max(least))),
        }
    }

    /// Adds one to each counter of each hash.
    pub fn add_batch(&mut self, hashes: &[u64]) {
        let (shape, table) = (self.shape, self.packed.buffer().prefetcher());
        shape.scatter.each_slot(hashes, table, shape.width, |slot| _ = self.raise(slot, 1));
    }

    /// Takes one from each counter of each hash, unless any is empty or large.
    pub fn try_lowering(&mut self, hashes: &[u64]) -> bool {
        self.shape.scatter.rounds(self.shape.width).try_lowering(self.packed.buffer_mut(), hashes)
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
        self.slots_of(hash).map(|slot| self.wide(slot)).fold(u64::MAX, u64::min)
    }

    #[inline(always)]
    pub fn contains(&self, hash: u64) -> bool {
        self.shape.scatter.all(hash, |so_far, slot| so_far * self.packed.get(slot))
    }

    pub fn minimums(&self, hashes: &[u64], counts: &mut [u64]) {
        self.shape.scatter.minimums(self.packed.buffer(), self.shape.width, hashes, counts);
        let large =
            counts.iter_mut().zip(hashes).filter(|(count, _)| **count == self.packed.max_value());
        large.for_each(|(count, &hash)| *count = self.minimum(hash));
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
        for slot in self.packed.add_small(&other.packed).into_iter().flatten() {
            let theirs = other.get(slot);
            self.update(slot, |ours| ours.saturating_add(theirs));
        }
    }

    #[inline(always)]
    pub fn fetch(&self, hash: u64) {
        self.shape.scatter.fetch(hash, self.packed.buffer().prefetcher(), self.shape.width.into());
    }

    pub fn clear(&mut self) {
        self.packed.clear();
        self.overflow = SideTable::default();
    }

    pub fn bits(&self) -> u64 {
        self.packed.buffer().bits() + self.overflow.bits()
    }

    pub fn fill(&self) -> f64 {
        self.fill_with(self)
    }

    /// The fill of the sum of the two.
    pub fn fill_with(&self, other: &Self) -> f64 {
        self.packed.count_nonzero_in_either(&other.packed) as f64
            / self.shape.scatter.slots() as f64
    }

    pub fn write(&self, out: &mut Sink) -> io::Result<()> {
        out.table(self.packed.buffer())?;
        self.overflow.write(out)
    }

    pub fn read(shape: Shape, payload: &mut Payload) -> Result<Self> {
        let packed = PackedArray::read(shape.scatter.slots(), shape.width, payload)?;
        let overflow = match payload.version() {
            1 => read_bare_values(&packed, payload)?,
            _ => SideTable::read(payload)?,
        };
        Ok(Self { shape, packed, overflow })
    }
}

/// Format 1 has the large values in the order of their slots, but not the slots.
fn read_bare_values(packed: &PackedArray, payload: &mut Payload) -> Result<SideTable> {
    let (count, mut overflow) = (payload.u64()?, SideTable::default());
    for (slot, _) in (0..).zip(packed.values()).filter(|&(_, small)| small == packed.max_value()) {
        overflow.set(slot, payload.u64()?);
    }
    if overflow.entries().count() as u64 == count {
        return Ok(overflow);
    }
    Err(Error::damaged("its large counters do not match its small ones"))
}
