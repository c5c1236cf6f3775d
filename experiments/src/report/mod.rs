//! Tables, charts and the page, as pure functions of rows.

pub mod advice;
pub mod audit;
pub mod chart;
pub mod compare;
pub mod crossover;
mod folder;
pub mod fpr;
pub mod frontier;
pub mod latex;
pub mod markdown;
mod overlay;
mod page;
mod parameters;
pub mod pick;
pub mod ranges;
pub mod rate_charts;
pub mod rows;
pub mod shell;
pub mod size;
mod table;
pub mod tree;
pub mod versus;
pub mod walkthrough;

pub use folder::{Folder, Run};
pub use table::{Column, Table};

use anyhow::Result;

use chart::Chart;

/// A kind of result, which a folder keeps as `NAME.csv`.
#[derive(Clone, Copy)]
pub struct Kind {
    pub name: &'static str,
    /// Presents the contents of that file.
    pub present: fn(&[u8]) -> Result<Section>,
}

/// One result, ready for the terminal or the page.
#[derive(Debug, Default)]
pub struct Section {
    pub title: String,
    /// The question that it answers.
    pub question: String,
    /// The literature, if it is a study.
    pub source: String,
    pub parts: Vec<Part>,
    /// Terms, and what they mean.
    pub glossary: Vec<(&'static str, &'static str)>,
}

/// The tables and charts of one case, and what they show.
#[derive(Debug, Default)]
pub struct Part {
    pub title: String,
    pub tables: Vec<Table>,
    pub notes: Vec<String>,
    pub findings: Vec<String>,
    pub charts: Vec<Chart>,
    /// Text to copy, which is never wrapped.
    pub code: String,
    /// Whether a terminal shows it only when asked.
    pub is_detail: bool,
}

impl Section {
    pub fn of_table(table: Table, note: &str) -> Self {
        let part = Part { tables: vec![table], notes: vec![note.into()], ..Part::default() };
        Self { parts: vec![part], ..Self::default() }
    }

    /// Each table that has rows, with its caption or else its part's title.
    fn captioned_tables(&self) -> impl Iterator<Item = (&str, &Table)> {
        let all = self.parts.iter().flat_map(|part| part.tables.iter().map(move |it| (part, it)));
        all.filter(|(_, table)| !table.rows.is_empty()).map(|(part, table)| {
            (if table.caption.is_empty() { &*part.title } else { &*table.caption }, table)
        })
    }

    /// Everything but the charts, within 100 columns.
    pub fn to_text(&self) -> String {
        let wrapped = |text: &String| {
            let options = textwrap::Options::new(table::TERMINAL_WIDTH).subsequent_indent("  ");
            textwrap::fill(text, options.word_splitter(textwrap::WordSplitter::NoHyphenation))
        };
        let paragraph = |texts: &[String]| texts.iter().map(wrapped).collect::<Vec<_>>().join("\n");
        let mut blocks = Vec::new();
        for part in &self.parts {
            blocks.push(wrapped(&part.title));
            blocks.extend(part.tables.iter().map(Table::to_text));
            blocks.extend([paragraph(&part.notes), paragraph(&part.findings), part.code.clone()]);
        }
        blocks.retain(|block| !block.is_empty());
        blocks.join("\n\n") + "\n"
    }
}
