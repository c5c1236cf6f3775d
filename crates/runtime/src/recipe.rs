//! From what is asked for to a run-time filter, and the promise that it carries.

use std::time::Duration;

use bloomlab_core::batch::CHUNK;
use bloomlab_core::{
    Ability, Design, Error, Key, KeyHasher, KeyKind, KeyType, Label, Ledger, Promise, Result, Spec,
};
use bloomlab_ribbon::{ExactDesign, Exactly, Members, Sieve};
use bloomlab_window::WindowDesign;

use crate::catalog::{self, AnyDesign, Choice, Target};
use crate::filter::RuntimeFilter;
use crate::gathered::Gathered;
use crate::keys::{Keys, Written};

impl<K: KeyKind> RuntimeFilter<K> {
    /// An empty filter of a variant, or of a design with some parameters fixed. It has room for
    /// `capacity` keys, and keeps a rate of `fpr` or returns an error. [`Recipe`] has more choices.
    ///
    /// A variant that takes no inserts is built by [`from_keys`](Self::from_keys).
    pub fn with_fpr(design: &str, capacity: u64, fpr: f64) -> Result<Self> {
        Recipe::new(design, Target::Fpr(fpr))?.empty(capacity)
    }

    /// A filter of these keys at a rate of `fpr` or better, with no room for more.
    pub fn from_keys(
        design: &str,
        keys: impl IntoIterator<Item: Key<Kind = K>>,
        fpr: f64,
    ) -> Result<Self> {
        let recipe = Recipe::new(design, Target::Fpr(fpr))?;
        let mut gathered = recipe.gather();
        let mut hashes = keys.into_iter().map(|key| recipe.hasher.hash(key)).peekable();
        while hashes.peek().is_some() {
            let chunk = Vec::from_iter(hashes.by_ref().take(CHUNK));
            gathered.add_keys(Keys::Hashes(K::TYPE, &chunk), &[])?;
        }
        recipe.build(gathered)
    }
}

/// What is known of the two lists of an exact filter.
#[derive(Clone, Copy, Debug)]
pub struct Exclusion {
    /// Whether every key that will be asked about is in one of them, so that no rate is needed.
    pub is_closed: bool,
    /// Whether they can be read a second time, as a pipe cannot.
    pub can_read_again: bool,
}

/// Everything about a [`RuntimeFilter`] but its keys and its size.
#[derive(Clone)]
pub struct Recipe {
    /// The variant, with any parameters that are fixed.
    pub choice: Choice,
    /// The rate or the memory to size for.
    pub target: Target,
    /// The hash and seed.
    pub hasher: KeyHasher,
    /// The type of the keys, where their kind does not say. With none, an empty filter of [`Written`]
    /// keys takes the type of its first.
    pub key_type: Option<KeyType>,
}

impl Recipe {
    /// A recipe for one of the catalog's variants, or for a design of it, with the default hash.
    pub fn new(design: &str, target: Target) -> Result<Self> {
        let choice = Choice::among(catalog::entries(), design.parse()?)?;
        Ok(Self { choice, target, hasher: KeyHasher::default(), key_type: None })
    }

    /// A recipe for a window that holds each key for so long. Its capacity is the most keys in any one span.
    pub fn lasting(span: Duration, target: Target) -> Result<Self> {
        let target =
            if target == Target::Unstated { Target::Fpr(Target::DEFAULT_FPR) } else { target };
        Self::new(&WindowDesign::lasting(span).to_string(), target)
    }

    /// An empty filter with room for `capacity` keys.
    pub fn empty<K: KeyKind>(&self, capacity: u64) -> Result<RuntimeFilter<K>> {
        let (entry, ability) = (&self.choice.entry, Ability::Insert);
        if !entry.abilities().has(ability) {
            return Err(Error::Unable { variant: entry.name(), ability });
        }
        let design = self.choice.design(capacity, self.target)?;
        let mut ledger = self.ledger::<K>(&*design, capacity)?;
        ledger.emptied();
        Ok(RuntimeFilter::built(design.build(&[])?.into_saved()?, ledger, self.has_type::<K>()))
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
        let further: u64 = keys.counts().iter().map(|&(_, copies)| self.room_for(copies) - 1).sum();
        keys.inserts_in_order().unwrap_or(keys.distinct() + further)
    }

    /// The share of that capacity which one key takes, if it comes so many times.
    pub fn room_for(&self, copies: u64) -> u64 {
        self.choice.entry.room_for(if self.choice.is_size_fixed() { 1 } else { copies })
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
        let ledger = self.ledger::<K>(&*design, capacity)?;
        let filter = keys.build(&*design, threads)?.into_saved()?;
        Ok(RuntimeFilter::built(filter, ledger, self.has_type::<K>() || capacity > 0))
    }

    /// A filter of the keys that `members` passes on, which denies every key that `excluded` does.
    ///
    /// The variant must be `ribbon-exact`. If two keys share a hash, both are called again.
    pub fn build_exact<E: From<Error>>(
        &self,
        lists: Exclusion,
        mut members: impl FnMut(&mut Members) -> Result<(), E>,
        excluded: impl FnMut(&mut Sieve) -> Result<(), E>,
    ) -> Result<RuntimeFilter<Written>, E> {
        let is_exact = self.choice.spec == Spec::new(ExactDesign::NAME);
        let fpr = match (self.target, lists.is_closed) {
            (Target::Unstated, true) if is_exact => None,
            (Target::Unstated, false) if is_exact => Some(Target::DEFAULT_FPR),
            (Target::Fpr(fpr), false) if is_exact => Some(fpr),
            (Target::Fpr(_), true) => return Err(Error::ClosedWithRate.into()),
            _ => return Err(Error::SizesItself.into()),
        };
        let mut is_read = false;
        let members = |all: &mut Members| {
            if std::mem::replace(&mut is_read, true) && !lists.can_read_again {
                return Err(Error::SharedHash.into());
            }
            members(all)
        };
        let exactly = Exactly { fpr, hasher: self.hasher };
        let built = exactly.build_from(self.key_type.unwrap_or_default(), members, excluded)?;
        let built = RuntimeFilter::try_from(built)?;
        Ok(if self.key_type.is_some() { built } else { built.untyped() })
    }

    /// Only [`Written`] suits both integers and text, and so does not say the type.
    fn has_type<K: KeyKind>(&self) -> bool {
        self.key_type.is_some() || !(K::suits(KeyType::Int) && K::suits(KeyType::Text))
    }

    /// A filter that was sized for a rate promises it. One whose size was given promises nothing.
    fn ledger<K: KeyKind>(&self, design: &dyn AnyDesign, capacity: u64) -> Result<Ledger> {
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
        Ledger::new::<K>(Label::new(self.hasher, self.key_type.unwrap_or(K::TYPE), promise))
    }
}
