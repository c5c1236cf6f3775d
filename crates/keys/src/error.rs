//! Why a file cannot be read rightly. A message never holds a key, which may be private.

use std::io;

use bloomlab::{Misspelling, text};

/// A fault, and where it is.
#[derive(Debug, thiserror::Error)]
#[error("{file}: {}{fault}", .place.map_or(String::new(), |(noun, number)| format!("{noun} {number}: ")))]
pub struct Error {
    /// The file's name.
    pub file: String,
    /// `line` or `row`, and its number from 1.
    pub place: Option<(&'static str, u64)>,
    /// What is wrong.
    pub fault: Fault,
    /// The start of that line, quoted, for a person to see but not for a log.
    pub excerpt: Option<String>,
}

/// What is wrong with a key file.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each has its message")]
pub enum Fault {
    #[error("cannot open it: {0}")]
    Unopened(io::Error),
    #[error("reading failed: {0}")]
    Unreadable(io::Error),
    #[error("it is compressed by {name}")]
    Compressed { name: &'static str, unpacker: &'static str },
    #[error("it is {0}, not a list of keys")]
    OtherFormat(&'static str),
    #[error("it is a Parquet file, but is not named as one")]
    UndeclaredParquet,
    #[error("it does not end as a Parquet file does")]
    NotParquet,
    #[error("it is damaged, or uses a part of Parquet that cannot be read here ({0})")]
    BadParquet(String),
    #[error(
        "a column has a logical type from a later release of Parquet, which can be read but not copied"
    )]
    TooNewToCopy,
    #[error("it seems to hold JSON lines, but is not named so")]
    UndeclaredJson,
    #[error("it is a folder with no data files in it")]
    EmptyFolder,
    #[error("its files are of several kinds, such as {0}")]
    MixedFolder(String),
    #[error("the column holds lists")]
    ListColumn,
    #[error(
        "the key is a whole number in floating point, such as 7.0, which may stand for the integer or for that text"
    )]
    WholeFloat,
    #[error("a key of the type {key_type} cannot be read from {}", text::counted(*.fields as u64, "column"))]
    OtherFields { fields: usize, key_type: bloomlab::KeyType },
    #[error("Parquet is read from its end, so it must be a plain file")]
    Unseekable,
    #[error("it has several columns: {0}")]
    WhichColumn(Box<str>),
    #[error("the column holds {0}, which are not read as keys")]
    OddColumn(String),
    #[error("the key is not {0}, as the column's are")]
    NotOfColumn(&'static str),
    #[error("it is named as JSON")]
    UndeclaredField,
    #[error("it is not one JSON object: {0}")]
    BadJson(String),
    #[error("the field is an array, or has fields of its own")]
    CompoundField,
    #[error("the field is there twice")]
    FieldTwice,
    #[error("it nests over 200 deep")]
    DeepJson,
    #[error("the weight is not a whole number from 0 to 2^64 - 1")]
    BadWeight,
    #[error("its rows are not like those before: they differ in {0}")]
    UnlikeRows(String),
    #[error("its header is not the one in the file that its rows would be added to")]
    UnlikeOutput,
    #[error("its column {0:?} is only in the name of its folder, which is not read")]
    Partition(String),
    #[error("the key has half of a surrogate pair, and so is not text")]
    HalfPair,
    #[error("the key is \\N, which MySQL and PostgreSQL write for a null")]
    LikeNull,
    #[error("a quoted cell runs over the line, and the state holds such a row's lines one by one")]
    SplitRow,
    #[error("it is named as a table")]
    UndeclaredTable,
    #[error("it starts with a byte-order mark, which the filter's keys may or may not include")]
    AmbiguousMark,
    #[error("it is not valid {0}")]
    Undecodable(&'static str),
    #[error("it is over 16 MiB long")]
    LongLine,
    #[error("the key {0}")]
    Misspelt(Misspelling),
    #[error("it seems to be a hash with its count")]
    Weighted,
    #[error("it seems to be a comment")]
    Comment,
    #[error("its fields seem to be set apart by any mix of spaces and tabs")]
    MixedSpacing,
    #[error("it has no column {name:?}, but has {known}")]
    NoSuchColumn { name: String, known: Box<str> },
    #[error(
        "it has no column {name:?}, but has {known}. This line has that name, but seems to be a row under a line above it"
    )]
    NameInRow { name: String, known: Box<str> },
    /// The `widest` line's cells are for a person to see but not for a log, since they may be keys.
    #[error("no column is named {name:?} in the opening lines")]
    NoHeader { name: String, widest: Box<str> },
    #[error("it may be the header under a title, or a row of a table with one column")]
    HeaderOrRow,
    #[error("the header has {count} columns named {name:?}")]
    SameName { name: String, count: usize },
    #[error(
        "it has the names of the header on line {0} in another order, so it may be a header or a row"
    )]
    SecondHeader(u64),
    #[error("the row has {cells} cells and the header {header}")]
    LongRow { cells: usize, header: usize },
    #[error("a quote opened on line {0} is not closed at the end of a cell")]
    StrayQuote(u64),
    #[error("a quote opened on line {0} is never closed, or not within 1 MiB")]
    OpenQuote(u64),
    #[error("a space stands before the cell's opening quote")]
    SpaceBeforeQuote,
    #[error("a quote on line {0} may open a cell that ends here, or be a plain character")]
    AmbiguousQuote(u64),
    #[error(
        "a backslash stands before a quote, and the row does not read cleanly if it is a plain character"
    )]
    EscapedQuote,
    #[error("a quoted cell may run over the line, after an escaped quote or an unusual delimiter")]
    OtherQuoting,
    #[error("a quoted cell from line {0} on never ends, so its rows cannot be told apart")]
    OpenRow(u64),
    #[error("it has nothing in that column or field")]
    EmptyColumn,
    #[error("it holds no keys")]
    NoKeys,
}

