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
            && memmem::find(row, &[b'\\', quote]).is_some_and(|it| row[..it].contains(&quote));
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
        let lines = self.row.split(|byte| b"\r\n".contains(byte)).filter(|line| !line.is_empty());
        let mut widths = lines.map(|line| memchr_iter(delimiter, line).count() + 1).peekable();
        let columns = self.columns.or(widths.peek().copied());
        match (self.is_broken, b",;".contains(&delimiter)) {
            (false, _) => swallowed > 0 && self.columns == Some(self.cells.len() + swallowed),
            // Prose has commas, and nearly every writer of them quotes, so that takes more evidence.
            (true, true) => swallowed > 1 && widths.all(|width| Some(width) == columns),
            (true, false) => swallowed > 0 || self.columns == Some(1),
        }
    }
}
