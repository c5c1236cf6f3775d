//! One interface over every filter whose kind is known only at run time: ours and other systems'.

use std::any::Any;
use std::io::{self, Write};

use bloomlab_core::{Abilities, Error, KeyHasher, KeyList, Refused, Result};

/// What a filter is and holds.
#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    /// Its parameters, in the form of a design.
    pub design: String,
    /// The bits in its tables.
    pub bits: u64,
    /// The number of keys, as recorded or as estimated; infinite if it is too full to tell.
    pub estimated_keys: f64,
    /// The rate that its contents imply.
    pub implied_fpr: f64,
}

/// A filter that takes its keys as a [`KeyList`], at one dynamic call a batch.
///
/// Keys of a type that it does not hold are an error, and so is a call that it lacks the ability for.
pub trait Batched: Any + Send + Sync {
    /// What it can do.
    fn abilities(&self) -> Abilities;

    /// The hasher with which it pays to [hash keys ahead](KeyList::hash_ahead), if it has one.
    fn hasher(&self) -> Option<KeyHasher>;

    /// Whether each key may be present.
    fn contains_list(&self, keys: &KeyList) -> Result<Vec<bool>>;

    /// How often each key was added: never too low.
    fn count_list(&self, keys: &KeyList) -> Result<Vec<u64>>;

    /// Adds the keys in order, each as many times as its weight.
    fn insert_list(&mut self, keys: &KeyList) -> Result<(), Refused>;

    /// Removes one copy of each key, and says of each whether it tested present.
    fn remove_list(&mut self, keys: &KeyList) -> Result<Vec<bool>>;

    /// Adds every key of a like filter. On error nothing changes.
    fn merge_with(&mut self, other: &dyn Batched) -> Result<()>;

    /// Keeps the keys shared with a like filter. On error nothing changes.
    fn intersect_with(&mut self, other: &dyn Batched) -> Result<()>;

    /// What it is and holds. This reads the whole filter.
    fn summary(&self) -> Summary;

    /// Writes the saved form.
    fn write(&self, out: &mut dyn Write) -> io::Result<()>;
}

/// The other filter of a merge or an intersection, which must be of the same type.
pub(crate) fn like<F: Batched>(other: &dyn Batched) -> Result<&F> {
    let refusal =
        || Error::Mismatch("only one of the filters is a range filter or another system's".into());
    (other as &dyn Any).downcast_ref().ok_or_else(refusal)
}
