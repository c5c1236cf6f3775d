//! Every variant on one workload.
//!
//! In each round every contender builds its filter, queries it and drops it. Drift in the machine's
//! speed so falls on all alike, and only one filter is in memory at a time.

use anyhow::Result;
use bloomlab::catalog::AnyDesign;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::log::{self, Demand};
use super::stats::Sample;
use super::timing::{self, LEAST_KEYS_TIMED, Times, Timings};
use super::trials::passing;
use super::verdict::Evidence;
use super::{Choice, Contender, Plan, Point, Progress, Row, Seeding, Target, exact};
use crate::input::{Workload, generator};
use crate::machine;

/// A workload, hashed once for all contenders.
pub struct Hashed<'a> {
    pub workload: &'a Workload,
    pub seeding: Seeding,
    pub members: Vec<u64>,
    /// The members with their repeats, if there are any.
    stream: Option<Vec<u64>>,
    pub strangers: Vec<u64>,
    /// The places of the members to look up: distinct, in an order unrelated to the build's.
    pub sample: Vec<u32>,
    pub hits: Vec<u64>,
}

impl<'a> Hashed<'a> {
    pub fn new(workload: &'a Workload, seeding: Seeding) -> Self {
        let hasher = seeding.hasher();
        let members: Vec<u64> = workload.members.hashes(&hasher).collect();
        let hashes_at =
            |places: &Vec<u32>| places.iter().map(|&place| members[place as usize]).collect();
        let mut places: Vec<u32> = (0..members.len() as u32).collect();
        let sample = places
            .partial_shuffle(&mut generator(seeding.seed, "hits"), Workload::QUERIES as usize)
            .0
            .to_vec();
        Self {
            workload,
            seeding,
            stream: workload.stream.as_ref().map(hashes_at),
            strangers: workload.strangers.hashes(&hasher).collect(),
            hits: hashes_at(&sample),
            sample,
            members,
        }
    }

    /// The strangers that are timed.
    pub fn misses(&self) -> &[u64] {
        &self.strangers[..self.strangers.len().min(Workload::QUERIES as usize)]
    }

    /// The choices, the contenders and an exact set, with their costs if the queries are a log.
    pub fn compare(
        &self,
        (choices, contenders): (&[Choice], &[Contender]),
        target: Target,
        trials: Option<u64>,
        progress: &dyn Progress,
    ) -> Vec<Point> {
        let (workload, seeding, keys) = (self.workload, self.seeding, self.members.len() as u64);
        let plans = Vec::from_iter(choices.iter().map(|choice| Plan::new(choice, keys, target)));
        let mut points =
            self.race(plans.clone(), Some(Row::asking(Row::EXACT, keys, target)), progress);
        let theirs = contenders.iter().map(|it| it.race(workload, target, seeding.seed, progress));
        points.splice(plans.len()..plans.len(), theirs);
        let Some(log) = &workload.log else { return points };
        let (demand, trials) =
            (Demand::of(log, false), trials.unwrap_or((1_000_000 / keys).clamp(4, 200)));
        points.par_iter_mut().enumerate().for_each(|(index, point)| {
            match plans.get(index).and_then(|plan| plan.design.as_deref()) {
                Some(design) if !point.row.is_skipped() => {
                    if let Err(reason) =
                        demand.price_design(&mut point.row, design, trials, seeding)
                    {
                        *point = point.row.clone().skipped(reason).into();
                    }
                }
                _ => demand.price_probed(&mut point.row, seeding.seed),
            }
        });
        points.push(log::trained(workload, log, target, seeding));
        points
    }

