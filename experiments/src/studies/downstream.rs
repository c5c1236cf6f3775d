//! Asked against delivered, in the systems that people run.

use bloomlab::interop::systems::{ADVISED, OBVIOUS, System};
use bloomlab_advisor::{Settings, Wishes};

use super::kit::*;
use super::skipping;
use crate::flags::refusal;
use crate::measure::downstream::{Delivery, deliveries};

pub const TITLE: &str = "Downstream systems";
pub const QUESTION: &str = "Does a system's knob give the rate that it is asked for?";
pub const SOURCE: &str = "The source code of Guava, Spark, Parquet's writers, RedisBloom, RocksDB, Cassandra, Tempo, ClickHouse and PostgreSQL, the documentation of Iceberg, and BIP 158.";

/// Each system, with a number of keys at which its sizing shows.
const CASES: [(System, u64); 9] = [
    (System::Guava, 100),
    (System::Spark, 100),
    (System::Parquet, 108_000),
    (System::RedisBloom, 100_000),
    (System::RedisCuckoo, 25_000),
    (System::Bip158, 10_000),
    (System::RocksDb, 1_000_000),
    (System::Cassandra, 1_000_000),
    (System::Tempo, 1_000_000),
];

pub fn run(lab: &Lab) -> Result<Vec<Record>> {
    let mut records = skipping::records()?;
    for (system, keys) in CASES {
        for fpr in lab.size(
            &[1e-2, 1e-7][..],
            &[1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7],
            &[1e-1, 3e-2, 1e-2, 3e-3, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7],
        ) {
            let settings = Settings::at(system, &Wishes { keys, ..Wishes::default() }, *fpr);
            let probes = lab.size(200_000, 3_000_000, 100_000_000);
            let rows = deliveries(&settings.map_err(refusal)?, lab.seeding.seed, probes);
            records.extend(rows.iter().filter(|row| row.bits.is_some()).map(record));
        }
    }
    Ok(records)
}

fn record(it: &Delivery) -> Record {
    let figure = Figure {
        predicted: it.modelled_fpr,
        measured: it.probed_fpr,
        measured_low: it.probed_low,
        measured_high: it.probed_high,
        ..Figure::of(&it.system, "rate", "rate asked").at(&it.role, it.target_fpr)
    };
    let bits_per_key = it.bits.map(|bits| bits as f64 / it.n as f64);
    Record {
        figure,
        row: Row {
            design: it.setting.clone(),
            n: it.n,
            bits: it.bits,
            bits_per_key,
            ..Row::default()
        },
    }
}

fn bits(record: &Record) -> f64 {
    record.row.bits_per_key.unwrap_or(f64::NAN)
}

fn is_clear_miss(record: &Record) -> bool {
    record.figure.measured_low.unwrap_or(record.predicted()) > 1.05 * record.x()
}

/// Rings leave the advised mark in sight where the two settings give the same.
fn kind_of(role: &str) -> Kind {
    if role == OBVIOUS { Kind::Rings } else { Kind::Markers }
}

fn plots(
    records: &[Record],
    y: impl Fn() -> Axis,
    draw: impl Fn(&[&Record], Style, &str) -> Vec<Series>,
) -> Vec<Plot> {
    let plot = |(system, keys): (System, u64)| {
        let all = part(records, system.name());
        let roles = [OBVIOUS, ADVISED, "unreserved"]
            .into_iter()
            .enumerate()
            .map(|(index, role)| (series(&all, role), Style::nth(index), role));
        let drawn = roles
            .filter(|(group, ..)| !group.is_empty())
            .flat_map(|(group, style, role)| draw(&group, style, role));
        let modelled = if system.ensure_has_files().is_ok() { "" } else { ", modelled" };
        let title = format!("{}, {} keys{modelled}", system.name(), text::short_count(keys as f64));
        Plot::new(title, Axis::log("rate asked", Unit::Rate), y(), drawn.collect())
    };
    CASES.map(plot).into()
}

pub fn present(records: &[Record]) -> Part {
    let at = |system: System, role, fpr, value: fn(&Record) -> f64| {
        near(&series(&part(records, system.name()), role), fpr, value)
    };
    let rates = plots(
        records,
        || Axis::log("rate delivered", Unit::Rate),
        |group, style, role| {
            let asked =
                Series::new(Kind::Line, Style::INK, group.iter().map(|it| (it.x(), it.x())))
                    .named("as asked");
            let modelled = group
                .iter()
                .filter(|it| it.figure.measured.is_none())
                .map(|it| (it.x(), it.predicted()));
            vec![
                asked,
                Series { kind: kind_of(role), ..markers(group, style) }.named(role),
                Series::new(kind_of(role), style, modelled),
            ]
        },
    );
    let memory = plots(
        records,
        || Axis::log("bits a key", Unit::Plain),
        |group, style, role| {
            vec![
                Series::new(kind_of(role), style, group.iter().map(|it| (it.x(), bits(it))))
                    .named(role),
            ]
        },
    );
    let of_cases = CASES.iter().flat_map(|it| series(&part(records, it.0.name()), ADVISED));
    let advised_for_1_percent = at_x(&Vec::from_iter(of_cases), 0.01);
    Part {
        findings: vec![
            format!("Asked for 1%, a Parquet writer whose bitset is full gives {}.", text::rate(at(System::Parquet, OBVIOUS, 0.01, Record::measured))),
            format!("Asked for 1e-7 on 100 keys, Guava gives {}.", text::rate(at(System::Guava, OBVIOUS, 1e-7, Record::measured))),
            format!(
                "With 100k keys, an unreserved Redis Bloom filter takes {:.1} bits a key where {:.1} reach 1%. With 25k, an unreserved Redis cuckoo filter errs at {}.",
                at(System::RedisBloom, "unreserved", 0.01, bits),
                at(System::RedisBloom, ADVISED, 0.01, bits),
                text::rate(at(System::RedisCuckoo, "unreserved", 0.01, Record::measured))
            ),
            skipping::finding(records),
        ],
        notes: vec!["The obvious setting passes the keys and the rate straight in. The advised one is that of `pick --for`, and is missing where the system cannot reach the rate.".into()],
        charts: vec![
            Chart::new("rate", format!(
                "The obvious setting clearly misses some rate in {} of these {} systems",
                CASES.iter().filter(|it| series(&part(records, it.0.name()), OBVIOUS).into_iter().any(is_clear_miss)).count(),
                CASES.len()
            ), "Measured on byte-compatible filters, except where modelled. An arrow is an upper bound: no stranger passed.", rates).sharing_x().sharing_y(),
            Chart::new("memory", format!(
                "Reaching 1% takes from {:.1} to {:.1} bits a key, by system",
                least(&advised_for_1_percent, bits), most(&advised_for_1_percent, bits)
            ), "The same settings.", memory).sharing_x(),
            skipping::chart(records),
        ],
        ..Part::default()
    }
}

#[test]
fn the_advice_meets_the_rate_where_the_obvious_setting_does_not() {
    for records in under_each_seed("downstream") {
        let misses = is_clear_miss;
        for advised in CASES.iter().flat_map(|it| series(&part(&records, it.0.name()), ADVISED)) {
            assert!(advised.predicted() <= advised.x() && !misses(advised), "{:?}", advised.figure);
        }
        for system in ["guava", "parquet", "redis-cuckoo"] {
            assert!(series(&part(&records, system), OBVIOUS).into_iter().any(misses), "{system}");
        }
    }
}
