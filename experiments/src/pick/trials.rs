//! Trying the advisor's answer on this machine, in a time that does not grow with the keys.

use std::collections::btree_map::{BTreeMap, Entry};

use anyhow::{Result, bail, ensure};
use bloomlab::Ability;
use bloomlab_advisor::{Answer, Candidate, Needs, Times, Timings};

use super::stopwatch::{OwnKeys, Runner, Track};
use crate::measure::{FALSE_ALARM_RATE, Plan, Progress, Row, Seeding, Trials, Verdict, settle};
use crate::text;

const CONTENDERS: usize = 10;
const ROUNDS: usize = 7;
/// The time for building them all, on the machine of the committed timings.
const BUILDING_NS: f64 = 8e8;
const MOST_KEYS: u64 = 16_000_000;
const MOST_TABLE_BITS: u64 = 40_000_000 * 8;
/// Timings on fewer keys are mostly of the clock.
const LEAST_KEYS: u64 = 1_000;
/// Rates are measured on filters of at most this many keys.
const MOST_SAMPLED_KEYS: u64 = 100_000;

/// What was measured, by design.
#[derive(Default)]
pub struct Tried {
    /// The keys in the table that was timed.
    pub timed_keys: BTreeMap<String, u64>,
    pub rates: BTreeMap<String, Row>,
}

fn name(candidate: &Candidate) -> String {
    candidate.design.spec().to_string()
}

/// Times the contenders and ranks again. A design that fails when built, or departs from its model, is
/// dropped.
pub fn try_out(
    answer: &mut Answer,
    own: &OwnKeys,
    seeding: Seeding,
    progress: &dyn Progress,
) -> Result<Tried> {
    let mut tried = Tried::default();
    let mut failed = race(answer, own, seeding, &mut tried, progress);
    loop {
        for (design, reason) in failed.drain(..) {
            let place = answer.candidates.iter().position(|it| name(it) == design);
            let setting = place.map(|place| answer.candidates.remove(place).setting);
            answer
                .dropped
                .extend(setting.map(|it| (it, format!("failed when built: {reason}").into())));
        }
        if answer.candidates.is_empty() {
            let reasons = answer.dropped.iter().map(|(it, reason)| {
                format!("{} {}", it.entry.name(), crate::flags::worded(reason))
            });
            bail!("nothing fits. {}", Vec::from_iter(reasons).join("; "));
        }
        answer.rank();
        for candidate in
            [0, answer.smallest(), answer.fastest()].map(|place| &answer.candidates[place])
        {
            if let Entry::Vacant(unmeasured) = tried.rates.entry(name(candidate)) {
                match measure_rate(candidate, &answer.needs, seeding) {
                    Ok(row) => _ = unmeasured.insert(row),
                    Err(reason) => failed.push((name(candidate), reason)),
                }
            }
        }
        if failed.is_empty() {
            return Ok(tried);
        }
    }
}

/// The keys to time a candidate on: its own, if it can be built in its share of the time.
fn affordable_keys(candidate: &Candidate, needs: &Needs, share_ns: f64) -> u64 {
    let Times { build_ns, insert_ns, .. } = candidate.times;
    let each_ns = if needs.has(Ability::Insert) { insert_ns } else { build_ns }.unwrap_or(100.0);
    let fitting = candidate.load as f64 * MOST_TABLE_BITS as f64 / candidate.bits as f64;
    candidate.load.clamp(LEAST_KEYS, MOST_KEYS).min((share_ns / each_ns).min(fitting).ceil() as u64)
}

fn race(
    answer: &mut Answer,
    own: &OwnKeys,
    seeding: Seeding,
    tried: &mut Tried,
    progress: &dyn Progress,
) -> Vec<(String, anyhow::Error)> {
    let (needs, timings) = (answer.needs.clone(), Timings::committed());
    let mut places = answer.contenders(CONTENDERS);
    let untimed = |&place: &usize| {
        !timings.knows(answer.candidates[place].variant()) && !places.contains(&place)
    };
    places.extend(Vec::from_iter((0..answer.candidates.len()).filter(untimed).take(CONTENDERS)));
    let keys_of = |place: usize| {
        affordable_keys(&answer.candidates[place], &needs, BUILDING_NS / places.len() as f64)
    };
    let track = Track::new(places.iter().copied().map(keys_of).max().unwrap_or(0), own, seeding);

    progress.begin(places.len() as u64);
    let (mut runners, mut failed) = (Vec::<(usize, Times, Runner)>::new(), Vec::new());
    for &place in &places {
        let (candidate, keys) = (&answer.candidates[place], keys_of(place));
        progress.working_on(candidate.variant());
        let start = || -> Result<_> {
            let design = candidate.at_scale(keys)?;
            Ok((
                place,
                timings.estimate(&*design, keys),
                track.start(&*design, keys, needs.abilities)?,
            ))
        };
        match start() {
            Ok(runner) => runners.push(runner),
            Err(reason) if keys == candidate.load => failed.push((name(candidate), reason)),
            // Only its like at another size has failed, so it keeps its estimated times.
            Err(_) => {}
        }
        progress.advance(1);
    }
    track.race(runners.iter_mut().map(|it| &mut it.2), ROUNDS);

    let slowing = |(_, expected, runner): &(usize, Times, Runner)| {
        needs.time_ns(&runner.times()) / needs.time_ns(expected)
    };
    let mut slowings = Vec::from_iter(runners.iter().map(slowing).filter(|it| it.is_finite()));
    slowings.sort_by(f64::total_cmp);
    let usual = slowings.get(slowings.len() / 2).copied().unwrap_or(1.0);
    for (place, candidate) in answer.candidates.iter_mut().enumerate() {
        let Some((_, expected, runner)) = runners.iter().find(|it| it.0 == place) else {
            candidate.times = candidate.times.zip(candidate.times, |time, _| usual * time);
            continue;
        };
        tried.timed_keys.insert(name(candidate), runner.keys as u64);
        if runner.keys as u64 != candidate.load {
            candidate.times = runner.times().scaled(*expected, candidate.times);
            continue;
        }
        candidate.times = runner.times();
        // A static filter's size varies a little with its keys, and these were the user's own.
        if own.hashes.len() == runner.keys && !candidate.setting.entry.keeps_copies() {
            candidate.bits = runner.filter.bits();
        }
    }
    failed
}

fn measure_rate(candidate: &Candidate, needs: &Needs, seeding: Seeding) -> Result<Row> {
    let keys = candidate.load.min(MOST_SAMPLED_KEYS);
    let (design, keys) = match candidate.at_scale(keys) {
        Ok(design) => (design, keys),
        Err(_) => return Ok(Row::default()),
    };
    let count = (MOST_SAMPLED_KEYS / keys).clamp(2, 10_000);
    let trials = Trials {
        count: Some(count),
        probes: Some(1_000_000 / count),
        turnover: needs.has(Ability::Remove),
        ..Trials::new(seeding)
    };
    let plan = Plan::of_design(&candidate.setting.entry, design, keys);
    let row = settle(vec![trials.measure(plan, &())], FALSE_ALARM_RATE / 10.0).remove(0);
    ensure!(!row.is_skipped(), "{}", row.skipped_reason);
    let implied = text::rate(row.implied_fpr.unwrap_or(1.0));
    ensure!(row.verdict != Some(Verdict::Differs), "its rate, {implied}, differs from its model's");
    Ok(row)
}
