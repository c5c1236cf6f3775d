//! Ranges, such as `4..16` or `8k..64k:8k`, in flags and in a design's parameters.

use anyhow::{Context, Result, ensure};
use bloomlab::Spec;
use bloomlab::catalog::Entry;
use bloomlab::number::{parse_count, parse_rate};

pub const MOST_VALUES: usize = 200;

/// How a range with no step of its own is filled in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spacing {
    Ones,
    /// By ones if they are few, and otherwise by round multiples.
    Multiples,
}

/// What one word of a flag stands for.
#[derive(Clone, Debug)]
pub struct Values<T>(Vec<T>);

pub fn flatten<T: Copy>(words: &[Values<T>]) -> Vec<T> {
    words.iter().flat_map(|word| &word.0).copied().collect()
}

/// A parser of one value or of a range of them.
pub fn of<T, E: Into<anyhow::Error>>(
    spacing: Spacing,
    parse: impl Fn(&str) -> Result<T, E> + Clone,
) -> impl Fn(&str) -> Result<Values<T>> + Clone {
    move |text| {
        let values =
            expand(text, spacing)?.into_iter().map(|value| parse(&value).map_err(Into::into));
        values.collect::<Result<_>>().map(Values)
    }
}

fn number(text: &str) -> Option<f64> {
    let plain = || text.trim().parse().ok().filter(|it: &f64| it.is_finite() && *it >= 0.0);
    parse_count(text).map(|count| count as f64).or_else(|_| parse_rate(text)).ok().or_else(plain)
}

fn multiples(low: f64, high: f64) -> Vec<f64> {
    let digits: &[u8] = if high / low > 999.0 { &[1] } else { &[1, 2, 5] };
    let decades = low.log10().floor() as i32..=high.log10().ceil() as i32;
    let round = decades.flat_map(|decade| {
        digits.iter().flat_map(move |digit| format!("{digit}e{decade}").parse())
    });
    [low]
        .into_iter()
        .chain(round.filter(|&value| low < value && value < high))
        .chain([high])
        .collect()
}

/// The values of a range, ends included, as text. Anything else is its own one value.
fn expand(text: &str, spacing: Spacing) -> Result<Vec<String>> {
    let Some((low, rest)) = text.split_once("..") else { return Ok(vec![text.into()]) };
    let (high, step) = rest.split_once(':').map_or((rest, None), |(high, step)| (high, Some(step)));
    let form =
        || format!("{text:?} is not a range; write it like 4..16, or with a step like 4..16:0.5");
    let (low, high) =
        number(low).zip(number(high).filter(|_| !high.starts_with('.'))).with_context(form)?;
    let (low, high) = (low.min(high), low.max(high));
    let step =
        step.map(|step| number(step).filter(|&step| step > 0.0).with_context(form)).transpose()?;
    let is_short = low.fract() == 0.0 && high.fract() == 0.0 && high - low <= 32.0;
    let values = match step
        .or((spacing == Spacing::Ones && low >= 1.0 || low == 0.0 || is_short).then_some(1.0))
    {
        None => multiples(low, high),
        Some(step) => {
            let steps = ((high - low) / step + 1e-9).floor();
            Vec::from_iter(
                (0..=steps.min(MOST_VALUES as f64) as u32)
                    .map(|steps| low + step * f64::from(steps)),
            )
        }
    };
    ensure!(
        values.len() <= MOST_VALUES,
        "{text:?} has over {MOST_VALUES} values; shorten it, or give a larger step, as in 0..1000:100"
    );
    let rounded = |value: f64| {
        if value.fract() == 0.0 { value } else { format!("{value:.11e}").parse().unwrap_or(value) }
    };
    let mut values = Vec::from_iter(values.into_iter().map(|value| rounded(value).to_string()));
    values.dedup();
    Ok(values)
}

/// The parameters to which a design gives a range.
pub fn swept(spec: &Spec, entry: &Entry) -> Vec<&'static str> {
    let is_range = |name: &&str| spec.get(name).is_some_and(|value| value.contains(".."));
    entry.parameters().iter().copied().filter(is_range).collect()
}

/// A design with each combination of its ranges' values.
pub fn designs(spec: &Spec, entry: &Entry) -> Result<Vec<Spec>> {
    swept(spec, entry).into_iter().try_fold(vec![spec.clone()], |specs, name| {
        let spacing =
            if entry.parameters()[0] == name { Spacing::Multiples } else { Spacing::Ones };
        let values = expand(spec.get(name).unwrap_or_default(), spacing)?;
        ensure!(
            specs.len() * values.len() <= MOST_VALUES,
            "{spec} is over {MOST_VALUES} designs; shorten its ranges"
        );
        Ok(specs
            .iter()
            .flat_map(|spec| values.iter().map(|value| spec.clone().with(name, value)))
            .collect())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_is_filled_in_as_its_kind_is_usually_read() {
        for (text, spacing, expected) in [
            ("9.6", Spacing::Ones, "9.6"),
            ("4..7", Spacing::Ones, "4 5 6 7"),
            ("7..5", Spacing::Multiples, "5 6 7"),
            ("0.1..0.4:0.1", Spacing::Ones, "0.1 0.2 0.3 0.4"),
            ("1e-4..10%", Spacing::Multiples, "0.0001 0.001 0.01 0.1"),
            ("300..3k", Spacing::Multiples, "300 500 1000 2000 3000"),
            ("8k..24k:8k", Spacing::Multiples, "8000 16000 24000"),
        ] {
            assert_eq!(expand(text, spacing).unwrap().join(" "), expected);
        }
    }

    #[test]
    fn a_long_or_malformed_range_is_refused() {
        for text in [
            "1..1e15",
            "1..2:1e-300",
            "1..",
            "..2",
            "1...2",
            "1..2:0",
            "-1..2",
            "1..inf",
            "1..2..3",
        ] {
            assert!(expand(text, Spacing::Ones).is_err(), "{text}");
        }
    }
}
