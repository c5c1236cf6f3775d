//! Chosen rows of Parquet files, in a file of the very same schema.
//!
//! Each column is copied as it is stored, with its levels, so no type is converted and nesting is kept.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use bloomlab::text;
use parquet::basic::LogicalType;
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::ColumnDescPtr;

use super::arrow_note::hidden_types;
use super::encoding::{Encoded, encode};
use super::file::{ParquetFile, guarded};
use crate::{Error, Fault, KeyFile};

/// No further row group is begun while those in hand come to this.
const MOST_BYTES_IN_HAND: i64 = 128 << 20;

pub struct Copier<W: Write + Send> {
    writer: SerializedFileWriter<Output<W>>,
    source: Option<Arc<(KeyFile, ParquetFile)>>,
    /// Of the row group so far.
    chosen: Vec<bool>,
    in_hand: VecDeque<Job>,
}

/// A row group that a thread is encoding.
struct Job {
    source: Arc<(KeyFile, ParquetFile)>,
    bytes: i64,
    thread: JoinHandle<Result<Vec<Encoded>, ParquetError>>,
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
            in_hand: VecDeque::new(),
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
        let chosen = std::mem::take(&mut self.chosen);
        let source = match self.source.take().filter(|it| it.0.path == file.path) {
            Some(known) => known,
            None => Arc::new((
                file.clone(),
                ParquetFile::of(file).map_err(|it| io::Error::other(file.error(it)))?,
            )),
        };
        // A file's rows are written by the time it has been read, while its caller can still be stopped.
        let is_last = group + 1 == source.1.row_groups();
        let most = if is_last || file.format.threads == 1 { 0 } else { file.format.thread_count() };
        self.source = Some(source.clone());
        if chosen.contains(&true) {
            let (own, properties) = (source.clone(), self.writer.properties().clone());
            let thread = thread::Builder::new().spawn(move || {
                let columns = 0..own.1.metadata().row_group(group).num_columns();
                guarded(|| {
                    columns
                        .map(|place| encode(&own.1, (group, place), &chosen, &properties))
                        .collect()
                })
            })?;
            let bytes = source.1.metadata().row_group(group).compressed_size();
            self.in_hand.push_back(Job { source, bytes, thread });
        }
        while self.in_hand.len() > most
            || self.in_hand.iter().map(|it| it.bytes).fold(0, i64::saturating_add)
                > MOST_BYTES_IN_HAND
        {
            self.write_oldest()?;
        }
        Ok(())
    }

    fn write_oldest(&mut self) -> io::Result<()> {
        let Some(Job { source, thread, .. }) = self.in_hand.pop_front() else { return Ok(()) };
        let columns = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        let write = || {
            let (columns, mut group) = (columns?, self.writer.next_row_group()?);
            columns
                .into_iter()
                .try_for_each(|(bytes, closed)| group.append_column(&bytes, closed))?;
            group.close().map(drop)
        };
        guarded(write).map_err(|error| {
            blame(error).unwrap_or_else(|error| io::Error::other(source.0.error(error.into())))
        })
    }

    pub fn finish(mut self) -> io::Result<()> {
        while !self.in_hand.is_empty() {
            self.write_oldest()?;
        }
        self.writer.finish().map_err(|error| blame(error).unwrap_or_else(io::Error::other))?;
        self.writer.flush()
    }
}
