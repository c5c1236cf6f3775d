//! `dedup`.

use std::collections::HashSet;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use bloomlab::hashing::random_words;

use super::*;

fn stream(lines: usize, among: u64) -> (String, String) {
    let all =
        Vec::from_iter(random_words(1).take(lines).map(|word| format!("line {}\n", word % among)));
    let mut seen = HashSet::new();
    (all.concat(), all.iter().filter(|&line| seen.insert(line)).cloned().collect())
}

#[test]
fn every_line_is_its_bytes() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", b"a\n\n\xff\0\na\r\n\na \n\xff\0\na\nb");
    sandbox.write("b", "b\nc");
    assert_eq!(sandbox.output("dedup a.csv b").stdout, b"a\n\n\xff\0\na\r\na \nb\nc\n");
}

#[test]
fn it_agrees_with_an_exact_set_at_any_number_of_threads() {
    let (sandbox, (all, first)) = (Sandbox::new(), stream(300_000, 200_000));
    sandbox.write("all", &all);
    for flags in ["--threads 1", "--threads 3", "--fpr 1e-9", "--fpr 1e-8 --capacity 160k --seed 1"]
    {
        assert!(sandbox.run(&format!("dedup all {flags}")).0 == first, "{flags}");
    }
    assert!(sandbox.command("dedup").write_stdin(all).output().unwrap().stdout == first.as_bytes());
}

#[test]
fn the_loss_that_it_expects_is_the_loss() {
    let (sandbox, (all, first)) = (Sandbox::new(), stream(300_000, 200_000));
    sandbox.write("all", all);
    for flags in ["--fpr 5% --capacity 160k", "--fpr 0.01% --capacity 160k"] {
        let (kept, summary) = sandbox.run(&format!("dedup all {flags} --seed 1"));
        let expected: f64 =
            summary.split_once("about ").unwrap().1.split(' ').next().unwrap().parse().unwrap();
        let lost = (first.lines().count() - kept.lines().count()) as f64;
        assert!(
            expected > 1.0 && (lost - expected).abs() < 4.0 * expected.sqrt(),
            "{lost}: {summary}"
        );
    }
    let full = sandbox.output("dedup all --fpr 1e-6 --capacity 1000 --state s");
    assert!(
        full.status.code() == Some(2)
            && first.as_bytes().starts_with(&full.stdout)
            && !sandbox.path("s").exists()
    );
}

#[test]
fn rows_are_kept_whole_under_one_header() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "Title\r\nn;id\r\n\"x\ny\";7\r\nz;\r\nw;07\r\nv;\r\n");
    sandbox.write("b.csv", "N;ID\nu;7\nt;8");
    let kept = sandbox.run("dedup a.csv b.csv --column id --key-type int").0;
    assert_eq!(kept, "n;id\r\n\"x\ny\";7\r\nz;\r\nv;\r\nt;8\n");
    sandbox.write("b.csv", "id;n\n9;u\n");
    assert_eq!(sandbox.output("dedup a.csv b.csv --column id -o c.csv").status.code(), Some(2));
    assert!(!sandbox.path("c.csv").exists());
}

#[test]
fn the_state_carries_on_and_is_saved_only_after_the_output() {
    let sandbox = Sandbox::new();
    sandbox.write("first", "a\nb\n");
    sandbox.write("second", "b\nc\n");
    for (state, flags) in
        [("whole", ""), ("growing", "--fpr 1e-6"), ("fixed", "--fpr 1e-6 --capacity 1000")]
    {
        sandbox.run(&format!("dedup first --state {state} {flags}"));
        let mut closed = Command::new(PROGRAM);
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        closed
            .args(["dedup", "second", "--state", state])
            .current_dir(sandbox.path(""))
            .stdout(writer)
            .stderr(Stdio::null())
            .status()
            .unwrap();
        assert_eq!(sandbox.run(&format!("dedup second --state {state} {flags}")).0, "c\n");
        assert_eq!(sandbox.run(&format!("dedup first second --state {state}")).0, "");
        sandbox.fails(&format!("dedup first --state {state} --fpr 1%"), "which it remembers");
        sandbox
            .fails(&format!("dedup first --state {state} --key-type int"), "leave out --key-type");
    }
    sandbox.fails("dedup first --state second", "not a bloomlab filter");
    let seed = |state| sandbox.rows(&format!("inspect {state}"))[0]["seed"].clone();
    assert_ne!(seed("whole"), seed("fixed"));
}

