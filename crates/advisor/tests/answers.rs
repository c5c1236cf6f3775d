//! What an expert's answers would have in common, over a seeded spread of requests.

use bloomlab::Ability::{self, Count, Grow, Insert, Intersect, Merge, Remove};
use bloomlab::catalog;
use bloomlab::hashing::random_words;
use bloomlab_advisor::{Aim, Answer, Candidate, Message, Repeats, Timings, Wishes};
use rayon::prelude::*;

const REQUESTS: u64 = 250;
/// Like designs take their times from different rows of the table, each with its own noise.
const TIMING_NOISE: f64 = 1.15;

fn answer_with(wishes: &Wishes, counts: &[(u64, u64)]) -> Result<Answer, Message> {
    let repeats = Repeats::of(counts, wishes.needs(catalog::entries())?.capacity);
    Answer::new(catalog::entries(), wishes, &repeats, Timings::committed())
}

fn answer(wishes: &Wishes) -> Result<Answer, Message> {
    answer_with(wishes, &[])
}

fn needing(keys: u64, abilities: &[Ability]) -> Wishes {
    Wishes { keys, abilities: abilities.iter().copied().collect(), ..Wishes::default() }
}

fn request(seed: u64) -> Wishes {
    let mut words = random_words(seed);
    let mut share = || words.next().unwrap() as f64 / 2f64.powi(64);
    let abilities: [&[Ability]; 10] = [
        &[],
        &[],
        &[Insert],
        &[Remove],
        &[Merge],
        &[Remove, Merge],
        &[Count],
        &[Grow],
        &[Grow, Remove],
        &[Intersect],
    ];
    let keys = 10f64.powf(10.0 * share()) as u64;
    let aim =
        [Aim::Balanced, Aim::Balanced, Aim::Space, Aim::Speed, Aim::Wire, Aim::Cost, Aim::Rate]
            [(7.0 * share()) as usize];
    Wishes {
        fpr: Some(10f64.powf(-1.0 - 6.0 * share())).filter(|_| aim != Aim::Rate),
        max_bytes: Some(100 + (keys as f64 * (1.0 + 12.0 * share())) as u64)
            .filter(|_| aim == Aim::Rate || share() < 0.3),
        aim: Some(aim).filter(|_| aim != Aim::Rate),
        hit_rate: Some(share()),
        price_ns: Some(10f64.powf(2.0 + 5.0 * share())).filter(|_| aim == Aim::Cost),
        ..needing(keys, abilities[(10.0 * share()) as usize])
    }
}

fn check_constraints_and_dominance(wishes: &Wishes, answer: &Answer) {
    let (pick, needs) = (answer.pick(), &answer.needs);
    let wire = |it: &Candidate| if needs.aim == Aim::Wire { it.wire_bits as f64 } else { 0.0 };
    let counts = |it: &Candidate| [it.full_bits() as f64, it.fpr, answer.time_ns(it), wire(it)];
    for candidate in &answer.candidates {
        let (design, abilities) = (&candidate.design, candidate.setting.entry.abilities());
        let fullest = design.predict(needs.fullest()).unwrap();
        assert!(fullest.fpr <= 1.000_001 * wishes.fpr.unwrap_or(0.25), "{wishes:?}");
        assert!(
            design.bits(needs.fullest()) / 8 <= wishes.max_bytes.unwrap_or(u64::MAX),
            "{wishes:?}"
        );
        let grows_enough = needs.grow_to.is_some() && candidate.cap(needs) >= needs.grow_to;
        assert!(
            if grows_enough { abilities.with(Grow) } else { abilities }.meet(needs.abilities),
            "{wishes:?}"
        );
        let is_as_good =
            counts(candidate).iter().zip(counts(pick)).all(|(&theirs, ours)| theirs <= ours);
        assert!(
            !is_as_good || counts(candidate) == counts(pick),
            "{wishes:?}: {design:?} beats {:?}",
            pick.design
        );
    }
}

fn check_a_looser_request(mut wishes: Wishes, tight: &Answer, turn: u64) {
    // Growth without a cap is a stricter need than growth with one.
    wishes.grow_to = tight.needs.grow_to;
    // With other needs, `balanced` times other calls, and a count is not a lookup.
    // And a variant is offered only for what it is made for.
    let times_the_same = tight.needs.aim != Aim::Balanced
        && !wishes.abilities.has(Count)
        && tight.pick().setting.entry.purpose().is_none();
    match (turn % 3, wishes.fpr, wishes.max_bytes) {
        (0, ..) if times_the_same && wishes.abilities.iter().count() > 0 => {
            wishes.abilities = wishes.abilities.iter().skip(1).collect()
        }
        (1, _, Some(bytes)) | (_, None, Some(bytes)) => wishes.max_bytes = Some(bytes * 3 / 2),
        (_, fpr, _) => wishes.fpr = fpr.map(|fpr| 2.3 * fpr),
    }
    let loose = answer(&wishes).unwrap();
    let (was, now) = (tight.pick(), loose.pick());
    let ratio = now.score(&loose.needs) / was.score(&tight.needs);
    let is_no_worse = match tight.needs.aim {
        Aim::Space | Aim::Wire => ratio <= 1.0,
        Aim::Rate => ratio <= 1.005,
        Aim::Speed | Aim::Cost | Aim::Balanced => {
            now.burden(&loose.needs) <= TIMING_NOISE * was.burden(&tight.needs)
        }
    };
    assert!(is_no_worse, "{wishes:?}: {:?} after {:?}, by {ratio}", now.design, was.design);
}

