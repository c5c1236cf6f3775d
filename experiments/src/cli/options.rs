//! Flags that several commands share, and how their values are read.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use bloomlab::design::number::{parse_count, parse_rate};
use bloomlab::{HashKind, KeyType, Spec};
use clap::{Args, ValueEnum};
use encoding_rs::Encoding;

use crate::input::{Column, KeyFile, KeyFormat};
use crate::measure::Target;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Table,
    Csv,
    Json,
}

#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// A variant, with any parameters to fix, as in standard:k=7; may be repeated [default: all]
    #[arg(long, global = true, value_name = "SPEC")]
    pub variant: Vec<Spec>,
    /// The seed of the hash and of all random choices [default: 0]
    #[arg(long, global = true, value_parser = seed)]
    pub seed: Option<u64>,
    /// murmur3, xxh3, or siphash, which needs a secret --seed [default: murmur3]
    #[arg(long, global = true)]
    pub hash: Option<HashKind>,
    /// Threads for trials; timings always take one [default: all cores]
    #[arg(long, global = true, value_parser = up_to(1024))]
    pub threads: Option<u64>,
    /// The folder for CSVs, charts and report.html [default: out]
    #[arg(long, global = true, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// The form of standard output
    #[arg(long, global = true, value_enum, default_value = "table")]
    pub format: Format,
}

/// The rates or sizes to aim for.
#[derive(Args)]
pub struct Targets {
    /// The false-positive rate, as in 0.01, 1% or 1e-6; size, fpr and compare take a list [default: 1%]
    #[arg(long, value_name = "P", value_delimiter = ',', value_parser = parse_rate, allow_negative_numbers = true)]
    fpr: Vec<f64>,
    /// Memory for each key, in place of a rate, as in 10 or 9.6
    #[arg(long, value_name = "B", value_delimiter = ',', value_parser = above_zero, allow_negative_numbers = true, conflicts_with = "fpr")]
    bits_per_key: Vec<f64>,
}

impl Targets {
    pub fn list(&self) -> Vec<Target> {
        let rates = self.fpr.iter().map(|&fpr| Target::Fpr(fpr));
        let stated =
            distinct(rates.chain(self.bits_per_key.iter().map(|&bits| Target::BitsPerKey(bits))));
        if stated.is_empty() { vec![Target::Unstated] } else { stated }
    }

    /// The one target of a command that takes no list.
    pub fn one(&self) -> Result<Target> {
        let [target] = self.list()[..] else {
            bail!("this command takes one rate or size, not a list")
        };
        Ok(target)
    }

    /// Every number of keys with every target, each checked to be possible for some filter.
    pub fn with_each(&self, keys: &[u64]) -> Result<Vec<(u64, Target)>> {
        let pairs = distinct(
            keys.iter().flat_map(|&keys| self.list().into_iter().map(move |target| (keys, target))),
        );
        pairs.iter().try_for_each(|&(keys, target)| target.request(keys).map(drop))?;
        Ok(pairs)
    }
}

pub fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    items.into_iter().fold(Vec::new(), |mut kept, item| {
        if !kept.contains(&item) {
            kept.push(item);
        }
        kept
    })
}

/// How to read key files.
#[derive(Args)]
#[command(next_help_heading = "Key files")]
pub struct Reading {
    /// text, int, hex or bytes [default: text]
    #[arg(long, value_name = "TYPE")]
    pub key_type: Option<KeyType>,
    /// Take keys from this column of a table: a name in its header, or a number from 1 if it has none
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
    /// The table's delimiter: one character, or `tab` [default: found from the header]
    #[arg(long, value_name = "CHAR", value_parser = delimiter, requires = "column")]
    delimiter: Option<u8>,
    /// Take each line as a key, even in a .csv or .tsv file
    #[arg(long, conflicts_with = "column")]
    whole_line: bool,
    /// The encoding of a file with no byte-order mark, as in windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    encoding: Option<&'static Encoding>,
}

impl Reading {
    pub fn is_given(&self) -> bool {
        self.key_type.is_some()
            || self.column.is_some()
            || self.whole_line
            || self.encoding.is_some()
    }

    /// The flags that would find the same keys in the file again.
    pub fn flags(&self) -> Vec<String> {
        let flags = [
            self.column.as_ref().map(|column| format!("--column={column}")),
            self.delimiter.map(|byte| {
                format!(
                    "--delimiter={}",
                    if byte == b'\t' { "tab".into() } else { char::from(byte).to_string() }
                )
            }),
            self.whole_line.then(|| "--whole-line".into()),
            self.encoding.map(|encoding| format!("--encoding={}", encoding.name())),
        ];
        flags.into_iter().flatten().collect()
    }

