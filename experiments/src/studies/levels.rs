//! Memory shared between the levels of an LSM tree.

use bloomlab::catalog;
use bloomlab::interop::systems::System;
use bloomlab_advisor::{Levels, Shape, Sharing, Wishes};
use rayon::prelude::*;

use super::kit::*;
use crate::flags::refusal;
use crate::report::tree::reads;

pub const TITLE: &str = "Levels";
pub const QUESTION: &str =
    "How many reads does an LSM tree save by giving its small levels more bits a key?";
pub const SOURCE: &str =
    "Dayan, Athanassoulis and Idreos, \"Monkey: Optimal Navigable Key-Value Store\", 2017.";

/// The tree that `scripts/check-advice.sh` builds in each engine too.
const KEYS: u64 = 2_000_000;
const SIZE_RATIO: f64 = 10.0;
const BITS_PER_KEY: u64 = 10;
const MOST_LEVELS: u64 = 6;

const FILTERS: [&str; 4] = ["standard", "ribbon", "rocksdb", "fjall"];
const PLANS: [&str; 2] = ["uniform", "best"];
const IDEAL: &str = "bound, log2(1/f) bits a key";

/// A system, its version, the levels, the plan, the predicted and the counted wasted reads, and the bits.
type Live = (String, String, u64, String, f64, f64, u64);

fn live() -> Result<Vec<Live>> {
    published(include_str!("live/levels.csv"))
}

fn sharing(filter: &str, keys: u64, levels: u64, bits_per_key: u64) -> Result<Sharing> {
    let wishes = Wishes {
        keys,
        max_bytes: Some(keys * bits_per_key / 8),
        variants: catalog::find(filter).into_iter().map(Into::into).collect(),
        shape: Shape::geometric(levels, SIZE_RATIO),
        ..Wishes::default()
    };
    Sharing::new(&[], &wishes, filter.parse::<System>().ok()).map_err(refusal)
}

/// The wasted reads that one set of built filters implies.
fn built(lab: &Lab, sharing: &Sharing, plan: &Levels, trial: u32) -> Result<f64> {
    let mut hashes = lab.hashes(format!("levels {trial}"));
    let level = |(filter, &keys): (&bloomlab_advisor::LevelFilter, &u64)| {
        let members = Vec::from_iter(hashes.by_ref().take(keys as usize));
        filter.design.as_ref().map_or(Ok(1.0), |design| Ok(design.build(&members)?.implied_fpr()))
    };
    plan.filters.iter().zip(&sharing.tree.level_keys).map(level).sum()
}

pub fn run(lab: &Lab) -> Result<Vec<Record>> {
    let (live, mut records) = (live()?, Vec::new());
    lab.progress.begin(FILTERS.len() as u64 * MOST_LEVELS);
    for (filter, levels) in
        FILTERS.into_iter().flat_map(|it| (1..=MOST_LEVELS).map(move |levels| (it, levels)))
    {
        let is_ours = catalog::find(filter).is_ok();
        let keys = if is_ours { lab.size(KEYS / 10, KEYS, KEYS) } else { KEYS };
        let sharing = sharing(filter, keys, levels, BITS_PER_KEY)?;
        let at =
            |name| Figure::of(filter, "wasted reads a lookup", "levels").at(name, levels as f64);
        for (name, plan) in PLANS.into_iter().zip(sharing.uniform.iter().chain([&sharing.best])) {
            let mut figure = at(name).predicting(plan.wasted_reads);
            let mut row = Row { n: keys, bits: Some(plan.bits()), ..Row::default() };
            if is_ours {
                let trials = (0..lab.size(2, 6, 40))
                    .into_par_iter()
                    .map(|it| built(lab, &sharing, plan, it));
                figure = figure.averaging(trials.collect::<Result<Vec<_>>>()?);
            } else if let Some(it) =
                live.iter().find(|it| (&*it.0, it.2, &*it.3) == (filter, levels, name))
            {
                (figure.measured, row.design, row.bits) = (Some(it.5), it.1.clone(), Some(it.6));
            }
            records.push(Record { figure, row });
        }
        records.push(
            at(IDEAL)
                .predicting(sharing.tree.ideal_wasted_reads((keys * BITS_PER_KEY) as f64))
                .into(),
        );
        lab.progress.advance(1);
    }
    Ok(records)
}

/// How many times fewer reads the best plan wastes, at so many levels.
fn gain(all: &[&Record], levels: f64, figure: fn(&Record) -> f64) -> f64 {
    let [uniform, best] = PLANS.map(|plan| near(&series(all, plan), levels, figure));
    uniform / best
}

