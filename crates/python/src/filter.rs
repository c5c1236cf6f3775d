//! `Filter`: the run-time filter, as a set.

use std::borrow::Cow;
use std::io::Write;
use std::path::PathBuf;

use bloomlab::format::Envelope;
use bloomlab::range::RangeSet;
use bloomlab::{Ability, Clock, Error, KeyHasher, Keys, Value, text};
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyTuple};

use crate::answers::Values;
use crate::errors::{Outcome, bad_type, of_file};
use crate::guarded::Guarded;
use crate::keys::objects::with_fields;
use crate::keys::{Piece, Wanted, each_piece, usual};
use crate::making::{self, Count, Counts, Inner, Options, Rate, Seconds};
use crate::ranges::{self, Length, RangeFilter};

/// A set that may wrongly say yes, at a rate that you choose, and never wrongly says no.
///
/// It has room for `capacity` keys at a rate of `fpr`, which is 1% unless `bits_per_key` is given in its
/// place. `variant` is a name from `variants()`, or a design such as "standard:k=7". With `window`, in
/// seconds or as a timedelta, it holds the keys of that long, and `capacity` is the most that can come in it.
///
/// Its keys are of one type: `key_type`, or else that of the first key. A tuple is one key of several
/// fields, whose type is written like "text,int". `hash` is "xxh3", "murmur3", or
/// "siphash" for keys that an adversary picks, whose `seed` is a secret and is random unless it is given.
#[pyclass(frozen, module = "bloomlab")]
pub struct Filter {
    state: Guarded<Inner>,
    hasher: KeyHasher,
}

impl From<Inner> for Filter {
    fn from(filter: Inner) -> Self {
        Self { hasher: filter.label().hasher, state: Guarded::new(filter) }
    }
}

/// What is made or loaded.
#[derive(IntoPyObject)]
#[allow(clippy::large_enum_variant, reason = "it is only handed to Python")]
pub enum AnyFilter {
    Keys(Filter),
    Ranges(RangeFilter),
}

impl AnyFilter {
    fn decode(envelope: Envelope) -> Result<Self, Error> {
        Ok(match RangeSet::is_in(&envelope) {
            true => Self::Ranges(RangeFilter(RangeSet::decode(envelope)?)),
            false => Self::Keys(Filter::on_clock(Inner::decode(envelope)?)),
        })
    }
}

/// The saved form, or an error if there is no memory for it or its mapped file is damaged.
fn saved_form(filter: &Inner) -> Result<Vec<u8>, Error> {
    let (mut saved, bytes) = (Vec::new(), filter.bits() / 8 + 4_096);
    saved.try_reserve(bytes as usize).map_err(|_| Error::OutOfMemory { bytes })?;
    filter.write_to(&mut saved)?;
    Ok(saved)
}

/// Runs `work` on the key of these fields. A null gives the default.
fn by_hash<R: Default>(
    filter: &mut Inner,
    fields: &[Value],
    work: impl FnOnce(&mut Inner, u64) -> Result<R, Error>,
) -> Result<R, Error> {
    filter.hash_of(fields)?.map_or(Ok(R::default()), |hash| work(filter.now(), hash))
}

impl Filter {
    fn on_clock(filter: Inner) -> Self {
        filter.following(Clock::system()).into()
    }

    /// Runs `usual` on the hash of a usual key of the filter's own type, and `other` on any other's fields.
    #[inline(always)]
    fn with_key<R: Default + Send>(
        &self,
        key: &Bound<PyAny>,
        usual: impl FnOnce(&mut Inner, u64) -> Result<R, Error> + Send + Copy,
        other: impl FnOnce(&mut Inner, &[Value]) -> Result<R, Error> + Send,
    ) -> Outcome<R> {
        if let Some((key_type, hash)) = usual::hash(key.as_borrowed(), &self.hasher)
            && let Some(done) = self.state.alone(key.py(), move |filter| {
                (filter.key_type() == Some(key_type) && !filter.follows_clock())
                    .then(|| usual(filter, hash).map_err(Box::new))
            })
        {
            return done.map_err(|error| (*error).into());
        }
        self.with_any_key(key, other)
    }

