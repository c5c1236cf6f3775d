//! Taking turns at a file.
//!
//! The lock is on another file beside it. The file itself may not be there yet and is replaced by each
//! writer, and on Windows a lock on it would shut its readers out.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use bloomlab::{file, text};

use crate::terminal;

/// The turn lasts until this is dropped, or the process ends.
pub struct Lock {
    _file: File,
    #[cfg_attr(windows, expect(dead_code, reason = "the system deletes it"))]
    path: PathBuf,
}

impl Lock {
    /// Waits for any other command that has its turn at this path.
    pub fn take(of: &Path) -> io::Result<Self> {
        let target = file::target_of(of)?;
        let name =
            [".".as_ref(), target.file_name().unwrap_or_default(), ".bloomlab-lock".as_ref()];
        let (path, mut has_waited) = (target.with_file_name(OsString::from_iter(name)), false);
        let waiting = || {
            if !std::mem::replace(&mut has_waited, true) {
                terminal::say(&format!(
                    "Waiting for another command to finish with {}.",
                    text::path(of)
                ));
            }
        };
        Ok(Self { _file: hold(&path, waiting)?, path })
    }
}

#[cfg(not(windows))]
fn hold(path: &Path, mut waiting: impl FnMut()) -> io::Result<File> {
    use same_file::Handle;
    loop {
        let file = match File::options().append(true).create(true).open(path) {
            // It is another user's.
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                File::open(path).or(Err(error))?
            }
            opened => opened?,
        };
        if file.try_lock().is_err() {
            waiting();
            file.lock()?;
        }
        // The command that we waited for will have deleted it.
        let held = Handle::from_file(file.try_clone()?)?;
        if Handle::from_path(path).is_ok_and(|current| current == held) {
            return Ok(file);
        }
    }
}

#[cfg(not(windows))]
impl Drop for Lock {
    fn drop(&mut self) {
        _ = std::fs::remove_file(&self.path);
    }
}

#[cfg(windows)]
fn hold(path: &Path, mut waiting: impl FnMut()) -> io::Result<File> {
    use std::os::windows::fs::OpenOptionsExt;
    const DELETE_ON_CLOSE: u32 = 0x0400_0000;
    const SHARING_VIOLATION: i32 = 32;
    // A file that is being deleted is denied for a moment.
    let mut denials_left = 50;
    loop {
        match File::options()
            .append(true)
            .create(true)
            .share_mode(0)
            .custom_flags(DELETE_ON_CLOSE)
            .open(path)
        {
            Err(error) if error.raw_os_error() == Some(SHARING_VIOLATION) => waiting(),
            Err(error) if error.kind() == ErrorKind::PermissionDenied && denials_left > 0 => {
                denials_left -= 1
            }
            opened => return opened,
        }
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
}
