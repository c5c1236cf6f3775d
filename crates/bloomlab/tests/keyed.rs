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
