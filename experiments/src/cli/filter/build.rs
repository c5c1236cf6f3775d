//! `filter build`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::{foreign, say_read, say_written};
use crate::cli::options::{Reading, Targets, up_to};
use crate::cli::{Session, terminal};
use crate::files::{Held, Recipe};

#[derive(Args)]
pub struct Options {
    /// A file with one key on each line; - is standard input
    pub keys: PathBuf,
    /// The filter file to write
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// Leave room for this many keys, and stream them in [default: the distinct keys, with no room]
    #[arg(long, value_name = "N", value_parser = up_to(u64::MAX))]
    pub capacity: Option<u64>,
    #[command(flatten)]
    pub targets: Targets,
    #[command(flatten)]
    pub reading: Reading,
    #[command(flatten)]
    pub destination: foreign::Destination,
}

pub fn run(options: &Options, session: &Session) -> Result<()> {
    if let Some(system) = options.destination.system {
        return foreign::build(system, options, session);
    }
    let recipe = Recipe {
        choice: session.one_choice()?,
        target: options.targets.one()?,
        hasher: session.seeding.hasher(),
    };
    recipe.target.request(1)?;
    let keys = options.reading.file(&options.keys, options.reading.key_type.unwrap_or_default())?;
    let output = Held::new(&options.output, &terminal::say)?;
    let filter = match options.capacity {
        Some(capacity) => recipe.streamed(&keys, capacity, &say_read)?,
        None => recipe.fitted(&keys, &say_read)?,
    };
    output.replace(&filter)?;
    say_written(&options.output, &filter);

    let abilities = recipe.choice.entry.abilities();
    if options.capacity.is_none() && !recipe.choice.is_size_fixed() && !abilities.grow {
        let remedy = if abilities.insert {
            "to add keys later, build with --capacity"
        } else {
            "this variant takes no inserts"
        };
        terminal::say(&format!("It is sized to these keys and leaves no room for more; {remedy}."));
    }
    Ok(())
}
