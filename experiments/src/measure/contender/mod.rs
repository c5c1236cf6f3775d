//! Filters that are known only by their answers: another program, or a Rust type.

mod exam;
mod program;

use std::panic::catch_unwind;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use bloomlab::Goal;
use rayon::prelude::*;
use serde::Deserialize;

use super::stats::Sample;
use super::verdict::Answers;
use super::{Point, Progress, Row, Target, Trials, timing};
use crate::input::Workload;
use crate::machine;
use exam::Exam;
use program::Program;

/// In `fpr`, a filter is asked about at most this many of its members.
const MOST_MEMBERS_ASKED: usize = 200_000;

/// A filter of your own, for [`run_with`](crate::run_with). It hashes its own keys.
pub trait BlackBox {
    /// A filter of these distinct keys. An integer key comes as its digits.
    fn build(keys: &[&str], goal: Goal, seed: u64) -> Self;
    /// Whether the key may be a member.
    fn contains(&self, key: &str) -> bool;
    /// All the memory that it holds to answer a query.
    fn bits(&self) -> u64;
}

/// What one filter says of itself, and of each query.
#[derive(Deserialize)]
struct Reply {
    bits: f64,
    build_ns: Option<f64>,
    query_ns: Option<f64>,
    #[serde(skip)]
    answers: Vec<bool>,
}

/// A reply, set against the truth.
struct Mark {
    reply: Reply,
    probes: u64,
    false_positives: u64,
    false_negatives: u64,
}

type Sit = dyn Fn(&Exam, &dyn Progress) -> Result<Reply> + Send + Sync;

#[derive(Clone)]
pub struct Contender {
    pub name: String,
    sit: Arc<Sit>,
}

impl Contender {
    /// Reads `NAME=COMMAND`.
    pub fn program(text: &str, timeout: Option<Duration>) -> Result<Self> {
        let (name, command) = text.split_once('=').unwrap_or((text, ""));
        let program = Program::new(name, command, timeout)?;
        Self::named(name, Arc::new(move |exam, progress| program.sit(exam, progress)))
    }

    pub fn of_type<F: BlackBox>(name: &str) -> Result<Self> {
        let sit = |exam: &Exam, _: &dyn Progress| {
            let [members, queries] =
                [&exam.members, &exam.queries].map(|it| Vec::from_iter(it.lines()));
            let goal = exam.target.request(exam.keys)?.goal();
            let run = || {
                let (filter, build) =
                    timing::per_key(members.len(), || F::build(&members, goal, exam.seed));
                let ask = || queries.iter().map(|key| filter.contains(key)).collect();
                let (answers, query) = timing::per_key(queries.len(), ask);
                let [build_ns, query_ns] = [build, query].map(Some);
                Reply { bits: filter.bits() as f64, build_ns, query_ns, answers }
            };
            catch_unwind(run).map_err(|_| anyhow!("it crashed, with a panic"))
        };
        Self::named(name, Arc::new(sit))
    }

    fn named(name: &str, sit: Arc<Sit>) -> Result<Self> {
        let is_allowed = |it: char| it.is_ascii_alphanumeric() || "-_.@/+".contains(it);
        ensure!(
            name.starts_with(|it: char| it.is_ascii_alphanumeric())
                && name.chars().all(is_allowed)
                && name.len() <= 40,
            "a contender's name starts with a letter or digit, and has up to 40 of those and of -_.@/+"
        );
        Ok(Self { name: name.into(), sit })
    }

    /// Its point in a comparison, from one filter.
    pub fn race(
        &self,
        workload: &Workload,
        target: Target,
        seed: u64,
        progress: &dyn Progress,
    ) -> Point {
        let Workload { members, strangers, source, .. } = workload;
        progress.working_on(&self.name);
        let mark = self.mark(&Exam::new(members, usize::MAX, strangers, target, seed), progress);
        let row = Row::asking(&self.name, members.len() as u64, target);
        point(Row { keys: (*source).into(), seed: Some(seed), ..row }, mark.map(|it| vec![it]))
    }

