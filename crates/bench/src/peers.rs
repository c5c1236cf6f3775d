//! The other crates, each with foldhash where it takes a hasher, and its batch call if it has one.

use std::hash::{BuildHasher, Hash, Hasher};

use anyhow::anyhow;
use bitcoin::bip158::{GcsFilterReader, GcsFilterWriter};
use fastbloom_rs::Membership;
use foldhash::fast::{FixedState, FoldHasher};
use pdatastructs::countminsketch::CountMinSketch;
use pleat::filter::RibbonFilter;
use xorf::Filter;

use crate::race::{Entrant, Side, one_by_one, side};

const FOLD: FixedState = FixedState::with_seed(1);

fn only<Q>(single: Side<Q>) -> Entrant<Q> {
    Entrant { batch: None, single }
}

fn filled<F, Q>(mut filter: F, keys: &[Q], insert: impl Fn(&mut F, &Q)) -> anyhow::Result<F> {
    keys.iter().for_each(|key| insert(&mut filter, key));
    Ok(filter)
}

pub fn fastbloom<'a, Q: Hash + 'a>(fpr: f64) -> Entrant<'a, Q> {
    type Peer = fastbloom::BloomFilter<FixedState>;
    let build = move |keys: &[Q]| {
        let empty: Peer =
            fastbloom::BloomFilter::with_false_pos(fpr).hasher(FOLD).expected_items(keys.len());
        filled(empty, keys, |filter, key| _ = filter.insert(key))
    };
    only(side(build, one_by_one(|filter: &Peer, key: &Q| filter.contains(key)), |it| {
        it.num_bits() as u64
    }))
}

pub fn sbbf<'a, Q: Hash + 'a>(bits: u64) -> Entrant<'a, Q> {
    use sbbf_rs_safe::Filter as Peer;
    let build = move |keys: &[Q]| {
        filled(Peer::new(1, bits as usize), keys, |filter, key| {
            _ = filter.insert_hash(FOLD.hash_one(key))
        })
    };
    let query = one_by_one(|filter: &Peer, key: &Q| filter.contains_hash(FOLD.hash_one(key)));
    only(side(build, query, |it| 8 * it.as_bytes().len() as u64))
}

pub fn fastbloom_rs<'a>(fpr: f64) -> Entrant<'a, u64> {
    use fastbloom_rs::{CountingBloomFilter as Peer, FilterBuilder};
    let build = move |keys: &[u64]| {
        let empty = FilterBuilder::new(keys.len() as u64, fpr).build_counting_bloom_filter();
        filled(empty, keys, |filter, key| filter.add(&key.to_le_bytes()))
    };
    only(side(
        build,
        one_by_one(|filter: &Peer, key: &u64| filter.contains(&key.to_le_bytes())),
        |it| 4 * it.config().size,
    ))
}

/// It does not say how large it is.
pub fn growable<'a>(fpr: f64, initial: usize) -> Entrant<'a, u64> {
    use growable_bloom_filter::GrowableBloom as Peer;
    let build = move |keys: &[u64]| {
        filled(Peer::new(fpr, initial), keys, |filter, key| _ = filter.insert(key))
    };
    only(side(build, one_by_one(|filter: &Peer, key: &u64| filter.contains(key)), |_| 0))
}

pub fn count_min<'a>(counters: usize, rows: usize) -> Entrant<'a, u64> {
    type Peer = CountMinSketch<u64, u8, Fold>;
    let build = move |keys: &[u64]| {
        filled(Peer::with_params_and_hasher(counters / rows, rows, Fold), keys, |sketch, key| {
            _ = sketch.add(key)
        })
    };
    only(side(build, one_by_one(|sketch: &Peer, key: &u64| sketch.query_point(key) > 0), |it| {
        8 * (it.w() * it.d()) as u64
    }))
}

pub fn cuckoofilter<'a, Q: Hash + 'a>(slots: usize) -> Entrant<'a, Q> {
    type Peer = cuckoofilter::CuckooFilter<Folding>;
    let build = move |keys: &[Q]| {
        let mut filter = Peer::with_capacity(slots);
        keys.iter().try_for_each(|key| filter.add(key))?;
        Ok(filter)
    };
    only(side(build, one_by_one(|filter: &Peer, key: &Q| filter.contains(key)), |it| {
        8 * it.memory_usage() as u64
    }))
}

