//! Checks that no key is ever lost or undercounted.

use super::probing::{Outcome, answers, ensure, hashes, hits, holds_all};
use super::sizing::SMALL_ENOUGH;
use crate::catalog::{AnyDesign, Entry};
use crate::hashing::{mix, random_words};
use crate::{Ability, Request, Spec};

/// Those of the inserts that the design is sure to hold.
fn latest<'a>(design: &dyn AnyDesign, inserts: &'a [u64]) -> &'a [u64] {
    &inserts[design.window().map_or(0, |window| inserts.len().saturating_sub(window as usize))..]
}

pub fn every_size_holds_its_keys(entry: &Entry) -> Outcome {
    let sampled = random_words(3).map(|word| word % 12_000).take(15);
    for keys in (0..=70).chain(sampled) {
        let members = hashes(keys, keys);
        holds_all(&*entry.for_fpr(keys, 0.01)?.build(&members)?, &members, "after a build")?;
    }
    Ok(())
}

pub fn every_width_holds_its_keys(entry: &Entry) -> Outcome {
    // The extreme hashes give the first and last slots, and a raw fingerprint of zero.
    let members = [&[0, 1, 1 << 63, u64::MAX][..], &hashes(4, 296)].concat();
    for name in entry.parameters() {
        for value in 1..=33 {
            let spec = Spec::new(entry.name()).with(name, value);
            let Ok(design) = entry.sized(&spec, Request::fpr(300, 0.4)?) else { continue };
            if design.bits(300) <= SMALL_ENOUGH {
                holds_all(&*design.build(&members)?, &members, &format!("by {design:?}"))?;
            }
        }
    }
    Ok(())
}

pub fn batches_equal_single_calls(entry: &Entry) -> Outcome {
    // The larger table is out of cache, where batches prefetch.
    for (capacity, keys) in [(3_000, 3_000), (600_000, 30_000)] {
        let (design, all) = (entry.for_fpr(capacity, 0.02)?, hashes(5, 2 * keys + 7));
        let members = &all[..keys as usize];
        let filter = design.build(members)?;
        let batch = answers(&*filter, &all);
        ensure!(
            all.iter().map(|&hash| filter.contains_hash(hash)).eq(batch.iter().copied()),
            "queries differ"
        );
        ensure!(
            answers(&*filter, &[]).is_empty() && answers(&*filter, &all[..1]) == [true],
            "short batches fail"
        );
        if let Some(counter) = filter.as_count() {
            let mut counts = vec![0; all.len()];
            counter.count_hashes(&all, &mut counts);
            ensure!(all.iter().map(|&hash| counter.count_hash(hash)).eq(counts), "counts differ");
        }
        let mut single = design.build(&[])?;
        if let Some(inserter) = single.as_insert() {
            members.iter().try_for_each(|&hash| inserter.insert_new_hash(hash).map(drop))?;
            let same =
                answers(&*single, &all) == batch && single.implied_fpr() == filter.implied_fpr();
            ensure!(same, "inserts differ");
        }
    }
    Ok(())
}

pub fn refusals_lose_nothing(entry: &Entry) -> Outcome {
    let (design, offered) = (entry.for_fpr(500, 0.01)?, hashes(6, 2_000));
    let mut filter = design.build(&[])?;
    let (mut accepted, mut rest) = (Vec::new(), &offered[..]);
    for _ in 0..100 {
        let Some(inserter) = filter.as_insert() else { return Ok(()) };
        let taken =
            inserter.insert_hashes(rest).map_or_else(|refused| refused.accepted, |()| rest.len());
        accepted.extend(&rest[..taken]);
        holds_all(&*filter, latest(&*design, &accepted), "after a refusal")?;
        let Some((&refused, later)) = rest[taken..].split_first() else { break };
        let before = answers(&*filter, &offered);
        match filter.as_insert().map(|inserter| inserter.insert_new_hash(refused)) {
            Some(Ok(_)) => accepted.push(refused),
            _ => {
                ensure!(answers(&*filter, &offered) == before, "a refused key changed an answer");
            }
        }
        rest = later;
    }
    ensure!(accepted.starts_with(&offered[..500]), "a key was refused before the filter was full");
    Ok(())
}

