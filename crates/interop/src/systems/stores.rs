//! Cassandra and Tempo, which are modelled from their source alone.

use std::f64::consts::LN_2;

use bloomlab_core::Error;
use bloomlab_core::bloom::theory::{asymptotic_fpr, exact_fpr};
use bloomlab_core::memory::{MAX_BITS, whole_words};

use super::advice::{Advice, from_the_top};
use super::setting::{Setting, Want};
use crate::double_hashing::double_hashing_bound;

const CASSANDRA_LOWEST: f64 = 6.71e-5;
const TEMPO_SHARD_BYTES: u64 = 100 << 10;
const TEMPO_MOST_SHARDS: u64 = 1_000;

/// The rate that Cassandra goes by. Its `BloomCalculations` has the table of Fan et al., which is the
/// asymptotic formula to three digits, but for one entry that has two.
fn tabled_fpr(bits_per_key: u32, probes: u32) -> f64 {
    let decimals = if (bits_per_key, probes) == (5, 3) { 1 } else { 2 };
    format!("{:.decimals$e}", asymptotic_fpr(bits_per_key.into(), probes)).parse().unwrap_or(1.0)
}

/// The fewest bits a key for which that table has the rate, and then the fewest probes. ClickHouse has it too.
pub fn tabled_shape(fpr: f64, most_bits: u32) -> Option<(u32, u32)> {
    let probes_for = |bits| (1..=bits).find(|&probes| tabled_fpr(bits, probes) <= fpr);
    (2..=most_bits).find_map(|bits| Some((bits, probes_for(bits)?)))
}

pub fn advise_cassandra(want: Want) -> Advice {
    let setting = |chance: f64| {
        // From 0.393 up, its source passes these two the wrong way round.
        let (bits_per_key, probes) = if chance >= 0.393 {
            (1, 2)
        } else {
            tabled_shape(chance, 20).filter(|_| chance > CASSANDRA_LOWEST)?
        };
        let bits = whole_words(want.keys.saturating_mul(bits_per_key.into()).min(MAX_BITS) + 20);
        let text = format!("ALTER TABLE t WITH bloom_filter_fp_chance = {chance}");
        Some(Setting {
            is_bound: true,
            ..Setting::new(text, bits, double_hashing_bound(bits, want.keys, probes))
        })
    };
    let refusal = || {
        let best =
            setting(1.001 * CASSANDRA_LOWEST).and_then(|it| it.modelled).map_or(1.0, |it| it.1);
        Error::Unreachable(format!(
            "its lowest setting, {CASSANDRA_LOWEST}, takes 20 bits a key and with these keys may give {best:.1e}"
        ))
    };
    Advice {
        advised: from_the_top(want.fpr).filter_map(setting).find(|it| it.meets(want)).ok_or_else(refusal),
        obvious: setting(want.fpr).ok_or_else(refusal),
        others: Vec::new(),
        notes: vec!["There is one filter for each SSTable, sized by an estimate of its partitions. A change affects only those written later.".into()],
    }
}

pub fn advise_tempo(want: Want) -> Advice {
    let bits_for = |fpr: f64| (-(want.keys as f64) * fpr.ln() / (LN_2 * LN_2)).ceil().min(1e17);
    let setting = |fpr: f64, shard_bytes: u64| {
        let probes = (bits_for(fpr) / want.keys as f64 * LN_2).ceil() as u32;
        let bits = (bits_for(fpr) as u64).div_ceil(8 * shard_bytes).clamp(1, TEMPO_MOST_SHARDS)
            * 8
            * shard_bytes;
        let text = format!(
            "bloom_filter_false_positive: {fpr:?}\nbloom_filter_shard_size_bytes: {shard_bytes}"
        );
        Setting::new(text, bits, exact_fpr(bits, want.keys, probes.clamp(1, 64)))
    };
    let uncapped = |fpr| {
        setting(
            fpr,
            (bits_for(fpr) as u64)
                .div_ceil(8 * TEMPO_MOST_SHARDS)
                .next_multiple_of(TEMPO_SHARD_BYTES),
        )
    };
    Advice {
        advised: from_the_top(want.fpr).map(uncapped).find(|it| it.meets(want)).ok_or_else(|| Error::Unreachable("no setting reaches this rate".into())),
        obvious: Ok(setting(want.fpr, TEMPO_SHARD_BYTES)),
        others: Vec::new(),
        notes: vec!["There is one filter for each block, of 1 to 1,000 whole shards. Smaller shards would save memory on small blocks, but raise the rate of large ones. A lookup's false positives add up over the blocks.".into()],
    }
}

#[cfg(test)]
mod tests {
    use bloomlab_core::Abilities;

    use super::*;

    #[test]
    fn cassandra_chooses_from_its_rounded_table() {
        let keys = 10_000_000;
        for (fpr, bits_per_key, probes) in
            [(0.001, 15, 7), (0.0012, 14, 10), (0.0065, 11, 5), (0.01, 10, 5)]
        {
            let advice = advise_cassandra(Want { keys, fpr, abilities: Abilities::NONE });
            let (bits, rate) = advice.obvious.unwrap().modelled.unwrap();
            assert_eq!(bits / keys, bits_per_key);
            assert!(
                (rate / asymptotic_fpr(bits_per_key as f64, probes) - 1.0).abs() < 1e-4,
                "{fpr}"
            );
            assert!(advice.advised.unwrap().modelled.unwrap().1 <= fpr);
        }
    }
}
