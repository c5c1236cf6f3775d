//! Python's keys, in pieces that the library takes.

mod arrow;
mod buffer;
pub mod objects;
pub mod usual;

use std::borrow::Cow;
use std::ops::Range;

use bloomlab::{Error, KeyHasher, KeyList, KeyType};
use bloomlab_core::batch::{self, Feed};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyList, PyTuple};

use crate::errors::{Outcome, bad_type};

/// A piece this long stays in cache.
const PIECE_ROWS: usize = 1 << 14;
/// After so many rows, other threads and Ctrl-C get their turn.
const SPELL_ROWS: usize = 1 << 20;

pub enum Keys<'a> {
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
    /// The row of each key, unless every row has one.
    pub present: Option<Vec<usize>>,
    /// It is `None` only if there are no keys.
    pub key_type: Option<KeyType>,
    keys: Keys<'a>,
}

impl Piece<'_> {
    pub fn len(&self) -> usize {
        self.present.as_ref().map_or(self.rows.len(), Vec::len)
    }

    /// The row of a key.
    pub fn row_of(&self, key: usize) -> usize {
        self.present.as_ref().map_or(self.rows.start + key, |rows| rows[key])
    }

    pub fn fed<R>(&self, hasher: KeyHasher, work: impl FnOnce(Feed) -> R) -> R {
        match &self.keys {
            Keys::Signed(keys) => work(&hasher.feed(keys)),
            Keys::Unsigned(keys) => work(&hasher.feed(keys)),
            Keys::Strings(keys) => work(&hasher.feed(keys)),
            Keys::List(keys) => work(&keys.feed(hasher)),
            Keys::Hashes(hashes) => work(&batch::ready(hashes)),
        }
    }

    /// The keys themselves, which there are if no hasher was wanted.
    pub fn to_list(&self, key_type: KeyType) -> KeyList {
        let mut list = KeyList::new(key_type);
        match &self.keys {
            Keys::Signed(keys) => keys.iter().for_each(|&key| list.push_integer(key.into())),
            Keys::Unsigned(keys) => keys.iter().for_each(|&key| list.push_integer(key.into())),
            Keys::Strings(keys) => keys.iter().for_each(|key| list.push(key)),
            Keys::List(keys) => keys.iter().for_each(|key| list.push(key)),
            Keys::Hashes(_) => unreachable!("only a hasher makes hashes"),
        }
        list
    }

    /// Appends an answer for each row. `answer` gives those of the keys, and a null gets the default.
    pub fn answer<T: Copy + Default, E>(
        &self,
        all: &mut Vec<T>,
        answer: impl FnOnce(&mut [T]) -> Result<(), E>,
    ) -> Result<(), E> {
        all.resize(self.rows.end, T::default());
        let Some(present) = &self.present else { return answer(&mut all[self.rows.start..]) };
        let mut own = vec![T::default(); present.len()];
        let outcome = answer(&mut own);
        present.iter().zip(own).for_each(|(&row, it)| all[row] = it);
        outcome
    }
}

/// Which cells of a column to take.
pub enum Rows<'a> {
    All(Range<usize>),
    Some(&'a [usize]),
}

impl Rows<'_> {
    #[inline(always)]
    fn map<T>(&self, cell: impl Fn(usize) -> T) -> Vec<T> {
        match self {
            Self::All(rows) => rows.clone().map(cell).collect(),
            Self::Some(rows) => rows.iter().map(|&row| cell(row)).collect(),
        }
    }

    /// Floats, of which `exact_bits` bits are exact, as the integers that they hold.
    fn whole(&self, exact_bits: u32, cell: impl Fn(usize) -> f64) -> Outcome<Keys<'static>> {
        let whole = self.map(cell).into_iter().map(|value| objects::whole(value, exact_bits));
        Ok(Keys::Signed(whole.collect::<Outcome<_>>()?))
    }
}

/// A stretch of a column, which is read where it lies.
trait Cells: Send + Sync {
    fn len(&self) -> usize;
    fn key_type(&self) -> KeyType;
    /// Whether a column of this type is what some libraries make of nothing but nulls.
    fn may_be_blank(&self) -> bool;
    /// Those of the rows that are not null, unless none is.
    fn present(&self, rows: Range<usize>) -> Option<Vec<usize>>;
    fn keys(&self, rows: &Rows) -> Outcome<Keys<'_>>;
}

