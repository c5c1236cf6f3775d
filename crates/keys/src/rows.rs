//! Chosen rows, as they came and in their own format.

use std::borrow::Cow;
use std::io::{self, Write};
use std::ops::Range;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use crate::batch::Row;
use crate::chunks::each_line;
use crate::parquet::{Copier, ParquetFile};
use crate::records::BYTE_ORDER_MARK;
use crate::{Batch, Container, Error, Fault, KeyFile};

/// Rows wait for the first key, in case a field's name is mistyped, but only until they take so much.
const MOST_HELD_BACK: usize = 4 << 20;

/// Writes rows of one or more like files, under one header. Their format must [copy rows](crate::KeyFormat::copies_rows).
pub struct RowWriter<W: Write + Send> {
    output: Output<W>,
}

/// The text that is in the output already. If it has the rows' header, that is not written again.
#[derive(Default)]
pub struct Earlier {
    /// Its first lines.
    pub start: Vec<u8>,
    /// The rows continue its table, so it is an error if it lacks their header.
    pub is_same_table: bool,
}

enum Output<W: Write + Send> {
    Text(Box<Text<W>>),
    Parquet(Box<Copier<W>>),
}

struct Text<W> {
    out: W,
    earlier: Earlier,
    /// The latest header as it came, and its names. It is written with the first record, since until
    /// then a later line may prove to be it.
    header: (Vec<u8>, Vec<u8>),
    /// The names in the header that was written, once anything has been.
    written_names: Option<Vec<u8>>,
    encoding: Option<&'static Encoding>,
    holds_back: bool,
    pending: Vec<u8>,
}

/// Reads a file that can be read again as far as its first key, or to the error of having none.
fn ensure_has_keys(file: &KeyFile) -> Result<(), Error> {
    if file.container() == Container::Jsonl && file.can_be_read_again() {
        let mut reader = file.open()?;
        while reader.next_batch()?.is_some_and(|batch| batch.keys().is_empty()) {}
    }
    Ok(())
}

/// A column that only the name of a folder holds would be missing from the rows.
fn ensure_holds_partitions(file: &KeyFile) -> Result<(), Error> {
    let is_within = |name: &str| {
        file.container() == Container::Parquet
            && ParquetFile::of(file).is_ok_and(|it| it.column(Some(name)).is_ok())
    };
    let missing = file.format.partitions.iter().find(|name| !is_within(name));
    missing.map_or(Ok(()), |name| Err(file.error(Fault::Partition(name.clone()))))
}

impl<W: Write + Send> RowWriter<W> {
    /// For the rows of these files, which must be of one format.
    pub fn new(files: &[KeyFile], out: W, earlier: Earlier) -> Result<Self, Error> {
        let container = files.first().map_or(Container::Lines, KeyFile::container);
        if let Some(other) = files.iter().find(|file| file.container() != container) {
            return Err(other.error(Fault::UnlikeRows("format".into())));
        }
        files.iter().try_for_each(ensure_holds_partitions)?;
        files.iter().take(1).try_for_each(ensure_has_keys)?;
        let output = match container {
            Container::Parquet => Output::Parquet(Box::new(Copier::new(files, out)?)),
            _ => Output::Text(Box::new(Text {
                out,
                earlier,
                header: Default::default(),
                written_names: None,
                encoding: None,
                holds_back: true,
                pending: Vec::new(),
            })),
        };
        Ok(Self { output })
    }

    /// Writes those of a batch's first records that are `chosen`. Text is flushed at once, in whole rows.
    /// An error holds an [`Error`] if it is the file's and not the output's.
    pub fn write(&mut self, file: &KeyFile, batch: &Batch, chosen: &[bool]) -> io::Result<()> {
        match &mut self.output {
            Output::Text(text) => text.write(file, batch, chosen),
            Output::Parquet(copier) => copier.write(file, chosen, batch.ends_group),
        }
    }

    /// Writes what must come last.
    pub fn finish(self) -> io::Result<()> {
        match self.output {
            Output::Text(mut text) => {
                _ = text.begin();
                text.send(&[])
            }
            Output::Parquet(copier) => copier.finish(),
        }
    }
}

/// A header without what differs from one export of a table to the next, in UTF-8 or in UTF-16.
fn names(header: &[u8]) -> Vec<u8> {
    let mark = Encoding::for_bom(header).map_or(0, |(_, length)| length);
    let bytes = header[mark..].iter().filter(|byte| !b"\" \r\n\0".contains(byte));
    bytes.map(u8::to_ascii_lowercase).collect()
}

