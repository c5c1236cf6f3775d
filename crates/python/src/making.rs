//! From Python's arguments to a filter.

use std::borrow::Cow;
use std::path::PathBuf;
use std::time::Duration;

use bloomlab::catalog::Target;
use bloomlab::ribbon::{ExactDesign, Exactly, Members, Sieve};
use bloomlab::window::WindowDesign;
use bloomlab::{Design, HashKind, KeyHasher, KeyList, KeyType, Recipe, Written};
use bloomlab_core::design::number::{parse_count, parse_rate};
use bloomlab_core::text;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyIterator, PyList};

use crate::errors::{Failure, Outcome, bad_type, bad_value, of_file};
use crate::filter::Filter;
use crate::guarded::interruptibly;
use crate::keys::{Piece, Wanted, each_list, each_piece, helper, lists};
use crate::state::{Inner, State};

/// A number of keys: `1000000`, `1e6` or `"1M"`.
#[derive(Clone, Copy)]
pub struct Count(pub u64);

/// A rate: `0.01` or `"1%"`.
#[derive(Clone, Copy)]
pub struct Rate(pub f64);

/// A number of seconds, or a `timedelta`.
#[derive(Clone, Copy)]
pub struct Seconds(pub Duration);

impl<'py> FromPyObject<'_, 'py> for Count {
    type Error = Failure;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> Outcome<Self> {
        Ok(Self(parse_count(object.str()?.to_str()?)?))
    }
}

impl<'py> FromPyObject<'_, 'py> for Rate {
    type Error = Failure;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> Outcome<Self> {
        Ok(Self(parse_rate(object.str()?.to_str()?)?))
    }
}

impl<'py> FromPyObject<'_, 'py> for Seconds {
    type Error = Failure;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> Outcome<Self> {
        let time = object
            .extract()
            .ok()
            .or_else(|| Duration::try_from_secs_f64(object.extract().ok()?).ok());
        time.map(Self).ok_or_else(|| {
            bad_value("a time is a number of seconds or a timedelta, and not negative")
        })
    }
}

pub fn target(fpr: Option<Rate>, bits_per_key: Option<f64>) -> Outcome<Target> {
    match (fpr, bits_per_key) {
        (Some(_), Some(_)) => Err(bad_type("give fpr or bits_per_key, and not both")),
        _ => Ok(fpr
            .map(|it| Target::Fpr(it.0))
            .or(bits_per_key.map(Target::BitsPerKey))
            .unwrap_or(Target::Unstated)),
    }
}

pub fn hasher(hash: Option<&str>, seed: Option<u128>) -> Outcome<KeyHasher> {
    Ok(match (hash.map(str::parse).transpose()?.unwrap_or_default(), seed) {
        (HashKind::SipHash, None) => KeyHasher::random_siphash()?,
        (kind, seed) => KeyHasher::new(kind, seed.unwrap_or(0)),
    })
}

/// The arguments that every way of making a filter takes.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub fpr: Option<Rate>,
    pub variant: Option<&'a str>,
    pub bits_per_key: Option<f64>,
    pub key_type: Option<&'a str>,
    pub hash: Option<&'a str>,
    pub seed: Option<u128>,
}

impl Options<'_> {
    pub fn recipe(self, window: Option<Seconds>) -> Outcome<Recipe> {
        let (design, mut target) =
            (self.variant.unwrap_or("standard"), target(self.fpr, self.bits_per_key)?);
        let design = match window {
            None => design.into(),
            Some(_) if self.variant.is_some_and(|it| it != WindowDesign::NAME) => {
                return Err(bad_type("window= makes its own variant; leave out variant"));
            }
            Some(span) => {
                if target == Target::Unstated {
                    target = Target::Fpr(Target::DEFAULT_FPR);
                }
                WindowDesign::lasting(span.0).to_string()
            }
        };
        let (hasher, key_type) =
            (hasher(self.hash, self.seed)?, self.key_type.map(str::parse).transpose()?);
        Ok(Recipe { hasher, key_type, ..Recipe::new(&design, target)? })
    }
}

/// How many copies there are of each row, if that was given.
pub struct Counts(Option<Vec<u64>>);

pub fn is_counter(keys: &Bound<PyAny>) -> PyResult<bool> {
    Ok(keys.is_instance_of::<PyDict>()
        && keys.is_instance(&keys.py().import("collections")?.getattr("Counter")?)?)
}

impl Counts {
    /// A `Counter` gives its own, if they are `wanted`.
    pub fn of(keys: &Bound<PyAny>, counts: Option<&Bound<PyAny>>, wanted: bool) -> Outcome<Self> {
        let own = (wanted && is_counter(keys)?).then(|| keys.call_method0("values")).transpose()?;
        let counts = counts.or(own.as_ref());
        let listed = |counts| helper(keys.py(), "listed_counts")?.call1((keys, counts))?.extract();
        Ok(Self(counts.map(listed).transpose()?))
    }

    pub fn of_keys(&self, piece: &Piece) -> Outcome<Vec<u64>> {
        let Some(counts) = &self.0 else { return Ok(Vec::new()) };
        let own = (0..piece.len()).map(|key| counts.get(piece.row_of(key)).copied());
        own.collect::<Option<_>>().ok_or_else(|| bad_value("there must be one count for each key"))
    }
}

