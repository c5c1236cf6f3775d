//! Other systems' filter files, which record neither the type of their keys nor a checksum.

use std::fs;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use bloomlab::KeyType;
use bloomlab_interop::Foreign;
use bloomlab_interop::systems::{Extras, System};

use super::Listing;
use crate::input::{KeyFile, KeyList, KeySet, KeySink, Tally};
use crate::{machine, text};

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let found = fs::metadata(path).context("cannot open it; check the path")?;
    ensure!(found.is_file(), "it is not a plain file; name one");
    machine::ensure_memory(found.len().saturating_mul(4), "loading it")?;
    Ok(fs::read(path)?)
}

pub fn load(path: &Path, system: System, extras: &Extras) -> Result<Box<dyn Foreign>> {
    read(path).and_then(|bytes| Ok(system.read(&bytes, extras)?)).with_context(|| text::path(path))
}

/// Turns a key as we hold it into the bytes that a system hashes.
pub struct Spelling {
    system: System,
    /// `None` if the user named no type, which leaves a number ambiguous.
    key_type: Option<KeyType>,
    digits: itoa::Buffer,
    /// How many more keys are checked for that. The first may be a heading.
    unchecked: u8,
}

impl Spelling {
    pub fn new(system: System, key_type: Option<KeyType>) -> Self {
        Self { system, key_type, digits: itoa::Buffer::new(), unchecked: 2 }
    }

    fn ensure_is_text(&self, key: &[u8]) -> Result<()> {
        let (name, shown) = (self.system.name(), text::quoted(key));
        ensure!(
            self.system != System::Bip158 || hex::decode(key).is_err(),
            "{name} hashes the script {shown} and its text differently; give --key-type hex or --key-type text"
        );
        ensure!(
            !str::from_utf8(key).is_ok_and(|text| text.parse::<i128>().is_ok()),
            "{name} hashes the number {shown} and its text differently; give --key-type int or --key-type text"
        );
        Ok(())
    }

    fn of<'a>(&'a mut self, key: &'a [u8]) -> Result<&'a [u8]> {
        let as_text = self.system.is_redis();
        if self.unchecked > 0 && self.key_type.is_none() && !as_text {
            self.unchecked -= 1;
            self.ensure_is_text(key)?;
        }
        Ok(match self.key_type {
            Some(KeyType::Int) if as_text => {
                self.digits.format(crate::input::integer(key)).as_bytes()
            }
            Some(KeyType::Int) => &key[..8],
            _ => key,
        })
    }
}

/// A file's distinct keys in their order, on which a Redis filter's bytes depend.
pub fn distinct_keys(
    file: &KeyFile,
    mut spelling: Spelling,
    may_be_empty: bool,
    say: &dyn Fn(&str),
) -> Result<KeyList> {
    let mut set = KeySet::new(KeyType::Bytes);
    let tally = file.read(&mut |key: &[u8]| set.insert(spelling.of(key)?).map(drop))?;
    if may_be_empty { file.ensure_column_was_read(&tally) } else { file.ensure_keys(&tally) }?;
    say(&file.describe(&tally, Some(set.keys.len() as u64)));
    Ok(set.keys)
}

struct Answers<'a, W: Write> {
    filter: &'a dyn Foreign,
    spelling: Spelling,
    listing: Listing,
    selected: u64,
    out: BufWriter<W>,
}

impl<W: Write> KeySink for Answers<'_, W> {
    fn key(&mut self, _number: u64, key: &[u8], written: &[u8]) -> Result<()> {
        let present = self.filter.contains(self.spelling.of(key)?);
        if self.listing == (Listing::Keys { present }) {
            self.out.write_all(written)?;
            self.out.write_all(b"\n")?;
        }
        self.selected += u64::from(
            [Listing::Keys { present }, Listing::Count { present }].contains(&self.listing),
        );
        Ok(())
    }

    fn pause(&mut self) -> Result<()> {
        Ok(self.out.flush()?)
    }
}

/// Writes the listing, in the order of the keys. Returns how many were selected, and what was read.
pub fn query(
    filter: &dyn Foreign,
    keys: &KeyFile,
    spelling: Spelling,
    listing: Listing,
    out: impl Write,
) -> Result<(u64, Tally)> {
    ensure!(
        listing != Listing::Frequencies,
        "other systems' filters keep no counts; leave out --frequency"
    );
    let mut answers = Answers { filter, spelling, listing, selected: 0, out: BufWriter::new(out) };
    let tally = keys.read(&mut answers)?;
    keys.ensure_column_was_read(&tally)?;
    Ok((answers.selected, tally))
}
