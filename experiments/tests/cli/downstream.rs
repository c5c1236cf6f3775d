//! `pick --for`, and other systems' filter files.

use super::*;

const KEY: &str = "--siphash-key 000102030405060708090a0b0c0d0e0f";

#[test]
fn every_format_holds_its_keys_and_its_rate() {
    let sandbox = Sandbox::new();
    sandbox.write("keys", lines(0..5_000));
    sandbox.write("others", lines(5_000..55_000));
    for system in [
        "guava",
        "spark",
        "spark-v1",
        "parquet",
        "parquet-bitset",
        "redis-bloom",
        "redis-cuckoo",
        "bip158",
    ] {
        sandbox.run(&format!("filter build keys -o {system} --for {system} {KEY}"));
        let count = |keys| {
            let output = sandbox
                .output(&format!("filter query {system} {keys} --count --from {system} {KEY}"));
            String::from_utf8(output.stdout).unwrap().trim().parse::<u32>().unwrap()
        };
        assert!(count("keys") == 5_000 && count("others") < 620, "{system}");
        let facts = sandbox.rows(&format!("filter inspect {system} --from {system} {KEY}"));
        assert!((number(&facts[0], "estimated_keys") - 5_000.0).abs() < 200.0, "{system}");
    }
}

#[test]
fn merged_shards_are_the_filter_of_all_their_keys() {
    let sandbox = Sandbox::new();
    for (name, keys) in [("a", 0..400), ("b", 400..900), ("all", 0..900)] {
        sandbox.write(name, lines(keys));
        sandbox.run(&format!("filter build {name} -o {name}.spark --for spark --capacity 900"));
    }
    sandbox.run("filter merge a.spark b.spark -o both.spark --from spark");
    let files = sandbox.snapshot(".");
    assert_eq!(files["both.spark"], files["all.spark"]);
}

#[test]
fn what_a_format_does_not_record_must_be_given() {
    let sandbox = Sandbox::new();
    sandbox.write("ids", "7\n-8\n");
    sandbox.write("notes", "mine");
    sandbox.fails("filter build ids -o f --for guava", "give --key-type int or --key-type text");
    sandbox.fails("filter build ids -o f --for bip158 --key-type int", "SipHash key");
    sandbox.fails("filter build ids -o notes --for guava --key-type int", "not a guava filter");
    sandbox.run("filter build ids -o f --for guava --key-type int");
    sandbox.fails("filter query f ids --from guava", "give --key-type");
    assert_eq!(sandbox.run("filter query f ids --from guava --key-type int").0, "7\n-8\n");
}

#[test]
fn the_advice_meets_a_rate_that_the_obvious_setting_misses() {
    let sandbox = Sandbox::new();
    let rows = sandbox.rows("pick --for parquet --n 108k --fpr 1%");
    assert!(number(&rows[0], "probed_high") < 0.01 && number(&rows[1], "probed_low") > 0.013);
    assert!(sandbox.run("pick --for rocksdb --n 1M").0.contains("modelled, not measured"));
    assert!(sandbox.run("pick --for redis --n 1k --needs remove").0.contains("CF.RESERVE"));
    sandbox.fails("pick --for cassandra --n 1M --fpr 1e-6", "lowest setting");
    sandbox.fails("pick --for guava --n 1M --max-memory 1MB", "--max-memory");
}