pub fn a_repeated_key_is_harmless(entry: &Entry) -> Outcome {
    let (design, others, repeated) = (entry.for_fpr(1_100, 0.01)?, hashes(7, 1_000), mix(7));
    let mut filter = design.build(&others)?;
    let limit = 2 * filter.bits();
    let Some(inserter) = filter.as_insert() else {
        let filter = design.build(&[repeated; 1_000])?;
        ensure!(filter.bits() <= limit, "one key takes {} bits", filter.bits());
        return holds_all(&*filter, &[repeated], "after a build from repeats");
    };
    let copies =
        inserter.insert_hashes(&[repeated; 1_000]).map_or_else(|it| it.accepted, |()| 1_000);
    ensure!(copies > 0 && filter.bits() <= limit, "{copies} copies take {} bits", filter.bits());
    let inserts = [others, vec![repeated; copies]].concat();
    let others =
        latest(&*design, &inserts).split(|&hash| hash == repeated).next().unwrap_or_default();
    holds_all(&*filter, others, "beside a repeated key")?;
    if let Some(remover) = filter.as_remove() {
        let removed = remover.remove_hashes(&vec![repeated; copies]);
        ensure!(removed == copies, "{removed} of {copies} copies could be removed");
    }
    holds_all(&*filter, others, "after removing a repeated key")
}

pub fn a_window_holds_the_latest_and_keeps_its_rate(entry: &Entry) -> Outcome {
    if !entry.abilities().has(Ability::Expire) {
        return Ok(());
    }
    for last in [1, 5, 97, 4_000] {
        let (design, mut stream) = (entry.for_fpr(last, 0.01)?, hashes(15, 4 * last + 2_000));
        ensure!(design.window() == Some(last), "{design:?} has no window of {last}");
        // A key that comes again near the end of its window must last a whole new one.
        (last as usize..stream.len())
            .step_by(9)
            .for_each(|at| stream[at] = stream[at - last as usize]);
        let (mut filter, step) = (design.build(&[])?, last as usize / 50 + 1);
        for end in (step..=stream.len()).step_by(step) {
            filter
                .as_insert()
                .ok_or("it forgets but takes no inserts")?
                .insert_hashes(&stream[end - step..end])?;
            holds_all(&*filter, latest(&*design, &stream[..end]), "within the window")?;
            let implied = filter.implied_fpr();
            ensure!(last < 1_000 || implied < 0.0115, "{design:?} reaches {implied}");
        }
        let stale = hits(&*filter, &stream[..1_000]);
        ensure!(stale < 150, "{design:?} still has {stale} of its first 1,000 keys");
    }
    Ok(())
}

pub fn any_inserts_fit_and_every_copy_is_kept(entry: &Entry) -> Outcome {
    if !entry.abilities().meet([Ability::Insert, Ability::Remove].into()) {
        return Ok(());
    }
    let design = entry.for_fpr(6_000, 0.01)?;
    for copies in [2, 3, 4, 5, 9, 300, 6_000] {
        let members = hashes(copies, 6_000 / copies);
        let counts = Vec::from_iter(members.iter().map(|&hash| (hash, copies)));
        let in_runs = members.iter().flat_map(|&hash| vec![hash; copies as usize]);
        for stream in [members.repeat(copies as usize), in_runs.collect()] {
            let mut inserted = design.build(&[])?;
            inserted.as_insert().map_or(Ok(()), |inserter| inserter.insert_hashes(&stream))?;
            for mut filter in [inserted, design.build(&stream)?, design.build_counted(&counts)?] {
                for round in 0..copies {
                    holds_all(
                        &*filter,
                        &members,
                        &format!("with {round} of {copies} copies gone"),
                    )?;
                    filter.as_remove().map(|remover| remover.remove_hashes(&members));
                }
            }
        }
    }
    Ok(())
}

pub fn inserts_say_what_was_new(entry: &Entry) -> Outcome {
    let (design, keys) = (entry.for_fpr(3_000, 0.1)?, hashes(13, 1_500));
    let stream = Vec::from_iter(random_words(14).take(3_000).map(|it| keys[it as usize % 1_500]));
    let (mut single, mut batched) = (design.build(&[])?, design.build(&[])?);
    let (Some(inserter), mut new) = (batched.as_insert(), vec![false; stream.len()]) else {
        return Ok(());
    };
    inserter.insert_new_hashes(&stream, &mut new)?;
    for (hash, in_batch) in stream.into_iter().zip(new) {
        let absent = !single.contains_hash(hash);
        let alone =
            single.as_insert().map(|inserter| inserter.insert_new_hash(hash)).transpose()?;
        ensure!(alone == Some(absent) && in_batch == absent, "a key is wrongly called new or old");
    }
    inserter.clear();
    ensure!(batched.implied_fpr() == 0.0, "clearing leaves keys");
    Ok(())
}

