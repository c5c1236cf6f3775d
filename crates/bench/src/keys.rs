//! The keys that are raced: integers, URLs and words.

use std::borrow::Cow;
use std::fmt::Write;
use std::hash::{BuildHasher, Hash};

use bloomlab::Key;
use bloomlab::hashing::{random_words, reduce};

use crate::peers::FOLD;

/// So many that no branch predictor learns their order.
pub const QUERIES: usize = 1 << 19;
/// A small filter is built many times over, from other keys each time, until this many have gone in.
const LEAST_BUILT: usize = 100_000;

/// A key that every side can take.
pub trait Raced: Key<Kind: bloomlab::KeyKind> + Hash + Copy + Sync {
    /// For a peer that takes integers, and mixes them itself.
    fn word(self) -> u64;
    /// [`word`](Self::word) for each.
    fn words(keys: &[Self]) -> Cow<'_, [u64]> {
        keys.iter().map(|key| key.word()).collect()
    }
    /// For a peer that takes bytes.
    fn with_bytes<T>(self, take: impl FnOnce(&[u8]) -> T) -> T;
}

impl Raced for u64 {
    #[inline(always)]
    fn word(self) -> u64 {
        self
    }

    fn words(keys: &[u64]) -> Cow<'_, [u64]> {
        keys.into()
    }

    #[inline(always)]
    fn with_bytes<T>(self, take: impl FnOnce(&[u8]) -> T) -> T {
        take(&self.to_le_bytes())
    }
}

impl Raced for &str {
    #[inline(always)]
    fn word(self) -> u64 {
        FOLD.hash_one(self)
    }

    #[inline(always)]
    fn with_bytes<T>(self, take: impl FnOnce(&[u8]) -> T) -> T {
        take(self.as_bytes())
    }
}

/// The keys of one race.
pub struct Keys<'a, Q> {
    pub kind: &'static str,
    /// The members of one filter.
    pub n: usize,
    /// Those of each filter in turn. Only the first is queried.
    pub members: &'a [Q],
    pub hits: &'a [Q],
    pub misses: &'a [Q],
}

/// How many keys a race of filters of `n` needs: their members, and then the strangers.
pub fn needed(n: usize) -> usize {
    LEAST_BUILT.div_ceil(n) * n + QUERIES
}

/// Which members are asked for, old and new alike.
pub fn hit_places(n: usize) -> impl Iterator<Item = usize> {
    random_words(9).take(QUERIES).map(move |word| reduce(word, n as u64) as usize)
}

impl<'a, Q> Keys<'a, Q> {
    pub fn of(kind: &'static str, n: usize, all: &'a [Q], hits: &'a [Q]) -> Self {
        let (members, misses) = all[..needed(n)].split_at(needed(n) - QUERIES);
        Self { kind, n, members, hits, misses }
    }
}

/// Distinct keys as lines, one after another in memory as they would be in a file.
pub fn text(kind: &str, count: usize) -> String {
    let mut text = String::new();
    for (index, number) in random_words(1).take(count).enumerate() {
        match kind {
            "url" => {
                let shop = number % 1000;
                _ = write!(text, "https://shop{shop}.example.org/catalog/item?id={number:016x}");
            }
            _ => push_word(&mut text, index, number),
        }
        text.push('\n');
    }
    text
}

/// From 3 to 17 letters, mostly near 10, in no order. Its capitals spell the index.
fn push_word(text: &mut String, mut index: usize, random: u64) {
    let end = text.len() + 3 + (random % 8 + random / 8 % 8) as usize;
    while index > 0 {
        text.push(char::from(b'A' + (index % 26) as u8));
        index /= 26;
    }
    while text.len() < end {
        text.push(char::from(b'a' + (random >> (text.len() % 60) & 15) as u8));
    }
}
