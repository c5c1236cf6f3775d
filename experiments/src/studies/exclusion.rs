//! How near an exact filter comes to the least size that any could have.

use bloomlab::Designed;
use bloomlab::ribbon::{ExactDesign, Exactly};
use rayon::prelude::*;

use super::kit::*;

pub const TITLE: &str = "Exact filters";
pub const QUESTION: &str = "What does it cost never to be wrong about a list of known non-members?";
pub const SOURCE: &str = "Schanck, \"Clubcards for the WebPKI\", 2025.";

const KINDS: [(&str, Option<f64>); 2] = [("closed", None), ("other keys at 1%", Some(0.01))];

/// log2 of the ways to choose the members from both lists, for each member.
fn bound(ratio: f64) -> f64 {
    (1.0 + ratio) * (1.0 + ratio).log2() - ratio * ratio.log2()
}

/// The bits a member that the model gives a closed filter, with its best first stage.
fn least_bits(members: f64, ratio: f64) -> f64 {
    let design = |bits| format!("ribbon-exact:fingerprint={bits}").parse::<ExactDesign>().ok();
    (0..16)
        .filter_map(design)
        .map(|it| it.bits_excluding(members, members * ratio) / members)
        .fold(f64::MAX, f64::min)
}

pub fn run(lab: &Lab) -> Result<Vec<Record>> {
    let (members, ratios) = (
        lab.size(3_000u64, 100_000, 1_000_000),
        [0.1, 0.3, 1.0, 2.0, 3.0, 4.0, 10.0, 25.0, 69.0, 200.0, 1_000.0],
    );
    let measure = |((name, fpr), ratio): ((&str, Option<f64>), f64)| {
        let end = members + (members as f64 * ratio) as u64;
        let filter =
            Exactly { fpr, hasher: lab.seeding.hasher() }.build(0..members, members..end)?;
        let wrong = |keys: std::ops::Range<u64>, answer| {
            let chunk = |start: u64| {
                filter.contains_batch(&Vec::from_iter(start..keys.end.min(start + 4_096)))
            };
            keys.clone().step_by(4_096).flat_map(chunk).filter(|&it| it != answer).count() as u64
        };
        let expected = filter.design().bits_excluding(members as f64, (end - members) as f64);
        let figure = Figure::of("size", "bits a member", "excluded keys a member").at(name, ratio);
        let row = Row {
            design: filter.design().to_string(),
            n: members,
            probes: Some(end - members),
            false_positives: Some(wrong(members..end, false)),
            false_negatives: Some(wrong(0..members, true)),
            ..Row::default()
        };
        let per_member = |bits: f64| bits / members as f64;
        Ok(Record {
            figure: figure
                .predicting(per_member(expected))
                .measuring(per_member(filter.bits() as f64), 0.0),
            row,
        })
    };
    Vec::from_iter(KINDS.into_iter().flat_map(|kind| ratios.map(|ratio| (kind, ratio))))
        .into_par_iter()
        .map(measure)
        .collect()
}

fn mistakes(records: &[&Record]) -> u64 {
    records.iter().flat_map(|it| [it.row.false_positives, it.row.false_negatives]).flatten().sum()
}

pub fn present(records: &[Record]) -> Part {
    let all = part(records, "size");
    let (closed, over) =
        (series(&all, KINDS[0].0), |it: &Record| it.measured() / bound(it.x()) - 1.0);
    let mut lines = curves(&all);
    let bounds = closed.iter().map(|it| (it.x(), bound(it.x())));
    lines.push(Series::new(Kind::Dashed, Style::GUIDE, bounds).named("the bound"));
    let plot = Plot::new(
        "",
        Axis::log("excluded keys a member", Unit::Plain),
        Axis::linear("bits a member", Unit::Plain).including(0.0),
        lines,
    );
    let answers: u64 = all.iter().map(|it| it.row.n + it.row.probes.unwrap_or(0)).sum();
    let (members, between) = (
        most(&closed, |it| it.row.n as f64),
        (0..=600).map(|step| 10f64.powf(f64::from(step) / 200.0)),
    );
    let worst =
        between.map(|ratio| least_bits(members, ratio) / bound(ratio) - 1.0).fold(0.0, f64::max);
    let many = Vec::from_iter(closed.iter().copied().filter(|it| it.x() >= 1.0));
    let title = format!(
        "From 1 to 1,000 excluded keys a member, a closed filter is within {} of the bound",
        percent(text::rounded_up(worst.max(most(&many, over)), 2))
    );
    Part {
        findings: vec![
            format!("At 69 excluded keys a member, a closed filter takes {} bits a member, {} over the bound.", two_places(near(&closed, 69.0, Record::measured)), percent(near(&closed, 69.0, over))),
            format!("It takes over a bit a member however few are excluded, and so is {:.0}% over the bound at a tenth of an excluded key a member.", 100.0 * near(&closed, 0.1, over)),
            format!("Of {} answers about listed keys, {} were wrong.", text::count(answers), mistakes(&all)),
            "Keeping other keys to 1% costs nothing more once there are 64 excluded keys a member, since the smallest first stage is then strict enough.".into(),
        ],
        tables: vec![side_by_side("Bits a member", &all, &[("filter", &series_cell), ("excluded a member", &x_cell), ("bound", &|it| Some(two_places(bound(it.x()))))], two_places)],
        charts: vec![Chart::new("size", title, format!("ribbon-exact with {} members, built in one pass over the excluded keys.", text::count(members as u64)), vec![plot])],
        ..Part::default()
    }
}

#[test]
fn no_listed_key_is_mistaken_and_the_size_is_as_predicted() {
    for records in under_each_seed("exclusion") {
        let all = part(&records, "size");
        assert!(mistakes(&all) == 0 && most(&all, Record::gap) < 0.04);
        assert!(least(&all, |it| it.measured() / bound(it.x())) > 1.0);
        assert!(
            most(&series(&all, KINDS[0].0), |it| it.measured() / least_bits(3e3, it.x())) < 1.04
        );
    }
}
