//! The search for the best filters of a tree, and for the best uniform ones.

use std::collections::BTreeSet;

use bloomlab_core::design::hash_floor;
use bloomlab_core::design::search::least;

use super::allocation::{Menus, Offer};
use super::filters::{Kind, LevelFilter};
use super::{Levels, Tree};
use crate::Timings;
use crate::candidates::cost_with_memory;

/// The times that the menus are filled in around the best plan so far.
const REFINEMENTS: usize = 3;
const LOWEST_FPR: f64 = 1e-12;
/// Mixing variants is not worth a smaller gain than this.
const PRICE_OF_ONE_KIND: f64 = 1.01;

/// What a plan must keep to, and so what it makes least.
#[derive(Clone, Copy)]
pub enum Limit {
    /// The least cost in so many bits.
    Bits(u64),
    /// The least memory for so many wasted reads a lookup.
    WastedReads(f64),
}

pub struct Search<'a> {
    tree: &'a Tree,
    kinds: Vec<Kind>,
    /// The price of a wasted read, and the timings to weigh it against.
    price: Option<(f64, &'a Timings)>,
    /// The filters that have been sized for each level.
    menus: Vec<Vec<LevelFilter>>,
    /// Each level, kind and step that has been tried.
    tried: BTreeSet<(usize, usize, u64)>,
}

