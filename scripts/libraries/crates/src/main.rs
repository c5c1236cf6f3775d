//! A library from crates.io as a contender. Its name is the one argument.

use std::error::Error;
use std::hash::Hash;
use std::{env, fs, io};

use serde_json::{Value, json};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The bits of a filter of the members, and its answers.
fn run<K: Hash>(members: &[K], queries: &[K], fpr: f64) -> Result<(u64, Vec<bool>)> {
    if env::args().nth(1).as_deref() == Some("fastbloom") {
        let mut seen = fastbloom::BloomFilter::with_false_pos(fpr).expected_items(members.len());
        members.iter().for_each(|key| _ = seen.insert(key));
        return Ok((
            seen.num_bits() as u64,
            queries.iter().map(|key| seen.contains(key)).collect(),
        ));
    }
    let mut seen = bloomfilter::Bloom::new_for_fp_rate(members.len(), fpr)?;
    members.iter().for_each(|key| seen.set(key));
    Ok((seen.len(), queries.iter().map(|key| seen.check(key)).collect()))
}

fn main() -> Result<()> {
    let job: Value = serde_json::from_reader(io::stdin())?;
    let path = |name| job[name].as_str().unwrap_or_default();
    let texts = [fs::read_to_string(path("members"))?, fs::read_to_string(path("queries"))?];
    let lines = texts.each_ref().map(|text| Vec::from_iter(text.lines()));
    let fpr = job["fpr"].as_f64().ok_or("it takes only a rate")?;
    let (bits, answers) = if job["key_type"] == "int" {
        let parsed = |lines: &[&str]| -> Result<Vec<u64>> {
            lines.iter().map(|line| Ok(line.parse()?)).collect()
        };
        run(&parsed(&lines[0])?, &parsed(&lines[1])?, fpr)?
    } else {
        run(&lines[0], &lines[1], fpr)?
    };
    fs::write(path("answers"), Vec::from_iter(answers.iter().map(|&it| b'0' + u8::from(it))))?;
    println!("{}", json!({ "bits": bits }));
    Ok(())
}
