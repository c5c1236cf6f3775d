//! Needs in, ranked rows out.
//!
//! The models list every design that could serve, and settle size, wire size and rate. Only times
//! need a machine: the designs are screened briefly, and the finalists are raced.

mod candidates;
mod impasse;
mod race;
mod ranking;

pub use candidates::shortlist;
pub use ranking::{Ranked, Standing, recommend};

use serde::{Deserialize, Serialize};

/// What to make least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Aim {
    /// Memory
    Space,
    /// The time for a lookup
    Speed,
    /// The size when saved or sent
    Wire,
    /// The time for a lookup, with the price of false positives
    Cost,
    /// The false-positive rate, within the memory
    #[value(skip)]
    Rate,
}

/// What the user needs.
#[derive(Clone, Debug)]
pub struct Needs {
    /// The distinct keys today.
    pub keys: u64,
    /// The keys to size for.
    pub capacity: u64,
    pub fpr: Option<f64>,
    pub max_bits: Option<u64>,
    pub abilities: Vec<&'static str>,
    pub aim: Aim,
    pub hit_rate: f64,
    /// What one false positive costs, in nanoseconds.
    pub price_ns: f64,
}

impl Needs {
    /// The smallest static filter for these keys at a rate.
    pub fn smallest(keys: u64, fpr: f64) -> Self {
        Self {
            keys,
            capacity: keys,
            fpr: Some(fpr),
            max_bits: None,
            abilities: Vec::new(),
            aim: Aim::Space,
            hit_rate: 0.0,
            price_ns: 0.0,
        }
    }

    pub fn has(&self, ability: &str) -> bool {
        self.abilities.contains(&ability)
    }

    /// The mean time for a lookup, with its false positives at their price (Lang et al., 2019).
    pub fn lookup_ns(&self, hit_ns: f64, miss_ns: f64, fpr: f64) -> f64 {
        let price = if self.aim == Aim::Cost { self.price_ns } else { 0.0 };
        self.hit_rate * hit_ns + (1.0 - self.hit_rate) * (miss_ns + fpr * price)
    }
}

/// The user's own keys, where there are any.
#[derive(Clone, Debug, Default)]
pub struct OwnKeys {
    /// The distinct hashes, in no order.
    pub hashes: Vec<u64>,
    /// Each hash with its count, if counts are needed and some are above 1.
    pub counts: Vec<(u64, u64)>,
    pub seed: u64,
}

impl OwnKeys {
    /// The user's hashes, and then made-up ones up to this number.
    fn members(&self, count: u64) -> Vec<u64> {
        self.hashes
            .iter()
            .copied()
            .chain(bloomlab::hashing::random_words(self.seed))
            .take(count as usize)
            .collect()
    }
}