pub fn present(records: &[Record]) -> Part {
    let plot = |filter: &str| {
        let all = part(records, filter);
        let mut drawn = vec![Series::key(Kind::Line, Marker::Circle, "predicted")];
        for (index, plan) in PLANS.into_iter().enumerate() {
            let group = series(&all, plan);
            drawn.extend([
                line(&group, Style::nth(index)),
                markers(&group, Style::nth(index)).named(plan),
            ]);
        }
        drawn.push(
            Series { kind: Kind::Dashed, ..line(&series(&all, IDEAL), Style::GUIDE) }.named(IDEAL),
        );
        let version = all.iter().map(|it| it.row.design.as_str()).find(|it| !it.is_empty());
        let title = version
            .map_or(filter.into(), |version| format!("{filter} {version}, by its own counters"));
        let y = Axis::log("wasted reads a lookup", Unit::Plain);
        Plot::new(title, Axis::linear("levels", Unit::Count), y, drawn)
    };
    let (standard, deepest) = (part(records, FILTERS[0]), MOST_LEVELS as f64);
    let wasted = |plan, levels| reads(near(&series(&standard, plan), levels, Record::measured));
    let times = |ratio| text::significant(ratio, 2);
    let in_engine = |name: &&str| {
        let all = part(records, name);
        format!(
            "In real {name}, with four levels, the best plan wastes {} times fewer reads. Its counters are within {} of the predictions.",
            times(gain(&all, 4.0, Record::measured)),
            percent(most(&all, Record::gap))
        )
    };
    let ribbon = part(records, FILTERS[1]);
    let over_bound = |it: &Record| {
        it.measured() / near(&series(&ribbon, IDEAL), it.x(), Record::predicted) - 1.0
    };
    let mut findings = vec![
        format!(
            "With standard filters of one setting, wasted reads rise with the levels, from {} at two to {} at six. With the memory shared best they stay level: {} and {}.",
            wasted(PLANS[0], 2.0),
            wasted(PLANS[0], deepest),
            wasted(PLANS[1], 2.0),
            wasted(PLANS[1], deepest)
        ),
        format!(
            "Ribbon filters come within {} of the bound.",
            percent(most(&series(&ribbon, PLANS[1]), over_bound))
        ),
    ];
    findings.extend(FILTERS[2..].iter().map(in_engine));
    let title = format!(
        "With six levels of standard filters, sharing the memory best wastes {} times fewer reads",
        times(gain(&standard, deepest, Record::measured))
    );
    let note = format!(
        "{} keys in all, at {BITS_PER_KEY} bits a key. Each level is {SIZE_RATIO} times the one above, and every lookup is for an absent key.",
        text::short_count(most(&standard, |it| it.row.n as f64))
    );
    let measured = Vec::from_iter(records.iter().filter(|it| it.figure.measured.is_some()));
    let leading: [crate::report::Column<Record>; 3] = [
        ("filter", &|it| Some(it.figure.part.clone())),
        ("levels", &x_cell),
        ("plan", &series_cell),
    ];
    Part {
        findings,
        notes: vec!["In each engine, every level was written by one compaction, and spans all the keys. A running store has gaps in its upper levels, which spare a uniform setting some of its reads.".into()],
        tables: vec![side_by_side("Wasted reads a lookup", &measured, &leading, reads)],
        charts: vec![Chart::new("reads", title, note, FILTERS.map(plot).into()).sharing_y()],
        ..Part::default()
    }
}

#[test]
fn built_filters_and_real_engines_waste_what_is_predicted() {
    for records in under_each_seed("levels") {
        for filter in FILTERS {
            let all = part(&records, filter);
            assert!(gain(&all, 4.0, Record::measured) > 2.5, "{filter}");
            assert!(most(&series(&all, PLANS[1]), Record::gap) < 0.15, "{filter}");
            assert!(most(&series(&all, PLANS[0]), Record::gap) < 0.15, "{filter}");
        }
    }
}

#[test]
fn only_a_uniform_setting_wastes_more_with_each_level_at_other_sizes() {
    for (keys, bits_per_key) in [(30_000_000, 6), (2_000_000_000, 10), (400_000_000, 17)] {
        let [two, six] =
            [2, 6].map(|levels| sharing("standard", keys, levels, bits_per_key).unwrap());
        assert!(six.best.wasted_reads < 1.1 * two.best.wasted_reads);
        assert!(six.uniform.unwrap().wasted_reads > 2.9 * two.uniform.unwrap().wasted_reads);
    }
}
