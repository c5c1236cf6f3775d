//! The answer of `pick`.

use anyhow::{Context, Result};
use bloomlab_advisor::Aim;

use super::chart::{Axis, Chart, Dot, Kind, Marker, Plot, Series, Style, Unit};
use super::{Part, Section, Table, frontier, rate_charts, rows};
use crate::pick::{Ranked, Role, Standing};
use crate::text;

pub const KIND: super::Kind = super::Kind { name: "pick", present };

/// The designs in the table: those with a role, and then the best of the next variants.
const SHOWN: usize = 5;

fn present(csv: &[u8]) -> Result<Section> {
    let standings: Vec<Standing> = rows::from_csv(csv)?;
    let all =
        rows::read(csv)?.into_iter().zip(standings).map(|(row, standing)| Ranked { row, standing });
    let all = Vec::from_iter(all);
    let ranked = Vec::from_iter(all.iter().filter(|it| it.standing.rank.is_some()));
    let winner = *ranked.first().context("no row has a rank")?;
    let mut shown =
        Vec::from_iter(ranked.iter().copied().filter(|it| !it.standing.roles.is_empty()));
    let variants = rows::grouped(ranked.iter().copied(), |it| it.row.variant.clone());
    let mut others = Vec::from_iter(variants.iter().map(|designs| designs[0]));
    others.retain(|other| shown.iter().all(|it| it.row.variant != other.row.variant));
    shown.extend(others.drain(..others.len().min(SHOWN.saturating_sub(shown.len()))));

    let findings = [description(winner), trades(winner, &ranked), limits(winner)].concat();
    let (charts, code) = (vec![chart(&ranked)], winner.standing.command.clone());
    let answer = Part { title: request(winner), findings, charts, code, ..Part::default() };
    let notes = [losers(&others, &all), vec![provenance(winner)]].concat();
    let others = Part {
        title: "The other designs".into(),
        tables: vec![table(&shown)],
        notes,
        is_detail: true,
        ..Part::default()
    };
    let (title, code) = ("The pick in Rust".into(), winner.standing.rust.clone());
    let rust = (!code.is_empty()).then(|| Part { title, code, is_detail: true, ..Part::default() });
    Ok(Section {
        title: "The pick".into(),
        question: "Which variant, with which parameters, best meets these needs?".into(),
        parts: [answer].into_iter().chain(training(winner)).chain([others]).chain(rust).collect(),
        glossary: rows::RATE_TERMS.to_vec(),
        ..Section::default()
    })
}

/// What knowing the log's misses would gain.
fn training(winner: &Ranked) -> Option<Part> {
    let Ranked { row, standing } = winner;
    let (plain, trained) = (row.cost?, standing.trained_cost?);
    let gain = match plain / trained {
        ratio if trained > 0.0 && ratio >= 1.1 => {
            format!("That is a gain of {} times", text::significant(ratio, 2))
        }
        _ if trained == 0.0 && plain > 0.0 => "The first half holds every later miss".into(),
        _ => "That is no gain".into(),
    };
    let mut findings = vec![format!(
        "Told the log's first half, ribbon-exact would wrongly pass {} of the later lookups, in {}. The pick would pass {}, in {}. {gain}.",
        text::rate(trained),
        memory(standing.trained_bits)?,
        text::rate(plain),
        memory(row.bits)?,
    )];
    let mut code = standing.trained_command.clone();
    if !standing.needs.is_empty() {
        findings.push("It is static, so it lacks the abilities that you need.".into());
        code.clear();
    }
    Some(Part { title: "Knowing the log's misses".into(), findings, code, ..Part::default() })
}

fn nanoseconds(time: Option<f64>) -> Option<String> {
    time.map(|time| text::significant(time, 2))
}

fn memory(bits: Option<u64>) -> Option<String> {
    bits.map(|bits| text::bytes(bits as f64 / 8.0))
}

