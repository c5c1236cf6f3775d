//! What is offered can be built and does what was asked, and each remedy gives an answer.

use bloomlab::Ability::{self, Count, Expire, Grow, Insert, Intersect, Merge, Remove};
use bloomlab::catalog::{self, Choice, Target};
use bloomlab::hashing::random_words;
use bloomlab::interop::systems::{ADVISED, System};
use bloomlab::{Batched, Gathered, KeyList, KeyType, Recipe, RuntimeFilter, Written};
use bloomlab_advisor::{
    Aim, Answer, Building, Message, Repeats, Settings, Shape, Sharing, SizeRow, Timings, Wishes,
};
use rayon::prelude::*;

fn needing(keys: u64, abilities: &[Ability]) -> Wishes {
    Wishes { keys, abilities: abilities.iter().copied().collect(), ..Wishes::default() }
}

fn choice(spec: &str) -> Choice {
    Choice::among(catalog::entries(), spec.parse().unwrap()).unwrap()
}

fn answer(wishes: &Wishes) -> Result<Answer, Message> {
    Answer::new(catalog::entries(), wishes, &Repeats::default(), Timings::committed())
}

fn integers(keys: std::ops::Range<u64>) -> KeyList {
    let mut list = KeyList::new(KeyType::Int);
    keys.for_each(|key| list.push(&key.to_le_bytes()));
    list
}

/// Builds the pick as its command does, from as many keys as it must hold, each so many times.
fn filled(answer: &Answer, copies: u32) -> bloomlab::Result<RuntimeFilter<Written>> {
    let building = Building::new(answer.pick(), &answer.needs, &Repeats::default());
    let mut recipe = Recipe::new(&building.design, Target::Fpr(building.fpr))?;
    recipe.key_type = Some(KeyType::Int);
    let keys = integers(0..answer.needs.fullest());
    if !building.streams {
        let mut gathered = recipe.gather();
        (0..copies).try_for_each(|_| gathered.add(&keys))?;
        return recipe.build(gathered);
    }
    let mut filter = recipe.empty(building.capacity)?;
    (0..copies).try_for_each(|_| filter.insert_list(&keys).map(drop))?;
    Ok(filter)
}

#[test]
fn each_pick_holds_its_keys_at_its_rate_in_the_memory_stated() {
    let abilities: [&[Ability]; 11] = [
        &[],
        &[Insert],
        &[Remove],
        &[Merge],
        &[Expire],
        &[Count],
        &[Count, Insert],
        &[Count, Merge],
        &[Grow],
        &[Grow, Remove],
        &[Grow, Merge],
    ];
    let mut requests = Vec::new();
    for (abilities, keys) in abilities.iter().flat_map(|it| [3, 392, 2_000].map(|keys| (it, keys)))
    {
        let base = needing(keys, abilities);
        let fullest = base.needs(catalog::entries()).unwrap().fullest();
        requests.extend([
            Wishes { fpr: Some(1e-9), aim: Some(Aim::Space), ..base.clone() },
            Wishes { fpr: Some(0.1), aim: Some(Aim::Speed), ..base.clone() },
            Wishes { max_bytes: Some(500 + 12 * fullest), ..base.clone() },
            Wishes { max_bytes: Some(2 << 30), ..base.clone() },
            Wishes { price_ns: Some(1e5), ..base.clone() },
            base,
        ]);
    }
    requests.par_iter().for_each(|wishes| {
        let answer = answer(wishes).unwrap_or_else(|why| panic!("{wishes:?}: {why:?}"));
        let (pick, needs) = (answer.pick(), &answer.needs);
        let copies = if needs.has(Count) { 10 } else { 1 };
        let filter = filled(&answer, copies).unwrap_or_else(|why| panic!("{wishes:?}: {why}"));
        assert!(
            filter.bits() <= pick.most_bits,
            "{wishes:?}: {} in {:?}",
            filter.bits(),
            pick.design
        );
        assert!(pick.most_bits <= needs.max_bits.unwrap_or(u64::MAX), "{wishes:?}");
        assert!(!filter.contains_list(&integers(0..needs.fullest())).unwrap().contains(&false));
        // One small filter strays far from the mean.
        let allowed = 1.5 * pick.fpr.max(needs.lowest_fpr());
        assert!(needs.fullest() < 2_000 || filter.implied_fpr() <= allowed, "{wishes:?}");
    });
}

#[test]
fn growth_too_large_to_try_is_within_the_design_and_the_limit() {
    let growing = needing(1_000_000, &[Grow]);
    for wishes in [
        Wishes { max_bytes: Some(64_000_000), ..growing.clone() },
        Wishes { max_bytes: Some(2 << 30), ..growing.clone() },
        Wishes { fpr: Some(1e-9), grow_to: Some(1_000_000_000), ..growing.clone() },
        growing.clone(),
    ] {
        let Answer { needs, candidates, .. } = answer(&wishes).unwrap();
        for it in candidates {
            assert!(it.cap(&needs) >= Some(needs.fullest()) && needs.fullest() >= 64_000_000);
            assert!(
                it.design.bits(needs.fullest()) <= needs.max_bits.unwrap_or(1 << 40),
                "{wishes:?}"
            );
        }
    }
    let cramped = Wishes {
        fpr: Some(0.01),
        grow_to: Some(1_000_000_000),
        max_bytes: Some(2_000_000),
        ..growing
    };
    assert!(answer(&cramped).is_err());
}

