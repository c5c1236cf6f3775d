//! Checks of saving, loading and combining.

use std::io::{self, Write};
use std::slice;

use super::{Outcome, answers, hashes, holds_all};
use crate::catalog::Entry;
use crate::format::{self, Contents, Envelope};
use crate::hashing::random_words;
use crate::{KeyHasher, KeyType, Label, Labelled, Promise, Result, Spec};

fn labelled(entry: &Entry, capacity: u64, hasher: KeyHasher, members: &[u64]) -> Result<Labelled> {
    let label =
        Label { hasher, key_type: KeyType::Text, promise: Some(Promise { capacity, fpr: 0.01 }) };
    Ok(Labelled { label, filter: entry.for_fpr(capacity, 0.01)?.build(members)? })
}

/// The bytes of a filter with one heavy key if it counts, or `None` if it has no byte form.
fn saved(entry: &Entry, keys: u64) -> Outcome<Option<(Labelled, Vec<u8>)>> {
    let mut members = hashes(keys, keys);
    if let (true, Some(&first)) = (entry.abilities().count, members.first()) {
        members.extend([first; 300]);
    }
    let original = labelled(entry, keys.max(1), KeyHasher::xxh3(5), &members)?;
    Ok(original.to_bytes().ok().map(|bytes| (original, bytes)))
}

fn load(entry: &Entry, bytes: &[u8]) -> Result<Labelled> {
    Labelled::from_bytes_among(bytes, slice::from_ref(entry))
}

pub fn saved_filters_load_whole(entry: &Entry) -> Outcome {
    for keys in [0, 1, 50, 5_000] {
        let Some((original, bytes)) = saved(entry, keys)? else { return Ok(()) };
        let (loaded, probes) = (load(entry, &bytes)?, hashes(keys, keys + 5_000));
        ensure!(loaded.label == original.label, "the label changed");
        ensure!(
            answers(&*loaded.filter, &probes) == answers(&*original.filter, &probes),
            "answers changed"
        );
        if let (Some(before), Some(after)) = (original.filter.as_count(), loaded.filter.as_count())
        {
            ensure!(
                probes.iter().all(|&it| before.count_hash(it) == after.count_hash(it)),
                "counts changed"
            );
        }
        ensure!(loaded.to_bytes()? == bytes, "saving again gives other bytes");
        ensure!(
            saved(entry, keys)?.is_some_and(|(_, again)| again == bytes),
            "building again gives other bytes"
        );
    }
    let design = entry.for_fpr(5_000, 0.01)?;
    let sent = design.build(&hashes(1, 5_000))?.as_contents().map_or(0, |it| it.wire_bytes() * 8);
    let expected = design.wire_bits(5_000).unwrap_or(0);
    ensure!(sent.abs_diff(expected) <= expected / 50, "{sent} bits are sent, not {expected}");
    Ok(())
}

pub fn damage_is_an_error(entry: &Entry) -> Outcome {
    let Some((_, bytes)) = saved(entry, 50)? else { return Ok(()) };
    for place in 0..bytes.len() {
        ensure!(load(entry, &bytes[..place]).is_err(), "the first {place} bytes load");
        for mask in [1, 0x80, 0xff] {
            let mut flipped = bytes.clone();
            flipped[place] ^= mask;
            ensure!(load(entry, &flipped).is_err(), "a flip in byte {place} loads");
        }
    }
    ensure!(load(entry, &[&bytes[..], &[0]].concat()).is_err(), "an extra byte loads");
    Ok(())
}

/// Any design and contents, to be given valid checksums.
struct Forgery(Spec, Vec<u8>);

impl Contents for Forgery {
    fn spec(&self) -> Spec {
        self.0.clone()
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(&self.1)
    }
}

pub fn forgeries_are_harmless(entry: &Entry) -> Outcome {
    let Some((_, bytes)) = saved(entry, 50)? else { return Ok(()) };
    let Envelope { label, spec, payload } = Envelope::open(&bytes)?;
    let extremes = [0, 1, 63, 1 << 40, 1 << 60, u64::MAX];
    let mut forgeries = Vec::new();
    for value in extremes {
        let designs = entry.parameters().iter().map(|name| spec.clone().with(name, value));
        forgeries.extend(designs.map(|spec| Forgery(spec, payload.to_vec())));
        for start in (0..payload.len().saturating_sub(7)).step_by(8) {
            let changed = [&payload[..start], &value.to_le_bytes(), &payload[start + 8..]].concat();
            forgeries.push(Forgery(spec.clone(), changed));
        }
    }
    for word in random_words(11).take(300) {
        let mut changed = payload.to_vec();
        changed[word as usize % payload.len()] ^= (word >> 56) as u8;
        forgeries.push(Forgery(spec.clone(), changed));
    }
    let probes = hashes(50, 100);
    for forgery in forgeries {
        let forged = format::to_bytes(&label, &forgery);
        let Ok(Labelled { mut filter, .. }) = load(entry, &forged) else { continue };
        // What loads is some filter, if not the one that was saved, and must work as one.
        ensure!(
            filter.bits() <= 1024 * 8 * forged.len() as u64,
            "{} takes {} bits",
            forgery.0,
            filter.bits()
        );
        ensure!((0.0..=1.0).contains(&filter.implied_fpr()), "{} implies no rate", forgery.0);
        answers(&*filter, &probes);
        filter.as_count().inspect(|counter| counter.count_hashes(&probes, &mut [0; 100]));
        filter.as_remove().map(|remover| remover.remove_hashes(&probes));
        if let Some(Ok(())) = filter.as_insert().map(|inserter| inserter.insert_one(probes[99])) {
            holds_all(&*filter, &probes[99..], "by a forged filter")?;
        }
    }
    Ok(())
}

pub fn only_like_filters_combine(entry: &Entry) -> Outcome {
    let (all, hasher) = (hashes(12, 3_000), KeyHasher::murmur3(1));
    let (left, right) = (&all[..600], &all[400..1_000]);
    type Combine = fn(&mut Labelled, &Labelled) -> Result<()>;
    let operations: [(bool, Combine, &[u64]); 2] = [
        (entry.abilities().merge, Labelled::merge, &all[..1_000]),
        (entry.abilities().intersect, Labelled::intersect, &all[400..600]),
    ];
    for (_, combine, expected) in operations.into_iter().filter(|operation| operation.0) {
        let mut ours = labelled(entry, 1_200, hasher, left)?;
        let before = answers(&*ours.filter, &all);
        for (capacity, other) in
            [(1_200, KeyHasher::murmur3(2)), (1_200, KeyHasher::xxh3(1)), (2_400, hasher)]
        {
            ensure!(
                combine(&mut ours, &labelled(entry, capacity, other, right)?).is_err(),
                "unlike filters combine"
            );
            ensure!(
                answers(&*ours.filter, &all) == before,
                "a refused combination changed an answer"
            );
        }
        combine(&mut ours, &labelled(entry, 1_200, hasher, right)?)?;
        holds_all(&*ours.filter, expected, "after combining")?;
        let passed = super::hits(&*ours.filter, &all);
        ensure!(passed < expected.len() + 100, "{passed} keys pass after combining");
    }
    Ok(())
}
