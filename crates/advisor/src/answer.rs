//! Which candidate wins, and the order of the rest.

use std::cmp::Ordering;

use bloomlab::catalog::Choice;

use crate::message::say;
use crate::{Aim, Candidate, Message, Needs, Repeats, Timings, impasse, shortlist};

/// The share of memory past the least that the aim `balanced` will spend on speed.
pub const BALANCE: f64 = 0.1;
/// Times this close are one, so the smaller design wins. It is about what timing can tell apart.
const SAME_TIME: f64 = 0.04;
const SAME_RATE: f64 = 0.005;
/// A timing on another machine or of a like design may be out by this factor.
const DOUBT: f64 = 2.0;

/// Every design that meets the needs. No other beats the pick on every count.
#[derive(Clone)]
pub struct Answer {
    /// What was asked.
    pub needs: Needs,
    /// Best first.
    pub candidates: Vec<Candidate>,
    /// The variants that cannot meet the needs, each with its reason.
    pub dropped: Vec<(Choice, Message)>,
}

/// Those whose figure is within a share of the least.
fn near_least(
    mut all: Vec<&Candidate>,
    share: f64,
    figure: impl Fn(&Candidate) -> f64,
) -> Vec<&Candidate> {
    let least = all.iter().map(|it| figure(it)).fold(f64::INFINITY, f64::min);
    all.retain(|it| figure(it) <= least * (1.0 + share));
    all
}

fn size(candidate: &Candidate) -> f64 {
    candidate.bits as f64
}

fn in_order<const N: usize>(a: [f64; N], b: [f64; N]) -> Ordering {
    a.partial_cmp(&b).unwrap_or(Ordering::Equal)
}

impl Answer {
    /// Ranks the designs of these variants. If none will do, the error says what would.
    pub fn new(
        choices: &[Choice],
        needs: &Needs,
        repeats: &Repeats,
        timings: &Timings,
    ) -> Result<Self, Message> {
        let mut answer = Self { needs: needs.clone(), candidates: Vec::new(), dropped: Vec::new() };
        for choice in choices {
            match shortlist(choice, needs, repeats) {
                Ok(candidates) => answer.candidates.extend(candidates),
                Err(reason) => answer.dropped.push((choice.clone(), reason)),
            }
        }
        if answer.candidates.is_empty() {
            return Err(say!("nothing fits. ", impasse::explain(choices, needs, repeats)));
        }
        answer
            .candidates
            .iter_mut()
            .for_each(|it| it.times = timings.estimate(&*it.design, it.load));
        answer.rank();
        Ok(answer)
    }

    /// The best design.
    pub fn pick(&self) -> &Candidate {
        &self.candidates[0]
    }

    /// A candidate's time for a key.
    pub fn time_ns(&self, candidate: &Candidate) -> f64 {
        self.needs.time_ns(&candidate.times)
    }

    /// The first of these in the order of two figures, and then of the other counts.
    fn best(&self, among: Vec<&Candidate>, figures: impl Fn(&Candidate) -> [f64; 2]) -> usize {
        let counts = |it: &Candidate| {
            let [first, second] = figures(it);
            [first, second, self.time_ns(it), it.fpr, it.wire_bits as f64]
        };
        let best = among.into_iter().min_by(|a, b| in_order(counts(a), counts(b)));
        best.and_then(|best| self.candidates.iter().position(|it| std::ptr::eq(it, best)))
            .unwrap_or(0)
    }

    fn all(&self) -> Vec<&Candidate> {
        self.candidates.iter().collect()
    }

    /// Those on which memory is well spent for speed.
    fn frugal(&self) -> Vec<&Candidate> {
        let frugal = Vec::from_iter(self.candidates.iter().filter(|it| !it.is_lavish(&self.needs)));
        if frugal.is_empty() { self.all() } else { frugal }
    }

    /// The candidates among which time chooses the pick.
    fn eligible(&self) -> Vec<&Candidate> {
        let score = |it: &Candidate| it.score(&self.needs);
        match self.needs.aim {
            Aim::Balanced => near_least(self.all(), BALANCE, size),
            Aim::Rate => near_least(near_least(self.all(), SAME_RATE, score), BALANCE, size),
            Aim::Space | Aim::Wire => near_least(near_least(self.all(), 0.0, score), 0.0, size),
            Aim::Speed | Aim::Cost => self.frugal(),
        }
    }

    /// What time makes of a candidate, which under the aim `cost` includes its false positives.
    fn cost(&self, candidate: &Candidate) -> f64 {
        if self.needs.aim == Aim::Cost {
            candidate.score(&self.needs)
        } else {
            self.time_ns(candidate)
        }
    }

    fn quickest(&self, among: Vec<&Candidate>, time: impl Fn(&Candidate) -> f64) -> usize {
        self.best(near_least(among, SAME_TIME, &time), |it| [size(it), time(it)])
    }

    /// The place of the design with the least memory. Where the memory chose the rate, it has that rate.
    pub fn smallest(&self) -> usize {
        let among = if self.needs.aim == Aim::Rate { self.eligible() } else { self.all() };
        self.best(among, |it| [size(it), self.time_ns(it)])
    }

    /// The place of the design with the least time.
    pub fn fastest(&self) -> usize {
        let fastest = self.quickest(self.frugal(), |it| self.time_ns(it));
        if self.time_ns(&self.candidates[fastest]) < self.time_ns(self.pick()) {
            fastest
        } else {
            0
        }
    }

    /// The places of the pick, the smallest and the fastest, with those names.
    pub fn roles(&self) -> [(&'static str, usize); 3] {
        [("pick", 0), ("smallest", self.smallest()), ("fastest", self.fastest())]
    }

    /// Puts the candidates in order again, after their times or sizes have changed.
    pub fn rank(&mut self) {
        let eligible = self.eligible();
        let pick = self.quickest(eligible.clone(), |it| self.cost(it));
        let standing = |place: usize| {
            let candidate = &self.candidates[place];
            match eligible.iter().any(|it| std::ptr::eq(*it, candidate)) {
                _ if place == pick => [0.0; 3],
                true => [1.0, self.cost(candidate), size(candidate)],
                false if self.needs.aim == Aim::Balanced => {
                    [2.0, size(candidate), self.cost(candidate)]
                }
                false => [2.0, candidate.score(&self.needs), size(candidate)],
            }
        };
        let mut order = Vec::from_iter(0..self.candidates.len());
        order.sort_by(|&a, &b| in_order(standing(a), standing(b)));
        self.candidates = order.into_iter().map(|place| self.candidates[place].clone()).collect();
    }

    /// The places of the designs that a real timing could make the pick or the fastest, likeliest first
    /// and up to `most` of each kind, and that of the smallest.
    pub fn contenders(&self, most: usize) -> Vec<usize> {
        let close = |among, time: &dyn Fn(&Candidate) -> f64| {
            let mut close = near_least(among, DOUBT - 1.0, time);
            close.sort_by(|a, b| time(a).total_cmp(&time(b)));
            close.truncate(most);
            close
        };
        let close = [
            close(self.eligible(), &|it| self.cost(it)),
            close(self.frugal(), &|it| self.time_ns(it)),
        ]
        .concat();
        let named = [0, self.smallest(), self.fastest()];
        let is_contender = |&place: &usize| {
            named.contains(&place)
                || close.iter().any(|it| std::ptr::eq(*it, &self.candidates[place]))
        };
        (0..self.candidates.len()).filter(is_contender).collect()
    }
}
