//! From what is asked for to a run-time filter, and the promise that it carries.

use super::{Erased, Gathered, RuntimeFilter};
use crate::catalog::{self, AnyDesign, Choice, Target};
use crate::{Ability, Error, KeyHasher, KeyKind, KeyType, Keyed, Label, Promise, Result};

/// Everything about a [`RuntimeFilter`] but its keys and its size.
#[derive(Clone)]
pub struct Recipe {
    /// The variant, with any parameters that are fixed.
    pub choice: Choice,
    /// The rate or the memory to size for.
    pub target: Target,
    /// The hash and seed.
    pub hasher: KeyHasher,
    /// The type of the keys, where their kind does not say.
    pub key_type: Option<KeyType>,
}

impl Recipe {
    /// A recipe for one of the catalog's variants, or for a design of it, with the default hash.
    pub fn new(design: &str, target: Target) -> Result<Self> {
        let choice = Choice::among(catalog::entries(), design.parse()?)?;
        Ok(Self { choice, target, hasher: KeyHasher::default(), key_type: None })
    }

    /// An empty filter with room for `capacity` keys.
    pub fn empty<K: KeyKind>(&self, capacity: u64) -> Result<RuntimeFilter<K>> {
        let (entry, ability) = (&self.choice.entry, Ability::Insert);
        if !entry.abilities().has(ability) {
            return Err(Error::Unable { variant: entry.name(), ability });
        }
        let design = self.choice.design(capacity, self.target)?;
        let label = self.label::<K>(&*design, capacity)?;
        Keyed::from_empty(Erased::new(design.build(&[])?)?, label).map(RuntimeFilter)
    }

    /// Somewhere to collect the keys for [`build`](Self::build). It keeps every copy of a key if the
    /// variant removes or counts, and their order too if it forgets.
    pub fn gather(&self) -> Gathered {
        if self.choice.entry.abilities().has(Ability::Expire) {
            return Gathered::in_order(self.hasher);
        }
        Gathered::new(self.hasher, self.choice.entry.keeps_copies())
    }

    /// The capacity that these keys need. A table whose size is fixed takes their copies as it can.
    pub fn capacity_for(&self, keys: &mut Gathered) -> u64 {
        let most_copies = if self.choice.is_size_fixed() { 1 } else { u64::MAX };
        let further =
            keys.counts().iter().map(|it| self.choice.entry.room_for(it.1.min(most_copies)) - 1);
        let room = further.sum::<u64>() + keys.distinct();
        keys.inserts_in_order().unwrap_or(room)
    }

    /// A filter of these keys, with no room for more.
    pub fn build<K: KeyKind>(&self, keys: Gathered) -> Result<RuntimeFilter<K>> {
        self.par_build(keys, 1)
    }

    /// [`build`](Self::build) on up to so many threads. The filter is the same.
    pub fn par_build<K: KeyKind>(
        &self,
        mut keys: Gathered,
        threads: usize,
    ) -> Result<RuntimeFilter<K>> {
        let capacity = self.capacity_for(&mut keys);
        let design = self.choice.design(capacity, self.target)?;
        let filter = keys.build(&*design, threads);
        let label = self.label::<K>(&*design, capacity)?;
        Keyed::from_parts(Erased::new(filter?)?, label).map(RuntimeFilter)
    }

    /// A filter that was sized for a rate promises it. One whose size was given promises nothing.
    fn label<K: KeyKind>(&self, design: &dyn AnyDesign, capacity: u64) -> Result<Label> {
        let (capacity, usual) = (design.window().unwrap_or(capacity.max(1)), Target::DEFAULT_FPR);
        let request = Target::Unstated.request(capacity)?;
        let meets_usual = design.predict(capacity).is_none_or(|it| request.accepts_fpr(it.fpr));
        let fpr = match self.target {
            Target::Fpr(fpr) => Some(fpr),
            Target::BitsPerKey(_) => None,
            Target::Unstated => {
                let sized_for = (meets_usual && !self.choice.is_size_fixed()).then_some(usual);
                design.spec().rate("fpr")?.or(sized_for)
            }
        };
        let promise = fpr.map(|fpr| Promise { capacity, fpr });
        Ok(Label::new(self.hasher, self.key_type.unwrap_or(K::TYPE), promise))
    }
}
