//! `dedup --state` through what schedulers do, against an exact record of every row that arrived.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Write};

use bloomlab::hashing::random_words;

use super::*;

const HEADER: &str = "id,note\n";
const JOB: &str = "dedup --column id --state state";

/// What happens to a day's job. One that fails is run again.
#[derive(Clone, Copy, Debug)]
enum Fate {
    Appends,
    RetriedWithNamedOutput,
    TwiceAtOnce,
    ReaderDies,
    #[cfg(unix)]
    DiskFills,
    KilledWithinALine,
    #[cfg(unix)]
    Signalled(&'static str),
    Killed,
}

const FATES: &[Fate] = &[
    Fate::Appends,
    Fate::RetriedWithNamedOutput,
    Fate::TwiceAtOnce,
    Fate::ReaderDies,
    #[cfg(unix)]
    Fate::DiskFills,
    Fate::KilledWithinALine,
    #[cfg(unix)]
    Fate::Signalled("TERM"),
    #[cfg(unix)]
    Fate::Signalled("INT"),
    Fate::Killed,
];

struct History {
    sandbox: Sandbox,
    flags: &'static str,
    offered: BTreeSet<String>,
    /// The rows that went anywhere but `all.csv`.
    elsewhere: Vec<String>,
    /// How many runs failed, with nothing saved, while each row was new.
    excuses: BTreeMap<String, usize>,
    cut_lines: usize,
}

fn row(id: u64) -> String {
    format!("{id},row {id} ends here")
}

impl History {
    fn job(&self, rest: &str) -> String {
        [JOB, self.flags, rest].join(" ").split_whitespace().collect::<Vec<_>>().join(" ")
    }

    fn appending(&self) -> Child {
        self.sandbox
            .process(&self.job("day.csv"))
            .stdout(self.sandbox.appending("all.csv"))
            .spawn()
            .unwrap()
    }

    fn excuse(&mut self, new: &[String]) {
        new.iter().for_each(|row| *self.excuses.entry(row.clone()).or_default() += 1);
    }

    /// Feeds it a day's rows on a stream that stays open, and reads all that it must print.
    fn endless(&mut self, new: &[String]) -> Child {
        let mut child = self.sandbox.start(&self.job("-"));
        child.stdin.as_mut().unwrap().write_all(&self.sandbox.bytes("day.csv")).unwrap();
        let printed = BufReader::new(child.stdout.as_mut().unwrap()).lines();
        self.elsewhere.extend(printed.skip(1).take(new.len()).map(Result::unwrap));
        child
    }

    /// Appends under a limit on the file's size that a day's rows pass.
    #[cfg(unix)]
    fn past_size_limit(&mut self) {
        let blocks = self.sandbox.appending("all.csv").metadata().unwrap().len() / 512 + 2;
        let script = format!("ulimit -f {blocks}; exec \"$0\" {} >>all.csv", self.job("day.csv"));
        let mut shell = std::process::Command::new("sh");
        assert!(
            !shell
                .args(["-c", &script, PROGRAM])
                .current_dir(self.sandbox.path(""))
                .output()
                .unwrap()
                .status
                .success()
        );
    }

