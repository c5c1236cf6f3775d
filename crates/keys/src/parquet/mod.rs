//! Parquet files: their columns, the filters beside them, and their values as people write them.

mod ahead;
mod arrow_note;
mod cells;
mod copier;
mod cursor;
mod encoding;
mod file;
mod forms;
pub(crate) mod keys;
mod shared;
pub(crate) mod stored;

pub use cells::CellType;
pub(crate) use copier::Copier;
pub(crate) use cursor::Cursor;
pub use file::{ColumnChunk, Leaf, ParquetFile, is_guarded};
