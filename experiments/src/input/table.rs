//! One column of a CSV or TSV table.

use anyhow::{Result, bail, ensure};
use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use super::lines::MAX_LINE;
use crate::text;

/// How many lines may come before the header.
const OPENING_LINES: usize = 100;

/// The column that holds the keys.
#[derive(Clone, Debug)]
pub enum Column {
    /// Under this name in a header, which is looked for. The delimiter is found too, if not given.
    Named { name: String, delimiter: Option<u8> },
    /// At this place, from 0, in a table with no header.
    Numbered { place: usize, delimiter: u8 },
}

/// Splits lines into cells. A quoted cell may run over several lines.
struct Cells {
    parser: Reader,
    bytes: Vec<u8>,
    ends: Vec<usize>,
    filled: (usize, usize),
    /// The length so far of a row that has not ended.
    open: Option<usize>,
    delimiter: u8,
}

impl Cells {
    fn new(delimiter: u8) -> Self {
        let parser = ReaderBuilder::new().delimiter(delimiter).build();
        Self { parser, bytes: Vec::new(), ends: Vec::new(), filled: (0, 0), open: None, delimiter }
    }

    /// Takes a line, and returns whether it completes a row.
    fn feed(&mut self, line: &[u8]) -> Result<bool> {
        if self.open.is_none() {
            self.filled = (0, 0);
        }
        let length = self.open.unwrap_or(0) + line.len() + 1;
        ensure!(length <= MAX_LINE + 1, "a quoted cell is still open after 1 MiB; close its quote");
        if self.bytes.len() <= length {
            self.bytes.resize(length + 1, 0);
            self.ends.resize(length + 1, 0);
        }
        self.open = Some(length);
        // Empty input would tell the parser that the file has ended.
        for input in [line, b"\n"].into_iter().filter(|input| !input.is_empty()) {
            let (bytes, ends) = (&mut self.bytes[self.filled.0..], &mut self.ends[self.filled.1..]);
            let (result, _, wrote, ended) = self.parser.read_record(input, bytes, ends);
            self.filled = (self.filled.0 + wrote, self.filled.1 + ended);
            if result == ReadRecordResult::Record {
                self.open = None;
            }
        }
        Ok(self.open.is_none())
    }

    /// Whether a line that starts inside quotes closes them in the middle of a cell. The parser would
    /// take that for the cell's end, though it is a sign that the opening quote was a stray.
    fn closes_quote_early(&self, line: &[u8]) -> bool {
        let mut bytes = line.iter();
        while bytes.any(|&byte| byte == b'"') {
            match bytes.next() {
                Some(b'"') => {}
                next => return next.is_some_and(|&byte| byte != self.delimiter),
            }
        }
        false
    }

    fn len(&self) -> usize {
        self.filled.1
    }

    fn get(&self, place: usize) -> &[u8] {
        if place >= self.len() {
            return &[];
        }
        &self.bytes[place.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[place]]
    }

    fn iter(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.len()).map(|place| self.get(place))
    }
}

/// Where the keys are in each row.
struct Layout {
    cells: Cells,
    place: usize,
    /// The header as written, and its number of cells.
    header: Option<(Vec<u8>, usize)>,
    /// A header written as `id, email` shows that the spaces belong to the delimiter.
    padded: bool,
    /// The header was one word, which may yet prove to be a title above the real one.
    doubtful: bool,
}

impl Layout {
    fn from_header(line: &[u8], name: &str, delimiters: &[u8]) -> Result<Option<Self>> {
        let wanted = name.trim().to_lowercase();
        let is_name = |cell: &[u8]| String::from_utf8_lossy(cell).trim().to_lowercase() == wanted;
        let mut best: Option<Cells> = None;
        for &delimiter in delimiters {
            let mut cells = Cells::new(delimiter);
            if cells.feed(line)?
                && cells.iter().any(is_name)
                && best.as_ref().is_none_or(|it| cells.len() > it.len())
            {
                best = Some(cells);
            }
        }
        let Some(cells) = best else { return Ok(None) };
        let places: Vec<usize> =
            (0..cells.len()).filter(|&place| is_name(cells.get(place))).collect();
        let [place] = places[..] else {
            bail!("the header has {} columns named {name:?}; rename all but one", places.len())
        };
        Ok(Some(Self {
            place,
            header: Some((line.to_vec(), cells.len())),
            padded: cells.get(place).trim_ascii() != cells.get(place),
            doubtful: cells.iter().filter(|cell| !cell.is_empty()).count() == 1,
            cells,
        }))
    }
}

