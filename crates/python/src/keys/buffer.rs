//! Columns that come by the buffer protocol, as NumPy's do.
#![allow(unsafe_code)]

use std::borrow::Cow;
use std::ops::Range;

use bloomlab::{KeyList, KeyType, Value};
use bytemuck::Pod;
use pyo3::buffer::PyUntypedBuffer;
use pyo3::prelude::*;

use super::Held;
use super::column::{Cells, Read, Rows};
use crate::errors::{Outcome, bad_type, bad_value};

const NANOSECONDS_A_DAY: i64 = 86_400_000_000_000;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Signed,
    Unsigned,
    Float,
    Boolean,
    /// Days since 1970.
    Date,
    /// Ticks of so many nanoseconds since 1970.
    Time(i64),
    /// Bytes, padded with zeros.
    Padded,
    /// 32-bit characters, padded with zeros.
    Wide,
}

/// A buffer of one dimension, whose items may lie apart or backwards.
struct Strided(PyUntypedBuffer);

impl Strided {
    fn of(buffer: PyUntypedBuffer) -> Outcome<Self> {
        match (buffer.dimensions(), buffer.suboffsets()) {
            (1, None) => Ok(Self(buffer)),
            (dimensions, _) => Err(bad_type(format!(
                "a column has one dimension, and this array has {dimensions}"
            ))),
        }
    }

    /// The bytes of so many adjacent items.
    #[inline(always)]
    fn bytes(&self, row: usize, items: usize) -> &[u8] {
        assert!(row + items <= self.0.shape()[0] && (items == 1 || self.0.is_c_contiguous()));
        // SAFETY: the items are in the buffer, which stays in place while it is held. As in any of NumPy's own
        // functions, the caller must not write to it meanwhile.
        unsafe {
            let first = self.0.buf_ptr().cast::<u8>().offset(row as isize * self.0.strides()[0]);
            std::slice::from_raw_parts(first, items * self.0.item_size())
        }
    }
}

struct Column {
    cells: Strided,
    kind: Kind,
    is_swapped: bool,
    /// A byte for each row, which is not zero if it is masked.
    nulls: Option<Strided>,
}

/// The cells of an object whose buffer holds numbers or strings. With a `tick`, its integers are times.
pub fn cells(
    column: &Bound<PyAny>,
    nulls: Option<&Bound<PyAny>>,
    tick: Option<i64>,
) -> Outcome<Option<Box<dyn Cells>>> {
    let Ok(buffer) = PyUntypedBuffer::get(column) else { return Ok(None) };
    let (format, size) = (buffer.format().to_bytes(), buffer.item_size());
    let kind = match (format.last(), size) {
        (_, 8) if tick == Some(NANOSECONDS_A_DAY) => Kind::Date,
        (_, 8) if let Some(tick) = tick => Kind::Time(tick),
        (Some(b'b' | b'h' | b'i' | b'l' | b'q' | b'n'), 1 | 2 | 4 | 8) => Kind::Signed,
        (Some(b'B' | b'H' | b'I' | b'L' | b'Q' | b'N'), 1 | 2 | 4 | 8) => Kind::Unsigned,
        (Some(b'f' | b'd'), 4 | 8) if !format.contains(&b'Z') => Kind::Float,
        (Some(b's'), _) => Kind::Padded,
        (Some(b'w'), _) => Kind::Wide,
        (Some(b'?'), 1) => Kind::Boolean,
        _ => return Ok(None),
    };
    let foreign: &[u8] = if cfg!(target_endian = "little") { b">!" } else { b"<" };
    let is_swapped = foreign.contains(&format[0]);
    let nulls = nulls.map(|mask| Strided::of(PyUntypedBuffer::get(mask)?)).transpose()?;
    Ok(Some(Box::new(Column { cells: Strided::of(buffer)?, kind, is_swapped, nulls })))
}

impl Column {
    #[inline(always)]
    fn number<T: Pod>(&self, bytes: &[u8]) -> T {
        let mut number: T = bytemuck::pod_read_unaligned(bytes);
        if self.is_swapped {
            bytemuck::bytes_of_mut(&mut number).reverse();
        }
        number
    }

    #[inline(always)]
    fn cell<T: Pod>(&self, row: usize) -> T {
        self.number(self.cells.bytes(row, 1))
    }

