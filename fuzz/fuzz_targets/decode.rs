//! Any design and contents, past the checksums. The input is laid out as the tail of a saved filter,
//! so the golden files seed it.
#![no_main]

use bloomlab::catalog;
use bloomlab::format::Envelope;
use bloomlab::hashing::random_words;
use bloomlab::{KeyHasher, KeyType, Label, Labelled};

/// Where a saved filter gives the length of its design, and where that design starts.
const DESIGN_LENGTH: usize = 52;
const DESIGN: usize = 58;

fn exercise(bytes: &[u8]) -> Option<()> {
    _ = Labelled::from_bytes(bytes);
    let (design, payload) = bytes
        .get(DESIGN..bytes.len().checked_sub(4)?)?
        .split_at_checked(bytes[DESIGN_LENGTH].into())?;
    let label = Label { hasher: KeyHasher::default(), key_type: KeyType::Text, promise: None };
    let envelope = Envelope { label, spec: str::from_utf8(design).ok()?.parse().ok()?, payload };
    let filter = catalog::find(envelope.spec.variant()).ok()?.decode(&envelope).ok()?;
    assert!(
        filter.bits() <= 1024 * 8 * bytes.len() as u64
            && (0.0..=1.0).contains(&filter.implied_fpr())
    );

    let mut loaded = Labelled { label, filter };
    let again = Labelled::from_bytes(&loaded.to_bytes().unwrap()).unwrap();
    let (hashes, mut answers) = (Vec::from_iter(random_words(1).take(40)), [false; 40]);
    loaded.filter.contains_hashes(&hashes, &mut answers);
    assert!(hashes.iter().map(|&hash| again.filter.contains_hash(hash)).eq(answers));
    loaded.filter.as_count().inspect(|counter| counter.count_hashes(&hashes, &mut [0; 40]));
    _ = loaded.merge(&again);
    loaded.filter.as_remove().map(|remover| remover.remove_hashes(&hashes));
    // A growing filter may rightly ask for a stage of any size.
    if !catalog::find(envelope.spec.variant()).ok()?.abilities().grow {
        let accepted =
            loaded.filter.as_insert()?.insert_all(&hashes).map_or_else(|it| it.accepted, |()| 40);
        assert!(hashes[..accepted].iter().all(|&hash| loaded.filter.contains_hash(hash)));
    }
    Some(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    exercise(bytes);
});
