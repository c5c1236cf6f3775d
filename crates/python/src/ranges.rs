//! `RangeFilter`, which `Filter.from_keys` makes when it is given `ranges`.

use std::path::PathBuf;

use bloomlab::range::RangeSet;
use bloomlab::{KeyType, RangeKeys, RangeLength, RangeRecipe, Value, range_between, text};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyInt, PyString};

use crate::answers::Values;
use crate::errors::{Failure, Outcome, bad_type, bad_value, of_file};
use crate::guarded::interruptibly;
use crate::keys::objects::with_fields;
use crate::keys::{Piece, Wanted, each_piece, helper};
use crate::making::{self, Count, Options};

/// No key has this value.
const NULL: i128 = i128::MIN + 1;

/// A filter that says whether any key lies between two values. It never wrongly says no.
///
/// Make one with `Filter.from_keys(keys, ranges=L)`, from integers, dates or timestamps.
#[pyclass(frozen, eq, module = "bloomlab")]
#[derive(PartialEq)]
pub struct RangeFilter(pub RangeSet);

/// A number of values, or a `timedelta`.
pub struct Length(RangeLength);

impl<'py> FromPyObject<'_, 'py> for Length {
    type Error = Failure;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> Outcome<Self> {
        Ok(Self(match object.extract() {
            Ok(time) => RangeLength::Time(time),
            Err(_) => RangeLength::Values(Count::extract(object)?.0),
        }))
    }
}

pub fn build(
    keys: &Bound<PyAny>,
    Length(length): Length,
    options: Options,
) -> Outcome<RangeFilter> {
    let plain = options.recipe(None)?;
    let recipe = RangeRecipe { length, target: plain.target, hasher: plain.hasher };
    let (wanted, mut all) =
        (Wanted { is_ordered: true, ..Wanted::listed(plain.key_type) }, RangeKeys::default());
    let key_type = each_piece(keys, wanted, |piece| Ok(all.add(piece.keys())?))?;
    let key_type = key_type.unwrap_or(recipe.usual_type());
    interruptibly(keys.py(), all.count(), move || Ok(RangeFilter(recipe.build(&all, key_type)?)))
}

fn is_column(end: &Bound<PyAny>) -> PyResult<bool> {
    if end.is_instance_of::<PyInt>() || end.is_instance_of::<PyString>() || end.is_none() {
        return Ok(false);
    }
    Ok(end.hasattr(intern!(end.py(), "__iter__"))? || end.hasattr("__arrow_c_array__")?)
}

impl RangeFilter {
    fn held(&self) -> KeyType {
        self.0.label().key_type
    }

    /// A key's integer, or `NULL`.
    fn ordinal(&self, key: &Bound<PyAny>) -> Outcome<i128> {
        let read =
            |fields: &[Value]| Ok(fields[0].ordinal(Value::read_as(fields, Some(self.held()))?)?);
        Ok(with_fields(key, read)?.unwrap_or(NULL))
    }

    /// One end of a range, which None leaves open.
    fn end(&self, end: &Bound<PyAny>) -> Outcome<Option<i128>> {
        (!end.is_none()).then(|| self.ordinal(end)).transpose()
    }

    /// An answer for each row of a column. `range` gives the ends for a row and its value, if neither is null.
    fn answers<'py>(
        &self,
        column: &Bound<'py, PyAny>,
        range: impl Fn(usize, i128) -> Outcome<[i128; 2]> + Sync,
    ) -> Outcome<Vec<bool>> {
        let (mut all, mut ranges) = (Vec::new(), Vec::new());
        each_piece(column, Wanted::listed(Some(self.held())), |piece: &Piece| {
            let keys = piece.keys();
            ranges.clear();
            for key in 0..piece.len() {
                ranges.push(range(piece.row_of(key), keys.ordinal(key))?);
            }
            Ok(piece.answer(&mut all, |own| {
                self.0.overlaps_each(|place| ranges[place], own);
                Ok(())
            })?)
        })?;
        Ok(all)
    }

    fn ordinals(&self, column: &Bound<PyAny>) -> Outcome<Vec<i128>> {
        let mut all = Vec::new();
        each_piece(column, Wanted::listed(Some(self.held())), |piece| {
            let keys = piece.keys();
            all.resize(piece.rows.end, NULL);
            (0..piece.len()).for_each(|key| all[piece.row_of(key)] = keys.ordinal(key));
            Ok(())
        })?;
        Ok(all)
    }
}

/// A range with a null end matches nothing, as in SQL.
#[inline(always)]
fn between(low: Option<i128>, high: Option<i128>, row: Option<usize>) -> Outcome<[i128; 2]> {
    if [low, high].contains(&Some(NULL)) {
        return Ok([NULL; 2]);
    }
    range_between(low, high).map_err(|cause| {
        let place = row.map(|row| format!(" in row {row}, counting from 0")).unwrap_or_default();
        bad_value(format!("{cause}{place}; give the low end first"))
    })
}

