//! Reading a saved filter's contents, straight into the memory that its tables will keep.

use std::borrow::Cow;
use std::io::Read;

use super::checksum::{self, Checksum};
use super::{CHECKSUM, HEADER, padding};
use crate::memory::{Buffer, TAIL, whole_words};
use crate::{Error, Result};

/// A piece this large is still in cache when it is summed.
const PIECE_BYTES: usize = 256 << 10;

pub(super) enum Source<'a> {
    Stream(Box<dyn Read + 'a>),
    Slice(&'a [u8]),
    /// A slice whose tables are used where they lie.
    Lent(&'a [u8]),
    #[cfg(feature = "mapping")]
    Mapped(crate::memory::Mapping),
}

impl<'a> Source<'a> {
    fn reader(&mut self) -> &mut dyn Read {
        match self {
            Self::Stream(stream) => stream,
            Self::Slice(bytes) | Self::Lent(bytes) => bytes,
            #[cfg(feature = "mapping")]
            Self::Mapped(mapping) => mapping,
        }
    }

    /// The next `count` bytes, or all that are left if those are fewer.
    #[inline(always)]
    pub fn take_up_to(&mut self, count: usize) -> Result<Cow<'a, [u8]>> {
        let (Self::Slice(bytes) | Self::Lent(bytes)) = self else { return self.read_up_to(count) };
        let (taken, rest) = bytes.split_at(count.min(bytes.len()));
        *bytes = rest;
        Ok(taken.into())
    }

    fn read_up_to(&mut self, count: usize) -> Result<Cow<'a, [u8]>> {
        let mut taken = Vec::with_capacity(count.min(PIECE_BYTES));
        self.reader().take(count as u64).read_to_end(&mut taken)?;
        Ok(taken.into())
    }
}

/// The unread part of a filter's contents. They are not yet known to match their checksum.
pub struct Payload<'a> {
    source: Source<'a>,
    version: u16,
    /// Places in the file: of the next byte, and of the end of the contents.
    pub(super) position: u64,
    pub(super) end: u64,
    /// `None` if sums are not checked, as when a table has been mapped and not read.
    checksum: Option<Checksum>,
}

impl<'a> Payload<'a> {
    /// For what follows the header.
    #[inline(always)]
    pub(super) fn new(source: Source<'a>, version: u16, checks_sums: bool) -> Self {
        let (position, checksum) = ((HEADER + CHECKSUM) as u64, checks_sums.then(Checksum::new));
        Self { source, version, position, end: u64::MAX, checksum }
    }

    /// The format version that the contents are in.
    pub fn version(&self) -> u16 {
        self.version
    }

    /// Takes a little-endian number.
    pub fn u64(&mut self) -> Result<u64> {
        self.array().map(u64::from_le_bytes)
    }

    /// Takes a table of `bits` bits, which is padded with zeros to whole words.
    pub fn table(&mut self, bits: u64) -> Result<Buffer> {
        self.table_before(bits, TAIL)
    }

    /// [`table`](Self::table), for one that is never read past its end, as [`Buffer::word_at`] can.
    /// A view then need not copy it if it comes last.
    #[inline(always)]
    pub fn bare_table(&mut self, bits: u64) -> Result<Buffer> {
        self.table_before(bits, 0)
    }

    #[inline(always)]
    fn table_before(&mut self, bits: u64, spare_bytes: usize) -> Result<Buffer> {
        let bytes = whole_words(bits) / 8;
        let padding = padding(self.position, bytes).filter(|_| self.version > 1);
        let (before, after) = padding.unwrap_or_default();
        self.ensure_left(before + bytes + after)?;
        self.skip(before)?;
        let table = match &mut self.source {
            #[cfg(feature = "mapping")]
            Source::Mapped(mapping) if padding.is_some() => {
                (self.position, self.checksum) = (self.position + bytes + after, None);
                mapping.take_table(bytes as usize)
            }
            &mut Source::Lent(lent)
                if bytes > 0 && bytes + spare_bytes as u64 <= lent.len() as u64 =>
            {
                self.skip(bytes + after)?;
                // SAFETY: whoever called `Envelope::lending` vouches for what becomes of the table.
                #[allow(unsafe_code)]
                unsafe {
                    Buffer::lent(lent, bytes as usize)
                }
            }
            _ => self.copy_table(bits, after)?,
        };
        if !bits.is_multiple_of(64) && table.word_at((bits / 64 * 8) as usize) >> (bits % 64) != 0 {
            return Err(Error::damaged("bits are set past the end of a table"));
        }
        Ok(table)
    }

    fn copy_table(&mut self, bits: u64, padding_after: u64) -> Result<Buffer> {
        let mut table = Buffer::zeroed(bits)?;
        self.fill(&mut table)?;
        self.skip(padding_after).map(|()| table)
    }

    /// Takes all that is left.
    pub fn rest(&mut self) -> Result<Vec<u8>> {
        let mut bytes = crate::memory::zeroed_vec(self.left())?;
        self.fill(&mut bytes).map(|()| bytes)
    }

    #[inline(always)]
    pub(super) fn left(&self) -> u64 {
        self.end - self.position
    }

    #[inline(always)]
    fn ensure_left(&self, bytes: u64) -> Result<()> {
        if bytes <= self.left() {
            return Ok(());
        }
        Err(Error::damaged("its contents are shorter than its design"))
    }

    #[inline(always)]
    fn count_as_read(&mut self, bytes: &[u8]) {
        if let Some(checksum) = &mut self.checksum {
            checksum.update(bytes);
        }
        self.position += bytes.len() as u64;
    }

    #[inline(always)]
    pub(super) fn bytes(&mut self, count: usize) -> Result<Cow<'a, [u8]>> {
        self.ensure_left(count as u64)?;
        let bytes = self.source.take_up_to(count)?;
        self.count_as_read(&bytes);
        if bytes.len() == count { Ok(bytes) } else { Err(Error::Truncated) }
    }

    #[inline(always)]
    pub(super) fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut array = [0; N];
        array.copy_from_slice(&self.bytes(N)?);
        Ok(array)
    }

    fn fill(&mut self, bytes: &mut [u8]) -> Result<()> {
        for piece in bytes.chunks_mut(PIECE_BYTES) {
            self.source.reader().read_exact(piece)?;
            self.count_as_read(piece);
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn skip(&mut self, mut bytes: u64) -> Result<()> {
        while bytes > 0 {
            bytes -= self.bytes(bytes.min(PIECE_BYTES as u64) as usize)?.len() as u64;
        }
        Ok(())
    }

    /// Checks the bytes since the last checksum against the one that comes next.
    #[inline(always)]
    pub(super) fn check_sum(&mut self) -> Result<()> {
        let saved = self.source.take_up_to(CHECKSUM)?;
        let Some(&saved) = saved.first_chunk::<CHECKSUM>() else { return Err(Error::Truncated) };
        self.position += CHECKSUM as u64;
        let Some(running) = &mut self.checksum else { return Ok(()) };
        let found = std::mem::replace(running, Checksum::new()).finalize();
        if found.to_le_bytes() == saved { Ok(()) } else { Err(checksum::wrong()) }
    }

    #[inline(always)]
    pub(super) fn finish(&mut self) -> Result<()> {
        self.check_sum()?;
        if self.source.take_up_to(1)?.is_empty() {
            return Ok(());
        }
        Err(Error::damaged("other bytes follow its end"))
    }
}
