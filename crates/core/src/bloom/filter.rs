//! What the bit-array filters share: storage, union, intersection, estimates and the byte form.

use std::convert::Infallible;
use std::io;

use super::theory::keys_behind;
use crate::batch::{self, Feed, LOOKAHEAD};
use crate::design::with_hash_floor;
use crate::format::{Payload, Sink};
use crate::memory::BitArray;
use crate::{
    Design, Designed, Encode, Filter, InPlace, Insert, Intersect, Keyed, Kind, Merge, Refused,
    Result, same_design,
};

/// Where a design puts a key's bits. The array passed in is always of the design's own size.
pub trait Layout: Design<Filter = BitFilter<Self>> + PartialEq {
    /// The length of the array.
    fn array_bits(&self) -> u64;

    /// Sets the bits of a hash, and returns whether any was clear.
    fn set(&self, array: &mut BitArray, hash: u64) -> bool;

    /// A bit in each cache line that a hash touches.
    fn lines(&self, hash: u64) -> impl Iterator<Item = u64>;

    /// Whether all the bits of a hash are set.
    fn test(&self, array: &BitArray, hash: u64) -> bool;

    /// [`set`](Self::set) for a batch.
    fn set_batch(&self, array: &mut BitArray, hashes: &[u64]);

    /// [`test`](Self::test) for a batch, into a slice of the same length.
    fn test_batch(&self, array: &BitArray, hashes: &[u64], answers: &mut [bool]);

    /// [`set_batch`](Self::set_batch), for `count` fed hashes.
    fn set_fed(&self, array: &mut BitArray, count: usize, feed: Feed) {
        batch::chunks(count, feed, |hashes| self.set_batch(array, hashes));
    }

    /// [`test_batch`](Self::test_batch), for as many fed hashes as there are answers.
    fn test_fed(&self, array: &BitArray, feed: Feed, answers: &mut [bool]) {
        batch::answer_chunks(feed, answers, |hashes, answers| {
            self.test_batch(array, hashes, answers)
        });
    }

    /// The chance that a uniform hash finds all its bits set.
    fn pass_chance(&self, array: &BitArray) -> f64;

    /// The logarithm of the chance that one key leaves a given bit clear.
    fn ln_clear_chance(&self) -> f64;
}

/// A Bloom filter on hashes, with its bits laid out by `D`.
#[derive(Clone, Debug, PartialEq)]
pub struct BitFilter<D> {
    pub(super) design: D,
    pub(super) array: BitArray,
}

impl<D: Layout> BitFilter<D> {
    pub(super) fn build(design: &D, hashes: &[u64]) -> Result<Self> {
        let mut array = BitArray::zeroed(design.array_bits())?;
        design.set_batch(&mut array, hashes);
        Ok(Self { design: design.clone(), array })
    }

    /// A filter with just these bits set.
    ///
    /// # Panics
    /// If a position is past the end of the array.
    pub fn from_ones(design: &D, ones: impl IntoIterator<Item = u64>) -> Result<Self> {
        let mut filter = Self::build(design, &[])?;
        for bit in ones {
            assert!(bit < design.array_bits(), "bit {bit} is past the end");
            filter.array.set(bit);
        }
        Ok(filter)
    }

    /// The bits.
    pub fn array(&self) -> &BitArray {
        &self.array
    }

    fn keys_behind(&self, ones: u64) -> f64 {
        keys_behind(ones as f64 / self.design.array_bits() as f64, self.design.ln_clear_chance())
    }
}

impl<D: Layout, K: Kind> Keyed<BitFilter<D>, K> {
    /// About how many distinct keys the two filters hold together.
    pub fn estimated_union(&self, other: &Self) -> Result<f64> {
        self.label().check_same_hashing(other.label())?;
        self.keys_in_union(other)
    }

    /// About how many keys the two filters share, or 0 if they are too full to tell.
    ///
    /// This is far closer than the estimate of an intersected filter, which keeps chance overlaps.
    pub fn estimated_intersection(&self, other: &Self) -> Result<f64> {
        Ok((self.estimated_keys() + other.estimated_keys() - self.estimated_union(other)?).max(0.0))
    }
}

impl<D: Layout> Filter for BitFilter<D> {
    #[inline(always)]
    fn contains_hash(&self, hash: u64) -> bool {
        self.design.test(&self.array, hash)
    }

