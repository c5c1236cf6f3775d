//! How a key as people write it becomes the bytes that are hashed.

use std::str::FromStr;

use super::key::address_bytes;
use super::list::push_integer;
use crate::design::unknown_name;
use crate::{Error, Result};

/// The one type of a filter's keys. It is saved with the filter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum KeyType {
    /// UTF-8 text.
    #[default]
    Text = 0,
    /// Any `i64` or `u64`, in decimal.
    Int = 1,
    /// Bytes, as pairs of hexadecimal digits.
    Hex = 2,
    /// Bytes as they stand.
    Bytes = 3,
    /// A UUID's 16 bytes, with or without its dashes.
    Uuid = 4,
    /// An IPv4 or IPv6 address.
    Ip = 5,
    /// A program's tuples or own type, which have no written form.
    Fields = 6,
}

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
    #[error("cannot stand for a program's tuple or own type")]
    Unwritable,
}

impl KeyType {
    /// Every type, in the order of their codes in a saved filter.
    pub const ALL: [Self; 7] =
        [Self::Text, Self::Int, Self::Hex, Self::Bytes, Self::Uuid, Self::Ip, Self::Fields];

    /// Its name, in lower case.
    pub fn name(self) -> &'static str {
        ["text", "int", "hex", "bytes", "uuid", "ip", "fields"][self as usize]
    }

    /// Whether anything that both types can read is the same key under both.
    pub fn same_kind(self, other: Self) -> bool {
        let kind = |key_type| match key_type {
            Self::Bytes => Self::Text,
            Self::Uuid => Self::Hex,
            other => other,
        };
        kind(self) == kind(other)
    }

    /// Whether a program's value of the `given` type is text that must be parsed to be a key of this
    /// one. If it cannot be such a key at all, that is an error.
    #[inline]
    pub fn must_parse(self, given: Self) -> Result<bool> {
        match (self, given) {
            (Self::Hex | Self::Uuid | Self::Ip, Self::Text) => Ok(true),
            (Self::Hex, Self::Bytes) => Ok(false),
            _ if self.same_kind(given) => Ok(false),
            _ => Err(Error::WrongKeyType { held: self, asked: given }),
        }
    }

    /// The integer that a float holds. Past its `exact_bits`, it no longer tells each from the next.
    #[inline]
    pub fn integer_of_float(value: f64, exact_bits: u32) -> Result<i64, Misspelling> {
        match value as i64 {
            whole if whole as f64 == value && whole.unsigned_abs() < 1 << exact_bits => Ok(whole),
            _ if value.fract() == 0.0 => Err(Misspelling::LostDigits),
            _ => Err(Misspelling::NotAnInteger),
        }
    }

    /// Whether a key is the very bytes that spell it.
    pub fn is_verbatim(self) -> bool {
        self.same_kind(Self::Text)
    }

    /// Whether text is all ASCII with no NUL, as nearly all is. Any part of it is then a key of `Text`.
    #[inline]
    pub fn is_plain(text: &[u8]) -> bool {
        text.iter().fold(0, |most, byte| byte.wrapping_sub(1).max(most)) < 0x7f
    }

    /// Fails unless these bytes are a key of `Text`.
    #[inline]
    pub fn check_text(written: &[u8]) -> Result<(), Misspelling> {
        if Self::is_plain(written) { Ok(()) } else { as_text(written).map(drop) }
    }

    /// Appends the key that `written` spells, in the form that a [`KeyList`](super::KeyList) holds.
    #[inline]
    pub fn parse_into(self, written: &[u8], key: &mut Vec<u8>) -> Result<(), Misspelling> {
        if !matches!(self, Self::Bytes | Self::Int) {
            Self::check_text(written)?;
        }
        match self {
            Self::Text | Self::Bytes => key.extend_from_slice(written),
            Self::Int => push_integer(integer(written)?, key),
            Self::Hex => key.extend(hexadecimal(written)?),
            Self::Uuid => key.extend(uuid(written).ok_or(Misspelling::NotAUuid)?),
            Self::Ip => {
                let address = as_text(written)?.parse().map_err(|_| Misspelling::NotAnAddress)?;
                key.extend(address_bytes(address));
            }
            Self::Fields => return Err(Misspelling::Unwritable),
        }
        Ok(())
    }
}

fn as_text(written: &[u8]) -> Result<&str, Misspelling> {
    if written.contains(&0) {
        return Err(Misspelling::Nul);
    }
    str::from_utf8(written).map_err(|_| Misspelling::NotUtf8)
}

