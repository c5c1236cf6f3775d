//! Logs whose lookups repeat, in `compare`, `pick` and `build`.

use bloomlab::StandardBloom;

use super::*;

/// 2,000 members, and a log in which the key of rank r comes about 3,000 / r times. A tenth are members.
fn skewed() -> (Sandbox, Vec<String>) {
    let ranks =
        (1..=6_000u64).flat_map(|rank| std::iter::repeat_n(rank, 1 + 3_000 / rank as usize));
    let members = lines(0..2_000);
    let name = |rank: u64| {
        if rank.is_multiple_of(10) {
            members.lines().nth(rank as usize / 10).unwrap().into()
        } else {
            format!("other{rank}")
        }
    };
    let mut log = Vec::from_iter(ranks.map(name).enumerate());
    log.sort_by_key(|it| bloomlab::hashing::mix(it.0 as u64));
    let (log, sandbox) = (Vec::from_iter(log.into_iter().map(|it| it.1)), Sandbox::new());
    sandbox.write("keys", lines(0..2_000));
    sandbox.write("log", log.join("\n"));
    sandbox.write("trace", lines(0..2_000).replace("user", "+user") + "?" + &log.join("\n?"));
    (sandbox, log)
}

/// The false positives of real standard filters under many seeds.
fn real_costs(lookups: &[String]) -> Vec<f64> {
    let cost = |seed| {
        let mut filter =
            StandardBloom::with_fpr_and_hasher(2_000, 0.01, bloomlab::KeyHasher::xxh3(seed))
                .unwrap();
        filter.extend(lines(0..2_000).lines()).unwrap();
        lookups.iter().filter(|key| key.starts_with("other") && filter.contains(*key)).count()
            as f64
    };
    (1_000..1_600).map(cost).collect()
}

#[test]
fn a_cost_is_the_mean_over_seeds_and_its_range_holds_nine_in_ten() {
    let (sandbox, log) = skewed();
    let rest = &log[log.len() / 2..];
    for (input, lookups, per) in [
        ("--keys keys --queries log", rest, rest.len()),
        ("--trace trace --trials 399", &log[..], 1),
    ] {
        let row = &sandbox.rows(&format!("compare {input} --variant standard"))[0];
        let [cost, low, high] =
            ["cost", "cost_low", "cost_high"].map(|it| number(row, it) * per as f64);
        let misses = lookups.iter().filter(|key| key.starts_with("other")).count() as f64;
        assert!((cost / (0.01 * misses) - 1.0).abs() < 0.02, "{row:?}");
        let within = real_costs(lookups).iter().filter(|it| (low..=high).contains(it)).count();
        assert!((510..570).contains(&within), "{within} of 600: {row:?}");
    }
}

#[test]
fn equal_rates_tie_under_every_seed_and_a_lower_one_wins() {
    let (sandbox, _) = skewed();
    for (seed, input) in
        (0..4).flat_map(|seed| ["--trace trace", "--keys keys --queries log"].map(|it| (seed, it)))
    {
        let lowest = |variants: &str| {
            let table = sandbox
                .run(&format!("compare {input} --seed {seed} --variant standard {variants}"))
                .0;
            table.lines().find(|line| line.starts_with("Lowest expected cost")).unwrap().to_owned()
        };
        assert!(lowest("--variant counting --variant golomb").contains("tied"));
        assert!(lowest("--variant cuckoo-windowed").contains(": cuckoo-windowed ("));
    }
}

#[test]
fn a_filter_that_is_told_the_log_gains_and_picks_command_builds_it() {
    let (sandbox, _) = skewed();
    let rows = sandbox.rows("compare --keys keys --queries log --variant ribbon-exact");
    let (plain, trained) = (&rows[0], &rows[2]);
    assert_eq!(
        [&plain["trained"], &trained["trained"], &trained["verdict"]],
        ["false", "true", "agrees"]
    );
    assert!(
        (3.0..10.0).contains(&(number(plain, "cost") / number(trained, "cost"))),
        "{trained:?}"
    );

    let pick = &sandbox.rows("pick --keys keys --queries log --instant")[0];
    assert_eq!(pick["trained_cost"], trained["cost"]);
    sandbox.run(&as_subcommand(&pick["trained_command"]));
    let passed = sandbox.run("filter query keys.bloom log").0;
    assert!(passed.lines().all(|key| key.starts_with("user")) && passed.contains(&lines(1..2)));
    assert_eq!(sandbox.run("filter query keys.bloom keys --count").0.trim(), "2000");
}
