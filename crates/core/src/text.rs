//! Numbers and users' text, made fit to show.

/// A number to so many significant digits, with no exponent. Whole digits are never dropped.
pub fn significant(value: f64, digits: i32) -> String {
    if value == 0.0 || !value.is_finite() {
        return format!("{}", value.abs());
    }
    let rounded: f64 = format!("{value:.*e}", digits as usize - 1).parse().unwrap_or(value);
    format!("{value:.*}", (digits - 1 - rounded.abs().log10().floor() as i32).max(0) as usize)
}

/// A number to six significant digits, less its trailing zeros.
pub fn plain(value: f64) -> String {
    let text = significant(value, 6);
    if text.contains('.') {
        text.trim_end_matches('0').trim_end_matches('.').to_owned()
    } else {
        text
    }
}

/// A measured rate: `0.998%`, or `1.20e-6` where a percentage would be mostly zeros.
pub fn rate(value: f64) -> String {
    match value {
        0.0 => "0".into(),
        ..9.995e-5 => format!("{value:.2e}"),
        _ => format!("{}%", significant(100.0 * value, 3)),
    }
}

/// A rate that someone chose: `1%` or `1e-6`.
pub fn round_rate(value: f64) -> String {
    if value > 0.0 && value < 9.995e-5 {
        exponent(value)
    } else {
        format!("{}%", plain(100.0 * value))
    }
}

/// `1e-6` or `2.5e-7`.
pub fn exponent(value: f64) -> String {
    format!("{:e}", format!("{value:.5e}").parse().unwrap_or(value))
}

/// `1,234,567`.
pub fn count(value: u64) -> String {
    let digits = value.to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

/// `1 key` or `1,234 keys`.
pub fn counted(value: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(value), if value == 1 { "" } else { "s" })
}

/// `1.20 MB`.
pub fn bytes(value: f64) -> String {
    match in_thousands(value, &["B", "kB", "MB", "GB", "TB", "PB", "EB"]) {
        (whole, "B") => format!("{whole:.0} B"),
        (scaled, unit) => format!("{} {unit}", significant(scaled, 3)),
    }
}

/// A number in the largest of these units, each a thousand of the one before, that it fills.
pub fn in_thousands(value: f64, units: &[&'static str]) -> (f64, &'static str) {
    let power = (((value.abs() * 1.000_001).log10() / 3.0) as usize).min(units.len() - 1);
    (value / 1000f64.powi(power as i32), units[power])
}

/// Text with its control characters spelled out.
pub fn printable(text: &str) -> String {
    let spell = |letter: char| {
        if letter.is_control() { letter.escape_default().collect() } else { letter.to_string() }
    };
    text.chars().map(spell).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_carry_no_float_noise() {
        assert_eq!([plain(0.1 + 0.2), plain(1200.0), plain(-0.0)], ["0.3", "1200", "0"]);
        assert_eq!([rate(0.009_999_9), rate(1.234e-6), rate(0.5)], ["1.00%", "1.23e-6", "50.0%"]);
        assert_eq!([round_rate(0.07), round_rate(0.1f64.powi(7))], ["7%", "1e-7"]);
        assert_eq!([count(1_234_567), bytes(1.2e6)], ["1,234,567", "1.20 MB"]);
    }
}
