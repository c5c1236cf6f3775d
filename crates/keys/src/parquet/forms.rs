//! From a key as people write it to the bytes that a Parquet file's own filters hash.

use chrono::{DateTime, NaiveDate, NaiveDateTime};
use parquet::basic::Type;

use super::cells::{CellType, Meaning, NANOSECONDS};
use crate::Fault;

impl CellType {
    /// The stored forms that a written key may have in such a column, as its filter hashes them. There
    /// are none if it is out of the column's range, and two for a floating zero.
    pub fn stored_forms(self, written: &[u8]) -> Result<Vec<Vec<u8>>, Fault> {
        let text = str::from_utf8(written).unwrap_or_default().trim();
        let forms = match self.meaning {
            Meaning::Half | Meaning::OldTimestamp | Meaning::Nothing => {
                return Err(Fault::OddColumn(
                    "values of a type whose filters are not known".into(),
                ));
            }
            Meaning::Text | Meaning::Binary => Some(vec![written.into()]),
            Meaning::Boolean => {
                text.to_lowercase().parse::<bool>().ok().map(|truth| vec![vec![truth.into()]])
            }
            Meaning::Uuid => uuid::Uuid::try_parse(text).ok().map(|id| vec![id.as_bytes().into()]),
            Meaning::Real => text.parse::<f64>().ok().map(|real| {
                let signs = if real == 0.0 { &[1.0, -1.0][..] } else { &[1.0] };
                let stored = |sign: &f64| match self.physical {
                    Type::FLOAT => {
                        (text.parse().unwrap_or(0f32) * *sign as f32).to_le_bytes().into()
                    }
                    _ => (real * sign).to_le_bytes().into(),
                };
                signs.iter().map(stored).collect()
            }),
            Meaning::Signed | Meaning::Unsigned => {
                scaled(text, 0).map(|value| self.whole_forms(value))
            }
            Meaning::Decimal { scale } => {
                scaled(text, scale.into()).map(|value| self.whole_forms(value))
            }
            Meaning::Date => text
                .parse::<NaiveDate>()
                .ok()
                .map(|day| self.whole_forms(Some(day.to_epoch_days().into()))),
            Meaning::Timestamp { ticks_a_second } => instant(text).map(|time| {
                let (seconds, part) = (
                    i128::from(time.timestamp()),
                    i128::from(time.timestamp_subsec_nanos()) * ticks_a_second,
                );
                self.whole_forms(
                    (part % NANOSECONDS == 0)
                        .then(|| seconds * ticks_a_second + part / NANOSECONDS),
                )
            }),
        };
        forms.ok_or(Fault::NotOfColumn(self.noun()))
    }

    fn whole_forms(self, value: Option<i128>) -> Vec<Vec<u8>> {
        let stored = |value: i128| {
            let least_bytes = (129 - (value ^ value >> 127).leading_zeros() as usize).div_ceil(8);
            let (length, is_little) = match self.physical {
                Type::INT32 => (4, true),
                Type::INT64 => (8, true),
                Type::FIXED_LEN_BYTE_ARRAY => (self.length, false),
                _ => (least_bytes, false),
            };
            let fits = if self.meaning == Meaning::Unsigned {
                value >> (8 * length) == 0
            } else {
                least_bytes <= length
            };
            let mut bytes =
                Vec::from_iter((0..length).map(|byte| (value >> (8 * byte).min(127)) as u8));
            if !is_little {
                bytes.reverse();
            }
            fits.then_some(bytes)
        };
        Vec::from_iter(value.and_then(stored))
    }
}

/// A decimal number times ten to the `scale`, if it is a number, and within that if it is then whole.
fn scaled(text: &str, scale: i32) -> Option<Option<i128>> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let digits = format!("{}{fraction}", whole.strip_prefix(['-', '+']).unwrap_or(whole));
    let (fraction, scale) = (fraction.trim_end_matches('0'), scale as usize);
    let value = || {
        format!(
            "{whole}{}{fraction:0<scale$}",
            if whole.ends_with(|it: char| it.is_ascii_digit()) { "" } else { "0" }
        )
        .parse()
        .ok()
    };
    (!digits.is_empty() && digits.bytes().all(|it| it.is_ascii_digit()))
        .then(|| value().filter(|_| fraction.len() <= scale))
}

/// A time with no zone is in UTC, as the column's are written.
fn instant(text: &str) -> Option<DateTime<chrono::Utc>> {
    let zoned = text.parse::<DateTime<chrono::FixedOffset>>().map(|time| time.to_utc());
    zoned
        .or_else(|_| text.replacen(' ', "T", 1).parse::<NaiveDateTime>().map(|time| time.and_utc()))
        .ok()
}
