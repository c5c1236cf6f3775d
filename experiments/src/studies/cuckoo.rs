//! How full a cuckoo table gets, and when it beats a Bloom filter.

use anyhow::Context;
use bloomlab::cuckoo::theory::{WINDOWED_LOADS, loads};
use bloomlab::{Model, StandardDesign};
use rayon::prelude::*;

use super::kit::*;
use crate::report::crossover::{Crossover, Sizes};

pub const TITLE: &str = "Cuckoo filters";
pub const QUESTION: &str =
    "How full can a cuckoo filter get, and at what rates is it smaller than a Bloom filter?";
pub const SOURCE: &str = "Fan, Andersen, Kaminsky and Mitzenmacher, \"Cuckoo Filter: Practically Better Than Bloom\", 2014; Schmitz, Zentgraf and Rahmann, arXiv 2505.05847, 2025.";

/// The layouts whose sizes are set against the standard filter's.
const LAYOUTS: [&str; 3] = ["cuckoo", "cuckoo-semisorted", "cuckoo-windowed"];

pub fn run(lab: &Lab) -> Result<Vec<Record>> {
    Ok([loads_reached(lab)?, space_table(lab)?, crossover(lab)?].concat())
}

/// How many keys a design takes before the first that finds no slot. That one is refused, or if it
/// tests present, is counted beside the table.
fn capacity(lab: &Lab, design: &str, trial: u32) -> Result<u64> {
    let mut filter = lab.fixed(design, 1)?.design.context("the design is refused")?.build(&[])?;
    let filter = filter.as_insert().context("it takes no inserts")?;
    for (taken, hash) in (0..).zip(lab.hashes(format!("{design} {trial}"))) {
        if filter.insert_hash(hash).is_err() || filter.slots_in_use() == Some(taken) {
            return Ok(taken);
        }
    }
    unreachable!("the hashes never end")
}

fn loads_reached(lab: &Lab) -> Result<Vec<Record>> {
    let (slots, widths) = (lab.size(1 << 13, 1 << 20, 1 << 25), [4, 5, 6, 7, 8, 10, 12, 16]);
    let mut records = Vec::new();
    let buckets = |size: u32, printed| {
        (
            format!("{size} slots a bucket"),
            format!("cuckoo:buckets={},slots={size}", slots / size),
            printed,
            loads(size).1,
        )
    };
    let windows =
        ("windows of 2".into(), format!("cuckoo-windowed:slots={slots}"), None, WINDOWED_LOADS.1);
    let layouts = [buckets(2, Some(0.84)), buckets(4, Some(0.95)), buckets(8, Some(0.98)), windows];
    lab.progress.begin((layouts.len() * widths.len()) as u64);
    for (name, table, printed, threshold) in layouts {
        for width in widths {
            let design = format!("{table},fingerprint={width}");
            let load = |trial| Ok(capacity(lab, &design, trial)? as f64 / f64::from(slots));
            let reached = (0..4).into_par_iter().map(load).collect::<Result<Vec<f64>>>()?;
            let figure = Figure::of("load", "load at the first refusal", "fingerprint bits")
                .at(&name, width.into());
            let figure = figure
                .publishing(printed.filter(|_| width == 16), None)
                .predicting(threshold)
                .averaging(reached);
            records.push(Record {
                figure,
                row: Row { variant: table.split(':').take(1).collect(), design, ..Row::default() },
            });
            lab.progress.advance(1);
        }
    }
    Ok(records)
}

