//! Two nodes each send a filter of their keys, and answer with the keys that the other's denies.
//!
//! A false positive hides a missing key, so they repeat under a new seed until their sets agree. With a
//! sketch, one node streams it, and the other answers with its news and the digests that it wants.

use anyhow::{Result, bail};
use bloomlab::sync::{Digests, SketchReader};
use bloomlab::{KeyHasher, KeyList};
use bloomlab_core::design::search::least;

use super::{Costs, download_bytes, key_bytes};
use crate::input::trace::Trace;
use crate::measure::{Choice, Seeding, Target, starting_small};

const MOST_ROUNDS: u32 = 100;

/// Which keys each node starts with: one has the first so many, and the other the last.
fn first_sets(trace: &Trace, each: usize) -> [Vec<bool>; 2] {
    let all = trace.keys.len();
    [0..each, all - each..all].map(|own| (0..all).map(|key| own.contains(&key)).collect())
}

fn members(set: &[bool]) -> impl Iterator<Item = usize> {
    (0..set.len()).filter(|&key| set[key])
}

/// The cost with no filter: one node sends everything, and the other answers with the difference.
pub fn bytes_of_all_keys(trace: &Trace) -> f64 {
    key_bytes(trace, 0..trace.keys.len())
}

pub fn costs(trace: &Trace, choice: &Choice, target: Target, seeding: Seeding) -> Result<Costs> {
    by_filters(trace, trace.opening(), choice, target, seeding)
}

/// The costs with a sketch under each seed, and the differences for each key held from which the rival sends less.
pub fn by_sketch(
    trace: &Trace,
    rival: &Choice,
    target: Target,
    trials: u64,
    seeding: Seeding,
) -> Result<(Vec<Costs>, Option<f64>)> {
    const STEPS: u64 = 200;
    // Each step takes as many more keys from each node, until they share none.
    let each_at =
        |step: u64| trace.keys.len() - (trace.keys.len() as u64 * step / (2 * STEPS)) as usize;
    let rival_wins = |step| {
        let sent = |costs: Result<Costs>| costs.map_or(f64::INFINITY, |it| it.first);
        sent(by_filters(trace, each_at(step), rival, target, seeding))
            < sent(sketching(trace, each_at(step), seeding))
    };
    let share = |each: usize| (2 * (trace.keys.len() - each)) as f64 / each as f64;
    Ok((
        (0..trials)
            .map(|trial| sketching(trace, trace.opening(), seeding.nth(trial)))
            .collect::<Result<_>>()?,
        least(1, STEPS, rival_wins).map(each_at).map(share),
    ))
}

fn sketching(trace: &Trace, each: usize, seeding: Seeding) -> Result<Costs> {
    let (sets, hasher, mut sketch) = (first_sets(trace, each), seeding.hasher(), Vec::new());
    let digests_of = |set| {
        let mut keys = KeyList::new(trace.keys.key_type());
        members(set).for_each(|key| keys.push(trace.keys.get(key)));
        let mut digests = Digests::new(hasher, keys.key_type());
        digests.add_list(&keys).map(|()| digests)
    };
    digests_of(&sets[0])?.write_sketch(None, &mut sketch)?;
    let difference = SketchReader::open(&sketch[..])?.diff(&mut digests_of(&sets[1])?)?;
    let is_found = |digest| {
        difference.they_lack(digest) || difference.only_theirs.binary_search(&digest).is_ok()
    };
    let found = Vec::from_iter(trace.keys.hashes(&hasher).map(is_found));
    let missed = (0..found.len()).filter(|&key| found[key] != (sets[0][key] != sets[1][key]));
    let asked_for = 8 * difference.only_theirs.len() as u64;
    Ok(Costs {
        first: (difference.bytes + asked_for) as f64 + key_bytes(trace, members(&found)),
        second: Some(1.0),
        false_negatives: missed.count() as u64,
        ..Costs::default()
    })
}

fn by_filters(
    trace: &Trace,
    each: usize,
    choice: &Choice,
    target: Target,
    seeding: Seeding,
) -> Result<Costs> {
    let (mut sets, mut costs) = (first_sets(trace, each), Costs::default());
    for round in 1..=MOST_ROUNDS {
        let hasher =
            KeyHasher::new(seeding.hash, u128::from(round) << 64 | u128::from(seeding.seed));
        let hashes: Vec<u64> = trace.keys.hashes(&hasher).collect();
        let before = sets.clone();
        for (ours, (own, theirs)) in
            sets.iter_mut().zip([(&before[0], &before[1]), (&before[1], &before[0])])
        {
            let held: Vec<u64> = members(own).map(|key| hashes[key]).collect();
            let filter = starting_small(choice, held.len() as u64)
                .design(held.len() as u64, target)?
                .build(&held)?;
            let news: Vec<usize> =
                members(theirs).filter(|&key| !filter.contains_hash(hashes[key])).collect();
            costs.first += download_bytes(&*filter) + key_bytes(trace, news.iter().copied());
            for key in news {
                costs.false_negatives += u64::from(std::mem::replace(&mut ours[key], true));
            }
        }
        if sets[0] == sets[1] {
            return Ok(Costs { second: Some(round.into()), ..costs });
        }
    }
    bail!("the sets still differ after {MOST_ROUNDS} rounds; ask for a lower rate")
}