    #[inline(never)]
    fn with_any_key<R: Default + Send>(
        &self,
        key: &Bound<PyAny>,
        work: impl FnOnce(&mut Inner, &[Value]) -> Result<R, Error> + Send,
    ) -> Outcome<R> {
        let ask =
            |fields: &[Value]| Ok(self.state.quickly(key.py(), |filter| work(filter, fields))?);
        Ok(with_fields(key, ask)?.unwrap_or_default())
    }

    #[inline(always)]
    fn with_hash<R: Default + Send>(
        &self,
        key: &Bound<PyAny>,
        work: impl FnOnce(&mut Inner, u64) -> Result<R, Error> + Send + Copy,
    ) -> Outcome<R> {
        self.with_key(key, work, move |filter, fields| by_hash(filter, fields, work))
    }

    /// Checks an ability, and says what keys must be.
    fn wanted(&self, py: Python, ability: Option<Ability>) -> Result<Wanted, Error> {
        self.state.quickly(py, |filter| {
            ability.map_or(Ok(()), |it| filter.require(it))?;
            Ok(Wanted::hashed(filter.now().key_type(), self.hasher))
        })
    }

    fn answers<T: Copy + Default + Send>(
        &self,
        keys: &Bound<PyAny>,
        ability: Option<Ability>,
        answer: fn(&Inner, Keys, &mut [T]) -> Result<(), Error>,
    ) -> Outcome<Vec<T>> {
        let (wanted, mut all) = (self.wanted(keys.py(), ability)?, Vec::new());
        self.state.with(keys.py(), |access| {
            each_piece(keys, wanted, |piece| {
                let ask = |own: &mut [T]| access.read(|filter| answer(filter, piece.keys(), own));
                Ok(piece.answer(&mut all, ask)?)
            })
        })?;
        Ok(all)
    }

    /// Inserts every piece, with its counts. An overfull Bloom filter stores them all, and only then is
    /// that raised.
    fn insert_all(
        &self,
        keys: &Bound<PyAny>,
        counts: &Counts,
        mut insert: impl FnMut(&mut Inner, &Piece, &[u64]) -> Result<(), Error> + Send,
    ) -> Outcome<()> {
        let (wanted, mut kept) = (self.wanted(keys.py(), Some(Ability::Insert))?, Ok(()));
        self.state.with(keys.py(), |access| {
            each_piece(keys, wanted, |piece| {
                let weights = counts.of_keys(piece)?;
                match access.write(|filter| insert(filter, piece, &weights)) {
                    Err(overfull @ Error::Overfull(_)) => kept = Err(overfull),
                    outcome => outcome?,
                }
                Ok(())
            })
        })?;
        Ok(kept?)
    }

    /// The other is copied first, so that no thread ever holds two filters' locks.
    fn combine(
        &self,
        py: Python,
        other: &Self,
        combine: fn(&mut Inner, &Inner) -> Result<(), Error>,
    ) -> Outcome<()> {
        let other = other.state.read(py, Inner::clone);
        Ok(self.state.write(py, |filter| combine(filter, &other))?)
    }
}

#[pymethods]
#[allow(clippy::too_many_arguments, reason = "they are Python's keywords")]
impl Filter {
    #[new]
    #[pyo3(signature = (capacity, fpr=None, variant=None, *, bits_per_key=None, window=None, key_type=None, hash=None, seed=None))]
    fn new(
        py: Python,
        capacity: Count,
        fpr: Option<Rate>,
        variant: Option<&str>,
        bits_per_key: Option<f64>,
        window: Option<Seconds>,
        key_type: Option<&str>,
        hash: Option<&str>,
        seed: Option<u128>,
    ) -> Outcome<Self> {
        let recipe = Options { fpr, variant, bits_per_key, key_type, hash, seed }.recipe(window)?;
        Ok(Self::on_clock(py.detach(|| recipe.empty(capacity.0))?))
    }

