//! Times a key, as medians of interleaved rounds.

use std::hint::black_box;
use std::ops::Range;
use std::time::Instant;

use super::Row;

/// A build of so many keys is long enough to be its own average.
const MANY_KEYS: usize = 5_000_000;

/// The most queries in one timing. More would hardly steady it.
const MOST_KEYS_TIMED: usize = 250_000;

/// How many times each contender builds its filter, and how often it times each kind of query on that.
pub fn rounds(keys: usize) -> (usize, usize) {
    if keys < MANY_KEYS { (5, 1) } else { (3, 2) }
}

/// The places of the queries for a timing. Each of a filter's timings has others, so that none finds
/// the cache warmed for it.
pub fn share(queries: usize, timing: usize) -> Range<usize> {
    let length = queries.min(MOST_KEYS_TIMED);
    let start = timing % (queries / length.max(1)).max(1) * length;
    start..start + length
}

/// A timing covers at least this many keys, so that the clock's own cost vanishes.
pub const LEAST_KEYS_TIMED: usize = 100_000;

/// Runs `work` on `keys` keys, and gives its result with the nanoseconds that each took.
pub fn per_key<T>(keys: usize, work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    let result = black_box(work());
    (result, start.elapsed().as_nanos() as f64 / keys.max(1) as f64)
}

/// [`per_key`], with small work repeated for up to 50 ms. It gives the last result.
pub fn repeated<T>(keys: usize, mut work: impl FnMut() -> T) -> (T, f64) {
    let (result, first) = per_key(keys, &mut work);
    let repeats = (LEAST_KEYS_TIMED / keys.max(1)).min((5e7 / (first * keys as f64)) as usize);
    if repeats < 2 {
        return (result, first);
    }
    per_key(keys * repeats, || (0..repeats).fold(result, |_, _| black_box(work())))
}

/// One operation's times over the rounds.
#[derive(Clone, Debug, Default)]
pub struct Times(Vec<f64>);

impl Times {
    pub fn record(&mut self, nanoseconds: f64) {
        self.0.insert(self.0.partition_point(|&time| time < nanoseconds), nanoseconds);
    }

    fn quantile(&self, quarters: usize) -> Option<f64> {
        self.0.get(self.0.len().checked_sub(1)? * quarters / 4).copied()
    }

    pub fn median(&self) -> Option<f64> {
        self.quantile(2).map(to_picoseconds)
    }

    /// Half the distance between the quartiles.
    pub fn spread(&self) -> Option<f64> {
        Some(to_picoseconds((self.quantile(3)? - self.quantile(1)?) / 2.0))
    }
}

fn to_picoseconds(nanoseconds: f64) -> f64 {
    (nanoseconds * 1e3).round() / 1e3
}

/// Every operation's times for one contender.
#[derive(Clone, Debug, Default)]
pub struct Timings {
    pub build: Times,
    pub hit: Times,
    pub miss: Times,
    pub hit_single: Times,
    pub miss_single: Times,
    pub remove: Times,
}

impl Timings {
    pub fn write_to(&self, row: &mut Row) {
        let summary = |times: &Times| (times.median(), times.spread());
        (row.build_ns, row.build_spread_ns) = summary(&self.build);
        (row.hit_ns, row.hit_spread_ns) = summary(&self.hit);
        (row.miss_ns, row.miss_spread_ns) = summary(&self.miss);
        (row.hit_single_ns, row.hit_single_spread_ns) = summary(&self.hit_single);
        (row.miss_single_ns, row.miss_single_spread_ns) = summary(&self.miss_single);
        (row.remove_ns, row.remove_spread_ns) = summary(&self.remove);
    }
}
