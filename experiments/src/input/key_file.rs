//! The one place that reads a user's keys.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use bloomlab::KeyType;
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::keys;
use super::lines::Lines;
use super::table::{Column, ColumnReader};
use crate::text;

const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b, 0x08];
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// How keys are written in a file.
#[derive(Clone, Debug, Default)]
pub struct KeyFormat {
    pub key_type: KeyType,
    pub encoding: Option<&'static Encoding>,
    pub column: Option<Column>,
    /// Each line is a key, even in a file named as a table.
    pub whole_line: bool,
}

/// Takes keys as they are read.
pub trait KeySink {
    /// One key, with the number of its line and the line or cell that spelled it.
    fn key(&mut self, number: u64, key: &[u8], written: &[u8]) -> Result<()>;

    /// Called whenever reading may have to wait, and at the end.
    fn pause(&mut self) -> Result<()> {
        Ok(())
    }
}

impl<F: FnMut(&[u8]) -> Result<()>> KeySink for F {
    fn key(&mut self, _number: u64, key: &[u8], _written: &[u8]) -> Result<()> {
        self(key)
    }
}

/// What a file turned out to hold.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub lines: u64,
    /// Keys, repeats included.
    pub keys: u64,
    pub empty_cells: u64,
    /// The line of a table's header, or 0.
    header_line: u64,
    short_rows: u64,
    spaced_keys: u64,
    /// The first key as written, quoted for showing.
    pub first: String,
}

/// A key file, or standard input if the path is `-`.
#[derive(Clone, Debug)]
pub struct KeyFile {
    pub path: PathBuf,
    pub format: KeyFormat,
}

impl KeyFile {
    pub fn is_stdin(&self) -> bool {
        self.path == Path::new("-")
    }

    pub fn name(&self) -> String {
        if self.is_stdin() { "standard input".into() } else { text::path(&self.path) }
    }

    /// Streams the keys into `sink`, in constant memory.
    pub fn read(&self, sink: &mut impl KeySink) -> Result<Tally> {
        self.open().and_then(|source| self.read_from(source, sink)).with_context(|| self.name())
    }

    /// Fails if the file had no keys.
    pub fn ensure_keys(&self, tally: &Tally) -> Result<()> {
        self.ensure_column_was_read(tally)?;
        ensure!(tally.keys > 0, "{} holds no keys; put one on each line or row", self.name());
        Ok(())
    }

    /// Fails if a table had rows, but nothing in the chosen column.
    pub fn ensure_column_was_read(&self, tally: &Tally) -> Result<()> {
        let name = self.name();
        ensure!(
            tally.keys > 0 || tally.empty_cells == 0,
            "{name} has nothing in that column; check --column and --delimiter"
        );
        Ok(())
    }

    /// What was read, so that a misread is seen at once.
    pub fn describe(&self, tally: &Tally, distinct: Option<u64>) -> String {
        let keys = distinct
            .map_or(text::counted(tally.keys, "key"), |it| text::counted(it, "distinct key"));
        let mut said = format!("{}: {}, {keys}", self.name(), text::counted(tally.lines, "line"));
        if tally.header_line > 1 {
            said += &format!(", under a header on line {}", tally.header_line);
        }
        for (count, noun, remark) in [
            (tally.empty_cells, "empty cell", "skipped"),
            (tally.short_rows, "row", "with fewer cells than the header"),
            (tally.spaced_keys, "key", "with a space at one end, which is part of the key"),
        ] {
            if count > 0 {
                said += &format!(", {} {remark}", text::counted(count, noun));
            }
        }
        if tally.keys > 0 { format!("{said}; the first key is {}", tally.first) } else { said }
    }

    fn lowercase_name(&self) -> String {
        self.path.to_string_lossy().to_lowercase()
    }

    fn open(&self) -> Result<Box<dyn Read>> {
        let mut source: Box<dyn Read> = match self.is_stdin() {
            true => Box::new(io::stdin().lock()),
            false => Box::new(File::open(&self.path).context("cannot open it; check the path")?),
        };
        if self.lowercase_name().ends_with(".gz") {
            source = Box::new(MultiGzDecoder::new(source));
        }
        let mut source = BufReader::new(source);
        let start = source.fill_buf().context("reading failed")?;
        ensure!(
            !start.starts_with(GZIP_MAGIC),
            "it is compressed by gzip; end its name in .gz, or pipe it through zcat"
        );
        // The decoder waits for three bytes, which would stall a pipe whose first line is shorter.
        if self.transcoding().is_none() && start.first().is_none_or(u8::is_ascii) {
            return Ok(Box::new(source));
        }
        // UTF-8 passes through untouched, so that a bad byte is reported and not replaced.
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.encoding(self.transcoding()).bom_override(true).strip_bom(true).utf8_passthru(true);
        Ok(Box::new(decoder.build(source)))
    }

