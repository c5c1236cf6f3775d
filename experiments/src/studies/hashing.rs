//! What shortcuts in hashing do to the rate.

use bloomlab::Spec;
use bloomlab::catalog::{self, Entry};
use clap::ValueEnum;

use super::flawed::{self, guarded_murmur, raw_murmur};
use super::kit::*;
use crate::input::Pattern;
use crate::measure::Choice;

pub const TITLE: &str = "Hashing";
pub const QUESTION: &str = "Which shortcuts in hashing break the predicted rate, and when?";
pub const SOURCE: &str = "Kirsch and Mitzenmacher, \"Less Hashing, Same Performance\", 2006; Dillinger and Manolios, \"Bloom Filters in Probabilistic Verification\", 2004.";

const SOUND: &str = "independent probes";
const BITS_PER_KEY: f64 = 28.8;
const PROBES: u32 = 20;

type Hash = Option<fn(u64, &[u8]) -> u64>;

pub fn run(lab: &Lab) -> Result<Vec<Record>> {
    let standard = || catalog::find("standard").cloned();
    let case = |figure: Figure,
                entry: &Entry,
                (bits, probes, keys): (u64, u32, u64),
                trials: Trials| {
        let choice = Choice {
            spec: Spec::new(entry.name()).with("bits", bits).with("k", probes),
            entry: entry.clone(),
        };
        let mut plan = Plan::new(&choice, keys, Target::Unstated);
        plan.row.target_fpr = None;
        (
            Figure {
                flaw: if figure.series == SOUND { String::new() } else { figure.series.clone() },
                ..figure
            },
            plan,
            trials,
        )
    };
    let sampling = |count: u64, total: u64, other_hash: Hash| Trials {
        count: Some(count),
        probes: Some(total / count),
        other_hash,
        ..lab.trials()
    };
    let schemes: [(&str, Entry, Hash); 5] = [
        (SOUND, standard()?, None),
        ("double hashing", flawed::double_hashed(), None),
        ("enhanced double hashing", flawed::enhanced_double_hashed(), None),
        ("32-bit hash", standard()?, Some(flawed::narrow_hash)),
        ("weak hash", standard()?, Some(flawed::polynomial_hash)),
    ];
    let mut cases = Vec::new();
    for (name, entry, hash) in &schemes[..4] {
        for &keys in lab.size(
            &[10, 100_000][..],
            &[10, 100, 1_000, 10_000, 100_000, 1_000_000],
            &[10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000],
        ) {
            let trials = sampling(
                (200_000 / keys).clamp(2, 2_000),
                lab.size(1_000_000, 25_000_000, 400_000_000),
                *hash,
            );
            let shape = ((keys as f64 * BITS_PER_KEY) as u64, PROBES, keys);
            cases.push(case(
                Figure::of("sizes", "rate", "keys").at(name, keys as f64),
                entry,
                shape,
                trials,
            ));
        }
    }
    for (name, entry, hash) in &schemes {
        for (&pattern, line) in Pattern::value_variants().iter().zip(0..) {
            let trials = Trials {
                pattern,
                ..sampling(lab.size(4, 30, 300), lab.size(100_000, 3_000_000, 30_000_000), *hash)
            };
            cases.push(case(
                Figure::of("patterns", "rate", "pattern number").at(name, f64::from(line)),
                entry,
                (96_000, 7, 10_000),
                trials,
            ));
        }
    }
    let seeds: [(f64, Hash, Hash); 3] = [
        (7.0, Some(guarded_murmur::<7>), Some(raw_murmur::<7>)),
        (8.0, Some(guarded_murmur::<8>), Some(raw_murmur::<8>)),
        (9.0, Some(guarded_murmur::<9>), Some(raw_murmur::<9>)),
    ];
    for (seed, guarded, raw) in seeds {
        for (name, entry, hash) in [
            (SOUND, standard()?, guarded),
            ("raw seed, double hashing", flawed::double_hashed(), raw),
        ] {
            let trials = sampling(1, lab.size(100_000, 1_000_000, 1_000_000), hash);
            cases.push(case(
                Figure::of("seed", "rate", "seed").at(name, seed),
                &entry,
                (1 << 20, 7, 100_000),
                trials,
            ));
        }
    }
    Ok(lab.rates_with(Measure::Probed, cases))
}

fn differing<'a>(records: &[&'a Record], name: &str) -> Vec<&'a Record> {
    series(records, name)
        .into_iter()
        .filter(|record| record.row.verdict == Some(Verdict::Differs))
        .collect()
}

