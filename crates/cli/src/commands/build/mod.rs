//! `build`.

mod exact;
mod foreign;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use bloomlab::catalog::{Entry, Target};
use bloomlab::number::parse_rate;
use bloomlab::ribbon::ExactDesign;
use bloomlab::{Ability, Clock, Design, KeyType, RangeRecipe, Recipe, Spec, Window, text};
use bloomlab_keys::KeyFile;
use clap::Args;

use super::change::insert_all;
use crate::flags::{Destination, Hashing, Reading, above_zero, count_or_time, one_choice, up_to};
use crate::input::Native;
use crate::output::Output;
use crate::{machine, reading, terminal};

#[derive(Args)]
pub struct Options {
    /// Files or folders of keys: lines, CSV, JSON lines or Parquet; - is standard input
    #[arg(required = true)]
    keys: Vec<PathBuf>,
    /// The filter file to write; - is standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The variant, with any parameters to fix, as in cuckoo or standard:k=7 [default: standard]
    #[arg(long, value_name = "SPEC")]
    variant: Vec<Spec>,
    /// The false-positive rate, as in 0.01, 1% or 1e-6 [default: 1%]
    #[arg(long, value_name = "P", value_parser = parse_rate, allow_negative_numbers = true)]
    fpr: Option<f64>,
    /// Memory for each key, as in 10 or 9.6, in place of a promised rate
    #[arg(long, value_name = "B", value_parser = above_zero, allow_negative_numbers = true, conflicts_with = "fpr")]
    bits_per_key: Option<f64>,
    /// Leave room for this many keys, or in a window keep the last so many, and stream them in [default: these keys, with no room]
    #[arg(long, value_name = "N", value_parser = up_to(u64::MAX))]
    capacity: Option<u64>,
    /// Build a range filter, which keeps the rate for ranges of up to so many integers, or of a time such as 1h
    #[arg(long, value_name = "L", value_parser = count_or_time, conflicts_with_all = ["variant", "capacity", "system", "exclude", "queries", "weight_column"])]
    ranges: Option<Window>,
    /// Files of keys that must never pass, read as the others are; this builds a ribbon-exact filter
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with_all = ["bits_per_key", "capacity", "system"])]
    exclude: Vec<PathBuf>,
    /// Logs of lookups, whose keys must never pass unless they are members; this builds a ribbon-exact filter
    #[arg(long, value_name = "LOG", num_args = 1.., conflicts_with_all = ["bits_per_key", "capacity", "system", "exclude"])]
    queries: Vec<PathBuf>,
    /// With --exclude, take the least size: a key in neither list may then pass half the time
    #[arg(long, requires = "exclude", conflicts_with = "fpr")]
    closed: bool,
    #[command(flatten)]
    hashing: Hashing,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    destination: Destination,
}

pub fn run(options: &Options, entries: &[Entry]) -> Result<()> {
    let is_keys = |keys| same_file::is_same_file(keys, &options.output).unwrap_or(false);
    ensure!(
        !options.keys.iter().chain(&options.exclude).chain(&options.queries).any(is_keys),
        "the output is the key file; name another"
    );
    match options.destination.system {
        Some(system) => foreign::build(options, system),
        None if let Some(length) = options.ranges => build_ranges(options, length),
        None if !options.exclude.is_empty() || !options.queries.is_empty() => {
            build_exact(options, entries)
        }
        None => build_native(options, entries),
    }
}

impl Options {
    fn target(&self) -> Target {
        let stated = self.fpr.map(Target::Fpr).or(self.bits_per_key.map(Target::BitsPerKey));
        stated.unwrap_or(Target::Unstated)
    }

    fn recipe(&self, variant: &[Spec], entries: &[Entry]) -> Result<Recipe> {
        Ok(Recipe {
            choice: one_choice(variant, entries)?,
            target: self.target(),
            hasher: self.hashing.hasher()?,
            key_type: None,
        })
    }

