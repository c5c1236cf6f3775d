//! Reading a saved filter, straight into the memory that its tables will keep.

use std::io::Read;

use super::checksum::{self, Checksum};
use super::{
    CHECKSUM, HEADER, IS_STATE, MAGIC, NOTES, PREDATES_FORMAT_3, SKETCH_MAGIC, VERSION, padding,
};
#[cfg(feature = "mapping")]
use crate::memory::Mapping;
use crate::memory::{Buffer, whole_words};
use crate::{Design, Encode, Error, HashKind, KeyHasher, KeyType, Label, Promise, Result, Spec};

/// A piece this large is still in cache when it is summed.
const PIECE_BYTES: usize = 256 << 10;

/// A saved filter whose header has been read and checked, with its contents still to come.
pub struct Envelope<'a> {
    /// Its hashing and promise.
    pub label: Label,
    /// Its design.
    pub spec: Spec,
    payload: Payload<'a>,
}

impl<'a> Envelope<'a> {
    /// Opens the bytes of a saved filter.
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        Self::read(bytes, Some(bytes.len() as u64))
    }

    /// Starts reading a saved filter. A `length` that is known lets a short one be refused at once.
    pub fn read(source: impl Read + 'a, length: Option<u64>) -> Result<Self> {
        Self::from_source(Source::Stream(Box::new(source)), length)
    }

    /// Opens a mapped file. Its large tables will be neither copied nor checked.
    #[cfg(feature = "mapping")]
    pub(crate) fn mapped(mapping: Mapping) -> Result<Self> {
        let length = mapping.len() as u64;
        Self::from_source(Source::Mapped(mapping), Some(length))
    }

    fn from_source(mut source: Source<'a>, length: Option<u64>) -> Result<Self> {
        let mut header = Vec::new();
        source.reader().take((HEADER + CHECKSUM) as u64).read_to_end(&mut header)?;
        let version = checked_version(&header)?;
        let field = |at: usize| u64::from_le_bytes(std::array::from_fn(|byte| header[at + byte]));
        let (contents_len, design_len) = (field(44), u16::from_le_bytes([header[52], header[53]]));

        let (position, checksum) = (header.len() as u64, Some(Checksum::new()));
        let mut payload = Payload { source, version, position, end: u64::MAX, checksum };
        let (mut design, mut notes) = (vec![0; design_len.into()], [0; NOTES]);
        payload.fill(&mut design)?;
        if version >= 3 {
            payload.fill(&mut notes)?;
        }
        let [field_types @ .., low, high] = notes;
        let flags = u16::from_le_bytes([low, high]);
        let state = (flags & IS_STATE != 0).then(|| payload.u64()).transpose()?;
        // Format 1 has one checksum for the design and the contents together.
        if version > 1 {
            payload.check_sum()?;
        }
        payload.end = payload.position.saturating_add(contents_len);
        if length.is_some_and(|length| length < payload.end.saturating_add(CHECKSUM as u64)) {
            return Err(Error::Truncated);
        }

        let unknown = |what| Error::damaged(format!("it names an unknown {what}"));
        if flags & !(PREDATES_FORMAT_3 | IS_STATE) != 0 {
            return Err(unknown("flag"));
        }
        let key_type =
            KeyType::from_codes(header[10], field_types).ok_or_else(|| unknown("key type"))?;
        let predates_format_3 = flags & PREDATES_FORMAT_3 != 0 || version < 3;
        let hash = *HashKind::ALL.get(usize::from(header[11])).ok_or_else(|| unknown("hash"))?;
        let seed = u128::from(field(12)) | u128::from(field(20)) << 64;
        let promise = match (field(28), f64::from_bits(field(36))) {
            (0, fpr) if fpr.to_bits() == 0 => None,
            (capacity @ 1.., fpr) if fpr > 0.0 && fpr <= 1.0 => Some(Promise { capacity, fpr }),
            _ => return Err(Error::damaged("its promised rate is impossible")),
        };
        let spec = String::from_utf8_lossy(&design).parse().map_err(Error::damaged)?;
        let label = Label {
            hasher: KeyHasher::new(hash, seed),
            key_type,
            promise,
            predates_format_3,
            state,
        };
        Ok(Self { label, spec, payload })
    }

    /// The format version that it was saved in.
    pub fn version(&self) -> u16 {
        self.payload.version
    }

    /// Where the contents and their checksum lie in the file.
    #[cfg(feature = "mapping")]
    pub(crate) fn summed_contents(&self) -> std::ops::Range<usize> {
        self.payload.position as usize..self.payload.end as usize + CHECKSUM
    }

    /// Decodes the contents as a filter of type `F`, and checks that nothing follows them.
    pub fn decode<F: Encode>(self) -> Result<F> {
        self.decode_by(|spec, payload| {
            let design = F::Design::from_spec(spec).map_err(|error| match error {
                Error::Mismatch(_) => error,
                _ => Error::damaged(error),
            });
            F::read_payload(design?, payload)
        })
    }

    /// [`decode`](Self::decode), for any contents that `read` can make sense of.
    pub fn decode_by<T>(
        mut self,
        read: impl FnOnce(&Spec, &mut Payload) -> Result<T>,
    ) -> Result<T> {
        match read(&self.spec, &mut self.payload) {
            Ok(filter) if self.payload.left() == 0 => self.payload.finish().map(|()| filter),
            Ok(_) => Err(self.blame(Error::damaged("its contents are longer than its design"))),
            Err(error) => Err(self.blame(error)),
        }
    }

    /// The reason to give for not decoding it. Damage can look like any other, so it is ruled out first.
    pub fn blame(mut self, suspected: Error) -> Error {
        let skipped = self.payload.skip(self.payload.left());
        skipped.and_then(|()| self.payload.finish()).err().unwrap_or(suspected)
    }
}

