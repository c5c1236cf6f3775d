//! The catalog and the advisor, as rows that a data frame takes.

use bloomlab::catalog::{self, Choice, Target};
use bloomlab::number::parse_bytes;
use bloomlab::{Ability, Recipe};
use bloomlab_advisor::{
    Answer, Building, Field, Message, RangeRow, Remedy, Repeats, SettingRow, Settings, Shape,
    Sharing, SizeRow, Timings, Wishes,
};
use pyo3::prelude::*;
use serde_json::{Value, json};

use crate::errors::{Failure, Outcome, bad_value};
use crate::making::{Count, Rate, target};
use crate::ranges::Length;

const SIZE_COLUMNS: &str =
    "variant design bytes bits_per_key wire_bits_per_key predicted_fpr skipped_reason";
const PICK_COLUMNS: &str = "rank variant design roles bytes bits_per_key wire_bits_per_key predicted_fpr time_ns python skipped_reason";

/// One row of these parts. It has every column, so that a data frame takes it with the others.
fn in_columns<const N: usize>(columns: &str, parts: [Value; N]) -> Value {
    let cell = |name| parts.iter().find_map(|part| part.get(name)).cloned();
    columns.split(' ').map(|name| (name, cell(name))).collect()
}

fn skipped(columns: &str, choice: &Choice, reason: String) -> Value {
    in_columns(
        columns,
        [json!({ "variant": choice.entry.name(), "roles": "", "skipped_reason": reason })],
    )
}

fn in_keywords(message: &Message) -> String {
    let keyword = |remedy: Remedy| {
        let value = match (remedy, remedy.value()) {
            (Remedy::Needs(abilities), _) => {
                format!(
                    "[{}]",
                    Vec::from_iter(abilities.iter().map(|it| format!("'{it}'"))).join(", ")
                )
            }
            (Remedy::Count(_, count), _) => count.to_string(),
            (Remedy::Without(Field::RoughCounts), _) => "False".into(),
            (Remedy::Without(_), _) => "None".into(),
            (_, Some(value)) => format!("'{value}'"),
            (_, None) => "True".into(),
        };
        format!("{}={value}", remedy.field().name("_"))
    };
    message.worded(|field| field.name("_"), keyword)
}

fn rows(py: Python, rows: impl IntoIterator<Item = Value>) -> PyResult<Bound<PyAny>> {
    py.import("json")?.call_method1("loads", (Value::from_iter(rows).to_string(),))
}

fn choices(variants: Option<&Bound<PyAny>>) -> Outcome<Vec<Choice>> {
    let Some(variants) = variants else {
        return Ok(catalog::entries().iter().map(Choice::from).collect());
    };
    Ok(names(variants)?
        .iter()
        .map(|it| Choice::among(catalog::entries(), it.parse()?))
        .collect::<Result<_, _>>()?)
}

/// One name, or several.
fn names(names: &Bound<PyAny>) -> PyResult<Vec<String>> {
    names
        .extract()
        .map(|name| vec![name])
        .or_else(|_| names.try_iter()?.map(|name| name?.extract()).collect())
}

/// A row for each variant, with what it can do.
#[pyfunction]
pub fn variants(py: Python) -> PyResult<Bound<PyAny>> {
    let row = |entry: &catalog::Entry| {
        let abilities = Ability::ALL.map(|it| (it.name(), json!(entry.abilities().has(it))));
        let about = [
            ("parameters", json!(entry.parameters().join(" "))),
            ("summary", json!(entry.summary())),
        ];
        Value::from_iter(
            [("variant", json!(entry.name()))].into_iter().chain(abilities).chain(about),
        )
    };
    rows(py, catalog::entries().iter().map(row))
}

/// A row for each variant, sized for `n` keys at a rate of `fpr` or in `bits_per_key`.
///
/// One that cannot meet the request has a `skipped_reason`. Those that count are sized for counts of 1.
/// With `ranges`, the rows are those of `pick`.
#[pyfunction]
#[pyo3(signature = (n, fpr=None, variants=None, *, bits_per_key=None, ranges=None))]
pub fn size<'py>(
    py: Python<'py>,
    n: Count,
    fpr: Option<Rate>,
    variants: Option<&Bound<'py, PyAny>>,
    bits_per_key: Option<f64>,
    ranges: Option<Length>,
) -> Outcome<Bound<'py, PyAny>> {
    let (target, choices, keys) = (target(fpr, bits_per_key)?, choices(variants)?, n.0);
    let request = target.request(keys)?;
    if let Some(length) = ranges {
        let wishes =
            Wishes { variants: variants.map_or(Vec::new(), |_| choices), ..request.into() };
        return for_ranges(py, &wishes, length);
    }
    let row = |choice: &Choice| match SizeRow::sized(choice, keys, target) {
        Ok(row) => in_columns(SIZE_COLUMNS, [json!(row)]),
        Err(reason) => skipped(SIZE_COLUMNS, choice, reason.to_string()),
    };
    Ok(rows(py, py.detach(|| Vec::from_iter(choices.iter().map(row))))?)
}