/// What the keys are for.
#[derive(Clone, Copy)]
pub struct Wanted {
    /// The type that they must have, once that is settled.
    pub key_type: Option<KeyType>,
    /// With one, only their hashes need be kept.
    pub hasher: Option<KeyHasher>,
}

impl Wanted {
    /// Settles the type, and says whether keys of the given one are text that must be parsed as it.
    #[inline(always)]
    fn must_parse(&mut self, given: KeyType) -> Result<bool, Error> {
        self.key_type.get_or_insert(given).must_parse(given)
    }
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
    let (keys, nulls): (Bound<PyAny>, Option<Bound<PyAny>>) =
        helper(py, "source")?.call1((keys,))?.extract()?;
    let mut chunks: Box<dyn Iterator<Item = Outcome<Box<dyn Cells>>>> =
        if let Some(chunks) = arrow::chunks(&keys, wanted.key_type)? {
            chunks
        } else if let Some(cells) = buffer::cells(&keys, nulls.as_ref())? {
            Box::new(std::iter::once(Ok(cells)))
        } else {
            return objects::each_piece(&keys, wanted, visit);
        };
    let mut earlier = 0;
    while let Some(cells) = chunks.next().transpose()? {
        if !cells.may_be_blank() {
            wanted.must_parse(cells.key_type())?;
        }
        for first in (0..cells.len()).step_by(SPELL_ROWS) {
            let end = cells.len().min(first + SPELL_ROWS);
            let mut pieces =
                (first..end).step_by(PIECE_ROWS).map(|start| start..end.min(start + PIECE_ROWS));
            py.detach(|| {
                pieces.try_for_each(|rows| visit(&piece_of(&*cells, rows, earlier, &mut wanted)?))
            })?;
            py.check_signals()?;
        }
        earlier += cells.len();
    }
    Ok(wanted.key_type)
}

fn piece_of<'a>(
    cells: &'a dyn Cells,
    rows: Range<usize>,
    earlier: usize,
    wanted: &mut Wanted,
) -> Outcome<Piece<'a>> {
    let (mut present, mut keys) = (cells.present(rows.clone()), Keys::Strings(Vec::new()));
    if present.as_ref().is_none_or(|present| !present.is_empty()) {
        let must_parse = wanted.must_parse(cells.key_type())?;
        keys = cells.keys(&present.as_deref().map_or(Rows::All(rows.clone()), Rows::Some))?;
        if let Some(key_type) = wanted.key_type.filter(|_| must_parse) {
            keys = Keys::List(parsed(&keys, key_type)?);
        }
    }
    present.iter_mut().flatten().for_each(|row| *row += earlier);
    Ok(Piece {
        rows: earlier + rows.start..earlier + rows.end,
        present,
        key_type: wanted.key_type,
        keys,
    })
}

fn parsed(text: &Keys, key_type: KeyType) -> Result<KeyList, Error> {
    let mut keys = KeyList::new(key_type);
    match text {
        Keys::Strings(all) => all.iter().try_for_each(|written| keys.push_written(written))?,
        Keys::List(all) => all.iter().try_for_each(|written| keys.push_written(written))?,
        _ => unreachable!("only text is parsed"),
    }
    Ok(keys)
}

/// Every key, a list at a time, with the piece that it is from.
pub fn each_list(
    keys: &Bound<PyAny>,
    key_type: Option<KeyType>,
    mut visit: impl FnMut(KeyList, &Piece) -> Outcome<()> + Send,
) -> Outcome<Option<KeyType>> {
    each_piece(keys, Wanted { key_type, hasher: None }, |piece| {
        visit(piece.to_list(piece.key_type.unwrap_or_default()), piece)
    })
}

/// Every key, in lists of their own, and their type if they show it.
pub fn lists(
    keys: &Bound<PyAny>,
    key_type: Option<KeyType>,
) -> Outcome<(Vec<KeyList>, Option<KeyType>)> {
    let mut lists = Vec::new();
    let key_type = each_list(keys, key_type, |list, _| {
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
