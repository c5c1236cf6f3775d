//! A table of text.

use comfy_table::{CellAlignment, ColumnConstraint, ContentArrangement, presets};

pub const TERMINAL_WIDTH: usize = 100;

#[derive(Debug, Default)]
pub struct Table {
    pub caption: String,
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

/// A column's heading, and how to fill it from an item. `None` is an empty cell.
pub type Column<'a, T> = (&'a str, &'a dyn Fn(&T) -> Option<String>);

impl Table {
    /// A row for each item. Columns that would be empty throughout are left out.
    pub fn of<'a, T: 'a>(items: impl IntoIterator<Item = &'a T>, columns: &[Column<T>]) -> Self {
        let items: Vec<&T> = items.into_iter().collect();
        let used: Vec<_> = columns
            .iter()
            .filter(|(_, cell)| items.iter().any(|item| cell(item).is_some()))
            .collect();
        let row = |item: &&T| used.iter().map(|(_, cell)| cell(item).unwrap_or_default()).collect();
        Self {
            caption: String::new(),
            header: used.iter().map(|(heading, _)| (*heading).into()).collect(),
            rows: items.iter().map(row).collect(),
        }
    }

    #[must_use]
    pub fn captioned(self, caption: &str) -> Self {
        Self { caption: caption.into(), ..self }
    }

    /// Whether a page should start with it folded.
    pub fn is_long(&self) -> bool {
        self.rows.len() > 24
    }

    /// Whether a column holds numbers, which align to the right.
    pub fn is_numeric(&self, column: usize) -> bool {
        let numeric = |cell: &String| {
            cell.chars().next().is_none_or(|first| first.is_ascii_digit() || "<+-".contains(first))
        };
        self.rows.iter().all(|row| numeric(&row[column]))
    }

    pub fn to_text(&self) -> String {
        if self.rows.is_empty() {
            return String::new();
        }
        let mut table = comfy_table::Table::new();
        table.load_style(presets::NOTHING).set_header(&self.header).add_rows(&self.rows);
        table.set_content_arrangement(ContentArrangement::Dynamic).set_width(TERMINAL_WIDTH as u16);
        for (index, column) in table.column_iter_mut().enumerate() {
            column.set_padding((if index == 0 { 0 } else { 2 }, 0));
            if self.is_numeric(index) {
                column.set_cell_alignment(CellAlignment::Right);
                column.set_constraint(ColumnConstraint::ContentWidth);
            }
        }
        format!("{}\n{}", self.caption, table.trim_fmt()).trim_start_matches('\n').to_owned()
    }
}
