//! Why the formula holds, in three steps.

use bloomlab::bloom::theory::asymptotic_fpr;

use super::kit::*;

pub const TITLE: &str = "Why the formula holds";
pub const QUESTION: &str =
    "Where does (1 - e^(-kn/m))^k come from, and why is a filter best at half full?";
pub const SOURCE: &str =
    "Bloom, \"Space/Time Trade-offs in Hash Coding with Allowable Errors\", 1970.";

const BITS: u64 = 100_000;

pub fn run(lab: &Lab) -> Result<Vec<Record>> {
    let standard = |keys, probes: u32| lab.fixed(&format!("standard:bits={BITS},k={probes}"), keys);
    let [zeros, rate] = [("zeros", "share of bits that are 0", "kn/m"), ("rate", "rate", "fill")]
        .map(|it| Figure::of(it.0, it.1, it.2));
    let mut cases = Vec::new();
    for probes in [2, 4, 8] {
        for load in [0.2, 0.35, 0.5, 0.7, 1.0, 1.4, 2.0, 2.5, 3.0] {
            cases.push((
                rate.at(format!("k = {probes}"), load),
                standard((load * BITS as f64) as u64 / u64::from(probes), probes)?,
            ));
        }
    }
    for (bits_per_key, most_probes) in [(5, 10), (10, 20), (15, 30)] {
        for probes in 1..=most_probes {
            let figure =
                Figure::of("best k", "rate", "fill").at(format!("{bits_per_key} bits a key"), 0.0);
            cases.push((figure, standard(BITS / bits_per_key, probes)?));
        }
    }
    let mut records = lab.rates(Measure::Probed, cases);
    let mut more = Vec::new();
    for record in &mut records {
        let (load, fill, probes) =
            (record.x(), record.row.fill.unwrap_or(0.0), record.row.k.unwrap_or(1));
        if record.figure.part == "rate" {
            more.push(
                record.also(
                    zeros
                        .at(&record.figure.series, load)
                        .predicting((-load).exp())
                        .measuring(1.0 - fill, 0.0),
                ),
            );
            record.figure.predicted = Some(fill.powi(probes as i32));
        } else {
            record.figure.predicted =
                Some(asymptotic_fpr(BITS as f64 / record.row.n as f64, probes));
        }
        record.figure.x = fill;
    }
    records.extend(more);
    records.extend(
        (0..=60)
            .map(|step| f64::from(step) / 20.0)
            .map(|load| zeros.at("", load).predicting((-load).exp()).into()),
    );
    Ok(records)
}

/// The fill at each size's lowest implied rate.
fn best_fills(records: &[Record]) -> Vec<f64> {
    let best = |(_, group): (_, Vec<&Record>)| {
        where_least(&group, |it| it.row.implied_fpr.unwrap_or(f64::NAN), Record::x)
    };
    by_series(&part(records, "best k")).into_iter().map(best).collect()
}

pub fn present(records: &[Record]) -> Part {
    let (zeros, rate, best) =
        (part(records, "zeros"), part(records, "rate"), part(records, "best k"));
    let note = format!(
        "Standard filters of m = {} bits, with n keys and k probes a key.",
        text::count(BITS)
    );
    let fill =
        || Axis::linear("share of bits that are 1", Unit::Rate).including(0.0).including(1.0);

    let mut first = vec![line(&series(&zeros, ""), Style::INK).named("e^(-kn/m)")];
    let probed = by_series(&zeros).into_iter().filter(|(name, _)| !name.is_empty()).enumerate();
    first.extend(probed.map(|(index, (name, group))| Series {
        kind: if index == 0 { Kind::Markers } else { Kind::Rings },
        ..markers(&group, Style::nth(index)).named(name)
    }));
    let first = Plot::new(
        "",
        Axis::linear("probes for each bit, kn/m", Unit::Plain).including(0.0),
        Axis::linear("share of bits that are 0", Unit::Rate).including(0.0),
        first,
    );
    let mut second = curves(&rate);
    second[0].name = "fill^k".into();
    let mut third = curves(&best);
    third.push(Series::upright(0.5, "half full"));

    let fills: Vec<String> = best_fills(records).into_iter().map(percent).collect();
    let many_hits: Vec<&Record> =
        rate.iter().copied().filter(|it| it.row.false_positives >= Some(1_000)).collect();
    Part {
        findings: vec![
            format!(
                "The share of zero bits is within {} of e^(-kn/m), whatever k is.",
                percent(most(&zeros, Record::gap))
            ),
            format!(
                "Wherever 1,000 probes or more passed, the probed rate is within {} of fill^k.",
                percent(most(&many_hits, Record::gap))
            ),
            format!(
                "At 5, 10 and 15 bits a key, the best k leaves the filter {} full. More probes ask more of a stranger, but set more bits; the two balance at one half, where k = (m/n) ln 2.",
                text::list(&fills)
            ),
        ],
        charts: vec![
            Chart::new(
                "zeros",
                format!(
                    "Step 1: each probe misses a given bit, so a share e^(-kn/m) of the bits stay 0, here to within {}",
                    percent(most(&zeros, Record::gap))
                ),
                &note,
                vec![first],
            ),
            Chart::new(
                "rate",
                format!(
                    "Step 2: a stranger passes if all k of its bits are 1, so the rate is fill^k, to within {} wherever 1,000 passed",
                    percent(most(&many_hits, Record::gap))
                ),
                &note,
                vec![Plot::new("", fill(), rate_axis(), second)],
            ),
            Chart::new(
                "best-k",
                format!(
                    "Step 3: in a fixed memory, the best k leaves the filter about half full, here {}",
                    text::list(&fills)
                ),
                format!("{note} Along each curve k rises from 1."),
                vec![Plot::new("", fill(), rate_axis(), third)],
            ),
        ],
        ..Part::default()
    }
}

#[test]
fn zeros_decay_exponentially_and_half_full_is_best() {
    for records in under_each_seed("derivation") {
        assert!(most(&part(&records, "zeros"), Record::gap) < 0.01);
        assert!(
            best_fills(&records).len() == 3
                && best_fills(&records).iter().all(|fill| (fill - 0.5).abs() < 0.06)
        );
    }
}

#[test]
fn the_best_k_is_about_half_full_between_the_sizes_drawn() {
    for bits_per_key in (30..400).map(|tenths| f64::from(tenths) / 10.0) {
        let rate = |probes: &u32| asymptotic_fpr(bits_per_key, *probes);
        let best = f64::from((1..64).min_by(|a, b| rate(a).total_cmp(&rate(b))).unwrap());
        assert!(((-best / bits_per_key).exp() - 0.5).abs() < 0.07, "{bits_per_key}");
        assert!((best - std::f64::consts::LN_2 * bits_per_key).abs() < 0.6, "{bits_per_key}");
    }
}
