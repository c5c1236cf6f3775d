//! `filter add` and `filter remove`.

use std::path::PathBuf;

use anyhow::Result;
use bloomlab::Labelled;
use bloomlab::catalog::Entry;
use clap::Args;

use super::{entry_of, keys_for, say_read, say_written};
use crate::cli::options::Reading;
use crate::cli::{Session, terminal};
use crate::files::{self, Held};
use crate::input::{KeyFile, Tally};

#[derive(Args)]
pub struct Options {
    /// The filter file to change
    filter: PathBuf,
    /// A file with one key on each line; - is standard input
    keys: PathBuf,
    #[command(flatten)]
    reading: Reading,
}

pub fn add(options: &Options, session: &Session) -> Result<()> {
    change(options, session, |filter, entry, keys| {
        let earlier_fpr = filter.filter.implied_fpr();
        let tally = files::add(filter, keys)?;
        files::ensure_kept(filter, entry, earlier_fpr).map(|()| tally)
    })
}

pub fn remove(options: &Options, session: &Session) -> Result<()> {
    change(options, session, |filter, _, keys| files::remove(filter, keys))
}

fn change(
    options: &Options,
    session: &Session,
    apply: impl FnOnce(&mut Labelled, &Entry, &KeyFile) -> Result<Tally>,
) -> Result<()> {
    let held = Held::new(&options.filter, &terminal::say)?;
    let mut filter = held.load()?;
    let (entry, keys) =
        (entry_of(&filter, session)?, keys_for(&filter, &options.keys, &options.reading)?);
    let tally = apply(&mut filter, entry, &keys)?;
    say_read(&keys.describe(&tally, None));
    held.replace(&filter)?;
    say_written(&options.filter, &filter);
    Ok(())
}
