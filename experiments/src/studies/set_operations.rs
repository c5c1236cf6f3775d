//! Union, intersection and the estimates of size.

use bloomlab::{Design, Filter, Intersect, Merge, Model, StandardDesign, StandardFilter};
use rayon::prelude::*;

use super::kit::*;
use crate::measure::stats::Sample;

pub const TITLE: &str = "Set operations";
pub const QUESTION: &str =
    "What is the rate after a union or an intersection, and how good are the estimates of size?";
pub const SOURCE: &str =
    "Swamidass and Baldi, \"Mathematical correction for fingerprint similarity measures\", 2007.";

const KEYS: usize = 10_000;
const UNION: &str = "union";
const AND: &str = "intersection by AND";
const REBUILT: &str = "built from the common keys";
const COUNTED: &str = "n(A) + n(B) - n(A or B)";

pub fn run(lab: &Lab) -> Result<Vec<Record>> {
    let (design, trials) =
        (StandardDesign::for_fpr(2 * KEYS as u64, 0.01)?, lab.size(30, 400, 4_000));
    let (bits, probes) = (design.scatter().slots() as f64, design.scatter().probes());
    let clear = |keys: usize| (-f64::from(probes) * keys as f64 / bits).exp();
    let mut figures = Vec::new();
    for common in [1, 2, 3, 4, 5, 6, 7, 8, 9, 10].map(|tenths| tenths * KEYS / 10) {
        let (either, share) = (2 * KEYS - common, common as f64 / KEYS as f64);
        let trial = |trial: u32| {
            let keys: Vec<u64> =
                lab.hashes(format!("sets {common} {trial}")).take(either).collect();
            let (left, right) =
                (design.build(&keys[..KEYS])?, design.build(&keys[KEYS - common..])?);
            let (mut union, mut and) = (left.clone(), left.clone());
            union.merge(&right)?;
            and.intersect(&right)?;
            let counted = left.estimated_keys() + right.estimated_keys() - union.estimated_keys();
            let errors =
                [counted, and.estimated_keys()].map(|estimate| estimate / common as f64 - 1.0);
            Ok((
                [union, and, design.build(&keys[KEYS - common..KEYS])?]
                    .each_ref()
                    .map(StandardFilter::implied_fpr),
                errors,
            ))
        };
        let outcomes = (0..trials).into_par_iter().map(trial).collect::<Result<Vec<_>>>()?;
        // A bit survives AND unless it is clear on one side or the other.
        let and_fill = 1.0 - 2.0 * clear(KEYS) + clear(either);
        let predicted = [
            design.predict(either as u64).fpr,
            and_fill.powi(probes as i32),
            design.predict(common as u64).fpr,
        ];
        for (index, name) in [UNION, AND, REBUILT].into_iter().enumerate() {
            let figure =
                Figure::of("rate", "rate", "overlap").at(name, share).predicting(predicted[index]);
            figures.push(figure.averaging(outcomes.iter().map(|outcome| outcome.0[index])));
        }
        for (index, (name, bias)) in
            [(COUNTED, 0.0), (AND, design.scatter().estimated_keys(and_fill) / common as f64 - 1.0)]
                .into_iter()
                .enumerate()
        {
            let figure = Figure::of("overlap estimate", "relative error", "overlap")
                .at(name, share)
                .predicting(bias);
            figures.push(figure.averaging(outcomes.iter().map(|outcome| outcome.1[index])));
            let figure = Figure::of("overlap error", "mean absolute relative error", "overlap")
                .at(name, share);
            figures.push(figure.averaging(outcomes.iter().map(|outcome| outcome.1[index].abs())));
        }
    }
    for load in [0.1, 0.2, 0.4, 0.7, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0f64] {
        let keys = (load * bits / f64::from(probes)) as usize;
        let ratio = |trial| {
            Ok(design
                .build(&Vec::from_iter(lab.hashes(format!("size {load} {trial}")).take(keys)))?
                .estimated_keys()
                / keys as f64)
        };
        let deviation =
            Sample::of(&(0..trials).into_par_iter().map(ratio).collect::<Result<Vec<f64>>>()?)
                .deviation;
        let predicted = ((load.exp() - 1.0 - load) / bits).sqrt() / load;
        let figure = Figure::of("size estimate", "relative standard deviation", "kn/m")
            .at("standard", load)
            .predicting(predicted);
        figures.push(figure.measuring(deviation, deviation / f64::from(2 * trials).sqrt()));
    }
    let row = Row {
        variant: StandardDesign::NAME.into(),
        design: design.to_string(),
        trials: Some(trials.into()),
        ..Row::default()
    };
    Ok(figures.into_iter().map(|figure| Record { figure, row: row.clone() }).collect())
}

