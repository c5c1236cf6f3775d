//! `fpr`.

use super::*;

#[test]
fn every_variant_agrees_on_every_pattern() {
    let sandbox = Sandbox::new();
    for pattern in ["random", "sequential", "strided", "decimal", "url"] {
        for row in sandbox.rows(&format!("fpr --n 4000 --probes 4000 --pattern {pattern}")) {
            assert_eq!(
                [&row["verdict"], &row["false_negatives"], &row["probes"]],
                ["agrees", "0", "200000"],
                "{row:?}"
            );
            assert!(number(&row, "probed_low") < number(&row, "probed_fpr"));
        }
    }
}

#[test]
fn a_rate_of_one_in_a_trillion_is_confirmed_through_the_contents() {
    let row = &Sandbox::new().rows("fpr --fpr 1e-12 --variant standard --probes 1000")[0];
    assert!((number(row, "implied_fpr") / 1e-12 - 1.0).abs() < 0.05);
    assert_eq!([&row["verdict"], &row["false_positives"]], ["unprobed", "0"]);
    assert!(number(row, "probed_high") > 0.0);
}

#[test]
fn a_tiny_filter_follows_the_exact_formula_and_not_the_textbooks() {
    let row = &Sandbox::new().rows("fpr --n 1 --variant standard:bits=10,k=7")[0];
    for (column, rate, tolerance) in [
        ("textbook_fpr", 0.01052, 1e-5),
        ("predicted_fpr", 0.01747, 1e-5),
        ("probed_fpr", 0.01747, 6e-4),
    ] {
        assert!((number(row, column) - rate).abs() < tolerance, "{column}");
    }
    assert_eq!([&row["verdict"], &row["target_fpr"]], ["agrees", ""]);
}

#[test]
fn rows_depend_on_the_seed_and_not_on_threads_or_neighbours() {
    let sandbox = Sandbox::new();
    let run =
        |more: &str| sandbox.rows(&format!("fpr --n 100,1000 --trials 40 --probes 500 {more}"));
    let all = run("--threads 1");
    assert_eq!(run("--threads 3"), all);
    assert_eq!(&run("--variant cuckoo")[0], of_variant(&all, "cuckoo"));
    assert_ne!(run("--seed 1")[0]["implied_fpr"], all[0]["implied_fpr"]);
}

#[test]
fn the_sweeps_cover_the_variants_to_which_they_apply() {
    let sandbox = Sandbox::new();
    let rows = sandbox
        .rows("fpr --trials 2 --probes 2000 --variant standard --variant golomb --variant cuckoo");
    let sweeps = |variant: &str| {
        let mut sweeps: Vec<&str> =
            rows.iter().filter(|row| row["variant"] == variant).map(|row| &*row["sweep"]).collect();
        sweeps.dedup();
        sweeps
    };
    assert_eq!(sweeps("standard"), ["bits_per_key", "k", "load"]);
    assert_eq!(sweeps("golomb"), ["bits_per_key"]);
    assert!(
        rows.last()
            .is_some_and(|row| row["n"] == "20000" && row["skipped_reason"].contains("full"))
    );
    assert!(rows.iter().all(|row| row["verdict"] != "differs"));
    assert!(
        ["bits-per-key", "k", "load"]
            .iter()
            .all(|name| sandbox.path(&format!("out/fpr-{name}.svg")).exists())
    );
}
