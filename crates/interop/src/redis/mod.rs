//! RedisBloom's two filters.
//!
//! A filter travels as `SCANDUMP` chunks. Its bytes here are the `LOADCHUNK` commands for those
//! chunks, which `redis-cli --pipe` takes. The key must not exist: Redis would refuse the header, but
//! write the other chunks into the filter that is there.

mod bloom;
mod cuckoo;

use std::io::{self, Read, Write};

use bloomlab_core::Result;

pub use bloom::RedisBloom;
pub use cuckoo::RedisCuckoo;

use crate::input::{Input, malformed};

/// The key that a filter loads into, unless it is given another.
pub const DEFAULT_NAME: &str = "filter";
const MOST_CHUNK_BYTES: usize = 16 << 20;

/// One answer of `SCANDUMP`: its iterator and its data.
pub type Chunk = (u64, Vec<u8>);

/// MurmurHash64A.
pub(crate) fn murmur(key: &[u8], seed: u64) -> u64 {
    const M: u64 = 0xc6a4_a793_5bd1_e995;
    let (blocks, tail) = key.as_chunks();
    let mut hash = blocks.iter().fold(seed ^ (key.len() as u64).wrapping_mul(M), |hash, &block| {
        let word = u64::from_le_bytes(block).wrapping_mul(M);
        (hash ^ (word ^ word >> 47).wrapping_mul(M)).wrapping_mul(M)
    });
    if !tail.is_empty() {
        hash = (hash ^ tail.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)))
            .wrapping_mul(M);
    }
    hash = (hash ^ hash >> 47).wrapping_mul(M);
    hash ^ hash >> 47
}

/// The header, and then each table in pieces. A piece's iterator is one more than the bytes so far.
fn chunks<'a>(header: &'a [u8], tables: Vec<&'a [u8]>) -> impl Iterator<Item = (u64, &'a [u8])> {
    let pieces = tables.into_iter().flat_map(|table| table.chunks(MOST_CHUNK_BYTES));
    let numbered = pieces.scan(1, |iterator, piece| {
        *iterator += piece.len() as u64;
        Some((*iterator, piece))
    });
    [(1, header)].into_iter().chain(numbered)
}

fn write_commands<'a>(
    command: &str,
    name: &[u8],
    mut chunks: impl Iterator<Item = (u64, &'a [u8])>,
    out: &mut dyn Write,
) -> io::Result<()> {
    chunks.try_for_each(|(iterator, data)| {
        out.write_all(b"*4\r\n")?;
        [command.as_bytes(), name, iterator.to_string().as_bytes(), data].into_iter().try_for_each(
            |word| {
                write!(out, "${}\r\n", word.len())?;
                out.write_all(word).and_then(|()| out.write_all(b"\r\n"))
            },
        )
    })
}

/// The commands that load these chunks.
fn commands_for(command: &str, chunks: &[Chunk]) -> Vec<u8> {
    let (mut bytes, chunks) =
        (Vec::new(), chunks.iter().map(|(iterator, data)| (*iterator, &data[..])));
    write_commands(command, DEFAULT_NAME.as_bytes(), chunks, &mut bytes)
        .expect("a vector takes every write");
    bytes
}

/// A stream of one command for one key. Reading it gives the chunks' data end to end.
struct Commands<'a> {
    input: Input<'a>,
    command: &'static str,
    name: Option<Vec<u8>>,
    /// The iterator of the chunk being read, and how much of its data is left.
    iterator: u64,
    unread: u64,
}

/// The key's name, the header, and all the tables end to end.
fn read_commands<'a>(
    input: Input<'a>,
    command: &'static str,
) -> Result<(Vec<u8>, Vec<u8>, Input<'a>)> {
    let format = input.format;
    let mut commands = Commands { input, command, name: None, iterator: 0, unread: 0 };
    let (iterator, length) = commands.open_chunk()?;
    commands.input.require(iterator == 1, "its first chunk is not the header")?;
    let (header, name) = (commands.word(length)?, commands.name.clone().unwrap_or_default());
    let at_most = commands.input.left;
    Ok((name, header, Input::new(format, Commands { iterator, ..commands }, at_most)))
}

impl Commands<'_> {
    fn fault(&self) -> bloomlab_core::Error {
        let fault = format!("it is not a stream of {} commands for one key", self.command);
        malformed(self.input.format, &fault)
    }

    fn expect(&mut self, bytes: &[u8]) -> Result<()> {
        if self.input.bytes(bytes.len() as u64)? == bytes { Ok(()) } else { Err(self.fault()) }
    }

    fn number(&self, digits: &[u8]) -> Result<u64> {
        str::from_utf8(digits)
            .ok()
            .and_then(|digits| digits.parse().ok())
            .ok_or_else(|| self.fault())
    }

    fn length(&mut self) -> Result<u64> {
        self.expect(b"$")?;
        let mut line = Vec::new();
        while line.len() < 24 && !line.ends_with(b"\n") {
            line.extend(self.input.array::<1>()?);
        }
        self.number(line.trim_ascii_end())
    }

    fn word(&mut self, length: u64) -> Result<Vec<u8>> {
        let word = self.input.bytes(length)?;
        self.expect(b"\r\n").map(|()| word)
    }

    /// Reads up to the next chunk's data, and returns its iterator and its length.
    fn open_chunk(&mut self) -> Result<(u64, u64)> {
        self.expect(b"*4\r\n")?;
        let mut word = || self.length().and_then(|length| self.word(length));
        let (verb, name, iterator) = (word()?, word()?, word()?);
        if !verb.eq_ignore_ascii_case(self.command.as_bytes())
            || *self.name.get_or_insert(name.clone()) != name
        {
            return Err(self.fault());
        }
        Ok((self.number(&iterator)?, self.length()?))
    }
}

impl Read for Commands<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        if self.unread == 0 {
            if self.input.left == 0 {
                return Ok(0);
            }
            let (iterator, length) = self.open_chunk()?;
            let follows = length > 0 && self.iterator.checked_add(length) == Some(iterator);
            self.input.require(follows, "a chunk is missing or out of order")?;
            (self.iterator, self.unread) = (iterator, length);
        }
        let count = self.unread.min(bytes.len() as u64) as usize;
        self.input.fill(&mut bytes[..count])?;
        self.unread -= count as u64;
        if self.unread == 0 {
            self.expect(b"\r\n")?;
        }
        Ok(count)
    }
}
