//! Any header, design and contents, in any format, past the lengths and checksums. The input is
//! laid out as a saved filter, so the golden files seed it. It is read as a `RibbonMap` and a `RangeSet` too.
#![no_main]

use std::io::Write;

use bloomlab::range::RangeSet;
use bloomlab::ribbon::RibbonMap;
use bloomlab::{Ability, Batched, Integer, KeyList, KeyType, RuntimeFilter, Written};

/// Places in the header.
const CONTENTS_LENGTH: usize = 44;
const DESIGN_LENGTH: usize = 52;
const CHECKSUM: usize = 54;
/// What follows the design.
const NOTES: usize = 8;
const STATE_NOTES: usize = 8;
const IS_STATE: u8 = 2;

/// The same bytes, with the length and the checksums that they should have.
fn sealed(bytes: &[u8]) -> Option<Vec<u8>> {
    let summed = |part: &[u8]| [part, &crc32fast::hash(part).to_le_bytes()].concat();
    let (mut header, is_first_format) = (bytes.get(..CHECKSUM)?.to_vec(), bytes[8] == 1);
    let body = bytes.get(CHECKSUM + 4..bytes.len() - 4)?;
    let mut described = usize::from(bytes[DESIGN_LENGTH]);
    if bytes[8] >= 3 {
        described += NOTES + STATE_NOTES * usize::from(body.get(described + 6)? & IS_STATE != 0);
    }
    let (design, rest) = body.split_at_checked(described)?;
    let contents = if is_first_format { rest } else { rest.get(4..)? };
    header[CONTENTS_LENGTH..DESIGN_LENGTH].copy_from_slice(&(contents.len() as u64).to_le_bytes());
    let body =
        if is_first_format { summed(body) } else { [summed(design), summed(contents)].concat() };
    Some([summed(&header), body].concat())
}

fn mapped(bytes: &[u8]) -> Option<RuntimeFilter<Written>> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    // SAFETY: nothing else knows of the file, and removing its name leaves its pages.
    #[allow(unsafe_code)]
    unsafe { RuntimeFilter::map(file.path()) }.ok()
}

fn exercise(bytes: &[u8]) -> Option<()> {
    _ = bloomlab::load::<Written>(bytes);
    let bytes = sealed(bytes)?;
    if let Ok(map) = RibbonMap::<Integer>::from_bytes(&bytes) {
        let (keys, again) =
            (Vec::from_iter(0..40u64), RibbonMap::from_bytes(&map.to_bytes()).unwrap());
        assert!(keys.iter().map(|key| again.get(key)).eq(map.get_batch(&keys)));
    }
    if let Ok(filter) = RangeSet::from_bytes(&bytes) {
        let (words, again) = (
            bloomlab::hashing::random_words(1).take(60),
            RangeSet::from_bytes(&filter.to_bytes()).unwrap(),
        );
        let starts = words.map(|word| i128::from(word as i64 >> (word % 64)));
        let ranges = Vec::from_iter(
            starts.zip(0..).map(|(start, shift)| start..start + (1 << (shift % 20))),
        );
        assert!(
            ranges
                .iter()
                .map(|range| again.overlaps(range.clone()))
                .eq(filter.overlaps_batch(&ranges))
        );
        assert!((0.0..=1.0).contains(&filter.implied_fpr()));
    }
    let mut filter = bloomlab::load::<Written>(&bytes).ok()?;
    assert!(filter.bits() <= 1024 * 8 * bytes.len() as u64);
    assert!((0.0..=1.0).contains(&filter.implied_fpr()));

    let mut keys = KeyList::new(filter.label().key_type);
    for key in 0..40u64 {
        _ = keys.push_fields(|_, _, field| field.write_all(&key.to_le_bytes()));
    }
    let (again, answers) =
        (bloomlab::load(&filter.to_bytes()).unwrap(), filter.contains_list(&keys));
    assert_eq!(again.contains_list(&keys), answers);
    // Only a table of 16 KiB or more is mapped and not read.
    if bytes.len() > 16 << 10 {
        assert_eq!(mapped(&bytes).unwrap().contains_list(&keys), answers);
    }
    _ = (filter.count_list(&keys), filter.merge(&again), filter.remove_list(&keys));
    // A growing filter may rightly ask for a stage of any size.
    if !filter.abilities().has(Ability::Grow) && keys.key_type() != KeyType::Fields {
        let accepted = filter.insert_list(&keys).map_or_else(|refused| refused.accepted, |()| 40);
        // A window may be as short as one key.
        let first = if filter.abilities().has(Ability::Expire) { 39 } else { 0 };
        assert!(filter.contains_list(&keys).unwrap()[first..accepted].iter().all(|&found| found));
    }
    Some(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    exercise(bytes);
});