fn threads() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub fn gathered(
    keys: &Bound<PyAny>,
    counts: Option<&Bound<PyAny>>,
    options: Options,
) -> Outcome<State> {
    let mut recipe = options.recipe(None)?;
    let counts = Counts::of(keys, counts, recipe.choice.entry.keeps_copies())?;
    let (mut gathered, hasher, mut rows) = (recipe.gather(), recipe.hasher, 0);
    recipe.key_type = each_piece(keys, Wanted::hashed(recipe.key_type, hasher), |piece| {
        let weights = counts.of_keys(piece)?;
        rows = piece.rows.end as u64;
        Ok(piece.fed(hasher, |feed| gathered.add_fed(piece.len(), feed, &weights))?)
    })?;
    interruptibly(keys.py(), rows, move || {
        Ok(State::new(recipe.par_build(gathered, threads())?, recipe.key_type.is_some()))
    })
}

pub fn exact(
    keys: &Bound<PyAny>,
    excluded: &Bound<PyAny>,
    closed: bool,
    options: Options,
) -> Outcome<State> {
    if options.variant.is_some_and(|it| it != ExactDesign::NAME) || options.bits_per_key.is_some() {
        return Err(bad_type(
            "exclude= sizes a ribbon-exact filter itself; leave out variant and bits_per_key",
        ));
    }
    if closed && options.fpr.is_some() {
        return Err(bad_type("a closed filter promises no rate; leave out fpr"));
    }
    let recipe = options.recipe(None)?;
    let (members, held) = lists(keys, Wanted::listed(recipe.key_type))?;
    let fpr = (!closed).then(|| options.fpr.map_or(Target::DEFAULT_FPR, |it| it.0));
    let (py, is_spent_by_reading) = (keys.py(), excluded.is_instance_of::<PyIterator>());
    let (excluded, mut readings) = (excluded.clone().unbind(), 0);
    let add = |all: &mut Members| -> Outcome<()> {
        for spell in members.chunks(64) {
            spell.iter().try_for_each(|list| all.add_list(list))?;
            Python::attach(|py| py.check_signals())?;
        }
        Ok(())
    };
    let exclude = |sieve: &mut Sieve| -> Outcome<()> {
        readings += 1;
        if readings > 1 && is_spent_by_reading {
            return Err(bad_value(
                "a member and an excluded key share a hash, and an iterator cannot be read again; give a list, or another seed",
            ));
        }
        let sift =
            |list: KeyList, _: &Piece| Ok(sieve.exclude_list(&list, |key| shown(&list, key))?);
        Python::attach(|py| each_list(excluded.bind(py), Wanted::listed(held), sift).map(drop))
    };
    let build = || {
        let built = Exactly { fpr, hasher: recipe.hasher }.build_from::<Written, _>(
            held.unwrap_or_default(),
            add,
            exclude,
        )?;
        Ok(State::new(Inner::from_bytes(&built.to_bytes())?, held.is_some()))
    };
    py.detach(build)
}

fn shown(keys: &KeyList, key: usize) -> String {
    let field = |(key_type, field)| match key_type {
        KeyType::Int => KeyList::integer_of(field).to_string(),
        _ => text::quoted(field),
    };
    match keys.key_type() {
        tuple @ KeyType::Tuple(_) => {
            format!(
                "({})",
                Vec::from_iter(tuple.fields().zip(KeyList::fields_of(keys.get(key))).map(field))
                    .join(", ")
            )
        }
        key_type => field((key_type, keys.get(key))),
    }
}

/// For an expression of Polars, the one that calls this method of the filter on its values.
pub fn lazily<'py>(
    filter: &Bound<'py, PyAny>,
    method: &str,
    keys: &Bound<'py, PyAny>,
) -> PyResult<Option<Bound<'py, PyAny>>> {
    if keys.is_exact_instance_of::<PyList>() {
        return Ok(None);
    }
    Ok(helper(keys.py(), "lazily")?.call1((filter, method, keys))?.extract()?)
}

/// Opens a saved filter of any variant.
///
/// With `mmap` it opens at once whatever its size, and shares its memory with other processes. Its tables
/// are then checked only before it is saved, pickled or merged into another, and nothing may write to the file meanwhile; `save` puts a new one in its place.
#[pyfunction]
#[pyo3(signature = (path, *, mmap=false))]
#[allow(unsafe_code)]
pub fn load(py: Python, path: PathBuf, mmap: bool) -> Outcome<Filter> {
    // SAFETY: the caller is told to leave the file alone, as with any of Python's own mappings.
    let open = || if mmap { unsafe { Inner::map(&path) } } else { Inner::open(&path) };
    Ok(State::new(py.detach(open).map_err(|error| of_file(&path, error))?, true).into())
}

#[pyfunction]
pub fn _unpickle(
    py: Python,
    data: Cow<[u8]>,
    is_typed: bool,
    follows_clock: bool,
) -> Outcome<Filter> {
    let filter = py.detach(|| Inner::from_bytes(&data))?;
    Ok(State { follows_clock, ..State::new(filter, is_typed) }.into())
}
