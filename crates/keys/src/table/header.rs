//! Finding a table's header: the first line that names the column, under lines that are too narrow to be one.

use super::cells::Cells;
use crate::error::listing;
use crate::records::is_spaced;
use crate::{Delimiter, Fault};

/// How many lines may come before the header.
pub const OPENING_LINES: u64 = 100;

fn plain(name: &[u8]) -> String {
    String::from_utf8_lossy(name).trim().to_lowercase()
}

#[derive(Clone, PartialEq)]
pub struct Header {
    names: Vec<Vec<u8>>,
    pub delimiter: Delimiter,
    pub line: u64,
    /// Whether only one of its cells is filled, so that it may yet prove to be a title.
    pub is_lone: bool,
}

impl Header {
    /// A row as a header, under whichever delimiter gives it this name and the most cells.
    ///
    /// Each of the `readings` has split the row, if it could.
    pub fn of(readings: &[Cells], row: &[u8], name: &str, line: u64) -> Option<Self> {
        let (wanted, ended) =
            (plain(name.as_bytes()), || readings.iter().filter(|it| !it.is_open()));
        let can_be_split = ended().any(|it| it.len() > 1 && it.closed_early.is_empty());
        let names_it = |cells: &&Cells| {
            (cells.len() > 1 || !can_be_split)
                && cells.iter(row).enumerate().any(|(place, cell)| {
                    plain(cell) == wanted && !cells.closed_early.contains(&place)
                })
        };
        let cells = ended().rev().filter(names_it).max_by_key(|it| it.len())?;
        let names = Vec::from_iter(cells.iter(row).map(<[u8]>::to_vec));
        let is_lone = names.iter().filter(|it| !it.trim_ascii().is_empty()).count() == 1;
        Some(Self { names, delimiter: cells.delimiter, line, is_lone })
    }

    pub fn len(&self) -> usize {
        self.names.len()
    }

    /// The place of a column, whose name may be in any case.
    pub fn place_of(&self, name: &str) -> Result<usize, Fault> {
        let wanted = plain(name.as_bytes());
        let places =
            Vec::from_iter((0..self.len()).filter(|&place| plain(&self.names[place]) == wanted));
        match places[..] {
            [place] => Ok(place),
            [] => Err(Fault::NoSuchColumn {
                name: name.into(),
                known: listing(self.names.iter().map(|it| &it[..])),
            }),
            _ => Err(Fault::SameName { name: name.into(), count: places.len() }),
        }
    }

    /// A header written as `id, email` shows that the spaces belong to the delimiter.
    pub fn is_padded(&self, place: usize) -> bool {
        is_spaced(&self.names[place])
    }

    /// A quick test that every row passes which has the header's names, in any order. With one column, a
    /// repeat is as likely a key.
    #[inline(always)]
    pub fn may_recur_in(&self, cells: &Cells, row: &[u8], place: usize) -> bool {
        let name = &self.names[place][..];
        cells.len() == self.len()
            && cells.len() > 1
            && cells
                .iter(row)
                .any(|cell| cell.len() == name.len() && cell.eq_ignore_ascii_case(name))
    }

    pub fn is_repeated_by(&self, cells: &Cells, row: &[u8]) -> bool {
        cells.iter(row).eq(&self.names)
    }

    /// Whether a row has these very names, but some other one at any of the `places`.
    pub fn is_reordered_by(&self, cells: &Cells, row: &[u8], places: &[usize]) -> bool {
        let [mut ours, mut theirs] = [
            Vec::from_iter(self.names.iter().map(|it| plain(it))),
            cells.iter(row).map(plain).collect(),
        ];
        let has_moved = places.iter().any(|&place| ours[place] != theirs[place]);
        ours.sort();
        theirs.sort();
        has_moved && ours == theirs
    }
}

/// The lines that have come before any that names the column.
#[derive(Clone, Default, PartialEq)]
pub struct Opening {
    pub lines: u64,
    /// The greatest width among them under each delimiter, and the same where prose is one cell.
    widths: Vec<(usize, usize)>,
    /// The cells of the first of the widest, which is the header if no other is.
    known: Box<str>,
    pub ends_with_gap: bool,
}

impl Opening {
    pub fn add(&mut self, readings: &[Cells], row: &[u8]) {
        self.ends_with_gap = readings.iter().any(|it| !it.is_open() && it.width(row) == 0);
        self.widths.resize(readings.len(), (0, 0));
        let widest = readings.iter().rev().max_by_key(|it| it.width(row));
        if let Some(cells) =
            widest.filter(|it| self.widths.iter().all(|known| it.width(row) > known.0))
        {
            self.known =
                listing(cells.iter(row).map(<[u8]>::trim_ascii).filter(|it| !it.is_empty()));
        }
        for ((widest, as_prose), cells) in self.widths.iter_mut().zip(readings) {
            let is_prose =
                cells.iter(row).skip(1).all(|it| it.first().is_none_or(|&first| first == b' '));
            *widest = cells.width(row).max(*widest);
            *as_prose = if is_prose { 1 } else { cells.width(row) }.max(*as_prose);
        }
        self.lines += 1;
    }

    /// Checks that these lines can be a title above this header, and so that it is no row under one of them.
    pub fn ensure_is_title(
        &self,
        header: &Header,
        readings: &[Cells],
        row: &[u8],
        name: &str,
    ) -> Result<(), Fault> {
        let is_padded = (1..header.len()).any(|place| header.is_padded(place));
        let is_title = |(&(widest, as_prose), cells): (&(usize, usize), &Cells)| match (
            if is_padded { widest } else { as_prose },
            cells.width(row),
        ) {
            _ if cells.delimiter != header.delimiter && cells.len() < 2 => true,
            (..=1, 2..) => true,
            (..=1, _) => self.ends_with_gap && self.lines == 1,
            (above, own) => self.ends_with_gap && above < own,
        };
        if self.widths.iter().zip(readings).all(is_title) {
            return Ok(());
        }
        Err(Fault::NameInRow { name: name.into(), known: self.known.clone() })
    }

    /// Why no header was found.
    pub fn lacks(&self, name: &str) -> Fault {
        Fault::NoHeader { name: name.into(), widest: self.known.clone() }
    }
}
