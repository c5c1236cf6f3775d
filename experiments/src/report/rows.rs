//! Rows to and from CSV, and the words and cells that every report of them shares.

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::measure::{Row, Verdict};
use crate::text;

/// Writes rows, which may be made of flattened parts.
pub fn to_csv<T: Serialize>(rows: &[T]) -> Result<Vec<u8>> {
    to_csv_keeping(rows, |_| true)
}

/// [`to_csv`], with only the columns whose cells pass a test.
pub fn to_csv_keeping<T: Serialize>(
    rows: &[T],
    keep: impl Fn(&[String]) -> bool,
) -> Result<Vec<u8>> {
    let cell = |value: &Value| match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        _ => value.to_string(),
    };
    let objects = rows.iter().map(serde_json::to_value).collect::<Result<Vec<Value>, _>>()?;
    let names = objects.first().and_then(Value::as_object).context("there are no rows")?.keys();
    let columns =
        names.map(|name| (name, Vec::from_iter(objects.iter().map(|object| cell(&object[name])))));
    let columns: Vec<_> = columns.filter(|(_, cells)| keep(cells)).collect();
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(columns.iter().map(|(name, _)| name))?;
    (0..rows.len())
        .try_for_each(|row| writer.write_record(columns.iter().map(|(_, cells)| &cells[row])))?;
    Ok(writer.into_inner()?)
}

pub fn from_csv<T: DeserializeOwned>(bytes: &[u8]) -> Result<Vec<T>> {
    let rows: Vec<T> = csv::Reader::from_reader(bytes).deserialize().collect::<Result<_, _>>()?;
    ensure!(!rows.is_empty(), "it has no rows");
    Ok(rows)
}

/// Reads [`Row`]s. Their columns are optional, so this checks that the file has the main ones.
pub fn read(bytes: &[u8]) -> Result<Vec<Row>> {
    let rows: Vec<Row> = from_csv(bytes)?;
    ensure!(
        rows.iter().all(|row| row.n > 0
            && !row.variant.is_empty()
            && (row.is_skipped() || row.bits_per_key.is_some() || row.variant == Row::SKETCH)),
        "it lacks the comma-separated columns variant, n and bits_per_key"
    );
    Ok(rows)
}

/// Items in groups with equal keys, in the order in which each key first appears.
pub fn grouped<'a, T, K: PartialEq>(
    items: impl IntoIterator<Item = &'a T>,
    key: impl Fn(&T) -> K,
) -> Vec<Vec<&'a T>> {
    let mut groups: Vec<(K, Vec<&T>)> = Vec::new();
    for item in items {
        let key = key(item);
        match groups.iter_mut().find(|(known, _)| *known == key) {
            Some((_, group)) => group.push(item),
            None => groups.push((key, vec![item])),
        }
    }
    groups.into_iter().map(|(_, group)| group).collect()
}

/// The rows of each request: one number of keys at one rate or size.
pub fn by_request<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Vec<Vec<&'a Row>> {
    // A design fixed by hand has no target if it misses the default one, beside which it ran.
    let default = crate::measure::Target::DEFAULT_FPR;
    grouped(rows, |row| (row.n, row.target_bits_per_key, row.target_fpr.unwrap_or(default)))
}

/// What a group of rows was sized for.
pub fn sizing(group: &[&Row]) -> String {
    let stated = group.iter().filter(|row| row.variant != Row::EXACT).find_map(|row| {
        match (row.target_fpr, row.target_bits_per_key) {
            (Some(fpr), _) => Some(format!("sized for a rate of {}", text::round_rate(fpr))),
            (_, bits) => bits.map(|bits| format!("sized to {} bits a key", text::plain(bits))),
        }
    });
    stated.unwrap_or("with the designs given".into())
}

/// The request of a group of rows, in words.
pub fn request(group: &[&Row]) -> String {
    let keys = match group.iter().map(|row| row.keys.as_str()).find(|keys| !keys.is_empty()) {
        Some(name) if !group[0].workload.is_empty() => {
            format!("The {name} workload, with {}", text::counted(group[0].n, "key"))
        }
        Some("file") => format!("{} from a file", text::counted(group[0].n, "key")),
        Some(pattern) => text::counted(group[0].n, &format!("{pattern} key")),
        None => text::counted(group[0].n, "key"),
    };
    format!("{keys}, {}", sizing(group))
}

/// A row's name: its variant, with the parameters that tell it from others of that variant.
pub fn label(row: &Row, group: &[&Row]) -> String {
    if row.is_trained() {
        return row.curve().into();
    }
    let parameters =
        |row: &Row| row.design.split([':', ',']).skip(1).map(String::from).collect::<Vec<_>>();
    let twins: Vec<_> = group
        .iter()
        .filter(|other| other.variant == row.variant && !other.is_skipped() && !other.is_trained())
        .collect();
    let mut own = parameters(row);
    own.retain(|parameter| !twins.iter().all(|twin| parameters(twin).contains(parameter)));
    if own.is_empty() { row.variant.clone() } else { format!("{}:{}", row.variant, own.join(",")) }
}

