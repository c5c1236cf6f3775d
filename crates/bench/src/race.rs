//! Interleaved rounds of two sides on the same keys.

use std::hint::black_box;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde::Serialize;

/// Members, and as many of them and of strangers as are queried.
pub struct Keys<'a, Q> {
    pub kind: &'static str,
    pub members: &'a [Q],
    pub hits: Vec<Q>,
    pub misses: &'a [Q],
}

/// One round of one side through one interface.
pub struct Lap {
    /// Nanoseconds a key to build, to hit and to miss.
    pub times: [f64; 3],
    pub bits_per_key: f64,
    pub fpr: f64,
}

pub type Side<'a, Q> = Box<dyn Fn(&Keys<Q>) -> Result<Lap> + 'a>;

/// A side's batch calls, and its one-key calls. One with a single interface runs that for both.
pub struct Entrant<'a, Q> {
    pub batch: Option<Side<'a, Q>>,
    pub single: Side<'a, Q>,
}

pub fn per_key<T>(keys: usize, work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    let result = black_box(work());
    (result, start.elapsed().as_nanos() as f64 / keys as f64)
}

/// A side that builds, then answers whole slices. A member denied voids the race.
pub fn side<'a, Q, F>(
    build: impl Fn(&[Q]) -> Result<F> + 'a,
    query: impl Fn(&F, &[Q], &mut [bool]) + 'a,
    bits: impl Fn(&F) -> u64 + 'a,
) -> Side<'a, Q> {
    Box::new(move |keys| {
        let (filter, build) = per_key(keys.members.len(), || build(keys.members));
        let filter = filter?;
        let ask = |queries: &[Q]| {
            let mut answers = vec![true; queries.len()];
            let ((), time) = per_key(queries.len(), || query(&filter, queries, &mut answers));
            (answers.into_iter().filter(|&passed| passed).count(), time)
        };
        let ((found, hit), (passed, miss)) = (ask(&keys.hits), ask(keys.misses));
        ensure!(found == keys.hits.len(), "{} members were denied", keys.hits.len() - found);
        let bits_per_key = bits(&filter) as f64 / keys.members.len() as f64;
        Ok(Lap {
            times: [build, hit, miss],
            bits_per_key,
            fpr: passed as f64 / keys.misses.len() as f64,
        })
    })
}

/// Turns a one-key query into a loop, which the compiler is free to inline.
pub fn one_by_one<F, Q>(contains: impl Fn(&F, &Q) -> bool) -> impl Fn(&F, &[Q], &mut [bool]) {
    move |filter, keys, answers| {
        answers.iter_mut().zip(keys).for_each(|(answer, key)| *answer = contains(filter, key))
    }
}

#[derive(Clone, Default, Serialize)]
pub struct Row {
    pub variant: &'static str,
    pub peer: &'static str,
    pub keys: &'static str,
    pub n: usize,
    pub operation: &'static str,
    pub api: &'static str,
    pub ours_ns: f64,
    pub peer_ns: f64,
    /// The median of the rounds' own ratios, which drift in the machine's speed does not move.
    pub speedup: f64,
    pub ours_spread_ns: f64,
    pub peer_spread_ns: f64,
    pub speedup_spread: f64,
    pub ours_bits_per_key: Option<f64>,
    pub peer_bits_per_key: Option<f64>,
    pub ours_fpr: Option<f64>,
    pub peer_fpr: Option<f64>,
    pub hash: &'static str,
}

impl Row {
    /// This row with the times of each round, ours and then the peer's.
    #[must_use]
    pub fn timed(&self, operation: &'static str, api: &'static str, rounds: &[(f64, f64)]) -> Self {
        let summary = |value: fn(&(f64, f64)) -> f64| {
            let mut values: Vec<f64> = rounds.iter().map(value).collect();
            values.sort_by(f64::total_cmp);
            let quartile = |which: usize| values[(values.len() - 1) * which / 4];
            [quartile(2), (quartile(3) - quartile(1)) / 2.0]
                .map(|value| (value * 1e3).round() / 1e3)
        };
        let ([ours_ns, ours_spread_ns], [peer_ns, peer_spread_ns]) =
            (summary(|it| it.0), summary(|it| it.1));
        let [speedup, speedup_spread] = summary(|it| it.1 / it.0);
        Self {
            operation,
            api,
            ours_ns,
            ours_spread_ns,
            peer_ns,
            peer_spread_ns,
            speedup,
            speedup_spread,
            ..self.clone()
        }
    }
}

/// Five rounds, and more while they are quick, up to 41.
pub fn rounds() -> impl Iterator<Item = usize> {
    let start = Instant::now();
    (0..41).take_while(move |&round| round < 5 || start.elapsed().as_secs() < 10)
}

pub fn race<Q>(
    case: &Row,
    keys: &Keys<Q>,
    ours: &Entrant<Q>,
    peer: &Entrant<Q>,
) -> Result<Vec<Row>> {
    let sides = [ours.batch.as_ref(), Some(&peer.single), Some(&ours.single), peer.batch.as_ref()];
    let mut laps: [Vec<Lap>; 4] = Default::default();
    for round in rounds() {
        let mut turns: Vec<_> = laps.iter_mut().zip(sides).collect();
        // A side inherits the caches and the free memory of the one before, so the order alternates.
        if round % 2 == 1 {
            turns.reverse();
        }
        for (laps, side) in turns {
            laps.extend(side.map(|side| side(keys)).transpose()?);
        }
    }
    let [ours_batch, peer_single, ours_single, peer_batch] = &laps;
    let mut rows = Vec::new();
    for (api, ours, peers) in [
        ("batch", ours_batch, &[peer_batch, peer_single][..]),
        ("single", ours_single, &[peer_single]),
    ] {
        let Some(first) = ours.first() else { continue };
        let (ours_bits_per_key, ours_fpr) = (Some(first.bits_per_key), Some(first.fpr));
        let (peer_bits_per_key, peer_fpr) = (
            Some(peer_single[0].bits_per_key).filter(|&bits| bits > 0.0),
            Some(peer_single[0].fpr),
        );
        let case = Row {
            keys: keys.kind,
            n: keys.members.len(),
            ours_bits_per_key,
            ours_fpr,
            peer_bits_per_key,
            peer_fpr,
            ..case.clone()
        };
        for (index, operation) in ["build", "hit", "miss"].into_iter().enumerate() {
            let against = |peer: &&Vec<Lap>| {
                let times: Vec<_> = ours
                    .iter()
                    .zip(*peer)
                    .map(|(ours, peer)| (ours.times[index], peer.times[index]))
                    .collect();
                (!times.is_empty()).then(|| case.timed(operation, api, &times))
            };
            // Against our batch call, a peer gets whichever of its calls is faster.
            rows.extend(
                peers.iter().filter_map(against).min_by(|a, b| a.peer_ns.total_cmp(&b.peer_ns)),
            );
        }
    }
    Ok(rows)
}
