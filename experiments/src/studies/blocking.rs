//! What it costs to keep a key's bits together.

use bloomlab::{Request, Spec, catalog};

use super::kit::*;

pub const TITLE: &str = "The price of locality";
pub const QUESTION: &str =
    "How much more memory does a filter need when each key stays in one block?";
pub const SOURCE: &str = "Putze, Sanders and Singler, \"Cache-, Hash- and Space-Efficient Bloom Filters\", 2007, table 1; the Apache Parquet Bloom filter specification.";

pub fn run(lab: &Lab) -> Result<Vec<Record>> {
    let keys = lab.size(20_000, 500_000, 5_000_000);
    let trials = Trials { count: lab.size(Some(5), None, None), ..lab.trials() };
    let mut cases = Vec::new();
    for (standard, fpr, printed, recomputed) in
        published::<(f64, f64, f64, f64)>(include_str!("published/putze.csv"))?
    {
        let figure = Figure::of("putze", "bits a key", "standard bits a key")
            .at("blocked", standard)
            .publishing(printed, recomputed);
        cases.push((figure, lab.sized("blocked", keys, Target::Fpr(fpr))?, trials));
    }
    for (fpr, printed, recomputed) in
        published::<(f64, f64, f64)>(include_str!("published/parquet.csv"))?
    {
        let figure = Figure::of("parquet", "bits a key", "rate")
            .at("split-block", fpr)
            .publishing(printed, recomputed);
        cases.push((figure, lab.sized("split-block", keys, Target::Fpr(fpr))?, trials));
        // This is the formula for eight evenly filled slices, which blocks are not.
        let bits = (-8.0 * keys as f64 / (-fpr.powf(1.0 / 8.0)).ln_1p()) as u64;
        cases.push((
            Figure::of("usual formula", "rate", "rate asked").at("split-block", fpr),
            lab.fixed(&format!("split-block:bits={bits}"), keys)?,
            trials,
        ));
    }
    let as_size = |mut record: Record| {
        if let (Some(fpr), Some(bits)) = (record.row.target_fpr, record.row.bits_per_key) {
            // The size that would have met the rate, had the model missed by what it did here.
            let corrected = Request::fpr(keys, fpr * record.predicted() / record.measured())?;
            let needed = catalog::find(&record.row.variant)?
                .sized(&Spec::new(&record.row.variant), corrected)?
                .bits(keys);
            record.figure =
                record.figure.predicting(bits).measuring(needed as f64 / keys as f64, 0.0);
        }
        Ok(record)
    };
    lab.rates_with(Measure::Implied, cases).into_iter().map(as_size).collect()
}

