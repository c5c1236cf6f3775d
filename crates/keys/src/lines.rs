//! Records that are their own keys.

use crate::records::{Ended, LONGEST_BROKEN_ROW, Records};
use crate::table::Cells;
use crate::{Delimiter, Fault, KeyFormat, LineKeys};

pub struct WholeLines(pub LineKeys);

impl Records for WholeLines {
    const HAS_CELLS: bool = false;

    #[inline(always)]
    fn take(&mut self, _: u64, line: &[u8]) -> Result<Ended, Fault> {
        Ok(if line.is_empty() && self.0 == LineKeys::Usual {
            Ended::Nothing
        } else {
            Ended::Record
        })
    }

    #[inline(always)]
    fn cell<'a>(&'a mut self, line: &'a [u8], _: usize) -> Result<Option<&'a [u8]>, Fault> {
        Ok(Some(if self.0 == LineKeys::Every {
            line.strip_suffix(b"\r").unwrap_or(line)
        } else {
            line
        }))
    }
}

/// A table's rows, any of which may run over several lines.
pub struct WholeRows {
    lines: WholeLines,
    /// The delimiter is not known, so a quote opens a cell after any of the usual ones.
    cells: Cells,
    row_start: u64,
    refuses_broken: bool,
    /// Whether the piece of text that is being read has a quote after a backslash or a bar.
    may_quote_otherwise: bool,
}

/// A quote that follows a letter opens nothing, and the last one in a line nearly always does follow one.
#[inline(always)]
fn may_be_open(line: &[u8]) -> bool {
    let last = match line {
        [.., b'"'] => Some(line.len() - 1),
        _ => memchr::memrchr(b'"', line),
    };
    last.is_some_and(|last| matches!(line[..last], [] | [.., b'"' | b',' | b';' | b'\t']))
}

impl WholeRows {
    pub fn new(format: &KeyFormat) -> Self {
        let cells = Cells::new(Delimiter::Byte(b','), format).also_splitting_at([b';', b'\t']);
        Self {
            lines: WholeLines(format.lines),
            cells,
            row_start: 0,
            may_quote_otherwise: false,
            refuses_broken: format.predates_format_3,
        }
    }

    /// Looks over the next piece of text.
    pub fn expect(&mut self, text: &[u8]) {
        let mut marks = memchr::memchr2_iter(b'\\', b'|', text);
        self.may_quote_otherwise = marks.any(|at| text.get(at + 1) == Some(&b'"'));
    }

    /// Whether a line that ends here would go on if a backslash escaped a quote, or a bar were the delimiter.
    #[cold]
    fn is_open_otherwise(&mut self, line: &[u8]) -> bool {
        let count = |mark: &[u8]| memchr::memmem::find_iter(line, mark).count();
        let has_ended = self.cells.split_quoted(line);
        self.cells.abandon();
        let is_unclean = match self.cells.has_quoted_cell {
            true => !self.cells.closed_early.is_empty() && count(b"\\\"") > 0,
            false => count(b"|\"") > 0,
        };
        has_ended && is_unclean && (count(b"\"") - count(b"\\\"")) % 2 == 1
    }

    /// Forgets a row that has not ended.
    pub fn abandon(&mut self) {
        self.cells.abandon();
    }
}

impl Records for WholeRows {
    const HAS_CELLS: bool = false;

    #[inline(always)]
    fn take(&mut self, number: u64, row: &[u8]) -> Result<Ended, Fault> {
        if self.is_between_rows() {
            self.row_start = number;
            if self.may_quote_otherwise && self.is_open_otherwise(row) {
                return Err(Fault::OtherQuoting);
            }
        } else if row.len() > LONGEST_BROKEN_ROW {
            return Err(Fault::OpenRow(self.row_start));
        }
        if (self.cells.is_open() || may_be_open(row)) && !self.cells.split_quoted(row) {
            return if self.refuses_broken { Err(Fault::SplitRow) } else { Ok(Ended::Nothing) };
        }
        self.lines.take(number, row)
    }

    #[inline(always)]
    fn cell<'a>(&'a mut self, row: &'a [u8], place: usize) -> Result<Option<&'a [u8]>, Fault> {
        self.lines.cell(row, place)
    }

    fn is_between_rows(&self) -> bool {
        !self.cells.is_open()
    }
}
