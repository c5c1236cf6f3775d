//! Another system's filter behind the interface that ours have at run time.

use std::any::Any;
use std::collections::HashSet;
use std::io::{self, Write};
use std::sync::Mutex;

use bloomlab_core::{
    Abilities, Ability, Batched, Error, KeyHasher, KeyList, Refused, Result, Summary,
};

use crate::Foreign;
use crate::spelling::Evidence;
use crate::systems::{Extras, Setting, System, Want};

/// A filter of some system, with the rate that a merge must keep. Its file records no such promise.
pub struct SystemFilter {
    system: System,
    filter: Box<dyn Foreign>,
    fpr: f64,
    evidence: Mutex<Evidence>,
}

impl SystemFilter {
    /// Joins a filter to its system and to a rate.
    pub fn new(system: System, filter: Box<dyn Foreign>, fpr: f64) -> Self {
        Self { system, filter, fpr, evidence: Mutex::default() }
    }

    /// An empty filter of the setting that gives this rate with so many keys.
    pub fn with_fpr(system: System, capacity: u64, fpr: f64, extras: &Extras) -> Result<Self> {
        if !system.abilities().has(Ability::Insert) {
            return Err(Error::Unable { variant: system.name(), ability: Ability::Insert });
        }
        Ok(Self::new(system, advised(system, capacity, fpr)?.empty(extras)?, fpr))
    }

    /// The filter of that setting for these keys, which keep their order.
    pub fn from_lists(
        system: System,
        lists: &[KeyList],
        fpr: f64,
        extras: &Extras,
    ) -> Result<Self> {
        let spelled = lists.iter().map(|list| system.spelled(list)).collect::<Result<Vec<_>>>()?;
        let (mut seen, all) = (HashSet::new(), spelled.iter().flat_map(|list| list.iter()));
        let keys = Vec::from_iter(all.filter(|&key| system.keeps_copies() || seen.insert(key)));
        let filter =
            advised(system, keys.len() as u64, fpr)?.build(&mut keys.into_iter(), extras)?;
        filter.ensure_rate(fpr).map(|()| Self::new(system, filter, fpr))
    }

    /// Fails if its contents clearly miss its rate.
    pub fn ensure_rate(&self) -> Result<()> {
        self.filter.ensure_rate(self.fpr).map_err(|error| match error {
            Error::Unreachable(cause) => Error::Full(cause),
            other => other,
        })
    }

    /// A copy, by way of its bytes.
    pub fn copied(&self, extras: &Extras) -> Result<Self> {
        Ok(Self::new(self.system, self.system.read(&self.filter.to_bytes(), extras)?, self.fpr))
    }

    /// The filter itself.
    pub fn into_inner(self) -> Box<dyn Foreign> {
        self.filter
    }

    fn unable<T>(&self, ability: Ability) -> Result<T> {
        Err(Error::Unable { variant: self.system.name(), ability })
    }
}

fn advised(system: System, keys: u64, fpr: f64) -> Result<Setting> {
    system.advise(Want { keys, fpr, abilities: Abilities::NONE })?.advised
}

impl Batched for SystemFilter {
    fn abilities(&self) -> Abilities {
        let here = |&ability: &Ability| matches!(ability, Ability::Insert | Ability::Merge);
        self.system.abilities().iter().filter(here).collect()
    }

    fn hasher(&self) -> Option<KeyHasher> {
        None
    }

    /// It fails once the keys prove to be in the filter under another type.
    fn contains_list(&self, keys: &KeyList) -> Result<Vec<bool>> {
        let answers = self.filter.contains_all(&*self.system.spelled(keys)?);
        self.evidence.lock().expect("weighing does not panic").weigh(
            &*self.filter,
            keys,
            &answers,
        )?;
        Ok(answers)
    }

    fn count_list(&self, _keys: &KeyList) -> Result<Vec<u64>> {
        self.unable(Ability::Count)
    }

    fn insert_list(&mut self, keys: &KeyList) -> Result<(), Refused> {
        if !keys.weights().is_empty() {
            return Ok(self.unable(Ability::Count)?);
        }
        self.filter.insert_all(&*self.system.spelled(keys)?)
    }

    fn remove_list(&mut self, _keys: &KeyList) -> Result<Vec<bool>> {
        self.unable(Ability::Remove)
    }

    fn merge_with(&mut self, other: &dyn Batched) -> Result<()> {
        let refusal = || Error::Mismatch("only one of the filters is another system's".into());
        let other: &Self = (other as &dyn Any).downcast_ref().ok_or_else(refusal)?;
        self.filter.merge(&*other.filter, self.fpr)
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
        self.filter.write_to(out)
    }
}
