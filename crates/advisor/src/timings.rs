//! A design's times, estimated from those of its like on one machine.
//!
//! The table has many shapes of each variant at one small size, and one shape at many sizes. A design
//! takes the times of the nearest shape, slowed as its variant slows at its size.

use std::sync::LazyLock;

use bloomlab::catalog::AnyDesign;
use bloomlab::{Error, Result, Spec};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Nanoseconds a key, on one thread. All but the last two are in batches, from ready hashes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Times {
    /// Building from all the keys at once.
    pub build_ns: Option<f64>,
    /// Inserting, from empty to full.
    pub insert_ns: Option<f64>,
    /// Removing from a full filter.
    pub remove_ns: Option<f64>,
    /// Asking for a member's count.
    pub count_ns: Option<f64>,
    /// Asking for a member.
    pub hit_ns: f64,
    /// Asking for a stranger.
    pub miss_ns: f64,
    /// Hashing a stranger and asking for it, in a batch.
    pub hashed_batch_ns: f64,
    /// The same, alone.
    pub hashed_single_ns: f64,
}

impl Times {
    /// Each time combined with the other's, where both have it.
    #[must_use]
    pub fn zip(self, other: Self, both: impl Fn(f64, f64) -> f64) -> Self {
        let optional = |time: fn(&Self) -> Option<f64>| Some(both(time(&self)?, time(&other)?));
        Self {
            build_ns: optional(|it| it.build_ns),
            insert_ns: optional(|it| it.insert_ns),
            remove_ns: optional(|it| it.remove_ns),
            count_ns: optional(|it| it.count_ns),
            hit_ns: both(self.hit_ns, other.hit_ns),
            miss_ns: both(self.miss_ns, other.miss_ns),
            hashed_batch_ns: both(self.hashed_batch_ns, other.hashed_batch_ns),
            hashed_single_ns: both(self.hashed_single_ns, other.hashed_single_ns),
        }
    }

    /// These times, changed in the ratio by which `from` becomes `to`.
    #[must_use]
    pub fn scaled(self, from: Self, to: Self) -> Self {
        self.zip(to.zip(from, |to, from| to / from), |time, ratio| time * ratio)
    }

    /// What hashing adds to a key in a batch.
    pub fn hash_ns(&self) -> f64 {
        (self.hashed_batch_ns - self.miss_ns).max(0.0)
    }
}

/// A design that was timed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Timed {
    /// Its full text form.
    pub design: String,
    /// Its size.
    pub bits: u64,
    /// log2(1/f), for its rate `f`.
    pub strictness: f64,
    /// Whether it is one of its variant's sizes, and not of its shapes.
    pub is_size: bool,
}

/// The times of many designs on one machine.
pub struct Timings {
    /// The machine.
    pub machine: String,
    rows: Vec<(Shape, Timed, Times)>,
}

impl Timings {
    /// The table that comes with this release. Its keys are URLs, under the default hash.
    pub fn committed() -> &'static Self {
        static TABLE: LazyLock<Timings> = LazyLock::new(|| {
            Timings::parse(include_str!("../timings.csv")).expect("a test reads it")
        });
        &TABLE
    }

    /// Reads a line of `# ` and the machine, and then CSV with the columns of [`Timed`] and [`Times`].
    pub fn parse(text: &str) -> Result<Self> {
        fn rows<T: DeserializeOwned>(table: &str) -> Result<Vec<T>> {
            let rows = csv::Reader::from_reader(table.as_bytes()).into_deserialize();
            rows.collect::<Result<_, _>>()
                .map_err(|error| Error::Invalid(format!("bad timings: {error}")))
        }
        let (machine, table) = text.split_once('\n').unwrap_or_default();
        let both = rows::<Timed>(table)?.into_iter().zip(rows(table)?);
        let rows = both.map(|(timed, times)| Ok((Shape::of(&timed.design.parse()?), timed, times)));
        Ok(Self {
            machine: machine.trim_start_matches("# ").trim().into(),
            rows: rows.collect::<Result<_>>()?,
        })
    }

    /// Whether the table has this variant. One that it lacks is taken to be as fast as the first.
    pub fn knows(&self, variant: &str) -> bool {
        self.rows.iter().any(|row| row.0.variant == variant)
    }

    /// The times of a design that holds this many keys.
    pub fn estimate(&self, design: &dyn AnyDesign, keys: u64) -> Times {
        let shape = Shape::of(&design.spec());
        let variant = if self.knows(&shape.variant) {
            &shape.variant
        } else {
            self.rows.first().map_or("", |row| &row.0.variant)
        };
        let rows = |is_size| {
            self.rows.iter().filter(move |row| row.1.is_size == is_size && row.0.variant == variant)
        };
        let strictness = design.predict(keys).map_or(7.0, |it| -it.fpr.log2());
        let distance = |(other, timed, _): &(Shape, Timed, Times)| {
            shape.distance(other) + 0.2 * ((strictness + 1.0) / (timed.strictness + 1.0)).ln().abs()
        };
        let scored = rows(false).map(|row| (distance(row), row));
        let Some((_, (_, nearest, times))) = scored.min_by(|a, b| a.0.total_cmp(&b.0)) else {
            return Times::default();
        };
        let sizes = Vec::from_iter(rows(true).map(|(_, timed, times)| (timed.bits, *times)));
        let ends = at_size(&sizes, nearest.bits).zip(at_size(&sizes, design.bits(keys)));
        ends.map_or(*times, |(from, to)| times.scaled(from, to))
    }
}