impl Fault {
    /// What mends it, if that is a change to the file and not to how it is read.
    pub fn remedy(&self) -> Option<&'static str> {
        Some(match self {
            Self::Unopened(_) => "check the path",
            Self::OtherFormat(_) => "save the keys as lines, CSV, JSON lines or Parquet",
            Self::NotParquet => "copy it again if it was cut short",
            Self::BadParquet(_) => "copy it again, or have pyarrow or DuckDB write it anew",
            Self::TooNewToCopy => "have pyarrow write it anew, which keeps the values",
            Self::EmptyFolder => "check the path; names that start with _ or . are passed over",
            Self::MixedFolder(..) => "name the files that you want, as in data/*.parquet",
            Self::ListColumn => "give each item a row of its own first, as explode or unnest does",
            Self::NameInRow { .. } => {
                "check the name, or if the lines above are a title, delete them"
            }
            Self::Unseekable => "save it to one first, uncompressed",
            Self::BadJson(_) => {
                "put each object on a line of its own, as jq -c '.[]' does with an array"
            }
            Self::UnlikeRows(_) => "run it on each file in turn, with an output for each",
            Self::UnlikeOutput => "add them to another file",
            Self::Partition(_) => {
                "name each such folder in turn, or write the data again with that column in its files"
            }
            Self::HalfPair => "mend the string, which was probably cut within an emoji",
            Self::LongLine | Self::NoKeys => "put one key on each line or row",
            Self::SameName { .. } => "rename all but one",
            Self::SecondHeader(_) => {
                "give joined tables as separate files, or if this line is a row, rename a column"
            }
            Self::LongRow { .. } => {
                "quote cells that hold the delimiter, and delete any title above the header"
            }
            Self::StrayQuote(_) | Self::OpenQuote(_) => {
                "put the whole cell in quotes, and double those inside it"
            }
            Self::SpaceBeforeQuote => "save the table without it",
            _ => return None,
        })
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(Self::Unreadable)
    }
}

/// Columns' names, for a message.
pub(crate) fn listing<'a>(names: impl Iterator<Item = &'a [u8]>) -> Box<str> {
    const MOST_LISTED: usize = 20;
    let mut names = Vec::from_iter(names.map(text::quoted));
    if names.len() > MOST_LISTED {
        let more = names.split_off(MOST_LISTED).len();
        names.push(format!("{more} more"));
    }
    if names.is_empty() { "none".into() } else { text::list(&names).into() }
}
