//! Where the textbook formulas fail, and how far one filter strays from the mean.

use std::f64::consts::LN_2;

use bloomlab::bloom::theory::{exact_fpr, mean_fill_power};

use super::kit::*;

pub const TITLE: &str = "Small filters";
pub const QUESTION: &str =
    "How wrong are the textbook formulas for a small filter, and how much do single filters vary?";
pub const SOURCE: &str = "Bose et al., \"On the false-positive rate of Bloom filters\", 2008; Almeida, \"A case for partitioned Bloom filters\", table 1.";

const PROBES: u32 = 8;

pub fn run(lab: &Lab) -> Result<Vec<Record>> {
    let trials = |keys: u64| Trials {
        count: Some((lab.size(100_000, 2_000_000, 20_000_000) / keys).max(200)),
        probes: Some(20),
        ..lab.trials()
    };
    let mut cases = Vec::new();
    for bits in (5..=14).map(|power| 1u64 << power) {
        let keys = (bits as f64 * LN_2 / f64::from(PROBES)).round() as u64;
        for variant in ["standard", "partitioned"] {
            let plan = lab.fixed(&format!("{variant}:bits={bits},k={PROBES}"), keys)?;
            cases.push((
                Figure::of("formulas", "rate", "bits").at(variant, bits as f64),
                plan,
                trials(keys),
            ));
        }
    }
    for (bits, probes, keys, variant, printed, recomputed) in
        published::<(u64, u32, u64, String, f64, f64)>(include_str!("published/almeida.csv"))?
    {
        let figure = Figure::of("almeida", "rate", "bits")
            .at(&variant, bits as f64)
            .publishing(printed, recomputed);
        cases.push((
            figure,
            lab.fixed(&format!("{variant}:bits={bits},k={probes}"), keys)?,
            trials(keys),
        ));
    }
    let mut records = lab.rates_with(Measure::Implied, cases);
    let spread = |record: &Record| {
        let (bits, keys) = (record.x() as u64, record.row.n);
        let second_moment = mean_fill_power(bits, u128::from(keys * u64::from(PROBES)), 2 * PROBES);
        let predicted = (second_moment / exact_fpr(bits, keys, PROBES).powi(2) - 1.0).sqrt();
        let figure = Figure::of("spread", "standard deviation / mean", "bits")
            .at("standard", record.x())
            .predicting(predicted);
        record.also(figure.measuring(record.row.implied_sd.unwrap_or(0.0) / record.measured(), 0.0))
    };
    let spreads: Vec<Record> =
        series(&part(&records, "formulas"), "standard").into_iter().map(spread).collect();
    records.extend(spreads);
    Ok(records)
}

fn shortfall(formula: Option<f64>, record: &Record) -> f64 {
    1.0 - formula.unwrap_or(f64::NAN) / record.measured()
}

