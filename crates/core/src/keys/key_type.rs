//! The types of key that a filter can hold.

use std::fmt;
use std::str::FromStr;

use super::spelling::{self, Misspelling};
use crate::design::unknown_name;
use crate::{Error, Result};

/// The one type of a filter's keys. It is saved with the filter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum KeyType {
    /// UTF-8 text.
    #[default]
    Text,
    /// Any `i64` or `u64`, in decimal.
    Int,
    /// Bytes, as pairs of hexadecimal digits.
    Hex,
    /// Bytes as they stand.
    Bytes,
    /// A UUID's 16 bytes, with or without its dashes.
    Uuid,
    /// An IPv4 or IPv6 address.
    Ip,
    /// A Rust program's tuples or own type, whose fields' types are not recorded.
    Fields,
    /// Text, compared in lower case.
    Caseless,
    /// A number of any length, compared by its value: `12.50` is `12.5`.
    Decimal,
    /// A day of the calendar. It is held as an integer is, in days since 1970.
    Date,
    /// A moment. It is held as an integer is, in nanoseconds since 1970 in UTC.
    Timestamp,
    /// Several columns as one key. It is the key that a Rust tuple of their values is.
    Tuple(FieldTypes),
}

/// The types of a tuple's fields: each one's code plus 1, and then zeros.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct FieldTypes([u8; KeyType::MOST_FIELDS]);

impl FieldTypes {
    pub(crate) fn iter(self) -> impl Iterator<Item = KeyType> {
        self.0.into_iter().map_while(|code| Some(BY_CODE[usize::from(code.checked_sub(1)?)].0))
    }
}

/// Every type but the tuples, in the order of their codes in a saved filter.
const BY_CODE: [(KeyType, &str); 11] = [
    (KeyType::Text, "text"),
    (KeyType::Int, "int"),
    (KeyType::Hex, "hex"),
    (KeyType::Bytes, "bytes"),
    (KeyType::Uuid, "uuid"),
    (KeyType::Ip, "ip"),
    (KeyType::Fields, "fields"),
    (KeyType::Caseless, "caseless"),
    (KeyType::Decimal, "decimal"),
    (KeyType::Date, "date"),
    (KeyType::Timestamp, "timestamp"),
];

impl KeyType {
    /// The most fields in a tuple.
    pub const MOST_FIELDS: usize = 6;

    /// The type of a key with these fields. With one field, it is that field's.
    pub fn of_fields(types: &[Self]) -> Result<Self> {
        if let [only] = types {
            return Ok(*only);
        }
        let is_compound = |it: &Self| it.same_kind(Self::Fields);
        if types.is_empty() || types.len() > Self::MOST_FIELDS || types.iter().any(is_compound) {
            return Err(Error::Invalid("a key has one to six fields, each a single value".into()));
        }
        let code = |place: usize| types.get(place).map_or(0, |it| it.code() + 1);
        Ok(Self::Tuple(FieldTypes(std::array::from_fn(code))))
    }

    /// The type of each field. Any key but a tuple is its own one field.
    pub fn fields(self) -> impl Iterator<Item = Self> {
        let alone = (!matches!(self, Self::Tuple(_))).then_some(self);
        self.field_types().iter().chain(alone)
    }

    pub(crate) fn field_types(self) -> FieldTypes {
        if let Self::Tuple(types) = self { types } else { FieldTypes::default() }
    }

    fn code(self) -> u8 {
        let plain = if let Self::Tuple(_) = self { Self::Fields } else { self };
        BY_CODE.iter().take_while(|it| it.0 != plain).count() as u8
    }

    /// Its code in a saved filter or sketch, and those of its fields.
    pub fn to_codes(self) -> (u8, [u8; Self::MOST_FIELDS]) {
        (self.code(), self.field_types().0)
    }

    /// The type that [`to_codes`](Self::to_codes) gave these for, if any.
    #[inline(always)]
    pub fn from_codes(code: u8, fields: [u8; Self::MOST_FIELDS]) -> Option<Self> {
        let known = |code: u8| BY_CODE.get(usize::from(code)).map(|it| it.0);
        if fields == [0; Self::MOST_FIELDS] {
            return known(code);
        }
        std::hint::cold_path();
        let types = Vec::from_iter(fields.iter().map_while(|code| known(code.checked_sub(1)?)));
        Self::of_fields(&types).ok().filter(|it| it.to_codes() == (code, fields))
    }

    /// Whether anything that both types can read is the same key under both.
    #[inline]
    pub fn same_kind(self, other: Self) -> bool {
        match (self, other) {
            (Self::Tuple(_), Self::Tuple(_)) => {
                self.fields().map(Self::kind).eq(other.fields().map(Self::kind))
            }
            _ => self.kind() == other.kind(),
        }
    }

