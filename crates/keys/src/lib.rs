//! Files in, batches of keys and of rows out. A file as people really save it gives the clean file's
//! keys, or an [`Error`] that names the cause.
//!
//! ```no_run
//! use bloomlab_keys::{KeyFile, KeyFormat};
//!
//! let mut reader = KeyFile { path: "keys.txt".into(), format: KeyFormat::default() }.open()?;
//! while let Some(batch) = reader.next_batch()? {
//!     println!("{} keys", batch.keys().len());
//! }
//! # Ok::<(), bloomlab_keys::Error>(())
//! ```

mod batch;
mod chunks;
mod error;
mod file;
mod format;
mod json;
mod lines;
mod opening;
mod parallel;
pub mod parquet;
mod parser;
mod reader;
mod records;
mod rows;
mod source;
mod table;

pub use batch::{Batch, Tally};
pub use encoding_rs::Encoding;
pub use error::{Error, Fault};
pub use file::KeyFile;
pub use format::{Column, Container, Delimiter, KeyFormat, LineKeys, Quote};
pub use reader::Reader;
pub use rows::{Earlier, RowWriter};
