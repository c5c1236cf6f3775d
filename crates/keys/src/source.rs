//! From a path to UTF-8, or to bytes as they stand.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bloomlab::KeyType;
use bloomlab::format::SKETCH_MAGIC;
use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};
use flate2::read::MultiGzDecoder;

use crate::chunks::{Chunks, each_line};
use crate::format::{Compression, extensions};
use crate::{Batch, Fault, KeyFile};

/// A window of 2 GiB, which is the most that `zstd --long` writes.
#[cfg(not(target_family = "wasm"))]
const ZSTD_WINDOW_BITS: u32 = 31;

/// What must be done to one piece after another as the file is read.
pub(crate) enum Supply {
    Text {
        chunks: Chunks,
        encoding: Option<&'static Encoding>,
        measure: Option<(File, u64)>,
        undecoded: Option<Undecoded>,
    },
    Parquet(Filler),
}

/// Behind `dyn`, so that a program that reads only text links none of Parquet's code.
type Filler = Box<dyn FnMut(&mut Batch) -> Result<bool, Fault> + Send>;

impl Supply {
    /// Reads the next piece. Returns `false` at the end.
    pub fn fill(&mut self, batch: &mut Batch) -> Result<bool, Fault> {
        batch.reset();
        match self {
            Self::Parquet(fill) => fill(batch),
            Self::Text { chunks, encoding, measure, .. } => {
                let share = |(file, length): &mut (File, u64)| {
                    Some(file.stream_position().ok()? as f64 / *length as f64)
                };
                (batch.encoding, batch.share_read) = (*encoding, measure.as_mut().and_then(share));
                chunks.fill(batch.written.refill().0)
            }
        }
    }

    /// Whether reading never waits for a writer.
    pub fn is_at_hand(&self) -> bool {
        !matches!(self, Self::Text { chunks, .. } if !chunks.is_at_hand)
    }
}

/// The format that these first bytes announce, if it is one that is not read.
fn announced(start: &[u8]) -> Option<Fault> {
    let compressed = |name, unpacker| Fault::Compressed { name, unpacker };
    Some(match start {
        [0x1f, 0x8b, 0x08, ..] => compressed("gzip", "zcat"),
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50, 0x2a, 0x4d, 0x18, ..] => {
            compressed("zstd", "zstdcat")
        }
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => compressed("xz", "xzcat"),
        [b'B', b'Z', b'h', _, rest @ ..] if rest.starts_with(b"1AY&SY") => {
            compressed("bzip2", "bzcat")
        }
        [0x04, 0x22, 0x4d, 0x18, ..] => compressed("lz4", "lz4cat"),
        [b'P', b'A', b'R', b'1', 0x15, ..] => Fault::UndeclaredParquet,
        [b'P', b'K', 3, 4, ..] => Fault::OtherFormat("a zip archive or a spreadsheet"),
        [b'7', b'z', 0xbc, 0xaf, ..] => Fault::OtherFormat("a 7z archive"),
        [b'O', b'b', b'j', 1, ..] => Fault::OtherFormat("an Avro file"),
        [b'O', b'R', b'C', rest @ ..] if rest.iter().take(3).any(|&it| it < b'\t') => {
            Fault::OtherFormat("an ORC file")
        }
        _ if start.starts_with(SKETCH_MAGIC)
            && start.get(8).is_some_and(|&version| version < b'\t') =>
        {
            Fault::OtherFormat("a sketch")
        }
        _ if start.starts_with(b"ARROW1\0") => Fault::OtherFormat("an Arrow file"),
        _ if start.starts_with(b"SQLite format 3\0") => Fault::OtherFormat("an SQLite database"),
        _ if start.starts_with(b"BLOOMLAB") && start.get(9) == Some(&0) => {
            Fault::OtherFormat("a filter")
        }
        _ => return None,
    })
}

/// The file, if it is one that can be asked about.
fn handle(file: &KeyFile) -> io::Result<Option<File>> {
    #[cfg(unix)]
    if file.is_stdin() {
        return Ok(Some(std::os::fd::AsFd::as_fd(&io::stdin()).try_clone_to_owned()?.into()));
    }
    (!file.is_stdin()).then(|| File::open(&file.path)).transpose()
}

pub fn open(file: &KeyFile) -> Result<Supply, Fault> {
    let handle = handle(file).map_err(Fault::Unopened)?;
    let measure = handle.as_ref().and_then(|handle| {
        let length = handle.metadata().ok().filter(|it| it.is_file())?.len();
        Some((handle.try_clone().ok()?, length))
    });
    let source = handle.map_or::<Box<dyn Read + Send>, _>(Box::new(io::stdin()), |it| Box::new(it));
    supply(file, source, measure)
}

