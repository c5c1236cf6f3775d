//! Any text as a design, sized for any request. The input is `KEYS RATE-OR-BITS DESIGN`.
#![no_main]

use bloomlab::hashing::random_words;
use bloomlab::number::{parse_count, parse_rate};
use bloomlab::{Request, Spec, catalog};

fn exercise(text: &str) -> Option<()> {
    let (keys, rest) = text.split_once(' ')?;
    let (goal, design) = rest.split_once(' ')?;
    let (keys, spec): (u64, Spec) = (parse_count(keys).ok()?, design.parse().ok()?);
    let request = match parse_rate(goal) {
        Ok(fpr) => Request::fpr(keys, fpr),
        Err(_) => Request::bits(keys, parse_count(goal).ok()?),
    };
    let entry = catalog::find(spec.variant()).ok()?;
    let design = entry.fit(&spec, request.ok()?).ok()?;
    assert!(design.predict(keys).is_some_and(|prediction| (0.0..=1.0).contains(&prediction.fpr)));
    assert!(design.wire_bits(keys).is_some());
    let reread =
        entry.fit(&design.spec().to_string().parse().unwrap(), Request::fpr(1, 0.5).unwrap());
    assert_eq!(reread.unwrap().spec(), design.spec());

    let hashes = Vec::from_iter(random_words(keys).take(keys.min(30) as usize));
    let filter =
        (design.bits(keys).max(design.bits(30)) < 1 << 22).then(|| design.build(&hashes))?.ok()?;
    assert!(hashes.iter().all(|&hash| filter.contains_hash(hash)));
    Some(())
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    exercise(text);
});
