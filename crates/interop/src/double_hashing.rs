//! The rate of the probes that Guava, Spark, Redis and others use.

use bloomlab_core::bloom::theory::{at_least_once, exact_fpr};

/// An upper bound on the rate of `a + i*b` probes.
///
/// The excess is doubled, which in simulation covers the terms that it leaves out. Systems whose sums
/// wrap round do a few times better than this.
pub fn double_hashing_bound(bits: u64, keys: u64, probes: u32) -> f64 {
    (exact_fpr(bits, keys, probes.min(64)) + 2.0 * double_hashing_excess(bits, keys, probes))
        .min(1.0)
}

/// What such probes add to the ideal rate. A stranger passes if its step has a short cycle, or if it
/// has a member's step and overlaps that member's probes.
pub fn double_hashing_excess(bits: u64, keys: u64, probes: u32) -> f64 {
    let (m, fill) =
        (bits as f64, at_least_once(1.0 / bits as f64, keys as f64 * f64::from(probes)));
    let steps_of_order = |order: u32| {
        (1..=order)
            .filter(|&step| (2..=step).all(|it| step % it != 0 || !order.is_multiple_of(it)))
            .count() as f64
    };
    let cycles: f64 = (1..probes)
        .filter(|&order| bits.is_multiple_of(order.into()))
        .map(|order| steps_of_order(order) * fill.powi(order as i32) / m)
        .sum();
    let shifts: f64 = (1..probes).map(|shift| 2.0 * fill.powi(shift as i32)).sum();
    let overlaps = if probes > 2 { 2.0 * keys as f64 / (m * m) * (1.0 + shifts) } else { 0.0 };
    cycles + overlaps
}
