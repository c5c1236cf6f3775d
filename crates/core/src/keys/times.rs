//! Dates and timestamps as people write them, in the order of ISO 8601.

use chrono::{DateTime, FixedOffset};

use super::spelling::{Misspelling, text};

const DATE_LENGTH: usize = "2024-01-31".len();

fn parse(parts: [&str; 2]) -> Option<DateTime<FixedOffset>> {
    DateTime::parse_from_rfc3339(&parts.concat()).ok()
}

pub fn days(written: &[u8]) -> Result<i128, Misspelling> {
    let midnight = parse([text(written)?, "T00:00:00Z"]).ok_or(Misspelling::NotADate)?;
    Ok(midnight.date_naive().to_epoch_days().into())
}

/// A time with no zone is in UTC. A date alone is refused, since as a range's end it could mean the whole day.
pub fn nanoseconds(written: &[u8]) -> Result<i128, Misspelling> {
    let written = text(written)?;
    let time = written.get(DATE_LENGTH..).unwrap_or_default();
    let missing = match time.rsplit_once(['+', '-', 'Z', 'z']) {
        None => "Z",
        // PostgreSQL and DuckDB write a zone's hours alone.
        Some((_, zone)) if zone.len() == 2 => ":00",
        Some(_) => "",
    };
    let time = parse([written, missing]).ok_or(Misspelling::NotATimestamp)?;
    let whole = i128::from(time.timestamp()) * 1_000_000_000;
    super::KeyList::time_of(whole + i128::from(time.timestamp_subsec_nanos()))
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
    assert_eq!(nanoseconds(b"2024-01-31"), Err(Misspelling::NotATimestamp));
    assert_eq!(nanoseconds(b"9999-12-31 00:00:00"), Err(Misspelling::TimeOutOfRange));
    for written in ["24-01-31", "2024-02-30", "01/02/2024", "2024-01-31 00:00:00"] {
        assert_eq!(days(written.as_bytes()), Err(Misspelling::NotADate), "{written}");
    }
}