/// The parameters that decide the work for a key. The others only size the table.
const SHAPING: [&str; 6] = ["k", "width", "fingerprint", "remainder", "arity", "slots"];

/// A design's variant, and the logarithm of each of those parameters that it has.
struct Shape {
    variant: String,
    logs: [Option<f64>; SHAPING.len()],
}

impl Shape {
    fn of(spec: &Spec) -> Self {
        // Where `slots` is large it is the size of the table, and not of a bucket.
        let log = |name| spec.count(name, 1..=63u32).ok().flatten().map(|it| f64::from(it).ln());
        Self { variant: spec.variant().into(), logs: SHAPING.map(log) }
    }

    fn distance(&self, other: &Self) -> f64 {
        self.logs.iter().zip(other.logs).filter_map(|(&a, b)| Some((a? - b?).abs())).sum()
    }
}

/// The times at a size, from those at ascending sizes. Past either end they stay level.
fn at_size(sizes: &[(u64, Times)], bits: u64) -> Option<Times> {
    let above = sizes.partition_point(|size| size.0 < bits);
    let Some(&[(low, quick), (high, slow)]) = sizes.get(above.wrapping_sub(1)..above + 1) else {
        return sizes.get(above).or(sizes.last()).map(|size| size.1);
    };
    let share = (bits as f64 / low as f64).ln() / (high as f64 / low as f64).ln();
    Some(quick.zip(slow, |quick, slow| quick + share * (slow - quick)))
}

#[cfg(test)]
mod tests {
    use bloomlab::catalog;

    use super::*;

    #[test]
    fn every_variant_has_been_timed() {
        for entry in catalog::entries() {
            assert!(
                Timings::committed().knows(entry.name()),
                "run scripts/timings.sh for {}",
                entry.name()
            );
        }
    }

    #[test]
    fn a_design_takes_its_nearest_shape_slowed_for_its_size() {
        let header = "design,bits,strictness,is_size,build_ns,insert_ns,remove_ns,count_ns,hit_ns,miss_ns,hashed_batch_ns,hashed_single_ns";
        let row =
            |k, bits, is_size, time| format!("standard:k={k},{bits},7,{is_size},,,,,{time},1,1,1");
        let rows = [
            row(2, 64, false, 2),
            row(8, 64, false, 8),
            row(7, 64, true, 5),
            row(7, 6_400, true, 25),
        ];
        let timings = Timings::parse(&format!("# test\n{header}\n{}", rows.join("\n"))).unwrap();
        for (design, expected) in
            [("k=1,bits=64", 2.0), ("k=7,bits=640", 24.0), ("k=2,bits=1M", 10.0)]
        {
            let spec = format!("standard:{design}").parse().unwrap();
            let design =
                catalog::entries()[0].fit(&spec, bloomlab::Request::fpr(9, 0.5).unwrap()).unwrap();
            assert!((timings.estimate(&*design, 9).hit_ns - expected).abs() < 1e-9, "{spec}");
        }
    }
}
