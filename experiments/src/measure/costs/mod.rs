//! What a variant's errors cost in a workload's own terms.

mod blocklist;
mod database;
mod replay;
mod sync;

use anyhow::Result;
use bloomlab::catalog::AnyDesign;
use bloomlab::ribbon::ExactDesign;
use bloomlab::{Ability, Design};
use rayon::prelude::*;

use super::compare::Hashed;
use super::stats::{Sample, middle_nine_tenths};
use super::{Choice, Plan, Point, Progress, Row, Seeding, Target, counts_freely};
use crate::input::scenario::{Field, Scenario};
use crate::input::trace::{Action, Trace};
use database::Store;
use replay::Replay;

/// A flow is a heavy hitter from this share of all packets.
const HEAVY_SHARE: f64 = 2e-5;
/// A digest that cannot remove is rebuilt whenever this share of the cache has been replaced.
const REBUILD_SHARE: f64 = 0.05;
/// The decoys that are tried over all the seeds, if the lookups are fewer.
const DECOYS: u64 = 1_000_000;

#[derive(Default)]
struct Costs {
    first: f64,
    /// A steadier estimate of the first's mean over seeds, if there is one.
    expected: Option<f64>,
    second: Option<f64>,
    stale_answers: Option<u64>,
    false_negatives: u64,
}

impl Costs {
    /// Writes the costs under each seed to a point.
    fn summarise(seeds: &[Self], point: &mut Point) {
        let sample = |cost: fn(&Self) -> Option<f64>| {
            seeds.iter().map(cost).collect::<Option<Vec<f64>>>().map(|all| Sample::of(&all))
        };
        point.add_false_negatives(seeds.iter().map(|it| it.false_negatives).sum());
        let (row, first) = (&mut point.row, sample(|it| it.expected.or(Some(it.first))));
        (row.cost, row.cost_error) = first.map(|it| (it.mean, it.standard_error())).unzip();
        (row.cost_low, row.cost_high) =
            Some(middle_nine_tenths(seeds.iter().map(|it| it.first).collect())).unzip();
        row.cost_trials = Some(seeds.len() as u64);
        row.second_cost = sample(|it| it.second).map(|it| it.mean);
        row.stale_answers =
            sample(|it| Some(it.stale_answers? as f64)).map(|it| it.mean.round() as u64);
    }
}

/// The names of a field's two costs.
fn units(field: Option<Field>) -> [&'static str; 2] {
    match field {
        None => ["false positives", ""],
        Some(Field::Cache) => ["wasted fetches in 1,000 lookups", ""],
        Some(Field::Database) => ["wasted disk reads a lookup", "with the memory shared best"],
        Some(Field::Dedup) => ["new pages wrongly dropped", ""],
        Some(Field::Spellcheck) => ["typos accepted in 1,000", ""],
        Some(Field::Blocklist) => ["bytes to download", "false alarms in 1M checks"],
        Some(Field::Traffic) => ["mean count error, in percent", "heavy hitters wrongly reported"],
        Some(Field::Sync) => ["bytes sent", "rounds"],
        Some(Field::Stream) => ["new events wrongly dropped", "retries dropped after their window"],
    }
}

