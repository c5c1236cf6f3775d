//! Filters that forget: their rate from moment to moment, their size, and a model that flatters one.

use std::f64::consts::LN_2;

use bloomlab::window::{AgePartitionedDesign, WindowDesign};
use bloomlab::{Design, Filter, Insert, Model, Request, Spec, StandardDesign};

use super::kit::*;

pub const TITLE: &str = "Windows";
pub const QUESTION: &str =
    "What does it cost to hold the last n keys, at a rate that is kept at every moment?";
pub const SOURCE: &str = "Shtul, Baquero and Almeida, \"Age-Partitioned Bloom Filters\", 2020.";

const FPR: f64 = 0.01;
const PAIR: &str = "two plain filters in rotation";
/// Seven have the ring's slack, a sixth of the window.
const SEVEN: &str = "seven in rotation";
const BEST: &str = "the best number in rotation";
/// The values of `k` and `l` at which the age-partitioned filter's usual model is checked.
const SHAPES: [(u32, u32); 6] = [(4, 3), (7, 5), (9, 14), (10, 7), (12, 14), (15, 15)];

pub fn run(lab: &Lab) -> Result<Vec<Record>> {
    let keys = lab.size(6_000, 120_000, 1_200_000);
    let mut figures = through_time(lab, keys, WindowDesign::fpr_after)?;
    figures.extend(through_time(lab, keys, AgePartitionedDesign::fpr_after)?);
    let space = Figure::of("space", "bits a key", "rate");
    for fpr in [0.1, 0.01, 1e-3, 1e-4, 1e-5, 1e-6] {
        let per_key = |bits: u64| bits as f64 / keys as f64;
        let sizes = [
            (PAIR, rotation(keys, fpr, 2)?),
            (SEVEN, rotation(keys, fpr, 7)?),
            (BEST, (2..=40).flat_map(|filters| rotation(keys, fpr, filters)).min().unwrap_or(0)),
            (WindowDesign::NAME, WindowDesign::for_fpr(keys, fpr)?.build(&[])?.bits()),
            (AgePartitionedDesign::NAME, smallest_age_partitioned(keys, fpr)?),
        ];
        figures.extend(sizes.map(|(name, bits)| {
            space.at(name, fpr).predicting(per_key(bits)).measuring(per_key(bits), 0.0)
        }));
    }
    for (k, l) in SHAPES {
        figures.extend(peak(lab, keys, k, l)?);
    }
    Ok(figures.into_iter().map(Record::from).collect())
}

/// The bits in so many standard filters, of which the oldest is cleared whenever the newest is full.
fn rotation(keys: u64, fpr: f64, filters: u64) -> Result<u64> {
    let each = -((-fpr).ln_1p() / filters as f64).exp_m1();
    Ok(filters * StandardDesign::for_fpr(keys.div_ceil(filters - 1), each)?.bits(0))
}

fn smallest_age_partitioned(keys: u64, fpr: f64) -> Result<u64> {
    let request = Request::fpr(keys, fpr)?;
    let with = |l: u32| {
        AgePartitionedDesign::fit(&Spec::new(AgePartitionedDesign::NAME).with("l", l), request)
    };
    let sound =
        (4..60).step_by(4).flat_map(with).filter(|it| request.accepts_fpr(it.predict(keys).fpr));
    Ok(sound
        .map(|it| it.bits(keys))
        .fold(AgePartitionedDesign::for_fpr(keys, fpr)?.bits(keys), u64::min))
}

fn through_time<D: Model<Filter: Insert>>(
    lab: &Lab,
    keys: u64,
    fpr_after: fn(&D, u64) -> f64,
) -> Result<Vec<Figure>> {
    let (design, step) = (D::for_fpr(keys, FPR)?, keys / 60);
    let (mut filter, mut hashes, mut inserts) = (design.build(&[])?, lab.hashes(D::NAME), 0);
    // Each measurement falls one insert short of a step, and so on the peaks.
    let at = |steps: u64| {
        let batch = Vec::from_iter(hashes.by_ref().take((steps * step - 1 - inserts) as usize));
        filter.insert_hashes(&batch).map_err(bloomlab::Error::from)?;
        inserts += batch.len() as u64;
        let figure = Figure::of("time", "rate", "inserts, in windows")
            .at(D::NAME, inserts as f64 / keys as f64);
        Ok(figure.predicting(fpr_after(&design, inserts)).measuring(filter.implied_fpr(), 0.0))
    };
    (30..=110).map(at).collect()
}

/// The rate just before a shift, with slices that are half full when they leave the newest `k`.
fn peak(lab: &Lab, keys: u64, k: u32, l: u32) -> Result<[Figure; 2]> {
    let words = keys.div_ceil(64);
    let generation = (64.0 * words as f64 * LN_2 / f64::from(k)).round() as u64;
    let last = generation * u64::from(l);
    let design: AgePartitionedDesign =
        format!("age-partitioned:words={words},k={k},l={l},last={last}").parse()?;
    let mut hashes = lab.hashes(design);
    let implied = |_| {
        let stream =
            Vec::from_iter(hashes.by_ref().take((generation * u64::from(2 * k + l)) as usize));
        Ok(design.build(&stream)?.implied_fpr())
    };
    let rates = (0..20).map(implied).collect::<Result<Vec<f64>>>()?;
    let linear = design.fpr_of_fills(|age| f64::from((age + 1).min(k)) / f64::from(2 * k));
    let figure =
        Figure::of("peak", "rate", "rate by the linear model").at(format!("k={k}, l={l}"), linear);
    let figure = figure.predicting(design.predict(last).fpr).averaging(rates);
    let excess = |rate: Option<f64>| rate.map(|rate| rate / linear - 1.0);
    let relative = Figure {
        part: "excess".into(),
        quantity: "share by which the rate passes that".into(),
        predicted: excess(figure.predicted),
        measured: excess(figure.measured),
        measured_low: excess(figure.measured_low),
        measured_high: excess(figure.measured_high),
        ..figure.clone()
    };
    Ok([figure, relative])
}