fn count_lines(text: &[u8], only_line_feeds: bool) -> usize {
    let mut lines = 0;
    _ = each_line::<()>(text, only_line_feeds, |_, _, _| {
        lines += 1;
        Ok(())
    });
    lines
}

/// The bytes in which a batch's rows lie as they came, and where in them a row is.
fn source<'a>(file: &'a KeyFile, batch: &'a Batch) -> (&'a [u8], impl Fn(Row) -> Range<usize>) {
    let (text, (undecoded, ends)) = (batch.written.backing(), &batch.undecoded);
    let span = move |row: Row| match row.line as usize {
        _ if ends.is_empty() => row.span(),
        last => {
            ends[last - count_lines(&text[row.span()], file.format.only_line_feeds())]..ends[last]
        }
    };
    (if ends.is_empty() { text } else { undecoded }, span)
}

/// Only a file's last line can lack an ending, and more may follow it.
fn missing_ending(rows: &[u8], file: &KeyFile) -> &'static [u8] {
    match rows.last() {
        None | Some(b'\n') => b"",
        Some(b'\r') if !file.format.only_line_feeds() => b"",
        Some(_) => b"\n",
    }
}

impl<W: Write> Text<W> {
    fn begin(&mut self) -> Result<(), Fault> {
        if self.written_names.is_some() {
            return Ok(());
        }
        let (header, own_names) = &self.header;
        if self.earlier.start.is_empty() {
            self.pending.extend(self.widening().map_or(&[][..], |_| BYTE_ORDER_MARK));
            self.pending.extend(header);
        } else if !header.is_empty() {
            let lines = |text: &[u8]| {
                let lines = text.split(|byte| b"\r\n".contains(byte)).map(names);
                Vec::from_iter(lines.filter(|line| !line.is_empty()))
            };
            let wanted = lines(&self.encoded(header));
            match lines(&self.earlier.start).windows(wanted.len().max(1)).any(|it| it == wanted) {
                true => {}
                false if self.earlier.is_same_table => return Err(Fault::UnlikeOutput),
                false => self.pending.extend(header),
            }
        }
        self.written_names = Some(own_names.clone());
        Ok(())
    }

    fn write(&mut self, file: &KeyFile, batch: &Batch, chosen: &[bool]) -> io::Result<()> {
        let (text, span) = source(file, batch);
        if let Some(header) = batch.header {
            let came = &text[span(header)];
            self.header = (
                [came, missing_ending(came, file)].concat(),
                names(&batch.written.backing()[header.span()]),
            );
        }
        if self.written_names.is_none() {
            self.encoding = batch.encoding;
        }
        if batch.rows.is_empty() {
            return Ok(());
        }
        self.begin().map_err(|fault| io::Error::other(file.error(fault)))?;
        let unlike = |what: &str| Err(io::Error::other(file.error(Fault::UnlikeRows(what.into()))));
        if self.written_names.as_ref() != Some(&self.header.1) {
            return unlike("their columns");
        }
        if self.encoding != batch.encoding {
            return unlike("encoding");
        }

        let mut run = 0..0;
        for row in batch.rows.iter().zip(chosen).filter(|it| *it.1).map(|it| span(*it.0)) {
            if row.start != run.end {
                self.pending.extend_from_slice(&text[run]);
                run = row.clone();
            }
            run.end = row.end;
        }
        let (last, ending) = (&text[run.clone()], missing_ending(&text[run], file));
        self.holds_back &= batch.keys().is_empty() && self.pending.len() < MOST_HELD_BACK;
        if !self.holds_back && ending.is_empty() {
            return self.send(last);
        }
        self.pending.extend_from_slice(last);
        self.pending.extend_from_slice(ending);
        if self.holds_back { Ok(()) } else { self.send(&[]) }
    }

    /// Writes what is pending, and then some more.
    fn send(&mut self, more: &[u8]) -> io::Result<()> {
        for text in [&self.pending, more] {
            let encoded = self.encoded(text);
            self.out.write_all(&encoded)?;
        }
        self.pending.clear();
        self.out.flush()
    }

    fn widening(&self) -> Option<fn(u16) -> [u8; 2]> {
        match self.encoding? {
            encoding if encoding == UTF_16LE => Some(u16::to_le_bytes),
            encoding if encoding == UTF_16BE => Some(u16::to_be_bytes),
            _ => None,
        }
    }

    /// Text that was read from UTF-16 goes back to it. Any other is as it came already.
    fn encoded<'a>(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        self.widening().map_or(text.into(), |bytes| {
            String::from_utf8_lossy(text).encode_utf16().flat_map(bytes).collect()
        })
    }
}