#[inline(always)]
pub(super) fn integer(written: &[u8]) -> Result<i128, Misspelling> {
    let usual = match written {
        [b'-', digits @ ..] => atoi_simd::parse_neg::<i64, false>(digits).map(i128::from),
        digits => atoi_simd::parse_pos::<u64, false>(digits).map(i128::from),
    };
    usual.or_else(|_| unusual_integer(written))
}

/// It takes `7.0`, as a column of integers is written once a missing value has made it floating.
fn unusual_integer(written: &[u8]) -> Result<i128, Misspelling> {
    let text = as_text(written)?;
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

fn hexadecimal(written: &[u8]) -> Result<impl Iterator<Item = u8>, Misspelling> {
    let digits = written.strip_prefix(b"0x").unwrap_or(written);
    match digits.as_chunks::<2>() {
        (pairs @ [_, ..], []) if digits.iter().all(u8::is_ascii_hexdigit) => {
            let nibble = |digit: u8| (digit & 15) + 9 * (digit >> 6);
            Ok(pairs.iter().map(move |&[high, low]| nibble(high) << 4 | nibble(low)))
        }
        _ if uuid(written).is_some() => Err(Misspelling::UuidAsHex),
        _ => Err(Misspelling::NotHex),
    }
}

fn uuid(written: &[u8]) -> Option<[u8; 16]> {
    uuid::Uuid::try_parse_ascii(written).ok().map(uuid::Uuid::into_bytes)
}

impl FromStr for KeyType {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let written = &Self::ALL[..Self::Fields as usize];
        let found = written.iter().copied().find(|key_type| key_type.name() == name);
        let names = || Vec::from_iter(written.iter().map(|key_type| key_type.name()));
        found.ok_or_else(|| unknown_name("key type", name, &names()))
    }
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use super::*;
    use crate::{Hex, KeyHasher, KeyList};

    fn hash(key_type: KeyType, written: &str) -> Result<u64, Misspelling> {
        let mut keys = KeyList::new(key_type);
        keys.push_written(written.as_bytes())?;
        Ok(keys.hashes(&KeyHasher::default()).sum())
    }

    #[test]
    fn a_written_key_hashes_as_its_value_does() {
        let hasher = KeyHasher::default();
        let id = Hex(0x123e4567_e89b_12d3_a456_426614174000_u128.to_be_bytes());
        for (key_type, spellings, expected) in [
            (KeyType::Int, &["7", "007", "+7", "7.0", "7.00"][..], hasher.hash(7)),
            (KeyType::Int, &["-1", "-1.0"], hasher.hash(-1)),
            (KeyType::Int, &["100.0"], hasher.hash(100)),
            (KeyType::Int, &["18446744073709551615"], hasher.hash(u64::MAX)),
            (KeyType::Int, &["-9223372036854775808"], hasher.hash(i64::MIN)),
            (KeyType::Hex, &["00fF", "0x00ff"], hasher.hash(Hex([0, 255]))),
            (KeyType::Uuid, &["123E4567-e89b-12d3-a456-426614174000"], hasher.hash(id)),
            (KeyType::Uuid, &["123e4567e89b12d3a456426614174000"], hasher.hash(id)),
            (KeyType::Ip, &["10.0.0.7", "::ffff:a00:7"], hasher.hash(Ipv4Addr::new(10, 0, 0, 7))),
            (KeyType::Bytes, &["\0é"], hasher.hash("\0é")),
        ] {
            spellings.iter().for_each(|it| assert_eq!(hash(key_type, it), Ok(expected), "{it}"));
        }
    }

    #[test]
    fn a_misspelling_is_named() {
        for (key_type, written, expected) in [
            (KeyType::Int, "18446744073709551616", Misspelling::NotAnInteger),
            (KeyType::Int, "1.5", Misspelling::NotAnInteger),
            (KeyType::Int, "NaN", Misspelling::NotAnInteger),
            (KeyType::Int, "9007199254740992.0", Misspelling::LostDigits),
            (KeyType::Int, "1.2E+11", Misspelling::LostDigits),
            (KeyType::Hex, "abc", Misspelling::NotHex),
            (KeyType::Hex, "0x", Misspelling::NotHex),
            (KeyType::Hex, "123e4567-e89b-12d3-a456-426614174000", Misspelling::UuidAsHex),
            (KeyType::Text, "a\0", Misspelling::Nul),
        ] {
            assert_eq!(hash(key_type, written), Err(expected), "{written}");
        }
    }
}
