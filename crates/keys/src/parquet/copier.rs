//! Chosen rows of Parquet files, in a file of the very same schema.
//!
//! Each column is copied as it is stored, with its levels, so no type is converted and nesting is kept.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use bloomlab::text;
use parquet::basic::LogicalType;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::ColumnDescPtr;

use super::arrow_note::hidden_types;
use super::file::{ParquetFile, guarded};
use crate::{Error, Fault, KeyFile};

const ROWS_AT_ONCE: usize = 1_024;

pub struct Copier<W: Write + Send> {
    writer: SerializedFileWriter<Output<W>>,
    source: Option<(PathBuf, ParquetFile)>,
    /// Of the row group so far.
    chosen: Vec<bool>,
}

/// Marks its errors, which would otherwise pass for the input's.
struct Output<W>(W);

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
struct Unwritten(io::Error);

impl<W: Write> Write for Output<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).map_err(|error| io::Error::new(error.kind(), Unwritten(error)))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush().map_err(|error| io::Error::new(error.kind(), Unwritten(error)))
    }
}

/// The output's error, or else the input's.
fn blame(error: ParquetError) -> Result<io::Error, ParquetError> {
    let ParquetError::External(inner) = error else { return Err(error) };
    match inner.downcast::<io::Error>().map_err(ParquetError::External)?.downcast() {
        Ok(Unwritten(error)) => Ok(error),
        Err(error) => Err(error.into()),
    }
}

fn copy<T: DataType>(
    mut from: ColumnReaderImpl<T>,
    to: &mut SerializedColumnWriter,
    chosen: &[bool],
) -> Result<(), ParquetError> {
    let to = to.typed::<T>();
    let (present, is_repeated) =
        (to.get_descriptor().max_def_level(), to.get_descriptor().max_rep_level() > 0);
    for chosen in chosen.chunks(ROWS_AT_ONCE) {
        let (mut defined, mut repeated, mut values) = (Vec::new(), Vec::new(), Vec::new());
        let (rows, _, levels) =
            from.read_records(chosen.len(), Some(&mut defined), Some(&mut repeated), &mut values)?;
        if rows != chosen.len() {
            return Err(ParquetError::General("a column has fewer rows than its row group".into()));
        }
        let (mut rows, mut is_kept) = (chosen.iter(), false);
        let kept = Vec::from_iter((0..levels).map(|level| {
            if !is_repeated || repeated[level] == 0 {
                is_kept = rows.next() == Some(&true);
            }
            is_kept
        }));
        let mut valued = (0..levels).filter(|&level| present == 0 || defined[level] == present);
        values.retain(|_| valued.next().is_some_and(|level| kept[level]));
        for levels in [&mut defined, &mut repeated] {
            let mut kept = kept.iter();
            levels.retain(|_| kept.next() == Some(&true));
        }
        if kept.contains(&true) {
            to.write_batch(
                &values,
                (present > 0).then_some(&defined),
                is_repeated.then_some(&repeated),
            )?;
        }
    }
    Ok(())
}

impl<W: Write + Send> Copier<W> {
    /// The output has the first file's codecs and notes.
    pub fn new(files: &[KeyFile], out: W) -> Result<Self, Error> {
        let open = |file: &KeyFile| ParquetFile::of(file).map_err(|fault| file.error(fault));
        let first = open(&files[0])?;
        let about = first.metadata().file_metadata();
        let is_unknown = |column: &ColumnDescPtr| {
            matches!(column.logical_type_ref(), Some(LogicalType::_Unknown { .. }))
        };
        if about.schema_descr().columns().iter().any(is_unknown) {
            return Err(files[0].error(Fault::TooNewToCopy));
        }
        for file in &files[1..] {
            let other = open(file)?;
            let other = other.metadata().file_metadata();
            let [ours, theirs] = [about, other].map(|it| it.schema().get_fields());
            // The output has the first file's note, by which another's values could be read as something else.
            let what = match ours.iter().zip(theirs).find(|(ours, theirs)| ours != theirs) {
                Some((ours, theirs)) if ours.name() == theirs.name() => {
                    format!("the type of the column {}", text::quoted(ours.name().as_bytes()))
                }
                _ if ours != theirs => "their columns".into(),
                _ if hidden_types(other) != hidden_types(about) => {
                    "the Arrow types of their columns, such as categories or units of time".into()
                }
                _ => continue,
            };
            return Err(file.error(Fault::UnlikeRows(what)));
        }
        let columns =
            first.metadata().row_groups().iter().take(1).flat_map(|group| group.columns());
        let properties =
            WriterProperties::builder().set_key_value_metadata(about.key_value_metadata().cloned());
        let properties = columns.fold(properties, |it, column| {
            it.set_column_compression(column.column_path().clone(), column.compression())
        });
        let writer = SerializedFileWriter::new(
            Output(out),
            about.schema_descr().root_schema_ptr(),
            Arc::new(properties.build()),
        );
        Ok(Self {
            writer: writer.map_err(|error| files[0].error(error.into()))?,
            source: None,
            chosen: Vec::new(),
        })
    }

    pub fn write(
        &mut self,
        file: &KeyFile,
        chosen: &[bool],
        ends_group: Option<usize>,
    ) -> io::Result<()> {
        self.chosen.extend_from_slice(chosen);
        let Some(group) = ends_group else { return Ok(()) };
        let (chosen, unreadable) =
            (std::mem::take(&mut self.chosen), |fault| io::Error::other(file.error(fault)));
        if !chosen.contains(&true) {
            return Ok(());
        }
        let known = self.source.take().filter(|it| it.0 == file.path).map(|it| Ok(it.1));
        let source = known.unwrap_or_else(|| ParquetFile::of(file)).map_err(unreadable)?;
        let copied = guarded(|| self.copy_group(&source, group, &chosen));
        self.source = Some((file.path.clone(), source));
        copied.map_err(|error| blame(error).unwrap_or_else(|error| unreadable(error.into())))
    }

    fn copy_group(
        &mut self,
        source: &ParquetFile,
        group: usize,
        chosen: &[bool],
    ) -> Result<(), ParquetError> {
        let (mut writer, mut place) = (self.writer.next_row_group()?, 0);
        while let Some(mut to) = writer.next_column()? {
            match source.values(group, place)? {
                ColumnReader::BoolColumnReader(from) => copy(from, &mut to, chosen),
                ColumnReader::Int32ColumnReader(from) => copy(from, &mut to, chosen),
                ColumnReader::Int64ColumnReader(from) => copy(from, &mut to, chosen),
                ColumnReader::Int96ColumnReader(from) => copy(from, &mut to, chosen),
                ColumnReader::FloatColumnReader(from) => copy(from, &mut to, chosen),
                ColumnReader::DoubleColumnReader(from) => copy(from, &mut to, chosen),
                ColumnReader::ByteArrayColumnReader(from) => copy(from, &mut to, chosen),
                ColumnReader::FixedLenByteArrayColumnReader(from) => copy(from, &mut to, chosen),
            }?;
            to.close()?;
            place += 1;
        }
        writer.close().map(drop)
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.writer.finish().map_err(|error| blame(error).unwrap_or_else(io::Error::other))?;
        self.writer.flush()
    }
}
