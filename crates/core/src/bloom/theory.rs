//! False-positive formulas for `m` bits, `n` keys and `k` independent probes.
//!
//! The textbook formula treats a query's bits as independent, and so is too low (Bose et al., 2008).
//! The exact rate sums, over the number `d` of distinct bits in a query, the chance that `d` given
//! bits are all set. The usual alternating sum for that chance cancels to noise in `f64`. Here it
//! comes from a Markov chain with only positive terms: the state is how many of the `d` bits are
//! still clear, and each probe takes `j` to `j - 1` with chance `j / m`. Only the few probes that land
//! on the query's bits matter, so the chain runs over those, and is averaged over their binomial number.

/// `1 - (1 - chance)^tries`, without cancellation.
pub fn at_least_once(chance: f64, tries: f64) -> f64 {
    if tries == 0.0 { 0.0 } else { -(tries * (-chance.min(1.0)).ln_1p()).exp_m1() }
}

/// The number of keys that is expected to give this fill (Swamidass and Baldi, 2007), from the
/// logarithm of the chance that one key leaves a given bit clear.
pub fn keys_behind(fill: f64, ln_clear_chance: f64) -> f64 {
    if fill >= 1.0 { f64::INFINITY } else { (-fill).ln_1p() / ln_clear_chance }
}

/// The standard deviation of [`keys_behind`] for `keys` keys in `bits` bits, which are split into
/// `blocks` that each take whole keys.
///
/// With `t` probes a bit, the number of set bits has variance `m e^-t (1 - (1 + t) e^-t)`. Uneven
/// blocks add a second-order term.
pub fn key_spread(bits: u64, blocks: u64, ln_clear_chance: f64, keys: u64) -> f64 {
    let load = -ln_clear_chance * keys as f64;
    if load > (bits as f64).ln() {
        // Hardly a bit is left clear, so the estimate means nothing.
        return 0.0;
    }
    let from_bits = (load.exp_m1() - load) / (bits as f64 * ln_clear_chance.powi(2));
    (from_bits + (blocks - 1) as f64 * load.powi(2) / 2.0).sqrt()
}

/// `(1 - e^(-kn/m))^k`.
pub fn asymptotic_fpr(bits_per_key: f64, probes: u32) -> f64 {
    (-(-f64::from(probes) / bits_per_key).exp_m1()).powi(probes as i32)
}

/// `(1 - (1 - 1/m)^(kn))^k`.
pub fn classic_fpr(bits: u64, keys: f64, probes: u32) -> f64 {
    at_least_once(1.0 / bits as f64, f64::from(probes) * keys).powi(probes as i32)
}

/// The exact mean rate of a standard filter.
pub fn exact_fpr(bits: u64, keys: u64, probes: u32) -> f64 {
    mean_fill_power(bits, u128::from(keys) * u128::from(probes), probes)
}

/// The mean of `fill^power` after `throws` probes. The power `2k` gives the rate's second moment.
pub fn mean_fill_power(bits: u64, throws: u128, power: u32) -> f64 {
    let distinct = distinct_bits(bits, power);
    let watched = distinct.len() as u64 - 1;
    // So many probes among the watched bits leave none clear, to within rounding.
    let saturating = (watched as f64 * ((watched as f64).ln() + 38.0)) as u32;
    let throws = throws as f64;
    let mut chain = Chain::new(watched, distinct);
    if watched == bits || watched == 0 {
        chain.throw(saturating.min(throws as u32));
        return chain.passing();
    }
    let share = watched as f64 / bits as f64;
    // A weight times `e^ln_scale` is the chance that so many land, which alone could underflow.
    let mut ln_scale = throws * (-share).ln_1p();
    let (odds, mut weight, mut total, mut passing) = (share / (1.0 - share), 1.0, 0.0, 0.0);
    for landed in (0..saturating).map(f64::from) {
        total += weight;
        passing += weight * chain.passing();
        let ratio = (throws - landed) / (landed + 1.0) * odds;
        if weight * ratio <= 1e-17 * passing * (1.0 - ratio) {
            return (passing / total).min(1.0);
        }
        weight *= ratio;
        if weight > 1e100 {
            (ln_scale, total, passing) = (ln_scale + weight.ln(), total / weight, passing / weight);
            weight = 1.0;
        }
        chain.throw(1);
    }
    1.0 - (total - passing) * ln_scale.exp()
}

/// [`exact_fpr`] for 0, 1, 2, … keys, at a cost of `k²` for each.
pub fn exact_fprs(bits: u64, probes: u32) -> impl Iterator<Item = f64> {
    let mut chain = Chain::new(bits, distinct_bits(bits, probes));
    std::iter::repeat_with(move || {
        let fpr = chain.passing();
        chain.throw(probes);
        fpr
    })
}