pub fn present(records: &[Record]) -> Part {
    let (formulas, almeida, spread) =
        (part(records, "formulas"), part(records, "almeida"), part(records, "spread"));
    let standard = series(&formulas, "standard");
    let relative =
        |record: &Record, rate: f64| rate / near(&standard, record.x(), Record::predicted);
    let formula = |name: &str, kind, style, rate: fn(&Row) -> Option<f64>| {
        Series::new(
            kind,
            style,
            standard.iter().map(|it| (it.x(), relative(it, rate(&it.row).unwrap_or(f64::NAN)))),
        )
        .named(name)
    };
    let mut drawn = Vec::new();
    for (name, group) in by_series(&formulas) {
        let dot = |it: &&Record| {
            Dot::at(it.x(), relative(it, it.measured())).give_or_take(relative(
                it,
                it.figure.measured_high.unwrap_or(f64::NAN) - it.measured(),
            ))
        };
        let exact = group.iter().map(|it| (it.x(), relative(it, it.predicted())));
        drawn.push(Series::new(Kind::Line, Style::of(name), exact).named(format!("{name}, exact")));
        drawn.push(
            Series::new(Kind::Markers, Style::of(name), group.iter().map(dot))
                .named(format!("{name}, measured")),
        );
    }
    drawn.push(formula(
        "classic, (1 - (1 - 1/m)^(kn))^k",
        Kind::Line,
        Style { print_dashes: 2, ..Style::INK },
        |row| row.textbook_fpr,
    ));
    drawn.push(formula("asymptotic, (1 - e^(-kn/m))^k", Kind::Dashed, Style::GUIDE, |row| {
        row.asymptotic_fpr
    }));
    let size = || Axis::log("bits in the filter, m", Unit::Count);
    let note = format!("Half-full filters with k = {PROBES}; implied rates.");

    let low = |bits, rate: fn(&Row) -> Option<f64>| {
        percent(near(&standard, bits, |it| shortfall(rate(&it.row), it)))
    };
    let varies = |bits| percent(near(&spread, bits, Record::measured));
    let excess = |bits| {
        percent(near(&series(&formulas, "partitioned"), bits, |it| {
            relative(it, it.measured()) - 1.0
        }))
    };
    let leading: [crate::report::Column<Record>; 4] = [
        ("m", &x_cell),
        ("k", &|it| it.row.k.map(|k| k.to_string())),
        ("n", &|it| Some(it.row.n.to_string())),
        ("variant", &series_cell),
    ];
    Part {
        findings: vec![
            format!(
                "At 32 bits the classic formula is {} too low and the asymptotic one {}. At 512 bits the classic one is {} too low. The exact formula is within {} everywhere.",
                low(32.0, |it| it.textbook_fpr),
                low(32.0, |it| it.asymptotic_fpr),
                low(512.0, |it| it.textbook_fpr),
                percent(most(&formulas, Record::gap))
            ),
            format!(
                "Partitioning raises the rate by {} at 32 bits and by {} at 512. Almeida's {} rates are measured to within {}.",
                excess(32.0),
                excess(512.0),
                almeida.len(),
                percent(most(&almeida, |it| (it.measured() / it.published() - 1.0).abs()))
            ),
            format!(
                "A rate is a mean over seeds. One filter's own rate has a standard deviation of {} of that mean at 32 bits, and {} at 16,384.",
                varies(32.0),
                varies(16_384.0)
            ),
        ],
        tables: vec![side_by_side("Standard against partitioned", &almeida, &leading, |rate| {
            format!("{rate:.3e}")
        })],
        charts: vec![
            Chart::new(
                "formulas",
                format!(
                    "With k = {PROBES}, the classic formula is {} too low at 32 bits, and {} at 512",
                    low(32.0, |it| it.textbook_fpr),
                    low(512.0, |it| it.textbook_fpr)
                ),
                &note,
                vec![Plot::new(
                    "",
                    size(),
                    Axis::linear("rate / exact standard rate", Unit::Plain),
                    drawn,
                )],
            ),
            Chart::new(
                "spread",
                format!(
                    "One filter's rate strays from the mean by {} at 32 bits, and by {} at 16,384",
                    varies(32.0),
                    varies(16_384.0)
                ),
                note,
                vec![Plot::new(
                    "",
                    size(),
                    Axis::log("standard deviation / mean", Unit::Rate),
                    curves(&spread),
                )],
            ),
        ],
        ..Part::default()
    }
}

#[test]
fn only_the_exact_formula_fits_a_small_filter() {
    for records in under_each_seed("small-filters") {
        let standard = series(&part(&records, "formulas"), "standard");
        assert!(near(&standard, 32.0, |it| shortfall(it.row.textbook_fpr, it)) > 0.15);
        assert!(
            most(&standard, Record::gap) < 0.02
                && most(&part(&records, "spread"), Record::gap) < 0.15
        );
        assert!(
            most(&part(&records, "almeida"), |it| (it.predicted() / it.figure.recomputed.unwrap()
                - 1.0)
                .abs())
                < 1e-8
        );
    }
}

#[test]
fn the_classic_formula_is_too_low_at_every_size() {
    for bits in (32..16_384).step_by(37) {
        let keys = (bits as f64 * LN_2 / f64::from(PROBES)).round();
        let classic = bloomlab::bloom::theory::classic_fpr(bits, keys, PROBES);
        assert!(classic < exact_fpr(bits, keys as u64, PROBES), "{bits}");
    }
}
