//! The run-time filter, for keys whose type is known only at run time too.

use std::any::Any;
use std::io::{self, Write};

use super::{RuntimeFilter, one_at_a_time};
use crate::{
    Abilities, Ability, Batched, Error, Filter, KeyHasher, KeyList, KeyType, Refused, Result,
    Summary, Written,
};

impl RuntimeFilter<Written> {
    /// Fails unless keys of this type can be asked of it.
    pub fn ensure_takes(&self, asked: KeyType) -> Result<()> {
        let held = self.label().key_type;
        if held.same_kind(asked) { Ok(()) } else { Err(Error::WrongKeyType { held, asked }) }
    }

    fn feed<'a>(&self, keys: &'a KeyList) -> impl Fn(usize, &mut [u64]) + use<'a> {
        keys.feed(self.label().hasher)
    }

    /// [`insert_list`](Batched::insert_list), saying of each key that went in whether it was new.
    ///
    /// # Panics
    /// If there is not one answer for each key.
    pub fn insert_list_into(&mut self, keys: &KeyList, new: &mut [bool]) -> Result<(), Refused> {
        assert_eq!(keys.len(), new.len(), "one answer for each key");
        self.insert_fed_into(keys.key_type(), &self.feed(keys), new)
    }
}

fn ours(other: &dyn Batched) -> Result<&RuntimeFilter<Written>> {
    let refusal = || Error::Mismatch("only one of the filters is another system's".into());
    (other as &dyn Any).downcast_ref().ok_or_else(refusal)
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
        self.contains_fed_as(keys.key_type(), &self.feed(keys), &mut answers).map(|()| answers)
    }

    fn count_list(&self, keys: &KeyList) -> Result<Vec<u64>> {
        let mut counts = vec![0; keys.len()];
        self.count_fed_as(keys.key_type(), &self.feed(keys), &mut counts).map(|()| counts)
    }

    fn insert_list(&mut self, keys: &KeyList) -> Result<(), Refused> {
        self.add_fed(keys.key_type(), keys.len(), &self.feed(keys), keys.weights())
    }

    fn remove_list(&mut self, keys: &KeyList) -> Result<Vec<bool>> {
        let (mut hashes, mut found) = (vec![0; keys.len()], vec![false; keys.len()]);
        self.ensure_takes(keys.key_type())?;
        self.feed(keys)(0, &mut hashes);
        let filter = self.able(Ability::Remove)?;
        if !keys.weights().is_empty() {
            return Err(one_at_a_time());
        }
        for (hashes, found) in hashes.chunks(256).zip(found.chunks_mut(256)) {
            // A batch of queries brings their memory in together.
            filter.contains_hashes(hashes, found);
            found
                .iter_mut()
                .zip(hashes)
                .for_each(|(found, &hash)| *found = filter.remove_hashed(hash));
        }
        Ok(found)
    }

    fn merge_with(&mut self, other: &dyn Batched) -> Result<()> {
        self.merge(ours(other)?)
    }

    fn intersect_with(&mut self, other: &dyn Batched) -> Result<()> {
        self.intersect(ours(other)?)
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
