//! How near `pick --optimize speed` comes to the fastest design that an exhaustive timing finds.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};
use bloomlab::Ability::{Count, Grow, Insert, Merge, Remove};
use bloomlab::catalog::{AnyDesign, Choice};
use bloomlab::{Ability, Request, Spec};
use bloomlab_advisor::{Aim, Answer, Needs, Repeats, Timings, Wishes};
use serde::{Deserialize, Serialize};

use super::stopwatch::{OwnKeys, Track};
use super::try_out;
use crate::flags::refusal;
use crate::measure::{Progress, Seeding};

/// Keys, rate, needs, and the most bits a key.
type Case = (u64, f64, &'static [Ability], Option<u64>);

const CASES: [Case; 12] = [
    (10_000, 0.01, &[], None),
    (100_000, 1e-4, &[Insert], Some(22)),
    (100_000, 0.01, &[Remove], None),
    (100_000, 0.01, &[Count], None),
    (300_000, 1e-3, &[Remove, Merge], None),
    (1_000_000, 1e-6, &[], Some(26)),
    (1_000_000, 1e-3, &[Remove], None),
    (1_000_000, 1e-8, &[Insert], None),
    (1_000_000, 0.01, &[Grow], None),
    (3_000_000, 0.01, &[], Some(10)),
    (10_000_000, 0.01, &[Remove], Some(20)),
    (10_000_000, 1e-3, &[Insert], Some(20)),
];
const FINALISTS: usize = 8;
const ROUNDS: usize = 31;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Audit {
    pub n: u64,
    pub target_fpr: f64,
    pub needs: String,
    pub max_bits_per_key: Option<u64>,
    pub designs: usize,
    pub best: String,
    pub best_ns: f64,
    pub pick: String,
    pub pick_ns: f64,
    pub instant: String,
    pub instant_ns: f64,
    pub answer_ns: f64,
}

/// Every value of every parameter that shapes a key's work, at the rate asked and at stricter ones.
fn every_design(choices: &[Choice], needs: &Needs) -> Vec<Arc<dyn AnyDesign>> {
    let (keys, fpr) = (needs.capacity, needs.fpr.unwrap_or(0.01));
    let most_bits = needs.max_bits.unwrap_or(128 * keys);
    let mut designs = Vec::<Arc<dyn AnyDesign>>::new();
    let serves =
        |it: &&Choice| it.entry.abilities().meet(needs.abilities) && !it.entry.has_rough_counts();
    for Choice { entry, spec } in choices.iter().filter(serves) {
        let mut specs = vec![spec.clone()];
        for &name in &entry.parameters()[1..] {
            let values: &[u32] = match name {
                "k" => &[1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16],
                "fingerprint" | "remainder" => &[8, 12, 16, 24, 32],
                "slots" | "width" | "arity" => &[3, 4, 8],
                _ => &[],
            };
            let values = || values.iter().chain((name == "slots").then_some(&2));
            let pinned =
                |spec: &Spec| Vec::from_iter(values().map(|value| spec.clone().with(name, value)));
            specs.extend(Vec::from_iter(specs.iter().flat_map(pinned)));
        }
        let requests =
            [1.0, 0.1, 0.01].into_iter().flat_map(|share| Request::fpr(keys, fpr * share));
        for design in requests.flat_map(|request| {
            Vec::from_iter(specs.iter().flat_map(|spec| entry.sized(spec, request)))
        }) {
            if design.most_bits(keys) <= most_bits
                && designs.iter().all(|known| known.spec() != design.spec())
            {
                designs.push(design.into());
            }
        }
    }
    designs
}

fn audit(
    &(keys, fpr, abilities, bits): &Case,
    choices: &[Choice],
    seeding: Seeding,
) -> Result<Audit> {
    let wishes = Wishes {
        keys,
        fpr: Some(fpr),
        abilities: abilities.iter().copied().collect(),
        max_bytes: bits.map(|bits| bits * keys / 8),
        aim: Some(Aim::Speed),
        ..Wishes::default()
    };
    let entries = Vec::from_iter(choices.iter().map(|it| it.entry.clone()));
    let (needs, start) = (wishes.needs(&entries).map_err(refusal)?, Instant::now());
    // Each key comes once, as `--keys` would find.
    let repeats = Repeats::of(&[(0, 1)], keys);
    let mut answer =
        Answer::new(&entries, &wishes, &repeats, Timings::committed()).map_err(refusal)?;
    let instant = answer.pick().design.clone();
    try_out(&mut answer, &OwnKeys::default(), seeding, &())?;
    let answer_ns = start.elapsed().as_nanos() as f64;

    let track = Track::new(keys, &OwnKeys::default(), seeding);
    let timed = |designs: &[Arc<dyn AnyDesign>], rounds| -> Result<Vec<f64>> {
        let runners = designs.iter().map(|design| track.start(&**design, keys, needs.abilities));
        let mut runners = runners.collect::<Result<Vec<_>>>()?;
        track.race(&mut runners, rounds);
        Ok(runners.iter().map(|runner| needs.time_ns(&runner.times())).collect())
    };
    let all = every_design(choices, &needs);
    let mut heats = Vec::from_iter(
        all.iter().flat_map(|it| Some((timed(std::slice::from_ref(it), 3).ok()?[0], it.clone()))),
    );
    heats.sort_by(|a, b| a.0.total_cmp(&b.0));
    // The least of many noisy times is too low, so the leaders and our answers are timed afresh.
    let mut finalists = vec![answer.pick().design.clone(), instant];
    finalists.extend(heats.into_iter().take(FINALISTS).map(|heat| heat.1));
    let times = timed(&finalists, ROUNDS)?;
    let best =
        (0..times.len()).min_by(|&a, &b| times[a].total_cmp(&times[b])).context("no design")?;
    let name = |place: usize| finalists[place].spec().to_string();
    Ok(Audit {
        n: keys,
        target_fpr: fpr,
        needs: needs.abilities.to_string(),
        max_bits_per_key: bits,
        designs: all.len(),
        best: name(best),
        best_ns: times[best],
        pick: name(0),
        pick_ns: times[0],
        instant: name(1),
        instant_ns: times[1],
        answer_ns,
    })
}

pub fn measure(
    choices: &[Choice],
    seeding: Seeding,
    progress: &dyn Progress,
) -> Result<Vec<Audit>> {
    progress.begin(CASES.len() as u64);
    CASES
        .iter()
        .map(|case| audit(case, choices, seeding).inspect(|_| progress.advance(1)))
        .collect()
}
