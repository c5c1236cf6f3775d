//! How to read key files.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use bloomlab::{KeyType, RangeLength, Value};
use bloomlab_keys::{Column, Container, Delimiter, Encoding, KeyFile, KeyFormat, Quote};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

#[derive(Args, Clone)]
#[command(next_help_heading = "Key files", group(clap::ArgGroup::new("columns").multiple(true)))]
pub struct Reading {
    /// text, caseless, int, decimal, date, timestamp, hex, uuid, ip or bytes; for several columns, one type or a list such as
    /// text,int [default: text, or a Parquet column's own]
    #[arg(long, value_name = "TYPE")]
    pub key_type: Option<KeyType>,
    /// Take keys from this column or JSON field, as in user.id; repeat it for one key of several. A table with
    /// no header numbers them from 1, and 2.. takes each cell from the second on
    #[arg(long, value_name = "NAME", group = "columns")]
    pub column: Vec<String>,
    /// The table's delimiter: one character, `tab`, or `whitespace` [default: found from the header]
    #[arg(long, value_name = "CHAR", value_parser = delimiter, requires = "columns")]
    delimiter: Option<Delimiter>,
    /// The table's quote: one character, or `none` [default: "]
    #[arg(long, value_name = "CHAR", value_parser = quote, requires = "columns")]
    quote: Option<Quote>,
    /// What stands before a quote within a quoted cell, as in '\' [default: another quote]
    #[arg(long, value_name = "CHAR", value_parser = character, requires = "columns")]
    escape: Option<u8>,
    /// How the table writes a null, as in '\N'; an empty cell is then a key [default: an empty cell]
    #[arg(long, value_name = "TEXT", requires = "columns")]
    null: Option<String>,
    /// The column that says how many times each key occurs; a list like HASH:38 needs only 2 here
    #[arg(long, value_name = "NAME", group = "columns")]
    pub weight_column: Option<String>,
    /// What the files are [default: what their names say, or else lines]
    #[arg(long, value_name = "FORMAT", value_parser = container_parser())]
    input_format: Option<Container>,
    /// Skip the lines that start with this
    #[arg(long, value_name = "TEXT")]
    comment: Option<String>,
    /// Take each line as a key, even in a .csv, .tsv or .jsonl file
    #[arg(long, conflicts_with = "columns")]
    pub whole_line: bool,
    /// The encoding of a file with no byte-order mark, as in windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    encoding: Option<&'static Encoding>,
    /// The most threads to work on [default: all cores]
    #[arg(long, global = true, value_parser = super::up_to(1024))]
    threads: Option<u64>,
}

fn container_parser() -> impl TypedValueParser<Value = Container> {
    let named = |name: String| {
        Container::ALL.into_iter().find(|it| it.name() == name).context("no such format")
    };
    PossibleValuesParser::new(Container::ALL.map(Container::name)).try_map(named)
}

impl Reading {
    pub fn is_given(&self) -> bool {
        self.key_type.is_some() || !self.flags().is_empty()
    }

    /// The flags that would find the same keys in the file again.
    pub fn flags(&self) -> Vec<String> {
        let spelled = |delimiter| match delimiter {
            Delimiter::Whitespace => "whitespace".into(),
            Delimiter::Byte(b'\t') => "tab".into(),
            Delimiter::Byte(byte) => char::from(byte).to_string(),
        };
        let flags = [
            self.quote.map(|quote| match quote {
                Quote::Byte(byte) => format!("--quote={}", char::from(byte)),
                _ => "--quote=none".into(),
            }),
            self.escape.map(|escape| format!("--escape={}", char::from(escape))),
            self.null.as_ref().map(|null| format!("--null={null}")),
            self.delimiter.map(|delimiter| format!("--delimiter={}", spelled(delimiter))),
            self.comment.as_ref().map(|comment| format!("--comment={comment}")),
            self.weight_column.as_ref().map(|column| format!("--weight-column={column}")),
            self.input_format.map(|format| format!("--input-format={}", format.name())),
            self.whole_line.then(|| "--whole-line".into()),
            self.encoding.map(|encoding| format!("--encoding={}", encoding.name())),
        ];
        let columns = self.column.iter().map(|column| format!("--column={column}"));
        columns.chain(flags.into_iter().flatten()).collect()
    }

