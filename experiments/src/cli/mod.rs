//! The command line: each command parses, calls the layers below, and prints.

mod compare;
mod fpr;
mod options;
mod report;
mod session;
mod size;
mod terminal;
mod variants;

use std::io::ErrorKind;
use std::process::ExitCode;

use anyhow::Result;
use bloomlab::catalog::{self, Entry};
use clap::{Parser, Subcommand};

use options::Common;
use session::Session;

/// Compare Bloom filter variants, and check their false-positive rates against theory.
#[derive(Parser)]
#[command(name = "experiments", version, max_term_width = 100, arg_required_else_help = true)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

#[derive(Subcommand)]
enum Command {
    /// List each variant and its abilities
    Variants,
    /// Show designs, memory and predicted rate, building nothing
    Size(size::Options),
    /// Measure false-positive rates against theory; with no numbers, run the standard sweeps
    Fpr(fpr::Options),
    /// Run every variant on one workload: size, rates and speed
    Compare(compare::Options),
    /// Redraw the charts and the page from a folder's CSVs
    Report(report::Options),
}

/// Runs the command line, with these variants beside the catalog's.
pub fn run_with(extra: impl IntoIterator<Item = Entry>) -> ExitCode {
    let entries = catalog::entries().iter().cloned().chain(extra).collect();
    match run(Arguments::parse(), entries) {
        Ok(code) => code,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::say(&format!("error: {error:#}"));
            ExitCode::from(2)
        }
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<std::io::Error>()
        .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}

fn run(arguments: Arguments, entries: Vec<Entry>) -> Result<ExitCode> {
    let session = Session::new(arguments.common, entries)?;
    match arguments.command {
        Command::Variants => variants::run(&session)?,
        Command::Size(options) => size::run(&options, &session)?,
        Command::Fpr(options) => fpr::run(&options, &session)?,
        Command::Compare(options) => compare::run(&options, &session)?,
        Command::Report(options) => report::run(&options, &session)?,
    }
    Ok(ExitCode::SUCCESS)
}
