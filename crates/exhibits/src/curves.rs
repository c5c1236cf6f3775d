//! The models' rates around one design: against memory, against load, and against `k`.

use bloomlab::catalog::{AnyDesign, Choice, Target};
use bloomlab::{Ability, Request};
use bloomlab_advisor::Sizing;
use bloomlab_core::hashing::MAX_PROBES;

/// A curve of memory tries about this many rates, beside the edges of its steps.
const MEMORY_POINTS: f64 = 42.0;
/// A design whose rate is under this share of the one asked has wasted part of a whole bit.
const OVERSHOOT: f64 = 0.97;

/// Points, of which the second figure is the rate.
pub type Curve = Vec<(f64, f64)>;

/// The rate just under a design's own, which it no longer meets.
pub fn just_under(fpr: f64) -> f64 {
    fpr * (1.0 - 1e-5)
}

/// The bits a key that it takes to ask for each rate, from `laxest` down to `strictest`.
///
/// `size` gives the bits a key and the true rate of the design for a rate. Where fingerprints are whole
/// bits, one design serves a range of rates, and the curve is a staircase.
pub fn staircase(
    size: impl Fn(f64) -> Option<(f64, f64)>,
    [laxest, strictest]: [f64; 2],
    points: f64,
) -> Curve {
    let step = (strictest / laxest).powf(1.0 / points).min(0.99);
    let (mut curve, mut asked) = (Curve::new(), laxest);
    loop {
        let mut next = asked * step;
        if let Some((bits, fpr)) = size(asked) {
            let is_step = fpr < OVERSHOOT * asked;
            if is_step {
                let before = curve.last().map_or(asked, |&(_, last)| last);
                curve.extend(edge(&size, bits, [before, asked]));
            }
            curve.push((bits, fpr.max(strictest.min(asked))));
            next = if is_step { just_under(fpr) } else { next.min(just_under(fpr)) };
        }
        if asked <= strictest || curve.last().is_some_and(|&(_, last)| last <= strictest) {
            return curve;
        }
        asked = next.max(strictest);
    }
}

/// The corners at which the step to a design of these bits begins, which is between two rates.
fn edge(
    size: impl Fn(f64) -> Option<(f64, f64)>,
    bits: f64,
    [mut above, mut below]: [f64; 2],
) -> Curve {
    let mut before = None;
    while above > 1.005 * below {
        let middle = (above * below).sqrt();
        match size(middle) {
            Some((same, _)) if same == bits => below = middle,
            other => (above, before) = (middle, other.map(|(less, _)| (less, middle))),
        }
    }
    before.into_iter().chain([(bits, below)]).collect()
}

/// A design's size with each `k` up to twice its own. There are none if it has no `k`, or grows with it.
pub fn with_each_k(choice: &Choice, design: &dyn AnyDesign, keys: u64) -> Vec<Choice> {
    let spec = design.spec();
    let most = probes_of(design).map_or(0, |own| (2 * own).clamp(14, MAX_PROBES));
    let with =
        |probes| Choice { spec: spec.clone().with("k", probes), entry: choice.entry.clone() };
    let choices = Vec::from_iter((1..=most).map(with));
    let mut designs = choices.iter().flat_map(|it| it.design(keys, Target::Unstated));
    let is_same_size = designs.all(|it| it.bits(keys).abs_diff(design.bits(keys)) <= 512);
    if is_same_size { choices } else { Vec::new() }
}

/// A design's `k`, if it has one.
pub fn probes_of(design: &dyn AnyDesign) -> Option<u32> {
    design.spec().count("k", 1..=MAX_PROBES).ok().flatten()
}

/// The rate against bits a key, for the same keys, down to a little past the design's own rate.
pub fn by_memory(own: &Sizing) -> Curve {
    let size = |fpr| {
        let sizing = Sizing::new(&own.choice, own.keys, Target::Fpr(fpr)).ok()?;
        Some((sizing.bits_per_key(), sizing.prediction()?.fpr))
    };
    let strictest = own.prediction().map_or(1.0, |it| it.fpr / 32.0).clamp(1e-30, 0.5f64.powi(14));
    staircase(size, [0.5, strictest], MEMORY_POINTS)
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
    with_each_k(&own.choice, &*own.design, own.keys).into_iter().flat_map(point).collect()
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
            assert!(memory.len() > 4 && memory.is_sorted_by(|a, b| a.1 >= b.1), "{design:?}");
            assert!(memory.iter().all(|(bits, fpr)| *bits >= -fpr.log2()), "{design:?}");
            assert!(load.is_empty() || load.contains(&(1.0, fpr)), "{design:?}");
            assert!(
                probes.is_empty() || probes.contains(&(probes_of(&**design).unwrap().into(), fpr)),
                "{design:?}"
            );
        }
    }

    #[test]
    fn the_curve_of_memory_holds_between_its_points() {
        for variant in ["standard", "cuckoo", "cuckoo-semisorted", "quotient", "fuse", "ribbon"] {
            let own = sizing(variant);
            let curve = by_memory(&own);
            for fpr in (0..300).map(|step| 0.1 * 0.977f64.powi(step)) {
                let &[(low, lax), (high, strict)] =
                    curve.array_windows().find(|[_, next]| next.1 <= fpr).unwrap();
                let drawn = low + (high - low) * (lax / fpr).ln() / (lax / strict).ln();
                let sized = Sizing::new(&own.choice, own.keys, Target::Fpr(fpr)).unwrap();
                assert!(
                    (drawn - sized.bits_per_key()).abs() < 0.4,
                    "{variant} at {fpr}: {drawn} for {}",
                    sized.bits_per_key()
                );
            }
        }
    }

    #[test]
    fn a_load_curve_ends_where_the_filter_does() {
        let ends =
            ["standard", "cuckoo", "ribbon"].map(|it| by_load(&sizing(it)).pop().map(|it| it.0));
        assert_eq!(ends, [Some(2.0), Some(1.0), None]);
    }
}
