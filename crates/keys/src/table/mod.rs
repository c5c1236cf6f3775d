//! Some columns of a table.

mod cells;
mod header;
mod quoting;

pub use cells::Cells;
use header::{Header, OPENING_LINES, Opening};
use quoting::Quoted;

use crate::records::{Ended, LONGEST_BROKEN_ROW, Records};
use crate::{Column, Delimiter, Fault, KeyFormat, Tally};

/// What the rows so far have settled.
#[derive(Clone, Default, PartialEq)]
pub struct Progress {
    opening: Opening,
    header: Option<Header>,
    /// The places of the key's fields and of any weight, and whether each is trimmed.
    places: Vec<usize>,
    padded: Vec<bool>,
    has_rows: bool,
}

/// Takes a table's lines and gives back the wanted cells of each row.
pub struct ColumnReader {
    format: KeyFormat,
    /// The names to look for, if the table has a header.
    names: Vec<String>,
    /// A line under each delimiter that the header may have.
    readings: Vec<Cells>,
    is_header_open: bool,
    /// `None` while the header is looked for.
    cells: Option<Cells>,
    /// Whether each cell from the key's on is a key, and how many of this row's have been given.
    has_more_keys: bool,
    keys_given: usize,
    pub progress: Progress,
    row_start: u64,
    /// Rows with fewer cells than the header, whose cells may have slipped left.
    short_rows: u64,
    repeated_headers: u64,
}

impl Records for ColumnReader {
    fn is_between_rows(&self) -> bool {
        self.cells.as_ref().map_or(!self.is_header_open, |cells| !cells.is_open())
    }

    #[inline(always)]
    fn take(&mut self, number: u64, mut row: &[u8]) -> Result<Ended, Fault> {
        if self.is_between_rows() {
            self.row_start = number;
            if row.is_empty() || self.progress.header.is_none() && row.trim_ascii().is_empty() {
                self.progress.opening.ends_with_gap |= self.cells.is_none();
                return Ok(Ended::Nothing);
            }
            self.check_spacing(row)?;
            if self.has_more_keys {
                (row, self.keys_given) = (self.without_comment(row), 0);
            }
        } else if row.len() > LONGEST_BROKEN_ROW {
            return Err(Fault::OpenQuote(self.row_start));
        }
        let Some(cells) = &mut self.cells else { return self.seek_header(number, row) };
        let is_plain = cells.split_plain(row);
        if !is_plain && !cells.split_quoted(row) {
            return Ok(Ended::Nothing);
        }
        if !self.progress.has_rows && self.replaces_title(row)? {
            return Ok(Ended::Header);
        }
        let (Some(cells), Progress { header, places, .. }) = (&self.cells, &self.progress) else {
            return Ok(Ended::Nothing);
        };
        if !is_plain {
            let (first_line, columns) = (self.row_start, header.as_ref().map(Header::len));
            Quoted { cells, row, first_line, is_broken: number > first_line, columns }
                .check(&self.format, places)?;
        }
        let Some(header) = header else { return Ok(Ended::Record) };
        if header.may_recur_in(cells, row, places[0]) {
            if header.is_repeated_by(cells, row) {
                self.repeated_headers += 1;
                return Ok(Ended::Nothing);
            }
            if header.is_reordered_by(cells, row, places) {
                return Err(Fault::SecondHeader(header.line));
            }
        }
        if cells.len() > header.len() && cells.iter(row).skip(header.len()).any(|it| !it.is_empty())
        {
            return Err(Fault::LongRow { cells: cells.len(), header: header.len() });
        }
        self.short_rows += u64::from(
            cells.len() < header.len()
                && cells.get(row, places[0]).is_some_and(|it| !it.is_empty()),
        );
        Ok(Ended::Record)
    }

