//! The two variants that take a stream of weighted inserts.
//!
//! Under either rule a counter is above zero exactly where a standard filter's bit would be set, so
//! the rate is the standard filter's. A count is too high only if all its counters are shared.

use std::convert::Infallible;
use std::fmt::Debug;
use std::io;
use std::marker::PhantomData;

use bloomlab_core::batch::CHUNK;
use bloomlab_core::bloom::scatter::Scatter;
use bloomlab_core::format::{Payload, Sink};
use bloomlab_core::{
    Bytes, Count, Design, Designed, Encode, Filter, InPlace, Insert, Keyed, Merge, Model,
    Prediction, Refused, Remove, Request, Result, Spec, Weighted, same_design,
};

use crate::counters::Counters;
use crate::design::{PARAMETERS, Shape};

/// How an insert changes a key's counters.
pub trait Rule: Copy + Debug + PartialEq + Send + Sync + 'static {
    /// The variant's name.
    const NAME: &'static str;
    /// Whether counters rise only to the old minimum plus the weight.
    const MINIMAL: bool;
}

/// Every counter rises by the weight, so a removal can undo it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MinimumSelection {}

/// Counters rise only as far as they must, which forgets what a removal would need.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MinimalIncrease {}

impl Rule for MinimumSelection {
    const NAME: &'static str = "spectral";
    const MINIMAL: bool = false;
}

impl Rule for MinimalIncrease {
    const NAME: &'static str = "spectral-mi";
    const MINIMAL: bool = true;
}

/// The spectral filter with removal.
///
/// ```
/// use bloomlab::prelude::*;
///
/// let mut seen = SpectralBloom::with_fpr(1_000, 0.01)?;
/// seen.insert("alice")?;
/// assert!(seen.contains("alice"));
///
/// seen.add("alice", 4)?;
/// assert_eq!(seen.count("alice"), 5);
/// # Ok::<(), bloomlab::Error>(())
/// ```
pub type SpectralBloom<K = Bytes> = Keyed<SpectralFilter, K>;

/// The spectral filter with minimal increase.
///
/// ```
/// use bloomlab::prelude::*;
///
/// let mut seen = MinimalIncreaseBloom::with_fpr(1_000, 0.01)?;
/// seen.insert("alice")?;
/// assert!(seen.contains("alice"));
///
/// seen.add("alice", 4)?;
/// assert_eq!(seen.count("alice"), 5);
/// # Ok::<(), bloomlab::Error>(())
/// ```
pub type MinimalIncreaseBloom<K = Bytes> = Keyed<SpectralFilter<MinimalIncrease>, K>;

/// `spectral:counters=M,k=K,width=W`, with `W` 4 or 8. Its model is exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SpectralDesign<R = MinimumSelection>(Shape, PhantomData<R>);

/// `spectral-mi:counters=M,k=K,width=W`.
pub type MinimalIncreaseDesign = SpectralDesign<MinimalIncrease>;

bloomlab_core::text_form!(SpectralDesign);
bloomlab_core::text_form!(MinimalIncreaseDesign);

impl<R: Rule> Design for SpectralDesign<R> {
    type Filter = SpectralFilter<R>;
    const NAME: &'static str = R::NAME;
    const PARAMETERS: &'static [&'static str] = PARAMETERS;
    const IGNORES_ORDER: bool = !R::MINIMAL;

    fn fit(spec: &Spec, request: Request) -> Result<Self> {
        let shape = Shape::fit(spec, |width| Scatter::fit(spec, "counters", width, request))?;
        Ok(Self(shape, PhantomData))
    }

    fn alternatives(request: Request) -> Vec<Spec> {
        Shape::alternatives(Self::NAME, request)
    }

    fn spec(&self) -> Spec {
        self.0.spec(Self::NAME)
    }

    fn bits(&self, _keys: u64) -> u64 {
        self.0.bits()
    }

    fn wire_bits(&self, _keys: u64) -> u64 {
        self.0.wire_bits()
    }

    fn build_counted(&self, counts: &[(u64, u64)]) -> Result<SpectralFilter<R>> {
        let mut filter = self.build(&[])?;
        for chunk in counts.chunks(CHUNK) {
            let hashes: Vec<u64> = chunk.iter().map(|&(hash, _)| hash).collect();
            let mut weights = chunk.iter().map(|&(_, weight)| weight);
            filter.counters.each_mut(&hashes, |counters, hash| {
                add::<R>(counters, hash, weights.next().unwrap_or(0));
            });
        }
        Ok(filter)
    }

    fn build(&self, hashes: &[u64]) -> Result<SpectralFilter<R>> {
        let mut filter = SpectralFilter { design: *self, counters: Counters::zeroed(self.0)? };
        let Ok(()) = filter.insert_hashes(hashes);
        Ok(filter)
    }
}

impl<R: Rule> Model for SpectralDesign<R> {
    fn predict(&self, keys: u64) -> Prediction {
        self.0.scatter.predict(keys)
    }

    fn key_spread(&self, keys: u64) -> f64 {
        self.0.scatter.key_spread(keys)
    }
}

/// [`SpectralBloom`] or [`MinimalIncreaseBloom`] on hashes.
#[derive(Clone, Debug, PartialEq)]
pub struct SpectralFilter<R = MinimumSelection> {
    design: SpectralDesign<R>,
    counters: Counters,
}

/// Returns whether the hash tested absent before.
#[inline(always)]
fn add<R: Rule>(counters: &mut Counters, hash: u64, weight: u64) -> bool {
    if !R::MINIMAL {
        return counters.add(hash, weight);
    }
    let least = counters.minimum(hash);
    let raised = least.saturating_add(weight);
    counters.raise_to(hash, raised);
    least == 0
}

