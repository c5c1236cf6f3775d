//! Every catalog entry passes every check.

use bloomlab::{catalog, conformance};

#[test]
fn every_variant_conforms() {
    let failures: Vec<String> = std::thread::scope(|scope| {
        let start = |entry| scope.spawn(move || conformance::run(entry));
        let runs: Vec<_> = catalog::entries().iter().map(start).collect();
        runs.into_iter().flat_map(|run| run.join().unwrap()).collect()
    });
    assert!(failures.is_empty(), "{failures:#?}");
}
