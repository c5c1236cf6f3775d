//! The cost of coding a sparse set of positions, each present with chance `density`.

/// The least that any code can spend on each position, present or not: the binary entropy.
pub fn entropy(density: f64) -> f64 {
    let term = |share: f64| if share > 0.0 { -share * share.log2() } else { 0.0 };
    term(density) + term(1.0 - density)
}

/// The mean length of a gap's Golomb code. A divisor of `2^P` gives the Rice code with `P` low bits.
pub fn bits_per_gap(density: f64, divisor: u64) -> f64 {
    let shorter_than = |gap: u64| bloomlab_core::bloom::theory::at_least_once(density, gap as f64);
    let low_bits = divisor.ilog2();
    let short_codes = ((2u128 << low_bits) - u128::from(divisor)) as u64;
    f64::from(low_bits) + 1.0 + (1.0 - shorter_than(short_codes)) / shorter_than(divisor)
}

/// The divisor with the shortest mean code (Gallager and van Voorhis, 1975).
pub fn best_divisor(density: f64) -> u64 {
    (((2.0 - density).ln() / -(-density).ln_1p()).ceil() as u64).clamp(1, 1 << 62)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rice_cost_matches_bip_158() {
        assert!((bits_per_gap(1.0 / 784_931.0, 1 << 19) - 21.05238932).abs() < 1e-5);
    }

    #[test]
    fn the_best_golomb_code_is_within_two_percent_of_the_entropy() {
        for density in (1..=330).map(|thousandths| f64::from(thousandths) / 1000.0) {
            let cost = density * bits_per_gap(density, best_divisor(density));
            assert!((1.0..1.02).contains(&(cost / entropy(density))), "{density}");
        }
    }
}
