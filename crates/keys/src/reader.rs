//! A file's batches, in order.

use crate::batch::{Batch, Tally};
use crate::parquet::Cursor;
use crate::parser::Parser;
use crate::records::Stop;
use crate::source::{Supply, Undecoded};
use crate::{Container, Error, Fault, KeyFile, source};

/// An open key file.
pub struct Reader {
    pub(crate) supply: Supply,
    pub(crate) sequence: Sequence,
    pub(crate) batch: Batch,
}

/// What must be done to one piece after another once they have been read.
pub(crate) struct Sequence {
    pub file: KeyFile,
    pub parser: Parser,
    /// The start of a row that the last piece did not end.
    unended: Vec<u8>,
    undecoded: Option<Undecoded>,
    pub tally: Tally,
    /// It waits until the records before it have been given out.
    error: Option<Error>,
}

/// Whether a line is like `5BAA61E4C9B93F3F:38`, as lists of leaked passwords are.
fn is_hash_and_count(line: &[u8], least_digits: usize) -> bool {
    line.iter().position(|&byte| byte == b':').is_some_and(|colon| {
        let (hash, count) = (&line[..colon], line[colon + 1..].trim_ascii_end());
        colon >= least_digits
            && hash.iter().all(u8::is_ascii_hexdigit)
            && count.iter().all(u8::is_ascii_digit)
    })
}

impl Sequence {
    fn at(&self, stop: Stop) -> Error {
        Error {
            place: Some((self.file.record_noun(), stop.line)),
            excerpt: stop.excerpt,
            ..self.file.error(stop.fault)
        }
    }

    /// Why a file may not be read as it was asked to be, which its first line shows.
    fn objection(&self, text: &[u8]) -> Option<Fault> {
        let format = &self.file.format;
        let comment = format.comment.as_deref().filter(|it| !it.is_empty());
        let is_blank = |line: &[u8]| {
            line.is_empty() || comment.is_some_and(|it| line.starts_with(it.as_bytes()))
        };
        let line = text.split(|byte| b"\r\n".contains(byte)).find(|line| !is_blank(line))?;
        match self.file.container() {
            _ if format.whole_line || format.column.is_some() => None,
            Container::Parquet => None,
            Container::Jsonl => Some(Fault::UndeclaredField),
            Container::Csv => Some(Fault::UndeclaredTable),
            _ if format.counted => is_hash_and_count(line, 8).then_some(Fault::Weighted),
            _ => (!format.predates_format_3 && is_hash_and_count(line, 16))
                .then_some(Fault::Weighted),
        }
    }

    /// Whether a piece that `guesser` has parsed without a fault would be parsed alike in its turn.
    pub fn agrees_with(&self, guesser: &Parser) -> bool {
        let may_object = self.tally.keys == 0 && self.file.container() != Container::Parquet;
        !may_object && self.unended.is_empty() && self.parser.progress() == guesser.progress()
    }

    /// Takes the outcome of reading the next piece, and parses that unless it `is_parsed`. Returns
    /// `false` at the end.
    pub fn settle(
        &mut self,
        read: Result<bool, Fault>,
        batch: &mut Batch,
        is_parsed: bool,
    ) -> Result<bool, Error> {
        self.error.take().map_or(Ok(()), Err)?;
        batch.earlier_lines = self.tally.lines;
        match read {
            Ok(true) => {}
            Ok(false) => {
                return self.finish().map(|()| false).map_err(|fault| self.file.error(fault));
            }
            Err(fault) => {
                return Err(self.at(Stop { fault, line: batch.lines_read() + 1, excerpt: None }));
            }
        }
        if !is_parsed {
            let first = self.tally.keys == 0;
            let objection = first.then(|| self.objection(batch.written.backing())).flatten();
            objection.map_or(Ok(()), |fault| Err(self.file.error(fault)))?;
            self.parse(batch);
            if first && !batch.keys().is_empty() && self.starts_with_whole_float(batch) {
                return Err(self.at(Stop {
                    fault: Fault::WholeFloat,
                    line: batch.line_of(0),
                    excerpt: None,
                }));
            }
        }
        if let Some(undecoded) = &self.undecoded {
            undecoded.take_lines(batch, self.file.format.only_line_feeds());
        }
        self.tally.count(batch);
        Ok(true)
    }

