//! Whether measurement and theory agree.

use bloomlab::{Accuracy, Prediction};
use bloomlab_exhibits::binomial;
use serde::{Deserialize, Serialize};

use super::Row;
use super::stats::Sample;
use crate::text;

/// The most chance that a run of sound filters has any verdict of `differs`.
pub const FALSE_ALARM_RATE: f64 = 1e-3;

/// With fewer filters, or fewer keys in all, a sample can miss a tail altogether.
const LEAST_TRIALS: u64 = 20;
const LEAST_KEYS_SAMPLED: u64 = 100_000;

/// Rates are bounded below and not above, so a wide sample is assumed at least this many times as
/// skewed as it is wide, whether or not it happened to reach its tail.
const SKEWNESS_PER_RELATIVE_SPREAD: f64 = 20.0;

/// A contender may pass its rate by this share, as the textbook's sizing does by rounding `k`.
const RATE_TOLERANCE: f64 = 0.05;
/// It may pass its budget by one cache line.
const ROUNDING_BITS: f64 = 512.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Agrees,
    /// Nothing differs, but too few hits were expected for probing to confirm the rate.
    Unprobed,
    /// There is no model to agree with.
    Measured,
    Differs,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        ["agrees", "unprobed", "measured", "differs"][self as usize]
    }
}

/// What was seen of one design.
#[derive(Clone, Copy, Debug)]
pub struct Evidence {
    pub keys: u64,
    pub prediction: Option<Prediction>,
    /// The implied rates of the filters.
    pub implied: Sample,
    pub probes: u64,
    pub false_positives: u64,
    pub false_negatives: u64,
}

impl Evidence {
    /// `chance` is the false-alarm rate of each of the four tails tested.
    fn verdict(&self, chance: f64) -> Verdict {
        if self.false_negatives > 0 || self.probes_differ(chance) || self.model_differs(chance) {
            Verdict::Differs
        } else if self.prediction.is_none() {
            Verdict::Measured
        } else if self.implied.mean * (self.probes as f64) < 10.0 {
            Verdict::Unprobed
        } else {
            Verdict::Agrees
        }
    }

    fn probes_differ(&self, chance: f64) -> bool {
        let (hits, probes, rate) = (self.false_positives, self.probes, self.implied.mean);
        !(0.0..=1.0).contains(&rate)
            || binomial::chance_of_at_least(hits, probes, rate) < chance
            || binomial::chance_of_at_most(hits, probes, rate) < chance
    }

    fn model_differs(&self, chance: f64) -> bool {
        let (Some(prediction), sample) = (self.prediction, self.implied) else { return false };
        if sample.count < LEAST_TRIALS
            || sample.count.saturating_mul(self.keys) < LEAST_KEYS_SAMPLED
        {
            return false;
        }
        let gap = sample.mean - prediction.fpr;
        let hidden_tail = match prediction.accuracy {
            _ if gap > 0.0 => -sample.skewness,
            Accuracy::UpperBound => return false,
            _ => sample.skewness.max(SKEWNESS_PER_RELATIVE_SPREAD * sample.deviation / sample.mean),
        };
        gap.abs() > prediction.accuracy.tolerance() * prediction.fpr
            && gap.abs() > sample.critical_value(chance, hidden_tail) * sample.standard_error()
    }
}

/// What was seen of a contender, whose contents are hidden.
#[derive(Clone, Copy, Debug)]
pub struct Answers {
    /// The probed rates of the filters.
    pub rates: Sample,
    pub probes: u64,
    pub false_positives: u64,
    pub false_negatives: u64,
}

impl Answers {
    /// How it fails what its row asked for, if it does.
    fn fault(&self, row: &Row, chance: f64) -> Option<String> {
        if self.false_negatives > 0 {
            return Some(format!("it denies {}", text::counted(self.false_negatives, "member")));
        }
        let bound = -row.probed_high?.log2();
        if let Some(bits) = row.bits_per_key.filter(|&bits| bits < bound / 2.0) {
            return Some(format!(
                "it reports {bits:.2} bits a key, where no filter of its rate has under {bound:.2}"
            ));
        }
        if let Some((budget, taken)) = row.target_bits_per_key.zip(row.bits_per_key) {
            let is_over = taken > budget * 1.01 + ROUNDING_BITS / row.n as f64;
            return is_over.then(|| {
                format!(
                    "it takes {taken:.2} bits a key, over its budget of {}",
                    text::plain(budget)
                )
            });
        }
        let asked = row.target_fpr?;
        // A Bloom filter's own rate strays from its design's by about 0.46 of this, and a blocked one's by more.
        let stray = (-asked.log2() / (row.n * self.rates.count) as f64).sqrt();
        let most = (asked * (1.0 + RATE_TOLERANCE) * (3.0 * stray).exp()).min(1.0);
        (binomial::chance_of_at_least(self.false_positives, self.probes, most) < chance).then(
            || {
                format!(
                    "it misses its rate, with {} where {} was asked",
                    text::rate(self.rates.mean),
                    text::round_rate(asked)
                )
            },
        )
    }
}

