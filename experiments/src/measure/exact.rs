//! The reference: a hash set that holds the keys themselves.
//!
//! It is the table inside the standard `HashSet`, used directly so that it takes ready hashes as
//! the filters do. Its keys lie end to end, which is less memory than a `HashSet<String>` takes.

use std::ops::Range;

use bloomlab::Abilities;
use bloomlab::Ability;
use hashbrown::HashTable;

use super::Row;
use super::compare::Hashed;
use super::timing::{self, Timings};

/// One round of the set, with its size and errors written to `row`.
pub fn turn(hashed: &Hashed, row: &mut Row, timings: &mut Timings) {
    let (members, strangers) = (&hashed.workload.members, &hashed.workload.strangers);
    let key_at = |&place: &u32| members.get(place as usize);
    let (mut set, build) = timing::repeated(members.len(), || {
        let mut set = HashTable::with_capacity(members.len());
        for (place, &hash) in (0u32..).zip(&hashed.members) {
            let same_key = |other: &u32| key_at(other) == key_at(&place);
            set.entry(hash, same_key, |&other| hashed.members[other as usize]).or_insert(place);
        }
        set
    });
    timings.build.record(build);

    let holds =
        |(hash, key): &(u64, &[u8])| set.find(*hash, |place| key_at(place) == *key).is_some();
    let hits =
        |places: Range<usize>| places.map(|at| (hashed.hits[at], key_at(&hashed.sample[at])));
    let misses = |places: Range<usize>| places.map(|at| (hashed.strangers[at], strangers.get(at)));
    let (all_hits, all_misses) = (hashed.hits.len(), hashed.misses().len());
    for lap in 0..timing::rounds(members.len()).1 {
        let [asked, others] = [all_hits, all_misses].map(|all| timing::share(all, lap));
        let hit = timing::repeated(asked.len(), || hits(asked.clone()).filter(holds).count()).1;
        let miss =
            timing::repeated(others.len(), || misses(others.clone()).filter(holds).count()).1;
        // A set has no batch call, so its two times are one.
        [&mut timings.hit, &mut timings.hit_single].into_iter().for_each(|times| times.record(hit));
        [&mut timings.miss, &mut timings.miss_single]
            .into_iter()
            .for_each(|times| times.record(miss));
    }

    if row.probes.is_none() {
        let passed = misses(0..all_misses).filter(holds).count();
        row.false_negatives = Some(hits(0..all_hits).filter(|it| !holds(it)).count() as u64);
        (row.probes, row.false_positives) = (Some(all_misses as u64), Some(passed as u64));
        row.probed_fpr = Some(passed as f64 / all_misses as f64);
    }
    row.abilities = Abilities::from_iter(
        Ability::ALL.into_iter().filter(|it| !matches!(it, Ability::Count | Ability::Expire)),
    )
    .to_string();
    row.set_size(8.0 * (set.allocation_size() as u64 + members.stored_bytes()) as f64, None);

    let remove = |&(hash, key): &(u64, &[u8])| {
        set.find_entry(hash, |place| key_at(place) == key).map(|it| it.remove()).is_ok()
    };
    timings.remove.record(timing::per_key(all_hits, || hits(0..all_hits).filter(remove).count()).1);
}
