//! Streaming keys through a filter.

use std::io::{BufWriter, Write};

use anyhow::{Result, ensure};
use bloomlab::batch::CHUNK;
use bloomlab::{KeyType, Labelled};

use crate::input::{KeyFile, KeyList, KeySink, Tally, hash_key};

/// What to print.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Listing {
    /// The keys that give this answer.
    Keys { present: bool },
    /// Nothing; only count the keys that give this answer.
    Count { present: bool },
    /// Every key, after its estimated count and a tab.
    Frequencies,
}

struct Batch<'a, W: Write> {
    filter: &'a Labelled,
    key_type: KeyType,
    listing: Listing,
    hashes: Vec<u64>,
    written: KeyList,
    selected: u64,
    out: BufWriter<W>,
}

impl<W: Write> Batch<'_, W> {
    fn answer(&mut self) -> Result<()> {
        let (mut answers, mut counts) = ([false; CHUNK], [0; CHUNK]);
        let filter = &self.filter.filter;
        match (self.listing, filter.as_count()) {
            (Listing::Frequencies, Some(counter)) => {
                counter.count_hashes(&self.hashes, &mut counts[..self.hashes.len()]);
                for (key, count) in self.written.iter().zip(counts) {
                    self.selected += u64::from(count > 0);
                    [itoa::Buffer::new().format(count).as_bytes(), b"\t", key, b"\n"]
                        .iter()
                        .try_for_each(|part| self.out.write_all(part))?;
                }
            }
            (Listing::Frequencies, None) => {}
            (Listing::Keys { present } | Listing::Count { present }, _) => {
                let answers = &mut answers[..self.hashes.len()];
                filter.contains_hashes(&self.hashes, answers);
                self.selected += answers.iter().filter(|&&answer| answer == present).count() as u64;
                for (key, _) in
                    self.written.iter().zip(answers).filter(|(_, answer)| **answer == present)
                {
                    self.out.write_all(key)?;
                    self.out.write_all(b"\n")?;
                }
            }
        }
        self.hashes.clear();
        self.written.clear();
        Ok(())
    }
}

impl<W: Write> KeySink for Batch<'_, W> {
    #[inline]
    fn key(&mut self, _number: u64, key: &[u8], written: &[u8]) -> Result<()> {
        self.hashes.push(hash_key(self.key_type, &self.filter.label.hasher, key));
        if !matches!(self.listing, Listing::Count { .. }) {
            self.written.push(written);
        }
        if self.hashes.len() == CHUNK { self.answer() } else { Ok(()) }
    }

    /// The next key may be a long time coming, so what is known goes out now.
    fn pause(&mut self) -> Result<()> {
        self.answer()?;
        Ok(self.out.flush()?)
    }
}

/// Writes the listing, in the order of the keys. Returns how many were selected, and what was read.
pub fn query(
    filter: &Labelled,
    keys: &KeyFile,
    listing: Listing,
    out: impl Write,
) -> Result<(u64, Tally)> {
    ensure!(
        listing != Listing::Frequencies || filter.filter.as_count().is_some(),
        "a {} filter keeps no counts; build one with --variant spectral",
        filter.filter.entry_name()
    );
    let (key_type, out) = (keys.format.key_type, BufWriter::with_capacity(1 << 18, out));
    let mut batch = Batch {
        filter,
        key_type,
        listing,
        hashes: Vec::new(),
        written: KeyList::new(KeyType::Bytes),
        selected: 0,
        out,
    };
    let tally = keys.read(&mut batch)?;
    keys.ensure_column_was_read(&tally)?;
    Ok((batch.selected, tally))
}
