//! CRC-32, as in zlib.

#[cfg(not(target_family = "wasm"))]
pub use crc32fast::Hasher as Checksum;

use crate::{Error, Result};

/// The usual table is 16 kB that no compression shortens, so a module that is downloaded works it out.
#[cfg(target_family = "wasm")]
pub struct Checksum(crc::Digest<'static, u32, crc::Table<16>>);

#[cfg(target_family = "wasm")]
impl Checksum {
    pub fn new() -> Self {
        type Crc = crc::Crc<u32, crc::Table<16>>;
        static CRC: std::sync::LazyLock<Box<Crc>> = std::sync::LazyLock::new(|| {
            Box::new(Crc::new(std::hint::black_box(&crc::CRC_32_ISO_HDLC)))
        });
        Self(CRC.digest())
    }

    pub fn update(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    pub fn finalize(self) -> u32 {
        self.0.finalize()
    }
}

pub fn wrong() -> Error {
    Error::damaged("its checksum is wrong")
}

/// Checks bytes that end in the checksum of the rest.
pub fn verify(summed: &[u8]) -> Result<()> {
    let (bytes, saved) = summed.split_last_chunk().ok_or(Error::Truncated)?;
    let mut checksum = Checksum::new();
    checksum.update(bytes);
    if checksum.finalize().to_le_bytes() == *saved { Ok(()) } else { Err(wrong()) }
}
