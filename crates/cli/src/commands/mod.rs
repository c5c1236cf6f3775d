//! One file a command.

mod build;
mod change;
mod dedup;
mod inspect;
mod merge;
mod query;
mod ranges;
mod reconcile;

use std::process::ExitCode;

use bloomlab::catalog::Entry;
use clap::{Arg, Subcommand};

use crate::KeyTypeIs;

fn with_default(flag: Arg, default: &str) -> Arg {
    let help = flag.get_help().map(ToString::to_string).unwrap_or_default();
    flag.help(format!("{}[default: {default}]", help.split('[').next().unwrap_or_default()))
}

fn saved_key_type(flag: Arg) -> Arg {
    match flag.get_id().as_str() {
        "key_type" => with_default(flag, "the type that the filter records, or else text"),
        _ => flag,
    }
}

fn sketch_key_type(flag: Arg) -> Arg {
    match flag.get_id().as_str() {
        "key_type" => with_default(flag, "the type that the sketch records"),
        _ => flag,
    }
}

fn dedup_defaults(flag: Arg) -> Arg {
    match flag.get_id().as_str() {
        "key_type" => with_default(flag, "the state's, or bytes, or a Parquet column's own"),
        "seed" => flag.help("The seed of the hash [default: the state's, or a random one]"),
        "whole_line" => flag.help(
            "Compare lines, even where a quoted cell of a .csv or .tsv file has a line break",
        ),
        "weight_column" => flag.hide(true),
        _ => flag,
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Build a filter file from keys: a standard filter at 1%, unless told otherwise
    #[command(
        after_help = "Example:\n  bloomlab build users.csv --column email -o users.bloom --fpr 0.1% --capacity 2M"
    )]
    Build(build::Options),
    /// Insert each line's key; if the filter has no room for them all, nothing changes
    #[command(
        mut_args(saved_key_type),
        after_help = "Example:\n  bloomlab add users.bloom new-users.txt"
    )]
    Add(change::Options),
    /// Remove one copy of each line's key; if any tests absent, nothing changes
    ///
    /// List only keys that were added. One that never was, but tests present, cannot be detected,
    /// and removing it can make a member test absent.
    #[command(
        mut_args(saved_key_type),
        after_help = "Example:\n  bloomlab remove online.bloom signed-out.txt"
    )]
    Remove(change::Options),
    /// Print the keys that may be present, like grep; exits 1 if there are none
    ///
    /// A filter that was built with --ranges also takes lines like 100..200, with both ends included,
    /// or the two ends from two --column flags.
    #[command(
        mut_args(saved_key_type),
        after_help = "Example:\n  bloomlab query users.bloom candidates.txt --absent"
    )]
    Query(query::Options),
    /// Print the first occurrence of each line, or of each row by a column, in order
    #[command(
        mut_args(dedup_defaults),
        after_help = "Example:\n  bloomlab dedup events.jsonl.gz --column event.id --state seen.bloom"
    )]
    Dedup(dedup::Options),
    /// Write a sketch of keys, from which `diff` finds what differs in another set
    #[command(
        after_help = "Example:\n  ssh replica bloomlab sketch ids.txt -o - | bloomlab diff - ids.txt"
    )]
    Sketch(reconcile::Sketch),
    /// Print the keys that a sketch's owner lacks; exits 0 if the sets are equal, and else 1
    #[command(
        mut_args(sketch_key_type),
        after_help = "Example:\n  bloomlab diff replica.sketch ids.txt"
    )]
    Diff(reconcile::Diff),
    /// Combine filters of one design, hash and seed
    #[command(after_help = "Example:\n  bloomlab merge east.bloom west.bloom -o all.bloom")]
    Merge(merge::Options),
    /// Show a filter's design, size, fill, keys and rate, or those of the filters in a Parquet file
    #[command(after_help = "Example:\n  bloomlab inspect users.bloom --format json")]
    Inspect(inspect::Options),
}

impl Command {
    /// Whether its output is figures, and not keys or a filter.
    pub fn prints_figures(&self) -> bool {
        matches!(self, Self::Inspect(_)) || matches!(self, Self::Query(options) if options.count)
    }

    /// Runs it on filters of these variants, and reports any error.
    pub fn run(&self, entries: &[Entry]) -> ExitCode {
        let done = |()| ExitCode::SUCCESS;
        let outcome = match self {
            Self::Build(options) => build::run(options, entries).map(done),
            Self::Add(options) => change::add(options, entries).map(done),
            Self::Remove(options) => change::remove(options, entries).map(done),
            Self::Query(options) => query::run(options, entries),
            Self::Dedup(options) => dedup::run(options).map(done),
            Self::Sketch(options) => reconcile::sketch(options).map(done),
            Self::Diff(options) => reconcile::diff(options),
            Self::Merge(options) => merge::run(options, entries).map(done),
            Self::Inspect(options) => inspect::run(options, entries).map(done),
        };
        let is_new = matches!(self, Self::Build(_) | Self::Sketch(_))
            || matches!(self, Self::Dedup(options) if options.starts_afresh());
        crate::finish(outcome, if is_new { KeyTypeIs::Free } else { KeyTypeIs::Fixed })
    }
}
