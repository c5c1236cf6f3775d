//! Storage engines that can give each level of their tree its own filter.

use bloomlab_core::Error;
use bloomlab_core::design::search::least;

use super::advice::Advice;
use super::rocksdb::RocksPolicy;
use super::setting::{Setting, Want};
use super::system::System;
use super::{fjall, pebble, rocksdb};

/// Each has this many levels, unless RocksDB is given more.
const LEVELS: usize = 7;
/// A level's keys are split among files, each with a filter. A file of 64 MB has about this many.
const KEYS_IN_A_FILE: u64 = 1_000_000;

/// An engine. One number, its knob, sets the filter of a level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is the system that it names")]
pub enum Engine {
    RocksDb,
    Fjall,
    Pebble,
}

impl System {
    /// Itself, if it is such an engine.
    pub fn engine(self) -> Option<Engine> {
        match self {
            Self::RocksDb => Some(Engine::RocksDb),
            Self::Fjall => Some(Engine::Fjall),
            Self::Pebble => Some(Engine::Pebble),
            _ => None,
        }
    }
}

impl Engine {
    /// How many values of its knob are worth trying.
    pub fn steps(self) -> u64 {
        match self {
            Self::RocksDb => 440,
            Self::Fjall => 325,
            Self::Pebble => 24,
        }
    }

    /// One of those values, from the highest rate down.
    pub fn knob(self, step: u64) -> f64 {
        match self {
            Self::RocksDb => (15 + step) as f64 / 10.0,
            // It rounds the bits a key down to choose k, so whole numbers are kept clear of.
            Self::Fjall => fjall::rate_for(1.05 + step as f64 / 10.0),
            Self::Pebble => (1 + step) as f64,
        }
    }

    /// The name, the bytes and the rate of one file's filter.
    fn of_file(self, knob: f64, keys: u64) -> (String, (u64, f64)) {
        match self {
            Self::RocksDb => {
                (RocksPolicy::Ribbon(knob).name(), RocksPolicy::Ribbon(knob).model(keys))
            }
            Self::Fjall => (fjall::name(knob), fjall::model(knob, keys)),
            Self::Pebble => (pebble::name(knob), pebble::model(knob as u64, keys)),
        }
    }

    /// The filters of a level of so many keys.
    pub fn level(self, knob: f64, keys: u64) -> Setting {
        let files = keys.div_ceil(KEYS_IN_A_FILE).max(1);
        let (name, (bytes, fpr)) = self.of_file(knob, keys.div_ceil(files).max(1));
        Setting::new(name, files.saturating_mul(8 * bytes), fpr)
    }

    /// The most levels that it can have.
    pub fn most_levels(self) -> usize {
        if self == Self::RocksDb { usize::MAX } else { LEVELS }
    }

    /// The variant of ours whose lookups are most like its filter's.
    pub fn like(self) -> &'static str {
        ["ribbon", "standard", "blocked"][self as usize]
    }

    /// The levels that an engine has above a tree of so many, since it fills them from the bottom.
    pub fn levels_above(levels: usize) -> usize {
        LEVELS.saturating_sub(levels)
    }

    /// The code that gives each level its knob, or no filter. The top level comes first.
    ///
    /// Any levels above those given are set as the first is.
    pub fn code(self, knobs: &[Option<f64>]) -> String {
        let above = knobs.first().into_iter().cycle().take(Self::levels_above(knobs.len()));
        let levels = Vec::from_iter(above.chain(knobs).copied());
        match self {
            Self::RocksDb => rocksdb::code(&levels),
            Self::Fjall => fjall::code(&levels),
            Self::Pebble => pebble::code(&levels),
        }
    }

    /// What a user of its settings must know.
    pub fn note(self) -> &'static str {
        match self {
            Self::RocksDb => {
                "A ribbon filter's number is the size of the Bloom filter of equal rate. Levels fill from the last up only under level_compaction_dynamic_level_bytes, the default since RocksDB 8.4; without it, list the keys of every level."
            }
            Self::Fjall => {
                "Pass the policy to KeyspaceCreateOptions::filter_policy when the keyspace is created."
            }
            Self::Pebble => {
                "This is from Pebble's source only, and was not run. It is for version 2.1. Pebble asks the filters of L6 only in an iterator that has UseL6Filters, so look keys up with SeekPrefixGE on one."
            }
        }
    }

    /// One setting for every level of fjall or Pebble. RocksDB has more to choose from.
    pub(super) fn advise(self, want: Want, obvious_knob: f64) -> Advice {
        let setting = |knob| {
            let (name, (bytes, fpr)) = self.of_file(knob, want.keys);
            let text = match self {
                Self::Fjall => fjall::for_all_levels(&name),
                _ => format!("options.Levels[0].FilterPolicy = {name}"),
            };
            Setting::new(text, bytes.saturating_mul(8), fpr)
        };
        let step = least(0, self.steps() - 1, |step| setting(self.knob(step)).meets(want));
        let refusal = || Error::Unreachable("none of its settings reaches this rate".into());
        let files = "There is one filter for each file, and a lookup's false positives add up over the levels.";
        Advice {
            advised: step.map(|step| setting(self.knob(step))).ok_or_else(refusal),
            obvious: Ok(setting(obvious_knob)),
            others: Vec::new(),
            notes: vec![files.into(), self.note().into()],
        }
    }
}
