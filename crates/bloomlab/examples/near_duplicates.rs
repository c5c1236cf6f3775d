//! Finds documents that repeat earlier ones, wholly or nearly, without keeping any of them.
//!
//! Every run of four words, a shingle, goes into a filter that grows. A document most of whose
//! shingles were seen before is a near-duplicate.
//!
//! ```sh
//! cargo run --example near_duplicates -- docs/*.md README.md README.md
//! ```

use std::error::Error;

use bloomlab::prelude::*;

const SHINGLE_WORDS: usize = 4;
const NEAR: f64 = 0.6;

#[derive(Debug, PartialEq)]
enum Finding {
    New,
    NearDuplicate,
    Duplicate,
}

struct Seen {
    documents: ScalableBloom,
    shingles: ScalableBloom,
}

impl Seen {
    fn new() -> Result<Self, bloomlab::Error> {
        // One false positive would condemn a whole document, but hardly moves a share of shingles.
        Ok(Self {
            documents: ScalableBloom::with_fpr(1_000, 1e-6)?,
            shingles: ScalableBloom::with_fpr(100_000, 0.01)?,
        })
    }

    fn classify(&mut self, document: &str) -> Result<Finding, bloomlab::Error> {
        if self.documents.contains(document) {
            return Ok(Finding::Duplicate);
        }
        let lowercase = document.to_lowercase();
        let words: Vec<&str> = lowercase.split_whitespace().collect();
        let shingles: Vec<String> = words.windows(SHINGLE_WORDS).map(|run| run.join(" ")).collect();
        let known =
            self.shingles.contains_batch(&shingles).into_iter().filter(|&known| known).count();
        self.documents.insert(document)?;
        self.shingles.insert_batch(&shingles)?;
        Ok(if known as f64 > NEAR * shingles.len() as f64 {
            Finding::NearDuplicate
        } else {
            Finding::New
        })
    }
}

fn samples() -> Vec<String> {
    let first = "the ferry leaves the north pier at nine and reaches the island well before noon on calm days";
    let other = "bread keeps best in a cloth bag away from the stove and out of the sun";
    vec![first.into(), other.into(), first.replace("calm", "clear"), other.into()]
}

fn main() -> Result<(), Box<dyn Error>> {
    let files =
        std::env::args().skip(1).map(std::fs::read_to_string).collect::<Result<Vec<_>, _>>()?;
    let mut seen = Seen::new()?;
    for (number, document) in (1..).zip(if files.is_empty() { samples() } else { files }) {
        println!("document {number}: {:?}", seen.classify(&document)?);
    }
    Ok(())
}

#[test]
fn copies_and_edits_are_told_apart() {
    let mut seen = Seen::new().unwrap();
    let findings: Vec<Finding> = samples().iter().map(|it| seen.classify(it).unwrap()).collect();
    assert_eq!(findings, [Finding::New, Finding::New, Finding::NearDuplicate, Finding::Duplicate]);
}