    #[inline(always)]
    fn cell<'a>(&'a mut self, row: &'a [u8], place: usize) -> Result<Option<&'a [u8]>, Fault> {
        let Progress { places, padded, .. } = &self.progress;
        let cell = self.cells.as_ref().and_then(|it| it.get(row, places[place] + self.keys_given));
        let cell = match cell {
            Some(cell) if padded[place] && cell.starts_with(b" \"") => {
                return Err(Fault::SpaceBeforeQuote);
            }
            Some(cell) if padded[place] => Some(cell.trim_ascii()),
            Some(b"\\N") if self.format.null.is_none() => return Err(Fault::LikeNull),
            cell => cell,
        };
        Ok(cell.filter(|&cell| match &self.format.null {
            None => !cell.is_empty(),
            Some(null) => {
                cell != null.as_bytes() && (!cell.is_empty() || self.format.takes_empty(place))
            }
        }))
    }

    #[inline(always)]
    fn next_key(&mut self) -> bool {
        self.has_more_keys && {
            self.keys_given += 1;
            self.cells
                .as_ref()
                .is_some_and(|it| self.progress.places[0] + self.keys_given < it.len())
        }
    }
}

impl ColumnReader {
    /// A header of one column names no delimiter, so `usual_delimiter` is taken.
    pub fn new(format: &KeyFormat, usual_delimiter: u8) -> Result<Self, Fault> {
        let names =
            Vec::from_iter(format.columns().iter().map(Column::name).chain(format.weight.clone()));
        let mut reader = Self {
            format: format.clone(),
            names,
            readings: Vec::new(),
            is_header_open: false,
            cells: None,
            has_more_keys: matches!(format.column, Some(Column::From(..))),
            keys_given: 0,
            progress: Progress::default(),
            row_start: 0,
            short_rows: 0,
            repeated_headers: 0,
        };
        match format.columns().first() {
            Some(&(Column::Numbered(_, delimiter) | Column::From(_, delimiter))) => {
                let place = |name: &String| {
                    let number = name.trim_end_matches('.').parse::<usize>().ok();
                    let known = "no header, so its columns have only numbers".into();
                    number
                        .and_then(|it| it.checked_sub(1))
                        .ok_or(Fault::NoSuchColumn { name: name.clone(), known })
                };
                reader.progress.places =
                    reader.names.iter().map(place).collect::<Result<_, _>>()?;
                (reader.progress.padded, reader.progress.has_rows) =
                    (vec![false; reader.names.len()], true);
                reader.cells = Some(Cells::new(delimiter, format));
            }
            Some(&Column::Named(_, Some(delimiter))) => {
                reader.readings.push(Cells::new(delimiter, format))
            }
            _ => {
                let usual = [usual_delimiter, b',', b';', b'\t'];
                reader.readings =
                    usual.map(|byte| Cells::new(Delimiter::Byte(byte), format)).into();
            }
        }
        Ok(reader)
    }

    /// Carries on from where another has got to.
    pub fn resume(&mut self, progress: &Progress) {
        if self.progress != *progress {
            self.progress = progress.clone();
            self.cells = progress.header.as_ref().map(|it| Cells::new(it.delimiter, &self.format));
        }
    }

    /// Tells a batch of the rows since the last one, and forgets any row that has not ended.
    pub fn report(&mut self, tally: &mut Tally) {
        tally.header_line = self.progress.header.as_ref().map_or(0, |it| it.line);
        tally.short_rows = std::mem::take(&mut self.short_rows);
        tally.repeated_headers = std::mem::take(&mut self.repeated_headers);
        self.is_header_open = false;
        self.cells.iter_mut().for_each(Cells::abandon);
    }

    /// Refuses what one plain delimiter would misread: the likes of a hosts file.
    #[inline(always)]
    fn check_spacing(&self, line: &[u8]) -> Result<(), Fault> {
        let Some(cells) = &self.cells else { return Ok(()) };
        let (has_header, place) = (self.progress.header.is_some(), self.progress.places[0]);
        let is_spaced =
            matches!(cells.delimiter, Delimiter::Whitespace | Delimiter::Byte(b' ' | b'\t'));
        let is_comment = line.starts_with(b"# ")
            || is_spaced && !has_header && line.trim_ascii().starts_with(b"#")
            || self.has_more_keys
                && cells.delimiter == Delimiter::Whitespace
                && line.contains(&b'#');
        let is_mixed = match cells.delimiter {
            Delimiter::Byte(b' ') => {
                let mut before_key = line.split(|&byte| byte == b' ').take(place + 1);
                before_key.any(|cell| cell.is_empty() || cell.contains(&b'\t'))
            }
            Delimiter::Byte(b'\t') if !has_header => {
                line.split(|&byte| byte == b'\t').nth(place).is_none()
                    && line.contains(&b' ')
                    && !cells.has_quote(line)
            }
            _ => false,
        };
        match (is_comment && self.format.comment.is_none(), is_mixed) {
            (true, _) => Err(Fault::Comment),
            (_, true) => Err(Fault::MixedSpacing),
            _ => Ok(()),
        }
    }

