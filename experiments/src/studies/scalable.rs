//! Growing without a known limit.

use bloomlab::{Design, Model, StandardDesign};
use bloomlab_core::design::search;

use super::kit::*;

pub const TITLE: &str = "Growth";
pub const QUESTION: &str =
    "Does a scalable filter keep its rate through 10,000-fold growth, and at what price in memory?";
pub const SOURCE: &str =
    "Almeida, Baquero, Preguiça and Hutchison, \"Scalable Bloom Filters\", 2007.";

const TARGET: f64 = 0.01;
const FIXED: &str = "fixed filter";
const MISTAKE: &str = "P0 = P (s = 2, r = 0.85)";

pub fn run(lab: &Lab) -> Result<Vec<Record>> {
    let initial = lab.size(10, 200, 2_000);
    let scalable = |fpr: f64, growth: u32, tightening: f64| {
        format!("scalable:initial={initial},fpr={fpr},growth={growth},tightening={tightening}")
    };
    let mut designs = Vec::new();
    for growth in [2, 4] {
        designs.extend([0.5, 0.85, 0.95].map(|tightening| {
            (format!("s = {growth}, r = {tightening}"), scalable(TARGET, growth, tightening))
        }));
    }
    // Starting the series at P is the same as aiming its sum at P / (1 - r).
    designs.push((MISTAKE.into(), scalable(TARGET / 0.15, 2, 0.85)));
    designs.push((FIXED.into(), StandardDesign::for_fpr(initial, TARGET)?.to_string()));

    let (mut cases, mut theory) = (Vec::new(), Vec::new());
    for (name, design) in &designs {
        let first = lab.fixed(design, initial)?;
        let grid = (0..=96).map(|step| {
            ((initial as f64 * 10f64.powf(f64::from(step) / 24.0)).round() as u64, step % 12 == 0)
        });
        let edges =
            stage_edges(&first, initial, 10_000 * initial).into_iter().map(|keys| (keys, false));
        for (keys, is_measured) in grid.chain(edges) {
            let (figure, plan) = (
                Figure::of("rate", "rate", "growth").at(name, keys as f64 / initial as f64),
                first.clone().with_keys(keys),
            );
            let Row { variant, n, bits, predicted_fpr, .. } = plan.row.clone();
            theory.push(Record {
                figure: Figure { predicted: predicted_fpr, ..figure.clone() },
                row: Row { variant, n, bits, ..Row::default() },
            });
            if is_measured {
                let count = (lab.size(100_000, 3_000_000, 60_000_000) / keys).clamp(1, 1_000);
                cases.push((
                    figure,
                    plan,
                    Trials {
                        count: Some(count),
                        probes: Some(lab.size(20_000, 500_000, 5_000_000) / count),
                        ..lab.trials()
                    },
                ));
            }
        }
    }
    let mut records = [lab.rates_with(Measure::Implied, cases), theory].concat();
    let mut memory = Vec::new();
    for record in records.iter().filter(|record| record.figure.series.starts_with("s = ")) {
        let fixed = StandardDesign::for_fpr(record.row.n, TARGET)?.bits(0) as f64;
        let ratio = record.row.bits.unwrap_or(0) as f64 / fixed;
        let figure = Figure::of("memory", "memory / a filter sized for n", "growth")
            .at(&record.figure.series, record.x());
        memory.push(record.also(if record.row.trials.is_some() {
            figure.measuring(ratio, 0.0)
        } else {
            figure.predicting(ratio)
        }));
    }
    records.extend(memory);
    Ok(records)
}

/// The keys on each side of every opening of a stage, where memory has its troughs and its peaks.
fn stage_edges(plan: &Plan, mut keys: u64, most: u64) -> Vec<u64> {
    let (bits, mut edges) = (|keys| plan.design.as_ref().map(|it| it.bits(keys)), Vec::new());
    while let Some(next) = search::least(keys, most, |more| bits(more) > bits(keys)) {
        edges.extend([next - 1, next]);
        keys = next;
    }
    edges
}

/// A design's memory once it has grown a thousandfold.
fn grown<'a>(memory: &[&'a Record], name: &str) -> Vec<&'a Record> {
    series(memory, name).into_iter().filter(|it| it.x() >= 1_000.0).collect()
}

fn sound<'a>(rates: &[&'a Record]) -> Vec<&'a Record> {
    rates.iter().copied().filter(|record| record.figure.series.starts_with("s = ")).collect()
}

