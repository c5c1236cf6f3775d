//! The table of rates by bits a key and k that most sizing advice descends from.

use std::f64::consts::LN_2;

use super::kit::*;

pub const TITLE: &str = "The classic table";
pub const QUESTION: &str =
    "Do real filters have the rates in the classic table by bits a key and k?";
pub const SOURCE: &str = "Fan, Cao, Almeida and Broder, \"Summary Cache\", 2000.";

pub fn run(lab: &Lab) -> Result<Vec<Record>> {
    let keys = lab.size(2_000, 20_000, 200_000);
    let trials = Trials { count: lab.size(Some(10), None, None), ..lab.trials() };
    let mut cases = Vec::new();
    for (bits_per_key, probes, printed, recomputed) in
        published::<(u64, u32, f64, f64)>(include_str!("published/classic-table.csv"))?
    {
        let figure = Figure::of("table", "rate", "k")
            .at(bits_per_key, probes.into())
            .publishing(printed, recomputed);
        cases.push((
            figure,
            lab.fixed(&format!("standard:bits={},k={probes}", bits_per_key * keys), keys)?,
            trials,
        ));
    }
    Ok(lab.rates_with(Measure::Implied, cases))
}

/// Whether the printed cell is further from its own formula than rounding to three digits explains.
fn is_slip(record: &Record) -> bool {
    record.figure.recomputed.is_some_and(|exact| (record.published() / exact - 1.0).abs() > 0.006)
}

pub fn present(records: &[Record]) -> Part {
    let cells = part(records, "table");
    let rows = by_series(&cells);
    let size = |name: &str| name.parse().unwrap_or(f64::NAN);
    let note =
        format!("Standard filters of {} keys; implied rates.", text::count(records[0].row.n));
    let style = Style::of("standard");

    let mut curves = keys();
    for (name, row) in rows.iter().filter(|(name, _)| size(name) % 4.0 == 0.0) {
        let mut measured = markers(row, style);
        if let Some(last) = measured.dots.last_mut() {
            last.label = format!("{name} bits");
        }
        curves.extend([line(row, style), published_rings(row), measured]);
    }
    let curves = Plot::new(
        "",
        Axis::linear("probes a key, k", Unit::Plain).including(0.0).including(29.0),
        rate_axis(),
        curves,
    );

    let ratio = |record: &&Record| {
        let label = if is_slip(record) {
            format!("{} bits, k = {}", record.figure.series, record.x())
        } else {
            String::new()
        };
        Dot::at(record.published(), record.measured() / record.published()).labelled(label)
    };
    let ratios = vec![
        Series::level(1.0, ""),
        Series::new(Kind::Markers, style, cells.iter().map(ratio)).named("measured"),
    ];
    let best =
        rows.iter().map(|(name, row)| (size(name), where_least(row, Record::measured, Record::x)));
    let best = vec![
        Series::new(Kind::Line, Style::INK, [(0.0, 0.0), (32.0, 32.0 * LN_2)])
            .named("k = (m/n) ln 2"),
        Series::new(Kind::Markers, style, best),
    ];
    let checks = vec![
        Plot::new(
            "Every cell",
            Axis::log("published rate", Unit::Rate),
            Axis::linear("measured / published", Unit::Plain),
            ratios,
        ),
        Plot::new(
            "The best k in each row",
            Axis::linear("bits a key", Unit::Plain).including(0.0),
            Axis::linear("k", Unit::Plain).including(0.0),
            best,
        ),
    ];

    let (slips, sound): (Vec<&Record>, Vec<&Record>) =
        cells.iter().partition(|record| is_slip(record));
    let slip = |it: &&Record| {
        format!(
            "{} bits with k = {} is given as {} and measures {}",
            it.figure.series,
            it.x(),
            text::rate(it.published()),
            text::rate(it.measured())
        )
    };
    let unprobed =
        cells.iter().filter(|record| record.row.verdict == Some(Verdict::Unprobed)).count();
    let worst = percent(most(&sound, |it| (it.measured() / it.published() - 1.0).abs()));
    Part {
        findings: vec![
            format!(
                "Of {} cells, the {} that keep to the table's own formula measure within {worst} of the published rate. {unprobed} are too small to probe, and rest on the implied rate.",
                cells.len(),
                sound.len()
            ),
            format!(
                "{} contradict the table's own formula, and look like typing slips: {}.",
                slips.len(),
                slips.iter().map(slip).collect::<Vec<_>>().join("; ")
            ),
        ],
        tables: vec![side_by_side(
            "The rate by bits a key and k",
            &cells,
            &[("bits a key", &series_cell), ("k", &x_cell)],
            text::rate,
        )],
        charts: vec![
            Chart::new(
                "rates",
                format!(
                    "Real filters are within {worst} of the classic table, but for its {} slips",
                    slips.len()
                ),
                format!("{note} Every fourth row is drawn."),
                vec![curves],
            ),
            Chart::new(
                "cells",
                format!(
                    "All but {} of {} cells keep to the formula, and the best k is near 0.69 times the bits a key",
                    slips.len(),
                    cells.len()
                ),
                note,
                checks,
            ),
        ],
        ..Part::default()
    }
}

#[test]
fn all_cells_but_the_slips_are_reproduced() {
    for records in under_each_seed("classic-table") {
        assert_eq!(
            (records.len(), records.iter().filter(|record| is_slip(record)).count()),
            (411, 3)
        );
        for record in &records {
            let recomputed = record.figure.recomputed.unwrap();
            assert!(
                (record.row.asymptotic_fpr.unwrap() / recomputed - 1.0).abs() < 1e-8
                    && record.gap() < 0.06,
                "{record:?}"
            );
        }
    }
}