/// The header has its own checksum, so that a damaged length is not mistaken for a truncated file.
fn checked_version(header: &[u8]) -> Result<u16> {
    if header.starts_with(SKETCH_MAGIC) {
        return Err(Error::IsASketch);
    }
    if header.is_empty() || !MAGIC.starts_with(&header[..header.len().min(MAGIC.len())]) {
        return Err(Error::NotAFilter);
    }
    let version = header.get(8..10).ok_or(Error::Truncated)?;
    match u16::from_le_bytes([version[0], version[1]]) {
        0 => Err(Error::damaged("it claims format version 0")),
        // No version has a second byte, and text always does.
        256.. => Err(Error::NotAFilter),
        newer if newer > VERSION => Err(Error::NewerVersion(newer)),
        _ if header.len() < HEADER + CHECKSUM => Err(Error::Truncated),
        known if header[HEADER..] == checksum::of(&header[..HEADER]).to_le_bytes() => Ok(known),
        _ => Err(Error::damaged("its checksum is wrong")),
    }
}

enum Source<'a> {
    Stream(Box<dyn Read + 'a>),
    #[cfg(feature = "mapping")]
    Mapped(Mapping),
}

impl Source<'_> {
    fn reader(&mut self) -> &mut dyn Read {
        match self {
            Self::Stream(stream) => stream,
            #[cfg(feature = "mapping")]
            Self::Mapped(mapping) => mapping,
        }
    }
}

/// The unread part of a filter's contents. They are not yet known to match their checksum.
pub struct Payload<'a> {
    source: Source<'a>,
    version: u16,
    /// Places in the file: of the next byte, and of the end of the contents.
    position: u64,
    end: u64,
    /// `None` once a table has been mapped and not read.
    checksum: Option<Checksum>,
}

impl Payload<'_> {
    /// The format version that the contents are in.
    pub fn version(&self) -> u16 {
        self.version
    }

    /// Takes a little-endian number.
    pub fn u64(&mut self) -> Result<u64> {
        let mut bytes = [0; 8];
        self.fill(&mut bytes).map(|()| u64::from_le_bytes(bytes))
    }

    /// Takes a table of `bits` bits, which is padded with zeros to whole words.
    pub fn table(&mut self, bits: u64) -> Result<Buffer> {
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
            _ => {
                let mut table = Buffer::zeroed(bits)?;
                self.fill(&mut table)?;
                self.skip(after)?;
                table
            }
        };
        if !bits.is_multiple_of(64) && table.word_at((bits / 64 * 8) as usize) >> (bits % 64) != 0 {
            return Err(Error::damaged("bits are set past the end of a table"));
        }
        Ok(table)
    }

    /// Takes all that is left.
    pub fn rest(&mut self) -> Result<Vec<u8>> {
        let mut bytes = crate::memory::zeroed_vec(self.left())?;
        self.fill(&mut bytes).map(|()| bytes)
    }

    fn left(&self) -> u64 {
        self.end - self.position
    }

    fn ensure_left(&self, bytes: u64) -> Result<()> {
        if bytes <= self.left() {
            return Ok(());
        }
        Err(Error::damaged("its contents are shorter than its design"))
    }

    fn fill(&mut self, bytes: &mut [u8]) -> Result<()> {
        self.ensure_left(bytes.len() as u64)?;
        for piece in bytes.chunks_mut(PIECE_BYTES) {
            self.source.reader().read_exact(piece)?;
            self.checksum.iter_mut().for_each(|checksum| checksum.update(piece));
            self.position += piece.len() as u64;
        }
        Ok(())
    }

    fn skip(&mut self, bytes: u64) -> Result<()> {
        let (mut piece, end) =
            (vec![0; bytes.min(PIECE_BYTES as u64) as usize], self.position + bytes);
        while self.position < end {
            let count = (end - self.position).min(piece.len() as u64);
            self.fill(&mut piece[..count as usize])?;
        }
        Ok(())
    }

    /// Checks the bytes since the last checksum against the one that comes next.
    fn check_sum(&mut self) -> Result<()> {
        let mut saved = [0; CHECKSUM];
        self.source.reader().read_exact(&mut saved)?;
        self.position += CHECKSUM as u64;
        match self.checksum.replace(Checksum::new()).map(Checksum::finalize) {
            Some(found) if found.to_le_bytes() != saved => {
                Err(Error::damaged("its checksum is wrong"))
            }
            _ => Ok(()),
        }
    }

    fn finish(mut self) -> Result<()> {
        self.check_sum()?;
        match self.source.reader().take(1).read_to_end(&mut Vec::new())? {
            0 => Ok(()),
            _ => Err(Error::damaged("other bytes follow its end")),
        }
    }
}
