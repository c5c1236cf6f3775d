//! The command line: each command parses, calls the layers below, and prints.

mod compare;
mod explain;
mod filter;
mod fpr;
mod options;
mod pick;
mod report;
mod session;
mod size;
mod study;
mod terminal;
mod variants;

use std::ffi::OsString;
use std::io::ErrorKind;
use std::process::ExitCode;

use anyhow::Result;
use bloomlab::catalog::{self, Entry};
use clap::{CommandFactory, Parser, Subcommand};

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
    /// Recommend a variant and design for your keys and needs
    Pick(pick::Options),
    /// Reproduce published results as charts; with no name, list the studies
    Study(study::Options),
    /// Build, change, query and inspect filter files
    #[command(subcommand)]
    Filter(filter::Command),
    /// Show a tiny filter bit by bit
    Explain(explain::Options),
    /// Redraw the charts and the page from a folder's CSVs
    Report(report::Options),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

/// Runs a command line, whose first word is the program, with these variants beside the catalog's.
pub fn run(
    words: impl IntoIterator<Item: Into<OsString>>,
    extra: impl IntoIterator<Item = Entry>,
) -> ExitCode {
    let words: Vec<OsString> = words.into_iter().map(Into::into).collect();
    let entries = catalog::entries().iter().cloned().chain(extra).collect();
    match dispatch(&words, entries) {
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

fn dispatch(words: &[OsString], entries: Vec<Entry>) -> Result<ExitCode> {
    let arguments = Arguments::parse_from(words);
    let session = Session::new(words, arguments.common, entries)?;
    match arguments.command {
        Command::Variants => variants::run(&session)?,
        Command::Size(options) => size::run(&options, &session)?,
        Command::Fpr(options) => fpr::run(&options, &session)?,
        Command::Compare(options) => compare::run(&options, &session)?,
        Command::Pick(options) => pick::run(&options, &session)?,
        Command::Study(options) => study::run(&options, &session)?,
        Command::Filter(command) => return filter::run(&command, &session),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "experiments", &mut script);
            terminal::print(&script)?;
        }
        Command::Explain(options) => explain::run(&options, &session)?,
        Command::Report(options) => report::run(&options, &session)?,
    }
    Ok(ExitCode::SUCCESS)
}
