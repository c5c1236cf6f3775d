//! Constant time, on a real memory system.

use bloomlab::catalog;

use super::kit::*;

pub const TITLE: &str = "Scaling";
pub const QUESTION: &str = "Is the time for a key really independent of the number of keys?";
pub const SOURCE: &str =
    "Putze, Sanders and Singler, \"Cache-, Hash- and Space-Efficient Bloom Filters\", 2007.";

/// Seven cache lines a key, one, one, and two.
const VARIANTS: [&str; 4] = ["standard", "blocked", "split-block", "cuckoo"];

/// An operation's name, and its time and spread in a row.
type Operation = (&'static str, fn(&Row) -> [Option<f64>; 2]);

const OPERATIONS: [Operation; 3] = [
    ("hit, one key at a time", |row| [row.hit_single_ns, row.hit_single_spread_ns]),
    ("hit, in a batch", |row| [row.hit_ns, row.hit_spread_ns]),
    ("miss, in a batch", |row| [row.miss_ns, row.miss_spread_ns]),
];

pub fn run(lab: &Lab) -> Result<Vec<Record>> {
    let entries = VARIANTS.into_iter().map(catalog::find).collect::<Result<Vec<_>, _>>()?;
    let sizes = (3..=8).flat_map(|power| [1, 3].map(|digit| digit * 10u64.pow(power)));
    let mut records = Vec::new();
    for keys in sizes.take_while(|&keys| keys <= lab.size(30_000, 30_000_000, 100_000_000)) {
        for row in lab.race(&entries, keys)? {
            records.push(Record {
                figure: Figure::of("time", "ns a key", "keys").at(&row.variant, keys as f64),
                row,
            });
        }
    }
    Ok(records)
}

pub fn present(records: &[Record]) -> Part {
    let all = part(records, "time");
    let plot = |(variant, group): (&str, Vec<&Record>)| {
        let mut drawn = Vec::new();
        for (index, (operation, times)) in OPERATIONS.into_iter().enumerate() {
            let dot =
                |it: &&Record| Some(Dot::timed(it.x(), times(&it.row)[0]?, times(&it.row)[1]?));
            drawn.push(
                Series::new(
                    Kind::Markers,
                    Style::nth([5, 6, 4][index]),
                    group.iter().filter_map(dot),
                )
                .named(operation),
            );
        }
        let mut in_cache: Vec<f64> =
            group.iter().filter(|it| it.x() <= 1e5).filter_map(|it| it.row.hit_single_ns).collect();
        in_cache.sort_by(f64::total_cmp);
        drawn.extend(
            in_cache
                .get(in_cache.len() / 2)
                .map(|&time| Series::level(time, "a lone hit, if time were constant")),
        );
        Plot::new(
            variant,
            Axis::log("keys", Unit::Count),
            Axis::log("ns a key", Unit::Plain),
            drawn,
        )
    };
    let slowing = |time: fn(&Row) -> Option<f64>| {
        let factor = |(name, group): (&str, Vec<&Record>)| {
            let at = |keys| near(&group, keys, |it| time(&it.row).unwrap_or(f64::NAN));
            format!("{} for {name}", text::significant(at(1e12) / at(1e4), 2))
        };
        text::list(&Vec::from_iter(by_series(&all).into_iter().map(factor)))
    };
    let largest = text::short_count(most(&all, Record::x));
    let title = format!(
        "From 10k to {largest} keys, a lone hit slows by a factor of {}",
        slowing(|row| row.hit_single_ns)
    );
    Part {
        findings: vec![
            format!("A key makes the same number of probes at every size. Yet from 10k to {largest} keys, a lone hit slows by a factor of {}.", slowing(|row| row.hit_single_ns)),
            format!("Over the same range, a hit in a batch slows by a factor of {}.", slowing(|row| row.hit_ns)),
        ],
        charts: vec![Chart::new("time", title, "A rate of 1%, one thread, ready hashes. Medians of five interleaved rounds, with their spread.", by_series(&all).into_iter().map(plot).collect()).sharing_y()],
        ..Part::default()
    }
}

/// Times are for benchmarks. What can be asserted is the half of the finding that theory gives.
#[test]
fn the_work_for_a_key_does_not_grow_with_the_keys() {
    for records in under_each_seed("scaling") {
        for (name, group) in by_series(&part(&records, "time")) {
            let bits = |record: &Record| record.row.bits_per_key.unwrap();
            assert!(group.len() == 4 && most(&group, bits) < 1.1 * least(&group, bits), "{name}");
            assert!(group.iter().all(|it| it.row.k.is_none_or(|probes| (5..=7).contains(&probes))
                && it.row.hit_ns.is_some()));
        }
    }
}
