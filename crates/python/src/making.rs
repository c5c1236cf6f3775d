//! From Python's arguments to a filter.

use std::time::Duration;

use bloomlab::catalog::Target;
use bloomlab::number::{parse_count, parse_rate};
use bloomlab::ribbon::{ExactDesign, Members, Sieve};
use bloomlab::text;
use bloomlab::window::WindowDesign;
use bloomlab::{
    Design, Exclusion, HashKind, KeyHasher, KeyList, KeyType, Recipe, RuntimeFilter, Written,
};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyIterator, PyList};

use crate::errors::{Failure, Outcome, bad_type, bad_value};
use crate::guarded::interruptibly;
use crate::keys::{Piece, Wanted, each_list, each_piece, helper, lists};

pub type Inner = RuntimeFilter<Written>;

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
        let target = target(self.fpr, self.bits_per_key)?;
        let recipe = match (window, self.variant) {
            (None, variant) => Recipe::new(variant.unwrap_or("standard"), target)?,
            (Some(span), None | Some(WindowDesign::NAME)) => Recipe::lasting(span.0, target)?,
            _ => return Err(bad_type("window= makes its own variant; leave out variant")),
        };
        let (hasher, key_type) =
            (hasher(self.hash, self.seed)?, self.key_type.map(str::parse).transpose()?);
        Ok(Recipe { hasher, key_type, ..recipe })
    }
}

/// How many copies there are of each row, if that was given.
#[derive(Default)]
pub struct Counts(Option<Vec<u64>>);

fn is_counter(keys: &Bound<PyAny>) -> PyResult<bool> {
    Ok(keys.is_instance_of::<PyDict>()
        && keys.is_instance(&keys.py().import("collections")?.getattr("Counter")?)?)
}

/// The keys of a `Counter` as often as it counts them, and any others as they are.
pub fn every_copy<'py>(keys: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    if is_counter(keys)? { keys.call_method0("elements") } else { Ok(keys.clone()) }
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
) -> Outcome<Inner> {
    let mut recipe = options.recipe(None)?;
    let counts = Counts::of(keys, counts, recipe.choice.entry.keeps_copies())?;
    let (mut gathered, hasher, mut rows) = (recipe.gather(), recipe.hasher, 0);
    recipe.key_type = each_piece(keys, Wanted::hashed(recipe.key_type, hasher), |piece| {
        let weights = counts.of_keys(piece)?;
        rows = piece.rows.end as u64;
        gathered.expect(piece.rows.start as u64, piece.known_rows as u64)?;
        Ok(gathered.add_keys(piece.keys(), &weights)?)
    })?;
    interruptibly(keys.py(), rows, move || Ok(recipe.par_build(gathered, threads())?))
}

pub fn exact(
    keys: &Bound<PyAny>,
    excluded: &Bound<PyAny>,
    is_closed: bool,
    options: Options,
) -> Outcome<Inner> {
    let mut recipe =
        Options { variant: options.variant.or(Some(ExactDesign::NAME)), ..options }.recipe(None)?;
    let (members, held) = lists(keys, Wanted::listed(recipe.key_type))?;
    recipe.key_type = held;
    let exclusion =
        Exclusion { is_closed, can_read_again: !excluded.is_instance_of::<PyIterator>() };
    let excluded = excluded.clone().unbind();
    let add = |all: &mut Members| -> Outcome<()> {
        for spell in members.chunks(64) {
            spell.iter().try_for_each(|list| all.add_list(list))?;
            Python::attach(|py| py.check_signals())?;
        }
        Ok(())
    };
    let exclude = |sieve: &mut Sieve| -> Outcome<()> {
        let sift =
            |list: KeyList, _: &Piece| Ok(sieve.exclude_list(&list, |key| shown(&list, key))?);
        Python::attach(|py| each_list(excluded.bind(py), Wanted::listed(held), sift).map(drop))
    };
    keys.py().detach(|| recipe.build_exact(exclusion, add, exclude))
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
