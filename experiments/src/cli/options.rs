//! Flags that several commands share, and how their values are read.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use bloomlab::Spec;
use bloomlab::number::parse_rate;
pub use bloomlab_cli::flags::{Format, Reading, count_or_time, up_to};
use bloomlab_cli::flags::{Hashing, above_zero};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};

use super::ranges::{self, Spacing, Values};
use crate::measure::{Contender, Target};
use crate::report::chart::Export;

const MOST_REQUESTS: usize = 1_000;

#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// A variant, with any parameters to fix, as in standard:k=7 or standard:k=1..12; may be repeated [default: all]
    #[arg(long, global = true, value_name = "SPEC")]
    pub variant: Vec<Spec>,
    #[command(flatten)]
    pub hashing: Hashing,
    /// Threads for trials; timings always take one [default: all cores]
    #[arg(long, global = true, value_parser = up_to(1024))]
    pub threads: Option<u64>,
    /// The folder for CSVs, charts and report.html [default: out]
    #[arg(long, global = true, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Other forms to save each chart in, beside SVG, as in png,pdf
    #[arg(long, global = true, value_name = "LIST", value_enum, value_delimiter = ',')]
    pub chart_format: Vec<Export>,
    /// The form of standard output
    #[arg(long, global = true, value_parser = format_parser(), default_value = "table")]
    pub format: Format,
}

fn format_parser() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(["table", "csv", "json", "markdown", "latex"])
        .try_map(|name| Format::from_str(&name, false))
}

/// Other programs to run as variants.
#[derive(Args)]
pub struct Contenders {
    /// Run another program as a variant, as in 'mine=python3 mine.py'; may be repeated
    #[arg(long, value_name = "NAME=COMMAND")]
    contender: Vec<String>,
    /// Seconds that a contender may take for one filter [default: 10, and 40 for each million keys and queries]
    #[arg(long, value_name = "SECONDS", value_parser = up_to(1_000_000), requires = "contender")]
    timeout: Option<u64>,
}

impl Contenders {
    pub fn list(&self) -> Result<Vec<Contender>> {
        let timeout = self.timeout.map(std::time::Duration::from_secs);
        self.contender.iter().map(|text| Contender::program(text, timeout)).collect()
    }
}

/// The rates or sizes to aim for.
#[derive(Args)]
pub struct Targets {
    /// The false-positive rate, as in 0.01, 1% or 1e-6; may be a list, or a range like 1e-6..1e-1 [default: 1%]
    #[arg(long, value_name = "P", value_delimiter = ',', value_parser = ranges::of(Spacing::Multiples, parse_rate), allow_negative_numbers = true)]
    fpr: Vec<Values<f64>>,
    /// Memory for each key, in place of a rate, as in 9.6, 8,12 or 4..16
    #[arg(long, value_name = "B", value_delimiter = ',', value_parser = ranges::of(Spacing::Ones, above_zero), allow_negative_numbers = true, conflicts_with = "fpr")]
    bits_per_key: Vec<Values<f64>>,
}

impl Targets {
    pub fn list(&self) -> Vec<Target> {
        let rates = ranges::flatten(&self.fpr).into_iter().map(Target::Fpr);
        let stated = distinct(
            rates.chain(ranges::flatten(&self.bits_per_key).into_iter().map(Target::BitsPerKey)),
        );
        if stated.is_empty() { vec![Target::Unstated] } else { stated }
    }

    /// Every number of keys with every target, each checked to be possible for some filter.
    pub fn with_each(&self, keys: &[u64]) -> Result<Vec<(u64, Target)>> {
        ensure!(
            keys.len() * self.list().len() <= MOST_REQUESTS,
            "that is over {MOST_REQUESTS} requests; shorten the ranges"
        );
        let pairs = distinct(
            keys.iter().flat_map(|&keys| self.list().into_iter().map(move |target| (keys, target))),
        );
        pairs.iter().try_for_each(|&(keys, target)| target.request(keys).map(drop))?;
        Ok(pairs)
    }
}

/// Reads a number of keys, or a range of them.
pub fn key_counts() -> impl Fn(&str) -> Result<Values<u64>> + Clone {
    ranges::of(Spacing::Multiples, up_to(u64::MAX))
}

pub fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    items.into_iter().fold(Vec::new(), |mut kept, item| {
        if !kept.contains(&item) {
            kept.push(item);
        }
        kept
    })
}

/// The levels of an LSM tree.
#[derive(Args)]
#[command(next_help_heading = "Trees")]
pub struct Levels {
    /// The levels of an LSM tree, which share the keys and the memory
    #[arg(long, value_name = "L", value_parser = up_to(u64::MAX))]
    levels: Option<u64>,
    /// How many times as large each level is as the one above [default: 10]
    #[arg(long, value_name = "T", value_parser = bloomlab_cli::flags::above_zero, requires = "levels", allow_negative_numbers = true)]
    size_ratio: Option<f64>,
    /// Or the keys of each level, from the top, as in 10k,0,1M,9M
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = level_keys, conflicts_with_all = ["n", "keys", "levels"])]
    level_keys: Vec<u64>,
}

fn level_keys(text: &str) -> Result<u64> {
    if text.trim() == "0" { Ok(0) } else { up_to(u64::MAX)(text) }
}

impl Levels {
    pub fn shape(&self) -> bloomlab_advisor::Shape {
        let Self { levels, size_ratio, ref level_keys } = *self;
        bloomlab_advisor::Shape { levels, size_ratio, level_keys: level_keys.clone() }
    }
}
