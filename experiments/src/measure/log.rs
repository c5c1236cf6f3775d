//! What a filter's errors cost on a log of lookups, over all seeds.
//!
//! Under a random seed each stranger passes by chance, with all its repeats. So the expected cost
//! follows from the rate alone, and its spread from how the lookups are shared between the strangers.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use bloomlab::catalog::{self, AnyDesign};
use bloomlab::hashing::random_words;
use bloomlab::ribbon::{ExactDesign, ExactSet, Exactly};
use bloomlab::{Accuracy, Design, Designed, Error, KeyList, Model, Written};
use rand::RngExt;
use rand_distr::Binomial;

use super::stats::{Sample, middle_nine_tenths};
use super::verdict::Evidence;
use super::{Choice, Plan, Point, Row, Seeding, Target};
use crate::input::{Log, Workload, generator};

/// The seeds that are simulated for a range.
const DRAWS: usize = 1_999;

/// How many strangers have each number of the scored lookups.
pub struct Demand {
    strangers: BTreeMap<u64, u64>,
    lookups: f64,
}

impl Demand {
    /// Of all the strangers, or for a trained filter, of those that it was not told.
    pub fn of(log: &Log, is_trained: bool) -> Self {
        let mut strangers = BTreeMap::new();
        for (&lookups, &told) in log.later.iter().zip(&log.told) {
            if lookups > 0 && !(is_trained && told) {
                *strangers.entry(lookups).or_insert(0) += 1;
            }
        }
        Self { strangers, lookups: log.scored.max(1) as f64 }
    }

    /// The share of the lookups that are for these strangers.
    pub fn share(&self) -> f64 {
        let lookups = self.strangers.iter().map(|(&each, &keys)| each as f64 * keys as f64);
        lookups.fold(0.0, |sum, it| sum + it) / self.lookups
    }

    /// The costs between which nine seeds in ten fall, where filters have rates like these.
    pub fn range(&self, rates: &[f64], seed: u64) -> (f64, f64) {
        let mut rng = generator(seed, "range");
        let draw = |&rate: &f64| {
            let passed = self.strangers.iter().map(|(&each, &keys)| {
                each as f64 * Binomial::new(keys, rate).map_or(0, |it| rng.sample(it)) as f64
            });
            passed.fold(0.0, |sum, it| sum + it) / self.lookups
        };
        middle_nine_tenths(rates.iter().cycle().take(DRAWS.max(rates.len())).map(draw).collect())
    }

    fn price(&self, row: &mut Row, (rate, error): (f64, f64), rates: &[f64], seed: u64) {
        (row.cost, row.cost_error) = (Some(rate * self.share()), Some(error * self.share()));
        (row.cost_low, row.cost_high) = Some(self.range(rates, seed)).unzip();
        row.cost_trials = Some(rates.len() as u64);
        row.cost_unit = "false positives a lookup".into();
        row.trained.get_or_insert(false);
    }

    /// Writes the cost of a row that has only a probed rate.
    pub fn price_probed(&self, row: &mut Row, seed: u64) {
        if let Some(rate) = row.probed_fpr {
            let error =
                row.probed_high.zip(row.probed_low).map_or(0.0, |(high, low)| (high - low) / 4.0);
            self.price(row, (rate, error), &[rate], seed);
        }
    }

    /// Writes the cost of a design, from the implied rates of filters under so many seeds.
    pub fn price_design(
        &self,
        row: &mut Row,
        design: &dyn AnyDesign,
        trials: u64,
        seeding: Seeding,
    ) -> Result<()> {
        let implied = |trial| {
            let hashes = random_words(seeding.nth(trial).hasher().hash("members"));
            Ok(design.build(&Vec::from_iter(hashes.take(row.n as usize)))?.implied_fpr())
        };
        let rates = (0..trials).map(implied).collect::<Result<Vec<f64>>>()?;
        let sample = Sample::of(&rates);
        let exact = design.predict(row.n).filter(|it| it.accuracy == Accuracy::Exact);
        let rate = exact.map_or((sample.mean, sample.standard_error()), |it| (it.fpr, 0.0));
        self.price(row, rate, &rates, seeding.seed);
        Ok(())
    }
}

/// An exact filter of the members, which denies the strangers in the log's first half.
pub fn train(
    workload: &Workload,
    log: &Log,
    fpr: f64,
    seeding: Seeding,
) -> Result<ExactSet<Written>> {
    let key_type = workload.members.key_type();
    let mut told = KeyList::new(key_type);
    workload.strangers.iter().zip(&log.told).filter(|it| *it.1).for_each(|it| told.push(it.0));
    Ok(Exactly { fpr: Some(fpr), hasher: seeding.hasher() }.build_from(
        key_type,
        |all| all.add_list(&workload.members),
        |sieve| sieve.exclude_list(&told, |index| index.to_string()).map_err(Error::from),
    )?)
}

/// The point of a filter that was told the log's first half.
pub fn trained(workload: &Workload, log: &Log, target: Target, seeding: Seeding) -> Point {
    let asked = Row::asking(ExactDesign::NAME, workload.members.len() as u64, target);
    let mut point = measure_trained(workload, log, target, seeding)
        .unwrap_or_else(|reason| asked.skipped(reason).into());
    point.row.trained = Some(true);
    point
}

fn measure_trained(
    workload: &Workload,
    log: &Log,
    target: Target,
    seeding: Seeding,
) -> Result<Point> {
    let keys = workload.members.len() as u64;
    let plan = Plan::new(&Choice::from(catalog::find(ExactDesign::NAME)?), keys, target);
    let Row { predicted_fpr, target_bits_per_key: budget, .. } = plan.row;
    let mut fpr = predicted_fpr.context(plan.row.skipped_reason.clone())?;
    let filter = loop {
        let filter = train(workload, log, fpr, seeding)?;
        if budget.is_none_or(|bits| filter.bits() as f64 <= bits * keys as f64) {
            break filter;
        }
        fpr *= 2.0;
        anyhow::ensure!(fpr < 0.6, "the log's misses do not fit in that memory");
    };
    let hasher = filter.label().hasher;
    let passing =
        |list: &KeyList| list.hashes(&hasher).filter(|&it| filter.contains_hash(it)).count() as u64;
    let (prediction, rate) = (filter.design().predict(keys), filter.implied_fpr());
    let evidence = Evidence {
        keys,
        prediction: Some(prediction),
        implied: Sample::of(&[rate]),
        probes: log.told.iter().filter(|&&told| !told).count() as u64,
        false_positives: passing(&workload.strangers),
        false_negatives: keys - passing(&workload.members),
    };
    let row = Row {
        design: filter.design().to_string(),
        predicted_fpr: Some(prediction.fpr),
        keys: workload.source.into(),
        hash: seeding.hash.name().into(),
        seed: Some(seeding.seed),
        ..plan.row
    };
    let mut point = Point::new(row, evidence);
    let wire_bytes = bloomlab::format::Contents::of(&*filter).wire_bytes();
    point.row.set_size(filter.bits() as f64, Some(8.0 * wire_bytes as f64));
    Demand::of(log, true).price(&mut point.row, (rate, 0.0), &[rate], seeding.seed);
    Ok(point)
}