/// The text in a source that holds the file's bytes. A `measure` is its handle and its length.
pub fn supply(
    file: &KeyFile,
    source: Box<dyn Read + Send>,
    measure: Option<(File, u64)>,
) -> Result<Supply, Fault> {
    let format = &file.format;
    let mut source = BufReader::<Box<dyn Read + Send>>::new(match extensions(&file.path).1 {
        Some(Compression::Gzip) => Box::new(MultiGzDecoder::new(source)),
        #[cfg(not(target_family = "wasm"))]
        Some(Compression::Zstd) => {
            let mut decoder = zstd::Decoder::new(source)?;
            decoder.window_log_max(ZSTD_WINDOW_BITS)?;
            Box::new(decoder)
        }
        _ => source,
    });
    let start = source.fill_buf()?;
    let is_named_orc = extensions(&file.path).0 == "orc" && start.starts_with(b"ORC");
    announced(if is_named_orc { b"ORC\0" } else { start }).map_or(Ok(()), Err)?;
    let marked = Encoding::for_bom(start).map(|(encoding, _)| encoding);
    if marked.is_some() && format.mark_is_ambiguous {
        return Err(Fault::AmbiguousMark);
    }
    // UTF-16's line endings hold a NUL, and splitting it at bare line feeds would garble it.
    let is_text = format.key_type != KeyType::Bytes
        || format.column.is_some()
        || format.only_line_feeds() && start.contains(&0);
    let encoding =
        marked.filter(|_| is_text).or(format.encoding).filter(|&encoding| encoding != UTF_8);
    // UTF-16 can be made again from its text. Other encodings have several spellings of a character.
    let needs_bytes = |it: &&'static Encoding| format.copies_rows && it.output_encoding() == *it;
    let undecoded = encoding.filter(needs_bytes).map(|_| Undecoded::default());
    let source: Box<dyn Read + Send> = match encoding {
        Some(encoding) => Box::new(Decoded {
            source,
            decoder: Some(encoding.new_decoder_with_bom_removal()),
            fault: None,
            undecoded: undecoded.clone(),
        }),
        None => Box::new(source),
    };
    Ok(Supply::Text {
        chunks: Chunks::new(source, measure.is_some(), format.only_line_feeds()),
        encoding,
        measure,
        undecoded,
    })
}

/// The bytes behind the text that has been decoded, until their lines are in a batch.
#[derive(Clone, Default)]
pub struct Undecoded(Arc<Mutex<Vec<u8>>>);

impl Undecoded {
    fn bytes(&self) -> MutexGuard<'_, Vec<u8>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Moves as many lines to a batch as it has. No such encoding has a line's ending within a character.
    pub fn take_lines(&self, batch: &mut Batch, only_line_feeds: bool) {
        let (mut waiting, (bytes, ends)) = (self.bytes(), &mut batch.undecoded);
        ends.clear();
        ends.push(0);
        _ = each_line(&waiting, only_line_feeds, |_, _, end| {
            (ends.len() as u64 <= batch.tally.lines).then(|| ends.push(end)).ok_or(())
        });
        bytes.clear();
        bytes.extend(waiting.drain(..ends[ends.len() - 1]));
    }
}

/// Text as UTF-8. What cannot be decoded is an error: a replacement character would merge keys.
struct Decoded<R> {
    source: R,
    /// `None` after the end.
    decoder: Option<Decoder>,
    /// It waits until the text before it has been read, so that its line is known.
    fault: Option<Fault>,
    undecoded: Option<Undecoded>,
}

impl<R: BufRead> Read for Decoded<R> {
    fn read(&mut self, text: &mut [u8]) -> io::Result<usize> {
        while let (Some(decoder), None) = (&mut self.decoder, &self.fault) {
            let bytes = self.source.fill_buf()?;
            let last = bytes.is_empty();
            let (result, read, written) =
                decoder.decode_to_utf8_without_replacement(bytes, text, last);
            self.undecoded.iter().for_each(|it| it.bytes().extend_from_slice(&bytes[..read]));
            self.source.consume(read);
            match result {
                DecoderResult::Malformed(..) => {
                    self.fault = Some(Fault::Undecodable(decoder.encoding().name()))
                }
                DecoderResult::InputEmpty if last => self.decoder = None,
                _ => {}
            }
            if written > 0 {
                return Ok(written);
            }
        }
        self.fault.take().map_or(Ok(0), |fault| Err(io::Error::other(fault)))
    }
}
