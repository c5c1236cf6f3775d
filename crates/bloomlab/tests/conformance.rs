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

#[test]
fn a_kernel_that_is_asked_for_is_the_one_under_test() {
    use bloomlab_core::cpu::Kernel;
    let asked = std::env::var("BLOOMLAB_KERNEL").unwrap_or_default();
    let available = Kernel::available();
    let expected = available.iter().find(|it| it.name() == asked).or(available.last());
    assert_eq!(Some(&Kernel::active()), expected);
}
