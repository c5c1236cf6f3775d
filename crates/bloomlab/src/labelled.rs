//! A filter of any variant, with the label that says how to hash its keys.

use std::io::{self, Write};

use crate::catalog::{self, AnyFilter, Entry};
use crate::format::{self, Contents, Envelope};
use crate::{Error, KeyKind, Keyed, Label, Result};

/// Loads a saved filter of any variant, to query it.
///
/// The kind of key is inferred from the queries, and must be the kind that was saved.
pub fn load<K: KeyKind>(bytes: &[u8]) -> Result<Keyed<Box<dyn AnyFilter>, K>> {
    let Labelled { label, filter } = Labelled::from_bytes(bytes)?;
    Keyed::from_parts(filter, label)
}

/// A filter whose variant and kind of key are known only at run time.
#[derive(Debug)]
pub struct Labelled {
    /// Its hash, key type and promised rate.
    pub label: Label,
    /// The filter.
    pub filter: Box<dyn AnyFilter>,
}

impl Labelled {
    /// Loads a saved filter of any variant in the catalog.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::from_bytes_among(bytes, catalog::entries())
    }

    /// Loads a saved filter of one of these variants.
    pub fn from_bytes_among(bytes: &[u8], entries: &[Entry]) -> Result<Self> {
        let envelope = Envelope::open(bytes)?;
        let entry = catalog::find_among(entries, envelope.spec.variant()).map_err(|_| {
            let variant = envelope.spec.variant();
            Error::Mismatch(format!("this release has no variant {variant:?}; upgrade bloomlab"))
        })?;
        Ok(Self { label: envelope.label, filter: entry.decode(&envelope)? })
    }

    /// The saved form.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok(format::to_bytes(&self.label, self.contents()?))
    }

    /// Writes the saved form without holding a copy of it.
    pub fn write_to(&self, mut out: impl Write) -> io::Result<()> {
        format::write(&self.label, self.contents().map_err(io::Error::other)?, &mut out)
    }

    fn contents(&self) -> Result<&dyn Contents> {
        self.filter.as_contents().ok_or_else(|| lacks(self.filter.entry_name(), "be saved"))
    }

    /// Adds every key of a filter with the same design, hash and seed. On error nothing changes.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.label.check_same_hashing(&other.label)?;
        let name = self.filter.entry_name();
        self.filter.as_merge().ok_or_else(|| lacks(name, "be merged"))?.merge_any(&*other.filter)
    }

    /// Keeps the keys shared with such a filter. On error nothing changes.
    pub fn intersect(&mut self, other: &Self) -> Result<()> {
        self.label.check_same_hashing(&other.label)?;
        let name = self.filter.entry_name();
        let ours = self.filter.as_intersect().ok_or_else(|| lacks(name, "be intersected"))?;
        ours.intersect_any(&*other.filter)
    }
}

fn lacks(variant: &str, ability: &str) -> Error {
    Error::Mismatch(format!("a {variant} filter cannot {ability}"))
}