#[inline(always)]
fn remove(counters: &mut Counters, hash: u64) -> bool {
    let present = counters.contains(hash);
    if present {
        for slot in counters.slots_of(hash) {
            counters.update(slot, |count| count.saturating_sub(1));
        }
    }
    present
}

impl<R: Rule> Filter for SpectralFilter<R> {
    #[inline]
    fn contains_hash(&self, hash: u64) -> bool {
        self.counters.contains(hash)
    }

    fn contains_hashes(&self, hashes: &[u64], answers: &mut [bool]) {
        self.counters.contains_batch(hashes, answers);
    }

    fn bits(&self) -> u64 {
        self.counters.bits()
    }

    fn implied_fpr(&self) -> f64 {
        self.design.0.scatter.implied_fpr(self.fill())
    }

    fn estimated_keys(&self) -> f64 {
        self.design.0.scatter.estimated_keys(self.fill())
    }

    fn fill(&self) -> f64 {
        self.counters.fill()
    }
}

impl<R: Rule> Insert for SpectralFilter<R> {
    type Error = Infallible;

    #[inline]
    fn insert_hash(&mut self, hash: u64) -> Result<(), Infallible> {
        self.insert_new_hash(hash).map(drop)
    }

    #[inline(always)]
    fn insert_new_hash(&mut self, hash: u64) -> Result<bool, Infallible> {
        Ok(add::<R>(&mut self.counters, hash, 1))
    }

    #[inline(always)]
    fn fetch(&self, hash: u64) {
        self.counters.fetch(hash);
    }

    fn clear(&mut self) {
        self.counters.clear();
    }

    fn insert_hashes(&mut self, hashes: &[u64]) -> Result<(), Refused<Infallible>> {
        if R::MINIMAL {
            self.counters.each_mut(hashes, |counters, hash| _ = add::<R>(counters, hash, 1));
        } else {
            self.counters.add_batch(hashes);
        }
        Ok(())
    }
}

impl<R: Rule> Weighted for SpectralFilter<R> {
    #[inline]
    fn add_hash(&mut self, hash: u64, weight: u64) {
        add::<R>(&mut self.counters, hash, weight);
    }
}

impl<R: Rule> Count for SpectralFilter<R> {
    #[inline]
    fn count_hash(&self, hash: u64) -> u64 {
        self.counters.minimum(hash)
    }

    fn count_hashes(&self, hashes: &[u64], counts: &mut [u64]) {
        self.counters.minimums(hashes, counts);
    }
}

impl Remove for SpectralFilter<MinimumSelection> {
    #[inline]
    fn remove_hash(&mut self, hash: u64) -> bool {
        remove(&mut self.counters, hash)
    }

    fn remove_hashes(&mut self, hashes: &[u64]) -> usize {
        let mut removed = 0;
        for chunk in hashes.chunks(CHUNK) {
            if self.counters.try_lowering(chunk) {
                removed += chunk.len();
                continue;
            }
            self.counters
                .each_mut(chunk, |counters, hash| removed += usize::from(remove(counters, hash)));
        }
        removed
    }
}

impl<R: Rule> Merge for SpectralFilter<R> {
    fn merge(&mut self, other: &Self) -> Result<()> {
        same_design(&self.design, &other.design)?;
        self.counters.add_all(&other.counters);
        Ok(())
    }

    fn keys_in_union(&self, other: &Self) -> Result<f64> {
        same_design(&self.design, &other.design)?;
        Ok(self.design.0.scatter.estimated_keys(self.counters.fill_with(&other.counters)))
    }
}

impl<R: Rule> Designed for SpectralFilter<R> {
    type Design = SpectralDesign<R>;

    fn design(&self) -> &SpectralDesign<R> {
        &self.design
    }
}

// SAFETY: reading only puts the tables in its fields, and it changes them only through `&mut`.
#[allow(unsafe_code)]
unsafe impl<R: Rule> InPlace for SpectralFilter<R> {}

impl<R: Rule> Encode for SpectralFilter<R> {
    fn write_payload(&self, out: &mut Sink) -> io::Result<()> {
        self.counters.write(out)
    }

    fn read_payload(design: SpectralDesign<R>, payload: &mut Payload) -> Result<Self> {
        Ok(Self { design, counters: Counters::read(design.0, payload)? })
    }
}

#[cfg(test)]
mod tests {
    use bloomlab_core::KeyHasher;

    use super::*;

    #[test]
    fn a_large_count_comes_and_goes_without_widening_the_rest() {
        let design = "spectral:counters=10000,k=5,width=4".parse().unwrap();
        let mut filter = SpectralBloom::empty(&design, KeyHasher::default()).unwrap();
        let empty = filter.clone();
        filter.add("heavy", 100).unwrap();
        assert_eq!(filter.count("heavy"), 100);
        assert!((40_001..42_000).contains(&filter.bits()), "{}", filter.bits());
        assert_eq!(filter.remove_batch(&["heavy"; 101]), 100);
        assert_eq!((filter.bits(), filter), (40_000, empty));
    }

    #[test]
    fn a_saturated_count_sticks() {
        let mut filter = SpectralBloom::with_fpr(10, 0.01).unwrap();
        filter.add("key", u64::MAX - 1).unwrap();
        filter.add("key", 5).unwrap();
        filter.remove("key");
        assert_eq!(filter.count("key"), u64::MAX);
    }
}
