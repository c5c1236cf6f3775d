//! `SystemFilter`: another system's filter, byte for byte.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufReader};
use std::path::PathBuf;

use bloomlab::catalog::Target;
use bloomlab::{Batched, Error, KeyList, KeyType, Value};
use bloomlab_core::{file, text};
use bloomlab_interop::systems::{Extras, System};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyTuple};

use crate::answers::Values;
use crate::errors::{Outcome, bad_value, of_file};
use crate::guarded::{Guarded, interruptibly};
use crate::keys::objects::with_fields;
use crate::keys::{Wanted, each_list, lists};
use crate::making::{self, Count, Rate};

struct State {
    filter: bloomlab_interop::SystemFilter,
    /// No such file records one, so it is that of the first key that goes in.
    key_type: Option<KeyType>,
    is_changed: bool,
}

impl State {
    fn insert(&mut self, keys: &KeyList) -> Result<(), Error> {
        if !keys.is_empty() {
            ensure_alike(*self.key_type.get_or_insert(keys.key_type()), keys.key_type())?;
            self.is_changed = true;
        }
        Ok(self.filter.insert_list(keys)?)
    }

    fn ensure_rate(&self) -> io::Result<()> {
        if self.is_changed { Ok(self.filter.ensure_rate()?) } else { Ok(()) }
    }
}

/// For keys that have been read already, and so can no longer be parsed as another type.
fn ensure_alike(held: KeyType, asked: KeyType) -> Result<(), Error> {
    if held.same_kind(asked) { Ok(()) } else { Err(Error::WrongKeyType { held, asked }) }
}

fn foreign(key_type: Option<KeyType>) -> Wanted {
    Wanted { is_foreign: true, ..Wanted::listed(key_type) }
}

/// A filter in the format of "guava", "spark", "spark-v1", "parquet", "parquet-bitset", "redis-bloom",
/// "redis-cuckoo" or "bip158", with the setting that really gives `fpr` for `capacity` keys.
///
/// Those formats record neither a rate nor a type of key. One that has changed raises FullError when it is
/// written, if it then misses `fpr`. BIP 158 needs its 16-byte `siphash_key`.
#[pyclass(frozen, module = "bloomlab")]
pub struct SystemFilter {
    state: Guarded<State>,
    system: System,
    fpr: f64,
    siphash_key: Option<[u8; 16]>,
}

struct Format {
    system: System,
    fpr: f64,
    extras: Extras,
}

impl Format {
    fn new(
        system: &str,
        fpr: Option<Rate>,
        siphash_key: Option<&[u8]>,
        redis_key: Option<String>,
    ) -> Outcome<Self> {
        let siphash_key = siphash_key.map(<[u8; 16]>::try_from).transpose();
        let siphash_key = siphash_key.map_err(|_| bad_value("siphash_key has 16 bytes"))?;
        let extras = Extras {
            siphash_key,
            redis_key: redis_key.map(String::into_bytes),
            ..Extras::default()
        };
        Ok(Self {
            system: system.parse()?,
            fpr: fpr.map_or(Target::DEFAULT_FPR, |it| it.0),
            extras,
        })
    }

    fn holding(
        &self,
        filter: bloomlab_interop::SystemFilter,
        key_type: Option<KeyType>,
    ) -> SystemFilter {
        let state = Guarded::new(State { filter, key_type, is_changed: false });
        SystemFilter {
            state,
            system: self.system,
            fpr: self.fpr,
            siphash_key: self.extras.siphash_key,
        }
    }

    fn read(&self, source: impl io::Read, length: u64) -> Result<SystemFilter, Error> {
        let filter = self.system.read_from(source, length, &self.extras)?;
        Ok(self.holding(bloomlab_interop::SystemFilter::new(self.system, filter, self.fpr), None))
    }
}

impl SystemFilter {
    fn key_type(&self, py: Python) -> Option<KeyType> {
        self.state.quickly(py, |state| state.key_type)
    }

    fn list_of(&self, key: &Bound<PyAny>) -> Outcome<KeyList> {
        let listed = with_fields(key, |fields| {
            let mut keys = KeyList::new(foreign(self.key_type(key.py())).settle(fields)?);
            Ok(Value::push_key(fields, &mut keys).map(|_| keys)?)
        })?;
        Ok(listed.unwrap_or_else(|| KeyList::new(KeyType::Bytes)))
    }
}

#[pymethods]
impl SystemFilter {
    #[new]
    #[pyo3(signature = (system, capacity, fpr=None, *, redis_key=None))]
    fn new(
        py: Python,
        system: &str,
        capacity: Count,
        fpr: Option<Rate>,
        redis_key: Option<String>,
    ) -> Outcome<Self> {
        let format @ Format { system, fpr, .. } = Format::new(system, fpr, None, redis_key)?;
        let filter = py.detach(|| {
            bloomlab_interop::SystemFilter::with_fpr(system, capacity.0, fpr, &format.extras)
        })?;
        Ok(format.holding(filter, None))
    }

    /// A filter of these keys, with no room for more.
    #[staticmethod]
    #[pyo3(signature = (system, keys, fpr=None, *, siphash_key=None, redis_key=None))]
    fn from_keys(
        system: &str,
        keys: &Bound<PyAny>,
        fpr: Option<Rate>,
        siphash_key: Option<&[u8]>,
        redis_key: Option<String>,
    ) -> Outcome<Self> {
        let format = Format::new(system, fpr, siphash_key, redis_key)?;
        let (lists, key_type) = lists(keys, foreign(None))?;
        let count = lists.iter().map(|list| list.len() as u64).sum();
        interruptibly(keys.py(), count, move || {
            let filter = bloomlab_interop::SystemFilter::from_lists(
                format.system,
                &lists,
                format.fpr,
                &format.extras,
            )?;
            Ok(format.holding(filter, key_type))
        })
    }

