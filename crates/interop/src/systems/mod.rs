//! Which setting of each system really gives a rate, beside what the obvious one gives.

mod budget;
mod java;
mod parquet;
mod redis;
mod rocksdb;
mod setting;
mod stores;

use std::io::{self, Read};
use std::str::FromStr;

use bloomlab_core::bloom::theory::{at_least_once, exact_fpr};
use bloomlab_core::design::unknown_name;
use bloomlab_core::{Abilities, Ability, Error, Request, Result};

pub use rocksdb::RocksPolicy;
use setting::Recipe;
pub use setting::Setting;

use crate::Foreign;
use crate::bip158::{self, Bip158};
use crate::guava::Guava;
use crate::input::{Input, malformed};
use crate::parquet::Parquet;
use crate::redis::{RedisBloom, RedisCuckoo};
use crate::spark::Spark;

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
}

/// What a format needs that is neither its size nor its keys.
#[derive(Clone, Debug, Default)]
pub struct Extras {
    /// BIP 158's SipHash key.
    pub siphash_key: Option<[u8; 16]>,
    /// The seed of a Spark V2 filter.
    pub spark_seed: i32,
    /// The Redis key to load into, if not `filter`.
    pub redis_key: Option<Vec<u8>>,
}

impl Extras {
    fn siphash_key(&self) -> Result<[u8; 16]> {
        self.siphash_key.ok_or_else(|| {
            Error::Invalid(
                "a BIP 158 filter does not record its SipHash key, so that must be given".into(),
            )
        })
    }
}

/// What is wanted of a system.
#[derive(Clone, Copy, Debug)]
pub struct Want {
    /// Distinct keys: for a store, those in one file or row group.
    pub keys: u64,
    /// The highest rate.
    pub fpr: f64,
    /// The abilities needed.
    pub abilities: Abilities,
}

/// A system's settings for one want.
#[derive(Clone, Debug)]
pub struct Advice {
    /// The setting that meets it without waste, or why none does.
    pub advised: Result<Setting>,
    /// What passing the keys and the rate straight in would do.
    pub obvious: Result<Setting>,
    /// Other settings worth seeing, each with a word for it.
    pub others: Vec<(&'static str, Setting)>,
    /// What else a user of the setting must know.
    pub notes: Vec<String>,
}

/// The role of the setting that meets a want.
pub const ADVISED: &str = "advised";
/// The role of the one that passes it straight in.
pub const OBVIOUS: &str = "obvious";

impl Advice {
    /// Each setting with its role: `advised`, `obvious`, and then the others.
    pub fn by_role(&self) -> Vec<(&'static str, Result<Setting>)> {
        let usual = [(ADVISED, self.advised.clone()), (OBVIOUS, self.obvious.clone())];
        let others = self.others.iter().map(|(role, setting)| (*role, Ok(setting.clone())));
        usual.into_iter().chain(others).collect()
    }
}

fn only_modelled() -> Error {
    Error::Mismatch("this system's filters are only modelled, so none can be read or built".into())
}

impl System {
    /// Every system.
    pub const ALL: [Self; 12] = [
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

    /// Fails if its filters cannot be read and built here.
    pub fn ensure_has_files(self) -> Result<()> {
        match self {
            Self::RocksDb | Self::Cassandra | Self::Tempo => Err(only_modelled()),
            _ => Ok(()),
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
            // A store builds a new filter for each file that it writes.
            Self::Redis | Self::RocksDb | Self::Cassandra | Self::Tempo => {
                [Insert, Remove, Grow].into()
            }
        }
    }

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
            Self::Bip158 => advise_bip158(want),
            Self::RocksDb => rocksdb::advise(want),
            Self::Cassandra => stores::advise_cassandra(want),
            Self::Tempo => stores::advise_tempo(want),
        })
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
            Self::RocksDb | Self::Cassandra | Self::Tempo => return Err(only_modelled()),
        })
    }
}

impl FromStr for System {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|system| system.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| unknown_name("system", name, &Self::ALL.map(Self::name)))
    }
}

fn advise_bip158(want: Want) -> Advice {
    let fpr = 1.0 / bip158::M as f64;
    let text = format!("the basic filter, P=19 and M={}", bip158::M);
    let fixed = Setting {
        recipe: Some(Recipe::Bip158),
        ..Setting::new(text, (21.0524 * want.keys as f64 + 24.0) as u64, fpr)
    };
    let refusal = || Error::Unreachable(format!("BIP 158 has no knob, and its rate is {fpr:.3e}"));
    let notes = vec!["The rate is for each item queried: a wallet that watches w scripts falsely matches about w times as many blocks.".into()];
    Advice {
        advised: Some(fixed.clone()).filter(|it| it.meets(want)).ok_or_else(refusal),
        obvious: Ok(fixed),
        others: Vec::new(),
        notes,
    }
}

/// An upper bound on the rate of `a + i*b` probes.
///
/// Beyond the ideal rate, a stranger passes if its step has a short cycle, or if it has a member's
/// step and overlaps that member's probes. Those two terms are doubled, which in simulation covers
/// the smaller ones. Systems whose sums wrap round do a few times better than this.
pub(crate) fn double_hashing_bound(bits: u64, keys: u64, probes: u32) -> f64 {
    let (m, fill) =
        (bits as f64, at_least_once(1.0 / bits as f64, keys as f64 * f64::from(probes)));
    let steps_of_order = |order: u32| {
        (1..=order)
            .filter(|&step| (2..=step).all(|it| step % it != 0 || !order.is_multiple_of(it)))
            .count() as f64
    };
    let cycles: f64 = (1..probes)
        .filter(|&order| bits.is_multiple_of(order.into()))
        .map(|order| steps_of_order(order) * fill.powi(order as i32) / m)
        .sum();
    let shifts: f64 = (1..probes).map(|shift| 2.0 * fill.powi(shift as i32)).sum();
    let overlaps = if probes > 2 { 2.0 * keys as f64 / (m * m) * (1.0 + shifts) } else { 0.0 };
    (exact_fpr(bits, keys, probes.min(64)) + 2.0 * (cycles + overlaps)).min(1.0)
}

/// The rate asked, and then every lower one of two digits, down to 1e-20.
fn from_the_top(fpr: f64) -> impl Iterator<Item = f64> {
    let all = (2..22).flat_map(|places| {
        (10..100).rev().flat_map(move |digits| format!("{digits}e-{places}").parse())
    });
    [fpr].into_iter().chain(all.filter(move |&lower| lower < fpr))
}

/// The smallest of the settings that `setting(capacity, rate)` gives that meets the want. The rate
/// chooses the probes and the capacity the size, so both are searched.
fn smallest_by_two_knobs(
    want: Want,
    most_keys: u64,
    setting: impl Fn(u64, f64) -> Option<Setting>,
) -> Option<Setting> {
    let with_rate = |fpr: f64| {
        let enough = |keys| {
            setting(keys, fpr).map_or(keys > want.keys.saturating_mul(2), |it| it.meets(want))
        };
        setting(bloomlab_core::design::search::least(want.keys, most_keys, enough)?, fpr)
            .filter(|it| it.meets(want))
    };
    let best_probes = (-want.fpr.log2()).ceil() as i32;
    let smallest = (1..=best_probes + 1)
        .filter_map(|probes| with_rate(0.5f64.powi(probes)))
        .min_by_key(Setting::bits);
    // The user's own rate reads best in the call, so it stays unless another saves real memory.
    let own = with_rate(want.fpr).filter(|own| {
        smallest.as_ref().is_none_or(|it| own.bits() as f64 <= 1.02 * it.bits() as f64)
    });
    own.or(smallest)
}
