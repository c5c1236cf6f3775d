//! A key file, and how it is written.

use std::io::Read;
use std::path::{Path, PathBuf};

use bloomlab_core::{KeyType, text};
use encoding_rs::Encoding;

use crate::parquet::ParquetFile;
use crate::{Column, Error, Fault, Reader, Tally, source};

/// What holds the keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Container {
    /// A key on each line.
    Lines,
    /// A table of text, with any delimiter.
    Csv,
    /// A JSON object on each line.
    Jsonl,
    /// A Parquet file.
    Parquet,
}

impl Container {
    /// Every one.
    pub const ALL: [Self; 4] = [Self::Lines, Self::Csv, Self::Jsonl, Self::Parquet];

    /// Its name, in lower case.
    pub fn name(self) -> &'static str {
        ["lines", "csv", "jsonl", "parquet"][self as usize]
    }

    /// The one that a file's name announces.
    pub fn named_by(path: &Path) -> Option<Self> {
        match &*extensions(path).0 {
            "csv" | "tsv" => Some(Self::Csv),
            "jsonl" | "ndjson" | "json" => Some(Self::Jsonl),
            "parquet" | "pq" => Some(Self::Parquet),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Compression {
    Gzip,
    Zstd,
}

/// A name's extension in lower case, and the compression that any after it announces.
pub(crate) fn extensions(path: &Path) -> (String, Option<Compression>) {
    let last = |path: &Path| path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let compression = match &*last(path) {
        "gz" => Compression::Gzip,
        "zst" | "zstd" => Compression::Zstd,
        _ => return (last(path), None),
    };
    (last(&path.with_extension("")), Some(compression))
}

/// How keys are written in a file.
#[derive(Clone, Debug, Default)]
pub struct KeyFormat {
    /// The type of the keys.
    pub key_type: KeyType,
    /// What holds them, if the file's name does not say.
    pub container: Option<Container>,
    /// The encoding of a file with no byte-order mark, if not UTF-8.
    pub encoding: Option<&'static Encoding>,
    /// The column of a table or the field of a JSON object, or else each line is a key.
    pub column: Option<Column>,
    /// Another, which says how many copies of each key there are. With no header it is a number from 1.
    pub weight: Option<String>,
    /// Each line is a key, even in a file that seems to be a table.
    pub whole_line: bool,
    /// Only LF ends a line, and an empty one is a key too.
    pub every_line: bool,
    /// What starts a line that is a comment. Empty says that there are none.
    pub comment: Option<String>,
    /// The keys will be counted, so a list that gives each one's count must not pass for plain keys.
    pub counted: bool,
    /// A byte-order mark is an error, as it is not known whether the filter's keys were read past it.
    pub mark_is_ambiguous: bool,
    /// The most threads to read with, or 0 for one a core.
    pub threads: usize,
}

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

    /// The type of key that its column's own type stands for, if it has one.
    pub fn own_key_type(&self) -> Result<Option<KeyType>, Error> {
        let typed = || {
            Ok(ParquetFile::of(self)?.key_column(self.format.column.as_ref())?.cells?.key_type())
        };
        (self.container() == Container::Parquet)
            .then(typed)
            .transpose()
            .map_err(|fault| self.error(fault))
    }

    /// Starts reading it, in constant memory.
    pub fn open(&self) -> Result<Reader, Error> {
        Reader::new(self).map_err(|fault| self.error(fault))
    }

    /// [`open`](Self::open), for a file of text whose bytes come from elsewhere than its path.
    pub fn read(&self, bytes: impl Read + Send + 'static) -> Result<Reader, Error> {
        let supply = match self.container() {
            Container::Parquet => Err(Fault::Unseekable),
            _ => source::supply(self, Box::new(bytes), None),
        };
        supply.and_then(|supply| Reader::supplied(self, supply)).map_err(|fault| self.error(fault))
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
        let is_table = self.container() == Container::Csv;
        for (count, noun, remark) in [
            (
                tally.empty_cells,
                if is_table { "empty cell" } else { "null, empty or missing value" },
                "skipped",
            ),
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
        Error { file: self.name(), place: None, fault, excerpt: None }
    }

    /// What its records are called.
    pub fn record_noun(&self) -> &'static str {
        if self.container() == Container::Parquet { "row" } else { "line" }
    }
}
