//! The systems, and what each can do.

use std::str::FromStr;

use bloomlab_core::design::unknown_name;
use bloomlab_core::{Abilities, Ability, Error, Result};

/// A system, or one of its formats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is the system that it names")]
pub enum System {
    Guava,
    Spark,
    SparkV1,
    Parquet,
    /// Parquet, without the header.
    ParquetBitset,
    /// Whichever of Redis's two filters serves better.
    Redis,
    RedisBloom,
    RedisCuckoo,
    Bip158,
    RocksDb,
    Cassandra,
    Tempo,
    Fjall,
    Pebble,
    ClickHouse,
    /// PostgreSQL's BRIN index, with a Bloom filter for each range of pages.
    PostgresBrin,
    Iceberg,
}

impl System {
    /// Every system.
    pub const ALL: [Self; 17] = [
        Self::Guava,
        Self::Spark,
        Self::SparkV1,
        Self::Parquet,
        Self::ParquetBitset,
        Self::Redis,
        Self::RedisBloom,
        Self::RedisCuckoo,
        Self::Bip158,
        Self::RocksDb,
        Self::Cassandra,
        Self::Tempo,
        Self::Fjall,
        Self::Pebble,
        Self::ClickHouse,
        Self::PostgresBrin,
        Self::Iceberg,
    ];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Guava => "guava",
            Self::Spark => "spark",
            Self::SparkV1 => "spark-v1",
            Self::Parquet => "parquet",
            Self::ParquetBitset => "parquet-bitset",
            Self::Redis => "redis",
            Self::RedisBloom => "redis-bloom",
            Self::RedisCuckoo => "redis-cuckoo",
            Self::Bip158 => "bip158",
            Self::RocksDb => "rocksdb",
            Self::Cassandra => "cassandra",
            Self::Tempo => "tempo",
            Self::Fjall => "fjall",
            Self::Pebble => "pebble",
            Self::ClickHouse => "clickhouse",
            Self::PostgresBrin => "postgres-brin",
            Self::Iceberg => "iceberg",
        }
    }

    /// Whether it is Redis, which hashes an integer as its text and not as eight bytes.
    pub fn is_redis(self) -> bool {
        matches!(self, Self::Redis | Self::RedisBloom | Self::RedisCuckoo)
    }

    /// Whether its filter removes keys, and so must be given every copy of each.
    pub fn keeps_copies(self) -> bool {
        self == Self::RedisCuckoo
    }

    /// The piece of a table that each filter lets a query skip, if that is what its filters are for.
    pub fn skipped_unit(self) -> Option<&'static str> {
        match self {
            Self::Parquet | Self::ParquetBitset | Self::Iceberg => Some("row group"),
            Self::ClickHouse => Some("granule"),
            Self::PostgresBrin => Some("range"),
            _ => None,
        }
    }

    /// What its filter can do there.
    pub fn abilities(self) -> Abilities {
        use Ability::{Grow, Insert, Merge, Remove};
        match self {
            Self::Guava | Self::Spark | Self::SparkV1 | Self::Parquet | Self::ParquetBitset => {
                [Insert, Merge].into()
            }
            Self::RedisBloom => [Insert, Grow].into(),
            Self::RedisCuckoo => [Insert, Remove].into(),
            Self::Bip158 => Abilities::NONE,
            // Redis has a filter for each, and a store builds a new one for each file that it writes.
            _ => [Insert, Remove, Grow].into(),
        }
    }
}

impl FromStr for System {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|system| system.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| unknown_name("system", name, &Self::ALL.map(Self::name)))
    }
}
