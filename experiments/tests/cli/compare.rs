//! `compare`.

use super::*;

/// A query file keeps a comparison short.
fn with_queries() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("queries.txt", lines(100_000..120_000));
    sandbox
}

#[test]
fn every_variant_and_the_exact_set_get_a_full_row() {
    let sandbox = with_queries();
    let table = sandbox.run("compare --n 5000 --queries queries.txt").0;
    assert!(table.lines().all(|line| line.chars().count() <= 100), "{table}");
    assert!(
        table
            .rsplit("\n\n")
            .next()
            .is_some_and(|end| end.contains("Smallest: ") && end.contains("Fastest: "))
    );

    let mut rows = records(&sandbox.text("out/compare.csv"));
    assert_eq!(rows.pop().unwrap()["trained"], "true");
    assert_eq!(rows.len(), bloomlab::catalog::entries().len() + 1);
    for row in &rows {
        assert_eq!([&row["n"], &row["false_negatives"], &row["probes"]], ["5000", "0", "20000"]);
        assert!(
            ["build_ns", "hit_ns", "miss_ns", "miss_single_ns", "hash_ns"]
                .iter()
                .all(|it| number(row, it) > 0.0)
        );
        assert_eq!(row["remove_ns"].is_empty(), !row["abilities"].contains("remove"));
        assert!(row["variant"] == "exact" || row["verdict"] == "agrees", "{row:?}");
    }
    assert_eq!(of_variant(&rows, "exact")["false_positives"], "0");
    let compressed = of_variant(&rows, "compressed");
    assert!(number(compressed, "wire_bits_per_key") < number(compressed, "bits_per_key") / 2.0);
}

#[test]
fn a_memory_budget_is_kept() {
    let rows = with_queries().rows("compare --n 5000 --bits-per-key 12 --queries queries.txt");
    let filters =
        rows.iter().filter(|row| row["variant"] != "exact" && row["skipped_reason"].is_empty());
    assert!(
        filters.map(|row| number(row, "bits_per_key")).all(|bits| (10.0..=12.0).contains(&bits))
    );
}

#[test]
fn lists_give_every_combination() {
    let rows = with_queries()
        .rows("compare --n 100,1k --fpr 1%,1e-4 --variant standard --queries queries.txt");
    let cases: Vec<_> =
        rows.iter().step_by(3).map(|row| (number(row, "n"), number(row, "target_fpr"))).collect();
    assert_eq!(cases, [(100.0, 0.01), (100.0, 1e-4), (1000.0, 0.01), (1000.0, 1e-4)]);
}

#[test]
fn repeats_count_once_except_where_they_are_counted() {
    let sandbox = with_queries();
    sandbox.write("keys.txt", lines(0..1_000).repeat(20));
    let command =
        "compare --keys keys.txt --queries queries.txt --variant cuckoo --variant spectral-banded";
    assert!(sandbox.run(command).1.contains("20,000 lines, 1,000 distinct keys"));
    let rows = records(&sandbox.text("out/compare.csv"));
    assert_eq!([&rows[0]["n"], &rows[0]["verdict"]], ["1000", "agrees"]);
    assert!(number(&rows[1], "bits_per_key") > 45.0);
}

#[test]
fn each_stranger_among_the_queries_is_probed_once() {
    let sandbox = Sandbox::new();
    sandbox.write("keys.txt", lines(0..1_000));
    sandbox.write("queries.txt", lines(500..3_000).repeat(2));
    assert_eq!(
        sandbox.rows("compare --keys keys.txt --queries queries.txt --variant standard")[0]["probes"],
        "2000"
    );
    sandbox.fails("compare --keys keys.txt --queries keys.txt", "is a member");
}

#[test]
fn a_column_or_standard_input_gives_the_clean_files_rows() {
    let sandbox = Sandbox::new();
    sandbox.write("keys.txt", lines(0..500));
    sandbox.write(
        "export.csv",
        format!(
            "\u{feff}Users\r\nn;Name\r\n{}",
            lines(0..500).replace("user", "1;user").replace('\n', "\r\n")
        ),
    );
    let clean = without_timings(sandbox.rows("compare --keys keys.txt --variant standard"));
    assert_eq!([&clean[0]["probes"], &clean[0]["verdict"]], ["1000000", "agrees"]);
    assert_eq!(
        without_timings(sandbox.rows("compare --keys export.csv --column name --variant standard")),
        clean
    );
    let piped = sandbox
        .command("compare --keys - --variant standard --format csv")
        .write_stdin(lines(0..500))
        .unwrap();
    assert_eq!(without_timings(records(str::from_utf8(&piped.stdout).unwrap())), clean);
}

#[test]
fn a_sweep_is_on_one_pair_of_axes_and_its_tables_are_ready_for_a_paper() {
    let sandbox = with_queries();
    sandbox.write("keys.txt", "abc");
    let command = "compare --keys keys.txt --queries queries.txt --fpr 1e-4..1e-1 --variant standard --variant cuckoo";
    let latex = sandbox.run(&format!("{command} --format latex")).0;
    assert!(latex.contains("\\begin{tabular}{lrr") && !latex.replace("\\%", "").contains('%'));
    assert!(sandbox.run(&format!("{command} --format markdown")).0.contains("\n| cuckoo | "));
    let charts =
        Vec::from_iter(sandbox.snapshot("out").into_keys().filter(|it| it.ends_with("svg")));
    assert_eq!(
        charts,
        ["compare-by-rate-cost.svg", "compare-by-rate-speed.svg", "compare-by-rate.svg"]
    );
    // The SHA-256 of "abc", from FIPS 180-2.
    let checksum =
        "sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad keys.txt; sha256:";
    assert!(records(&sandbox.text("out/run.csv"))[0]["checksums"].starts_with(checksum));
}

#[test]
fn every_point_of_the_trade_off_is_named_in_both_forms() {
    let sandbox = Sandbox::new();
    sandbox.run("compare --n 2000");
    sandbox.run("report out --paper");
    for chart in ["out/compare-trade-off.svg", "out/paper/compare-trade-off.svg"] {
        let svg = sandbox.text(chart);
        let labels = Vec::from_iter(svg.lines().flat_map(|line| line.split(", ")));
        assert!(
            bloomlab::catalog::entries().iter().all(|it| labels.contains(&it.name())),
            "{chart}"
        );
    }
}
