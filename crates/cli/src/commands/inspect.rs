//! `inspect`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use bloomlab::catalog::{Entry, Target};
use bloomlab::number::parse_rate;
use bloomlab::range::RangeSet;
use bloomlab::text;
use bloomlab::{HashKind, KeyType, Label, Summary};
use clap::Args;
use serde::Serialize;

use crate::flags::{Format, Origin};
use crate::input::{Loader, Native, Remembered};
use crate::{table_filters, terminal};

#[derive(Args)]
pub struct Options {
    /// The filter file, or a Parquet file; - is standard input
    filter: PathBuf,
    /// The form of standard output
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
    /// For a Parquet file or with --from, the rate that the filters should have [default: 1%]
    #[arg(long, value_name = "P", value_parser = parse_rate)]
    fpr: Option<f64>,
    /// For a Parquet file, show only this column
    #[arg(long, value_name = "NAME")]
    parquet_column: Option<String>,
    #[command(flatten)]
    remembered: Remembered,
    #[command(flatten)]
    origin: Origin,
}

/// What any filter can tell.
#[derive(Serialize)]
struct ForeignFacts<'a> {
    design: &'a str,
    bits: u64,
    estimated_keys: Option<u64>,
    implied_fpr: f64,
    /// For another system's: `keeps` or `misses`, and the setting that would keep the rate.
    verdict: &'static str,
    mend: String,
}

#[derive(Serialize)]
struct Facts<'a> {
    variant: &'static str,
    design: &'a str,
    bits: u64,
    file_bytes: u64,
    fill: f64,
    /// Empty if the filter is too full to tell.
    estimated_keys: Option<u64>,
    capacity: Option<u64>,
    promised_fpr: Option<f64>,
    implied_fpr: f64,
    key_type: String,
    hash: &'static str,
    /// Empty if it is a secret.
    seed: Option<u64>,
    abilities: String,
    format_version: u16,
}

pub fn run(options: &Options, entries: &[Entry]) -> Result<()> {
    let (column, fpr) =
        (options.parquet_column.as_deref(), options.fpr.unwrap_or(Target::DEFAULT_FPR));
    let implies_table = column.is_some() || options.fpr.is_some() && options.origin.from.is_none();
    if options.origin.is_table(&options.filter, implies_table)? {
        return table_filters::inspect(&options.filter, column, fpr, options.format)
            .with_context(|| text::path(&options.filter));
    }
    let loaded =
        Loader::new(entries, &options.remembered, Some(&options.origin)).load(&options.filter)?;
    let Summary { design, bits, estimated_keys, implied_fpr } = loaded.filter.summary();
    let estimated_keys = estimated_keys.is_finite().then(|| estimated_keys.round() as u64);
    let mend = loaded.foreign().and_then(|filter| filter.mend(fpr)).map(|mend| match mend {
        Ok(setting) => setting.text,
        Err(cause) => {
            let system = design.split(':').next().unwrap_or_default();
            format!("{cause}; ask experiments pick --for {system} --n KEYS")
        }
    });
    let verdict = if mend.is_some() { "misses" } else { "keeps" };
    let mend = mend.unwrap_or_default();
    let common = ForeignFacts { design: &design, bits, estimated_keys, implied_fpr, verdict, mend };
    let proviso = loaded.ours().map_or(", if its hashing were ideal", |_| "");
    let mut lines = vec![
        ("design", design.clone()),
        ("size", format!("{} in memory", text::bytes(bits as f64 / 8.0))),
        ("estimated keys", estimated_keys.map_or("too many to tell".into(), text::count)),
        ("implied rate", text::rate(implied_fpr) + proviso),
    ];
    let listing = |lines: &[(&str, String)]| {
        lines.iter().map(|(name, value)| format!("{name:16}{value}\n")).collect()
    };
    let Some((variant, label)) = loaded.ours() else {
        let nearly = if common.mend.is_empty() && implied_fpr > fpr {
            ", to within how such filters vary"
        } else {
            ""
        };
        lines
            .push(("verdict", format!("it {verdict} a rate of {}{nearly}", text::round_rate(fpr))));
        lines.extend((!common.mend.is_empty()).then(|| ("to mend it", common.mend.clone())));
        return terminal::print_rows(&[common], options.format, || listing(&lines));
    };
    let (native, ranges) = (loaded.native(), loaded.ranges());
    let on_disk = std::fs::metadata(&options.filter).ok().filter(|file| file.is_file());
    let saved_bytes = || native.map(Native::saved_bytes).or(ranges.map(RangeSet::saved_bytes));
    let file_bytes = on_disk.map(|file| file.len()).or_else(saved_bytes).unwrap_or_default();
    let Label { hasher, key_type, promise, .. } = *label;
    let facts = Facts {
        variant,
        design: &design,
        bits,
        file_bytes,
        fill: native.map(Native::fill).or(ranges.map(RangeSet::fill)).unwrap_or_default(),
        estimated_keys,
        capacity: promise.map(|promise| promise.capacity),
        promised_fpr: promise.map(|promise| promise.fpr),
        implied_fpr,
        key_type: key_type.to_string(),
        hash: hasher.kind().name(),
        seed: hasher.seed().try_into().ok().filter(|_| hasher.kind() != HashKind::SipHash),
        abilities: loaded.filter.abilities().to_string(),
        format_version: loaded.version,
    };
    let promised = promise.map_or("nothing".into(), |it| {
        format!("{} with {}", text::rate(it.fpr), text::counted(it.capacity, "key"))
    });
    lines.extend(ranges.map(|filter| ("for ranges of", longest_range(filter))));
    lines.extend([
        ("promised rate", promised),
        ("fill", format!("{:.1}%", 100.0 * facts.fill)),
        ("keys", format!("{}, hashed by {:?}", facts.key_type, hasher)),
        (
            "abilities",
            if facts.abilities.is_empty() { "static".into() } else { facts.abilities.clone() },
        ),
        ("file", format!("{}, in format {}", text::bytes(file_bytes as f64), loaded.version)),
    ]);
    terminal::print_rows(&[facts], options.format, || listing(&lines))
}

pub fn longest_range(filter: &RangeSet) -> String {
    let length = filter.design().length();
    let longest = match filter.label().key_type {
        KeyType::Timestamp => {
            humantime::format_duration(Duration::from_nanos(length - 1)).to_string()
        }
        KeyType::Date => text::counted(length, "day"),
        _ => text::counted(length, "value"),
    };
    format!("up to {longest}{}", if filter.is_exact() { ", and any others exactly" } else { "" })
}
