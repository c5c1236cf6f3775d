//! Every design that meets the needs, by the models.

use std::sync::Arc;

use bloomlab::catalog::{AnyDesign, Choice, Target};
use bloomlab::text;
use bloomlab::{Ability, Request};
use bloomlab_core::design::search::least;

use crate::rates::lowest_that;
use crate::serving::{able, doublings_in};
use crate::{Aim, Message, Needs, Repeats, Times};

/// Under the aim `cost`, rates are tried at which false positives add these times to a miss.
const PENALTIES_NS: [f64; 6] = [0.02, 0.1, 0.4, 1.5, 6.0, 25.0];

/// About what a hash set of the keys' hashes takes. Spending more than this to save time, or to save
/// on the wire with no limit given, would defeat the purpose of a filter.
const LAVISH_BITS_PER_KEY: u64 = 128;

/// So little memory costs nothing.
const FREE_BITS: u64 = 8 * 4_000;
/// Under the aim `balanced`, half the time is worth a tenth more memory: 1.1 to this power is 2.
const BALANCED_MEMORY_POWER: f64 = 7.27;
/// About what hashing adds to any lookup. Beside it, a fraction of a nanosecond is no gain.
const HASHING_NS: f64 = 4.0;

/// A cost, weighed so that twice the memory must halve it. Lower is better.
pub(crate) fn cost_with_memory(cost: f64, bits: u64) -> f64 {
    cost * bits.max(FREE_BITS) as f64
}

/// A time, weighed so that half of it is worth a tenth more memory. Lower is better.
pub(crate) fn balanced(time: f64, bits: u64) -> f64 {
    time * (bits.max(FREE_BITS) as f64).powf(BALANCED_MEMORY_POWER)
}

/// One design that meets the needs.
#[derive(Clone)]
pub struct Candidate {
    /// Its variant, with the parameters that were not left to sizing.
    pub setting: Choice,
    target: Target,
    /// The design.
    pub design: Arc<dyn AnyDesign>,
    /// The keys that it is sized for, with the room that their repeats take.
    pub load: u64,
    /// Its size in memory.
    pub bits: u64,
    /// Its size once it has grown as far as it must, if growth is needed.
    pub grown_bits: Option<u64>,
    /// The size that it is all but sure to stay within, even then.
    pub most_bits: u64,
    /// Its size when saved.
    pub wire_bits: u64,
    /// Its rate when it is as full as it may be.
    pub fpr: f64,
    /// Its times, which are zero until an [`Answer`](crate::Answer) has set them.
    pub times: Times,
}

