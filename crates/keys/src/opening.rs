//! Starting to read a key file.

use std::io::Read;

use bloomlab::Value;

use crate::parquet::ParquetFile;
use crate::{Container, Error, Fault, KeyFile, Reader, source};

impl KeyFile {
    /// For each field of a key, a value of its column's own type, if columns have types in such a file.
    pub fn sample_values(&self) -> Result<Option<Vec<Value<'static>>>, Error> {
        let samples = || {
            let columns = ParquetFile::of(self)?.key_columns(&self.format)?;
            columns
                .into_iter()
                .map(|column| Ok(column.cells?.sample()))
                .collect::<Result<_, Fault>>()
        };
        (self.container() == Container::Parquet)
            .then(samples)
            .transpose()
            .map_err(|fault| self.error(fault))
    }

    /// Starts reading it, in constant memory.
    pub fn open(&self) -> Result<Reader, Error> {
        Reader::new(self).map_err(|fault| self.error(fault))
    }

    /// [`open`](Self::open), for a file of text whose bytes come from elsewhere than its path.
    pub fn read(&self, bytes: impl Read + Send + 'static) -> Result<Reader, Error> {
        let supply = match self.container() {
            Container::Parquet => Err(Fault::Unseekable),
            _ => source::supply(self, Box::new(bytes), None),
        };
        supply.and_then(|supply| Reader::supplied(self, supply)).map_err(|fault| self.error(fault))
    }
}
