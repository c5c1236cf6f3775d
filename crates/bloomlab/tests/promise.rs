//! A filter made for a rate keeps it or returns an error, and never loses a key over it.

use bloomlab::catalog::{self, Entry};
use bloomlab::prelude::*;
use bloomlab::{Ability, Error, Refused};

const CAPACITY: u64 = 10_000;

fn entries_that(ability: Ability) -> impl Iterator<Item = &'static Entry> {
    let never_fills = |entry: &Entry| {
        [Ability::Grow, Ability::Expire].iter().any(|&it| entry.abilities().has(it))
    };
    let fixed = catalog::entries().iter().filter(move |entry| !never_fills(entry));
    fixed.filter(move |entry| entry.abilities().has(ability))
}

fn holding(entry: &Entry, keys: std::ops::Range<u64>) -> RuntimeFilter<Integer> {
    let mut filter = RuntimeFilter::with_fpr(entry.name(), CAPACITY, 0.01).unwrap();
    filter.extend(keys).unwrap();
    filter
}

#[test]
fn an_insert_fails_before_the_rate_is_a_fifth_over() {
    for entry in entries_that(Ability::Insert) {
        for (repeats, reloaded) in [(1, false), (1, true), (3, false)] {
            let mut filter = holding(entry, 0..0);
            let mut keys = (0..).map(|insert| insert / repeats);
            filter.extend(keys.by_ref().take(CAPACITY as usize)).unwrap();
            if reloaded {
                filter = bloomlab::load(&filter.to_bytes()).unwrap();
            }
            let last = keys.find(|&key| filter.insert(key).is_err()).unwrap();
            assert!(filter.implied_fpr() < 0.012, "{}: {}", entry.name(), filter.implied_fpr());
            assert!((0..last).all(|key| filter.contains(key)));
        }
    }
}

#[test]
fn ignoring_the_error_denies_no_member_and_it_keeps_coming() {
    let keys = Vec::from_iter(0..10_000u64);
    let mut batched = StandardBloom::with_fpr(1_000, 0.01).unwrap();
    let (mut single, mut extended) = (batched.clone(), batched.clone());
    let overfull =
        |was_new| Error::Overfull(bloomlab::Excess { capacity: 1_000, fpr: 0.01, was_new });
    let refused = Err(Refused { accepted: keys.len(), cause: overfull(None) });
    assert_eq!((batched.insert_batch(&keys), extended.extend(&keys)), (refused.clone(), refused));
    let first = keys.iter().position(|key| single.insert(key).is_err()).unwrap();
    assert!((1_000..1_100).contains(&first));
    assert!(
        keys[first..]
            .iter()
            .all(|key| Err(overfull(Some(!single.contains(key)))) == single.insert(key))
    );
    assert!(single == batched && single == extended && keys.iter().all(|key| single.contains(key)));

    single.clear();
    assert_eq!((single.insert(1), single.capacity()), (Ok(true), Some(1_000)));
}

#[test]
fn a_table_with_slots_to_spare_refuses_the_key_that_would_miss_the_rate() {
    let mut filter = RuntimeFilter::with_fpr("cuckoo:fingerprint=8", CAPACITY, 0.01).unwrap();
    let refused = filter.extend(0..5 * CAPACITY).unwrap_err();
    assert!(matches!(refused.cause, Error::Full(_)) && !filter.contains(refused.accepted));
    assert!(filter.fill() < 0.4 && filter.implied_fpr() < 0.0102);
}

#[test]
fn repeats_do_not_use_up_a_set() {
    for entry in entries_that(Ability::Intersect) {
        let mut filter = holding(entry, 0..CAPACITY);
        filter.extend((0..20 * CAPACITY).map(|key| key % CAPACITY)).unwrap();
        assert!((0..CAPACITY).all(|key| filter.insert(key) == Ok(false)));
        assert!(filter.extend(CAPACITY..CAPACITY * 11 / 10).is_err(), "{}", entry.name());
    }
}