impl Candidate {
    /// Its variant's name.
    pub fn variant(&self) -> &'static str {
        self.setting.entry.name()
    }

    /// Its size when it is as full as it must be able to be.
    pub fn full_bits(&self) -> u64 {
        self.grown_bits.unwrap_or(self.bits)
    }

    /// The most keys that it can grow to, if growth is needed.
    pub fn cap(&self, needs: &Needs) -> Option<u64> {
        self.grown_bits?;
        Some(match doublings_in(&self.design.spec()) {
            Some(doublings) => needs.capacity.saturating_mul(1 << doublings),
            None => least(needs.fullest(), u64::MAX, |keys| self.design.bits(keys) == u64::MAX)
                .map_or(u64::MAX, |keys| keys - 1),
        })
    }

    /// Its time, weighed against whatever the aim trades for time. Lower is better.
    pub fn burden(&self, needs: &Needs) -> f64 {
        let (time, bits) = (needs.time_ns(&self.times), self.full_bits());
        match needs.aim {
            Aim::Balanced | Aim::Rate => balanced(time, bits),
            Aim::Cost => cost_with_memory(self.score(needs) + HASHING_NS, bits),
            Aim::Space | Aim::Wire | Aim::Speed => time,
        }
    }

    /// Its figure under an aim, in the aim's own unit. Lower is better.
    pub fn score(&self, needs: &Needs) -> f64 {
        match needs.aim {
            Aim::Space => self.full_bits() as f64,
            Aim::Wire => self.wire_bits as f64,
            Aim::Rate => self.fpr.max(needs.lowest_fpr()),
            Aim::Balanced | Aim::Speed => needs.time_ns(&self.times),
            // After Lang, Neumann, Kemper and Boncz, "Performance-Optimal Filtering", 2019.
            Aim::Cost => {
                needs.time_ns(&self.times) + (1.0 - needs.hit_rate) * self.fpr * needs.price_ns
            }
        }
    }

    /// Whether it takes more memory than a filter is worth.
    pub fn is_lavish(&self, needs: &Needs) -> bool {
        // Any table is some words long, however few its keys.
        self.bits / LAVISH_BITS_PER_KEY > needs.capacity.max(32)
    }

    /// Its like for another number of keys.
    pub fn at_scale(&self, keys: u64) -> bloomlab::Result<Arc<dyn AnyDesign>> {
        let Choice { entry, spec } = self.setting.clone();
        let (spec, target) = match entry.parameters().first() {
            _ if keys == self.load => return Ok(self.design.clone()),
            Some(size) if self.setting.is_size_fixed() => {
                (spec.without(size), Target::Fpr(self.fpr.clamp(1e-11, 0.9)))
            }
            _ => (spec, self.target),
        };
        entry.fit(&spec, target.request(keys)?).map(Arc::from)
    }

    /// The design of a setting for a target, or why there is none.
    fn sized(
        setting: Choice,
        target: Target,
        needs: &Needs,
        repeats: &Repeats,
    ) -> Result<Self, String> {
        let load = needs.capacity.saturating_add(repeats.room_in(&setting.entry));
        let target = match target {
            Target::BitsPerKey(bits) => {
                Target::BitsPerKey(bits * (needs.capacity as f64 / load as f64))
            }
            rate => rate,
        };
        let design: Arc<dyn AnyDesign> =
            setting.sure_design(load, target).map_err(|it| it.to_string())?.into();
        let (spec, grows) = (design.spec(), needs.has(Ability::Grow));
        // A counter with no side table sticks at its top, and three keys may well share one.
        let sticks = needs.has(Ability::Remove) && !setting.entry.abilities().has(Ability::Count);
        let width = spec.count("width", 1..=32u32).ok().flatten().filter(|_| sticks);
        if width.is_some_and(|width| repeats.keys_past((1 << width) / 3) > needs.keys / 100) {
            return Err("has counters that would stick on these repeats".into());
        }
        let growth = doublings_in(&spec).filter(|_| grows).map(|doublings| 1u64 << doublings);
        let fullest = design.predict(load.saturating_mul(growth.unwrap_or(1)));
        let bound = spec.rate("fpr").ok().flatten().filter(|_| grows);
        let grown_load = (needs.fullest() as f64 * (load as f64 / needs.capacity as f64)) as u64;
        let grown_bits = grows.then(|| design.bits(grown_load));
        if grown_bits == Some(u64::MAX) {
            return Err(format!(
                "cannot grow to {} at this rate",
                text::counted(needs.fullest(), "key")
            ));
        }
        let mut candidate = Self {
            load,
            grown_bits,
            bits: design.bits(load),
            most_bits: grown_bits.unwrap_or(design.most_bits(load)),
            wire_bits: design.wire_bits(load).unwrap_or(design.bits(load)),
            fpr: bound.unwrap_or(fullest.ok_or("has no model to size it by")?.fpr),
            times: Times::default(),
            setting,
            target,
            design,
        };
        if repeats.matter_to(&candidate.setting.entry) {
            let extra = candidate
                .bits_for(repeats)
                .map_err(|it| format!("cannot hold the repeats: {it}"))?;
            for bits in [&mut candidate.bits, &mut candidate.most_bits, &mut candidate.wire_bits] {
                *bits = bits.saturating_add(extra);
            }
            // Packed counts grow in steps, and how many spill from them depends on the keys.
            let is_packed = candidate.setting.entry.copies_take_room();
            candidate.most_bits =
                candidate.most_bits.saturating_add(extra / 3 * u64::from(is_packed));
        }
        Ok(candidate)
    }

    /// What repeats add in side tables has no formula, so a small sample is built.
    fn bits_for(&self, repeats: &Repeats) -> bloomlab::Result<u64> {
        let keys = self.load.div_ceil(repeats.stride);
        let design = self.at_scale(keys)?;
        let built = design.build_counted(&repeats.sample)?;
        Ok(built.bits().saturating_sub(design.bits(keys)).saturating_mul(repeats.stride))
    }

    /// [`sized`](Self::sized). Under a budget, the table gives way until its repeats or its growth fit too.
    fn fitted(
        setting: &Choice,
        mut target: Target,
        needs: &Needs,
        repeats: &Repeats,
    ) -> Result<Self, String> {
        if let (Target::BitsPerKey(_), true) = (target, needs.has(Ability::Grow)) {
            let at = |fpr| Self::sized(setting.clone(), Target::Fpr(fpr), needs, repeats);
            let fits = |fpr| at(fpr).is_ok_and(|it| Some(it.most_bits) <= needs.max_bits);
            let highest = needs.highest_fpr();
            return at(lowest_that(highest, needs.lowest_fpr(), fits).unwrap_or(highest));
        }
        loop {
            let sized = Self::sized(setting.clone(), target, needs, repeats)?;
            match (target, needs.max_bits) {
                (Target::BitsPerKey(bits), Some(most))
                    if sized.most_bits > most && !setting.is_size_fixed() =>
                {
                    target =
                        Target::BitsPerKey(bits * (most as f64 / sized.most_bits as f64).min(0.97));
                }
                _ => return Ok(sized),
            }
        }
    }
}

