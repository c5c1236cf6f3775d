//! The curves of the variants that are ticked.

use bloomlab::catalog::{self, Choice};
use bloomlab::text;
use bloomlab_advisor::{Given, Sizing};
use bloomlab_exhibits::curves;
use serde_json::{Value, json};

use super::inputs::{Faults, Inputs};
use super::size::{given, row, size_each};

fn described(given: Given) -> String {
    let (keys, memory) = (|keys| text::counted(keys, "key"), |bytes| text::bytes(bytes as f64));
    match given {
        Given::KeysAndRate { keys: n, fpr } => format!("{} at {}", keys(n), text::round_rate(fpr)),
        Given::KeysAndMemory { keys: n, bytes } => format!("{} in {}", keys(n), memory(bytes)),
        Given::RateAndMemory { fpr, bytes } => {
            format!("{} in {}", text::round_rate(fpr), memory(bytes))
        }
    }
}

pub fn answer(mut inputs: Inputs) -> Result<Value, Faults> {
    if inputs.text("variants").is_empty() {
        inputs.blame("variants", "tick at least one");
    }
    let mut ticked = inputs.list("variants", catalog::find);
    ticked.sort_by_key(|entry| bloomlab_exhibits::palette::place_of(entry.name()));
    ticked.dedup_by_key(|entry| entry.name());
    let choices: Vec<Choice> = ticked.into_iter().map(|entry| inputs.choice(entry)).collect();
    let given = given(&mut inputs)?;
    let (sized, skipped) = size_each(given, &choices)?;
    let series = |own: &Sizing| {
        json!({
            "own": row(own),
            "k": curves::probes_of(&*own.design),
            "byMemory": curves::by_memory(own),
            "byLoad": curves::by_load(own),
            "byProbes": curves::by_probes(own),
        })
    };
    Ok(json!({
        "series": Vec::from_iter(sized.iter().map(series)),
        "request": described(given),
        "bound": curves::bound(),
        "skipped": skipped,
    }))
}
