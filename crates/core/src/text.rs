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

/// The least number of so many significant digits that is not below this one.
pub fn rounded_up(value: f64, digits: i32) -> f64 {
    let exponent = value.log10().floor() as i32 + 1 - digits;
    format!("{}e{exponent}", (value / 10f64.powi(exponent)).ceil()).parse().unwrap_or(value)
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

/// `30M` or `1.5k`.
pub fn short_count(value: f64) -> String {
    let (scaled, unit) = in_thousands(value, &["", "k", "M", "B", "T"]);
    format!("{}{unit}", plain(scaled))
}

/// `1.20 MB`.
pub fn bytes(value: f64) -> String {
    match in_thousands(value, &["B", "kB", "MB", "GB", "TB", "PB", "EB"]) {
        (whole, "B") => format!("{whole:.0} B"),
        (scaled, unit) => format!("{} {unit}", significant(scaled, 3)),
    }
}

/// `1.5 ms`, from nanoseconds.
pub fn duration(nanoseconds: f64) -> String {
    let (scaled, unit) = match nanoseconds / 1e9 {
        seconds @ 7_200.0.. => (seconds / 3_600.0, "hours"),
        seconds @ 120.0.. => (seconds / 60.0, "minutes"),
        _ => in_thousands(nanoseconds, &["ns", "µs", "ms", "s"]),
    };
    format!("{} {unit}", significant(scaled, 2))
}

fn in_thousands(value: f64, units: &[&'static str]) -> (f64, &'static str) {
    let power = (((value.abs() * 1.000_001).log10() / 3.0) as usize).min(units.len() - 1);
    (value / 1000f64.powi(power as i32), units[power])
}

/// `8% less memory`, or `3.1 times the memory`.
pub fn change(ratio: f64, what: &str) -> String {
    match ratio {
        1.0 => format!("the same {what}"),
        2.0.. => format!("{} times the {what}", significant(ratio, 2)),
        1.0.. => format!("{}% more {what}", significant(100.0 * (ratio - 1.0), 2)),
        _ => format!("{}% less {what}", significant(100.0 * (1.0 - ratio), 2)),
    }
}

/// `a`, `a and b`, or `a, b and c`.
pub fn list(items: &[impl AsRef<str>]) -> String {
    let items: Vec<&str> = items.iter().map(AsRef::as_ref).collect();
    match items.split_last() {
        Some((last, rest @ [_, ..])) => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// The start of a user's text, in quotes, with nothing in it that a terminal would act on.
pub fn quoted(bytes: &[u8]) -> String {
    const SHOWN: usize = 60;
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(4 * SHOWN + 4)]);
    let start: String = text.chars().take(SHOWN).collect();
    format!("{start:?}{}", if start.len() < text.len() { "..." } else { "" })
}

/// Text with its control characters spelled out.
pub fn printable(text: &str) -> String {
    let spell = |letter: char| {
        if letter.is_control() { letter.escape_default().collect() } else { letter.to_string() }
    };
    text.chars().map(spell).collect()
}

/// A path, fit to show.
pub fn path(path: &std::path::Path) -> String {
    printable(&path.to_string_lossy())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_carry_no_float_noise() {
        assert_eq!([plain(0.1 + 0.2), plain(1200.0), plain(-0.0)], ["0.3", "1200", "0"]);
        assert_eq!([rate(0.009_999_9), rate(1.234e-6), rate(0.5)], ["1.00%", "1.23e-6", "50.0%"]);
        assert_eq!([round_rate(0.07), round_rate(0.1f64.powi(7))], ["7%", "1e-7"]);
        assert_eq!(
            [count(1_234_567), short_count(3e7), bytes(1.2e6)],
            ["1,234,567", "30M", "1.20 MB"]
        );
    }

    #[test]
    fn users_text_cannot_drive_a_terminal() {
        assert_eq!(quoted(b"\x1b[2Jx"), r#""\u{1b}[2Jx""#);
        assert_eq!(printable("a\u{1b}\né"), r"a\u{1b}\né");
    }
}