impl<'a> Search<'a> {
    pub fn new(tree: &'a Tree, kinds: Vec<Kind>, price: Option<(f64, &'a Timings)>) -> Self {
        let menus = vec![vec![LevelFilter::none()]; tree.level_keys.len()];
        let mut search = Self { tree, kinds, price, menus, tried: BTreeSet::new() };
        for level in 0..tree.level_keys.len() {
            for kind in 0..search.kinds.len() {
                let (steps, stride) = (search.kinds[kind].steps(), search.kinds[kind].stride());
                search.offer(
                    level,
                    kind,
                    (stride - 1..steps).step_by(stride as usize).chain([steps - 1]),
                );
            }
        }
        search
    }

    fn filter(&self, level: usize, kind: usize, step: u64) -> Option<LevelFilter> {
        let filter = match self.tree.level_keys[level] {
            0 => return Some(LevelFilter::none()),
            keys => self.kinds[kind].filter(step, keys, self.price.map(|it| it.1))?,
        };
        Some(LevelFilter { origin: Some((kind, step)), ..filter })
    }

    fn offer(&mut self, level: usize, kind: usize, steps: impl Iterator<Item = u64>) {
        for step in steps {
            if self.tried.insert((level, kind, step)) {
                let filter = self.filter(level, kind, step);
                self.menus[level].extend(filter);
            }
        }
    }

    /// Wasted reads a lookup, or if they have a price, nanoseconds with the filter's own.
    fn cost_at(&self, level: usize, filter: &LevelFilter) -> f64 {
        // A rate near the floor that the hash sets is worth no more memory.
        let floor = (4.0 * hash_floor(self.tree.level_keys[level] as f64)).max(LOWEST_FPR);
        let wasted = self.tree.misses_at(level) * filter.fpr.max(floor);
        let time = self.tree.lookups_from(level) * filter.time_ns;
        self.price.map_or(wasted, |(price_ns, _)| wasted * price_ns + time)
    }

    fn offer_at(&self, level: usize, filter: &LevelFilter, limit: Limit) -> Offer {
        let bits = filter.most_bits as f64;
        match limit {
            Limit::Bits(_) => Offer { price: bits, harm: self.cost_at(level, filter) },
            Limit::WastedReads(_) => {
                Offer { price: self.tree.misses_at(level) * filter.fpr, harm: bits }
            }
        }
    }

    fn total(&self, filters: &[LevelFilter], limit: Limit) -> Offer {
        let each = || filters.iter().enumerate().map(|(level, it)| self.offer_at(level, it, limit));
        Offer { price: each().map(|it| it.price).sum(), harm: each().map(|it| it.harm).sum() }
    }

    fn menus(&self, limit: Limit) -> Menus {
        let offers = |(level, menu): (usize, &Vec<_>)| {
            menu.iter().map(|it| self.offer_at(level, it, limit)).collect()
        };
        Menus::new(self.menus.iter().enumerate().map(offers).collect())
    }

    fn take(&self, menus: &Menus, limit: Limit) -> Option<Vec<LevelFilter>> {
        let places = menus.choose(limit.budget())?;
        Some(self.menus.iter().zip(places).map(|(menu, place)| menu[place].clone()).collect())
    }

    /// The best plan within the limit, if there is one.
    pub fn best(&mut self, limit: Limit) -> Option<Levels> {
        let mut best = self.take(&self.menus(limit), limit)?;
        let uniform = self.uniform(limit);
        // A variant of any rate may lose at whole bits, and still win between them.
        let favourite = uniform.as_ref().and_then(main_origin);
        for _ in 0..REFINEMENTS {
            for (level, filter) in best.iter().enumerate() {
                let step = filter.origin.map_or(0, |it| it.1);
                let kinds = [filter.origin, favourite].into_iter().flatten().map(|it| it.0);
                for kind in
                    filter.origin.map_or((0..self.kinds.len()).collect(), |_| Vec::from_iter(kinds))
                {
                    let (steps, reach) = (self.kinds[kind].steps(), 2 * self.kinds[kind].stride());
                    self.offer(level, kind, step.saturating_sub(reach)..steps.min(step + reach));
                }
            }
            best = self.take(&self.menus(limit), limit)?;
        }
        let plans = [best].into_iter().chain(uniform.map(|it| it.filters));
        let best = self.least_harmful(plans, limit)?;
        Some(self.of_one_kind(&best, limit).unwrap_or(best))
    }

    /// A plan with the largest filter's variant at every level, if that is nearly as good.
    fn of_one_kind(&self, mixed: &Levels, limit: Limit) -> Option<Levels> {
        let (kind, _) = main_origin(mixed).filter(|_| self.kinds.len() > 1)?;
        let plain =
            Search::new(self.tree, vec![self.kinds[kind].clone()], self.price).best(limit)?;
        let harm = |plan: &Levels| self.total(&plan.filters, limit).harm;
        (harm(&plain) <= PRICE_OF_ONE_KIND * harm(mixed)).then_some(plain)
    }

    /// The fewest wasted reads of any filters that have been sized.
    pub fn fewest_reads(&self) -> f64 {
        let lowest = |menu: &Vec<LevelFilter>| menu.iter().map(|it| it.fpr).fold(1.0, f64::min);
        self.menus
            .iter()
            .enumerate()
            .map(|(level, menu)| self.tree.misses_at(level) * lowest(menu))
            .sum()
    }

    /// The best plan that gives every level one setting.
    pub fn uniform(&self, limit: Limit) -> Option<Levels> {
        let fits = |filters: &Vec<LevelFilter>| self.total(filters, limit).price <= limit.budget();
        let of_kind = |kind: usize| {
            let at = |step| {
                (0..self.menus.len())
                    .map(|level| self.filter(level, kind, step))
                    .collect::<Option<Vec<_>>>()
            };
            let last = self.kinds[kind].steps() - 1;
            at(match limit {
                Limit::Bits(_) => least(0, last, |step| !at(step).as_ref().is_some_and(fits))
                    .map_or(Some(last), |failing| failing.checked_sub(1))?,
                Limit::WastedReads(_) => least(0, last, |step| at(step).as_ref().is_none_or(fits))?,
            })
        };
        let none = vec![LevelFilter::none(); self.menus.len()];
        self.least_harmful(
            (0..self.kinds.len()).filter_map(of_kind).chain([none]).filter(fits),
            limit,
        )
    }

    fn least_harmful(
        &self,
        plans: impl Iterator<Item = Vec<LevelFilter>>,
        limit: Limit,
    ) -> Option<Levels> {
        let harm = |filters: &Vec<LevelFilter>| self.total(filters, limit).harm;
        plans
            .min_by(|a, b| harm(a).total_cmp(&harm(b)))
            .map(|filters| Levels::new(self.tree, filters))
    }

    /// The memory past which a lower cost is not worth more, between these sizes.
    pub fn worthwhile_bits(&self, least_bits: u64, most_bits: u64) -> u64 {
        let menus = self.menus(Limit::Bits(0));
        let budgets = (0..=256).map(|quarters| self.tree.keys().saturating_mul(quarters) / 4);
        let burden = |&bits: &u64| {
            let filters = self.take(&menus, Limit::Bits(bits)).unwrap_or_default();
            // Near no memory at all, any doubling is cheap.
            cost_with_memory(
                self.total(&filters, Limit::Bits(bits)).harm,
                bits.max(self.tree.keys()),
            )
        };
        let scored =
            budgets.map(|bits| bits.clamp(least_bits, most_bits)).map(|bits| (burden(&bits), bits));
        scored.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(least_bits, |it| it.1)
    }
}

/// The kind and the step of a plan's largest filter.
fn main_origin(plan: &Levels) -> Option<(usize, u64)> {
    plan.filters.iter().max_by_key(|it| it.bits)?.origin
}

impl Limit {
    fn budget(self) -> f64 {
        match self {
            Self::Bits(bits) => bits as f64,
            Self::WastedReads(reads) => reads,
        }
    }
}