    /// The filter in these bytes. `fpr` is the rate that changes to it must keep.
    #[staticmethod]
    #[pyo3(signature = (system, data, fpr=None, siphash_key=None))]
    fn from_bytes(
        py: Python,
        system: &str,
        data: Cow<[u8]>,
        fpr: Option<Rate>,
        siphash_key: Option<&[u8]>,
    ) -> Outcome<Self> {
        let format = Format::new(system, fpr, siphash_key, None)?;
        Ok(py.detach(|| format.read(&data[..], data.len() as u64))?)
    }

    /// `from_bytes`, for a file.
    #[staticmethod]
    #[pyo3(signature = (system, path, fpr=None, siphash_key=None))]
    fn load(
        py: Python,
        system: &str,
        path: PathBuf,
        fpr: Option<Rate>,
        siphash_key: Option<&[u8]>,
    ) -> Outcome<Self> {
        let format = Format::new(system, fpr, siphash_key, None)?;
        let open = || -> io::Result<Self> {
            let file = File::open(&path)?;
            Ok(format.read(BufReader::new(&file), file.metadata()?.len())?)
        };
        py.detach(open).map_err(|error| of_file(&path, error))
    }

    /// Adds a key, as the system would.
    #[pyo3(signature = (key, /))]
    fn add(&self, key: &Bound<PyAny>) -> Outcome<()> {
        let keys = self.list_of(key)?;
        Ok(self.state.quickly(key.py(), |state| state.insert(&keys))?)
    }

    fn __contains__(&self, key: &Bound<PyAny>) -> Outcome<bool> {
        let keys = self.list_of(key)?;
        Ok(self.state.quickly(key.py(), |state| state.filter.contains_list(&keys))? == [true])
    }

    /// Adds the keys of an iterable or a column.
    fn update(&self, keys: &Bound<PyAny>) -> Outcome<()> {
        let key_type = self.key_type(keys.py());
        self.state.with(keys.py(), |access| {
            each_list(keys, foreign(key_type), |list, _| {
                Ok(access.write(|state| state.insert(&list))?)
            })
            .map(drop)
        })
    }

    /// `in` for each key, in the form that `Filter.contains` gives.
    fn contains<'py>(
        this: &Bound<'py, Self>,
        keys: &Bound<'py, PyAny>,
    ) -> Outcome<Bound<'py, PyAny>> {
        if let Some(lazy) = making::lazily(this.as_any(), "contains", keys)? {
            return Ok(lazy);
        }
        let (key_type, mut mask) = (this.get().key_type(keys.py()), Vec::new());
        this.get().state.with(keys.py(), |access| {
            each_list(keys, foreign(key_type), |list, piece| {
                let found = access.read(|state| state.filter.contains_list(&list));
                Ok(piece.answer(&mut mask, |own| found.map(|found| own.copy_from_slice(&found)))?)
            })
        })?;
        Ok(Values::Mask(mask).like(keys)?)
    }

    fn __ior__(&self, py: Python, other: &Self) -> Outcome<()> {
        let extras = Extras { siphash_key: other.siphash_key, ..Extras::default() };
        let (theirs, key_type) =
            other.state.read(py, |state| (state.filter.copied(&extras), state.key_type));
        Ok(self.state.write(py, |state| {
            state.key_type.zip(key_type).map_or(Ok(()), |(ours, its)| ensure_alike(ours, its))?;
            state.filter.merge_with(&theirs?).map(|()| state.key_type = state.key_type.or(key_type))
        })?)
    }

    /// The bytes that the system reads.
    fn to_bytes<'py>(&self, py: Python<'py>) -> Outcome<Bound<'py, PyBytes>> {
        let mut bytes = Vec::new();
        self.state
            .read(py, |state| state.ensure_rate().and_then(|()| state.filter.write(&mut bytes)))
            .map_err(Error::from)?;
        Ok(PyBytes::new(py, &bytes))
    }

    /// Saves it. Only a filter of that system, or an empty file, is replaced.
    fn save(&self, py: Python, path: PathBuf) -> Outcome<()> {
        let save = |state: &State| {
            state.ensure_rate()?;
            File::open(&path).map_or(Ok(()), |old| self.system.ensure_replaceable(&old))?;
            file::replace(&path, |out| state.filter.write(out))
        };
        self.state.read(py, save).map_err(|error| of_file(&path, error))
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> Outcome<Bound<'py, PyTuple>> {
        let (py, own) = (this.py(), this.get());
        let arguments = (
            own.system.name(),
            own.to_bytes(py)?,
            own.fpr,
            own.siphash_key.as_ref().map(|key| &key[..]),
        );
        let key_type = own.key_type(py).map(|it| it.to_string());
        Ok((this.getattr("from_bytes")?, arguments, key_type).into_pyobject(py)?)
    }

    fn __setstate__(&self, py: Python, key_type: &str) -> Outcome<()> {
        let key_type: KeyType = key_type.parse()?;
        self.state.quickly(py, |state| state.key_type = Some(key_type));
        Ok(())
    }

    /// Its rate as it now stands, if its hashing were ideal. This reads the whole filter.
    fn implied_fpr(&self, py: Python) -> f64 {
        self.state.read(py, |state| state.filter.summary().implied_fpr)
    }

    fn __repr__(&self, py: Python) -> String {
        let summary = self.state.read(py, |state| state.filter.summary());
        format!(
            "<bloomlab.SystemFilter {}, {}>",
            summary.design,
            text::bytes(summary.bits as f64 / 8.0)
        )
    }
}
