//! The keys' columns, and any weights beside them, a few thousand rows at a time.

use std::collections::VecDeque;

use bloomlab::{KeyList, KeyType};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::{AsBytes, DataType, Int96};

use super::ahead::PagesAhead;
use super::cells::CellType;
use super::file::{Leaf, ParquetFile, guarded};
use super::stored::{Stored, Values};
use crate::{Batch, Fault, KeyFile};

/// A batch starts small, and grows while its values are short.
const FIRST_ROWS: usize = 64;
const MOST_ROWS: usize = 8_192;
const USUAL_BYTES: usize = 1 << 18;

/// A smaller column chunk is decompressed sooner than a thread is started.
const LEAST_BYTES_AHEAD: i64 = 1 << 18;

struct Source {
    place: usize,
    cells: CellType,
    /// The level at which a value is there.
    present: i16,
    reader: Option<ColumnReader>,
    /// Those of the next row groups.
    coming: VecDeque<Result<ColumnReader, Fault>>,
}

pub struct Cursor {
    file: ParquetFile,
    /// The columns of the key's fields, and then any weights'.
    sources: Vec<Source>,
    threads: usize,
    next_group: usize,
    left_in_group: usize,
    rows_read: u64,
    rows_at_once: usize,
}

fn open(
    file: &ParquetFile,
    group: usize,
    place: usize,
    threads: usize,
) -> Result<ColumnReader, Fault> {
    let (chunk, pages) =
        (file.metadata().row_group(group).column(place), file.pages(group, place)?);
    let is_ahead = threads > 1 && chunk.uncompressed_size() >= LEAST_BYTES_AHEAD;
    Ok(get_column_reader(
        chunk.column_descr_ptr(),
        if is_ahead { PagesAhead::start(pages)? } else { pages },
    ))
}

fn read<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    rows: usize,
    levels: &mut Vec<i16>,
) -> Result<Vec<T::T>, Fault> {
    let mut values = Vec::with_capacity(rows);
    if reader.read_records(rows, Some(levels), None, &mut values)?.0 != rows {
        return Err(Fault::BadParquet("a column has fewer rows than its row group".into()));
    }
    Ok(values)
}

/// Each value counts a reference to its page, which is slow to give up on another thread.
fn copied(values: &[impl AsBytes]) -> Values {
    let mut list = KeyList::new(KeyType::Bytes);
    let (bytes, spans) = list.refill();
    bytes.reserve(values.iter().map(|value| value.as_bytes().len()).sum());
    spans.reserve(values.len());
    values.iter().for_each(|value| list.push(value.as_bytes()));
    Values::Bytes(list)
}

impl Source {
    fn new(file: &ParquetFile, leaf: Leaf) -> Result<Self, Fault> {
        let schema = file.metadata().file_metadata().schema_descr();
        Ok(Self {
            place: leaf.place,
            cells: leaf.cells?,
            present: schema.column(leaf.place).max_def_level(),
            reader: None,
            coming: VecDeque::new(),
        })
    }

    fn read(&mut self, rows: usize) -> Result<Stored, Fault> {
        let mut levels = Vec::with_capacity(rows);
        let values = match self.reader.as_mut().expect("a row group has been opened") {
            ColumnReader::BoolColumnReader(it) => {
                Values::Narrow(read(it, rows, &mut levels)?.into_iter().map(i32::from).collect())
            }
            ColumnReader::Int32ColumnReader(it) => Values::Narrow(read(it, rows, &mut levels)?),
            ColumnReader::Int64ColumnReader(it) => Values::Wide(read(it, rows, &mut levels)?),
            ColumnReader::FloatColumnReader(it) => Values::Floats(read(it, rows, &mut levels)?),
            ColumnReader::DoubleColumnReader(it) => Values::Doubles(read(it, rows, &mut levels)?),
            ColumnReader::ByteArrayColumnReader(it) => copied(&read(it, rows, &mut levels)?),
            ColumnReader::FixedLenByteArrayColumnReader(it) => {
                copied(&read(it, rows, &mut levels)?)
            }
            ColumnReader::Int96ColumnReader(it) => {
                let bytes = |time: &Int96| {
                    Vec::from_iter(time.data().iter().flat_map(|it| it.to_le_bytes()))
                };
                copied(&Vec::from_iter(read(it, rows, &mut levels)?.iter().map(bytes)))
            }
        };
        Ok(Stored { cells: self.cells, rows, present: self.present, levels, values })
    }
}

impl Cursor {
    pub fn new(keys: &KeyFile) -> Result<Self, Fault> {
        let file = ParquetFile::of(keys)?;
        let weights = keys.format.weight.as_deref().map(|name| file.column(Some(name)));
        let columns = file.key_columns(&keys.format)?.into_iter().map(Ok).chain(weights);
        let sources =
            columns.map(|column| Source::new(&file, column?)).collect::<Result<_, _>>()?;
        Ok(Self {
            file,
            sources,
            threads: keys.format.thread_count(),
            next_group: 0,
            left_in_group: 0,
            rows_read: 0,
            rows_at_once: FIRST_ROWS,
        })
    }

    /// Reads the next rows, which are of one row group. Returns `false` at the end.
    pub fn fill(&mut self, batch: &mut Batch) -> Result<bool, Fault> {
        while self.left_in_group == 0 {
            if self.next_group == self.file.row_groups() {
                return Ok(false);
            }
            let last = self.file.row_groups().min(self.next_group + self.threads);
            for source in &mut self.sources {
                for group in self.next_group + source.coming.len()..last {
                    source
                        .coming
                        .push_back(guarded(|| open(&self.file, group, source.place, self.threads)));
                }
                source.reader = source.coming.pop_front().transpose()?;
            }
            self.left_in_group =
                self.file.metadata().row_group(self.next_group).num_rows().max(0) as usize;
            self.next_group += 1;
        }
        let rows = self.left_in_group.min(self.rows_at_once);
        batch.stored = guarded(|| {
            self.sources.iter_mut().map(|source| source.read(rows)).collect::<Result<_, Fault>>()
        })?;

        (self.left_in_group, self.rows_read) =
            (self.left_in_group - rows, self.rows_read + rows as u64);
        let fitting = rows * USUAL_BYTES
            / batch.stored.iter().map(Stored::byte_strings_length).sum::<usize>().max(1);
        self.rows_at_once = fitting.clamp(1, MOST_ROWS.min(4 * self.rows_at_once));
        batch.ends_group = (self.left_in_group == 0).then(|| self.next_group - 1);
        batch.share_read =
            Some(self.rows_read as f64 / self.file.metadata().file_metadata().num_rows() as f64);
        Ok(true)
    }
}
