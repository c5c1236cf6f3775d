//! Filters on disk.

use std::fs;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::Path;

use crate::{Encode, Error, KeyKind, Keyed};

/// Replaces a file by what `write` gives, so that a crash or an error at any point leaves the old
/// one whole. The new file is on the disk when this returns.
///
/// A symbolic link is followed, and an existing file keeps its permissions.
pub fn replace(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let (path, permissions) = match fs::canonicalize(path) {
        Ok(real) => (real, Some(fs::metadata(path)?.permissions())),
        Err(error) if error.kind() == ErrorKind::NotFound => (std::path::absolute(path)?, None),
        Err(error) => return Err(error),
    };
    let folder = path.parent().ok_or(ErrorKind::IsADirectory)?;
    let file = temporary_in(folder)?;
    permissions.map_or(Ok(()), |permissions| file.as_file().set_permissions(permissions))?;
    let mut out = BufWriter::new(file.as_file());
    write(&mut out)?;
    out.into_inner()?.sync_all()?;
    file.persist(&path)?;
    // The rename lasts through a power cut only once its folder is synced too.
    #[cfg(unix)]
    fs::File::open(folder)?.sync_all()?;
    Ok(())
}

/// A file that is deleted unless it is persisted, and is as readable as any other new file.
pub fn temporary_in(folder: &Path) -> io::Result<tempfile::NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    builder.prefix(".bloomlab-").tempfile_in(folder)
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::new(ErrorKind::InvalidData, error)
    }
}

impl<F: Encode, K: KeyKind> Keyed<F, K> {
    /// Saves the filter. A crash or an error leaves any earlier file of that name whole.
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
        replace(path.as_ref(), |out| self.write_to(out))
    }

    /// Loads a saved filter, with the checks of [`from_bytes`](Self::from_bytes).
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        Ok(Self::from_bytes(&fs::read(path)?)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("filter");
        replace(&path, |out| out.write_all(b"old")).unwrap();
        let half_written = replace(&path, |out| {
            out.write_all(&[0; 100_000]).and(Err(ErrorKind::StorageFull.into()))
        });
        assert_eq!(half_written.unwrap_err().kind(), ErrorKind::StorageFull);
        assert_eq!(
            (fs::read(&path).unwrap(), fs::read_dir(&folder).unwrap().count()),
            (b"old".to_vec(), 1)
        );
    }

    #[cfg(unix)]
    #[test]
    fn a_link_stays_a_link_and_a_private_file_private() {
        use std::os::unix::fs::{PermissionsExt, symlink};

        let folder = tempfile::tempdir().unwrap();
        let (real, link) = (folder.path().join("real"), folder.path().join("link"));
        fs::write(&real, "old").unwrap();
        fs::set_permissions(&real, fs::Permissions::from_mode(0o600)).unwrap();
        symlink(&real, &link).unwrap();
        replace(&link, |out| out.write_all(b"new")).unwrap();
        assert!(link.is_symlink() && fs::read(&real).unwrap() == b"new");
        assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o600);
    }
}
