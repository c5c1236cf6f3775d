//! The answer of `pick`.

use anyhow::{Context, Result};

use super::chart::{Axis, Chart, Dot, Kind, Marker, Plot, Series, Style, Unit};
use super::{Part, Section, Table, rate_charts, rows};
use crate::pick::{Aim, Ranked, Standing};
use crate::text;

pub const KIND: super::Kind = super::Kind { name: "pick", present };

fn present(csv: &[u8]) -> Result<Section> {
    let standings: Vec<Standing> = rows::from_csv(csv)?;
    let all: Vec<Ranked> = rows::read(csv)?
        .into_iter()
        .zip(standings)
        .map(|(row, standing)| Ranked { row, standing })
        .collect();
    let ranked: Vec<&Ranked> = all.iter().filter(|it| it.standing.rank.is_some()).collect();
    let winner = *ranked.first().context("no row has a rank")?;
    let finalists: Vec<&Ranked> =
        ranked.iter().copied().filter(|it| it.standing.timed_keys.is_some()).collect();

    let answer = Part {
        title: request(winner),
        findings: verdict(winner, &ranked),
        charts: vec![chart(&ranked)],
        ..Part::default()
    };
    let others =
        Part { tables: vec![table(&finalists)], notes: losers(&all, winner), ..Part::default() };
    let code = [("Build it with", &winner.standing.command), ("Or in Rust", &winner.standing.rust)];
    let usage = code.into_iter().filter(|(_, code)| !code.is_empty()).map(|(title, code)| Part {
        title: title.into(),
        code: code.clone(),
        ..Part::default()
    });
    Ok(Section {
        title: "The pick".into(),
        question: "Which variant, with which parameters, best meets these needs on this machine?"
            .into(),
        parts: [answer, others].into_iter().chain(usage).collect(),
        glossary: rows::RATE_TERMS.to_vec(),
        ..Section::default()
    })
}

fn memory(bits: Option<u64>) -> Option<String> {
    bits.map(|bits| text::bytes(bits as f64 / 8.0))
}

fn request(winner: &Ranked) -> String {
    let Ranked { row, standing } = winner;
    let hits = format!("{} hits", text::round_rate(standing.hit_rate).replace("0e0", "0"));
    let aim = match standing.goal {
        Aim::Space => "The least memory".into(),
        Aim::Wire => "The fewest bytes on the wire".into(),
        Aim::Rate => "The lowest rate".into(),
        Aim::Speed => format!("The fastest lookups, at {hits},"),
        Aim::Cost => format!(
            "The cheapest lookups, at {hits} and {} ns a false positive,",
            text::plain(standing.miss_cost_ns)
        ),
    };
    let limits = [
        row.target_fpr.map(|fpr| format!(" at a rate of {}", text::round_rate(fpr))),
        memory(standing.max_bits).map(|most| format!(" within {most}")),
        (!standing.needs.is_empty())
            .then(|| format!(", with {}", text::list(&Vec::from_iter(standing.needs.split(' '))))),
    ];
    format!(
        "{aim} for {}{}",
        text::counted(row.n, "key"),
        String::from_iter(limits.into_iter().flatten())
    )
}

/// A row's score in the goal's own unit.
fn score(ranked: &Ranked) -> String {
    let score = ranked.standing.score.unwrap_or(f64::NAN);
    match ranked.standing.goal {
        Aim::Space | Aim::Wire => text::bytes(score / 8.0),
        Aim::Rate => text::rate(score),
        Aim::Speed | Aim::Cost => format!("{} ns", text::significant(score, 2)),
    }
}

fn verdict(winner: &Ranked, ranked: &[&Ranked]) -> Vec<String> {
    let Ranked { row, standing } = winner;
    let (time, rate) = (
        |it: Option<f64>| text::significant(it.unwrap_or(f64::NAN), 2),
        |it: Option<f64>| text::rate(it.unwrap_or(f64::NAN)),
    );
    let needs = |ability| standing.needs.split(' ').any(|need| need == ability);
    let mut lines = vec![
        format!("Pick {} ({}): {}", row.variant, standing.summary, row.design),
        format!(
            "It takes {} ({:.2} bits a key){}, has a rate of {} ({} implied by built filters{}), and answers a batch in {} ns a hit and {} ns a miss, before hashing.",
            memory(row.bits).unwrap_or_default(),
            row.bits_per_key.unwrap_or(f64::NAN),
            if standing.goal == Aim::Wire {
                format!(" in memory and {} on the wire", score(winner))
            } else {
                String::new()
            },
            rate(row.predicted_fpr),
            rate(row.implied_fpr),
            if needs("remove") { " after a full turnover of the keys" } else { "" },
            time(row.hit_ns),
            time(row.miss_ns)
        ),
    ];
    let tied: Vec<&str> =
        ranked.iter().filter(|it| it.standing.tied).map(|it| it.row.variant.as_str()).collect();
    lines.extend((!tied.is_empty()).then(|| format!("It is a tie with {}.", text::list(&tied))));
    if standing.needs.is_empty() {
        let inserting = match ranked.iter().find(|it| it.row.abilities.contains("insert")) {
            Some(best) if best.standing.rank == Some(1) => {
                "The pick takes inserts all the same.".into()
            }
            Some(best) => format!(
                "The best variant that takes inserts is {}, at {}.",
                best.row.variant,
                score(best)
            ),
            None => "No variant that takes inserts fits.".into(),
        };
        lines.push(format!("With no --needs, the set is taken as static. {inserting}"));
    } else if needs("grow") {
        let bound =
            row.design.parse::<bloomlab::Spec>().and_then(|spec| spec.rate("fpr")).ok().flatten();
        lines.push(format!("Past that many keys it takes more memory, and its rate rises towards {} but stays under it.", rate(bound)));
    } else if needs("insert") || needs("merge") {
        lines.push(match row.n.saturating_sub(standing.keys_today) {
            0 => "There is no room past that many keys; --capacity leaves some.".into(),
            room => format!(
                "There is room for {} more than today's {}.",
                text::count(room),
                text::counted(standing.keys_today, "key")
            ),
        });
    }
    if needs("remove") {
        lines.push("Remove only keys that were inserted: removing a stranger that tests present cannot be detected.".into());
    }
    if needs("count") && row.keys != "file" {
        lines.push(
            "The size assumes that every count is 1; give --keys, with repeats, to measure it."
                .into(),
        );
    }
    let scaled = standing.timed_keys.filter(|&keys| keys < row.n);
    lines.extend(scaled.map(|keys| {
        format!(
            "It was timed on a smaller table, of {}, which is still out of cache.",
            text::counted(keys, "key")
        )
    }));
    lines
}