#[test]
fn a_line_comes_out_as_soon_as_it_goes_in() {
    let mut child = Command::new(PROGRAM)
        .arg("dedup")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut input, mut output) =
        (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    for line in 0..9 {
        writeln!(input, "0\n{line}").unwrap();
        assert_eq!(output.next().unwrap().unwrap(), line.to_string());
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_state_holds_lines_as_they_are_everywhere_else() {
    let sandbox = Sandbox::new();
    sandbox.write("crlf", "\u{feff}a\r\n\r\nb\rc\r\n");
    sandbox.write("lf", "a\n\nb\rc");
    assert_eq!(sandbox.run("dedup crlf --state s").0, sandbox.text("crlf"));
    assert_eq!([sandbox.present("s", "crlf"), sandbox.present("s", "lf")], [3, 3]);
    assert!(bloomlab::load(&sandbox.bytes("s")).unwrap().contains("a"));
}

#[test]
fn a_table_with_no_column_is_compared_by_whole_rows() {
    let (sandbox, rows) = (Sandbox::new(), "id;note\n1;\"x\nsame\ny\"\n2;\"z\nsame\ny\"\n");
    sandbox.write("notes.csv", format!("{rows}1;\"x\nsame\ny\"\n"));
    assert_eq!(sandbox.run("dedup notes.csv").0, rows);
    for other in ["1,\"a \\\"b\nsame\"\n", "1|\"a\nsame\"\n"] {
        sandbox.write("other.csv", other);
        sandbox.fails("dedup other.csv", "--escape or --delimiter");
    }
    sandbox.write("stray.tsv", "\"a\nb\nb\n");
    sandbox.fails("dedup stray.tsv", "--whole-line");
    assert_eq!(sandbox.run("dedup stray.tsv --whole-line").0, "\"a\nb\n");
}

#[test]
fn rows_keep_the_very_bytes_of_their_encoding() {
    let sandbox = Sandbox::new();
    let row = |id: u32| [format!("{id},\"").as_bytes(), b"\x8f\xb0\xa1\r\n\xa4\xa2\"\r\n"].concat();
    let table = |ids: &mut dyn Iterator<Item = u32>| {
        [b"id,\x8f\xb0\xa1\r\n".to_vec(), ids.flat_map(row).collect()].concat()
    };
    sandbox.write("t.csv", table(&mut (0..200_000).map(|id| id / 2)));
    for flags in ["--column id --threads 1", "--column id --threads 3", ""] {
        let kept = sandbox.output(&format!("dedup t.csv --encoding euc-jp {flags}")).stdout;
        assert!(kept == table(&mut (0..100_000)), "{flags}");
    }
}

#[test]
fn a_mistyped_field_is_an_error_before_any_row() {
    let (sandbox, rows) = (Sandbox::new(), "{\"id\": 1}\n".repeat(500_000));
    sandbox.write("d.jsonl", &rows);
    sandbox.fails("dedup d.jsonl --column typo", "nothing in that column");
    let mut piped = sandbox.command("dedup --input-format jsonl --column typo");
    piped.write_stdin(&rows[..50_000]).assert().code(2).stdout("");
}

#[test]
fn a_state_is_used_only_for_what_it_is() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "id,name\n1,2\n");
    sandbox.run("dedup t.csv --column id --state s --fpr 1e-6 --capacity 1M");
    assert_eq!(sandbox.rows("inspect s")[0]["variant"], "cuckoo");
    sandbox.refuses("dedup t.csv --column name --state s", "another column");
    sandbox.refuses("dedup t.csv --state s", "another column");
    sandbox.refuses("remove s t.csv --column id", "state of dedup");
    sandbox.run("build t.csv --column id --key-type bytes --capacity 99 -o f");
    sandbox.refuses("dedup t.csv --column id --state f --fpr 1% --capacity 99", "not a state");
}

#[test]
fn no_output_spoils_an_input_or_a_filter() {
    let sandbox = with_keys();
    sandbox.run("build a -o f");
    sandbox.run("sketch a -o sketch");
    sandbox.refuses("dedup a -o f", "is a filter");
    sandbox.refuses("query f a --rows -o sketch", "is a filter or a sketch");
    sandbox.refuses("dedup a --state new -o ./new", "also an input");
    for (arguments, output) in
        [("query f a", "a"), ("query f a --count", "f"), ("dedup a", "a"), ("dedup a", "f")]
    {
        let before = sandbox.snapshot(".");
        let status =
            sandbox.process(arguments).stdout(sandbox.appending(output)).output().unwrap().status;
        assert!(status.code() == Some(2) && sandbox.snapshot(".") == before, "{arguments}");
    }
}

#[test]
fn the_rows_that_absent_leaves_out_are_as_many_as_it_says() {
    let sandbox = with_keys();
    sandbox.write("others", lines(2_000..102_000));
    sandbox.run("build both -o f");
    let (kept, said) = sandbox.run("query f others --absent --rows");
    let expected: f64 = said
        .split_once("about ")
        .unwrap()
        .1
        .split(' ')
        .next()
        .unwrap()
        .replace(',', "")
        .parse()
        .unwrap();
    let lost = (100_000 - kept.lines().count()) as f64;
    assert!(expected > 500.0 && (lost - expected).abs() < 4.0 * expected.sqrt(), "{lost}: {said}");
}
