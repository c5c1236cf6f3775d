//! From what is asked for to another system's filter.

use std::io::Read;

use bloomlab_core::{Abilities, Ability, Error, KeyList, KeyType, Result};
use bloomlab_interop::Foreign;
use bloomlab_interop::systems::{Extras, Setting, System, Want};

use crate::key_set::KeySet;
use crate::system_filter::SystemFilter;
use crate::value::Value;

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
    pub fn gather(&self) -> SystemKeys {
        let (distinct, copies) = (KeySet::new(KeyType::Bytes), KeyList::new(KeyType::Bytes));
        SystemKeys { system: self.system, key_type: None, distinct, copies }
    }

    /// A filter of these keys, with no room for more.
    pub fn build(&self, keys: &SystemKeys) -> Result<SystemFilter> {
        let setting = self.setting(keys.list().len() as u64)?;
        let filter = setting.build(&mut keys.list().iter(), &self.extras)?;
        let key_type = keys.key_type;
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

/// Keys as a system hashes them, and in their order, on which a Redis filter's bytes depend.
pub struct SystemKeys {
    system: System,
    key_type: Option<KeyType>,
    distinct: KeySet,
    copies: KeyList,
}

impl SystemKeys {
    /// Takes more keys. Repeats are dropped, unless the system stores each copy.
    pub fn add(&mut self, keys: &KeyList) -> Result<()> {
        for key in self.system.spelled(keys)?.iter() {
            self.key_type.get_or_insert(keys.key_type());
            if self.system.keeps_copies() {
                self.copies.push(key);
            } else {
                self.distinct.insert(key)?;
            }
        }
        Ok(())
    }

    /// The keys so far.
    pub fn list(&self) -> &KeyList {
        if self.system.keeps_copies() { &self.copies } else { &self.distinct.keys }
    }
}
