//! Redis.

use bloomlab_core::bloom::theory::at_least_once;
use bloomlab_core::{Ability, Error};

use super::advice::{Advice, smallest_by_two_knobs};
use super::setting::{Recipe, Setting, Want};
use crate::double_hashing::double_hashing_bound;
use crate::redis::RedisBloom;

const MOST_CAPACITY: u64 = 1 << 30;
const HIGHEST_FPR: f64 = 0.25;
/// A cuckoo filter lowers its rate only by standing empty. Past this it is not worth having.
const MOST_CUCKOO_BITS_PER_KEY: u64 = 256;

fn too_many() -> Error {
    Error::Unreachable("it would take a capacity over Redis's limit of 2^30; split the keys".into())
}

/// The bits and rate of a chain that holds `keys` keys, and of one that has grown without limit.
fn chain(fpr: f64, capacity: u64, keys: u64) -> (u64, f64, f64) {
    let (mut bits, mut now, mut ever, mut left) = (0u64, 0.0, 0.0, keys);
    for layer in (0..30).take_while(|&layer| capacity >> (50 - layer) == 0) {
        let (room, rate) = (capacity << layer, fpr / 2f64.powi(layer + 1));
        let (size, probes) = RedisBloom::layer_size(room, rate);
        ever += double_hashing_bound(size, room, probes);
        if left > 0 {
            (bits, now) = (bits + size, now + double_hashing_bound(size, left.min(room), probes));
            left = left.saturating_sub(room);
        }
    }
    (bits, now.min(1.0), ever)
}

pub fn advise_bloom(want: Want) -> Advice {
    let bounded = |text, bits, fpr, recipe| Setting {
        is_bound: true,
        recipe: Some(recipe),
        ..Setting::new(text, bits, fpr)
    };
    let fixed = |capacity, fpr: f64| {
        let (bits, probes) = RedisBloom::layer_size(capacity, fpr);
        let (text, recipe) = (
            format!("BF.RESERVE key {fpr} {capacity} NONSCALING"),
            Recipe::RedisBloom { fpr, capacity, expansion: None },
        );
        (fpr <= HIGHEST_FPR)
            .then(|| bounded(text, bits, double_hashing_bound(bits, want.keys, probes), recipe))
    };
    let scaling = |capacity, fpr: f64| {
        let (bits, now, ever) = chain(fpr, capacity, want.keys);
        (
            bounded(
                format!("BF.RESERVE key {fpr} {capacity}"),
                bits,
                now,
                Recipe::RedisBloom { fpr, capacity, expansion: Some(2) },
            ),
            ever,
        )
    };
    let grows = want.abilities.has(Ability::Grow);
    // Each layer is full before the next, so a small first layer keeps its floor however it grows.
    let capacities = (0..31)
        .map(|doublings| want.keys.saturating_mul(1 << doublings))
        .take_while(|&capacity| capacity <= MOST_CAPACITY);
    let mut lasting = capacities.flat_map(|capacity| {
        [1.0, 0.5].map(|share| scaling(capacity, share * want.fpr.min(HIGHEST_FPR)))
    });
    let advised = match grows {
        true => lasting.find(|(_, ever)| *ever <= want.fpr).map(|it| it.0),
        false => smallest_by_two_knobs(want, MOST_CAPACITY, fixed),
    };
    let obvious = (want.keys <= MOST_CAPACITY)
        .then(|| scaling(want.keys, want.fpr.min(HIGHEST_FPR)).0)
        .ok_or_else(too_many);
    let unreserved = Setting { text: "BF.ADD, with no BF.RESERVE".into(), ..scaling(100, 0.01).0 };
    let note = if grows {
        "It adds a layer whenever the last is full. The advice keeps the rate however far it grows; the table shows only these keys."
    } else {
        "A full NONSCALING filter refuses further keys."
    };
    let valkey = "valkey-bloom takes the same command for another filter; this advice is not verified for it.";
    Advice {
        advised: advised.ok_or_else(too_many),
        obvious,
        others: vec![("unreserved", unreserved)],
        notes: vec![format!("{note} {valkey}")],
    }
}

pub fn advise_cuckoo(want: Want) -> Advice {
    const ITERATIONS: u16 = 500;
    let keys = want.keys as f64;
    let one_table = |bucket_size: u8, buckets: u64, load: f64| {
        let (capacity, sharing) =
            (buckets * u64::from(bucket_size), 2.0 * keys / (255.0 * buckets as f64));
        // Too many keys with one fingerprint and pair of buckets would make Redis add a table.
        let crowding: f64 =
            (1..=2 * bucket_size).map(|others| sharing / f64::from(others + 1)).product();
        let text = format!(
            "CF.RESERVE key {capacity} BUCKETSIZE {bucket_size} MAXITERATIONS {ITERATIONS}"
        );
        let setting =
            Setting::new(text, 8 * capacity, at_least_once(2.0 / (255.0 * buckets as f64), keys));
        let safe = keys + 4.0 * keys.sqrt() <= load * capacity as f64 && keys * crowding <= 1e-4;
        safe.then_some(Setting {
            recipe: Some(Recipe::RedisCuckoo { capacity, bucket_size, iterations: ITERATIONS }),
            ..setting
        })
    };
    let tables = [(1, 0.25), (2, 0.7), (4, 0.9), (8, 0.93)].into_iter().flat_map(|(size, load)| {
        (1..40).filter_map(move |power| one_table(size, 1 << power, load))
    });
    let affordable = |setting: &Setting| {
        setting.bits() <= want.keys.saturating_mul(MOST_CUCKOO_BITS_PER_KEY).max(1 << 16)
    };
    let refusal = || {
        Error::Unreachable(format!(
            "its fingerprints are one byte, so this rate would take over {MOST_CUCKOO_BITS_PER_KEY} bits a key"
        ))
    };
    // How many tables these grow is a matter of chance, so they have no model.
    let untuned = |text: String, capacity| Setting {
        text,
        modelled: None,
        is_bound: false,
        recipe: Some(Recipe::RedisCuckoo { capacity, bucket_size: 2, iterations: 20 }),
    };
    let within_limit =
        |capacity, setting| if capacity <= MOST_CAPACITY { Ok(setting) } else { Err(too_many()) };
    let (best, capacity) =
        (tables.filter(|it| it.meets(want)).min_by_key(Setting::bits), want.keys.max(4));
    Advice {
        advised: best.filter(affordable).ok_or_else(refusal).and_then(|it| within_limit(it.bits() / 8, it)),
        obvious: within_limit(capacity, untuned(format!("CF.RESERVE key {capacity}"), capacity)),
        others: vec![("unreserved", untuned("CF.ADD, with no CF.RESERVE".into(), 1_024))],
        notes: vec!["It has no knob for the rate, which follows from the load. Each table that it adds when full adds to the rate. At 32 tables it refuses every key. Add each key once, and delete only keys that were added.".into()],
    }
}
