//! When nothing fits: which constraint binds, and the nearest request that would work.

use bloomlab::Abilities;
use bloomlab::catalog::{Choice, Target};
use bloomlab::text;

use crate::candidates::able;
use crate::message::say;
use crate::{Aim, Candidate, Field, Message, Needs, Remedy, Repeats, shortlist};

/// Past this a filter turns almost nothing away.
const HOPELESS_FPR: f64 = 0.9;

/// Says which of the needs no variant can meet, and what would work in its place.
pub fn explain(choices: &[Choice], needs: &Needs, repeats: &Repeats) -> Message {
    let best = |needs: &Needs, figure: fn(&Candidate) -> f64| {
        let all = choices.iter().flat_map(|choice| shortlist(choice, needs, repeats)).flatten();
        all.min_by(|a, b| figure(a).total_cmp(&figure(b)))
    };
    let first_able =
        |needs: Needs| choices.iter().find(|it| able(it, &needs).is_ok()).map(|it| it.entry.name());
    if first_able(needs.clone()).is_none() {
        return match first_able(Needs { rough_counts: true, ..needs.clone() }) {
            Some(rough) => say!(
                format!("{rough} counts only to a power of two; give "),
                Remedy::RoughCounts,
                " if that will do"
            ),
            None => lacking(needs.abilities, |abilities| {
                first_able(Needs { abilities, ..needs.clone() })
            }),
        };
    }
    let with_fpr = |fpr| Needs { fpr: Some(fpr), max_bits: None, aim: Aim::Space, ..needs.clone() };
    let smallest = |fpr| best(&with_fpr(fpr), |it| it.most_bits as f64);
    let fpr = needs.highest_fpr();
    let (Some(least), Some(budget)) = (smallest(fpr), needs.max_bits) else {
        let laxer = (1..)
            .map(|power| fpr * 10f64.powi(power))
            .take_while(|&rate| rate < 1.0)
            .find(|&rate| smallest(rate).is_some());
        let nearest = laxer.map_or("try other variants or parameters".into(), |rate| {
            say!("the nearest request that works is ", Remedy::Fpr(rate))
        });
        let rate = text::round_rate(fpr);
        return say!(
            format!("the rate binds: no design with these needs reaches {rate}; "),
            nearest
        );
    };

    let (bound, memory) = (needs.capacity as f64 * -fpr.log2(), text::bytes(budget as f64 / 8.0));
    let cause = match needs.fpr {
        None => format!(
            "no design with these needs has a useful rate, of at most {}, in {memory}",
            text::round_rate(fpr)
        ),
        Some(fpr) if (budget as f64) < bound => format!(
            "no filter can hold {} at {} in {memory}, since n log2(1/p) bits is {}",
            text::counted(needs.capacity, "key"),
            text::round_rate(fpr),
            text::bytes(bound / 8.0)
        ),
        _ => format!("no design with these needs fits {memory}"),
    };
    // Sizing to a budget can fall a little short of sizing to a rate, so each remedy is tried.
    let memory_for = |fpr: f64, least: &Candidate| {
        let sizes = (0..40).map(|step| {
            text::rounded_up(least.most_bits.div_ceil(8) as f64 * 1.02f64.powi(step), 3).ceil()
        });
        let winner = |bytes: f64| {
            best(&Needs { max_bits: Some(8 * bytes as u64), ..needs.clone() }, |it| it.fpr)
                .filter(|it| it.fpr <= 1.001 * fpr)
        };
        let (bytes, winner) = sizes.into_iter().find_map(|bytes| Some((bytes, winner(bytes)?)))?;
        let rate = needs.fpr.map_or(format!(" at {}", text::round_rate(fpr)), |_| String::new());
        Some(say!(Remedy::MaxMemory(bytes as u64), ", with ", winner.variant(), rate))
    };
    let mut nearest = Vec::from_iter(memory_for(fpr, &least));
    if needs.fpr.is_none() {
        nearest.extend(
            smallest(Target::DEFAULT_FPR).and_then(|least| memory_for(Target::DEFAULT_FPR, &least)),
        );
    }
    if let Some(laxer) =
        best(&Needs { fpr: Some(HOPELESS_FPR), aim: Aim::Rate, ..needs.clone() }, |it| it.fpr)
    {
        let rates = (0..40).map(|step| text::rounded_up(laxer.fpr * 1.05f64.powi(step), 2));
        let remedy = |rate| {
            let winner = best(&Needs { max_bits: Some(budget), ..with_fpr(rate) }, |it| it.fpr)?;
            Some(say!(Remedy::Fpr(rate), ", with ", winner.variant()))
        };
        nearest.extend(rates.into_iter().find_map(remedy));
    }
    binding(Field::MaxMemory, &cause, nearest)
}

fn binding(field: Field, cause: &str, nearest: impl IntoIterator<Item = Message>) -> Message {
    let nearest = Message::join(nearest, "; or ");
    say!(field, " binds: ", cause, ". The nearest request that works is ", nearest)
}

fn lacking(abilities: Abilities, able: impl Fn(Abilities) -> Option<&'static str>) -> Message {
    let subsets = (0..1u32 << abilities.iter().count()).map(|mask| -> Abilities {
        abilities.iter().zip(0..).filter(|(_, bit)| mask >> bit & 1 == 1).map(|it| it.0).collect()
    });
    let mut possible = Vec::from_iter(subsets.filter_map(|subset| Some((subset, able(subset)?))));
    let most = possible.iter().map(|(subset, _)| subset.iter().count()).max();
    possible.retain(|(subset, _)| Some(subset.iter().count()) == most);
    let remedy = |(subset, variant)| say!(Remedy::Needs(subset), ", with ", variant);
    let cause = format!("no variant has {}", text::list(&abilities.names()));
    binding(Field::Needs, &cause, possible.into_iter().map(remedy))
}