pub fn xorf<'a>() -> Entrant<'a, u64> {
    use xorf::BinaryFuse8 as Peer;
    let build = |keys: &[u64]| Peer::try_from(keys).map_err(|error| anyhow!(error));
    only(side(build, one_by_one(|filter: &Peer, key: &u64| filter.contains(key)), |it| {
        8 * it.len() as u64
    }))
}

/// It takes hashes, and is given the keys as they are, which are random.
pub fn pleat<'a>() -> Entrant<'a, u64> {
    let build = |keys: &[u64]| Ok(RibbonFilter::from_keys_pleated(keys));
    let bits = |filter: &RibbonFilter| 8 * filter.size_bytes() as u64;
    let single =
        side(build, one_by_one(|filter: &RibbonFilter, key: &u64| filter.contains(*key)), bits);
    Entrant { batch: Some(side(build, RibbonFilter::contains_batch, bits)), single }
}

pub fn qfilter<'a>(fpr: f64) -> Entrant<'a, u64> {
    type Peer = qfilter::Filter<Box<[u8]>, FixedState>;
    let empty = move |keys: &[u64]| {
        anyhow::Ok(qfilter::Filter::new(keys.len() as u64, fpr)?.with_hasher(FOLD))
    };
    let inserted = move |keys: &[u64]| {
        let mut filter = empty(keys)?;
        keys.iter().try_for_each(|key| filter.insert_duplicated(key))?;
        Ok(filter)
    };
    let sorted = move |keys: &[u64]| {
        let mut builder = qfilter::Builder::new(empty(keys)?);
        let size = builder.fingerprint_size();
        let mut prints: Vec<u64> = keys
            .iter()
            .map(|key| qfilter::truncate_to_fingerprint(FOLD.hash_one(key), size))
            .collect();
        prints.sort_unstable();
        prints
            .into_iter()
            .try_for_each(|print| builder.insert_fingerprint(true, print).map(drop))?;
        Ok(builder.into_filter())
    };
    let (query, bits) = (
        || one_by_one(|filter: &Peer, key: &u64| filter.contains(key)),
        |it: &Peer| 8 * it.memory_usage() as u64,
    );
    Entrant { batch: Some(side(sorted, query(), bits)), single: side(inserted, query(), bits) }
}

pub fn bip158<'a>(inverse_fpr: u64, rice: u8) -> Entrant<'a, u64> {
    let build = move |keys: &[u64]| {
        let mut bytes = Vec::new();
        let mut writer = GcsFilterWriter::new(&mut bytes, 1, 2, inverse_fpr, rice);
        keys.iter().for_each(|key| writer.add_element(&key.to_le_bytes()));
        writer.finish()?;
        Ok(bytes)
    };
    let query = one_by_one(move |bytes: &Vec<u8>, key: &u64| {
        let found = GcsFilterReader::new(1, 2, inverse_fpr, rice)
            .match_any(&mut &bytes[..], [&key.to_le_bytes()[..]].into_iter());
        found.unwrap_or(false)
    });
    only(side(build, query, |bytes| 8 * bytes.len() as u64))
}

/// foldhash, for crates that want a builder that they can compare.
#[derive(Clone, PartialEq, Eq)]
struct Fold;

impl BuildHasher for Fold {
    type Hasher = FoldHasher<'static>;

    fn build_hasher(&self) -> Self::Hasher {
        FOLD.build_hasher()
    }
}

/// foldhash, for crates that want a hasher with a default.
struct Folding(FoldHasher<'static>);

impl Default for Folding {
    fn default() -> Self {
        Self(FOLD.build_hasher())
    }
}

impl Hasher for Folding {
    fn finish(&self) -> u64 {
        self.0.finish()
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0.write(bytes);
    }

    fn write_u8(&mut self, value: u8) {
        self.0.write_u8(value);
    }

    fn write_u64(&mut self, value: u64) {
        self.0.write_u64(value);
    }

    fn write_usize(&mut self, value: usize) {
        self.0.write_usize(value);
    }
}