    /// The rows themselves, if they are a slice of such numbers.
    fn as_they_lie<T: Pod>(&self, rows: &Rows) -> Cow<'_, [T]> {
        match rows {
            Rows::All(all) if !self.is_swapped && self.cells.0.is_c_contiguous() => {
                let bytes = self.cells.bytes(all.start, all.len());
                bytemuck::try_cast_slice(bytes)
                    .map_or_else(|_| bytemuck::pod_collect_to_vec(bytes).into(), Cow::from)
            }
            _ => rows.map(|row| self.cell(row)).into(),
        }
    }

    fn widened<T: Pod + Into<i64>>(&self, rows: &Rows) -> Held<'_> {
        Held::Signed(self.as_they_lie::<T>(rows).iter().map(|&it| it.into()).collect())
    }

    /// Zeros after text are padding. After other bytes they may as well be the end of a digest.
    fn unpadded(&self, row: usize) -> Outcome<&[u8]> {
        let cell = self.cells.bytes(row, 1);
        let key = &cell[..cell.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
        if key.len() < cell.len() && str::from_utf8(key).is_err() {
            return Err(bad_type(
                "NumPy's bytes lose any zeros at the end of a binary key; give a list, or an Arrow column",
            ));
        }
        Ok(key)
    }

    fn wide_strings(&self, rows: &Rows) -> Outcome<Held<'_>> {
        let (mut keys, mut text) = (KeyList::new(KeyType::Text), String::new());
        for cell in rows.map(|row| self.cells.bytes(row, 1)) {
            text.clear();
            for code in cell.chunks_exact(4).map(|bytes| char::from_u32(self.number(bytes))) {
                text.push(code.ok_or_else(|| {
                    bad_value("a string has a lone surrogate, and so no UTF-8 form")
                })?);
            }
            keys.push(text.trim_end_matches('\0').as_bytes());
        }
        Ok(Held::List(keys))
    }
}

impl Cells for Column {
    fn len(&self) -> usize {
        self.cells.0.shape()[0]
    }

    fn sample(&self) -> Value<'static> {
        match self.kind {
            Kind::Signed | Kind::Unsigned => Value::Integer(0),
            Kind::Float => Value::double(0.0),
            Kind::Boolean => Value::Boolean(false),
            Kind::Date => Value::Date(0),
            Kind::Time(_) => Value::Timestamp(0),
            Kind::Padded => Value::Bytes(b""),
            Kind::Wide => Value::Text(b""),
        }
    }

    fn present(&self, rows: Range<usize>) -> Option<Vec<usize>> {
        self.nulls.as_ref().map(|mask| rows.filter(|&row| mask.bytes(row, 1) == [0]).collect())
    }

    fn read(&self, rows: &Rows) -> Outcome<Read<'_>> {
        let values = |values| Ok(Read::Values(values));
        Ok(Read::Plain(match (self.kind, self.cells.0.item_size()) {
            (Kind::Signed, 1) => self.widened::<i8>(rows),
            (Kind::Signed, 2) => self.widened::<i16>(rows),
            (Kind::Signed, 4) => self.widened::<i32>(rows),
            (Kind::Signed, _) => Held::Signed(self.as_they_lie(rows)),
            (Kind::Unsigned, 1) => self.widened::<u8>(rows),
            (Kind::Unsigned, 2) => self.widened::<u16>(rows),
            (Kind::Unsigned, 4) => self.widened::<u32>(rows),
            (Kind::Unsigned, _) => Held::Unsigned(self.as_they_lie(rows)),
            (Kind::Padded, _) => Held::Strings(
                rows.map(|row| self.unpadded(row)).into_iter().collect::<Outcome<_>>()?,
            ),
            (Kind::Wide, _) => self.wide_strings(rows)?,
            (Kind::Float, 4) => return values(rows.map(|row| Value::single(self.cell(row)))),
            (Kind::Float, _) => return values(rows.map(|row| Value::double(self.cell(row)))),
            (Kind::Boolean, _) => {
                return values(rows.map(|row| Value::Boolean(self.cell::<u8>(row) != 0)));
            }
            (Kind::Date, _) => return values(rows.map(|row| Value::Date(self.cell(row)))),
            (Kind::Time(tick), _) => {
                return values(rows.map(|row| {
                    Value::Timestamp(i128::from(self.cell::<i64>(row)) * i128::from(tick))
                }));
            }
        }))
    }
}
