//! What was read together, and what a whole file held.

use std::ops::Range;

use bloomlab::{KeyHasher, KeyList, KeyType, text};
use encoding_rs::Encoding;

use crate::parquet::stored::Stored;

/// A row of text: where it lies with its line ending, and its last line's number within the batch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Row {
    pub start: u32,
    pub end: u32,
    pub line: u32,
}

impl Row {
    pub fn span(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Records that were ready together. Most have a key.
#[derive(Debug)]
pub struct Batch {
    /// The text that was read, with the keys as they were written in it or after it.
    pub(crate) written: KeyList,
    /// The keys, unless they are as written.
    pub(crate) parsed: KeyList,
    pub(crate) weights: Vec<u64>,
    /// Empty for Parquet, whose rows stay in its file.
    pub(crate) rows: Vec<Row>,
    /// The places among the records of those with no key.
    pub(crate) keyless: Vec<usize>,
    /// What these records add to the file's.
    pub(crate) tally: Tally,
    pub(crate) earlier_lines: u64,
    /// A table's header, if it is among these lines.
    pub(crate) header: Option<Row>,
    /// The lines as they were before decoding, and where each ends, if they could not be made again.
    pub(crate) undecoded: (Vec<u8>, Vec<usize>),
    pub(crate) encoding: Option<&'static Encoding>,
    /// Parquet's values, until they have been parsed.
    pub(crate) stored: Vec<Stored>,
    /// The row group that it ends.
    pub(crate) ends_group: Option<usize>,
    /// The share of the file that has been read, if its length is known.
    pub share_read: Option<f64>,
}

impl Batch {
    pub(crate) fn new(key_type: KeyType) -> Self {
        Self {
            written: KeyList::new(if key_type.is_verbatim() { key_type } else { KeyType::Bytes }),
            parsed: KeyList::new(key_type),
            weights: Vec::new(),
            rows: Vec::new(),
            keyless: Vec::new(),
            tally: Tally::default(),
            earlier_lines: 0,
            header: None,
            undecoded: Default::default(),
            encoding: None,
            stored: Vec::new(),
            ends_group: None,
            share_read: None,
        }
    }

    /// Forgets the records, but keeps the text.
    pub(crate) fn reset(&mut self) {
        self.written.refill();
        self.parsed.clear();
        self.weights.clear();
        self.rows.clear();
        self.header = None;
        self.keyless.clear();
        self.tally = Tally::default();
    }

    /// Makes the keys' list and the tally agree with the records.
    pub(crate) fn seal(&mut self) {
        let weights = std::mem::take(&mut self.weights);
        self.keys_mut().set_weights(&weights);
        (self.weights, self.tally.keys, self.tally.empty_cells) =
            (weights, self.keys().len() as u64, self.keyless.len() as u64);
    }

    /// The keys, in order.
    pub fn keys(&self) -> &KeyList {
        if self.parsed.key_type().is_verbatim() { &self.written } else { &self.parsed }
    }

    /// The keys, to [hash ahead](KeyList::hash_ahead).
    pub fn keys_mut(&mut self) -> &mut KeyList {
        if self.parsed.key_type().is_verbatim() { &mut self.written } else { &mut self.parsed }
    }

    /// Appends a key as it was written, with tabs between its fields.
    #[inline]
    pub fn write_key(&self, key: usize, out: &mut Vec<u8>) {
        if self.written.is_empty() {
            let value = KeyList::integer_of(self.parsed.get(key));
            return out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
        }
        out.extend_from_slice(self.written.get(key));
    }

    /// The start of a key, quoted, for a person to see but not for a log.
    pub fn quoted_key(&self, key: usize) -> String {
        let mut written = Vec::new();
        self.write_key(key, &mut written);
        text::quoted(&written)
    }

    /// The number of a key's line, or of its row in a Parquet file.
    pub fn line_of(&self, key: usize) -> u64 {
        let record = self
            .keyless
            .iter()
            .fold(key, |record, &keyless| record + usize::from(keyless <= record));
        self.earlier_lines + self.rows.get(record).map_or(record as u64 + 1, |row| row.line.into())
    }

    /// The lines or rows up to its end.
    pub fn lines_read(&self) -> u64 {
        self.earlier_lines + self.tally.lines
    }

    /// The sum of a hash for each record with no key: of its text, or in Parquet of nothing.
    pub fn keyless_digest(&self) -> u64 {
        let text = |&record: &usize| {
            self.rows.get(record).map_or(&[][..], |row| &self.written.backing()[row.span()])
        };
        let hashes = self
            .keyless
            .iter()
            .map(|record| KeyHasher::default().hash(text(record).trim_ascii_end()));
        hashes.fold(0, u64::wrapping_add)
    }

    /// An answer for each record, from one for each of the first keys and one for the records with none.
    pub fn by_record(&self, mut by_key: Vec<bool>, if_keyless: bool) -> Vec<bool> {
        if self.keyless.is_empty() {
            return by_key;
        }
        let (mut keys, mut keyless) = (by_key.drain(..), self.keyless.iter().peekable());
        let answer = |record| {
            if keyless.next_if_eq(&&record).is_some() { Some(if_keyless) } else { keys.next() }
        };
        (0..).map_while(answer).collect()
    }
}

/// What a file has turned out to hold.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// Lines, empty ones included, or a Parquet file's rows.
    pub lines: u64,
    /// Keys, repeats included.
    pub keys: u64,
    /// Records whose key is null or missing, which are skipped.
    pub empty_cells: u64,
    /// The line of a table's header, or 0.
    pub header_line: u64,
    /// Exact repeats of the header, which are skipped.
    pub repeated_headers: u64,
    /// Rows with fewer cells than the header.
    pub short_rows: u64,
    /// Keys of text with a space at one end.
    pub spaced_keys: u64,
    /// The first key as written, quoted, for a person to see but not for a log.
    pub first: String,
}

impl Tally {
    pub(crate) fn count(&mut self, batch: &Batch) {
        if self.keys == 0 && !batch.keys().is_empty() {
            self.first = batch.quoted_key(0);
        }
        let Self { lines, keys, empty_cells, header_line, short_rows, spaced_keys, .. } =
            batch.tally;
        (self.lines, self.keys, self.empty_cells) =
            (self.lines + lines, self.keys + keys, self.empty_cells + empty_cells);
        (self.short_rows, self.spaced_keys) =
            (self.short_rows + short_rows, self.spaced_keys + spaced_keys);
        self.repeated_headers += batch.tally.repeated_headers;
        self.header_line = header_line;
    }
}
