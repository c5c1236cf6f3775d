//! The report of `fpr`.

use anyhow::Result;
use rayon::prelude::*;

use super::chart::{Axis, Chart, Dot, Kind, Series, Style, Unit};
use super::crossover::{Crossover, Sizes};
use super::{Part, Section, Table, overlay, parameters, rate_charts, rows};
use crate::measure::{Row, Sweep, Verdict};
use crate::text;

pub const KIND: super::Kind = super::Kind { name: "fpr", present };

/// The chart that leads the gallery.
pub const FAMILIES_CHART: &str = "overlay";
const MAIN_FAMILIES: [&str; 6] =
    ["standard", "split-block", "cuckoo", "quotient", "fuse", "ribbon"];

fn present(csv: &[u8]) -> Result<Section> {
    let all = rows::read(csv)?;
    let (swept, single): (Vec<&Row>, Vec<&Row>) = all.iter().partition(|row| row.sweep.is_some());
    let is_few = (2..=overlay::MOST_CURVES).contains(&overlay::curves(&swept).len());
    let mut parts: Vec<Part> =
        rows::grouped(swept, |row| row.sweep).into_iter().map(|it| sweep(&it, is_few)).collect();
    let requests = rows::by_request(single.iter().copied());
    parts.extend(requests.iter().map(|group| request(group, requests.len() == 1)));
    let mut charts = parameters::charts(single.iter().copied());
    if requests.len() > 1 {
        charts.extend(trends(&single));
    }
    parts.splice(..0, (!charts.is_empty()).then(|| Part { charts, ..Part::default() }));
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
        (part.tables, part.findings) =
            (vec![table], [vec![rows::verdicts(&ran) + "."], rows::faults(&ran)].concat());
        part.charts.extend(alone.then(|| rate_charts::side_by_side("rates", &ran)));
    }
    part
}

/// Charts across a list of requests: against memory if the target varies, and else against n.
fn trends(all: &[&Row]) -> Vec<Chart> {
    let ran: Vec<&Row> = all.iter().copied().filter(|row| row.is_filter()).collect();
    let is_few = (2..=overlay::MOST_CURVES).contains(&overlay::curves(&ran).len());
    let by_keys = rows::grouped(ran.iter().copied(), |row| row.n);
    if by_keys.iter().any(|group| rows::by_request(group.iter().copied()).len() > 1) {
        let charts =
            |group: &Vec<&Row>| against_memory(&format!("-{}", group[0].n), group, is_few).0;
        return by_keys.iter().flat_map(charts).collect();
    }
    let note = format!("Each {}.", rows::sizing(&ran).replace("sized", "filter is sized"));
    let chart = Chart::new("keys", rows::verdicts(&ran), note, Vec::new());
    drawn(chart, &ran, is_few, (Axis::log("keys", Unit::Count), |row| Some(row.n as f64)), |_| {
        Vec::new()
    })
}

type Across = (Axis, fn(&Row) -> Option<f64>);

fn overlaid(mut chart: Chart, all: &[&Row], (axis, x): Across, guides: Vec<Series>) -> Chart {
    let mut plot = overlay::plot(&overlay::curves(all), |row| row.curve().into(), axis, x);
    plot.series.extend(guides);
    chart.plots = vec![plot];
    chart.note += " Lines are theory, and markers are probed rates with their 95% intervals.";
    chart
}

/// A plot for each curve, on shared axes. A few curves are first drawn together.
fn drawn(
    chart: Chart,
    all: &[&Row],
    is_few: bool,
    across: Across,
    guides: impl Fn(&[&Row]) -> Vec<Series>,
) -> Vec<Chart> {
    let mut apart = chart.clone();
    apart.plots.extend(overlay::curves(all).iter().map(|curve| {
        let mut plot = rate_charts::plot(curve, across.0.clone(), across.1);
        plot.series.extend(guides(curve));
        plot
    }));
    let mut charts = Vec::from_iter(is_few.then(|| overlaid(chart, all, across, guides(all))));
    charts.iter_mut().for_each(|it| it.name = format!("overlay-{}", it.name));
    charts.push(apart.sharing_x().sharing_y());
    charts
}

fn sampled(rows: &[&Row]) -> String {
    let Some(row) = rows.iter().find(|row| row.is_filter()) else { return String::new() };
    let keys = text::counted(row.capacity.unwrap_or(row.n), &format!("{} key", row.keys));
    format!("Filters for {keys}. {}.", rows::verdicts(rows))
}

