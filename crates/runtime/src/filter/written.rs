//! The run-time filter, for keys whose type is known only at run time too.

use std::io::{self, Write};

use bloomlab_core::batch::{self, CHUNK};
use bloomlab_core::{Abilities, Ability, Error, KeyHasher, KeyList, KeyType, Refused, Result};

use super::RuntimeFilter;
use super::changing::one_at_a_time;
use crate::batched::{Batched, Summary, like};
use crate::keys::{Keys, Written};
use crate::value::Value;

impl RuntimeFilter<Written> {
    /// The type of its keys. One whose [`Recipe`](crate::Recipe) gave none has none until its first key.
    #[inline(always)]
    pub fn key_type(&self) -> Option<KeyType> {
        self.is_typed.then_some(self.label().key_type)
    }

    /// The same filter, ready to take the type of its first key if it holds none.
    #[must_use]
    pub fn untyped(self) -> Self {
        Self { is_typed: self.estimated_keys() > 0.0, ..self }
    }

    /// The hash of the key that has these fields, or `None` if one is null.
    #[inline(always)]
    pub fn hash_of(&self, fields: &[Value]) -> Result<Option<u64>> {
        if fields.iter().any(|field| field.is_null()) {
            return Ok(None);
        }
        let key_type = Value::read_as(fields, self.key_type())?;
        Ok(Value::hash_key(fields, key_type, &self.label().hasher)?)
    }

    /// [`insert`](Self::insert), for the key that has these fields. Null is no key, and is never new.
    pub fn insert_value(&mut self, fields: &[Value]) -> Result<bool> {
        self.require(Ability::Insert)?;
        let Some(hash) = self.hash_of(fields)? else { return Ok(false) };
        if !self.is_typed {
            self.settle(Value::read_as(fields, None)?);
        }
        self.insert_hash(hash)
    }

    fn settle(&mut self, key_type: KeyType) {
        self.ledger.set_key_type(key_type);
        self.is_typed = true;
    }

    /// Fails if it would deny these keys for their type.
    pub(crate) fn ensure_takes(&self, keys: Keys) -> Result<()> {
        match (self.key_type(), keys.key_type()) {
            (Some(held), asked) if !held.same_kind(asked) && !keys.is_empty() => {
                Err(Error::WrongKeyType { held, asked })
            }
            _ => Ok(()),
        }
    }

    /// Checks keys that are about to go in, which may be its first.
    fn admit(&mut self, keys: Keys) -> Result<()> {
        self.require(Ability::Insert)?;
        if !self.is_typed && !keys.is_empty() {
            self.settle(keys.key_type());
        }
        self.ensure_takes(keys)
    }

    /// Whether each key may be present, into a slice of the same length.
    pub fn contains_keys(&self, keys: Keys, answers: &mut [bool]) -> Result<()> {
        assert_eq!(keys.len(), answers.len(), "one answer for each key");
        self.ensure_takes(keys)?;
        keys.fed(self.label().hasher, |feed| self.filter.contains_fed(feed, answers));
        Ok(())
    }

    /// How often each key was added, into a slice of the same length.
    pub fn count_keys(&self, keys: Keys, counts: &mut [u64]) -> Result<()> {
        assert_eq!(keys.len(), counts.len(), "one count for each key");
        self.ensure_takes(keys)?;
        keys.fed(self.label().hasher, |feed| self.count_fed(feed, counts))
    }

    /// Adds the keys in order, and says in `new`, if it is given, which of those that went in were new.
    pub fn insert_keys(&mut self, keys: Keys, new: Option<&mut [bool]>) -> Result<(), Refused> {
        self.admit(keys)?;
        keys.fed(self.label().hasher, |feed| self.insert_fed(keys.len(), feed, new))
    }

    /// Adds each key as many times as its weight, or once if there are no weights. A set takes a key of
    /// any weight above zero once.
    pub fn add_keys(&mut self, keys: Keys, weights: &[u64]) -> Result<(), Refused> {
        if weights.is_empty() {
            return self.insert_keys(keys, None);
        }
        assert_eq!(keys.len(), weights.len(), "one weight for each key");
        self.ensure_weighable()?;
        self.admit(keys)?;
        let (hasher, mut weights, mut outcome) = (self.label().hasher, weights.iter(), Ok(()));
        let add_chunk = |hashes: &[u64]| {
            for (accepted, (&hash, &weight)) in hashes.iter().zip(&mut weights).enumerate() {
                match self.add_hash(hash, weight) {
                    Ok(_) => {}
                    Err(cause @ Error::Overfull(_)) => {
                        outcome = Err(Refused { accepted: keys.len(), cause });
                    }
                    Err(cause) => return Err(Refused { accepted, cause }),
                }
            }
            Ok(())
        };
        keys.fed(hasher, |feed| batch::try_chunks(keys.len(), feed, add_chunk))?;
        outcome
    }

    /// Removes one copy of each key, and returns how many were found.
    pub fn remove_keys(&mut self, keys: Keys) -> Result<usize> {
        self.ensure_takes(keys)?;
        let hasher = self.label().hasher;
        let (ledger, filter) = self.remover()?;
        Ok(keys.fed(hasher, |feed| ledger.remove_all(filter, keys.len(), feed)))
    }
}

impl Batched for RuntimeFilter<Written> {
    fn abilities(&self) -> Abilities {
        RuntimeFilter::abilities(self)
    }

    fn hasher(&self) -> Option<KeyHasher> {
        Some(self.label().hasher)
    }

    fn contains_list(&self, keys: &KeyList) -> Result<Vec<bool>> {
        let mut answers = vec![false; keys.len()];
        self.contains_keys(Keys::List(keys), &mut answers).map(|()| answers)
    }

    fn count_list(&self, keys: &KeyList) -> Result<Vec<u64>> {
        let mut counts = vec![0; keys.len()];
        self.count_keys(Keys::List(keys), &mut counts).map(|()| counts)
    }

    fn insert_list(&mut self, keys: &KeyList) -> Result<(), Refused> {
        self.add_keys(Keys::List(keys), keys.weights())
    }

    fn remove_list(&mut self, keys: &KeyList) -> Result<Vec<bool>> {
        self.ensure_takes(Keys::List(keys))?;
        let (feed, mut found) = (keys.feed(self.label().hasher), Vec::with_capacity(keys.len()));
        let (ledger, filter) = self.remover()?;
        if !keys.weights().is_empty() {
            return Err(one_at_a_time());
        }
        batch::chunks(keys.len(), &feed, |hashes| {
            // A batch of queries brings their memory in together.
            filter.contains_hashes(hashes, &mut [false; CHUNK][..hashes.len()]);
            found.extend(hashes.iter().map(|&hash| ledger.remove(filter, hash)));
        });
        Ok(found)
    }

    fn merge_with(&mut self, other: &dyn Batched) -> Result<()> {
        self.merge(like(other)?)
    }

    fn intersect_with(&mut self, other: &dyn Batched) -> Result<()> {
        self.intersect(like(other)?)
    }

    fn summary(&self) -> Summary {
        Summary {
            design: self.design().to_string(),
            bits: self.bits(),
            estimated_keys: self.estimated_keys(),
            implied_fpr: self.implied_fpr(),
        }
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        self.write_to(out)
    }
}
