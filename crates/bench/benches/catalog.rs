//! Build, hit and miss times of every catalog entry, on ready hashes, in and out of cache.
#![allow(missing_docs, reason = "criterion's macros make public items")]

use std::cell::LazyCell;
use std::hint::black_box;
use std::time::Duration;

use bloomlab::catalog;
use bloomlab::hashing::random_words;
use bloomlab::{Design, InPlace, Integer, Keyed, Model};
use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};

fn every_entry(criterion: &mut Criterion) {
    for (size, keys) in [("100k", 100_000), ("10M", 10_000_000)] {
        let members: Vec<u64> = random_words(1).take(keys).collect();
        let strangers: Vec<u64> = random_words(2).take(keys.min(1_000_000)).collect();
        let mut answers = vec![false; strangers.len()];
        for entry in catalog::entries() {
            let design = entry.for_fpr(keys as u64, 0.01).expect("every variant reaches 1%");
            let build = || design.build(&members).expect("the keys fit");
            let mut group = criterion.benchmark_group(format!("{}/{size}", entry.name()));
            group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(keys as u64));
            group.bench_function("build", |bencher| bencher.iter(build));

            let filter = LazyCell::new(build);
            group.throughput(Throughput::Elements(answers.len() as u64));
            for (name, queries) in [("hit", &members[..answers.len()]), ("miss", &strangers)] {
                group.bench_function(name, |bencher| {
                    let filter = &*filter;
                    bencher.iter(|| filter.contains_hashes(queries, &mut answers));
                });
            }
        }
    }
}

/// Opening a saved filter of 1 kB where it lies, and asking it about one key.
fn views(criterion: &mut Criterion) {
    fn time<F: InPlace<Design: Model>>(criterion: &mut Criterion, keys: u64) {
        let bytes = Keyed::<F, Integer>::from_keys(0..keys, 0.01).unwrap().to_bytes();
        let mut group = criterion.benchmark_group(format!("view/{}", <F::Design as Design>::NAME));
        group.bench_function("unverified", |timer| {
            timer.iter(|| {
                Keyed::<F, Integer>::view_unverified(black_box(&bytes)).unwrap().contains(7)
            })
        });
        group.bench_function("verified", |timer| {
            timer.iter(|| Keyed::<F, Integer>::view(black_box(&bytes)).unwrap().contains(7))
        });
        group.bench_function("copied", |timer| {
            timer.iter(|| Keyed::<F, Integer>::from_bytes(black_box(&bytes)).unwrap().contains(7))
        });
    }
    time::<bloomlab::StandardFilter>(criterion, 850);
    time::<bloomlab::SplitBlockFilter>(criterion, 780);
    time::<bloomlab::ribbon::RibbonFilter>(criterion, 1_150);
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1));
    targets = every_entry, views
}
criterion_main!(benches);
