//! Pebble, whose knob is whole bits a key. It is modelled from its source alone.

use bloomlab_core::memory::MAX_BITS;
use bloomlab_core::{BlockedDesign, Model};

use crate::double_hashing::double_hashing_excess;

const LINE_BITS: u64 = 512;
const TRAILER_BYTES: u64 = 5;
/// Its probes for 1 to 10 bits a key, and for any more.
const PROBES: [u32; 10] = [1, 1, 2, 3, 3, 4, 4, 5, 5, 6];

pub fn name(bits_per_key: f64) -> String {
    format!("bloom.FilterPolicy({bits_per_key})")
}

/// The bytes and the rate of one file's filter. It probes a cache line by double hashing, from 32 bits of hash.
pub fn model(bits_per_key: u64, keys: u64) -> (u64, f64) {
    let probes = PROBES[(bits_per_key as usize).min(PROBES.len()) - 1];
    let lines = keys.saturating_mul(bits_per_key).min(MAX_BITS / 2).div_ceil(LINE_BITS) | 1;
    let ideal =
        BlockedDesign::new(lines * LINE_BITS, probes).map_or(1.0, |it| it.predict(keys).fpr);
    let excess = double_hashing_excess(LINE_BITS, keys.div_ceil(lines), probes);
    (lines * LINE_BITS / 8 + TRAILER_BYTES, (ideal + excess + keys as f64 / 2f64.powi(32)).min(1.0))
}

pub fn code(levels: &[Option<f64>]) -> String {
    let line = |(level, bits): (usize, &Option<f64>)| {
        let policy = bits.map_or("pebble.NoFilterPolicy".into(), name);
        format!("options.Levels[{level}].FilterPolicy = {policy}")
    };
    Vec::from_iter(levels.iter().enumerate().map(line)).join("\n")
}

#[test]
fn the_model_is_near_the_rates_in_pebbles_own_simulation() {
    for (bits, published) in [(8, 0.0244), (10, 0.0114), (14, 0.00365), (16, 0.00246), (20, 0.0014)]
    {
        let ratio = model(bits, 10_000).1 / published;
        assert!((0.95..1.1).contains(&ratio), "{bits}: {ratio}");
    }
}
