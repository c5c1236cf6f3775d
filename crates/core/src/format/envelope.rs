//! Reading the header of a saved filter.

use std::borrow::Cow;
use std::io::Read;
#[cfg(feature = "mapping")]
use std::sync::Arc;

use super::payload::{Payload, Source};
use super::{
    CHECKSUM, HEADER, IS_STATE, MAGIC, NOTES, PREDATES_FORMAT_3, SKETCH_MAGIC, VERSION, checksum,
};
use crate::{Design, Encode, Error, HashKind, KeyHasher, KeyType, Label, Promise, Result, Spec};

/// A saved filter whose header has been read and checked, with its contents still to come.
pub struct Envelope<'a> {
    /// Its hashing and promise.
    pub label: Label,
    design: Cow<'a, [u8]>,
    payload: Payload<'a>,
    #[cfg(feature = "mapping")]
    pub(crate) unverified: Option<Arc<super::Unverified>>,
}

impl<'a> Envelope<'a> {
    /// Opens the bytes of a saved filter.
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        Self::checking(Source::Slice(bytes), Some(bytes.len() as u64))
    }

    /// Opens bytes whose tables are to be used where they lie.
    ///
    /// # Safety
    /// No table that is taken from it may be changed, or outlive the bytes.
    #[allow(unsafe_code)]
    #[inline(always)]
    pub(crate) unsafe fn lending(bytes: &'a [u8], checks_sums: bool) -> Result<Self> {
        Self::from_source(Source::Lent(bytes), Some(bytes.len() as u64), checks_sums)
    }

    /// Starts reading a saved filter. A `length` that is known lets a short one be refused at once.
    pub fn read(source: impl Read + 'a, length: Option<u64>) -> Result<Self> {
        Self::checking(Source::Stream(Box::new(source)), length)
    }

    /// Starts reading a file.
    #[cfg(feature = "files")]
    pub fn of_file(path: &std::path::Path) -> std::io::Result<Self> {
        let file = std::fs::File::open(path)?;
        let found = file.metadata()?;
        Ok(Self::read(file, found.is_file().then_some(found.len()))?)
    }

    /// Maps a file. Its large tables will not be copied, and are checked only on demand.
    ///
    /// # Safety
    /// Nothing may write to or shorten the file while this lives, or a filter decoded from it.
    #[cfg(feature = "mapping")]
    #[allow(unsafe_code)]
    pub unsafe fn map(path: &std::path::Path) -> std::io::Result<Self> {
        let file = std::fs::File::open(path)?;
        // SAFETY: the caller vouches for the file.
        let (private, original) =
            unsafe { (crate::memory::Mapping::of(&file)?, memmap2::Mmap::map(&file)?) };
        let length = Some(private.len() as u64);
        let mut envelope = Self::checking(Source::Mapped(private), length)?;
        // Format 1 is read in full.
        if envelope.version() > 1 {
            let summed =
                envelope.payload.position as usize..envelope.payload.end as usize + CHECKSUM;
            envelope.unverified = Some(super::Unverified::new(original, summed).into());
        }
        Ok(envelope)
    }

    fn checking(source: Source<'a>, length: Option<u64>) -> Result<Self> {
        Self::from_source(source, length, true)
    }

    /// A view takes it inline, since moving an envelope about would take most of its time.
    #[inline(always)]
    fn from_source(mut source: Source<'a>, length: Option<u64>, checks_sums: bool) -> Result<Self> {
        let start = source.take_up_to(HEADER + CHECKSUM)?;
        let version = version_of(&start)?;
        let Some(header) = start.first_chunk::<{ HEADER + CHECKSUM }>() else {
            return Err(Error::Truncated);
        };
        // The header has its own checksum, so that a damaged length is not mistaken for a short file.
        if checks_sums {
            checksum::verify(header)?;
        }
        let mut payload = Payload::new(source, version, checks_sums);
        let design = payload.bytes(u16::from_le_bytes([header[52], header[53]]).into())?;
        let notes = if version >= 3 { payload.array()? } else { [0; NOTES] };
        let [field_types @ .., low, high] = notes;
        let flags = u16::from_le_bytes([low, high]);
        let state = if flags & IS_STATE != 0 { Some(payload.u64()?) } else { None };
        // Format 1 has one checksum for the design and the contents together.
        if version > 1 {
            payload.check_sum()?;
        }
        let field = |at: usize| bytemuck::pod_read_unaligned::<u64>(&header[at..at + 8]).to_le();
        payload.end = payload.position.saturating_add(field(44));
        if length.is_some_and(|length| length < payload.end.saturating_add(CHECKSUM as u64)) {
            return Err(Error::Truncated);
        }

        let unknown = |what| Error::damaged(format!("it names an unknown {what}"));
        if flags & !(PREDATES_FORMAT_3 | IS_STATE) != 0 {
            return Err(unknown("flag"));
        }
        let key_type =
            KeyType::from_codes(header[10], field_types).ok_or_else(|| unknown("key type"))?;
        let hash = *HashKind::ALL.get(usize::from(header[11])).ok_or_else(|| unknown("hash"))?;
        let promise = match (field(28), f64::from_bits(field(36))) {
            (0, fpr) if fpr.to_bits() == 0 => None,
            (capacity @ 1.., fpr) if fpr > 0.0 && fpr <= 1.0 => Some(Promise { capacity, fpr }),
            _ => return Err(Error::damaged("its promised rate is impossible")),
        };
        let label = Label {
            hasher: KeyHasher::new(hash, u128::from(field(12)) | u128::from(field(20)) << 64),
            key_type,
            promise,
            predates_format_3: flags & PREDATES_FORMAT_3 != 0 || version < 3,
            state,
        };
        Ok(Self {
            label,
            design,
            payload,
            #[cfg(feature = "mapping")]
            unverified: None,
        })
    }

    /// The format version that it was saved in.
    pub fn version(&self) -> u16 {
        self.payload.version()
    }

    /// Its design.
    pub fn spec(&self) -> Result<Spec> {
        String::from_utf8_lossy(&self.design).parse().map_err(Error::damaged)
    }

    /// Decodes the contents as a filter of type `F`, and checks that nothing follows them.
    #[inline(always)]
    pub fn decode<F: Encode>(self) -> Result<F> {
        let design = match F::Design::from_own_text(&self.design) {
            Some(design) => Ok(design),
            None => self.spec().and_then(|spec| F::Design::from_spec(&spec)),
        };
        self.decode_by(|payload| match design {
            Ok(design) => F::read_payload(design, payload),
            Err(error @ (Error::Mismatch(_) | Error::Damaged(_))) => Err(error),
            Err(error) => Err(Error::damaged(error)),
        })
    }

    /// [`decode`](Self::decode), for any contents that `read` can make sense of.
    #[inline(always)]
    pub fn decode_by<T>(mut self, read: impl FnOnce(&mut Payload) -> Result<T>) -> Result<T> {
        match read(&mut self.payload) {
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

#[inline(always)]
fn version_of(start: &[u8]) -> Result<u16> {
    let Some(rest) = start.strip_prefix(MAGIC) else {
        return Err(match start {
            _ if start.starts_with(SKETCH_MAGIC) => Error::IsASketch,
            [_, ..] if MAGIC.starts_with(start) => Error::Truncated,
            _ => Error::NotAFilter,
        });
    };
    match rest.first_chunk().map(|&bytes| u16::from_le_bytes(bytes)) {
        None => Err(Error::Truncated),
        Some(0) => Err(Error::damaged("it claims format version 0")),
        Some(known @ ..=VERSION) => Ok(known),
        // No version has a second byte, and text always does.
        Some(256..) => Err(Error::NotAFilter),
        Some(newer) => Err(Error::NewerVersion(newer)),
    }
}