    fn column_named(&self, name: &str) -> Result<Column> {
        // No table has a thousand columns, but many have a year for a heading.
        let number =
            name.strip_suffix("..").unwrap_or(name).parse::<usize>().ok().filter(|&it| it < 1000);
        match (number, self.delimiter) {
            (Some(0), _) => bail!("columns are numbered from 1"),
            (Some(number), Some(delimiter)) if name.ends_with("..") => {
                Ok(Column::From(number - 1, delimiter))
            }
            (Some(number), Some(delimiter)) => Ok(Column::Numbered(number - 1, delimiter)),
            (Some(_), None) => bail!(
                "--column {name} is for a table with no header, and needs --delimiter; if it has a header, give the column's name"
            ),
            (None, delimiter) => Ok(Column::Named(name.into(), delimiter)),
        }
    }

    fn key_column(&self) -> Result<Option<Column>> {
        let columns =
            self.column.iter().map(|name| self.column_named(name)).collect::<Result<Vec<_>>>()?;
        let all = |is_it: fn(&Column) -> bool| columns.iter().all(is_it);
        Ok(match (&columns[..], &self.weight_column) {
            ([], None) => None,
            ([], Some(weights)) => {
                ensure!(
                    weights.parse::<usize>().is_ok(),
                    "--weight-column needs --column too, for the keys"
                );
                Some(Column::Numbered(0, self.delimiter.unwrap_or(Delimiter::Byte(b':'))))
            }
            ([Column::From(..)], Some(_)) => {
                bail!("a row of several keys has no weight; leave out --weight-column")
            }
            ([only], _) => Some(only.clone()),
            _ if all(|it| matches!(it, Column::Named(..)))
                || all(|it| matches!(it, Column::Numbered(..))) =>
            {
                Some(Column::Several(columns))
            }
            _ => {
                bail!("give every --column of a key by its name, or every one by its number alone")
            }
        })
    }

    /// One type, as that of a key with a field of it for each column.
    fn for_each_column(&self, key_type: KeyType) -> Result<KeyType> {
        if self.column.len() < 2 || key_type.fields().count() > 1 {
            return Ok(key_type);
        }
        Ok(KeyType::of_fields(&vec![key_type; self.column.len()])?)
    }

    /// The type that `--key-type` gives a whole key.
    pub fn stated_type(&self) -> Result<Option<KeyType>> {
        self.key_type.map(|it| self.for_each_column(it)).transpose()
    }

    /// The type to read keys as for a saved filter, state or sketch that holds this one.
    pub fn type_for(&self, held: KeyType) -> Result<KeyType> {
        let asked = match self.stated_type()? {
            Some(stated) => stated,
            None if held == KeyType::Fields => bail!(
                "a Rust program made it from tuples, and did not record their types; give --column for each field, \
                 and their --key-type, as in text,int"
            ),
            None => held,
        };
        if held.same_kind(asked) {
            Ok(asked)
        } else {
            Err(bloomlab::Error::WrongKeyType { held, asked }.into())
        }
    }

    pub fn format(&self, key_type: KeyType) -> Result<KeyFormat> {
        let quote = self.quote.unwrap_or_default();
        ensure!(
            !matches!((quote, self.delimiter), (Quote::Byte(quote), Some(Delimiter::Byte(byte))) if quote == byte),
            "--quote and --delimiter must differ"
        );
        Ok(KeyFormat {
            key_type,
            type_is_assumed: self.key_type.is_none(),
            container: self.input_format,
            weight: self.weight_column.clone(),
            threads: self.threads.unwrap_or(0) as usize,
            encoding: self.encoding,
            column: self.key_column()?,
            quote,
            escape: self.escape,
            null: self.null.clone(),
            whole_line: self.whole_line,
            comment: self.comment.clone(),
            ..KeyFormat::default()
        })
    }

