//! Which setting of each system really gives a rate, beside what the obvious one gives.

mod advice;
mod bip158;
mod java;
mod parquet;
mod reading;
mod redis;
mod rocksdb;
mod setting;
mod stores;
mod system;

pub use advice::{ADVISED, Advice, OBVIOUS};
use bloomlab_core::{Ability, Error, Request, Result};
pub use rocksdb::RocksPolicy;
pub use setting::{Extras, Setting, Want};
pub use system::System;

impl System {
    /// Its settings for a want.
    pub fn advise(self, want: Want) -> Result<Advice> {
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
        })
    }
}
