//! Every variant against the bound, and against each other.

use super::kit::*;
use crate::measure::Choice;
use crate::report::crossover::Sizes;
use crate::report::frontier;
use bloomlab::Ability;
use bloomlab_advisor::{Aim, Candidate, Needs, Repeats, shortlist};

pub const TITLE: &str = "The frontier";
pub const QUESTION: &str = "How near does each variant come to log2(1/f) bits a key, and what speed does it give up for that?";
pub const SOURCE: &str = "Carter, Floyd, Gill, Markowsky and Wegman, \"Exact and approximate membership testers\", 1978.";

const WINNING_RATES: [f64; 4] = [0.1, 0.01, 1e-3, 1e-6];
const RACES: [&str; 2] = ["few keys", "many keys"];
const CACHE: &str = "cache";

/// Enough keys that no filter of them fits the cache at 1%, within what a run can afford.
fn keys_past(cache_bytes: u64) -> u64 {
    ((8.0 * cache_bytes as f64 / 100f64.log2()) as u64).next_multiple_of(5_000_000).min(100_000_000)
}

pub fn run(lab: &Lab) -> Result<Vec<Record>> {
    let keys = lab.size(10_000, 1_000_000, 10_000_000);
    let trials = Trials {
        count: Some(2),
        probes: Some(lab.size(5_000, 1_000_000, 10_000_000)),
        ..lab.trials()
    };
    let mut cases = Vec::new();
    for entry in lab.entries {
        for fpr in [0.1, 0.01, 1e-3, 1e-4, 1e-5, 1e-6] {
            cases.push((
                Figure::of("space", "rate", "bits a key").at(entry.name(), 0.0),
                Plan::new(&Choice::from(entry), keys, Target::Fpr(fpr)),
                trials,
            ));
        }
    }
    let mut records = lab.rates_with(Measure::Implied, cases);
    let cache = crate::machine::cache_bytes();
    let many = cache.map_or(50_000_000, keys_past);
    let sizes = [lab.size(10_000, 100_000, 100_000), lab.size(20_000, many, 2 * many)];
    for (name, keys) in RACES.into_iter().zip(sizes) {
        let rows = lab.race(&Vec::from_iter(lab.entries), keys)?;
        records.extend(rows.into_iter().map(|row| Record {
            figure: Figure::of(name, "ns a miss", "bits a key").at(&row.variant, 0.0),
            row,
        }));
    }
    records.iter_mut().for_each(|record| record.figure.x = record.row.bits_per_key.unwrap_or(0.0));
    records.extend(cache.map(|bytes| Figure::of(CACHE, "", "bytes").at("", bytes as f64).into()));
    records.extend(winners(lab, keys));
    Ok(records)
}

/// The smallest default design for some common needs, by the models that the rest of the study checks.
fn winners(lab: &Lab, keys: u64) -> Vec<Record> {
    let mut records = Vec::new();
    for (name, abilities, aim) in [
        ("A static set", &[][..], Aim::Space),
        ("A static set, on the wire", &[], Aim::Wire),
        ("Inserts", &[Ability::Insert], Aim::Space),
        ("Inserts and union", &[Ability::Merge], Aim::Space),
        ("Removal", &[Ability::Remove], Aim::Space),
        ("Removal and union", &[Ability::Remove, Ability::Merge], Aim::Space),
        ("Growth, before any", &[Ability::Grow], Aim::Space),
        ("The latest keys", &[Ability::Expire], Aim::Space),
        ("Counts of a stream, all 1", &[Ability::Count, Ability::Insert], Aim::Space),
    ] {
        for fpr in WINNING_RATES {
            let needs = Needs {
                abilities: abilities.iter().copied().collect(),
                aim,
                ..Needs::smallest(keys, fpr)
            };
            let leaders = lab
                .entries
                .iter()
                .flat_map(|entry| shortlist(&entry.into(), &needs, &Repeats::default()));
            let size = |it: &Candidate| if aim == Aim::Wire { it.wire_bits } else { it.bits };
            let best = leaders.flatten().filter(|it| it.setting.spec.is_bare()).min_by_key(size);
            records.extend(best.map(|best| {
                Record {
                    figure: Figure::of("winners", "bits a key", "rate")
                        .at(name, fpr)
                        .predicting(size(&best) as f64 / keys as f64),
                    row: Row {
                        target_fpr: Some(fpr),
                        ..Plan::of_design(&best.setting.entry, best.design, keys).row
                    },
                }
            }));
        }
    }
    records
}

