//! Splitting a row into cells. A quoted cell may run over several lines.

use std::ops::Range;

use memchr::{memchr, memchr2, memchr3};

use crate::{Delimiter, KeyFormat, Quote};

/// A span from here on lies in the unquoted copies. No row is so long.
const COPIED: usize = 1 << 30;

pub struct Cells {
    pub delimiter: Delimiter,
    /// The bytes that end a cell.
    stops: [u8; 3],
    quote: Option<u8>,
    escape: Option<u8>,
    spans: Vec<Range<usize>>,
    copies: Vec<u8>,
    open: Option<OpenCell>,
    /// The places of the cells that go on after their closing quotes.
    pub closed_early: Vec<usize>,
    pub has_quoted_cell: bool,
}

/// A quoted cell whose end has not been met.
struct OpenCell {
    /// Where its text starts, or what of that has not been copied.
    start: usize,
    scanned: usize,
    /// Where its copy starts, if an escape has made it need one.
    copy: Option<usize>,
}

impl Cells {
    pub fn new(delimiter: Delimiter, format: &KeyFormat) -> Self {
        let quote = match format.quote {
            Quote::Unstated => Some(b'"'),
            Quote::Byte(byte) => Some(byte),
            Quote::None => None,
        };
        Self {
            delimiter,
            stops: [if let Delimiter::Byte(byte) = delimiter { byte } else { b' ' }; 3],
            quote: quote.filter(|_| delimiter != Delimiter::Whitespace),
            escape: format.escape,
            spans: Vec::new(),
            copies: Vec::new(),
            open: None,
            closed_early: Vec::new(),
            has_quoted_cell: false,
        }
    }

    /// The same, where [`split_quoted`](Self::split_quoted) takes these as delimiters too.
    pub fn also_splitting_at(self, [second, third]: [u8; 2]) -> Self {
        Self { stops: [self.stops[0], second, third], ..self }
    }

    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    /// Forgets a row that has not ended.
    pub fn abandon(&mut self) {
        self.open = None;
    }

    #[inline(always)]
    pub fn has_quote(&self, row: &[u8]) -> bool {
        self.is_open() || self.quote.is_some_and(|quote| memchr(quote, row).is_some())
    }

    /// Splits a row of one line with no quote, as most are. Returns whether it was one.
    #[inline(always)]
    pub fn split_plain(&mut self, row: &[u8]) -> bool {
        if self.is_open() {
            return false;
        }
        self.spans.clear();
        let mut start = 0;
        match self.delimiter {
            Delimiter::Byte(delimiter) => {
                for stop in memchr::memchr2_iter(delimiter, self.quote.unwrap_or(delimiter), row) {
                    if row[stop] != delimiter {
                        return false;
                    }
                    self.spans.push(std::mem::replace(&mut start, stop + 1)..stop);
                }
                self.spans.push(start..row.len());
            }
            Delimiter::Whitespace => {
                for word in row.split(u8::is_ascii_whitespace) {
                    self.spans.extend((!word.is_empty()).then_some(start..start + word.len()));
                    start += word.len() + 1;
                }
            }
        }
        true
    }

    /// Takes a row up to the end of its next line, and returns whether it has ended.
    pub fn split(&mut self, row: &[u8]) -> bool {
        self.split_plain(row) || self.split_quoted(row)
    }

    /// [`split`](Self::split), for a row that is not plain.
    pub fn split_quoted(&mut self, row: &[u8]) -> bool {
        if !self.is_open() {
            self.spans.clear();
            self.copies.clear();
            self.closed_early.clear();
            self.has_quoted_cell = false;
        }
        let mut start = 0;
        loop {
            let is_quoted = || self.quote.is_some() && row.get(start).copied() == self.quote;
            let opened = self.open.take().or_else(|| is_quoted().then(|| OpenCell::at(start + 1)));
            let stop = match opened {
                Some(cell) => match self.close(cell, row) {
                    Some(stop) => stop,
                    None => return false,
                },
                None => {
                    let stop = self.next_stop(row, start);
                    self.spans.push(start..stop);
                    stop
                }
            };
            if stop == row.len() {
                return true;
            }
            start = stop + 1;
        }
    }

    #[inline(always)]
    fn next_stop(&self, row: &[u8], start: usize) -> usize {
        let [first, second, third] = self.stops;
        match row.get(start) {
            Some(&byte) if byte != first => {
                memchr3(first, second, third, &row[start..]).map_or(row.len(), |it| start + it)
            }
            _ => start,
        }
    }

    /// Goes on through a quoted cell, and gives where it stops if it does so within the row.
    #[inline(always)]
    fn close(&mut self, mut cell: OpenCell, row: &[u8]) -> Option<usize> {
        let quote = self.quote?;
        self.has_quoted_cell = true;
        let escape = self.escape.unwrap_or(quote);
        while let Some(mark) =
            memchr2(quote, escape, &row[cell.scanned..]).map(|it| cell.scanned + it)
        {
            cell.scanned = mark + 1;
            if row.get(mark + 1).is_some_and(|&next| next == quote || next == row[mark]) {
                cell.copy.get_or_insert(self.copies.len());
                self.copies.extend_from_slice(&row[cell.start..mark]);
                (cell.start, cell.scanned) = (mark + 1, mark + 2);
            } else if row[mark] == quote {
                let stop = self.next_stop(row, mark + 1);
                if stop > mark + 1 {
                    self.closed_early.push(self.spans.len());
                }
                self.spans.push(cell.copy.map_or(cell.start..mark, |copy| {
                    self.copies.extend_from_slice(&row[cell.start..mark]);
                    COPIED + copy..COPIED + self.copies.len()
                }));
                return Some(stop);
            }
        }
        self.open = Some(OpenCell { scanned: row.len(), ..cell });
        None
    }

    /// The number of cells that have ended.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.spans.len()
    }

    /// A cell of the row that has ended, if it has so many.
    #[inline(always)]
    pub fn get<'a>(&'a self, row: &'a [u8], place: usize) -> Option<&'a [u8]> {
        let span = self.spans.get(place)?;
        Some(
            row.get(span.clone())
                .unwrap_or_else(|| &self.copies[span.start - COPIED..span.end - COPIED]),
        )
    }

    #[inline(always)]
    pub fn iter<'a>(&'a self, row: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        (0..self.len()).filter_map(move |place| self.get(row, place))
    }

    /// The number of cells, less any empty ones at the end. A spreadsheet pads a title with those.
    pub fn width(&self, row: &[u8]) -> usize {
        let is_filled =
            |&place: &usize| self.get(row, place).is_some_and(|it| !it.trim_ascii().is_empty());
        (0..self.len()).rfind(is_filled).map_or(0, |last| last + 1)
    }

    /// Whether a cell that does not start with a quote has one within it.
    pub fn has_loose_quote(&self, row: &[u8]) -> bool {
        self.spans
            .iter()
            .filter_map(|span| row.get(span.clone()))
            .any(|cell| self.quote.is_some_and(|it| cell.contains(&it)))
    }

    pub fn quote(&self) -> Option<u8> {
        self.quote
    }
}

impl OpenCell {
    fn at(start: usize) -> Self {
        Self { start, scanned: start, copy: None }
    }
}