/// The paper's table 3: the cuckoo filters filled up, and the others at the paper's loads.
fn space_table(lab: &Lab) -> Result<Vec<Record>> {
    let buckets: u64 = lab.size(1 << 12, 1 << 20, 1 << 25);
    let bits = 48 * buckets;
    let mut cases = Vec::new();
    let mut sizes = Vec::new();
    for (design, filled, printed_bits, printed_fpr) in [
        (format!("cuckoo:buckets={buckets},slots=4,fingerprint=12"), true, 12.60, 0.0019),
        (format!("cuckoo-semisorted:buckets={buckets},fingerprint=13"), true, 12.58, 0.0009),
        (format!("quotient:slots={},remainder=9", 4 * buckets), false, 13.33, 0.0018),
        (format!("standard:bits={bits},k=9"), false, 13.0, 0.0019),
        (format!("blocked:bits={bits},k=9"), false, 13.0, 0.0043),
    ] {
        // Another set of keys may be refused a little earlier than the one that found the limit.
        let keys = if filled {
            capacity(lab, &design, 0)? * 99 / 100
        } else {
            (bits as f64 / printed_bits) as u64
        };
        let plan = lab.fixed(&design, keys)?;
        let figure = Figure::of("table rate", "rate", "bits")
            .at(&plan.row.variant, bits as f64)
            .publishing(printed_fpr, None);
        cases.push((
            figure,
            plan,
            Trials {
                count: Some(1),
                probes: Some(lab.size(200_000, 5_000_000, 5_000_000)),
                ..lab.trials()
            },
        ));
        sizes.push(printed_bits);
    }
    let rates = lab.rates_with(Measure::Probed, cases);
    let size = |(record, printed): (&Record, f64)| {
        let figure = Figure::of("table size", "bits a key", "bits")
            .at(&record.figure.series, record.x())
            .publishing(printed, None);
        record.also(figure.measuring(record.row.bits_per_key.unwrap_or(f64::NAN), 0.0))
    };
    Ok([rates.iter().zip(sizes).map(size).collect(), rates].concat())
}

/// Each fingerprint width at its sized load, against a standard filter of the same rate.
fn crossover(lab: &Lab) -> Result<Vec<Record>> {
    let keys = lab.size(20_000, 1_000_000, 10_000_000);
    let mut cases = Vec::new();
    for layout in LAYOUTS {
        for width in 6..=20 {
            let plan =
                lab.sized(&format!("{layout}:fingerprint={width}"), keys, Target::Fpr(0.5))?;
            // The shortest fingerprints are given so low a load that they are off the chart.
            if plan.row.bits_per_key > Some(1.5 * f64::from(width + 2)) {
                continue;
            }
            cases.push((
                Figure::of("crossover", "memory / a standard filter's", "rate").at(layout, 0.0),
                plan,
                Trials { count: Some(2), ..lab.trials() },
            ));
        }
    }
    let relative = |mut record: Record| {
        let bits = record.row.bits.unwrap_or(0) as f64;
        let against = |fpr: f64| {
            Result::<f64>::Ok(bits / StandardDesign::for_fpr(keys, fpr)?.scatter().slots() as f64)
        };
        let (predicted, measured) = (against(record.predicted())?, against(record.measured())?);
        record.figure = Figure { x: record.predicted(), ..record.figure }
            .predicting(predicted)
            .measuring(measured, 0.0);
        record.row.target_fpr = None;
        Ok(record)
    };
    lab.rates_with(Measure::Implied, cases).into_iter().map(relative).collect()
}

/// A layout's memory over a standard filter's, at each rate that can be asked.
fn relative_staircase(layout: &[&Record]) -> Option<Series> {
    let (sizes, standard) = (sizes_of(layout)?, Sizes::new("standard", layout[0].row.n)?);
    let steps = sizes.staircase(layout.iter().map(|it| it.x())).into_iter();
    let dots = steps.filter_map(|(bits, fpr)| Some((fpr, bits / standard.at(fpr)?.0)));
    Some(Series::new(Kind::Line, Style::of(&layout[0].row.variant), dots))
}

fn sizes_of(layout: &[&Record]) -> Option<Sizes> {
    Sizes::new(&layout[0].row.variant, layout[0].row.n)
}

fn crossing(layout: &[&Record]) -> Option<Crossover> {
    Crossover::between(&Sizes::new("standard", layout[0].row.n)?, &sizes_of(layout)?)
}

