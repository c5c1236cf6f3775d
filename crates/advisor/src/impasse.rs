//! When no filter fits: the cause, and the changes that would remove it.

use bloomlab::catalog::{Choice, Entry, Target};
use bloomlab::{Abilities, Ability, text};

use crate::message::say;
use crate::rates::lowest_that;
use crate::serving::{able, serving};
use crate::ways_out::Impasse;
use crate::{Aim, Candidate, Field, Message, Needs, Remedy, Repeats, Wishes, shortlist};

/// Past this a filter turns almost nothing away.
pub const HOPELESS_FPR: f64 = 0.9;

/// A request that no design meets.
pub struct Unmet<'a> {
    pub entries: &'a [Entry],
    pub wishes: &'a Wishes,
    pub needs: &'a Needs,
    pub repeats: &'a Repeats,
}

impl Unmet<'_> {
    /// `dropped` has each variant's own reason.
    pub fn explain(&self, dropped: &[(Choice, Message)]) -> Impasse {
        let Self { wishes, needs, .. } = self;
        let mut impasse = match self.least_bytes(needs.highest_fpr()).zip(wishes.max_bytes) {
            Some((least, most)) => self.too_large(least, most),
            None if dropped.iter().all(|it| able(&it.0, needs).is_err()) => self.lacking(),
            None => self.out_of_reach(),
        };
        if let [(only, reason)] = dropped {
            impasse.cause = say!(only.entry.name(), ": ", reason.clone());
        }
        if impasse.proposals.is_empty() && wishes.grow_to.is_some() {
            impasse.proposals.push(vec![Remedy::Without(Field::GrowTo)]);
        }
        if !wishes.variants.is_empty() {
            impasse.proposals.push(vec![Remedy::Without(Field::Variants)]);
        }
        Impasse { cause: say!("nothing fits. ", impasse.cause), ..impasse }
    }

    fn candidates(&self, wishes: &Wishes, needs: &Needs) -> impl Iterator<Item = Candidate> {
        let (choices, _) = serving(self.entries, wishes, needs, self.repeats);
        choices.into_iter().flat_map(|it| shortlist(&it, needs, self.repeats)).flatten()
    }

    fn works(&self, remedies: &[Remedy]) -> bool {
        let wishes = self.wishes.with(remedies);
        wishes
            .needs(self.entries)
            .is_ok_and(|needs| self.candidates(&wishes, &needs).next().is_some())
    }

    /// The least memory for a rate, were there no limit.
    fn least_bytes(&self, fpr: f64) -> Option<u64> {
        let needs = Needs { fpr: Some(fpr), max_bits: None, aim: Aim::Space, ..self.needs.clone() };
        self.candidates(self.wishes, &needs).map(|it| it.most_bits.div_ceil(8)).min()
    }

    /// The furthest growth that works, in halves of what was asked.
    fn less_growth(&self) -> Option<Vec<Remedy>> {
        let (capacity, fullest) = (self.needs.capacity, self.needs.fullest());
        let ends = (1..64).rev().filter_map(|doublings| capacity.checked_mul(1 << doublings));
        let remedies =
            ends.filter(|&end| end < fullest).map(|end| vec![Remedy::Count(Field::GrowTo, end)]);
        remedies.into_iter().find(|it| self.works(it))
    }

    fn when_grown(&self) -> String {
        let keys = text::counted(self.needs.fullest(), "key");
        if self.needs.has(Ability::Grow) { format!("{keys}, once grown,") } else { keys }
    }

    fn lacking(&self) -> Impasse {
        let Self { wishes, needs, entries, .. } = self;
        let is_possible = |abilities: &Abilities| {
            let grow_to = needs.grow_to.filter(|_| abilities.has(Ability::Grow));
            let fewer = Needs { abilities: *abilities, grow_to, ..Needs::clone(needs) };
            wishes.choices(entries).iter().any(|it| able(it, &fewer).is_ok())
        };
        let subset = |mask: u32| {
            let kept = needs.abilities.iter().zip(0..).filter(|(_, bit)| mask >> bit & 1 == 1);
            Abilities::from_iter(kept.map(|it| it.0))
        };
        let possible = Vec::from_iter(
            (0..1 << needs.abilities.iter().count()).map(subset).filter(is_possible),
        );
        let is_largest =
            |ours: &&Abilities| possible.iter().all(|other| other == *ours || !other.meet(**ours));
        let fewer = possible.iter().filter(is_largest).map(|&kept| wishes.needing_only(kept));
        let rough =
            (needs.has(Ability::Count) && !needs.rough_counts).then(|| vec![Remedy::RoughCounts]);
        let rough = rough.filter(|it| self.works(it));
        let cause = format!("No variant can {}", text::list(&needs.abilities.names()));
        Impasse { cause: cause.into(), proposals: rough.into_iter().chain(fewer).collect() }
    }

    fn out_of_reach(&self) -> Impasse {
        let fpr = self.needs.highest_fpr();
        let mut laxer = (1..)
            .map(|power| text::rounded_up(fpr * 10f64.powi(power) * 0.999_999, 2))
            .take_while(|&it| it < 1.0);
        let laxer =
            laxer.find(|&rate| self.least_bytes(rate).is_some()).map(|it| vec![Remedy::Fpr(it)]);
        let (keys, rate) = (self.when_grown(), text::round_rate(fpr));
        Impasse {
            cause: format!("No design with these needs holds {keys} at a rate of {rate}").into(),
            proposals: laxer.into_iter().chain(self.less_growth()).collect(),
        }
    }

    fn too_large(&self, least_bytes: u64, most_bytes: u64) -> Impasse {
        let (needs, keys, memory) = (self.needs, self.when_grown(), text::bytes(most_bytes as f64));
        let rate = text::round_rate(needs.highest_fpr());
        let bound = needs.fullest() as f64 * -needs.highest_fpr().log2() / 8.0;
        let cause = match needs.fpr {
            None => format!(
                "In {memory}, no design with these needs holds {keys} at a useful rate, of at most {rate}"
            ),
            Some(_) if (most_bytes as f64) < bound => format!(
                "In {memory}, no filter can hold {keys} at a rate of {rate}, since n log2(1/p) bits is {}",
                text::bytes(bound)
            ),
            _ => {
                format!("In {memory}, no design with these needs holds {keys} at a rate of {rate}")
            }
        };
        // Sizing to a budget can fall a little short of sizing to a rate, so larger sizes are tried too.
        let memory_from = |least: u64, also: Option<Remedy>| {
            let size = |step| text::rounded_up(least as f64 * 1.02f64.powi(step), 3).ceil() as u64;
            let mut remedies = (0..40).map(|step| {
                Vec::from_iter([Remedy::MaxMemory(size(step))].into_iter().chain(also))
            });
            remedies.find(|it| self.works(it))
        };
        let usual = || {
            memory_from(
                self.least_bytes(Target::DEFAULT_FPR)?,
                Some(Remedy::Fpr(Target::DEFAULT_FPR)),
            )
        };
        let laxer =
            lowest_that(HOPELESS_FPR, needs.highest_fpr(), |it| self.works(&[Remedy::Fpr(it)]));
        let proposals = [
            memory_from(least_bytes, None),
            needs.fpr.is_none().then(usual).flatten(),
            laxer.map(|rate| vec![Remedy::Fpr(rate)]),
            self.less_growth(),
        ];
        Impasse { cause: cause.into(), proposals: proposals.into_iter().flatten().collect() }
    }
}
