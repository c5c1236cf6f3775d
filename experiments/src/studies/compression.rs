//! Filters on the wire.

use bloomlab::bloom::theory::at_least_once;
use bloomlab::compressed::theory::{bits_per_gap, entropy};

use super::kit::*;

pub const TITLE: &str = "Compression";
pub const QUESTION: &str = "How few bits does a filter need on the wire, with a real coder?";
pub const SOURCE: &str = "Mitzenmacher, \"Compressed Bloom Filters\", 2002; Bitcoin's BIP 158, with a size measured for its parameters by a third party.";

const RICE: u32 = 12;
const BIP_158: (f64, u32) = (784_931.0, 19);
type Printed = (String, f64, u32, Option<f64>, f64, Option<f64>);

pub fn run(lab: &Lab) -> Result<Vec<Record>> {
    let keys = lab.size(10_000, 100_000, 1_000_000);
    let trials = Trials { count: lab.size(Some(3), None, None), ..lab.trials() };
    let printed: Vec<Printed> = published(include_str!("published/mitzenmacher.csv"))?;
    let mut cases = Vec::new();
    for (table, bits_per_key, probes, _, _, fpr) in &printed {
        let plan = lab.fixed(
            &format!("compressed:bits={},k={probes}", (bits_per_key * keys as f64).round()),
            keys,
        )?;
        cases.push((
            Figure::of("rate", "rate", "bits a key in memory")
                .at(table, *bits_per_key)
                .publishing(*fpr, None),
            plan,
            trials,
        ));
    }
    let mut records = lab.rates_with(Measure::Implied, cases);
    let sent =
        |(record, (table, bits_per_key, probes, sent, recomputed, _)): (&Record, &Printed)| {
            let fill =
                at_least_once(1.0 / (bits_per_key * keys as f64), f64::from(*probes) * keys as f64);
            let figure = Figure::of("sent", "bits a key sent", "bits a key in memory")
                .at(table, *bits_per_key)
                .publishing(*sent, *recomputed);
            record.also(
                figure
                    .predicting(bits_per_key * entropy(fill))
                    .measuring(record.row.wire_bits_per_key.unwrap_or(f64::NAN), 0.0),
            )
        };
    records.extend(Vec::from_iter(records.iter().zip(&printed).map(sent)));

    let golomb = Figure::of("golomb", "bits a key over log2(M)", "M / 2^P");
    let over = |inverse: f64, rice: u32| bits_per_gap(1.0 / inverse, 1 << rice) - inverse.log2();
    let ratios = [0.5, 0.7, 1.0, 1.25, 1.5, 1.8, 2.2, 3.0, 4.0]
        .map(|ratio| ("golomb", ratio * f64::from(1 << RICE), RICE));
    let mut cases = Vec::new();
    for (name, inverse, rice) in ratios.into_iter().chain([("BIP 158", BIP_158.0, BIP_158.1)]) {
        let plan = lab.fixed(
            &format!("golomb:range={},rice={rice}", (inverse * keys as f64).round()),
            keys,
        )?;
        cases.push((
            golomb.at(name, inverse / f64::from(1 << rice)),
            plan,
            Trials { probes: Some(20_000), ..trials },
        ));
    }
    for mut record in lab.rates_with(Measure::Implied, cases) {
        let rice = if record.figure.series == "golomb" { RICE } else { BIP_158.1 };
        let inverse = record.x() * f64::from(1 << rice);
        let sent = record.row.wire_bits_per_key.unwrap_or(f64::NAN) - inverse.log2();
        record.figure = record
            .figure
            .predicting(over(inverse, rice))
            .measuring(sent, 0.0)
            .publishing((rice != RICE).then(|| 21.0537 - inverse.log2()), None);
        records.push(record);
    }
    let curve = (0..=48).map(|step| 0.5 * 2f64.powf(f64::from(step) / 16.0));
    records.extend(curve.map(|ratio| {
        golomb.at("golomb", ratio).predicting(over(ratio * f64::from(1 << RICE), RICE)).into()
    }));
    Ok(records)
}

