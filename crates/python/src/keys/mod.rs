//! Python's keys, in pieces that the library takes.

mod arrow;
mod buffer;
mod column;
pub mod objects;
pub mod usual;

use std::borrow::Cow;
use std::ops::Range;

use bloomlab::{Error, KeyHasher, KeyList, KeyType, Keys, SystemRecipe, Value};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyList, PyTuple};

use self::column::Chunk;
use crate::errors::{Outcome, bad_type};

/// A piece this long stays in cache.
const PIECE_ROWS: usize = 1 << 14;
/// After so many rows, other threads and Ctrl-C get their turn.
const SPELL_ROWS: usize = 1 << 20;

pub enum Held<'a> {
    Signed(Cow<'a, [i64]>),
    Unsigned(Cow<'a, [u64]>),
    Strings(Vec<&'a [u8]>),
    List(KeyList),
    /// By the hasher that was wanted.
    Hashes(Vec<u64>),
}

/// Some rows of what was passed. Those that are null have no key.
pub struct Piece<'a> {
    pub rows: Range<usize>,
    /// How many rows there are known to be, with those before and after.
    pub known_rows: usize,
    /// The row of each key, unless every row has one.
    pub present: Option<Vec<usize>>,
    /// It is `None` only if there are no keys.
    pub key_type: Option<KeyType>,
    keys: Held<'a>,
}

impl Piece<'_> {
    pub fn len(&self) -> usize {
        self.present.as_ref().map_or(self.rows.len(), Vec::len)
    }

    /// The row of a key.
    pub fn row_of(&self, key: usize) -> usize {
        self.present.as_ref().map_or(self.rows.start + key, |rows| rows[key])
    }

    /// With no keys there is no type, and any will do.
    pub fn keys(&self) -> Keys<'_> {
        let key_type = self.key_type.unwrap_or_default();
        match &self.keys {
            Held::Signed(keys) => Keys::Signed(keys),
            Held::Unsigned(keys) => Keys::Unsigned(keys),
            Held::Strings(keys) => Keys::Strings(key_type, keys),
            Held::List(keys) => Keys::List(keys),
            Held::Hashes(hashes) => Keys::Hashes(key_type, hashes),
        }
    }

    /// The keys themselves, which there are if no hasher was wanted.
    pub fn to_list(&self, key_type: KeyType) -> KeyList {
        let mut list = KeyList::new(key_type);
        match &self.keys {
            Held::Signed(keys) => keys.iter().for_each(|&key| list.push_integer(key.into())),
            Held::Unsigned(keys) => keys.iter().for_each(|&key| list.push_integer(key.into())),
            Held::Strings(keys) => keys.iter().for_each(|key| list.push(key)),
            Held::List(keys) => keys.iter().for_each(|key| list.push(key)),
            Held::Hashes(_) => unreachable!("only a hasher makes hashes"),
        }
        list
    }

    /// Appends an answer for each row. `answer` gives those of the keys, and a null gets the default.
    pub fn answer<T: Copy + Default>(
        &self,
        all: &mut Vec<T>,
        answer: impl FnOnce(&mut [T]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let bytes = self.known_rows.saturating_mul(size_of::<T>()) as u64;
        all.try_reserve(self.known_rows - all.len()).map_err(|_| Error::OutOfMemory { bytes })?;
        all.resize(self.rows.end, T::default());
        let Some(present) = &self.present else { return answer(&mut all[self.rows.start..]) };
        let mut own = vec![T::default(); present.len()];
        let outcome = answer(&mut own);
        present.iter().zip(own).for_each(|(&row, it)| all[row] = it);
        outcome
    }
}

/// What the keys are for.
#[derive(Clone, Copy, Default)]
pub struct Wanted {
    /// The type that they must have, once that is settled.
    pub key_type: Option<KeyType>,
    /// With one, only their hashes need be kept.
    pub hasher: Option<KeyHasher>,
    /// They are for another system, which has its own ways to hash a date, a decimal or a truth value.
    pub is_foreign: bool,
    /// They are for a new range filter, to which a date or a time is no text.
    pub is_ordered: bool,
}

impl Wanted {
    /// The keys themselves, of this type if one is given.
    pub fn listed(key_type: Option<KeyType>) -> Self {
        Self { key_type, ..Self::default() }
    }

