//! The primer's tiny filter.

use bloomlab::{KeyHasher, Spec};
use bloomlab_exhibits::walkthrough::{MOST_CELLS, MOST_KEYS, MOST_PROBES, Script, Step};
use serde_json::{Value, json};

use super::inputs::{Faults, Inputs, up_to};
use super::size::rate;

pub fn answer(mut inputs: Inputs, searches: bool) -> Result<Value, Faults> {
    let cells = inputs.required("bits", "20", up_to(MOST_CELLS));
    let probes = inputs.required("k", "3", up_to(MOST_PROBES));
    let keys = Vec::from_iter(inputs.text("words").split_whitespace().map(String::from));
    let queries = Vec::from_iter(inputs.optional("ask", |key| Ok(key.to_owned())));
    if keys.len() > MOST_KEYS {
        inputs.blame("words", format!("this tiny filter takes at most {MOST_KEYS} words"));
    }
    inputs.check()?;
    let script = Script { keys: &keys, queries: &queries, hasher: KeyHasher::default(), searches };
    let run = script.run(&Spec::new(inputs.text("layout")), cells, probes);
    let walkthrough =
        run.map_err(|cause| Faults::of(if probes > cells { "bits" } else { "layout" }, cause))?;
    let step = |step: &Step| {
        json!({
            "key": step.key,
            "outcome": format!("{:?}", step.outcome),
            "caption": step.caption(),
            "slots": step.slots,
            "cells": step.cells,
        })
    };
    let size = walkthrough.steps.first().map_or(cells as usize, |step| step.cells.len());
    Ok(json!({
        "size": size,
        "slice": walkthrough.slice,
        "steps": Vec::from_iter(walkthrough.steps.iter().map(step)),
        "fpr": rate(walkthrough.implied_fpr),
        "found": walkthrough.tries.and(walkthrough.steps.last()).map(|step| &step.key),
        "search": searches.then(|| walkthrough.summary()),
    }))
}
