//! `pick --for`.

use super::*;

#[test]
fn the_advice_meets_a_rate_that_the_obvious_setting_misses() {
    let sandbox = Sandbox::new();
    let rows = sandbox.rows("pick --for parquet --n 108k --fpr 1%");
    assert!(number(&rows[0], "probed_high") < 0.01 && number(&rows[1], "probed_low") > 0.013);
    assert!(sandbox.run("pick --for rocksdb --n 1M").0.contains("modelled, not measured"));
    assert!(sandbox.run("pick --for redis --n 1k --needs remove").0.contains("CF.RESERVE"));
    sandbox.fails("pick --for redis --n 600M --needs remove", "limit of 2^30");
    sandbox.fails("pick --for cassandra --n 1M --fpr 1e-6", "lowest setting");
    sandbox.fails("pick --for parquet --n 1M --needs remove", "with no --needs");
    sandbox.fails("pick --for guava --n 1M --fpr 1% --max-memory 1MB", "--max-memory 1.2");
}

#[test]
fn a_limit_of_memory_chooses_the_rate() {
    let sandbox = Sandbox::new();
    for system in ["guava", "parquet", "redis", "rocksdb", "cassandra", "tempo"] {
        let request = format!("pick --for {system} --n 1M --instant --max-memory");
        let [tight, ample] =
            ["1.1MB", "2.2MB"].map(|memory| sandbox.rows(&format!("{request} {memory}")).remove(0));
        assert!(number(&tight, "bits") <= 8.8e6 && number(&ample, "bits") <= 17.6e6, "{system}");
        assert!(number(&ample, "target_fpr") < number(&tight, "target_fpr") / 5.0, "{system}");
        sandbox.fails(&format!("{request} 100kB"), "for a rate of 25%");
    }
}

#[test]
fn an_index_that_skips_data_is_judged_by_the_share_that_it_reads() {
    let sandbox = Sandbox::new();
    for system in [
        "clickhouse --n 1024",
        "postgres-brin --n 2960 --pages-per-range 16",
        "iceberg --n 1M",
        "parquet --n 1M",
    ] {
        let rows =
            sandbox.rows(&format!("pick --for {system} --fpr 5% --values-per-query 100 --instant"));
        let shares = Vec::from_iter(rows.iter().map(|row| number(row, "share_read")));
        assert!(
            shares[0] <= 0.05 && shares[2] > 0.9 && rows[2]["role"] == "default",
            "{system}: {shares:?}"
        );
    }
    sandbox.fails("pick --for postgres-brin --n 23680", "--pages-per-range 36 and --n 6660");
    sandbox.fails("pick --for clickhouse --n 1024 --values-per-query 100", "--fpr 1.1%");
}

#[test]
fn a_store_wastes_the_reads_that_pick_predicts_for_its_tree() {
    let sandbox = Sandbox::new();
    let tree = "--level-keys 300,0,3k,30k --hit-rate 50% --variant standard";
    let rows = sandbox.rows(&format!("pick {tree} --max-memory 33300"));
    let predicted = |plan| {
        rows.iter()
            .filter(|it| it["plan"] == plan)
            .map(|it| number(it, "wasted_reads"))
            .sum::<f64>()
    };
    let measured =
        &sandbox.rows(&format!("compare --workload database {tree} --bits-per-key 8"))[0];
    assert!((number(measured, "cost") / predicted("uniform") - 1.0).abs() < 0.06, "{measured:?}");
    assert!(
        (number(measured, "second_cost") / predicted("best") - 1.0).abs() < 0.06,
        "{measured:?}"
    );
    assert!(predicted("uniform") > 2.5 * predicted("best"));
}