#[test]
fn size_offers_a_fixed_table_only_if_it_is_built_as_stated() {
    let hashes = Vec::from_iter(random_words(1).take(16_384));
    let tables = [
        ("cuckoo:buckets", 4_096),
        ("cuckoo-semisorted:buckets", 4_096),
        ("cuckoo-windowed:slots", 16_384),
        ("fuse:segments", 17),
    ];
    for (parameter, full) in tables {
        let offered = (0..30).filter(|step| {
            let choice = choice(&format!("{parameter}={}", full + full * step / 50));
            SizeRow::sized(&choice, 16_384, Target::Unstated).is_ok_and(|row| {
                let built =
                    choice.design(16_384, Target::Unstated).unwrap().build(&hashes).unwrap();
                assert_eq!(built.bits(), row.bits, "{choice:?}");
                true
            })
        });
        assert!((1..30).contains(&offered.count()), "{parameter}");
    }
}

#[test]
fn the_memory_to_build_covers_the_gathered_hashes() {
    let fuse = catalog::find("fuse").unwrap();
    let mut gathered = Gathered::new(Default::default(), false);
    for keys in (1..=60).map(|step| step * 10_000) {
        gathered.add(&integers(keys - 10_000..keys)).unwrap();
        let ratio =
            Gathered::peak_bytes(fuse, keys, 8 * keys, 2) as f64 / gathered.reserved_bytes() as f64;
        assert!((1.5..1.6).contains(&ratio), "{keys}: {ratio}");
    }
}

/// Requires an answer, or a refusal that has remedies which all give one. It returns whether it was refused.
fn follow<T>(wishes: &Wishes, ask: impl Fn(&Wishes) -> Result<T, Message>) -> bool {
    let Err(refusal) = ask(wishes) else { return false };
    assert!(refusal.remedies().count() > 0, "{wishes:?}: {refusal:?}");
    for remedies in refusal.remedies() {
        assert!(ask(&wishes.with(remedies)).is_ok(), "{wishes:?}: {remedies:?}");
    }
    true
}

#[test]
fn each_remedy_for_one_filter_gives_an_answer() {
    let abilities: [&[Ability]; 6] =
        [&[], &[Remove], &[Grow], &[Expire], &[Remove, Intersect], &[Count, Grow]];
    let mut requests = Vec::new();
    for base in abilities.map(|it| needing(1_000_000, it)) {
        for limited in [
            Wishes { max_bytes: Some(1_000), ..base.clone() },
            Wishes { max_bytes: Some(1_000_000), fpr: Some(1e-3), ..base.clone() },
            Wishes { fpr: Some(2e-13), ..base.clone() },
            base,
        ] {
            requests.extend([
                Wishes { rough_counts: true, ..limited.clone() },
                Wishes { grow_to: Some(1 << 62), ..limited.clone() },
                Wishes { variants: vec![choice("cuckoo")], ..limited.clone() },
                limited,
            ]);
        }
    }
    assert!(requests.par_iter().filter(|it| follow(it, answer)).count() > 70);
}

#[test]
fn each_remedy_for_a_system_gives_settings_within_the_limit() {
    let refused = System::ALL.into_par_iter().map(|system| {
        let ask = |wishes: &Wishes| {
            let rows = Settings::new(system, wishes)?.rows();
            let most = wishes.max_bytes.unwrap_or(u64::MAX);
            assert!(rows.iter().all(|it| it.bytes <= Some(most)), "{system:?} {wishes:?}");
            assert!(rows[0].role == ADVISED && !rows[0].misses);
            Ok(())
        };
        let values_per_query = system.skipped_unit().map(|_| 1_000);
        let base = needing(100_000, &[]);
        let requests = [
            Wishes { max_bytes: Some(200_000), ..base.clone() },
            Wishes { max_bytes: Some(50_000), fpr: Some(1e-3), ..base.clone() },
            Wishes { fpr: Some(1e-11), ..base.clone() },
            Wishes { values_per_query, ..base },
            needing(1_000, &[Remove, Count]),
        ];
        requests.iter().filter(|it| follow(it, ask)).count()
    });
    assert!(refused.sum::<usize>() > 40);
}

#[test]
fn each_remedy_for_a_tree_gives_an_answer() {
    let tree = Wishes { keys: 10_000_000, shape: Shape::geometric(4, 10.0), ..Wishes::default() };
    for system in [None, Some(System::RocksDb), Some(System::Fjall), Some(System::Pebble)] {
        for (fpr, max_bytes) in [(1e-3, Some(10_000_000)), (0.01, Some(10)), (1e-15, None)] {
            let wishes = Wishes { fpr: Some(fpr), max_bytes, ..tree.clone() };
            assert!(follow(&wishes, |it| Sharing::new(catalog::entries(), it, system)));
        }
    }
}

#[test]
fn a_small_ribbon_spends_its_budget_and_stays_within_it() {
    let (ribbon, budget) = (choice("ribbon"), Target::BitsPerKey(10.0));
    assert!(SizeRow::sized(&ribbon, 392, budget).unwrap().predicted_fpr < Some(0.004));
    for keys in 100..1_100 {
        let design = ribbon.design(keys, budget).unwrap();
        let built = design.build(&Vec::from_iter(random_words(keys).take(keys as usize))).unwrap();
        assert!(built.bits() <= 10 * keys, "{design:?} with {keys} keys");
    }
}
