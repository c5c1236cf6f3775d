//! What is needed, with nothing left unsaid.

use bloomlab::{Abilities, Ability};
use bloomlab_core::design::hash_floor;
use serde::{Deserialize, Serialize};

use crate::Times;

/// A higher rate is never chosen, though it may be asked for.
pub const HIGHEST_USEFUL_FPR: f64 = 0.25;

/// How far a filter must be able to grow, if no end is stated.
pub(crate) const LEAST_GROWTH: u64 = 64;

/// What to make least.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Aim {
    /// Memory and the time for the calls that are needed. Half the time is worth a tenth more memory.
    #[default]
    Balanced,
    /// Memory.
    Space,
    /// The time for a lookup.
    Speed,
    /// The size when saved or sent.
    Wire,
    /// The time for a lookup, with the price of false positives. Twice the memory must halve it.
    Cost,
    /// The false-positive rate, within the memory.
    Rate,
}

/// What the user needs.
#[derive(Clone, Debug, Default)]
pub struct Needs {
    /// The distinct keys today.
    pub keys: u64,
    /// The keys to size for.
    pub capacity: u64,
    /// The most keys that growth must reach, if a design that can grow only so far will do.
    pub grow_to: Option<u64>,
    /// The highest rate, unless the memory or the price is to choose it.
    pub fpr: Option<f64>,
    /// The most memory.
    pub max_bits: Option<u64>,
    /// What the filter must be able to do.
    pub abilities: Abilities,
    /// Whether counts to a power of two will do.
    pub rough_counts: bool,
    /// What to make least.
    pub aim: Aim,
    /// The share of lookups that are for members.
    pub hit_rate: f64,
    /// What one false positive costs, in nanoseconds.
    pub price_ns: f64,
}

impl Needs {
    /// The smallest static filter for these keys at a rate.
    pub fn smallest(keys: u64, fpr: f64) -> Self {
        Self { keys, capacity: keys, fpr: Some(fpr), aim: Aim::Space, ..Self::default() }
    }

    /// Whether this ability is needed.
    pub fn has(&self, ability: Ability) -> bool {
        self.abilities.has(ability)
    }

    /// The most keys that it must be able to hold. A limit of memory is for that many.
    pub fn fullest(&self) -> u64 {
        let growth = if self.has(Ability::Grow) { LEAST_GROWTH } else { 1 };
        self.grow_to.unwrap_or(self.capacity.saturating_mul(growth))
    }

    /// The rate that was asked, or else the highest that is ever chosen.
    pub fn highest_fpr(&self) -> f64 {
        self.fpr.unwrap_or(HIGHEST_USEFUL_FPR)
    }

    /// The lowest rate that is worth memory, which is near the floor that 64-bit hashes set.
    pub fn lowest_fpr(&self) -> f64 {
        4.0 * hash_floor(self.fullest() as f64)
    }

    /// Whether the time for a key includes that of this change.
    pub(crate) fn is_timed(&self, change: Ability) -> bool {
        self.has(change) && !matches!(self.aim, Aim::Speed | Aim::Cost)
    }

    /// The time for a key. It is that of a lookup under the aims `speed` and `cost`, and otherwise the
    /// mean of a lookup and of any insert and removal that are needed.
    pub fn time_ns(&self, times: &Times) -> f64 {
        let membership = self.hit_rate * times.hit_ns + (1.0 - self.hit_rate) * times.miss_ns;
        let lookup = times.count_ns.filter(|_| self.has(Ability::Count)).unwrap_or(membership);
        let changes = [
            times.insert_ns.filter(|_| self.is_timed(Ability::Insert)),
            times.remove_ns.filter(|_| self.is_timed(Ability::Remove)),
        ];
        let changes = changes.iter().flatten();
        (lookup + changes.clone().sum::<f64>()) / (1 + changes.count()) as f64
    }
}
