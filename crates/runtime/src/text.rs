//! Numbers and users' text, made fit to show.

pub use bloomlab_core::text::*;

/// The least number of so many significant digits that is not below this one.
pub fn rounded_up(value: f64, digits: i32) -> f64 {
    let exponent = value.log10().floor() as i32 + 1 - digits;
    format!("{}e{exponent}", (value / 10f64.powi(exponent)).ceil()).parse().unwrap_or(value)
}

/// `30M` or `1.5k`.
pub fn short_count(value: f64) -> String {
    let (scaled, unit) = in_thousands(value, &["", "k", "M", "B", "T"]);
    format!("{}{unit}", plain(scaled))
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

/// A path, fit to show.
pub fn path(path: &std::path::Path) -> String {
    printable(&path.to_string_lossy())
}

#[test]
fn counts_are_short_and_users_text_cannot_drive_a_terminal() {
    assert_eq!(short_count(3e7), "30M");
    assert_eq!(quoted(b"\x1b[2Jx"), r#""\u{1b}[2Jx""#);
    assert_eq!(printable("a\u{1b}\né"), r"a\u{1b}\né");
}
