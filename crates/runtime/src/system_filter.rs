//! Another system's filter behind the interface that ours have at run time.

use std::io::{self, Write};
use std::sync::Mutex;

use bloomlab_core::{Abilities, Ability, Error, KeyHasher, KeyList, KeyType, Refused, Result};
use bloomlab_interop::systems::{Extras, Setting, System};
use bloomlab_interop::{Evidence, Foreign};

use crate::batched::{Batched, Summary, like};
use crate::system_recipe::{Digested, SystemHasher};

/// A filter of another system, as a [`SystemRecipe`](crate::SystemRecipe) makes or reads it.
///
/// Its file records neither a rate nor a type of key. So it takes the type of the first key that goes in,
/// and once it has changed, it is not written unless it keeps the recipe's rate.
pub struct SystemFilter {
    pub(crate) system: System,
    pub(crate) extras: Extras,
    pub(crate) filter: Box<dyn Foreign>,
    /// The rate to keep, unless it was sized as its system would, whatever that gives.
    pub(crate) fpr: Option<f64>,
    /// The type of its keys, if that is known.
    pub key_type: Option<KeyType>,
    /// What it was made with, if it is still being filled.
    pub(crate) setting: Option<Setting>,
    pub(crate) is_changed: bool,
    pub(crate) evidence: Mutex<Evidence>,
}

impl SystemFilter {
    /// The filter as its system would write it, now that the keys are in. It fails if that misses the rate.
    pub fn finished(mut self) -> Result<Self> {
        if let Some(setting) = self.setting.take() {
            self.filter = setting.finished(self.filter)?;
        }
        self.ensure_rate()?;
        Ok(Self { is_changed: false, ..self })
    }

    fn ensure_rate(&self) -> Result<()> {
        match self.fpr.filter(|_| self.is_changed).map(|fpr| self.filter.ensure_rate(fpr)) {
            Some(Err(Error::Unreachable(cause))) => Err(Error::Full(cause)),
            outcome => outcome.unwrap_or(Ok(())),
        }
    }

    /// What [`insert_digested`](Self::insert_digested) needs done to keys.
    pub fn digester(&self) -> SystemHasher {
        SystemHasher { system: self.system, digester: self.filter.digester() }
    }

    /// Adds keys in order, up to the first refusal.
    pub fn insert_digested(&mut self, keys: &Digested) -> Result<(), Refused> {
        if !keys.digests.is_empty() {
            (self.key_type, self.is_changed) = (self.type_with(Some(keys.key_type))?, true);
        }
        self.filter.store_all(&keys.digests)
    }

    /// The first half of [`contains_list`](Batched::contains_list), which batches may have in any order.
    pub fn unweighed_answers(&self, keys: &KeyList) -> Result<Vec<bool>> {
        Ok(self.filter.contains_all(&*self.system.spelled(keys)?))
    }

    /// The second half, which fails once the keys prove to be in the filter under another type.
    pub fn weigh(&self, keys: &KeyList, answers: &[bool]) -> Result<()> {
        self.evidence.lock().expect("weighing does not panic").weigh(&*self.filter, keys, answers)
    }

    /// See [`System::mend`].
    pub fn mend(&self, fpr: f64) -> Option<Result<Setting>> {
        System::mend(&*self.filter, fpr)
    }

    /// A copy, by way of its bytes.
    pub fn copied(&self) -> Result<Self> {
        Ok(Self {
            extras: self.extras.clone(),
            filter: self.system.read(&self.filter.to_bytes(), &self.extras)?,
            setting: self.setting.clone(),
            evidence: Mutex::default(),
            ..*self
        })
    }

    /// Saves it. Only a filter of its system, or an empty file, is replaced.
    #[cfg(feature = "files")]
    pub fn save(&self, path: &std::path::Path) -> io::Result<()> {
        self.ensure_rate()?;
        if let Ok(old) = std::fs::File::open(path) {
            self.system.ensure_replaceable(&old)?;
        }
        bloomlab_core::file::replace(path, |out| self.filter.write_to(out))
    }

    /// The type that it has once keys of this type are in it.
    fn type_with(&self, asked: Option<KeyType>) -> Result<Option<KeyType>> {
        match (self.key_type, asked) {
            (Some(held), Some(asked)) if !held.same_kind(asked) => {
                Err(Error::WrongKeyType { held, asked })
            }
            (held, asked) => Ok(held.or(asked)),
        }
    }

    fn unable<T>(&self, ability: Ability) -> Result<T> {
        Err(Error::Unable { variant: self.system.name(), ability })
    }
}

impl Batched for SystemFilter {
    fn abilities(&self) -> Abilities {
        let here = |&ability: &Ability| matches!(ability, Ability::Insert | Ability::Merge);
        self.system.abilities().iter().filter(here).collect()
    }

    fn hasher(&self) -> Option<KeyHasher> {
        None
    }

    fn contains_list(&self, keys: &KeyList) -> Result<Vec<bool>> {
        let answers = self.unweighed_answers(keys)?;
        self.weigh(keys, &answers).map(|()| answers)
    }

    fn count_list(&self, _keys: &KeyList) -> Result<Vec<u64>> {
        self.unable(Ability::Count)
    }

    fn insert_list(&mut self, keys: &KeyList) -> Result<(), Refused> {
        if !keys.weights().is_empty() {
            return Ok(self.unable(Ability::Count)?);
        }
        self.insert_digested(&self.digester().digest(keys)?)
    }

    fn remove_list(&mut self, _keys: &KeyList) -> Result<Vec<bool>> {
        self.unable(Ability::Remove)
    }

    fn merge_with(&mut self, other: &dyn Batched) -> Result<()> {
        let other: &Self = like(other)?;
        let key_type = self.type_with(other.key_type)?;
        self.filter.merge(&*other.filter, self.fpr.unwrap_or(1.0))?;
        self.key_type = key_type;
        Ok(())
    }

    fn intersect_with(&mut self, _other: &dyn Batched) -> Result<()> {
        self.unable(Ability::Intersect)
    }

    fn summary(&self) -> Summary {
        Summary {
            design: self.filter.describe(),
            bits: self.filter.bits(),
            estimated_keys: self.filter.estimated_keys(),
            implied_fpr: self.filter.implied_fpr(),
        }
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        self.ensure_rate()?;
        self.filter.write_to(out)
    }
}
