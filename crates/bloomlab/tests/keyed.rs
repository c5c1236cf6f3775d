//! The typed interface, as a program meets it.

use bloomlab::prelude::*;
use bloomlab::{
    Ability, Batched, Error, KeyList, KeyType, PartitionedDesign, StandardDesign, Written, catalog,
    hashing::random_words,
};

#[test]
fn a_filter_of_one_kind_of_key_does_not_load_as_the_other() {
    let numbers = StandardBloom::from_keys([5], 0.01).unwrap().to_bytes();
    let words = StandardBloom::from_keys(["5"], 0.01).unwrap().to_bytes();
    assert!(StandardBloom::from_bytes(&numbers).unwrap().contains(5u8));
    assert!(matches!(
        StandardBloom::<Bytes>::from_bytes(&numbers),
        Err(Error::WrongKeyType { .. })
    ));
    assert!(matches!(bloomlab::load::<Integer>(&words), Err(Error::WrongKeyType { .. })));
    assert!(matches!(CuckooSet::<Bytes>::from_bytes(&words), Err(Error::Mismatch(_))));
}

#[test]
fn each_kind_of_bad_file_has_its_own_error() {
    let bytes = StandardBloom::from_keys(["a"], 0.01).unwrap().to_bytes();
    let changed = |place: usize| {
        let mut copy = bytes.clone();
        copy[place] += 1;
        StandardBloom::<Bytes>::from_bytes(&copy).unwrap_err()
    };
    assert_eq!(changed(0), Error::NotAFilter);
    assert_eq!(changed(8), Error::NewerVersion(4));
    assert!(matches!([changed(44), changed(70)], [Error::Damaged(_), Error::Damaged(_)]));
    for length in 1..bytes.len() {
        assert_eq!(StandardBloom::<Bytes>::from_bytes(&bytes[..length]), Err(Error::Truncated));
    }
}

#[test]
fn a_refused_batch_says_how_many_keys_went_in() {
    let keys = Vec::from_iter(0..10_000u64);
    let mut filter = CuckooSet::with_fpr(5_000, 0.01).unwrap();
    let refused = filter.insert_batch(&keys).unwrap_err();
    assert!(refused.accepted >= 5_000 && refused.accepted as u64 == filter.len());
    assert!(filter.contains_batch(&keys[..refused.accepted]).iter().all(|&found| found));
}

#[test]
fn filters_with_other_seeds_do_not_merge() {
    let with_seed =
        |seed| BlockedBloom::<Bytes>::with_fpr_and_hasher(9, 0.01, KeyHasher::xxh3(seed)).unwrap();
    assert!(with_seed(1).merge(&with_seed(1)).is_ok());
    assert!(with_seed(1).merge(&with_seed(2)).is_err());
    assert!(with_seed(1).intersect(&with_seed(2)).is_err());
    assert!(with_seed(1).estimated_union(&with_seed(2)).is_err());
}

#[test]
fn probes_fill_a_table_past_32_bits_evenly() {
    let standard = StandardDesign::new(1 << 34, 4).unwrap().scatter();
    let partitioned = PartitionedDesign::new(1 << 34, 4).unwrap();
    let mut quarters = [[0; 4]; 2];
    for hash in random_words(1).take(40_000) {
        standard.slots_of(hash).for_each(|bit| quarters[0][(bit >> 32) as usize] += 1);
        partitioned.bits_of(hash).for_each(|bit| quarters[1][(bit >> 32) as usize] += 1);
    }
    assert!(quarters.as_flattened().iter().all(|count| (39_000..41_000).contains(count)));
}

#[test]
fn a_hex_filter_takes_only_hex_keys() {
    let bytes = StandardBloom::from_keys([Hex([0, 255])], 0.01).unwrap().to_bytes();
    assert!(bloomlab::load(&bytes).unwrap().contains("00ff".parse::<Hex>().unwrap()));
    assert!(matches!(bloomlab::load::<Bytes>(&bytes), Err(Error::WrongKeyType { .. })));

    let mut filter = bloomlab::load::<Written>(&bytes).unwrap();
    let mut as_text = KeyList::new(KeyType::Text);
    as_text.push_written(b"00ff").unwrap();
    assert!(filter.contains_list(&as_text).is_err() && filter.insert_list(&as_text).is_err());
    let text = StandardBloom::from_keys(["00ff"], 0.01).unwrap().to_bytes();
    assert!(filter.merge(&bloomlab::load(&text).unwrap()).is_err());
}

#[test]
fn removing_every_copy_of_a_repeated_key_keeps_the_others() {
    let keys = || (1..=20_000).chain([8]).map(|index| format!("user{index}"));
    for entry in catalog::entries().iter().filter(|it| it.abilities().has(Ability::Remove)) {
        let mut filter = RuntimeFilter::from_keys(entry.name(), keys(), 0.3).unwrap();
        assert_eq!(filter.remove_batch(&["user8"; 2]), Ok(2));
        assert!(keys().all(|key| key == "user8" || filter.contains(key)), "{}", entry.name());
    }
    let mut typed = CuckooSet::from_keys(["a"; 1_000], 0.01).unwrap();
    assert_eq!((typed.len(), typed.remove_batch(&["a"; 1_001])), (1_000, 1_000));
}