    #[inline]
    fn kind(self) -> Self {
        match self {
            Self::Bytes => Self::Text,
            Self::Uuid => Self::Hex,
            Self::Tuple(_) => Self::Fields,
            other => other,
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
    #[inline]
    pub fn is_verbatim(self) -> bool {
        matches!(self, Self::Text | Self::Bytes)
    }

    /// Whether its keys are held as integers, and so have ranges.
    #[inline]
    pub fn is_ordered(self) -> bool {
        matches!(self, Self::Int | Self::Date | Self::Timestamp)
    }

    /// The integer that holds the key which this spells, in a type that [is ordered](Self::is_ordered).
    #[inline]
    pub fn parse_integer(self, written: &[u8]) -> Result<i128, Misspelling> {
        match self {
            Self::Int => spelling::integer(written),
            #[cfg(feature = "times")]
            Self::Date => super::times::days(written),
            #[cfg(feature = "times")]
            Self::Timestamp => super::times::nanoseconds(written),
            _ => Err(Misspelling::Unwritable),
        }
    }

    /// Whether the empty string is one of its keys.
    pub fn has_empty_key(self) -> bool {
        self.is_verbatim() || self == Self::Caseless
    }

    /// Whether text is all ASCII with no NUL, as nearly all is. Any part of it is then a key of `Text`.
    #[inline]
    pub fn is_plain(text: &[u8]) -> bool {
        text.iter().fold(0, |most, byte| byte.wrapping_sub(1).max(most)) < 0x7f
    }

    /// Fails unless these bytes are a key of `Text`.
    #[inline]
    pub fn check_text(written: &[u8]) -> Result<(), Misspelling> {
        if Self::is_plain(written) { Ok(()) } else { spelling::text(written).map(drop) }
    }

    /// Appends the key that `written` spells, in the form that a [`KeyList`](super::KeyList) holds.
    #[inline]
    pub fn parse_into(self, written: &[u8], key: &mut Vec<u8>) -> Result<(), Misspelling> {
        match self {
            Self::Text => Self::check_text(written).map(|()| key.extend_from_slice(written))?,
            Self::Bytes => key.extend_from_slice(written),
            Self::Int | Self::Date | Self::Timestamp => {
                super::KeyList::ordered_key(self.parse_integer(written)?, key)
            }
            Self::Hex => key.extend(spelling::hexadecimal(written)?),
            Self::Uuid => key.extend(spelling::uuid(written)?),
            Self::Ip => key.extend(spelling::address(written)?),
            Self::Caseless => spelling::lower_case(written, key)?,
            Self::Decimal => spelling::decimal(written, key)?,
            Self::Fields | Self::Tuple(_) => return Err(Misspelling::Unwritable),
        }
        Ok(())
    }
}

/// Its name, such as `int`, or its fields' names, as in `text,int`.
impl fmt::Display for KeyType {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let names = Vec::from_iter(self.fields().map(|it| BY_CODE[usize::from(it.code())].1));
        out.write_str(&names.join(","))
    }
}

impl FromStr for KeyType {
    type Err = Error;

    fn from_str(names: &str) -> Result<Self> {
        let written = || BY_CODE.into_iter().filter(|it| it.0 != Self::Fields);
        let named = |name: &str| match written().find(|it| it.1 == name) {
            Some((key_type, _)) => Ok(key_type),
            None => Err(unknown_name("key type", name, &Vec::from_iter(written().map(|it| it.1)))),
        };
        Self::of_fields(&names.split(',').map(str::trim).map(named).collect::<Result<Vec<_>>>()?)
    }
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use super::*;
    use crate::{Caseless, Decimal, Hex, KeyHasher, KeyList};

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
            (KeyType::Caseless, &["ZOË", "Zoë"], hasher.hash(Caseless("zoË"))),
            (KeyType::Caseless, &["A@X.org"], hasher.hash("a@x.org")),
            (KeyType::Decimal, &["12.50", "+012.5", "1.25e1", "125E-1"], hasher.hash("12.5")),
            (KeyType::Decimal, &["-.07", "-7e-2"], hasher.hash(Decimal("-0.070"))),
            (KeyType::Decimal, &["700", "7e2", "700.", "700.00"], hasher.hash("700")),
            (KeyType::Decimal, &["0", "-0.0", "0e9"], hasher.hash("0")),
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
            (KeyType::Decimal, "12,5", Misspelling::NotANumber),
            (KeyType::Decimal, "-.", Misspelling::NotANumber),
            (KeyType::Decimal, "1e999999", Misspelling::NotANumber),
        ] {
            assert_eq!(hash(key_type, written), Err(expected), "{written}");
        }
    }

    #[test]
    fn a_type_survives_its_name_and_its_codes() {
        for name in ["text", "decimal", "caseless,int", "ip,ip,hex,uuid,bytes,text"] {
            let key_type: KeyType = name.parse().unwrap();
            let (code, fields) = key_type.to_codes();
            assert_eq!(KeyType::from_codes(code, fields).unwrap().to_string(), name);
        }
        assert!("int,int,int,int,int,int,int".parse::<KeyType>().is_err());
        for (code, first_fields) in
            [(11, [0, 0]), (0, [1, 1]), (6, [1, 0]), (6, [0, 1]), (6, [7, 1])]
        {
            let [first, second] = first_fields;
            assert_eq!(KeyType::from_codes(code, [first, second, 0, 0, 0, 0]), None);
        }
    }
}