fn request(winner: &Ranked) -> String {
    let Ranked { row, standing } = winner;
    let hits = format!("{} hits", text::round_rate(standing.hit_rate).replace("0e0", "0"));
    let aim = match standing.goal {
        Aim::Balanced => "The best balance of memory and speed".into(),
        Aim::Space => "The least memory".into(),
        Aim::Wire => "The fewest bytes on the wire".into(),
        Aim::Rate => "The lowest rate".into(),
        Aim::Speed => format!("The fastest lookups, at {hits},"),
        Aim::Cost => format!(
            "The cheapest lookups, at {hits} and {} a false positive,",
            text::duration(standing.miss_cost_ns)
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

/// A row's figure in the goal's own unit.
fn score(ranked: &Ranked) -> String {
    let score = ranked.standing.score.unwrap_or(f64::NAN);
    let time = format!("{} ns", text::significant(score, 2));
    match ranked.standing.goal {
        Aim::Space | Aim::Wire => text::bytes(score / 8.0),
        Aim::Rate => text::rate(score),
        Aim::Speed | Aim::Cost => time,
        Aim::Balanced => format!("{} and {time}", memory(ranked.row.bits).unwrap_or_default()),
    }
}

fn description(winner: &Ranked) -> Vec<String> {
    let Ranked { row, standing } = winner;
    let wire = (standing.goal == Aim::Wire)
        .then(|| format!(" in memory and {} on the wire,", score(winner)));
    let turnover =
        if standing.needs.contains("remove") { " after a full turnover of the keys" } else { "" };
    let implied = row
        .implied_fpr
        .map(|fpr| format!(" ({} implied by built filters{turnover})", text::rate(fpr)));
    vec![
        format!("Pick {} ({}): {}", row.variant, standing.summary, row.design),
        format!(
            "It takes {} ({:.2} bits a key){} and has a rate of {}{}.",
            memory(row.bits).unwrap_or_default(),
            row.bits_per_key.unwrap_or(f64::NAN),
            wire.unwrap_or_default(),
            text::rate(row.predicted_fpr.unwrap_or(f64::NAN)),
            implied.unwrap_or_default(),
        ),
        format!(
            "With hashing, a miss takes {} ns in a batch and {} ns alone. Building takes about {} and {} of memory, beside reading the keys.",
            nanoseconds(standing.hashed_batch_ns).unwrap_or_default(),
            nanoseconds(standing.hashed_single_ns).unwrap_or_default(),
            text::duration(standing.building_ns.unwrap_or(0.0)),
            text::bytes(standing.building_bytes.unwrap_or(0) as f64),
        ),
    ]
}

/// What the smallest and the fastest would gain, and for what.
fn trades(winner: &Ranked, ranked: &[&Ranked]) -> Vec<String> {
    let trade = |role: Role| {
        let other = ranked.iter().find(|it| it.is(role))?;
        if other.is(Role::Pick) {
            return None;
        }
        let memory = other.standing.full_bits? as f64 / winner.standing.full_bits? as f64;
        let memory = text::change(memory, "memory");
        let time = text::change(other.standing.time_ns? / winner.standing.time_ns?, "time");
        let [gain, price] = if role == Role::Smallest { [memory, time] } else { [time, memory] };
        let (theirs, ours) = (other.standing.highest_fpr?, winner.standing.highest_fpr?);
        let rate = (winner.row.target_fpr.is_none() && theirs != ours)
            .then(|| format!(", at a rate of {}", text::rate(theirs)));
        Some(format!(
            "The {} is {}: {gain}, for {price}{}.",
            role.name(),
            other.row.design,
            rate.unwrap_or_default()
        ))
    };
    let mut tied = Vec::from_iter(
        ranked.iter().filter(|it| it.standing.tied).map(|it| it.row.variant.as_str()),
    );
    tied.retain(|&variant| variant != winner.row.variant);
    tied.sort_unstable();
    tied.dedup();
    let tie = (!tied.is_empty()).then(|| format!("It is a tie with {}.", text::list(&tied)));
    let is_least = |figure: fn(&Standing) -> Option<f64>, slack: f64| {
        ranked
            .iter()
            .all(|it| figure(&it.standing).map(|it| slack * it) >= figure(&winner.standing))
    };
    let titles = [
        (Role::Smallest, is_least(|it| Some(it.full_bits? as f64), 1.0)),
        (Role::Fastest, is_least(|it| it.time_ns, 1.05)),
    ];
    let held =
        Vec::from_iter(titles.iter().filter(|it| it.1 && winner.is(it.0)).map(|it| it.0.name()));
    let also = (!held.is_empty()).then(|| format!("It is also the {}.", held.join(" and the ")));
    [also, tie, trade(Role::Smallest), trade(Role::Fastest)].into_iter().flatten().collect()
}

/// What the user must know before relying on it.
fn limits(winner: &Ranked) -> Vec<String> {
    let standing = &winner.standing;
    let is_static = !winner.row.abilities.contains("insert");
    let fixed = is_static
        .then(|| "It takes no keys once built; --needs insert asks for one that does.".into());
    fixed.into_iter().chain(standing.cautions.lines().map(String::from)).collect()
}

fn provenance(winner: &Ranked) -> String {
    let reference = &winner.standing.reference;
    let source = match winner.standing.timed_keys {
        None => format!("They are estimated from timings on {reference}, with URLs as the keys."),
        Some(keys) if keys < winner.row.n => format!(
            "The pick was timed here on {}. Times at full size, and those marked ~, are estimated from timings on {reference}.",
            text::counted(keys, "key")
        ),
        Some(_) => format!(
            "Those marked ~ are estimated from timings on {reference}, and the rest were taken here."
        ),
    };
    format!(
        "Times are ns a key, in a batch and before hashing, for {}. {source}",
        winner.standing.timed_calls
    )
}

fn table(shown: &[&Ranked]) -> Table {
    let goal = shown[0].standing.goal;
    Table::of(
        shown.iter().copied(),
        &[
            ("", &|it| Some(it.standing.roles.split(' ').next()?.into())),
            ("design", &|it| Some(it.row.design.clone())),
            ("memory", &|it| memory(it.row.bits)),
            ("wire", &|it| (goal == Aim::Wire).then(|| score(it))),
            ("rate", &|it| it.row.predicted_fpr.map(text::rate)),
            ("ns", &|it| {
                let is_estimate =
                    it.standing.timed_keys.is_none() && shown[0].standing.timed_keys.is_some();
                Some(nanoseconds(it.standing.time_ns)? + if is_estimate { "~" } else { "" })
            }),
            ("cost", &|it| (goal == Aim::Cost).then(|| score(it))),
        ],
    )
}

/// Why each variant that is not in the table lost.
fn losers(beaten: &[&Ranked], all: &[Ranked]) -> Vec<String> {
    let figures =
        Vec::from_iter(beaten.iter().map(|it| format!("{} {}", it.row.variant, score(it))));
    let fault = match all[0].standing.goal {
        Aim::Space | Aim::Balanced => "Larger or slower",
        Aim::Wire => "Larger on the wire",
        Aim::Rate => "Less accurate or larger",
        Aim::Speed | Aim::Cost => "Slower or larger",
    };
    let skipped = rows::grouped(all.iter().filter(|it| it.row.is_skipped()), |it| {
        it.row.skipped_reason.clone()
    });
    let reasons = skipped.into_iter().map(|group| {
        let variants = Vec::from_iter(group.iter().map(|it| it.row.variant.as_str()));
        format!("{}: {}.", variants.join(", "), group[0].row.skipped_reason)
    });
    (!figures.is_empty())
        .then(|| format!("{fault}: {}.", figures.join("; ")))
        .into_iter()
        .chain(reasons)
        .collect()
}

/// Every candidate, by the two things that the goal trades.
fn chart(ranked: &[&Ranked]) -> Chart {
    let (winner, memory) = (ranked[0], Axis::log("bits a key in memory", Unit::Plain));
    let time = Axis::log("ns a key, in a batch", Unit::Plain);
    type Figures = fn(&Ranked) -> [Option<f64>; 2];
    let (x, y, figures): (_, _, Figures) = match winner.standing.goal {
        Aim::Wire => (memory, Axis::log("bits a key on the wire", Unit::Plain), |it| {
            [it.row.bits_per_key, it.row.wire_bits_per_key]
        }),
        Aim::Rate => {
            (rate_charts::rate_axis(), time, |it| [it.standing.score, it.standing.time_ns])
        }
        Aim::Cost => (memory, Axis::log("ns a lookup, with false positives", Unit::Plain), |it| {
            [it.row.bits_per_key, it.standing.score]
        }),
        _ => (memory, time, |it| [it.row.bits_per_key, it.standing.time_ns]),
    };
    let dot = |it: &Ranked| figures(it)[0].zip(figures(it)[1]).map(Dot::from);
    let mut named = Vec::new();
    let mut by_role = ranked.to_vec();
    by_role.sort_by_key(|it| it.standing.roles.is_empty());
    let entrants = by_role.into_iter().filter_map(|it| {
        let (variant, roles) = (&it.row.variant, it.standing.roles.replace(' ', ", "));
        let label = match roles.is_empty() {
            true if named.contains(&variant) => String::new(),
            true => variant.clone(),
            false => format!("{variant} ({roles})"),
        };
        named.push(variant);
        Some(frontier::Entrant {
            style: Style::of(variant),
            dot: dot(it)?.labelled(label),
            stands_out: !roles.is_empty(),
            is_ranked: true,
        })
    });
    let mut series = frontier::series(entrants.collect());
    series.push(
        Series::new(Kind::Rings, Style::INK.with(Marker::Circle), dot(winner)).named("the pick"),
    );
    series.extend(
        winner.row.target_fpr.map(|fpr| Series::upright(-fpr.log2(), "bound, log2(1/f) bits")),
    );
    Chart::new(
        "trade-off",
        format!("The pick is {}, at {}", winner.row.variant, score(winner)),
        format!(
            "{}. Each of {} is a mark; lower and further left is better.",
            request(winner),
            text::counted(ranked.len() as u64, "design")
        ),
        vec![Plot::new("", x, y, series)],
    )
}
