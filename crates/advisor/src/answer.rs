//! Which candidate wins, and the order of the rest.

use std::cmp::Ordering;

use bloomlab::catalog::{Choice, Entry, Target};

use crate::impasse::Unmet;
use crate::serving::serving;
use crate::ways_out::{Impasse, or_refusal};
use crate::{Aim, Candidate, Message, Needs, Repeats, Timings, Wishes, shortlist};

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
    candidate.full_bits() as f64
}

fn in_order<const N: usize>(a: [f64; N], b: [f64; N]) -> Ordering {
    a.partial_cmp(&b).unwrap_or(Ordering::Equal)
}

impl Answer {
    /// Ranks the designs of these variants. If none will do, the error says what would.
    pub fn new(
        entries: &[Entry],
        wishes: &Wishes,
        repeats: &Repeats,
        timings: &Timings,
    ) -> Result<Self, Message> {
        wishes.ensure_no_index()?;
        let mut answer = or_refusal(wishes, |wishes| Self::unranked(entries, wishes, repeats))?;
        for candidate in &mut answer.candidates {
            candidate.times = timings.estimate(&*candidate.design, candidate.load);
        }
        answer.rank();
        Ok(answer)
    }

    fn unranked(entries: &[Entry], wishes: &Wishes, repeats: &Repeats) -> Result<Self, Impasse> {
        let needs = wishes.needs(entries)?;
        let (choices, mut dropped) = serving(entries, wishes, &needs, repeats);
        let mut candidates = Vec::new();
        for choice in choices {
            match shortlist(&choice, &needs, repeats) {
                Ok(own) => candidates.extend(own),
                Err(reason) => dropped.push((choice, reason)),
            }
        }
        if candidates.is_empty() {
            return Err(Unmet { entries, wishes, needs: &needs, repeats }.explain(&dropped));
        }
        Ok(Self { needs, candidates, dropped })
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
            Aim::Rate => near_least(self.all(), SAME_RATE, score),
            Aim::Space | Aim::Wire => near_least(near_least(self.all(), 0.0, score), 0.0, size),
            Aim::Balanced | Aim::Speed | Aim::Cost => self.frugal(),
        }
    }

    /// Those whose rate still serves. Where the rate was chosen for the pick, many have a far higher one.
    fn useful<'a>(&self, mut among: Vec<&'a Candidate>) -> Vec<&'a Candidate> {
        let (pick, needs) = (self.pick(), &self.needs);
        among.retain(|it| match needs.aim {
            Aim::Cost => it.score(needs) <= 2.0 * pick.score(needs),
            Aim::Rate => it.fpr <= (2.0 * pick.fpr).max(Target::DEFAULT_FPR),
            _ => true,
        });
        among
    }

    fn quickest(&self, among: Vec<&Candidate>, time: impl Fn(&Candidate) -> f64) -> usize {
        self.best(near_least(among, SAME_TIME, &time), |it| [size(it), time(it)])
    }

    /// The place of the design with the least memory. Where the memory chose the rate, it has that rate.
    pub fn smallest(&self) -> usize {
        let among =
            if self.needs.aim == Aim::Rate { self.eligible() } else { self.useful(self.all()) };
        self.best(among, |it| [size(it), self.time_ns(it)])
    }

    /// The place of the design with the least time.
    pub fn fastest(&self) -> usize {
        let fastest = self.quickest(self.useful(self.frugal()), |it| self.time_ns(it));
        if self.time_ns(&self.candidates[fastest]) < self.time_ns(self.pick()) {
            fastest
        } else {
            0
        }
    }

    /// Whether another candidate is as good as the pick, within what timing can tell apart.
    pub fn is_tied(&self, other: &Candidate) -> bool {
        let is_close = |figure: &dyn Fn(&Candidate) -> f64| {
            (figure(other) / figure(self.pick()) - 1.0).abs() <= SAME_TIME
        };
        is_close(&|it| it.burden(&self.needs))
            && is_close(&|it| self.time_ns(it))
            && self.eligible().iter().any(|it| std::ptr::eq(*it, other))
    }

    /// The places of the pick, the smallest and the fastest, with those names.
    pub fn roles(&self) -> [(&'static str, usize); 3] {
        [("pick", 0), ("smallest", self.smallest()), ("fastest", self.fastest())]
    }

    /// Puts the candidates in order again, after their times or sizes have changed.
    pub fn rank(&mut self) {
        let eligible = self.eligible();
        let pick = self.quickest(eligible.clone(), |it| it.burden(&self.needs));
        let standing = |place: usize| {
            let candidate = &self.candidates[place];
            match eligible.iter().any(|it| std::ptr::eq(*it, candidate)) {
                _ if place == pick => [0.0; 3],
                true => [1.0, candidate.burden(&self.needs), size(candidate)],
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
            close(self.eligible(), &|it| it.burden(&self.needs)),
            close(self.useful(self.frugal()), &|it| self.time_ns(it)),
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