#[pymethods]
impl RangeFilter {
    /// Whether a key may lie from `low` to `high`, both included. None leaves that end open.
    ///
    /// Either or both may be a list, a column or an expression of Polars, and the answer is then one too. A
    /// row with a null end is False.
    fn overlaps<'py>(
        this: &Bound<'py, Self>,
        low: &Bound<'py, PyAny>,
        high: &Bound<'py, PyAny>,
    ) -> Outcome<Bound<'py, PyAny>> {
        let (py, own) = (this.py(), this.get());
        let is_plain = |end: &Bound<PyAny>| end.is_exact_instance_of::<PyInt>() || end.is_none();
        if !(is_plain(low) && is_plain(high)) {
            let lazy = helper(py, "lazily_between")?.call1((this, low, high))?;
            if !lazy.is_none() {
                return Ok(lazy);
            }
        }
        let (mask, column) = match (is_column(low)?, is_column(high)?) {
            (false, false) => {
                let [low, high] = between(own.end(low)?, own.end(high)?, None)?;
                return Ok(own
                    .0
                    .overlaps(low..=high)
                    .into_pyobject(py)
                    .map_err(PyErr::from)?
                    .to_owned()
                    .into_any());
            }
            (true, false) => {
                let high = own.end(high)?;
                (own.answers(low, |row, low| between(Some(low), high, Some(row)))?, low)
            }
            (false, true) => {
                let low = own.end(low)?;
                (own.answers(high, |row, high| between(low, Some(high), Some(row)))?, high)
            }
            (true, true) => {
                let highs = own.ordinals(high)?;
                let high_of = |row: usize| Some(highs.get(row).copied().unwrap_or(NULL));
                let mask =
                    own.answers(low, |row, low| between(Some(low), high_of(row), Some(row)))?;
                if mask.len() != highs.len() {
                    return Err(bad_value("low and high must have as many rows as each other"));
                }
                (mask, low)
            }
        };
        Ok(Values::Mask(mask).like(column)?)
    }

    fn __contains__(&self, key: &Bound<PyAny>) -> Outcome<bool> {
        if key.is_instance_of::<pyo3::types::PyRange>() {
            return Err(bad_type("for a range, call overlaps(low, high)"));
        }
        Ok(self.0.contains(self.ordinal(key)?))
    }

    /// `in` for each key, in the form that `Filter.contains` gives.
    fn contains<'py>(
        this: &Bound<'py, Self>,
        keys: &Bound<'py, PyAny>,
    ) -> Outcome<Bound<'py, PyAny>> {
        if let Some(lazy) = making::lazily(this.as_any(), "contains", keys)? {
            return Ok(lazy);
        }
        Ok(Values::Mask(this.get().answers(keys, |_, key| Ok([key; 2]))?).like(keys)?)
    }

    /// The saved form, which `Filter.from_bytes`, Rust and the command read.
    fn to_bytes<'py>(&self, py: Python<'py>) -> Outcome<Bound<'py, PyBytes>> {
        self.0.verify()?;

        Ok(PyBytes::new_with_writer(py, self.0.saved_bytes() as usize, |out| {
            Ok(self.0.write_to(out)?)
        })?)
    }

    /// Saves it, as `Filter.save` does, for `load`.
    fn save(&self, py: Python, path: PathBuf) -> Outcome<()> {
        py.detach(|| self.0.save(&path)).map_err(|error| of_file(&path, error))
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> Outcome<(Bound<'py, PyAny>, (Bound<'py, PyBytes>,))> {
        Ok((py.get_type::<crate::filter::Filter>().getattr("from_bytes")?, (self.to_bytes(py)?,)))
    }

    /// "range".
    #[getter]
    fn variant(&self) -> &'static str {
        bloomlab::range::RangeDesign::NAME
    }

    /// The most values in a range for which it keeps its rate: integers, days or nanoseconds.
    #[getter]
    fn ranges(&self) -> u64 {
        self.0.design().length()
    }

    /// The type of its keys.
    #[getter]
    fn key_type(&self) -> String {
        self.held().to_string()
    }

    /// The distinct keys that it holds.
    #[getter]
    fn capacity(&self) -> u64 {
        self.0.keys()
    }

    /// The rate that was promised.
    #[getter]
    fn fpr(&self) -> f64 {
        self.0.design().fpr()
    }

    /// The memory that it holds.
    #[getter]
    fn nbytes(&self) -> u64 {
        self.0.bits() / 8
    }

    /// Its rate for the longest ranges, from its contents. This reads the whole filter.
    fn implied_fpr(&self, py: Python) -> f64 {
        py.detach(|| self.0.implied_fpr())
    }

    fn __repr__(&self) -> String {
        let (keys, size) =
            (text::counted(self.capacity(), "key"), text::bytes(self.nbytes() as f64));
        let (design, rate) = (self.0.design(), text::rate(self.fpr()));
        format!("<bloomlab.RangeFilter {design} for {keys} at {rate}, {}, {size}>", self.held())
    }
}