pub fn present(records: &[Record]) -> Part {
    let (rates, memory) = (part(records, "rate"), part(records, "memory"));
    let growth = || Axis::log("keys / first capacity", Unit::Count);
    let with_growth = |all: &[&Record], factor: u32, y: Axis| {
        let mut drawn = vec![Series::key(Kind::Line, Marker::Circle, "predicted")];
        let groups = by_series(all).into_iter().filter_map(|(name, group)| {
            Some((name.strip_prefix(&format!("s = {factor}, "))?, group))
        });
        for ((name, group), style) in
            groups.zip([Style::nth(2), Style::of("scalable"), Style::nth(3)])
        {
            drawn.extend([line(&group, style), markers(&group, style).named(name)]);
        }
        Plot::new(format!("s = {factor}"), growth(), y, drawn)
    };
    let mut wrong = Vec::new();
    for (name, style) in [(FIXED, Style::of("standard")), (MISTAKE, Style::nth(1))] {
        wrong.extend([
            line(&series(&rates, name), style),
            markers(&series(&rates, name), style).named(name),
        ]);
    }
    let mut by_rate = vec![
        with_growth(&rates, 2, rate_axis()),
        with_growth(&rates, 4, rate_axis()),
        Plot::new("Two ways to fail", growth(), rate_axis(), wrong),
    ];
    by_rate.iter_mut().for_each(|plot| plot.series.push(Series::level(TARGET, "asked for")));
    let by_memory = [2, 4].map(|factor| {
        with_growth(
            &memory,
            factor,
            Axis::linear("memory / a fixed filter's", Unit::Plain).including(0.0),
        )
    });

    let range = |name| {
        let grown = grown(&memory, name);
        format!("{:.1} to {:.1}", least(&grown, Record::predicted), most(&grown, Record::predicted))
    };
    let peaks = by_series(&memory)
        .into_iter()
        .map(|(name, _)| (name, most(&grown(&memory, name), Record::predicted)));
    let (lowest, peak) = peaks.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or(("none", 0.0));
    let note =
        "Each stage is s times as large as the last, at r times its rate. The target P is 1%.";
    Part {
        findings: vec![
            format!(
                "Through 10,000-fold growth, the highest rate of any of the six designs is {}, under the 1% asked.",
                text::rate(most(&sound(&rates), Record::measured))
            ),
            format!(
                "A fixed filter for {} reaches {} at ten times its capacity, on average. Starting the series at P0 = P, in place of P(1 - r), reaches {}.",
                text::counted(least(&rates, |it| it.row.n as f64) as u64, "key"),
                text::rate(near(&series(&rates, FIXED), 10.0, Record::measured)),
                text::rate(most(&series(&rates, MISTAKE), Record::measured))
            ),
            format!(
                "From 1,000 to 10,000-fold growth, s = 2 with r = 0.85 takes {} times the memory of a filter sized for the final count. With r = 0.5 that is {}, and with s = 4 it is {}.",
                range("s = 2, r = 0.85"),
                range("s = 2, r = 0.5"),
                range("s = 4, r = 0.85")
            ),
        ],
        charts: vec![
            Chart::new(
                "rate",
                format!(
                    "Asked for 1%, scalable filters reach {} as they grow, and one whose first stage spends the whole rate {}",
                    text::rate(most(&sound(&rates), Record::measured)),
                    text::rate(most(&series(&rates, MISTAKE), Record::measured))
                ),
                note,
                by_rate,
            )
            .sharing_y(),
            Chart::new(
                "memory",
                format!("Memory is a sawtooth. From 1,000 to 10,000-fold growth, {lowest} has the lowest peak of these six, at {peak:.1} times a fixed filter's"),
                note,
                by_memory.into(),
            )
            .sharing_y(),
        ],
        ..Part::default()
    }
}

#[test]
fn the_target_holds_where_the_two_mistakes_miss_it() {
    for records in under_each_seed("scalable") {
        let rates = part(&records, "rate");
        assert!(
            most(&sound(&rates), Record::predicted) < TARGET
                && most(&sound(&rates), Record::measured) < 1.2 * TARGET
        );
        assert!(
            most(&series(&rates, MISTAKE), Record::measured) > 4.0 * TARGET
                && most(&series(&rates, FIXED), Record::measured) > 0.99
        );
        let lab = Lab {
            scale: Scale::Quick,
            seeding: Default::default(),
            entries: &[],
            contenders: &[],
            progress: &(),
        };
        let peak = most(&grown(&part(&records, "memory"), "s = 2, r = 0.85"), Record::predicted);
        let design = lab.fixed("scalable:initial=10,fpr=0.01", 10).unwrap().design.unwrap();
        for keys in (10_000..100_000).step_by(97) {
            let fixed = StandardDesign::for_fpr(keys, TARGET).unwrap().bits(0);
            assert!(design.bits(keys) as f64 / fixed as f64 <= peak, "{keys}");
        }
    }
}
