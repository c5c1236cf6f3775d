//! Dates and timestamps as people write them, in the order of ISO 8601.

use chrono::{DateTime, FixedOffset};

use super::spelling::{Misspelling, text};

const DATE_LENGTH: usize = "2024-01-31".len();

fn parse(parts: &[&str]) -> Option<DateTime<FixedOffset>> {
    DateTime::parse_from_rfc3339(&parts.concat()).ok()
}

pub fn days(written: &[u8]) -> Result<i128, Misspelling> {
    let midnight = parse(&[text(written)?, "T00:00:00Z"]).ok_or(Misspelling::NotADate)?;
    Ok(midnight.date_naive().to_epoch_days().into())
}

/// A time with no zone is in UTC. A date alone is refused, since as a range's end it could mean the whole day.
pub fn nanoseconds(written: &[u8]) -> Result<i128, Misspelling> {
    let written = text(written)?;
    let (date, rest) =
        written.split_at_checked(DATE_LENGTH + 1).ok_or(Misspelling::NotATimestamp)?;
    let (time, zone) = rest.split_at(rest.find(['+', '-', 'Z', 'z']).unwrap_or(rest.len()));
    // Spreadsheets leave out an hour's first zero and the seconds, and PostgreSQL a zone's minutes.
    let zero = if time.find(':') == Some(1) { "0" } else { "" };
    let seconds = if zero.len() + time.len() == "23:59".len() { ":00" } else { "" };
    let rest_of_zone = match zone.len() {
        0 => "Z",
        3 => ":00",
        _ => "",
    };
    let time = parse(&[date, zero, time, seconds, zone, rest_of_zone])
        .ok_or(Misspelling::NotATimestamp)?;
    let whole = i128::from(time.timestamp()) * 1_000_000_000;
    Ok(whole + i128::from(time.timestamp_subsec_nanos()))
}

#[test]
fn every_usual_spelling_of_a_moment_is_one_key() {
    for written in [
        "2024-01-31 23:59:00.25",
        "2024-01-31T23:59:00.250Z",
        "2024-01-31 23:59:00.250+00",
        "2024-02-01T05:29:00.25+05:30",
        "2024-01-31 15:59:00.25-08",
    ] {
        assert_eq!(nanoseconds(written.as_bytes()), Ok(1_706_745_540_250_000_000), "{written}");
    }
    assert_eq!([b"1969-12-31", b"2024-01-31"].map(|it| days(it)), [Ok(-1), Ok(19_753)]);
    assert_eq!(nanoseconds(b"1970-01-01 0:01"), Ok(60_000_000_000));
    assert_eq!(nanoseconds(b"2024-01-31"), Err(Misspelling::NotATimestamp));
    assert_eq!(nanoseconds(b"9999-12-31 00:00:00"), Ok(253_402_214_400_000_000_000));
    for written in ["24-01-31", "2024-02-30", "01/02/2024", "2024-01-31 00:00:00"] {
        assert_eq!(days(written.as_bytes()), Err(Misspelling::NotADate), "{written}");
    }
}
