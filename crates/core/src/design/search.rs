//! Searches that turn a rate formula into a size.

use super::{Goal, Request, Spec};
use crate::Result;
use crate::hashing::MAX_PROBES;
use crate::memory::MAX_BITS;

/// The least value in `low..=high` that is `enough`, given that all larger ones are too.
///
/// It gallops up from `low`, so a good lower bound costs few evaluations.
pub fn least(mut low: u64, high: u64, enough: impl Fn(u64) -> bool) -> Option<u64> {
    let mut step = 0u64;
    let mut found = loop {
        let candidate = low.saturating_add(step).min(high);
        if low <= high && enough(candidate) {
            break candidate;
        }
        if candidate == high {
            return None;
        }
        (low, step) = (candidate + 1, step.saturating_mul(2).saturating_add(1));
    };
    while low < found {
        let middle = low + (found - low) / 2;
        if enough(middle) {
            found = middle;
        } else {
            low = middle + 1;
        }
    }
    Some(found)
}

/// Chooses whichever of the size in bits and the number of probes is not given.
///
/// A chosen size is a multiple of `unit`. For a rate it is the least that any number of probes
/// allows, with the fewest probes that meet the rate at that size.
pub fn bits_and_probes(
    request: Request,
    unit: u64,
    given: (Option<u64>, Option<u32>),
    fpr_of: impl Fn(u64, u32) -> f64,
) -> Result<(u64, u32)> {
    let (bits, probes) = given;
    let bits = match (bits, request.goal()) {
        (Some(bits), _) => bits,
        (None, Goal::Bits(budget)) => (budget / unit).max(1) * unit,
        (None, Goal::Fpr(fpr)) => return smallest(request, fpr, unit, probes, fpr_of),
    };
    Ok((bits, probes.unwrap_or_else(|| best_probes(|probes| fpr_of(bits, probes)))))
}

/// The spec with each `k` from 1 to the best for the request.
pub fn each_k(spec: &Spec, request: Request) -> Vec<Spec> {
    let best = match request.goal() {
        Goal::Fpr(fpr) => -fpr.log2(),
        Goal::Bits(bits) => bits as f64 / request.keys() as f64 * std::f64::consts::LN_2,
    };
    (1..=(best.ceil() as u32).clamp(1, MAX_PROBES))
        .map(|probes| spec.clone().with("k", probes))
        .collect()
}

/// The rate falls with each probe added and then rises, so the first rise ends the search.
fn best_probes(fpr_of: impl Fn(u32) -> f64) -> u32 {
    let mut best = fpr_of(1);
    for probes in 2..=MAX_PROBES {
        let fpr = fpr_of(probes);
        if fpr >= best {
            return probes - 1;
        }
        best = fpr;
    }
    MAX_PROBES
}

fn smallest(
    request: Request,
    fpr: f64,
    unit: u64,
    probes: Option<u32>,
    fpr_of: impl Fn(u64, u32) -> f64,
) -> Result<(u64, u32)> {
    // The asymptotic formula flatters every layout, so it bounds the size from below.
    let least_units = |probes: u32| {
        let fill = fpr.powf(1.0 / f64::from(probes));
        let bits = -f64::from(probes) * request.keys() as f64 / (-fill).ln_1p();
        ((bits / unit as f64) as u64).max(1)
    };
    let choices = probes.map_or(1..=MAX_PROBES, |probes| probes..=probes);
    let mut bounds: Vec<_> = choices.map(|probes| (least_units(probes), probes)).collect();
    bounds.sort_unstable();

    let mut best: Option<(u64, u32)> = None;
    for (bound, probes) in bounds {
        let limit =
            best.map_or(MAX_BITS / unit, |(units, rival)| units - u64::from(probes > rival));
        let enough = |units| request.accepts_fpr(fpr_of(units * unit, probes));
        if bound <= limit && (best.is_none() || enough(limit)) {
            best = least(bound, limit, enough).map(|units| (units, probes)).or(best);
        }
    }
    best.map(|(units, probes)| (units * unit, probes)).ok_or_else(|| request.too_large())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn least_agrees_with_a_scan() {
        for (low, high) in [(0, 0), (0, 40), (7, 23), (9, 3)] {
            for threshold in 0..45 {
                let scanned = (low..=high).find(|&value| value >= threshold);
                assert_eq!(least(low, high, |value| value >= threshold), scanned);
            }
        }
        assert_eq!(least(0, u64::MAX, |value| value == u64::MAX), Some(u64::MAX));
    }
}
