//! Memory shared between the levels of an LSM tree.
//!
//! A false positive wastes one read at any level, but a lower rate is cheap only at a small one.

mod allocation;
mod filters;
mod search;
mod shape;

use bloomlab::catalog::{Entry, Target};
use bloomlab::interop::systems::{Engine, System};
use bloomlab::{Abilities, text};
use serde::{Deserialize, Serialize};

use crate::message::say;
use crate::serving::serving;
use crate::ways_out::{Impasse, or_refusal};
use crate::{Field, Message, Needs, Remedy, Repeats, Timings, Wishes};
use filters::Kind;
pub use filters::LevelFilter;
use search::{Limit, Search};
pub use shape::{Shape, Tree};

/// A filter for each level, from the top.
#[derive(Clone, Debug)]
pub struct Levels {
    /// The filters.
    pub filters: Vec<LevelFilter>,
    /// The reads that false positives cause, for each lookup.
    pub wasted_reads: f64,
}

impl Levels {
    fn new(tree: &Tree, filters: Vec<LevelFilter>) -> Self {
        let wasted = filters.iter().enumerate().map(|(level, it)| tree.misses_at(level) * it.fpr);
        Self { wasted_reads: wasted.sum(), filters }
    }

    /// The memory of them all.
    pub fn bits(&self) -> u64 {
        self.filters.iter().map(|it| it.bits).fold(0, u64::saturating_add)
    }

    fn most_bits(&self) -> u64 {
        self.filters.iter().map(|it| it.most_bits).fold(0, u64::saturating_add)
    }
}

/// The answer for a tree.
#[derive(Clone, Debug)]
pub struct Sharing {
    /// The tree.
    pub tree: Tree,
    /// The best filters.
    pub best: Levels,
    /// The best that one setting for all levels can do: in the same memory, or for the wasted reads asked.
    pub uniform: Option<Levels>,
    /// Whose settings they are, if not ours.
    pub engine: Option<Engine>,
}

/// One level under one plan.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[allow(missing_docs, reason = "they are the manual's columns")]
pub struct LevelRow {
    pub plan: String,
    pub level: usize,
    /// Its number in an engine, which has more levels above.
    pub engine_level: Option<usize>,
    pub n: u64,
    pub design: String,
    pub bits: u64,
    pub predicted_fpr: f64,
    pub wasted_reads: f64,
    /// That of the whole tree at the bound, in the memory of this plan.
    pub ideal_wasted_reads: f64,
    pub hit_rate: f64,
    /// In a plan's first row, the code that sets an engine so, and what to know of it.
    pub code: String,
    pub notes: String,
}

const MOVED_FILES: &str = "A file that moves down without being rewritten keeps its larger filter, so watch the real memory, and ask again with the keys that each level really has.";

impl Sharing {
    /// The filters for the tree of these wishes: ours, or else a system's.
    ///
    /// With no hit rate, every lookup is taken to be for an absent key, which wastes the most.
    pub fn new(
        entries: &[Entry],
        wishes: &Wishes,
        system: Option<System>,
    ) -> Result<Self, Message> {
        wishes.ensure_no_index()?;
        let for_one_filter = [
            (wishes.abilities != Abilities::NONE, Field::Needs),
            (wishes.rough_counts, Field::RoughCounts),
            (wishes.capacity.is_some(), Field::Capacity),
            (wishes.grow_to.is_some(), Field::GrowTo),
            (wishes.aim.is_some(), Field::Optimize),
        ];
        if let Some((_, field)) = for_one_filter.into_iter().find(|it| it.0) {
            return Err(say!("a level's filter is built once, from its keys; leave out ", field));
        }
        let engine = system.map(|it| {
            it.engine().ok_or("only rocksdb, fjall and pebble have a setting for each level")
        });
        let engine = engine.transpose()?;
        let tree = Tree {
            level_keys: wishes.shape.keys(wishes.keys)?,
            hit_rate: wishes.hit_rate.unwrap_or(0.0),
        };
        if let Some(most) =
            engine.map(Engine::most_levels).filter(|&most| tree.level_keys.len() > most)
        {
            return Err(say!(
                format!("this engine has only {most} levels; give no more in "),
                Field::Levels,
                " or ",
                Field::LevelKeys
            ));
        }
        or_refusal(wishes, |wishes| Self::attempt(entries, wishes, &tree, engine))
    }

