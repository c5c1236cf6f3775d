//! The range filter against a sorted list, and against its promise.
#![cfg(not(target_family = "wasm"))]

use std::ops::RangeInclusive;

use bloomlab::hashing::{random_words, reduce};
use bloomlab::range::RangeSet;
use bloomlab::{Error, HashKind, KeyHasher, KeyType, Request};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const LINE: RangeInclusive<i128> = i64::MIN as i128..=u64::MAX as i128;

fn built(keys: &[i128], length: u64, fpr: f64, hasher: KeyHasher) -> bloomlab::Result<RangeSet> {
    RangeSet::build(keys, length, |keys| Request::fpr(keys, fpr), hasher, KeyType::Int)
}

/// Numbers of every size, about both ends of the line and about the seams within it.
fn number() -> impl Strategy<Value = i128> + Clone {
    let anchors = prop::sample::select(vec![*LINE.start(), 0, 0, 0, i64::MAX.into(), *LINE.end()]);
    (anchors, any::<i64>(), 0..64u32).prop_map(|(anchor, word, shift)| {
        (anchor + i128::from(word >> shift)).clamp(*LINE.start(), *LINE.end())
    })
}

fn keys() -> impl Strategy<Value = Vec<i128>> {
    let stepped = (any::<i32>(), 1..1i128 << 30, prop::collection::vec(any::<u16>(), 0..200))
        .prop_map(|(start, step, places)| {
            places.iter().map(|&it| i128::from(start) + step * i128::from(it)).collect()
        });
    prop_oneof![prop::collection::vec(number(), 0..200), stepped]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_range_with_a_key_is_denied(
        keys in keys(),
        others in prop::collection::vec(number(), 20),
        (length, shift) in (any::<u64>(), 0..64u32),
        fpr in prop::sample::select(vec![0.9, 0.01, 1e-9]),
        hash in prop::sample::select(HashKind::ALL.to_vec()),
    ) {
        let (length, hasher) = ((length >> shift).max(1), KeyHasher::new(hash, 5));
        let mut sorted = keys.clone();
        sorted.sort_unstable();
        sorted.dedup();
        let filter = match built(&keys, length, fpr, hasher) {
            Err(Error::Unreachable(_)) if sorted[sorted.len() - 1] - sorted[0] > u64::MAX.into() => return Ok(()),
            filter => filter?,
        };
        prop_assert_eq!(filter.keys(), sorted.len() as u64);
        prop_assert_eq!(&built(&sorted, length, fpr, hasher)?, &filter);
        prop_assert_eq!(&RangeSet::from_bytes(&filter.to_bytes())?, &filter);

        let reaches = [0, 1, length / 2, length, length.saturating_mul(37)].map(i128::from);
        let around = |&at: &i128| reaches.into_iter().flat_map(move |far| [at - far..=at, at..=at + far, at + 1..=at + far]);
        let mut ranges = Vec::from_iter(keys.iter().take(30).chain(&others).flat_map(around));
        ranges.extend(others.windows(2).map(|two| two[0]..=two[1]));
        for (range, answer) in ranges.iter().zip(filter.overlaps_batch(&ranges)) {
            let next = sorted.get(sorted.partition_point(|key| key < range.start()));
            let holds = next.is_some_and(|key| range.contains(key));
            prop_assert!(answer == holds || answer && !filter.is_exact(), "{:?}", range);
            prop_assert_eq!(answer, filter.overlaps(range.clone()));
        }
        for &key in keys.iter().take(5) {
            prop_assert!(filter.overlaps(key..) && filter.overlaps(..=key) && !filter.overlaps(key..key));
        }
        prop_assert_eq!(filter.overlaps::<u64>(..), !keys.is_empty());
    }
}

const KEYS: u64 = 60_000;
const LENGTH: u64 = 32;

/// Scattered, evenly spaced but for one key, and in runs. The last key is far off, so that none is kept exactly.
fn patterns() -> [Vec<i128>; 4] {
    let word = |seed| random_words(seed).map(|it| i128::from(it >> 2));
    let spaced =
        |step| (0..i128::from(KEYS)).map(move |it| it * step).chain([(1 << 62) + 1]).collect();
    let runs =
        word(2).take(KEYS as usize / 20).flat_map(|start| (0..20).map(move |it| start + 40 * it));
    [
        word(1).take(KEYS as usize).collect(),
        spaced(i128::from(LENGTH) + 1),
        spaced(1 << 20),
        runs.collect(),
    ]
}

/// The share that pass, of the ranges which start right after a key.
fn rate_beside(keys: &[i128], passes: impl Fn(RangeInclusive<i128>) -> bool) -> f64 {
    keys.iter().filter(|&&key| passes(key + 1..=key + i128::from(LENGTH))).count() as f64
        / keys.len() as f64
}