    /// Their hashes.
    pub fn hashed(key_type: Option<KeyType>, hasher: KeyHasher) -> Self {
        Self { hasher: Some(hasher), ..Self::listed(key_type) }
    }

    /// The type as which a key of such fields is read, and all later ones must be.
    #[inline(always)]
    pub fn settle(&mut self, fields: &[Value]) -> Outcome<KeyType> {
        if self.is_foreign
            && !matches!(fields, &[value] if SystemRecipe::key_type_of(value).is_some())
        {
            return Err(bad_type(
                "another system's keys are integers, strings, bytes or UUIDs; convert these first",
            ));
        }
        if let (true, None, &[value @ (Value::Date(_) | Value::Timestamp(_))]) =
            (self.is_ordered, self.key_type, fields)
        {
            self.key_type = Some(value.ordered_type());
        }
        Ok(*self.key_type.insert(Value::read_as(fields, self.key_type)?))
    }
}

/// A tuple of one would pass for its field, but is another key.
fn ensure_is_tuple(fields: usize) -> Outcome<()> {
    if (2..=KeyType::MOST_FIELDS).contains(&fields) {
        return Ok(());
    }
    Err(bad_type(format!(
        "a key of a tuple or a table's row has two to six fields, and not {fields}; pass one column, or those of the key"
    )))
}

/// A function of the package's Python part.
pub fn helper<'py>(py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
    static COLUMNS: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    COLUMNS
        .get_or_try_init(py, || py.import("bloomlab._columns").map(Bound::unbind))?
        .bind(py)
        .getattr(name)
}

/// Passes each piece of an iterable or a column to `visit`, which a column runs without the
/// interpreter. Returns the keys' type, if they show it.
pub fn each_piece(
    keys: &Bound<PyAny>,
    mut wanted: Wanted,
    mut visit: impl FnMut(&Piece) -> Outcome<()> + Send,
) -> Outcome<Option<KeyType>> {
    let py = keys.py();
    if keys.is_exact_instance_of::<PyList>() || keys.is_exact_instance_of::<PyTuple>() {
        return objects::each_piece(keys, wanted, visit);
    }
    let (keys, nulls, tick): (Bound<PyAny>, Option<Bound<PyAny>>, Option<i64>) =
        helper(py, "source")?.call1((keys,))?.extract()?;
    let mut chunks: arrow::Chunks = if let Some(chunks) = arrow::chunks(&keys)? {
        chunks
    } else if let Some(cells) = buffer::cells(&keys, nulls.as_ref(), tick)? {
        Box::new(std::iter::once(Ok(Chunk(vec![cells]))))
    } else {
        return objects::each_piece(&keys, wanted, visit);
    };
    let mut earlier = 0;
    while let Some(chunk) = chunks.next().transpose()? {
        chunk.check(&mut wanted)?;
        for first in (0..chunk.len()).step_by(SPELL_ROWS) {
            let end = chunk.len().min(first + SPELL_ROWS);
            let mut pieces =
                (first..end).step_by(PIECE_ROWS).map(|start| start..end.min(start + PIECE_ROWS));
            py.detach(|| {
                pieces.try_for_each(|rows| visit(&chunk.piece(rows, earlier, &mut wanted)?))
            })?;
            py.check_signals()?;
        }
        earlier += chunk.len();
    }
    Ok(wanted.key_type)
}

/// Every key, a list at a time, with the piece that it is from.
pub fn each_list(
    keys: &Bound<PyAny>,
    wanted: Wanted,
    mut visit: impl FnMut(KeyList, &Piece) -> Outcome<()> + Send,
) -> Outcome<Option<KeyType>> {
    each_piece(keys, wanted, |piece| {
        visit(piece.to_list(piece.key_type.unwrap_or_default()), piece)
    })
}

/// Every key, in lists of their own, and their type if they show it.
pub fn lists(keys: &Bound<PyAny>, wanted: Wanted) -> Outcome<(Vec<KeyList>, Option<KeyType>)> {
    let mut lists = Vec::new();
    let key_type = each_list(keys, wanted, |list, _| {
        lists.push(list);
        Ok(())
    })?;
    Ok((lists, key_type))
}

fn not_keys(what: impl std::fmt::Display) -> crate::errors::Failure {
    bad_type(format!(
        "a column of {what} does not hold keys; cast it to integers, strings or bytes"
    ))
}
