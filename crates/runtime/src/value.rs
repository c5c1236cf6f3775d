//! Which key a value is. Every reader of files and every binding comes here, so that they all agree.

use std::io::Write;
use std::net::IpAddr;

use chrono::{DateTime, NaiveDate};

use bloomlab_core::{Error, KeyHasher, KeyList, KeyType, Misspelling, Result};

/// Shorter bytes could be hexadecimal digits by chance.
const LEAST_SPELLED_BYTES: usize = 16;
const NANOSECONDS: i128 = 1_000_000_000;

/// One cell of a column, or one object of another language.
///
/// A key is one value, or several as the fields of a tuple. If any of them is null, there is no key.
///
/// ```
/// use bloomlab::{KeyHasher, KeyType, Value};
///
/// let hash = |value| Value::hash_key(&[value], KeyType::Int, &KeyHasher::default());
/// assert_eq!(hash(Value::double(7.0)), hash(Value::Integer(7)));
/// assert_eq!(hash(Value::double(f64::NAN)), Ok(None));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    /// No value.
    Null,
    /// An integer of any width.
    Integer(i128),
    /// A floating-point number. NaN is null, as it is in a data frame.
    Float {
        /// The number.
        value: f64,
        /// The bits in the significand of the type that held it.
        exact_bits: u32,
    },
    /// `digits`, divided by ten to the `scale`.
    Decimal {
        /// The number without its point.
        digits: i128,
        /// The digits after the point.
        scale: i8,
    },
    /// True or false.
    Boolean(bool),
    /// Days since 1970.
    Date(i64),
    /// Nanoseconds since 1970, in UTC if it has a time zone.
    Timestamp(i128),
    /// UTF-8, which may be empty.
    Text(&'a [u8]),
    /// Bytes, which may be empty.
    Bytes(&'a [u8]),
    /// A UUID.
    Uuid([u8; 16]),
    /// An IP address.
    Address(IpAddr),
}

impl Value<'_> {
    /// A 64-bit float.
    #[inline]
    pub fn double(value: f64) -> Self {
        Self::Float { value, exact_bits: f64::MANTISSA_DIGITS }
    }

    /// A 32-bit float.
    #[inline]
    pub fn single(value: f32) -> Self {
        Self::Float { value: value.into(), exact_bits: f32::MANTISSA_DIGITS }
    }

    /// A 16-bit float, which has been widened.
    #[inline]
    pub fn half(value: f32) -> Self {
        Self::Float { value: value.into(), exact_bits: 11 }
    }

    /// Whether it is no key.
    #[inline]
    pub fn is_null(self) -> bool {
        matches!(self, Self::Null) || matches!(self, Self::Float { value, .. } if value.is_nan())
    }

    /// The type of a new filter of values like this one. It depends on the value's type alone.
    #[inline]
    pub fn key_type(self) -> KeyType {
        match self {
            // Data frames make floats of a column of ids as soon as one is missing.
            Self::Integer(_) | Self::Float { .. } | Self::Decimal { scale: ..=0, .. } => {
                KeyType::Int
            }
            Self::Decimal { .. } => KeyType::Decimal,
            Self::Bytes(_) => KeyType::Bytes,
            Self::Uuid(_) => KeyType::Uuid,
            Self::Address(_) => KeyType::Ip,
            Self::Null | Self::Boolean(_) | Self::Date(_) | Self::Timestamp(_) | Self::Text(_) => {
                KeyType::Text
            }
        }
    }

    /// The type of a new range filter of values like this one.
    pub fn ordered_type(self) -> KeyType {
        match self {
            Self::Date(_) => KeyType::Date,
            Self::Timestamp(_) => KeyType::Timestamp,
            _ => KeyType::Int,
        }
    }

    /// The integer that holds it as a key of a type that [is ordered](KeyType::is_ordered).
    #[inline]
    pub fn ordinal(self, key_type: KeyType) -> Result<i128, Misspelling> {
        match (self, key_type) {
            (Self::Text(written) | Self::Bytes(written), _) => key_type.parse_integer(written),
            (Self::Date(days), KeyType::Date) => Ok(days.into()),
            (Self::Timestamp(time), KeyType::Timestamp) => Ok(time),
            (_, KeyType::Date) => Err(Misspelling::NotADate),
            (_, KeyType::Timestamp) => Err(Misspelling::NotATimestamp),
            _ => self.integer(),
        }
    }

    /// Whether a program may give values like this one for keys of that type. A file may give any, since
    /// its reader can see how they are written.
    #[inline]
    fn suits(self, held: KeyType) -> bool {
        use KeyType::{Bytes, Caseless, Date, Decimal, Hex, Int, Ip, Text, Timestamp, Uuid};
        match self {
            Self::Null => true,
            Self::Integer(_) | Self::Float { .. } | Self::Decimal { .. } => {
                matches!(held, Int | Decimal)
            }
            Self::Boolean(_) => matches!(held, Text | Bytes | Caseless),
            Self::Date(_) => matches!(held, Text | Bytes | Caseless | Date),
            Self::Timestamp(_) => matches!(held, Text | Bytes | Caseless | Timestamp),
            Self::Text(_) => matches!(
                held,
                Text | Bytes | Caseless | Decimal | Hex | Uuid | Ip | Date | Timestamp
            ),
            Self::Bytes(_) => matches!(held, Text | Bytes | Caseless | Hex | Uuid),
            Self::Uuid(_) => matches!(held, Uuid | Hex),
            Self::Address(_) => held == Ip,
        }
    }

    /// The type as which a program's key of such fields is read, for a filter that holds this one, if any.
    ///
    /// # Errors
    /// [`Error::WrongKeyType`] if the filter would deny them.
    #[inline]
    pub fn read_as(fields: &[Self], held: Option<KeyType>) -> Result<KeyType> {
        match (fields, held) {
            ([only], None) => Ok(only.key_type()),
            ([only], Some(held)) if only.suits(held) => Ok(held),
            _ => Self::read_tuple_as(fields, held),
        }
    }

    fn read_tuple_as(fields: &[Self], held: Option<KeyType>) -> Result<KeyType> {
        let suits = |held: &KeyType| {
            held.fields().count() == fields.len()
                && held.fields().zip(fields).all(|(held, field)| field.suits(held))
        };
        if let Some(held) = held.filter(suits) {
            return Ok(held);
        }
        let asked = KeyType::of_fields(&Vec::from_iter(fields.iter().map(|it| it.key_type())))?;
        match held {
            Some(held) if held != KeyType::Fields || fields.len() == 1 => {
                Err(Error::WrongKeyType { held, asked })
            }
            _ => Ok(asked),
        }
    }

    /// Appends the key of these fields, which must be as many as the list's keys have. Returns `false`,
    /// and appends nothing, if any is null.
    #[inline]
    pub fn push_key(fields: &[Self], keys: &mut KeyList) -> Result<bool, Misspelling> {
        if fields.iter().any(|it| it.is_null()) {
            return Ok(false);
        }
        keys.push_fields(|place, key_type, key| fields[place].append(key_type, key)).map(|()| true)
    }

    /// The hash of the key that [`push_key`](Self::push_key) would append.
    #[inline]
    pub fn hash_key(
        fields: &[Self],
        key_type: KeyType,
        hasher: &KeyHasher,
    ) -> Result<Option<u64>, Misspelling> {
        if let [only] = fields
            && let Some(key) = only.as_it_stands(key_type)
        {
            return Ok(Some(hasher.hash_bytes(key)));
        }
        if let ([number @ (Self::Integer(_) | Self::Float { .. })], KeyType::Int) =
            (fields, key_type)
        {
            return (!number.is_null())
                .then(|| number.integer().map(|it| hasher.hash_integer(it)))
                .transpose();
        }
        let mut keys = KeyList::new(key_type);
        Self::push_key(fields, &mut keys).map(|_| keys.hashes(hasher).next())
    }

    /// Whether these bytes could as well be the text of a key of this type as the key itself.
    #[inline]
    pub fn may_spell(bytes: &[u8], key_type: KeyType) -> bool {
        let digits = bytes.strip_prefix(b"0x").unwrap_or(bytes);
        key_type == KeyType::Hex
            && bytes.len() >= LEAST_SPELLED_BYTES
            && digits.len().is_multiple_of(2)
            && digits.iter().all(u8::is_ascii_hexdigit)
    }

    /// Its own bytes, if they are the key.
    #[inline]
    fn as_it_stands(&self, key_type: KeyType) -> Option<&[u8]> {
        match (self, key_type) {
            (Self::Text(bytes) | Self::Bytes(bytes), KeyType::Text | KeyType::Bytes) => Some(bytes),
            (Self::Bytes(bytes), KeyType::Hex) if !Self::may_spell(bytes, key_type) => Some(bytes),
            (Self::Bytes(bytes), KeyType::Uuid) if bytes.len() == 16 => Some(bytes),
            (Self::Uuid(bytes), KeyType::Uuid | KeyType::Hex) => Some(bytes),
            _ => None,
        }
    }

    /// The 64-bit integer that a number is.
    #[inline]
    pub fn integer(self) -> Result<i128, Misspelling> {
        let whole = match self {
            Self::Integer(whole) => Some(whole),
            Self::Float { value, exact_bits } => {
                return KeyType::integer_of_float(value, exact_bits).map(i128::from);
            }
            Self::Decimal { digits, scale } => {
                match 10i128.checked_pow(scale.unsigned_abs().into()) {
                    Some(unit) if scale < 0 => digits.checked_mul(unit),
                    unit => unit.filter(|unit| digits % unit == 0).map(|unit| digits / unit),
                }
            }
            _ => None,
        };
        let fits = |whole: &i128| (i64::MIN.into()..=u64::MAX.into()).contains(whole);
        whole.filter(fits).ok_or(Misspelling::NotAnInteger)
    }

    /// Any value with no shorter way is the key that its written form spells.
    #[inline]
    fn append(self, key_type: KeyType, key: &mut Vec<u8>) -> Result<(), Misspelling> {
        if let Some(bytes) = self.as_it_stands(key_type) {
            key.extend_from_slice(bytes);
            return Ok(());
        }
        match (self, key_type) {
            _ if key_type.is_ordered() => {
                self.ordinal(key_type).map(|whole| KeyList::ordered_key(whole, key))
            }
            (Self::Bytes(_), KeyType::Hex) => Err(Misspelling::SpelledBytes),
            (Self::Text(written) | Self::Bytes(written), _) => key_type.parse_into(written, key),
            (_, KeyType::Text | KeyType::Bytes) => self.write(key_type, key),
            _ => {
                let mut written = Vec::new();
                self.write(key_type, &mut written)?;
                key_type.parse_into(&written, key)
            }
        }
    }

    /// Appends it as a person would write a key of this type.
    #[inline]
    pub fn write(self, key_type: KeyType, out: &mut Vec<u8>) -> Result<(), Misspelling> {
        let mut digits = itoa::Buffer::new();
        match (self, key_type) {
            (Self::Null, _) => {}
            (Self::Bytes(bytes), KeyType::Hex | KeyType::Uuid)
                if self.as_it_stands(key_type).is_some() =>
            {
                out.extend(hex::encode(bytes).as_bytes())
            }
            (Self::Text(bytes) | Self::Bytes(bytes), _) => out.extend_from_slice(bytes),
            (Self::Integer(whole), _) => out.extend(digits.format(whole).as_bytes()),
            (Self::Float { .. }, KeyType::Int) => {
                out.extend(digits.format(self.integer()?).as_bytes())
            }
            (Self::Uuid(bytes), KeyType::Hex) => out.extend(hex::encode(bytes).as_bytes()),
            _ => self.write_formatted(out)?,
        }
        Ok(())
    }

    fn write_formatted(self, out: &mut Vec<u8>) -> Result<(), Misspelling> {
        // A vector takes every write.
        _ = match self {
            Self::Float { value, exact_bits: ..=24 } => write!(out, "{:?}", value as f32),
            Self::Float { value, .. } => write!(out, "{value:?}"),
            Self::Decimal { digits, scale } => {
                let (sign, places) =
                    (if digits < 0 { "-" } else { "" }, scale.unsigned_abs().into());
                if scale <= 0 {
                    write!(out, "{digits}{}", "0".repeat(if digits == 0 { 0 } else { places }))
                } else {
                    let all = format!("{:01$}", digits.unsigned_abs(), places + 1);
                    let (whole, fraction) = all.split_at(all.len() - places);
                    write!(out, "{sign}{whole}.{fraction}")
                }
            }
            Self::Boolean(truth) => write!(out, "{truth}"),
            Self::Date(days) => {
                let day = days.try_into().ok().and_then(NaiveDate::from_epoch_days);
                write!(out, "{}", day.ok_or(Misspelling::OutOfRange)?)
            }
            Self::Timestamp(time) => {
                let (seconds, rest) = (time.div_euclid(NANOSECONDS), time.rem_euclid(NANOSECONDS));
                let time = seconds
                    .try_into()
                    .ok()
                    .and_then(|it| DateTime::from_timestamp(it, rest as u32));
                write!(out, "{}", time.ok_or(Misspelling::OutOfRange)?.naive_utc())
            }
            Self::Uuid(bytes) => write!(out, "{}", uuid::Uuid::from_bytes(bytes)),
            Self::Address(address) => write!(out, "{address}"),
            Self::Null | Self::Integer(_) | Self::Text(_) | Self::Bytes(_) => Ok(()),
        };
        Ok(())
    }
}