#[test]
fn removal_gives_room_back_but_not_for_a_spare_copy() {
    for entry in entries_that(Ability::Remove) {
        let mut filter = holding(entry, 0..CAPACITY);
        for key in 0..5 * CAPACITY {
            assert!(filter.remove(key).unwrap() && filter.insert(key + CAPACITY).is_ok());
        }
        for _ in 0..CAPACITY {
            assert!(filter.insert(5 * CAPACITY).is_ok() && filter.remove(5 * CAPACITY).unwrap());
        }
        let _last = (6 * CAPACITY..).find(|&key| filter.insert(key).is_err());
        assert!(filter.implied_fpr() < 0.011, "{}: {}", entry.name(), filter.implied_fpr());
    }
}

#[test]
fn a_merge_past_the_promise_is_refused_and_changes_nothing() {
    for entry in entries_that(Ability::Merge) {
        let mut filter = holding(entry, 0..CAPACITY / 2);
        filter.merge(&holding(entry, CAPACITY / 2..CAPACITY)).unwrap();
        filter.merge(&holding(entry, 0..CAPACITY)).unwrap();
        let before = filter.to_bytes();
        assert!(filter.merge(&holding(entry, CAPACITY..2 * CAPACITY)).is_err());
        assert!(filter.to_bytes() == before, "{}", entry.name());
    }
}

#[test]
fn a_budget_or_a_bare_design_promises_nothing() {
    let mut budgeted = StandardBloom::with_bits_per_key(100, 10.0).unwrap();
    let mut bare = StandardBloom::empty(budgeted.design(), KeyHasher::default()).unwrap();
    assert!(budgeted.extend(0..10_000).is_ok() && bare.extend(0..10_000).is_ok());
    assert!(bare.merge(&budgeted).is_ok() && bare.capacity().is_none() && bare.implied_fpr() > 0.9);
}

#[test]
fn a_growing_filter_starts_at_its_keys_and_never_runs_out() {
    let mut filter = RuntimeFilter::from_keys("scalable", 0..CAPACITY, 0.01).unwrap();
    assert!(filter.bits() < 14 * CAPACITY);
    assert!(filter.extend(0..50 * CAPACITY).is_ok() && filter.implied_fpr() < 0.01);
}

#[test]
fn a_window_never_fills_and_is_built_in_the_order_of_its_keys() {
    for entry in catalog::entries().iter().filter(|it| it.abilities().has(Ability::Expire)) {
        let mut filter = RuntimeFilter::from_keys(entry.name(), 0..CAPACITY, 0.01).unwrap();
        filter.extend(CAPACITY..CAPACITY * 3 / 2).unwrap();
        assert!((CAPACITY / 2..CAPACITY * 3 / 2).all(|key| filter.contains(key)));
        assert!(filter.extend(0..20 * CAPACITY).is_ok() && filter.implied_fpr() < 0.011);
    }
    let mut typed = WindowBloom::from_keys(0..CAPACITY, 0.01).unwrap();
    typed.extend(CAPACITY..CAPACITY * 3 / 2).unwrap();
    assert!((CAPACITY / 2..CAPACITY * 3 / 2).all(|key| typed.contains(key)));
}

#[test]
fn a_table_of_slots_counts_in_few_bits_but_takes_no_weights() {
    for variant in ["cuckoo", "quotient"] {
        let mut filter = RuntimeFilter::from_keys(variant, 0..CAPACITY, 0.01).unwrap();
        assert!(filter.bits() < 16 * CAPACITY && filter.count(5) == Ok(1));
        assert!(matches!(filter.add(5, 3), Err(Error::Invalid(_))));
    }
}

#[test]
fn parts_that_counted_their_inserts_merge_under_the_same_promise() {
    let part = |keys: std::ops::Range<u64>| {
        let mut filter = StandardBloom::with_fpr(1_000, 0.01).unwrap();
        _ = filter.extend(keys);
        filter
    };
    let mut whole = part(0..600);
    whole.merge(&part(600..990)).unwrap();
    assert!(matches!(whole.merge(&part(1_000..1_500)), Err(Error::OverCapacity { .. })));
    assert!(whole == part(0..990) && whole.extend(2_000..2_500).is_err());
    assert!(whole.merge(&part(0..0)).is_err(), "it is overfull already");
}
