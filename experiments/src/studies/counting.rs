//! How large counters get, and what removal can do to a filter.

use bloomlab::counting::{CountingDesign, CountingFilter};
use bloomlab::{Design, Filter, Insert, Model, Remove};
use statrs::distribution::{Discrete, DiscreteCDF, Poisson};

use super::kit::*;

pub const TITLE: &str = "Counters";
pub const QUESTION: &str = "Are four bits enough for a counter, and what harm can removal do?";
pub const SOURCE: &str = "Fan, Cao, Almeida and Broder, \"Summary Cache\", 2000.";

const PROBES: u32 = 7;
const LOAD: f64 = std::f64::consts::LN_2;

fn design(keys: usize, width: u32) -> Result<CountingDesign> {
    let counters = (keys as f64 * f64::from(PROBES) / LOAD) as u64;
    Ok(format!("counting:counters={counters},k={PROBES},width={width}").parse()?)
}

fn about(design: &CountingDesign, keys: usize, figure: Figure) -> Record {
    Record {
        figure,
        row: Row {
            variant: CountingDesign::NAME.into(),
            design: design.to_string(),
            n: keys as u64,
            ..Row::default()
        },
    }
}

pub fn run(lab: &Lab) -> Result<Vec<Record>> {
    Ok([histogram(lab)?, churn(lab)?, wrong_removals(lab)?].concat())
}

fn histogram(lab: &Lab) -> Result<Vec<Record>> {
    let keys = lab.size(200_000, 10_000_000, 50_000_000);
    let (design, poisson) = (design(keys, 8)?, Poisson::new(LOAD)?);
    let mut counts = [0u64; 256];
    design
        .build(&Vec::from_iter(lab.hashes("histogram").take(keys)))?
        .counters()
        .for_each(|value| counts[value as usize] += 1);
    let total = counts.iter().sum();
    let bars = (0..=10).map(|value| {
        Figure::of("histogram", "share of counters", "value")
            .at("counting", value as f64)
            .predicting(poisson.pmf(value))
            .counting(counts[value as usize], total)
    });
    let overflows = [2, 3, 4].map(|width: u32| {
        let figure = Figure::of("overflow", "share of counters that overflow", "width")
            .at("counting", width.into());
        let figure = figure
            .predicting(poisson.sf((1 << width) - 1))
            .counting(counts[1 << width..].iter().sum(), total);
        figure.publishing((width == 4).then_some(1.37e-15), None)
    });
    Ok(bars.chain(overflows).map(|figure| about(&design, keys, figure)).collect())
}

/// Replaces every key, oldest first, again and again.
fn churn(lab: &Lab) -> Result<Vec<Record>> {
    let (keys, last) = (lab.size(5_000, 50_000, 500_000), lab.size(64u32, 512, 512));
    let mut records = Vec::new();
    for width in [2, 3, 4] {
        let (design, mut fresh) = (design(keys, width)?, lab.hashes("churn"));
        let mut held: Vec<u64> = fresh.by_ref().take(keys).collect();
        let mut filter = design.build(&held)?;
        for turnover in 1..=last {
            for batch in held.chunks_mut(keys / 100) {
                filter.remove_hashes(batch);
                batch.iter_mut().zip(&mut fresh).for_each(|(old, new)| *old = new);
                filter.insert_hashes(batch);
            }
            if turnover.is_power_of_two() {
                let figure = Figure::of("churn", "rate", "turnovers")
                    .at(format!("{width}-bit counters"), turnover.into());
                let mut record = about(
                    &design,
                    keys,
                    figure
                        .predicting(design.predict(keys as u64).fpr)
                        .measuring(filter.implied_fpr(), 0.0),
                );
                record.row.false_negatives = Some(denied(&filter, &held));
                records.push(record);
            }
        }
    }
    Ok(records)
}

fn denied(filter: &CountingFilter, members: &[u64]) -> u64 {
    members.iter().filter(|&&hash| !filter.contains_hash(hash)).count() as u64
}

fn wrong_removals(lab: &Lab) -> Result<Vec<Record>> {
    let keys = lab.size(20_000, 200_000, 2_000_000);
    let (design, members) = (design(keys, 4)?, Vec::from_iter(lab.hashes("members").take(keys)));
    let (mut filter, mut strangers, mut removed) =
        (design.build(&members)?, lab.hashes("strangers"), 0);
    let mut records = Vec::new();
    for share in [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1] {
        while (removed as f64) < share * keys as f64
            && let Some(stranger) = strangers.next()
        {
            removed += usize::from(filter.remove_hash(stranger));
        }
        let figure =
            Figure::of("wrong removals", "share of members denied", "strangers removed / keys")
                .at("counting", share);
        records.push(about(
            &design,
            keys,
            figure
                .predicting(share_denied(share)?)
                .counting(denied(&filter, &members), keys as u64),
        ));
    }
    Ok(records)
}

