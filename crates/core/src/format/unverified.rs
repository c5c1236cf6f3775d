//! The means to check a mapped file's tables later.

use std::ops::Range;
use std::sync::OnceLock;

use super::checksum;
use crate::Result;

/// A mapped file as it is on the disk, whatever has been done to its filter since.
#[derive(Debug)]
pub struct Unverified {
    pages: memmap2::Mmap,
    /// Where the contents and their checksum lie.
    summed: Range<usize>,
    outcome: OnceLock<Result<()>>,
}

impl Unverified {
    pub fn new(pages: memmap2::Mmap, summed: Range<usize>) -> Self {
        Self { pages, summed, outcome: OnceLock::new() }
    }

    pub fn verify(&self) -> Result<()> {
        self.outcome.get_or_init(|| checksum::verify(&self.pages[self.summed.clone()])).clone()
    }
}
