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
        let key = if system == "bip158" { KEY } else { "" };
        sandbox.run(&format!("filter build keys -o {system} --for {system} {key}"));
        let count = |keys| {
            let output = sandbox
                .output(&format!("filter query {system} {keys} --count --from {system} {key}"));
            String::from_utf8(output.stdout).unwrap().trim().parse::<u32>().unwrap()
        };
        assert!(count("keys") == 5_000 && count("others") < 620, "{system}");
        let facts = sandbox.rows(&format!("filter inspect {system} --from {system} {key}"));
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
    for text in ["7\n", "id\n7\n", "18446744073709551615\n"] {
        sandbox.write("asked", text);
        sandbox.fails("filter query f asked --from guava", "give --key-type int");
    }
    sandbox.write("scripts", "76a914\n");
    sandbox.fails(&format!("filter build scripts -o b --for bip158 {KEY}"), "--key-type hex");
    assert_eq!(sandbox.run("filter query f ids --from guava --key-type int").0, "7\n-8\n");
}

#[test]
fn a_flag_that_would_do_nothing_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("keys", lines(0..10));
    sandbox.run("filter build keys -o f --for guava");
    sandbox.fails("filter build keys -o f --for guava --redis-key a", "leave out --redis-key");
    sandbox.fails(&format!("filter inspect f --from guava {KEY}"), "leave out --siphash-key");
    sandbox.fails("filter query f keys --from guava --seed 5", "leave out --seed");
    sandbox.fails(
        &format!("filter build keys -o b --for bip158 --capacity 20 {KEY}"),
        "leave out --capacity",
    );
    sandbox.fails("filter build missing -o r --for rocksdb", "only modelled");
}

#[test]
fn another_file_of_whole_blocks_is_neither_read_nor_replaced_as_parquet() {
    let sandbox = Sandbox::new();
    sandbox.write("keys", lines(0..1_000));
    sandbox.write("notes", "a line of 16 by\n".repeat(64));
    sandbox.run("filter build keys -o spark --for spark --capacity 1020");
    let before = sandbox.snapshot(".");
    assert!(before["spark"].len().is_multiple_of(32));
    for (file, system) in [
        ("notes", "parquet"),
        ("notes", "parquet-bitset"),
        ("spark", "parquet"),
        ("spark", "parquet-bitset"),
    ] {
        sandbox.fails(&format!("filter query {file} keys --from {system}"), "not a Parquet filter");
        sandbox.fails(&format!("filter build keys -o {file} --for {system}"), "not a parquet");
    }
    assert_eq!(sandbox.snapshot("."), before);
}

#[test]
fn the_advice_meets_a_rate_that_the_obvious_setting_misses() {
    let sandbox = Sandbox::new();
    let rows = sandbox.rows("pick --for parquet --n 108k --fpr 1%");
    assert!(number(&rows[0], "probed_high") < 0.01 && number(&rows[1], "probed_low") > 0.013);
    assert!(sandbox.run("pick --for rocksdb --n 1M").0.contains("modelled, not measured"));
    assert!(sandbox.run("pick --for redis --n 1k --needs remove").0.contains("CF.RESERVE"));
    sandbox.fails("pick --for redis --n 600M --needs remove", "limit of 2^30");
    sandbox.fails("pick --for cassandra --n 1M --fpr 1e-6", "lowest setting");
    sandbox.fails("pick --for guava --n 1M --max-memory 1MB", "--max-memory");
}
