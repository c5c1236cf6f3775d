//! How keys are written in a file.

use std::path::Path;

use bloomlab::KeyType;
use encoding_rs::Encoding;

/// Past this many, the reading and the visits that cannot overlap set the pace.
const MOST_THREADS: usize = 8;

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

/// What sets a row's cells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delimiter {
    /// One byte, outside quotes.
    Byte(u8),
    /// Any run of spaces and tabs.
    Whitespace,
}

/// What stands round a cell that holds the delimiter or a line break.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Quote {
    /// Double quotes, unless a row would be as whole without them. That is then an error.
    #[default]
    Unstated,
    /// This byte.
    Byte(u8),
    /// Nothing: a quote is a character like any other.
    None,
}

/// The column that holds the keys.
#[derive(Clone, Debug)]
pub enum Column {
    /// Under this name: a Parquet column's, a JSON field's, or one in a header, which is looked for. The delimiter is found too, if not given.
    Named(String, Option<Delimiter>),
    /// At this place, from 0, in a table with no header.
    Numbered(usize, Delimiter),
    /// The same, where each cell from that one on is a key of its own.
    From(usize, Delimiter),
    /// The fields of one key, in order. All are named, or all numbered.
    Several(Vec<Column>),
}

impl Column {
    /// The column of each field of a key.
    pub fn fields(&self) -> &[Self] {
        if let Self::Several(fields) = self { fields } else { std::slice::from_ref(self) }
    }

    /// Its name or number, as a person would give it.
    pub fn name(&self) -> String {
        match self {
            Self::Named(name, _) => name.clone(),
            Self::Numbered(place, _) => (place + 1).to_string(),
            Self::From(place, _) => format!("{}..", place + 1),
            Self::Several(fields) => Vec::from_iter(fields.iter().map(Self::name)).join("\t"),
        }
    }
}

/// Which lines are keys, and what of each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LineKeys {
    /// LF, CRLF and CR all end a line, and an empty one is passed over.
    #[default]
    Usual,
    /// LF and CRLF end a line, and an empty one is a key too. A byte-order mark is no part of it.
    Every,
    /// A key is all the bytes up to each LF.
    Exact,
}

/// How keys are written in a file.
#[derive(Clone, Debug, Default)]
pub struct KeyFormat {
    /// The type of the keys. With several columns, it has a field for each.
    pub key_type: KeyType,
    /// Nobody stated that type for this file. A number like `7.0` is then refused as text, since it may
    /// as well be the id 7 in a column that has been through a data frame.
    pub type_is_assumed: bool,
    /// What holds them, if the file's name does not say.
    pub container: Option<Container>,
    /// The encoding of a file with no byte-order mark, if not UTF-8.
    pub encoding: Option<&'static Encoding>,
    /// The column of a table or the field of a JSON object, or else each line is a key.
    pub column: Option<Column>,
    /// Another, which says how many copies of each key there are. With no header it is a number from 1.
    pub weight: Option<String>,
    /// The delimiter of a table whose header shows none, if the file's name does not say.
    pub usual_delimiter: Option<u8>,
    /// A table's quote.
    pub quote: Quote,
    /// What stands before a quote within a quoted cell, if it is not doubled.
    pub escape: Option<u8>,
    /// How a table writes a null, if not as an empty cell. An empty cell is then the empty string.
    pub null: Option<String>,
    /// Each line is a key, even in a file that seems to be a table.
    pub whole_line: bool,
    /// With `whole_line`, a line break within a quoted cell does not end the key.
    pub whole_row: bool,
    /// Which lines are keys.
    pub lines: LineKeys,
    /// What starts a line that is a comment. Empty says that there are none.
    pub comment: Option<String>,
    /// The keys will be counted, so a list that gives each one's count must not pass for plain keys.
    pub counted: bool,
    /// They are asked of a filter that [predates format 3](bloomlab::Label::predates_format_3), so
    /// `HASH:38` and `7.00` are text, as when that was made, and a row of several lines was no key.
    pub predates_format_3: bool,
    /// An empty string is passed over, as it was then.
    pub skips_empty_strings: bool,
    /// The columns that the names of its folders stand for, as in `day=2024-01-31`.
    pub partitions: Vec<String>,
    /// A byte-order mark is an error, as it is not known whether the filter's keys were read past it.
    pub mark_is_ambiguous: bool,
    /// Its rows are for a [`RowWriter`](crate::RowWriter), which needs their very bytes.
    pub copies_rows: bool,
    /// The most threads to read with, or 0 for one a core.
    pub threads: usize,
}

impl KeyFormat {
    /// The column of each field of a key.
    pub fn columns(&self) -> &[Column] {
        self.column.as_ref().map_or(&[], Column::fields)
    }

    pub(crate) fn thread_count(&self) -> usize {
        let cores =
            || std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
        if self.threads == 0 { cores() } else { self.threads }
    }

    pub(crate) fn only_line_feeds(&self) -> bool {
        self.lines != LineKeys::Usual
    }

    /// Whether a whole number with a point is refused in this field of a key.
    pub(crate) fn doubts_floats(&self, field: usize) -> bool {
        self.type_is_assumed && self.is_text(field)
    }

    /// Whether an empty string is a key in this field. Among numbers or addresses it is a missing one.
    pub(crate) fn takes_empty(&self, field: usize) -> bool {
        !self.skips_empty_strings && self.is_text(field)
    }

    fn is_text(&self, field: usize) -> bool {
        self.key_type.fields().nth(field).is_some_and(KeyType::has_empty_key)
    }
}
