//! The three rates of a design, over many independently seeded filters.

use std::ops::Range;

use anyhow::{Result, ensure};
use bloomlab::KeyHasher;
use bloomlab::catalog::{AnyDesign, AnyFilter};
use bloomlab::hashing::mix;
use rayon::prelude::*;

use super::stats::Sample;
use super::verdict::Evidence;
use super::{Plan, Point, Progress, Row, Seeding};
use crate::input::Pattern;
use crate::machine;

/// Strangers are made and probed this many at a time.
const BATCH: u64 = 8_192;
/// Encoding is slow and its size varies little, so only this many filters of a point are encoded.
const ENCODED_TRIALS: u64 = 30;
/// The steps of progress in one point.
pub const STEPS: u64 = 1 << 20;

/// How to sample a point. What is not given is chosen from the design.
#[derive(Clone, Copy, Debug)]
pub struct Trials {
    pub seeding: Seeding,
    pub pattern: Pattern,
    pub count: Option<u64>,
    /// Strangers for each filter.
    pub probes: Option<u64>,
    /// Whether each filter first holds other keys, and replaces them all by removals and inserts.
    pub turnover: bool,
    /// A hash of a seed and a key, to study in place of the library's.
    pub other_hash: Option<fn(u64, &[u8]) -> u64>,
}

struct Trial {
    implied: f64,
    fill: f64,
    bits: u64,
    wire_bits: Option<u64>,
    false_positives: u64,
    false_negatives: u64,
}

/// How many of the hashes pass.
pub fn passing(filter: &dyn AnyFilter, hashes: &[u64]) -> u64 {
    let mut answers = vec![false; hashes.len().min(BATCH as usize)];
    let count = |batch: &[u64]| {
        let answers = &mut answers[..batch.len()];
        filter.contains_hashes(batch, answers);
        answers.iter().filter(|&&passed| passed).count() as u64
    };
    hashes.chunks(BATCH as usize).map(count).sum()
}

fn after_turnover(design: &dyn AnyDesign, hashes: &[u64]) -> bloomlab::Result<Box<dyn AnyFilter>> {
    let earlier: Vec<u64> = hashes.iter().map(|&hash| mix(!hash)).collect();
    let (mut filter, batch) = (design.build(&earlier)?, hashes.len().div_ceil(100));
    for (old, new) in earlier.chunks(batch).zip(hashes.chunks(batch)) {
        filter.as_remove().map(|remover| remover.remove_hashes(old));
        filter.as_insert().map(|inserter| inserter.insert_hashes(new)).transpose()?;
    }
    Ok(filter)
}

impl Trials {
    pub const MOST_TRIALS: u64 = 10_000_000;
    pub const MOST_PROBES: u64 = 1_000_000_000_000;

    /// The default sampling, on random keys.
    pub fn new(seeding: Seeding) -> Self {
        Self {
            seeding,
            pattern: Pattern::Random,
            count: None,
            probes: None,
            turnover: false,
            other_hash: None,
        }
    }

    /// Measures each plan in turn, with its trials on all threads.
    pub fn measure_all(&self, plans: Vec<Plan>, progress: &dyn Progress) -> Vec<Point> {
        progress.begin(plans.len() as u64 * STEPS);
        plans.into_iter().map(|plan| self.measure(plan, progress)).collect()
    }

    pub fn measure(&self, plan: Plan, progress: &dyn Progress) -> Point {
        let Some(design) = &plan.design else {
            progress.advance(STEPS);
            return plan.row.into();
        };
        progress.working_on(&plan.row.variant);
        self.sample(&**design, &plan, progress)
            .unwrap_or_else(|reason| plan.row.skipped(reason).into())
    }

    /// Enough strangers for a thousand hits, if that is affordable. If not even ten hits are, enough
    /// to notice a gross excess.
    fn default_probes(predicted: Option<f64>) -> f64 {
        match predicted {
            Some(fpr @ 2e-6..) => (1_000.0 / fpr).clamp(1e6, 1e7),
            _ => 3e6,
        }
    }

