//! Columns that come by Arrow's C interface, as those of pyarrow, pandas and Polars do.
#![allow(unsafe_code)]

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi};
use arrow_array::ffi_stream::ArrayStreamReader;
use arrow_array::types::{
    ArrowPrimitiveType, Float16Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type,
    Int64Type, UInt8Type, UInt16Type, UInt32Type, UInt64Type,
};
use arrow_array::{Array, ArrayReader, ArrayRef, make_array, new_empty_array};
use arrow_buffer::NullBuffer;
use arrow_schema::{ArrowError, DataType, Field};
use bloomlab::KeyType;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use super::{Cells, Keys, Rows, not_keys};
use crate::errors::{Failure, Outcome, bad_type};

type Chunks = Box<dyn Iterator<Item = Outcome<Box<dyn Cells>>>>;

fn unreadable(error: ArrowError) -> Failure {
    bad_type(format!("this column cannot be read as keys: {error}"))
}

/// The chunks of an object that has the interface. The first is empty, so that even a column with none
/// has its type checked.
pub fn chunks(column: &Bound<PyAny>, held: Option<KeyType>) -> Outcome<Option<Chunks>> {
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
    let is_uuid = field.extension_type_name() == Some("arrow.uuid") || held == Some(KeyType::Uuid);
    let key_type = key_type_of(field.data_type(), is_uuid)?;
    if let Some(name) = field.extension_type_name().filter(|_| key_type != KeyType::Uuid) {
        return Err(not_keys(name));
    }
    let chunk = move |array: Result<ArrayRef, ArrowError>| -> Outcome<Box<dyn Cells>> {
        let array = array.map_err(unreadable)?;
        Ok(Box::new(Chunk { nulls: array.logical_nulls(), array, key_type }))
    };
    Ok(Some(Box::new(
        [Ok(new_empty_array(field.data_type()))].into_iter().chain(arrays).map(chunk),
    )))
}

fn key_type_of(data_type: &DataType, is_uuid: bool) -> Outcome<KeyType> {
    use DataType::{Binary, BinaryView, FixedSizeBinary, LargeBinary, LargeUtf8, Utf8, Utf8View};
    Ok(match data_type {
        number if number.is_integer() || number.is_floating() || number.is_null() => KeyType::Int,
        Utf8 | LargeUtf8 | Utf8View => KeyType::Text,
        FixedSizeBinary(16) if is_uuid => KeyType::Uuid,
        Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => KeyType::Bytes,
        DataType::Dictionary(_, values) => key_type_of(values, is_uuid)?,
        DataType::Struct(_) => return Err(bad_type("this is a table; pass one of its columns")),
        other => return Err(not_keys(other)),
    })
}

struct Chunk {
    array: ArrayRef,
    nulls: Option<NullBuffer>,
    key_type: KeyType,
}

type Floats<'a> = Box<dyn Fn(usize) -> f64 + 'a>;

/// How many bits of a column of floats are exact, and its cells.
fn floats(array: &dyn Array) -> Option<(u32, Floats<'_>)> {
    fn of<T: ArrowPrimitiveType<Native: Into<f64>>>(array: &dyn Array) -> Floats<'_> {
        let values = array.as_primitive::<T>().values();
        Box::new(|row| values[row].into())
    }
    match array.data_type() {
        DataType::Float16 => Some((11, of::<Float16Type>(array))),
        DataType::Float32 => Some((f32::MANTISSA_DIGITS, of::<Float32Type>(array))),
        DataType::Float64 => Some((f64::MANTISSA_DIGITS, of::<Float64Type>(array))),
        _ => None,
    }
}

impl Cells for Chunk {
    fn len(&self) -> usize {
        self.array.len()
    }

    fn key_type(&self) -> KeyType {
        self.key_type
    }

    fn may_be_blank(&self) -> bool {
        let values = self.array.as_any_dictionary_opt().map_or(&self.array, |it| it.values());
        !values.data_type().is_integer() && self.key_type == KeyType::Int
    }

    fn present(&self, rows: Range<usize>) -> Option<Vec<usize>> {
        let nulls = self
            .nulls
            .as_ref()
            .filter(|it| it.null_count() > 0)
            .map(|it| it.slice(rows.start, rows.len()));
        let valid = nulls.map(|it| Vec::from_iter(it.valid_indices().map(|row| rows.start + row)));
        let Some((_, float)) = floats(&self.array) else { return valid };
        let mut present = valid.unwrap_or_else(|| rows.collect());
        present.retain(|&row| !float(row).is_nan());
        Some(present)
    }

    fn keys(&self, rows: &Rows) -> Outcome<Keys<'_>> {
        keys_of(&self.array, rows)
    }
}

fn keys_of<'a>(array: &'a dyn Array, rows: &Rows) -> Outcome<Keys<'a>> {
    fn widened<T: ArrowPrimitiveType<Native: Into<i64>>>(
        array: &dyn Array,
        rows: &Rows,
    ) -> Keys<'static> {
        let values = array.as_primitive::<T>().values();
        Keys::Signed(rows.map(|row| values[row].into()).into())
    }
    fn as_they_lie<'a, T: ArrowPrimitiveType>(
        array: &'a dyn Array,
        rows: &Rows,
    ) -> std::borrow::Cow<'a, [T::Native]> {
        let values = array.as_primitive::<T>().values();
        if let Rows::All(rows) = rows {
            values[rows.clone()].into()
        } else {
            rows.map(|row| values[row]).into()
        }
    }
    macro_rules! strings {
        ($cells:expr) => {{
            let cells = $cells;
            Keys::Strings(rows.map(|row| cells.value(row).as_ref()))
        }};
    }
    if let Some((exact_bits, float)) = floats(array) {
        return rows.whole(exact_bits, float);
    }
    Ok(match array.data_type() {
        DataType::Int8 => widened::<Int8Type>(array, rows),
        DataType::Int16 => widened::<Int16Type>(array, rows),
        DataType::Int32 => widened::<Int32Type>(array, rows),
        DataType::UInt8 => widened::<UInt8Type>(array, rows),
        DataType::UInt16 => widened::<UInt16Type>(array, rows),
        DataType::UInt32 => widened::<UInt32Type>(array, rows),
        DataType::Int64 => Keys::Signed(as_they_lie::<Int64Type>(array, rows)),
        DataType::UInt64 => Keys::Unsigned(as_they_lie::<UInt64Type>(array, rows)),
        DataType::Utf8 => strings!(array.as_string::<i32>()),
        DataType::LargeUtf8 => strings!(array.as_string::<i64>()),
        DataType::Utf8View => strings!(array.as_string_view()),
        DataType::Binary => strings!(array.as_binary::<i32>()),
        DataType::LargeBinary => strings!(array.as_binary::<i64>()),
        DataType::BinaryView => strings!(array.as_binary_view()),
        DataType::FixedSizeBinary(_) => strings!(array.as_fixed_size_binary()),
        DataType::Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            let codes = match keys_of(dictionary.keys(), rows)? {
                Keys::Signed(codes) => Vec::from_iter(codes.iter().map(|&code| code as usize)),
                Keys::Unsigned(codes) => Vec::from_iter(codes.iter().map(|&code| code as usize)),
                _ => return Err(not_keys(array.data_type())),
            };
            if codes.iter().any(|&code| code >= dictionary.values().len()) {
                return Err(bad_type("this column has a code that its dictionary lacks"));
            }
            keys_of(dictionary.values(), &Rows::Some(&codes))?
        }
        other => return Err(not_keys(other)),
    })
}
