//! The answer of `pick --levels`.

use anyhow::{Context, Result};
use bloomlab_advisor::LevelRow;

use super::chart::{Axis, Chart, Kind as Drawn, Plot, Series, Style, Unit};
use super::{Kind, Part, Section, Table, rows};
use crate::text;

pub const KIND: Kind = Kind { name: "tree", present };

/// A number of reads, which may be tiny.
pub fn reads(count: f64) -> String {
    if count == 0.0 || count >= 1e-4 { text::significant(count, 3) } else { format!("{count:.2e}") }
}

fn wasted(plan: &[&LevelRow]) -> f64 {
    plan.iter().map(|it| it.wasted_reads).sum()
}

fn bits(plan: &[&LevelRow]) -> f64 {
    plan.iter().map(|it| it.bits as f64).sum()
}

fn bits_per_key(row: &LevelRow) -> Option<f64> {
    (row.n > 0).then(|| row.bits as f64 / row.n as f64)
}

fn summary(plan: &[&LevelRow]) -> String {
    format!("{} reads a lookup, in {}", reads(wasted(plan)), text::bytes(bits(plan) / 8.0))
}

/// What the uniform plan loses, in whichever of the two it loses more.
fn loss(best: &[&LevelRow], uniform: &[&LevelRow]) -> String {
    match (wasted(uniform) / wasted(best), bits(uniform) / bits(best)) {
        (reads, memory) if reads.is_finite() && reads > memory => text::change(reads, "waste"),
        (_, memory) if memory.is_finite() => text::change(memory, "memory"),
        _ => "no difference".into(),
    }
}

fn present(csv: &[u8]) -> Result<Section> {
    let all: Vec<LevelRow> = rows::from_csv(csv)?;
    let [best, uniform] =
        ["best", "uniform"].map(|plan| Vec::from_iter(all.iter().filter(|it| it.plan == plan)));
    let first = *best.first().context("it has no rows")?;
    let table = Table::of(
        best.iter().copied(),
        &[
            ("level", &|it| {
                Some(it.engine_level.map_or(it.level.to_string(), |level| format!("L{level}")))
            }),
            ("keys", &|it| Some(text::count(it.n))),
            ("filter", &|it| Some(it.design.clone())),
            ("bits/key", &|it| rows::bits(bits_per_key(it))),
            ("rate", &|it| (it.n > 0).then(|| text::rate(it.predicted_fpr))),
            ("wasted reads", &|it| Some(reads(it.wasted_reads))),
        ],
    );
    let mut findings = vec![format!("These filters waste {}.", summary(&best))];
    findings.extend(uniform.iter().max_by_key(|it| it.n).map(|largest| {
        let (summary, loss) = (summary(&uniform), loss(&best, &uniform));
        format!(
            "One setting for every level wastes {summary}: {loss}. Its largest level has {}.",
            largest.design
        )
    }));
    findings.push(format!(
        "Ideal filters, of log2(1/f) bits a key, would waste {} in the same memory as these.",
        reads(first.ideal_wasted_reads)
    ));
    let lookups = match first.hit_rate {
        0.0 => "every lookup is for an absent key".into(),
        share => {
            format!("{} of lookups find their key", text::round_rate((1e3 * share).round() / 1e3))
        }
    };
    let keys = text::counted(best.iter().map(|it| it.n).sum(), "key");
    let title = format!("{keys} in {}, where {lookups}", text::counted(best.len() as u64, "level"));
    let charts = vec![chart(&best, &uniform, &title)];
    let answer = Part { title, tables: vec![table], findings, charts, ..Part::default() };
    let paste = (!first.code.is_empty()).then(|| Part {
        notes: vec![first.notes.clone()],
        findings: vec!["Use this:".into()],
        code: first.code.clone(),
        ..Part::default()
    });
    Ok(Section {
        title: "The filters of a tree".into(),
        question: "How should the levels of an LSM tree share their memory?".into(),
        parts: [answer].into_iter().chain(paste).collect(),
        ..Section::default()
    })
}

fn chart(best: &[&LevelRow], uniform: &[&LevelRow], note: &str) -> Chart {
    let plot = |y: Axis, figure: fn(&LevelRow) -> Option<f64>| {
        let mut drawn = Vec::new();
        for (index, (name, plan)) in [("best", best), ("uniform", uniform)].into_iter().enumerate()
        {
            let dots = || plan.iter().filter_map(|it| Some((it.level as f64, figure(it)?)));
            drawn.push(Series::new(Drawn::Line, Style::nth(index), dots()));
            drawn.push(Series::new(Drawn::Markers, Style::nth(index), dots()).named(name));
        }
        Plot::new("", Axis::linear("level, from the top", Unit::Count), y, drawn)
    };
    let plots = vec![
        plot(Axis::linear("bits a key", Unit::Plain).including(0.0), bits_per_key),
        plot(Axis::log("wasted reads a lookup", Unit::Rate), |it| {
            Some(it.wasted_reads).filter(|&it| it > 0.0)
        }),
    ];
    Chart::new(
        "levels",
        format!("The best filters waste {}", summary(best)),
        format!("{note}. By the models."),
        plots,
    )
}
