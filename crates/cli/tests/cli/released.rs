//! Files that the last release's command saved answer as they did, or refuse.
//!
//! Each is in `tests/released`, and was made by the command in the comment beside its use.

use super::*;

fn with_released() -> Sandbox {
    let sandbox = Sandbox::new();
    for file in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released")).unwrap() {
        let file = file.unwrap().path();
        sandbox.write(file.file_stem().unwrap().to_str().unwrap(), fs::read(&file).unwrap());
    }
    sandbox.write("t.jsonl", "{\"s\":\"a\",\"n\":7.0}\n{\"s\":\"\",\"n\":0.5}\n");
    sandbox.write("crlf", "a\r\nb\r\n");
    sandbox
}

#[test]
fn what_was_passed_over_or_read_whole_is_not_denied() {
    let sandbox = with_released();
    // build t.jsonl --column s --fpr 1e-6 --capacity 9, and sketch t.jsonl --column s
    assert_eq!(sandbox.present("strings", "t.jsonl --column s --absent"), 0);
    sandbox.run("add strings crlf");
    assert_eq!(sandbox.present("strings", "t.jsonl --column s --absent"), 0);
    sandbox.run("add strings t.jsonl --column s");
    assert_eq!(sandbox.present("strings", "t.jsonl --column s"), 2);
    assert!(sandbox.run("diff sketch t.jsonl --column s").1.contains("equal"));
    // build t.jsonl --column n
    sandbox.refuses("query floats t.jsonl --column n", "giving their --key-type");
    assert_eq!(sandbox.present("floats", "t.jsonl --column n --key-type text"), 2);
    // build sums
    sandbox.write("list", "5BAA61E4C9B93F3F:38\n");
    assert_eq!(sandbox.present("sums", "list"), 1);
}

#[test]
fn a_state_carries_on_and_a_plain_filter_is_still_none() {
    let sandbox = with_released();
    sandbox.write("more", "b\r\nc\r\n");
    // dedup crlf --state, and the same with --fpr 1e-6 --capacity 9
    for state in ["whole-state", "lossy-state"] {
        assert_eq!(sandbox.run(&format!("dedup more --state {state}")).0, "c\r\n");
        assert_eq!(sandbox.run(&format!("dedup crlf more --state {state}")).0, "");
        assert_eq!(sandbox.present(state, "crlf more"), 4);
    }
    // dedup t.jsonl --column s --key-type text --fpr 1e-6 --capacity 9 --seed 1 --state
    sandbox.refuses("dedup t.jsonl --column s --state seeded-state", "give its --fpr");
    let (kept, _) =
        sandbox.run("dedup t.jsonl --column s --state seeded-state --fpr 1e-6 --capacity 9");
    assert!(!kept.contains("\"a\""));
    sandbox.write("notes.csv", "1,\"a\nb\"\n");
    sandbox.refuses("dedup notes.csv --state whole-state", "--whole-line");
    sandbox.refuses("dedup crlf --state strings", "not a state");
}
