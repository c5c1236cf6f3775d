//! Recurring minimum.
//!
//! A key whose least counter appears twice is very likely counted right. The others go into a second
//! table of half the size, which is lightly loaded and so seldom errs. Done on a stream, as in the
//! paper, that can undercount. Done in two passes over the whole multiset, as here, it cannot.

use std::io;

use bloomlab_core::bloom::scatter::Scatter;
use bloomlab_core::format::{Payload, Sink};
use bloomlab_core::hashing::salt;
use bloomlab_core::{
    Bytes, Count, Design, Designed, Encode, Filter, Goal, InPlace, Keyed, Model, Prediction,
    Request, Result, Spec,
};

use crate::counters::Counters;
use crate::design::{PARAMETERS, Shape};

/// The spectral filter with a second table for doubtful keys.
///
/// It never changes, so it is built from all its keys.
///
/// ```
/// use bloomlab::prelude::*;
///
/// let known = RecurringMinimumBloom::from_keys(["alice", "bob"], 0.01)?;
/// assert!(known.contains("alice"));
///
/// let words = RecurringMinimumBloom::from_keys("to be or not to be".split(' '), 0.001)?;
/// assert_eq!(words.count("be"), 2);
/// # Ok::<(), bloomlab::Error>(())
/// ```
pub type RecurringMinimumBloom<K = Bytes> = Keyed<RecurringMinimumFilter, K>;

/// `spectral-rm:counters=M,k=K,width=W`, with `M / 2` more counters in the second table.
///
/// Membership is the first table's alone, so its model is exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RecurringMinimumDesign {
    primary: Shape,
    secondary: Shape,
}

bloomlab_core::text_form!(RecurringMinimumDesign);

impl Design for RecurringMinimumDesign {
    type Filter = RecurringMinimumFilter;
    const NAME: &'static str = "spectral-rm";
    const PARAMETERS: &'static [&'static str] = PARAMETERS;
    const IGNORES_ORDER: bool = true;

    fn fit(spec: &Spec, request: Request) -> Result<Self> {
        let request = match request.goal() {
            Goal::Bits(budget) => Request::bits(request.keys(), budget / 3 * 2)?,
            Goal::Fpr(_) => request,
        };
        let primary = Shape::fit(spec, |width| Scatter::fit(spec, "counters", width, request))?;
        let scatter =
            Scatter::new(primary.scatter.slots().div_ceil(2), primary.scatter.probes().into())?;
        Ok(Self { primary, secondary: Shape { scatter, ..primary } })
    }

    fn alternatives(request: Request) -> Vec<Spec> {
        Shape::alternatives(Self::NAME, request)
    }

    fn spec(&self) -> Spec {
        self.primary.spec(Self::NAME)
    }

    fn bits(&self, _keys: u64) -> u64 {
        self.primary.bits() + self.secondary.bits()
    }

    fn wire_bits(&self, _keys: u64) -> u64 {
        self.primary.wire_bits() + self.secondary.wire_bits()
    }

    fn build_counted(&self, counts: &[(u64, u64)]) -> Result<RecurringMinimumFilter> {
        let mut primary = Counters::zeroed(self.primary)?;
        for &(hash, count) in counts {
            primary.add(hash, count);
        }
        let mut secondary = Counters::zeroed(self.secondary)?;
        for &(hash, count) in counts {
            if !minimum_of(&primary, hash).recurs {
                secondary.add(for_secondary(hash), count);
            }
        }
        Ok(RecurringMinimumFilter { design: *self, primary, secondary })
    }

    fn build(&self, hashes: &[u64]) -> Result<RecurringMinimumFilter> {
        // Both tables are sums, so repeats need not be gathered first.
        let mut primary = Counters::zeroed(self.primary)?;
        primary.add_batch(hashes);
        let mut doubtful = Vec::new();
        primary.each(hashes, |_, hash| {
            if !minimum_of(&primary, hash).recurs {
                doubtful.push(for_secondary(hash));
            }
        });
        let mut secondary = Counters::zeroed(self.secondary)?;
        secondary.add_batch(&doubtful);
        Ok(RecurringMinimumFilter { design: *self, primary, secondary })
    }
}

