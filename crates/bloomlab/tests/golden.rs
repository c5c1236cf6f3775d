//! Saved filters keep their meaning. Each committed file loads and holds its keys. Those of the
//! present format are rebuilt byte for byte, and older ones still take every change.
//!
//! A file is never edited once released. `BLOOMLAB_ADD_GOLDEN=1` writes the files that are missing.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use bloomlab::catalog::{self, Entry, Target};
use bloomlab::range::RangeSet;
use bloomlab::ribbon::{Exactly, RibbonMap};
use bloomlab::sync::{Digests, SketchReader};
use bloomlab::{
    Ability, Batched, HashKind, KeyHasher, KeyList, KeyType, Recipe, RuntimeFilter, Seen, Value,
    Written, window,
};

const KEYS: u64 = 200;
const HEAVY_KEY: u64 = 7;
const NOT_IN_FORMAT_1: [&str; 3] = ["ribbon-exact", "window", "age-partitioned"];

struct Case {
    name: String,
    entry: &'static Entry,
    hash: HashKind,
    key_type: KeyType,
    keys: u64,
}

impl Case {
    fn of(entry: &'static Entry) -> Self {
        let (hash, key_type) = (HashKind::Murmur3, KeyType::Text);
        Self { name: entry.name().into(), entry, hash, key_type, keys: KEYS }
    }

    fn hashed(hash: HashKind, key_type: KeyType) -> Self {
        let name = format!("hash-{}-{}", hash.name(), key_type.to_string().replace(',', "-"));
        Self { name, hash, key_type, ..Self::of(catalog::find("standard").unwrap()) }
    }

    fn has(&self, ability: Ability) -> bool {
        self.entry.abilities().has(ability)
    }

    fn list(&self, indexes: impl IntoIterator<Item = u64>) -> KeyList {
        let mut keys = KeyList::new(self.key_type);
        for index in indexes {
            let written = match self.key_type {
                KeyType::Int => (index as i64 - 100).to_string(),
                KeyType::Uuid => format!("{index:032x}"),
                KeyType::Ip => format!("10.0.0.{index}"),
                _ => format!("{}{index}", "kéy ".repeat(index as usize % 70)),
            };
            keys.push_written(written.as_bytes()).unwrap();
        }
        keys
    }

    fn recipe(&self) -> Recipe {
        let (hasher, key_type) = (KeyHasher::new(self.hash, 42), Some(self.key_type));
        Recipe { choice: self.entry.into(), target: Target::Fpr(0.01), hasher, key_type }
    }

    fn built(&self) -> Vec<u8> {
        let mut gathered = self.recipe().gather();
        gathered.add(&self.list((0..self.keys).chain([HEAVY_KEY; 300]))).unwrap();
        self.recipe().build::<Written>(gathered).unwrap().to_bytes()
    }

    fn assert_holds(
        &self,
        filter: &RuntimeFilter<Written>,
        indexes: impl IntoIterator<Item = u64>,
    ) {
        let answers = filter.contains_list(&self.list(indexes)).unwrap();
        assert!(answers.iter().all(|&found| found), "{} denies a key", self.name);
    }

    fn assert_counts(&self, filter: &RuntimeFilter<Written>, copies: u64) {
        if let Ok(counts) = filter.count_list(&self.list([HEAVY_KEY])) {
            assert!((copies..2 * copies).contains(&counts[0]), "{} counts {counts:?}", self.name);
        }
    }
}

fn path(folder: &str, name: &str) -> PathBuf {
    format!("{}/tests/{folder}/{name}.bloom", env!("CARGO_MANIFEST_DIR")).into()
}

/// A committed file of the present format, which must be what is built now.
fn committed(name: &str, built: &[u8]) -> Vec<u8> {
    let path = path("golden/format-3", name);
    if std::env::var_os("BLOOMLAB_ADD_GOLDEN").is_some() && !path.exists() {
        fs::write(&path, built).unwrap();
    }
    let committed = fs::read(&path).unwrap_or_else(|error| panic!("{name}: {error}"));
    assert!(committed == built, "{name} is rebuilt with other bytes");
    committed
}

fn format_2(name: &str) -> Vec<u8> {
    fs::read(path("golden/format-2", name)).unwrap()
}

/// [`committed`], and the file that the same build gave in format 2.
fn in_both_formats(name: &str, built: &[u8]) -> [Vec<u8>; 2] {
    [committed(name, built), format_2(name)]
}

fn cases_of_every_format() -> impl Iterator<Item = Case> {
    let hashes =
        HashKind::ALL.map(|hash| [KeyType::Bytes, KeyType::Int].map(|it| Case::hashed(hash, it)));
    catalog::entries().iter().map(Case::of).chain(hashes.into_iter().flatten())
}

#[test]
fn format_3_is_rebuilt_byte_for_byte_and_format_2_answers_alike() {
    let aligned =
        Case { name: "aligned".into(), keys: 14_000, ..Case::hashed(HashKind::Xxh3, KeyType::Int) };
    let typed = [KeyType::Uuid, KeyType::Ip].map(|key_type| Case::hashed(HashKind::Xxh3, key_type));
    for case in cases_of_every_format().chain(typed).chain([aligned]) {
        let committed = committed(&case.name, &case.built());
        let filter = bloomlab::load(&committed).unwrap();
        case.assert_holds(&filter, 0..case.keys);
        case.assert_counts(&filter, 301);

        let earlier = bloomlab::load(&format_2(&case.name)).unwrap();
        let probes = case.list(0..250);
        assert_eq!(earlier.summary(), filter.summary());
        assert_eq!(earlier.contains_list(&probes), filter.contains_list(&probes));
        assert_eq!(earlier.count_list(&probes), filter.count_list(&probes));
        let saved_again = bloomlab::load::<Written>(&earlier.to_bytes()).unwrap();
        assert!(saved_again.label().predates_format_3 && !filter.label().predates_format_3);
        case.assert_holds(&saved_again, 0..case.keys);
    }
}

