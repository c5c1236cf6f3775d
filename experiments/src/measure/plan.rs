//! From what the user asked for to a design, and the row that predicts it.

use std::sync::Arc;

use bloomlab::catalog::{AnyDesign, Choice, Entry, Target};
use bloomlab::{Ability, Accuracy};
use bloomlab_advisor::SizeRow;

use super::Row;

/// A filter that grows is measured from this many times fewer keys, so that the price shows.
const HEADSTART: u64 = 100;

impl Row {
    /// A row that records the request and nothing else.
    pub fn asking(variant: &str, keys: u64, target: Target) -> Self {
        let (target_fpr, target_bits_per_key) = match target {
            Target::Unstated => (Some(Target::DEFAULT_FPR), None),
            Target::Fpr(fpr) => (Some(fpr), None),
            Target::BitsPerKey(bits) => (None, Some(bits)),
        };
        Self {
            variant: variant.into(),
            n: keys,
            target_fpr,
            target_bits_per_key,
            ..Self::default()
        }
    }
}

/// A design and what is expected of it, or a row that says why there is none.
#[derive(Clone)]
pub struct Plan {
    pub design: Option<Arc<dyn AnyDesign>>,
    pub row: Row,
    /// Whether the filter counts and has room for repeated keys, and so should see them.
    pub counts: bool,
}

/// The choice to measure for this many keys: itself, unless it grows and its start was left open.
pub fn starting_small(choice: &Choice, keys: u64) -> Choice {
    let is_open = choice.entry.abilities().has(Ability::Grow) && !choice.is_size_fixed();
    let start = choice.entry.parameters().first().filter(|_| is_open);
    let spec = start
        .into_iter()
        .fold(choice.spec.clone(), |spec, name| spec.with(name, keys.div_ceil(HEADSTART).max(1)));
    Choice { entry: choice.entry.clone(), spec }
}

/// Whether it counts any number of copies in the room of one key.
pub fn counts_freely(entry: &Entry) -> bool {
    entry.abilities().has(Ability::Count) && !entry.copies_take_room()
}

impl Plan {
    /// The plan for counting keys that have these numbers of copies.
    pub fn counting(choice: &Choice, counts: &[u64], target: Target) -> Self {
        let room = counts.iter().map(|&copies| choice.entry.room_for(copies)).sum();
        Self { counts: true, ..Self::new(choice, room, target) }.with_keys(counts.len() as u64)
    }

    /// The plan for measuring a choice.
    pub fn new(choice: &Choice, keys: u64, target: Target) -> Self {
        Self::of(starting_small(choice, keys).design(keys, target), choice, keys, target)
    }

    /// The plan for what `build` would make of it.
    pub fn as_built(choice: &Choice, keys: u64, target: Target) -> Self {
        Self::of(choice.sure_design(keys, target), choice, keys, target)
    }

    /// The plan for a design that is sized already.
    pub fn of_design(entry: &Entry, design: Arc<dyn AnyDesign>, keys: u64) -> Self {
        let row = Row {
            variant: entry.name().into(),
            abilities: entry.abilities().to_string(),
            ..Row::default()
        };
        Self { design: Some(design), row, counts: counts_freely(entry) }.with_keys(keys)
    }

    fn of(
        design: bloomlab::Result<Box<dyn AnyDesign>>,
        given: &Choice,
        keys: u64,
        target: Target,
    ) -> Self {
        let (abilities, name) = (given.entry.abilities(), given.entry.name());
        let asked = if given.spec.is_bare() { String::new() } else { given.spec.to_string() };
        let row =
            Row { abilities: abilities.to_string(), asked, ..Row::asking(name, keys, target) };
        let counts = counts_freely(&given.entry);
        let mut plan = match design {
            Ok(design) => Self { design: Some(design.into()), row, counts }.with_keys(keys),
            Err(reason) => Self { design: None, row: row.skipped(reason), counts: false },
        };
        let met = |fpr| target.request(keys).is_ok_and(|request| request.accepts_fpr(fpr));
        if !plan.row.predicted_fpr.is_none_or(met)
            || given.is_size_fixed() && target == Target::Unstated
        {
            plan.row.target_fpr = None;
        }
        plan
    }

    /// The same design, holding another number of keys.
    #[must_use]
    pub fn with_keys(mut self, keys: u64) -> Self {
        let row = &mut self.row;
        row.n = keys;
        if let Some(design) = &self.design {
            let SizeRow { design, bits, wire_bits, prediction, spec, .. } =
                SizeRow::new(&**design, keys);
            row.design = design;
            row.k = spec.get("k").and_then(|probes| probes.parse().ok());
            row.predicted_fpr = prediction.map(|it| it.fpr);
            row.textbook_fpr = prediction.and_then(|it| it.textbook).map(|it| it.classic);
            row.asymptotic_fpr = prediction.and_then(|it| it.textbook).map(|it| it.asymptotic);
            row.model = match prediction.map(|it| it.accuracy) {
                None => String::new(),
                Some(Accuracy::Exact) => "exact".into(),
                Some(Accuracy::Within(share)) => {
                    format!("within {}", crate::text::round_rate(share))
                }
                Some(Accuracy::UpperBound) => Row::BOUND.into(),
            };
            row.set_size(bits as f64, wire_bits.map(|bits| bits as f64));
        }
        self
    }

    /// About the most bytes that one build takes, beside its hashes. Static filters sort copies.
    pub fn build_bytes(&self) -> u64 {
        (self.row.bits.unwrap_or(0) / 8).saturating_add(self.row.n.saturating_mul(32))
    }
}
