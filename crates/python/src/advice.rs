//! The catalog and the advisor, as rows that a data frame takes.

use bloomlab::catalog::{self, Choice};
use bloomlab::{Ability, Error};
use bloomlab_advisor::{Answer, Building, Repeats, Timings, Wishes};
use bloomlab_core::design::number::parse_bytes;
use bloomlab_interop::systems::{ADVISED, System};
use pyo3::prelude::*;
use serde_json::{Value, json};

use crate::errors::{Failure, Outcome, bad_value};
use crate::keys::helper;
use crate::making::{Count, Rate, target};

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
    let row = |choice: &Choice| {
        let design = choice.design(keys, target);
        let (sized, per_key) = (design.as_deref().ok(), |bits| bits as f64 / keys.max(1) as f64);
        json!({
            "variant": choice.entry.name(),
            "design": sized.map(|it| it.spec().to_string()),
            "bytes": sized.map(|it| it.bits(keys).div_ceil(8)),
            "bits_per_key": sized.map(|it| per_key(it.bits(keys))),
            "wire_bits_per_key": sized.and_then(|it| it.wire_bits(keys)).map(per_key),
            "predicted_fpr": sized.and_then(|it| it.predict(keys)).map(|it| it.fpr),
            "skipped_reason": design.as_ref().err().map(Error::to_string),
        })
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
        match system {
            Some(system) => settings(system, &needs),
            None => Ok(ranked(&Answer::new(
                &choices,
                &needs,
                &Repeats::default(),
                Timings::committed(),
            )?)),
        }
    };
    match py.detach(advise) {
        Ok(found) => Ok(rows(py, found)?),
        Err(error) => {
            Err(bad_value(helper(py, "in_keywords")?.call1((error.to_string(),))?.to_string()))
        }
    }
}

fn ranked(answer: &Answer) -> Vec<Value> {
    let roles = answer.roles();
    let per_key = |bits| bits as f64 / answer.needs.capacity as f64;
    let able = answer
        .candidates
        .iter()
        .enumerate()
        .map(|(place, it)| (it.variant(), Some((place, it)), None));
    let dropped =
        answer.dropped.iter().map(|(choice, reason)| (choice.entry.name(), None, Some(reason)));
    let row = |(variant, found, reason): (_, Option<(usize, &bloomlab_advisor::Candidate)>, _)| {
        let (place, it) = found.unzip();
        json!({
            "rank": place.map(|place| place + 1),
            "variant": variant,
            "design": it.map(|it| it.design.spec().to_string()),
            "roles": Vec::from_iter(roles.iter().filter(|role| Some(role.1) == place).map(|role| role.0)).join(" "),
            "bytes": it.map(|it| it.bits.div_ceil(8)),
            "bits_per_key": it.map(|it| per_key(it.bits)),
            "wire_bits_per_key": it.map(|it| per_key(it.wire_bits)),
            "predicted_fpr": it.map(|it| it.fpr),
            "time_ns": it.map(|it| answer.time_ns(it)),
            "python": it.map(|it| Building::new(it, &answer.needs, &Repeats::default()).python()),
            "skipped_reason": reason,
        })
    };
    able.chain(dropped).map(row).collect()
}

fn settings(system: System, needs: &bloomlab_advisor::Needs) -> Result<Vec<Value>, Error> {
    let advice = system.advise(needs.want_of(system)?)?;
    advice.advised.clone()?;
    let all = advice.by_role().into_iter().filter_map(|(role, it)| Some((role, it.ok()?)));
    let row = |(role, setting): (_, bloomlab_interop::systems::Setting)| {
        json!({
            "role": role,
            "setting": setting.text,
            "bytes": setting.modelled.map(|it| it.0.div_ceil(8)),
            "predicted_fpr": setting.modelled.map(|it| it.1),
            "is_bound": setting.is_bound,
            "notes": if role == ADVISED { advice.notes.join(" ") } else { String::new() },
        })
    };
    Ok(all.map(row).collect())
}