pub fn present(records: &[Record]) -> Part {
    let (sizes, patterns, seed) =
        (part(records, "sizes"), part(records, "patterns"), part(records, "seed"));
    let mut by_size = vec![line(&series(&sizes, SOUND), Style::INK).named("predicted")];
    for (index, (name, group)) in by_series(&sizes).into_iter().enumerate() {
        let mut drawn = markers(&group, Style::nth(index)).named(name);
        // Side by side, so that equal rates do not hide each other.
        drawn.dots = drawn
            .dots
            .into_iter()
            .map(|dot| dot.moved_to(|x| x * 1.12f64.powf(index as f64 - 1.5)))
            .collect();
        by_size.push(drawn);
    }
    let listed = |title: &str, all: &[&Record], name: fn(&Record) -> String| {
        let mut drawn = vec![Series::upright(near(all, 0.0, Record::predicted), "predicted")];
        for (line, record) in (0..).map(f64::from).zip(all) {
            let style = if record.figure.flaw.is_empty() { Style::nth(0) } else { Style::nth(4) };
            let dot = measured_dot(record)
                .moved_to(|_| line)
                .sideways()
                .labelled(record.row.verdict.map_or("", Verdict::name));
            drawn.push(
                Series::new(Kind::Markers, style, [dot]).named(if record.figure.flaw.is_empty() {
                    "bloomlab"
                } else {
                    "flawed"
                }),
            );
        }
        Plot::new(title, rate_axis(), Axis::listing(all.iter().map(|record| name(record))), drawn)
    };
    let sound_and_weak = [series(&patterns, SOUND), series(&patterns, "weak hash")].concat();
    let inputs = vec![
        listed("Key patterns", &sound_and_weak, |it| {
            format!("{}, {}", if it.figure.flaw.is_empty() { "ours" } else { "weak" }, it.row.keys)
        }),
        listed("MurmurHash3's seed, 8-byte keys", &seed, |it| {
            format!("{}, seed {}", if it.figure.flaw.is_empty() { "ours" } else { "raw" }, it.x())
        }),
    ];

    let at = |name, keys| text::rate(near(&series(&sizes, name), keys, Record::measured));
    let last_differing = |name| text::short_count(most(&differing(&sizes, name), Record::x));
    let first_differing = |name| text::short_count(least(&differing(&sizes, name), Record::x));
    let weak: Vec<String> = differing(&patterns, "weak hash")
        .iter()
        .map(|it| format!("{} on {} keys", text::rate(it.measured()), it.row.keys))
        .collect();
    let with_seed_8 =
        |name, value: fn(&Record) -> f64| text::rate(near(&series(&seed, name), 8.0, value));
    Part {
        findings: vec![
            format!(
                "With 10 keys the predicted rate is {}. Double hashing gives {}, and its enhanced form {}. They have only m² probe sequences, and still differ at {} and {} keys.",
                text::rate(near(&sizes, 10.0, Record::predicted)),
                at("double hashing", 10.0),
                at("enhanced double hashing", 10.0),
                last_differing("double hashing"),
                last_differing("enhanced double hashing")
            ),
            format!(
                "A 32-bit hash fails the other way. It differs from {} keys up, and gives {} at the largest size.",
                first_differing("32-bit hash"),
                at("32-bit hash", 1e9)
            ),
            format!(
                "Where {} is predicted, a base-31 polynomial hash gives {}.",
                text::rate(near(&patterns, 0.0, Record::predicted)),
                text::list(&weak)
            ),
            format!(
                "MurmurHash3 degenerates when its seed equals the key's length. Seed 8 passed straight in gives {} in place of {}; through bloomlab it gives {}.",
                with_seed_8("raw seed, double hashing", Record::measured),
                with_seed_8(SOUND, Record::predicted),
                with_seed_8(SOUND, Record::measured)
            ),
        ],
        tables: vec![
            side_by_side(
                "By size",
                &sizes,
                &[("scheme", &series_cell), ("keys", &x_cell)],
                text::rate,
            ),
            side_by_side(
                "By key pattern",
                &patterns,
                &[("scheme", &series_cell), ("keys", &|it| Some(it.row.keys.clone()))],
                text::rate,
            ),
        ],
        charts: vec![
            Chart::new(
                "sizes",
                format!(
                    "Where about 1e-6 is predicted, double hashing gives {} with 10 keys, and a 32-bit hash {} with {}",
                    at("double hashing", 10.0),
                    at("32-bit hash", 1e9),
                    text::short_count(most(&sizes, Record::x))
                ),
                format!("{BITS_PER_KEY} bits a key and k = {PROBES}; probed rates."),
                vec![Plot::new("", Axis::log("keys", Unit::Count), rate_axis(), by_size)],
            ),
            Chart::new(
                "inputs",
                format!(
                    "Of {} key patterns, a weak hash departs from its rate on {}, and ours on {}",
                    series(&patterns, SOUND).len(),
                    weak.len(),
                    differing(&patterns, SOUND).len()
                ),
                "Probed rates, each with its verdict.",
                inputs,
            ),
        ],
        ..Part::default()
    }
}

#[test]
fn every_flaw_is_caught() {
    for records in under_each_seed("hashing") {
        let all: Vec<&Record> = records.iter().collect();
        for (name, _) in by_series(&all) {
            assert_eq!(differing(&all, name).is_empty(), name == SOUND, "{name}");
        }
        let seeds: Vec<f64> =
            differing(&all, "raw seed, double hashing").into_iter().map(Record::x).collect();
        assert_eq!(seeds, [8.0]);
    }
}