#[derive(Clone, Copy, Debug)]
enum Basis {
    Contents(Evidence),
    Answers(Answers),
}

/// A row that awaits its verdict, which depends on how many others the run has.
#[derive(Clone, Debug)]
pub struct Point {
    pub row: Row,
    basis: Option<Basis>,
}

impl Point {
    pub(super) fn new(mut row: Row, evidence: Evidence) -> Self {
        let Evidence { implied, probes, false_positives, .. } = evidence;
        row.trials = Some(implied.count);
        row.implied_fpr = Some(implied.mean);
        row.implied_sd = (implied.count > 1).then_some(implied.deviation);
        row.false_negatives = Some(evidence.false_negatives);
        row.set_probed(false_positives, probes);
        Self { row, basis: Some(Basis::Contents(evidence)) }
    }

    pub(super) fn answering(mut row: Row, answers: Answers) -> Self {
        let rates = answers.rates;
        (row.trials, row.false_negatives) = (Some(rates.count), Some(answers.false_negatives));
        row.set_probed(answers.false_positives, answers.probes);
        // With no implied rates, the interval must also cover how the filters differ.
        if rates.count >= 5 {
            let margin = rates.critical_value(0.025, 0.0) * rates.standard_error();
            row.probed_low = row.probed_low.map(|low| low.min(rates.mean - margin).max(0.0));
            row.probed_high = row.probed_high.map(|high| high.max(rates.mean + margin).min(1.0));
        }
        Self { row, basis: Some(Basis::Answers(answers)) }
    }

    /// Counts members that were denied at some other time than when the rates were measured.
    pub(super) fn add_false_negatives(&mut self, count: u64) {
        if let Some(Basis::Contents(evidence)) = &mut self.basis {
            evidence.false_negatives += count;
            self.row.false_negatives = Some(evidence.false_negatives);
        }
    }
}

/// A row that takes no verdict.
impl From<Row> for Point {
    fn from(row: Row) -> Self {
        Self { row, basis: None }
    }
}

/// Gives each point its verdict, sharing the chance of a false alarm equally (Bonferroni).
pub fn settle(points: Vec<Point>, false_alarm_rate: f64) -> Vec<Row> {
    let tails = 4 * points.iter().filter(|point| point.basis.is_some()).count();
    let chance = false_alarm_rate / tails as f64;
    let judge = |Point { row, basis }| match basis {
        None => row,
        Some(Basis::Contents(evidence)) => Row { verdict: Some(evidence.verdict(chance)), ..row },
        Some(Basis::Answers(answers)) => match answers.fault(&row, chance) {
            Some(fault) => Row { verdict: Some(Verdict::Differs), fault, ..row },
            None => Row { verdict: Some(Verdict::Measured), ..row },
        },
    };
    points.into_iter().map(judge).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOUND: Evidence = Evidence {
        keys: 10_000,
        prediction: Some(Prediction { fpr: 0.01, accuracy: Accuracy::Exact, textbook: None }),
        implied: Sample { count: 30, mean: 0.01, deviation: 1e-4, skewness: 0.0 },
        probes: 1_000_000,
        false_positives: 10_000,
        false_negatives: 0,
    };

    fn predicting(fpr: f64, accuracy: Accuracy) -> Evidence {
        Evidence { prediction: Some(Prediction { fpr, accuracy, textbook: None }), ..SOUND }
    }

    #[test]
    fn each_kind_of_disagreement_gets_its_verdict() {
        let rare = Evidence {
            implied: Sample { mean: 1e-9, deviation: 1e-11, ..SOUND.implied },
            ..predicting(1e-9, Accuracy::Exact)
        };
        let single = Sample { count: 1, ..SOUND.implied };
        for (evidence, expected) in [
            (SOUND, Verdict::Agrees),
            (Evidence { false_positives: 10_600, ..SOUND }, Verdict::Differs),
            (Evidence { false_positives: 9_400, ..SOUND }, Verdict::Differs),
            (Evidence { false_negatives: 1, ..SOUND }, Verdict::Differs),
            (Evidence { prediction: None, ..SOUND }, Verdict::Measured),
            (predicting(0.0102, Accuracy::Exact), Verdict::Differs),
            (predicting(0.0098, Accuracy::Exact), Verdict::Differs),
            (predicting(0.0102, Accuracy::Within(0.03)), Verdict::Agrees),
            (predicting(0.02, Accuracy::UpperBound), Verdict::Agrees),
            (predicting(0.0098, Accuracy::UpperBound), Verdict::Differs),
            (Evidence { implied: single, ..predicting(0.0102, Accuracy::Exact) }, Verdict::Agrees),
            (Evidence { false_positives: 0, ..rare }, Verdict::Unprobed),
            (Evidence { false_positives: 3, ..rare }, Verdict::Differs),
        ] {
            assert_eq!(evidence.verdict(1e-5), expected, "{evidence:?}");
        }
    }
}
