//! Statistical checks. Their limits are about six standard deviations wide.

use super::probing::{Outcome, ensure, hashes, hits, holds_all};
use crate::catalog::{AnyDesign, Entry};
use crate::{Ability, Accuracy, HashKind, KeyHasher, Promise, Request, Spec};

fn plausible(found: usize, expected: f64) -> bool {
    (found as f64 - expected).abs() <= 6.0 * expected.sqrt() + 4.0
}

/// The mean implied rate of many seeded filters, and its standard error.
fn mean_implied(design: &dyn AnyDesign, keys: u64, trials: u64) -> Outcome<(f64, f64)> {
    let implied = |seed| Ok(design.build(&hashes(seed, keys))?.implied_fpr());
    let rates = (0..trials).map(implied).collect::<Outcome<Vec<f64>>>()?;
    let mean = rates.iter().sum::<f64>() / trials as f64;
    let variance =
        rates.iter().map(|rate| (rate - mean).powi(2)).sum::<f64>() / (trials - 1) as f64;
    Ok((mean, (variance / trials as f64).sqrt()))
}

pub fn the_model_matches_the_contents(entry: &Entry) -> Outcome {
    let mut cases = Vec::new();
    for (keys, fpr) in [(1, 0.02), (7, 0.3), (100, 1e-4), (3_000, 0.01), (3_000, 0.6)] {
        cases.push((entry.for_fpr(keys, fpr)?, keys));
    }
    // Ten bits and seven probes: the textbook formula is 40% low here.
    if let [size, "k", ..] = entry.parameters() {
        let spec = Spec::new(entry.name()).with(size, 10).with("k", 7);
        cases.extend(entry.fit(&spec, Request::fpr(1, 0.5)?).ok().map(|design| (design, 1)));
    }
    for (design, keys) in cases {
        let Some(prediction) = design.predict(keys) else { continue };
        let (mean, error) = mean_implied(&*design, keys, (150_000 / keys).min(10_000))?;
        let gap = match prediction.accuracy {
            Accuracy::UpperBound => mean - prediction.fpr,
            _ => (mean - prediction.fpr).abs(),
        };
        let allowed = 6.0 * error + prediction.accuracy.tolerance() * prediction.fpr;
        ensure!(
            gap <= allowed,
            "{design:?} with {keys} keys implies {mean:e}, not {:e}",
            prediction.fpr
        );
    }
    Ok(())
}

pub fn strict_tiny_filters_keep_their_rate(entry: &Entry) -> Outcome {
    let strangers = hashes(u64::MAX, 20_000);
    for (keys, fpr) in [(1, 1e-7), (100, 1e-7), (20, 1e-9)] {
        let Ok(design) = entry.for_fpr(keys, fpr) else { continue };
        let passed = |seed| Ok(hits(&*design.build(&hashes(seed, keys))?, &strangers));
        let found: usize = (0..100).map(passed).sum::<Outcome<_>>()?;
        ensure!(
            plausible(found, 2e6 * fpr),
            "{design:?} passes {found} of 2M strangers at {fpr:e}"
        );
        let (mean, error) = mean_implied(&*design, keys, 1_000)?;
        ensure!(mean <= fpr * 1.001 + 6.0 * error, "{design:?} implies {mean:e}, not {fpr:e}");
    }
    Ok(())
}

