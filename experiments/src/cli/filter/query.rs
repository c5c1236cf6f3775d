//! `filter query`.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Args;

use super::foreign::Origin;
use super::{entry_of, keys_for, say_read};
use crate::cli::options::{Format, Reading};
use crate::cli::{Session, terminal};
use crate::files::foreign::{self, Spelling};
use crate::files::{self, Listing};

#[derive(Args)]
pub struct Options {
    /// The filter file
    filter: PathBuf,
    /// A file with one key on each line; - is standard input
    #[arg(default_value = "-")]
    keys: PathBuf,
    /// Select the keys that are certainly absent
    #[arg(long)]
    absent: bool,
    /// Print only how many keys were selected
    #[arg(long)]
    count: bool,
    /// Print every key after its estimated count and a tab
    #[arg(long, conflicts_with_all = ["absent", "count"])]
    frequency: bool,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    origin: Origin,
}

pub fn run(options: &Options, session: &Session) -> Result<ExitCode> {
    ensure!(
        options.count || session.common.format == Format::Table,
        "filter query prints plain lines; leave out --format"
    );
    let (reading, present, out) = (&options.reading, !options.absent, io::stdout().lock());
    let listing = match (options.frequency, options.count) {
        (true, _) => Listing::Frequencies,
        (_, true) => Listing::Count { present },
        _ => Listing::Keys { present },
    };
    let ((selected, tally), keys) = if let Some(system) = options.origin.from {
        let filter = options.origin.load(system, &options.filter, session)?;
        let keys = reading.file(&options.keys, reading.key_type.unwrap_or_default())?;
        (
            foreign::query(&*filter, &keys, Spelling::new(system, reading.key_type), listing, out)?,
            keys,
        )
    } else {
        let filter = files::load(&options.filter)?;
        entry_of(&filter, session)?;
        let keys = keys_for(&filter, &options.keys, reading)?;
        (files::query(&filter, &keys, listing, out)?, keys)
    };
    if options.count {
        terminal::print(format!("{selected}\n").as_bytes())?;
    }
    say_read(&keys.describe(&tally, None));
    Ok(if selected > 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
