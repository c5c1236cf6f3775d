//! Columns that come by Arrow's C interface, as those of pyarrow, pandas and Polars do.
#![allow(unsafe_code)]

use std::borrow::Cow;
use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi};
use arrow_array::ffi_stream::ArrayStreamReader;
use arrow_array::types::{
    ArrowPrimitiveType, ByteArrayType, ByteViewType, Date32Type, Date64Type, Decimal32Type,
    Decimal64Type, Decimal128Type, Decimal256Type, Float16Type, Float32Type, Float64Type, Int8Type,
    Int16Type, Int32Type, Int64Type, TimestampMicrosecondType, TimestampMillisecondType,
    TimestampNanosecondType, TimestampSecondType, UInt8Type, UInt16Type, UInt32Type, UInt64Type,
};
use arrow_array::{
    Array, ArrayReader, ArrayRef, GenericByteArray, GenericByteViewArray, make_array,
    new_empty_array,
};
use arrow_buffer::{ArrowNativeType, NullBuffer};
use arrow_schema::{ArrowError, DataType, Field, TimeUnit};
use bloomlab::Value;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use super::column::{Cells, Chunk, Read, Rows};
use super::{Held, ensure_is_tuple, not_keys};
use crate::errors::{Failure, Outcome, bad_type, bad_value};

const MILLISECONDS_A_DAY: i64 = 86_400_000;

pub type Chunks = Box<dyn Iterator<Item = Outcome<Chunk>>>;

fn unreadable(error: ArrowError) -> Failure {
    bad_type(format!("this column cannot be read as keys: {error}"))
}

/// The chunks of an object that has the interface. The first is empty, so that even a column with none
/// has its type checked.
pub fn chunks(column: &Bound<PyAny>) -> Outcome<Option<Chunks>> {
    let py = column.py();
    let (field, arrays): (Field, Box<dyn Iterator<Item = Result<ArrayRef, ArrowError>>>) =
        if let Some(export) = column.getattr_opt(intern!(py, "__arrow_c_stream__"))? {
            let capsule: Bound<PyCapsule> = export.call0()?.extract().map_err(PyErr::from)?;
            let stream = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
            // SAFETY: a capsule of that name holds a stream, which its reader may move out.
            let reader = unsafe { ArrayStreamReader::from_raw(stream.cast().as_ptr()) }
                .map_err(unreadable)?;
            (Field::clone(reader.field()), Box::new(reader))
        } else if let Some(export) = column.getattr_opt(intern!(py, "__arrow_c_array__"))? {
            let capsules: (Bound<PyCapsule>, Bound<PyCapsule>) = export.call0()?.extract()?;
            let schema =
                capsules.0.pointer_checked(Some(c"arrow_schema"))?.cast::<FFI_ArrowSchema>();
            let array = capsules.1.pointer_checked(Some(c"arrow_array"))?.cast().as_ptr();
            // SAFETY: capsules of those names hold a schema, and an array of it that may be moved out.
            let (schema, data) = unsafe {
                (schema.as_ref(), from_ffi(FFI_ArrowArray::from_raw(array), schema.as_ref()))
            };
            (
                schema.try_into().map_err(unreadable)?,
                Box::new(std::iter::once(data.map(make_array))),
            )
        } else {
            return Ok(None);
        };
    let samples = match field.data_type() {
        DataType::Struct(fields) if field.extension_type_name().is_none() => {
            ensure_is_tuple(fields.len())?;
            fields.iter().map(|it| sample_of(it)).collect::<Outcome<_>>()?
        }
        _ => vec![sample_of(&field)?],
    };
    let chunk = move |array: Result<ArrayRef, ArrowError>| {
        let array = array.map_err(unreadable)?;
        let arrays = array.as_struct_opt().map_or(std::slice::from_ref(&array), |it| it.columns());
        let column = |(own, &sample): (&ArrayRef, _)| -> Box<dyn Cells> {
            let nulls = NullBuffer::union(array.nulls(), own.logical_nulls().as_ref());
            Box::new(Column { array: own.clone(), nulls, sample })
        };
        Ok(Chunk(arrays.iter().zip(&samples).map(column).collect()))
    };
    Ok(Some(Box::new(
        [Ok(new_empty_array(field.data_type()))].into_iter().chain(arrays).map(chunk),
    )))
}

