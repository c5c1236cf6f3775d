//! The report of `fpr`.

use anyhow::Result;

use super::chart::{Axis, Chart, Dot, Kind, Plot, Series, Style, Unit};
use super::{Part, Section, Table, rate_charts, rows};
use crate::measure::{Row, Sweep, Verdict};
use crate::text;

pub const KIND: super::Kind = super::Kind { name: "fpr", present };

fn present(csv: &[u8]) -> Result<Section> {
    let all = rows::read(csv)?;
    let (swept, single): (Vec<&Row>, Vec<&Row>) = all.iter().partition(|row| row.sweep.is_some());
    let mut parts: Vec<Part> =
        rows::grouped(swept, |row| row.sweep).into_iter().map(|it| sweep(&it)).collect();
    let requests = rows::by_request(single.iter().copied());
    parts.extend(requests.iter().map(|group| request(group, requests.len() == 1)));
    if requests.len() > 1 {
        parts.insert(0, Part { charts: trends(&single), ..Part::default() });
    }
    let mut glossary = rows::RATE_TERMS.to_vec();
    glossary.push(("textbook", "The value of (1 - (1 - 1/m)^(kn))^k for a standard filter, to check a hand calculation. It is below the exact rate, by much if the filter is small."));
    Ok(Section {
        title: "False-positive rates against theory".into(),
        question: "Does each filter have the rate that its formula predicts? Each point is many independently seeded filters.".into(),
        parts,
        glossary,
        ..Section::default()
    })
}

fn request(group: &[&Row], alone: bool) -> Part {
    let ran: Vec<&Row> = group.iter().copied().filter(|row| row.is_filter()).collect();
    let table = Table::of(
        ran.iter().copied(),
        &[
            ("variant", &|row| Some(rows::label(row, group))),
            ("bits/key", &|row| rows::bits(row.bits_per_key)),
            ("textbook", &|row| row.textbook_fpr.map(text::rate)),
            ("predicted", &|row| row.predicted_fpr.map(text::rate)),
            ("implied", &|row| row.implied_fpr.map(text::rate)),
            ("probed", &rows::probed),
            ("hits", &|row| row.false_positives.map(text::count)),
            ("probes", &|row| row.probes.map(text::count)),
            ("verdict", &rows::verdict),
        ],
    );
    let mut part =
        Part { title: rows::request(group), notes: rows::skipped_notes(group), ..Part::default() };
    if !ran.is_empty() {
        (part.tables, part.findings) = (vec![table], vec![rows::verdicts(&ran) + "."]);
        part.charts.extend(alone.then(|| rate_charts::side_by_side("rates", &ran)));
    }
    part
}

/// Charts across a list of requests: against memory if the target varies, and else against n.
fn trends(all: &[&Row]) -> Vec<Chart> {
    let ran: Vec<&Row> = all.iter().copied().filter(|row| row.is_filter()).collect();
    let by_keys = rows::grouped(ran.iter().copied(), |row| row.n);
    if by_keys.iter().any(|group| rows::by_request(group.iter().copied()).len() > 1) {
        return by_keys
            .iter()
            .map(|group| against_memory(&format!("bits-per-key-{}", group[0].n), group))
            .collect();
    }
    let plots = by_variant(&ran, |rows| {
        rate_charts::plot(rows, Axis::log("keys", Unit::Count), |row| Some(row.n as f64))
    });
    vec![
        Chart::new(
            "keys",
            rows::verdicts(&ran),
            format!("Each {}.", rows::sizing(&ran).replace("sized", "filter is sized")),
            plots,
        )
        .sharing_y(),
    ]
}

fn by_variant(all: &[&Row], plot: impl Fn(&[&Row]) -> Plot) -> Vec<Plot> {
    rows::grouped(all.iter().copied(), |row| row.variant.clone())
        .iter()
        .map(|rows| plot(rows))
        .collect()
}

fn sampled(rows: &[&Row]) -> String {
    let Some(row) = rows.iter().find(|row| row.is_filter()) else { return String::new() };
    let keys = text::counted(row.capacity.unwrap_or(row.n), &format!("{} key", row.keys));
    format!("Filters for {keys}. {}.", rows::verdicts(rows))
}