/// Takes a table's lines and gives back one cell of each row.
pub struct ColumnReader {
    name: String,
    delimiters: Vec<u8>,
    layout: Option<Layout>,
    /// The lines passed over in search of the header.
    opening: Vec<String>,
    row_start: u64,
    pub header_line: u64,
    /// Rows with fewer cells than the header, whose cells may have slipped left.
    pub short_rows: u64,
}

impl ColumnReader {
    /// A header of one column names no delimiter, so `usual_delimiter` is taken.
    pub fn new(column: &Column, usual_delimiter: u8) -> Self {
        let (name, delimiters, layout) = match *column {
            Column::Named { ref name, delimiter } => (
                name.clone(),
                delimiter.map_or(vec![usual_delimiter, b',', b';', b'\t'], |it| vec![it]),
                None,
            ),
            Column::Numbered { place, delimiter } => {
                let cells = Cells::new(delimiter);
                (
                    String::new(),
                    vec![],
                    Some(Layout { cells, place, header: None, padded: false, doubtful: false }),
                )
            }
        };
        Self {
            name,
            delimiters,
            layout,
            opening: Vec::new(),
            row_start: 0,
            header_line: 0,
            short_rows: 0,
        }
    }

    /// The key's cell, if this line completes a row of data. It may be empty.
    pub fn cell(&mut self, number: u64, line: &[u8]) -> Result<Option<&[u8]>> {
        if self.layout.as_ref().is_none_or(|it| it.cells.open.is_none()) {
            self.row_start = number;
            if line.is_empty() || self.is_heading(line)? {
                return Ok(None);
            }
        }
        let Some(Layout { cells, place, header, padded, .. }) = &mut self.layout else {
            return Ok(None);
        };
        ensure!(
            cells.open.is_none() || !cells.closes_quote_early(line),
            "a quote opened on line {} is not closed at the end of a cell; close it, or double it inside quotes",
            self.row_start
        );
        if !cells.feed(line)? {
            return Ok(None);
        }
        if let Some((_, width)) = *header {
            self.short_rows += u64::from(cells.len() < width && !cells.get(*place).is_empty());
            ensure!(
                (width..cells.len()).all(|extra| cells.get(extra).is_empty()),
                "the row has {} cells and the header {width}; quote cells that hold the delimiter",
                cells.len()
            );
        }
        let cell = cells.get(*place);
        ensure!(
            number == self.row_start || !cell.contains(&b'\n'),
            "the key's cell runs on from line {}; close the quote there",
            self.row_start
        );
        ensure!(
            !(*padded && cell.starts_with(b" \"")),
            "a space stands before the cell's opening quote; save the table without it"
        );
        Ok(Some(if *padded { cell.trim_ascii() } else { cell }))
    }

    /// Whether the line is the header, a repeat of it, or something above it.
    fn is_heading(&mut self, line: &[u8]) -> Result<bool> {
        let Some(layout) = &mut self.layout else {
            self.layout = Layout::from_header(line, &self.name, &self.delimiters)?;
            self.header_line = self.row_start;
            self.opening.push(text::quoted(line));
            return if self.opening.len() > OPENING_LINES {
                self.finish().map(|()| true)
            } else {
                Ok(true)
            };
        };
        if layout.doubtful && !line.iter().all(|byte| self.delimiters.contains(byte)) {
            layout.doubtful = false;
            if let Ok(Some(real @ Layout { doubtful: false, .. })) =
                Layout::from_header(line, &self.name, &self.delimiters)
            {
                (*layout, self.header_line) = (real, self.row_start);
            }
        }
        Ok(layout.header.as_ref().is_some_and(|(header, width)| *width > 1 && header == line))
    }

    /// Checks that the table had its header, and ended outside quotes.
    pub fn finish(&self) -> Result<()> {
        match &self.layout {
            None if !self.opening.is_empty() => bail!(
                "no column is named {:?} in the opening lines, which start {}; check the name, or \
                 give --delimiter if it is not a comma, semicolon or tab",
                self.name,
                self.opening[..self.opening.len().min(3)].join(", ")
            ),
            Some(Layout { cells: Cells { open: Some(_), .. }, .. }) => {
                bail!("a quote opened on line {} is never closed", self.row_start)
            }
            _ => Ok(()),
        }
    }
}
