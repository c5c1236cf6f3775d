//! Running a study's measurements.

use anyhow::Result;
use bloomlab::KeyHasher;
use bloomlab::catalog::{self, Entry};
use bloomlab::hashing::random_words;
use serde::de::DeserializeOwned;

use super::{Figure, Record};
use crate::input::{Pattern, Workload};
use crate::measure::compare::Hashed;
use crate::measure::{
    Choice, Contender, FALSE_ALARM_RATE, Plan, Point, Progress, Row, STEPS, Seeding, Target,
    Trials, settle,
};

/// All the studies together settle fewer batches of points than this. Each batch gets an equal
/// share of the false alarms, so a study's verdicts are the same alone as among the rest.
pub const MOST_BATCHES: f64 = 100.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    Quick,
    Usual,
    Full,
}

/// Which of a filter's rates a figure reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Implied,
    Probed,
}

pub struct Lab<'a> {
    pub scale: Scale,
    pub seeding: Seeding,
    pub entries: &'a [Entry],
    pub contenders: &'a [Contender],
    pub progress: &'a dyn Progress,
}

/// The rows of a table of published figures.
pub fn published<T: DeserializeOwned>(csv: &str) -> Result<Vec<T>> {
    crate::report::rows::from_csv(csv.as_bytes())
}

impl Lab<'_> {
    /// The value for this scale.
    pub fn size<T>(&self, quick: T, usual: T, full: T) -> T {
        match self.scale {
            Scale::Quick => quick,
            Scale::Usual => usual,
            Scale::Full => full,
        }
    }

    /// Endless distinct hashes, for one purpose under the seed.
    pub fn hashes(&self, purpose: impl ToString) -> impl Iterator<Item = u64> {
        random_words(KeyHasher::xxh3(self.seeding.seed).hash(purpose.to_string()))
    }

    /// The default sampling, with few probes at the quick scale.
    pub fn trials(&self) -> Trials {
        Trials { probes: self.size(Some(500), None, None), ..Trials::new(self.seeding) }
    }

    /// A design from its text, holding `keys` keys. What the text leaves out is sized for `target`.
    pub fn sized(&self, text: &str, keys: u64, target: Target) -> Result<Plan> {
        let spec: bloomlab::Spec = text.parse()?;
        Ok(Plan::new(&Choice { entry: catalog::find(spec.variant())?.clone(), spec }, keys, target))
    }

    /// A design from its full text, holding `keys` keys.
    pub fn fixed(&self, text: &str, keys: u64) -> Result<Plan> {
        let mut plan = self.sized(text, keys, Target::Unstated)?;
        plan.row.target_fpr = None;
        Ok(plan)
    }

    /// Measures the rates of each plan, and fills in its figure.
    pub fn rates(&self, measure: Measure, cases: Vec<(Figure, Plan)>) -> Vec<Record> {
        self.rates_with(
            measure,
            cases.into_iter().map(|(figure, plan)| (figure, plan, self.trials())).collect(),
        )
    }

    /// [`rates`](Self::rates), with each case's own sampling.
    pub fn rates_with(&self, measure: Measure, cases: Vec<(Figure, Plan, Trials)>) -> Vec<Record> {
        self.progress.begin(cases.len() as u64 * STEPS);
        let run = |(figure, plan, trials): (Figure, Plan, Trials)| {
            (figure, trials.measure(plan, self.progress))
        };
        let (figures, points): (Vec<Figure>, Vec<Point>) = cases.into_iter().map(run).unzip();
        let fill_in = |(figure, row): (Figure, Row)| {
            let figure = Figure { predicted: row.predicted_fpr, ..figure };
            let figure =
                match (measure, row.implied_fpr, row.trials, row.false_positives.zip(row.probes)) {
                    (Measure::Implied, Some(mean), Some(trials), _) => figure
                        .measuring(mean, row.implied_sd.unwrap_or(0.0) / (trials as f64).sqrt()),
                    (Measure::Probed, _, _, Some((hits, probes))) => figure.counting(hits, probes),
                    _ => figure,
                };
            Record { figure, row }
        };
        figures
            .into_iter()
            .zip(settle(points, FALSE_ALARM_RATE / MOST_BATCHES))
            .map(fill_in)
            .collect()
    }

    /// Times these variants against each other on random keys, at a rate of 1%.
    pub fn race(&self, entries: &[&Entry], keys: u64) -> Result<Vec<Row>> {
        let queries = self.size(20_000, Workload::QUERIES, Workload::QUERIES);
        let [members, strangers] = [0..keys, keys..keys + queries]
            .map(|range| Pattern::Random.keys(self.seeding.seed, range));
        let workload = Workload {
            source: Pattern::Random.name(),
            members,
            stream: None,
            strangers,
            log: None,
        };
        let plans = entries
            .iter()
            .map(|&entry| Plan::new(&Choice::from(entry), keys, Target::Unstated))
            .collect();
        let points = Hashed::new(&workload, self.seeding).race(plans, None, self.progress);
        Ok(settle(points, FALSE_ALARM_RATE / MOST_BATCHES))
    }
}

/// Runs a study under four seeds. Its titles may differ only in their figures, unless they rest on times.
#[cfg(test)]
pub fn under_each_seed(name: &str) -> Vec<Vec<Record>> {
    let (titles, runs): (Vec<String>, Vec<_>) = (0..4).map(|seed| quickly(name, seed)).unzip();
    let words = |titles: &String| titles.replace(|it: char| it.is_ascii_digit() || it == '.', "");
    let is_timed = runs[0].iter().any(|it| it.row.miss_ns.is_some());
    assert!(is_timed || titles.iter().all(|it| words(it) == words(&titles[0])), "{titles:#?}");
    runs
}

/// Runs a study at the quick scale, through its CSV, and checks what holds for every study.
#[cfg(test)]
fn quickly(name: &str, seed: u64) -> (String, Vec<Record>) {
    use crate::report::chart::Medium;

    let study = crate::studies::ALL.iter().find(|study| study.kind.name == name).unwrap();
    let lab = Lab {
        scale: Scale::Quick,
        seeding: Seeding { seed, ..Seeding::default() },
        entries: catalog::entries(),
        contenders: &[],
        progress: &(),
    };
    let csv = super::to_csv(&(study.run)(&lab).unwrap()).unwrap();
    let section = (study.kind.present)(&csv).unwrap();
    assert!(!section.to_text().contains("NaN"), "{}", section.to_text());
    for chart in &section.parts[0].charts {
        assert!(
            !chart.title.contains("NaN")
                && !chart.note.contains("NaN")
                && chart.to_svg(Medium::Paper).is_ok()
        );
    }
    // A file that has lost rows still gives a report.
    let lines: Vec<&[u8]> = csv.split_inclusive(|&byte| byte == b'\n').collect();
    assert!((study.kind.present)(&lines[..2].concat()).is_ok());

    let records = super::from_csv(&csv).unwrap();
    for record in records.iter().filter(|record| record.figure.flaw.is_empty()) {
        assert!(
            record.row.verdict != Some(super::Verdict::Differs) && !record.row.is_skipped(),
            "{record:?}"
        );
    }
    (section.parts[0].charts.iter().map(|it| format!("{}. ", it.title)).collect(), records)
}