    /// Where every word to the end of a line is a key, a comment may start anywhere.
    fn without_comment<'a>(&self, line: &'a [u8]) -> &'a [u8] {
        let is_of_words =
            self.cells.as_ref().is_some_and(|it| it.delimiter == Delimiter::Whitespace);
        let comment = self.format.comment.as_ref().filter(|it| is_of_words && !it.is_empty());
        &line[..comment
            .and_then(|it| memchr::memmem::find(line, it.as_bytes()))
            .unwrap_or(line.len())]
    }

    fn as_header(&mut self, row: &[u8]) -> Option<Header> {
        for cells in &mut self.readings {
            cells.abandon();
            cells.split(row);
        }
        Header::of(&self.readings, row, &self.names[0], self.row_start)
    }

    /// A line that one delimiter leaves within quotes goes on, unless another reads it cleanly.
    fn seek_header(&mut self, number: u64, row: &[u8]) -> Result<Ended, Fault> {
        let is_object =
            row.starts_with(b"{") && row.trim_ascii_end().ends_with(b"}") && row.contains(&b':');
        if is_object && self.format.container.is_none() && self.progress.opening.lines == 0 {
            return Err(Fault::UndeclaredJson);
        }
        let header = self.as_header(row);
        let ends_cleanly = |it: &Cells| {
            !it.is_open() && it.len() > 1 && it.closed_early.is_empty() && !it.has_loose_quote(row)
        };
        self.is_header_open =
            self.readings.iter().any(Cells::is_open) && !self.readings.iter().any(ends_cleanly);
        let opening = &mut self.progress.opening;
        match header {
            _ if self.is_header_open && number - self.row_start > OPENING_LINES => {
                Err(Fault::OpenQuote(self.row_start))
            }
            _ if self.is_header_open => Ok(Ended::Nothing),
            Some(header) => {
                opening.ensure_is_title(&header, &self.readings, row, &self.names[0])?;
                self.adopt(header).map(|()| Ended::Header)
            }
            None => {
                opening.add(&self.readings, row);
                if opening.lines > OPENING_LINES {
                    Err(opening.lacks(&self.names[0]))
                } else {
                    Ok(Ended::Nothing)
                }
            }
        }
    }

    fn adopt(&mut self, header: Header) -> Result<(), Fault> {
        let places = self.names.iter().map(|name| header.place_of(name));
        self.progress.places = places.collect::<Result<_, _>>()?;
        self.progress.padded =
            self.progress.places.iter().map(|&it| header.is_padded(it)).collect();
        self.cells = Some(Cells::new(header.delimiter, &self.format));
        self.progress.header = Some(header);
        Ok(())
    }

    /// Whether this first row is the header, under a title that happens to be the column's name.
    #[cold]
    fn replaces_title(&mut self, row: &[u8]) -> Result<bool, Fault> {
        let Some(title) = self.progress.header.clone() else { return Ok(false) };
        match self.as_header(row).filter(|header| title.is_lone && !header.is_lone) {
            Some(header) if header.delimiter == title.delimiter => {
                self.adopt(header).map(|()| true)
            }
            Some(_) if !self.cells.as_ref().is_some_and(|it| it.has_quote(row)) => {
                Err(Fault::HeaderOrRow)
            }
            _ => {
                self.progress.has_rows = self.cells.as_ref().is_some_and(|it| it.width(row) > 0);
                Ok(false)
            }
        }
    }

    /// Checks that the table had its header.
    pub fn finish(&self) -> Result<(), Fault> {
        let has_none = self.cells.is_none() && self.progress.opening.lines > 0;
        if has_none { Err(self.progress.opening.lacks(&self.names[0])) } else { Ok(()) }
    }
}