fn sample_of(field: &Field) -> Outcome<Value<'static>> {
    use DataType::{Binary, BinaryView, FixedSizeBinary, LargeBinary, LargeUtf8, Utf8, Utf8View};
    use DataType::{Decimal32, Decimal64, Decimal128, Decimal256};
    let data_type = match field.data_type() {
        DataType::Dictionary(_, values) => values,
        other => other,
    };
    Ok(match (data_type, field.extension_type_name()) {
        (FixedSizeBinary(16), Some("arrow.uuid")) => Value::Uuid([0; 16]),
        (_, Some(name)) if name != "arrow.json" => return Err(not_keys(name)),
        (DataType::Null, _) => Value::Null,
        (number, _) if number.is_integer() => Value::Integer(0),
        (number, _) if number.is_floating() => Value::double(0.0),
        (
            &(Decimal32(_, scale)
            | Decimal64(_, scale)
            | Decimal128(_, scale)
            | Decimal256(_, scale)),
            _,
        ) => Value::Decimal { digits: 0, scale },
        (DataType::Boolean, _) => Value::Boolean(false),
        (DataType::Date32 | DataType::Date64, _) => Value::Date(0),
        (DataType::Timestamp(..), _) => Value::Timestamp(0),
        (Utf8 | LargeUtf8 | Utf8View, _) => Value::Text(b""),
        (Binary | LargeBinary | BinaryView | FixedSizeBinary(_), _) => Value::Bytes(b""),
        (other, _) => return Err(not_keys(other)),
    })
}

struct Column {
    array: ArrayRef,
    nulls: Option<NullBuffer>,
    sample: Value<'static>,
}

impl Cells for Column {
    fn len(&self) -> usize {
        self.array.len()
    }

    fn sample(&self) -> Value<'static> {
        self.sample
    }

    fn present(&self, rows: Range<usize>) -> Option<Vec<usize>> {
        let nulls =
            self.nulls.as_ref().filter(|it| it.null_count() > 0)?.slice(rows.start, rows.len());
        Some(nulls.valid_indices().map(|row| rows.start + row).collect())
    }

    fn read(&self, rows: &Rows) -> Outcome<Read<'_>> {
        match (read(&self.array, rows)?, self.sample) {
            (Read::Plain(Held::Strings(all)), Value::Uuid(_)) => Ok(Read::Values(
                all.into_iter().map(|it| Value::Uuid(it.try_into().unwrap_or_default())).collect(),
            )),
            (read, _) => Ok(read),
        }
    }
}

/// Its producer has checked no more than its first and last offsets, so each cell's place is checked here.
#[inline(always)]
fn strings<'a>(rows: &Rows, cell: impl Fn(usize) -> Option<&'a [u8]>) -> Outcome<Read<'a>> {
    let mut is_damaged = false;
    let all = rows.map(|row| {
        cell(row).unwrap_or_else(|| {
            is_damaged = true;
            &[]
        })
    });
    if is_damaged {
        return Err(bad_value("this column is damaged: a string lies outside its data"));
    }
    Ok(Read::Plain(Held::Strings(all)))
}

fn by_offsets<'a>(
    array: &'a GenericByteArray<impl ByteArrayType>,
    rows: &Rows,
) -> Outcome<Read<'a>> {
    let (data, offsets) = (array.value_data(), array.value_offsets());
    if let Rows::All(all) = rows {
        let own = &offsets[all.start..=all.end];
        let are_in_order =
            own.iter().zip(&own[1..]).fold(true, |so_far, (start, end)| so_far & (start <= end));
        if are_in_order && data.get(own[0].as_usize()..own[all.len()].as_usize()).is_some() {
            let cell = |ends: &[_]| -> &[u8] {
                let [start, end] = [0, 1].map(|side| ArrowNativeType::as_usize(ends[side]));
                // SAFETY: the offsets ascend, from a first to a last that are within the data.
                unsafe { data.get_unchecked(start..end) }
            };
            return Ok(Read::Plain(Held::Strings(own.windows(2).map(cell).collect())));
        }
    }
    strings(rows, |row| data.get(offsets[row].as_usize()..offsets[row + 1].as_usize()))
}

fn by_views<'a>(
    array: &'a GenericByteViewArray<impl ByteViewType>,
    rows: &Rows,
) -> Outcome<Read<'a>> {
    const LONGEST_INLINE: usize = 12;
    let (views, buffers) = (&array.views()[..], array.data_buffers());
    strings(rows, |row| {
        let [length, _, buffer, start] =
            bytemuck::cast::<_, [u32; 4]>(views[row]).map(|it| it as usize);
        match length {
            ..=LONGEST_INLINE => bytemuck::bytes_of(&views[row]).get(4..4 + length),
            _ => buffers.get(buffer)?.get(start..)?.get(..length),
        }
    })
}

fn widened<T: ArrowPrimitiveType<Native: Into<i64>>>(
    array: &dyn Array,
    rows: &Rows,
) -> Read<'static> {
    let values = array.as_primitive::<T>().values();
    Read::Plain(Held::Signed(rows.map(|row| values[row].into()).into()))
}