    fn attempt(
        entries: &[Entry],
        wishes: &Wishes,
        tree: &Tree,
        engine: Option<Engine>,
    ) -> Result<Self, Impasse> {
        let (ours, dropped) = serving(entries, wishes, &Needs::default(), &Repeats::default());
        let any_variant = Vec::from_iter(
            (!wishes.variants.is_empty()).then_some(Remedy::Without(Field::Variants)),
        );
        if let ([], [(choice, reason), ..], None) = (&ours[..], &dropped[..], engine) {
            let cause = say!(choice.entry.name(), " ", reason.clone());
            return Err(Impasse { cause, proposals: vec![any_variant] });
        }
        let kinds = engine.map_or_else(
            || ours.into_iter().map(Kind::Ours).collect(),
            |it| vec![Kind::Theirs(it)],
        );
        let mut search =
            Search::new(tree, kinds, wishes.price_ns.map(|it| (it, Timings::committed())));
        let most_bits = wishes.max_bytes.map_or(u64::MAX, |bytes| bytes.saturating_mul(8));
        let is_open = wishes.max_bytes.is_none() && wishes.price_ns.is_none();
        let reads = wishes.fpr.or(is_open.then_some(Target::DEFAULT_FPR));

        let smallest = reads.map(|reads| search.best(Limit::WastedReads(reads)));
        let least_bits =
            smallest.as_ref().map_or(Some(0), |plan| plan.as_ref().map(Levels::most_bits));
        let Some(least_bits) = least_bits.filter(|&bits| bits <= most_bits) else {
            let mut impasse =
                too_few_reads(&mut search, reads.unwrap_or(0.0), least_bits, most_bits);
            impasse.proposals.push(any_variant);
            return Err(impasse);
        };
        let worthwhile = wishes.price_ns.map(|_| search.worthwhile_bits(least_bits, most_bits));
        let budget = Limit::Bits(worthwhile.unwrap_or(most_bits));
        let cheapest =
            (worthwhile.is_some() || reads.is_none()).then(|| search.best(budget)).flatten();
        let (best, limit) =
            match cheapest.filter(|plan| reads.is_none_or(|it| plan.wasted_reads <= it)) {
                Some(plan) => (plan, budget),
                None => {
                    let (plan, reads) =
                        smallest.flatten().zip(reads).ok_or("no filters serve this tree")?;
                    (plan, Limit::WastedReads(reads))
                }
            };
        Ok(Self { tree: tree.clone(), best, uniform: search.uniform(limit), engine })
    }

    /// The code that sets the engine to a plan. An empty level is set as the next that has keys.
    fn code(&self, plan: &Levels) -> Option<String> {
        let (keys, filters) = (&self.tree.level_keys, &plan.filters);
        let knob = |level: usize| {
            let nearest = (level..keys.len()).chain((0..level).rev()).find(|&it| keys[it] > 0)?;
            filters[nearest].knob
        };
        Some(self.engine?.code(&Vec::from_iter((0..keys.len()).map(knob))))
    }

    /// A row for each level of the best plan, and then of the uniform one.
    pub fn rows(&self) -> Vec<LevelRow> {
        let mut rows = Vec::new();
        for (name, plan) in [("best", Some(&self.best)), ("uniform", self.uniform.as_ref())] {
            let Some(plan) = plan else { continue };
            let mut code = self.code(plan);
            let mut notes = self.engine.map(|engine| format!("{} {MOVED_FILES}", engine.note()));
            rows.extend(plan.filters.iter().enumerate().map(|(level, filter)| LevelRow {
                plan: name.into(),
                level: level + 1,
                engine_level: self.engine.map(|_| Engine::levels_above(plan.filters.len()) + level),
                n: self.tree.level_keys[level],
                design: filter.name.clone(),
                bits: filter.bits,
                predicted_fpr: filter.fpr,
                wasted_reads: self.tree.misses_at(level) * filter.fpr,
                ideal_wasted_reads: self.tree.ideal_wasted_reads(plan.bits() as f64),
                hit_rate: self.tree.hit_rate,
                code: code.take().unwrap_or_default(),
                notes: notes.take().unwrap_or_default(),
            }));
        }
        rows
    }
}

/// `least_bits` is what so few wasted reads take, if any memory reaches them.
fn too_few_reads(
    search: &mut Search,
    reads: f64,
    least_bits: Option<u64>,
    most_bits: u64,
) -> Impasse {
    let bytes = least_bits.map(|bits| text::rounded_up(bits.div_ceil(8) as f64, 3));
    let goal = format!("only {} of a read for each lookup", text::round_rate(reads));
    let cause = match bytes {
        Some(bytes) => format!("nothing fits. Wasting {goal} takes {}", text::bytes(bytes)),
        None => format!(
            "nothing fits. However much memory they have, these filters cannot waste {goal}"
        ),
    };
    let fewest = match least_bits {
        // A search for that many reads may fall a little short of one within the memory.
        Some(_) => search.best(Limit::Bits(most_bits)).map(|it| 1.02 * it.wasted_reads),
        None => Some(search.fewest_reads()),
    };
    let fewest = fewest.map(|reads| text::rounded_up(reads, 2));
    let remedies = [
        bytes.map(|it| Remedy::MaxMemory(it as u64)),
        fewest.filter(|&it| it < 1.0).map(Remedy::Fpr),
    ];
    Impasse {
        cause: cause.into(),
        proposals: remedies.into_iter().flatten().map(|it| vec![it]).collect(),
    }
}
