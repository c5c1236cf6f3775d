//! What another system's settings really deliver.

use bloomlab::hashing::random_words;
use bloomlab::interop::Foreign;
use bloomlab::interop::systems::{Extras, Setting};
use bloomlab_advisor::Settings;
use bloomlab_exhibits::binomial::rate_interval;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// Past this, a setting is only modelled.
pub const MOST_BUILT_KEYS: u64 = 2_000_000;
const MOST_BUILT_BITS: u64 = 1 << 31;
/// Small filters vary, so several are built, until they hold this many keys.
const ENOUGH_KEYS: u64 = 50_000;
const ENOUGH_HITS: u64 = 10_000;
const ROUND: u64 = 50_000;

/// One setting, and what it gives.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Delivery {
    pub rank: usize,
    pub system: String,
    pub role: String,
    pub setting: String,
    pub n: u64,
    pub target_fpr: f64,
    pub bits: Option<u64>,
    pub modelled_fpr: Option<f64>,
    pub modelled_is_bound: bool,
    /// For an index that skips data: the absent values in a query, and the share of the data that it reads.
    pub values_per_query: Option<u64>,
    pub share_read: Option<f64>,
    pub probed_fpr: Option<f64>,
    pub probed_low: Option<f64>,
    pub probed_high: Option<f64>,
    pub probes: u64,
    /// Why there is no such setting, or why it could not be built.
    pub skipped_reason: String,
    pub notes: String,
}

/// The advised setting, the obvious one and any others, each measured if it can be built and has probes.
pub fn deliveries(settings: &Settings, seed: u64, most_probes: u64) -> Vec<Delivery> {
    let Settings { system, advice, .. } = settings;
    let deliver = |(index, (role, setting)): (usize, (&str, bloomlab::Result<Setting>))| {
        let mut row = Delivery {
            rank: index + 1,
            system: system.name().into(),
            role: role.into(),
            n: settings.keys,
            target_fpr: settings.target,
            values_per_query: system.skipped_unit().map(|_| settings.values),
            notes: if index == 0 { advice.notes.join(" ") } else { String::new() },
            ..Delivery::default()
        };
        if let Err(error) = setting.and_then(|setting| row.measure(&setting, seed, most_probes)) {
            row.skipped_reason = error.to_string();
        }
        Delivery { share_read: row.modelled_fpr.and_then(|fpr| settings.share_read(fpr)), ..row }
    };
    advice.by_role().into_par_iter().enumerate().map(deliver).collect()
}

impl Delivery {
    fn measure(&mut self, setting: &Setting, seed: u64, most_probes: u64) -> bloomlab::Result<()> {
        (self.setting, self.modelled_is_bound) = (setting.text.clone(), setting.is_bound);
        (self.bits, self.modelled_fpr) = setting.modelled.unzip();
        if most_probes == 0
            || !setting.can_build()
            || self.n > MOST_BUILT_KEYS
            || self.bits > Some(MOST_BUILT_BITS)
        {
            return Ok(());
        }
        // The stream never repeats, so every probe is a stranger.
        let mut keys = random_words(seed).map(u64::to_le_bytes);
        let extras = Extras { siphash_key: Some([0; 16]), ..Extras::default() };
        let build = |_| {
            let members = Vec::from_iter(keys.by_ref().take(self.n as usize));
            setting.build(&mut members.iter().map(|key| &key[..]), &extras)
        };
        let count = (ENOUGH_KEYS / self.n.max(1))
            .min(MOST_BUILT_BITS / self.bits.unwrap_or(1).max(1))
            .clamp(1, 500);
        let filters: Vec<Box<dyn Foreign>> = (0..count).map(build).collect::<Result<_, _>>()?;
        let mut hits = 0;
        while hits < ENOUGH_HITS && self.probes < most_probes {
            let round = filters.iter().cycle().zip(keys.by_ref()).take(ROUND as usize);
            hits += round.filter(|(filter, key)| filter.contains(key)).count() as u64;
            self.probes += ROUND;
        }
        self.bits = Some(filters.iter().map(|filter| filter.bits()).sum::<u64>() / count);
        self.probed_fpr = Some(hits as f64 / self.probes as f64);
        (self.probed_low, self.probed_high) = Some(rate_interval(hits, self.probes)).unzip();
        Ok(())
    }
}