    fn sample(
        &self,
        design: &dyn AnyDesign,
        plan: &Plan,
        progress: &dyn Progress,
    ) -> Result<Point> {
        let keys = plan.row.n;
        // The rates of tiny filters have a long tail, so those need many trials.
        let count = self.count.unwrap_or(200_000u64.div_ceil(keys).max(30));
        let probes = self
            .probes
            .unwrap_or((Self::default_probes(plan.row.predicted_fpr) / count as f64).ceil() as u64);
        let (needed, pattern) = (keys.saturating_add(probes), self.pattern);
        ensure!(
            needed <= pattern.supply(),
            "there are fewer than {needed} {} keys",
            pattern.name()
        );
        let at_once = count.min(rayon::current_num_threads() as u64);
        let bytes = plan.build_bytes().saturating_add(keys.saturating_mul(8));
        machine::ensure_memory(bytes.saturating_mul(at_once), "building it on each thread")?;

        // A point's seeds depend on the point alone, so no other point or thread can shift them.
        let first_seed =
            KeyHasher::xxh3(self.seeding.seed).hash(format!("{} {keys}", plan.row.design));
        let run = |index: u64| {
            let hasher =
                KeyHasher::new(self.seeding.hash, mix(first_seed.wrapping_add(index)).into());
            let trial = self.trial(design, &hasher, keys, probes, index < ENCODED_TRIALS);
            progress.advance((index + 1) * STEPS / count - index * STEPS / count);
            trial
        };
        let trials: Vec<bloomlab::Result<Trial>> = (0..count).into_par_iter().map(run).collect();
        let trials = trials.into_iter().collect::<bloomlab::Result<Vec<Trial>>>()?;

        let evidence = Evidence {
            keys,
            prediction: design.predict(keys),
            implied: Sample::of(&Vec::from_iter(trials.iter().map(|trial| trial.implied))),
            probes: count * probes,
            false_positives: trials.iter().map(|trial| trial.false_positives).sum(),
            false_negatives: trials.iter().map(|trial| trial.false_negatives).sum(),
        };
        let mean = |bits: fn(&Trial) -> Option<u64>| {
            let values: Vec<f64> = trials.iter().filter_map(bits).map(|bits| bits as f64).collect();
            (!values.is_empty()).then(|| Sample::of(&values).mean)
        };
        let Seeding { hash, seed, .. } = self.seeding;
        let row = Row {
            keys: pattern.name().into(),
            hash: hash.name().into(),
            seed: Some(seed),
            ..plan.row.clone()
        };
        let mut point = Point::new(row, evidence);
        point.row.fill = Some(trials.iter().map(|trial| trial.fill).sum::<f64>() / count as f64);
        point
            .row
            .set_size(mean(|trial| Some(trial.bits)).unwrap_or(0.0), mean(|trial| trial.wire_bits));
        Ok(point)
    }

    fn hash(&self, indexes: Range<u64>, hasher: &KeyHasher, hashes: &mut Vec<u64>) {
        let Some(other) = self.other_hash else {
            return self.pattern.hash(self.seeding.seed, indexes, hasher, hashes);
        };
        let keys = self.pattern.keys(self.seeding.seed, indexes);
        *hashes = keys.iter().map(|key| other(hasher.seed() as u64, key)).collect();
    }

    fn trial(
        &self,
        design: &dyn AnyDesign,
        hasher: &KeyHasher,
        keys: u64,
        probes: u64,
        encode: bool,
    ) -> bloomlab::Result<Trial> {
        let mut hashes = Vec::new();
        self.hash(0..keys, hasher, &mut hashes);
        let filter =
            if self.turnover { after_turnover(design, &hashes) } else { design.build(&hashes) }?;
        let held = design.window().map_or(keys, |window| window.min(keys));
        let false_negatives = held - passing(&*filter, &hashes[(keys - held) as usize..]);
        let probe = |start: u64| {
            self.hash(start..(start + BATCH).min(keys + probes), hasher, &mut hashes);
            passing(&*filter, &hashes)
        };
        Ok(Trial {
            false_positives: (keys..keys + probes).step_by(BATCH as usize).map(probe).sum(),
            false_negatives,
            implied: filter.implied_fpr(),
            fill: filter.fill(),
            bits: filter.bits(),
            wire_bits: filter
                .contents()
                .filter(|_| encode)
                .map(|contents| 8 * contents.wire_bytes()),
        })
    }
}
