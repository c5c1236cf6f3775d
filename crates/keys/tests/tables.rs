//! Tables whose cells are drawn from their own header's names, quotes and delimiters, against the `csv` crate.

use std::io::Read;

use bloomlab_keys::{Column, Delimiter, Fault, KeyFile, KeyFormat, Quote};
use csv::{QuoteStyle, ReaderBuilder, Terminator, WriterBuilder};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

const NAMES: [&str; 4] = ["id", "email", "note", "user"];
const PIECES: [&str; 15] = [
    "id", "email", "note", "user", "Email", "7", "\"", "\\", ",", ";", "\t", "|", "\n", "\r\n", "é",
];

#[derive(Clone, Debug)]
struct Table {
    rows: Vec<Vec<String>>,
    columns: usize,
    wanted: usize,
    delimiter: u8,
    has_title: bool,
    is_crlf: bool,
    /// The most bytes that one read gives, as from a pipe.
    trickle: usize,
}

fn tables(pieces: Vec<&'static str>) -> impl Strategy<Value = Table> {
    let name = select(&NAMES[..]).prop_map(String::from);
    let cell =
        prop_oneof![name, prop::collection::vec(select(pieces), 0..4).prop_map(|it| it.concat())];
    let rows = prop::collection::vec(prop::collection::vec(cell, NAMES.len()), 0..7);
    (rows, 1..=NAMES.len(), any::<[u8; 4]>(), select(&b",;\t"[..])).prop_map(
        |(mut rows, columns, dice, delimiter)| {
            rows.iter_mut().for_each(|row| row.truncate(columns));
            let (wanted, trickle) = (usize::from(dice[0]) % columns, 1 + usize::from(dice[1]));
            let delimiter = if columns == 1 { b',' } else { delimiter };
            Table {
                rows,
                columns,
                wanted,
                delimiter,
                has_title: dice[2] < 64,
                is_crlf: dice[3] < 128,
                trickle,
            }
        },
    )
}

struct Trickle(std::io::Cursor<Vec<u8>>, usize);

impl Read for Trickle {
    fn read(&mut self, bytes: &mut [u8]) -> std::io::Result<usize> {
        let most = self.1.min(bytes.len());
        self.0.read(&mut bytes[..most])
    }
}

impl Table {
    fn written(&self, style: QuoteStyle) -> Vec<u8> {
        let ending = if self.is_crlf { Terminator::CRLF } else { Terminator::Any(b'\n') };
        let mut writer = WriterBuilder::new()
            .delimiter(self.delimiter)
            .quote_style(style)
            .terminator(ending)
            .from_writer(Vec::new());
        writer.write_record(&NAMES[..self.columns]).unwrap();
        self.rows.iter().for_each(|row| writer.write_record(row).unwrap());
        writer.into_inner().unwrap()
    }

    /// The other reader's keys, less the empty cells and the exact repeats of the header.
    fn expected(&self, text: &[u8], has_quotes: bool) -> Vec<Vec<u8>> {
        let mut reader = ReaderBuilder::new()
            .delimiter(self.delimiter)
            .quoting(has_quotes)
            .flexible(true)
            .from_reader(text);
        let header = reader.byte_headers().unwrap().clone();
        let rows = reader
            .byte_records()
            .map(Result::unwrap)
            .filter(|row| self.columns == 1 || *row != header);
        rows.filter_map(|row| row.get(self.wanted).map(<[u8]>::to_vec))
            .filter(|cell| !cell.is_empty())
            .collect()
    }

    fn read(
        &self,
        text: &[u8],
        name: &str,
        quote: Quote,
        delimiter: Option<u8>,
    ) -> Result<Vec<Vec<u8>>, Fault> {
        let column = Some(Column::Named(name.into(), delimiter.map(Delimiter::Byte)));
        let file = KeyFile {
            path: "t.csv".into(),
            format: KeyFormat { column, quote, ..KeyFormat::default() },
        };
        let text = [if self.has_title { &b"Export\n\n"[..] } else { b"" }, text].concat();
        let (mut reader, mut keys) =
            (file.read(Trickle(std::io::Cursor::new(text), self.trickle)).unwrap(), Vec::new());
        while let Some(batch) = reader.next_batch().map_err(|error| error.fault)? {
            keys.extend(batch.keys().iter().map(<[u8]>::to_vec));
        }
        Ok(keys)
    }

    /// Such a row may be the header of a table that was joined on, and is refused.
    fn has_header_in_another_order(&self) -> bool {
        self.rows.iter().any(|row| {
            let row = Vec::from_iter(row.iter().map(|cell| cell.trim().to_lowercase()));
            row[self.wanted] != NAMES[self.wanted]
                && NAMES[..self.columns].iter().all(|name| row.iter().any(|it| it == name))
        })
    }
}

proptest! {
    #![proptest_config(Config { cases: 4_000, max_global_rejects: 100_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_quoted_table_is_read_as_another_reader_does(table in tables(PIECES.into()), quotes_all: bool) {
        let text = table.written(if quotes_all { QuoteStyle::Always } else { QuoteStyle::Necessary });
        let read = |quote, delimiter| table.read(&text, NAMES[table.wanted], quote, delimiter);
        let found = match read(Quote::Unstated, None) {
            Err(Fault::AmbiguousQuote(_) | Fault::HeaderOrRow) => read(Quote::Byte(b'"'), Some(table.delimiter)),
            found => found,
        };
        match found {
            Ok(keys) => prop_assert_eq!(keys, table.expected(&text, true)),
            Err(fault) => prop_assert!(matches!(fault, Fault::SecondHeader(_)) && table.has_header_in_another_order(), "{fault}"),
        }
    }

    #[test]
    fn a_table_with_no_quoting_loses_no_row_to_its_quotes(mut table in tables(vec!["id", "note", "7", "\"", "\"", "\\", ","])) {
        prop_assume!(table.columns > 1 && !table.has_header_in_another_order());
        table.delimiter = b'\t';
        let text = table.written(QuoteStyle::Never);
        let read = |quote| table.read(&text, NAMES[table.wanted], quote, None);
        let expected = table.expected(&text, false);
        prop_assert_eq!(&read(Quote::None).unwrap(), &expected);
        // A cell that is wholly in quotes loses them, and may then be empty or a column's name.
        let bare = |keys: Vec<Vec<u8>>| {
            let keys = keys.into_iter().map(|key| Vec::from_iter(key.into_iter().filter(|&it| it != b'"')));
            Vec::from_iter(keys.filter(|key| !key.is_empty() && key != NAMES[table.wanted].as_bytes()))
        };
        if let Ok(keys) = read(Quote::Unstated) {
            prop_assert_eq!(bare(keys), bare(expected));
        }
    }

    #[test]
    fn no_row_is_taken_for_the_header(table in tables(PIECES.into())) {
        prop_assume!(table.columns > 1 && table.columns < NAMES.len());
        let text = table.written(QuoteStyle::Necessary);
        let found = table.read(&text, "user", Quote::Unstated, None);
        prop_assert!(found.is_err(), "{found:?}");
    }
}
