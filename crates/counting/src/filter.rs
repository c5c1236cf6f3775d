//! The filter and its byte form, which is the packed counters.

use std::convert::Infallible;
use std::io;

use bloomlab_core::batch::CHUNK;
use bloomlab_core::format::{Payload, Sink};
use bloomlab_core::memory::PackedArray;
use bloomlab_core::{
    Bytes, Designed, Encode, Filter, InPlace, Insert, Keyed, Kind, Merge, Refused, Remove, Result,
    StandardBloom, StandardFilter, same_design,
};

use crate::CountingDesign;

/// The counting Bloom filter.
///
/// ```
/// use bloomlab::prelude::*;
///
/// let mut seen = CountingBloom::with_fpr(1_000, 0.01)?;
/// seen.insert("alice")?;
/// assert!(seen.contains("alice"));
///
/// assert!(seen.remove("alice"));
/// # Ok::<(), bloomlab::Error>(())
/// ```
pub type CountingBloom<K = Bytes> = Keyed<CountingFilter, K>;

/// [`CountingBloom`] on hashes.
#[derive(Clone, Debug, PartialEq)]
pub struct CountingFilter {
    design: CountingDesign,
    counters: PackedArray,
}

impl CountingFilter {
    pub(crate) fn build(design: CountingDesign, hashes: &[u64]) -> Result<Self> {
        let counters = PackedArray::zeroed(design.scatter.slots(), design.width)?;
        let mut filter = Self { design, counters };
        let Ok(()) = filter.insert_hashes(hashes);
        Ok(filter)
    }

    /// Every counter in order. Those at the maximum are stuck.
    pub fn counters(&self) -> impl Iterator<Item = u64> {
        self.counters.values()
    }

    /// Returns whether the counter was zero.
    #[inline(always)]
    fn raise(&mut self, slot: u64) -> bool {
        let stuck = self.counters.max_value();
        self.counters.update(slot, |count| count + u64::from(count != stuck)) == 0
    }
}

/// Conversion to a standard filter that gives the same answers.
pub trait ToStandard {
    /// The standard filter's type.
    type Standard;

    /// A filter with one bit for each counter, set where the counter is above zero.
    fn to_standard(&self) -> Result<Self::Standard>;
}

impl ToStandard for CountingFilter {
    type Standard = StandardFilter;

    fn to_standard(&self) -> Result<StandardFilter> {
        let used = (0..).zip(self.counters()).filter(|&(_, count)| count > 0);
        StandardFilter::from_ones(&self.design.scatter.into(), used.map(|(slot, _)| slot))
    }
}

impl<K: Kind> ToStandard for CountingBloom<K> {
    type Standard = StandardBloom<K>;

    fn to_standard(&self) -> Result<StandardBloom<K>> {
        self.verify()?;
        Keyed::from_parts(CountingFilter::to_standard(self)?, *self.label())
    }
}

impl Filter for CountingFilter {
    #[inline(always)]
    fn contains_hash(&self, hash: u64) -> bool {
        self.design.scatter.all(hash, |so_far, slot| so_far * self.counters.get_bare(slot))
    }

    fn contains_hashes(&self, hashes: &[u64], answers: &mut [bool]) {
        self.design.scatter.all_nonzero(self.counters.buffer(), self.design.width, hashes, answers);
    }

    fn bits(&self) -> u64 {
        self.counters.buffer().bits()
    }

    fn implied_fpr(&self) -> f64 {
        self.design.scatter.implied_fpr(self.fill())
    }

    fn estimated_keys(&self) -> f64 {
        self.design.scatter.estimated_keys(self.fill())
    }

    fn fill(&self) -> f64 {
        self.counters.count_nonzero() as f64 / self.design.scatter.slots() as f64
    }
}

impl Insert for CountingFilter {
    type Error = Infallible;

    #[inline(always)]
    fn insert_hash(&mut self, hash: u64) -> Result<(), Infallible> {
        self.insert_new_hash(hash).map(drop)
    }