/// The usual measurements of each variant on the set at its largest, and its costs over the trace
/// under so many seeds.
pub fn compare(
    scenario: &Scenario,
    hashed: &Hashed,
    choices: &[Choice],
    target: Target,
    trials: Option<u64>,
    progress: &dyn Progress,
) -> Vec<Point> {
    let (keys, seeding) = (hashed.members.len() as u64, hashed.seeding);
    // The least and the most of 19 seeds hold nine in ten.
    let trials = trials.unwrap_or((1_000_000 / scenario.trace.steps.len() as u64).clamp(19, 199));
    let misses = scenario.trace.count_of(&[Action::AskStranger]) as u64;
    let decoys = DECOYS.div_ceil(trials.saturating_mul(misses).max(1));
    let copies = Vec::from_iter(scenario.trace.counts_at_peak().into_iter().filter(|&it| it > 0));
    let plan = |choice: &Choice| match scenario.field {
        Some(Field::Traffic) => Plan::counting(choice, &copies, target),
        // A window has room for the repeats, but its model is of distinct keys.
        Some(Field::Stream) => Plan { counts: false, ..Plan::counting(choice, &copies, target) },
        _ => Plan::new(choice, keys, target),
    };
    let mut plans = Vec::from_iter(choices.iter().map(plan));
    let mut costs = Vec::from_iter(choices.iter().map(|_| Vec::new()));
    let store = |choice| {
        (scenario.field == Some(Field::Database)).then(|| Store::new(scenario, choice, target))
    };
    let stores: Vec<_> = choices.par_iter().map(store).collect();
    progress.begin(trials);
    for seeding in (0..trials).map(|trial| seeding.nth(trial)) {
        let hashes: Vec<u64> = scenario.trace.keys.hashes(&seeding.hasher()).collect();
        (choices, &stores, &mut plans, &mut costs).into_par_iter().for_each(
            |(choice, store, plan, seeds)| {
                let Some(design) = &plan.design else { return };
                match under_seed(
                    scenario,
                    (&hashes, decoys),
                    (choice, &**design, store.as_ref()),
                    (keys, target),
                    seeding,
                ) {
                    Ok(costs) => seeds.push(costs),
                    Err(reason) => {
                        (plan.design, plan.row) = (None, plan.row.clone().skipped(reason));
                        seeds.clear();
                    }
                }
            },
        );
        progress.advance(1);
    }
    let sent = |(choice, seeds): (_, &Vec<Costs>)| Some((choice, seeds.first()?.first));
    let cheapest = choices.iter().zip(&costs).filter_map(sent).min_by(|a, b| a.1.total_cmp(&b.1));
    costs.push(vec![of_exact_set(scenario)]);
    let mut points = hashed.race(plans, Some(Row::asking(Row::EXACT, keys, target)), progress);
    if let (Some(Field::Sync), Some((rival, _))) = (scenario.field, cheapest) {
        let row = points[points.len() - 1].row.clone();
        let row = Row {
            keys: row.keys,
            hash: row.hash,
            seed: row.seed,
            ..Row::asking(Row::SKETCH, keys, target)
        };
        let (row, sketched) = match sync::by_sketch(&scenario.trace, rival, target, trials, seeding)
        {
            Ok((sketched, break_even_share)) => {
                let false_negatives = Some(sketched.iter().map(|it| it.false_negatives).sum());
                (Row { break_even_share, false_negatives, ..row }, sketched)
            }
            Err(reason) => (row.skipped(reason), Vec::new()),
        };
        points.push(row.into());
        costs.push(sketched);
    }
    for (point, costs) in points.iter_mut().zip(costs) {
        point.row.workload = scenario.name().into();
        if !point.row.is_skipped() {
            Costs::summarise(&costs, point);
            let row = &mut point.row;
            [row.cost_unit, row.second_cost_unit] = units(scenario.field).map(String::from);
        }
    }
    points
}

