//! How often the user's keys repeat. A filter that removes or counts spends memory on every copy.

use std::collections::BTreeMap;

use bloomlab::catalog::Entry;
use bloomlab::hashing::random_words;

const MOST_SAMPLED_KEYS: u64 = 1 << 15;

/// The repeats in a set of keys. By default nothing is known of them.
#[derive(Clone, Debug, Default)]
pub struct Repeats {
    /// Whether the keys were counted.
    pub(crate) are_known: bool,
    /// How many keys have each number of copies above one.
    histogram: BTreeMap<u64, u64>,
    /// Made-up hashes, with the counts of one key in `stride`.
    pub(crate) sample: Vec<(u64, u64)>,
    /// A power of two, since side tables grow by doubling.
    pub(crate) stride: u64,
}

impl Repeats {
    /// From each distinct hash with its count. The keys still to come, up to `capacity`, come once.
    pub fn of(counts: &[(u64, u64)], capacity: u64) -> Self {
        let mut histogram = BTreeMap::new();
        counts.iter().filter(|it| it.1 > 1).for_each(|it| *histogram.entry(it.1).or_default() += 1);
        let stride = capacity.div_ceil(MOST_SAMPLED_KEYS).next_power_of_two();
        // Taken from the most copies down, the sample has its share of each count.
        let mut earlier = 0u64;
        let repeated = histogram.iter().rev().flat_map(|(&copies, &keys): (_, &u64)| {
            let taken = (earlier + keys).div_ceil(stride) - earlier.div_ceil(stride);
            earlier += keys;
            std::iter::repeat_n(copies, taken as usize)
        });
        let copies = repeated.chain(std::iter::repeat(1)).take(capacity.div_ceil(stride) as usize);
        let mut sample = Vec::from_iter(random_words(0).zip(copies));
        sample.sort_unstable();
        Self { are_known: !counts.is_empty(), histogram, sample, stride }
    }

    /// Whether there are any that this variant must store.
    pub fn matter_to(&self, entry: &Entry) -> bool {
        !self.histogram.is_empty() && entry.keeps_copies()
    }

    /// The number of keys that have more than this many copies.
    pub(crate) fn keys_past(&self, copies: u64) -> u64 {
        self.histogram.range(copies + 1..).map(|(_, keys)| keys).sum()
    }

    /// The room that they take in this variant, in keys.
    pub(crate) fn room_in(&self, entry: &Entry) -> u64 {
        self.histogram.iter().map(|(&copies, keys)| (entry.room_for(copies) - 1) * keys).sum()
    }
}
