//! Which setting of each system really gives a rate, beside what the obvious one gives.

mod java;
mod parquet;
mod redis;
mod rocksdb;
mod stores;

use std::any::Any;
use std::str::FromStr;

use bloomlab_core::bloom::theory::{at_least_once, exact_fpr};
use bloomlab_core::design::unknown_name;
use bloomlab_core::{Error, Request, Result};

pub use rocksdb::RocksPolicy;

use crate::Foreign;
use crate::bip158::{self, Bip158};
use crate::guava::Guava;
use crate::parquet::Parquet;
use crate::redis::{RedisBloom, RedisCuckoo};
use crate::spark::{Spark, Version};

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
pub struct Want<'a> {
    /// Distinct keys: for a store, those in one file or row group.
    pub keys: u64,
    /// The highest rate.
    pub fpr: f64,
    /// The names of the abilities needed.
    pub abilities: &'a [&'a str],
}

/// The arguments that make a byte-compatible filter.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Recipe {
    Guava { keys: u64, fpr: f64 },
    Spark { v1: bool, keys: u64, fpr: f64 },
    Parquet { bytes: u64, header: bool, fold_to: Option<f64> },
    RedisBloom { fpr: f64, capacity: u64, expansion: Option<u32> },
    RedisCuckoo { capacity: u64, bucket_size: u8, iterations: u16 },
    Bip158,
}

/// One way to set a system's knobs.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    /// The call, command or option, as the system takes it.
    pub text: String,
    /// The bits and the rate that the model gives it. Only building shows those of some settings.
    pub modelled: Option<(u64, f64)>,
    /// Whether that rate is only an upper bound.
    pub is_bound: bool,
    recipe: Option<Recipe>,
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

impl Setting {
    fn new(text: String, bits: u64, fpr: f64) -> Self {
        Self { text, modelled: Some((bits, fpr)), is_bound: false, recipe: None }
    }

    fn bits(&self) -> u64 {
        self.modelled.map_or(u64::MAX, |(bits, _)| bits)
    }

    fn meets(&self, want: Want) -> bool {
        self.modelled.is_some_and(|(_, fpr)| fpr <= want.fpr)
    }

    /// Whether there is a byte-compatible filter to build.
    pub fn can_build(&self) -> bool {
        self.recipe.is_some()
    }

    /// The filter that the system would hold after these keys, in this order.
    pub fn build(
        &self,
        keys: &mut dyn Iterator<Item = &[u8]>,
        extras: &Extras,
    ) -> Result<Box<dyn Foreign>> {
        fn filled<F>(
            mut filter: F,
            keys: &mut dyn Iterator<Item = &[u8]>,
            insert: fn(&mut F, &[u8]) -> Result<()>,
        ) -> Result<Box<F>> {
            for key in keys {
                insert(&mut filter, key)?;
            }
            Ok(Box::new(filter))
        }
        let rename =
            |name: &mut Vec<u8>| extras.redis_key.iter().for_each(|key| name.clone_from(key));
        Ok(match self.recipe.ok_or_else(only_modelled)? {
            Recipe::Guava { keys: count, fpr } => {
                filled(Guava::create(count, fpr)?, keys, Guava::insert)?
            }
            Recipe::Spark { v1, keys: count, fpr } => {
                let version =
                    if v1 { Version::V1 } else { Version::V2 { seed: extras.spark_seed } };
                filled(Spark::create(version, count, fpr)?, keys, Spark::insert)?
            }
            Recipe::Parquet { bytes, header, fold_to } => {
                let filter = filled(Parquet::with_bytes(bytes, header)?, keys, Parquet::insert)?;
                match fold_to {
                    Some(fpp) => Box::new(filter.fold(fpp)?),
                    None => filter,
                }
            }
            Recipe::RedisBloom { fpr, capacity, expansion } => {
                let mut filter = RedisBloom::reserve(fpr, capacity, expansion)?;
                rename(&mut filter.name);
                filled(filter, keys, RedisBloom::insert)?
            }
            Recipe::RedisCuckoo { capacity, bucket_size, iterations } => {
                let mut filter = RedisCuckoo::reserve(capacity, bucket_size, iterations, 1)?;
                rename(&mut filter.name);
                filled(filter, keys, RedisCuckoo::insert)?
            }
            Recipe::Bip158 => Box::new(Bip158::build(extras.siphash_key()?, keys)),
        })
    }
}

