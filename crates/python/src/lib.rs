//! bloomlab's Python module. It converts keys, answers and errors, and holds no rule about filters.

mod advice;
mod answers;
mod errors;
mod filter;
mod guarded;
mod keys;
mod making;
mod ranges;
mod sketches;
mod systems;

/// The compiled part of `bloomlab`.
#[pyo3::pymodule(gil_used = false)]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::advice::{_capacity_for, pick, size, variants};
    #[pymodule_export]
    use crate::answers::Answers;
    #[pymodule_export]
    use crate::errors::FullError;
    #[pymodule_export]
    use crate::filter::Filter;
    #[pymodule_export]
    use crate::filter::{_unpickle, load};
    #[pymodule_export]
    use crate::ranges::RangeFilter;
    #[pymodule_export]
    use crate::sketches::{_diff, sketch};
    #[pymodule_export]
    use crate::systems::SystemFilter;

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
