//! The command line: each command parses, calls the layers below, and prints.

mod bench;
mod compare;
mod explain;
mod fpr;
mod inputs;
mod options;
mod pick;
mod ranges;
mod report;
mod session;
mod size;
mod study;
mod terminal;
mod variants;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use bloomlab::catalog::{self, Entry};
use bloomlab_cli::KeyTypeIs;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::measure::{BlackBox, Contender};
use options::{Common, Format};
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
    #[command(after_help = "Example:\n  experiments variants --format csv")]
    Variants,
    /// Show designs, memory and predicted rate, building nothing
    #[command(after_help = "Example:\n  experiments size --n 1M,1B --fpr 0.1%")]
    Size(size::Options),
    /// Measure false-positive rates against theory; with no numbers, run the standard sweeps
    #[command(after_help = "Example:\n  experiments fpr --n 100 --fpr 1e-4 --variant standard")]
    Fpr(fpr::Options),
    /// Run every variant on one workload: size, rates and speed
    #[command(after_help = "Example:\n  experiments compare --keys users.csv --column email")]
    Compare(compare::Options),
    /// Recommend a variant and design for your keys and needs
    #[command(after_help = "Example:\n  experiments pick --n 10M --fpr 0.1% --needs remove")]
    Pick(pick::Options),
    /// Reproduce published results as charts; with no name, list the studies
    #[command(after_help = "Example:\n  experiments study blocking cuckoo --quick")]
    Study(study::Options),
    /// Build, change, query and inspect filter files, as the bloomlab command does
    #[command(subcommand)]
    Filter(Box<bloomlab_cli::Command>),
    /// Show a tiny filter bit by bit
    #[command(after_help = "Example:\n  experiments explain alice bob --query carol")]
    Explain(explain::Options),
    /// Redraw the charts and the page from a folder's CSVs
    #[command(after_help = "Example:\n  experiments report out --paper")]
    Report(report::Options),
    /// Time what pick relies on, which takes minutes and wants an idle machine
    #[command(after_help = "Example:\n  experiments bench pick")]
    Bench(bench::Options),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  experiments completions bash")]
    Completions { shell: clap_complete::Shell },
}

/// Runs a command line, whose first word is the program, with these variants beside the catalog's.
pub fn run(
    words: impl IntoIterator<Item: Into<OsString>>,
    extra: impl IntoIterator<Item = Entry>,
) -> ExitCode {
    run_all(
        words.into_iter().map(Into::into).collect(),
        extra.into_iter().collect(),
        Ok(Vec::new()),
    )
}

/// Runs a command line with a filter of your own in `compare` and `fpr`, as the variant `name`.
pub fn run_with<F: BlackBox>(
    name: &str,
    words: impl IntoIterator<Item: Into<OsString>>,
) -> ExitCode {
    let own = Contender::of_type::<F>(name).map(|it| vec![it]);
    run_all(words.into_iter().map(Into::into).collect(), Vec::new(), own)
}

fn run_all(words: Vec<OsString>, extra: Vec<Entry>, own: Result<Vec<Contender>>) -> ExitCode {
    bloomlab_cli::start();
    let entries = catalog::entries().iter().cloned().chain(extra).collect();
    let arguments = Arguments::from_arg_matches(&interface().get_matches_from(&words));
    let outcome = own.and_then(|own| {
        dispatch(arguments.unwrap_or_else(|error| error.exit()), &words, entries, own)
    });
    bloomlab_cli::finish(outcome, KeyTypeIs::Free)
}

/// The common flags are taken anywhere on the line, but a command's help shows only those that it uses.
fn interface() -> clap::Command {
    const HASHING: &str = "hash seed secret_file";
    let root = Arguments::command().mut_arg("seed", |seed| {
        seed.help("The seed of the hash and of all random choices [default: 0]")
    });
    let common = Vec::from_iter(root.get_arguments().filter(|flag| flag.is_global_set()).cloned());
    root.mut_subcommands(|command| {
        let unused = match command.get_name() {
            "variants" | "size" => format!("{HASHING} threads out chart_format"),
            "study" => "variant".into(),
            "explain" => "threads".into(),
            "report" => format!("{HASHING} variant threads format"),
            "filter" | "completions" => {
                format!("{HASHING} variant threads out format chart_format")
            }
            _ => String::new(),
        };
        let hidden = common.iter().filter(|flag| unused.split(' ').any(|id| flag.get_id() == id));
        command.args(hidden.map(|flag| flag.clone().hide(true)))
    })
}

fn dispatch(
    arguments: Arguments,
    words: &[OsString],
    entries: Vec<Entry>,
    mut contenders: Vec<Contender>,
) -> Result<ExitCode> {
    if let Command::Filter(command) = &arguments.command {
        // Someone may take the flag for the form of the key file, which would then be misread.
        ensure!(
            command.prints_figures() || arguments.common.format == Format::Table,
            "this command prints no table; leave out --format. To read keys from a table, use --column"
        );
        return Ok(command.run(&entries));
    }
    match &arguments.command {
        Command::Compare(options) => contenders.extend(options.contenders.list()?),
        Command::Fpr(options) => contenders.extend(options.contenders.list()?),
        Command::Study(options) => contenders = options.contenders.list()?,
        _ => contenders.clear(),
    }
    let session = Session::new(words, arguments.common, entries, contenders)?;
    match arguments.command {
        Command::Variants => variants::run(&session)?,
        Command::Size(options) => size::run(&options, &session)?,
        Command::Fpr(options) => fpr::run(&options, &session)?,
        Command::Compare(options) => compare::run(&options, &session)?,
        Command::Pick(options) => pick::run(&options, &session)?,
        Command::Study(options) => study::run(&options, &session)?,
        Command::Explain(options) => explain::run(&options, &session)?,
        Command::Report(options) => report::run(&options, &session)?,
        Command::Bench(options) => bench::run(&options, &session)?,
        Command::Completions { shell } => {
            bloomlab_cli::terminal::print_completions(shell, interface())?
        }
        Command::Filter(_) => {}
    }
    Ok(ExitCode::SUCCESS)
}
