//! What is kept beside a filter's table. The typed filters and the run-time one both go through it.

mod changing;

use std::io::{self, Write};

use crate::format::{Contents, Envelope};
use crate::promise::Watch;
use crate::{KeyType, Kind, Label, Result};

/// A filter's label, the room that is left under its promise, and any file that it is mapped from.
///
/// Each call must be given the same filter.
#[derive(Clone, Debug)]
pub struct Ledger {
    label: Label,
    /// The inserts that are sure to fit the promise, new or not.
    unchecked: u64,
    /// Apart from the rest, so that the compiler knows that no call on it moves the table.
    watch: Box<Watch>,
    #[cfg(feature = "mapping")]
    unverified: Option<std::sync::Arc<crate::format::Unverified>>,
}

impl Ledger {
    /// For a filter of keys of the kind `K`, whose contents are not known.
    pub fn new<K: Kind>(label: Label) -> Result<Self> {
        Ok(Self {
            label: label.for_kind::<K>()?,
            unchecked: 0,
            watch: Box::new(Watch::new(label.promise)),
            #[cfg(feature = "mapping")]
            unverified: None,
        })
    }

    /// Decodes a saved filter, and opens its ledger.
    pub fn load<K: Kind, F>(
        envelope: Envelope,
        decode: impl FnOnce(Envelope) -> Result<F>,
    ) -> Result<(F, Self)> {
        let ledger = Self::new::<K>(envelope.label);
        #[cfg(feature = "mapping")]
        let ledger = ledger.map(|it| Self { unverified: envelope.unverified.clone(), ..it });
        Ok((decode(envelope)?, ledger?))
    }

    /// The label.
    #[inline(always)]
    pub fn label(&self) -> &Label {
        &self.label
    }

    /// Gives a filter that holds no keys another type of them.
    pub fn set_key_type(&mut self, key_type: KeyType) {
        self.label = Label { key_type, hasher: self.label.hasher.for_keys(key_type), ..self.label };
    }

    /// Marks the filter as [a state](Label::state).
    pub fn set_state(&mut self, source: u64) {
        self.label.state = Some(source);
    }

    /// Records that the filter holds no keys.
    pub fn emptied(&mut self) {
        self.unchecked = self.watch.emptied();
    }

    /// See [`Keyed::verify`](crate::Keyed::verify).
    pub fn verify(&self) -> Result<()> {
        #[cfg(feature = "mapping")]
        if let Some(file) = &self.unverified {
            return file.verify();
        }
        Ok(())
    }

    /// See [`Keyed::to_bytes`](crate::Keyed::to_bytes).
    pub fn to_bytes(&self, contents: &Contents) -> Vec<u8> {
        let mut bytes = contents.to_bytes(&self.label);
        if let (Err(_), Some(checksum)) = (self.verify(), bytes.last_mut()) {
            *checksum = !*checksum;
        }
        bytes
    }

    /// See [`Keyed::write_to`](crate::Keyed::write_to).
    pub fn write(&self, contents: &Contents, out: &mut dyn Write) -> io::Result<()> {
        self.verify()?;
        contents.write(&self.label, out)
    }

    /// See [`Keyed::save`](crate::Keyed::save).
    #[cfg(feature = "files")]
    pub fn save(&self, contents: &Contents, path: &std::path::Path) -> io::Result<()> {
        self.verify()?;
        crate::file::save(path, &self.label, |out| contents.write(&self.label, out))
    }
}
