//! `RangeFilter`, which `Filter.from_keys` makes when it is given `ranges`.

use std::path::PathBuf;

use bloomlab::range::RangeSet;
use bloomlab::{KeyType, RangeKeys, RangeLength, RangeRecipe, Value, range_between, text};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyInt, PyRange, PyString, PyTuple};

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
pub struct Length(pub RangeLength);

impl<'py> FromPyObject<'_, 'py> for Length {
    type Error = Failure;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> Outcome<Self> {
        let object = helper(object.py(), "plain_span")?.call1((object,))?;
        Ok(Self(match object.extract() {
            Ok(time) => RangeLength::Time(time),
            Err(_) => RangeLength::Values(Count::extract(object.as_borrowed())?.0),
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
    let key_type = key_type.unwrap_or(length.usual_type());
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

    fn ordinal(&self, key: &Bound<PyAny>) -> Outcome<Option<i128>> {
        with_fields(
            key,
            |fields| Ok(fields[0].ordinal(Value::read_as(fields, Some(self.held()))?)?),
        )
    }

    /// One end of a range. A number past 64 bits is no key, but may be that.
    fn end(&self, end: &Bound<PyAny>) -> Outcome<Option<i128>> {
        let is_far = |number: &f64| number.abs() > u64::MAX as f64 && self.held() == KeyType::Int;
        self.ordinal(end).or_else(|error| {
            end.extract().ok().filter(is_far).map(|far: f64| Some(far as i128)).ok_or(error)
        })
    }

    /// Passes on each row of a column, a piece at a time.
    fn each_piece(
        &self,
        column: &Bound<PyAny>,
        mut take: impl FnMut(&[i128]) -> Outcome<()> + Send,
    ) -> Outcome<()> {
        let mut rows = Vec::new();
        let visit = |piece: &Piece| {
            let (keys, first) = (piece.keys(), piece.rows.start);
            rows.clear();
            rows.resize(piece.rows.len(), NULL);
            (0..piece.len()).for_each(|key| rows[piece.row_of(key) - first] = keys.ordinal(key));
            take(&rows)
        };
        each_piece(column, Wanted::listed(Some(self.held())), visit).map(drop)
    }

    /// An answer for each row of a column, whose range `range` gives from its number and its value.
    fn answers(
        &self,
        column: &Bound<PyAny>,
        range: impl Fn(usize, Option<i128>) -> Outcome<[i128; 2]> + Sync,
    ) -> Outcome<Vec<bool>> {
        let (mut all, mut ranges) = (Vec::new(), Vec::new());
        self.each_piece(column, |values| {
            let first = all.len();
            ranges.clear();
            for (row, &value) in (first..).zip(values) {
                ranges.push(range(row, unless_null(value))?);
            }
            all.resize(first + values.len(), false);
            self.0.overlaps_each(|place| ranges[place], &mut all[first..]);
            Ok(())
        })?;
        Ok(all)
    }
}

fn unless_null(value: i128) -> Option<i128> {
    (value != NULL).then_some(value)
}

#[inline(always)]
fn between(low: Option<i128>, high: Option<i128>, row: Option<usize>) -> Outcome<[i128; 2]> {
    range_between(low, high).map_err(|cause| {
        let place = row.map(|row| format!(" in row {row}, counting from 0")).unwrap_or_default();
        bad_value(format!("{cause}{place}; give the low end first"))
    })
}

#[pymethods]
impl RangeFilter {
    /// Whether a key may lie from `low` to `high`, both included. None or a null leaves that end open.
    ///
    /// Either or both may be a list, a column or an expression of Polars, and the answer is then one too.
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
                (own.answers(low, |row, low| between(low, high, Some(row)))?, low)
            }
            (false, true) => {
                let low = own.end(low)?;
                (own.answers(high, |row, high| between(low, high, Some(row)))?, high)
            }
            (true, true) => {
                let mut highs = Vec::new();
                own.each_piece(high, |values| {
                    highs.extend_from_slice(values);
                    Ok(())
                })?;
                let high_of = |row: usize| highs.get(row).copied().and_then(unless_null);
                let mask = own.answers(low, |row, low| between(low, high_of(row), Some(row)))?;
                if mask.len() != highs.len() {
                    return Err(bad_value("low and high must have as many rows as each other"));
                }
                (mask, low)
            }
        };
        Ok(Values::Mask(mask).like(column)?)
    }

    fn __contains__(&self, key: &Bound<PyAny>) -> Outcome<bool> {
        if key.is_instance_of::<PyRange>() || key.is_instance_of::<PyTuple>() {
            return Err(bad_type("for a range, call overlaps(low, high)"));
        }
        Ok(self.ordinal(key)?.is_some_and(|key| self.0.contains(key)))
    }

    /// `in` for each key, in the form that `Filter.contains` gives.
    fn contains<'py>(
        this: &Bound<'py, Self>,
        keys: &Bound<'py, PyAny>,
    ) -> Outcome<Bound<'py, PyAny>> {
        if let Some(lazy) = making::lazily(this.as_any(), "contains", keys)? {
            return Ok(lazy);
        }
        Ok(Values::Mask(this.get().answers(keys, |_, key| Ok([key.unwrap_or(NULL); 2]))?)
            .like(keys)?)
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
