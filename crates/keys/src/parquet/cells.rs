//! What a column's stored values mean.

use bloomlab::Value;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::schema::types::ColumnDescriptor;

use crate::Fault;

pub(super) const NANOSECONDS: i128 = 1_000_000_000;
const JULIAN_DAY_OF_1970: i128 = 2_440_588;

/// What a column's values are, and how they are stored.
#[derive(Clone, Copy, Debug)]
pub struct CellType {
    pub(super) meaning: Meaning,
    pub(super) physical: Type,
    pub(super) length: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Meaning {
    /// A column that has no type, since it holds only nulls.
    Nothing,
    Boolean,
    Signed,
    Unsigned,
    Half,
    Real,
    Decimal {
        scale: i8,
    },
    Date,
    Timestamp {
        ticks_a_second: i128,
    },
    /// INT96, which Spark still writes: the nanoseconds of the day, and then the Julian day.
    OldTimestamp,
    Text,
    Uuid,
    Binary,
}

/// One value as it is stored.
#[derive(Clone, Copy)]
pub(crate) enum Cell<'a> {
    Whole(i64),
    Float(f32),
    Double(f64),
    Bytes(&'a [u8]),
}

impl CellType {
    pub(crate) fn of(column: &ColumnDescriptor) -> Result<Self, Fault> {
        use ConvertedType as Old;
        let (physical, odd) =
            (column.physical_type(), |what: &str| Err(Fault::OddColumn(what.into())));
        let timestamp = |digits| Meaning::Timestamp { ticks_a_second: 10i128.pow(digits) };
        let meaning = match (column.logical_type_ref(), column.converted_type(), physical) {
            _ if column.max_rep_level() > 0 => return Err(Fault::ListColumn),
            (Some(LogicalType::Unknown), ..) => Meaning::Nothing,
            (Some(LogicalType::Uuid), ..) => Meaning::Uuid,
            (Some(LogicalType::Float16), ..) => Meaning::Half,
            (Some(LogicalType::Timestamp(stamp)), ..) => timestamp(match stamp.unit {
                TimeUnit::MILLIS => 3,
                TimeUnit::MICROS => 6,
                TimeUnit::NANOS => 9,
            }),
            (Some(LogicalType::Time(_)), ..) | (_, Old::TIME_MILLIS | Old::TIME_MICROS, _) => {
                return odd("times of day");
            }
            (_, Old::INTERVAL, _) => return odd("intervals"),
            (_, Old::TIMESTAMP_MILLIS, _) => timestamp(3),
            (_, Old::TIMESTAMP_MICROS, _) => timestamp(6),
            (_, Old::DATE, _) => Meaning::Date,
            (_, Old::DECIMAL, _) if column.type_precision() > 38 => {
                return odd("decimals of over 38 digits");
            }
            (_, Old::DECIMAL, _) => {
                Meaning::Decimal { scale: column.type_scale().clamp(0, 38) as i8 }
            }
            (_, Old::UTF8 | Old::ENUM | Old::JSON, _) => Meaning::Text,
            (_, Old::UINT_8 | Old::UINT_16 | Old::UINT_32 | Old::UINT_64, _) => Meaning::Unsigned,
            // Any other logical type, such as a geometry or one of a later release, is read as it is stored.
            (.., Type::INT32 | Type::INT64) => Meaning::Signed,
            (.., Type::INT96) => Meaning::OldTimestamp,
            (.., Type::BOOLEAN) => Meaning::Boolean,
            (.., Type::FLOAT | Type::DOUBLE) => Meaning::Real,
            (.., Type::BYTE_ARRAY | Type::FIXED_LEN_BYTE_ARRAY) => Meaning::Binary,
        };
        Ok(Self { meaning, physical, length: column.type_length().max(0) as usize })
    }

    /// A value of its type.
    pub fn sample(self) -> Value<'static> {
        match self.meaning {
            Meaning::Nothing => Value::Null,
            Meaning::Boolean => Value::Boolean(false),
            Meaning::Signed | Meaning::Unsigned => Value::Integer(0),
            Meaning::Half | Meaning::Real => Value::double(0.0),
            Meaning::Decimal { scale } => Value::Decimal { digits: 0, scale },
            Meaning::Date => Value::Date(0),
            Meaning::Timestamp { .. } | Meaning::OldTimestamp => Value::Timestamp(0),
            Meaning::Text => Value::Text(b""),
            Meaning::Uuid => Value::Uuid([0; 16]),
            Meaning::Binary => Value::Bytes(b""),
        }
    }

    /// What one of its values is, in words.
    pub fn noun(self) -> &'static str {
        match self.sample() {
            Value::Boolean(_) => "true or false",
            Value::Integer(_) => "an integer",
            Value::Float { .. } | Value::Decimal { .. } => "a number like 12.5",
            Value::Date(_) => "a date like 2024-01-31",
            Value::Timestamp(_) => "a time like 2024-01-31 23:59:00",
            Value::Text(_) => "text",
            Value::Uuid(_) => "a UUID",
            Value::Null => "null",
            _ => "binary",
        }
    }

    /// The integer that a value of an integer column is.
    #[inline(always)]
    pub(crate) fn integer(self, stored: i64) -> i128 {
        match (self.meaning, self.physical) {
            (Meaning::Unsigned, Type::INT32) => (stored as u32).into(),
            (Meaning::Unsigned, _) => (stored as u64).into(),
            _ => stored.into(),
        }
    }

    /// The value that is stored so, unless no sound file would store it.
    #[inline(always)]
    pub(crate) fn value(self, cell: Cell<'_>) -> Option<Value<'_>> {
        Some(match (self.meaning, cell) {
            (Meaning::Text, Cell::Bytes(text)) => Value::Text(text),
            (Meaning::Binary, Cell::Bytes(bytes)) => Value::Bytes(bytes),
            (Meaning::Signed | Meaning::Unsigned, Cell::Whole(stored)) => {
                Value::Integer(self.integer(stored))
            }
            (Meaning::Real, Cell::Float(real)) => Value::single(real),
            (Meaning::Real, Cell::Double(real)) => Value::double(real),
            (Meaning::Half, Cell::Bytes(bytes)) => {
                Value::half(half::f16::from_le_bytes(bytes.try_into().ok()?).to_f32())
            }
            (Meaning::Boolean, Cell::Whole(truth)) => Value::Boolean(truth != 0),
            (Meaning::Decimal { scale }, Cell::Whole(digits)) => {
                Value::Decimal { digits: digits.into(), scale }
            }
            (Meaning::Decimal { scale }, Cell::Bytes([first, rest @ ..])) => {
                let digits = rest
                    .iter()
                    .fold(i128::from(*first as i8), |all, &byte| all << 8 | i128::from(byte));
                Value::Decimal { digits, scale }
            }
            (Meaning::Date, Cell::Whole(days)) => Value::Date(days),
            (Meaning::Timestamp { ticks_a_second }, Cell::Whole(ticks)) => {
                Value::Timestamp(i128::from(ticks) * (NANOSECONDS / ticks_a_second))
            }
            (Meaning::OldTimestamp, Cell::Bytes(bytes)) => {
                let (time, day) = (
                    i64::from_le_bytes(*bytes.first_chunk()?),
                    i32::from_le_bytes(*bytes.last_chunk()?),
                );
                Value::Timestamp(
                    (i128::from(day) - JULIAN_DAY_OF_1970) * 86_400 * NANOSECONDS
                        + i128::from(time),
                )
            }
            (Meaning::Uuid, Cell::Bytes(bytes)) => Value::Uuid(bytes.try_into().ok()?),
            _ => return None,
        })
    }
}
