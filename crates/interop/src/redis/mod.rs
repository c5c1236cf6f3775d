//! RedisBloom's two filters.
//!
//! A filter travels as `SCANDUMP` chunks. Its bytes here are the `LOADCHUNK` commands for those
//! chunks, which `redis-cli --pipe` takes. The key must not exist: Redis would refuse the header, but
//! write the other chunks into the filter that is there.

mod bloom;
mod cuckoo;

use bloomlab_core::Result;

pub use bloom::RedisBloom;
pub use cuckoo::RedisCuckoo;

use crate::{Input, malformed};

/// The key that a filter loads into, unless it is given another.
pub const DEFAULT_NAME: &str = "filter";
const MOST_CHUNK_BYTES: usize = 16 << 20;

/// One answer of `SCANDUMP`: its iterator and its data.
pub type Chunk = (u64, Vec<u8>);

/// MurmurHash64A.
fn murmur(key: &[u8], seed: u64) -> u64 {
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
fn chunks<'a>(header: Vec<u8>, tables: impl Iterator<Item = &'a [u8]>) -> Vec<Chunk> {
    let pieces =
        tables.flat_map(|table| table.chunks(MOST_CHUNK_BYTES)).scan(1, |iterator, piece| {
            *iterator += piece.len() as u64;
            Some((*iterator, piece.to_vec()))
        });
    [(1, header)].into_iter().chain(pieces).collect()
}

/// The header, and all the tables end to end.
fn unchunk<'a>(format: &str, chunks: &'a [Chunk]) -> Result<(&'a [u8], Vec<u8>)> {
    let [(1, header), pieces @ ..] = chunks else {
        return Err(malformed(format, "its first chunk is not the header"));
    };
    let mut tables = Vec::new();
    for (iterator, piece) in pieces {
        tables.extend(piece);
        if *iterator != 1 + tables.len() as u64 {
            return Err(malformed(format, "a chunk is missing or out of order"));
        }
    }
    Ok((header, tables))
}

fn commands(command: &str, name: &[u8], chunks: &[Chunk]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (iterator, data) in chunks {
        bytes.extend(b"*4\r\n");
        for word in [command.as_bytes(), name, iterator.to_string().as_bytes(), data] {
            bytes.extend([format!("${}\r\n", word.len()).as_bytes(), word, b"\r\n"].concat());
        }
    }
    bytes
}

/// The key's name and the chunks in a stream of one command.
fn read_commands(
    format: &'static str,
    command: &str,
    bytes: &[u8],
) -> Result<(Vec<u8>, Vec<Chunk>)> {
    let fault =
        || malformed(format, &format!("it is not a stream of {command} commands for one key"));
    let number = |digits: &[u8]| {
        str::from_utf8(digits).ok().and_then(|digits| digits.parse::<u64>().ok()).ok_or_else(fault)
    };
    let (mut input, mut name, mut chunks) = (Input { format, rest: bytes }, None, Vec::new());
    while !input.rest.is_empty() {
        input.rest = input.rest.strip_prefix(b"*4\r\n").ok_or_else(fault)?;
        let mut word = || {
            let line = input.bytes(
                input.rest.iter().take(24).position(|&byte| byte == b'\n').ok_or_else(fault)?
                    as u64
                    + 1,
            )?;
            let word = input
                .bytes(number(line.strip_prefix(b"$").ok_or_else(fault)?.trim_ascii_end())?)?;
            if input.array()? == *b"\r\n" { Ok(word) } else { Err(fault()) }
        };
        let (verb, key, iterator, data) = (word()?, word()?, word()?, word()?);
        if !verb.eq_ignore_ascii_case(command.as_bytes()) || *name.get_or_insert(key) != key {
            return Err(fault());
        }
        chunks.push((number(iterator)?, data.to_vec()));
    }
    Ok((name.ok_or_else(fault)?.to_vec(), chunks))
}
