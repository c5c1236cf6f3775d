//! Where standard output leads, and whether what was written to it has arrived.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use filepath::FilePath;
use same_file::Handle;

/// Enough for any header.
const START_BYTES: u64 = 1 << 20;

fn handle() -> io::Result<File> {
    Handle::stdout()?.as_file().try_clone()
}

/// Standard output, when that is a plain file.
pub struct Redirected {
    file: File,
    /// The bytes since the last flush, which are taken back if a write fails.
    unflushed: u64,
    /// Whether a line that something else left unfinished must be ended first.
    ends_line: bool,
}

impl Redirected {
    pub fn find() -> Option<Self> {
        let file = handle().ok()?;
        #[cfg(windows)]
        let is_plain = winapi_util::file::typ(&file).is_ok_and(|it| it.is_disk());
        #[cfg(not(windows))]
        let is_plain = file.metadata().is_ok_and(|it| it.is_file());
        is_plain.then_some(Self { file, unflushed: 0, ends_line: false })
    }

    /// Some of what is in the file already. A shell opens it only for writing, so it is opened again.
    fn read(&self, from: SeekFrom) -> Vec<u8> {
        let mut bytes = Vec::new();
        _ = self.file.path().and_then(File::open).and_then(|mut file| {
            file.seek(from)?;
            file.take(START_BYTES).read_to_end(&mut bytes)
        });
        bytes
    }

    pub fn start(&self) -> Vec<u8> {
        self.read(SeekFrom::Start(0))
    }

    /// Goes on after whatever earlier runs have left, even one that was killed within a line.
    pub fn continue_lines(&mut self) -> io::Result<()> {
        let is_utf16 = matches!(self.start()[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
        self.ends_line =
            !is_utf16 && self.read(SeekFrom::End(-1)).iter().any(|&last| !b"\r\n".contains(&last));
        self.file.seek(SeekFrom::End(0)).map(drop)
    }

    fn take_back(&mut self) -> io::Result<()> {
        let end = self.file.stream_position()?;
        // If it has grown since, another process is writing to it too.
        if self.unflushed > 0 && self.file.metadata()?.len() == end {
            let whole = self.file.seek(SeekFrom::Start(end.saturating_sub(self.unflushed)))?;
            self.file.set_len(whole)?;
        }
        self.unflushed = 0;
        Ok(())
    }
}

impl Write for Redirected {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if std::mem::take(&mut self.ends_line) {
            self.file.write_all(b"\n")?;
        }
        let written = self.file.write(bytes).inspect_err(|_| _ = self.take_back())?;
        self.unflushed += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.unflushed = 0;
        Ok(())
    }
}

/// Waits until all that has been written is on the disk, or has been taken from its pipe.
pub fn deliver() -> io::Result<()> {
    match Redirected::find() {
        Some(out) => out.file.sync_data(),
        None => drain(&handle()?),
    }
}

#[cfg(unix)]
fn drain(out: &File) -> io::Result<()> {
    use std::os::unix::fs::FileTypeExt;
    use std::time::Duration;

    use rustix::event::{PollFd, PollFlags, Timespec, poll};

    let mut pause = Duration::from_micros(100);
    while out.metadata()?.file_type().is_fifo() {
        let mut asked = [PollFd::new(out, PollFlags::OUT)];
        _ = poll(&mut asked, Some(&Timespec::default()));
        // Linux tells what is unread by the first, and macOS by the second.
        if rustix::io::ioctl_fionread(out)? == 0 && out.metadata()?.len() == 0 {
            break;
        }
        if asked[0].revents().intersects(PollFlags::ERR | PollFlags::HUP) {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        std::thread::sleep(pause);
        pause = Duration::from_millis(50).min(2 * pause);
    }
    Ok(())
}

/// Flushing a pipe waits for its reader, and writing nothing to it then shows whether that is still there.
/// A console cannot be flushed, and has no need to be.
#[cfg(not(unix))]
fn drain(mut out: &File) -> io::Result<()> {
    match out.sync_all().and_then(|()| out.write(&[])) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(error),
        _ => Ok(()),
    }
}
