//! One way to set a system's knobs, and the filter that it gives.

use std::any::Any;

use bloomlab_core::{Abilities, Error, Result};

use crate::bip158::Bip158;
use crate::guava::Guava;
use crate::parquet::Parquet;
use crate::redis::{RedisBloom, RedisCuckoo};
use crate::spark::{Spark, Version};
use crate::{Digest, Digester, Foreign};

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
    pub(super) fn siphash_key(&self) -> Result<[u8; 16]> {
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

pub(super) fn only_modelled() -> Error {
    Error::Mismatch("this system's filters are only modelled, so none can be read or built".into())
}

/// The arguments that make a byte-compatible filter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Recipe {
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
    pub(super) recipe: Option<Recipe>,
}

impl Setting {
    pub(super) fn new(text: String, bits: u64, fpr: f64) -> Self {
        Self { text, modelled: Some((bits, fpr)), is_bound: false, recipe: None }
    }

    /// The bits that the model gives it, or the most that there can be if it gives none.
    pub fn bits(&self) -> u64 {
        self.modelled.map_or(u64::MAX, |(bits, _)| bits)
    }

    pub(super) fn meets(&self, want: Want) -> bool {
        self.modelled.is_some_and(|(_, fpr)| fpr <= want.fpr)
    }

    /// Whether there is a byte-compatible filter to build.
    pub fn can_build(&self) -> bool {
        self.recipe.is_some()
    }

    /// The filter that the system starts with. [`finished`](Self::finished) follows its inserts.
    pub fn empty(&self, extras: &Extras) -> Result<Box<dyn Foreign>> {
        let rename =
            |name: &mut Vec<u8>| extras.redis_key.iter().for_each(|key| name.clone_from(key));
        Ok(match self.recipe.ok_or_else(only_modelled)? {
            Recipe::Guava { keys, fpr } => Box::new(Guava::create(keys, fpr)?),
            Recipe::Spark { v1, keys, fpr } => {
                let version =
                    if v1 { Version::V1 } else { Version::V2 { seed: extras.spark_seed } };
                Box::new(Spark::create(version, keys, fpr)?)
            }
            Recipe::Parquet { bytes, header, .. } => Box::new(Parquet::with_bytes(bytes, header)?),
            Recipe::RedisBloom { fpr, capacity, expansion } => {
                let mut filter = RedisBloom::reserve(fpr, capacity, expansion)?;
                rename(&mut filter.name);
                Box::new(filter)
            }
            Recipe::RedisCuckoo { capacity, bucket_size, iterations } => {
                let mut filter = RedisCuckoo::reserve(capacity, bucket_size, iterations, 1)?;
                rename(&mut filter.name);
                Box::new(filter)
            }
            Recipe::Bip158 => Box::new(Bip158::build(extras.siphash_key()?, [])),
        })
    }

    /// What the system would write, once the keys are in.
    pub fn finished(&self, filter: Box<dyn Foreign>) -> Result<Box<dyn Foreign>> {
        match (self.recipe, (&*filter as &dyn Any).downcast_ref::<Parquet>()) {
            (Some(Recipe::Parquet { fold_to: Some(fpp), .. }), Some(parquet)) => {
                Ok(Box::new(parquet.clone().fold(fpp)?))
            }
            _ => Ok(filter),
        }
    }

    /// The filter that the system would hold after these keys, in this order.
    pub fn build(
        &self,
        keys: &mut dyn Iterator<Item = &[u8]>,
        extras: &Extras,
    ) -> Result<Box<dyn Foreign>> {
        self.build_from(&self.digester(extras)?.members(keys), extras)
    }

    /// The hash function of its filter.
    pub fn digester(&self, extras: &Extras) -> Result<Digester> {
        Ok(match self.recipe.ok_or_else(only_modelled)? {
            Recipe::Guava { .. } => Digester::Guava,
            Recipe::Spark { v1, .. } => {
                Digester::Spark { seed: if v1 { 0 } else { extras.spark_seed } }
            }
            Recipe::Parquet { .. } => Digester::Parquet,
            Recipe::RedisBloom { .. } => Digester::RedisBloom,
            Recipe::RedisCuckoo { .. } => Digester::RedisCuckoo,
            Recipe::Bip158 => Digester::Bip158 { key: extras.siphash_key()? },
        })
    }

    /// [`build`](Self::build), from the digests of its [members](Digester::members).
    pub fn build_from(&self, digests: &[Digest], extras: &Extras) -> Result<Box<dyn Foreign>> {
        if self.recipe == Some(Recipe::Bip158) {
            return Ok(Box::new(Bip158::of_digests(extras.siphash_key()?, digests)));
        }
        let mut filter = self.empty(extras)?;
        filter.store_all(digests)?;
        self.finished(filter)
    }
}
