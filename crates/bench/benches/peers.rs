//! Misses among 10M integer keys at a rate of 1%, hashing included, against the fastest other crates.
#![allow(missing_docs, reason = "criterion's macros make public items")]

use std::hash::BuildHasher;
use std::time::Duration;

use bloomlab::hashing::random_words;
use bloomlab::prelude::*;
use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use foldhash::fast::FixedState;

const KEYS: usize = 10_000_000;
const QUERIES: usize = 1_000_000;

fn misses(criterion: &mut Criterion) {
    let members: Vec<u64> = random_words(1).take(KEYS).collect();
    let strangers: Vec<u64> = random_words(2).take(QUERIES).collect();
    let mut group = criterion.benchmark_group("miss");
    group.throughput(Throughput::Elements(QUERIES as u64));
    let mut time = |name: &str, query: &dyn Fn(&[u64], &mut [bool])| {
        let mut answers = vec![false; QUERIES];
        query(&members[..QUERIES], &mut answers);
        assert!(answers.iter().all(|&found| found), "{name} denies a member");
        group.bench_function(name, |bencher| bencher.iter(|| query(&strangers, &mut answers)));
    };

    let standard = StandardBloom::from_keys(&members, 0.01).expect("the keys fit");
    time("standard", &|keys, answers| standard.contains_batch_into(keys, answers));

    let hasher = FixedState::with_seed(1);
    let mut peer =
        fastbloom::BloomFilter::with_false_pos(0.01).hasher(hasher.clone()).expected_items(KEYS);
    peer.extend(members.iter());
    time("fastbloom", &|keys, answers| one_by_one(keys, answers, |key| peer.contains(&key)));

    let split_block = SplitBlockBloom::from_keys(&members, 0.01).expect("the keys fit");
    time("split-block", &|keys, answers| split_block.contains_batch_into(keys, answers));

    let mut peer = sbbf_rs_safe::Filter::new(11, KEYS);
    for key in &members {
        peer.insert_hash(hasher.hash_one(key));
    }
    time("sbbf-rs-safe", &|keys, answers| {
        one_by_one(keys, answers, |key| peer.contains_hash(hasher.hash_one(key)))
    });
}

fn one_by_one(keys: &[u64], answers: &mut [bool], contains: impl Fn(u64) -> bool) {
    for (answer, &key) in answers.iter_mut().zip(keys) {
        *answer = contains(key);
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(20)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1));
    targets = misses
}
criterion_main!(benches);
