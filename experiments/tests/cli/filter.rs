//! `filter`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};

use bloomlab::catalog;
use bloomlab::prelude::*;

use super::*;

impl Sandbox {
    fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn present(&self, filter: &str, keys: &str) -> usize {
        let printed = self.output(&format!("filter query {filter} {keys} --count")).stdout;
        String::from_utf8(printed).unwrap().trim().parse().unwrap()
    }

    fn start(&self, arguments: &str) -> Child {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_experiments"));
        command.current_dir(self.path("")).args(arguments.split(' '));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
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

#[test]
fn every_variant_does_what_its_abilities_allow() {
    for entry in catalog::entries() {
        let (sandbox, variant, abilities) = (with_keys(), entry.name(), entry.abilities());
        sandbox.run(&format!("filter build a -o f --variant {variant}"));
        assert_eq!(sandbox.run("filter query f a").0, lines(0..1_000));
        assert!(sandbox.present("f", "b") < 30);
        let facts = &sandbox.rows("filter inspect f")[0];
        assert!(
            facts["variant"] == variant
                && facts["promised_fpr"] == "0.01"
                && (number(facts, "estimated_keys") - 1e3).abs() < 50.0
        );
        if !abilities.insert {
            sandbox.refuses("filter add f b", "takes no inserts");
            continue;
        }
        sandbox.run(&format!("filter build a -o f --variant {variant} --capacity 2000"));
        sandbox.run("filter add f b");
        assert_eq!(sandbox.present("f", "both"), 2_000);
        if abilities.remove {
            sandbox.run("filter remove f a");
            assert!(sandbox.present("f", "b") == 1_000 && sandbox.present("f", "a") < 30);
            sandbox.refuses("filter remove f both", "tested absent, first \"user-");
        } else {
            sandbox.refuses("filter remove f a", "cannot remove");
        }
    }
}

#[test]
fn shards_merge_into_the_bytes_of_one_build() {
    for variant in ["standard", "partitioned", "blocked", "split-block", "counting"] {
        let sandbox = with_keys();
        for keys in ["a", "b", "both"] {
            sandbox.run(&format!(
                "filter build {keys} -o {keys}.f --capacity 2000 --variant {variant}"
            ));
        }
        sandbox.run("filter merge a.f b.f -o merged.f");
        assert!(sandbox.bytes("merged.f") == sandbox.bytes("both.f"), "{variant}");
        if variant != "counting" {
            sandbox.run("filter merge both.f a.f --intersect -o both.f");
            assert!(sandbox.bytes("both.f") == sandbox.bytes("a.f"), "{variant}");
        }
    }
}

#[test]
fn overfilling_is_refused_whole() {
    let sandbox = with_keys();
    sandbox.write("few", lines(1_000..1_005));
    sandbox.write("tenth", lines(1_000..1_100));
    sandbox.run("filter build b -o b.f");
    assert!(sandbox.run("filter build a -o a.f").1.contains("no room"));
    sandbox.refuses("filter add a.f tenth", "was promised");
    sandbox.refuses("filter merge a.f b.f -o a.f", "--capacity");
    sandbox.refuses("filter build both -o a.f --capacity 1000", "was promised");
    sandbox.refuses("filter build both -o a.f --capacity 1000 --variant cuckoo", "full");
    sandbox.run("filter build a -o q.f --variant quotient:doublings=1 --capacity 1000");
    sandbox.run("filter add q.f b");
    sandbox.run("filter add a.f a");
    sandbox.run("filter add a.f few");
    sandbox.run("filter build both -o s.f --capacity 10 --variant scalable");
}

#[test]
fn queries_act_like_grep() {
    let sandbox = with_keys();
    sandbox.write("stream", "b\na\nb\nb\n");
    sandbox.write("asked", "b\r\nz\r\na\r\nb");
    sandbox.run("filter build stream -o f --variant spectral --fpr 1e-6");
    assert_eq!(sandbox.run("filter query f asked").0, "b\na\nb\n");
    assert_eq!(sandbox.run("filter query f asked --absent").0, "z\n");
    assert_eq!(sandbox.run("filter query f asked --absent --count").0, "1\n");
    assert_eq!(sandbox.run("filter query f asked --frequency").0, "3\tb\n0\tz\n1\ta\n3\tb\n");
    assert_eq!(sandbox.output("filter query f stream --absent").status.code(), Some(1));
}

#[test]
fn a_slow_pipe_gets_each_answer_before_the_next_question() {
    let sandbox = with_keys();
    sandbox.write("short", "x\nyz\nlonger\n");
    sandbox.run("filter build short -o f");
    for keys in [["x\n", "yz\n"], ["yz\n", "x\n"], ["longer\n", "x\n"]] {
        let mut child = sandbox.start("filter query f");
        let (mut input, mut output) =
            (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
        for key in keys {
            let mut answer = String::new();
            input.write_all(key.as_bytes()).unwrap();
            output.read_line(&mut answer).unwrap();
            assert_eq!(answer, key);
        }
        drop(input);
        assert!(child.wait().unwrap().success());
    }
}

#[test]
fn adds_at_once_all_take_effect_and_a_killed_one_leaves_the_file_whole() {
    let sandbox = with_keys();
    sandbox.run("filter build a -o f --capacity 10000 --fpr 1e-6");
    let mut children: Vec<Child> = (0..5).map(|_| sandbox.start("filter add f -")).collect();
    for (child, start) in children.iter_mut().zip((1_000..).step_by(100)) {
        child.stdin.as_mut().unwrap().write_all(lines(start..start + 100).as_bytes()).unwrap();
    }
    let mut killed = children.pop().unwrap();
    killed.kill().and_then(|()| killed.wait()).unwrap();
    children.iter_mut().for_each(|child| drop(child.stdin.take()));
    assert!(children.iter_mut().all(|child| child.wait().unwrap().success()));
    assert_eq!(sandbox.present("f", "both"), 1_400);
}

#[test]
fn the_shell_and_the_library_read_each_others_files() {
    let sandbox = Sandbox::new();
    sandbox.write("keys", "5\n-7\n18446744073709551615\n");
    sandbox.run("filter build keys -o text.f --fpr 1e-6 --hash xxh3 --seed 9");
    sandbox.run("filter build keys -o int.f --fpr 1e-6 --key-type int --variant cuckoo");
    let (text, int) = (
        StandardBloom::open(sandbox.path("text.f")).unwrap(),
        bloomlab::load(&sandbox.bytes("int.f")).unwrap(),
    );
    assert!(text.contains("-7") && !text.contains("7"));
    assert!(int.contains(5u8) && int.contains(-7) && int.contains(u64::MAX) && !int.contains(-1));
    assert!(
        StandardBloom::<Integer>::open(sandbox.path("text.f")).is_err()
            && bloomlab::load::<Bytes>(&sandbox.bytes("int.f")).is_err()
    );
    sandbox.refuses("filter query int.f keys --key-type text", "holds int keys");
    sandbox.refuses("filter query text.f keys --seed 1", "seed 9");

    GolombSet::from_keys([5, -7], 1e-6).unwrap().save(sandbox.path("ours.f")).unwrap();
    assert_eq!(sandbox.run("filter query ours.f keys").0, "5\n-7\n");
}

#[test]
fn any_way_of_saving_the_keys_gives_the_same_file() {
    let (sandbox, clean) = (with_keys(), lines(0..1_000));
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(format!("Export\n\nid;Name\n{}", clean.replace("user", "7;user")).as_bytes())
        .unwrap();
    sandbox.run("filter build a -o clean.f");
    for (name, bytes, flags) in [
        (
            "crlf",
            format!("\u{feff}{}", clean.trim_end().replace('\n', "\r\n\r\n")).into_bytes(),
            "",
        ),
        (
            "utf16",
            format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
            "",
        ),
        ("twice", clean.repeat(2).into_bytes(), ""),
        ("export.csv.gz", gzip.finish().unwrap(), "--column name"),
    ] {
        sandbox.write(name, bytes);
        sandbox.run(&format!("filter build {name} -o f {flags}"));
        assert!(sandbox.bytes("f") == sandbox.bytes("clean.f"), "{name}");
    }
}

#[test]
fn bad_files_and_requests_are_refused_in_their_own_words() {
    let sandbox = with_keys();
    sandbox.run("filter build a -o f");
    sandbox.run("filter build a -o seeded.f --seed 1");
    let bytes = sandbox.bytes("f");
    let changed =
        |place: usize| [&bytes[..place], &[bytes[place] + 1], &bytes[place + 1..]].concat();
    sandbox.write("cut.f", &bytes[..500]);
    sandbox.write("flipped.f", changed(60));
    sandbox.write("newer.f", changed(8));
    sandbox.write("bad-line", b"good\n\xff\n");
    for (arguments, cause) in [
        ("filter inspect cut.f", "cut short"),
        ("filter query flipped.f a", "damaged"),
        ("filter add newer.f a", "newer"),
        ("filter query a f", "not a bloomlab filter"),
        ("filter build a -o a", "not a bloomlab filter"),
        ("filter add missing.f a", "no such file"),
        ("filter add f bad-line", "line 2"),
        ("filter build a -o missing/f", "cannot write to its folder"),
        ("filter build a -o . ", "not a plain file"),
        ("filter build a -o f --variant golomb --capacity 5000", "leave out --capacity"),
        ("filter build a -o f --format csv", "use --column"),
        ("filter build a -o f --capacity 1e15", "of memory"),
        ("filter merge f seeded.f -o f", "seed 1"),
        ("filter query f a --frequency", "keeps no counts"),
    ] {
        sandbox.refuses(arguments, cause);
    }
}

#[test]
fn completions_know_the_commands() {
    assert!(Sandbox::new().run("completions bash").0.contains("--frequency"));
}
