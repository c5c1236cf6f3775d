//! The table of timings from which the advisor estimates those of any design.

use std::sync::Arc;

use anyhow::Result;
use bloomlab::catalog::{AnyDesign, Choice, Entry};
use bloomlab::{Abilities, Ability, Request};
use bloomlab_advisor::{Needs, Repeats, Timed, Times, shortlist};
use serde::Serialize;

use super::stopwatch::{OwnKeys, Track};
use crate::measure::{Progress, Seeding};

const KILOBYTE: u64 = 8 << 10;
const SHAPE_BITS: u64 = 128 * KILOBYTE;
const SIZES: [u64; 9] = [8, 32, 128, 384, 1 << 10, 5 << 9, 6 << 10, 24 << 10, 96 << 10];
/// Other work on the machine only ever adds time, so each design takes its best of several passes.
const PASSES: usize = 3;

#[derive(Serialize)]
pub struct Line {
    #[serde(flatten)]
    timed: Timed,
    #[serde(flatten)]
    times: Times,
}

struct Case<'a> {
    entry: &'a Entry,
    design: Arc<dyn AnyDesign>,
    keys: u64,
    is_size: bool,
}

/// Each design that a search might offer, at every rate where its shape or its fill is new.
fn shapes(entry: &Entry) -> Vec<Case<'_>> {
    let has_fingerprints =
        ["fingerprint", "remainder"].iter().any(|it| entry.parameters().contains(it));
    let strictnesses =
        if has_fingerprints { Vec::from_iter(2..=40) } else { vec![2, 4, 7, 10, 14, 20, 27, 40] };
    let at = |strictness: i32| {
        let abilities = entry.abilities().iter().filter(|&it| it == Ability::Expire).collect();
        let needs = Needs { abilities, ..Needs::smallest(100_000, 0.5f64.powi(strictness)) };
        let candidates = shortlist(&Choice::from(entry), &needs, &Repeats::default());
        candidates.into_iter().flatten().filter_map(move |candidate| {
            let keys = needs.capacity * SHAPE_BITS / candidate.bits;
            Some(Case {
                entry,
                design: candidate.at_scale(keys.max(1)).ok()?,
                keys: keys.max(1),
                is_size: false,
            })
        })
    };
    let mut cases = Vec::<Case>::new();
    for case in strictnesses.into_iter().flat_map(at) {
        if cases
            .iter()
            .all(|known| (known.design.spec(), known.keys) != (case.design.spec(), case.keys))
        {
            cases.push(case);
        }
    }
    cases
}

fn sizes(entry: &Entry) -> Result<Vec<Case<'_>>> {
    let sized = |keys| entry.sized(&bloomlab::Spec::new(entry.name()), Request::fpr(keys, 0.001)?);
    let bits_per_key = sized(1_000_000)?.bits(1_000_000) as f64 / 1e6;
    let case = |kilobytes: u64| {
        let keys = ((kilobytes * KILOBYTE) as f64 / bits_per_key) as u64;
        Ok(Case { entry, design: sized(keys)?.into(), keys, is_size: true })
    };
    SIZES.into_iter().map(case).collect()
}

fn time(case: &Case, track: &Track) -> Result<Times> {
    let with = |needs| -> Result<Times> {
        let mut runner = track.start(&*case.design, case.keys, needs)?;
        track.race([&mut runner], if case.is_size { 7 } else { 3 });
        Ok(runner.times())
    };
    let times = with(case.entry.abilities())?;
    let build_ns =
        if times.build_ns.is_none() { with(Abilities::NONE)?.build_ns } else { times.build_ns };
    Ok(Times { build_ns, ..times })
}

/// Times many shapes of each variant at one size, and one shape at many sizes.
pub fn measure(entries: &[Entry], seeding: Seeding, progress: &dyn Progress) -> Result<Vec<Line>> {
    let mut cases = Vec::new();
    for entry in entries {
        cases.extend(shapes(entry).into_iter().chain(sizes(entry)?));
    }
    let track =
        Track::new(cases.iter().map(|it| it.keys).max().unwrap_or(0), &OwnKeys::default(), seeding);
    progress.begin((PASSES * cases.len()) as u64);
    let mut best: Vec<Option<Times>> = vec![None; cases.len()];
    for _ in 0..PASSES {
        for (case, best) in cases.iter().zip(&mut best) {
            progress.working_on(case.entry.name());
            let times = time(case, &track)?;
            *best = Some(times.zip(best.unwrap_or(times), f64::min));
            progress.advance(1);
        }
    }
    let rounded = |value: f64| crate::text::significant(value, 3).parse().unwrap_or(value);
    let line = |(case, times): (&Case, Times)| Line {
        timed: Timed {
            design: case.design.spec().to_string(),
            bits: case.design.bits(case.keys),
            strictness: rounded(case.design.predict(case.keys).map_or(0.0, |it| -it.fpr.log2())),
            is_size: case.is_size,
        },
        times: times.zip(times, |time, _| rounded(time)),
    };
    Ok(cases.iter().zip(best.into_iter().flatten()).map(line).collect())
}