pub fn present(records: &[Record]) -> Part {
    let (putze, parquet, usual) =
        (part(records, "putze"), part(records, "parquet"), part(records, "usual formula"));
    let sizes = |all: &[&Record], variant: &str| {
        let rate = |record: &Record| record.row.target_fpr.unwrap_or(f64::NAN);
        let dots = |value: fn(&Record) -> f64| all.iter().map(move |&it| (rate(it), value(it)));
        let ends = [least(all, rate), most(all, rate)];
        let drawn = vec![
            Series::new(Kind::Dashed, Style::GUIDE, ends.map(|fpr| (fpr, -fpr.log2())))
                .named("bound, log2(1/f)"),
            Series::new(
                Kind::Line,
                Style::of("standard"),
                ends.map(|fpr| (fpr, -fpr.log2() / std::f64::consts::LN_2)),
            )
            .named("standard"),
            Series::new(Kind::Line, Style::of(variant), dots(Record::predicted)),
            Series::new(Kind::Markers, Style::of(variant), dots(Record::measured)).named(variant),
            Series::new(Kind::Rings, Style::INK.with(Marker::Square), dots(Record::published))
                .named("published"),
        ];
        Plot::new(
            variant,
            rate_axis(),
            Axis::linear("bits a key", Unit::Plain).including(0.0),
            drawn,
        )
    };
    let style = Style::of("split-block");
    let misses = vec![
        Series::level(1.0, "as asked"),
        Series::new(Kind::Line, style, usual.iter().map(|it| (it.x(), it.predicted() / it.x())))
            .named("predicted"),
        Series::new(
            Kind::Markers,
            style,
            usual.iter().map(|it| {
                Dot::at(it.x(), it.measured() / it.x()).labelled(text::rate(it.measured()))
            }),
        )
        .named("measured"),
    ];
    let misses = Plot::new(
        "",
        Axis::log("rate asked", Unit::Rate),
        Axis::linear("rate given / rate asked", Unit::Plain).including(0.0),
        misses,
    );
    let note = format!(
        "{} keys. A measured size is the design's, corrected by the gap between its implied and predicted rates.",
        text::count(records[0].row.n)
    );
    let blocked =
        |standard, value: fn(&Record) -> f64| text::significant(near(&putze, standard, value), 3);
    let gives = |asked| text::rate(near(&usual, asked, Record::measured));
    let asked = |record: &Record| Some(text::round_rate(record.x()));
    Part {
        findings: vec![
            format!(
                "To match a standard filter of 10 bits a key, 512-bit blocks take {}; to match one of 20, they take {}.",
                blocked(10.0, Record::measured),
                blocked(20.0, Record::measured)
            ),
            format!(
                "Putze's table parts from this at low rates: it gives {} bits to match 34, where {} are enough. It rounds up to whole bits, and keeps k at (m/n) ln 2, far above the best k for a block.",
                blocked(34.0, Record::published),
                blocked(34.0, Record::measured)
            ),
            format!(
                "Parquet's table of sizes is reproduced to within {}. The formula that its writers use, -8n / ln(1 - p^(1/8)), takes blocks to fill evenly: asked for 1% it gives {}, and asked for 0.01% it gives {}.",
                percent(most(&parquet, |it| (it.measured() / it.published() - 1.0).abs())),
                gives(0.01),
                gives(1e-4)
            ),
        ],
        tables: vec![
            side_by_side(
                "Bits a key in 512-bit blocks, to match a standard filter",
                &putze,
                &[("standard", &x_cell)],
                two_places,
            ),
            side_by_side(
                "Bits a key in Parquet's split blocks",
                &parquet,
                &[("rate", &asked)],
                two_places,
            ),
            side_by_side(
                "The rate from Parquet's usual sizing formula",
                &usual,
                &[("asked", &asked)],
                text::rate,
            ),
        ],
        charts: vec![
            Chart::new(
                "price",
                format!(
                    "To match a standard filter of 10 bits a key, 512-bit blocks take {}, and to match one of 34 they take {}",
                    blocked(10.0, Record::measured),
                    blocked(34.0, Record::measured)
                ),
                note,
                vec![sizes(&putze, "blocked"), sizes(&parquet, "split-block")],
            )
            .sharing_y()
            .sharing_x(),
            Chart::new(
                "parquet-formula",
                format!(
                    "Parquet's usual sizing formula gives {} when asked for 1%, and {} for 0.01%",
                    gives(0.01),
                    gives(1e-4)
                ),
                "Split-block filters of -8n / ln(1 - p^(1/8)) bits, before any rounding up to a power of two.",
                vec![misses],
            ),
        ],
        ..Part::default()
    }
}

#[test]
fn sizes_match_the_recomputed_tables_and_the_usual_formula_misses() {
    for records in under_each_seed("blocking") {
        let recomputed = |record: &Record| record.figure.recomputed.unwrap();
        assert!(
            part(&records, "putze")
                .iter()
                .all(|it| (-0.1..1.1).contains(&(recomputed(it) - it.predicted())))
        );
        assert!(
            most(&part(&records, "parquet"), |it| (it.predicted() / recomputed(it) - 1.0).abs())
                < 0.003
        );
        assert!(
            (near(&part(&records, "usual formula"), 0.01, Record::measured) - 0.0146).abs() < 5e-4
        );
    }
}
