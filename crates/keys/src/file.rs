//! A key file.

use std::path::{Path, PathBuf};

use bloomlab::text;
use walkdir::{DirEntry, WalkDir};

use crate::format::extensions;
use crate::{Container, Error, Fault, KeyFormat, Tally};

/// A key file, or standard input if the path is `-`.
#[derive(Clone, Debug)]
pub struct KeyFile {
    /// Where it is. A name that ends in `.gz` or `.zst` is decompressed.
    pub path: PathBuf,
    /// How to read it.
    pub format: KeyFormat,
}

impl KeyFile {
    /// Whether it is standard input.
    pub fn is_stdin(&self) -> bool {
        self.path == Path::new("-")
    }

    /// What to call it in a message.
    pub fn name(&self) -> String {
        if self.is_stdin() { "standard input".into() } else { text::path(&self.path) }
    }

    /// What it is read as.
    pub fn container(&self) -> Container {
        match self.format.container.or(Container::named_by(&self.path)) {
            Some(Container::Parquet) => Container::Parquet,
            _ if self.format.whole_line => Container::Lines,
            None | Some(Container::Lines) if self.format.column.is_some() => Container::Csv,
            container => container.unwrap_or(Container::Lines),
        }
    }

    /// The delimiter of its table, if the header shows none.
    pub fn usual_delimiter(&self) -> u8 {
        let named = if extensions(&self.path).0 == "tsv" { b'\t' } else { b',' };
        self.format.usual_delimiter.unwrap_or(named)
    }

    /// Itself, or if it is a folder, the data files at any depth within it, in order of name. A name that
    /// starts with `_` or `.` is passed over, as Spark's `_SUCCESS` must be.
    pub fn parts(&self) -> Result<Vec<Self>, Error> {
        if self.is_stdin() || !self.path.is_dir() {
            return Ok(vec![self.clone()]);
        }
        let is_data = |entry: &DirEntry| {
            entry.depth() == 0 || !matches!(entry.file_name().as_encoded_bytes(), [b'_' | b'.', ..])
        };
        let mut parts: Vec<Self> = Vec::new();
        for entry in WalkDir::new(&self.path)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(is_data)
        {
            let entry = entry.map_err(|error| self.error(Fault::Unopened(error.into())))?;
            if entry.file_type().is_dir() {
                continue;
            }
            let folders = entry.path().ancestors().skip(1).take(entry.depth() - 1);
            let partitions =
                folders.filter_map(|it| Some(it.file_name()?.to_str()?.split_once('=')?.0.into()));
            let format = KeyFormat { partitions: partitions.collect(), ..self.format.clone() };
            let part = Self { path: entry.into_path(), format };
            let kind = |file: &Self| self.format.container.or(Container::named_by(&file.path));
            if let Some(first) = parts.first().filter(|&first| kind(first) != kind(&part)) {
                return Err(
                    self.error(Fault::MixedFolder(text::list(&[first.name(), part.name()])))
                );
            }
            parts.push(part);
        }
        if parts.is_empty() { Err(self.error(Fault::EmptyFolder)) } else { Ok(parts) }
    }

    /// What was read. It holds no key, so it may go in a log or a report.
    pub fn describe(&self, tally: &Tally, distinct: Option<u64>) -> String {
        let keys = distinct
            .map_or(text::counted(tally.keys, "key"), |it| text::counted(it, "distinct key"));
        let mut said =
            format!("{}: {}, {keys}", self.name(), text::counted(tally.lines, self.record_noun()));
        if tally.header_line > 1 {
            said += &format!(", under a header on line {}", tally.header_line);
        }
        let keyless = match self.container() {
            Container::Csv if self.format.null.is_none() => "empty cell",
            _ if self.format.skips_empty_strings => "null, empty or missing value",
            _ => "null or missing value",
        };
        for (count, noun, remark) in [
            (tally.empty_cells, keyless, "skipped"),
            (tally.repeated_headers, "repeat", "of the header skipped"),
            (tally.short_rows, "row", "with fewer cells than the header"),
            (tally.spaced_keys, "key", "with a space at one end, which is part of the key"),
        ] {
            if count > 0 {
                said += &format!(", {} {remark}", text::counted(count, noun));
            }
        }
        said
    }

    /// An error of the whole file.
    pub fn error(&self, fault: Fault) -> Error {
        let fault = match fault {
            Fault::NoSuchColumn { name, .. } | Fault::NoHeader { name, .. }
                if self.format.partitions.contains(&name) =>
            {
                Fault::Partition(name)
            }
            fault => fault,
        };
        Error { file: self.name(), place: None, fault, excerpt: None }
    }

    /// Whether it is a plain file, and not a pipe.
    pub fn can_be_read_again(&self) -> bool {
        !self.is_stdin() && self.path.is_file()
    }

    /// What its records are called.
    pub fn record_noun(&self) -> &'static str {
        if self.container() == Container::Parquet { "row" } else { "line" }
    }
}