/// The designs that meet the needs for `n` keys, best first, and then the variants that cannot.
///
/// `needs` are abilities, as in `variants()`. `optimize` is "balanced", "space", "speed" or "wire", and
/// `miss_cost`, the seconds that a false positive costs, makes it "cost". `max_memory` is bytes, or as in
/// "64MB". Times are estimates from one reference machine. With a `system`, the rows are its settings.
///
/// With `levels` and `size_ratio`, or `level_keys` in place of `n`, the rows are a filter for each level of an
/// LSM tree, and `fpr` is the wasted reads for each lookup. With `values_per_query`, `fpr` is the share of the
/// data that an index reads for so many absent values. `pages_per_range` is that of a BRIN index.
///
/// With `ranges`, the rows are a range filter for ranges of so many values, and a plain filter that is asked for each.
#[pyfunction]
#[pyo3(signature = (n=None, fpr=None, needs=None, *, optimize=None, max_memory=None, capacity=None, grow_to=None, rough_counts=false, hit_rate=None, miss_cost=None, variants=None, system=None, levels=None, size_ratio=None, level_keys=None, values_per_query=None, pages_per_range=None, ranges=None))]
#[allow(clippy::too_many_arguments, reason = "they are Python's keywords")]
pub fn pick<'py>(
    py: Python<'py>,
    n: Option<Count>,
    fpr: Option<Rate>,
    needs: Option<&Bound<'py, PyAny>>,
    optimize: Option<&str>,
    max_memory: Option<&Bound<'py, PyAny>>,
    capacity: Option<Count>,
    grow_to: Option<Count>,
    rough_counts: bool,
    hit_rate: Option<f64>,
    miss_cost: Option<f64>,
    variants: Option<&Bound<'py, PyAny>>,
    system: Option<&str>,
    levels: Option<Count>,
    size_ratio: Option<f64>,
    level_keys: Option<Vec<Count>>,
    values_per_query: Option<Count>,
    pages_per_range: Option<Count>,
    ranges: Option<Length>,
) -> Outcome<Bound<'py, PyAny>> {
    if n.is_some() == level_keys.is_some() {
        return Err(bad_value("give n or level_keys, and not both"));
    }
    if hit_rate.is_some_and(|it| !(0.0..=1.0).contains(&it))
        || miss_cost.is_some_and(|it| !it.is_normal() || it < 0.0)
    {
        return Err(bad_value("hit_rate is from 0 to 1, and miss_cost is seconds above 0"));
    }
    let aim = optimize.map(|name| serde_json::from_value(name.into())).transpose();
    let wishes = Wishes {
        keys: n.map_or(0, |it| it.0),
        keys_are_counted: false,
        capacity: capacity.map(|it| it.0),
        grow_to: grow_to.map(|it| it.0),
        fpr: fpr.map(|it| it.0),
        max_bytes: max_memory
            .map(|it| Ok::<_, Failure>(parse_bytes(it.str()?.to_str()?)?))
            .transpose()?,
        abilities: needs
            .map(names)
            .transpose()?
            .iter()
            .flatten()
            .map(|it| it.parse())
            .collect::<Result<_, _>>()?,
        rough_counts,
        aim: aim.map_err(|_| bad_value("optimize is balanced, space, speed, wire or cost"))?,
        hit_rate,
        price_ns: miss_cost.map(|seconds| seconds * 1e9),
        variants: variants.map(|named| choices(Some(named))).transpose()?.unwrap_or_default(),
        shape: Shape {
            levels: levels.map(|it| it.0),
            size_ratio,
            level_keys: level_keys.into_iter().flatten().map(|it| it.0).collect(),
        },
        values_per_query: values_per_query.map(|it| it.0),
        pages_per_range: pages_per_range.map(|it| it.0),
    };
    match (ranges, system) {
        (Some(length), None) => return for_ranges(py, &wishes, length),
        (Some(_), _) => {
            return Err(bad_value("no other system has a range filter; leave out system"));
        }
        _ => {}
    }
    let (entries, system) = (catalog::entries(), system.map(str::parse).transpose()?);
    let advise = || {
        if wishes.shape.is_given() {
            return Ok(Sharing::new(entries, &wishes, system)?
                .rows()
                .iter()
                .map(|it| json!(it))
                .collect());
        }
        let Some(system) = system else {
            return Answer::new(entries, &wishes, &Repeats::default(), Timings::committed())
                .map(ranked);
        };
        let settings =
            Settings::new(system, &wishes)?.rows().into_iter().filter(|row| row.failure.is_none());
        let row = |row: SettingRow| {
            let mut all = json!(row);
            all["notes"] = row.notes.join(" ").into();
            all
        };
        Ok(settings.map(row).collect())
    };
    Ok(rows(py, py.detach(advise).map_err(|refusal| bad_value(in_keywords(&refusal)))?)?)
}

fn for_ranges<'py>(py: Python<'py>, wishes: &Wishes, length: Length) -> Outcome<Bound<'py, PyAny>> {
    let ways = py.detach(|| RangeRow::ranked(catalog::entries(), wishes, length.0, None));
    Ok(rows(
        py,
        ways.map_err(|refusal| bad_value(in_keywords(&refusal)))?.iter().map(|it| json!(it)),
    )?)
}

fn ranked(answer: Answer) -> Vec<Value> {
    let able = answer.rows().into_iter().map(|row| {
        let python = Building::new(row.candidate, &answer.needs, &Repeats::default()).python();
        in_columns(PICK_COLUMNS, [json!(row), json!({ "python": python })])
    });
    let dropped = answer.dropped.iter();
    able.chain(dropped.map(|(choice, why)| skipped(PICK_COLUMNS, choice, in_keywords(why))))
        .collect()
}

/// The capacity for keys of which, for each pair, so many come so many times.
#[pyfunction]
pub fn _capacity_for(variant: &str, copies_and_keys: Vec<(u64, u64)>) -> Outcome<u64> {
    let recipe = Recipe::new(variant, Target::Unstated)?;
    Ok(copies_and_keys.iter().map(|&(copies, keys)| keys * recipe.room_for(copies)).sum())
}
