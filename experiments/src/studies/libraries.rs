//! Whether other libraries give the rate that they are asked for.

use super::kit::*;
use crate::input::Pattern;
use crate::measure::{Contender, FALSE_ALARM_RATE, settle};
use crate::report::{Column, rate_charts, rows};

pub const TITLE: &str = "Popular libraries";
pub const QUESTION: &str = "Do popular libraries give the rate that they are asked for?";
pub const SOURCE: &str = "Each library's own manual. The programs are in scripts/libraries, and scripts/libraries.sh runs them.";

const AGAIN: &str = "again";

/// A name, the keys, their number, the rate asked, the filters, and the probes of each.
type Case = (&'static str, Pattern, u64, f64, u64, u64);

const CASES: [Case; 6] = [
    ("usual", Pattern::Url, 50_000, 0.01, 5, 50_000),
    ("tiny", Pattern::Url, 10, 1e-3, 150, 4_000),
    ("strict", Pattern::Url, 1_000, 1e-6, 6, 400_000),
    ("large", Pattern::Url, 3_000_000, 1e-4, 1, 1_000_000),
    ("counted text", Pattern::Decimal, 20_000, 1e-3, 8, 160_000),
    ("strided integers", Pattern::Strided, 20_000, 1e-3, 5, 80_000),
];

/// Each miss is run again, with another seed and other keys.
pub fn run(lab: &Lab) -> Result<Vec<Record>> {
    let mut records = Vec::new();
    lab.progress.begin((CASES.len() * lab.contenders.len()) as u64);
    for case in CASES {
        for contender in lab.contenders {
            let first = measure(lab, contender, case, 0);
            let misses = first.row.verdict == Some(Verdict::Differs);
            records.push(first);
            if misses {
                let mut second = measure(lab, contender, case, 1);
                second.figure.part += &format!(", {AGAIN}");
                records.push(second);
            }
            lab.progress.advance(1);
        }
    }
    Ok(records)
}

fn measure(
    lab: &Lab,
    contender: &Contender,
    (name, pattern, keys, fpr, count, probes): Case,
    run: u64,
) -> Record {
    let seeding =
        crate::measure::Seeding { seed: lab.seeding.seed.wrapping_add(run), ..lab.seeding };
    let (keys, probes) =
        (lab.size(keys.min(20_000), keys, keys), lab.size(probes / 10, probes, 10 * probes));
    let trials =
        Trials { pattern, count: Some(count), probes: Some(probes), ..Trials::new(seeding) };
    let point = contender.sample(keys, Target::Fpr(fpr), &trials, lab.progress);
    let row = settle(vec![point], FALSE_ALARM_RATE / MOST_BATCHES).remove(0);
    let figure = Figure {
        measured: row.probed_fpr,
        measured_low: row.probed_low,
        measured_high: row.probed_high,
        ..Figure::of(name, "rate", "rate asked").at(&contender.name, fpr)
    };
    Record { figure, row }
}

pub fn present(records: &[Record]) -> Part {
    let again = |it: &Record| {
        let name = format!("{}, {AGAIN}", it.figure.part);
        series(&part(records, &name), &it.figure.series).first().copied()
    };
    let is_confirmed =
        |it: &Record| again(it).is_some_and(|second| second.row.verdict == Some(Verdict::Differs));
    let firsts = Vec::from_iter(CASES.iter().flat_map(|case| part(records, case.0)));
    let libraries = by_series(&firsts);
    let request = |it: &Record| {
        format!(
            "{}: {} at {}",
            it.figure.part,
            text::counted(it.row.n, "key"),
            text::round_rate(it.x())
        )
    };
    let plot = |case: &Case| {
        let all = part(records, case.0);
        let mut drawn = vec![
            Series::upright(case.3, "asked for"),
            Series::key(Kind::Markers, Marker::AtMostLeft, "no hits: upper bound"),
        ];
        for (name, style, misses) in [
            ("no miss confirmed", Style::nth(0), false),
            ("misses, under two seeds", Style::nth(1), true),
        ] {
            let lines = (0..).map(f64::from).zip(&all).filter(|(_, it)| is_confirmed(it) == misses);
            let dots = lines
                .filter_map(|(line, it)| Some(rate_charts::probed_dot(line, &it.row)?.sideways()));
            drawn.push(Series::new(Kind::Markers, style, dots).named(name));
        }
        Some(Plot::new(
            request(all.first()?),
            rate_axis(),
            Axis::listing(all.iter().map(|it| it.figure.series.clone())),
            drawn,
        ))
    };
    let misses = |(name, group): &(&str, Vec<&Record>)| {
        let miss = |it: &&Record| match it.row.false_negatives {
            Some(1..) => format!("denies members ({})", request(it)),
            _ => format!("gives {} ({})", text::rate(it.measured()), request(it)),
        };
        let misses = Vec::from_iter(group.iter().filter(|it| is_confirmed(it)).map(miss));
        (!misses.is_empty()).then(|| format!("{name} {}.", text::list(&misses)))
    };
    let mut findings = Vec::from_iter(libraries.iter().filter_map(misses));
    let title = format!(
        "At least {} of {} libraries miss the rate asked in one of these cases",
        findings.len(),
        libraries.len()
    );
    let sound = libraries
        .iter()
        .filter(|it| misses(it).is_none() && it.1.iter().all(|it| !it.row.is_skipped()));
    let sound = Vec::from_iter(sound.map(|it| it.0));
    findings.extend(
        (!sound.is_empty()).then(|| format!("No miss is confirmed for {}.", text::list(&sound))),
    );
    let is_high = |it: &&&Record| !is_confirmed(it) && it.row.probed_low > Some(1.05 * it.x());
    let high = |it: &&Record| {
        format!("{} with {} ({})", it.figure.series, text::rate(it.measured()), request(it))
    };
    let high = Vec::from_iter(firsts.iter().filter(is_high).map(high));
    findings.extend((!high.is_empty()).then(|| {
        format!("These intervals lie above the rate asked, but by too little for the verdict, so they may be misses too: {}.", high.join("; "))
    }));
    let columns: [Column<Record>; 8] = [
        ("library", &series_cell),
        ("case", &|it| Some(request(it))),
        ("bits/key", &|it| rows::bits(it.row.bits_per_key)),
        ("rate", &|it| rows::probed(&it.row)),
        ("95%, from", &|it| it.row.probed_low.map(text::rate)),
        ("to", &|it| it.row.probed_high.map(text::rate)),
        ("second seed", &|it| rows::probed(&again(it)?.row)),
        ("verdict", &|it| is_confirmed(it).then(|| "misses".into())),
    ];
    let note = "A miss is a rate that is clearly over the one asked, by more than 5% and by more than sound filters vary. Bars are 95% intervals.";
    Part {
        findings,
        tables: vec![
            Table::of(libraries.iter().flat_map(|it| it.1.iter().copied()), &columns)
                .captioned("Each library in each case"),
        ],
        charts: vec![Chart::new("rates", title, note, CASES.iter().filter_map(plot).collect())],
        ..Part::default()
    }
}

#[cfg(test)]
mod tests {
    use bloomlab::{Goal, StandardBloom};

    use super::*;

    /// A sound filter of keys that are first cut down to a hash of so many bits.
    struct Cut<const BITS: u32>(StandardBloom<bloomlab::Integer>);

    impl<const BITS: u32> Cut<BITS> {
        fn cut(key: &str) -> u64 {
            bloomlab::KeyHasher::default().hash(key) >> (64 - BITS)
        }
    }

    impl<const BITS: u32> crate::BlackBox for Cut<BITS> {
        fn build(keys: &[&str], goal: Goal, _: u64) -> Self {
            let Goal::Fpr(fpr) = goal else { unreachable!() };
            Self(StandardBloom::from_keys(keys.iter().map(|key| Self::cut(key)), fpr).unwrap())
        }

        fn contains(&self, key: &str) -> bool {
            self.0.contains(Self::cut(key))
        }

        fn bits(&self) -> u64 {
            self.0.bits()
        }
    }

    #[test]
    fn a_short_hash_is_caught_twice_and_a_sound_filter_never() {
        let contenders =
            [Contender::of_type::<Cut<64>>("sound"), Contender::of_type::<Cut<22>>("short")]
                .map(Result::unwrap);
        for seed in 0..4 {
            let seeding = crate::measure::Seeding { seed, ..Default::default() };
            let lab = Lab {
                scale: Scale::Quick,
                seeding,
                entries: &[],
                contenders: &contenders,
                progress: &(),
            };
            let part = present(&run(&lab).unwrap());
            assert!(
                part.findings[0].starts_with("short gives") && part.findings[0].contains("large")
            );
            assert_eq!(part.findings[1], "No miss is confirmed for sound.");
        }
    }
}