/// One query's bits, while probes are thrown at their array.
struct Chain {
    /// The chance that `j` of them are still clear, for each `j` from 0.
    clear: Vec<f64>,
    /// The chance that a probe lands on one of `j` given bits.
    hits: Vec<f64>,
}

impl Chain {
    fn new(bits: u64, clear: Vec<f64>) -> Self {
        Self { hits: (0..clear.len()).map(|count| count as f64 / bits as f64).collect(), clear }
    }

    fn passing(&self) -> f64 {
        self.clear[0].min(1.0)
    }

    fn throw(&mut self, probes: u32) {
        for _ in 0..probes {
            let mut arriving = 0.0;
            for (chance, hit) in self.clear.iter_mut().zip(&self.hits).rev() {
                let leaving = *chance * hit;
                (*chance, arriving) = (*chance - leaving + arriving, leaving);
            }
        }
    }
}

/// The chance that a query's probes fall on exactly `d` distinct bits, for each `d` from 0.
fn distinct_bits(bits: u64, probes: u32) -> Vec<f64> {
    let mut chances = vec![0.0; u64::from(probes).min(bits) as usize + 1];
    chances[0] = 1.0;
    let each = 1.0 / bits as f64;
    for thrown in 1..=probes as usize {
        for count in (1..chances.len().min(thrown + 1)).rev() {
            let (repeat, fresh) = (count as f64, (bits - (count as u64 - 1)) as f64);
            chances[count] = (chances[count] * repeat + chances[count - 1] * fresh) * each;
        }
        chances[0] = 0.0;
    }
    chances
}

/// No block of 512 bits or fewer has a clear bit left, to within rounding, under this many probes.
pub const SATURATING_PROBES: u64 = 24_000;

/// The rate of a blocked filter: one block's rate, averaged over the binomial number of keys in it.
pub fn blocked_fpr(blocks: u64, keys: u64, block_fpr: impl Fn(u64) -> f64) -> f64 {
    let mean = keys / blocks;
    if blocks == 1 || mean > 2 * SATURATING_PROBES {
        return block_fpr(mean);
    }
    // Weights run outwards from the mode by their ratios, so no factorial is ever formed.
    let ratio = |load: u64| (keys - load) as f64 / ((load + 1) as f64 * (blocks - 1) as f64);
    let (mut total, mut passing) = (1.0, block_fpr(mean));
    let mut add = |load: u64, weight: f64| {
        total += weight;
        passing += weight * block_fpr(load);
        weight > 1e-40
    };
    let mut weight = 1.0;
    for load in mean..keys {
        weight *= ratio(load);
        if !add(load + 1, weight) {
            break;
        }
    }
    weight = 1.0;
    for load in (0..mean).rev() {
        weight /= ratio(load);
        if !add(load, weight) {
            break;
        }
    }
    passing / total
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_close(found: f64, expected: f64) {
        assert!((found / expected - 1.0).abs() < 1e-9, "{found:e} is not {expected:e}");
    }

    #[test]
    fn the_exact_rate_matches_high_precision_values() {
        for (bits, keys, probes, expected) in [
            (2, 1, 2, 0.625),
            (32, 2, 11, 8.278189007e-4),
            (512, 11, 32, 2.656273441e-10),
            (10_000, 1_000, 7, 8.200957405e-3),
            (1_000_000, 10_000, 16, 5.217467536e-14),
            (1_000_000_000, 100_000_000, 7, 8.193722138e-3),
        ] {
            assert_close(exact_fpr(bits, keys, probes), expected);
        }
    }

    #[test]
    fn the_exact_rate_matches_enumeration() {
        let (bits, keys, probes) = (5u64, 2, 3);
        let outcomes = bits.pow(keys * probes);
        let rates = (0..outcomes).map(|outcome| {
            let set =
                (0..keys * probes).fold(0u8, |set, at| set | 1 << (outcome / bits.pow(at) % bits));
            (f64::from(set.count_ones()) / bits as f64).powi(probes as i32)
        });
        assert_close(exact_fpr(bits, keys.into(), probes), rates.sum::<f64>() / outcomes as f64);
    }

    #[test]
    fn the_exact_rate_keeps_its_precision_at_the_extremes() {
        assert_close(exact_fpr(10 << 56, 1 << 56, 7), asymptotic_fpr(10.0, 7));
        assert_eq!([exact_fpr(1, 1, 64), exact_fpr(9, 0, 3)], [1.0, 0.0]);
        assert_close(exact_fpr(3, u64::MAX, 64), 1.0);
    }

    #[test]
    fn following_every_probe_agrees_with_following_those_that_land() {
        for (bits, probes) in
            [(512, 9), (512, 64), (65, 64), (64, 64), (2, 1), (10, 9), (9_999, 40)]
        {
            for (keys, fpr) in (0..400).zip(exact_fprs(bits, probes)).skip(1) {
                assert_close(fpr, exact_fpr(bits, keys, probes));
            }
        }
    }
}
