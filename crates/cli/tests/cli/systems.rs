//! Other systems' filter files.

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
        sandbox.run(&format!("build keys -o {system} --for {system} {key}"));
        let count = |keys| {
            let output =
                sandbox.output(&format!("query {system} {keys} --count --from {system} {key}"));
            String::from_utf8(output.stdout).unwrap().trim().parse::<u32>().unwrap()
        };
        assert!(count("keys") == 5_000 && count("others") < 620, "{system}");
        let facts = sandbox.rows(&format!("inspect {system} --from {system} {key}"));
        assert!((number(&facts[0], "estimated_keys") - 5_000.0).abs() < 200.0, "{system}");
    }
}

#[test]
fn a_pipe_with_repeats_gives_the_bytes_of_a_file() {
    let (sandbox, keys) = (Sandbox::new(), lines(0..3_000) + &lines(1_000..5_000));
    sandbox.write("keys", &keys);
    for system in ["guava", "spark", "parquet", "redis-bloom"] {
        sandbox.run(&format!("build keys -o {system} --for {system}"));
        let mut piped = sandbox.command(&format!("build - -o {system}.piped --for {system}"));
        piped.write_stdin(keys.clone()).assert().success();
        sandbox.run(&format!("build keys -o {system}.sized --for {system} --capacity 5000"));
        let files = sandbox.snapshot(".");
        assert!(files[system] == files[&format!("{system}.piped")], "{system}");
        assert!(files[system] == files[&format!("{system}.sized")], "{system}");
    }
}

#[test]
fn merged_shards_are_the_filter_of_all_their_keys() {
    let sandbox = Sandbox::new();
    for (name, keys) in [("a", 0..400), ("b", 400..900), ("all", 0..900)] {
        sandbox.write(name, lines(keys));
        sandbox.run(&format!("build {name} -o {name}.spark --for spark --capacity 900"));
    }
    sandbox.run("merge a.spark b.spark -o both.spark --from spark");
    let files = sandbox.snapshot(".");
    assert_eq!(files["both.spark"], files["all.spark"]);
}

#[test]
fn what_a_format_does_not_record_must_be_given() {
    let sandbox = Sandbox::new();
    sandbox.write("ids", "7\n-8\n");
    sandbox.write("notes", "mine");
    sandbox.fails("build ids -o f --for guava", "give --key-type int for 64-bit integers, or");
    sandbox.fails("build ids -o f --for bip158 --key-type int", "SipHash key");
    sandbox.fails("build ids -o notes --for guava --key-type int", "not surely a guava filter");
    sandbox.run("build ids -o f --for guava --key-type int");
    for text in ["7\n", "id\n7\n", "18446744073709551615\n"] {
        sandbox.write("asked", text);
        sandbox.fails("query f asked --from guava", "give --key-type int");
    }
    sandbox.write("scripts", "76a914\n");
    sandbox.fails(&format!("build scripts -o b --for bip158 {KEY}"), "--key-type hex");
    assert_eq!(sandbox.run("query f ids --from guava --key-type int").0, "7\n-8\n");
}

#[test]
fn a_flag_that_would_do_nothing_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("keys", lines(0..10));
    sandbox.run("build keys -o f --for guava");
    sandbox.fails("build keys -o f --for guava --redis-key a", "leave out --redis-key");
    sandbox.fails(&format!("inspect f --from guava {KEY}"), "leave out --siphash-key");
    sandbox.fails("query f keys --from guava --seed 5", "leave out --seed");
    sandbox.fails(
        &format!("build keys -o b --for bip158 --capacity 20 {KEY}"),
        "leave out --capacity",
    );
    sandbox.fails("build missing -o r --for rocksdb", "only modelled");
}

#[test]
fn another_file_of_whole_blocks_is_neither_read_nor_replaced_as_parquet() {
    let sandbox = Sandbox::new();
    sandbox.write("keys", lines(0..1_000));
    sandbox.write("notes", "a line of 16 by\n".repeat(64));
    sandbox.run("build keys -o spark --for spark --capacity 1020");
    let before = sandbox.snapshot(".");
    assert!(before["spark"].len().is_multiple_of(32));
    for (file, system) in [
        ("notes", "parquet"),
        ("notes", "parquet-bitset"),
        ("spark", "parquet"),
        ("spark", "parquet-bitset"),
    ] {
        sandbox.fails(&format!("query {file} keys --from {system}"), "not a Parquet filter");
        sandbox.fails(&format!("build keys -o {file} --for {system}"), "not surely a parquet");
    }
    assert_eq!(sandbox.snapshot("."), before);
}

