//! Filters on disk.

mod replace;

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;

pub use replace::{Replacement, replace, replace_as, target_of, temporary_in};

use crate::format::{Envelope, MAGIC};
use crate::{Error, HashKind, Label};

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
    let is_there = || Envelope::of_file(path).is_ok_and(|it| it.label.hasher == label.hasher);
    let brings_secret = label.hasher.kind() == HashKind::SipHash && !is_there();
    replace::replace_as(path, brings_secret, write)
}
