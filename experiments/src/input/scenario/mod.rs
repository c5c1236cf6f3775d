//! Workloads as their fields know them: a trace, what it needs of a filter, and what errors cost.

mod generated;
mod words;

use anyhow::{Result, ensure};
use bloomlab::Abilities;
use bloomlab::Ability;
use bloomlab_advisor::Shape;

use super::trace::{Action, Trace};
use super::{KeyFile, KeyList, KeySet, Workload, generator, strangers};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Field {
    /// A proxy's digest of an LRU web cache, under Zipf requests
    Cache,
    /// One filter for each sorted run, and mostly absent keys
    Database,
    /// A crawl of unknown length
    Dedup,
    /// A dictionary queried with one-edit typos
    Spellcheck,
    /// Static signatures shipped to clients
    Blocklist,
    /// Skewed packet flows at a router
    Traffic,
    /// Two nodes that exchange filters until their sets agree
    Sync,
    /// An endless stream of events, whose repeats within a window are dropped
    Stream,
}

impl Field {
    pub const DEFAULT_KEYS: u64 = 100_000;

    pub fn name(self) -> &'static str {
        ["cache", "database", "dedup", "spellcheck", "blocklist", "traffic", "sync", "stream"]
            [self as usize]
    }

    fn needs(self) -> Abilities {
        match self {
            Self::Cache => [Ability::Insert, Ability::Remove].into(),
            Self::Dedup => [Ability::Insert, Ability::Grow].into(),
            Self::Traffic => [Ability::Insert, Ability::Count].into(),
            Self::Stream => [Ability::Insert, Ability::Expire].into(),
            Self::Database | Self::Spellcheck | Self::Blocklist | Self::Sync => Abilities::NONE,
        }
    }
}

pub struct Scenario {
    /// `None` for a user's own trace.
    pub field: Option<Field>,
    pub trace: Trace,
    /// The abilities that a filter needs to follow the trace as it stands.
    pub needs: Abilities,
    /// The levels of `database`.
    pub shape: Shape,
}

impl Scenario {
    /// A field's workload on about `keys` keys, or on the keys of a file. Only `database` takes a hit rate.
    pub fn generated(
        field: Field,
        keys: u64,
        files: &[KeyFile],
        hit_rate: Option<f64>,
        seed: u64,
        say: &dyn Fn(&str),
    ) -> Result<Self> {
        let takes_keys = matches!(field, Field::Spellcheck | Field::Blocklist);
        ensure!(
            files.is_empty() || takes_keys,
            "only spellcheck and blocklist take --keys; replay your own steps with --trace"
        );
        ensure!(
            keys <= 10_000_000,
            "a workload has at most 10M keys; compare with no --workload takes more"
        );
        ensure!(hit_rate <= Some(0.9), "a workload's hit rate is at most 90%");
        let own = (!files.is_empty())
            .then(|| super::read_distinct(files, say).map(|(set, _)| set))
            .transpose()?;
        crate::machine::ensure_memory(keys * 1_500, "this workload")?;
        let trace = generated::trace(field, keys as u32, own, hit_rate, seed)?;
        Ok(Self {
            field: Some(field),
            trace,
            needs: field.needs(),
            shape: Shape::geometric(keys.min(8), 2.0),
        })
    }

    pub fn read(file: &KeyFile, say: &dyn Fn(&str)) -> Result<Self> {
        let trace = Trace::read(file, say)?;
        let inserts = trace.count_of(&[Action::Enter, Action::Repeat]) > trace.opening();
        let needs = [
            (Ability::Insert, inserts),
            (Ability::Remove, trace.count_of(&[Action::Thin, Action::Leave]) > 0),
        ];
        Ok(Self {
            field: None,
            trace,
            shape: Shape::default(),
            needs: needs.into_iter().filter(|need| need.1).map(|need| need.0).collect(),
        })
    }

    pub fn name(&self) -> &'static str {
        self.field.map_or("trace", Field::name)
    }

    /// The share of the queries that are for members, if there are any.
    pub fn hit_rate(&self) -> Option<f64> {
        let [hits, misses] =
            [Action::AskMember, Action::AskStranger].map(|it| self.trace.count_of(&[it]) as f64);
        (hits + misses > 0.0).then(|| hits / (hits + misses))
    }

    /// The set at its largest, and the other keys that are queried, for the usual measurements.
    pub fn at_peak(&self, seed: u64) -> Result<Workload> {
        let (keys, counts) = (&self.trace.keys, self.trace.counts_at_peak());
        let (mut members, mut stream) = (KeySet::new(keys.key_type()), Vec::new());
        for (key, &count) in keys.iter().zip(&counts).filter(|&(_, &count)| count > 0) {
            stream.extend(std::iter::repeat_n(members.insert(key)?, count as usize));
        }
        let (mut strangers, mut listed) = (KeyList::new(keys.key_type()), vec![false; keys.len()]);
        for key in self
            .trace
            .steps
            .iter()
            .filter(|step| step.action == Action::AskStranger)
            .map(|step| step.key as usize)
        {
            if counts[key] == 0 && !std::mem::replace(&mut listed[key], true) {
                strangers.push(keys.get(key));
            }
        }
        if strangers.is_empty() {
            strangers =
                strangers::derive(&members, Workload::QUERIES, &mut generator(seed, "strangers"))?;
        }
        let stream = (stream.len() > members.keys.len()).then_some(stream);
        Ok(Workload { source: self.name(), members: members.keys, stream, strangers, log: None })
    }
}