fn table(finalists: &[&Ranked]) -> Table {
    let time = |time: Option<f64>| time.map(|time| text::significant(time, 2));
    let timed = |it: &Ranked| matches!(it.standing.goal, Aim::Speed | Aim::Cost);
    Table::of(
        finalists.iter().copied(),
        &[
            ("", &|it| {
                Some(if it.standing.tied { "tie".into() } else { it.standing.rank?.to_string() })
            }),
            ("design", &|it| Some(it.row.design.clone())),
            ("memory", &|it| memory(it.row.bits)),
            ("wire", &|it| (it.standing.goal == Aim::Wire).then(|| score(it))),
            ("rate", &|it| it.row.predicted_fpr.map(text::rate)),
            ("hit ns", &|it| time(it.row.hit_ns)),
            ("miss ns", &|it| time(it.row.miss_ns)),
            ("lookup", &|it| timed(it).then(|| score(it))),
        ],
    )
}

/// Why each variant that was not a finalist lost.
fn losers(all: &[Ranked], winner: &Ranked) -> Vec<String> {
    let beaten = all.iter().filter(|it| {
        it.standing.rank.is_some() && it.standing.timed_keys.is_none() && !it.standing.tied
    });
    let beaten: Vec<String> =
        beaten.map(|it| format!("{} {}", it.row.variant, score(it))).collect();
    let fault = match winner.standing.goal {
        Aim::Space => "Larger",
        Aim::Wire => "Larger on the wire",
        Aim::Rate => "Less accurate",
        Aim::Speed | Aim::Cost => "Behind the finalists in a short trial on a small table",
    };
    let mut lines =
        Vec::from_iter((!beaten.is_empty()).then(|| format!("{fault}: {}.", beaten.join(", "))));
    for group in rows::grouped(all.iter().filter(|it| it.row.is_skipped()), |it| {
        it.row.skipped_reason.clone()
    }) {
        let variants: Vec<&str> = group.iter().map(|it| it.row.variant.as_str()).collect();
        lines.push(format!("{}: {}.", variants.join(", "), group[0].row.skipped_reason));
    }
    lines
}

/// Memory against what the goal trades it for, with the pick ringed.
fn chart(ranked: &[&Ranked]) -> Chart {
    let winner = ranked[0];
    let (axis, value, note): (_, fn(&Ranked) -> Option<f64>, _) = match winner.standing.goal {
        Aim::Wire => (
            Axis::log("bits a key on the wire", Unit::Plain),
            |it| it.row.wire_bits_per_key,
            "Every variant that meets the needs",
        ),
        Aim::Rate => (
            rate_charts::rate_axis(),
            |it| it.row.predicted_fpr,
            "Every variant that meets the needs",
        ),
        Aim::Space => {
            (Axis::log("ns a miss, in a batch", Unit::Plain), |it| it.row.miss_ns, "The finalists")
        }
        Aim::Speed | Aim::Cost => (
            Axis::log("ns a lookup", Unit::Plain),
            |it| it.standing.timed_keys.and(it.standing.score),
            "The finalists",
        ),
    };
    let dot = |it: &Ranked| Some(Dot::at(it.row.bits_per_key?, value(it)?));
    let mut series = Vec::from_iter(
        winner
            .row
            .predicted_fpr
            .map(|fpr| Series::upright(-fpr.log2(), "bound at the pick's rate, log2(1/f)")),
    );
    series.extend(ranked.iter().map(|it| {
        Series::new(
            Kind::Markers,
            Style::of(&it.row.variant),
            dot(it).map(|dot| dot.labelled(&it.row.variant)),
        )
    }));
    series.push(
        Series::new(Kind::Rings, Style::INK.with(Marker::Circle), dot(winner)).named("the pick"),
    );
    let plot = Plot::new("", Axis::log("bits a key in memory", Unit::Plain), axis, series);
    Chart::new(
        "trade-off",
        format!("The pick is {}, at {}", winner.row.variant, score(winner)),
        format!("{}. {note}; lower and further left is better.", request(winner)),
        vec![plot],
    )
}
