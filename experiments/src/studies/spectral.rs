//! How well the counting variants count.

use std::collections::BTreeMap;

use anyhow::Context;
use bloomlab::Ability;
use bloomlab::catalog::Entry;
use bloomlab::hashing::mix;
use bloomlab::{Request, Spec};
use bloomlab_core::design::search;
use rand::RngExt;
use rand_distr::Zipf;
use rayon::prelude::*;

use super::kit::*;
use crate::input::generator;
use crate::measure::counts_freely;

pub const TITLE: &str = "Counting keys";
pub const QUESTION: &str = "In equal memory, which filter counts a skewed stream best?";
pub const SOURCE: &str = "Cohen and Matias, \"Spectral Bloom Filters\", 2003.";

const BITS_PER_KEY: u64 = 64;

pub fn run(lab: &Lab) -> Result<Vec<Record>> {
    let universe = lab.size(5_000, 100_000, 1_000_000);
    let counters: Vec<&Entry> =
        lab.entries.iter().filter(|entry| entry.abilities().has(Ability::Count)).collect();
    let skews = [0.4, 0.6, 0.8, 1.0, 1.2];
    let mut records = Vec::new();
    lab.progress.begin(skews.len() as u64);
    for skew in skews {
        let (zipf, mut rng) =
            (Zipf::new(universe as f64, skew)?, generator(lab.seeding.seed, "zipf"));
        let salt: u64 = rng.random();
        let stream: Vec<u64> =
            (0..10 * universe).map(|_| mix(salt.wrapping_add(rng.sample(zipf) as u64))).collect();
        let mut truth = BTreeMap::new();
        stream.iter().for_each(|&hash| *truth.entry(hash).or_insert(0) += 1);
        let measured: Result<Vec<_>> =
            counters.par_iter().map(|entry| errors(entry, skew, &stream, &truth)).collect();
        records.extend(measured?.into_iter().flatten());
        lab.progress.advance(1);
    }
    Ok(records)
}

fn errors(
    entry: &Entry,
    skew: f64,
    stream: &[u64],
    truth: &BTreeMap<u64, u64>,
) -> Result<[Record; 2]> {
    let keys = truth.len() as u64;
    let room = truth.values().map(|&copies| entry.room_for(copies)).sum();
    // Large counts take memory that sizing cannot foresee, so give up tenths of a bit until it fits.
    let design = |tenths_spared: u64| {
        entry.sized(
            &Spec::new(entry.name()),
            Request::bits(room, keys * (10 * BITS_PER_KEY - tenths_spared) / 10)?,
        )
    };
    let fits = |spared| {
        design(spared)
            .and_then(|it| it.build(stream))
            .ok()
            .is_none_or(|filter| filter.bits() <= BITS_PER_KEY * keys)
    };
    let design = design(
        search::least(0, 9 * BITS_PER_KEY, fits).context("the counts do not fit the memory")?,
    )?;
    let filter = design.build(stream)?;
    let counter = filter.as_count().context("the variant does not count")?;
    let excess: Vec<f64> = truth
        .iter()
        .map(|(&hash, &count)| counter.count_hash(hash) as f64 / count as f64 - 1.0)
        .collect();

    let mut row = Row {
        variant: entry.name().into(),
        design: design.spec().to_string(),
        n: keys,
        ..Row::default()
    };
    row.set_size(filter.bits() as f64, None);
    row.false_negatives = Some(excess.iter().filter(|&&share| share < 0.0).count() as u64);
    let mut wrong = Figure::of("wrong", "share of keys counted too high", "skew")
        .at(entry.name(), skew)
        .counting(excess.iter().filter(|&&share| share > 0.0).count() as u64, keys);
    // Under minimum selection a count is wrong just when the other keys cover all its counters.
    wrong.predicted = design
        .predict(keys - 1)
        .map(|it| it.fpr)
        .filter(|_| counts_freely(entry) && entry.abilities().has(Ability::Remove));
    let relative = Figure::of("relative", "mean relative error", "skew")
        .at(entry.name(), skew)
        .averaging(excess);
    Ok([wrong, relative].map(|figure| Record { figure, row: row.clone() }))
}

pub fn present(records: &[Record]) -> Part {
    let (wrong, relative) = (part(records, "wrong"), part(records, "relative"));
    let plot = |title, all: &[&Record], label| {
        Plot::new(
            title,
            Axis::linear("Zipf exponent", Unit::Plain),
            Axis::log(label, Unit::Rate),
            curves(all),
        )
    };
    let plots = vec![
        plot("How often", &wrong, "keys counted too high"),
        plot("How far", &relative, "mean relative error"),
    ];
    let at_one = |all: &[&Record]| {
        let mut scores: Vec<(f64, &str)> = by_series(all)
            .iter()
            .map(|(name, group)| (near(group, 1.0, Record::measured), *name))
            .collect();
        scores.sort_by(|a, b| a.0.total_cmp(&b.0));
        text::list(&Vec::from_iter(
            scores.iter().map(|(share, name)| format!("{} for {name}", text::rate(*share))),
        ))
    };
    let (shares, errors) = (at_one(&wrong), at_one(&relative));
    let is_table =
        |it: &&Record| bloomlab::catalog::find(&it.row.variant).is_ok_and(Entry::copies_take_room);
    let (tables, counters): (Vec<&Record>, Vec<&Record>) =
        wrong.iter().copied().partition(is_table);
    let title = format!(
        "In {BITS_PER_KEY} bits a key, tables of fingerprints miscount at most {} of keys, and counters at least {}",
        text::rate(most(&tables, |it| it.figure.measured_high.unwrap_or(f64::NAN))),
        text::rate(least(&counters, Record::measured))
    );
    let note = format!(
        "{BITS_PER_KEY} bits for each distinct key, overflow tables and bands included, at Zipf exponents from 0.4 to 1.2. An arrow is an upper bound."
    );
    Part {
        findings: vec![
            format!("At a Zipf exponent of 1, the share of keys counted too high is {shares}. The mean relative error is {errors}."),
            format!("Of the counters, {} wrong least often at that exponent.", lowest(&at_x(&counters, 1.0))),
            format!("{} counts were too low. Minimum selection is wrong as often as a Bloom filter errs, to within {}.", wrong.iter().filter_map(|it| it.row.false_negatives).sum::<u64>(), percent(most(&wrong, Record::gap))),
            "Recurring minimum pays for its second table out of the same memory. Bands round every count up to one less than a power of two, so they suit tasks that need only the order of a count, in far less memory than this.".into(),
        ],
        tables: vec![side_by_side("The share of keys counted too high", &wrong, &[("variant", &series_cell), ("skew", &x_cell), ("bits/key", &|it| it.row.bits_per_key.map(two_places))], text::rate)],
        charts: vec![Chart::new("error", title, note, plots)],
        ..Part::default()
    }
}

#[test]
fn no_count_is_low_and_minimal_increase_beats_minimum_selection() {
    for records in under_each_seed("spectral") {
        assert!(records.iter().all(|it| it.row.false_negatives == Some(0)
            && it.row.bits_per_key <= Some(BITS_PER_KEY as f64)));
        let total = |name| {
            series(&part(&records, "wrong"), name).into_iter().map(Record::measured).sum::<f64>()
        };
        assert!(total("spectral-mi") < 0.8 * total("spectral"));
        assert!(
            total("cuckoo") < 0.3 * total("spectral-mi")
                && total("quotient") < 0.3 * total("spectral-mi")
        );
    }
}