#[test]
fn the_types_and_notes_of_format_3_are_rebuilt_byte_for_byte() {
    let key_type = "caseless,int,decimal".parse().unwrap();
    let mut keys = KeyList::new(key_type);
    let fields = [Value::Text("ZOË".as_bytes()), Value::Integer(-7), Value::double(12.5)];
    Value::push_key(&fields, &mut keys).unwrap();
    let mut seen = Seen::new(KeyHasher::xxh3(42), key_type, None).unwrap();
    seen.mark_first(&keys, &mut [false]).unwrap();
    seen.take_keys_from("id").unwrap();
    let state = committed("state", &seen.filter().to_bytes());
    assert!(bloomlab::load(&state).unwrap().contains(("Zoë", -7, "12.50")));
    let mut resumed = Seen::resume(bloomlab::load(&state).unwrap()).unwrap();
    assert!(resumed.take_keys_from("name").is_err() && resumed.take_keys_from("id").is_ok());
}

#[test]
fn what_no_plain_build_makes_is_rebuilt_byte_for_byte_too() {
    let mut sketch = Vec::new();
    Digests::from_keys(0..KEYS).unwrap().write_sketch(Some(10), &mut sketch).unwrap();
    for sketch in in_both_formats("sketch", &sketch) {
        let ours = Vec::from_iter(9..=KEYS);
        assert_eq!(SketchReader::open(&sketch[..]).unwrap().diff_keys(&ours).unwrap().0, [&KEYS]);
    }

    let exact = Exactly::closed().build(0..KEYS, KEYS..50 * KEYS).unwrap();
    for exact in in_both_formats("excluding", &exact.to_bytes()) {
        let exact = bloomlab::load(&exact).unwrap();
        assert!((0..50 * KEYS).all(|key| exact.contains(key) == (key < KEYS)));
    }

    let map = RibbonMap::from_pairs((0..KEYS).map(|key| (key, key % 7)), 3).unwrap();
    for map in in_both_formats("map", &map.to_bytes()) {
        assert_eq!(RibbonMap::from_bytes(&map).unwrap().get(20), 6);
    }

    let mut timed = window::by_clock(Duration::from_secs(50), KEYS, 1e-4).unwrap();
    (0..KEYS).for_each(|key| _ = timed.insert_at(key, Duration::from_secs(key)).unwrap());
    for timed in in_both_formats("by-clock", &timed.to_bytes()) {
        let timed = bloomlab::load(&timed).unwrap();
        assert!(timed.contains(KEYS - 51) && !timed.contains(KEYS - 80));
    }

    let counted =
        RuntimeFilter::from_keys("cuckoo", (0..9 * KEYS).map(|key| key % KEYS), 1e-4).unwrap();
    for counted in in_both_formats("packed-counts", &counted.to_bytes()) {
        let counted = bloomlab::load(&counted).unwrap();
        assert!((0..KEYS).all(|key| counted.count(key) == Ok(9)));
    }
}

#[test]
fn range_filters_are_rebuilt_byte_for_byte() {
    for (name, count, step) in [("range", 9_000, 1_000_003), ("range-exact", 200, 10)] {
        let keys = Vec::from_iter((0..count).map(|key: i64| key * step + key % 3 * 2 - 500));
        let built = RangeSet::from_keys(&keys, 32, 0.01).unwrap().to_bytes();
        let filter = RangeSet::from_bytes(&committed(name, &built)).unwrap();
        assert!(keys.iter().all(|&key| filter.overlaps(key - 9..=key)) && !filter.contains(-498));
        assert_eq!(filter.is_exact(), name == "range-exact");
    }
}

#[test]
fn format_1_opens_whole_and_takes_every_change() {
    for case in cases_of_every_format().filter(|case| !NOT_IN_FORMAT_1.contains(&case.entry.name()))
    {
        // Tables of slots were built with one copy of each key.
        let copies = if case.entry.copies_take_room() { 1 } else { 301 };
        let Ok(committed) = fs::read(path("golden", &case.name)) else {
            panic!("no {}", case.name)
        };
        let mut filter = bloomlab::load::<Written>(&committed).unwrap();
        case.assert_holds(&filter, 0..KEYS);
        case.assert_counts(&filter, copies);
        let saved_again = bloomlab::load::<Written>(&filter.to_bytes()).unwrap();
        assert_eq!(
            (saved_again.summary().implied_fpr, saved_again.label()),
            (filter.implied_fpr(), filter.label())
        );

        let mut held = 0..KEYS;
        if case.has(Ability::Insert) {
            filter.insert_list(&case.list(KEYS..KEYS + 3)).unwrap();
            held.end += 3;
        }
        if case.has(Ability::Merge) {
            let mut shard = case.recipe().empty(KEYS).unwrap();
            shard.insert_list(&case.list([held.end])).unwrap();
            filter.merge(&shard).unwrap();
            held.end += 1;
        }
        if case.has(Ability::Remove) {
            assert_eq!(filter.remove_list(&case.list(0..5)).unwrap(), [true; 5]);
            held.start += 5;
        }
        let changed = bloomlab::load(&filter.to_bytes()).unwrap();
        case.assert_holds(&changed, held);
        case.assert_counts(&changed, copies);
    }
}

#[test]
fn keys_that_only_a_program_has_keep_their_hashes() {
    let hasher = KeyHasher::xxh3(42);
    assert_eq!(
        [hasher.hash(u128::MAX), hasher.hash((7, "kéy"))],
        [18425975327642735507, 16178962469461102434]
    );
}
