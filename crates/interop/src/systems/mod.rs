//! Which setting of each system really gives a rate, beside what the obvious one gives.

mod advice;
mod bip158;
mod engine;
mod fjall;
mod java;
mod mending;
mod parquet;
mod pebble;
mod reading;
mod redis;
mod rocksdb;
mod setting;
mod skipping;
mod stores;
mod system;

use advice::textbook_bits;
pub use advice::{ADVISED, Advice, DEFAULT, OBVIOUS};
use bloomlab_core::{Ability, Error, Request, Result};
pub use engine::Engine;
pub use rocksdb::RocksPolicy;
pub use setting::{Extras, Setting, Want};
pub use skipping::BRIN_PAGES;
pub use system::System;

impl System {
    /// Its settings for a want.
    pub fn advise(self, want: Want) -> Result<Advice> {
        self.advise_with_pages(want, BRIN_PAGES)
    }

    /// [`advise`](Self::advise), where a BRIN index has so many pages in a range.
    pub fn advise_with_pages(self, want: Want, pages: u64) -> Result<Advice> {
        Request::fpr(want.keys, want.fpr)?;
        let want = Want { keys: want.keys.max(1), ..want };
        if let Some(need) = self.abilities().lacking(want.abilities).iter().next() {
            return Err(Error::Unreachable(format!(
                "a {} filter lacks the ability `{need}`",
                self.name()
            )));
        }
        Ok(match self {
            Self::Guava | Self::Spark | Self::SparkV1 => java::advise(self, want),
            Self::Parquet | Self::ParquetBitset => parquet::advise(want, self == Self::Parquet),
            // Without removal, its Bloom filter is the smaller at any rate that both reach.
            Self::Redis => {
                return if want.abilities.has(Ability::Remove) {
                    Self::RedisCuckoo
                } else {
                    Self::RedisBloom
                }
                .advise(want);
            }
            Self::RedisBloom => redis::advise_bloom(want),
            Self::RedisCuckoo => redis::advise_cuckoo(want),
            Self::Bip158 => bip158::advise(want),
            Self::RocksDb => rocksdb::advise(want),
            Self::Cassandra => stores::advise_cassandra(want),
            Self::Tempo => stores::advise_tempo(want),
            Self::Fjall => Engine::Fjall.advise(want, fjall::obvious_knob(want.fpr)),
            Self::Pebble => Engine::Pebble.advise(want, textbook_bits(want.fpr).round().max(1.0)),
            Self::ClickHouse => skipping::advise_clickhouse(want),
            Self::PostgresBrin => skipping::advise_brin(want, pages),
            Self::Iceberg => parquet::advise_iceberg(want),
        })
    }
}
