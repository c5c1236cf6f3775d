//! Any bytes at any address, queried where they lie as each variant, with no checksum in the way.
#![no_main]

use bloomlab::prelude::*;
use bloomlab::{InPlace, Keyed, Written};

fn ask<F: InPlace>(_: Option<Keyed<F>>, bytes: &[u8]) {
    let Ok(view) = Keyed::<F, Written>::view_unverified(bytes) else { return };
    let hashes = Vec::from_iter(bloomlab::hashing::random_words(1).take(200).chain([0, u64::MAX]));
    let (mut answers, mut loaded) = (vec![false; hashes.len()], vec![false; hashes.len()]);
    view.contains_hashes(&hashes, &mut answers);
    hashes.iter().for_each(|&hash| _ = view.contains_hash(hash));
    if let Ok(filter) = Keyed::<F, Written>::from_bytes(bytes) {
        filter.contains_hashes(&hashes, &mut loaded);
        assert_eq!(answers, loaded);
    }
}

macro_rules! ask_each {
    ($bytes:expr, $($typed:ty),*) => { $(ask(None::<$typed>, $bytes);)* };
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let shift = bytes.last().map_or(0, |&last| usize::from(last % 8));
    let block = [&[0; 8][..shift], bytes].concat().into_boxed_slice();
    ask_each! {
        &block[shift..], StandardBloom, PartitionedBloom, BlockedBloom, SplitBlockBloom, CountingBloom,
        ScalableBloom, SpectralBloom, MinimalIncreaseBloom, RecurringMinimumBloom, BandedBloom, CuckooSet,
        SemiSortedSet, WindowedSet, QuotientSet, FuseSet, RibbonSet, ExactSet, AgePartitionedBloom
    }
});
