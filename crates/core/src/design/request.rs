//! What a design is asked to do.

use super::Spec;
use crate::memory::MAX_BITS;
use crate::{Error, Result, text};

/// Sizing may pass the rate by this share, so that the hash's floor never costs a whole bit.
const RATE_SLACK: f64 = 1e-6;

/// The chance that a stranger shares its 64-bit hash with one of `keys` members.
pub fn hash_floor(keys: f64) -> f64 {
    (keys / 2f64.powi(64)).min(1.0)
}

/// The rate of a filter that would have `ideal_fpr` if hashes never collided.
pub fn with_hash_floor(ideal_fpr: f64, keys: f64) -> f64 {
    (ideal_fpr + (1.0 - ideal_fpr) * hash_floor(keys)).clamp(0.0, 1.0)
}

/// The constraint to size for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Goal {
    /// This rate or better, in the least memory.
    Fpr(f64),
    /// At most this many bits of memory, at the lowest rate.
    Bits(u64),
}

/// A number of keys and a goal, checked to be possible for some filter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Request {
    keys: u64,
    goal: Goal,
}

impl Request {
    /// For a design whose parameters are all given.
    pub(super) const UNUSED: Self = Self { keys: 1, goal: Goal::Fpr(0.5) };

    /// Asks for a rate. Zero keys are sized as one.
    pub fn fpr(keys: u64, fpr: f64) -> Result<Self> {
        if !(fpr > 0.0 && fpr < 1.0) {
            return Err(Error::Invalid(format!(
                "a false-positive rate must be above 0 and below 1, not {fpr}"
            )));
        }
        let keys = keys.max(1);
        let floor = hash_floor(keys as f64);
        if fpr < 2.0 * floor {
            return Err(Error::Invalid(format!(
                "a rate of {fpr:e} is under twice the floor of {floor:.1e} that 64-bit hashes set \
                 for {}; ask for a higher rate or fewer keys",
                text::counted(keys, "key")
            )));
        }
        Ok(Self { keys, goal: Goal::Fpr(fpr) })
    }

    /// Asks to stay within a number of bits. Zero keys are sized as one.
    pub fn bits(keys: u64, bits: u64) -> Result<Self> {
        if bits > MAX_BITS {
            return Err(Error::Invalid("a filter may have at most 2^60 bits; ask for less".into()));
        }
        Ok(Self { keys: keys.max(1), goal: Goal::Bits(bits) })
    }

    /// Asks to stay within a number of bits for each key.
    pub fn bits_per_key(keys: u64, bits_per_key: f64) -> Result<Self> {
        if bits_per_key > 0.0 {
            // The nudge keeps 9.6 * 1000 from rounding down to 9599.
            return Self::bits(keys, (keys.max(1) as f64 * bits_per_key * (1.0 + 1e-15)) as u64);
        }
        Err(Error::Invalid(format!("bits a key must be above 0, not {bits_per_key}")))
    }

    /// The number of distinct keys, at least 1.
    pub fn keys(self) -> u64 {
        self.keys
    }

    /// The goal.
    pub fn goal(self) -> Goal {
        self.goal
    }

    /// The request for a table of slots that take `bits_per_slot` each, with slots counted as bits.
    pub fn in_slots_of(self, bits_per_slot: u64) -> Self {
        match self.goal {
            Goal::Fpr(_) => self,
            Goal::Bits(bits) => Self { goal: Goal::Bits(bits / bits_per_slot), ..self },
        }
    }

    /// Whether a predicted rate is good enough. Any rate is, under a memory budget.
    pub fn accepts_fpr(self, predicted: f64) -> bool {
        match self.goal {
            Goal::Fpr(fpr) => predicted <= fpr * (1.0 + RATE_SLACK),
            Goal::Bits(_) => true,
        }
    }

    /// Checks a design's rate, if it has a model, and its size against the goal.
    pub fn check(self, design: &Spec, predicted: Option<f64>, bits: u64) -> Result<()> {
        let (keys, counted) = (self.keys, || text::counted(self.keys, "key"));
        let shortfall = match (self.goal, predicted) {
            (Goal::Fpr(fpr), Some(predicted)) if !self.accepts_fpr(predicted) => {
                format!("{design} has a rate of {predicted:.2e} with {}, not {fpr:e}", counted())
            }
            (Goal::Bits(budget), _) if bits > budget => format!(
                "{design} takes {:.2} bits a key with {}, over the budget of {:.2}",
                bits as f64 / keys as f64,
                counted(),
                budget as f64 / keys as f64
            ),
            _ => return Ok(()),
        };
        Err(Error::Unreachable(shortfall))
    }

    /// The error for a goal that no table within the size limit reaches.
    pub fn too_large(self) -> Error {
        Error::Unreachable(format!(
            "this rate would take over 2^60 bits for {} keys; ask for a higher rate or fewer keys",
            self.keys
        ))
    }
}