    /// Its point in `fpr`, from several filters. Each has other keys, since a contender may ignore its seed.
    pub fn sample(
        &self,
        keys: u64,
        target: Target,
        trials: &Trials,
        progress: &dyn Progress,
    ) -> Point {
        let (pattern, seed) = (trials.pattern, trials.seeding.seed);
        let row = Row::asking(&self.name, keys, target);
        let count = trials.count.unwrap_or((100_000 / keys).clamp(2, 40));
        let in_all = row.target_fpr.map_or(1e6, |fpr| (1e3 / fpr).clamp(2e5, 2e6)) as u64;
        let each = keys.saturating_add(trials.probes.unwrap_or(in_all.div_ceil(count)));
        let first = seed % 16 * count;
        let trial = |index: u64| {
            let start = (first + index) * each;
            let [members, strangers] =
                [start..start + keys, start + keys..start + each].map(|it| pattern.keys(seed, it));
            let exam = Exam::new(
                &members,
                MOST_MEMBERS_ASKED,
                &strangers,
                target,
                seed.wrapping_add(index),
            );
            self.mark(&exam, progress)
        };
        let all = || {
            ensure!(
                (first + count).saturating_mul(each) < pattern.supply(),
                "there are too few {} keys for so many trials and probes",
                pattern.name()
            );
            let at_once = count.min(rayon::current_num_threads() as u64);
            let bytes = each.saturating_mul(at_once * (3 * pattern.bytes_per_key() + 20));
            machine::ensure_memory(bytes, "writing its keys")?;
            // The first runs alone, so that a failure is met once.
            let mut marks = vec![trial(0)?];
            marks.extend((1..count).into_par_iter().map(trial).collect::<Result<Vec<_>>>()?);
            Ok(marks)
        };
        progress.working_on(&self.name);
        point(Row { keys: pattern.name().into(), seed: Some(seed), ..row }, all())
    }

    fn mark(&self, exam: &Exam, progress: &dyn Progress) -> Result<Mark> {
        let mut reply = (self.sit)(exam, progress)?;
        let answers = std::mem::take(&mut reply.answers);
        let count = |is_member, answer| {
            exam.is_member.iter().zip(&answers).filter(|&it| it == (&is_member, &answer)).count()
                as u64
        };
        let (false_positives, false_negatives) = (count(false, true), count(true, false));
        Ok(Mark {
            reply,
            probes: false_positives + count(false, false),
            false_positives,
            false_negatives,
        })
    }
}

fn point(mut row: Row, marks: Result<Vec<Mark>>) -> Point {
    let marks = match marks {
        Ok(marks) => marks,
        Err(reason) => return row.skipped(format!("{reason:#}")).into(),
    };
    let sample = |value: fn(&Mark) -> Option<f64>| {
        let values: Option<Vec<f64>> = marks.iter().map(value).collect();
        values.map(|values| Sample::of(&values))
    };
    let mean = |value| sample(value).map(|it| it.mean);
    (row.design, row.contender) = (row.variant.clone(), Some(true));
    row.build_ns = mean(|it| it.reply.build_ns);
    row.hit_ns = mean(|it| it.reply.query_ns);
    row.miss_ns = row.hit_ns;
    let rates = marks.iter().map(|it| it.false_positives as f64 / it.probes as f64);
    let answers = Answers {
        rates: Sample::of(&Vec::from_iter(rates)),
        probes: marks.iter().map(|it| it.probes).sum(),
        false_positives: marks.iter().map(|it| it.false_positives).sum(),
        false_negatives: marks.iter().map(|it| it.false_negatives).sum(),
    };
    let mut point = Point::answering(row, answers);
    point.row.set_size(mean(|it| Some(it.reply.bits)).unwrap_or(0.0), None);
    point
}
