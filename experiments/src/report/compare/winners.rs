//! Who is best at what. A winner is named only if the difference is real.

use super::amount;
use crate::measure::Row;
use crate::report::rows;
use crate::text;

/// Costs tie if they are within this many standard errors each, or this share each, of one another.
const COST_ERRORS: f64 = 3.0;
const COST_SHARE: f64 = 0.005;

/// The rows with the least of something, and that least value. Rows within their spreads of it tie.
pub struct Winners {
    names: String,
    tied: bool,
    /// What each is called in every request of a sweep.
    pub curves: Vec<String>,
    pub value: f64,
}

impl Winners {
    fn among(
        filters: &[&Row],
        measure: impl Fn(&Row) -> (Option<f64>, Option<f64>),
    ) -> Option<Self> {
        let mut scored: Vec<_> = filters
            .iter()
            .filter(|row| row.is_sound())
            .filter_map(|&row| Some((measure(row).0?, measure(row).1.unwrap_or(0.0), row)))
            .collect();
        scored.sort_by(|a, b| a.0.total_cmp(&b.0));
        let &(value, spread, _) = scored.first()?;
        scored.retain(|&(other, other_spread, _)| other - value <= spread + other_spread);
        let names: Vec<String> = scored.iter().map(|(.., row)| rows::label(row, filters)).collect();
        let curves = scored.iter().map(|(.., row)| row.curve().into()).collect();
        Some(Self { names: text::list(&names), tied: names.len() > 1, curves, value })
    }

    /// A contender's times are its own, and are not ranked.
    fn fastest(filters: &[&Row], time: fn(&Row) -> (Option<f64>, Option<f64>)) -> Option<Self> {
        Self::among(filters, |row| match time(row) {
            (Some(time), spread) if !row.is_contender() => {
                (Some(time), spread.map(|it| it.min(time / 4.0)))
            }
            _ => (None, None),
        })
    }

    pub fn cheapest(rivals: &[&Row]) -> Option<Self> {
        Self::among(rivals, |row| {
            let margin =
                |cost: f64| (COST_ERRORS * row.cost_error.unwrap_or(0.0)).max(COST_SHARE * cost);
            (row.cost, row.cost.map(margin))
        })
    }

    pub fn smallest(filters: &[&Row]) -> Option<Self> {
        Self::among(filters, |row| (row.bits_per_key, None))
    }

    pub fn fastest_miss(filters: &[&Row]) -> Option<Self> {
        Self::fastest(filters, |row| (row.miss_ns, row.miss_spread_ns))
    }

    pub fn most_accurate(filters: &[&Row]) -> Option<Self> {
        Self::among(filters, |row| match row.is_contender() {
            true => (
                row.probed_fpr,
                row.probed_high.zip(row.probed_fpr).map(|(high, rate)| high - rate),
            ),
            false => (row.best_known_fpr(), None),
        })
    }

    /// The names, with the verb to match.
    pub fn are(&self) -> String {
        format!("{} {}", self.names, if self.tied { "are" } else { "is" })
    }

    fn with(&self, value: &str) -> String {
        format!("{} ({}{value})", self.names, if self.tied { "tied, " } else { "" })
    }
}

pub fn findings(filters: &[&Row]) -> Vec<String> {
    let bits = |winners: Winners| winners.with(&format!("{:.2} bits a key", winners.value));
    let time =
        |winners: Winners| winners.with(&format!("{} ns", text::significant(winners.value, 2)));
    let with = |ability| {
        filters.iter().copied().filter(|row| row.abilities.contains(ability)).collect::<Vec<_>>()
    };
    let sentence = |opening: &str, clauses: &[(&str, Option<String>)]| {
        let clauses: Vec<String> = clauses
            .iter()
            .filter_map(|(what, who)| Some(format!("{what}{}", who.as_ref()?)))
            .collect();
        (!clauses.is_empty()).then(|| format!("{opening}: {}.", clauses.join("; ")))
    };
    let by_memory = filters[0].target_bits_per_key.is_some();
    let accurate = Winners::most_accurate(filters)
        .filter(|_| by_memory)
        .map(|it| it.with(&text::rate(it.value)));
    let sentences = [
        sentence("Lowest rate", &[("", accurate)]),
        sentence(
            "Smallest",
            &[
                ("", Winners::smallest(filters).map(bits)),
                (
                    "with inserts, ",
                    Winners::smallest(&with("insert")).filter(|_| !by_memory).map(bits),
                ),
                (
                    "with removal, ",
                    Winners::smallest(&with("remove")).filter(|_| !by_memory).map(bits),
                ),
            ],
        ),
        sentence(
            "Fastest",
            &[
                ("misses, ", Winners::fastest_miss(filters).map(time)),
                (
                    "hits, ",
                    Winners::fastest(filters, |row| (row.hit_ns, row.hit_spread_ns)).map(time),
                ),
                (
                    "building, ",
                    Winners::fastest(filters, |row| (row.build_ns, row.build_spread_ns)).map(time),
                ),
            ],
        ),
    ];
    sentences.into_iter().flatten().collect()
}

/// Who is cheapest over all seeds, and whether one seed would show it.
pub fn cost_findings(rivals: &[&Row]) -> Vec<String> {
    let (trained, plain): (Vec<&Row>, Vec<&Row>) = rivals.iter().partition(|row| row.is_trained());
    let Some(cheapest) = Winners::cheapest(&plain) else { return Vec::new() };
    let unit = &plain[0].cost_unit;
    let mut findings = vec![format!(
        "Lowest expected cost: {}.",
        cheapest.with(&format!("{} {unit}", amount(cheapest.value)))
    )];
    let best = plain.iter().find(|row| row.cost == Some(cheapest.value));
    let may_beat = |row: &&&Row| {
        best.is_some_and(|best| {
            !std::ptr::eq(**row, *best) && row.is_sound() && row.cost_low < best.cost_high
        })
    };
    if let (Some(best), others @ 1..) = (best, plain.iter().filter(may_beat).count()) {
        findings.push(format!(
            "Under any one seed it is a tie: the range of {} overlaps that of {}.",
            rows::label(best, rivals),
            text::counted(others as u64, "other row")
        ));
    }
    if let Some(Row { cost: Some(cost), bits_per_key: Some(bits), .. }) = trained.first() {
        findings.push(format!(
            "Told the log's first half, ribbon-exact has an expected cost of {}, in {bits:.2} bits a key. Every row is scored on the second half.",
            amount(*cost)
        ));
    }
    findings
}
