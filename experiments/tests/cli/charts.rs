//! Overlays, ranges, and charts as PNG and PDF.

use super::*;

const QUICK: &str = "--trials 2 --probes 2000";

#[test]
fn a_few_variants_share_one_pair_of_axes_in_every_sweep() {
    let sandbox = Sandbox::new();
    let (answer, _) =
        sandbox.run(&format!("fpr {QUICK} --variant standard --variant blocked --variant cuckoo"));
    assert!(answer.contains("cuckoo is smaller than standard at every rate from 0."), "{answer}");
    for sweep in ["bits-per-key", "k", "load"] {
        let chart = sandbox.text(&format!("out/fpr-overlay-{sweep}.svg"));
        assert!(chart.contains("blocked") && chart.matches("false-positive rate").count() == 1);
    }
}

#[test]
fn a_range_of_a_parameter_is_a_sweep_with_its_own_chart() {
    let sandbox = Sandbox::new();
    let rows = sandbox.rows(&format!(
        "fpr {QUICK} --variant standard:k=1..12 --variant cuckoo:fingerprint=6..16"
    ));
    let (standard, cuckoo) = rows.split_at(12);
    assert!(standard.iter().all(|row| row["bits"] == standard[0]["bits"]) && cuckoo.len() == 11);
    assert!(cuckoo.windows(2).all(|pair| number(&pair[1], "predicted_fpr") < 0.6 * number(&pair[0], "predicted_fpr")));
    assert!(sandbox.text("out/fpr-parameter-k.svg").contains("lowest rate at k = 7"));
    assert!(sandbox.path("out/fpr-parameter-fingerprint.svg").exists());
}

#[test]
fn numbers_take_ranges_unless_they_are_absurd() {
    let sandbox = Sandbox::new();
    let count = |flags| sandbox.rows(&format!("size --variant standard {flags}")).len();
    assert_eq!(
        [count("--n 1k..1M --fpr 1e-6..1e-1"), count("--n 9k --bits-per-key 2,4..16")],
        [24, 14]
    );
    sandbox.fails("size --n 9 --bits-per-key 1..1e9", "over 200 values");
    sandbox.fails("fpr --variant standard:k=1..1e9", "over 200 values");
    sandbox.fails("fpr --variant counting:k=1..60,width=2..8", "over 200 designs");
    sandbox.fails("fpr --n 1..200:1 --bits-per-key 1..200", "requests");
}

#[test]
fn png_and_pdf_follow_their_svg_and_never_replace_a_strangers_file() {
    let sandbox = Sandbox::new();
    let run = |flags| sandbox.run(&format!("fpr {QUICK} --variant standard {flags}"));
    run("--n 100 --chart-format png,pdf");
    let first = sandbox.snapshot("out");
    let has = |name: &str, text: &str| String::from_utf8_lossy(&first[name]).contains(text);
    assert!(
        has("fpr-rates.png", "PNG")
            && has("fpr-rates.pdf", "LiberationSans")
            && has("fpr-rates.pdf", "/FontFile")
    );

    run("--n 200");
    assert_ne!(sandbox.snapshot("out")["fpr-rates.png"], first["fpr-rates.png"]);
    sandbox.write("out/fpr-keys.png", "mine");
    run("--n 100,200");
    assert!(!sandbox.path("out/fpr-rates.pdf").exists());
    sandbox.fails("report out --chart-format png", "is not bloomlab's");
    assert_eq!(sandbox.text("out/fpr-keys.png"), "mine");
}