    pub fn file(&self, path: &Path, key_type: KeyType) -> Result<KeyFile> {
        let column = self.column.as_ref().map(|name| {
            // No table has a thousand columns, but many have a year for a heading.
            match (name.parse::<usize>().ok().filter(|&number| number < 1000), self.delimiter) {
                (Some(0), _) => bail!("columns are numbered from 1"),
                (Some(number), Some(delimiter)) => Ok(Column::Numbered { place: number - 1, delimiter }),
                (Some(number), None) => bail!(
                    "--column {number} is for a table with no header, and needs --delimiter; if it has a header, give the column's name"
                ),
                (None, delimiter) => Ok(Column::Named { name: name.clone(), delimiter }),
            }
        });
        let format = KeyFormat {
            key_type,
            encoding: self.encoding,
            column: column.transpose()?,
            whole_line: self.whole_line,
        };
        Ok(KeyFile { path: path.into(), format })
    }
}

/// Reads a count from 1 to `most`.
pub fn up_to(most: u64) -> impl Fn(&str) -> Result<u64> + Clone {
    move |text| {
        ensure!(
            !(text.len() == 3
                && text.starts_with('0')
                && text.bytes().all(|it| it.is_ascii_digit())),
            "commas separate the numbers of a list; write a million as 1000000, 1e6 or 1M"
        );
        let count = parse_count(text)?;
        ensure!(count > 0, "it must be at least 1");
        ensure!(count <= most, "it must be at most {}", crate::text::count(most));
        Ok(count)
    }
}

fn above_zero(text: &str) -> Result<f64> {
    let value = text.trim().parse().ok().filter(|value: &f64| value.is_finite() && *value > 0.0);
    value.context("it must be a number above 0, such as 10 or 9.6")
}

/// A number above 0 followed by one of these units, in terms of the first.
fn quantity(text: &str, units: &[(&str, f64)]) -> Option<f64> {
    let text = text.trim().replace('_', "").to_lowercase();
    units.iter().find_map(|(unit, size)| Some(above_zero(text.strip_suffix(unit)?).ok()? * size))
}

pub fn memory_bytes(text: &str) -> Result<u64> {
    ensure!(
        !text.ends_with("Mb") && !text.ends_with("Gb"),
        "write MB or GB for bytes; a small b could mean bits"
    );
    let decimal = [
        ("", 1.0),
        ("b", 1.0),
        ("k", 1e3),
        ("kb", 1e3),
        ("m", 1e6),
        ("mb", 1e6),
        ("g", 1e9),
        ("gb", 1e9),
        ("t", 1e12),
        ("tb", 1e12),
        ("pb", 1e15),
    ];
    let binary = [("kib", 10), ("mib", 20), ("gib", 30), ("tib", 40)]
        .map(|(unit, power)| (unit, 2f64.powi(power)));
    let bytes = quantity(text, &[&decimal[..], &binary].concat())
        .filter(|bytes| (1.0..=1e17).contains(bytes));
    Ok(bytes.context("it must be a size from 1B to 100PB, such as 64MB or 64MiB")?.round() as u64)
}

pub fn duration_ns(text: &str) -> Result<f64> {
    let units = [("ns", 1.0), ("us", 1e3), ("µs", 1e3), ("μs", 1e3), ("ms", 1e6), ("s", 1e9)];
    quantity(text, &units)
        .filter(|time| time.is_finite())
        .context("it must be a time with its unit, such as 500ns, 100us or 5ms")
}

/// A rate that may also be none or all.
pub fn share(text: &str) -> Result<f64> {
    match text.trim() {
        "100%" => Ok(1.0),
        "0%" => Ok(0.0),
        number if let Ok(end @ (0.0 | 1.0)) = number.parse() => Ok(end),
        _ => Ok(parse_rate(text)?),
    }
}

fn seed(text: &str) -> Result<u64> {
    match text.strip_prefix("0x") {
        Some(digits) => {
            u64::from_str_radix(digits, 16).context("it must be at most 16 hexadecimal digits")
        }
        None => Ok(parse_count(text)?),
    }
}

fn delimiter(text: &str) -> Result<u8> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => bail!("it must be one ASCII character other than a quote, or `tab`"),
    }
}

fn encoding(label: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .context("try utf-8, utf-16le, windows-1252 or shift_jis")
}
