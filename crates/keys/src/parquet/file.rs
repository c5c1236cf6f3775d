//! An open Parquet file: its columns, and the filters beside them.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use bloomlab::text;
use parquet::column::page::PageReader;
use parquet::errors::ParquetError;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataReader};
use parquet::file::reader::SerializedPageReader;

use super::arrow_note::is_duration;
use super::cells::CellType;
use super::shared::SharedFile;
use crate::error::listing;
use crate::format::extensions;
use crate::{Fault, KeyFile, KeyFormat};

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Whether a panic on this thread would be a damaged file's doing, and be returned as an error. A panic
/// hook should then say nothing.
pub fn is_guarded() -> bool {
    IS_GUARDED.get()
}

/// The decoders assert much that a damaged file makes false.
pub(super) fn guarded<T, E: From<ParquetError>>(
    decode: impl FnOnce() -> Result<T, E>,
) -> Result<T, E> {
    let was = IS_GUARDED.replace(true);
    let outcome = catch_unwind(AssertUnwindSafe(decode));
    IS_GUARDED.set(was);
    outcome.unwrap_or_else(|_| Err(ParquetError::General("its contents are damaged".into()).into()))
}

impl From<ParquetError> for Fault {
    fn from(error: ParquetError) -> Self {
        Self::BadParquet(text::printable(error.to_string().trim_start_matches("Parquet error: ")))
    }
}

/// An open Parquet file.
pub struct ParquetFile {
    pub(super) file: SharedFile,
    metadata: ParquetMetaData,
}

/// A column that has no columns within it.
pub struct Leaf {
    /// Its place among them.
    pub place: usize,
    /// Its name, with dots between its parts.
    pub name: String,
    /// What its values are, or why they are not keys.
    pub cells: Result<CellType, Fault>,
}

/// One column of one row group.
pub struct ColumnChunk {
    /// Its values, nulls included.
    pub values: u64,
    /// The bytes from the start of its filter to the end of the file, if it has one.
    pub filter: Option<io::Take<SharedFile>>,
}

impl ParquetFile {
    /// Opens it and reads its footer.
    pub fn open(path: &std::path::Path) -> Result<Self, Fault> {
        let mut file = File::open(path).map_err(Fault::Unopened)?;
        if !file.metadata()?.is_file() {
            return Err(Fault::Unseekable);
        }
        let mut end = [0; 4];
        let ended = file.seek(SeekFrom::End(-4)).and_then(|_| file.read_exact(&mut end));
        if ended.is_err() || !end.starts_with(b"PAR") {
            return Err(Fault::NotParquet);
        }
        let metadata = guarded(|| ParquetMetaDataReader::new().parse_and_finish(&file))?;
        Ok(Self { file: SharedFile::new(file)?, metadata })
    }

    pub(crate) fn of(file: &KeyFile) -> Result<Self, Fault> {
        let is_plain = !file.is_stdin() && extensions(&file.path).1.is_none();
        if is_plain { Self::open(&file.path) } else { Err(Fault::Unseekable) }
    }

    pub(super) fn metadata(&self) -> &ParquetMetaData {
        &self.metadata
    }

    /// The number of row groups.
    pub fn row_groups(&self) -> usize {
        self.metadata().num_row_groups()
    }

    /// Every column.
    pub fn columns(&self) -> impl Iterator<Item = Leaf> {
        let columns = self.metadata().file_metadata().schema_descr().columns().iter().enumerate();
        columns.map(|(place, column)| Leaf {
            place,
            name: column.path().string(),
            cells: CellType::of(column),
        })
    }

    fn listing(&self) -> Box<str> {
        let names = Vec::from_iter(self.columns().map(|it| it.name));
        listing(names.iter().map(String::as_bytes))
    }

    /// The column of this name, in any case if only one has it. With no name, the only column.
    pub fn column(&self, name: Option<&str>) -> Result<Leaf, Fault> {
        let only = |is_it: &dyn Fn(&Leaf) -> bool| {
            let mut found = self.columns().filter(is_it);
            found.next().filter(|_| found.next().is_none())
        };
        let Some(name) = name else {
            return only(&|_| true).ok_or_else(|| Fault::WhichColumn(self.listing()));
        };
        let found = only(&|it| it.name == name)
            .or_else(|| only(&|it| it.name.to_lowercase() == name.to_lowercase()));
        found.ok_or_else(|| {
            match self.columns().find(|it| it.name.starts_with(&format!("{name}."))) {
                Some(Leaf { cells: Err(Fault::ListColumn), .. }) => Fault::ListColumn,
                Some(_) => Fault::CompoundField,
                None => Fault::NoSuchColumn { name: name.into(), known: self.listing() },
            }
        })
    }

    /// The column of each field of a key.
    pub(crate) fn key_columns(&self, format: &KeyFormat) -> Result<Vec<Leaf>, Fault> {
        let of_keys = |name: Option<&str>| match self.column(name)? {
            column if is_duration(self.metadata.file_metadata(), &column.name) => {
                Err(Fault::OddColumn("durations".into()))
            }
            column => Ok(column),
        };
        match format.columns() {
            [] => Ok(vec![of_keys(None)?]),
            columns => columns.iter().map(|it| of_keys(Some(&it.name()))).collect(),
        }
    }

    /// One column of one row group.
    pub fn chunk(&self, row_group: usize, column: &Leaf) -> Result<ColumnChunk, Fault> {
        let chunk =
            guarded(|| Ok::<_, Fault>(self.metadata().row_group(row_group).column(column.place)))?;
        let filter = chunk.bloom_filter_offset().map(|offset| -> io::Result<_> {
            Ok(self.file.from(offset.try_into().map_err(io::Error::other)?))
        });
        Ok(ColumnChunk { values: chunk.num_values().max(0) as u64, filter: filter.transpose()? })
    }

    pub(super) fn chunk_metadata(
        &self,
        row_group: usize,
        column: usize,
    ) -> Result<ColumnChunkMetaData, ParquetError> {
        let chunk = self.metadata.row_group(row_group).column(column);
        // Some writers put 0 for a dictionary that is not there.
        let dictionary = chunk.dictionary_page_offset().filter(|&offset| offset > 0);
        chunk.clone().into_builder().set_dictionary_page_offset(dictionary).build()
    }

    pub(super) fn pages(
        &self,
        row_group: usize,
        column: usize,
    ) -> Result<Box<dyn PageReader>, ParquetError> {
        let (chunk, rows) = (
            self.chunk_metadata(row_group, column)?,
            self.metadata.row_group(row_group).num_rows(),
        );
        Ok(Box::new(SerializedPageReader::new(
            Arc::new(self.file.clone()),
            &chunk,
            rows.try_into()?,
            None,
        )?))
    }
}
