//! Peers that give each key a slot.

use std::hash::BuildHasher;

use anyhow::anyhow;
use foldhash::fast::FixedState;

use super::{FOLD, Folding, Peer};
use crate::entrant::{Api, Entrant, changing, one_by_one};
use crate::keys::Raced;

pub fn cuckoofilter<'a, Q: Raced + 'a>(slots: usize) -> Peer<'a, Q> {
    type Filter = cuckoofilter::CuckooFilter<Folding>;
    let load = |bytes: &[u8]| {
        Ok(cuckoofilter::ExportedCuckooFilter { values: bytes.to_vec(), length: 0 }.into())
    };
    Entrant::new("cuckoofilter", |it: &Filter| 8 * it.memory_usage() as u64)
        .inserts(move || Ok(Filter::with_capacity(slots)), |filter, key| filter.add(&key).is_ok())
        .answers_one(|filter, key| filter.contains(&key))
        .removes(Api::Single, changing(|filter: &mut Filter, key| filter.delete(&key)))
        .loads(|filter| filter.export().values, load)
        .side()
}

pub fn atomic_cuckoo<'a, Q: Raced + 'a>(slots: usize) -> Peer<'a, Q> {
    type Filter = atomic_cuckoo_filter::CuckooFilter<Folding>;
    let empty = move || {
        let builder = atomic_cuckoo_filter::CuckooFilterBuilder::<Folding>::default();
        builder.capacity(slots).fingerprint_size(8).build().map_err(|error| anyhow!("{error}"))
    };
    Entrant::new("atomic-cuckoo-filter", |it: &Filter| 8 * it.capacity() as u64)
        .inserts(empty, |filter, key| filter.insert(&key).is_ok())
        .answers_one(|filter, key| filter.contains(&key))
        .counts(Api::Single, one_by_one(|filter: &Filter, key| filter.count(&key) as u64))
        .removes(Api::Single, changing(|filter: &mut Filter, key| filter.remove(&key)))
        .loads(Filter::to_bytes, |bytes| Filter::from_bytes(bytes).map_err(|it| anyhow!("{it:?}")))
        .side()
}

pub fn qfilter<'a, Q: Raced + 'a>(n: usize, fpr: f64) -> Peer<'a, Q> {
    type Filter = qfilter::Filter<Box<[u8]>, FixedState>;
    let empty = move || anyhow::Ok(qfilter::Filter::new(n as u64, fpr)?.with_hasher(FOLD));
    let sorted = move |keys: &[Q]| {
        let mut builder = qfilter::Builder::new(empty()?);
        let size = builder.fingerprint_size();
        let print_of = |key| qfilter::truncate_to_fingerprint(FOLD.hash_one(key), size);
        let mut prints = Vec::from_iter(keys.iter().map(print_of));
        prints.sort_unstable();
        prints.into_iter().try_for_each(|it| builder.insert_fingerprint(true, it).map(drop))?;
        Ok(builder.into_filter())
    };
    Entrant::new("qfilter", |it: &Filter| 8 * it.memory_usage() as u64)
        .builds(Api::Batch, sorted)
        .inserts(empty, |filter, key| filter.insert_duplicated(key).is_ok())
        .answers_one(|filter, key| filter.contains(key))
        .counts(Api::Single, one_by_one(|filter: &Filter, key| filter.count(key)))
        .removes(Api::Single, changing(|filter: &mut Filter, key| filter.remove(key)))
        .merges(|filter, other| Ok(filter.merge(true, other)?))
        .side()
}