    /// A data frame writes every id of a column with a gap like `7.0`, so a table's first key shows it.
    fn starts_with_whole_float(&self, batch: &Batch) -> bool {
        let is_whole_float = |cell: &[u8]| {
            let text = str::from_utf8(cell).unwrap_or_default();
            (text.ends_with(".0")
                || text.contains(['e', 'E']) && text.contains('.') && text.contains('+'))
                && text.parse().is_ok_and(|real: f64| real.fract() == 0.0)
        };
        self.file.container() == Container::Csv
            && batch
                .written
                .get(0)
                .split(|&byte| byte == b'\t')
                .enumerate()
                .any(|(place, cell)| self.file.format.doubts_floats(place) && is_whole_float(cell))
    }

    fn parse(&mut self, batch: &mut Batch) {
        let text = batch.written.refill().0;
        text.splice(..0, self.unended.drain(..));
        let length = text.len();
        match self.parser.parse(batch) {
            Ok(None) => {}
            Ok(Some(start)) => {
                self.unended.extend_from_slice(&batch.written.backing()[start..length])
            }
            Err(stop) => self.error = Some(self.at(stop)),
        }
    }

    /// An error that is known to come next.
    pub fn fail_early(&mut self) -> Result<(), Error> {
        self.error.take().map_or(Ok(()), Err)
    }

    fn finish(&self) -> Result<(), Fault> {
        self.parser.finish((!self.unended.is_empty()).then_some(self.tally.lines + 1))?;
        // A column under a header or a schema is known to be the one that was asked for.
        let is_doubtful = self.file.container() != Container::Parquet
            && self.tally.header_line == 0
            && self.tally.keys == 0
            && self.tally.empty_cells > 0;
        if is_doubtful { Err(Fault::EmptyColumn) } else { Ok(()) }
    }
}

impl Reader {
    pub(crate) fn new(file: &KeyFile) -> Result<Self, Fault> {
        let supply = match file.container() {
            Container::Parquet => {
                let mut cursor = Cursor::new(file)?;
                Supply::Parquet(Box::new(move |batch| cursor.fill(batch)))
            }
            _ => source::open(file)?,
        };
        Self::supplied(file, supply)
    }

    pub(crate) fn supplied(file: &KeyFile, supply: Supply) -> Result<Self, Fault> {
        let (fields, key_type) = (file.format.columns().len().max(1), file.format.key_type);
        if key_type.fields().count() != fields {
            return Err(Fault::OtherFields { fields, key_type });
        }
        let undecoded =
            if let Supply::Text { undecoded, .. } = &supply { undecoded.clone() } else { None };
        let sequence = Sequence {
            undecoded,
            file: file.clone(),
            parser: Parser::new(file)?,
            unended: Vec::new(),
            tally: Tally::default(),
            error: None,
        };
        Ok(Self { supply, sequence, batch: Batch::new(file.format.key_type) })
    }

    /// Reads the next batch. Returns `false` at the end.
    pub(crate) fn advance(&mut self) -> Result<bool, Error> {
        self.sequence.fail_early()?;
        let read = self.supply.fill(&mut self.batch);
        self.sequence.settle(read, &mut self.batch, false)
    }

    /// The next records, or `None` at the end. A slow pipe's come as they arrive, so there may be none.
    pub fn next_batch(&mut self) -> Result<Option<&Batch>, Error> {
        Ok(self.advance()?.then_some(&self.batch))
    }

    /// What has been read so far.
    pub fn tally(&self) -> Tally {
        self.sequence.tally.clone()
    }
}