#[test]
fn a_bare_bitset_is_never_replaced() {
    let sandbox = with_keys();
    sandbox.write("notes.bin", [0xa7; 4_096]);
    sandbox.refuses("build a -o notes.bin --for parquet-bitset", "delete it first");
}

#[test]
fn a_merge_keeps_the_rate_or_is_refused_with_advice_that_works() {
    for system in ["guava", "spark", "parquet"] {
        let sandbox = with_keys();
        let merge = format!("merge a.f b.f -o all.f --from {system}");
        let build = |flags| {
            ["a", "b"].map(|keys| {
                sandbox.run(&format!("build {keys} -o {keys}.f --for {system} {flags}"))
            })
        };
        build("--system-sizing --fpr 3%");
        sandbox.refuses(&merge, "not 1%; make each part for the keys of all");
        sandbox.run(&format!("{merge} --fpr 50%"));
        build("--capacity 2000");
        sandbox.run(&merge);
        sandbox.refuses(&format!("build both -o a.f --for {system} --capacity 500"), "raise it");
    }
}

#[test]
fn a_redis_cuckoo_filter_holds_every_copy() {
    let sandbox = with_keys();
    for room in ["", "--capacity 2000"] {
        sandbox.run(&format!("build a a -o f --for redis-cuckoo {room}"));
        assert_eq!(sandbox.rows("inspect f --from redis")[0]["estimated_keys"], "2000");
    }
}

#[test]
fn a_typed_parquet_column_gives_all_its_keys_or_advice_that_does() {
    let sandbox = Sandbox::new();
    type Column = (fn(i32) -> String, fn(i32) -> Vec<u8>);
    let columns: [Column; 5] = [
        (|id| id.to_string(), |id| id.to_le_bytes().into()),
        (|id| id.to_string(), |id| i64::from(id).to_le_bytes().into()),
        (|id| format!("{id}.5"), |id| (f64::from(id) + 0.5).to_le_bytes().into()),
        (|id| format!("{id}.25"), |id| (i64::from(id) * 100 + 25).to_be_bytes()[3..].into()),
        (
            |id| format!("{id:08x}-0000-0000-0000-000000000000"),
            |id| ((id as u128) << 96).to_be_bytes().into(),
        ),
    ];
    for (written, encoded) in columns {
        let ids = || 1_000..1_100;
        sandbox.write("values", String::from_iter(ids().map(|id| written(id) + "\n")));
        sandbox
            .write("encoded", String::from_iter(ids().map(|id| hex::encode(encoded(id)) + "\n")));
        sandbox.run("build encoded -o f --for parquet --key-type hex");
        sandbox.fails("query f values --from parquet", "does not say which it holds");
        for key_type in ["text", "int", "uuid", "hex"] {
            let output = sandbox
                .output(&format!("query f values --count --from parquet --key-type {key_type}"));
            let said = String::from_utf8(output.stderr).unwrap();
            assert!(
                output.stdout == b"100\n" || output.status.code() == Some(2),
                "{}: {said}",
                written(1)
            );
            if let Some((_, advised)) = said.split_once("deny them as given; give ") {
                assert_eq!(sandbox.present("f", &format!("values --from parquet {advised}")), 100);
            }
        }
        assert_eq!(sandbox.present("f", "encoded --from parquet --key-type hex"), 100);
    }
}

#[test]
fn inspect_gives_a_verdict_and_a_setting_that_mends_the_filter() {
    let sandbox = Sandbox::new();
    sandbox.write("keys", lines(0..5_000));
    for system in ["guava", "spark", "spark-v1", "parquet", "redis-bloom"] {
        sandbox.run(&format!("build keys -o {system} --for {system} --fpr 30% --system-sizing"));
        let facts = |flags: &str| {
            sandbox.rows(&format!("inspect {system} --from {system} {flags}")).remove(0)
        };
        assert!(facts("--fpr 40%")["verdict"] == "keeps" && facts("--fpr 40%")["mend"].is_empty());
        let found = facts("");
        assert_eq!(found["verdict"], "misses", "{system}");
        let numbers =
            found["mend"].split(|it: char| !it.is_ascii_digit()).flat_map(str::parse::<u64>);
        assert!((4_700..6_000).contains(&numbers.max().unwrap()), "{found:?}");
    }
}
