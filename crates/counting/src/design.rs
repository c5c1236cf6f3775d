//! Sizing and theory.
//!
//! At the best `k` a counter holds ln 2 on average, and reaches 16 with chance under 1.4e-15, so
//! four bits are enough unless keys are inserted many times.

use bloomlab_core::bloom::scatter::Scatter;
use bloomlab_core::design::each_copy;
use bloomlab_core::design::search::each_k;
use bloomlab_core::memory::whole_words;
use bloomlab_core::{Design, Insert, Model, Prediction, Request, Result, Spec};

use crate::CountingFilter;

const DEFAULT_WIDTH: u32 = 4;

/// `counting:counters=M,k=K,width=W`, with `W` bits a counter from 2 to 8. Its model is exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CountingDesign {
    pub(crate) scatter: Scatter,
    pub(crate) width: u32,
}

bloomlab_core::text_form!(CountingDesign);

impl CountingDesign {
    /// Its counters and probes.
    pub fn scatter(&self) -> Scatter {
        self.scatter
    }
}

impl Design for CountingDesign {
    type Filter = CountingFilter;
    const NAME: &'static str = "counting";
    const PARAMETERS: &'static [&'static str] = &["counters", "k", "width"];
    const IGNORES_ORDER: bool = true;

    fn fit(spec: &Spec, request: Request) -> Result<Self> {
        let width = spec.count("width", 2..=8)?.unwrap_or(DEFAULT_WIDTH);
        Ok(Self { scatter: Scatter::fit(spec, "counters", width.into(), request)?, width })
    }

    fn alternatives(request: Request) -> Vec<Spec> {
        // Two-bit counters are smaller still, but under churn they stick until the filter is useless.
        let with_width = |width: u32| {
            let spec = Spec::new(Self::NAME).with("width", width);
            [vec![spec.clone()], each_k(&spec, request.in_slots_of(width.into()))].concat()
        };
        [3, DEFAULT_WIDTH].map(with_width).concat()
    }

    fn spec(&self) -> Spec {
        self.scatter.spec(Self::NAME, "counters").with("width", self.width)
    }

    fn bits(&self, _keys: u64) -> u64 {
        whole_words(self.scatter.slots() * u64::from(self.width))
    }

    fn build(&self, hashes: &[u64]) -> Result<CountingFilter> {
        CountingFilter::build(*self, hashes)
    }

    fn build_counted(&self, counts: &[(u64, u64)]) -> Result<CountingFilter> {
        // Further copies would find their counters stuck.
        let mut filter = self.build(&[])?;
        each_copy(
            counts,
            |count| count.min(1 << self.width),
            |hashes| filter.insert_hashes(hashes),
        )?;
        Ok(filter)
    }
}

impl Model for CountingDesign {
    fn predict(&self, keys: u64) -> Prediction {
        self.scatter.predict(keys)
    }

    fn key_spread(&self, keys: u64) -> f64 {
        self.scatter.key_spread(keys)
    }
}
