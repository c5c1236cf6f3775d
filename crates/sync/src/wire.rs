//! A sketch as bytes: a header, and then words in frames. `docs/format.md` gives the layout.
//!
//! Each frame ends in the checksum of every byte before it but the other checksums. Frames are short,
//! so that a reader can stop soon after it has enough and still have checked all that it used.

use std::io::{self, ErrorKind, Read, Write};

use bloomlab_core::format::SKETCH_MAGIC as MAGIC;
use bloomlab_core::{Error, HashKind, KeyHasher, KeyType, Result};

use crate::cells::MOST_CELLS;

pub const VERSION: u8 = 2;
pub const DAMAGED: &str = "the sketch is damaged; copy it or make it again";
const CUT_SHORT: &str = "the sketch is cut short; copy it or make it again";

/// Whether these first bytes of a file are a sketch's.
pub fn is_sketch(start: &[u8]) -> bool {
    start.starts_with(MAGIC)
}

#[derive(Clone, Copy, Debug)]
pub struct Header {
    pub hasher: KeyHasher,
    pub key_type: KeyType,
    pub keys: u64,
    pub cells: u32,
    /// Whether every digest follows the cells.
    pub is_listed: bool,
    /// Whether it was made for a number of differences, and not to be read only in part.
    pub is_sized: bool,
    pub version: u8,
}

/// The cells, or pairs of digests, in the frame that follows so many.
pub fn frame_after(done: u64) -> u64 {
    (done / 64).clamp(8, 4_096)
}

pub struct Writer<W> {
    out: W,
    checksum: crc32fast::Hasher,
}

impl<W: Write> Writer<W> {
    pub fn new(out: W, header: Header) -> io::Result<Self> {
        let Header { hasher, key_type, keys, cells, is_listed, is_sized, version } = header;
        let (key_type, [a, b, c, d, e, f]) = key_type.to_codes();
        let flags = u8::from(is_listed) | u8::from(is_sized) << 1;
        let shape = u32::from_le_bytes([version, key_type, hasher.kind() as u8, flags]);
        let (shape, seed) = (u64::from(shape) | u64::from(cells) << 32, hasher.seed());
        let mut writer = Self { out, checksum: crc32fast::Hasher::new() };
        writer.frame(&[
            u64::from_le_bytes(*MAGIC),
            shape,
            seed as u64,
            (seed >> 64) as u64,
            keys,
            u64::from_le_bytes([a, b, c, d, e, f, 0, 0]),
        ])?;
        Ok(writer)
    }

    pub fn frame(&mut self, words: &[u64]) -> io::Result<()> {
        let mut bytes = Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
        self.checksum.update(&bytes);
        bytes.extend(self.checksum.clone().finalize().to_le_bytes());
        self.out.write_all(&bytes)
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

pub struct Reader<R> {
    source: R,
    checksum: crc32fast::Hasher,
    pub bytes: u64,
}

impl<R: Read> Reader<R> {
    pub fn new(mut source: R) -> Result<(Self, Header)> {
        let mut start = Vec::new();
        source.by_ref().take(9).read_to_end(&mut start)?;
        let fault = match start.strip_prefix(MAGIC) {
            _ if start.is_empty() => Some("the sketch is empty; whatever made it may have failed"),
            None if !MAGIC.starts_with(&start) => Some("this is not a bloomlab sketch"),
            Some(&[version]) if version > VERSION => {
                Some("the sketch is damaged, or from a later release")
            }
            _ => None,
        };
        fault.map_or(Ok(()), |fault| Err(Error::BadSketch(fault)))?;
        let length = if start.get(MAGIC.len()) == Some(&1) { 5 } else { 6 };
        let mut first = Reader {
            source: start.chain(&mut source),
            checksum: crc32fast::Hasher::new(),
            bytes: 0,
        };
        let (words, Reader { checksum, bytes, .. }) = (first.frame(length)?, first);
        let ([version, key_type, hash, flags, ..], cells) =
            (words[1].to_le_bytes(), (words[1] >> 32) as u32);
        let [fields @ .., _, _] = words.get(5).unwrap_or(&0).to_le_bytes();
        let known = KeyType::from_codes(key_type, fields).zip(HashKind::ALL.get(usize::from(hash)));
        let (key_type, &hash) =
            known.filter(|_| flags < 4 && cells <= MOST_CELLS).ok_or(Error::BadSketch(DAMAGED))?;
        let hasher = KeyHasher::new(hash, u128::from(words[2]) | u128::from(words[3]) << 64);
        let header = Header {
            hasher,
            key_type,
            keys: words[4],
            cells,
            is_listed: flags & 1 != 0,
            is_sized: flags & 2 != 0,
            version,
        };
        Ok((Self { source, checksum, bytes }, header))
    }

    pub fn frame(&mut self, words: u64) -> Result<Vec<u64>> {
        let mut bytes = vec![0; 8 * words as usize + 4];
        self.source.read_exact(&mut bytes).map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof => Error::BadSketch(CUT_SHORT),
            _ => error.into(),
        })?;
        self.bytes += bytes.len() as u64;
        let (words, saved) = bytes.as_chunks::<8>();
        self.checksum.update(words.as_flattened());
        if self.checksum.clone().finalize().to_le_bytes() != saved {
            return Err(Error::BadSketch(DAMAGED));
        }
        Ok(words.iter().map(|&word| u64::from_le_bytes(word)).collect())
    }

    pub fn ensure_ended(&mut self) -> Result<()> {
        match self.source.by_ref().take(1).read_to_end(&mut Vec::new())? {
            0 => Ok(()),
            _ => Err(Error::BadSketch("other bytes follow the sketch; give one at a time")),
        }
    }
}
