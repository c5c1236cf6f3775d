//! `dedup --window`, and windows as files.

use super::*;

#[test]
fn a_repeat_is_dropped_within_the_window_and_printed_after_it() {
    let sandbox = Sandbox::new();
    let fillers = |from: u32| format!("hot\n{}", lines(from..from + 99));
    sandbox.write("first", ["old\n".into(), fillers(0), fillers(100)].concat());
    sandbox.write("second", [fillers(200), "old\nuser-298\n".into()].concat());
    let printed = sandbox.run("dedup first --window 100 --fpr 1e-9 --state seen").0;
    assert_eq!(printed, ["old\n".into(), fillers(0), lines(100..199)].concat());
    assert_eq!(sandbox.run("dedup second --state seen").0, lines(200..299) + "old\n");
    sandbox.refuses("dedup second --window 200 --fpr 1e-9 --state seen", "--window");
}

#[test]
fn a_window_by_clock_stops_at_a_burst_having_lost_no_line() {
    let sandbox = with_keys();
    let flags = "--window 1h --fpr 1e-9 --state seen --capacity";
    let burst = sandbox.output(&format!("dedup both {flags} 500"));
    let printed = String::from_utf8(burst.stdout).unwrap();
    assert!(
        burst.status.code() == Some(2)
            && String::from_utf8_lossy(&burst.stderr).contains("larger --capacity")
    );
    assert!(printed.lines().count() > 500 && lines(0..2_000).starts_with(&printed));
    assert_eq!(sandbox.run(&format!("dedup a {flags} 5000")).0, lines(0..1_000));
    assert_eq!(sandbox.run(&format!("dedup both {flags} 5000")).0, lines(1_000..2_000));
    assert_eq!(sandbox.present("seen", "both"), 2_000);
}

#[test]
fn a_window_must_be_sized_and_unambiguous() {
    let sandbox = with_keys();
    for (flags, cause) in [
        ("10M", "--fpr"),
        ("1h --fpr 1%", "give --capacity"),
        ("10 --fpr 1% --capacity 10", "leave out --capacity"),
        ("10m --fpr 1%", "10min for minutes, or 10M"),
        ("0s --fpr 1%", "or a time"),
        ("0 --fpr 1%", "at least 1"),
    ] {
        sandbox.refuses(&format!("dedup a --window {flags}"), cause);
    }
}

#[test]
fn a_window_file_holds_the_last_keys_in_their_order() {
    let sandbox = with_keys();
    sandbox.write("later", lines(2_000..3_000));
    sandbox.run("build both -o last --variant window --capacity 1000 --fpr 1e-9");
    assert!(sandbox.present("last", "b") == 1_000 && sandbox.present("last", "a") <= 166);
    sandbox.run("build both -o all --variant window");
    sandbox.run("add all later");
    assert_eq!(sandbox.present("all", "b"), 1_000);
}

#[test]
fn a_query_that_runs_on_forgets_as_the_clock_goes() {
    use std::io::{BufRead, BufReader, Write};
    use std::process::{Command, Stdio};
    let sandbox = Sandbox::new();
    sandbox.write("keys", "alice\n");
    sandbox.run("dedup keys --state seen --window 1s --fpr 1e-9 --capacity 10");
    let mut query = Command::new(PROGRAM);
    query.arg("query").arg(sandbox.path("seen")).arg("--absent");
    let mut query = query.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut asked, mut absent) =
        (query.stdin.take().unwrap(), BufReader::new(query.stdout.take().unwrap()).lines());
    writeln!(asked, "bob").unwrap();
    assert_eq!(absent.next().unwrap().unwrap(), "bob");
    std::thread::sleep(std::time::Duration::from_millis(1_600));
    writeln!(asked, "alice").unwrap();
    drop(asked);
    assert_eq!(absent.next().unwrap().unwrap(), "alice");
    query.wait().unwrap();
}

#[test]
fn a_window_by_clock_ages_from_when_it_is_built() {
    let sandbox = Sandbox::new();
    sandbox.write("keys", "alice\n");
    sandbox.run("build keys --variant window:ms=100 --fpr 1e-9 -o whole");
    sandbox.run("build keys --variant window:ms=100 --fpr 1e-9 --capacity 10 -o streamed");
    std::thread::sleep(std::time::Duration::from_millis(300));
    for name in ["whole", "streamed"] {
        assert_eq!(sandbox.run(&format!("query {name} keys --absent")).0, "alice\n", "{name}");
    }
}
