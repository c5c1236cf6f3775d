//! From what someone asks for to what is needed, with nothing left unsaid.

use bloomlab::catalog::{Choice, Target};
use bloomlab::text;
use bloomlab::{Abilities, Ability, Request};
use bloomlab_core::design::hash_floor;
use serde::{Deserialize, Serialize};

use crate::message::say;
use crate::{Field, Message, Times};

/// A higher rate is never chosen, though it may be asked for.
pub const HIGHEST_USEFUL_FPR: f64 = 0.25;

const DEFAULT_HIT_RATE: f64 = 0.1;
/// The growth to reserve where no variant that has the needs can grow without limit.
const DEFAULT_GROWTH: u64 = 64;

/// What to make least.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Aim {
    /// The time for the calls that are needed, within a tenth of the least memory.
    #[default]
    Balanced,
    /// Memory.
    Space,
    /// The time for a lookup.
    Speed,
    /// The size when saved or sent.
    Wire,
    /// The time for a lookup, with the price of false positives.
    Cost,
    /// The false-positive rate, within the memory.
    Rate,
}

/// A request as it was made. See [`Needs`] for what each part means.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs)]
pub struct Wishes {
    pub keys: u64,
    /// Whether the keys are those of today, so that inserts need room past them.
    pub keys_are_counted: bool,
    pub capacity: Option<u64>,
    pub grow_to: Option<u64>,
    pub fpr: Option<f64>,
    pub max_bytes: Option<u64>,
    pub abilities: Abilities,
    pub rough_counts: bool,
    pub aim: Option<Aim>,
    pub hit_rate: Option<f64>,
    pub price_ns: Option<f64>,
}

impl Wishes {
    /// The aim, which the other wishes may settle.
    pub fn aim(&self) -> Result<Aim, Message> {
        match (self.aim, self.price_ns) {
            (Some(Aim::Cost), None) => Err(say!(
                "the goal cost needs the price of a false positive; give ",
                Field::MissCost
            )),
            (None | Some(Aim::Cost), Some(_)) => Ok(Aim::Cost),
            (_, Some(_)) => {
                Err(say!(Field::MissCost, " sets the goal to cost; leave out one or the other"))
            }
            (None | Some(Aim::Balanced | Aim::Space), _)
                if self.fpr.is_none() && self.max_bytes.is_some() =>
            {
                Ok(Aim::Rate)
            }
            (aim, _) => Ok(aim.unwrap_or_default()),
        }
    }

    /// What these wishes need of one of these variants.
    pub fn needs(&self, choices: &[Choice]) -> Result<Needs, Message> {
        let (keys, aim) = (self.keys, self.aim()?);
        let implied =
            [(self.grow_to.is_some(), Ability::Grow), (self.rough_counts, Ability::Count)];
        let implied = implied.into_iter().filter(|it| it.0).map(|it| it.1);
        let named = Abilities::from_iter(self.abilities.iter().chain(implied));
        let inserts = [Ability::Insert, Ability::Remove, Ability::Grow, Ability::Expire]
            .iter()
            .any(|&it| named.has(it))
            || self.capacity.is_some_and(|capacity| capacity > keys);
        let abilities = if inserts { named.with(Ability::Insert) } else { named };
        let room = if self.keys_are_counted && inserts && !named.has(Ability::Expire) {
            keys.div_ceil(4)
        } else {
            0
        };
        let capacity = self.capacity.unwrap_or(keys + room).max(1);
        if capacity < keys {
            let today = text::counted(keys, "key");
            return Err(say!(Field::Capacity, format!(" is below today's {today}; raise it")));
        }
        if self.grow_to.is_some_and(|most| most <= capacity) {
            let first = text::counted(capacity, "key");
            return Err(say!(Field::GrowTo, format!(" must be past the first {first}; raise it")));
        }
        let must_cap = named.has(Ability::Grow)
            && !choices.iter().any(|it| it.entry.abilities().meet(abilities));
        let fpr =
            self.fpr.or((!matches!(aim, Aim::Rate | Aim::Cost)).then_some(Target::DEFAULT_FPR));
        Request::fpr(capacity, fpr.unwrap_or(HIGHEST_USEFUL_FPR))?;
        Ok(Needs {
            keys,
            capacity,
            grow_to: self.grow_to.or(must_cap.then(|| capacity.saturating_mul(DEFAULT_GROWTH))),
            fpr,
            max_bits: self.max_bytes.map(|bytes| bytes.saturating_mul(8)),
            abilities,
            rough_counts: self.rough_counts,
            aim,
            hit_rate: self.hit_rate.unwrap_or(DEFAULT_HIT_RATE),
            price_ns: self.price_ns.unwrap_or(0.0),
        })
    }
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

    /// The rate that was asked, or else the highest that is ever chosen.
    pub fn highest_fpr(&self) -> f64 {
        self.fpr.unwrap_or(HIGHEST_USEFUL_FPR)
    }

    /// The lowest rate that is worth memory, which is near the floor that 64-bit hashes set.
    pub fn lowest_fpr(&self) -> f64 {
        4.0 * hash_floor(self.grow_to.unwrap_or(self.capacity) as f64)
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
