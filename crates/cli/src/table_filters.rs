//! The filters inside a Parquet file.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use bloomlab::KeyType;
use bloomlab::interop::Foreign;
use bloomlab::interop::parquet::Parquet;
use bloomlab::interop::row_groups::RowGroup;
use bloomlab::text;
use bloomlab_keys::parquet::{CellType, Leaf, ParquetFile};
use bloomlab_keys::{Batch, Fault};
use serde::Serialize;

use crate::flags::Format;
use crate::terminal;

/// Whether this is a whole Parquet file, and not one filter.
pub fn is_table(path: &Path) -> bool {
    let mut start = [0; 4];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *b"PAR1"
}

fn row_group(file: &ParquetFile, group: usize, column: &Leaf) -> Result<RowGroup> {
    let chunk = file.chunk(group, column)?;
    let filter = chunk.filter.map(|bytes| {
        let left = bytes.limit();
        Parquet::read_in_file(BufReader::new(bytes), left)
    });
    let place =
        || format!("row group {group} of the column {}", text::quoted(column.name.as_bytes()));
    Ok(RowGroup { values: chunk.values, filter: filter.transpose().with_context(place)? })
}

/// One column's filters.
pub struct ColumnFilters {
    cells: CellType,
    groups: Vec<RowGroup>,
}

impl ColumnFilters {
    pub fn load(path: &Path, name: Option<&str>) -> Result<Self> {
        let file = ParquetFile::open(path)?;
        let column = file
            .column(name)
            .map_err(|fault| anyhow::anyhow!("{fault}; give one as --parquet-column"))?;
        let groups = (0..file.row_groups()).map(|group| row_group(&file, group, &column));
        let groups = groups.collect::<Result<Vec<_>>>()?;
        let unfiltered = groups.iter().filter(|it| it.filter.is_none() && it.values > 0).count();
        if unfiltered > 0 {
            let all = text::counted(groups.len() as u64, "row group");
            terminal::say(&format!(
                "With no filter in {unfiltered} of {all}, any key may be present; inspect gives the setting that would write one."
            ));
        }
        Ok(Self { cells: column.cells?, groups })
    }

    /// The type to read keys as. The column's own type then says what they mean.
    pub fn key_type(&self, given: Option<KeyType>) -> Result<KeyType> {
        let own = self.cells.sample().key_type();
        let spells_bytes = |it: KeyType| own == KeyType::Bytes && it.same_kind(KeyType::Hex);
        ensure!(
            given.is_none_or(|it| it == KeyType::Text || it.same_kind(own) || spells_bytes(it)),
            "each value of the column is {}; leave out --key-type",
            self.cells.noun()
        );
        Ok(given.filter(|_| own == KeyType::Bytes).unwrap_or_default())
    }

    /// The chance that a key which is in no row group passes.
    pub fn fpr(&self) -> f64 {
        1.0 - self.groups.iter().map(|group| 1.0 - group.fpr()).product::<f64>()
    }

    /// Whether any row group may hold each key, or the place of one that is not of the column's type.
    pub fn answer(&self, batch: &Batch) -> Result<Vec<bool>, (usize, Fault)> {
        let answer = |(place, key)| {
            let forms = self.cells.stored_forms(key).map_err(|fault| (place, fault))?;
            Ok(forms.iter().any(|form| self.groups.iter().any(|group| group.may_hold(form))))
        };
        batch.keys().iter().enumerate().map(answer).collect()
    }
}

#[derive(Serialize)]
struct Facts {
    /// In quotes, so that a spreadsheet takes it as text.
    column: String,
    row_group: usize,
    values: u64,
    has_filter: bool,
    filter_bytes: Option<u64>,
    estimated_keys: Option<u64>,
    implied_fpr: f64,
    mend: String,
}

/// Prints what each column of each row group has, and what would give it a rate of `fpr`.
pub fn inspect(path: &Path, only: Option<&str>, fpr: f64, format: Format) -> Result<()> {
    let (file, mut all) = (ParquetFile::open(path)?, Vec::new());
    let columns = if only.is_some() { vec![file.column(only)?] } else { file.columns().collect() };
    for (column, place) in
        columns.iter().flat_map(|column| (0..file.row_groups()).map(move |it| (column, it)))
    {
        let (group, name) =
            (row_group(&file, place, column)?, serde_json::to_string(&column.name)?);
        let mend = group.mend(fpr, &name).map(|mend| mend.unwrap_or_else(|why| why.to_string()));
        all.push(Facts {
            column: if format == Format::Json { column.name.clone() } else { name },
            row_group: place,
            values: group.values,
            has_filter: group.filter.is_some(),
            filter_bytes: group.filter.as_ref().map(|it| it.bits() / 8),
            estimated_keys: group.distinct(),
            implied_fpr: group.fpr(),
            mend: mend.unwrap_or_default(),
        });
    }
    terminal::print_rows(&all, format, || table(&all, fpr))
}

fn table(all: &[Facts], fpr: f64) -> String {
    let width = all.iter().map(|it| it.column.chars().count()).fold(6, usize::max);
    let line = |[column, group, values, size, keys, rate, mend]: [String; 7]| {
        text::printable(format!("{column:width$}  {group:>9}  {values:>11}  {size:>8}  {keys:>11}  {rate:>8}  {mend}").trim_end()) + "\n"
    };
    let heading = [
        "column",
        "row group",
        "values",
        "filter",
        "distinct",
        "rate",
        &format!("for {}", text::round_rate(fpr)),
    ]
    .map(String::from);
    let rows = all.iter().map(|it| {
        let size = it.filter_bytes.map_or("none".into(), |bytes| text::bytes(bytes as f64));
        let keys = it.estimated_keys.map(text::count).unwrap_or_default();
        [
            it.column.clone(),
            it.row_group.to_string(),
            text::count(it.values),
            size,
            keys,
            text::rate(it.implied_fpr),
            it.mend.clone(),
        ]
    });
    let is_any_mended = all.iter().any(|it| !it.mend.is_empty());
    let note = "\nThose settings are pyarrow's; take a column's largest. For other writers, ask experiments pick --for parquet.\n";
    [heading].into_iter().chain(rows).map(line).chain(is_any_mended.then(|| note.into())).collect()
}