fn winners_table(records: &[Record]) -> Table {
    let cell = |index: usize| {
        move |(_, group): &(&str, Vec<&Record>)| {
            group.get(index).map(|it| format!("{} {:.1}", it.row.variant, it.predicted()))
        }
    };
    let (needs, rates) =
        (by_series(&part(records, "winners")), WINNING_RATES.map(text::round_rate));
    let columns: [crate::report::Column<_>; 5] = [
        ("need", &|it: &(&str, _)| Some(it.0.into())),
        (&rates[0], &cell(0)),
        (&rates[1], &cell(1)),
        (&rates[2], &cell(2)),
        (&rates[3], &cell(3)),
    ];
    Table::of(&needs, &columns)
        .captioned("The smallest variant for each need and rate, with its bits a key")
}

/// The variants whose misses are clearly faster than those of every smaller one, smallest first.
fn unbeaten<'a>(race: &[&'a Record]) -> Vec<&'a Record> {
    let mut sorted: Vec<&Record> =
        race.iter().copied().filter(|it| it.row.miss_ns.is_some()).collect();
    let place = |it: &Record| (it.x(), it.row.miss_ns);
    sorted.sort_by(|a, b| place(a).partial_cmp(&place(b)).unwrap_or(std::cmp::Ordering::Equal));
    let mut fastest = f64::INFINITY;
    sorted.retain(|it| {
        it.row
            .miss_ns
            .filter(|&time| time < 0.9 * fastest)
            .inspect(|&time| fastest = time)
            .is_some()
    });
    sorted
}

/// The keys of a race, and where its filters lay.
fn setting(records: &[Record], name: &str) -> String {
    let (race, cache) = (part(records, name), most(&part(records, CACHE), Record::x));
    let bytes = |it: &Record| it.row.bits.map_or(f64::NAN, |bits| bits as f64 / 8.0);
    let keys = format!("{} keys", text::short_count(most(&race, |it| it.row.n as f64)));
    match (most(&race, bytes) <= cache, least(&race, bytes) > cache) {
        (true, _) => format!("{keys}, all within the {} cache", text::bytes(cache)),
        (_, true) => format!("{keys}, all too large for the {} cache", text::bytes(cache)),
        _ => keys,
    }
}

