//! A system's settings for one want, and the searches that find them.

use bloomlab_core::Result;

use super::setting::{Setting, Want};

/// A system's settings for one want.
#[derive(Clone, Debug)]
pub struct Advice {
    /// The setting that meets it without waste, or why none does.
    pub advised: Result<Setting>,
    /// What passing the keys and the rate straight in would do.
    pub obvious: Result<Setting>,
    /// Other settings worth seeing, each with a word for it.
    pub others: Vec<(&'static str, Setting)>,
    /// What else a user of the setting must know.
    pub notes: Vec<String>,
}

/// The role of the setting that meets a want.
pub const ADVISED: &str = "advised";

/// The role of the one that passes it straight in.
pub const OBVIOUS: &str = "obvious";

/// The role of the one that names no rate or size.
pub const DEFAULT: &str = "default";

/// The bits a key that the textbook gives a Bloom filter of this rate.
pub fn textbook_bits(fpr: f64) -> f64 {
    -fpr.log2() / std::f64::consts::LN_2
}

impl Advice {
    /// Each setting with its role: `advised`, `obvious`, and then the others.
    pub fn by_role(&self) -> Vec<(&'static str, Result<Setting>)> {
        let usual = [(ADVISED, self.advised.clone()), (OBVIOUS, self.obvious.clone())];
        let others = self.others.iter().map(|(role, setting)| (*role, Ok(setting.clone())));
        usual.into_iter().chain(others).collect()
    }
}

/// The rate asked, and then every lower one of two digits, down to 1e-20.
pub fn from_the_top(fpr: f64) -> impl Iterator<Item = f64> {
    let all = (2..22).flat_map(|places| {
        (10..100).rev().flat_map(move |digits| format!("{digits}e-{places}").parse())
    });
    [fpr].into_iter().chain(all.filter(move |&lower| lower < fpr))
}

/// The smallest of the settings that `setting(capacity, rate)` gives that meets the want. The rate
/// chooses the probes and the capacity the size, so both are searched.
pub fn smallest_by_two_knobs(
    want: Want,
    most_keys: u64,
    setting: impl Fn(u64, f64) -> Option<Setting>,
) -> Option<Setting> {
    let with_rate = |fpr: f64| {
        let enough = |keys| {
            setting(keys, fpr).map_or(keys > want.keys.saturating_mul(2), |it| it.meets(want))
        };
        setting(bloomlab_core::design::search::least(want.keys, most_keys, enough)?, fpr)
            .filter(|it| it.meets(want))
    };
    let best_probes = (-want.fpr.log2()).ceil() as i32;
    let smallest = (1..=best_probes + 1)
        .filter_map(|probes| with_rate(0.5f64.powi(probes)))
        .min_by_key(Setting::bits);
    // The user's own rate reads best in the call, so it stays unless another saves real memory.
    let own = with_rate(want.fpr).filter(|own| {
        smallest.as_ref().is_none_or(|it| own.bits() as f64 <= 1.02 * it.bits() as f64)
    });
    own.or(smallest)
}
