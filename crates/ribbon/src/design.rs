//! The rate, and the space that it takes.
//!
//! A rate between two powers of two is reached by giving a share of the hashes one bit more.

use bloomlab_core::design::hash_floor;
use bloomlab_core::design::search::least;
use bloomlab_core::memory::copy_of;
use bloomlab_core::{Design, Error, Goal, Model, Prediction, Request, Result, Spec};

use crate::solving::SHARD_BLOCKS;
use crate::{RibbonFilter, layer};

const LOWEST_FPR: f64 = 1.0 / (1u64 << 62) as f64;

/// `ribbon:fpr=P`. The tables are sized to the keys when it is built. Its model is exact.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RibbonDesign {
    fpr: f64,
}

bloomlab_core::text_form!(RibbonDesign);

impl RibbonDesign {
    /// The bits in the shorter fingerprints.
    pub(crate) fn columns(self) -> u32 {
        (0..62).take_while(|&bits| self.fpr * (2u64 << bits) as f64 <= 1.0).count() as u32
    }

    /// The share of the hashes that get one bit more.
    pub(crate) fn wide_share(self) -> f64 {
        2.0 * (1.0 - self.fpr * (1u64 << self.columns()) as f64)
    }

    fn expected_bits(self, keys: f64) -> f64 {
        let parts =
            [(1.0 - self.wide_share(), self.columns()), (self.wide_share(), self.columns() + 1)];
        let used = parts.into_iter().filter(|&(share, columns)| share > 0.0 && columns > 0);
        used.map(|(share, columns)| layer::expected_bits(share * keys, columns)).sum()
    }
}

impl Design for RibbonDesign {
    type Filter = RibbonFilter;
    const NAME: &'static str = "ribbon";
    const PARAMETERS: &'static [&'static str] = &["fpr"];
    const IGNORES_ORDER: bool = true;
    const SCRATCH_BYTES: u64 = 2;
    const SHARD: (u64, u64) = (19, 96 * SHARD_BLOCKS);

    fn fit(spec: &Spec, request: Request) -> Result<Self> {
        let keys = request.keys();
        // A second table has a cost of its own, so a small set does better with one stricter table.
        let smaller_of = |exact: Self| {
            let whole = Self {
                fpr: 0.5f64.powi(exact.columns() as i32 + i32::from(exact.wide_share() > 0.0)),
            };
            if whole.bits(keys) <= exact.bits(keys) { whole } else { exact }
        };
        let design = match (spec.rate("fpr")?, request.goal()) {
            (Some(fpr), _) => Self { fpr },
            (None, Goal::Fpr(fpr)) if request.accepts_fpr(Self { fpr }.predict(keys).fpr) => {
                smaller_of(Self { fpr })
            }
            (None, Goal::Fpr(fpr)) => {
                let lower = format!("{:.3e}", 0.999_5 * (fpr - hash_floor(keys as f64)));
                smaller_of(Self { fpr: lower.parse().expect("digits make a number") })
            }
            (None, Goal::Bits(budget)) => {
                let at = |step: u64| Self {
                    fpr: (step % 256 + 256) as f64 * 2f64.powi((step / 256) as i32 - 70),
                };
                let fits = |step| at(step).most_bits(keys) <= budget;
                let whole = (0..62).map(|bits| 256 * bits).find(|&step| fits(step));
                let between = least(1, 62 * 256 - 1, |step| fits(step | 1)).map(|step| step | 1);
                at(whole.into_iter().chain(between).min().unwrap_or(62 * 256 - 1))
            }
        };
        if design.fpr < LOWEST_FPR {
            return Err(Error::Unreachable(format!(
                "a ribbon filter's lowest rate is {LOWEST_FPR:.1e}"
            )));
        }
        Ok(design)
    }

    fn spec(&self) -> Spec {
        Spec::new(Self::NAME).with("fpr", format!("{:?}", self.fpr))
    }

    fn bits(&self, keys: u64) -> u64 {
        self.expected_bits(keys as f64) as u64
    }

    fn most_bits(&self, keys: u64) -> u64 {
        let is_one_table = self.wide_share() == 0.0 && self.columns() > 0;
        let roomy = layer::most_bits_if_roomy(keys, self.columns()).filter(|_| is_one_table);
        roomy.map_or_else(
            || self.expected_bits(layer::with_margin(keys)).ceil() as u64,
            |most| most.max(self.bits(keys)),
        )
    }

    fn wire_bits(&self, keys: u64) -> u64 {
        self.bits(keys).saturating_add(64 * 8)
    }

    fn build(&self, hashes: &[u64]) -> Result<RibbonFilter> {
        self.build_spending(&mut copy_of(hashes)?, 1)
    }

    fn build_spending(&self, hashes: &mut [u64], threads: usize) -> Result<RibbonFilter> {
        RibbonFilter::build(*self, hashes, threads)
    }
}

impl Model for RibbonDesign {
    fn predict(&self, keys: u64) -> Prediction {
        Prediction::exact(if keys == 0 { 0.0 } else { self.fpr }, keys)
    }
}