    fn transcoding(&self) -> Option<&'static Encoding> {
        self.format.encoding.filter(|&encoding| encoding != UTF_8)
    }

    fn read_from(&self, source: impl Read, sink: &mut impl KeySink) -> Result<Tally> {
        let KeyFormat { key_type, ref column, whole_line, .. } = self.format;
        let name = self.lowercase_name();
        let has_extension = |extension| name.trim_end_matches(".gz").ends_with(extension);
        let undeclared_table =
            (has_extension(".csv") || has_extension(".tsv")) && column.is_none() && !whole_line;
        let usual_delimiter = if has_extension(".tsv") { b'\t' } else { b',' };
        let mut table = column.as_ref().map(|column| ColumnReader::new(column, usual_delimiter));
        let transcoding = self.transcoding();

        let (mut lines, mut tally, mut scratch) =
            (Lines::new(source), Tally::default(), Vec::new());
        while lines.refill()? {
            while let Some((number, mut line)) = lines.next_ready()? {
                let place = || format!("line {number}");
                if key_type != KeyType::Bytes {
                    // Files joined end to end keep each one's mark.
                    line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line);
                }
                let written = match &mut table {
                    Some(table) => table.cell(number, line).with_context(place)?,
                    None => Some(line).filter(|line| !line.is_empty()),
                };
                let Some(written) = written else { continue };
                if written.is_empty() {
                    tally.empty_cells += 1;
                    continue;
                }
                ensure!(
                    !undeclared_table,
                    "it is named as a table, and starts {}; give --column NAME, or --whole-line if each line is a key",
                    text::quoted(line)
                );
                if let Some(encoding) = transcoding
                    && memchr::memmem::find(written, "\u{fffd}".as_bytes()).is_some()
                {
                    bail!("line {number} is not valid {}; check --encoding", encoding.name());
                }
                if tally.keys == 0 {
                    tally.first = text::quoted(written);
                }
                tally.keys += 1;
                tally.spaced_keys += u64::from(
                    key_type == KeyType::Text && written.trim_ascii().len() < written.len(),
                );
                sink.key(
                    number,
                    keys::parse(key_type, written, &mut scratch).with_context(place)?,
                    written,
                )?;
            }
            sink.pause()?;
        }
        table.as_ref().map_or(Ok(()), ColumnReader::finish)?;
        let (header_line, short_rows) =
            table.map_or((0, 0), |table| (table.header_line, table.short_rows));
        Ok(Tally { lines: lines.number(), header_line, short_rows, ..tally })
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn read(name: &str, bytes: &[u8], format: KeyFormat) -> Result<Vec<Vec<u8>>, String> {
        let folder = tempfile::tempdir().unwrap();
        let file = KeyFile { path: folder.path().join(name), format };
        std::fs::write(&file.path, bytes).unwrap();
        let mut found = Vec::new();
        let mut collect = |key: &[u8]| {
            found.push(key.to_vec());
            Ok(())
        };
        file.read(&mut collect).map_err(|error| format!("{error:#}"))?;
        Ok(found)
    }

    fn named(name: &str) -> KeyFormat {
        KeyFormat {
            column: Some(Column::Named { name: name.into(), delimiter: None }),
            ..KeyFormat::default()
        }
    }

    fn typed(key_type: KeyType) -> KeyFormat {
        KeyFormat { key_type, ..KeyFormat::default() }
    }

    fn keys(texts: &[&str]) -> Result<Vec<Vec<u8>>, String> {
        Ok(texts.iter().map(|text| text.as_bytes().to_vec()).collect())
    }

    #[test]
    fn files_as_people_save_them_give_the_clean_keys() {
        let utf16 =
            |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all("zoë\n B \n".as_bytes()).unwrap();
        let expected = keys(&["zoë", " B "]);
        for (name, bytes) in [
            ("k", "zoë\n B ".as_bytes()),
            ("k", "\u{feff}zoë\r\n\r\n B \r\n".as_bytes()),
            ("k", "\rzoë\r\u{feff} B \r".as_bytes()),
            ("k", &utf16("\u{feff}zoë\r\n B \r\n")),
            ("K.GZ", &gzip.finish().unwrap()),
        ] {
            assert_eq!(read(name, bytes, KeyFormat::default()), expected, "{bytes:?}");
        }
        let latin = KeyFormat { encoding: Some(encoding_rs::WINDOWS_1252), ..KeyFormat::default() };
        assert_eq!(read("k", b"zo\xeb\n B \n", latin), expected);
    }

    #[test]
    fn tables_as_spreadsheets_save_them_give_the_column() {
        for table in [
            "id,email\n1,a@x\n2,\"b,\"\"@x\"\n",
            "Export of 3 May\r\n\r\nsep=;\r\nID;Email;note\r\n1;a@x;\"two\r\n\r\nlines\"\r\n;;\r\n2;\"b,\"\"@x\";\r\n",
            "Email;;\nid;email\n1;a@x\nid;email\n2;\"b,\"\"@x\"",
            "\"EMAIL\"\tid\ra@x\t1\r\t9\rb,\"@x\t2\r",
            "id; email\n1; a@x\n2; b,\"@x\n",
            "email\na@x\n\"b,\"\"@x\"\n",
        ] {
            assert_eq!(
                read("t.csv", table.as_bytes(), named("email")),
                keys(&["a@x", "b,\"@x"]),
                "{table}"
            );
        }
        let column = Some(Column::Numbered { place: 1, delimiter: b'|' });
        assert_eq!(
            read("t", b"1|a\n2|b\n", KeyFormat { column, ..KeyFormat::default() }),
            keys(&["a", "b"])
        );
    }

    #[test]
    fn typed_keys_hash_as_the_library_hashes_them() {
        let hasher = bloomlab::KeyHasher::default();
        let hashes = |key_type, bytes: &[u8]| {
            let keys = read("k", bytes, typed(key_type)).unwrap();
            keys.iter().map(|key| keys::hash_key(key_type, &hasher, key)).collect::<Vec<_>>()
        };
        let integers =
            [hasher.hash(-1), hasher.hash(u64::MAX), hasher.hash(i64::MIN), hasher.hash(7)];
        assert_eq!(
            hashes(KeyType::Int, b"-1\n18446744073709551615\n-9223372036854775808\n007"),
            integers
        );
        assert_eq!(hashes(KeyType::Hex, b"00fF\n0x00ff"), [hasher.hash([0, 255]); 2]);
        assert_eq!(hashes(KeyType::Bytes, b"\0\xff"), [hasher.hash([0, 255])]);
    }

    #[test]
    fn what_cannot_be_read_rightly_is_refused_with_its_cause() {
        let text = KeyFormat::default;
        for (name, bytes, format, cause) in [
            ("k", &b"a\nb\0c"[..], text(), "line 2: it holds a NUL"),
            ("k", b"a\r\n\r\nzo\xeb", text(), "line 3: \"zo\u{fffd}\" is not UTF-8"),
            ("k", b"1\n1.2E+11", typed(KeyType::Int), "line 2: \"1.2E+11\" is not a 64-bit"),
            ("k", b"18446744073709551616", typed(KeyType::Int), "not a 64-bit"),
            ("k", b"abc", typed(KeyType::Hex), "not pairs of hex"),
            ("k.gz", b"plain text, despite its name", text(), "gzip"),
            ("t.csv", b"id,email\n", text(), "starts \"id,email\"; give --column"),
            ("t.csv", b"id,mail\n1,a\n", named("email"), "no column is named \"email\""),
            (
                "t.tsv",
                b"id\tn\n1\t\"a\n2\tb\n3\t5\" disk\n",
                named("id"),
                "line 4: a quote opened on line 2",
            ),
            ("k", b"\x1f\x8b\x08\0", text(), "compressed by gzip"),
            ("t.csv", b"email,Email\n", named("email"), "2 columns named"),
            ("t.csv", b"name,email\nDoe, J,a@x\n", named("email"), "line 2: the row has 3 cells"),
            ("t.csv", b"email,n\na,\"1\nb,2\n", named("email"), "opened on line 2 is never closed"),
            ("t.csv", b"email\n\"a\nb\"\n", named("email"), "runs on from line 2"),
        ] {
            let error = read(name, bytes, format).unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
    }
}
