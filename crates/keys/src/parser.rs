//! From a piece of a file to its records, by the grammar of its format.

use crate::batch::Batch;
use crate::json::Fields;
use crate::lines::{WholeLines, WholeRows};
use crate::parquet;
use crate::records::{self, Stop};
use crate::table::{ColumnReader, Progress};
use crate::{Container, Fault, KeyFile, KeyFormat};

pub struct Parser {
    format: KeyFormat,
    grammar: Grammar,
    /// The keys that are not in the text as they stand.
    rewritten: Vec<u8>,
}

enum Grammar {
    Lines,
    Rows(Box<WholeRows>),
    Table(Box<ColumnReader>),
    Json(Fields),
    Parquet,
}

impl Parser {
    pub fn new(file: &KeyFile) -> Result<Self, Fault> {
        let format = file.format.clone();
        let grammar = match (file.container(), format.columns().len()) {
            (Container::Parquet, _) => Grammar::Parquet,
            (Container::Jsonl, 1..) => Grammar::Json(Fields::new(&format)?),
            (Container::Csv, 1..) => {
                Grammar::Table(Box::new(ColumnReader::new(&format, file.usual_delimiter())?))
            }
            _ if format.whole_row => Grammar::Rows(Box::new(WholeRows::new(&format))),
            _ => Grammar::Lines,
        };
        Ok(Self { format, grammar, rewritten: Vec::new() })
    }

    /// All that earlier text can change about how later text is read.
    pub fn progress(&self) -> Option<&Progress> {
        if let Grammar::Table(table) = &self.grammar { Some(&table.progress) } else { None }
    }

    pub fn catch_up(&mut self, other: &Self) {
        if let (Grammar::Table(table), Some(progress)) = (&mut self.grammar, other.progress()) {
            table.resume(progress);
        }
    }

    /// Finds the records in a batch's text, up to any fault. Returns where a row that has not ended starts.
    pub fn parse(&mut self, batch: &mut Batch) -> Result<Option<usize>, Stop> {
        batch.reset();
        let Self { format, grammar, rewritten } = self;
        let has = |byte| memchr::memchr(byte, batch.written.backing()).is_some();
        let outcome =
            match grammar {
                Grammar::Rows(rows) if has(b'"') => {
                    rows.expect(batch.written.backing());
                    let outcome = records::read(format, batch, rewritten, &mut **rows);
                    rows.abandon();
                    outcome
                }
                Grammar::Lines | Grammar::Rows(_) => {
                    records::read(format, batch, rewritten, &mut WholeLines(format.lines))
                }
                Grammar::Json(fields) => {
                    fields.has_backslash = has(b'\\');
                    records::read(format, batch, rewritten, fields)
                }
                Grammar::Table(table) => {
                    let outcome = records::read(format, batch, rewritten, &mut **table);
                    table.report(&mut batch.tally);
                    outcome
                }
                Grammar::Parquet => {
                    parquet::keys::parse(format, batch).map(|()| None).map_err(|(fault, place)| {
                        Stop { fault, line: batch.earlier_lines + place + 1, excerpt: None }
                    })
                }
            };
        batch.seal();
        outcome
    }

    /// Checks that the text could end here, perhaps within a row that starts on some line.
    pub fn finish(&self, open_row: Option<u64>) -> Result<(), Fault> {
        match (&self.grammar, open_row) {
            (Grammar::Rows(_), Some(line)) => Err(Fault::OpenRow(line)),
            (_, Some(line)) => Err(Fault::OpenQuote(line)),
            (Grammar::Table(table), None) => table.finish(),
            _ => Ok(()),
        }
    }
}