/// [`label`], where it stands beside times.
pub fn timed_label(row: &Row, group: &[&Row]) -> String {
    label(row, group) + if row.is_contender() { " (own times)" } else { "" }
}

/// The first fault of each contender that has any.
pub fn faults(all: &[&Row]) -> Vec<String> {
    let faulty =
        grouped(all.iter().copied().filter(|row| !row.fault.is_empty()), |row| row.variant.clone());
    let sentence = |rows: Vec<&Row>| match rows.len() {
        1 => format!("{} fails: {}.", rows[0].variant, rows[0].fault),
        count => {
            format!("{} fails at {count} points; at the first, {}.", rows[0].variant, rows[0].fault)
        }
    };
    faulty.into_iter().map(sentence).collect()
}

pub fn skipped_notes(group: &[&Row]) -> Vec<String> {
    let note = |alike: Vec<&Row>| {
        let variants: Vec<&str> = alike
            .iter()
            .map(|row| if row.is_trained() { row.curve() } else { &row.variant })
            .collect();
        format!("Skipped {}: {}.", text::list(&variants), alike[0].skipped_reason)
    };
    let skipped = group.iter().copied().filter(|row| row.is_skipped());
    grouped(skipped, |row| row.skipped_reason.clone()).into_iter().map(note).collect()
}

/// The probed rate, or its upper bound if nothing hit.
pub fn probed(row: &Row) -> Option<String> {
    match (row.probed_fpr?, row.probed_high) {
        (0.0, Some(high)) => Some(format!("<{high:.1e}")),
        (rate, _) => Some(text::rate(rate)),
    }
}

pub fn bits(value: Option<f64>) -> Option<String> {
    value.map(|bits| format!("{bits:.2}"))
}

pub fn overhead(row: &Row) -> Option<String> {
    row.overhead.map(|share| format!("{:+.0}%", 100.0 * share))
}

pub fn verdict(row: &Row) -> Option<String> {
    row.verdict.map(|verdict| verdict.name().into())
}

/// How the verdicts of some rows came out, in a sentence with no full stop.
pub fn verdicts(all: &[&Row]) -> String {
    let (failed, rows): (Vec<&Row>, Vec<&Row>) =
        all.iter().partition(|row| row.is_contender() && row.verdict == Some(Verdict::Differs));
    let count = |verdict| rows.iter().filter(|row| row.verdict == Some(verdict)).count();
    let judged = rows.iter().filter(|row| row.verdict.is_some()).count();
    let mut differing: Vec<&str> = rows
        .iter()
        .filter(|row| row.verdict == Some(Verdict::Differs))
        .map(|row| row.variant.as_str())
        .collect();
    differing.dedup();
    let mut sentence = match (count(Verdict::Differs), count(Verdict::Agrees)) {
        (0, 1) if judged == 1 => "The rate agrees with theory".into(),
        (0, 2) if judged == 2 => "Both rates agree with theory".into(),
        (0, agreeing @ 1..) if agreeing == judged => {
            format!("All {judged} rates agree with theory")
        }
        (0, _) => "No rate differs from theory".into(),
        (differs, _) => {
            format!("{differs} of {judged} rates differ from theory ({})", text::list(&differing))
        }
    };
    for (verdict, meaning) in [
        (Verdict::Unprobed, "too low to confirm by probing"),
        (Verdict::Measured, "without a model"),
    ] {
        if count(verdict) > 0 {
            sentence += &format!("; {} of {judged} {meaning}", count(verdict));
        }
    }
    let mut failed = Vec::from_iter(failed.iter().map(|row| row.variant.as_str()));
    failed.dedup();
    if !failed.is_empty() {
        sentence += &format!("; {} failed to do what was asked", text::list(&failed));
    }
    sentence
}

pub const RATE_TERMS: [(&str, &str); 4] = [
    (
        "predicted",
        "The rate from the design's formula, before anything is built. It is the mean over all seeds.",
    ),
    (
        "implied",
        "The chance that a random hash passes the filter that was built, worked out from its contents. It needs no probing, so it checks even the lowest rates.",
    ),
    (
        "probed",
        "The share of real non-members that passed, with its 95% Clopper-Pearson interval. With no hits only an upper bound is known, drawn as an arrow.",
    ),
    (
        "verdict",
        "Probed is tested against implied and, given enough filters, implied against predicted. \u{201c}differs\u{201d} means that a test failed or a member was denied; by chance that happens in at most one run in 1,000. \u{201c}unprobed\u{201d} means that nothing failed but under 10 hits were expected. \u{201c}measured\u{201d} means that the variant has no formula.",
    ),
];