pub fn present(records: &[Record]) -> Part {
    let [load, rates, sizes, crossover] =
        ["load", "table rate", "table size", "crossover"].map(|name| part(records, name));
    let mut reached = curves(&load);
    reached[0].name = "threshold".into();
    reached.push(Series::key(Kind::Dashed, Marker::Circle, "published, for long fingerprints"));
    for (index, (_, group)) in by_series(&load).iter().enumerate() {
        reached.push(Series {
            style: Style::nth(index),
            ..Series::level(most(group, Record::published), "")
        });
    }
    let reached = Plot::new(
        "",
        Axis::linear("bits in a fingerprint", Unit::Plain),
        Axis::linear("load at the first refusal", Unit::Rate).including(1.0),
        reached,
    );
    let mut relative =
        vec![Series::key(Kind::Line, Marker::Circle, "predicted, for the rate asked")];
    for (name, layout) in by_series(&crossover) {
        relative.extend(relative_staircase(&layout));
        relative.push(markers(&layout, Style::of(name)).named(name));
    }
    relative.push(Series::level(1.0, "standard Bloom filter"));
    let bound = [least(&crossover, Record::x), most(&crossover, Record::x)]
        .map(|fpr| (fpr, std::f64::consts::LN_2));
    relative.push(Series::new(Kind::Dashed, Style::INK, bound).named("bound, log2(1/f)"));
    let relative = Plot::new(
        "",
        rate_axis(),
        Axis::linear("memory / a standard filter's", Unit::Plain),
        relative,
    );

    let widest = |value: fn(&Record) -> f64| {
        text::list(&Vec::from_iter(
            by_series(&load).iter().take(3).map(|(_, group)| text::rate(near(group, 16.0, value))),
        ))
    };
    let crossings = Vec::from_iter(by_series(&crossover).iter().filter_map(|it| crossing(&it.1)));
    let keys = most(&crossover, |it| it.row.n as f64) as u64;
    let smaller = Vec::from_iter(
        crossings.iter().map(|it| format!("{} is smaller {}", it.smaller, it.rates())),
    );
    let of =
        |all: &[&Record], name, value: fn(&Record) -> f64| near(&series(all, name), 0.0, value);
    let longest: Vec<&Record> = load.iter().copied().filter(|it| it.x() == 16.0).collect();
    Part {
        findings: vec![
            format!(
                "Buckets of 2, 4 and 8 fill to {}, against a published {}. The paper gives up after a random walk; a breadth-first search gets near the true thresholds of {}.",
                widest(Record::measured),
                widest(Record::published),
                widest(Record::predicted)
            ),
            format!(
                "Filled as in the paper's space table, a cuckoo filter takes {:.2} bits a key at {}, against a published {:.2} at {}.",
                of(&sizes, "cuckoo", Record::measured),
                text::rate(of(&rates, "cuckoo", Record::measured)),
                of(&sizes, "cuckoo", Record::published),
                text::round_rate(of(&rates, "cuckoo", Record::published))
            ),
            format!(
                "The table parts from us on the blocked Bloom filter: it gives {}, where independent probes give {}.",
                text::round_rate(of(&rates, "blocked", Record::published)),
                text::rate(of(&rates, "blocked", Record::measured))
            ),
            format!(
                "Windows of two slots fill to {}. Against a standard filter of {}: {}. The paper's 3% is for its semi-sorted form. Sizing lowers the load for short fingerprints, so that no key is refused.",
                text::rate(near(&series(&load, "windows of 2"), 16.0, Record::measured)),
                text::counted(keys, "key"),
                smaller.join("; ")
            ),
        ],
        tables: vec![
            side_by_side(
                "The load reached with 16-bit fingerprints",
                &longest,
                &[("buckets", &series_cell)],
                text::rate,
            ),
            side_by_side(
                "The space table: bits a key",
                &sizes,
                &[("variant", &series_cell)],
                two_places,
            ),
            side_by_side(
                "The space table: rates",
                &rates,
                &[("variant", &series_cell)],
                text::rate,
            ),
        ],
        charts: vec![
            Chart::new(
                "load",
                format!(
                    "With 16-bit fingerprints, buckets of 2, 4 and 8 slots fill to {}",
                    widest(Record::measured)
                ),
                "Tables filled with distinct keys until one is refused.",
                vec![reached],
            ),
            Chart::new(
                "crossover",
                crossings.first().map(|it| it.sentence(keys)).unwrap_or_default(),
                "One marker for each width of fingerprint, at the load that sizing chooses.",
                vec![relative],
            ),
        ],
        ..Part::default()
    }
}

#[test]
fn the_published_loads_are_reached_and_cuckoo_is_smaller_only_at_low_rates() {
    for records in under_each_seed("cuckoo") {
        let load = part(&records, "load");
        assert!(
            load.iter()
                .filter(|it| it.figure.published.is_some())
                .all(|it| it.measured() > it.published())
        );
        let found = crossing(&series(&part(&records, "crossover"), "cuckoo")).unwrap();
        assert!(
            found.always < 0.0016 && (0.003..0.008).contains(&found.sometimes),
            "{}",
            found.rates()
        );
    }
}
