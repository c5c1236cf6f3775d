//! The commands, run as a user runs them.

mod dedup;
mod exact;
mod files;
mod filters;
mod histories;
mod key_types;
mod ranges;
mod reconcile;
mod released;
mod sandbox;
mod secrets;
mod several;
mod systems;
mod tables;
mod values;
mod windows;

use std::fs;
use std::process::{Child, Stdio};

use sandbox::*;

const PROGRAM: &str = env!("CARGO_BIN_EXE_bloomlab");

impl Sandbox {
    fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn present(&self, filter: &str, keys: &str) -> usize {
        let printed = self.output(&format!("query {filter} {keys} --count")).stdout;
        String::from_utf8(printed).unwrap().trim().parse().unwrap()
    }

    fn process(&self, arguments: &str) -> std::process::Command {
        let mut command = std::process::Command::new(PROGRAM);
        command.current_dir(self.path("")).args(arguments.split(' '));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn start(&self, arguments: &str) -> Child {
        self.process(arguments).spawn().unwrap()
    }

    /// A file as a shell opens it for `>>`.
    fn appending(&self, name: &str) -> fs::File {
        fs::File::options().append(true).create(true).open(self.path(name)).unwrap()
    }

    /// A command that must be refused, and leave every file as it was.
    fn refuses(&self, arguments: &str, cause: &str) {
        let before = self.snapshot(".");
        self.fails(arguments, cause);
        assert!(self.snapshot(".") == before, "{arguments}");
    }
}

/// `a` and `b` hold a thousand keys each, and `both` holds them all.
fn with_keys() -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, range) in [("a", 0..1_000), ("b", 1_000..2_000), ("both", 0..2_000)] {
        sandbox.write(name, lines(range));
    }
    sandbox
}
