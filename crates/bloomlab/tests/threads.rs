//! Filters that many threads insert into.

use std::thread;

use bloomlab::prelude::*;
use bloomlab::{Error, Keyed, SplitBlockDesign, StandardDesign};
use bloomlab_core::bloom::{BitFilter, Shareable, SharedFilter};

fn threads_build_the_serial_filter<D: Shareable + std::fmt::Debug>() {
    // Lone inserts and small batches run beside large ones, which store another way.
    let keys = Vec::from_iter(0..40_000u64);
    let mut serial = Keyed::<BitFilter<D>, Integer>::with_fpr(20_000, 0.01).unwrap();
    serial.insert_batch(&keys[..100]).unwrap();
    let shared = Keyed::<SharedFilter<D>, Integer>::from_bytes(&serial.to_bytes()).unwrap();
    thread::scope(|scope| {
        scope.spawn(|| keys[100..1_500].iter().for_each(|key| _ = shared.insert(key).unwrap()));
        scope.spawn(|| keys[1_500..3_000].iter().for_each(|key| shared.put(key).unwrap()));
        scope.spawn(|| {
            keys[3_000..5_000].chunks(50).for_each(|few| shared.insert_batch(few).unwrap())
        });
        for part in keys[5_000..20_000].chunks(5_000) {
            scope.spawn(|| shared.insert_batch(part).unwrap());
        }
    });
    serial.insert_batch(&keys[100..20_000]).unwrap();
    assert!(shared.to_bytes() == serial.to_bytes());
    assert_eq!(shared.contains_batch(&keys), serial.contains_batch(&keys));
    assert_eq!(shared.implied_fpr(), serial.implied_fpr());
    assert!(shared.to_unshared().unwrap() == serial && shared.into_unshared().unwrap() == serial);
}

#[test]
fn threads_give_the_bytes_and_answers_of_a_serial_build() {
    threads_build_the_serial_filter::<StandardDesign>();
    threads_build_the_serial_filter::<SplitBlockDesign>();
}

#[test]
fn each_key_is_new_to_exactly_one_thread() {
    const KEYS: usize = 300_000;
    let (seen, keys) =
        (SharedStandardBloom::with_fpr(KEYS as u64, 1e-10).unwrap(), Vec::from_iter(0..KEYS));
    let offer = |batched: bool| {
        let mut new = vec![false; KEYS];
        match batched {
            true => seen.insert_batch_into(&keys, &mut new).unwrap(),
            false => keys.iter().for_each(|&key| new[key] = seen.insert(key).unwrap()),
        }
        new
    };
    let told = thread::scope(|scope| {
        let threads = [true, false, true, false].map(|batched| scope.spawn(move || offer(batched)));
        threads.map(|thread| thread.join().unwrap())
    });
    assert!(keys.iter().all(|&key| told.iter().filter(|new| new[key]).count() == 1));
}

#[test]
fn a_shared_filter_keeps_its_promise() {
    for capacity in [100, 300_000u64] {
        let seen = SharedSplitBlockBloom::with_fpr(capacity, 0.01).unwrap();
        thread::scope(|scope| {
            for _ in 0..2 {
                scope.spawn(|| (0..capacity).for_each(|key| _ = seen.insert(key).unwrap()));
            }
        });
        let twin = SharedSplitBlockBloom::from_bytes(&seen.to_bytes()).unwrap();
        assert!((capacity..2 * capacity).any(|key| twin.put(key).is_err()));
        assert!(twin.implied_fpr() < 0.0103 + 2.0 / capacity as f64);
        let last = (capacity..).find(|&key| seen.insert(key).is_err()).unwrap();
        assert!(seen.contains(last) && seen.implied_fpr() < 0.0103 + 2.0 / capacity as f64);

        let more = Vec::from_iter(last..2 * last);
        assert!(seen.insert_batch(&more).is_err() && more.iter().all(|key| seen.contains(key)));
        let reloaded = SharedSplitBlockBloom::from_bytes(&seen.to_bytes()).unwrap();
        assert!(matches!(reloaded.insert(0u64), Err(Error::Overfull(_))));
    }
}

#[test]
fn building_on_threads_gives_the_bytes_of_one() {
    // Enough for a ribbon of several shards, and a fuse filter that is peeled from both ends.
    let keys = Vec::from_iter(0..2_400_000u64);
    let ribbon = RibbonSet::par_from_keys(&keys, 1.0 / 16.0, 3).unwrap();
    assert!(ribbon == RibbonSet::from_keys(keys.iter().rev(), 1.0 / 16.0).unwrap());
    assert!(ribbon.bits() <= ribbon.design().most_bits(2_400_000));
    let fuse = FuseSet::par_from_keys(&keys, 0.001, 3).unwrap();
    assert!(fuse == FuseSet::from_keys(keys.iter().rev(), 0.001).unwrap());
    assert!(
        ribbon.contains_batch(&keys).into_iter().chain(fuse.contains_batch(&keys)).all(|it| it)
    );

    let mut bloom = BlockedBloom::with_fpr(2_000_000, 0.01).unwrap();
    bloom.par_insert_batch(&keys[..2_000_000], 3).unwrap();
    assert!(bloom == BlockedBloom::from_keys(&keys[..2_000_000], 0.01).unwrap());
    assert_eq!(bloom.par_insert_batch(&keys[..2_000_000], 3), Ok(()), "repeats take no room");
    let refused = bloom.par_insert_batch(&keys, 3).unwrap_err();
    assert!(matches!(refused.cause, Error::Overfull(_)) && bloom.contains(2_399_999));
}