    fn day(&mut self, number: u64, fate: Fate, words: impl Iterator<Item = u64>) {
        // Half the rows may have come before, and the others have not.
        let ids = words.zip(0..200).map(|(word, place)| {
            if place % 2 == 0 { word % (200 * (number + 1)) } else { 200 * number + place }
        });
        let rows = Vec::from_iter(ids.map(row));
        let new =
            Vec::from_iter(rows.iter().filter(|&row| self.offered.insert(row.clone())).cloned());
        self.sandbox.write("day.csv", format!("{HEADER}{}\n", rows.join("\n")));
        match fate {
            Fate::Appends => {}
            Fate::RetriedWithNamedOutput => {
                (0..2).for_each(|_| _ = self.sandbox.run(&self.job("day.csv -o out.csv")));
                self.elsewhere
                    .extend(self.sandbox.text("out.csv").lines().skip(1).map(String::from));
            }
            Fate::TwiceAtOnce => {
                let both = [self.appending(), self.appending()];
                assert!(
                    both.map(|it| it.wait_with_output().unwrap().status.success()) == [true; 2]
                );
            }
            Fate::ReaderDies => {
                let mut child = self.sandbox.start(&self.job("day.csv"));
                let mut reader = child.stdout.take().unwrap();
                std::io::Read::read_exact(&mut reader, &mut [0]).unwrap();
                drop(reader);
                assert_eq!(child.wait_with_output().unwrap().status.code(), Some(2));
            }
            #[cfg(unix)]
            Fate::DiskFills => {
                self.past_size_limit();
            }
            Fate::KilledWithinALine => {
                let mut all = self.sandbox.appending("all.csv");
                let header = if all.metadata().unwrap().len() == 0 { HEADER } else { "" };
                write!(all, "{header}{}", &new[0][..5]).unwrap();
                self.cut_lines += 1;
            }
            #[cfg(unix)]
            Fate::Signalled(signal) => {
                let mut child = self.endless(&new);
                let (_input, kill) =
                    (child.stdin.take(), format!("kill -s {signal} {}", child.id()));
                assert!(
                    std::process::Command::new("sh")
                        .args(["-c", &kill])
                        .status()
                        .unwrap()
                        .success()
                );
                assert_eq!(child.wait().unwrap().code(), None);
            }
            Fate::Killed => {
                let mut child = self.endless(&new);
                child.kill().and_then(|()| child.wait()).unwrap();
                self.excuse(&new);
            }
        }
        let done = self.appending().wait_with_output().unwrap();
        assert!(done.status.success(), "{fate:?}: {}", String::from_utf8_lossy(&done.stderr));
    }