#[test]
fn answers_meet_their_constraints_are_never_beaten_and_never_worsen_as_they_loosen() {
    let check = |seed| {
        let (wishes, tight) = (request(seed), answer(&request(seed)).ok()?);
        check_constraints_and_dominance(&wishes, &tight);
        check_a_looser_request(wishes, &tight, seed);
        Some(())
    };
    assert!((0..REQUESTS).into_par_iter().filter_map(check).count() >= 200);
}

#[test]
fn counters_that_repeats_would_jam_are_not_offered_for_removal() {
    let offers_counting = |copies| {
        let counts = Vec::from_iter((0..5_000).map(|key| (key, copies)));
        let answer = answer_with(&needing(5_000, &[Remove]), &counts).unwrap();
        answer.candidates.iter().any(|it| it.variant() == "counting")
    };
    assert!(offers_counting(2) && !offers_counting(12));
}

#[test]
fn a_little_memory_buys_much_speed_and_a_few_kilobytes_are_free() {
    let variant = |wishes: Wishes| answer(&wishes).unwrap().pick().variant();
    assert_eq!(variant(needing(1_000_000, &[Insert])), "split-block");
    assert_eq!(variant(needing(10_000_000, &[Remove])), "cuckoo");
    let tiny = answer(&Wishes { fpr: Some(1e-6), ..needing(200, &[]) }).unwrap();
    assert!(tiny.time_ns(tiny.pick()) < 0.3 * tiny.time_ns(&tiny.candidates[tiny.smallest()]));
    assert!(tiny.pick().bits <= 32_000);
}

#[test]
fn a_price_on_false_positives_does_not_make_memory_free() {
    let wishes = Wishes { price_ns: Some(5e6), ..needing(100_000_000, &[Insert, Merge]) };
    let answer = answer(&wishes).unwrap();
    assert!(answer.pick().bits < 60 * 100_000_000 && answer.pick().fpr < 1e-5);
}

#[test]
fn nothing_is_named_for_an_unwanted_ability_or_at_a_useless_rate() {
    for wishes in (0..REQUESTS).step_by(3).map(request) {
        let Ok(answer) = answer(&wishes) else { continue };
        for (role, place) in answer.roles() {
            let (named, needs) = (&answer.candidates[place], &answer.needs);
            assert!(!named.variant().starts_with("spectral") || needs.has(Count), "{wishes:?}");
            assert!(named.variant() != "compressed" || needs.aim == Aim::Wire, "{wishes:?}");
            let useful = wishes.fpr.unwrap_or((2.0 * answer.pick().fpr).max(0.01));
            assert!(named.fpr <= 1.000_001 * useful, "{role} of {wishes:?}");
        }
    }
}

#[test]
fn ample_memory_is_not_spent_on_a_rate_that_the_hash_cannot_give() {
    let answer =
        answer(&Wishes { max_bytes: Some(64_000_000), ..needing(125_000, &[Remove]) }).unwrap();
    assert!(answer.pick().bits < 8 * 900_000 && answer.pick().fpr < 1e-13);
}

#[test]
fn repeats_count_against_the_variants_that_store_them() {
    let wishes = Wishes { fpr: Some(1e-4), aim: Some(Aim::Space), ..needing(50_000, &[Insert]) };
    let counts = Vec::from_iter((0..50_000).map(|key| (key, 12)));
    let stores_copies =
        |counts| answer_with(&wishes, counts).unwrap().pick().setting.entry.keeps_copies();
    assert!(stores_copies(&[]) && !stores_copies(&counts));
}

#[test]
fn counts_are_rough_only_when_asked() {
    let variant = |rough_counts| {
        answer(&Wishes { rough_counts, ..needing(1_000_000, &[Count]) }).unwrap().pick().variant()
    };
    assert!(variant(true) == "spectral-banded" && variant(false) != "spectral-banded");
}

#[test]
fn a_useless_rate_is_given_only_when_asked() {
    let wishes = Wishes { max_bytes: Some(64_000_000), ..needing(1_000_000_000, &[]) };
    let refusal = answer(&wishes).err().unwrap().worded(|_| "?".into(), |it| it.value().unwrap());
    assert!(refusal.contains("useful rate, of at most 25%"), "{refusal}");
    assert!(answer(&Wishes { fpr: Some(0.8), ..wishes }).is_ok());
}

#[test]
fn growth_with_removal_reserves_doublings() {
    let answer = answer(&needing(100_000, &[Grow, Remove])).unwrap();
    assert_eq!(
        (answer.pick().variant(), answer.pick().cap(&answer.needs)),
        ("quotient", Some(6_400_000))
    );
}