    fn contains_hashes(&self, hashes: &[u64], answers: &mut [bool]) {
        assert_eq!(hashes.len(), answers.len(), "one answer for each hash");
        self.design.test_batch(&self.array, hashes, answers);
    }

    fn contains_fed(&self, feed: Feed, answers: &mut [bool]) {
        self.design.test_fed(&self.array, feed, answers);
    }

    fn bits(&self) -> u64 {
        self.array.buffer().bits()
    }

    fn implied_fpr(&self) -> f64 {
        with_hash_floor(self.design.pass_chance(&self.array), self.estimated_keys())
    }

    fn estimated_keys(&self) -> f64 {
        self.keys_behind(self.array.count_ones())
    }

    fn fill(&self) -> f64 {
        self.array.count_ones() as f64 / self.design.array_bits() as f64
    }
}

impl<D: Layout> Insert for BitFilter<D> {
    type Error = Infallible;

    #[inline(always)]
    fn insert_hash(&mut self, hash: u64) -> Result<(), Infallible> {
        self.design.set(&mut self.array, hash);
        Ok(())
    }

    fn insert_hashes(&mut self, hashes: &[u64]) -> Result<(), Refused<Infallible>> {
        self.design.set_batch(&mut self.array, hashes);
        Ok(())
    }

    fn insert_fed(&mut self, count: usize, feed: Feed) -> Result<(), Refused<Infallible>> {
        self.design.set_fed(&mut self.array, count, feed);
        Ok(())
    }

    #[inline(always)]
    fn insert_new_hash(&mut self, hash: u64) -> Result<bool, Infallible> {
        Ok(self.design.set(&mut self.array, hash))
    }

    /// Only the hashes that test absent need storing, and a batch of queries finds those fastest.
    fn insert_new_hashes(
        &mut self,
        hashes: &[u64],
        new: &mut [bool],
    ) -> Result<(), Refused<Infallible>> {
        self.contains_hashes(hashes, new);
        new.iter_mut().for_each(|present| *present = !*present);
        if !new.iter().fold(false, |any, &absent| any | absent) {
            return Ok(());
        }
        let absent = Vec::from_iter((0..hashes.len()).filter(|&index| new[index]));
        for (place, &index) in absent.iter().enumerate() {
            absent.get(place + LOOKAHEAD / 4).inspect(|&&coming| self.fetch(hashes[coming]));
            new[index] = self.design.set(&mut self.array, hashes[index]);
        }
        Ok(())
    }

    fn ignores_repeats(&self) -> bool {
        true
    }

    #[inline(always)]
    fn fetch(&self, hash: u64) {
        self.design.lines(hash).for_each(|bit| self.array.buffer().prefetcher().fetch_bit(bit));
    }

    fn clear(&mut self) {
        self.array.buffer_mut().fill(0);
    }
}

impl<D: Layout> Merge for BitFilter<D> {
    fn merge(&mut self, other: &Self) -> Result<()> {
        same_design(&self.design, &other.design)?;
        self.array.combine(&other.array, |ours, theirs| ours | theirs);
        Ok(())
    }

    fn keys_in_union(&self, other: &Self) -> Result<f64> {
        same_design(&self.design, &other.design)?;
        Ok(self.keys_behind(self.array.count_ones_in_either(&other.array)))
    }
}

impl<D: Layout> Intersect for BitFilter<D> {
    fn intersect(&mut self, other: &Self) -> Result<()> {
        same_design(&self.design, &other.design)?;
        self.array.combine(&other.array, |ours, theirs| ours & theirs);
        Ok(())
    }
}

impl<D: Layout> Designed for BitFilter<D> {
    type Design = D;

    fn design(&self) -> &D {
        &self.design
    }
}

// SAFETY: reading only puts the tables in its fields, and it changes them only through `&mut`.
#[allow(unsafe_code)]
unsafe impl<D: Layout> InPlace for BitFilter<D> {}

impl<D: Layout> Encode for BitFilter<D> {
    fn write_payload(&self, out: &mut Sink) -> io::Result<()> {
        out.table(self.array.buffer())
    }

    #[inline(always)]
    fn read_payload(design: D, payload: &mut Payload) -> Result<Self> {
        Ok(Self { array: BitArray::read(design.array_bits(), payload)?, design })
    }
}
