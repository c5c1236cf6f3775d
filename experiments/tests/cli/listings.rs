//! `variants` and `size`.

use std::process::{Command, Stdio};

use super::*;

#[test]
fn variants_lists_the_catalog_with_its_abilities() {
    let rows = Sandbox::new().rows("variants");
    assert_eq!(rows.len(), bloomlab::catalog::entries().len());
    let abilities = |variant| {
        ["insert", "remove", "count", "merge", "intersect", "grow"]
            .map(|it| of_variant(&rows, variant)[it] == "true")
    };
    assert_eq!(abilities("standard"), [true, false, false, true, true, false]);
    assert_eq!(abilities("scalable"), [true, false, false, false, false, true]);
    assert_eq!(abilities("golomb"), [false; 6]);
}

#[test]
fn size_reads_numbers_as_people_type_them() {
    let sandbox = Sandbox::new();
    let rows = sandbox.rows("size --n 1000000 --fpr 0.01");
    assert_eq!(sandbox.rows("size --n 1M --fpr 1%"), rows);
    assert_eq!(sandbox.rows("size --n 1_000_000"), rows);
    assert!((number(of_variant(&rows, "standard"), "bits_per_key") - 9.593).abs() < 1e-3);
    assert!(sandbox.run("size --n 1e6").0.contains("every count is 1"));
    assert!(!sandbox.path("out").exists());
}

#[test]
fn every_printed_design_is_accepted_back() {
    let sandbox = Sandbox::new();
    for row in sandbox.rows("size --n 5000 --fpr 1e-3") {
        let again = sandbox.rows(&format!("size --n 5000 --variant {}", row["design"]));
        assert_eq!(
            [&again[0]["design"], &again[0]["predicted_fpr"]],
            [&row["design"], &row["predicted_fpr"]]
        );
    }
}

#[test]
fn a_variant_that_cannot_meet_the_request_says_why_while_the_others_go_on() {
    let rows = Sandbox::new().rows("size --n 10000 --fpr 1e-12");
    assert!(of_variant(&rows, "cuckoo")["skipped_reason"].contains("fingerprints are too short"));
    assert!(number(of_variant(&rows, "standard"), "predicted_fpr") <= 1.000_001e-12);
}

#[test]
fn json_has_numbers_and_nulls() {
    let printed = Sandbox::new().run("size --n 100 --variant standard --format json").0;
    let rows: serde_json::Value = serde_json::from_str(&printed).unwrap();
    assert!(rows[0]["n"] == 100 && rows[0]["probed_fpr"].is_null());
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = Command::new(env!("CARGO_BIN_EXE_experiments"));
    let output = command.arg("variants").stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
fn the_filter_commands_are_mounted_and_take_the_common_flags_anywhere() {
    let sandbox = Sandbox::new();
    sandbox.write("keys", lines(0..10));
    sandbox.run("--variant cuckoo --seed 9 filter build keys -o f --hash murmur3");
    let facts = &sandbox.rows("filter inspect f")[0];
    assert_eq!(["variant", "hash", "seed"].map(|it| &*facts[it]), ["cuckoo", "murmur3", "9"]);
    assert_eq!(sandbox.run("filter query f keys").0, sandbox.text("keys"));
    sandbox.fails("filter build keys -o f --format csv", "use --column");
}

#[test]
fn help_shows_only_the_flags_that_a_command_uses() {
    let help = |command| Sandbox::new().run(&format!("{command} --help")).0;
    assert!(help("compare").contains("--threads") && help("filter build").contains("--seed"));
    assert!(["size", "report", "filter query"].iter().all(|it| !help(it).contains("--seed")));
    assert!(!help("filter merge").contains("--threads") && help("size").contains("Example:"));
}

/// Reads `1.44 L`, `L + 1.8` or `2 (L + 3)`.
fn factor_and_offset(formula: &str) -> (f64, f64) {
    let (factor, offset) = formula.split_once('L').unwrap();
    let figure = |text: &str| text.trim_matches([' ', '(', ')', '+']).parse().ok();
    (figure(factor).unwrap_or(1.0), figure(offset).unwrap_or(0.0))
}

#[test]
fn the_manuals_formulas_hold_over_the_rates_that_it_gives() {
    let table = include_str!("../../../docs/variants.md")
        .lines()
        .skip_while(|it| !it.starts_with("| `standard`"));
    let (sandbox, mut checked) = (Sandbox::new(), 0);
    for cells in table
        .take_while(|it| it.starts_with('|'))
        .map(|it| Vec::from_iter(it.split('|').map(str::trim)))
    {
        let Some(range) = cells[5].split_once(" to ") else { continue };
        let [highest, lowest] =
            [range.0, range.1].map(|it| bloomlab::number::parse_rate(it).unwrap());
        let rates = (0..=60)
            .map(|step| format!("{:e}", highest * (lowest / highest).powf(f64::from(step) / 60.0)));
        let (variant, rates) = (cells[1].trim_matches('`'), Vec::from_iter(rates).join(","));
        let (factor, offset) = factor_and_offset(cells[4]);
        for row in sandbox.rows(&format!("size --n 100k,730k,1B --fpr {rates} --variant {variant}"))
        {
            let formula = factor * (offset - number(&row, "predicted_fpr").log2());
            assert!((number(&row, "bits_per_key") / formula - 1.0).abs() < 0.06, "{row:?}");
        }
        checked += 1;
    }
    assert_eq!(checked, 19);
}
