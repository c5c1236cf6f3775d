//! Reading a system's file.

use std::io::{self, Read};

use bloomlab_core::Result;

use super::setting::{Extras, only_modelled};
use super::system::System;
use crate::Foreign;
use crate::bip158::Bip158;
use crate::guava::Guava;
use crate::input::{Input, malformed};
use crate::parquet::Parquet;
use crate::redis::{RedisBloom, RedisCuckoo};
use crate::spark::Spark;

impl System {
    /// Fails if its filters cannot be read and built here.
    pub fn ensure_has_files(self) -> Result<()> {
        match self {
            Self::Guava | Self::Spark | Self::SparkV1 | Self::Bip158 => Ok(()),
            Self::Parquet | Self::ParquetBitset => Ok(()),
            _ if self.is_redis() => Ok(()),
            _ => Err(only_modelled()),
        }
    }

    /// Whether a file is surely such a filter as it would build, and so is safe to replace. A bare
    /// Parquet bitset never is, since almost any bytes are one.
    pub fn could_have_built(self, source: impl Read, length: u64) -> bool {
        let extras = Extras { siphash_key: Some([0; 16]), ..Extras::default() };
        let is_bare =
            self == Self::ParquetBitset || self == Self::Parquet && length.is_multiple_of(32);
        !is_bare && self.read_from(source, length, &extras).is_ok()
    }

    /// Checks that nothing but a filter of its own would be lost by writing over this file.
    pub fn ensure_replaceable(self, old: &std::fs::File) -> io::Result<()> {
        let length = old.metadata()?.len();
        if length == 0 || self.could_have_built(io::BufReader::new(old), length) {
            return Ok(());
        }
        let refusal = format!(
            "this is not surely a {} filter, so it is left as it is; delete it first, or name another file",
            self.name()
        );
        Err(io::Error::new(io::ErrorKind::AlreadyExists, refusal))
    }

    /// Reads one of its filters.
    pub fn read(self, bytes: &[u8], extras: &Extras) -> Result<Box<dyn Foreign>> {
        self.read_from(bytes, bytes.len() as u64, extras)
    }

    /// [`read`](Self::read), for a source of this length, with no second copy of it.
    pub fn read_from(
        self,
        source: impl Read,
        length: u64,
        extras: &Extras,
    ) -> Result<Box<dyn Foreign>> {
        let mut input = Input::new("", source, length);
        let is_cuckoo =
            input.peek(11)?.get(9..).is_some_and(|verb| verb.eq_ignore_ascii_case(b"CF"));
        let named = |format| input.named(format);
        Ok(match self {
            Self::Guava => Box::new(Guava::read(named("Guava"))?),
            Self::Spark | Self::SparkV1 => Box::new(Spark::read(named("Spark"))?),
            // Writers make only powers of two, so any other size is more likely cut or another format.
            Self::Parquet if length.is_multiple_of(32) && !length.is_power_of_two() => {
                return Err(malformed(
                    "Parquet",
                    "it has no header, and no writer makes this size; if it is whole, read it as parquet-bitset",
                ));
            }
            Self::Parquet | Self::ParquetBitset => Box::new(Parquet::read(named("Parquet"))?),
            Self::Redis if is_cuckoo => Box::new(RedisCuckoo::read(named("Redis cuckoo"))?),
            Self::RedisCuckoo => Box::new(RedisCuckoo::read(named("Redis cuckoo"))?),
            Self::Redis | Self::RedisBloom => Box::new(RedisBloom::read(named("Redis Bloom"))?),
            Self::Bip158 => Box::new(Bip158::from_bytes(
                extras.siphash_key()?,
                &named("BIP 158").bytes(length)?,
            )?),
            _ => return Err(only_modelled()),
        })
    }
}
