//! What an expert's answers would have in common, over a seeded spread of requests.

use bloomlab::Ability::{self, Count, Grow, Insert, Intersect, Merge, Remove};
use bloomlab::catalog::{self, Choice};
use bloomlab::hashing::random_words;
use bloomlab_advisor::{
    Aim, Answer, BALANCE, Candidate, Field, Message, Remedy, Repeats, Timings, Wishes,
};
use rayon::prelude::*;

const REQUESTS: u64 = 250;
/// Like designs take their times from different rows of the table, each with its own noise.
const TIMING_NOISE: f64 = 1.15;

fn answer_with(wishes: &Wishes, counts: &[(u64, u64)]) -> Result<Answer, Message> {
    let choices = Vec::from_iter(catalog::entries().iter().map(Choice::from));
    let needs = wishes.needs(&choices)?;
    Answer::new(&choices, &needs, &Repeats::of(counts, needs.capacity), Timings::committed())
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
    let counts = |it: &Candidate| [it.bits as f64, it.fpr, answer.time_ns(it), wire(it)];
    for candidate in &answer.candidates {
        let (design, abilities) = (&candidate.design, candidate.setting.entry.abilities());
        let fullest = design.predict(candidate.cap.unwrap_or(needs.capacity)).unwrap();
        assert!(fullest.fpr <= 1.000_001 * wishes.fpr.unwrap_or(0.25), "{wishes:?}");
        assert!(
            design.bits(needs.capacity) / 8 <= wishes.max_bytes.unwrap_or(u64::MAX),
            "{wishes:?}"
        );
        let grows_enough = needs.grow_to.is_some() && candidate.cap >= needs.grow_to;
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
    let times_the_same = tight.needs.aim != Aim::Balanced && !wishes.abilities.has(Count);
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
        Aim::Speed | Aim::Cost => ratio <= TIMING_NOISE,
        Aim::Balanced => {
            now.bits < was.bits
                || ratio <= TIMING_NOISE && now.bits as f64 <= (1.0 + BALANCE) * was.bits as f64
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
fn a_little_memory_buys_much_speed() {
    let answer = answer(&Wishes { fpr: Some(0.001), ..needing(10_000_000, &[Remove]) }).unwrap();
    let (pick, smallest) = (answer.pick(), &answer.candidates[answer.smallest()]);
    assert_eq!(smallest.variant(), "cuckoo-semisorted");
    assert!(pick.bits < smallest.bits / 10 * 11 && answer.time_ns(pick) < answer.time_ns(smallest));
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
    assert!(
        refusal.contains("useful rate") && refusal.contains("MB, with ribbon at 25%"),
        "{refusal}"
    );
    assert!(answer(&Wishes { fpr: Some(0.8), ..wishes }).is_ok());
}

#[test]
fn each_remedy_is_a_value_that_gives_an_answer() {
    let tight = |keys, bytes| Wishes { max_bytes: Some(bytes), ..needing(keys, &[Remove]) };
    for (wishes, binding) in [
        (Wishes { fpr: Some(0.001), ..tight(1_000_000, 1_000_000) }, Field::MaxMemory),
        (tight(30_000_000, 1_000_000), Field::MaxMemory),
        (needing(1_000, &[Remove, Intersect]), Field::Needs),
    ] {
        let refusal = answer(&wishes).err().unwrap();
        assert_eq!(refusal.field(), Some(binding));
        assert!(refusal.remedies().count() >= 2, "{refusal:?}");
        for remedy in refusal.remedies() {
            let mended = match remedy {
                Remedy::Fpr(fpr) => Wishes { fpr: Some(fpr), ..wishes.clone() },
                Remedy::MaxMemory(bytes) => Wishes { max_bytes: Some(bytes), ..wishes.clone() },
                Remedy::Needs(abilities) => Wishes { abilities, ..wishes.clone() },
                Remedy::RoughCounts => Wishes { rough_counts: true, ..wishes.clone() },
            };
            assert!(answer(&mended).is_ok(), "{remedy:?}");
        }
    }
}

#[test]
fn growth_with_removal_reserves_doublings() {
    let answer = answer(&needing(100_000, &[Grow, Remove])).unwrap();
    assert_eq!((answer.pick().variant(), answer.pick().cap), ("quotient", Some(6_400_000)));
}
