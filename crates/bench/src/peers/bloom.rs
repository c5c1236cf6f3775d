//! Peers that are arrays of bits or counters.

use std::hash::BuildHasher;

use anyhow::Context;
use fastbloom_rs::{CountingBloomFilter, Deletable, FilterBuilder, Membership};
use foldhash::fast::FixedState;
use growable_bloom_filter::GrowableBloom;
use pdatastructs::countminsketch::CountMinSketch;

use super::{FOLD, Fold, Peer};
use crate::entrant::{Api, Entrant, changing, one_by_one};
use crate::keys::Raced;

pub fn fastbloom<'a, Q: Raced + 'a>(n: usize, fpr: f64) -> Peer<'a, Q> {
    use fastbloom::BloomFilter;
    let empty = move || Ok(BloomFilter::with_false_pos(fpr).hasher(FOLD).expected_items(n));
    let probes = empty().map_or(0, |it| it.num_hashes());
    Entrant::new("fastbloom", |it: &BloomFilter<FixedState>| it.num_bits() as u64)
        .inserts(empty, |filter, key| (filter.insert(&key), true).1)
        .answers_one(|filter, key| filter.contains(&key))
        .merges(|filter, other| (filter.union(other), Ok(())).1)
        .loads(
            |filter| bytemuck::cast_slice(filter.as_slice()).to_vec(),
            move |bytes| {
                let words = bytemuck::try_cast_slice(bytes).ok().context("it is not words")?;
                Ok(BloomFilter::from_vec(words.to_vec()).hasher(FOLD).hashes(probes))
            },
        )
        .side()
}

pub fn sbbf<'a, Q: Raced + 'a>(bits: u64) -> Peer<'a, Q> {
    use sbbf_rs_safe::Filter;
    Entrant::new("sbbf-rs-safe", |it: &Filter| 8 * it.as_bytes().len() as u64)
        .inserts(
            move || Ok(Filter::new(1, bits as usize)),
            |filter, key| (filter.insert_hash(FOLD.hash_one(key)), true).1,
        )
        .answers_one(|filter, key| filter.contains_hash(FOLD.hash_one(key)))
        .loads(|it| it.as_bytes().to_vec(), |bytes| Filter::from_bytes(bytes).context("bad bytes"))
        .side()
}

pub fn fastbloom_rs<'a, Q: Raced + 'a>(n: usize, fpr: f64) -> Peer<'a, Q> {
    let empty = move || Ok(FilterBuilder::new(n as u64, fpr).build_counting_bloom_filter());
    let probes = empty().map_or(0, |it| it.config().hashes);
    let remove = |filter: &mut CountingBloomFilter, key: Q| {
        (key.with_bytes(|bytes| filter.remove(bytes)), true).1
    };
    Entrant::new("fastbloom-rs", |it: &CountingBloomFilter| 4 * it.config().size)
        .inserts(empty, |filter, key: Q| (key.with_bytes(|bytes| filter.add(bytes)), true).1)
        .answers_one(|filter, key| key.with_bytes(|bytes| filter.contains(bytes)))
        .removes(Api::Single, changing(remove))
        .loads(
            |filter| filter.get_u8_array().to_vec(),
            move |bytes| Ok(CountingBloomFilter::from_u8_array(bytes, probes, true)),
        )
        .side()
}

pub fn growable<'a, Q: Raced + 'a>(initial: usize, fpr: f64) -> Peer<'a, Q> {
    Entrant::new("growable-bloom-filter", |_| 0)
        .inserts(
            move || Ok(GrowableBloom::new(fpr, initial)),
            |filter, key| (filter.insert(key), true).1,
        )
        .answers_one(|filter, key| filter.contains(key))
        .side()
}

pub fn count_min<'a, Q: Raced + 'a>(counters: usize, rows: usize) -> Peer<'a, Q> {
    type Sketch<Q> = CountMinSketch<Q, u8, Fold>;
    Entrant::new("pdatastructs", |it: &Sketch<Q>| 8 * (it.w() * it.d()) as u64)
        .inserts(
            move || Ok(Sketch::with_params_and_hasher(counters / rows, rows, Fold)),
            |sketch, key| (sketch.add(&key), true).1,
        )
        .answers_one(|sketch, key| sketch.query_point(&key) > 0)
        .counts(Api::Single, one_by_one(|sketch: &Sketch<Q>, key| sketch.query_point(&key).into()))
        .merges(|sketch, other| (sketch.merge(other), Ok(())).1)
        .side()
}
