//! How full a cuckoo table can safely get.

/// The load that a large windowed table is sized to, and its threshold.
pub const WINDOWED_LOADS: (f64, f64) = (0.94, 0.965);

/// The load that a large table is sized to, and the threshold past which no placement exists.
pub fn loads(slots_per_bucket: u32) -> (f64, f64) {
    match slots_per_bucket {
        ..=2 => (0.84, 0.897),
        3..=4 => (0.95, 0.980),
        5.. => (0.98, 0.9978),
    }
}

/// Whether `slots` slots take `keys` distinct keys with only a negligible chance of a refusal.
///
/// A key can go to one of `sets` different sets of slots, each of `set_slots`.
pub(crate) fn safely_holds(
    keys: u64,
    slots: u64,
    (load, threshold): (f64, f64),
    (sets, set_slots): (f64, u32),
) -> bool {
    let keys = keys as f64;
    if keys <= set_slots.into() {
        return true;
    }
    // The load at which a table jams varies about the threshold by the square root of its size.
    let spread = if set_slots <= 4 { 7.0 } else { 3.2 };
    // Small tables and short fingerprints have few sets of slots, so one may get too many keys.
    let overflows: f64 = (0..=set_slots)
        .map(|taken| (keys - f64::from(taken)) / f64::from(taken + 1) / sets)
        .product();
    slots as f64 >= (keys / load).max(keys / threshold + spread * keys.sqrt())
        && sets * overflows <= (keys * 1e-11).clamp(1e-7, 1e-4)
}
