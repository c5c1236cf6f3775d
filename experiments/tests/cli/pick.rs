//! `pick`. Which variant is fastest depends on the machine, so no test asserts that.

use super::*;

#[test]
fn rows_come_best_first_and_meet_every_constraint() {
    let sandbox = Sandbox::new();
    for request in [
        "--fpr 0.1%",
        "--fpr 0.1% --optimize speed",
        "--fpr 0.1% --miss-cost 100us",
        "--optimize wire --fpr 0.1%",
        "",
    ] {
        let rows =
            sandbox.rows(&format!("pick --n 5000 --needs remove --max-memory 40kB {request}"));
        let (ranked, dropped): (Vec<&Record>, Vec<&Record>) =
            rows.iter().partition(|row| !row["rank"].is_empty());
        assert!(
            ranked.iter().zip(1..).all(|(row, rank)| row["rank"] == rank.to_string())
                && rows[0]["rank"] == "1"
        );
        for row in &ranked {
            assert!(
                row["abilities"].contains("remove") && number(row, "bits") <= 320_000.0,
                "{row:?}"
            );
            assert!(number(row, "predicted_fpr") <= 0.001_000_001 || request.is_empty());
        }
        assert!(
            rows[0]["false_negatives"] == "0"
                && dropped.iter().any(|row| row["skipped_reason"] == "lacks remove")
        );
    }
}

#[test]
fn the_answer_fits_half_a_screen_and_the_rest_is_behind_a_flag() {
    let sandbox = Sandbox::new();
    for request in
        ["", "--needs remove,grow", "--needs count,merge --max-memory 1GB", "--miss-cost 1ms"]
    {
        let request = format!("pick --n 2M --instant {request}");
        let answer = sandbox.run(&request).0;
        assert!(answer.lines().count() <= 15 && answer.contains("\nbloomlab build "), "{answer}");
        let (details, report) =
            (sandbox.run(&(request + " --details")).0, sandbox.text("out/report.html"));
        assert!(
            [details, report]
                .iter()
                .all(|it| it.contains("forgets old keys") || it.contains("lacks"))
        );
    }
}

#[test]
fn the_printed_command_builds_a_filter_with_the_room_promised() {
    for (copies, needs) in [(1, "remove"), (12, "remove"), (1, "insert,merge"), (3, "count,insert")]
    {
        let sandbox = Sandbox::new();
        sandbox.write(
            "my ids.csv",
            format!("n;the id\n{}", lines(0..4_000).replace("user", "1;user").repeat(copies)),
        );
        sandbox.write("later", lines(4_000..5_000));
        sandbox.write("all", lines(0..5_000));
        let (answer, _) = sandbox.run(&format!("pick --keys 'my ids.csv' --column 'the id' --needs {needs} --max-memory 30kB --hash xxh3 --seed 5"));
        assert!(answer.contains("room for 1,000 more"), "{answer}");
        sandbox.run(&as_subcommand(answer.lines().last().unwrap()));
        sandbox.run("filter add keys.bloom later");
        assert_eq!(sandbox.run("filter query keys.bloom all --count").0, "5000\n");
        assert!(number(&sandbox.rows("filter inspect keys.bloom")[0], "bits") <= 240_000.0);
    }
}

#[test]
fn the_printed_command_works_for_generous_tight_and_growing_requests() {
    for request in [
        "--max-memory 64MB --needs remove",
        "--max-memory 16kB",
        "--max-memory 1kB",
        "--max-memory 300kB --needs grow",
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("keys", lines(0..1_000));
        let winner = &sandbox.rows(&format!("pick --keys keys {request}"))[0];
        sandbox.run(&as_subcommand(&winner["command"]));
        let built = &sandbox.rows("filter inspect keys.bloom")[0];
        assert!(
            built["bits"] == winner["bits"] && number(built, "bits") < 1e6,
            "{request}: {built:?}"
        );
        assert!(number(built, "promised_fpr") >= number(winner, "score"), "{request}: {built:?}");
    }
}

#[test]
fn when_nothing_fits_the_nearest_requests_really_work() {
    let sandbox = Sandbox::new();
    sandbox.fails("pick --n 1M --fpr 1% --max-memory 500kB", "no filter can");
    sandbox.fails("pick --n 1000 --needs count,intersect", "No variant can count and intersect");
    let message = String::from_utf8(
        sandbox.output("pick --n 20000 --fpr 0.1% --max-memory 26kB --needs remove").stderr,
    )
    .unwrap();
    assert!(!message.contains("no filter can"));
    let (_, ways) = message.trim().split_once("Ask again with ").unwrap();
    let (memory, rate) = ways.split_once("; or ").unwrap();
    sandbox.run(&format!("pick --n 20000 --needs remove --fpr 0.1% {memory}"));
    sandbox.run(&format!("pick --n 20000 --needs remove --max-memory 26kB {rate}"));
}

#[test]
fn mistakes_are_named() {
    for (arguments, cause) in [
        ("pick", "required"),
        ("pick --n 9 --miss-cost 100", "with its unit"),
        ("pick --n 9 --optimize cost", "--miss-cost"),
        ("pick --n 9 --max-memory lots", "64MB"),
        ("pick --n 9 --capacity 5", "below today's 9 keys"),
        ("pick --n 9 --needs delete", "remove"),
        ("pick --n 3 --levels 4", "raise --n"),
        ("pick --n 1M --levels 4 --needs remove", "leave out --needs"),
        ("pick --n 1M --levels 8 --for fjall", "only 7 levels"),
        ("pick --n 1M --levels 4 --for guava", "only rocksdb"),
        ("pick --level-keys 0,0", "at least 1 key"),
        ("pick --level-keys 1,000,000", "commas separate"),
        ("pick --n 9 --values-per-query 5", "only for the systems"),
        ("pick --n 9 --for rocksdb --hit-rate 50%", "give --levels"),
        ("compare --levels 3", "--workload database"),
    ] {
        Sandbox::new().fails(arguments, cause);
    }
}

#[test]
fn for_ranges_the_printed_command_builds_the_pick() {
    let sandbox = Sandbox::new();
    let keys = bloomlab::hashing::random_words(1).take(20_000).map(|key| format!("{key}\n"));
    sandbox.write("ids", String::from_iter(keys));
    for (length, is_range) in [(1, false), (500, true)] {
        let pick = &sandbox.rows(&format!("pick --keys ids --ranges {length}"))[0];
        assert_eq!(pick["variant"] == "range", is_range);
        assert_eq!(
            pick["design"],
            sandbox.rows(&format!("size --n 20k --ranges {length}"))[0]["design"]
        );
        sandbox.run(&pick["command"].replacen("bloomlab", "filter", 1));
        let built = &sandbox.rows("filter inspect keys.bloom")[0];
        assert_eq!([&built["design"], &built["key_type"]], [&pick["design"], "int"]);
        assert!((number(built, "bits") / 8.0 / number(pick, "bytes") - 1.0).abs() < 0.01);
    }
}
