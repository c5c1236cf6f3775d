//! The envelope around a saved filter: header, contents, checksum. `docs/format.md` gives the layout.

use std::io::{self, Write};

use crate::{Design, Encode, Error, HashKind, KeyHasher, KeyType, Result, Spec};

/// The first bytes of every saved filter.
pub const MAGIC: &[u8; 8] = b"BLOOMLAB";

/// The format version that this release writes.
pub const VERSION: u16 = 1;

/// The bytes of the header before the design's text, and of each checksum.
const FIXED_HEADER: usize = 54;
const CHECKSUM: usize = 4;

/// What a filter was sized for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Promise {
    /// The number of distinct keys.
    pub capacity: u64,
    /// The rate with that many.
    pub fpr: f64,
}

/// What a saved filter records beside its design and contents.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Label {
    /// The hash and seed that its keys went through.
    pub hasher: KeyHasher,
    /// The type of its keys.
    pub key_type: KeyType,
    /// What it was sized for, unless it was built from a bare design.
    pub promise: Option<Promise>,
}

impl Label {
    /// Checks that the two filters hash a key to the same value.
    pub fn check_same_hashing(&self, other: &Self) -> Result<()> {
        let difference = if !self.key_type.same_kind(other.key_type) {
            format!("key types, {} and {}", self.key_type.name(), other.key_type.name())
        } else if self.hasher != other.hasher {
            format!("hashes or seeds, {:?} and {:?}", self.hasher, other.hasher)
        } else {
            return Ok(());
        };
        Err(Error::Mismatch(format!("the filters have different {difference}; build both alike")))
    }
}

/// A filter's design and contents, in a form that works behind `dyn`.
pub trait Contents {
    /// The design's full text form.
    fn spec(&self) -> Spec;

    /// Writes the contents.
    fn write(&self, out: &mut dyn Write) -> io::Result<()>;

    /// The size of the whole saved filter.
    fn saved_bytes(&self) -> u64 {
        (FIXED_HEADER + 2 * CHECKSUM + self.spec().to_string().len()) as u64 + self.wire_bytes()
    }

    /// The bytes that [`write`](Self::write) gives: the size on the wire, less the header.
    fn wire_bytes(&self) -> u64 {
        let mut counter = ByteCounter(0);
        self.write(&mut counter).expect("counting cannot fail");
        counter.0
    }
}

impl<F: Encode> Contents for F {
    fn spec(&self) -> Spec {
        self.design().spec()
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        self.write_payload(out)
    }
}

/// Writes a whole saved filter, without copying its table.
pub fn write(label: &Label, contents: &dyn Contents, out: &mut dyn Write) -> io::Result<()> {
    let design = contents.spec().to_string();
    let design_len = u16::try_from(design.len()).map_err(io::Error::other)?;
    let promise = label.promise.unwrap_or(Promise { capacity: 0, fpr: 0.0 });
    let mut header = [
        &MAGIC[..],
        &VERSION.to_le_bytes(),
        &[label.key_type as u8, label.hasher.kind() as u8],
        &label.hasher.seed().to_le_bytes(),
        &promise.capacity.to_le_bytes(),
        &promise.fpr.to_le_bytes(),
        &contents.wire_bytes().to_le_bytes(),
        &design_len.to_le_bytes(),
    ]
    .concat();
    header.extend(crc32fast::hash(&header).to_le_bytes());
    out.write_all(&header)?;

    let mut summed = Summed { out, checksum: crc32fast::Hasher::new() };
    summed.write_all(design.as_bytes())?;
    contents.write(&mut summed)?;
    summed.out.write_all(&summed.checksum.finalize().to_le_bytes())
}

/// A whole saved filter, as bytes.
pub fn to_bytes(label: &Label, contents: &dyn Contents) -> Vec<u8> {
    let mut bytes = Vec::new();
    write(label, contents, &mut bytes).expect("a vector takes every write");
    bytes
}

/// A saved filter that has passed its checksums, with its contents still to be decoded.
#[derive(Debug)]
pub struct Envelope<'a> {
    /// Its hashing and promise.
    pub label: Label,
    /// Its design.
    pub spec: Spec,
    /// Its contents.
    pub payload: &'a [u8],
}

impl<'a> Envelope<'a> {
    /// Checks and takes apart the bytes of a saved filter.
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let mut header = Payload(checked_header(bytes)?);
        let [key_type, hash] = header.array()?;
        let seed = u128::from_le_bytes(header.array()?);
        let (capacity, fpr) = (header.u64()?, f64::from_le_bytes(header.array()?));
        let payload_len = header.u64()?;
        let design_len = u16::from_le_bytes(header.array()?);

