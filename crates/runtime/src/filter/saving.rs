//! The run-time filter as bytes, as a file, and through serde.

use std::io::{self, Read, Write};
#[cfg(feature = "files")]
use std::path::Path;

use bloomlab_core::format::Envelope;
use bloomlab_core::{KeyKind, Ledger, Result};

use super::RuntimeFilter;
use crate::catalog::{self, Entry, SavedFilter};

/// Loads a saved filter of any variant.
///
/// The kind of key is inferred from its use, and must be the kind that was saved.
pub fn load<K: KeyKind>(bytes: &[u8]) -> Result<RuntimeFilter<K>> {
    RuntimeFilter::from_bytes(bytes)
}

impl<K: KeyKind> RuntimeFilter<K> {
    /// The saved form: versioned, checksummed, and the same on every platform.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.ledger.to_bytes(&self.filter.saved_contents())
    }

    /// Writes the saved form without holding a copy of it.
    pub fn write_to(&self, mut out: impl Write) -> io::Result<()> {
        self.ledger.write(&self.filter.saved_contents(), &mut out)
    }

    /// The size of the saved form.
    pub fn saved_bytes(&self) -> u64 {
        self.filter.saved_contents().saved_bytes()
    }

    /// See [`Keyed::save`](bloomlab_core::Keyed::save).
    #[cfg(feature = "files")]
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
        self.ledger.save(&self.filter.saved_contents(), path.as_ref())
    }

    /// Loads a saved filter. Damage or another kind of key is an error.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::decode(Envelope::open(bytes)?)
    }

    /// [`from_bytes`](Self::from_bytes), for all that a reader gives, with no second copy of it.
    pub fn read_from(source: impl Read) -> Result<Self> {
        Self::decode(Envelope::read(source, None)?)
    }

    /// Loads a saved filter, reading and checking every byte.
    #[cfg(feature = "files")]
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        Ok(Self::decode(Envelope::of_file(path.as_ref())?)?)
    }

    /// See [`Keyed::map`](bloomlab_core::Keyed::map).
    ///
    /// # Safety
    /// Nothing may write to or shorten the file while the filter lives.
    #[cfg(feature = "mapping")]
    #[allow(unsafe_code)]
    pub unsafe fn map(path: impl AsRef<Path>) -> io::Result<Self> {
        // SAFETY: the caller vouches for the file.
        Ok(Self::decode(unsafe { Envelope::map(path.as_ref()) }?)?)
    }

    /// See [`Keyed::verify`](bloomlab_core::Keyed::verify).
    pub fn verify(&self) -> Result<()> {
        self.ledger.verify()
    }

    /// Decodes a saved filter whose header has been read.
    pub fn decode(envelope: Envelope) -> Result<Self> {
        Self::decode_by(envelope, catalog::decode)
    }

    /// [`decode`](Self::decode), for a program that only asks and must be small. The filter may then lack
    /// abilities that its variant has.
    pub fn decode_to_query(envelope: Envelope) -> Result<Self> {
        Self::decode_by(envelope, catalog::decode_to_query)
    }

    /// [`decode`](Self::decode), where the variant may also be one of your own.
    pub fn decode_among(envelope: Envelope, entries: &[Entry]) -> Result<Self> {
        let spec = envelope.spec()?;
        match entries.iter().find(|entry| entry.name() == spec.variant()) {
            Some(entry) => Self::decode_by(envelope, |envelope| entry.decode(envelope)),
            None => Self::decode(envelope),
        }
    }

    fn decode_by(
        envelope: Envelope,
        decode: impl FnOnce(Envelope) -> Result<Box<dyn SavedFilter>>,
    ) -> Result<Self> {
        let (filter, ledger) = Ledger::load::<K, _>(envelope, decode)?;
        Ok(Self::of(filter, ledger))
    }
}

/// The saved form, as bytes.
#[cfg(feature = "serde")]
impl<K: KeyKind> serde::Serialize for RuntimeFilter<K> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.verify().map_err(serde::ser::Error::custom)?;
        serializer.serialize_bytes(&self.to_bytes())
    }
}

#[cfg(feature = "serde")]
impl<'de, K: KeyKind> serde::Deserialize<'de> for RuntimeFilter<K> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = serde_bytes::ByteBuf::deserialize(deserializer)?;
        Self::from_bytes(&bytes).map_err(serde::de::Error::custom)
    }
}
