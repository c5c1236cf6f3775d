//! `merge`.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use bloomlab::catalog::{Entry, Target};
use bloomlab::number::parse_rate;
use bloomlab::text;
use bloomlab::{Error, Label};
use clap::Args;

use crate::flags::{Hashing, Origin};
use crate::input::{Loaded, Loader, Remembered};
use crate::output::Output;

#[derive(Args)]
pub struct Options {
    /// The filter files, each built with the same flags and the --capacity of all together
    #[arg(required = true, value_name = "FILTER")]
    filters: Vec<PathBuf>,
    /// The filter file to write, which may be one of the others; - is standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Keep the keys that are in all of them, not those in any
    #[arg(long, conflicts_with = "system")]
    intersect: bool,
    #[command(flatten)]
    remembered: Remembered,
    #[command(flatten)]
    origin: Origin,
    /// The rate that the result must keep, since these files promise none [default: 1%]
    #[arg(long, value_name = "P", value_parser = parse_rate, requires = "system")]
    fpr: Option<f64>,
}

pub fn run(options: &Options, entries: &[Entry]) -> Result<()> {
    let is_output = |path| same_file::is_same_file(path, &options.output).unwrap_or(false);
    let output = match options.filters.iter().any(is_output) {
        true => Output::replacing_input(&options.output)?,
        false => Output::new(&options.output, options.origin.from)?,
    };
    let loader = Loader::new(entries, &options.remembered, Some(&options.origin));
    let loader = Loader { fpr: options.fpr.unwrap_or(Target::DEFAULT_FPR), ..loader };
    let first = &options.filters[0];
    let mut merged = loader.load(first)?;
    for path in &options.filters[1..] {
        let other = loader.load(path)?;
        let outcome = match options.intersect {
            true => merged.filter.intersect_with(&*other.filter),
            false => merged.filter.merge_with(&*other.filter),
        };
        outcome.map_err(|error| {
            let remedy = remedy(&error, [(first, &merged), (path, &other)]);
            anyhow!(
                "cannot combine {} with {}: {error}; {remedy}",
                text::path(first),
                text::path(path)
            )
        })?;
    }
    output.write(&*merged.filter)
}

fn remedy(error: &Error, parts: [(&Path, &Loaded); 2]) -> String {
    let labels: [Option<Label>; 2] = parts.map(|(_, loaded)| loaded.ours().map(|it| *it.1));
    let [first, second] = parts.map(|(path, _)| text::path(path));
    match (error, labels) {
        _ if parts.iter().any(|it| it.1.ranges().is_some()) => "build one filter from all the keys".into(),
        (Error::Unable { .. }, _) => "build one filter from all the keys".into(),
        (Error::Unreachable(_), _) => {
            "make each part for the keys of all, as build --for does with --capacity, or give a --fpr that will do".into()
        }
        (_, [Some(ours), Some(theirs)]) if !ours.key_type.same_kind(theirs.key_type) => {
            "build both with one --key-type".into()
        }
        (_, [Some(ours), Some(theirs)]) if ours.hasher != theirs.hasher => {
            match [ours, theirs].map(|label| Hashing::flags_for(label.hasher)) {
                [Some(ours), Some(theirs)] => {
                    format!("build {second} again with {ours}, or {first} with {theirs}")
                }
                _ => "build both with one --secret-file".into(),
            }
        }
        _ => "build each part with the same flags, and a --capacity for the keys of all".into(),
    }
}
