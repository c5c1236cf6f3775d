//! The page's questions and their answers, as JSON. `page/answers.ts` has the shape of each.

mod choose;
mod inputs;
mod learn;
mod measure;
mod see;
mod size;

use bloomlab::interop::systems::System;
use bloomlab::{Ability, catalog};
use bloomlab_advisor::Timings;
use bloomlab_exhibits::palette;
use inputs::{Faults, Inputs};
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;

fn reply(outcome: Result<Value, Faults>) -> String {
    outcome
        .map_or_else(|faults| json!({ "faults": faults.0 }), |it| json!({ "answer": it }))
        .to_string()
}

/// What the page is laid out from.
#[wasm_bindgen]
pub fn about() -> String {
    let variant = |entry: &catalog::Entry| {
        let ((red, green, blue), shape) = palette::nth(palette::place_of(entry.name()));
        json!({
            "name": entry.name(),
            "summary": entry.summary(),
            "parameters": entry.parameters(),
            "colour": [red, green, blue],
            "shape": format!("{shape:?}"),
        })
    };
    let about = json!({
        "version": env!("CARGO_PKG_VERSION"),
        "variants": Vec::from_iter(catalog::entries().iter().map(variant)),
        "abilities": Ability::ALL.map(Ability::name),
        "systems": System::ALL.map(System::name),
        "skipping": Vec::from_iter(System::ALL.iter().filter(|it| it.skipped_unit().is_some()).map(|it| it.name())),
        "machine": Timings::committed().machine,
    });
    about.to_string()
}

/// Answers the question that a view asks of the fields' text.
#[wasm_bindgen]
pub fn answer(question: &str, fields: &str) -> Result<String, JsError> {
    let inputs = Inputs::new(fields)?;
    Ok(reply(match question {
        "choose" => choose::answer(inputs),
        "see" => see::answer(inputs),
        "learn" => learn::answer(inputs, false),
        "search" => learn::answer(inputs, true),
        _ => size::answer(inputs),
    }))
}
