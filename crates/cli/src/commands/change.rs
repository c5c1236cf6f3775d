//! `add` and `remove`. Each takes full effect or none, since the file is written only at the end.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use bloomlab::catalog::Entry;
use bloomlab::text;
use bloomlab::{Ability, Batched, Error, Refused};
use bloomlab_keys::{Batch, KeyFile};
use clap::Args;

use crate::flags::Reading;
use crate::input::{Loader, Remembered, is_standard_stream};
use crate::output::Output;
use crate::reading::Pass;
use crate::{reading, terminal};

#[derive(Args)]
pub struct Options {
    /// The filter file to change
    filter: PathBuf,
    /// Files or folders of keys: lines, CSV, JSON lines or Parquet; - is standard input
    #[arg(required = true)]
    keys: Vec<PathBuf>,
    #[command(flatten)]
    remembered: Remembered,
    #[command(flatten)]
    reading: Reading,
}

pub fn add(options: &Options, entries: &[Entry]) -> Result<()> {
    change(options, entries, Ability::Insert, insert_all)
}

pub fn remove(options: &Options, entries: &[Entry]) -> Result<()> {
    change(options, entries, Ability::Remove, remove_all)
}

fn change(
    options: &Options,
    entries: &[Entry],
    ability: Ability,
    apply: impl FnOnce(&mut dyn Batched, &[KeyFile]) -> Result<()>,
) -> Result<()> {
    let both_piped =
        is_standard_stream(&options.filter) && options.keys.iter().any(|it| is_standard_stream(it));
    ensure!(!both_piped, "standard input can be read only once");
    let output = Output::replacing_input(&options.filter)?;
    let mut loaded = Loader::new(entries, &options.remembered, None).load(&options.filter)?;
    loaded.require(ability)?;
    let mut files = loaded.key_files(&options.keys, &options.reading)?;
    // Whatever an old filter's first keys were read by, none of these is left out.
    files.iter_mut().for_each(|file| file.format.skips_empty_strings &= ability != Ability::Insert);
    apply(&mut *loaded.filter, &files)?;
    output.write(&*loaded.filter)
}

/// Inserts each line's key.
pub fn insert_all(filter: &mut dyn Batched, files: &[KeyFile]) -> Result<()> {
    let pass = Pass { hasher: filter.hasher(), ..Pass::default() };
    let insert = |file: &KeyFile, batch: &Batch, ()| {
        let Err(Refused { accepted, cause }) = filter.insert_list(batch.keys()) else {
            return Ok(());
        };
        let place = match cause {
            Error::Overfull(_) if accepted > 0 => format!(
                "{}: by {} {}",
                file.name(),
                file.record_noun(),
                batch.line_of(accepted - 1)
            ),
            _ => reading::place(file, batch, accepted),
        };
        Err(cause).context(place)
    };
    pass.over_all(files, |_| (), insert).map(drop)
}

fn remove_all(filter: &mut dyn Batched, files: &[KeyFile]) -> Result<()> {
    let (mut absent, mut first) = (0, None);
    let pass = Pass { hasher: filter.hasher(), ..Pass::default() };
    let keys = pass.over_all(
        files,
        |_| (),
        |file, batch, ()| {
            let found = filter.remove_list(batch.keys())?;
            absent += found.iter().filter(|&&found| !found).count() as u64;
            if let (None, Some(index)) = (&first, found.iter().position(|&found| !found)) {
                let place =
                    format!("{} {} of {}", file.record_noun(), batch.line_of(index), file.name());
                first = Some((place, batch.quoted_key(index)));
            }
            Ok(())
        },
    )?;
    let Some((place, key)) = first else { return Ok(()) };
    terminal::confide(&format!("The first key to test absent is {key}"));
    bail!(
        "nothing was removed, because {} of {} tested absent, first on {place}. The list has keys that were never added, or has one \
         more often than it was added, and any such key that tests present would evict a member. List only added keys",
        text::count(absent),
        text::counted(keys, "key"),
    )
}