/// The charts of rate against memory, and where the curves in one cross.
fn against_memory(suffix: &str, all: &[&Row], is_few: bool) -> (Vec<Chart>, Vec<String>) {
    let bound = |rows: &[&Row]| {
        rate_charts::space_bound(rows.iter().filter_map(|row| row.best_known_fpr()))
    };
    let linear = || -> Across {
        (Axis::linear("bits a key", Unit::Plain).including(0.0), |row| row.bits_per_key)
    };
    let chart = |name: &str, rows: &[&Row]| {
        let note = sampled(rows) + " Steps come from whole-bit fingerprints.";
        Chart::new(
            &format!("{name}{suffix}"),
            rate_charts::nearest_to_bound(rows),
            note,
            Vec::new(),
        )
    };
    let together = |name: &str, rows: &[&Row]| {
        let mut chart = overlaid(chart(name, rows), rows, linear(), vec![bound(rows)]);
        let curves = overlay::curves(rows);
        let mut plot = overlay::with_staircases(chart.plots.remove(0), &curves);
        let sizes = Vec::from_iter(curves.iter().filter_map(|curve| Sizes::of(curve[0])));
        let crossovers: Vec<_> =
            sizes.par_iter().skip(1).filter_map(|it| Crossover::between(&sizes[0], it)).collect();
        let marks = crossovers.iter().map(|it| {
            it.mark().named(format!("smaller than {} from here on", curves[0][0].curve()))
        });
        plot.series.extend(marks);
        let sentences = Vec::from_iter(crossovers.iter().map(|it| it.sentence(rows[0].n)));
        chart.title = sentences.first().cloned().unwrap_or(chart.title);
        chart.plots.push(plot);
        (chart, sentences.into_iter().map(|it| it + ".").collect())
    };
    let mut apart = chart("bits-per-key", all);
    for curve in overlay::curves(all) {
        let mut plot = rate_charts::plot(&curve, linear().0, linear().1);
        plot.series.push(bound(all));
        apart.plots.push(overlay::with_staircases(plot, &[curve]));
    }
    let is_main = |row: &&Row| MAIN_FAMILIES.contains(&row.curve()) || row.is_contender();
    let main = Vec::from_iter(all.iter().copied().filter(is_main));
    let (first, findings) = match overlay::curves(&main).len() {
        _ if is_few => Some(together("overlay-bits-per-key", all)).unzip(),
        2.. => Some(together(FAMILIES_CHART, &main)).unzip(),
        _ => (None, None),
    };
    (first.into_iter().chain([apart.sharing_y()]).collect(), findings.unwrap_or_default())
}

fn against_probes(all: &[&Row], is_few: bool) -> Vec<Chart> {
    let best = |curve: &Vec<&Row>| {
        let rates = curve.iter().filter_map(|row| Some((row.best_known_fpr()?, row.k?)));
        rates.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, probes)| probes)
    };
    let best = Vec::from_iter(overlay::curves(all).iter().filter_map(best));
    let title = match (best.iter().min(), best.iter().max()) {
        (Some(least), Some(most)) if least < most => {
            format!("In these memories, the best k is from {least} to {most}, by variant")
        }
        (only, _) => format!("In this memory, the rate is lowest at k = {}", only.unwrap_or(&0)),
    };
    let chart = Chart::new("k", title, sampled(all), Vec::new());
    drawn(
        chart,
        all,
        is_few,
        (Axis::linear("probes a key, k", Unit::Plain), |row| row.k.map(f64::from)),
        |_| Vec::new(),
    )
}

fn against_load(all: &[&Row], is_few: bool) -> Vec<Chart> {
    let load = |row: &Row| Some(row.n as f64 / row.capacity? as f64);
    let guides = |rows: &[&Row]| {
        let Some(fpr) = rows.iter().find_map(|row| row.target_fpr) else { return Vec::new() };
        let refused = rows
            .iter()
            .filter(|row| row.is_skipped())
            .filter_map(|row| Some(Dot::at(load(row)?, fpr)));
        let crosses =
            Series::new(Kind::Rings, Style::GUIDE.with(super::chart::Marker::Cross), refused);
        let crosses =
            (!crosses.dots.is_empty()).then(|| crosses.named("refused: the filter is full"));
        [Series::level(fpr, "asked for")].into_iter().chain(crosses).collect()
    };
    let curves = overlay::curves(all);
    let is_over = |row: &&Row| row.best_known_fpr() > row.target_fpr.map(|fpr| 1.1 * fpr);
    let (refusing, others): (Vec<_>, Vec<_>) =
        curves.iter().partition(|curve| curve.iter().any(|row| row.is_skipped()));
    let title = format!(
        "Up to twice capacity, the rate is lost in {} of {}, and keys are refused in {}",
        others.iter().filter(|curve| curve.iter().any(is_over)).count(),
        text::counted(curves.len() as u64, "design"),
        refusing.len()
    );
    let chart = Chart::new("load", title, sampled(all), Vec::new());
    let axis =
        Axis::linear("load, as a share of capacity", Unit::Rate).including(0.0).including(2.0);
    drawn(chart, all, is_few, (axis, load), guides)
}

fn sweep(all: &[&Row], is_few: bool) -> Part {
    let (title, (charts, crossovers)) = match all[0].sweep {
        Some(Sweep::K) => ("The rate against k", (against_probes(all, is_few), Vec::new())),
        Some(Sweep::Load) => {
            ("The rate against load, up to twice capacity", (against_load(all, is_few), Vec::new()))
        }
        _ => ("The rate against bits a key", against_memory("", all, is_few)),
    };
    let variants = overlay::curves(all);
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
            ("variant", &|rows| Some(rows[0].curve().into())),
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
        findings: [vec![rows::verdicts(all) + "."], rows::faults(all), crossovers].concat(),
        charts,
        ..Part::default()
    }
}
