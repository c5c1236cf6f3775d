//! `sketch` and `diff`.

use super::*;

/// `theirs` and `ours` each have ten keys that the other lacks.
fn with_replicas() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("theirs", lines(0..50_000));
    sandbox.write("ours", (lines(10..50_010) + &lines(50_000..50_005)).replace('\n', "\r\n"));
    sandbox
}

fn outcome(output: std::process::Output) -> (Option<i32>, String) {
    (output.status.code(), String::from_utf8(output.stdout).unwrap())
}

#[test]
fn a_pipe_needs_no_estimate_and_its_reader_stops_early() {
    let sandbox = with_replicas();
    let mut writer = sandbox.start("sketch theirs -o -");
    let mut reader = std::process::Command::new(PROGRAM);
    let read = reader
        .current_dir(sandbox.path(""))
        .args(["diff", "-", "ours"])
        .stdin(writer.stdout.take().unwrap())
        .output();
    drop(reader);
    assert_eq!(outcome(read.unwrap()), (Some(1), lines(50_000..50_010)));
    assert!(writer.wait().unwrap().success());
}

#[test]
fn our_keys_may_come_from_a_pipe() {
    let sandbox = with_replicas();
    sandbox.run("sketch theirs -o s --differences 20");
    let piped = sandbox.command("diff s -").write_stdin(sandbox.text("ours")).output();
    assert_eq!(outcome(piped.unwrap()), (Some(1), lines(50_000..50_010)));
}

#[test]
fn the_status_says_whether_the_sets_are_equal() {
    let sandbox = with_replicas();
    sandbox.write("fewer", lines(1..50_000));
    sandbox.write("none", "");
    sandbox.run("sketch theirs -o s --differences 20");
    assert_eq!(outcome(sandbox.output("diff s theirs")), (Some(0), String::new()));
    assert_eq!(outcome(sandbox.output("diff s fewer")), (Some(1), String::new()));
    sandbox.run("sketch none -o s");
    assert_eq!(outcome(sandbox.output("diff s fewer")), (Some(1), lines(1..50_000)));
}

#[test]
fn a_small_short_or_damaged_sketch_prints_nothing() {
    let sandbox = with_replicas();
    sandbox.write("far", lines(500..50_500));
    sandbox.run("sketch theirs -o small --differences 20");
    sandbox.refuses("diff small far", "larger --differences");
    sandbox.run("sketch theirs -o whole");
    assert_eq!(outcome(sandbox.output("diff whole far")).1, lines(50_000..50_500));
    for name in ["small", "whole"] {
        let mut bytes = sandbox.bytes(name);
        sandbox.write("bad", &bytes[..bytes.len() - 1]);
        sandbox.refuses("diff bad ours", "cut short");
        *bytes.last_mut().unwrap() ^= 1;
        sandbox.write("bad", bytes);
        sandbox.refuses("diff bad ours", "damaged");
    }
    sandbox.refuses("diff ours ours", "not a bloomlab sketch");
    sandbox.refuses("sketch theirs -o ours", "left as it is");
}

#[test]
fn our_keys_are_read_as_the_type_of_the_sketch() {
    let sandbox = Sandbox::new();
    sandbox.write("theirs", "1\n2\n");
    sandbox.write("ours.csv", "name,id\nx,01\ny,2.0\nz,3\n");
    sandbox.run("sketch theirs -o s --key-type int");
    assert_eq!(outcome(sandbox.output("diff s ours.csv --column id")), (Some(1), "3\n".into()));
    sandbox.refuses("diff s theirs --key-type text", "leave out --key-type");
}