fn against_memory(name: &str, all: &[&Row]) -> Chart {
    let bound = rate_charts::space_bound(all.iter().filter_map(|row| row.best_known_fpr()));
    let plots = by_variant(all, |rows| {
        let mut plot = rate_charts::plot(
            rows,
            Axis::linear("bits a key", Unit::Plain).including(0.0),
            |row| row.bits_per_key,
        );
        plot.series.push(bound.clone());
        plot
    });
    Chart::new(
        name,
        "More memory buys a lower rate, and no variant reaches the bound",
        sampled(all),
        plots,
    )
    .sharing_y()
}

fn against_probes(all: &[&Row]) -> Chart {
    let plots = by_variant(all, |rows| {
        rate_charts::plot(rows, Axis::linear("probes a key, k", Unit::Plain), |row| {
            row.k.map(f64::from)
        })
    });
    Chart::new(
        "k",
        "In a fixed memory, the rate is lowest at one number of probes",
        sampled(all),
        plots,
    )
}

fn against_load(all: &[&Row]) -> Chart {
    let load = |row: &Row| Some(row.n as f64 / row.capacity? as f64);
    let plots = by_variant(all, |rows| {
        let mut plot = rate_charts::plot(
            rows,
            Axis::linear("load, as a share of capacity", Unit::Rate).including(0.0).including(2.0),
            load,
        );
        if let Some(fpr) = rows[0].target_fpr {
            plot.series.push(Series::level(fpr, "asked for"));
            let refused = rows.iter().filter(|row| row.is_skipped()).filter_map(|row| load(row));
            let crosses = refused.map(|load| Dot::at(load, fpr));
            plot.series.extend(
                Some(
                    Series::new(
                        Kind::Rings,
                        Style::GUIDE.with(super::chart::Marker::Cross),
                        crosses,
                    )
                    .named("refused: the filter is full"),
                )
                .filter(|it| !it.dots.is_empty()),
            );
        }
        plot
    });
    Chart::new(
        "load",
        "Past capacity, a filter must lose its rate, refuse keys or grow",
        sampled(all),
        plots,
    )
    .sharing_y()
}

fn sweep(all: &[&Row]) -> Part {
    let (title, chart) = match all[0].sweep {
        Some(Sweep::K) => ("The rate against k", against_probes(all)),
        Some(Sweep::Load) => ("The rate against load, up to twice capacity", against_load(all)),
        _ => ("The rate against bits a key", against_memory("bits-per-key", all)),
    };
    let variants = rows::grouped(all.iter().copied(), |row| row.variant.clone());
    let with = |verdict| {
        move |rows: &Vec<&Row>| {
            Some(rows.iter().filter(|row| row.verdict == Some(verdict)).count().to_string())
        }
    };
    let predicted = |rows: &Vec<&Row>, pick: fn(f64, f64) -> f64| {
        rows.iter().filter_map(|row| row.best_known_fpr()).reduce(pick).map(text::rate)
    };
    let widest_gap = |rows: &Vec<&Row>| {
        let gaps = rows.iter().filter_map(|row| Some(row.implied_fpr? / row.predicted_fpr? - 1.0));
        gaps.max_by(|a, b| a.abs().total_cmp(&b.abs())).map(|gap| format!("{:+.1}%", 100.0 * gap))
    };
    let table = Table::of(
        &variants,
        &[
            ("variant", &|rows| Some(rows[0].variant.clone())),
            ("points", &|rows| Some(rows.iter().filter(|row| row.is_filter()).count().to_string())),
            ("lowest rate", &|rows| predicted(rows, f64::min)),
            ("highest", &|rows| predicted(rows, f64::max)),
            ("widest gap, implied to predicted", &widest_gap),
            ("unprobed", &with(Verdict::Unprobed)),
            ("differs", &with(Verdict::Differs)),
        ],
    );
    let first_skipped: Vec<&Row> = variants
        .iter()
        .filter_map(|rows| rows.iter().copied().find(|row| row.is_skipped()))
        .collect();
    let note = |row: &&Row| {
        format!(
            "Skipped {} from {}: {}.",
            row.variant,
            text::counted(row.n, "key"),
            row.skipped_reason
        )
    };
    Part {
        title: title.into(),
        tables: vec![table],
        notes: first_skipped.iter().map(note).collect(),
        findings: vec![rows::verdicts(all) + "."],
        charts: vec![chart],
        ..Part::default()
    }
}