/// Every design of one variant that meets the needs, or why there is none.
pub fn shortlist(
    choice: &Choice,
    needs: &Needs,
    repeats: &Repeats,
) -> Result<Vec<Candidate>, Message> {
    let choice = able(choice, needs)?;
    let may_be_lavish = matches!((needs.aim, needs.max_bits), (Aim::Rate | Aim::Wire, Some(_)));
    let (mut all, mut specs, mut refusal) = (Vec::<Candidate>::new(), Vec::new(), String::new());
    // Counts that are not known may be large, and narrow counters would spill them.
    let keeps_width =
        needs.has(Ability::Count) && !repeats.are_known && choice.spec.get("width").is_none();
    let with_room =
        |it: Choice| if keeps_width { Choice { spec: it.spec.without("width"), ..it } } else { it };
    for target in targets(needs) {
        let Ok(request) = target.request(needs.capacity) else { continue };
        let mut usual_bits = None;
        for (index, setting) in choice.alternatives(request).into_iter().map(with_room).enumerate()
        {
            match Candidate::fitted(&setting, target, needs, repeats) {
                Ok(new) => {
                    let is_waste = new.bits > *usual_bits.get_or_insert(new.bits)
                        && new.is_lavish(needs)
                        && !may_be_lavish;
                    let spec = new.design.spec();
                    if !is_waste && !specs.contains(&spec) {
                        specs.push(spec);
                        all.push(new);
                    }
                }
                Err(reason) if index == 0 => refusal = reason,
                Err(_) => {}
            }
        }
    }
    let highest = needs.highest_fpr();
    if let Some(lowest) = all.iter().map(|it| it.fpr).reduce(f64::min) {
        refusal =
            format!("has a rate of {}, over {}", text::rate(lowest), text::round_rate(highest));
    }
    all.retain(|it| {
        Request::fpr(needs.capacity, highest).is_ok_and(|request| request.accepts_fpr(it.fpr))
    });
    if let Some(smallest) = all.iter().map(|it| it.most_bits).min() {
        refusal = format!("needs {}, over the limit", text::bytes(smallest as f64 / 8.0));
    }
    all.retain(|it| needs.max_bits.is_none_or(|most| it.most_bits <= most));
    if all.is_empty() { Err(refusal.into()) } else { Ok(all) }
}

