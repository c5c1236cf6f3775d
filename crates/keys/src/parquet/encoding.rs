//! The chosen rows of one row group, encoded again in memory.

use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::Encoding;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::column::writer::{ColumnCloseResult, ColumnWriterImpl};
use parquet::data_type::DataType;
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};

use super::file::ParquetFile;

const ROWS_AT_ONCE: usize = 1_024;

pub type Encoded = (Bytes, ColumnCloseResult);

fn copy<T: DataType>(
    mut from: ColumnReaderImpl<T>,
    mut to: ColumnWriterImpl<T>,
    chosen: &[bool],
) -> Result<ColumnCloseResult, ParquetError> {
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
    to.close()
}

pub fn encode(
    source: &ParquetFile,
    (group, place): (usize, usize),
    chosen: &[bool],
    properties: &WriterProperties,
) -> Result<Encoded, ParquetError> {
    let chunk = source.metadata().row_group(group).column(place);
    // Where a dictionary did not serve the file's own writer, building one is time lost.
    let is_coded =
        |it: Encoding| matches!(it, Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY);
    let had_dictionary = chunk.encodings().any(is_coded)
        && chunk.page_encoding_stats_mask().is_none_or(|pages| pages.encodings().all(is_coded));
    let properties =
        Arc::new(properties.clone().into_builder().set_dictionary_enabled(had_dictionary).build());
    let (mut out, column) = (TrackedWrite::new(Vec::new()), chunk.column_descr_ptr());
    macro_rules! copy {
        ($($variant:ident)*) => {
            match get_column_reader(column.clone(), source.pages(group, place)?) {
                $(ColumnReader::$variant(from) => {
                    copy(from, ColumnWriterImpl::new(column, properties, Box::new(SerializedPageWriter::new(&mut out))), chosen)
                })*
            }
        };
    }
    let closed = copy!(BoolColumnReader Int32ColumnReader Int64ColumnReader Int96ColumnReader FloatColumnReader
        DoubleColumnReader ByteArrayColumnReader FixedLenByteArrayColumnReader)?;
    Ok((out.into_inner()?.into(), closed))
}
