//! One line of results.

use bloomlab_exhibits::binomial;
use serde::{Deserialize, Deserializer, Serialize};

use super::Verdict;

/// Which of the standard sweeps a row belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sweep {
    BitsPerKey,
    K,
    Load,
}

/// One design with one number of keys. `docs/command-line.md` defines each column.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Row {
    pub variant: String,
    pub design: String,
    #[serde(deserialize_with = "zero_if_empty")]
    pub n: u64,
    pub target_fpr: Option<f64>,
    pub bits: Option<u64>,
    pub bits_per_key: Option<f64>,
    pub wire_bits_per_key: Option<f64>,
    pub predicted_fpr: Option<f64>,
    pub implied_fpr: Option<f64>,
    pub probes: Option<u64>,
    pub false_positives: Option<u64>,
    pub probed_fpr: Option<f64>,
    pub probed_low: Option<f64>,
    pub probed_high: Option<f64>,
    pub false_negatives: Option<u64>,
    pub verdict: Option<Verdict>,
    pub build_ns: Option<f64>,
    pub hit_ns: Option<f64>,
    pub miss_ns: Option<f64>,
    pub skipped_reason: String,

    pub target_bits_per_key: Option<f64>,
    pub overhead: Option<f64>,
    pub model: String,
    pub textbook_fpr: Option<f64>,
    pub asymptotic_fpr: Option<f64>,
    pub implied_sd: Option<f64>,
    pub fill: Option<f64>,
    pub sweep: Option<Sweep>,
    pub capacity: Option<u64>,
    pub k: Option<u32>,
    pub trials: Option<u64>,
    pub keys: String,
    pub hash: String,
    pub seed: Option<u64>,
    pub abilities: String,
    /// The variant with the parameters that were fixed, if any were.
    pub asked: String,

    pub workload: String,
    pub cost: Option<f64>,
    pub cost_unit: String,
    pub second_cost: Option<f64>,
    pub second_cost_unit: String,
    pub stale_answers: Option<u64>,

    pub remove_ns: Option<f64>,
    pub hit_single_ns: Option<f64>,
    pub miss_single_ns: Option<f64>,
    pub hash_ns: Option<f64>,
    pub build_spread_ns: Option<f64>,
    pub hit_spread_ns: Option<f64>,
    pub miss_spread_ns: Option<f64>,
    pub remove_spread_ns: Option<f64>,
    pub hit_single_spread_ns: Option<f64>,
    pub miss_single_spread_ns: Option<f64>,

    pub break_even_share: Option<f64>,

    pub cost_low: Option<f64>,
    pub cost_high: Option<f64>,
    pub cost_error: Option<f64>,
    pub cost_trials: Option<u64>,
    pub trained: Option<bool>,
    pub contender: Option<bool>,
    pub fault: String,
}

impl Row {
    /// The name of the reference row, which is a hash set and not a filter.
    pub const EXACT: &str = "exact";

    /// The name of the row for set reconciliation, which has only costs.
    pub const SKETCH: &str = "sketch";

    pub const BOUND: &str = "upper bound";

    /// The name of the curve that it is a point of.
    pub fn curve(&self) -> &str {
        match &*self.asked {
            _ if self.is_trained() => "ribbon-exact, trained",
            "" => &self.variant,
            asked => asked,
        }
    }

    /// Whether its predicted rate is only an upper bound.
    pub fn has_bound(&self) -> bool {
        self.model == Self::BOUND
    }

    /// Whether it ran, and did what it was asked to. No other row can win.
    pub fn is_sound(&self) -> bool {
        !self.is_skipped() && self.verdict != Some(Verdict::Differs)
    }

    pub fn is_trained(&self) -> bool {
        self.trained == Some(true)
    }

    pub fn is_contender(&self) -> bool {
        self.contender == Some(true)
    }

    pub fn set_probed(&mut self, false_positives: u64, probes: u64) {
        (self.probes, self.false_positives) = (Some(probes), Some(false_positives));
        if probes > 0 {
            self.probed_fpr = Some(false_positives as f64 / probes as f64);
            (self.probed_low, self.probed_high) =
                Some(binomial::rate_interval(false_positives, probes)).unzip();
        }
    }

    pub fn is_skipped(&self) -> bool {
        !self.skipped_reason.is_empty()
    }

    /// Whether this is a filter that ran.
    pub fn is_filter(&self) -> bool {
        !self.is_skipped() && ![Self::EXACT, Self::SKETCH].contains(&&*self.variant)
    }

    /// The model's rate, or failing that the measured one.
    pub fn best_known_fpr(&self) -> Option<f64> {
        self.predicted_fpr.or(self.implied_fpr).or(self.probed_fpr.filter(|&it| it > 0.0))
    }

    /// Records the size, and the waste over the bound log2(1/f).
    pub fn set_size(&mut self, bits: f64, wire_bits: Option<f64>) {
        let keys = self.n as f64;
        self.bits = Some(bits.round() as u64);
        self.bits_per_key = Some(bits / keys);
        self.wire_bits_per_key = wire_bits.map(|bits| bits / keys);
        let bound =
            self.best_known_fpr().filter(|&fpr| fpr > 0.0 && fpr < 1.0).map(|fpr| -fpr.log2());
        self.overhead = bound.map(|bound| bits / keys / bound - 1.0);
    }

    /// This row as one that could not be run. What was asked stays, and what was expected goes.
    #[must_use]
    pub fn skipped(self, reason: impl ToString) -> Self {
        let Self {
            variant,
            design,
            n,
            target_fpr,
            target_bits_per_key,
            sweep,
            capacity,
            k,
            abilities,
            asked,
            ..
        } = self;
        let skipped_reason = reason.to_string();
        Self {
            variant,
            design,
            n,
            target_fpr,
            target_bits_per_key,
            sweep,
            capacity,
            k,
            abilities,
            asked,
            skipped_reason,
            ..Self::default()
        }
    }
}

fn zero_if_empty<'de, D: Deserializer<'de>>(cell: D) -> Result<u64, D::Error> {
    Option::deserialize(cell).map(Option::unwrap_or_default)
}