    /// A filter of these keys, with no room for more. This is the only way to make a static variant.
    ///
    /// `counts`, or a Counter, says how many copies there are of each. No key in `exclude` will ever pass; if every key
    /// that will be asked about is in one of the two, `closed=True` takes the least memory.
    ///
    /// With `ranges`, the result is a RangeFilter, which keeps its rate for ranges of up to so many integers or
    /// days, or of up to a timedelta.
    ///
    /// Ctrl-C cannot stop the last step of a large build. The call returns at once and that step runs to its
    /// end in the background, except with `exclude`, where the call waits for it.
    #[staticmethod]
    #[pyo3(signature = (keys, fpr=None, variant=None, *, bits_per_key=None, counts=None, exclude=None, closed=false, ranges=None, key_type=None, hash=None, seed=None))]
    fn from_keys(
        keys: &Bound<PyAny>,
        fpr: Option<Rate>,
        variant: Option<&str>,
        bits_per_key: Option<f64>,
        counts: Option<&Bound<PyAny>>,
        exclude: Option<&Bound<PyAny>>,
        closed: bool,
        ranges: Option<Length>,
        key_type: Option<&str>,
        hash: Option<&str>,
        seed: Option<u128>,
    ) -> Outcome<AnyFilter> {
        let options = Options { fpr, variant, bits_per_key, key_type, hash, seed };
        if let Some(length) = ranges {
            if variant.is_some() || counts.is_some() || exclude.is_some() || closed {
                return Err(bad_type(
                    "ranges makes its own variant; leave out variant, counts and exclude",
                ));
            }
            return ranges::build(keys, length, options).map(AnyFilter::Ranges);
        }
        let filter = match (exclude, closed, counts) {
            (Some(excluded), _, None) => making::exact(keys, excluded, closed, options)?,
            (Some(_), ..) => return Err(bad_type("a filter with exclude keeps no counts")),
            (None, true, _) => return Err(bad_type("closed needs the keys to exclude")),
            (None, false, _) => making::gathered(keys, counts, options)?,
        };
        let mut filter = filter.following(Clock::system());
        // Its keys start to age at once.
        filter.now();
        Ok(AnyFilter::Keys(filter.into()))
    }

    /// The filter that `to_bytes` gave, here or in Rust.
    #[staticmethod]
    pub fn from_bytes(py: Python, data: Cow<[u8]>) -> Outcome<AnyFilter> {
        Ok(py.detach(|| AnyFilter::decode(Envelope::open(&data)?))?)
    }

    /// Adds a key, and returns whether it was new.
    ///
    /// Past its promise it raises FullError. A Bloom filter has stored the key even then, and the error's
    /// attribute `new` is the answer.
    #[pyo3(signature = (key, /))]
    fn add(&self, key: &Bound<PyAny>) -> Outcome<bool> {
        self.with_key(key, Inner::insert_hash, Inner::insert_value)
    }

    fn __contains__(&self, key: &Bound<PyAny>) -> Outcome<bool> {
        self.with_hash(key, |filter, hash| Ok(filter.contains_hash(hash)))
    }

    /// Adds the keys of an iterable, a column or another filter. `counts` says how many copies of each, as
    /// does a Counter.
    #[pyo3(signature = (keys, counts=None))]
    fn update(&self, keys: &Bound<PyAny>, counts: Option<&Bound<PyAny>>) -> Outcome<()> {
        if let (Ok(other), None) = (keys.cast::<Self>(), counts) {
            return self.combine(keys.py(), other.get(), Inner::merge);
        }
        let (takes_weights, removes) = self
            .state
            .quickly(keys.py(), |it| (it.takes_weights(), it.abilities().has(Ability::Remove)));
        let is_copied = removes && !takes_weights && counts.is_none();
        let keys = &if is_copied { making::every_copy(keys)? } else { keys.clone() };
        self.insert_all(
            keys,
            &Counts::of(keys, counts, takes_weights)?,
            |filter, piece, weights| Ok(filter.add_keys(piece.keys(), weights)?),
        )
    }