#[test]
fn insert_if_absent_stores_one_copy() {
    let mut filter = QuotientSet::with_fpr(10, 0.01).unwrap();
    let stored = (0..100).filter(|_| filter.insert_if_absent((7, "x")).unwrap()).count();
    assert_eq!((stored, filter.len()), (1, 1));
}

#[test]
fn serde_carries_the_saved_form() {
    let filter = CuckooSet::from_keys([std::net::Ipv4Addr::LOCALHOST], 0.01).unwrap();
    let json = serde_json::to_string(&filter).unwrap();
    assert_eq!(serde_json::from_str::<CuckooSet<_>>(&json).unwrap(), filter);
    assert!(serde_json::from_str::<RuntimeFilter<Integer>>(&json).is_err());
}

#[test]
fn calls_by_hash_are_the_calls_by_key() {
    let keys = Vec::from_iter(0..3_000u64);
    let mut by_key = CountingBloom::with_fpr(3_000, 0.01).unwrap();
    let mut by_hash = by_key.clone();
    let hashes = Vec::from_iter(keys.iter().map(|key| by_hash.hash(key)));
    by_key.insert_batch(&keys).unwrap();
    by_hash.insert_hashes(&hashes[1..]).unwrap();
    assert!(by_hash.insert_hash(hashes[0]).unwrap() && by_hash == by_key);
    assert_eq!(by_hash.remove_hashes(&hashes[..1_000]), by_key.remove_batch(&keys[..1_000]));
    assert!(by_hash.remove_hash(hashes[1_000]) && by_key.remove(1_000) && by_hash == by_key);

    let overfilling = Vec::from_iter(bloomlab::hashing::random_words(1).take(3_000));
    assert!(matches!(by_hash.insert_hashes(&overfilling).unwrap_err().cause, Error::Overfull(_)));
}

#[test]
fn a_derived_hash_keeps_the_rate_on_patterned_values() {
    #[derive(Hash)]
    enum Event {
        Move { x: u8, y: i32 },
        Say(String, Vec<u16>),
    }
    let event = |id: u32| match id % 2 {
        0 => Event::Move { x: id as u8, y: (id / 256) as i32 },
        _ => Event::Say(format!("user{}", id / 100), vec![1; id as usize % 100]),
    };
    let (members, strangers) =
        (Vec::from_iter((0..20_000).map(event)), (20_000..220_000).map(event));
    let filter = StandardBloom::from_keys(members.iter().map(bloomlab::ByHash), 0.01).unwrap();
    assert!(members.iter().all(|it| filter.contains(bloomlab::ByHash(it))));
    assert!((filter.estimated_keys() - 20_000.0).abs() < 300.0);
    let passing = strangers.filter(|it| filter.contains(bloomlab::ByHash(it))).count();
    assert!((1_750..2_250).contains(&passing), "{passing}");
}

#[test]
fn a_window_that_follows_a_clock_reads_it_at_each_change_until_it_is_set_by_hand() {
    use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
    use std::time::Duration;
    static SECONDS: AtomicU64 = AtomicU64::new(1_000);
    let clock = bloomlab::Clock::new(|| Duration::from_secs(SECONDS.load(Relaxed)));
    let recipe = bloomlab::Recipe::lasting(Duration::from_secs(60), catalog::Target::Fpr(1e-6));
    let mut recent: RuntimeFilter = recipe.unwrap().empty(100).unwrap().following(clock);
    recent.insert("early").unwrap();
    SECONDS.store(1_100, Relaxed);
    recent.insert("late").unwrap();
    assert!(recent.contains("late") && !recent.contains("early"));

    assert!(recent.advance(Duration::from_secs(5)).is_err());
    recent.advance(Duration::from_secs(1_110)).unwrap();
    SECONDS.store(2_000, Relaxed);
    assert!(recent.now().contains("late"));
}

#[test]
fn a_filter_of_no_type_takes_that_of_its_first_key_or_merge() {
    use bloomlab::{Keys, Value};
    let mut first = RuntimeFilter::<Written>::with_fpr("standard", 100, 0.01).unwrap();
    let mut second = first.clone();
    assert_eq!((first.insert_value(&[Value::Null]), first.key_type()), (Ok(false), None));
    first.insert_keys(Keys::Signed(&[7]), None).unwrap();
    second.merge(&first).unwrap();
    assert_eq!(second.key_type(), Some(KeyType::Int));
    assert!(matches!(second.insert_value(&[Value::Text(b"x")]), Err(Error::WrongKeyType { .. })));
}

#[test]
fn a_typed_filter_becomes_a_run_time_one_with_its_promise() {
    let typed = CuckooSet::from_keys(0..500u64, 0.01).unwrap();
    let mut erased = RuntimeFilter::try_from(typed.clone()).unwrap();
    assert_eq!(erased.to_bytes(), typed.to_bytes());
    assert!(erased.remove(7).unwrap() && erased.extend(1_000..2_000).is_err());
}
