//! How a key as people write it becomes the bytes that are hashed.

use std::iter::repeat_n;

use super::key::address_bytes;

/// No double needs more, and a number must not expand without bound.
const LARGEST_EXPONENT: u16 = 400;

/// Why something written is not a key of its type. It never holds the key, which may be private.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each has its message")]
pub enum Misspelling {
    #[error("holds a NUL byte, so it is binary or UTF-16")]
    Nul,
    #[error("is not UTF-8")]
    NotUtf8,
    #[error("is not a 64-bit integer")]
    NotAnInteger,
    #[error("is a number that has been through floating point, and may have lost digits")]
    LostDigits,
    #[error("is not pairs of hexadecimal digits")]
    NotHex,
    #[error("is a UUID, not plain hexadecimal digits")]
    UuidAsHex,
    #[error("is not a UUID")]
    NotAUuid,
    #[error("is not an IP address")]
    NotAnAddress,
    #[error("is a date outside the calendar")]
    OutOfRange,
    #[error("is not a date like 2024-01-31")]
    NotADate,
    #[error("is not a time like 2024-01-31 23:59:00")]
    NotATimestamp,
    #[error("is outside the years 1678 to 2553, which a range filter holds")]
    TimeOutOfRange,
    #[error("is not a decimal number")]
    NotANumber,
    #[error(
        "is bytes that spell hexadecimal digits, which may stand for themselves or for a digest"
    )]
    SpelledBytes,
    #[error("is one value, and the filter's keys have several fields")]
    Unwritable,
}

pub fn text(written: &[u8]) -> Result<&str, Misspelling> {
    if written.contains(&0) {
        return Err(Misspelling::Nul);
    }
    str::from_utf8(written).map_err(|_| Misspelling::NotUtf8)
}

#[inline(always)]
pub fn integer(written: &[u8]) -> Result<i128, Misspelling> {
    let usual = match written {
        [b'-', digits @ ..] => atoi_simd::parse_neg::<i64, false>(digits).map(i128::from),
        digits => atoi_simd::parse_pos::<u64, false>(digits).map(i128::from),
    };
    usual.or_else(|_| unusual_integer(written))
}

/// It takes `7.0`, as a column of integers is written once a missing value has made it floating.
fn unusual_integer(written: &[u8]) -> Result<i128, Misspelling> {
    let text = text(written)?;
    if let Ok(value) = text.parse() {
        let fits = (i64::MIN.into()..=u64::MAX.into()).contains(&value);
        return if fits { Ok(value) } else { Err(Misspelling::NotAnInteger) };
    }
    let whole = text.trim_end_matches('0').strip_suffix('.').map(str::parse::<i128>);
    match (whole, text.parse::<f64>()) {
        (Some(Ok(value)), _) if value.unsigned_abs() < 1 << f64::MANTISSA_DIGITS => Ok(value),
        (_, Ok(value)) if value.fract() == 0.0 => Err(Misspelling::LostDigits),
        _ => Err(Misspelling::NotAnInteger),
    }
}

pub fn hexadecimal(written: &[u8]) -> Result<impl Iterator<Item = u8>, Misspelling> {
    let digits = written.strip_prefix(b"0x").unwrap_or(written);
    match digits.as_chunks::<2>() {
        (pairs @ [_, ..], []) if digits.iter().all(u8::is_ascii_hexdigit) => {
            let nibble = |digit: u8| (digit & 15) + 9 * (digit >> 6);
            Ok(pairs.iter().map(move |&[high, low]| nibble(high) << 4 | nibble(low)))
        }
        _ if uuid(written).is_ok() => Err(Misspelling::UuidAsHex),
        _ => text(written).and(Err(Misspelling::NotHex)),
    }
}

pub fn uuid(written: &[u8]) -> Result<[u8; 16], Misspelling> {
    let parsed = uuid::Uuid::try_parse_ascii(written).map(uuid::Uuid::into_bytes);
    parsed.or_else(|_| text(written).and(Err(Misspelling::NotAUuid)))
}

pub fn address(written: &[u8]) -> Result<[u8; 16], Misspelling> {
    text(written)?.parse().map(address_bytes).map_err(|_| Misspelling::NotAnAddress)
}

#[inline]
pub fn lower_case(written: &[u8], key: &mut Vec<u8>) -> Result<(), Misspelling> {
    if written.is_ascii() {
        key.extend(written.iter().map(u8::to_ascii_lowercase));
    } else {
        let text = str::from_utf8(written).map_err(|_| Misspelling::NotUtf8)?;
        key.extend(text.to_lowercase().as_bytes());
    }
    Ok(())
}

/// Appends a number with no exponent, no plus sign and no needless zeros.
pub fn decimal(written: &[u8], key: &mut Vec<u8>) -> Result<(), Misspelling> {
    let text = text(written)?;
    if matches!(text, "inf" | "-inf") {
        key.extend(written);
        return Ok(());
    }
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (number, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits = [whole, fraction].concat();
    let is_number = !digits.is_empty() && digits.bytes().all(|it| it.is_ascii_digit());
    let exponent = exponent.parse::<i16>().ok().filter(|it| it.unsigned_abs() <= LARGEST_EXPONENT);
    let exponent = exponent.filter(|_| is_number).ok_or(Misspelling::NotANumber)?;

    let significant = digits.trim_matches('0').as_bytes();
    if significant.is_empty() {
        key.push(b'0');
        return Ok(());
    }
    let leading_zeros = digits.len() - digits.trim_start_matches('0').len();
    let point = whole.len() as isize - leading_zeros as isize + isize::from(exponent);
    let (before, after) = significant.split_at((point.max(0) as usize).min(significant.len()));
    key.extend(text.starts_with('-').then_some(b'-'));
    key.extend(before);
    key.extend(repeat_n(b'0', point.max(1) as usize - before.len()));
    if !after.is_empty() {
        key.push(b'.');
        key.extend(repeat_n(b'0', point.min(0).unsigned_abs()));
        key.extend(after);
    }
    Ok(())
}
