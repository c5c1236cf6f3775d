//! The advisor's pick, or another system's setting.

use bloomlab::catalog::{self, Choice};
use bloomlab::interop::systems::System;
use bloomlab::number::{parse_bytes, parse_nanoseconds, parse_rate, parse_share};
use bloomlab::text;
use bloomlab::{Error, KeyHasher, KeyType, Result};
use bloomlab_advisor::{
    Aim, Answer, Building, Candidate, Message, PickRow, Repeats, SettingRow, Settings, Timings,
    Wishes,
};
use serde_json::{Value, json};

use super::inputs::{Faults, Inputs, in_fields, up_to};
use super::size::{figure, memory, per_key, rate};

fn parse_aim(name: &str) -> Result<Aim> {
    serde_json::from_value(name.into())
        .ok()
        .filter(|&aim| aim != Aim::Rate)
        .ok_or_else(|| Error::Invalid("choose one of these".into()))
}

pub fn answer(mut inputs: Inputs) -> Result<Value, Faults> {
    let system = inputs.optional("for", str::parse);
    let mut wishes = Wishes {
        keys: inputs.required("n", "1M", up_to(u64::MAX)),
        fpr: inputs.optional("fpr", parse_rate),
        max_bytes: inputs.optional("max-memory", parse_bytes),
        capacity: inputs.optional("capacity", up_to(u64::MAX)),
        abilities: inputs.list("needs", str::parse).into_iter().collect(),
        ..Wishes::default()
    };
    if system.is_none() {
        wishes.rough_counts = inputs.text("rough-counts") == "on";
        wishes.grow_to = inputs.optional("grow-to", up_to(u64::MAX));
        wishes.hit_rate = inputs.optional("hit-rate", parse_share);
        wishes.aim = inputs.optional("optimize", parse_aim);
        wishes.price_ns = (wishes.aim == Some(Aim::Cost))
            .then(|| inputs.required("miss-cost", "100us", parse_nanoseconds));
    }
    if system.and_then(System::skipped_unit).is_some() {
        wishes.values_per_query = inputs.optional("values-per-query", up_to(u64::MAX));
    }
    if system == Some(System::PostgresBrin) {
        wishes.pages_per_range = inputs.optional("pages-per-range", up_to(u64::MAX));
    }
    inputs.check()?;
    wishes.needs(catalog::entries()).map_err(|cause| Faults::advising("fpr", &cause))?;
    match system {
        Some(system) => Settings::new(system, &wishes)
            .map(|it| settings(&it))
            .map_err(|cause| Faults::advising("for", &cause)),
        None => Answer::new(catalog::entries(), &wishes, &Repeats::default(), Timings::committed())
            .map(|answer| ranking(&answer))
            .map_err(|cause| Faults::advising("fpr", &cause)),
    }
}

/// How a candidate differs from the pick, in what the goal weighs.
fn trade(answer: &Answer, other: &Candidate) -> String {
    let change = |what, figure: &dyn Fn(&Candidate) -> f64| {
        text::change(figure(other) / figure(answer.pick()), what)
    };
    let by_goal = match answer.needs.aim {
        Aim::Wire => Some(change("size on the wire", &|it| it.wire_bits as f64)),
        Aim::Cost => Some(change("cost", &|it| it.score(&answer.needs))),
        Aim::Rate => Some(format!("a rate of {}", text::rate(other.fpr))),
        _ => None,
    };
    let usual =
        [change("memory", &|it| it.full_bits() as f64), change("time", &|it| answer.time_ns(it))];
    text::list(&Vec::from_iter(by_goal.into_iter().chain(usual)))
}

fn code(building: &Building) -> Value {
    let filling = if building.streams { "\nseen.update(keys)" } else { "" };
    json!({
        "Rust": building.rust(KeyType::Text, KeyHasher::default()),
        "Python": format!(
            "import bloomlab\n\nkeys = [\"alice\"]\nseen = {}{filling}\nassert \"alice\" in seen",
            building.python()
        ),
        "Shell": format!("bloomlab build keys.txt -o keys.bloom {}", building.flags().join(" ")),
    })
}

fn ranking(answer: &Answer) -> Value {
    let (needs, roles, rows) = (&answer.needs, answer.roles(), answer.rows());
    let card = |&(role, place): &(&str, usize)| {
        let PickRow { ref size, time_ns, candidate: it, .. } = rows[place];
        json!({
            "role": role,
            "variant": size.variant,
            "design": size.design,
            "memory": memory(size.bits),
            "wire": (needs.aim == Aim::Wire).then(|| memory(it.wire_bits)),
            "bitsPerKey": per_key(size.bits_per_key),
            "fpr": size.predicted_fpr.map(rate),
            "ns": figure(time_ns, text::significant(time_ns, 2)),
            "trade": (place > 0).then(|| trade(answer, it)),
            "cautions": Vec::from_iter(it.cautions(needs, &Repeats::default()).iter().map(in_fields)),
            "code": code(&Building::new(it, needs, &Repeats::default())),
        })
    };
    let mut named = Vec::from_iter(roles.iter().map(|role| answer.candidates[role.1].variant()));
    let mut beaten = Vec::new();
    for it in &answer.candidates {
        if !named.contains(&it.variant()) {
            named.push(it.variant());
            beaten.push(json!({ "variant": it.variant(), "reason": trade(answer, it) }));
        }
    }
    let dropped = |(choice, reason): &(Choice, Message)| json!({ "variant": choice.entry.name(), "reason": in_fields(reason) });
    json!({
        "goal": needs.aim,
        "cards": roles.each_ref().map(card),
        "beaten": beaten,
        "dropped": Vec::from_iter(answer.dropped.iter().map(dropped)),
        "timedCalls": needs.timed_calls(),
    })
}

fn settings(settings: &Settings) -> Value {
    let rows = settings.rows();
    let card = |row: &SettingRow| match &row.failure {
        Some(cause) => json!({ "role": row.role, "failure": cause }),
        None => json!({
            "role": row.role,
            "setting": row.setting,
            "memory": row.bytes.map(|bytes| memory(bytes.saturating_mul(8))),
            "fpr": row.predicted_fpr.map(rate),
            "shareRead": row.share_read.map(rate),
            "isBound": row.is_bound,
            "misses": row.misses,
        }),
    };
    json!({
        "system": settings.system.name(),
        "request": format!("{} at a rate of {}", text::counted(settings.keys, "key"), text::round_rate(settings.target)),
        "settings": Vec::from_iter(rows.iter().map(card)),
        "notes": rows[0].notes,
    })
}
