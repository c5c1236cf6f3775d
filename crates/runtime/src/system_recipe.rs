//! From what is asked for to another system's filter.

use std::io::Read;

use bloomlab_core::{Abilities, Ability, Design, Error, Filter, Insert, KeyList, KeyType, Result};
use bloomlab_interop::systems::{Extras, Setting, System, Want};
use bloomlab_interop::{Digest, Digester, Foreign};

use crate::hashes::{Hashes, HashesDesign};
use crate::system_filter::SystemFilter;
use crate::value::Value;

const LEAST_REPEATS: usize = 1 << 16;

/// Everything about a [`SystemFilter`] but its keys and its size.
#[derive(Clone, Debug)]
pub struct SystemRecipe {
    /// Whose format it is in.
    pub system: System,
    /// The rate to size it for, and to keep.
    pub fpr: f64,
    /// What the format leaves out.
    pub extras: Extras,
    /// Whether to size it as the system would, even if it then misses the rate.
    pub has_own_sizing: bool,
}

impl SystemRecipe {
    /// The setting for so many keys.
    pub fn setting(&self, keys: u64) -> Result<Setting> {
        let advice =
            self.system.advise(Want { keys, fpr: self.fpr, abilities: Abilities::NONE })?;
        if self.has_own_sizing { advice.obvious } else { advice.advised }
    }

    /// An empty filter with room for `capacity` keys.
    pub fn empty(&self, capacity: u64) -> Result<SystemFilter> {
        if !self.system.abilities().has(Ability::Insert) {
            return Err(Error::Unable { variant: self.system.name(), ability: Ability::Insert });
        }
        let setting = self.setting(capacity)?;
        Ok(self.holding(setting.empty(&self.extras)?, Some(setting)))
    }

    /// Somewhere to collect the keys for [`build`](Self::build).
    pub fn gather(&self) -> Result<SystemKeys> {
        // The hash is the same at any size and rate, and every system can meet this one.
        let digester = Self { fpr: 0.5, has_own_sizing: true, ..self.clone() }
            .setting(1_000)?
            .digester(&self.extras)?;
        Ok(SystemKeys {
            hasher: SystemHasher { system: self.system, digester },
            key_type: None,
            first_words: HashesDesign.build(&[])?,
            firsts: Vec::new(),
            repeats: Vec::new(),
        })
    }

    /// A filter of these keys, with no room for more.
    pub fn build(&self, keys: SystemKeys) -> Result<SystemFilter> {
        let (setting, key_type) = (self.setting(keys.count())?, keys.key_type);
        let filter = setting.build_from(&keys.into_digests(), &self.extras)?;
        SystemFilter { key_type, is_changed: true, ..self.holding(filter, None) }.finished()
    }

    /// The filter in the next `length` bytes.
    pub fn read(&self, source: impl Read, length: u64) -> Result<SystemFilter> {
        Ok(self.holding(self.system.read_from(source, length, &self.extras)?, None))
    }

    fn holding(&self, filter: Box<dyn Foreign>, setting: Option<Setting>) -> SystemFilter {
        SystemFilter {
            system: self.system,
            extras: self.extras.clone(),
            filter,
            fpr: (!self.has_own_sizing).then_some(self.fpr),
            key_type: None,
            setting,
            is_changed: false,
            evidence: Default::default(),
        }
    }

    /// The type of key that a value is to another system. There is none for a value that each hashes in a
    /// way of its own, such as a date.
    pub fn key_type_of(value: Value) -> Option<KeyType> {
        match value {
            Value::Boolean(_) | Value::Date(_) | Value::Timestamp(_) | Value::Decimal { .. } => {
                None
            }
            _ => Some(value.key_type()),
        }
    }
}

/// From keys to a system's digests of them, on any thread.
#[derive(Clone, Copy, Debug)]
pub struct SystemHasher {
    pub(crate) system: System,
    pub(crate) digester: Digester,
}

/// The digests of a batch of keys that are to go in.
pub struct Digested {
    pub(crate) key_type: KeyType,
    pub(crate) digests: Vec<Digest>,
}

impl SystemHasher {
    /// Fails if the system has no keys of their type.
    pub fn digest(self, keys: &KeyList) -> Result<Digested> {
        let digests = self.digester.members(self.system.spelled(keys)?.iter());
        Ok(Digested { key_type: keys.key_type(), digests })
    }
}

/// Keys as a system hashes them, and in their order, on which a Redis filter's bytes depend.
pub struct SystemKeys {
    /// What [`add`](Self::add) needs done to keys.
    pub hasher: SystemHasher,
    key_type: Option<KeyType>,
    first_words: Hashes,
    firsts: Vec<Digest>,
    /// Those whose first word came before. They are kept in case the second did not.
    repeats: Vec<Digest>,
}

impl SystemKeys {
    /// Takes more keys. Repeats are dropped, unless the system stores each copy.
    pub fn add(&mut self, Digested { key_type, digests }: Digested) -> Result<()> {
        self.key_type = self.key_type.or((!digests.is_empty()).then_some(key_type));
        let mut new = vec![true; digests.len()];
        if !self.hasher.system.keeps_copies() {
            self.first_words
                .insert_new_hashes(&Vec::from_iter(digests.iter().map(|it| it[0])), &mut new)?;
        }
        let those =
            |wanted| digests.iter().zip(&new).filter(move |it| *it.1 == wanted).map(|it| *it.0);
        self.firsts.extend(those(true));
        self.repeats.extend(those(false).filter(|digest| digest[1] != 0));
        if self.repeats.len() > 2 * self.firsts.len() + LEAST_REPEATS {
            self.repeats.sort_unstable();
            self.repeats.dedup();
        }
        Ok(())
    }

    /// The keys so far.
    pub fn count(&self) -> u64 {
        self.firsts.len() as u64
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> u64 {
        self.first_words.bits() / 8
            + (size_of_val(&self.firsts[..]) + size_of_val(&self.repeats[..])) as u64
    }

    fn into_digests(self) -> Vec<Digest> {
        let Self { first_words, mut firsts, repeats, .. } = self;
        drop(first_words);
        firsts.extend(repeats);
        firsts
    }
}
