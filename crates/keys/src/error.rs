//! Why a file cannot be read rightly. A message never holds the file's contents, which may be private.

use std::io;

use bloomlab_core::Misspelling;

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
    #[error("it is not a whole Parquet file: {0}")]
    BadParquet(String),
    #[error("Parquet is read from its end, so it must be a plain file")]
    Unseekable,
    #[error("it has several columns: {0}")]
    WhichColumn(String),
    #[error("it has no column {name:?}, but has {known}")]
    UnknownColumn { name: String, known: String },
    #[error("the column holds {0}, which are not read as keys")]
    OddColumn(String),
    #[error("the key is not {0}, as the column's are")]
    NotOfColumn(&'static str),
    #[error("it is named as JSON")]
    UndeclaredField,
    #[error("it is not one JSON object: {0}")]
    BadJson(String),
    #[error("the field is an array or an object")]
    CompoundField,
    #[error("the field is there twice")]
    FieldTwice,
    #[error("it nests over 200 deep")]
    DeepJson,
    #[error("the weight is not a whole number from 0 to 2^64 - 1")]
    BadWeight,
    #[error("its rows are not like those before: they differ in {0}")]
    UnlikeRows(&'static str),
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
    #[error("no column is named {0:?} in the opening lines")]
    NoSuchColumn(String),
    #[error("the header has {count} columns named {name:?}")]
    SameName { name: String, count: usize },
    #[error("it seems to be another header, unlike that on line {0}")]
    SecondHeader(u64),
    #[error("the row has {cells} cells and the header {header}")]
    LongRow { cells: usize, header: usize },
    #[error("a quote opened on line {0} is not closed at the end of a cell")]
    StrayQuote(u64),
    #[error("a quote opened on line {0} is never closed, or not within 1 MiB")]
    OpenQuote(u64),
    #[error("a space stands before the cell's opening quote")]
    SpaceBeforeQuote,
    #[error("the key's cell, from line {0} on, has a line break in it, which no key may")]
    BrokenKey(u64),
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
            Self::BadParquet(_) => "copy it again if it was cut short",
            Self::Unseekable => "save it to one first, uncompressed",
            Self::BadJson(_) => {
                "put each object on a line of its own, as jq -c '.[]' does with an array"
            }
            Self::UnlikeRows(_) => "run it on each file in turn",
            Self::LongLine | Self::NoKeys => "put one key on each line or row",
            Self::SameName { .. } => "rename all but one",
            Self::SecondHeader(_) => {
                "give joined tables as separate files, delete any title above the header, or if this line \
                 is data, rename the column"
            }
            Self::LongRow { .. } => {
                "quote cells that hold the delimiter, and delete any title above the header"
            }
            Self::StrayQuote(_) | Self::OpenQuote(_) => {
                "put the whole cell in quotes, and double those inside it"
            }
            Self::SpaceBeforeQuote => "save the table without it",
            Self::BrokenKey(_) => "take the break out, or close the quote if it is a stray",
            _ => return None,
        })
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(Self::Unreadable)
    }
}
