//! Random designs and random changes, against an exact multiset.

use std::collections::HashMap;

use bloomlab::catalog::{self, Entry, Target};
use bloomlab::{Ability, Error, Recipe, Request, RuntimeFilter, Spec};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[derive(Clone, Debug)]
enum Change {
    Insert(Vec<u8>),
    Remove(u8),
    Merge(Vec<u8>),
    Reload,
}

fn changes() -> impl Strategy<Value = Vec<Change>> {
    let keys = || prop::collection::vec(prop_oneof![0..60u8, 0..3u8], 0..12);
    let change = prop_oneof![
        4 => keys().prop_map(Change::Insert),
        8 => prop_oneof![0..60u8, 0..3u8].prop_map(Change::Remove),
        1 => keys().prop_map(Change::Merge),
        1 => Just(Change::Reload),
    ];
    prop::collection::vec(change, 0..60)
}

fn entries() -> impl Strategy<Value = usize> {
    0..catalog::entries().len()
}

/// A spec with one of the variant's parameters, or none, set to the value.
fn spec_with(entry: &Entry, parameter: usize, value: impl ToString) -> Spec {
    let bare = Spec::new(entry.name());
    entry.parameters().get(parameter).map_or(bare.clone(), |name| bare.with(name, value))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1_500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_change_loses_a_key_or_lowers_a_count(
        entry in entries().prop_filter("static", |&it| catalog::entries()[it].abilities().has(Ability::Insert)),
        (parameter, value) in (0..6usize, 1..33u32),
        (capacity, fpr) in (1..200u64, 0.001..0.6),
        changes in changes(),
    ) {
        let entry = &catalog::entries()[entry];
        let request = Request::fpr(capacity, fpr)?;
        let design = entry.fit(&spec_with(entry, parameter, value), request).or_else(|_| entry.for_fpr(capacity, fpr))?;
        let empty = || Recipe::new(&design.spec().to_string(), Target::Unstated)?.empty(1);
        let mut ours: RuntimeFilter<_> = empty()?;
        let mut exact = HashMap::<u8, u64>::new();
        let mut inserts = Vec::new();

        for change in changes {
            let mut added = Vec::new();
            match change {
                Change::Insert(keys) => {
                    added = keys;
                    if let Err(refused) = ours.insert_batch(&added) {
                        added.truncate(refused.accepted);
                    }
                }
                Change::Remove(key) => if let Some(count @ 1..) = exact.get_mut(&key)
                    && ours.abilities().has(Ability::Remove)
                {
                    prop_assert!(ours.remove(key)?);
                    *count -= 1;
                },
                Change::Merge(keys) => if let Ok(mut other) = empty()
                    && other.extend(&keys).is_ok()
                    && ours.merge(&other).is_ok()
                {
                    added = keys;
                },
                Change::Reload => ours = bloomlab::load(&ours.clone().to_bytes())?,
            }
            for key in added {
                *exact.entry(key).or_default() += 1;
                inserts.push(key);
                if let Some(expired) = design.window().and_then(|last| inserts.iter().rev().nth(last as usize)) {
                    *exact.entry(*expired).or_default() -= 1;
                }
            }
            for (&key, &count) in &exact {
                prop_assert!(count == 0 || ours.contains(key), "{design:?} lost a key");
                prop_assert!(ours.count(key).unwrap_or(count) >= count);
            }
        }
    }

    #[test]
    fn any_design_text_gives_a_sound_design_or_an_error(
        entry in entries(),
        parameter in 0..4usize,
        value in "[0-9]{0,21}|[0-9._e%kMB-]{0,8}|\\PC{0,4}",
    ) {
        let entry = &catalog::entries()[entry];
        let text = spec_with(entry, parameter, value).to_string();
        match text.parse().and_then(|spec| entry.sized(&spec, Request::fpr(1_000, 0.01)?)) {
            Ok(design) => prop_assert!(design.predict(1_000).is_some_and(|it| it.fpr <= 0.010_000_01)),
            Err(error) => prop_assert!(matches!(error, Error::Invalid(_) | Error::Unreachable(_))),
        }
    }
}

#[test]
fn removing_a_batch_is_removing_its_keys_in_turn() {
    // Plain members, then strangers, a key too often, and one whose counters are full.
    let stored = Vec::from_iter((0..3_000u64).chain([7; 300]));
    let batches =
        [Vec::from_iter(100..1_500), Vec::from_iter(2_000..4_000), vec![1_600; 3], vec![7; 40]];
    for spec in ["counting", "counting:width=2", "counting:width=3", "counting:width=8", "spectral"]
    {
        let empty = || Recipe::new(spec, Target::Fpr(0.01)).unwrap().empty(4_000).unwrap();
        let [mut batched, mut single]: [RuntimeFilter<_>; 2] = [empty(), empty()];
        batched.insert_batch(&stored).unwrap();
        single.insert_batch(&stored).unwrap();
        for keys in &batches {
            let removed = keys.iter().filter(|&key| single.remove(key).unwrap()).count();
            assert_eq!(batched.remove_batch(keys).unwrap(), removed, "{spec}");
            assert!(batched.to_bytes() == single.to_bytes(), "{spec}");
        }
    }
}
