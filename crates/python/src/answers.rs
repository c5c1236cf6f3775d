//! An answer for each row, in the form that the keys' own library takes.

use arrow_array::ffi::to_ffi;
use arrow_array::{Array, BooleanArray, UInt64Array};
use arrow_buffer::BooleanBuffer;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyCapsule, PyList};

use crate::errors::{Failure, Outcome, bad_value};
use crate::keys::helper;

pub enum Values {
    Mask(Vec<bool>),
    Counts(Vec<u64>),
}

/// A mask or counts, which any library that speaks Arrow can take.
#[pyclass(frozen, module = "bloomlab._native")]
pub struct Answers(Values);

impl Values {
    /// A list for an iterable, and else a column like the keys.
    pub fn like<'py>(self, keys: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let answers = Answers(self);
        if keys.is_exact_instance_of::<PyList>() {
            return Ok(answers.to_list(keys.py())?.into_any());
        }
        helper(keys.py(), "like")?.call1((keys, answers))
    }

    /// The mask of a call that has added keys. If it failed, or fails here, its error carries the mask.
    pub fn like_even_after<'py>(
        added: Outcome<()>,
        mut new: Vec<bool>,
        keys: &Bound<'py, PyAny>,
    ) -> Outcome<Bound<'py, PyAny>> {
        let (py, reached) = (keys.py(), new.len());
        let told = |failure: Failure, mask: PyResult<Bound<'py, PyAny>>| {
            failure.with(py, "new", mask.ok()).with(py, "reached", reached)
        };
        if added.is_err() {
            let unreached = keys.len().unwrap_or(0).saturating_sub(new.len());
            // A length can be claimed that no memory would hold.
            new.resize(new.len() + if unreached < 1 << 32 { unreached } else { 0 }, false);
        }
        let answers = Bound::new(py, Answers(Self::Mask(new)))?;
        let listed = || answers.get().to_list(py).map(Bound::into_any);
        let like = match keys.is_exact_instance_of::<PyList>() {
            true => listed(),
            false => helper(py, "like").and_then(|like| like.call1((keys, &answers))),
        };
        match (added, like) {
            (Ok(()), Ok(mask)) => Ok(mask),
            (Err(failure), like) => Err(told(failure, like.or_else(|_| listed()))),
            (Ok(()), Err(error)) => Err(told(error.into(), listed())),
        }
    }
}

/// Eight answers to a byte.
fn packed(mask: &[bool]) -> BooleanBuffer {
    let (eights, rest) = bytemuck::cast_slice::<_, u8>(mask).as_chunks::<8>();
    let byte = |eight: &[u8; 8]| {
        (u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
    };
    let last = std::array::from_fn(|index| rest.get(index).copied().unwrap_or(0));
    BooleanBuffer::new(Vec::from_iter(eights.iter().chain([&last]).map(byte)).into(), 0, mask.len())
}

#[pymethods]
impl Answers {
    /// NumPy's name for their type.
    #[getter]
    fn dtype(&self) -> &'static str {
        if matches!(self.0, Values::Mask(_)) { "bool" } else { "uint64" }
    }

    fn to_list<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        match &self.0 {
            Values::Mask(mask) => PyList::new(py, mask),
            Values::Counts(counts) => PyList::new(py, counts),
        }
    }

    fn to_buffer<'py>(&self, py: Python<'py>) -> Bound<'py, PyByteArray> {
        match &self.0 {
            Values::Mask(mask) => PyByteArray::new(py, bytemuck::cast_slice(mask)),
            Values::Counts(counts) => PyByteArray::new(py, bytemuck::cast_slice(counts)),
        }
    }

    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_array__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> Outcome<(Bound<'py, PyCapsule>, Bound<'py, PyCapsule>)> {
        // The interface lets a producer keep to its own type.
        drop(requested_schema);
        let data = match &self.0 {
            Values::Mask(mask) => BooleanArray::new(packed(mask), None).into_data(),
            Values::Counts(counts) => UInt64Array::from(counts.clone()).into_data(),
        };
        let (array, schema) = to_ffi(&data).map_err(|error| bad_value(error.to_string()))?;
        Ok((
            PyCapsule::new_with_value(py, schema, c"arrow_schema")?,
            PyCapsule::new_with_value(py, array, c"arrow_array")?,
        ))
    }
}
