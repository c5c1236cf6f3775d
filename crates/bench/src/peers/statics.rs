//! Peers that are built once. They take integers, so text goes through foldhash first.

use anyhow::anyhow;
use mem_dbg::{MemSize, SizeFlags};
use pleat::filter::RibbonFilter;
use sux::func::VBuilder;
use sux::func::shard_edge::Fuse3NoShards;
use sux::utils::FromSlice;

use super::Peer;
use crate::entrant::{Api, Entrant};
use crate::keys::Raced;

/// A call that takes a slice of integers, for any keys. Text is hashed a piece at a time.
fn by_words<F, Q: Raced>(
    query: impl Fn(&F, &[u64], &mut [bool]),
) -> impl Fn(&F, &[Q], &mut [bool]) {
    move |filter, keys, answers| {
        for (keys, answers) in keys.chunks(4_096).zip(answers.chunks_mut(4_096)) {
            query(filter, &Q::words(keys), answers);
        }
    }
}

pub fn xorf<'a, Q: Raced + 'a>() -> Peer<'a, Q> {
    use xorf::{BinaryFuse8, Filter};
    let build = |keys: &[Q]| BinaryFuse8::try_from(&*Q::words(keys)).map_err(|it| anyhow!(it));
    Entrant::new("xorf", |it: &BinaryFuse8| 8 * it.len() as u64)
        .builds(Api::Batch, build)
        .answers_one(|filter, key| filter.contains(&key.word()))
        .side()
}

pub fn jdb_xorf<'a, Q: Raced + 'a>() -> Peer<'a, Q> {
    use jdb_xorf::Bf8;
    Entrant::new("jdb_xorf", |it: &Bf8| it.bits() as u64)
        .builds(Api::Batch, |keys| {
            Bf8::try_from_slice(Q::words(keys)).map_err(|it| anyhow!("{it}"))
        })
        .answers(Api::Batch, by_words(Bf8::contains_batch))
        .answers_one(|filter, key| filter.has_key(key.word()))
        .side()
}

/// Its default, which builds large sets in shards, and its form with the fastest lookups.
pub fn sux<'a, Q: Raced + 'a>() -> [Peer<'a, Q>; 2] {
    macro_rules! entrant {
        ($filter:ty) => {
            Entrant::new("sux", |it: &$filter| 8 * it.mem_size(SizeFlags::default()) as u64)
                .builds(Api::Batch, |keys| {
                    let (words, builder) = (Q::words(keys), VBuilder::default().max_num_threads(1));
                    let logger = dsi_progress_logger::no_logs![];
                    <$filter>::try_new_with_builder(FromSlice::new(&words), builder, logger)
                })
                .answers_one(|filter, key| filter.contains(key.word()))
                .side()
        };
    }
    [
        entrant!(sux::dict::VFilter<u64, Box<[u8]>>),
        entrant!(sux::dict::VFilter<u64, Box<[u8]>, [u64; 1], Fuse3NoShards>),
    ]
}

pub fn pleat<'a, Q: Raced + 'a>() -> Peer<'a, Q> {
    Entrant::new("pleat", |it: &RibbonFilter| 8 * it.size_bytes() as u64)
        .builds(Api::Batch, |keys| Ok(RibbonFilter::from_keys_pleated(&Q::words(keys))))
        .answers(Api::Batch, by_words(RibbonFilter::contains_batch))
        .answers_one(|filter, key| filter.contains(key.word()))
        .loads(RibbonFilter::to_bytes, |it| {
            RibbonFilter::from_bytes(it).map_err(|it| anyhow!("{it:?}"))
        })
        .side()
}
