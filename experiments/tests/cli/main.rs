//! The commands, run as a user runs them.

mod bad_input;
mod compare;
mod downstream;
mod filter;
mod fpr;
mod listings;
mod pick;
mod results;
mod studies;
mod workloads;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Output;

use assert_cmd::Command;

type Record = BTreeMap<String, String>;

/// An empty folder to run in.
struct Sandbox(tempfile::TempDir);

impl Sandbox {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_experiments"));
        command.current_dir(self.0.path()).args(shlex::split(arguments).unwrap());
        command
    }

    fn output(&self, arguments: &str) -> Output {
        self.command(arguments).output().unwrap()
    }

    /// Standard output and standard error of a command that must succeed.
    fn run(&self, arguments: &str) -> (String, String) {
        let Output { status, stdout, stderr } = self.output(arguments);
        let stderr = String::from_utf8(stderr).unwrap();
        assert!(status.success(), "{arguments}: {stderr}");
        (String::from_utf8(stdout).unwrap(), stderr)
    }

    fn rows(&self, arguments: &str) -> Vec<Record> {
        records(&self.run(&format!("{arguments} --format csv")).0)
    }

    /// Runs a command that must exit 2, with this in its message and nothing on standard output.
    fn fails(&self, arguments: &str, cause: &str) {
        let Output { status, stdout, stderr } = self.output(arguments);
        let stderr = String::from_utf8_lossy(&stderr);
        assert!(status.code() == Some(2) && stdout.is_empty(), "{arguments}: {status}, {stderr}");
        assert!(stderr.contains(cause), "{arguments}: {stderr}");
    }

    /// Every file in a folder, with its contents.
    fn snapshot(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let files = fs::read_dir(self.path(folder)).unwrap().map(Result::unwrap);
        let files = files.filter(|file| file.path().is_file());
        files
            .map(|file| (file.file_name().into_string().unwrap(), fs::read(file.path()).unwrap()))
            .collect()
    }
}

fn records(csv: &str) -> Vec<Record> {
    csv::Reader::from_reader(csv.as_bytes()).deserialize().map(Result::unwrap).collect()
}

fn number(record: &Record, column: &str) -> f64 {
    record[column].parse().unwrap_or_else(|_| panic!("no {column} in {record:?}"))
}

fn of_variant<'a>(rows: &'a [Record], variant: &str) -> &'a Record {
    rows.iter().find(|row| row["variant"] == variant).unwrap()
}

fn without_timings(mut rows: Vec<Record>) -> Vec<Record> {
    rows.iter_mut().for_each(|row| row.retain(|column, _| !column.ends_with("_ns")));
    rows
}

fn lines(keys: std::ops::Range<u32>) -> String {
    keys.map(|index| format!("user-{index}\n")).collect()
}
