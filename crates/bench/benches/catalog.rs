//! Build, hit and miss times of every catalog entry, on ready hashes, in and out of cache.
#![allow(missing_docs, reason = "criterion's macros make public items")]

use std::cell::LazyCell;
use std::time::Duration;

use bloomlab::catalog;
use bloomlab::hashing::random_words;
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

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1));
    targets = every_entry
}
criterion_main!(benches);
