//! A filter of your own, run beside the catalog's with no fork and no formula.
//!
//! ```sh
//! cargo run --release --example one_word -- compare --bits-per-key 12
//! cargo run --release --example one_word -- fpr --variant one-word --variant standard
//! ```
//!
//! This one keeps all of a key's bits in one 64-bit word.

use std::process::ExitCode;

use bloomlab::bloom::theory::{at_least_once, keys_behind};
use bloomlab::catalog::Entry;
use bloomlab::hashing::{multipliers, reduce};
use bloomlab::{Design, Filter, Goal, Request, Result, Spec};

#[derive(Clone)]
struct OneWordDesign {
    words: u64,
    probes: u32,
}

struct OneWordFilter {
    design: OneWordDesign,
    words: Vec<u64>,
}

impl OneWordDesign {
    fn word_and_mask(&self, hash: u64) -> (usize, u64) {
        let bits =
            multipliers(self.probes).iter().map(|it| 1 << reduce(hash.wrapping_mul(*it), 64));
        (reduce(hash, self.words) as usize, bits.fold(0, |mask, bit| mask | bit))
    }
}

impl Design for OneWordDesign {
    type Filter = OneWordFilter;
    const NAME: &'static str = "one-word";
    const PARAMETERS: &'static [&'static str] = &["words", "k"];

    fn fit(spec: &Spec, request: Request) -> Result<Self> {
        // With no formula, the size for a rate is a guess. The measurements will show how good.
        let bits = match request.goal() {
            Goal::Bits(budget) => budget,
            Goal::Fpr(fpr) => (request.keys() as f64 * 2.0 * -fpr.log2()) as u64,
        };
        let words = spec.count("words", 1..=1 << 32)?.unwrap_or((bits / 64).max(1));
        Ok(Self { words, probes: spec.count("k", 1..=32)?.unwrap_or(5) })
    }

    fn spec(&self) -> Spec {
        Spec::new(Self::NAME).with("words", self.words).with("k", self.probes)
    }

    fn bits(&self, _keys: u64) -> u64 {
        64 * self.words
    }

    fn build(&self, hashes: &[u64]) -> Result<OneWordFilter> {
        let mut words = vec![0; self.words as usize];
        for (word, mask) in hashes.iter().map(|&hash| self.word_and_mask(hash)) {
            words[word] |= mask;
        }
        Ok(OneWordFilter { design: self.clone(), words })
    }
}

impl OneWordFilter {
    fn mean_fill_to_the(&self, power: u32) -> f64 {
        let fills = self.words.iter().map(|word| f64::from(word.count_ones()) / 64.0);
        fills.map(|fill| fill.powi(power as i32)).sum::<f64>() / self.words.len() as f64
    }
}

impl Filter for OneWordFilter {
    fn contains_hash(&self, hash: u64) -> bool {
        let (word, mask) = self.design.word_and_mask(hash);
        self.words[word] & mask == mask
    }

    fn bits(&self) -> u64 {
        64 * self.design.words
    }

    fn implied_fpr(&self) -> f64 {
        self.mean_fill_to_the(self.design.probes)
    }

    fn estimated_keys(&self) -> f64 {
        let sets_a_bit =
            at_least_once(1.0 / 64.0, self.design.probes.into()) / self.words.len() as f64;
        keys_behind(self.fill(), (-sets_a_bit).ln_1p())
    }

    fn fill(&self) -> f64 {
        self.mean_fill_to_the(1)
    }
}

/// Add `.model()` once the design has a formula, `.insert()` once the filter has `Insert`, and so on.
fn entry() -> Entry {
    Entry::prototype::<OneWordDesign>().about("k bits in one machine word")
}

fn main() -> ExitCode {
    experiments::run(std::env::args_os(), [entry()])
}

#[test]
fn it_is_measured_and_charted_beside_the_catalog() {
    let folder = tempfile::tempdir().unwrap();
    let read = |name| std::fs::read_to_string(folder.path().join(name)).unwrap();
    for (command, csv, chart) in [
        ("fpr --probes 2000", "fpr.csv", "fpr-k.svg"),
        ("compare --n 5000", "compare.csv", "compare-space.svg"),
    ] {
        let words = format!("one_word {command} --variant one-word --variant standard --out");
        let words = words.split(' ').chain(folder.path().to_str());
        assert_eq!(experiments::run(words, [entry()]), ExitCode::SUCCESS);
        let rows = read(csv);
        let ours: Vec<&str> = rows.lines().filter(|row| row.starts_with("one-word")).collect();
        assert!(!ours.is_empty() && ours.iter().all(|row| row.contains(",measured,")));
        assert!(read(chart).contains("one-word") && read(chart).contains("standard"));
    }
}
