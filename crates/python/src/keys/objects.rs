//! Keys that are Python objects.

use std::borrow::Cow;

use bloomlab::{Error, KeyHasher, KeyList, KeyType, Misspelling};
use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyFloat, PyInt, PyList, PyString};

use super::{Keys, PIECE_ROWS, Piece, SPELL_ROWS, Wanted, helper, usual};
use crate::errors::{Outcome, bad_type};

/// One key as it was given.
pub enum Value<'a> {
    Integer(i128),
    Bytes(KeyType, Cow<'a, [u8]>),
}

/// The integer that a float holds, if `exact_bits` bits are enough to be sure of it.
pub fn whole(value: f64, exact_bits: u32) -> Outcome<i64> {
    KeyType::integer_of_float(value, exact_bits).map_err(|why| {
        bad_type(match why {
            Misspelling::LostDigits => {
                "a float this large may have lost digits; read the column as integers, such as pandas' Int64"
            }
            _ => "a float is a key only if it is a whole number",
        })
    })
}

#[inline(always)]
fn integer(object: &Bound<PyAny>) -> PyResult<i128> {
    object.extract::<i64>().map(i128::from).or_else(|_| {
        let large = object.extract::<u64>().map(i128::from);
        large.map_err(|_| {
            PyOverflowError::new_err(
                "an integer key has 64 bits at most; give a larger one as bytes",
            )
        })
    })
}

impl<'a> Value<'a> {
    /// It is `None` for a null.
    #[inline(always)]
    pub fn of(object: &'a Bound<PyAny>) -> Outcome<Option<Self>> {
        if let Ok(text) = object.cast_exact::<PyString>() {
            return Ok(Some(Self::Bytes(KeyType::Text, text.to_str()?.as_bytes().into())));
        }
        if object.is_exact_instance_of::<PyInt>() {
            return Ok(Some(Self::Integer(integer(object)?)));
        }
        Self::of_other(object)
    }

    #[inline(never)]
    fn of_other(object: &'a Bound<PyAny>) -> Outcome<Option<Self>> {
        if let Ok(bytes) = object.cast::<PyBytes>() {
            return Ok(Some(Self::Bytes(KeyType::Bytes, bytes.as_bytes().into())));
        }
        if let Ok(float) = object.cast::<PyFloat>().map(|it| it.value()) {
            let value =
                (!float.is_nan()).then(|| whole(float, f64::MANTISSA_DIGITS)).transpose()?;
            return Ok(value.map(|it| Self::Integer(it.into())));
        }
        if object.is_none() {
            return Ok(None);
        }
        let (kind, plain): (String, Bound<PyAny>) =
            helper(object.py(), "plain")?.call1((object,))?.extract()?;
        let value = match (&*kind, plain.extract::<(f64, u32)>()) {
            ("null", _) => return Ok(None),
            ("int", _) => Self::Integer(integer(&plain)?),
            ("float", Ok((value, exact_bits))) => Self::Integer(whole(value, exact_bits)?.into()),
            (name, _) => {
                let (key_type, mut key): (KeyType, _) = (name.parse()?, Vec::new());
                let written: &[u8] = plain.extract().map_err(PyErr::from)?;
                match key_type.is_verbatim() {
                    true => key.extend(written),
                    false => key_type.parse_into(written, &mut key).map_err(Error::from)?,
                }
                Self::Bytes(key_type, key.into())
            }
        };
        Ok(Some(value))
    }

    #[inline(always)]
    pub fn key_type(&self) -> KeyType {
        match self {
            Self::Integer(_) => KeyType::Int,
            Self::Bytes(key_type, _) => *key_type,
        }
    }

    /// Makes it a key of this type, if it can be one.
    #[inline(always)]
    pub fn read_as(&mut self, key_type: KeyType) -> Result<(), Error> {
        if key_type != self.key_type()
            && key_type.must_parse(self.key_type())?
            && let Self::Bytes(_, written) = self
        {
            let mut key = Vec::new();
            key_type.parse_into(written, &mut key)?;
            *self = Self::Bytes(key_type, key.into());
        }
        Ok(())
    }

    #[inline(always)]
    pub fn hash(&self, hasher: &KeyHasher) -> u64 {
        match self {
            Self::Integer(value) => hasher.hash_integer(*value),
            Self::Bytes(_, bytes) => hasher.hash_bytes(bytes),
        }
    }

    pub fn push_to(&self, keys: &mut KeyList) {
        match self {
            Self::Integer(value) => keys.push_integer(*value),
            Self::Bytes(_, bytes) => keys.push(bytes),
        }
    }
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
        let (mut end, mut nulls, mut list) = (start, Vec::new(), KeyList::new(KeyType::Bytes));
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
                if let Some(mut value) = Value::of(&object)? {
                    value.read_as(*wanted.key_type.get_or_insert(value.key_type()))?;
                    match &wanted.hasher {
                        Some(hasher) => hashes.push(value.hash(hasher)),
                        None => value.push_to(&mut list),
                    }
                } else {
                    nulls.push(end);
                }
                end += 1;
            }
        };
        let outcome = read();
        let present = (!nulls.is_empty())
            .then(|| (start..end).filter(|row| nulls.binary_search(row).is_err()).collect());
        let keys = if wanted.hasher.is_some() { Keys::Hashes(hashes) } else { Keys::List(list) };
        let piece = Piece { rows: start..end, present, key_type: wanted.key_type, keys };
        visit(&piece).and(outcome)?;
        if end % SPELL_ROWS == 0 {
            py.detach(|| ());
        }
        py.check_signals()?;
        if end - start < PIECE_ROWS {
            return Ok(wanted.key_type);
        }
        hashes = if let Keys::Hashes(hashes) = piece.keys { hashes } else { Vec::new() };
        hashes.clear();
        start = end;
    }
}
