//! A real filter, built from made-up keys or from a file, and its measured rate.

use bloomlab::catalog::Target;
use bloomlab::text;
use bloomlab::{
    Error, Gathered, KeyHasher, KeyType, Keys, Recipe, RuntimeFilter, Written, catalog,
};
use bloomlab_exhibits::probing::Probed;
use bloomlab_keys::{Column, Encoding, Fault, KeyFile, KeyFormat, Tally};
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;

use super::inputs::{Faults, Inputs};
use super::reply;
use super::size::{count, given, per_key, rate};
use crate::source::Source;

/// A browser gives a page at most 4 GB, and a phone far less.
const MOST_KEYS: u64 = 10_000_000;
const MOST_BYTES: u64 = 500_000_000;

fn key_file(inputs: &mut Inputs) -> Result<KeyFile, Faults> {
    let unknown = || Error::Invalid("no encoding has that name; write it like windows-1252".into());
    let format = KeyFormat {
        key_type: inputs.optional("key-type", str::parse).unwrap_or_default(),
        encoding: inputs.optional("encoding", |name| {
            Encoding::for_label_no_replacement(name.as_bytes()).ok_or_else(unknown)
        }),
        column: inputs.optional("column", |name| Ok(Column::Named(name.into(), None))),
        whole_line: inputs.text("whole-line") == "on" && inputs.text("column").is_empty(),
        ..KeyFormat::default()
    };
    // A file may be named as standard input is.
    let path = match inputs.text("file") {
        "-" => "./-",
        name => name,
    };
    let file = KeyFile { path: path.into(), format };
    inputs.check().map(|()| file)
}

/// The fault, beside the field that mends it.
fn placed(mut error: bloomlab_keys::Error) -> Faults {
    use bloomlab::Misspelling::{NotUtf8, Nul};
    let (field, remedy) = match error.fault {
        Fault::UndeclaredTable => {
            ("column", Some("name the column, or tick that each line is a key"))
        }
        Fault::UndeclaredField => (
            "column",
            Some(
                "name the field, if each line is an object. Save an array with one key or object on each line first",
            ),
        ),
        Fault::NoHeader { ref widest, .. } => {
            return Faults::of("column", format!("{error}; check the name against {widest}"));
        }
        Fault::NameInRow { .. } => ("column", error.fault.remedy()),
        Fault::Weighted => (
            "column",
            Some("tick that each line is a key, or use the bloomlab command, which reads counts"),
        ),
        Fault::UndeclaredJson => ("file", Some("end its name with .jsonl")),
        Fault::EmptyColumn | Fault::CompoundField => ("column", Some("check the name")),
        Fault::Undecodable(_) | Fault::Misspelt(NotUtf8 | Nul) => {
            ("encoding", Some("name its encoding, such as windows-1252 or utf-16le"))
        }
        Fault::Misspelt(_) => {
            ("key-type", Some("choose another type, or name the column if that line is a heading"))
        }
        Fault::Unseekable | Fault::UndeclaredParquet => {
            error.fault = Fault::OtherFormat("a Parquet file");
            ("file", Some("the bloomlab command reads it"))
        }
        Fault::Comment
        | Fault::MixedSpacing
        | Fault::HeaderOrRow
        | Fault::AmbiguousQuote(_)
        | Fault::EscapedQuote => ("file", Some("the bloomlab command reads it")),
        Fault::OtherFormat(_) => ("file", Some("save the keys as lines, CSV or JSON lines")),
        Fault::Compressed { .. } => ("file", Some("unpack it first")),
        _ => ("file", error.fault.remedy()),
    };
    Faults::of(field, remedy.map_or(error.to_string(), |remedy| format!("{error}; {remedy}")))
}

fn too_many(field: &str) -> Faults {
    let most = text::counted(MOST_KEYS, "key");
    Faults::of(
        field,
        format!("this page builds from at most {most}; the bloomlab command has no limit"),
    )
}

