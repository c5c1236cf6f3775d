//! Writing a sketch, and reading one against our own keys.

use std::io::{self, Read, Write};

use bloomlab_core::{Error, Key, KeyKind, KeyType, Result};

use crate::cells::{MOST_CELLS, Walk, next_run};
use crate::decoder::{Decoder, split};
use crate::wire::{DAMAGED, Header, Reader, VERSION, Writer, frame_after};
use crate::{Difference, Digests};

/// The cells that show up to this many differences at least 999 times in 1,000.
///
/// The constants are fitted above measured quantiles, and the `reconciliation` study checks them.
pub fn cells_for(differences: u64) -> u64 {
    let differences = differences as f64;
    (1.36 * differences + 4.5 * differences.sqrt() + 57.0).ceil() as u64
}

impl Digests {
    /// Writes a sketch that is sized for a number of `differences`, or else one that serves for any.
    ///
    /// The latter is for a reader that stops when it has enough. It ends with every digest, after a cell
    /// for each key: at most 24 bytes a key in all.
    pub fn write_sketch(&mut self, differences: Option<u64>, out: impl Write) -> io::Result<()> {
        let (hasher, key_type) = (self.hasher, self.key_type);
        let digests = self.sorted()?;
        let keys = digests.len() as u64;
        let (cells, is_listed) = match differences.map(cells_for) {
            Some(cells) if cells < keys / 2 && cells <= MOST_CELLS.into() => (cells as u32, false),
            // The digests themselves are no larger.
            Some(_) => (0, true),
            None => (keys.min(MOST_CELLS.into()) as u32, true),
        };
        let is_sized = differences.is_some();
        let mut out = Writer::new(
            out,
            Header { hasher, key_type, keys, cells, is_listed, is_sized, version: VERSION },
        )?;
        let (mut walk, mut next) = (Walk::new(), vec![0; digests.len()]);
        let (mut ready, mut made, mut sent) = (Vec::new(), 0, 0);
        while made < cells {
            // The reader works on what it has, and may stop, while the next run is made.
            out.flush()?;
            let (run, left_over) =
                (if is_sized { 0..cells } else { next_run(made, cells) }, ready.len());
            ready.resize(left_over + run.len(), [0; 2]);
            made = run.end;
            walk.toggle_all(digests, &mut next, run, &mut ready[left_over..]);
            let mut unsent = &ready[..];
            while let length @ 1.. = frame_after(sent).min(u64::from(cells) - sent)
                && let Some(frame) = unsent.split_off(..length as usize)
            {
                out.frame(frame.as_flattened())?;
                sent += length;
            }
            ready = unsent.to_vec();
        }
        let mut listed = 0;
        while is_listed && listed < digests.len() {
            let end = digests.len().min(listed + 2 * frame_after(listed as u64) as usize);
            out.frame(&digests[listed..end])?;
            listed = end;
        }
        out.flush()
    }
}

/// A sketch whose header has been read. It reads no byte that it does not need.
pub struct SketchReader<R> {
    reader: Reader<R>,
    header: Header,
    cells_read: u64,
    digests_read: u64,
}

impl<R: Read> SketchReader<R> {
    /// Reads the header.
    pub fn open(source: R) -> Result<Self> {
        let (reader, header) = Reader::new(source)?;
        Ok(Self { reader, header, cells_read: 0, digests_read: 0 })
    }

    /// The type of its owner's keys.
    pub fn key_type(&self) -> KeyType {
        self.header.key_type
    }

    /// Whether its owner has no keys, so that ours may be of any type.
    pub fn is_empty(&self) -> bool {
        self.header.keys == 0
    }

    /// The format version that it was written in.
    pub fn version(&self) -> u8 {
        self.header.version
    }

    /// An empty set under the sketch's hash and key type, for our own keys.
    pub fn digests(&self) -> Digests {
        Digests::new(self.header.hasher, self.header.key_type)
    }

    /// Those of our keys that the sketch's owner lacks, once each, and the whole difference.
    pub fn diff_keys<'k, Q: Key<Kind: KeyKind>>(
        &mut self,
        keys: &'k [Q],
    ) -> Result<(Vec<&'k Q>, Difference)> {
        let key_type = if self.is_empty() { Q::Kind::TYPE } else { self.key_type() };
        let mut ours = Digests::new(self.header.hasher, key_type);
        ours.extend(keys)?;
        let difference = self.diff(&mut ours)?;
        let mut is_first_lacking = difference.first_lacking();
        let lacking = keys.iter().filter(|key| is_first_lacking(ours.hasher.hash(key))).collect();
        Ok((lacking, difference))
    }

    /// The whole difference from our set, or an error. A sized sketch is checked to its end.
    pub fn diff(&mut self, ours: &mut Digests) -> Result<Difference> {
        let is_alike = self.is_empty() || ours.key_type.same_kind(self.header.key_type);
        if ours.hasher != self.header.hasher || !is_alike {
            return Err(Error::Mismatch(
                "the sketch has another hash or key type; start from its own digests".into(),
            ));
        }
        if self.cells_read + self.digests_read > 0 {
            return Err(Error::Invalid("a sketch is read once; open it again".into()));
        }
        let ours = ours.sorted()?;
        let (only_ours, only_theirs) = self.decode(ours)?;
        if (ours.len() + only_theirs.len()).checked_sub(only_ours.len()).map(|it| it as u64)
            != Some(self.header.keys)
        {
            return Err(Error::BadSketch(DAMAGED));
        }
        let difference =
            Difference { only_ours, only_theirs, cells: self.cells_read, bytes: self.reader.bytes };
        if self.header.is_sized {
            self.check_rest()?;
        }
        Ok(difference)
    }

    /// Reads and checks what [`diff`](Self::diff) had no need of.
    pub fn check_rest(&mut self) -> Result<()> {
        while self.next_cells()?.is_some() || self.next_digests()?.is_some() {}
        self.reader.ensure_ended()
    }

    fn decode(&mut self, ours: &[u64]) -> Result<(Vec<u64>, Vec<u64>)> {
        let mut decoder = Decoder::new(ours, self.header.cells);
        while let Some(words) = self.next_cells()? {
            if decoder.take(words.as_chunks().0)? {
                return Ok(decoder.finish());
            }
        }
        drop(decoder);
        if !self.header.is_listed {
            return Err(Error::SketchTooSmall { cells: self.cells_read });
        }
        let mut theirs = Vec::new();
        while let Some(digests) = self.next_digests()? {
            theirs.extend(digests);
        }
        if !theirs.is_sorted_by(|a, b| a < b) {
            return Err(Error::BadSketch(DAMAGED));
        }
        Ok((split(ours.to_vec(), &theirs).1, split(theirs, ours).1))
    }

    fn next_cells(&mut self) -> Result<Option<Vec<u64>>> {
        let cells =
            frame_after(self.cells_read).min(u64::from(self.header.cells) - self.cells_read);
        self.cells_read += cells;
        (cells > 0).then(|| self.reader.frame(2 * cells)).transpose()
    }

    fn next_digests(&mut self) -> Result<Option<Vec<u64>>> {
        let left = self.header.keys * u64::from(self.header.is_listed) - self.digests_read;
        let digests = left.min(2 * frame_after(self.digests_read));
        self.digests_read += digests;
        (digests > 0).then(|| self.reader.frame(digests)).transpose()
    }
}
