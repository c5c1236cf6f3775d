//! Sizing.

use bloomlab_core::design::search::least;
use bloomlab_core::memory::{MAX_BITS, whole_words};
use bloomlab_core::{Design, Error, Goal, Model, Prediction, Request, Result, Spec};

use crate::addressing::Addressing;
use crate::{CuckooFilter, theory};

const MAX_BUCKETS: u64 = MAX_BITS / (8 * 32);
const DEFAULT_SLOTS: u32 = 4;
/// A rate can be bought with empty slots, but past this many times the safe size it is not worth it.
const MOST_DILUTION: u64 = 4;

/// `cuckoo:buckets=B,slots=S,fingerprint=F`: `S` is 2, 4 or 8, and `F` is 4 to 32 bits.
///
/// Its model is exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CuckooDesign {
    pub(crate) buckets: u64,
    pub(crate) slots: u32,
    pub(crate) fingerprint_bits: u32,
}

bloomlab_core::text_form!(CuckooDesign);

impl CuckooDesign {
    /// The number of slots in the table.
    pub fn total_slots(&self) -> u64 {
        self.buckets * u64::from(self.slots)
    }

    #[inline(always)]
    pub(crate) fn addressing(&self) -> Addressing {
        Addressing { buckets: self.buckets, fingerprints: (1 << self.fingerprint_bits) - 1 }
    }

    fn with_pairs(self, pairs: u64) -> Self {
        Self { buckets: 2 * pairs, ..self }
    }

    fn is_safe(self, keys: u64) -> bool {
        theory::safely_holds(self.buckets, self.slots, self.addressing().fingerprints, keys)
    }

    /// The even table that serves the request with this bucket size and fingerprint, if one does.
    fn resized(self, request: Request) -> Option<Self> {
        let keys = request.keys();
        let safe = least(1, MAX_BUCKETS / 2, |pairs| self.with_pairs(pairs).is_safe(keys))?;
        let pairs = match request.goal() {
            Goal::Fpr(_) => {
                let enough = |pairs| request.accepts_fpr(self.with_pairs(pairs).predict(keys).fpr);
                least(safe, (safe * MOST_DILUTION).min(MAX_BUCKETS / 2), enough)?
            }
            Goal::Bits(budget) => {
                let pair_bits = u64::from(2 * self.slots * self.fingerprint_bits);
                (budget / 64 * 64 / pair_bits).min(MAX_BUCKETS / 2)
            }
        };
        (pairs >= safe).then(|| self.with_pairs(pairs))
    }
}

impl Design for CuckooDesign {
    type Filter = CuckooFilter;
    const NAME: &'static str = "cuckoo";
    const PARAMETERS: &'static [&'static str] = &["buckets", "slots", "fingerprint"];

    fn fit(spec: &Spec, request: Request) -> Result<Self> {
        let keys = request.keys();
        let slots = spec.choice("slots", &[2, 4, 8])?.unwrap_or(DEFAULT_SLOTS);
        let widths = spec.count("fingerprint", 4..=32)?.map_or(4..=32, |bits| bits..=bits);
        let (shortest, longest) = (*widths.start(), *widths.end());
        let design = |buckets, fingerprint_bits| Self { buckets, slots, fingerprint_bits };

        if let Some(buckets) = spec.count("buckets", 1..=MAX_BUCKETS)? {
            let mut choices = widths.map(|bits| design(buckets, bits));
            let chosen = match request.goal() {
                Goal::Fpr(_) => choices
                    .find(|it| request.accepts_fpr(it.predict(keys).fpr))
                    .or(Some(design(buckets, longest))),
                Goal::Bits(budget) => choices.rfind(|it| it.bits(keys) <= budget),
            };
            return Ok(chosen.unwrap_or(design(buckets, shortest)));
        }
        let choices = widths.filter_map(|bits| design(0, bits).resized(request));
        let fpr = |design: &Self| design.predict(keys).fpr;
        let chosen = match request.goal() {
            Goal::Fpr(_) => choices
                .min_by(|a, b| a.bits(keys).cmp(&b.bits(keys)).then(fpr(a).total_cmp(&fpr(b)))),
            Goal::Bits(_) => choices.min_by(|a, b| fpr(a).total_cmp(&fpr(b))),
        };
        chosen.ok_or_else(|| {
            Error::Unreachable(match request.goal() {
                Goal::Fpr(fpr) => format!("{longest}-bit fingerprints are too short for a rate of {fpr:e} with {keys} keys"),
                Goal::Bits(_) => format!("this memory is too little for a cuckoo table to hold {keys} keys safely"),
            })
        })
    }

    fn alternatives(_request: Request) -> Vec<Spec> {
        [2, 8].map(|slots| Spec::new(Self::NAME).with("slots", slots)).into()
    }

    fn spec(&self) -> Spec {
        Spec::new(Self::NAME)
            .with("buckets", self.buckets)
            .with("slots", self.slots)
            .with("fingerprint", self.fingerprint_bits)
    }

    fn bits(&self, _keys: u64) -> u64 {
        whole_words(self.total_slots() * u64::from(self.fingerprint_bits))
    }

    fn most_keys(&self) -> u64 {
        self.total_slots()
    }

    fn build(&self, hashes: &[u64]) -> Result<CuckooFilter> {
        CuckooFilter::build(*self, hashes)
    }
}

impl Model for CuckooDesign {
    fn predict(&self, keys: u64) -> Prediction {
        Prediction::exact(theory::fpr(self.buckets, self.addressing().fingerprints, keys), keys)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_follows_the_keys_with_no_jump_at_a_power_of_two() {
        for keys in [10_000, 980_000, 1_000_000, 1_048_577, 1_153_434] {
            let design = CuckooDesign::for_fpr(keys, 0.01).unwrap();
            assert!(
                (design.bits(keys) as f64 / keys as f64 - 10.0 / 0.95).abs() < 0.02,
                "{design}"
            );
        }
    }

    #[test]
    fn short_fingerprints_get_a_lower_load() {
        let spec = Spec::new("cuckoo").with("fingerprint", 4);
        let design = CuckooDesign::sized(&spec, Request::fpr(1_000_000, 0.5).unwrap()).unwrap();
        assert!(design.total_slots() > 2_000_000, "{design}");
    }
}