fn targets(needs: &Needs) -> Vec<Target> {
    let (lowest, highest) = (needs.lowest_fpr(), needs.highest_fpr());
    let budget = needs.max_bits.map(|bits| bits as f64 / needs.capacity as f64);
    let (most_bits, rates) = match (needs.aim, budget) {
        (Aim::Cost, _) => (
            LAVISH_BITS_PER_KEY,
            PENALTIES_NS.map(|penalty| (penalty / needs.price_ns).max(lowest).min(highest)).into(),
        ),
        // Memory that could reach the floor of the hash buys nothing more.
        (Aim::Rate, Some(bits)) if bits > -lowest.log2() => (4_096, vec![lowest]),
        (Aim::Rate, _) => (4_096, Vec::new()),
        _ => (0, Vec::new()),
    };
    let growth = needs.fullest() as f64 / needs.capacity as f64;
    let most_bits = growth * most_bits as f64;
    // A variant that needs more than that for a price's rate is tried in just that much.
    let by_memory =
        budget.filter(|&bits| bits <= most_bits).or((needs.aim == Aim::Cost).then_some(most_bits));
    let by_memory = by_memory.map(Target::BitsPerKey);
    by_memory.into_iter().chain(rates.into_iter().chain(needs.fpr).map(Target::Fpr)).collect()
}

#[cfg(test)]
mod tests {
    use bloomlab::{Spec, catalog};

    use super::*;

    /// Every value of every small parameter, and of every pair, with no help from `alternatives`.
    fn exhaustive(needs: &Needs) -> f64 {
        let request = needs
            .fpr
            .map_or(Request::bits(needs.capacity, needs.max_bits.unwrap_or(0)), |fpr| {
                Request::fpr(needs.capacity, fpr)
            })
            .unwrap();
        let mut best = f64::INFINITY;
        for entry in catalog::entries().iter().filter(|&entry| able(&entry.into(), needs).is_ok()) {
            let mut specs = vec![Spec::new(entry.name())];
            for name in &entry.parameters()[1..] {
                // Two-bit counters clog under churn, so they are not among the designs that last.
                let values = (1..=32).filter(|&value| (*name, value) != ("width", 2));
                let pinned: Vec<Spec> = specs
                    .iter()
                    .flat_map(|spec| values.clone().map(|value| spec.clone().with(name, value)))
                    .collect();
                specs.extend(pinned);
            }
            for design in specs.iter().flat_map(|spec| entry.sized(spec, request)) {
                let bits = design.bits(needs.capacity);
                let wire = design.wire_bits(needs.capacity).unwrap();
                let score = [
                    (Aim::Space, bits as f64),
                    (Aim::Wire, wire as f64),
                    (Aim::Rate, design.predict(needs.capacity).unwrap().fpr),
                ];
                if needs.max_bits.is_none_or(|most| design.most_bits(needs.capacity) <= most) {
                    best = best.min(score.iter().find(|(aim, _)| *aim == needs.aim).unwrap().1);
                }
            }
        }
        best
    }

    #[test]
    fn the_search_finds_what_an_exhaustive_one_does() {
        use rayon::prelude::*;

        let abilities = [
            &[][..],
            &[Ability::Insert],
            &[Ability::Remove],
            &[Ability::Remove, Ability::Merge],
            &[Ability::Count],
            &[Ability::Count, Ability::Insert],
        ];
        let shapes = [
            (300, 0.1, Aim::Space),
            (50_000, 0.01, Aim::Wire),
            (1_000_000, 1e-3, Aim::Space),
            (10_000_000_000, 1e-5, Aim::Space),
            (2_000_000, 1e-4, Aim::Wire),
            (100_000, 0.0, Aim::Rate),
        ];
        abilities
            .into_par_iter()
            .flat_map_iter(|abilities| shapes.map(|shape| (abilities, shape)))
            .for_each(|(abilities, (keys, fpr, aim))| {
                let max_bits = [(Aim::Rate, 30 * keys), (Aim::Wire, 200 * keys)]
                    .into_iter()
                    .find(|it| it.0 == aim)
                    .map(|it| it.1);
                let needs = Needs {
                    abilities: abilities.iter().copied().collect(),
                    rough_counts: true,
                    aim,
                    max_bits,
                    fpr: Some(fpr).filter(|&it| it > 0.0),
                    ..Needs::smallest(keys, fpr)
                };
                let found = catalog::entries()
                    .iter()
                    .flat_map(|entry| shortlist(&entry.into(), &needs, &Repeats::of(&[(0, 1)], 1)));
                let found = found
                    .flatten()
                    .map(|candidate| candidate.score(&needs))
                    .fold(f64::INFINITY, f64::min);
                let best = exhaustive(&needs);
                assert!(
                    found.is_finite() && found <= 1.01 * best,
                    "{needs:?}: {found} against {best}"
                );
            });
    }
}
