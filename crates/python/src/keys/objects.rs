//! Held that are Python objects.

use bloomlab::{KeyList, KeyType, Value};
use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyFloat, PyInt, PyList, PyString, PyTuple};

use super::{Held, PIECE_ROWS, Piece, SPELL_ROWS, Wanted, helper, usual};
use crate::errors::{Outcome, bad_type, bad_value};

/// An object, in a form that lends a [`Value`].
enum Field<'py> {
    Text(Bound<'py, PyString>),
    Bytes(Bound<'py, PyBytes>),
    Tuple(Bound<'py, PyTuple>),
    Other(Value<'static>),
}

fn integer(object: &Bound<PyAny>) -> PyResult<Value<'static>> {
    let whole = object
        .extract::<i64>()
        .map(i128::from)
        .or_else(|_| object.extract::<u64>().map(i128::from));
    whole.map(Value::Integer).map_err(|_| {
        PyOverflowError::new_err(
            "an integer key has 64 bits at most; give a larger one as a str or as bytes",
        )
    })
}

impl<'py> Field<'py> {
    #[inline(always)]
    fn of(object: &Bound<'py, PyAny>) -> Outcome<Self> {
        // An exact type is the quicker to test for.
        Ok(if let Ok(float) = object.cast_exact::<PyFloat>() {
            Self::Other(Value::double(float.value()))
        } else if let Ok(bytes) = object.cast::<PyBytes>() {
            Self::Bytes(bytes.clone())
        } else if let Ok(text) = object.cast::<PyString>() {
            Self::Text(text.clone())
        } else if let Ok(truth) = object.cast::<PyBool>() {
            Self::Other(Value::Boolean(truth.is_true()))
        } else if object.is_instance_of::<PyInt>() {
            Self::Other(integer(object)?)
        } else if let Ok(tuple) = object.cast::<PyTuple>() {
            Self::Tuple(tuple.clone())
        } else if let Ok(float) = object.cast::<PyFloat>() {
            Self::Other(Value::double(float.value()))
        } else if object.is_none() {
            Self::Other(Value::Null)
        } else {
            Self::of_unusual(object)?
        })
    }

    #[inline(never)]
    fn of_unusual(object: &Bound<'py, PyAny>) -> Outcome<Self> {
        let (kind, plain): (String, Bound<PyAny>) =
            helper(object.py(), "plain")?.call1((object,))?.extract()?;
        Ok(Self::Other(match &*kind {
            "usual" => return Self::of(&plain),
            "float" => {
                plain.extract().map(|(value, exact_bits)| Value::Float { value, exact_bits })?
            }
            "decimal" => plain.extract().map(|(digits, scale)| Value::Decimal { digits, scale })?,
            "date" => Value::Date(plain.extract()?),
            "timestamp" => Value::Timestamp(plain.extract()?),
            "uuid" => Value::Uuid(plain.extract::<u128>()?.to_be_bytes()),
            _ => Value::Address(
                plain
                    .extract::<&str>()?
                    .parse()
                    .map_err(|_| bad_value("an address with a zone is no key"))?,
            ),
        }))
    }

    #[inline(always)]
    fn value(&self) -> Outcome<Value<'_>> {
        Ok(match self {
            Self::Text(text) => Value::Text(text.to_str()?.as_bytes()),
            Self::Bytes(bytes) => Value::Bytes(bytes.as_bytes()),
            Self::Tuple(_) => return Err(bad_type("a field of a key cannot be a tuple itself")),
            Self::Other(value) => *value,
        })
    }
}

/// Passes the fields of one key to `work`, unless any is null.
#[inline(always)]
pub fn with_fields<R>(
    key: &Bound<PyAny>,
    work: impl FnOnce(&[Value]) -> Outcome<R>,
) -> Outcome<Option<R>> {
    let work = |fields: &[Value]| {
        (!fields.iter().any(|it| it.is_null())).then(|| work(fields)).transpose()
    };
    let field = Field::of(key)?;
    let Field::Tuple(tuple) = field else { return work(&[field.value()?]) };
    super::ensure_is_tuple(tuple.len())?;
    let fields = tuple.iter().map(|it| Field::of(&it)).collect::<Outcome<Vec<_>>>()?;
    work(&fields.iter().map(Field::value).collect::<Outcome<Vec<_>>>()?)
}

/// The keys before a fault are passed on, as a `set` keeps them: an iterator cannot give them again.
pub fn each_piece(
    keys: &Bound<PyAny>,
    mut wanted: Wanted,
    mut visit: impl FnMut(&Piece) -> Outcome<()>,
) -> Outcome<Option<KeyType>> {
    let (py, listed, mut objects) = (keys.py(), keys.cast_exact::<PyList>().ok(), keys.try_iter()?);
    let (mut start, mut hashes) = (0, Vec::new());
    loop {
        let (mut end, mut nulls, mut list) = (start, Vec::new(), None);
        let mut read = || -> Outcome<()> {
            loop {
                if let (Some(all), Some(key_type), Some(hasher)) =
                    (listed, wanted.key_type, wanted.hasher)
                {
                    end += usual::hash_run(
                        all,
                        end..start + PIECE_ROWS,
                        key_type,
                        hasher,
                        &mut hashes,
                    );
                }
                let next = match listed {
                    _ if end == start + PIECE_ROWS => None,
                    Some(all) => (end < all.len()).then(|| all.get_item(end)),
                    None => objects.next(),
                };
                let Some(object) = next.transpose()? else { return Ok(()) };
                let usual =
                    wanted.hasher.and_then(|hasher| usual::hash(object.as_borrowed(), &hasher));
                if let Some((_, hash)) = usual.filter(|it| Some(it.0) == wanted.key_type) {
                    hashes.push(hash);
                } else {
                    let taken = with_fields(&object, |fields| {
                        let key_type = wanted.settle(fields)?;
                        match &wanted.hasher {
                            Some(hasher) => {
                                hashes.extend(Value::hash_key(fields, key_type, hasher)?)
                            }
                            None => {
                                _ = Value::push_key(
                                    fields,
                                    list.get_or_insert_with(|| KeyList::new(key_type)),
                                )?
                            }
                        }
                        Ok(())
                    })?;
                    nulls.extend(taken.is_none().then_some(end));
                }
                end += 1;
            }
        };
        let outcome = read();
        let present = (!nulls.is_empty())
            .then(|| (start..end).filter(|row| nulls.binary_search(row).is_err()).collect());
        let keys = match wanted.hasher {
            Some(_) => Held::Hashes(hashes),
            None => list.map_or(Held::Strings(Vec::new()), Held::List),
        };
        let piece =
            Piece { rows: start..end, known_rows: end, present, key_type: wanted.key_type, keys };
        visit(&piece).and(outcome)?;
        if end % SPELL_ROWS == 0 {
            py.detach(|| ());
        }
        py.check_signals()?;
        if end - start < PIECE_ROWS {
            return Ok(wanted.key_type);
        }
        hashes = if let Held::Hashes(hashes) = piece.keys { hashes } else { Vec::new() };
        hashes.clear();
        start = end;
    }
}