fn as_they_lie<'a, T: ArrowPrimitiveType>(
    array: &'a dyn Array,
    rows: &Rows,
) -> Cow<'a, [T::Native]> {
    let values = array.as_primitive::<T>().values();
    if let Rows::All(rows) = rows {
        values[rows.clone()].into()
    } else {
        rows.map(|row| values[row]).into()
    }
}

fn values<T: ArrowPrimitiveType>(
    array: &dyn Array,
    rows: &Rows,
    value: impl Fn(T::Native) -> Value<'static>,
) -> Read<'static> {
    let cells = array.as_primitive::<T>().values();
    Read::Values(rows.map(|row| value(cells[row])))
}

fn read<'a>(array: &'a dyn Array, rows: &Rows) -> Outcome<Read<'a>> {
    let time =
        |nanoseconds: i128| move |ticks: i64| Value::Timestamp(i128::from(ticks) * nanoseconds);
    Ok(match *array.data_type() {
        DataType::Int8 => widened::<Int8Type>(array, rows),
        DataType::Int16 => widened::<Int16Type>(array, rows),
        DataType::Int32 => widened::<Int32Type>(array, rows),
        DataType::UInt8 => widened::<UInt8Type>(array, rows),
        DataType::UInt16 => widened::<UInt16Type>(array, rows),
        DataType::UInt32 => widened::<UInt32Type>(array, rows),
        DataType::Int64 => Read::Plain(Held::Signed(as_they_lie::<Int64Type>(array, rows))),
        DataType::UInt64 => Read::Plain(Held::Unsigned(as_they_lie::<UInt64Type>(array, rows))),
        DataType::Utf8 => by_offsets(array.as_string::<i32>(), rows)?,
        DataType::LargeUtf8 => by_offsets(array.as_string::<i64>(), rows)?,
        DataType::Utf8View => by_views(array.as_string_view(), rows)?,
        DataType::Binary => by_offsets(array.as_binary::<i32>(), rows)?,
        DataType::LargeBinary => by_offsets(array.as_binary::<i64>(), rows)?,
        DataType::BinaryView => by_views(array.as_binary_view(), rows)?,
        DataType::FixedSizeBinary(_) => {
            let cells = array.as_fixed_size_binary();
            strings(rows, |row| Some(cells.value(row)))?
        }
        DataType::Boolean => {
            let cells = array.as_boolean();
            Read::Values(rows.map(|row| Value::Boolean(cells.value(row))))
        }
        DataType::Float16 => values::<Float16Type>(array, rows, |it| Value::half(it.into())),
        DataType::Float32 => values::<Float32Type>(array, rows, Value::single),
        DataType::Float64 => values::<Float64Type>(array, rows, Value::double),
        DataType::Decimal32(_, scale) => {
            values::<Decimal32Type>(array, rows, |it| Value::Decimal { digits: it.into(), scale })
        }
        DataType::Decimal64(_, scale) => {
            values::<Decimal64Type>(array, rows, |it| Value::Decimal { digits: it.into(), scale })
        }
        DataType::Decimal128(_, scale) => {
            values::<Decimal128Type>(array, rows, |digits| Value::Decimal { digits, scale })
        }
        DataType::Decimal256(..=38, scale) => values::<Decimal256Type>(array, rows, |it| {
            Value::Decimal { digits: it.as_i128(), scale }
        }),
        DataType::Date32 => values::<Date32Type>(array, rows, |days| Value::Date(days.into())),
        DataType::Date64 => values::<Date64Type>(array, rows, |time| {
            Value::Date(time.div_euclid(MILLISECONDS_A_DAY))
        }),
        DataType::Timestamp(TimeUnit::Second, _) => {
            values::<TimestampSecondType>(array, rows, time(1_000_000_000))
        }
        DataType::Timestamp(TimeUnit::Millisecond, _) => {
            values::<TimestampMillisecondType>(array, rows, time(1_000_000))
        }
        DataType::Timestamp(TimeUnit::Microsecond, _) => {
            values::<TimestampMicrosecondType>(array, rows, time(1_000))
        }
        DataType::Timestamp(TimeUnit::Nanosecond, _) => {
            values::<TimestampNanosecondType>(array, rows, time(1))
        }
        DataType::Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            let codes = match read(dictionary.keys(), rows)? {
                Read::Plain(Held::Signed(codes)) => {
                    Vec::from_iter(codes.iter().map(|&code| code as usize))
                }
                Read::Plain(Held::Unsigned(codes)) => {
                    Vec::from_iter(codes.iter().map(|&code| code as usize))
                }
                _ => return Err(not_keys(array.data_type())),
            };
            if codes.iter().any(|&code| code >= dictionary.values().len()) {
                return Err(bad_value(
                    "this column is damaged: it has a code that its dictionary lacks",
                ));
            }
            read(dictionary.values(), &Rows::Some(&codes))?
        }
        ref other => return Err(not_keys(other)),
    })
}
