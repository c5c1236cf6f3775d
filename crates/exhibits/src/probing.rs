//! One filter's rate, measured with made-up strangers.

use bloomlab::{Filter, KeyHasher};

use crate::binomial::rate_interval;

const WANTED_HITS: f64 = 10_000.0;
const MOST_PROBES: u64 = 20_000_000;

/// How many strangers passed.
#[derive(Clone, Copy, Debug)]
pub struct Probed {
    /// Those that passed.
    pub hits: u64,
    /// Those that were tried.
    pub probes: u64,
    /// The rate that the filter's contents imply, which chose that number.
    pub implied_fpr: f64,
}

impl Probed {
    /// Tries enough strangers to tell the filter's rate to about 2%, if 20 million will.
    pub fn of(filter: &dyn Filter, hasher: KeyHasher) -> Self {
        let implied_fpr = filter.implied_fpr();
        let probes = ((WANTED_HITS / implied_fpr) as u64).min(MOST_PROBES);
        // They start with a NUL, which no text does, and are longer than any address or UUID.
        let stranger = |index: usize| {
            let mut key = [0; 17];
            key[9..].copy_from_slice(&(index as u64).to_le_bytes());
            hasher.hash_bytes(&key)
        };
        let feed = |start, hashes: &mut [u64]| {
            hashes.iter_mut().zip(start..).for_each(|(hash, index)| *hash = stranger(index));
        };
        let mut passed = vec![false; probes as usize];
        filter.contains_fed(&feed, &mut passed);
        Self { hits: passed.iter().filter(|&&it| it).count() as u64, probes, implied_fpr }
    }

    /// The share that passed.
    pub fn rate(self) -> f64 {
        self.hits as f64 / self.probes as f64
    }

    /// Its 95% interval.
    pub fn interval(self) -> (f64, f64) {
        rate_interval(self.hits, self.probes)
    }
}

#[test]
fn the_interval_holds_a_sound_filters_rate_and_not_an_overfilled_ones() {
    use bloomlab::{Design, Model, StandardDesign, hashing::random_words};

    let design = StandardDesign::for_fpr(100_000, 0.01).unwrap();
    let holds_with = |keys| {
        let filter = design.build(&Vec::from_iter(random_words(1).take(keys))).unwrap();
        let (low, high) = Probed::of(&filter, KeyHasher::default()).interval();
        (low..high).contains(&0.01)
    };
    assert!(holds_with(100_000) && !holds_with(102_000));
}