pub fn present(records: &[Record]) -> Part {
    let (rates, sent, golomb) =
        (part(records, "rate"), part(records, "sent"), part(records, "golomb"));
    let memory = || Axis::log("bits a key in memory", Unit::Plain);
    let style = Style::of("compressed");
    let plot = |table: &str, all: &[&Record], y: Axis| {
        let group = series(all, table);
        let mut measured = markers(&group, style).named("measured");
        measured
            .dots
            .iter_mut()
            .zip(series(&rates, table))
            .for_each(|(dot, it)| dot.label = format!("k = {}", it.row.k.unwrap_or(0)));
        let mut drawn =
            vec![line(&group, style).named("predicted"), published_rings(&group), measured];
        if table.starts_with("rate") {
            drawn.push(Series::level(
                -near(&series(&rates, table), 0.0, Record::predicted).log2(),
                "bound, log2(1/f)",
            ));
        }
        Plot::new(format!("At {table}"), memory(), y, drawn)
    };
    let wire = || Axis::linear("bits a key sent", Unit::Plain);
    let sparse = vec![
        plot("8 bits sent", &rates, rate_axis()),
        plot("16 bits sent", &rates, rate_axis()),
        plot("rate 2.16%", &sent, wire()),
        plot("rate 0.046%", &sent, wire()),
    ];

    let (ours, bip) = (series(&golomb, "golomb"), series(&golomb, "BIP 158"));
    let mut point = published_rings(&bip);
    point.dots.iter_mut().for_each(|dot| dot.label = "BIP 158".into());
    let coded = vec![
        line(&ours, Style::of("golomb")).named("predicted"),
        markers(&golomb, Style::of("golomb")).named("measured"),
        point,
        Series::level(std::f64::consts::LOG2_E, "any code of sorted hashes, log2(e)"),
    ];
    let coded = Plot::new(
        "",
        Axis::log("M / 2^P", Unit::Plain),
        Axis::linear("bits a key over log2(1/f)", Unit::Plain),
        coded,
    );

    let eight = |all: &[&Record], bits, value: fn(&Record) -> f64| {
        near(&series(all, "8 bits sent"), bits, value)
    };
    let bip_bits = |value: fn(&Record) -> f64| near(&bip, 0.0, value) + BIP_158.0.log2();
    let note = format!("{} keys.", text::count(records[0].row.n));
    let leading: [crate::report::Column<Record>; 2] =
        [("table", &series_cell), ("in memory", &x_cell)];
    Part {
        findings: vec![
            format!(
                "In about 8 bits a key on the wire, a plain filter errs {} of the time. One of 92 bits a key in memory, with k = 1, errs {}.",
                text::rate(eight(&rates, 8.0, Record::measured)),
                text::rate(eight(&rates, 92.0, Record::measured))
            ),
            format!(
                "Golomb-coded run lengths come within {} of the entropy that the paper assumes. The transcribed {} bits for the sparse filters is a slip for {:.3}; we send {:.3}.",
                percent(most(&sent, Record::gap)),
                eight(&sent, 92.0, Record::published),
                eight(&sent, 92.0, Record::predicted),
                eight(&sent, 92.0, Record::measured)
            ),
            format!(
                "A Golomb-coded set is least wasteful near M = {:.1} × 2^P, at {:.2} bits a key over the bound. BIP 158's parameters give {:.3} bits a key, against {:.3} predicted and {:.3} published.",
                where_least(&ours, Record::measured, Record::x),
                least(&ours, Record::measured),
                bip_bits(Record::measured),
                bip_bits(Record::predicted),
                bip_bits(Record::published)
            ),
        ],
        tables: vec![
            side_by_side("Bits a key sent", &sent, &leading, |bits| format!("{bits:.3}")),
            side_by_side("The rate", &rates, &leading, text::rate),
        ],
        charts: vec![
            Chart::new(
                "sparse",
                format!(
                    "In 8 bits a key on the wire, a plain filter errs at {}, and one of 92 bits a key in memory at {}",
                    text::rate(eight(&rates, 8.0, Record::measured)),
                    text::rate(eight(&rates, 92.0, Record::measured))
                ),
                format!("{note} Predicted sizes are the entropy; measured ones are really coded."),
                sparse,
            ),
            Chart::new(
                "golomb",
                format!(
                    "A Golomb-coded set comes nearest to the bound when M is about {:.1} times 2^P",
                    where_least(&ours, Record::measured, Record::x)
                ),
                format!("{note} The rate is 1/M, and each gap has P low bits."),
                vec![coded],
            ),
        ],
        ..Part::default()
    }
}

#[test]
fn real_coders_come_close_to_the_theory() {
    for records in under_each_seed("compression") {
        let (sent, golomb) = (part(&records, "sent"), part(&records, "golomb"));
        assert!(most(&sent, Record::gap) < 0.02 && most(&golomb, Record::gap) < 0.02);
        assert!(
            most(&sent, |it| (it.predicted() / it.figure.recomputed.unwrap() - 1.0).abs()) < 1e-4
        );
        assert_eq!(where_least(&series(&golomb, "golomb"), Record::measured, Record::x), 1.5);
    }
}
