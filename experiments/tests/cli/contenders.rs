//! `--contender`. The programs here are shell scripts, and the two examples need Python and a C++ compiler.
#![cfg(unix)]

use super::*;

/// Sets `$members`, `$queries` and `$answers` from the request.
const PRELUDE: &str = r#"read -r job
field() { printf %s "$job" | sed "s/.*\"$1\":\"\([^\"]*\)\".*/\1/"; }
members=$(field members) queries=$(field queries) answers=$(field answers)
"#;
const EXACT: &str = r#"awk 'NR == FNR { held["k" $0]; next } { printf "%d", ("k" $0) in held }' "$members" "$queries" >"$answers"
echo '{"bits": 4000, "query_ns": 0.001}'"#;

fn flag(sandbox: &Sandbox, name: &str, script: &str) -> String {
    sandbox.write(name, format!("{PRELUDE}{script}\n"));
    format!(" --contender '{name}=sh {name}'")
}

#[test]
fn each_way_to_fail_is_reported_as_that_and_the_others_go_on() {
    let sandbox = Sandbox::new();
    sandbox.write("queries", lines(0..5_000));
    let all =
        |digit| format!(r#"sed 's/.*/{digit}/' "$queries" >"$answers"; echo '{{"bits": 1}}'"#);
    let cases = [
        ("denier", all(0), "fault", "denies 500 members"),
        ("passer", all(1), "fault", "misses its rate"),
        ("crasher", "head -n 1 \"$members\" >&2; exit 3".into(), "skipped_reason", "crashed"),
        ("sleeper", "sleep 100; true".into(), "skipped_reason", "hung"),
        ("talker", "echo hello".into(), "skipped_reason", "nonsense"),
        ("looper", "yes".into(), "skipped_reason", "nonsense"),
        (
            "short",
            r#"echo 1 >"$answers"; echo '{"bits": 1}'"#.into(),
            "skipped_reason",
            "1 answer where",
        ),
        ("understater", EXACT.replace("4000", "500"), "fault", "no filter of its rate"),
        ("honest", EXACT.into(), "verdict", "measured"),
    ];
    let flags = String::from_iter(cases.iter().map(|case| flag(&sandbox, case.0, &case.1)));
    let (table, messages) = sandbox
        .run(&format!("compare --n 500 --queries queries --variant standard --timeout 3 {flags}"));
    let rows = records(&sandbox.text("out/compare.csv"));
    for (name, _, column, expected) in cases {
        assert!(
            of_variant(&rows, name)[column].contains(expected),
            "{:?}",
            of_variant(&rows, name)
        );
    }
    assert_eq!(rows[0]["verdict"], "agrees");
    assert!(table.contains("Smallest: honest") && table.contains("honest (own times)"), "{table}");
    assert!(
        table.contains("Fastest: misses, standard") && table.contains("denier fails"),
        "{table}"
    );
    assert!(
        messages.contains("crasher: https://")
            && !sandbox.text("out/report.html").contains("example.org")
    );
    sandbox.fails("compare --contender standard=true", "is taken");
    sandbox.fails("compare --contender mine", "NAME=COMMAND");
    sandbox.fails("compare --workload cache --contender a=true", "cannot follow");
}

#[test]
fn keys_that_are_no_lines_stay_apart() {
    let sandbox = Sandbox::new();
    sandbox.write("keys.csv", "key\n\"a\nb\"\nc\n");
    sandbox.write("queries.csv", "key\na\nb\nc\n");
    let honest = flag(&sandbox, "honest", EXACT);
    let rows = sandbox.rows(&format!(
        "compare --keys keys.csv --queries queries.csv --column key --variant honest {honest}"
    ));
    assert_eq!(
        [&rows[0]["probes"], &rows[0]["false_positives"], &rows[0]["false_negatives"]],
        ["2", "0", "0"]
    );
}

#[test]
#[ignore = "needs python3 and c++"]
fn the_examples_keep_their_rate() {
    let (sandbox, examples) = (Sandbox::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/examples"));
    let mut compile = std::process::Command::new("c++");
    compile.args([
        "-O1",
        "-Wall",
        "-Wextra",
        "-Werror",
        &format!("{examples}/contender.cpp"),
        "-o",
    ]);
    assert!(compile.arg(sandbox.path("mine")).status().unwrap().success());
    fs::copy(format!("{examples}/contender.py"), sandbox.path("mine.py")).unwrap();
    for target in ["--fpr 1%", "--bits-per-key 9.6 --pattern url"] {
        let rows = sandbox.rows(&format!(
            "fpr --n 5k --trials 2 --probes 30k {target} --variant c --contender c=./mine --contender 'py=python3 mine.py'"
        ));
        let keeps = |row: &Record| {
            row["verdict"] == "measured" && (0.008..0.012).contains(&number(row, "probed_fpr"))
        };
        assert!(rows.len() == 2 && rows.iter().all(keeps), "{rows:?}");
    }
}
