//! Refusing a row whose quotes have two plausible readings.

use memchr::{memchr_iter, memmem};

use super::Cells;
use crate::{Delimiter, Fault, KeyFormat, Quote};

/// A row with a quote in it, which has been split.
pub struct Quoted<'a> {
    pub cells: &'a Cells,
    pub row: &'a [u8],
    pub first_line: u64,
    pub is_broken: bool,
    /// The number of cells in the header, if there is one.
    pub columns: Option<usize>,
}

impl Quoted<'_> {
    /// `places` are those of the cells that are wanted.
    #[inline(always)]
    pub fn check(&self, format: &KeyFormat, places: &[usize]) -> Result<(), Fault> {
        let is_usual = !self.is_broken
            && self.cells.closed_early.is_empty()
            && self.columns.is_none_or(|columns| columns == self.cells.len())
            && memchr::memchr(b'\\', self.row).is_none();
        if is_usual { Ok(()) } else { self.check_unusual(format, places) }
    }

    fn check_unusual(&self, format: &KeyFormat, places: &[usize]) -> Result<(), Fault> {
        let Self { cells, row, first_line, is_broken, .. } = *self;
        let (Some(quote), Delimiter::Byte(delimiter)) = (cells.quote(), cells.delimiter) else {
            return Ok(());
        };
        let early = &cells.closed_early;
        let may_be_escaped = format.escape.is_none()
            && cells.has_quoted_cell
            && memmem::find(row, &[b'\\', quote]).is_some();
        if may_be_escaped && (!early.is_empty() || cells.has_loose_quote(row)) {
            return Err(Fault::EscapedQuote);
        }
        // A cell like `"Big Al" Smith` does no harm, if it is not wanted and its quotes pair up.
        let is_unpaired = || memchr_iter(quote, row).count() % 2 == 1;
        if !early.is_empty()
            && (is_broken || is_unpaired() || early.iter().any(|it| places.contains(it)))
        {
            return Err(Fault::StrayQuote(first_line));
        }
        if format.quote == Quote::Unstated && self.is_whole_without_quotes(delimiter) {
            return Err(Fault::AmbiguousQuote(first_line));
        }
        Ok(())
    }

    fn is_whole_without_quotes(&self, delimiter: u8) -> bool {
        let swallowed = memchr_iter(delimiter, self.row).count() + 1 - self.cells.len();
        match (self.is_broken, b",;".contains(&delimiter)) {
            (false, _) => swallowed > 0 && self.columns == Some(self.cells.len() + swallowed),
            (true, true) => swallowed > 0 && self.starts_and_ends_as_rows(delimiter),
            (true, false) => swallowed > 0 || self.columns == Some(1),
        }
    }

    /// Nearly every writer of commas quotes, so it takes more to doubt one. Those of prose have a space
    /// after them, and further quotes show a writer at work.
    fn starts_and_ends_as_rows(&self, delimiter: u8) -> bool {
        let width = |line: &[u8]| {
            1 + memchr_iter(delimiter, line).filter(|&at| line.get(at + 1) != Some(&b' ')).count()
        };
        let mut widths = self.row.split(|byte| b"\r\n".contains(byte)).map(width);
        let (first, last) = (widths.next(), widths.next_back());
        first == last
            && first > Some(1)
            && self.columns.is_none_or(|it| first == Some(it))
            && memchr_iter(b'"', self.row).count() == 2
    }
}
