//! A log-structured store: a lookup tries each level from the top, and reads those whose filter passes.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use bloomlab::catalog::AnyDesign;
use bloomlab_advisor::{Shape, Sharing, Wishes};

use super::Costs;
use crate::flags::refusal;
use crate::input::scenario::Scenario;
use crate::input::trace::Trace;
use crate::measure::{Choice, Target, starting_small};

type Designs = Vec<Option<Arc<dyn AnyDesign>>>;

/// One variant's filters for a store.
pub struct Store {
    /// The keys of each level that has any, as places in the trace.
    levels: Vec<Range<usize>>,
    uniform: Designs,
    /// The same memory, shared as `pick` would.
    shared: Option<Designs>,
}

impl Store {
    pub fn new(scenario: &Scenario, choice: &Choice, target: Target) -> Result<Self> {
        let mut level_keys =
            scenario.shape.keys(scenario.trace.opening() as u64).map_err(refusal)?;
        level_keys.retain(|&keys| keys > 0);
        let (mut levels, mut uniform, mut bits) = (Vec::<Range<usize>>::new(), Vec::new(), 0);
        for &keys in &level_keys {
            let start = levels.last().map_or(0, |above| above.end);
            let design = starting_small(choice, keys).design(keys, target)?;
            bits += design.most_bits(keys);
            levels.push(start..start + keys as usize);
            uniform.push(Some(design.into()));
        }
        let wishes = Wishes {
            max_bytes: Some(bits / 8),
            hit_rate: scenario.hit_rate(),
            variants: vec![choice.clone()],
            shape: Shape { level_keys, ..Shape::default() },
            ..Wishes::default()
        };
        let shared = Sharing::new(&[], &wishes, None).ok();
        let shared =
            shared.map(|it| it.best.filters.into_iter().map(|filter| filter.design).collect());
        Ok(Self { levels, uniform, shared })
    }

    pub fn costs(&self, trace: &Trace, hashes: &[u64]) -> Result<Costs> {
        let uniform = self.replay(&self.uniform, trace, hashes)?;
        let shared = self.shared.as_ref().map(|it| self.replay(it, trace, hashes)).transpose()?;
        let false_negatives =
            uniform.false_negatives + shared.as_ref().map_or(0, |it| it.false_negatives);
        Ok(Costs { second: shared.and_then(|it| it.expected), false_negatives, ..uniform })
    }

    fn replay(&self, designs: &Designs, trace: &Trace, hashes: &[u64]) -> Result<Costs> {
        let mut reaching =
            Vec::from_iter(trace.steps[trace.opening()..].iter().map(|it| it.key as usize));
        let lookups = reaching.len() as f64;
        let (mut wasted, mut expected, mut false_negatives) = (0, 0.0, 0);
        for (level, design) in self.levels.iter().zip(designs) {
            let filter = design.as_ref().map(|it| it.build(&hashes[level.clone()])).transpose()?;
            let mut passed = vec![true; reaching.len()];
            if let Some(filter) = &filter {
                filter.contains_hashes(
                    &Vec::from_iter(reaching.iter().map(|&key| hashes[key])),
                    &mut passed,
                );
            }
            for (key, passed) in reaching.iter().zip(passed) {
                false_negatives += u64::from(level.contains(key) && !passed);
                wasted += u64::from(!level.contains(key) && passed);
            }
            reaching.retain(|key| !level.contains(key));
            expected += reaching.len() as f64 * filter.map_or(1.0, |it| it.implied_fpr());
        }
        let (first, expected) = (wasted as f64 / lookups, Some(expected / lookups));
        Ok(Costs { first, expected, false_negatives, ..Costs::default() })
    }
}