pub fn the_rate_ignores_size_seed_and_pattern(entry: &Entry) -> Outcome {
    let patterns: [fn(&KeyHasher, u64) -> u64; 4] = [
        |hasher, index| hasher.hash(index),
        |hasher, index| hasher.hash(index << 32),
        |hasher, index| hasher.hash(index.to_le_bytes()),
        |hasher, index| hasher.hash(format!("https://example.org/item/{index}")),
    ];
    // 6,831 keys at 1% give a standard filter exactly 2^16 bits.
    let cases = [(6_831, 0), (4_096, 1), (4_099, 8)]
        .into_iter()
        .flat_map(|it| HashKind::ALL.map(|kind| (it, kind)));
    for ((keys, seed), kind) in cases {
        let (design, hasher) = (entry.for_fpr(keys, 0.01)?, KeyHasher::new(kind, seed));
        for (number, pattern) in patterns.iter().enumerate() {
            let all: Vec<u64> = (0..keys + 40_000).map(|index| pattern(&hasher, index)).collect();
            let (members, strangers) = all.split_at(keys as usize);
            let filter = design.build(members)?;
            let (found, implied) = (hits(&*filter, strangers), filter.implied_fpr());
            let case = format!("{design:?}, {hasher:?}, pattern {number}");
            holds_all(&*filter, members, &case)?;
            ensure!(implied < 0.012, "{case} implies {implied}");
            ensure!(
                plausible(found, implied * 4e4),
                "{case} passes {found} of 40,000 at {implied}"
            );
        }
    }
    Ok(())
}

pub fn the_implied_rate_follows_the_contents(entry: &Entry) -> Outcome {
    let design = entry.for_fpr(5_000, 0.01)?;
    let strangers = hashes(0, 100_000);
    let (once, repeated) = (hashes(1, 1_000), hashes(1, 1_000).repeat(100));
    for members in [&[][..], &once, &repeated, &hashes(2, 100_000)] {
        let Ok(filter) = design.build(members) else { continue };
        let (found, implied) = (hits(&*filter, &strangers), filter.implied_fpr());
        ensure!(
            plausible(found, implied * 1e5),
            "{} keys pass {found} of 100,000 at {implied}",
            members.len()
        );
    }
    let single = design.build(&once)?;
    if let (Ok(filter), None) = (design.build(&repeated), design.window()) {
        ensure!(filter.implied_fpr() == single.implied_fpr(), "repeats change the implied rate");
    }
    let estimate = single.estimated_keys();
    ensure!((950.0..1_050.0).contains(&estimate), "1,000 keys are estimated as {estimate}");
    Ok(())
}

/// The limit must be beyond every filter at capacity, and yet near the promised rate.
pub fn a_full_filter_is_within_its_key_limit(entry: &Entry) -> Outcome {
    if !entry.abilities().has(Ability::Insert) {
        return Ok(());
    }
    for (capacity, fpr) in [(1, 0.01), (10, 0.3), (30, 1e-6), (2_000, 0.01), (2_000, 1e-5)] {
        let design = entry.for_fpr(capacity, fpr)?;
        let limit = design.build(&[])?.key_limit(Promise { capacity, fpr });
        for seed in 0..(200_000 / capacity).min(2_000) {
            let keys = design.build(&hashes(seed, capacity))?.estimated_keys();
            ensure!(keys <= limit, "{design:?} holds {keys} keys, over its limit of {limit}");
        }
        let at_limit = Some(limit).filter(|limit| limit.is_finite() && capacity >= 1_000);
        let rate = at_limit.and_then(|keys| design.predict(keys as u64)).map_or(fpr, |it| it.fpr);
        ensure!(rate <= 1.7 * fpr, "{design:?} may reach {rate:e}, where {fpr:e} is promised");
    }
    Ok(())
}

pub fn growth_keeps_the_rate(entry: &Entry) -> Outcome {
    if !entry.abilities().has(Ability::Grow) {
        return Ok(());
    }
    for start in [1, 100] {
        let (design, trials) = (entry.for_fpr(start, 0.01)?, 10);
        let mut sums = [0.0; 100];
        for seed in 0..trials {
            let (members, mut filter) = (hashes(seed, start * 1_000), design.build(&[])?);
            for (sum, step) in sums.iter_mut().zip(members.chunks(start as usize * 10)) {
                filter.as_insert().ok_or("it grows but takes no inserts")?.insert_hashes(step)?;
                *sum += filter.implied_fpr();
            }
            holds_all(&*filter, &members, "after growing")?;
        }
        let worst = sums.into_iter().fold(0.0, f64::max) / trials as f64;
        ensure!(worst <= 0.01, "{design:?} reaches {worst} while growing");
    }
    Ok(())
}
