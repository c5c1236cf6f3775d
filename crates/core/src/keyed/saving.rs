//! A filter as bytes, as a file, and through serde.

use std::io::{self, Write};
#[cfg(feature = "files")]
use std::path::Path;

use super::Keyed;
#[cfg(feature = "files")]
use crate::file;
use crate::format::{self, Contents, Envelope};
use crate::{Encode, Filter, KeyKind, Result};

/// A filter that a saved one can be loaded as.
pub trait Decode: Filter + Sized {
    /// Decodes the contents, which may be of another variant or damaged.
    fn decode(envelope: Envelope) -> Result<Self>;
}

impl<F: Encode> Decode for F {
    fn decode(envelope: Envelope) -> Result<Self> {
        envelope.decode()
    }
}

impl<F, K> Keyed<F, K> {
    /// Checks the file that it was mapped from, if any, by reading all of it once. Saving and merging
    /// do this first, so that damage never gets a new checksum.
    pub fn verify(&self) -> Result<()> {
        #[cfg(feature = "mapping")]
        if let Some(file) = &self.mapped {
            return file.verify();
        }
        Ok(())
    }
}

impl<F: Contents, K> Keyed<F, K> {
    /// The saved form: versioned, checksummed, and the same on every platform. If it was mapped from a
    /// damaged file, these bytes fail their checksum too.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = format::to_bytes(&self.label, &self.filter);
        if let (Err(_), Some(checksum)) = (self.verify(), bytes.last_mut()) {
            *checksum = !*checksum;
        }
        bytes
    }

    /// Writes the saved form without holding a copy of it.
    pub fn write_to(&self, mut out: impl Write) -> io::Result<()> {
        self.verify()?;
        format::write(&self.label, &self.filter, &mut out)
    }

    /// Saves the filter. A crash or an error leaves any earlier one of that name whole, and a file
    /// that is not a filter is never replaced. A new file that holds a secret is its owner's alone.
    #[cfg(feature = "files")]
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
        self.verify()?;
        file::save(path.as_ref(), &self.label, |out| self.write_to(out))
    }
}

impl<F: Decode, K: KeyKind> Keyed<F, K> {
    /// Loads a saved filter. Damage, another variant or another kind of key is an error.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::from_envelope(Envelope::open(bytes)?)
    }

    /// [`from_bytes`](Self::from_bytes), for all that a reader gives, with no second copy of it.
    pub fn read_from(source: impl io::Read) -> Result<Self> {
        Self::from_envelope(Envelope::read(source, None)?)
    }

    /// Loads a saved filter, reading and checking every byte.
    #[cfg(feature = "files")]
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        Ok(Self::from_envelope(file::read(path.as_ref())?)?)
    }

    /// Opens a saved filter at once, whatever its size, and shares its memory with other processes.
    ///
    /// Its header, design and length are checked, but **not its tables**: a damaged one can deny
    /// members until [`verify`](Self::verify) finds it. Changes stay in this process until they are saved.
    ///
    /// # Safety
    /// Nothing may write to or shorten the file while the filter lives. [`save`](Self::save) and the
    /// command put a new file in its place, which is safe.
    #[cfg(feature = "mapping")]
    #[allow(unsafe_code)]
    pub unsafe fn map(path: impl AsRef<Path>) -> io::Result<Self> {
        // SAFETY: the caller vouches for the file.
        let (envelope, unverified) = unsafe { file::map(path.as_ref()) }?;
        Ok(Self { mapped: Some(unverified.into()), ..Self::from_envelope(envelope)? })
    }

    fn from_envelope(envelope: Envelope) -> Result<Self> {
        let label = envelope.label;
        Self::from_parts(F::decode(envelope)?, label)
    }
}

/// The saved form, as bytes.
#[cfg(feature = "serde")]
impl<F: Contents, K> serde::Serialize for Keyed<F, K> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.verify().map_err(serde::ser::Error::custom)?;
        serializer.serialize_bytes(&self.to_bytes())
    }
}

#[cfg(feature = "serde")]
impl<'de, F: Decode, K: KeyKind> serde::Deserialize<'de> for Keyed<F, K> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = serde_bytes::ByteBuf::deserialize(deserializer)?;
        Self::from_bytes(&bytes).map_err(serde::de::Error::custom)
    }
}