    #[inline(always)]
    fn insert_new_hash(&mut self, hash: u64) -> Result<bool, Infallible> {
        Ok(self.design.scatter.visit_all(
            hash,
            #[inline(always)]
            |slot| self.raise(slot),
        ))
    }

    #[inline(always)]
    fn fetch(&self, hash: u64) {
        let table = self.counters.buffer().prefetcher();
        self.design.scatter.fetch(hash, table, self.design.width.into());
    }

    fn clear(&mut self) {
        self.counters.clear();
    }

    fn insert_hashes(&mut self, hashes: &[u64]) -> Result<(), Refused<Infallible>> {
        let (design, table) = (self.design, self.counters.buffer().prefetcher());
        let (rounds, stuck) =
            (design.scatter.rounds(design.width), self.counters.max_value() as u32);
        if 32u32.is_multiple_of(design.width) {
            let raised =
                move |word: u32, one| word + if !word & (one * stuck) == 0 { 0 } else { one };
            rounds.update(self.counters.buffer_mut(), hashes, raised);
        } else {
            rounds.each_slot(hashes, table, |slot| _ = self.raise(slot));
        }
        Ok(())
    }
}

impl Remove for CountingFilter {
    #[inline(always)]
    fn remove_hash(&mut self, hash: u64) -> bool {
        if !self.contains_hash(hash) {
            return false;
        }
        let stuck = self.counters.max_value();
        for slot in self.design.scatter.slots_of(hash) {
            // A stranger whose probes coincide can meet a counter that it has just emptied.
            self.counters.update(slot, |count| count - u64::from(count != stuck && count != 0));
        }
        true
    }

    fn remove_hashes(&mut self, hashes: &[u64]) -> usize {
        let mut removed = 0;
        let (design, table) = (self.design, self.counters.buffer().prefetcher());
        for chunk in hashes.chunks(CHUNK) {
            if design.scatter.rounds(design.width).try_lowering(self.counters.buffer_mut(), chunk) {
                removed += chunk.len();
                continue;
            }
            design.scatter.each(chunk, table, design.width.into(), |_, hash| {
                removed += usize::from(self.remove_hash(hash))
            });
        }
        removed
    }
}

impl Merge for CountingFilter {
    fn merge(&mut self, other: &Self) -> Result<()> {
        same_design(&self.design, &other.design)?;
        let stuck = self.counters.max_value();
        for slot in self.counters.add_small(&other.counters).into_iter().flatten() {
            self.counters.update(slot, |ours| (ours + other.counters.get(slot)).min(stuck));
        }
        Ok(())
    }

    fn keys_in_union(&self, other: &Self) -> Result<f64> {
        same_design(&self.design, &other.design)?;
        let (scatter, used) =
            (self.design.scatter, self.counters.count_nonzero_in_either(&other.counters));
        Ok(scatter.estimated_keys(used as f64 / scatter.slots() as f64))
    }
}

impl Designed for CountingFilter {
    type Design = CountingDesign;

    fn design(&self) -> &CountingDesign {
        &self.design
    }
}

// SAFETY: reading only puts the tables in its fields, and it changes them only through `&mut`.
#[allow(unsafe_code)]
unsafe impl InPlace for CountingFilter {}

impl Encode for CountingFilter {
    fn write_payload(&self, out: &mut Sink) -> io::Result<()> {
        out.table(self.counters.buffer())
    }

    fn read_payload(design: CountingDesign, payload: &mut Payload) -> Result<Self> {
        let counters = PackedArray::read_bare(design.scatter.slots(), design.width, payload)?;
        Ok(Self { design, counters })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conversion_gives_the_very_filter_that_the_remaining_keys_would() {
        let keys = Vec::from_iter(0..2_000u64);
        let mut counting = CountingBloom::with_fpr(2_000, 0.01).unwrap();
        let mut standard = StandardBloom::with_fpr(2_000, 0.01).unwrap();
        counting.insert_batch(&keys).unwrap();
        assert_eq!(counting.remove_batch(&keys[500..]), 1_500);
        standard.insert_batch(&keys[..500]).unwrap();
        assert_eq!(counting.to_standard().unwrap().to_bytes(), standard.to_bytes());
    }
}
