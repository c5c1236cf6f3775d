//! Cassandra and Tempo, which are modelled from their source alone.

use std::f64::consts::LN_2;

use bloomlab_core::Error;
use bloomlab_core::bloom::theory::{asymptotic_fpr, exact_fpr};
use bloomlab_core::memory::{MAX_BITS, whole_words};

use super::{Advice, Setting, Want, double_hashing_bound, from_the_top};

const CASSANDRA_LOWEST: f64 = 6.71e-5;
const TEMPO_SHARD_BYTES: u64 = 100 << 10;
const TEMPO_MOST_SHARDS: u64 = 1_000;

pub fn advise_cassandra(want: Want) -> Advice {
    let setting = |chance: f64| {
        let reaching = |bits: u32| {
            (1..=bits)
                .find(|&probes| asymptotic_fpr(bits.into(), probes) <= chance)
                .map(|probes| (bits, probes))
        };
        // From 0.393 up, its source passes these two the wrong way round.
        let (bits_per_key, probes) = if chance >= 0.393 {
            (1, 2)
        } else {
            (2..=20).find_map(reaching).filter(|_| chance > CASSANDRA_LOWEST)?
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