    /// `add` for each key: a mask of those that were new. A key that comes twice is new only once.
    ///
    /// If it raises anything, the error's attribute `reached` says how many of the first keys have been
    /// added. Its attribute `new` is the mask, with False for each of the others.
    fn add_each<'py>(&self, keys: &Bound<'py, PyAny>) -> Outcome<Bound<'py, PyAny>> {
        let mut new = Vec::new();
        let added = self.insert_all(keys, &Counts::default(), |filter, piece, _| {
            let mut reached = piece.rows.end;
            let inserted = piece.answer(&mut new, |own| {
                let Err(refused) = filter.insert_keys(piece.keys(), Some(own)) else {
                    return Ok(());
                };
                if refused.accepted < own.len() {
                    reached = piece.row_of(refused.accepted);
                }
                Err(refused.cause)
            });
            new.truncate(reached);
            inserted
        });
        Values::like_even_after(added, new, keys)
    }

    /// `in` for each key: a list for an iterable, a column for a column, and an expression for one of Polars.
    fn contains<'py>(
        this: &Bound<'py, Self>,
        keys: &Bound<'py, PyAny>,
    ) -> Outcome<Bound<'py, PyAny>> {
        if let Some(lazy) = making::lazily(this.as_any(), "contains", keys)? {
            return Ok(lazy);
        }
        Ok(Values::Mask(this.get().answers(keys, None, Inner::contains_keys)?).like(keys)?)
    }

    /// How often a key was added. It is never too low.
    #[pyo3(signature = (key, /))]
    fn count(&self, key: &Bound<PyAny>) -> Outcome<u64> {
        self.with_hash(key, |filter, hash| filter.count_hash(hash))
    }

    /// `count` for each key, in the form that `contains` gives.
    fn counts<'py>(
        this: &Bound<'py, Self>,
        keys: &Bound<'py, PyAny>,
    ) -> Outcome<Bound<'py, PyAny>> {
        if let Some(lazy) = making::lazily(this.as_any(), "counts", keys)? {
            return Ok(lazy);
        }
        Ok(Values::Counts(this.get().answers(keys, Some(Ability::Count), Inner::count_keys)?)
            .like(keys)?)
    }

    /// Removes one copy of a key, and returns whether there was one.
    ///
    /// Remove only keys that were added. Removing a stranger that tests present cannot be detected, and can
    /// make a member test absent.
    #[pyo3(signature = (key, /))]
    fn discard(&self, key: &Bound<PyAny>) -> Outcome<bool> {
        self.with_hash(key, Inner::remove_hash)
    }

    /// `discard`, raising KeyError if the key tests absent.
    #[pyo3(signature = (key, /))]
    fn remove(&self, key: &Bound<PyAny>) -> Outcome<()> {
        if self.discard(key)? {
            Ok(())
        } else {
            Err(PyKeyError::new_err((key.clone().unbind(),)).into())
        }
    }

    /// `discard` for each key, under the same warning. Returns how many were found.
    fn difference_update(&self, keys: &Bound<PyAny>) -> Outcome<usize> {
        let (wanted, mut found) = (self.wanted(keys.py(), Some(Ability::Remove))?, 0);
        let keys = &making::every_copy(keys)?;
        self.state.with(keys.py(), |access| {
            each_piece(keys, wanted, |piece| {
                found += access.write(|filter| filter.remove_keys(piece.keys()))?;
                Ok(())
            })
        })?;
        Ok(found)
    }

    /// Sets a window's time, in seconds or as a timedelta. From then on it ignores the system's clock.
    fn advance(&self, py: Python, now: Seconds) -> Outcome<()> {
        Ok(self.state.write(py, |filter| filter.advance(now.0))?)
    }

    /// Takes out every key.
    fn clear(&self, py: Python) -> Outcome<()> {
        Ok(self.state.write(py, |filter| filter.clear())?)
    }

    /// A filter of its own with the same keys.
    fn copy(&self, py: Python) -> Self {
        self.state.read(py, Inner::clone).into()
    }

    fn __or__(&self, py: Python, other: &Self) -> Outcome<Self> {
        let union = self.copy(py);
        union.__ior__(py, other).map(|()| union)
    }

    fn __ior__(&self, py: Python, other: &Self) -> Outcome<()> {
        self.combine(py, other, Inner::merge)
    }

    fn __and__(&self, py: Python, other: &Self) -> Outcome<Self> {
        let common = self.copy(py);
        common.__iand__(py, other).map(|()| common)
    }

    fn __iand__(&self, py: Python, other: &Self) -> Outcome<()> {
        self.combine(py, other, Inner::intersect)
    }

    fn __eq__(&self, py: Python, other: &Self) -> Outcome<bool> {
        Ok(self.state.read(py, saved_form)? == other.state.read(py, saved_form)?)
    }

    fn __bool__(&self, py: Python) -> bool {
        self.estimated_keys(py) > 0.0
    }

    /// The saved form, which Rust and the command read too.
    fn to_bytes<'py>(&self, py: Python<'py>) -> Outcome<Bound<'py, PyBytes>> {
        let saved = self.state.read(py, saved_form)?;
        Ok(PyBytes::new_with_writer(py, saved.len(), |out| Ok(out.write_all(&saved)?))?)
    }

    /// Saves it. A crash leaves an earlier filter of that name whole, and no other file is replaced.
    fn save(&self, py: Python, path: PathBuf) -> Outcome<()> {
        self.state.read(py, |filter| filter.save(&path)).map_err(|error| of_file(&path, error))
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> Outcome<(Bound<'py, PyAny>, Bound<'py, PyTuple>)> {
        let parts = self.state.read(py, |it| {
            saved_form(it).map(|saved| (saved, it.key_type().is_some(), it.follows_clock()))
        })?;
        Ok((py.import("bloomlab._native")?.getattr("_unpickle")?, parts.into_pyobject(py)?))
    }

    /// Its variant's name.
    #[getter]
    fn variant(&self, py: Python) -> &'static str {
        self.state.quickly(py, |filter| filter.variant())
    }

    /// Its design in full, which `variant=` takes.
    #[getter]
    fn design(&self, py: Python) -> String {
        self.state.quickly(py, |filter| filter.design().to_string())
    }

    /// What it can do, by the names in `variants()`.
    #[getter]
    fn abilities(&self, py: Python) -> Vec<&'static str> {
        self.state.quickly(py, |filter| filter.abilities().names())
    }

    /// The type of its keys, or None until it has had one.
    #[getter]
    fn key_type(&self, py: Python) -> Option<String> {
        self.state.quickly(py, |filter| filter.key_type()).map(|it| it.to_string())
    }

    /// The number of keys that its rate was promised for, if one was.
    #[getter]
    fn capacity(&self, py: Python) -> Option<u64> {
        self.state.quickly(py, |filter| filter.capacity())
    }

    /// The rate that was promised, if one was.
    #[getter]
    fn fpr(&self, py: Python) -> Option<f64> {
        self.state.quickly(py, |filter| filter.label().promise.map(|it| it.fpr))
    }

    /// The memory that it holds.
    #[getter]
    fn nbytes(&self, py: Python) -> u64 {
        self.state.quickly(py, |filter| filter.bits() / 8)
    }

    /// About how many keys it holds. This reads the whole filter.
    fn estimated_keys(&self, py: Python) -> f64 {
        self.state.quickly(py, |filter| _ = filter.now());
        self.state.read(py, |filter| filter.estimated_keys())
    }

    /// Its rate as it now stands. This reads the whole filter.
    fn implied_fpr(&self, py: Python) -> f64 {
        self.state.quickly(py, |filter| _ = filter.now());
        self.state.read(py, |filter| filter.implied_fpr())
    }

    fn __repr__(&self, py: Python) -> String {
        let promise = self.capacity(py).zip(self.fpr(py));
        let promise = promise.map(|(keys, fpr)| {
            format!(" for {} at {}", text::counted(keys, "key"), text::round_rate(fpr))
        });
        let key_type = self.key_type(py).map(|name| format!(", {name}"));
        let (design, size) = (self.design(py), text::bytes(self.nbytes(py) as f64));
        format!(
            "<bloomlab.Filter {design}{}{}, {size}>",
            promise.unwrap_or_default(),
            key_type.unwrap_or_default()
        )
    }
}

/// Opens a saved filter of any variant.
///
/// With `mmap` it opens at once whatever its size, and shares its memory with other processes. Its tables
/// are then checked only before it is saved, pickled or merged into another, and nothing may write to the file meanwhile; `save` puts a new one in its place.
#[pyfunction]
#[pyo3(signature = (path, *, mmap=false))]
#[allow(unsafe_code)]
pub fn load(py: Python, path: PathBuf, mmap: bool) -> Outcome<AnyFilter> {
    // SAFETY: the caller is told to leave the file alone, as with any of Python's own mappings.
    let open = || if mmap { unsafe { Envelope::map(&path) } } else { Envelope::of_file(&path) };
    py.detach(|| Ok(AnyFilter::decode(open()?)?)).map_err(|error| of_file(&path, error))
}

#[pyfunction]
pub fn _unpickle(
    py: Python,
    data: Cow<[u8]>,
    is_typed: bool,
    follows_clock: bool,
) -> Outcome<Filter> {
    let filter = py.detach(|| Inner::from_bytes(&data))?;
    let filter = if is_typed { filter } else { filter.untyped() };
    Ok(if follows_clock { Filter::on_clock(filter) } else { filter.into() })
}
