//! `filter merge`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use bloomlab::Labelled;
use clap::Args;

use super::foreign::{self, Origin};
use super::{entry_of, say_written};
use crate::cli::{Session, terminal};
use crate::files::{self, Held};
use crate::text;

#[derive(Args)]
pub struct Options {
    /// The filter files, built with the same --variant, --capacity, --fpr, --hash and --seed
    #[arg(required = true, num_args = 1.., value_name = "FILTER")]
    filters: Vec<PathBuf>,
    /// The filter file to write, which may be one of the others
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Keep the keys that are in all of them, not those in any
    #[arg(long, conflicts_with = "system")]
    intersect: bool,
    #[command(flatten)]
    origin: Origin,
}

pub fn run(options: &Options, session: &Session) -> Result<()> {
    if let Some(system) = options.origin.from {
        return foreign::merge(system, &options.origin, &options.filters, &options.output, session);
    }
    let output = Held::new(&options.output, &terminal::say)?;
    let first = &options.filters[0];
    let mut merged = files::load(first)?;
    let (entry, mut highest_fpr) = (entry_of(&merged, session)?, merged.filter.implied_fpr());
    let combine = if options.intersect { Labelled::intersect } else { Labelled::merge };
    for path in &options.filters[1..] {
        let other = files::load(path)?;
        combine(&mut merged, &other).with_context(|| {
            format!(
                "cannot combine {} and {}, as shards built with one --capacity could be",
                text::path(first),
                text::path(path)
            )
        })?;
        highest_fpr = highest_fpr.max(other.filter.implied_fpr());
    }
    files::ensure_kept(&merged, entry, highest_fpr)?;
    output.replace(&merged)?;
    say_written(&options.output, &merged);
    Ok(())
}
