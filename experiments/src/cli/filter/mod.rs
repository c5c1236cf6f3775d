//! `filter`.

mod build;
mod change;
mod foreign;
mod inspect;
mod merge;
mod query;

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use bloomlab::catalog::{self, Entry};
use bloomlab::{KeyHasher, Labelled};
use clap::Subcommand;

use super::options::{Format, Reading};
use super::{Session, terminal};
use crate::input::KeyFile;
use crate::text;

#[derive(Subcommand)]
pub enum Command {
    /// Build a filter file from keys: a standard filter at 1%, unless told otherwise
    Build(build::Options),
    /// Insert each line's key; if the filter has no room for them all, nothing changes
    Add(change::Options),
    /// Remove one copy of each line's key; if any tests absent, nothing changes
    ///
    /// List only keys that were added. One that never was, but tests present, cannot be detected,
    /// and removing it can make a member test absent.
    Remove(change::Options),
    /// Print the keys that may be present, like grep; exits 1 if there are none
    Query(query::Options),
    /// Combine filters of one design, hash and seed
    Merge(merge::Options),
    /// Show a filter's design, size, fill, keys and rate
    Inspect(inspect::Options),
}

pub fn run(command: &Command, session: &Session) -> Result<ExitCode> {
    // Someone may take the flag for the form of the key file, which would then be misread.
    ensure!(
        matches!(command, Command::Query(_) | Command::Inspect(_))
            || session.common.format == Format::Table,
        "this command prints no table; leave out --format. To read keys from a table, use --column"
    );
    match command {
        Command::Build(options) => build::run(options, session)?,
        Command::Add(options) => change::add(options, session)?,
        Command::Remove(options) => change::remove(options, session)?,
        Command::Query(options) => return query::run(options, session),
        Command::Merge(options) => merge::run(options, session)?,
        Command::Inspect(options) => inspect::run(options, session)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// A saved filter's variant. The file's own settings rule, so flags that contradict it are errors.
fn entry_of<'a>(filter: &Labelled, session: &'a Session) -> Result<&'a Entry> {
    let (saved, common, variant) =
        (filter.label.hasher, &session.common, filter.filter.entry_name());
    let asked = KeyHasher::new(
        common.hash.unwrap_or(saved.kind()),
        common.seed.map_or(saved.seed(), u128::from),
    );
    ensure!(
        asked == saved,
        "the filter was built with {saved:?}, which it remembers; leave out --hash and --seed"
    );
    ensure!(
        common.variant.iter().all(|spec| spec.variant() == variant),
        "the filter is {variant}, which it remembers; leave out --variant"
    );
    Ok(catalog::find_among(&session.entries, variant)?)
}

/// A key file, read as the type of key that the filter holds.
fn keys_for(filter: &Labelled, path: &Path, reading: &Reading) -> Result<KeyFile> {
    let saved = filter.label.key_type;
    let key_type = reading.key_type.unwrap_or(saved);
    ensure!(
        key_type.same_kind(saved),
        "the filter holds {} keys, and would deny them all as {}; leave out --key-type",
        saved.name(),
        key_type.name()
    );
    reading.file(path, key_type)
}

fn say_read(description: &str) {
    terminal::say(&format!("Read {description}"));
}

fn say_written(path: &Path, filter: &Labelled) {
    let design =
        filter.filter.as_contents().map(|contents| contents.spec().to_string()).unwrap_or_default();
    let size = std::fs::metadata(path).map_or(0, |file| file.len());
    terminal::say(&format!(
        "Wrote {}: {design}, {}, with a rate of {}.",
        text::path(path),
        text::bytes(size as f64),
        text::rate(filter.filter.implied_fpr())
    ));
}
