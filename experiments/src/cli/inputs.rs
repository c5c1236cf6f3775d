//! What a run read, for its record.

use std::cell::RefCell;
use std::fs::File;

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use super::terminal::say;
use crate::input::{KeyFile, Workload};
use crate::report::Run;

#[derive(Default)]
pub struct Inputs {
    remarks: RefCell<Vec<String>>,
    checksums: Vec<String>,
    has_stream: bool,
}

impl Inputs {
    /// Takes each file's checksum. A pipe can be read only once, so it has none.
    pub fn of<'a>(files: impl IntoIterator<Item = &'a KeyFile>) -> Result<Self> {
        let mut inputs = Self::default();
        for file in files {
            for part in file.parts()? {
                if part.is_stdin() || !part.path.is_file() {
                    inputs.has_stream = true;
                    continue;
                }
                let mut digest = Sha256::new();
                File::open(&part.path)
                    .and_then(|mut file| std::io::copy(&mut file, &mut digest))
                    .with_context(|| format!("cannot read {}", part.name()))?;
                inputs.note(digest, &part.name());
            }
        }
        Ok(inputs)
    }

    /// If a pipe was read, takes a checksum of the keys in its place.
    pub fn cover_streams(&mut self, workload: &Workload) {
        if std::mem::take(&mut self.has_stream) {
            let mut digest = Sha256::new();
            let queries = workload.log.iter().flat_map(|_| workload.strangers.iter());
            for key in workload.members.iter().chain(queries) {
                digest.update(key);
                digest.update(b"\n");
            }
            self.note(digest, "(the distinct keys read)");
        }
    }

    fn note(&mut self, digest: Sha256, name: &str) {
        self.checksums.push(format!("sha256:{} {name}", hex::encode(digest.finalize())));
    }

    /// Says what was read, once however often it is.
    pub fn read(&self, description: &str) {
        let remark = format!("Read {description}.");
        if !self.remarks.borrow().contains(&remark) {
            say(&format!("Read {description}"));
            self.remarks.borrow_mut().push(remark);
        }
    }

    pub fn into_run(self) -> Run {
        let (input, checksums) = (self.remarks.into_inner().join(" "), self.checksums.join("; "));
        Run { input, checksums, ..Run::default() }
    }
}
