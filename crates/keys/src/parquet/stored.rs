//! Values as Parquet stores them.

use bloomlab::KeyList;

use super::cells::{Cell, CellType};

#[derive(Debug)]
pub enum Values {
    Narrow(Vec<i32>),
    Wide(Vec<i64>),
    Floats(Vec<f32>),
    Doubles(Vec<f64>),
    Bytes(KeyList),
}

/// Some rows of one column. A row has the next value if its level is `present`.
#[derive(Debug)]
pub struct Stored {
    pub cells: CellType,
    pub rows: usize,
    pub present: i16,
    pub levels: Vec<i16>,
    pub values: Values,
}

impl Stored {
    pub fn byte_strings_length(&self) -> usize {
        if let Values::Bytes(all) = &self.values { all.backing().len() } else { 0 }
    }

    #[inline(always)]
    fn each_of<'a>(
        &self,
        mut cells: impl ExactSizeIterator<Item = Cell<'a>>,
        mut visit: impl FnMut(Option<Cell<'a>>),
    ) {
        if cells.len() == self.rows {
            return cells.for_each(|cell| visit(Some(cell)));
        }
        self.levels
            .iter()
            .for_each(|&level| visit(if level == self.present { cells.next() } else { None }));
    }

    /// Visits each row's cell, or `None` for a null.
    #[inline(always)]
    pub(super) fn each<'a>(&'a self, visit: impl FnMut(Option<Cell<'a>>)) {
        match &self.values {
            Values::Narrow(all) => {
                self.each_of(all.iter().map(|&whole| Cell::Whole(whole.into())), visit)
            }
            Values::Wide(all) => self.each_of(all.iter().copied().map(Cell::Whole), visit),
            Values::Floats(all) => self.each_of(all.iter().copied().map(Cell::Float), visit),
            Values::Doubles(all) => self.each_of(all.iter().copied().map(Cell::Double), visit),
            Values::Bytes(all) => self.each_of(all.iter().map(Cell::Bytes), visit),
        }
    }
}
