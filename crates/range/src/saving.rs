//! The filter as bytes, as a file, and through serde.

use std::io::{self, Read, Write};
#[cfg(feature = "files")]
use std::path::Path;

use bloomlab_core::format::{Contents, Envelope, Payload};
use bloomlab_core::memory::SortedTable;
use bloomlab_core::{Error, Ledger, Promise, Result};

use crate::placing::{Extent, Placing};
use crate::set::Ordered;
use crate::{RangeDesign, RangeSet};

fn read_extent(payload: &mut Payload) -> Result<Extent> {
    let mut end = || -> Result<i128> {
        let end = i128::from(payload.u64()?) | i128::from(payload.u64()?) << 64;
        let fits = (i64::MIN.into()..=u64::MAX.into()).contains(&end);
        if fits { Ok(end) } else { Err(Error::damaged("its keys are past 64 bits")) }
    };
    let extent = Extent { least: end()?, most: end()?, step: payload.u64()? };
    if extent.step == 0 { Err(Error::damaged("its step is zero")) } else { Ok(extent) }
}

impl RangeSet {
    fn contents(&self) -> Contents<'_> {
        Contents::new(&self.design.spec(), |out| {
            let Extent { least, most, step } = self.extent;
            out.write_all(&[least, most].map(i128::to_le_bytes).concat())?;
            out.u64(step)?;
            self.table.write(out)
        })
    }

    /// The saved form: versioned, checksummed, and the same on every platform.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.ledger.to_bytes(&self.contents())
    }

    /// Writes the saved form without holding a copy of it.
    pub fn write_to(&self, mut out: impl Write) -> io::Result<()> {
        self.ledger.write(&self.contents(), &mut out)
    }

    /// The size of the saved form.
    pub fn saved_bytes(&self) -> u64 {
        self.contents().saved_bytes()
    }

    /// See [`Keyed::save`](bloomlab_core::Keyed::save).
    #[cfg(feature = "files")]
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
        self.ledger.save(&self.contents(), path.as_ref())
    }

    /// Loads a saved filter. Damage or another variant is an error.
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

    /// Whether a saved filter whose header has been read is one of these.
    pub fn is_in(envelope: &Envelope) -> bool {
        envelope.spec().is_ok_and(|spec| spec.variant() == RangeDesign::NAME)
    }

    /// Decodes such a filter.
    pub fn decode(envelope: Envelope) -> Result<Self> {
        let (spec, promise) = (envelope.spec()?, envelope.label.promise);
        let read = |payload: &mut Payload| {
            spec.check(RangeDesign::NAME, &["length"])?;
            let length = spec.count("length", 1..=u64::MAX).map_err(Error::damaged)?;
            let (length, Promise { capacity: keys, fpr }) =
                length.zip(promise).ok_or_else(|| Error::damaged("it promises no rate"))?;
            let (design, extent) = (RangeDesign { keys, length, fpr }, read_extent(payload)?);
            let placing = Placing::new(design, extent).map_err(Error::damaged)?;
            Ok((design, extent, placing, SortedTable::read(placing.last_value, payload)?))
        };
        let ((design, extent, placing, table), ledger) =
            Ledger::load::<Ordered, _>(envelope, |it| it.decode_by(read))?;
        Ok(Self { design, extent, placing, table, ledger })
    }
}

/// The saved form, as bytes.
#[cfg(feature = "serde")]
impl serde::Serialize for RangeSet {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.verify().map_err(serde::ser::Error::custom)?;
        serializer.serialize_bytes(&self.to_bytes())
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for RangeSet {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = serde_bytes::ByteBuf::deserialize(deserializer)?;
        Self::from_bytes(&bytes).map_err(serde::de::Error::custom)
    }
}
