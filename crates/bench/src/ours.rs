//! Our side, through the public interface and from keys.

use anyhow::Result;
use bloomlab::{
    Count, Designed, Encode, Insert, Key, KeyHasher, KeyKind, Keyed, Label, Merge, Model, Promise,
    Remove,
};

use crate::entrant::{Api, Entrant, changing, one_by_one};
use crate::keys::Raced;

type Ours<'a, F, Q> = Entrant<'a, Q, Keyed<F, <Q as Key>::Kind>>;

/// A filter with a model and a byte form, as all of ours are.
pub trait Known: Encode<Design: Model> + 'static {}

impl<F: Encode<Design: Model> + 'static> Known for F {}

/// What `with_fpr` gives, but for the sizing, which is done once.
fn empty<F: Known + Insert, K: KeyKind>(design: &F::Design, n: usize) -> Result<Keyed<F, K>> {
    let promise = Some(Promise { capacity: n as u64, fpr: crate::cases::FPR });
    let label = Label::new(KeyHasher::default(), K::TYPE, promise);
    Ok(Keyed::empty_labelled(design, label)?)
}

fn answering<'a, F: Known, Q: Raced + 'a>() -> Ours<'a, F, Q> {
    Ours::<F, Q>::new(<<F as Designed>::Design as bloomlab::Design>::NAME, |it| it.bits())
        .answers(Api::Batch, |filter, keys, answers| filter.contains_batch_into(keys, answers))
        .answers_one(|filter, key| filter.contains(key))
        .loads(Keyed::to_bytes, |bytes| Ok(Keyed::from_bytes(bytes)?))
}

/// A filter that is built from all its keys at once.
pub fn built<'a, F: Known, Q: Raced + 'a>(design: F::Design) -> Ours<'a, F, Q> {
    answering()
        .builds(Api::Batch, move |keys| Ok(Keyed::build(&design, KeyHasher::default(), keys)?))
}

/// A filter that starts empty, with room for `n` keys, and takes them as a batch.
pub fn filled<'a, F: Known + Insert, Q: Raced + 'a>(design: F::Design, n: usize) -> Ours<'a, F, Q> {
    answering().builds(Api::Batch, move |keys| {
        let mut filter = empty::<F, Q::Kind>(&design, n)?;
        filter.insert_batch(keys).map_err(bloomlab::Error::from)?;
        Ok(filter)
    })
}

/// [`filled`], which takes them one at a time too.
pub fn inserting<'a, F: Known + Insert, Q: Raced + 'a>(
    design: F::Design,
    n: usize,
) -> Ours<'a, F, Q> {
    filled(design.clone(), n).inserting(design, n)
}

impl<'a, F: Known, Q: Raced + 'a> Ours<'a, F, Q> {
    pub fn inserting(self, design: F::Design, n: usize) -> Self
    where
        F: Insert,
    {
        self.inserts(
            move || empty(&design, n),
            #[inline(always)]
            |filter, key| filter.insert(key).is_ok(),
        )
    }

    pub fn counting(self) -> Self
    where
        F: Count,
    {
        self.counts(Api::Batch, |filter, keys, counts| filter.count_batch_into(keys, counts))
            .counts(Api::Single, one_by_one(|filter: &Keyed<F, Q::Kind>, key: Q| filter.count(key)))
    }

    pub fn removing(self) -> Self
    where
        F: Remove,
    {
        self.removes(Api::Batch, |filter, keys| Ok(filter.remove_batch(keys))).removes(
            Api::Single,
            changing(|filter: &mut Keyed<F, Q::Kind>, key: Q| filter.remove(key)),
        )
    }

    pub fn merging(self) -> Self
    where
        F: Merge,
    {
        self.merges(|filter, other| Ok(filter.merge(other)?))
    }
}
