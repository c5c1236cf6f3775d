//! `SystemFilter`: another system's filter, byte for byte.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufReader};
use std::path::PathBuf;

use bloomlab::catalog::Target;
use bloomlab::interop::systems::Extras;
use bloomlab::text;
use bloomlab::{Batched, Error, KeyList, KeyType, SystemRecipe, Value};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyTuple};

use crate::answers::Values;
use crate::errors::{Outcome, bad_value, of_file};
use crate::guarded::{Guarded, interruptibly};
use crate::keys::objects::with_fields;
use crate::keys::{Wanted, each_list};
use crate::making::{self, Count, Rate};

type Inner = bloomlab::SystemFilter;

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
    state: Guarded<Inner>,
    recipe: SystemRecipe,
}

fn recipe(
    system: &str,
    fpr: Option<Rate>,
    siphash_key: Option<&[u8]>,
    redis_key: Option<String>,
) -> Outcome<SystemRecipe> {
    let siphash_key = siphash_key.map(<[u8; 16]>::try_from).transpose();
    let siphash_key = siphash_key.map_err(|_| bad_value("siphash_key has 16 bytes"))?;
    Ok(SystemRecipe {
        system: system.parse()?,
        fpr: fpr.map_or(Target::DEFAULT_FPR, |it| it.0),
        extras: Extras {
            siphash_key,
            redis_key: redis_key.map(String::into_bytes),
            ..Extras::default()
        },
        has_own_sizing: false,
    })
}

impl SystemFilter {
    fn of(filter: Inner, recipe: SystemRecipe) -> Self {
        Self { state: Guarded::new(filter), recipe }
    }

    fn key_type(&self, py: Python) -> Option<KeyType> {
        self.state.quickly(py, |filter| filter.key_type)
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
        let recipe = recipe(system, fpr, None, redis_key)?;
        Ok(Self::of(py.detach(|| recipe.empty(capacity.0))?, recipe))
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
        let recipe = recipe(system, fpr, siphash_key, redis_key)?;
        let mut gathered = recipe.gather()?;
        each_list(
            keys,
            foreign(None),
            |list, _| Ok(gathered.add(gathered.hasher.digest(&list)?)?),
        )?;
        interruptibly(keys.py(), gathered.count(), move || {
            Ok(Self::of(recipe.build(gathered)?, recipe))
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
        let recipe = recipe(system, fpr, siphash_key, None)?;
        Ok(Self::of(py.detach(|| recipe.read(&data[..], data.len() as u64))?, recipe))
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
        let recipe = recipe(system, fpr, siphash_key, None)?;
        let open = || -> io::Result<Inner> {
            let file = File::open(&path)?;
            Ok(recipe.read(BufReader::new(&file), file.metadata()?.len())?)
        };
        Ok(Self::of(py.detach(open).map_err(|error| of_file(&path, error))?, recipe))
    }

    /// Adds a key, as the system would.
    #[pyo3(signature = (key, /))]
    fn add(&self, key: &Bound<PyAny>) -> Outcome<()> {
        let keys = self.list_of(key)?;
        Ok(self.state.quickly(key.py(), |filter| filter.insert_list(&keys))?)
    }

    fn __contains__(&self, key: &Bound<PyAny>) -> Outcome<bool> {
        let keys = self.list_of(key)?;
        Ok(self.state.quickly(key.py(), |filter| filter.contains_list(&keys))? == [true])
    }

    /// Adds the keys of an iterable or a column.
    fn update(&self, keys: &Bound<PyAny>) -> Outcome<()> {
        let key_type = self.key_type(keys.py());
        self.state.with(keys.py(), |access| {
            each_list(keys, foreign(key_type), |list, _| {
                Ok(access.write(|filter| filter.insert_list(&list))?)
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
                let found = access.read(|filter| filter.contains_list(&list));
                Ok(piece.answer(&mut mask, |own| found.map(|found| own.copy_from_slice(&found)))?)
            })
        })?;
        Ok(Values::Mask(mask).like(keys)?)
    }

    fn __ior__(&self, py: Python, other: &Self) -> Outcome<()> {
        let theirs = other.state.read(py, Inner::copied)?;
        Ok(self.state.write(py, |filter| filter.merge_with(&theirs))?)
    }

    /// The bytes that the system reads.
    fn to_bytes<'py>(&self, py: Python<'py>) -> Outcome<Bound<'py, PyBytes>> {
        let mut bytes = Vec::new();
        self.state.read(py, |filter| filter.write(&mut bytes)).map_err(Error::from)?;
        Ok(PyBytes::new(py, &bytes))
    }

    /// Saves it. Only a filter of that system, or an empty file, is replaced.
    fn save(&self, py: Python, path: PathBuf) -> Outcome<()> {
        self.state.read(py, |filter| filter.save(&path)).map_err(|error| of_file(&path, error))
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> Outcome<Bound<'py, PyTuple>> {
        let (py, own) = (this.py(), this.get());
        let arguments = (
            own.recipe.system.name(),
            own.to_bytes(py)?,
            own.recipe.fpr,
            own.recipe.extras.siphash_key.as_ref().map(|key| &key[..]),
        );
        let key_type = own.key_type(py).map(|it| it.to_string());
        Ok((this.getattr("from_bytes")?, arguments, key_type).into_pyobject(py)?)
    }

    fn __setstate__(&self, py: Python, key_type: &str) -> Outcome<()> {
        let key_type: KeyType = key_type.parse()?;
        self.state.quickly(py, |filter| filter.key_type = Some(key_type));
        Ok(())
    }

    /// Its rate as it now stands, if its hashing were ideal. This reads the whole filter.
    fn implied_fpr(&self, py: Python) -> f64 {
        self.state.read(py, |filter| filter.summary().implied_fpr)
    }

    fn __repr__(&self, py: Python) -> String {
        let summary = self.state.read(py, |filter| filter.summary());
        format!(
            "<bloomlab.SystemFilter {}, {}>",
            summary.design,
            text::bytes(summary.bits as f64 / 8.0)
        )
    }
}
