//! A tree's levels: their keys, how often each is asked, and the least that any filters could waste.

use bloomlab::text;

use crate::message::say;
use crate::{Field, Message};

const DEFAULT_SIZE_RATIO: f64 = 10.0;
const MOST_LEVELS: u64 = 32;

/// The levels as they were asked for. The default asks for no tree.
#[derive(Clone, Debug, Default)]
pub struct Shape {
    /// How many there are.
    pub levels: Option<u64>,
    /// How many times as large each is as the one above it.
    pub size_ratio: Option<f64>,
    /// Or else the keys of each, from the top.
    pub level_keys: Vec<u64>,
}

impl Shape {
    /// So many levels, each this many times as large as the one above.
    pub fn geometric(levels: u64, size_ratio: f64) -> Self {
        Self { levels: Some(levels), size_ratio: Some(size_ratio), level_keys: Vec::new() }
    }

    /// Whether it asks for a tree.
    pub fn is_given(&self) -> bool {
        self.levels.is_some() || self.size_ratio.is_some() || !self.level_keys.is_empty()
    }

    /// The keys of each level, from the top. Unless they were listed, there are `keys` in all.
    pub fn keys(&self, keys: u64) -> Result<Vec<u64>, Message> {
        let count = self.levels.unwrap_or(self.level_keys.len() as u64);
        let ratio = self.size_ratio.unwrap_or(DEFAULT_SIZE_RATIO);
        let listed = self.level_keys.iter().try_fold(0u64, |total, &keys| total.checked_add(keys));
        if !self.level_keys.is_empty() && (self.levels.is_some() || self.size_ratio.is_some()) {
            Err(say!(
                Field::LevelKeys,
                " says all about the levels; leave out ",
                Field::Levels,
                " and ",
                Field::SizeRatio
            ))
        } else if !(1..=MOST_LEVELS).contains(&count) {
            Err(say!(
                format!("a tree has 1 to {MOST_LEVELS} levels; give "),
                Field::Levels,
                " or ",
                Field::LevelKeys
            ))
        } else if !(1.0..=1e3).contains(&ratio) {
            Err(say!(Field::SizeRatio, " must be from 1 to 1000"))
        } else if self.levels.is_none() {
            let fault = || say!(Field::LevelKeys, " must add up to at least 1 key, and under 2^64");
            listed.filter(|&total| total > 0).map(|_| self.level_keys.clone()).ok_or_else(fault)
        } else if keys < count {
            Err(say!(
                format!("{} need a key each; raise ", text::counted(count, "level")),
                Field::Keys
            ))
        } else {
            let total: f64 = (0..count).map(|level| ratio.powi(level as i32)).sum();
            let share =
                |level| ((keys - count) as f64 * ratio.powi(level as i32) / total) as u64 + 1;
            let mut all = Vec::from_iter((0..count - 1).map(share));
            all.push(keys - all.iter().sum::<u64>());
            Ok(all)
        }
    }
}

/// Sorted runs that a lookup tries from the top, until one has its key.
#[derive(Clone, Debug)]
pub struct Tree {
    /// The keys of each level. An empty one is never asked.
    pub level_keys: Vec<u64>,
    /// The share of lookups that are for a key which is there. Each such key is as likely as any other.
    pub hit_rate: f64,
}

impl Tree {
    /// The keys of all the levels.
    pub fn keys(&self) -> u64 {
        self.level_keys.iter().sum()
    }

    /// The share of lookups that ask a level for a key which it lacks.
    pub fn misses_at(&self, level: usize) -> f64 {
        if self.level_keys[level] == 0 { 0.0 } else { self.lookups_from(level + 1) }
    }

    /// The share of lookups that no level above this one answers.
    pub(super) fn lookups_from(&self, level: usize) -> f64 {
        let below: u64 = self.level_keys[level..].iter().sum();
        1.0 - self.hit_rate + self.hit_rate * below as f64 / self.keys() as f64
    }

    /// The fewest wasted reads a lookup, were the filters to take only log2(1/f) bits a key.
    ///
    /// Each level's rate is then in proportion to its keys for each miss, up to 1, as in Dayan, Athanassoulis
    /// and Idreos, "Monkey: Optimal Navigable Key-Value Store", 2017.
    pub fn ideal_wasted_reads(&self, bits: f64) -> f64 {
        let levels = (0..self.level_keys.len())
            .map(|level| (self.level_keys[level] as f64, self.misses_at(level)));
        let mut filtered = Vec::from_iter(levels.filter(|&(_, misses)| misses > 0.0));
        filtered.sort_by(|a, b| (a.0 / a.1).total_cmp(&(b.0 / b.1)));
        let mut unfiltered = 0.0;
        while let Some(&(keys, misses)) = filtered.last() {
            let all: f64 = filtered.iter().map(|it| it.0).sum();
            let skew: f64 =
                filtered.iter().map(|&(keys, misses)| keys * (keys / misses).log2()).sum();
            let waste_a_key = (-(bits + skew) / all).exp2();
            if waste_a_key * keys <= misses {
                return unfiltered + waste_a_key * all;
            }
            unfiltered += misses;
            filtered.pop();
        }
        unfiltered
    }
}

#[test]
fn the_ideal_has_the_textbooks_figures_for_bloom_filters() {
    for (levels, ratio, wasted) in [(8, 2.0, 0.0319), (4, 10.0, 0.0117), (6, 10.0, 0.0118)] {
        let level_keys = Shape::geometric(levels, ratio).keys(1_000_000_000).unwrap();
        let tree = Tree { level_keys, hit_rate: 0.0 };
        assert_eq!(tree.keys(), 1_000_000_000);
        assert!(
            (tree.ideal_wasted_reads(1e10 * std::f64::consts::LN_2) / wasted - 1.0).abs() < 0.005
        );
        assert!((tree.ideal_wasted_reads(0.0) - levels as f64).abs() < 1e-6);
    }
}
