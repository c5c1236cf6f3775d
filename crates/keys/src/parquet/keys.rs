//! From values as Parquet stores them to keys.

use bloomlab::{KeyType, Value};

use super::cells::Cell;
use super::stored::Stored;
use crate::records::is_spaced;
use crate::{Batch, Fault, KeyFormat};

impl Stored {
    /// Makes keys of integers or strings that are their own, as most are. Returns whether they were.
    fn to_plain_keys(&self, format: &KeyFormat, batch: &mut Batch) -> bool {
        let Batch { written, parsed, keyless, tally, .. } = batch;
        match (self.cells.sample(), format.key_type) {
            (Value::Integer(_), KeyType::Int) => self.each(
                #[inline(always)]
                |cell| match cell {
                    Some(Cell::Whole(stored)) => parsed.push_integer(self.cells.integer(stored)),
                    _ => keyless.push(parsed.len() + keyless.len()),
                },
            ),
            (Value::Text(_) | Value::Bytes(_), KeyType::Text | KeyType::Bytes) => self.each(
                #[inline(always)]
                |cell| match cell {
                    Some(Cell::Bytes(key)) if !(key.is_empty() && format.skips_empty_strings) => {
                        tally.spaced_keys +=
                            u64::from(format.key_type == KeyType::Text && is_spaced(key));
                        written.push(key);
                    }
                    _ => keyless.push(written.len() + keyless.len()),
                },
            ),
            _ => return false,
        }
        true
    }

    /// Each row's value, for a field of this type.
    fn to_values(&self, key_type: KeyType) -> Result<Vec<Value<'_>>, Fault> {
        let mut values = Vec::with_capacity(self.rows);
        self.each(|cell| {
            values.extend(match cell.map_or(Some(Value::Null), |cell| self.cells.value(cell)) {
                // Older writers leave text unmarked.
                Some(Value::Bytes(bytes)) if Value::may_spell(bytes, key_type) => {
                    Some(Value::Text(bytes))
                }
                // As in a table, an empty cell among numbers or addresses is a missing one.
                Some(Value::Text([]) | Value::Bytes([])) if !key_type.has_empty_key() => {
                    Some(Value::Null)
                }
                value => value,
            })
        });
        let impossible = || Fault::BadParquet(format!("a value is not {}", self.cells.noun()));
        if values.len() == self.rows { Ok(values) } else { Err(impossible()) }
    }
}

/// Adds one row's key, and its written form.
#[inline(always)]
fn push_row(format: &KeyFormat, fields: &[Value], batch: &mut Batch) -> Result<(), Fault> {
    let is_whole_float = |value: &Value| match *value {
        Value::Float { value, .. } => value.fract() == 0.0,
        Value::Decimal { scale: 1.., .. } => !format.predates_format_3 && value.integer().is_ok(),
        _ => false,
    };
    if fields
        .iter()
        .enumerate()
        .any(|(place, it)| is_whole_float(it) && format.doubts_floats(place))
    {
        return Err(Fault::WholeFloat);
    }
    if !Value::push_key(fields, batch.keys_mut()).map_err(Fault::Misspelt)? {
        batch.keyless.push(batch.keys().len() + batch.keyless.len());
    } else if !format.key_type.is_verbatim() && format.key_type != KeyType::Int {
        let write = |_, _, out: &mut Vec<u8>| {
            for (place, (value, key_type)) in
                fields.iter().zip(format.key_type.fields()).enumerate()
            {
                out.extend((place > 0).then_some(b'\t'));
                value.write(key_type, out)?;
            }
            Ok(())
        };
        batch.written.push_fields(write).map_err(Fault::Misspelt)?;
    }
    Ok(())
}

/// The batch's tally of lines counts the rows that are done.
fn to_keys(format: &KeyFormat, stored: &[Stored], batch: &mut Batch) -> Result<(), Fault> {
    let (keys, weights) = stored.split_at(format.key_type.fields().count());
    if keys.len() > 1 || !keys[0].to_plain_keys(format, batch) {
        let columns =
            keys.iter().zip(format.key_type.fields()).map(|(column, it)| column.to_values(it));
        let (columns, mut fields) = (columns.collect::<Result<Vec<_>, _>>()?, Vec::new());
        for row in 0..keys[0].rows {
            fields.clear();
            fields.extend(columns.iter().map(|column| column[row]));
            batch.tally.lines = row as u64;
            push_row(format, &fields, batch)?;
        }
    }
    for column in weights {
        let mut keyless = batch.keyless.iter().peekable();
        for (row, value) in column.to_values(KeyType::Int)?.into_iter().enumerate() {
            batch.tally.lines = row as u64;
            if keyless.next_if_eq(&&row).is_none() {
                let mut written = Vec::new();
                value.write(KeyType::Int, &mut written).map_err(|_| Fault::BadWeight)?;
                batch.weights.push(crate::records::weight_of(&written)?);
            }
        }
    }
    batch.tally.lines = keys[0].rows as u64;
    Ok(())
}

/// Makes a batch's keys from its stored values. On a fault it has none, and the error has the row's place.
pub fn parse(format: &KeyFormat, batch: &mut Batch) -> Result<(), (Fault, u64)> {
    let stored = std::mem::take(&mut batch.stored);
    batch.written.clear();
    to_keys(format, &stored, batch).map_err(|fault| {
        let place = batch.tally.lines;
        batch.reset();
        (batch.stored, batch.ends_group) = (stored, None);
        (fault, place)
    })
}