    fn files(&self, counted: bool) -> Result<Vec<KeyFile>> {
        let mut files = self.reading.new_files(&self.keys, KeyType::Text)?;
        files.iter_mut().for_each(|file| file.format.counted = counted);
        Ok(files)
    }
}

fn build_ranges(options: &Options, length: Window) -> Result<()> {
    let recipe = RangeRecipe {
        length: length.into(),
        target: options.target(),
        hasher: options.hashing.hasher()?,
    };
    let files = options.reading.range_files(&options.keys, recipe.length)?;
    let (output, filter) =
        (Output::new(&options.output, None)?, super::ranges::build(recipe, &files)?);
    output.write(&filter)?;
    terminal::say(&match filter.is_exact() {
        true => {
            "It holds the keys exactly, which takes no more room, so they can be read back from it."
                .into()
        }
        false => format!("That rate is for ranges of {}.", super::inspect::longest_range(&filter)),
    });
    Ok(())
}

fn build_exact(options: &Options, entries: &[Entry]) -> Result<()> {
    let usual = [Spec::new(ExactDesign::NAME)];
    let variant = if options.variant.is_empty() { &usual } else { &options.variant[..] };
    let mut recipe = options.recipe(variant, entries)?;
    let files = options.reading.new_files(
        &[&options.keys[..], &options.exclude, &options.queries].concat(),
        KeyType::Text,
    )?;
    let (members, excluded) =
        files.split_at(Reading::files(&options.keys, &files[0].format)?.len());
    recipe.key_type = Some(files[0].format.key_type);
    let (output, is_log) = (Output::new(&options.output, None)?, !options.queries.is_empty());
    output.write(&exact::build(&recipe, options.closed, members, excluded, is_log)?)?;
    let denied = if is_log { "miss in the log" } else { "excluded key" };
    terminal::say(&format!("It denies every {denied}; that rate is for keys in neither list."));
    Ok(())
}

fn build_native(options: &Options, entries: &[Entry]) -> Result<()> {
    let mut recipe = options.recipe(&options.variant, entries)?;
    recipe.target.request(1)?;
    let abilities = recipe.choice.entry.abilities();
    let has = |ability| abilities.has(ability);
    let (files, output) =
        (options.files(has(Ability::Count))?, Output::new(&options.output, None)?);
    recipe.key_type = Some(files[0].format.key_type);
    let ensure_memory = |capacity| {
        machine::ensure_memory(
            recipe.choice.design(capacity, recipe.target)?.bits(capacity) / 8,
            "the filter",
        )
    };

    if let Some(capacity) = options.capacity {
        let name = recipe.choice.entry.name();
        ensure!(
            has(Ability::Insert),
            "a {name} filter takes no inserts, so it has no use for room; leave out --capacity"
        );
        ensure_memory(capacity)?;
        let mut filter: Native = recipe.empty(capacity)?.following(Clock::system());
        insert_all(&mut filter, &files)?;
        return output.write(&filter);
    }
    let mut gathered = recipe.gather();
    reading::gather(&files, &mut gathered, |_| (), &|read| terminal::say(&format!("Read {read}")))?;
    ensure_memory(recipe.capacity_for(&mut gathered))?;
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let mut filter: Native = recipe.par_build(gathered, threads)?.following(Clock::system());
    output.write(filter.now())?;
    if let Some(last) = filter.capacity().filter(|_| has(Ability::Expire)) {
        terminal::say(&format!(
            "It holds the last {}; --capacity sets how many.",
            text::counted(last, "insert")
        ));
    } else if !recipe.choice.is_size_fixed() && !has(Ability::Grow) {
        let remedy = if has(Ability::Insert) {
            "to add keys later, build with --capacity"
        } else {
            "this variant takes no inserts"
        };
        terminal::say(&format!("It is sized to these keys and leaves no room for more; {remedy}."));
    }
    Ok(())
}
