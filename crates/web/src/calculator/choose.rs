//! The advisor's pick, or another system's setting.

use bloomlab::catalog::{self, Choice};
use bloomlab::{Ability, Error, KeyHasher, KeyType, Result};
use bloomlab_advisor::{
    Aim, Answer, Building, COUNTS_OF_ONE, Candidate, Needs, Repeats, Timings, Wishes,
};
use bloomlab_core::design::number::{parse_bytes, parse_nanoseconds, parse_rate, parse_share};
use bloomlab_core::text;
use bloomlab_interop::systems::{Setting, System};
use serde_json::{Value, json};

use super::inputs::{Faults, Inputs, up_to};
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
    inputs.check()?;
    let choices = Vec::from_iter(catalog::entries().iter().map(Choice::from));
    let needs = wishes.needs(&choices).map_err(|cause| Faults::advising("fpr", cause))?;
    match system {
        Some(system) => settings(system, &needs).map_err(|cause| Faults::advising("for", cause)),
        None => Answer::new(&choices, &needs, &Repeats::default(), Timings::committed())
            .map(|answer| ranking(&answer))
            .map_err(|cause| Faults::advising("fpr", cause)),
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
    let usual = [change("memory", &|it| it.bits as f64), change("time", &|it| answer.time_ns(it))];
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
    let (needs, roles) = (&answer.needs, answer.roles());
    let card = |&(role, place): &(&str, usize)| {
        let it = &answer.candidates[place];
        let counts = needs.has(Ability::Count).then(|| COUNTS_OF_ONE.to_owned());
        json!({
            "role": role,
            "variant": it.variant(),
            "design": it.design.spec().to_string(),
            "memory": memory(it.bits),
            "wire": (needs.aim == Aim::Wire).then(|| memory(it.wire_bits)),
            "bitsPerKey": per_key(it.bits as f64 / needs.capacity as f64),
            "fpr": rate(it.fpr),
            "ns": figure(answer.time_ns(it), text::significant(answer.time_ns(it), 2)),
            "trade": (place > 0).then(|| trade(answer, it)),
            "cautions": Vec::from_iter(needs.cautions(it.cap, it.fpr).into_iter().chain(counts)),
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
    let dropped = |(choice, reason): &(Choice, String)| json!({ "variant": choice.entry.name(), "reason": reason });
    json!({
        "goal": needs.aim,
        "cards": roles.each_ref().map(card),
        "beaten": beaten,
        "dropped": Vec::from_iter(answer.dropped.iter().map(dropped)),
        "timedCalls": needs.timed_calls(),
    })
}

fn settings(system: System, needs: &Needs) -> Result<Value> {
    let want = needs.want_of(system)?;
    let advice = system.advise(want)?;
    advice.advised.clone()?;
    let row = |(role, setting): (&str, Result<Setting>)| match setting {
        Err(cause) => json!({ "role": role, "failure": cause.to_string() }),
        Ok(Setting { text, modelled, is_bound, .. }) => json!({
            "role": role,
            "setting": text,
            "memory": modelled.map(|it| memory(it.0)),
            "fpr": modelled.map(|it| rate(it.1)),
            "isBound": is_bound,
            "misses": modelled.is_some_and(|it| it.1 > want.fpr && !is_bound),
        }),
    };
    Ok(json!({
        "system": system.name(),
        "request": format!("{} at a rate of {}", text::counted(want.keys, "key"), text::round_rate(want.fpr)),
        "settings": Vec::from_iter(advice.by_role().into_iter().map(row)),
        "notes": advice.notes,
    }))
}