#[test]
fn each_filter_keeps_its_rate_right_beside_the_keys() {
    for keys in patterns() {
        let rates = [0, 1, 2, 3, 4, 5, 6, 7].map(|seed| {
            let filter = built(&keys, LENGTH, 0.01, KeyHasher::xxh3(seed)).unwrap();
            assert!(!filter.is_exact() && (filter.implied_fpr() / 0.01 - 1.0).abs() < 0.02);
            rate_beside(&keys, |range| filter.overlaps(range))
        });
        assert!(rates.iter().all(|rate| (0.007..0.013).contains(rate)), "{rates:?}");
        assert!((0.0093..0.0107).contains(&(rates.iter().sum::<f64>() / 8.0)), "{rates:?}");

        // The same check fails a filter that only drops the keys' low bits.
        let coarse =
            RangeSet::from_keys(keys.iter().map(|key| key >> 3), LENGTH / 8, 0.01).unwrap();
        assert!(
            rate_beside(&keys, |range| coarse.overlaps(range.start() >> 3..=range.end() >> 3))
                > 0.5
        );
    }
}

#[test]
fn the_model_gives_the_rate_at_any_length() {
    let filter = built(&patterns()[0], LENGTH, 0.02, KeyHasher::default()).unwrap();
    for length in [1, 7, 32, 500, 5_000] {
        let starts = random_words(!length).take(200_000).map(|word| reduce(word, 1 << 62));
        let hits = starts.filter(|&start| filter.overlaps(start..start + length)).count() as f64;
        let expected = 200_000.0 * filter.design().predict(length);
        assert!(
            (hits - expected).abs() < 4.0 * expected.sqrt(),
            "{hits} for {expected} at {length}"
        );
    }
}

#[test]
fn the_size_is_within_the_bound_whatever_the_keys() {
    let dense = Vec::from_iter((0..i128::from(KEYS)).chain([1 << 62]));
    for keys in patterns().into_iter().chain([dense]) {
        for step in 0..24 {
            let (length, fpr) = (1 << step, 0.3 * 0.917f64.powi(step));
            let bits = built(&keys, length, fpr, KeyHasher::default()).unwrap().bits() as f64;
            assert!(
                bits / keys.len() as f64 <= (length as f64 / fpr).log2() + 2.2,
                "{length} at {fpr}"
            );
        }
    }
}

#[test]
fn a_budget_is_kept_and_buys_exact_keys_if_it_can() {
    let within = |keys: &[i128], bits| {
        RangeSet::build(
            keys,
            1_000,
            |keys| Request::bits_per_key(keys, bits),
            KeyHasher::default(),
            KeyType::Int,
        )
    };
    let run = Vec::from_iter((0..9_000).chain([1 << 62]));
    assert!(
        within(&run, 17.5).unwrap().bits() as f64 <= 17.5 * 9_001.0 && within(&run, 8.0).is_err()
    );
    assert!(within(&run[..9_000], 8.0).unwrap().is_exact());
}

#[test]
fn a_common_step_costs_nothing() {
    let seconds = Vec::from_iter(random_words(1).take(9_000).map(|word| word >> 32));
    let in_units = |unit: u64| {
        RangeSet::from_keys(seconds.iter().map(|it| it * unit), 60 * unit, 0.01).unwrap()
    };
    assert_eq!(in_units(1_000_000_000).bits(), in_units(1).bits());
}

#[test]
fn a_file_maps_and_any_damage_is_found() {
    let (keys, folder) = (&patterns()[0], tempfile::tempdir().unwrap());
    let (filter, path) =
        (RangeSet::from_keys(keys, LENGTH, 0.01).unwrap(), folder.path().join("f"));
    filter.save(&path).unwrap();
    // SAFETY: nothing else knows of the file.
    #[allow(unsafe_code)]
    let mapped = unsafe { RangeSet::map(&path) }.unwrap();
    assert!(
        mapped.verify().is_ok() && mapped == filter && RangeSet::open(&path).unwrap() == filter
    );
    assert_eq!(
        serde_json::from_str::<RangeSet>(&serde_json::to_string(&filter).unwrap()).unwrap(),
        filter
    );

    let bytes = RangeSet::from_keys(&keys[..50], LENGTH, 0.01).unwrap().to_bytes();
    assert_eq!(bloomlab::load::<bloomlab::Integer>(&bytes).err(), Some(Error::IsARangeFilter));
    for place in 0..bytes.len() {
        let mut damaged = bytes.clone();
        damaged[place] ^= 0x10;
        assert!(
            RangeSet::from_bytes(&damaged).is_err()
                && RangeSet::from_bytes(&bytes[..place]).is_err()
        );
    }
}
