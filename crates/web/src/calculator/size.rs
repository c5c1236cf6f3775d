//! The third of keys, rate and memory, for every variant.

use bloomlab::bloom::theory;
use bloomlab::catalog::{self, Choice};
use bloomlab::number::{parse_bytes, parse_rate};
use bloomlab::text;
use bloomlab::{Ability, Design, Result, StandardDesign};
use bloomlab_advisor::{COUNTS_OF_ONE, Given, Sizing};
use serde_json::{Value, json};

use super::inputs::{Faults, Inputs, up_to};

pub fn given(inputs: &mut Inputs) -> Result<Given, Faults> {
    let keys = |inputs: &mut Inputs| inputs.required("n", "1M", up_to(u64::MAX));
    let fpr = |inputs: &mut Inputs| inputs.required("fpr", "1%", parse_rate);
    let bytes = |inputs: &mut Inputs| inputs.required("memory", "64MB", parse_bytes);
    let (given, last) = match inputs.text("find") {
        "memory" => (Given::KeysAndRate { keys: keys(inputs), fpr: fpr(inputs) }, "fpr"),
        "fpr" => (Given::KeysAndMemory { keys: keys(inputs), bytes: bytes(inputs) }, "memory"),
        "n" => (Given::RateAndMemory { fpr: fpr(inputs), bytes: bytes(inputs) }, "fpr"),
        _ => return Err(Faults::of("find", "choose one of these")),
    };
    inputs.check()?;
    given.check().map(|()| given).map_err(|cause| Faults::of(last, cause))
}

/// A figure, and the way that it is written.
pub fn figure(value: f64, text: String) -> Value {
    json!({ "value": value, "text": text })
}

pub fn memory(bits: u64) -> Value {
    figure(bits as f64, text::bytes(bits as f64 / 8.0))
}

pub fn per_key(bits: f64) -> Value {
    figure(bits, format!("{bits:.2}"))
}

pub fn rate(fpr: f64) -> Value {
    figure(fpr, text::rate(fpr))
}

pub fn count(count: u64) -> Value {
    figure(count as f64, text::count(count))
}

/// The choices that can be sized, of which there must be one, and the reason of each of the others.
pub fn size_each(given: Given, choices: &[Choice]) -> Result<(Vec<Sizing>, Vec<Value>), Faults> {
    let (mut sized, mut skipped) = (Vec::new(), Vec::new());
    for choice in choices {
        match given.size(choice) {
            Ok(sizing) => sized.push(sizing),
            Err(cause) => skipped.push((choice, cause.to_string())),
        }
    }
    if let ([], [(Choice { entry, spec }, reason), ..]) = (&sized[..], &skipped[..]) {
        let fixed = entry.parameters().iter().find(|name| spec.get(name).is_some());
        let usual = if matches!(given, Given::KeysAndRate { .. }) { "fpr" } else { "memory" };
        let field = fixed.map_or(usual.into(), |name| format!("{}.{name}", entry.name()));
        return Err(Faults::of(
            &field,
            format!("no variant can meet this. For {}, {reason}", entry.name()),
        ));
    }
    let said = |(choice, reason): (&Choice, String)| json!({ "variant": choice.entry.name(), "reason": reason });
    Ok((sized, skipped.into_iter().map(said).collect()))
}

pub fn row(sizing: &Sizing) -> Value {
    let row = sizing.row();
    json!({
        "variant": row.variant,
        "design": row.design,
        "abilities": sizing.choice.entry.abilities().names(),
        "n": count(sizing.keys),
        "memory": memory(row.bits),
        "bitsPerKey": per_key(row.bits_per_key),
        "fpr": row.predicted_fpr.map(rate),
    })
}

fn textbook(sizing: &Sizing) -> Option<Value> {
    let prediction = sizing.prediction()?;
    let textbook = prediction.textbook.filter(|it| it.asymptotic > 0.0)?;
    let scatter = StandardDesign::from_spec(&sizing.design.spec()).ok()?.scatter();
    // The formulas know nothing of the floor that 64-bit hashes set, so it is shown apart.
    let exact = theory::exact_fpr(scatter.slots(), sizing.keys, scatter.probes());
    let formula = |fpr: f64| {
        let gap = match exact / fpr {
            ..1.000_001 => "within a millionth of this".into(),
            ratio @ ..2.0 => format!("{}% higher", text::significant(100.0 * (ratio - 1.0), 2)),
            ratio @ ..1e6 => format!("{} times this", text::significant(ratio, 2)),
            _ => "over a million times this".into(),
        };
        json!({ "fpr": rate(fpr), "gap": gap })
    };
    Some(json!({
        "design": sizing.design.spec().to_string(),
        "exact": rate(exact),
        "floored": rate(prediction.fpr),
        "classic": formula(textbook.classic),
        "asymptotic": formula(textbook.asymptotic),
    }))
}

pub fn answer(mut inputs: Inputs) -> Result<Value, Faults> {
    let choices = Vec::from_iter(catalog::entries().iter().map(|entry| inputs.choice(entry)));
    let given = given(&mut inputs)?;
    let (sized, skipped) = size_each(given, &choices)?;
    let counts = sized.iter().any(|it| it.choice.entry.abilities().has(Ability::Count));
    Ok(json!({
        "found": inputs.text("find"),
        "rows": Vec::from_iter(sized.iter().map(row)),
        "skipped": skipped,
        "textbook": sized.iter().find_map(textbook),
        "caveat": counts.then_some(COUNTS_OF_ONE),
    }))
}
