//! Sizing and theory.

use bloomlab_core::bloom::theory::at_least_once;
use bloomlab_core::design::search::least;
use bloomlab_core::memory::{SortedTable, copy_of};
use bloomlab_core::{Design, Error, Goal, Model, Prediction, Request, Result, Spec};

use super::GolombFilter;
use crate::{gaps, theory};

const MAX_RICE: u32 = 62;

/// `golomb:range=R,rice=P`: values below `R`, and gaps with `P` low bits. Its model is exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GolombDesign {
    pub(super) range: u64,
    pub(super) rice: u32,
}

bloomlab_core::text_form!(GolombDesign);

impl GolombDesign {
    fn new(range: u64, rice: Option<u32>, keys: u64) -> Self {
        let with = |rice| Self { range, rice };
        let shortest = || {
            (0..=MAX_RICE).map(with).min_by(|a, b| a.code_bits(keys).total_cmp(&b.code_bits(keys)))
        };
        rice.map(with).or_else(shortest).unwrap_or(with(0))
    }

    /// The share of the range that `keys` keys are expected to take.
    fn density(self, keys: u64) -> f64 {
        at_least_once(1.0 / self.range as f64, keys as f64)
    }

    fn code_bits(self, keys: u64) -> f64 {
        let density = self.density(keys.max(1));
        density * self.range as f64 * theory::bits_per_gap(density, 1 << self.rice)
    }

    /// The distinct values that the keys are expected to have.
    fn values(self, keys: u64) -> u64 {
        ((self.density(keys) * self.range as f64).round() as u64).min(keys)
    }
}

impl Design for GolombDesign {
    type Filter = GolombFilter;
    const NAME: &'static str = "golomb";
    const PARAMETERS: &'static [&'static str] = &["range", "rice"];
    const IGNORES_ORDER: bool = true;
    const SCRATCH_BYTES: u64 = 1;

    fn fit(spec: &Spec, request: Request) -> Result<Self> {
        let (keys, rice) = (request.keys(), spec.count("rice", 0..=MAX_RICE)?);
        let range = match (spec.count("range", 1..=u64::MAX)?, request.goal()) {
            (Some(range), _) => range,
            (None, Goal::Fpr(_)) => {
                let enough = |range| request.accepts_fpr(Self { range, rice: 0 }.predict(keys).fpr);
                least(1, u64::MAX, enough)
                    .ok_or_else(|| Error::Unreachable("no 64-bit range reaches this rate".into()))?
            }
            (None, Goal::Bits(budget)) => {
                let too_large = |range| Self::new(range, rice, keys).most_bits(keys) > budget;
                least(2, u64::MAX, too_large).map_or(u64::MAX, |range| range - 1)
            }
        };
        Ok(Self::new(range, rice, keys))
    }

    fn spec(&self) -> Spec {
        Spec::new(Self::NAME).with("range", self.range).with("rice", self.rice)
    }

    fn bits(&self, keys: u64) -> u64 {
        SortedTable::bits_for(self.values(keys), self.range - 1)
    }

    /// How many keys share a value is a matter of chance, and fewer values can take a word more.
    fn most_bits(&self, keys: u64) -> u64 {
        let values = self.values(keys);
        let margin = 6 * ((keys - values).min(values) + 1).isqrt();
        let (fewest, most) =
            (values.saturating_sub(margin), values.saturating_add(margin).min(keys));
        let likely = (fewest..most).step_by(margin as usize / 6).chain([values, most]);
        likely.map(|values| SortedTable::bits_for(values, self.range - 1)).fold(0, u64::max)
    }

    fn wire_bits(&self, keys: u64) -> u64 {
        gaps::wire_bytes(self.code_bits(keys) as u64).saturating_mul(8)
    }

    fn build(&self, hashes: &[u64]) -> Result<GolombFilter> {
        self.build_spending(&mut copy_of(hashes)?, 1)
    }

    fn build_spending(&self, hashes: &mut [u64], threads: usize) -> Result<GolombFilter> {
        GolombFilter::build(*self, hashes, threads)
    }
}

impl Model for GolombDesign {
    fn predict(&self, keys: u64) -> Prediction {
        Prediction::exact(self.density(keys), keys)
    }
}