    /// Files of keys for a new filter. Unless a type was given, their columns' own decide.
    pub fn new_files(&self, paths: &[PathBuf], usual: KeyType) -> Result<Vec<KeyFile>> {
        self.new_files_typed(paths, usual, Value::key_type)
    }

    /// [`new_files`](Self::new_files), for a range filter.
    pub fn range_files(&self, paths: &[PathBuf], length: RangeLength) -> Result<Vec<KeyFile>> {
        let usual = length.usual_type();
        let type_of =
            |sample: Value| if let Value::Text(_) = sample { usual } else { sample.ordered_type() };
        self.new_files_typed(paths, usual, type_of)
    }

    /// [`new_files`](Self::new_files), where `type_of` gives the type for a column of such values.
    pub fn new_files_typed(
        &self,
        paths: &[PathBuf],
        usual: KeyType,
        type_of: impl Fn(Value<'static>) -> KeyType,
    ) -> Result<Vec<KeyFile>> {
        let key_type = self.for_each_column(self.key_type.unwrap_or(usual))?;
        let mut files = Self::files(paths, &self.format(key_type)?)?;
        if self.key_type.is_some() {
            return Ok(files);
        }
        let mut fields = vec![None; key_type.fields().count()];
        for file in &files {
            let samples = file.sample_values()?;
            for (place, field) in fields.iter_mut().enumerate() {
                let own = match samples.as_ref().map(|it| it[place]) {
                    Some(Value::Null) => continue,
                    sample => sample.map_or(usual, &type_of),
                };
                *field = Some(match (field.unwrap_or(own), own) {
                    (KeyType::Int, KeyType::Decimal) | (KeyType::Decimal, KeyType::Int) => {
                        KeyType::Decimal
                    }
                    (earlier, own) if earlier.same_kind(own) => earlier,
                    _ => bail!(
                        "the files' columns are of different types; give one --key-type for all"
                    ),
                });
            }
        }
        let key_type =
            KeyType::of_fields(&Vec::from_iter(fields.iter().map(|it| it.unwrap_or(usual))))?;
        files.iter_mut().for_each(|file| file.format.key_type = key_type);
        Ok(files)
    }

    /// Each file, and the parts in each folder.
    pub fn files(paths: &[PathBuf], format: &KeyFormat) -> Result<Vec<KeyFile>> {
        let mut files = Vec::new();
        for path in paths {
            files.extend(KeyFile { path: path.clone(), format: format.clone() }.parts()?);
        }
        let from_stdin = files.iter().filter(|file| file.is_stdin()).count();
        ensure!(from_stdin <= 1, "standard input can be read only once");
        Ok(files)
    }
}

fn character(text: &str) -> Result<u8> {
    match text.as_bytes() {
        &[byte] if byte.is_ascii_punctuation() => Ok(byte),
        _ => bail!("it must be one ASCII punctuation mark"),
    }
}

fn quote(text: &str) -> Result<Quote> {
    match text {
        "none" | "" => Ok(Quote::None),
        _ => character(text)
            .map(Quote::Byte)
            .context("it must be one ASCII punctuation mark, or `none`"),
    }
}

fn delimiter(text: &str) -> Result<Delimiter> {
    match text.as_bytes() {
        b"whitespace" => Ok(Delimiter::Whitespace),
        b"tab" | b"\\t" => Ok(Delimiter::Byte(b'\t')),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(Delimiter::Byte(byte)),
        _ => bail!("it must be one ASCII character other than a quote, `tab`, or `whitespace`"),
    }
}

fn encoding(label: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .context("try utf-8, utf-16le, windows-1252 or shift_jis")
}
