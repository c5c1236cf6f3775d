//! The rows that a named output holds already, which replacing it may lose for good.
//!
//! The state keeps them from ever being written again. That is as it should be if they were another
//! job's, but not if this is their job once more, which shows in all their keys coming again.

use std::path::Path;

use anyhow::{Result, ensure};
use bloomlab::KeyHasher;
use bloomlab::text;
use bloomlab_keys::{Batch, KeyFile, KeyFormat};

/// So many of its first keys stand for them all.
const SAMPLED_KEYS: usize = 1 << 16;

pub struct EarlierOutput {
    file: KeyFile,
    hasher: KeyHasher,
    /// The hashes of the sampled keys that have not come again.
    unmet: foldhash::HashSet<u64>,
    has_dropped_any: bool,
    /// Of this run's rows with no key.
    keyless_digest: u64,
}

fn hashes(batch: &Batch, hasher: KeyHasher) -> Vec<u64> {
    let mut hashes = vec![0; batch.keys().len()];
    batch.keys().feed(hasher)(0, &mut hashes);
    hashes
}

impl EarlierOutput {
    /// The file at this path, if it has rows like those of the `input`.
    pub fn find(path: &Path, input: &KeyFile, hasher: KeyHasher) -> Option<Self> {
        let format = KeyFormat {
            container: Some(input.container()),
            usual_delimiter: Some(input.usual_delimiter()),
            type_is_assumed: false,
            ..input.format.clone()
        };
        let (file, mut unmet) =
            (KeyFile { path: path.into(), format }, foldhash::HashSet::default());
        let mut reader = file.open().ok()?;
        while unmet.len() < SAMPLED_KEYS
            && let Ok(Some(batch)) = reader.next_batch()
        {
            unmet.extend(hashes(batch, hasher));
        }
        (!unmet.is_empty()).then_some(Self {
            file,
            hasher,
            unmet,
            has_dropped_any: false,
            keyless_digest: 0,
        })
    }

    /// Takes a batch of this run's, and whether each key was new.
    pub fn see(&mut self, batch: &Batch, first: &[bool]) {
        self.keyless_digest = self.keyless_digest.wrapping_add(batch.keyless_digest());
        if !self.unmet.is_empty() {
            for (hash, &is_new) in hashes(batch, self.hasher).iter().zip(first) {
                self.has_dropped_any |= self.unmet.remove(hash) && !is_new;
            }
        }
    }

    /// Whether it must stay, since this run repeats the one that wrote it. If this run has more rows
    /// than that one too, neither keeping nor replacing it would be right.
    pub fn must_stay(&self, new_keys: u64) -> Result<bool> {
        if !self.unmet.is_empty() || !self.has_dropped_any {
            return Ok(false);
        }
        ensure!(
            new_keys == 0 && self.own_keyless_digest()? == self.keyless_digest,
            "{} holds an earlier run's rows, and this input has them all and some more. Replacing it could \
             lose those for good, so nothing was changed; move it away or name another -o, and only the new rows will be written",
            text::path(&self.file.path)
        );
        Ok(true)
    }

    fn own_keyless_digest(&self) -> Result<u64> {
        let (mut reader, mut digest) = (self.file.open()?, 0u64);
        while let Some(batch) = reader.next_batch()? {
            digest = digest.wrapping_add(batch.keyless_digest());
        }
        Ok(digest)
    }
}
