//! Filters on disk.

mod replace;

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;

pub use replace::{Replacement, replace, replace_as, target_of, temporary_in};

use crate::format::{Envelope, MAGIC};
use crate::{Error, HashKind, Label};

/// Starts reading a saved filter.
pub fn read(path: &Path) -> io::Result<Envelope<'static>> {
    let file = File::open(path)?;
    let found = file.metadata()?;
    Ok(Envelope::read(file, found.is_file().then_some(found.len()))?)
}

/// Maps a saved filter, and keeps the means to check its tables later.
///
/// # Safety
/// Nothing may write to or shorten the file while either lives, or a filter decoded from it.
#[cfg(feature = "mapping")]
#[allow(unsafe_code)]
pub unsafe fn map(path: &Path) -> io::Result<(Envelope<'static>, Unverified)> {
    let file = File::open(path)?;
    // SAFETY: the caller vouches for the file.
    let (mapping, pages) =
        unsafe { (crate::memory::Mapping::of(&file)?, memmap2::Mmap::map(&file)?) };
    let envelope = Envelope::mapped(mapping)?;
    // Format 1 is read in full.
    let outcome = if envelope.version() == 1 { Ok(()).into() } else { Default::default() };
    let contents = envelope.summed_contents();
    Ok((envelope, Unverified { pages, contents, outcome }))
}

/// A mapped file as it is on the disk, whatever has been done to its filter since.
#[cfg(feature = "mapping")]
#[derive(Debug)]
pub struct Unverified {
    pages: memmap2::Mmap,
    contents: std::ops::Range<usize>,
    outcome: std::sync::OnceLock<crate::Result<()>>,
}

#[cfg(feature = "mapping")]
impl Unverified {
    pub(crate) fn verify(&self) -> crate::Result<()> {
        let check = || match self.pages[self.contents.clone()].split_last_chunk() {
            Some((contents, saved))
                if crate::format::checksum::of(contents).to_le_bytes() == *saved =>
            {
                Ok(())
            }
            _ => Err(Error::damaged("its checksum is wrong")),
        };
        self.outcome.get_or_init(check).clone()
    }
}

/// Checks that nothing but a filter, whole or damaged, would be lost by saving one here.
pub fn ensure_replaceable(path: &Path) -> io::Result<()> {
    let mut start = Vec::new();
    if replace::existing(path)?.is_some() {
        File::open(path)?.take(64).read_to_end(&mut start)?;
    }
    let is_other = matches!(Envelope::open(&start), Err(Error::NotAFilter | Error::IsASketch));
    if start.is_empty() || start.len() > MAGIC.len() + 1 && !is_other {
        return Ok(());
    }
    let refusal = "this is not a bloomlab filter, so it is left as it is; name another file";
    Err(io::Error::new(ErrorKind::AlreadyExists, refusal))
}

/// Replaces a filter by the one that `write` gives, which has this label.
pub(crate) fn save(
    path: &Path,
    label: &Label,
    write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
) -> io::Result<()> {
    ensure_replaceable(path)?;
    // Who may read a secret that is in the file already is for its owner to say.
    let is_there = || read(path).is_ok_and(|it| it.label.hasher == label.hasher);
    let brings_secret = label.hasher.kind() == HashKind::SipHash && !is_there();
    replace::replace_as(path, brings_secret, write)
}
