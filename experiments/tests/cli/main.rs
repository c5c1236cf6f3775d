//! The commands, run as a user runs them.

mod bad_input;
mod charts;
mod compare;
mod contenders;
mod downstream;
mod fpr;
mod listings;
mod logs;
mod pick;
mod printed;
mod privacy;
mod results;
#[path = "../../../crates/cli/tests/cli/sandbox.rs"]
mod sandbox;
mod studies;
mod workloads;

use std::fs;

use sandbox::*;

const PROGRAM: &str = env!("CARGO_BIN_EXE_experiments");

fn of_variant<'a>(rows: &'a [Record], variant: &str) -> &'a Record {
    rows.iter().find(|row| row["variant"] == variant).unwrap()
}

fn without_timings(mut rows: Vec<Record>) -> Vec<Record> {
    rows.iter_mut().for_each(|row| row.retain(|column, _| !column.ends_with("_ns")));
    rows
}

/// A printed `bloomlab` command, as this program takes it.
fn as_subcommand(command: &str) -> String {
    format!("filter {}", command.strip_prefix("bloomlab ").unwrap())
}