/// A stranger that passes lowers counters chosen evenly among those above zero. So each counter
/// meets a Poisson number of cuts, with the mean that makes the cuts add up.
fn share_denied(removed_per_key: f64) -> Result<f64> {
    let (counter, mut mean_cuts) = (Poisson::new(LOAD)?, removed_per_key);
    for _ in 0..20 {
        let cuts = Poisson::new(mean_cuts)?;
        mean_cuts *= removed_per_key * LOAD
            / (0..20).map(|level| counter.sf(level) * cuts.sf(level)).sum::<f64>();
    }
    let cuts = Poisson::new(mean_cuts)?;
    let emptied: f64 = (0..20).map(|others| counter.pmf(others) * cuts.sf(others)).sum();
    Ok(1.0 - (1.0 - emptied).powi(PROBES as i32))
}

pub fn present(records: &[Record]) -> Part {
    let [histogram, overflow, churn, wrong] =
        ["histogram", "overflow", "churn", "wrong removals"].map(|name| part(records, name));
    let style = Style::of("counting");
    let plain = |all: &[&Record]| {
        vec![line(all, style).named("predicted"), markers(all, style).named("measured")]
    };
    let mut overflows = plain(&overflow);
    overflows.extend([
        published_rings(&overflow).named("published bound"),
        Series::key(Kind::Markers, Marker::AtMostDown, "none seen: upper bound"),
    ]);
    let share = |label| Axis::log(label, Unit::Rate);
    let sizes = vec![
        Plot::new(
            "Values, against Poisson",
            Axis::linear("counter's value", Unit::Plain),
            share("share of counters"),
            plain(&histogram),
        ),
        Plot::new(
            "Overflow",
            Axis::linear("bits in a counter", Unit::Plain),
            share("share that overflow"),
            overflows,
        ),
    ];
    let mut churned = vec![line(&series(&churn, "4-bit counters"), Style::INK).named("predicted")];
    churned.extend(
        by_series(&churn).iter().zip([Kind::Markers, Kind::Rings, Kind::Markers]).enumerate().map(
            |(index, ((name, group), kind))| Series {
                kind,
                ..markers(group, if index == 2 { style } else { Style::nth(index) }).named(*name)
            },
        ),
    );
    let removal = vec![
        Plot::new(
            "Removing members",
            Axis::log("turnovers of all the keys", Unit::Plain),
            rate_axis(),
            churned,
        ),
        Plot::new(
            "Removing strangers",
            share("strangers removed / keys"),
            share("members denied"),
            vec![line(&wrong, Style::INK), markers(&wrong, style)],
        ),
    ];
    let after = |name| text::rate(near(&series(&churn, name), 1e9, Record::measured));
    let overflowing = |width, value: fn(&Record) -> f64| text::rate(near(&overflow, width, value));
    let note = format!("Half-full counting filters with k = {PROBES}.");
    Part {
        findings: vec![
            format!(
                "Counters follow a Poisson law with mean ln 2. Two bits overflow in {} of counters. For three the law gives {}. For four it gives {}, which is too rare to see, and under the published bound of {}.",
                overflowing(2.0, Record::measured),
                overflowing(3.0, Record::predicted),
                overflowing(4.0, Record::predicted),
                overflowing(4.0, Record::published)
            ),
            format!(
                "A full counter sticks, which costs accuracy and never a key: {} members were denied. After {} turnovers the rate, at first {}, is {} with 2-bit counters, {} with 3 bits and {} with 4.",
                churn.iter().filter_map(|it| it.row.false_negatives).sum::<u64>(),
                most(&churn, Record::x),
                text::rate(near(&churn, 1.0, Record::predicted)),
                after("2-bit counters"),
                after("3-bit counters"),
                after("4-bit counters")
            ),
            format!(
                "Removing a stranger that tests present cannot be detected, and with k = {PROBES} in a half-full filter denies about {} members each time.",
                text::significant(near(&wrong, 0.01, |it| it.measured() / it.x()), 2)
            ),
        ],
        tables: vec![side_by_side(
            "The share of counters that overflow (the published figure is a bound)",
            &overflow,
            &[("bits", &x_cell)],
            text::rate,
        )],
        charts: vec![
            Chart::new(
                "values",
                format!(
                    "In a half-full filter, {} of 2-bit counters overflow, and by Poisson's law {} of 4-bit ones",
                    overflowing(2.0, Record::measured),
                    overflowing(4.0, Record::predicted)
                ),
                &note,
                sizes,
            ),
            Chart::new(
                "removal",
                format!(
                    "After {} turnovers the rate is {} with 4-bit counters, and {} with 2-bit ones",
                    most(&churn, Record::x),
                    after("4-bit counters"),
                    after("2-bit counters")
                ),
                note,
                removal,
            ),
        ],
        ..Part::default()
    }
}

#[test]
fn four_bits_last_and_wrong_removals_deny_members() {
    for records in under_each_seed("counting") {
        assert!(most(&part(&records, "histogram")[..5], Record::gap) < 0.05);
        let churn = part(&records, "churn");
        assert!(churn.iter().all(|record| record.row.false_negatives == Some(0)));
        assert!(
            most(&series(&churn, "4-bit counters"), Record::gap) < 0.06
                && most(&series(&churn, "2-bit counters"), Record::measured) > 0.5
        );
        assert!(most(&part(&records, "wrong removals")[3..], Record::gap) < 0.1);
    }
}