pub fn present(records: &[Record]) -> Part {
    let [time, space, peak, excess] =
        ["time", "space", "peak", "excess"].map(|name| part(records, name));
    let size = |name| two_places(near(&series(&space, name), FPR, Record::measured));
    let mut sizes = curves(&space);
    let bound = series(&space, PAIR).into_iter().map(|it| (it.x(), -it.x().log2()));
    sizes.extend([Series::new(Kind::Dashed, Style::GUIDE, bound).named("the bound, log2(1/f)")]);
    sizes.remove(0);
    let mut rates = curves(&time);
    rates.push(Series::level(FPR, "the rate asked"));
    let labelled = excess.iter().map(|&it| measured_dot(it).labelled(it.figure.series.clone()));
    let rings = excess.iter().map(|it| (it.x(), it.predicted()));
    let understated = vec![
        Series::new(Kind::Rings, Style::INK, rings).named("predicted from the true fill"),
        Series::new(Kind::Markers, Style::of(AgePartitionedDesign::NAME), labelled)
            .named("measured"),
    ];
    let saving =
        |it: &Record| 1.0 - near(&series(&space, SEVEN), it.x(), Record::measured) / it.measured();
    let ring = series(&space, WindowDesign::NAME);
    let title = format!(
        "With the ring's slack, seven plain filters in rotation take at least {:.0}% less memory, at the rates marked",
        (100.0 * least(&ring, saving)).floor()
    );
    let chart = |name, title: &str, note: &str, x, y, series| {
        Chart::new(name, title, note, vec![Plot::new("", x, y, series)])
    };
    Part {
        findings: vec![
            format!(
                "At 1%, window takes {} bits a key and age-partitioned at its best {}. Plain filters in rotation take {} if there are two, {} if seven, and {} at the best number. The ring buys speed: a miss asks one table, where a rotation asks every filter.",
                size(WindowDesign::NAME),
                size(AgePartitionedDesign::NAME),
                size(PAIR),
                size(SEVEN),
                size(BEST)
            ),
            format!(
                "The rate rises between turns and falls at each. Its highest was {}, and it stayed within {} of the model.",
                text::rate(most(&time, Record::measured)),
                percent(most(&time, Record::gap))
            ),
            format!(
                "The age-partitioned filter's usual model has its slices fill in a straight line. They fill faster at first, so the peak rate is {} to {} higher than it says.",
                percent(least(&excess, Record::measured)),
                percent(most(&excess, Record::measured))
            ),
        ],
        tables: vec![side_by_side(
            "The age-partitioned filter just before a shift",
            &peak,
            &[("shape", &series_cell), ("linear model", &|it| Some(text::rate(it.x())))],
            text::rate,
        )],
        charts: vec![
            chart(
                "space",
                &title,
                "Bits for each key that is sure to be held. The bound is that of a filter which need not forget.",
                Axis::log("false-positive rate at the worst moment", Unit::Rate),
                Axis::linear("bits a key", Unit::Plain).including(0.0),
                sizes,
            ),
            chart(
                "time",
                &format!(
                    "Sized for 1%, these windows peak at {} as keys stream in",
                    text::rate(most(&time, Record::measured))
                ),
                "One filter of each design, sized for 1%, as distinct keys stream in.",
                Axis::linear("inserts, in windows", Unit::Plain),
                Axis::linear("false-positive rate", Unit::Rate).including(0.0),
                rates,
            ),
            chart(
                "model",
                &format!(
                    "In these shapes, the age-partitioned filter peaks {} to {} over its linear model",
                    percent(least(&excess, Record::measured)),
                    percent(most(&excess, Record::measured))
                ),
                "Twenty filters of each shape, just before a shift.",
                Axis::log("rate by the linear model", Unit::Rate),
                Axis::linear("true rate is higher by", Unit::Rate).including(0.0),
                understated,
            ),
        ],
        ..Part::default()
    }
}

#[test]
fn the_true_fill_predicts_the_peak_and_the_linear_one_does_not() {
    for records in under_each_seed("windows") {
        assert!(most(&part(&records, "time"), Record::measured) < 1.1 * FPR);
        let peaks = part(&records, "peak");
        assert!(
            most(&peaks, Record::gap) < 0.03 && most(&peaks, |it| it.measured() / it.x()) > 1.15
        );
    }
}

#[test]
fn seven_in_rotation_are_smaller_than_the_ring_between_the_rates_marked() {
    for keys in [6_000, 120_000, 10_000_000] {
        for fpr in (0..60).map(|step| 0.1 * 0.82f64.powi(step)) {
            let ring = WindowDesign::for_fpr(keys, fpr).unwrap().bits(keys);
            assert!(rotation(keys, fpr, 7).unwrap() < ring, "{keys} at {fpr}");
        }
    }
}