pub fn present(records: &[Record]) -> Part {
    let space: Vec<&Record> =
        part(records, "space").into_iter().filter(|it| !it.row.is_skipped()).collect();
    let against_bound = |(name, group): (&str, Vec<&Record>)| {
        let dots = |rate: fn(&Record) -> f64| group.iter().map(move |&it| (rate(it), it.x()));
        let mut drawn = keys();
        drawn.extend([
            Series::new(Kind::Dashed, Style::GUIDE, [0.1f64, 1e-6].map(|fpr| (fpr, -fpr.log2())))
                .named("bound, log2(1/f)"),
            Series::new(
                Kind::Line,
                Style { print_dashes: 0, ..Style::of(name) },
                match Sizes::of(&group[0].row) {
                    Some(sizes) => Vec::from_iter(
                        sizes
                            .staircase([0.1, 1e-6].into_iter())
                            .into_iter()
                            .map(|(bits, fpr)| (fpr, bits)),
                    ),
                    None => dots(Record::predicted).collect(),
                },
            ),
            Series::new(Kind::Markers, Style::of(name), dots(Record::measured)),
        ]);
        Plot::new(
            name,
            rate_axis(),
            Axis::linear("bits a key", Unit::Plain).including(0.0).including(50.0),
            drawn,
        )
    };
    let race = |name: &str| {
        let all = part(records, name);
        let dot = |it: &&Record| {
            let dot = Dot::timed(it.x(), it.row.miss_ns?, it.row.miss_spread_ns?)
                .labelled(&it.row.variant);
            Some(frontier::Entrant {
                style: Style::of(&it.row.variant),
                dot,
                stands_out: false,
                is_ranked: true,
            })
        };
        let drawn = [Series::upright(100f64.log2(), "bound, log2(1/f)")]
            .into_iter()
            .chain(frontier::series(all.iter().filter_map(dot).collect()));

        Plot::new(
            setting(records, name),
            Axis::log("bits a key", Unit::Plain),
            Axis::log("ns a miss, in a batch", Unit::Plain),
            drawn.collect(),
        )
    };
    let smallest = |fpr: f64| {
        let best =
            space.iter().filter(|it| it.row.target_fpr == Some(fpr)).min_by_key(|it| it.row.bits);
        best.map_or(String::new(), |it| {
            format!(
                "{}, at {:.2} bits a key, {} over the bound",
                it.row.variant,
                it.x(),
                percent(it.row.overhead.unwrap_or(f64::NAN))
            )
        })
    };
    let front = |name| {
        text::list(&Vec::from_iter(
            unbeaten(&part(records, name)).iter().map(|it| it.row.variant.as_str()),
        ))
    };
    let leader = |figure: fn(&Record) -> Option<f64>| {
        let ran = part(records, RACES[1]).into_iter().filter(|it| !it.row.is_skipped());
        let scored = ran.filter_map(|it| Some((figure(it)?, it.row.variant.as_str())));
        scored.min_by(|a, b| a.0.total_cmp(&b.0)).map_or("none", |it| it.1)
    };
    let variants = by_series(&space);
    let at = |fpr: f64| {
        move |(_, group): &(&str, Vec<&Record>)| {
            group.iter().find(|it| it.row.target_fpr == Some(fpr)).map(|it| two_places(it.x()))
        }
    };
    let miss = |name| {
        move |(variant, _): &(&str, Vec<&Record>)| {
            series(&part(records, name), variant)
                .first()?
                .row
                .miss_ns
                .map(|time| text::significant(time, 2))
        }
    };
    let table = Table::of(
        &variants,
        &[
            ("variant", &|it| Some(it.0.into())),
            ("10%", &at(0.1)),
            ("1%", &at(0.01)),
            ("0.1%", &at(1e-3)),
            ("0.01%", &at(1e-4)),
            ("1e-6", &at(1e-6)),
            ("ns, few keys", &miss(RACES[0])),
            ("ns, many", &miss(RACES[1])),
        ],
    );
    Part {
        findings: vec![
            format!("At 1% the smallest is {}. At 1e-6 it is {}.", smallest(0.01), smallest(1e-6)),
            format!(
                "From the smallest up, each of these buys clearly faster misses with more memory. With {}: {}. With {}: {}.",
                setting(records, RACES[0]),
                front(RACES[0]),
                setting(records, RACES[1]),
                front(RACES[1])
            ),
        ],
        tables: vec![
            table.captioned("Bits a key at each rate, and the time for a batch miss at 1%"),
            winners_table(records),
        ],
        charts: vec![
            Chart::new(
                "space",
                format!("At 1% the smallest is {}", smallest(0.01)),
                format!(
                    "{} keys; implied rates. Panels reach 50 bits a key, or more where they must.",
                    text::count(records[0].row.n)
                ),
                variants.iter().cloned().map(against_bound).collect(),
            ),
            Chart::new(
                "speed",
                format!(
                    "With many keys, {} is smallest, and {} is fastest at misses",
                    leader(|it| Some(it.x())),
                    leader(|it| it.row.miss_ns)
                ),
                "A rate of 1%, one thread, ready hashes. Lower and further left is better.",
                RACES.map(race).into(),
            )
            .sharing_y()
            .stacked(),
        ],
        ..Part::default()
    }
}

#[test]
fn no_variant_beats_the_bound() {
    for records in under_each_seed("frontier") {
        let space = part(&records, "space");
        assert_eq!(by_series(&space).len(), bloomlab::catalog::entries().len());
        assert!(least(&space, |it| it.x() + it.predicted().log2()) > 0.0);
    }
}

#[test]
fn many_keys_outgrow_the_cache_and_the_title_says_so_only_then() {
    for cache in (1..80).map(|mebibytes| mebibytes << 20) {
        assert!(keys_past(cache) as f64 * 100f64.log2() > 8.0 * cache as f64);
    }
    let title = |bits: [u64; 2]| {
        let raced = bits.map(|bits| Record {
            figure: Figure::of(RACES[1], "", ""),
            row: Row { n: 9, bits: Some(bits), ..Row::default() },
        });
        setting(&[&raced[..], &[Figure::of(CACHE, "", "").at("", 100.0).into()]].concat(), RACES[1])
    };
    assert!(title([801, 900]).contains("too large") && title([700, 800]).contains("within"));
    assert_eq!(title([700, 900]), "9 keys");
}
