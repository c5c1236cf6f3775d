//! The trace of each field.

use std::collections::VecDeque;

use anyhow::Result;
use bloomlab::KeyType;
use rand::seq::SliceRandom;
use rand::{Rng, RngExt};
use rand_distr::Zipf;

use super::{Field, words};
use crate::input::trace::Trace;
use crate::input::{KeyList, KeySet, Pattern, generator, strangers};

/// Lookups, requests or packets for each key held.
const EVENTS_PER_KEY: u32 = 10;
const MOST_STRANGERS: u32 = 1_000_000;

pub fn trace(
    field: Field,
    keys: u32,
    own: Option<KeySet>,
    hit_rate: Option<f64>,
    seed: u64,
) -> Result<Trace> {
    let rng = &mut generator(seed, field.name());
    let generated = |pattern: Pattern, count: u32| Trace::new(pattern.keys(seed, 0..count.into()));
    let strangers = |members: usize| {
        (members as u32).saturating_mul(EVENTS_PER_KEY).clamp(10_000, MOST_STRANGERS)
    };
    Ok(match field {
        Field::Cache => cache(generated(Pattern::Url, 10 * keys), keys, rng)?,
        Field::Dedup => crawl(generated(Pattern::Url, keys), rng),
        Field::Traffic => packets(generated(Pattern::Random, keys), rng)?,
        Field::Stream => events(generated(Pattern::Url, EVENTS_PER_KEY * keys), keys as usize, rng),
        Field::Database => lookups(
            generated(Pattern::Random, keys + strangers(keys as usize)),
            keys,
            hit_rate.unwrap_or(0.1),
            rng,
        ),
        // A twentieth of what each node holds is news to the other.
        Field::Sync => lookups(generated(Pattern::Url, keys + keys.div_ceil(20)), keys, 0.95, rng),
        Field::Spellcheck => {
            let dictionary = own.map_or_else(|| words::dictionary(keys, rng), Ok)?;
            let typos = words::typos(&dictionary, strangers(dictionary.keys.len()) / 4, rng)?;
            lookups_among(dictionary.keys, &typos, 0.8, rng)
        }
        Field::Blocklist => {
            let listed = own.map_or_else(|| signatures(keys, rng), Ok)?;
            let innocent = strangers::derive(&listed, strangers(listed.keys.len()).into(), rng)?;
            lookups_among(listed.keys, &innocent, 0.001, rng)
        }
    })
}

fn signatures(count: u32, rng: &mut impl Rng) -> Result<KeySet> {
    let mut set = KeySet::new(KeyType::Hex);
    (0..count).try_for_each(|_| set.insert(&rng.random::<[u8; 32]>()).map(drop))?;
    Ok(set)
}

fn lookups_among(mut keys: KeyList, others: &KeyList, hit_rate: f64, rng: &mut impl Rng) -> Trace {
    let members = keys.len() as u32;
    others.iter().for_each(|key| keys.push(key));
    lookups(Trace::new(keys), members, hit_rate, rng)
}

/// Inserts the first `members` keys, and then queries each of the others once, with members between.
fn lookups(mut trace: Trace, members: u32, hit_rate: f64, rng: &mut impl Rng) -> Trace {
    (0..members).for_each(|key| trace.insert(key));
    for stranger in members..trace.keys.len() as u32 {
        while rng.random_bool(hit_rate) {
            trace.query(rng.random_range(0..members));
        }
        trace.query(stranger);
    }
    trace
}

/// The cache serves its own clients, and between their requests a peer consults its digest.
fn cache(mut trace: Trace, capacity: u32, rng: &mut impl Rng) -> Result<Trace> {
    let popularity = Zipf::new(trace.keys.len() as f64, 0.8)?;
    let mut request = || rng.sample(popularity) as u32 - 1;
    // Every use is queued, and only a key's latest one counts.
    let (mut uses, mut queued, mut held) = (VecDeque::new(), vec![0u32; trace.keys.len()], 0);
    let mut requests_left = EVENTS_PER_KEY * capacity;
    while requests_left > 0 {
        if held == capacity {
            trace.query(request());
            requests_left -= 1;
        }
        let key = request();
        while !trace.holds(key)
            && held == capacity
            && let Some(oldest) = uses.pop_front()
        {
            queued[oldest as usize] -= 1;
            if queued[oldest as usize] == 0 {
                trace.remove(oldest);
                held -= 1;
            }
        }
        if !trace.holds(key) {
            trace.insert(key);
            held += 1;
        }
        uses.push_back(key);
        queued[key as usize] += 1;
    }
    Ok(trace)
}

/// Each link is looked up, and two in three lead to a page already seen.
fn crawl(mut trace: Trace, rng: &mut impl Rng) -> Trace {
    for page in 0..trace.keys.len() as u32 {
        trace.query(page);
        trace.insert(page);
        while rng.random_bool(2.0 / 3.0) {
            trace.query(rng.random_range(0..=page));
        }
    }
    trace
}

/// One event in ten is a retry, of one that is at most two windows old.
fn events(mut trace: Trace, window: usize, rng: &mut impl Rng) -> Trace {
    let mut stream = Vec::<u32>::new();
    for fresh in 0..trace.keys.len() as u32 {
        let retried = stream.len().checked_sub(rng.random_range(1..=2 * window));
        let key = retried.filter(|_| rng.random_bool(0.1)).map_or(fresh, |earlier| stream[earlier]);
        trace.query(key);
        stream.len().checked_sub(window).inspect(|&oldest| trace.remove(stream[oldest]));
        trace.insert(key);
        stream.push(key);
    }
    trace
}

/// Every flow sends a packet, and a few send most of the rest.
fn packets(mut trace: Trace, rng: &mut impl Rng) -> Result<Trace> {
    let flows = trace.keys.len() as u32;
    let sizes = Zipf::new(flows.into(), 1.1)?;
    let mut stream: Vec<u32> = (0..flows)
        .chain((flows..EVENTS_PER_KEY * flows).map(|_| rng.sample(sizes) as u32 - 1))
        .collect();
    stream.shuffle(rng);
    stream.into_iter().for_each(|flow| trace.insert(flow));
    Ok(trace)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::trace::Action;

    #[test]
    fn the_cache_stays_full_and_keeps_what_is_popular() {
        let trace = trace(Field::Cache, 500, None, None, 1).unwrap();
        assert_eq!(trace.counts.iter().sum::<u64>(), 500);
        assert_eq!(trace.counts_at_peak().iter().sum::<u64>(), 500);
        assert!(trace.holds(0) && trace.count_of(&[Action::Leave]) > 2_000);
        assert!(!trace.steps.iter().any(|step| step.key == 0 && step.action == Action::Leave));
    }
}
