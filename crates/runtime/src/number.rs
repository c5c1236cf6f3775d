//! Numbers as people type them.

pub use bloomlab_core::design::number::{parse_count, parse_rate};
use bloomlab_core::{Error, Result};

/// [`parse_count`], for a number from 1 to `most`.
pub fn parse_count_up_to(text: &str, most: u64) -> Result<u64> {
    match parse_count(text)? {
        0 => Err(Error::Invalid("it must be at least 1".into())),
        count if count <= most => Ok(count),
        _ => Err(Error::Invalid(format!("it must be at most {}", crate::text::count(most)))),
    }
}

/// Reads a rate that may also be none or all.
pub fn parse_share(text: &str) -> Result<f64> {
    match text.trim() {
        "100%" => Ok(1.0),
        "0%" => Ok(0.0),
        number if let Ok(end @ (0.0 | 1.0)) = number.parse() => Ok(end),
        _ => parse_rate(text),
    }
}

/// Reads a time such as `100us`, as nanoseconds.
pub fn parse_nanoseconds(text: &str) -> Result<f64> {
    let units = [("ns", 1.0), ("us", 1e3), ("µs", 1e3), ("μs", 1e3), ("ms", 1e6), ("s", 1e9)];
    quantity(text, &units).filter(|time| time.is_finite()).ok_or_else(|| {
        Error::Invalid("it must be a time with its unit, such as 500ns, 100us or 5ms".into())
    })
}

/// Reads a number above 0 that is followed by one of these units, each of which has its size.
fn quantity(text: &str, units: &[(&str, f64)]) -> Option<f64> {
    let text = text.trim().replace('_', "").to_lowercase();
    let number = |unit| text.strip_suffix(unit)?.trim().parse().ok().filter(|&it: &f64| it > 0.0);
    units.iter().find_map(|&(unit, size)| Some(number(unit)? * size))
}

/// Reads a size such as `64MB` or `64MiB`.
pub fn parse_bytes(text: &str) -> Result<u64> {
    if text.trim_end().ends_with("Mb") || text.trim_end().ends_with("Gb") {
        return Err(Error::Invalid("write MB or GB for bytes; a small b could mean bits".into()));
    }
    let decimal = [
        ("", 0),
        ("b", 0),
        ("k", 3),
        ("kb", 3),
        ("m", 6),
        ("mb", 6),
        ("g", 9),
        ("gb", 9),
        ("t", 12),
        ("tb", 12),
        ("pb", 15),
    ];
    let decimal = decimal.map(|(unit, power)| (unit, 10f64.powi(power)));
    let binary = [("kib", 10), ("mib", 20), ("gib", 30), ("tib", 40)]
        .map(|(unit, power)| (unit, 2f64.powi(power)));
    let bytes = quantity(text, &[&decimal[..], &binary].concat())
        .filter(|bytes| (1.0..=1e17).contains(bytes));
    bytes.map(|bytes| bytes.round() as u64).ok_or_else(|| {
        Error::Invalid("it must be a size from 1B to 100PB, such as 64MB or 64MiB".into())
    })
}
