//! Saving, opening and mapping.
#![allow(unsafe_code)]

use std::fs;
use std::path::Path;

use bloomlab::prelude::*;
use bloomlab::{Ability, catalog};

fn mapped(path: &Path) -> std::io::Result<RuntimeFilter<Integer>> {
    // SAFETY: each test changes its own files only by `save`, or while none is mapped.
    unsafe { RuntimeFilter::map(path) }
}

#[test]
fn a_mapped_filter_is_the_saved_one_and_its_changes_stay_its_own() {
    let folder = tempfile::tempdir().unwrap();
    let (path, asked) = (folder.path().join("filter"), Vec::from_iter(0..60_000u64));
    for entry in catalog::entries() {
        let heavy = (0..1_500).flat_map(|key| [key; 256]);
        let built =
            RuntimeFilter::from_keys(entry.name(), (0..30_000u64).chain(heavy), 0.01).unwrap();
        built.save(&path).unwrap();
        let mut filter = mapped(&path).unwrap();
        assert!(filter.contains_batch(&asked) == built.contains_batch(&asked), "{}", entry.name());
        assert!(filter.count_batch(&asked) == built.count_batch(&asked));
        if filter.abilities().has(Ability::Insert) {
            filter.insert(u64::MAX).unwrap();
            assert!(filter.contains(u64::MAX) && fs::read(&path).unwrap() == built.to_bytes());
        }
        filter.save(&path).unwrap();
        assert!(RuntimeFilter::<Integer>::open(&path).unwrap().to_bytes() == filter.to_bytes());
    }
}

#[test]
fn mapping_checks_all_but_the_tables() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("filter");
    let bytes = StandardBloom::from_keys(0..30_000, 0.01).unwrap().to_bytes();
    let opens = |bytes: &[u8]| {
        fs::write(&path, bytes).unwrap();
        (mapped(&path).is_ok(), RuntimeFilter::<Integer>::open(&path).is_ok())
    };
    let flipped =
        |place: usize| [&bytes[..place], &[bytes[place] ^ 1], &bytes[place + 1..]].concat();
    assert!((0..85).all(|place| opens(&flipped(place)) == (false, false)));
    for wrong_length in [&[][..], &bytes[..bytes.len() - 1], &[&bytes[..], &[0]].concat()] {
        assert_eq!(opens(wrong_length), (false, false));
    }
    assert_eq!(opens(&flipped(1_000)), (true, false));
}

#[test]
fn damage_in_a_mapped_file_never_gets_a_good_checksum() {
    let folder = tempfile::tempdir().unwrap();
    let [path, copy] = ["filter", "copy"].map(|name| folder.path().join(name));
    let mut sound = RuntimeFilter::from_keys("standard", 0..30_000, 0.01).unwrap();
    let mut bytes = sound.to_bytes();
    bytes[1_000..2_000].fill(0);
    fs::write(&path, bytes).unwrap();
    let damaged = mapped(&path).unwrap().clone();
    assert!(damaged.save(&copy).is_err() && !copy.exists());
    assert!(RuntimeFilter::<Integer>::from_bytes(&damaged.to_bytes()).is_err());
    assert!(serde_json::to_vec(&damaged).is_err() && sound.merge(&damaged).is_err());
}

#[cfg(unix)]
#[test]
fn a_mapped_file_with_a_second_link_is_not_changed_in_place() {
    let folder = tempfile::tempdir().unwrap();
    let [path, link] = ["filter", "link"].map(|name| folder.path().join(name));
    StandardBloom::from_keys(0..200_000, 0.01).unwrap().save(&path).unwrap();
    fs::hard_link(&path, link).unwrap();
    let filter = mapped(&path).unwrap();
    StandardBloom::from_keys([-1], 0.01).unwrap().save(&path).unwrap();
    assert!((0..200_000).all(|key| filter.contains(key)) && mapped(&path).unwrap().contains(-1));
}

#[test]
fn only_a_filter_or_an_empty_file_is_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let (path, filter) = (folder.path().join("file"), StandardBloom::from_keys([1], 0.01).unwrap());
    let cut_short = &filter.to_bytes()[..20];
    for (contents, replaced) in
        [(&b"B"[..], false), (b"BLOOMLAB notes", false), (b"", true), (cut_short, true)]
    {
        fs::write(&path, contents).unwrap();
        assert_eq!(filter.save(&path).is_ok(), replaced);
        assert_eq!(fs::read(&path).unwrap() != contents, replaced);
    }
}

#[cfg(unix)]
#[test]
fn a_secret_is_not_left_for_everyone_to_read() {
    use std::os::unix::fs::PermissionsExt;

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("filter");
    let mode_after_saving = |hasher| {
        StandardBloom::<Bytes>::with_fpr_and_hasher(9, 0.01, hasher).unwrap().save(&path).unwrap();
        fs::metadata(&path).unwrap().permissions().mode() & 0o777
    };
    let [first, second] = [(); 2].map(|()| KeyHasher::random_siphash().unwrap());
    assert!(first != second && first.seed() >> 64 != 0);
    assert_eq!(mode_after_saving(first), 0o600);
    fs::set_permissions(&path, fs::Permissions::from_mode(0o644)).unwrap();
    assert_eq!([mode_after_saving(first), mode_after_saving(second)], [0o644, 0o600]);
}