pub fn changes_agree_with_an_exact_multiset(entry: &Entry) -> Outcome {
    if !(entry.abilities().has(Ability::Insert) && entry.abilities().has(Ability::Remove)) {
        return Ok(());
    }
    // At a high rate, many keys share their counters or their fingerprint and buckets.
    for (capacity, fpr) in [(8, 0.5), (150, 0.4), (150, 0.01)] {
        let (mut filter, mut held) = (entry.for_fpr(capacity, fpr)?.build(&[])?, Vec::new());
        let universe = hashes(8, 4 * capacity);
        for word in random_words(capacity).take(6_000) {
            let (choice, key) = ((word >> 32) as usize, universe[word as usize % universe.len()]);
            if choice % (2 * capacity as usize) >= held.len() {
                held.extend(
                    filter.as_insert().and_then(|it| it.insert_new_hash(key).ok()).map(|_| key),
                );
            } else if let Some(remover) = filter.as_remove() {
                ensure!(
                    remover.contains_hash(key) || !remover.remove_hash(key),
                    "an absent key was removed"
                );
                let member = held.swap_remove((word >> 16) as usize % held.len());
                ensure!(remover.remove_hash(member), "a member could not be removed");
            }
            holds_all(&*filter, &held, "after a change")?;
        }
    }
    let members = hashes(9, 200);
    let mut filter = entry.for_fpr(200, 0.001)?.build(&members)?;
    filter.as_remove().map(|remover| remover.remove_hashes(&members));
    ensure!(
        filter.implied_fpr() == 0.0,
        "removing every key leaves a rate of {}",
        filter.implied_fpr()
    );
    Ok(())
}

pub fn counts_are_never_low(entry: &Entry) -> Outcome {
    let truth: Vec<(u64, u64)> =
        random_words(10).zip((1..=1_000).map(|rank| 1 + 2_000 / rank)).collect();
    let mut stream: Vec<(u64, u64)> = truth
        .iter()
        .flat_map(|&(hash, count)| (0..count).map(move |copy| (mix(hash ^ copy), hash)))
        .collect();
    stream.sort_unstable();
    let stream: Vec<u64> = stream.into_iter().map(|(_, hash)| hash).collect();
    if !entry.abilities().has(Ability::Count) {
        return Ok(());
    }
    for (fpr, gathered) in [(0.3, false), (0.01, false), (0.01, true)] {
        let room = truth.iter().map(|&(_, count)| entry.room_for(count)).sum();
        let design = entry.for_fpr(room, fpr)?;
        let mut filter =
            if gathered { design.build_counted(&truth) } else { design.build(&stream) }?;
        let counter = filter.as_count().ok_or("it lists counts but gives none")?;
        let low = truth.iter().filter(|&&(hash, count)| counter.count_hash(hash) < count).count();
        ensure!(low == 0, "{low} counts are too low at a rate of {fpr}");
        let wild =
            truth.iter().filter(|&&(hash, count)| counter.count_hash(hash) >= 2 * count).count();
        ensure!(
            wild as f64 <= 2_000.0 * fpr + 10.0,
            "{wild} counts are doubled at a rate of {fpr}"
        );

        let wrong =
            truth.iter().filter(|&&(hash, count)| counter.count_hash(hash) != count).count();
        ensure!(
            entry.has_rough_counts() || wrong as f64 <= 2_000.0 * fpr + 10.0,
            "{wrong} counts are wrong at a rate of {fpr}"
        );

        let Some(weighted) = filter.as_weighted() else { continue };
        let (heavy, mut total) = (mix(10), 0u64);
        for weight in [u64::from(u32::MAX) - 1, 1, 4, u64::MAX, 1] {
            weighted.add_hash(heavy, weight);
            total = total.saturating_add(weight);
            let count = weighted.count_hash(heavy);
            ensure!(count >= total, "a count of {total} reads as {count}");
            ensure!(
                total > u32::MAX.into() || count - total < 5_000,
                "a count of {total} reads as {count}"
            );
        }
    }
    Ok(())
}
