//! What a number of hits in a number of probes says about a rate.

use statrs::distribution::{ContinuousCDF, Normal};
use statrs::function::beta::beta_reg;

/// The chance of `hits` or more in `probes` tries at this rate.
pub fn chance_of_at_least(hits: u64, probes: u64, rate: f64) -> f64 {
    match hits {
        0 => 1.0,
        _ if hits > probes => 0.0,
        _ => regularised_beta(hits as f64, (probes - hits + 1) as f64, rate.clamp(0.0, 1.0)),
    }
}

/// The chance of `hits` or fewer.
pub fn chance_of_at_most(hits: u64, probes: u64, rate: f64) -> f64 {
    1.0 - chance_of_at_least(hits + 1, probes, rate)
}

fn regularised_beta(a: f64, b: f64, x: f64) -> f64 {
    // With both parameters this large the continued fraction converges too slowly near the mean,
    // and the distribution is normal to well within what a verdict or an interval can show.
    if a.min(b) > 1e6 {
        let mean = a / (a + b);
        return Normal::standard().cdf((x - mean) / (mean * (1.0 - mean) / (a + b + 1.0)).sqrt());
    }
    beta_reg(a, b, x)
}

/// The 95% Clopper-Pearson interval.
pub fn rate_interval(hits: u64, probes: u64) -> (f64, f64) {
    let rate_at = |hits, chance| {
        let (mut low, mut high) = (1e-30f64, 1.0);
        for _ in 0..60 {
            let middle = (low * high).sqrt();
            if chance_of_at_least(hits, probes, middle) < chance {
                low = middle
            } else {
                high = middle
            }
        }
        high
    };
    (if hits == 0 { 0.0 } else { rate_at(hits, 0.025) }, rate_at(hits + 1, 0.975))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_close(found: f64, expected: f64, tolerance: f64) {
        assert!((found / expected - 1.0).abs() < tolerance, "{found:e} is not {expected:e}");
    }

    #[test]
    fn intervals_match_known_values() {
        let (low, high) = rate_interval(5, 20);
        assert_close(low, 0.086_571_47, 1e-6);
        assert_close(high, 0.491_045_87, 1e-6);
        assert_eq!((rate_interval(0, 10).0, rate_interval(10, 10).1), (0.0, 1.0));
        assert_close(rate_interval(0, 1_000_000_000).1, -0.025f64.ln() / 1e9, 1e-4);
    }

    #[test]
    fn intervals_stay_right_for_large_counts() {
        for (hits, probes) in
            [(10_000, 1_000_000), (900_000, 90_000_000), (10u64.pow(8), 10u64.pow(10))]
        {
            let (low, high) = rate_interval(hits, probes);
            assert_close((high - low) / 2.0, 1.959_964 * (0.0099 / probes as f64).sqrt(), 0.01);
        }
    }
}