fn only_modelled() -> Error {
    Error::Mismatch(
        "this system's filters are only modelled, so none can be read or built; `pick --for` gives its setting".into(),
    )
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

    /// Fails if its filters cannot be read and built here.
    pub fn ensure_has_files(self) -> Result<()> {
        match self {
            Self::RocksDb | Self::Cassandra | Self::Tempo => Err(only_modelled()),
            _ => Ok(()),
        }
    }

    /// Whether the bytes are surely such a filter as it would build, and so are safe to replace.
    pub fn could_have_built(self, bytes: &[u8]) -> bool {
        let extras = Extras { siphash_key: Some([0; 16]), ..Extras::default() };
        let is_its_form = match self {
            Self::Parquet => !bytes.len().is_multiple_of(32),
            Self::ParquetBitset => bytes.len().is_power_of_two(),
            _ => true,
        };
        is_its_form && self.read(bytes, &extras).is_ok()
    }

    fn abilities(self) -> &'static [&'static str] {
        match self {
            Self::Guava | Self::Spark | Self::SparkV1 | Self::Parquet | Self::ParquetBitset => {
                &["insert", "merge"]
            }
            Self::RedisBloom => &["insert", "grow"],
            Self::RedisCuckoo => &["insert", "remove"],
            Self::Bip158 => &[],
            // A store builds a new filter for each file that it writes.
            Self::Redis | Self::RocksDb | Self::Cassandra | Self::Tempo => {
                &["insert", "remove", "grow"]
            }
        }
    }

    /// Its settings for a want.
    pub fn advise(self, want: Want) -> Result<Advice> {
        Request::fpr(want.keys, want.fpr)?;
        let want = Want { keys: want.keys.max(1), ..want };
        if let Some(need) = want.abilities.iter().find(|need| !self.abilities().contains(need)) {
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
                return if want.abilities.contains(&"remove") {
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
        Ok(match self {
            Self::Guava => Box::new(Guava::from_bytes(bytes)?),
            Self::Spark | Self::SparkV1 => Box::new(Spark::from_bytes(bytes)?),
            // Writers make only powers of two, so any other size is more likely cut or another format.
            Self::Parquet if bytes.len().is_multiple_of(32) && !bytes.len().is_power_of_two() => {
                return Err(crate::malformed(
                    "Parquet",
                    "it has no header, and no writer makes this size; if it is whole, read it as parquet-bitset",
                ));
            }
            Self::Parquet | Self::ParquetBitset => Box::new(Parquet::from_bytes(bytes)?),
            Self::Redis
                if bytes.get(9..11).is_some_and(|verb| verb.eq_ignore_ascii_case(b"CF")) =>
            {
                Box::new(RedisCuckoo::from_bytes(bytes)?)
            }
            Self::Redis | Self::RedisBloom => Box::new(RedisBloom::from_bytes(bytes)?),
            Self::RedisCuckoo => Box::new(RedisCuckoo::from_bytes(bytes)?),
            Self::Bip158 => Box::new(Bip158::from_bytes(extras.siphash_key()?, bytes)?),
            Self::RocksDb | Self::Cassandra | Self::Tempo => return Err(only_modelled()),
        })
    }
}

/// Adds the keys of one filter to another of the same format and size.
pub fn merge(ours: &mut dyn Foreign, theirs: &dyn Foreign) -> Result<()> {
    fn as_both<F: Any>(
        ours: &mut dyn Any,
        theirs: &dyn Any,
        merge: fn(&mut F, &F) -> Result<()>,
    ) -> Option<Result<()>> {
        Some(merge(ours.downcast_mut()?, theirs.downcast_ref()?))
    }
    let merged = as_both(ours, theirs, Guava::merge)
        .or_else(|| as_both(ours, theirs, Spark::merge))
        .or_else(|| as_both(ours, theirs, Parquet::merge));
    merged.unwrap_or_else(|| {
        Err(Error::Mismatch("only Guava, Spark and Parquet filters merge".into()))
    })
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
fn double_hashing_bound(bits: u64, keys: u64, probes: u32) -> f64 {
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
