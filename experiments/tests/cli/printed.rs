//! The command and the program that `pick` prints run as printed, over a seeded spread of requests.

use std::process::Command;

use bloomlab::hashing::random_words;
use bloomlab::{Batched, KeyList, KeyType, RuntimeFilter, Written};
use rayon::prelude::*;

use super::*;

const REQUESTS: u64 = 240;

struct Case {
    sandbox: Sandbox,
    request: String,
    keys: KeyList,
    pick: Record,
}

/// A request, with its key file. It is `None` if nothing fits.
fn case(seed: u64) -> Option<Case> {
    let mut words = random_words(seed);
    let mut among =
        |options: &[&'static str]| options[words.next().unwrap() as usize % options.len()];
    let [count, copies] =
        [among(&["1", "7", "60", "500", "3000"]), among(&["1", "1", "2", "4", "13"])]
            .map(|it| it.parse::<usize>().unwrap());
    let key_type = among(&["text", "int", "hex"]);
    let (source, header, before) = match among(&["lines", "table", "count"]) {
        "lines" => ("--keys keys.txt".into(), "", ""),
        "table" => (
            "--keys keys.txt --column 'the \"id' --comment '#'".into(),
            "\u{feff}n;\"the \"\"id\"\r\n# note\n",
            "1;",
        ),
        _ => (format!("--n {count}"), "", ""),
    };
    let memory = format!(
        "--max-memory {}",
        200 + count * among(&["2", "5", "20"]).parse::<usize>().unwrap()
    );
    let request = [
        "pick",
        &source,
        among(&[
            "",
            "",
            "--needs insert",
            "--needs remove",
            "--needs remove,merge",
            "--needs merge",
            "--needs count",
            "--rough-counts",
            "--needs grow",
            "--needs grow,remove",
        ]),
        among(&["", "--fpr 10%", "--fpr 0.3%", "--fpr 1e-6"]),
        among(&[
            "",
            "",
            "--optimize space",
            "--optimize speed",
            "--optimize wire",
            "--miss-cost 50us",
        ]),
        if among(&["", "", "limit"]).is_empty() { "" } else { &memory },
        among(&["", "", "--seed 5", "--hash murmur3"]),
        if seed.is_multiple_of(20) { "" } else { "--instant" },
        "--format csv --key-type",
        key_type,
    ];
    let (sandbox, request) = (Sandbox::new(), request.join(" "));
    let (mut keys, mut file) =
        (KeyList::new(key_type.parse::<KeyType>().unwrap()), String::from(header));
    for index in 0..count {
        let key = format!("{:06}", index * 31 + seed as usize);
        keys.push_written(key.as_bytes()).unwrap();
        file += &format!("{before}{key}\n")
            .repeat(if source.starts_with("--n") || index % 5 == 4 { 1 } else { copies });
    }
    sandbox.write("keys.txt", file);
    let output = sandbox.output(&request);
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() || message.contains("nothing fits"), "{request}: {message}");
    let pick = records(str::from_utf8(&output.stdout).unwrap()).into_iter().next()?;
    Some(Case { sandbox, request, keys, pick })
}

fn cases() -> Vec<Case> {
    let cases: Vec<Case> = (0..REQUESTS).into_par_iter().filter_map(case).collect();
    assert!(cases.len() >= 190, "only {} requests were met", cases.len());
    cases
}

impl Case {
    /// Checks the file that was built, and then fills the room that was promised.
    fn check_the_filter(&self) {
        let Self { sandbox, request, keys, pick } = self;
        let mut filter = RuntimeFilter::<Written>::open(sandbox.path("keys.bloom")).unwrap();
        assert_eq!(filter.design().to_string(), pick["design"], "{request}");
        assert!(filter.contains_list(keys).unwrap().into_iter().all(|found| found), "{request}");
        let promised = filter.label().promise.expect(request).fpr;
        assert!(promised <= pick["target_fpr"].parse().unwrap_or(0.25), "{request}");
        assert!(filter.bits() <= pick["max_bits"].parse().unwrap_or(u64::MAX), "{request}");
        if pick["needs"].contains("insert") {
            let mut later = KeyList::new(keys.key_type());
            let growth = if pick["most_keys"].is_empty() { 1 } else { 64 };
            let most = growth * number(pick, "n") as usize;
            (keys.len()..most)
                .for_each(|index| later.push_written(format!("9{index:07}").as_bytes()).unwrap());
            filter.insert_list(&later).expect(request);
            assert!(filter.bits() <= pick["max_bits"].parse().unwrap_or(u64::MAX), "{request}");
        }
    }
}

#[test]
fn the_commands_build_what_was_promised() {
    cases().par_iter().for_each(|case| {
        case.sandbox.run(&as_subcommand(&case.pick["command"]));
        case.check_the_filter();
    });
}

#[test]
#[ignore = "it compiles a crate"]
fn the_programs_build_what_was_promised() {
    let (cases, folder) =
        (cases(), std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("programs"));
    let (mut modules, mut calls) = (String::new(), String::new());
    for (index, case) in cases.iter().enumerate() {
        modules += &format!(
            "mod case{index} {{ {}\npub fn run() {{ main().expect({:?}) }} }}\n",
            case.pick["rust"], case.request
        );
        calls += &format!(
            "std::env::set_current_dir({:?}).unwrap(); case{index}::run();\n",
            case.sandbox.path("")
        );
    }
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
    let manifest = format!(
        "package = {{ name = 'programs', edition = '2024' }}\nworkspace = {{}}\n[dependencies]\n\
         bloomlab.path = '{root}/crates/bloomlab'\nbloomlab-keys.path = '{root}/crates/keys'"
    );
    fs::create_dir_all(folder.join("src")).unwrap();
    fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    fs::copy(format!("{root}/Cargo.lock"), folder.join("Cargo.lock")).unwrap();
    fs::write(
        folder.join("src/main.rs"),
        format!("#![deny(warnings)]\n{modules}fn main() {{ {calls} }}"),
    )
    .unwrap();
    assert!(
        Command::new(env!("CARGO"))
            .args(["run", "--quiet"])
            .current_dir(&folder)
            .status()
            .unwrap()
            .success()
    );
    for case in &cases {
        match case.request.contains("--keys") {
            true => case.check_the_filter(),
            false => assert!(case.pick["rust"].contains(".promising("), "{}", case.request),
        }
    }
}