pub fn present(records: &[Record]) -> Part {
    let [rates, overlap, size] =
        ["rate", "overlap error", "size estimate"].map(|name| part(records, name));
    let shared = || Axis::linear("share of each set that is common", Unit::Rate).including(0.0);
    let mut one = curves(&size);
    one.iter_mut().skip(1).for_each(|series| series.name.clear());
    let estimates = vec![
        Plot::new(
            "Keys in one filter",
            Axis::log("probes for each bit, kn/m", Unit::Plain),
            Axis::linear("standard deviation / n", Unit::Rate).including(0.0),
            one,
        ),
        Plot::new(
            "Keys common to two",
            shared(),
            Axis::log("mean absolute error", Unit::Rate),
            curves(&overlap),
        ),
    ];
    let note = format!(
        "Two sets of {} keys, in standard filters sized for both at 1%.",
        text::count(KEYS as u64)
    );
    let at = |all: &[&Record], name, share| near(&series(all, name), share, Record::measured);
    Part {
        findings: vec![
            format!(
                "A union is the very filter that all the keys would build, and measures within {} of that filter's formula.",
                percent(most(&series(&rates, UNION), Record::gap))
            ),
            format!(
                "AND keeps bits that different keys set on each side. With a tenth of the keys in common it errs {} of the time, against {} for a filter built from the common keys.",
                text::rate(at(&rates, AND, 0.1)),
                text::rate(at(&rates, REBUILT, 0.1))
            ),
            format!(
                "When half full, one of these filters knows its number of keys with a standard deviation of {}. For sets of 10,000 with a tenth in common, n(A) + n(B) - n(A or B) has a mean absolute error of {}, and the AND filter's own estimate of {}.",
                percent(near(&size, 0.7, Record::measured)),
                percent(at(&overlap, COUNTED, 0.1)),
                percent(at(&overlap, AND, 0.1))
            ),
        ],
        charts: vec![
            Chart::new(
                "rate",
                format!(
                    "With a tenth of the keys in common, AND errs at {}, and a filter of those keys at {}",
                    text::rate(at(&rates, AND, 0.1)),
                    text::rate(at(&rates, REBUILT, 0.1))
                ),
                format!("{note} Implied rates."),
                vec![Plot::new("", shared(), rate_axis(), curves(&rates))],
            ),
            Chart::new(
                "estimates",
                format!(
                    "With a tenth of the keys in common, inclusion-exclusion miscounts them by {}, and the AND filter by {}",
                    percent(at(&overlap, COUNTED, 0.1)),
                    percent(at(&overlap, AND, 0.1))
                ),
                note,
                estimates,
            ),
        ],
        ..Part::default()
    }
}

#[test]
fn rates_and_estimates_follow_their_formulas() {
    for records in under_each_seed("set-operations") {
        let (rates, overlap) = (part(&records, "rate"), part(&records, "overlap estimate"));
        assert!(
            most(&rates, Record::gap) < 0.03
                && most(&part(&records, "size estimate"), Record::gap) < 0.5
        );
        assert!(
            most(&series(&overlap, COUNTED), |it| it.measured().abs()) < 0.02
                && most(&series(&overlap, AND), Record::measured) > 1.0
        );
        let error = near(&series(&part(&records, "overlap error"), COUNTED), 0.1, Record::measured);
        assert!((0.01..0.035).contains(&error), "{error}");
    }
}
