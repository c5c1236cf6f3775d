//! `filter inspect`.

use std::path::PathBuf;

use anyhow::Result;
use bloomlab::{HashKind, Label};
use clap::Args;
use serde::Serialize;

use super::entry_of;
use super::foreign::{self, Origin};
use crate::cli::Session;
use crate::{files, text};

#[derive(Args)]
pub struct Options {
    /// The filter file
    filter: PathBuf,
    #[command(flatten)]
    origin: Origin,
}

#[derive(Serialize)]
struct Facts {
    variant: &'static str,
    design: String,
    bits: u64,
    file_bytes: u64,
    fill: f64,
    /// Empty if the filter is too full to tell.
    estimated_keys: Option<u64>,
    capacity: Option<u64>,
    promised_fpr: Option<f64>,
    implied_fpr: f64,
    key_type: &'static str,
    hash: &'static str,
    /// Empty if it is a secret.
    seed: Option<u64>,
    abilities: String,
}

pub fn run(options: &Options, session: &Session) -> Result<()> {
    if let Some(system) = options.origin.from {
        return foreign::inspect(&*options.origin.load(system, &options.filter, session)?, session);
    }
    let saved = files::load(&options.filter)?;
    let (Label { hasher, key_type, promise }, filter) = (saved.label, &saved.filter);
    let facts = Facts {
        variant: filter.entry_name(),
        design: filter
            .as_contents()
            .map(|contents| contents.spec().to_string())
            .unwrap_or_default(),
        bits: filter.bits(),
        file_bytes: std::fs::metadata(&options.filter)?.len(),
        fill: filter.fill(),
        estimated_keys: Some(filter.estimated_keys())
            .filter(|keys| keys.is_finite())
            .map(|keys| keys.round() as u64),
        capacity: promise.map(|promise| promise.capacity),
        promised_fpr: promise.map(|promise| promise.fpr),
        implied_fpr: filter.implied_fpr(),
        key_type: key_type.name(),
        hash: hasher.kind().name(),
        seed: hasher.seed().try_into().ok().filter(|_| hasher.kind() != HashKind::SipHash),
        abilities: entry_of(&saved, session)?.abilities().to_string(),
    };
    let promised = promise.map_or("nothing".into(), |it| {
        format!("{} with {}", text::rate(it.fpr), text::counted(it.capacity, "key"))
    });
    let lines = [
        ("design", facts.design.clone()),
        (
            "size",
            format!(
                "{} in memory, {} on disk",
                text::bytes(facts.bits as f64 / 8.0),
                text::bytes(facts.file_bytes as f64)
            ),
        ),
        ("fill", format!("{:.1}%", 100.0 * facts.fill)),
        ("estimated keys", facts.estimated_keys.map_or("too many to tell".into(), text::count)),
        ("promised rate", promised),
        ("implied rate", text::rate(facts.implied_fpr)),
        ("keys", format!("{}, hashed by {hasher:?}", facts.key_type)),
        (
            "abilities",
            if facts.abilities.is_empty() { "static".into() } else { facts.abilities.clone() },
        ),
    ];
    session.print(&[facts], || listing(&lines))
}

pub fn listing(lines: &[(&str, String)]) -> String {
    lines.iter().map(|(name, value)| format!("{name:16}{value}\n")).collect()
}
