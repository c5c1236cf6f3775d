//! The catalog and the advisor, as rows that a data frame takes.

use bloomlab::catalog::{self, Choice, Target};
use bloomlab::number::parse_bytes;
use bloomlab::{Ability, Recipe};
use bloomlab_advisor::{
    Answer, Building, Message, Remedy, Repeats, SettingRow, SizeRow, Timings, Wishes,
};
use pyo3::prelude::*;
use serde_json::{Value, json};

use crate::errors::{Failure, Outcome, bad_value};
use crate::making::{Count, Rate, target};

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
#[pyfunction]
#[pyo3(signature = (n, fpr=None, variants=None, *, bits_per_key=None))]
pub fn size<'py>(
    py: Python<'py>,
    n: Count,
    fpr: Option<Rate>,
    variants: Option<&Bound<'py, PyAny>>,
    bits_per_key: Option<f64>,
) -> Outcome<Bound<'py, PyAny>> {
    let (target, choices, keys) = (target(fpr, bits_per_key)?, choices(variants)?, n.0);
    target.request(keys)?;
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
#[pyfunction]
#[pyo3(signature = (n, fpr=None, needs=None, *, optimize=None, max_memory=None, capacity=None, grow_to=None, rough_counts=false, hit_rate=None, miss_cost=None, variants=None, system=None))]
#[allow(clippy::too_many_arguments, reason = "they are Python's keywords")]
pub fn pick<'py>(
    py: Python<'py>,
    n: Count,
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
) -> Outcome<Bound<'py, PyAny>> {
    if hit_rate.is_some_and(|it| !(0.0..=1.0).contains(&it))
        || miss_cost.is_some_and(|it| !it.is_normal() || it < 0.0)
    {
        return Err(bad_value("hit_rate is from 0 to 1, and miss_cost is seconds above 0"));
    }
    let aim = optimize.map(|name| serde_json::from_value(name.into())).transpose();
    let wishes = Wishes {
        keys: n.0,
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
    };
    let (choices, system) = (choices(variants)?, system.map(str::parse).transpose()?);
    let advise = || {
        let needs = wishes.needs(&choices)?;
        let Some(system) = system else {
            return Answer::new(&choices, &needs, &Repeats::default(), Timings::committed())
                .map(ranked);
        };
        let settings = needs.settings(system)?.into_iter().filter(|row| row.failure.is_none());
        let row = |row: SettingRow| {
            let mut all = json!(row);
            all["notes"] = row.notes.join(" ").into();
            all
        };
        Ok(settings.map(row).collect())
    };
    Ok(rows(py, py.detach(advise).map_err(|refusal| bad_value(in_keywords(&refusal)))?)?)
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
