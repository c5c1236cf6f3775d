//! Replacing a file's contents, and nothing else about it.

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, ErrorKind, Write};
#[cfg(unix)]
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tempfile::NamedTempFile;

const ANYONE: u32 = 0o666;
const OWNER_ONLY: u32 = 0o600;

/// Windows renames nothing over a file that another process has open, as a reader briefly does.
const RENAME_PATIENCE: Duration = Duration::from_secs(if cfg!(windows) { 5 } else { 0 });

/// New contents for a file. They are written aside, and take its name only once they are whole, so a
/// crash or an error leaves the old ones. Whoever has the old file open or mapped keeps it as it was.
///
/// The file keeps its permissions, its group, and its owner if that is allowed. A symbolic link is
/// followed, but a second hard link keeps the old contents.
pub struct Replacement {
    path: PathBuf,
    new: NamedTempFile,
    private: bool,
}

impl Replacement {
    /// Starts an empty one. `private` contents are never left for everyone to read.
    pub fn new(path: &Path, private: bool) -> io::Result<Self> {
        let start = || {
            let path = target_of(path)?;
            let mode = if private || existing(&path)?.is_some() { OWNER_ONLY } else { ANYONE };
            Ok(Self { new: temporary(&path.with_file_name(""), mode)?, path, private })
        };
        start().map_err(unchanged)
    }

    /// Where to write the contents.
    pub fn file(&self) -> &File {
        self.new.as_file()
    }

    /// Puts them in place, and on the disk. An error says whether the file changed.
    pub fn commit(self) -> io::Result<()> {
        let folder = self.path.with_file_name("");
        self.rename().map_err(unchanged)?;
        // The rename lasts through a power cut only once its folder is synced too. One that
        // cannot be opened is left to the system.
        let synced = File::open(folder).map_or(Ok(()), |folder| folder.sync_all());
        synced.map_err(|error| noted(error, "it was replaced, but may not be on the disk yet"))
    }

    fn rename(self) -> io::Result<()> {
        if let Some(old) = existing(&self.path)? {
            inherit(self.file(), &old, self.private)?;
        }
        self.file().sync_all()?;
        let (mut new, start) = (self.new.into_temp_path(), Instant::now());
        while let Err(refused) = new.persist(&self.path) {
            if start.elapsed() >= RENAME_PATIENCE {
                return Err(refused.error);
            }
            new = refused.path;
            std::thread::sleep(Duration::from_millis(10));
        }
        Ok(())
    }
}

/// Gives a file a [`Replacement`] of what `write` gives.
pub fn replace(
    path: &Path,
    write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
) -> io::Result<()> {
    replace_as(path, false, write)
}

/// [`replace`], where `private` contents are never left for everyone to read.
pub fn replace_as(
    path: &Path,
    private: bool,
    write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
) -> io::Result<()> {
    let replacement = Replacement::new(path, private)?;
    let mut out = BufWriter::new(replacement.file());
    write(&mut out).and_then(|()| out.flush()).map_err(unchanged)?;
    drop(out);
    replacement.commit()
}

fn unchanged(error: io::Error) -> io::Error {
    noted(error, "nothing was changed")
}

fn noted(error: io::Error, note: &str) -> io::Error {
    io::Error::new(error.kind(), format!("{error}; {note}"))
}

/// Where a path leads through any symbolic links, whether or not a file is there yet.
pub fn target_of(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    // This fails on a loop of links.
    existing(&path)?;
    while let Ok(target) = fs::read_link(&path) {
        path = path.with_file_name(target);
    }
    Ok(path)
}

/// The plain file that a path leads to, if there is one. Anything else there is an error.
pub(super) fn existing(path: &Path) -> io::Result<Option<Metadata>> {
    match fs::metadata(path) {
        Ok(found) if found.is_file() => Ok(Some(found)),
        Ok(_) => Err(io::Error::new(ErrorKind::InvalidInput, "it is not a plain file")),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

/// Gives the new file the old one's permissions, group and, if it may, owner.
#[cfg(unix)]
fn inherit(new: &File, old: &Metadata, private: bool) -> io::Result<()> {
    let mode = if private && old.mode() & 0o004 != 0 { OWNER_ONLY } else { old.mode() };
    let regrouped = fchown(new, Some(old.uid()), Some(old.gid()))
        .or_else(|_| fchown(new, None, Some(old.gid())));
    // Under another group, other people could read it.
    if mode >> 3 & 0o7 != mode & 0o7 {
        regrouped.map_err(|error| noted(error, "a new file cannot be given its group"))?;
    }
    new.set_permissions(fs::Permissions::from_mode(mode))
}

#[cfg(not(unix))]
fn inherit(new: &File, old: &Metadata, _private: bool) -> io::Result<()> {
    new.set_permissions(old.permissions())
}

/// A file that is deleted unless it is persisted, and is as readable as any other new file.
pub fn temporary_in(folder: &Path) -> io::Result<NamedTempFile> {
    temporary(folder, ANYONE)
}

#[cfg_attr(not(unix), allow(unused_variables))]
fn temporary(folder: &Path, mode: u32) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(fs::Permissions::from_mode(mode));
    builder.prefix(".bloomlab-").tempfile_in(folder)
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::{chown, symlink};

    use super::*;

    fn put(path: &Path, contents: &str) {
        replace(path, |out| out.write_all(contents.as_bytes())).unwrap();
    }

    #[test]
    fn a_failed_write_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("filter");
        put(&path, "old");
        let half_written = replace(&path, |out| {
            out.write_all(&[0; 100_000]).and(Err(ErrorKind::StorageFull.into()))
        });
        let error = half_written.unwrap_err();
        assert!(error.kind() == ErrorKind::StorageFull && error.to_string().contains("nothing"));
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }

    #[test]
    fn a_symbolic_link_is_followed_and_no_file_is_changed_in_place() {
        let folder = tempfile::tempdir().unwrap();
        let [real, link, hard] = ["real", "link", "hard"].map(|name| folder.path().join(name));
        symlink("real", &link).unwrap();
        put(&link, "dangling");
        assert!(link.is_symlink() && fs::read(&real).unwrap() == b"dangling");
        fs::hard_link(&real, &hard).unwrap();
        put(&link, "new");
        assert!(link.is_symlink() && fs::read(&real).unwrap() == b"new");
        assert_eq!(fs::read(&hard).unwrap(), b"dangling");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 3);
    }

    #[test]
    fn owner_group_and_permissions_stay() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("filter");
        put(&path, "old");
        // Only root may give a file away. For anyone else this checks their own.
        _ = chown(&path, Some(1234), Some(5678));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
        let facts = || fs::metadata(&path).map(|it| (it.uid(), it.gid(), it.mode())).unwrap();
        let before = facts();
        put(&path, "new");
        assert_eq!(facts(), before);
    }
}
