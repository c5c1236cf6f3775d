//! A filter as bytes, as a file, and through serde.

use std::io::{self, Write};
use std::marker::PhantomData;
#[cfg(feature = "files")]
use std::path::Path;

use super::Keyed;
use crate::format::{Contents, Envelope};
use crate::{Encode, KeyKind, Kind, Ledger, Result};

// Each method has the bound on `K`, since only then does the compiler explain it.
impl<F: Encode, K: Kind> Keyed<F, K> {
    /// The saved form: versioned, checksummed, and the same on every platform. If it was mapped from a
    /// damaged file, these bytes fail their checksum too.
    pub fn to_bytes(&self) -> Vec<u8>
    where
        K: KeyKind,
    {
        self.ledger.to_bytes(&Contents::of(&self.filter))
    }

    /// Writes the saved form without holding a copy of it.
    pub fn write_to(&self, mut out: impl Write) -> io::Result<()>
    where
        K: KeyKind,
    {
        self.ledger.write(&Contents::of(&self.filter), &mut out)
    }

    /// Saves the filter. A crash or an error leaves any earlier one of that name whole, and a file
    /// that is not a filter is never replaced. A new file that holds a secret is its owner's alone.
    #[cfg(feature = "files")]
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()>
    where
        K: KeyKind,
    {
        self.ledger.save(&Contents::of(&self.filter), path.as_ref())
    }
}

impl<F: Encode, K: KeyKind> Keyed<F, K> {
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
        Ok(Self::from_envelope(Envelope::of_file(path.as_ref())?)?)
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
        Ok(Self::from_envelope(unsafe { Envelope::map(path.as_ref()) }?)?)
    }

    fn from_envelope(envelope: Envelope) -> Result<Self> {
        let (filter, ledger) = Ledger::load::<K, F>(envelope, |it| it.decode())?;
        Ok(Self { filter, ledger, kind: PhantomData })
    }
}

/// The saved form, as bytes.
#[cfg(feature = "serde")]
impl<F: Encode, K: KeyKind> serde::Serialize for Keyed<F, K> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.verify().map_err(serde::ser::Error::custom)?;
        serializer.serialize_bytes(&self.to_bytes())
    }
}

#[cfg(feature = "serde")]
impl<'de, F: Encode, K: KeyKind> serde::Deserialize<'de> for Keyed<F, K> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = serde_bytes::ByteBuf::deserialize(deserializer)?;
        Self::from_bytes(&bytes).map_err(serde::de::Error::custom)
    }
}
