//! Searching the rates that people write.

use bloomlab_core::design::search::least;

/// The lowest rate of two digits that `works`, from `highest` down to `lowest`. If one works, all higher ones must.
pub fn lowest_that(highest: f64, lowest: f64, works: impl Fn(f64) -> bool) -> Option<f64> {
    let at = |step: u64| {
        let rate: f64 =
            format!("{}e-{}", 99 - step % 90, 2 + step / 90).parse().expect("it is digits");
        rate.min(highest)
    };
    let first = least(0, u64::MAX, |step| at(step + 1) < highest)?;
    least(first, u64::MAX, |step| step > first && at(step) < lowest || !works(at(step)))
        .filter(|&failing| failing > first)
        .map(|failing| at(failing - 1))
}

#[test]
fn it_finds_the_edge_or_the_floor_or_nothing() {
    assert_eq!(lowest_that(0.25, 1e-9, |rate| rate >= 0.001_23), Some(0.001_3));
    assert_eq!(lowest_that(0.255, 1e-9, |rate| rate > 0.252), Some(0.255));
    assert_eq!(lowest_that(0.25, 1e-9, |_| true), Some(1e-9));
    assert_eq!(lowest_that(0.25, 1e-9, |rate| rate > 0.25), None);
}
