//! fjall, whose knob is a rate. Its other one, `BitsPerKey`, takes only whole bits.

use std::f64::consts::LN_2;

use bloomlab_core::memory::MAX_BITS;

use super::advice::textbook_bits;
use crate::double_hashing::double_hashing_bound;

const LOWEST_FPR: f64 = 1e-7;
/// A large filter is stored in parts of this size, each with a header.
const PART_BYTES: u64 = 4_096;
const HEADER_BYTES: u64 = 55;

/// The rate, of three digits, for which it takes about so many bits a key.
pub fn rate_for(bits_per_key: f64) -> f64 {
    format!("{:.2e}", (-bits_per_key * LN_2 * LN_2).exp()).parse().expect("digits make a number")
}

pub fn obvious_knob(fpr: f64) -> f64 {
    fpr.max(LOWEST_FPR)
}

pub fn name(fpr: f64) -> String {
    format!("FalsePositiveRate({fpr:?})")
}

/// The bytes and the rate of one file's filter.
pub fn model(fpr: f64, keys: u64) -> (u64, f64) {
    let bytes = ((keys as f64 * textbook_bits(fpr) / 8.0).ceil() as u64).min(MAX_BITS / 8);
    let probes = (((8 * bytes / keys) as f64 * LN_2) as u32).max(1);
    (
        bytes + HEADER_BYTES * bytes.div_ceil(PART_BYTES),
        double_hashing_bound(8 * bytes, keys, probes),
    )
}

pub fn for_all_levels(name: &str) -> String {
    format!("FilterPolicy::all(FilterPolicyEntry::Bloom(BloomConstructionPolicy::{name}))")
}

pub fn code(levels: &[Option<f64>]) -> String {
    let entry = |(level, fpr): (usize, &Option<f64>)| match *fpr {
        Some(fpr) => format!("        Bloom(Policy::{}), // L{level}\n", name(fpr)),
        None => format!("        None, // L{level}\n"),
    };
    let entries = String::from_iter(levels.iter().enumerate().map(entry));
    format!(
        "fn filter_policy() -> fjall::config::FilterPolicy {{
    use fjall::config::{{BloomConstructionPolicy as Policy, FilterPolicy, FilterPolicyEntry::*}};
    FilterPolicy::new([
{entries}    ])
}}"
    )
}
