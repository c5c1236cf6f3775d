//! The models' rates around one design: against memory, against load, and against `k`.

use bloomlab::catalog::{AnyDesign, Choice, Target};
use bloomlab::{Ability, Request};
use bloomlab_advisor::Sizing;
use bloomlab_core::hashing::MAX_PROBES;

/// A curve of memory takes about this many rates.
const MEMORY_POINTS: u32 = 14;

/// Points, of which the second figure is the rate.
pub type Curve = Vec<(f64, f64)>;

/// Rates from a half down to 2^-`halvings`.
///
/// Powers of two waste nothing in whole fingerprints, so each variant is met at its best.
pub fn halved_rates(halvings: u32) -> impl Iterator<Item = Target> {
    let powers = (1..=halvings).step_by(halvings.div_ceil(MEMORY_POINTS).max(1) as usize);
    powers.map(|power| Target::Fpr(0.5f64.powi(power as i32)))
}

/// A design's size with each `k` up to twice its own, or nothing if it has none.
pub fn with_each_k(choice: &Choice, design: &dyn AnyDesign) -> Vec<Choice> {
    let spec = design.spec();
    let most = probes_of(design).map_or(0, |own| (2 * own).clamp(14, MAX_PROBES));
    let with =
        |probes| Choice { spec: spec.clone().with("k", probes), entry: choice.entry.clone() };
    (1..=most).map(with).collect()
}

/// A design's `k`, if it has one.
pub fn probes_of(design: &dyn AnyDesign) -> Option<u32> {
    design.spec().count("k", 1..=MAX_PROBES).ok().flatten()
}

/// The rate against bits a key, for the same keys, down to a little past the design's own rate.
///
/// A design that another beats on both is left out, as some are of a variant that is sized for the wire.
pub fn by_memory(own: &Sizing) -> Curve {
    let point = |it: &Sizing| Some((it.bits_per_key(), it.prediction()?.fpr));
    let halvings = point(own).map_or(0, |(_, fpr)| -fpr.log2() as u32 + 5).max(MEMORY_POINTS);
    let others = halved_rates(halvings).flat_map(|it| Sizing::new(&own.choice, own.keys, it));
    let mut curve = Vec::from_iter(others.flat_map(|it| point(&it)));
    curve.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    curve.dedup_by(|larger, kept| larger.1 >= kept.1);
    curve
}

/// The least bits a key that any filter can take, for each rate.
pub fn bound() -> Curve {
    (0..=64).map(|bits| (bits.into(), 0.5f64.powi(bits))).collect()
}

/// The rate against the share of its capacity in use, up to twice that or until it has no slots left.
/// A filter that takes no inserts has no such curve.
pub fn by_load(own: &Sizing) -> Curve {
    let (entry, design) = (&own.choice.entry, &own.design);
    let has_slots_for = |keys| {
        let fit = |request| entry.fit(&design.spec(), request);
        design.window().is_some() || Request::fpr(keys, 0.5).and_then(fit).is_ok()
    };
    let mut loads =
        Vec::from_iter((1..=20).map(|tenths| own.keys.saturating_mul(tenths).div_ceil(10)));
    loads.dedup();
    loads.retain(|&keys| entry.abilities().has(Ability::Insert) && has_slots_for(keys));
    let point = |keys| Some((keys as f64 / own.keys as f64, design.predict(keys)?.fpr));
    loads.into_iter().flat_map(point).collect()
}

/// The rate against `k`, for the same keys in the same table.
pub fn by_probes(own: &Sizing) -> Curve {
    let point = |choice: Choice| {
        let sizing = Sizing::new(&choice, own.keys, Target::Unstated).ok()?;
        Some((probes_of(&*sizing.design)?.into(), sizing.prediction()?.fpr))
    };
    with_each_k(&own.choice, &*own.design).into_iter().flat_map(point).collect()
}

#[cfg(test)]
mod tests {
    use bloomlab::catalog;

    use super::*;

    fn sizing(variant: &str) -> Sizing {
        Sizing::new(&catalog::find(variant).unwrap().into(), 100_000, Target::Fpr(0.01)).unwrap()
    }

    #[test]
    fn the_curves_keep_above_the_bound_and_pass_through_the_design() {
        for own in catalog::entries().iter().map(|entry| sizing(entry.name())) {
            let (fpr, design) = (own.prediction().unwrap().fpr, &own.design);
            let (memory, load, probes) = (by_memory(&own), by_load(&own), by_probes(&own));
            assert!(memory.len() > 4 && memory.is_sorted_by(|a, b| a.1 > b.1), "{design:?}");
            assert!(memory.iter().all(|(bits, fpr)| *bits >= -fpr.log2()), "{design:?}");
            assert!(load.is_empty() || load.contains(&(1.0, fpr)), "{design:?}");
            assert!(
                probes_of(&**design).is_none_or(|k| probes.contains(&(k.into(), fpr))),
                "{design:?}"
            );
        }
    }

    #[test]
    fn a_load_curve_ends_where_the_filter_does() {
        let ends =
            ["standard", "cuckoo", "ribbon"].map(|it| by_load(&sizing(it)).pop().map(|it| it.0));
        assert_eq!(ends, [Some(2.0), Some(1.0), None]);
    }
}
