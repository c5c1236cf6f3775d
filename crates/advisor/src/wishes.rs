//! From what someone asks for to what is needed.

use bloomlab::catalog::{Choice, Entry, Target};
use bloomlab::{Abilities, Ability, Goal, Request, text};

use crate::message::say;
use crate::needs::LEAST_GROWTH;
use crate::{Aim, Field, HIGHEST_USEFUL_FPR, Message, Needs, Remedy, Shape};

const DEFAULT_HIT_RATE: f64 = 0.1;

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
    /// The variants to choose among, if not all.
    pub variants: Vec<Choice>,
    /// The levels, if it is for a tree of filters.
    pub shape: Shape,
    /// For an index that skips data: the values that a query looks for, and the pages of a BRIN range.
    pub values_per_query: Option<u64>,
    pub pages_per_range: Option<u64>,
}

/// The wish for a static filter of so many keys, at a rate or within some memory.
impl From<Request> for Wishes {
    fn from(request: Request) -> Self {
        let (fpr, max_bytes) = match request.goal() {
            Goal::Fpr(fpr) => (Some(fpr), None),
            Goal::Bits(bits) => (None, Some(bits / 8)),
        };
        Self { keys: request.keys(), fpr, max_bytes, ..Self::default() }
    }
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

    /// The variants that were named, or else all of these.
    pub(crate) fn choices(&self, entries: &[Entry]) -> Vec<Choice> {
        match self.variants.is_empty() {
            true => entries.iter().map(Choice::from).collect(),
            false => self.variants.clone(),
        }
    }

    /// These wishes, after some changes.
    #[must_use]
    pub fn with(&self, remedies: &[Remedy]) -> Self {
        let mut wishes = self.clone();
        for &remedy in remedies {
            match remedy {
                Remedy::Fpr(fpr) => wishes.fpr = Some(fpr),
                Remedy::MaxMemory(bytes) => wishes.max_bytes = Some(bytes),
                Remedy::Needs(abilities) => wishes.abilities = abilities,
                Remedy::RoughCounts => wishes.rough_counts = true,
                Remedy::Count(Field::Keys, keys) => wishes.keys = keys,
                Remedy::Count(Field::Capacity, keys) => wishes.capacity = Some(keys),
                Remedy::Count(Field::GrowTo, keys) => wishes.grow_to = Some(keys),
                Remedy::Count(Field::ValuesPerQuery, count) => {
                    wishes.values_per_query = Some(count)
                }
                Remedy::Count(Field::PagesPerRange, pages) => wishes.pages_per_range = Some(pages),
                Remedy::Without(Field::Needs) => wishes.abilities = Abilities::NONE,
                Remedy::Without(Field::RoughCounts) => wishes.rough_counts = false,
                Remedy::Without(Field::Capacity) => wishes.capacity = None,
                Remedy::Without(Field::GrowTo) => wishes.grow_to = None,
                Remedy::Without(Field::Variants) => wishes.variants.clear(),
                Remedy::Count(..) | Remedy::Without(_) => {}
            }
        }
        wishes
    }

    /// The changes after which only these abilities are needed.
    pub(crate) fn needing_only(&self, kept: Abilities) -> Vec<Remedy> {
        let named = Abilities::from_iter(self.abilities.iter().filter(|&it| kept.has(it)));
        let needs = if named == Abilities::NONE {
            Remedy::Without(Field::Needs)
        } else {
            Remedy::Needs(named)
        };
        let has_room = self.capacity > Some(self.keys);
        let changes = [
            (named != self.abilities, needs),
            (self.rough_counts && !kept.has(Ability::Count), Remedy::Without(Field::RoughCounts)),
            (self.grow_to.is_some() && !kept.has(Ability::Grow), Remedy::Without(Field::GrowTo)),
            (has_room && !kept.has(Ability::Insert), Remedy::Without(Field::Capacity)),
        ];
        changes.into_iter().filter(|it| it.0).map(|it| it.1).collect()
    }

    /// Refuses the fields that only an index that skips data has.
    pub(crate) fn ensure_no_index(&self) -> Result<(), Message> {
        match (self.values_per_query, self.pages_per_range) {
            (_, Some(_)) => {
                Err(say!(Field::PagesPerRange, " is only for the system postgres-brin"))
            }
            (Some(_), _) => Err(say!(
                Field::ValuesPerQuery,
                " is only for the systems clickhouse, postgres-brin, iceberg and parquet"
            )),
            _ => Ok(()),
        }
    }

    /// What these wishes need of one filter, among these variants.
    pub fn needs(&self, entries: &[Entry]) -> Result<Needs, Message> {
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
        let is_endless = self.max_bytes.is_none()
            && self.choices(entries).iter().any(|it| it.entry.abilities().meet(abilities));
        let must_cap = named.has(Ability::Grow) && !is_endless;
        let fpr =
            self.fpr.or((!matches!(aim, Aim::Rate | Aim::Cost)).then_some(Target::DEFAULT_FPR));
        Request::fpr(capacity, fpr.unwrap_or(HIGHEST_USEFUL_FPR))?;
        Ok(Needs {
            keys,
            capacity,
            grow_to: self.grow_to.or(must_cap.then(|| capacity.saturating_mul(LEAST_GROWTH))),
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