fn gather(file: &KeyFile, source: Source, gathered: &mut Gathered) -> Result<Tally, Faults> {
    let (mut reader, mut keys) = (file.read(source).map_err(placed)?, 0);
    while let Some(batch) = reader.next_batch().map_err(placed)? {
        keys += batch.keys().len() as u64;
        if keys > MOST_KEYS {
            return Err(too_many("file"));
        }
        gathered.add(batch.keys()).map_err(|cause| Faults::of("file", cause))?;
    }
    if keys == 0 { Err(placed(file.error(Fault::NoKeys))) } else { Ok(reader.tally()) }
}

/// Says what a file holds.
#[wasm_bindgen]
pub fn survey(fields: &str, source: Source) -> Result<String, JsError> {
    let survey = |file: KeyFile| {
        let mut gathered = Gathered::new(KeyHasher::default(), false);
        let (tally, keys) = (gather(&file, source, &mut gathered)?, gathered.distinct());
        let said =
            format!("Read {}. The first is {}.", file.describe(&tally, Some(keys)), tally.first);
        Ok(json!({ "keys": keys, "said": said }))
    };
    Ok(reply(key_file(&mut Inputs::new(fields)?).and_then(survey)))
}

/// The filter, and what was measured of it.
fn build(
    mut inputs: Inputs,
    variant: &str,
    source: Option<Source>,
) -> Result<(RuntimeFilter<Written>, Value), Faults> {
    let failed = |cause: Error| Faults::of("build", format!("{variant}: {cause}"));
    let choice = inputs.choice(catalog::find(variant).map_err(failed)?);
    let (given, hasher) = (given(&mut inputs)?, KeyHasher::default());
    let mut recipe =
        Recipe { choice, target: Target::Unstated, hasher, key_type: Some(KeyType::Int) };
    let mut gathered = recipe.gather();
    match source {
        Some(source) => {
            let file = key_file(&mut inputs)?;
            recipe.key_type = Some(file.format.key_type);
            gather(&file, source, &mut gathered)?;
        }
        None => {
            let keys = given.size(&recipe.choice).map_err(failed)?.keys;
            if keys > MOST_KEYS {
                return Err(too_many("build"));
            }
            gathered.add_keys(Keys::Unsigned(&Vec::from_iter(0..keys)), &[]).map_err(failed)?;
        }
    }
    let (keys, room) = (gathered.distinct(), recipe.capacity_for(&mut gathered));
    let sizing = given.for_keys(room).size(&recipe.choice).map_err(failed)?;
    if sizing.bits() / 8 > MOST_BYTES {
        let most = text::bytes(MOST_BYTES as f64);
        return Err(Faults::of(
            "build",
            format!("this page builds no filter of over {most}, as {variant} would be"),
        ));
    }
    recipe.target = sizing.target;
    let filter = recipe.build(gathered).map_err(failed)?;
    let probed = Probed::of(filter.table(), hasher);
    let (low, high) = probed.interval();
    let measured = json!({
        "variant": variant,
        "bitsPerKey": per_key(filter.bits() as f64 / keys as f64),
        // The models are of distinct keys, and not of repeats that take room.
        "predicted": sizing.prediction().filter(|_| room == keys).map(|it| rate(it.fpr)),
        "implied": rate(probed.implied_fpr),
        "fpr": rate(probed.rate()),
        "low": rate(low),
        "high": rate(high),
        "probes": count(probed.probes),
    });
    Ok((filter, measured))
}

#[wasm_bindgen(getter_with_clone)]
pub struct Built {
    pub reply: String,
    /// The saved filter, if it is of a file's keys.
    pub bytes: Option<Vec<u8>>,
}

/// Builds one variant as the fields size it, and probes it.
#[wasm_bindgen]
pub fn measure(fields: &str, variant: &str, source: Option<Source>) -> Result<Built, JsError> {
    let is_worth_saving = source.is_some();
    let filter = build(Inputs::new(fields)?, variant, source);
    let bytes = filter.as_ref().ok().filter(|_| is_worth_saving).map(|it| it.0.to_bytes());
    Ok(Built { reply: reply(filter.map(|it| it.1)), bytes })
}
