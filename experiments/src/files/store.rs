//! Reading a filter file, and holding it against other writers.

use std::fs::{self, File, TryLockError};
use std::io::{ErrorKind, Read, Seek};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use bloomlab::{Error, Labelled, file, format};
use same_file::Handle;

use crate::{machine, text};

fn decode(mut source: &File) -> Result<Labelled> {
    let mut bytes = start_of(source)?;
    format::check_magic(&bytes)?;
    // The file's bytes and the filter made from them are briefly in memory together.
    machine::ensure_memory(source.metadata()?.len().saturating_mul(2), "loading it")?;
    source.read_to_end(&mut bytes)?;
    Ok(Labelled::from_bytes(&bytes)?)
}

fn start_of(source: &File) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(format::MAGIC.len() as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Loads a filter to read it. A writer replaces the file whole, so this needs no lock.
pub fn load(path: &Path) -> Result<Labelled> {
    let opened = File::open(path).context("cannot open it; check the path");
    let with_remedy = |error: anyhow::Error| match error.downcast_ref() {
        Some(Error::NotAFilter) => anyhow!("{error}; if it is another system's, give --from"),
        _ => error,
    };
    opened.and_then(|file| decode(&file)).map_err(with_remedy).with_context(|| text::path(path))
}

/// A path that no other bloomlab command will write until this is dropped.
pub struct Held<'a> {
    path: &'a Path,
    /// The locked file, if there is one yet.
    file: Option<Handle>,
}

impl<'a> Held<'a> {
    /// Waits for any other writer, and checks that only a filter would be replaced.
    pub fn new(path: &'a Path, say: &dyn Fn(&str)) -> Result<Self> {
        Self::holding(path, "bloomlab", &|start| format::check_magic(start).is_ok(), say)
    }

    /// The same for any format. `is_filter` is given the file's first bytes.
    pub fn holding(
        path: &'a Path,
        format: &str,
        is_filter: &dyn Fn(&[u8]) -> bool,
        say: &dyn Fn(&str),
    ) -> Result<Self> {
        let held = Self::lock(path, say).map(|file| Self { path, file });
        held.and_then(|held| held.check(format, is_filter).map(|()| held))
            .with_context(|| text::path(path))
    }

    fn lock(path: &Path, say: &dyn Fn(&str)) -> Result<Option<Handle>> {
        loop {
            match fs::metadata(path) {
                Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
                found => ensure!(found?.is_file(), "it is not a plain file; name one"),
            }
            let file = File::options()
                .read(true)
                .write(true)
                .open(path)
                .context("cannot open it for writing")?;
            if let Err(TryLockError::WouldBlock) = file.try_lock() {
                say(&format!("Waiting for another command to finish with {}.", text::path(path)));
            }
            file.lock().context("cannot lock it")?;
            // The writer that we waited for will have put a new file in this one's place.
            let handle = Handle::from_file(file)?;
            if Handle::from_path(path).is_ok_and(|current| current == handle) {
                return Ok(Some(handle));
            }
        }
    }

    fn check(&self, format: &str, is_filter: &dyn Fn(&[u8]) -> bool) -> Result<()> {
        let Some(mut file) = self.file.as_ref().map(Handle::as_file) else {
            let folder = std::path::absolute(self.path)?.with_file_name("");
            return file::temporary_in(&folder).map(drop).context("cannot write to its folder");
        };
        let start = start_of(file)?;
        file.rewind()?;
        if !start.is_empty() && !is_filter(&start) {
            bail!("this is not a {format} filter, so it is left as it is; name another file");
        }
        Ok(())
    }

    pub fn load(&self) -> Result<Labelled> {
        match &self.file {
            Some(handle) => decode(handle.as_file()).with_context(|| text::path(self.path)),
            None => {
                bail!("{}: there is no such file; make it with filter build", text::path(self.path))
            }
        }
    }

    pub fn replace(self, filter: &Labelled) -> Result<()> {
        self.explain(file::replace(self.path, |out| filter.write_to(out)))
    }

    pub fn replace_bytes(self, bytes: &[u8]) -> Result<()> {
        self.explain(file::replace(self.path, |out| out.write_all(bytes)))
    }

    fn explain(&self, written: std::io::Result<()>) -> Result<()> {
        written
            .with_context(|| format!("cannot write {}, which is unchanged", text::path(self.path)))
    }
}