    /// Runs the plans against each other, and against an exact set if its row is given.
    pub fn race(
        &self,
        plans: Vec<Plan>,
        reference: Option<Row>,
        progress: &dyn Progress,
    ) -> Vec<Point> {
        let mut entrants: Vec<_> = plans
            .into_iter()
            .map(|plan| (Point::from(plan.row.clone()), plan, Timings::default()))
            .collect();
        let mut reference = reference.map(|row| (row, Timings::default()));
        let mut hashing = Times::default();
        let (rounds, _) = timing::rounds(self.members.len());
        progress.begin((rounds * entrants.len()) as u64);
        for _ in 0..rounds {
            for (point, plan, timings) in &mut entrants {
                progress.working_on(&plan.row.variant);
                if let Some(design) = plan.design.clone()
                    && let Err(reason) = self.turn(&*design, plan, point, timings)
                {
                    (*point, plan.design, *timings) =
                        (plan.row.clone().skipped(reason).into(), None, Timings::default());
                }
                progress.advance(1);
            }
            if let Some((row, timings)) = &mut reference {
                exact::turn(self, row, timings);
            }
            hashing.record(self.time_hashing());
        }
        let filters = entrants.into_iter().map(|(point, _, timings)| (point, timings));
        let finish = |(mut point, timings): (Point, Timings)| {
            let row = &mut point.row;
            timings.write_to(row);
            row.hash_ns = hashing.median().filter(|_| !row.is_skipped());
            (row.keys, row.hash, row.seed) = (
                self.workload.source.into(),
                self.seeding.hash.name().into(),
                Some(self.seeding.seed),
            );
            point
        };
        filters.chain(reference.map(|(row, timings)| (row.into(), timings))).map(finish).collect()
    }

    fn time_hashing(&self) -> f64 {
        let (hasher, keys) = (self.seeding.hasher(), self.members.len().min(3 * LEAST_KEYS_TIMED));
        timing::repeated(keys, || {
            self.workload.members.hashes(&hasher).take(keys).fold(0, u64::wrapping_add)
        })
        .1
    }

    /// One round of one filter. The first also measures its size and rates.
    fn turn(
        &self,
        design: &dyn AnyDesign,
        plan: &Plan,
        point: &mut Point,
        timings: &mut Timings,
    ) -> Result<()> {
        let first = point.row.implied_fpr.is_none();
        if first {
            machine::ensure_memory(plan.build_bytes(), "building it")?;
        }
        let input = self.stream.as_ref().filter(|_| plan.counts).unwrap_or(&self.members);
        let (built, build) = timing::repeated(input.len(), || design.build(input));
        let mut filter = built?;
        timings.build.record(build);

        for (queries, batch, single) in [
            (&self.hits[..], &mut timings.hit, &mut timings.hit_single),
            (self.misses(), &mut timings.miss, &mut timings.miss_single),
        ] {
            let share = |timing| &queries[timing::share(queries.len(), timing)];
            let mut answers = vec![true; share(0).len()];
            for lap in 0..timing::rounds(self.members.len()).1 {
                batch.record(
                    timing::repeated(answers.len(), || {
                        filter.contains_hashes(share(2 * lap), &mut answers)
                    })
                    .1,
                );
                single.record(
                    timing::repeated(answers.len(), || {
                        filter.contains_one_by_one(share(2 * lap + 1), &mut answers)
                    })
                    .1,
                );
            }
        }
        if first {
            let keys = self.members.len() as u64;
            let passing = |all: &[u64]| {
                all.par_chunks(LEAST_KEYS_TIMED).map(|it| passing(&*filter, it)).sum::<u64>()
            };
            let evidence = Evidence {
                keys,
                prediction: design.predict(keys),
                implied: Sample::of(&[filter.implied_fpr()]),
                probes: self.strangers.len() as u64,
                false_positives: passing(&self.strangers),
                false_negatives: keys - passing(&self.members),
            };
            *point = Point::new(Row { fill: Some(filter.fill()), ..plan.row.clone() }, evidence);
            let wire_bits = filter.contents().map(|contents| 8.0 * contents.wire_bytes() as f64);
            point.row.set_size(filter.bits() as f64, wire_bits);
        }
        if let Some(remover) = filter.as_remove() {
            timings
                .remove
                .record(timing::per_key(self.hits.len(), || remover.remove_hashes(&self.hits)).1);
        }
        Ok(())
    }
}
