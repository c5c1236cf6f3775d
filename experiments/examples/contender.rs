//! A filter of your own, with only `build`, `contains` and `bits`.
//!
//! ```sh
//! cargo run --release --example contender -- compare --n 100k
//! ```
//!
//! This one keeps a sorted list of 32-bit hashes, each cut down to the range that the rate needs.

use std::process::ExitCode;

use bloomlab::{Goal, KeyHasher};
use experiments::BlackBox;

struct SortedHashes {
    hasher: KeyHasher,
    range: u64,
    hashes: Vec<u32>,
}

impl BlackBox for SortedHashes {
    fn build(keys: &[&str], goal: Goal, seed: u64) -> Self {
        let range = match goal {
            Goal::Fpr(fpr) => ((keys.len() as f64 / fpr) as u64).min(1 << 32),
            Goal::Bits(_) => 1 << 32,
        };
        let hasher = KeyHasher::xxh3(seed);
        let mut hashes = Vec::from_iter(keys.iter().map(|key| (hasher.hash(key) % range) as u32));
        hashes.sort_unstable();
        Self { hasher, range, hashes }
    }

    fn contains(&self, key: &str) -> bool {
        self.hashes.binary_search(&((self.hasher.hash(key) % self.range) as u32)).is_ok()
    }

    fn bits(&self) -> u64 {
        32 * self.hashes.len() as u64
    }
}

fn main() -> ExitCode {
    experiments::run_with::<SortedHashes>("sorted-hashes", std::env::args_os())
}

#[test]
fn it_keeps_its_rate_and_is_caught_over_a_budget() {
    let folder = tempfile::tempdir().unwrap();
    for (command, expected) in [
        ("fpr --n 1k", ",measured,"),
        ("compare --n 5k", ",measured,"),
        ("compare --n 5k --bits-per-key 10", "over its budget"),
    ] {
        let words = format!("contender {command} --variant standard --out");
        let words = words.split(' ').chain(folder.path().to_str());
        assert_eq!(experiments::run_with::<SortedHashes>("mine", words), ExitCode::SUCCESS);
        let name = format!("{}.csv", command.split(' ').next().unwrap());
        let rows = std::fs::read_to_string(folder.path().join(name)).unwrap();
        assert!(
            rows.lines().any(|row| row.starts_with("mine") && row.contains(expected)),
            "{rows}"
        );
    }
}