    fn check(&self) {
        let all = self.sandbox.text("all.csv");
        assert!(all.starts_with(HEADER) && all.matches(HEADER).count() == 1);
        let mut arrivals = BTreeMap::<&str, usize>::new();
        let rows = all.lines().skip(1).chain(self.elsewhere.iter().map(|it| &**it));
        rows.for_each(|row| *arrivals.entry(row).or_default() += 1);
        for row in &self.offered {
            let most = 1 + self.excuses.get(row).unwrap_or(&0);
            let count = arrivals.remove(&**row).unwrap_or(0);
            assert!((1..=most).contains(&count), "{row} came {count} times");
        }
        assert!(arrivals.len() <= self.cut_lines, "{arrivals:?}");
    }
}

#[test]
fn every_row_arrives_and_none_twice_unless_a_run_failed() {
    for seed in 0..FATES.len() {
        let flags = ["", "--fpr 1e-12 --capacity 9000"][seed % 2];
        let (offered, elsewhere, excuses) = Default::default();
        let mut history =
            History { sandbox: Sandbox::new(), flags, offered, elsewhere, excuses, cut_lines: 0 };
        let mut words = random_words(seed as u64);
        for day in 0..8 {
            // Each fate gets to meet a state that is not there yet.
            let dice = if day == 0 { seed } else { words.next().unwrap() as usize };
            history.day(day, FATES[dice % FATES.len()], words.by_ref());
            history.check();
        }
        assert!(history.sandbox.snapshot(".").keys().all(|name| !name.starts_with('.')));
    }
}

#[test]
fn a_named_output_is_kept_for_a_retry_and_replaced_for_other_input() {
    let sandbox = with_keys();
    sandbox.write(
        "reversed",
        String::from_iter(lines(0..1_000).lines().rev().map(|it| format!("{it}\n"))),
    );
    for (state, flags) in [("whole", ""), ("window", " --window 100 --fpr 1e-9")] {
        (0..2)
            .for_each(|_| _ = sandbox.run(&format!("dedup a --state {state} -o {state}-a{flags}")));
        assert_eq!(sandbox.text(&format!("{state}-a")), lines(0..1_000));
    }
    sandbox.run("dedup b --state whole -o out");
    sandbox.run("dedup reversed --state whole -o whole-a");
    assert_eq!(
        [sandbox.text("whole-a"), sandbox.text("out")],
        [lines(0..1_000), lines(1_000..2_000)]
    );
    sandbox.run("dedup a --state whole -o out");
    assert_eq!(sandbox.text("out"), "");
}

#[test]
fn a_retry_with_more_rows_loses_none_of_either_try() {
    let sandbox = Sandbox::new();
    let job = "dedup day.csv --column id --state s -o out.csv";
    sandbox.write("day.csv", "id,n\n1,a\n,old\n");
    (0..2).for_each(|_| _ = sandbox.run(job));
    for grown in ["id,n\n1,a\n,new\n", "id,n\n1,a\n,old\n2,b\n"] {
        sandbox.write("day.csv", grown);
        sandbox.refuses(job, "move it away");
    }
    fs::rename(sandbox.path("out.csv"), sandbox.path("first.csv")).unwrap();
    sandbox.run(job);
    assert_eq!(sandbox.text("out.csv"), "id,n\n,old\n2,b\n");

    sandbox.write("day.csv", "n,id\nc,3\n");
    let appended = sandbox
        .process("dedup day.csv --column id --state s")
        .stdout(sandbox.appending("out.csv"))
        .output();
    assert!(
        appended.unwrap().status.code() == Some(2) && !sandbox.text("out.csv").contains("n,id")
    );
}

#[cfg(unix)]
#[test]
fn a_signal_leaves_a_named_output_and_the_state_as_they_were() {
    let sandbox = with_keys();
    sandbox.run("dedup a --state s -o out");
    let (before, mut child) = (sandbox.snapshot("."), sandbox.start("dedup --state s -o out"));
    let mut input = child.stdin.take().unwrap();
    // This is more than a pipe holds, so the command is under way when it returns.
    input.write_all(lines(0..100_000).as_bytes()).unwrap();
    assert!(
        std::process::Command::new("sh")
            .args(["-c", &format!("kill {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    drop(input);
    assert!(child.wait().unwrap().code().is_none() && sandbox.snapshot(".") == before);
}

#[test]
fn earlier_output_is_read_as_its_input_was() {
    let sandbox = Sandbox::new();
    sandbox.write("a.tsv", "name\nSmith, J\n");
    (0..2).for_each(|_| _ = sandbox.run("dedup a.tsv --column name --state s -o out"));
    assert_eq!(sandbox.text("out"), sandbox.text("a.tsv"));

    for day in ["id,v\r1,a\r", "id,v\r2,a\r"] {
        sandbox.write("day.csv", day);
        let mut job = sandbox.process("dedup day.csv --column id --state t");
        assert!(job.stdout(sandbox.appending("all.csv")).output().unwrap().status.success());
    }
    assert_eq!(sandbox.text("all.csv"), "id,v\r1,a\r2,a\r");
}

#[cfg(unix)]
#[test]
fn a_signal_saves_no_key_whose_parquet_row_is_unwritten() {
    let (sandbox, ids) = (Sandbox::new(), lines(0..100_000));
    sandbox.write("t.parquet", values::strings(&Vec::from_iter(ids.lines())));
    let mut child = sandbox.start("dedup t.parquet --state s");
    // The rows are more than a pipe holds, so the command is still writing them.
    let mut rows = child.stdout.take().unwrap();
    std::io::Read::read_exact(&mut rows, &mut [0]).unwrap();
    let kill = format!("kill {}", child.id());
    assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    std::io::copy(&mut rows, &mut std::io::sink()).unwrap();
    assert!(child.wait().unwrap().code().is_none() && !sandbox.path("s").exists());
}
