//! Any sketch, past its checksums, compared with a few keys.
#![no_main]

use std::io::{self, Read};

use bloomlab::sync::{Digests, SketchReader};

const HEADER: usize = 48;
const CHECKSUM: usize = 4;

/// Gives each frame that is asked for the checksum that it should have.
struct Sealing<'a> {
    bytes: &'a [u8],
    checksum: crc32fast::Hasher,
}

impl Read for Sealing<'_> {
    fn read(&mut self, frame: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(frame)?;
        if let Some((words, saved)) = frame[..count].split_last_chunk_mut::<CHECKSUM>() {
            self.checksum.update(words);
            *saved = self.checksum.clone().finalize().to_le_bytes();
        }
        Ok(count)
    }
}

fn exercise(bytes: &[u8]) -> Option<()> {
    _ = SketchReader::open(bytes).and_then(|mut it| it.diff_keys(&[1u64]).map(drop));
    // The input changes a true sketch, since one made from nothing would hardly ever decode.
    let (&[theirs, differences], changes) = bytes.split_first_chunk()?;
    let mut sketch = Vec::new();
    let differences = (differences > 0).then_some(u64::from(differences % 16));
    Digests::from_keys(0..2 * u64::from(theirs))
        .ok()?
        .write_sketch(differences, &mut sketch)
        .ok()?;
    let length = sketch.len();
    for &[low, high, mask] in changes.as_chunks().0 {
        sketch[usize::from(u16::from_le_bytes([low, high])) % length] ^= mask;
    }

    let (mut frames, mut header) =
        (Sealing { bytes: &sketch, checksum: Default::default() }, [0; HEADER + CHECKSUM]);
    frames.read_exact(&mut header).ok()?;
    let ours = Vec::from_iter(3..300u64);
    let (lacking, difference) =
        SketchReader::open(header.chain(frames)).ok()?.diff_keys(&ours).ok()?;
    assert_eq!(lacking.len(), difference.only_ours.len());
    if changes.len() < 3 {
        assert!(lacking.into_iter().copied().eq((2 * u64::from(theirs)).max(3)..300));
    }
    Some(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    exercise(bytes);
});
