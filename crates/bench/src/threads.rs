//! What a second thread gains: on a shared filter, and in building one from a slice.

use anyhow::{Result, ensure};
use bloomlab::fuse::FuseFilter;
use bloomlab::ribbon::RibbonFilter;
use bloomlab::{Design, Integer, KeyHasher, Keyed, SplitBlockDesign, StandardDesign};
use bloomlab_core::bloom::{BitFilter, Shareable};
use fastbloom::AtomicBloomFilter;

use crate::cases::{FPR, design};
use crate::ours::Known;
use crate::peers::FOLD;
use crate::rows::{Row, per_key, rounds_of};

fn case(variant: &'static str, peer: &'static str, keys: &[u64]) -> Row {
    Row { variant, peer, keys: "u64", n: keys.len(), ..Row::default() }
}

/// Two threads that each insert half the keys, against fastbloom's atomic filter.
pub fn shared(keys: &[u64]) -> Result<Vec<Row>> {
    Ok([sharing::<StandardDesign>(keys)?, sharing::<SplitBlockDesign>(keys)?].concat())
}

fn on_two_threads(keys: &[u64], work: impl Fn(&[u64]) + Sync) -> f64 {
    let (first, second) = keys.split_at(keys.len() / 2);
    let both = || {
        std::thread::scope(|scope| {
            scope.spawn(|| work(first));
            work(second);
        })
    };
    per_key(keys.len(), both).1
}

fn sharing<D: Shareable>(keys: &[u64]) -> Result<Vec<Row>> {
    let mut serial = Keyed::<BitFilter<D>, Integer>::with_fpr(keys.len() as u64, FPR)?;
    let empty = serial.clone();
    serial.insert_batch(keys)?;
    let ours = |batched: bool| {
        let shared = empty.to_shared()?;
        let time = on_two_threads(keys, |part| match batched {
            true => assert!(shared.insert_batch(part).is_ok()),
            false => assert!(part.iter().all(|key| shared.put(key).is_ok())),
        });
        ensure!(shared.into_unshared()? == serial, "the threads built another filter");
        Ok(time)
    };
    let theirs = || {
        let shared = AtomicBloomFilter::with_false_pos(FPR).hasher(FOLD).expected_items(keys.len());
        on_two_threads(keys, |part| shared.insert_all(part))
    };
    let round = |_| Ok((ours(true)?, theirs(), ours(false)?));
    let rounds = rounds_of(3, 1.0).map(round).collect::<Result<Vec<_>>>()?;
    let case = case(D::NAME, "fastbloom's atomic filter", keys);
    Ok(vec![
        case.timed("shared insert", "batch", &Vec::from_iter(rounds.iter().map(|it| (it.0, it.1)))),
        case.timed(
            "shared insert",
            "single",
            &Vec::from_iter(rounds.iter().map(|it| (it.2, it.1))),
        ),
    ])
}

/// Building on two threads, against the fastest way on one.
pub fn building(keys: &[u64]) -> Result<Vec<Row>> {
    Ok(vec![
        filling::<StandardDesign>(keys)?,
        filling::<SplitBlockDesign>(keys)?,
        solving::<FuseFilter>(keys, 1.0 / 256.0)?,
        solving::<RibbonFilter>(keys, 1.0 / 128.0)?,
    ])
}

fn filling<D: Shareable>(keys: &[u64]) -> Result<Row> {
    let design = design::<D>(keys.len(), FPR)?;
    gain(keys, |threads| {
        let mut filter = Keyed::<BitFilter<D>, Integer>::empty(&design, KeyHasher::default())?;
        filter.par_insert_batch(keys, threads)?;
        Ok(filter)
    })
}

fn solving<F: Known + PartialEq>(keys: &[u64], fpr: f64) -> Result<Row> {
    let design = design(keys.len(), fpr)?;
    gain::<F>(keys, |threads| Ok(Keyed::par_build(&design, KeyHasher::default(), keys, threads)?))
}

fn gain<F: Known + PartialEq>(
    keys: &[u64],
    build: impl Fn(usize) -> Result<Keyed<F, Integer>>,
) -> Result<Row> {
    let round = |_| {
        let [(two, on_two), (one, on_one)] =
            [2, 1].map(|threads| per_key(keys.len(), || build(threads)));
        ensure!(two? == one?, "two threads built another filter");
        Ok((on_two, on_one))
    };
    let rounds = rounds_of(3, 2.0).map(round).collect::<Result<Vec<_>>>()?;
    Ok(case(F::Design::NAME, "itself on one thread", keys).timed(
        "build on two threads",
        "batch",
        &rounds,
    ))
}