        let rest = &bytes[FIXED_HEADER + CHECKSUM..];
        let expected = payload_len.saturating_add(u64::from(design_len) + CHECKSUM as u64);
        if (rest.len() as u64) < expected {
            return Err(Error::Truncated);
        }
        if rest.len() as u64 > expected {
            return Err(Error::damaged("other bytes follow its end"));
        }
        let (design, payload) = checked(rest)?.split_at(design_len.into());

        let unknown = |what| Error::damaged(format!("it names an unknown {what}"));
        let key_type =
            *KeyType::ALL.get(usize::from(key_type)).ok_or_else(|| unknown("key type"))?;
        let hash = *HashKind::ALL.get(usize::from(hash)).ok_or_else(|| unknown("hash"))?;
        let promise = match capacity {
            0 if fpr.to_bits() == 0 => None,
            1.. if fpr > 0.0 && fpr <= 1.0 => Some(Promise { capacity, fpr }),
            _ => return Err(Error::damaged("its promised rate is impossible")),
        };
        let spec = String::from_utf8_lossy(design).parse().map_err(Error::damaged)?;
        let label = Label { hasher: KeyHasher::new(hash, seed), key_type, promise };
        Ok(Self { label, spec, payload })
    }

    /// Decodes the contents as a filter of type `F`.
    pub fn decode<F: Encode>(&self) -> Result<F> {
        let design = F::Design::from_spec(&self.spec).map_err(|error| match error {
            Error::Mismatch(_) => error,
            _ => Error::damaged(error),
        })?;
        let mut payload = Payload(self.payload);
        let filter = F::read_payload(design, &mut payload)?;
        if payload.0.is_empty() {
            return Ok(filter);
        }
        Err(Error::damaged("its contents are longer than its design"))
    }
}

/// Checks that some bytes, however few, could be the start of a saved filter.
pub fn check_magic(bytes: &[u8]) -> Result<()> {
    let could_be = !bytes.is_empty() && MAGIC.starts_with(&bytes[..bytes.len().min(MAGIC.len())]);
    if could_be { Ok(()) } else { Err(Error::NotAFilter) }
}

/// The fixed header after the magic and version. It has its own checksum, so that a damaged length
/// is not mistaken for a truncated file.
fn checked_header(bytes: &[u8]) -> Result<&[u8]> {
    check_magic(bytes)?;
    let version = bytes.get(8..10).ok_or(Error::Truncated)?;
    match u16::from_le_bytes([version[0], version[1]]) {
        0 => Err(Error::damaged("it claims format version 0")),
        VERSION => {
            Ok(&checked(bytes.get(..FIXED_HEADER + CHECKSUM).ok_or(Error::Truncated)?)?[10..])
        }
        newer => Err(Error::NewerVersion(newer)),
    }
}

/// The bytes before a closing checksum, if they match it.
fn checked(bytes: &[u8]) -> Result<&[u8]> {
    let (body, checksum) = bytes.split_last_chunk::<CHECKSUM>().ok_or(Error::Truncated)?;
    if crc32fast::hash(body) == u32::from_le_bytes(*checksum) {
        return Ok(body);
    }
    Err(Error::damaged("its checksum is wrong"))
}

/// The unread part of a filter's contents.
#[derive(Debug)]
pub struct Payload<'a>(&'a [u8]);

impl<'a> Payload<'a> {
    /// Takes the next `count` bytes.
    pub fn bytes(&mut self, count: u64) -> Result<&'a [u8]> {
        let taken = usize::try_from(count).ok().and_then(|count| self.0.split_off(..count));
        taken.ok_or_else(|| Error::damaged("its contents are shorter than its design"))
    }

    /// Takes all that is left.
    pub fn rest(&mut self) -> &'a [u8] {
        std::mem::take(&mut self.0)
    }

    /// Takes a little-endian number.
    pub fn u64(&mut self) -> Result<u64> {
        self.array().map(u64::from_le_bytes)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let bytes = self.bytes(N as u64)?;
        Ok(std::array::from_fn(|index| bytes[index]))
    }
}

struct ByteCounter(u64);

impl Write for ByteCounter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct Summed<'a> {
    out: &'a mut dyn Write,
    checksum: crc32fast::Hasher,
}

impl Write for Summed<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.out.write(bytes)?;
        self.checksum.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
