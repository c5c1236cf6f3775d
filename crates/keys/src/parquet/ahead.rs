//! A column's pages, read and decompressed on a thread of their own before they are wanted.

use std::sync::mpsc::{Receiver, sync_channel};

use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};

use super::file::guarded;

pub struct PagesAhead(Receiver<Result<Page>>);

impl PagesAhead {
    /// The column must have no lists, since nothing can peek at its pages.
    pub fn start(mut pages: Box<dyn PageReader>) -> Result<Box<dyn PageReader>> {
        let (sender, receiver) = sync_channel(1);
        let send_all = move || {
            while let Some(page) = guarded(|| pages.get_next_page()).transpose() {
                let is_last = page.is_err();
                if sender.send(page).is_err() || is_last {
                    break;
                }
            }
        };
        std::thread::Builder::new().spawn(send_all)?;
        Ok(Box::new(Self(receiver)))
    }
}

impl Iterator for PagesAhead {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.recv().ok()
    }
}

impl PageReader for PagesAhead {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        self.next().transpose()
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        Err(ParquetError::NYI("peeking at pages that are read ahead".into()))
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.get_next_page().map(drop)
    }

    fn at_record_boundary(&mut self) -> Result<bool> {
        Ok(true)
    }
}