impl Model for RecurringMinimumDesign {
    fn predict(&self, keys: u64) -> Prediction {
        self.primary.scatter.predict(keys)
    }
}

/// [`RecurringMinimumBloom`] on hashes.
#[derive(Clone, Debug, PartialEq)]
pub struct RecurringMinimumFilter {
    design: RecurringMinimumDesign,
    primary: Counters,
    secondary: Counters,
}

struct Minimum {
    value: u64,
    recurs: bool,
}

#[inline(always)]
fn minimum_of(counters: &Counters, hash: u64) -> Minimum {
    let (mut least, mut second) = (u64::MAX, u64::MAX);
    for count in counters.slots_of(hash).map(|slot| counters.get(slot)) {
        (least, second) = (least.min(count), second.min(least.max(count)));
    }
    Minimum { value: least, recurs: least == second }
}

#[inline(always)]
fn for_secondary(hash: u64) -> u64 {
    hash.wrapping_mul(salt(0))
}

impl Filter for RecurringMinimumFilter {
    #[inline]
    fn contains_hash(&self, hash: u64) -> bool {
        self.primary.contains(hash)
    }

    fn contains_hashes(&self, hashes: &[u64], answers: &mut [bool]) {
        self.primary.contains_batch(hashes, answers);
    }

    fn bits(&self) -> u64 {
        self.primary.bits() + self.secondary.bits()
    }

    fn implied_fpr(&self) -> f64 {
        self.design.primary.scatter.implied_fpr(self.fill())
    }

    fn estimated_keys(&self) -> f64 {
        self.design.primary.scatter.estimated_keys(self.fill())
    }

    fn fill(&self) -> f64 {
        self.primary.fill()
    }
}

impl Count for RecurringMinimumFilter {
    #[inline]
    fn count_hash(&self, hash: u64) -> u64 {
        let first = minimum_of(&self.primary, hash);
        if first.recurs || first.value == 0 {
            return first.value;
        }
        match self.secondary.minimum(for_secondary(hash)) {
            0 => first.value,
            second => second.min(first.value),
        }
    }

    fn count_hashes(&self, hashes: &[u64], counts: &mut [u64]) {
        assert_eq!(hashes.len(), counts.len(), "one count for each hash");
        self.primary.each(hashes, |index, hash| counts[index] = self.count_hash(hash));
    }
}

impl Designed for RecurringMinimumFilter {
    type Design = RecurringMinimumDesign;

    fn design(&self) -> &RecurringMinimumDesign {
        &self.design
    }
}

// SAFETY: reading only puts the tables in its fields, and it changes them only through `&mut`.
#[allow(unsafe_code)]
unsafe impl InPlace for RecurringMinimumFilter {}

impl Encode for RecurringMinimumFilter {
    fn write_payload(&self, out: &mut Sink) -> io::Result<()> {
        self.primary.write(out)?;
        self.secondary.write(out)
    }

    fn read_payload(design: RecurringMinimumDesign, payload: &mut Payload) -> Result<Self> {
        let primary = Counters::read(design.primary, payload)?;
        Ok(Self { design, primary, secondary: Counters::read(design.secondary, payload)? })
    }
}

#[cfg(test)]
mod tests {
    use bloomlab_core::hashing::random_words;

    use super::*;

    #[test]
    fn counts_and_repeats_build_the_same_filter() {
        let counts: Vec<(u64, u64)> = random_words(1).zip((1..=40).cycle()).take(500).collect();
        let repeats = counts.iter().flat_map(|&(hash, count)| (0..count).map(move |_| hash));
        let design: RecurringMinimumDesign =
            "spectral-rm:counters=3000,k=5,width=4".parse().unwrap();
        assert_eq!(design.build_counted(&counts), design.build(&Vec::from_iter(repeats)));
    }
}
