//! Writing a saved filter.

use std::io::{self, Write};

use super::checksum::Checksum;
use super::{CHECKSUM, HEADER, IS_STATE, MAGIC, NOTES, PREDATES_FORMAT_3, VERSION, padding};
use crate::{Design, Encode, Label, Promise, Spec};

type Writer<'a> = Box<dyn Fn(&mut Sink) -> io::Result<()> + 'a>;

/// A filter's design and contents, ready to be saved under a label.
pub struct Contents<'a> {
    design: String,
    write: Writer<'a>,
}

impl<'a> Contents<'a> {
    /// Those of a filter.
    pub fn of(filter: &'a impl Encode) -> Self {
        Self::new(&filter.design().spec(), |out| filter.write_payload(out))
    }

    /// Whatever `write` gives, which must be the same each time.
    pub fn new(design: &Spec, write: impl Fn(&mut Sink) -> io::Result<()> + 'a) -> Self {
        Self { design: design.to_string(), write: Box::new(write) }
    }

    /// The size of the whole saved filter.
    pub fn saved_bytes(&self) -> u64 {
        self.start() + self.wire_bytes() + CHECKSUM as u64
    }

    /// The size on the wire, less the header.
    pub fn wire_bytes(&self) -> u64 {
        self.length_from(self.start())
    }

    fn start(&self) -> u64 {
        (HEADER + NOTES + 2 * CHECKSUM + self.design.len()) as u64
    }

    /// The padding of the tables depends on where the contents start.
    fn length_from(&self, start: u64) -> u64 {
        let mut counter = Sink { out: &mut io::sink(), position: start, checksum: None };
        (self.write)(&mut counter).expect("counting cannot fail");
        counter.position - start
    }

    /// Writes a whole saved filter, without copying its table.
    pub fn write(&self, label: &Label, out: &mut dyn Write) -> io::Result<()> {
        let design_len = u16::try_from(self.design.len()).map_err(io::Error::other)?;
        let promise = label.promise.unwrap_or(Promise { capacity: 0, fpr: 0.0 });
        let (key_type, field_types) = label.key_type.to_codes();
        let flags = (PREDATES_FORMAT_3 * u16::from(label.predates_format_3))
            | (IS_STATE * u16::from(label.state.is_some()));
        let state = Vec::from_iter(label.state.into_iter().flat_map(u64::to_le_bytes));
        let header = [
            &MAGIC[..],
            &VERSION.to_le_bytes(),
            &[key_type, label.hasher.kind() as u8],
            &label.hasher.seed().to_le_bytes(),
            &promise.capacity.to_le_bytes(),
            &promise.fpr.to_le_bytes(),
            &self.length_from(self.start() + state.len() as u64).to_le_bytes(),
            &design_len.to_le_bytes(),
        ];
        let mut sink = Sink { out, position: 0, checksum: None };
        sink.summed(|out| out.write_all(&header.concat()))?;
        let described = [self.design.as_bytes(), &field_types, &flags.to_le_bytes(), &state];
        sink.summed(|out| out.write_all(&described.concat()))?;
        sink.summed(&self.write)
    }

    /// A whole saved filter, as bytes.
    pub fn to_bytes(&self, label: &Label) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.write(label, &mut bytes).expect("a vector takes every write");
        bytes
    }
}

/// Where a filter writes its contents.
pub struct Sink<'a> {
    out: &'a mut dyn Write,
    position: u64,
    checksum: Option<Checksum>,
}

impl Sink<'_> {
    /// Writes a little-endian number.
    pub fn u64(&mut self, number: u64) -> io::Result<()> {
        self.write_all(&number.to_le_bytes())
    }

    /// Writes a table, for [`Payload::table`](super::Payload::table) to read.
    pub fn table(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.table_by(bytes.len() as u64, |out| out.write_all(bytes))
    }

    /// [`table`](Self::table), for one whose `bytes` bytes are written piece by piece.
    pub(crate) fn table_by(
        &mut self,
        bytes: u64,
        write: impl FnOnce(&mut Self) -> io::Result<()>,
    ) -> io::Result<()> {
        let (before, after) = padding(self.position, bytes).unwrap_or_default();
        self.write_all(&[0; 64][..before as usize])?;
        write(self)?;
        self.write_all(&[0; 64][..after as usize])
    }

    fn summed(&mut self, write: impl FnOnce(&mut Self) -> io::Result<()>) -> io::Result<()> {
        self.checksum = Some(Checksum::new());
        write(self)?;
        let checksum = self.checksum.take().map_or(0, Checksum::finalize);
        self.write_all(&checksum.to_le_bytes())
    }
}

impl Write for Sink<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.out.write(bytes)?;
        self.checksum.iter_mut().for_each(|checksum| checksum.update(&bytes[..written]));
        self.position += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
