//! The range filter against `grafite`, on random keys and ranges of 32 values.

use std::ops::RangeInclusive;

use anyhow::{Result, anyhow, ensure};
use bloomlab::hashing::{random_words, reduce};
use bloomlab::range::RangeSet;
use grafite::{PairwiseIndependentHasher, RangeFilter};

use crate::rows::{Row, per_key, rounds_of};

const LENGTH: u64 = 32;
const FPR: f64 = 0.01;
const QUERIES: usize = 1 << 19;

fn from(start: u64) -> RangeInclusive<u64> {
    start..=start.saturating_add(LENGTH - 1)
}

pub fn against_grafite(n: usize) -> Result<Vec<Row>> {
    let (mut builds, mut built) = (Vec::new(), None);
    // Each round has other keys, so that no branch predictor learns them.
    for round in rounds_of(if n >= 1_000_000 { 3 } else { 5 }, 0.5) {
        drop(built.take());
        let keys = Vec::from_iter(random_words(round as u64).take(n));
        let hasher =
            PairwiseIndependentHasher::new(n, FPR, LENGTH).map_err(|it| anyhow!("{it:?}"))?;
        let (ours, time) = per_key(n, || RangeSet::from_keys(&keys, LENGTH, FPR));
        let (theirs, their_time) = per_key(n, || RangeFilter::new(keys.iter().copied(), hasher));
        builds.push((time, their_time));
        built = Some((keys, ours?, theirs));
    }
    let (keys, ours, theirs) = built.expect("there is a round");
    let words = || random_words(99).take(QUERIES);
    let around = |word| from(keys[reduce(word, n as u64) as usize].saturating_sub(word % LENGTH));
    let (hits, misses) = (Vec::from_iter(words().map(around)), Vec::from_iter(words().map(from)));
    let ask_theirs = |ranges: &[RangeInclusive<u64>]| {
        ranges.iter().filter(|&it| theirs.query(it.clone())).count()
    };
    let ask_ours = |ranges: &[RangeInclusive<u64>]| {
        ranges.iter().filter(|&it| ours.overlaps(it.clone())).count()
    };
    let case = Row {
        variant: "range",
        peer: "grafite",
        keys: "u64",
        n,
        ours_bits_per_key: Some(ours.bits() as f64 / n as f64),
        peer_bits_per_key: Some(8.0 * theirs.ef.heap_size() as f64 / n as f64),
        ours_fpr: Some(ask_ours(&misses) as f64 / QUERIES as f64),
        peer_fpr: Some(ask_theirs(&misses) as f64 / QUERIES as f64),
        ..Row::default()
    };
    let mut rows = vec![case.timed("build", "batch", &builds)];
    for (operation, ranges) in [("hit", &hits), ("miss", &misses)] {
        let (mut batches, mut singles) = (Vec::new(), Vec::new());
        for _ in rounds_of(5, 0.5) {
            let (answers, batch) = per_key(QUERIES, || ours.overlaps_batch(ranges));
            let peer = per_key(QUERIES, || ask_theirs(ranges)).1;
            let (found, single) = per_key(QUERIES, || ask_ours(ranges));
            let is_right = found == answers.iter().filter(|&&it| it).count();
            ensure!(is_right && (operation == "miss" || found == QUERIES), "a range was denied");
            batches.push((batch, peer));
            singles.push((single, peer));
        }
        rows.extend([
            case.timed(operation, "batch", &batches),
            case.timed(operation, "single", &singles),
        ]);
    }
    Ok(rows)
}