fn under_seed(
    scenario: &Scenario,
    (hashes, decoys): (&[u64], u64),
    (choice, design, store): (&Choice, &dyn AnyDesign, Option<&Result<Store>>),
    (keys, target): (u64, Target),
    seeding: Seeding,
) -> Result<Costs> {
    let (trace, abilities) = (&scenario.trace, choice.entry.abilities());
    // A cache rebuilds what cannot remove, and a size fixed by hand is the user's guess at a crawl.
    let excused = |need| {
        scenario.field == Some(Field::Cache) || need == Ability::Grow && choice.is_size_fixed()
    };
    if let Some(need) = abilities.lacking(scenario.needs).iter().find(|&need| !excused(need)) {
        anyhow::bail!("it lacks the ability `{need}`, which this workload needs");
    }
    anyhow::ensure!(
        design.window().is_none() || scenario.needs.has(Ability::Expire),
        "it forgets keys, which this workload needs kept"
    );
    if let Some(store) = store {
        return store.as_ref().map_err(|cause| anyhow::anyhow!("{cause}"))?.costs(trace, hashes);
    }
    match scenario.field {
        Some(Field::Blocklist) if choice.entry.name() == ExactDesign::NAME => {
            return blocklist::costs(trace, design, seeding);
        }
        Some(Field::Sync) => return sync::costs(trace, choice, target, seeding),
        _ => {}
    }
    let rebuilds = scenario.field == Some(Field::Cache) && !abilities.has(Ability::Remove);
    let rebuild_every = rebuilds.then_some((keys as f64 * REBUILD_SHARE).ceil() as u64);
    let counts = counts_freely(&choice.entry)
        || matches!(scenario.field, Some(Field::Traffic | Field::Stream));
    let outcome = Replay { trace, hashes, design, counts, rebuild_every, decoys }.run()?;

    let [hits, misses] =
        [Action::AskMember, Action::AskStranger].map(|action| trace.count_of(&[action]) as f64);
    let at = |passed: f64| match (scenario.field, outcome.filter.as_count()) {
        (Some(Field::Cache), _) => {
            (1e3 * (passed + outcome.stale_hits as f64) / (hits + misses), None)
        }
        (Some(Field::Spellcheck), _) => (1e3 * passed / misses.max(1.0), None),
        (Some(Field::Blocklist), _) => {
            (download_bytes(&*outcome.filter), Some(1e6 * passed / (hits + misses)))
        }
        (Some(Field::Traffic), Some(counter)) => {
            let heavy = (HEAVY_SHARE * trace.steps.len() as f64).max(5.0) as u64;
            let pairs = || {
                hashes
                    .iter()
                    .zip(&trace.counts)
                    .map(|(&hash, &truth)| (counter.count_hash(hash), truth))
            };
            let error: f64 =
                pairs().map(|(estimate, truth)| estimate as f64 / truth as f64 - 1.0).sum();
            (
                100.0 * error / keys as f64,
                Some(
                    pairs().filter(|&(estimate, truth)| estimate >= heavy && truth < heavy).count()
                        as f64,
                ),
            )
        }
        (Some(Field::Stream), _) => (passed, Some(outcome.stale_hits as f64)),
        _ => (passed, None),
    };
    let (first, _) = at(outcome.false_positives as f64);
    let (expected, second) = at(outcome.expected_false_positives);
    let stale_answers =
        (scenario.field == Some(Field::Cache)).then_some(outcome.stale_hits + outcome.stale_misses);
    Ok(Costs {
        first,
        expected: Some(expected),
        second,
        stale_answers,
        false_negatives: outcome.false_negatives,
    })
}

/// The size of a filter's file. One with no byte form would be sent as it lies in memory.
fn download_bytes(filter: &dyn bloomlab::catalog::AnyFilter) -> f64 {
    filter.contents().map_or(filter.bits() / 8, |contents| contents.saved_bytes()) as f64
}

/// The bytes to send some keys, with one more to end each.
fn key_bytes(trace: &Trace, keys: impl Iterator<Item = usize>) -> f64 {
    keys.map(|key| trace.keys.get(key).len() + 1).sum::<usize>() as f64
}

fn of_exact_set(scenario: &Scenario) -> Costs {
    let trace = &scenario.trace;
    let (first, second) = match scenario.field {
        Some(Field::Blocklist) => (key_bytes(trace, 0..trace.opening()), Some(0.0)),
        Some(Field::Sync) => (sync::bytes_of_all_keys(trace), Some(1.0)),
        Some(Field::Traffic | Field::Stream | Field::Database) => (0.0, Some(0.0)),
        _ => (0.0, None),
    };
    Costs { first, second, ..Costs::default() }
}
