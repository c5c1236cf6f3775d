//! Saved filters keep their meaning: each committed file loads, holds its keys, and is rebuilt
//! byte for byte.
//!
//! A file is never edited once released. `BLOOMLAB_ADD_GOLDEN=1` writes the files of new variants.

use std::fs;
use std::path::Path;

use bloomlab::catalog::{self, Entry};
use bloomlab::{HashKind, KeyHasher, KeyType, Label, Labelled, Promise};

const KEYS: u64 = 200;

fn members(label: &Label, repeats: bool) -> Vec<u64> {
    let hash = |index: u64| match label.key_type {
        KeyType::Int => label.hasher.hash(index as i64 - 100),
        _ => label.hasher.hash(format!("{}{index}", "kéy ".repeat(index as usize % 70))),
    };
    let heavy = if repeats { 300 } else { 0 };
    (0..KEYS).chain((0..heavy).map(|_| 7)).map(hash).collect()
}

fn check(name: &str, entry: &Entry, hash: HashKind, key_type: KeyType) {
    let promise = Some(Promise { capacity: KEYS, fpr: 0.01 });
    let label = Label { hasher: KeyHasher::new(hash, 42), key_type, promise };
    let members = members(&label, entry.abilities().count);
    let filter = entry.for_fpr(KEYS, 0.01).unwrap().build(&members).unwrap();
    let rebuilt = Labelled { label, filter }.to_bytes().unwrap();

    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/golden/{name}.bloom"));
    if std::env::var_os("BLOOMLAB_ADD_GOLDEN").is_some() && !path.exists() {
        fs::write(&path, &rebuilt).unwrap();
    }
    let committed = fs::read(&path).unwrap_or_else(|error| panic!("{name}: {error}"));
    let loaded = Labelled::from_bytes(&committed).unwrap();
    assert!(members.iter().all(|&hash| loaded.filter.contains_hash(hash)), "{name} denies a key");
    assert!(committed == rebuilt, "{name} is rebuilt with other bytes");
}

#[test]
fn every_variant_keeps_its_bytes() {
    for entry in catalog::entries() {
        check(entry.name(), entry, HashKind::Murmur3, KeyType::Text);
    }
}

#[test]
fn every_hash_keeps_its_values() {
    for hash in HashKind::ALL {
        for key_type in [KeyType::Bytes, KeyType::Int] {
            let name = format!("hash-{}-{}", hash.name(), key_type.name());
            check(&name, catalog::find("standard").unwrap(), hash, key_type);
        }
    }
}
