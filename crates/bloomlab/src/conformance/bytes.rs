//! Checks of saving, loading and combining.

use std::io::Write;

use super::probing::{Outcome, answers, ensure, hashes, hits, holds_all};
use crate::catalog::{AnyFilter, Entry};
use crate::format::{Contents, Envelope};
use crate::hashing::random_words;
use crate::{Ability, KeyHasher, KeyType, Label, Promise, Result, Spec};

type Saved = (Box<dyn AnyFilter>, Vec<u8>);

fn label() -> Label {
    let promise = Some(Promise { capacity: 50, fpr: 0.01 });
    Label::new(KeyHasher::xxh3(5), KeyType::Text, promise)
}

fn to_bytes(filter: &dyn AnyFilter) -> Option<Vec<u8>> {
    filter.contents().map(|contents| contents.to_bytes(&label()))
}

/// A filter with one heavy key, and its bytes; or `None` if it has no byte form.
fn saved(entry: &Entry, keys: u64) -> Outcome<Option<Saved>> {
    let mut members = hashes(keys, keys);
    members.extend(members.first().map(|&first| [first; 300]).into_iter().flatten());
    let original = entry.for_fpr(keys, 0.01)?.build(&members)?;
    Ok(to_bytes(&*original).map(|bytes| (original, bytes)))
}

fn load(entry: &Entry, bytes: &[u8]) -> Result<Box<dyn AnyFilter>> {
    Ok(entry.decode(Envelope::open(bytes)?)?)
}

pub fn saved_filters_load_whole(entry: &Entry) -> Outcome {
    for keys in [0, 1, 50, 5_000, 30_000] {
        let Some((original, bytes)) = saved(entry, keys)? else { return Ok(()) };
        let (loaded, probes) = (load(entry, &bytes)?, hashes(keys, keys + 5_000));
        ensure!(Envelope::open(&bytes)?.label == label(), "the label changed");
        ensure!(answers(&*loaded, &probes) == answers(&*original, &probes), "answers changed");
        if let (Some(before), Some(after)) = (original.as_count(), loaded.as_count()) {
            ensure!(
                probes.iter().all(|&it| before.count_hash(it) == after.count_hash(it)),
                "counts changed"
            );
        }
        ensure!(to_bytes(&*loaded).as_ref() == Some(&bytes), "saving again gives other bytes");
        ensure!(
            saved(entry, keys)?.is_some_and(|(_, again)| again == bytes),
            "building again gives other bytes"
        );
    }
    let design = entry.for_fpr(5_000, 0.01)?;
    let sent = design.build(&hashes(1, 5_000))?.contents().map_or(0, |it| it.wire_bytes() * 8);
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

impl Forgery {
    fn to_bytes(&self) -> Vec<u8> {
        Contents::new(&self.0, |out| out.write_all(&self.1)).to_bytes(&label())
    }
}

pub fn forgeries_are_harmless(entry: &Entry) -> Outcome {
    let Some((original, bytes)) = saved(entry, 50)? else { return Ok(()) };
    let (spec, checksum) = (Envelope::open(&bytes)?.spec()?, bytes.len() - 4);
    let payload =
        &bytes[checksum - original.contents().map_or(0, |it| it.wire_bytes()) as usize..checksum];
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
        let forged = forgery.to_bytes();
        let Ok(mut filter) = load(entry, &forged) else { continue };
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
        if let Some(Ok(_)) = filter.as_insert().map(|inserter| inserter.insert_new_hash(probes[99]))
        {
            holds_all(&*filter, &probes[99..], "by a forged filter")?;
        }
    }
    Ok(())
}

pub fn only_like_filters_combine(entry: &Entry) -> Outcome {
    let all = hashes(12, 3_000);
    let (left, right) = (&all[..600], &all[400..1_000]);
    let built = |capacity, members| entry.for_fpr(capacity, 0.01)?.build(members);
    type Combine = fn(&mut dyn AnyFilter, &dyn AnyFilter) -> Result<()>;
    let operations: [(Ability, Combine, &[u64]); 2] = [
        (Ability::Merge, |ours, theirs| ours.merge_any(theirs), &all[..1_000]),
        (Ability::Intersect, |ours, theirs| ours.intersect_any(theirs), &all[400..600]),
    ];
    for (_, combine, expected) in operations.into_iter().filter(|it| entry.abilities().has(it.0)) {
        let mut ours = built(1_200, left)?;
        let before = answers(&*ours, &all);
        ensure!(combine(&mut *ours, &*built(2_400, right)?).is_err(), "unlike filters combine");
        ensure!(answers(&*ours, &all) == before, "a refused combination changed an answer");
        let theirs = built(1_200, right)?;
        let union = ours.keys_in_union(&*theirs).unwrap_or(1_000.0);
        ensure!((950.0..1_050.0).contains(&union), "a union of 1,000 keys is taken for {union}");
        combine(&mut *ours, &*theirs)?;
        holds_all(&*ours, expected, "after combining")?;
        let passed = hits(&*ours, &all);
        ensure!(passed < expected.len() + 100, "{passed} keys pass after combining");
    }
    Ok(())
}
