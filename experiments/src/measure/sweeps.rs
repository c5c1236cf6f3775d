//! The standard sweeps: the rate against memory, against `k`, and against load.

use super::{Choice, Plan, Sweep, Target};
use bloomlab::Ability;
use bloomlab_exhibits::curves;

/// The sweep of memory halves the rate this many times.
const HALVINGS: i32 = 14;

/// Every sweep that applies to each variant, around a filter of `keys` keys sized for `target`.
pub fn standard(choices: &[Choice], keys: u64, target: Target) -> Vec<Plan> {
    let mut plans = Vec::new();
    for choice in choices {
        let base = Plan::new(choice, keys, target);
        for (sweep, swept) in [
            (Sweep::BitsPerKey, by_memory(choice, keys)),
            (Sweep::K, by_probes(choice, &base)),
            (Sweep::Load, by_load(choice, &base)),
        ] {
            plans.extend(swept.into_iter().map(|mut plan| {
                (plan.row.sweep, plan.row.capacity) = (Some(sweep), Some(keys));
                plan
            }));
        }
        if base.design.is_none() {
            plans.push(base);
        }
    }
    plans
}

/// The rates at which the sweep of memory measures.
pub fn halved_rates() -> impl Iterator<Item = Target> {
    (1..=HALVINGS).map(|power| Target::Fpr(0.5f64.powi(power)))
}

fn by_memory(choice: &Choice, keys: u64) -> Vec<Plan> {
    let mut plans = Vec::from_iter(halved_rates().map(|target| Plan::new(choice, keys, target)));
    plans.retain(|plan| plan.design.is_some());
    plans.dedup_by(|a, b| a.row.design == b.row.design);
    plans
}

/// Keeps the size, and tries each `k` up to twice the best.
fn by_probes(choice: &Choice, base: &Plan) -> Vec<Plan> {
    let (Some(design), None) = (&base.design, choice.spec.get("k")) else {
        return Vec::new();
    };
    let with_probes = |fixed| {
        let mut plan = Plan::new(fixed, base.row.n, Target::Unstated);
        (plan.row.target_fpr, plan.row.asked) = (None, base.row.asked.clone());
        plan
    };
    curves::with_each_k(choice, &**design, base.row.n).iter().map(with_probes).collect()
}

fn by_load(choice: &Choice, base: &Plan) -> Vec<Plan> {
    if base.design.is_none() || !choice.entry.abilities().has(Ability::Insert) {
        return Vec::new();
    }
    let mut loads: Vec<u64> =
        (1..=8).map(|quarters| base.row.n.saturating_mul(quarters).div_ceil(4)).collect();
    loads.dedup();
    loads.into_iter().map(|keys| base.clone().with_keys(keys)).collect()
}
