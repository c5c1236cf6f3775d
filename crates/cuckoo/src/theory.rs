//! The rate of a cuckoo filter, and how full it can safely get.

use bloomlab_core::bloom::theory::at_least_once;

/// Sizing keeps the chance that a few buckets overflow by bad luck under about this.
const OVERFLOW_RISK: f64 = 1e-7;

/// The exact rate, less the hash's floor.
///
/// A stranger passes if some key has its fingerprint and its pair of buckets, wherever that key
/// ended up. In an odd table one bucket for each fingerprint is paired with itself.
pub fn fpr(buckets: u64, fingerprints: u64, keys: u64) -> f64 {
    let matching =
        |ways: f64| at_least_once(ways / (buckets as f64 * fingerprints as f64), keys as f64);
    let self_paired = (buckets % 2) as f64 / buckets as f64;
    self_paired * matching(1.0) + (1.0 - self_paired) * matching(2.0)
}

/// The load that a large table is sized to, and the threshold past which no placement exists.
pub fn loads(slots_per_bucket: u32) -> (f64, f64) {
    match slots_per_bucket {
        ..=2 => (0.84, 0.897),
        3..=4 => (0.95, 0.980),
        5.. => (0.98, 0.9978),
    }
}

/// Whether an even table takes `keys` distinct keys with only a negligible chance of a refusal.
pub fn safely_holds(buckets: u64, slots_per_bucket: u32, fingerprints: u64, keys: u64) -> bool {
    let (slots, keys) = (buckets as f64 * f64::from(slots_per_bucket), keys as f64);
    let pair_slots = 2 * slots_per_bucket;
    if keys <= pair_slots.into() {
        return true;
    }
    // The load at which a table jams varies about the threshold by the square root of its size.
    let (load, threshold) = loads(slots_per_bucket);
    let spread = if slots_per_bucket <= 2 { 7.0 } else { 3.2 };
    if slots < (keys / load).max(keys / threshold + spread * keys.sqrt()) {
        return false;
    }
    // Small tables and short fingerprints have few pairs of buckets, so one may get too many keys.
    let half = buckets as f64 / 2.0;
    let pairs = half * at_least_once(1.0 / half, fingerprints as f64) * half;
    let overflows: f64 = (0..=pair_slots)
        .map(|taken| (keys - f64::from(taken)) / f64::from(taken + 1) / pairs)
        .product();
    pairs * overflows <= OVERFLOW_RISK
}
