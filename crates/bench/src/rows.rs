//! Times, and the rows that sum them up.

use std::hint::black_box;
use std::time::Instant;

use serde::Serialize;

pub fn per_key<T>(keys: usize, work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    let result = black_box(work());
    (result, start.elapsed().as_nanos() as f64 / keys as f64)
}

/// Five rounds, and more while they are quick, up to 41.
pub fn rounds() -> impl Iterator<Item = usize> {
    rounds_of(5, 3.0)
}

/// So many rounds at least, and more for so many seconds, up to 41.
pub fn rounds_of(least: usize, seconds: f64) -> impl Iterator<Item = usize> {
    let start = Instant::now();
    (0..41).take_while(move |&round| round < least || start.elapsed().as_secs_f64() < seconds)
}

#[derive(Clone, Default, Serialize)]
pub struct Row {
    pub variant: &'static str,
    pub peer: &'static str,
    pub keys: &'static str,
    pub n: usize,
    pub operation: &'static str,
    pub api: &'static str,
    pub ours_ns: f64,
    pub peer_ns: f64,
    /// The median of the rounds' own ratios, which drift in the machine's speed does not move.
    pub speedup: f64,
    pub ours_spread_ns: f64,
    pub peer_spread_ns: f64,
    pub speedup_spread: f64,
    pub ours_bits_per_key: Option<f64>,
    pub peer_bits_per_key: Option<f64>,
    pub ours_fpr: Option<f64>,
    pub peer_fpr: Option<f64>,
    /// Empty for the default.
    pub hash: &'static str,
    pub rounds: usize,
}

impl Row {
    /// This row with the times of each round, ours and then the peer's.
    #[must_use]
    pub fn timed(&self, operation: &'static str, api: &'static str, rounds: &[(f64, f64)]) -> Self {
        let summary = |value: fn(&(f64, f64)) -> f64| {
            let mut values: Vec<f64> = rounds.iter().map(value).collect();
            values.sort_by(f64::total_cmp);
            let quartile = |which: usize| values[(values.len() - 1) * which / 4];
            [quartile(2), (quartile(3) - quartile(1)) / 2.0]
                .map(|value| (value * 1e4).round() / 1e4)
        };
        let ([ours_ns, ours_spread_ns], [peer_ns, peer_spread_ns]) =
            (summary(|it| it.0), summary(|it| it.1));
        let [speedup, speedup_spread] = summary(|it| it.1 / it.0);
        Self {
            operation,
            api,
            ours_ns,
            ours_spread_ns,
            peer_ns,
            peer_spread_ns,
            speedup,
            speedup_spread,
            rounds: rounds.len(),
            ..self.clone()
        }
    }
}
