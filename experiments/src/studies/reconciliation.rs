//! How many cells a sketch needs, on average and nearly always.

use bloomlab::sync::{Digests, SketchReader, cells_for};
use bloomlab::{Error, KeyHasher, KeyType};
use rayon::prelude::*;

use super::kit::*;

pub const TITLE: &str = "Reconciliation";
pub const QUESTION: &str = "How much must two sets exchange to find what differs?";
pub const SOURCE: &str =
    "Yang, Gilad and Alizadeh, \"Practical Rateless Set Reconciliation\", 2024.";

/// The paper's cells a difference, in the limit.
const LIMIT: f64 = 1.35;
const MOST_FAILURES: f64 = 1e-3;

pub fn run(lab: &Lab) -> Result<Vec<Record>> {
    let sizes = [2, 10, 30, 50, 100, 300, 1_000, 10_000, 100_000];
    let sizes = &sizes[..lab.size(7, 9, 9)];
    let mut records = Vec::new();
    lab.progress.begin(sizes.len() as u64);
    for &differences in sizes {
        let trials = (lab.size(50_000, 4_000_000, 40_000_000) / differences)
            .min(lab.size(500, 30_000, 300_000));
        let seeds = Vec::from_iter(lab.hashes(differences).take(trials as usize));
        let streamed =
            seeds.par_iter().take(1_000).map(|&seed| cells_read(seed, differences, None));
        let per_difference =
            |cells: Option<u64>| cells.map_or(f64::NAN, |it| it as f64 / differences as f64);
        let streamed = streamed.collect::<Result<Vec<_>>>()?.into_iter().map(per_difference);
        let sized = seeds.par_iter().map(|&seed| cells_read(seed, differences, Some(differences)));
        let failures = sized.collect::<Result<Vec<_>>>()?.iter().filter(|it| it.is_none()).count();
        let (x, cells) =
            (differences as f64, Figure::of("cells", "cells a difference", "differences"));
        let figures = [
            cells.at("read from a stream", x).averaging(streamed),
            cells
                .at("in a sized file", x)
                .measuring(per_difference(Some(cells_for(differences))), 0.0),
            Figure::of("failures", "share of sized files that are too small", "differences")
                .at("sized", x)
                .counting(failures as u64, trials),
        ];
        let row = Row { trials: Some(trials), ..Row::default() };
        records.extend(figures.map(|figure| Record { figure, row: row.clone() }));
        lab.progress.advance(1);
    }
    Ok(records)
}

/// Reconciles two sets that share enough keys for cells to be used. `None` if the sketch is too small.
fn cells_read(seed: u64, differences: u64, sized_for: Option<u64>) -> Result<Option<u64>> {
    let (keys, mut sketch) = (2 * cells_for(differences) + 2, Vec::new());
    let mut theirs = Digests::new(KeyHasher::xxh3(seed), KeyType::Int);
    theirs.extend(0..keys)?;
    theirs.write_sketch(sized_for, &mut sketch)?;
    let mut reader = SketchReader::open(&sketch[..])?;
    let mut ours = reader.digests();
    ours.extend(differences / 2..keys + differences / 2)?;
    let found = match reader.diff(&mut ours) {
        Err(Error::SketchTooSmall { .. }) => return Ok(None),
        found => found?,
    };
    anyhow::ensure!(
        (found.only_ours.len() + found.only_theirs.len()) as u64 == differences,
        "a difference was missed"
    );
    Ok(Some(found.cells))
}

pub fn present(records: &[Record]) -> Part {
    let (cells, failures) = (part(records, "cells"), part(records, "failures"));
    let streamed = series(&cells, "read from a stream");
    let many = Vec::from_iter(streamed.iter().copied().filter(|it| it.x() >= 1_000.0));
    let trials = |it: &Record| it.row.trials.unwrap_or(0) as f64;
    let [tried, failed] = [|_: &Record| 1.0, Record::measured]
        .map(|share| failures.iter().map(|it| trials(it) * share(it)).sum::<f64>().round() as u64);
    let mut sizes = curves(&cells);
    sizes.remove(0);
    sizes.extend([
        Series::level(LIMIT, "the limit, 1.35"),
        Series { style: Style::INK, ..Series::level(1.0, "the bound, 1") },
    ]);
    let mut counts = markers(&failures, Style::nth(1));
    for (dot, it) in counts.dots.iter_mut().zip(&failures) {
        dot.label =
            format!("{:.0} of {}", it.measured() * trials(it), text::count(trials(it) as u64));
    }
    let none = Series::key(Kind::Markers, Marker::AtMostDown, "none failed: upper bound");
    let risks = vec![counts, none, Series::level(MOST_FAILURES, "1 in 1,000")];
    let x = || Axis::log("differences", Unit::Count);
    let plots = vec![
        Plot::new("Size", x(), Axis::log("cells a difference", Unit::Plain), sizes),
        Plot::new("Sized files that fail", x(), Axis::log("share", Unit::Rate), risks),
    ];
    let note = "A cell is 16 bytes. A stream is read in frames of at least 8 cells.";
    Part {
        findings: vec![
            format!(
                "From 1,000 differences up, a reader of a stream takes at most {} cells a difference on average.",
                two_places(most(&many, Record::measured))
            ),
            format!(
                "Of {} files that were sized for just the differences that there were, {} were too small, and at worst {} at one size. Each said so.",
                text::count(tried),
                text::count(failed),
                text::rate(most(&failures, Record::measured))
            ),
        ],
        tables: vec![side_by_side(
            "Cells a difference",
            &cells,
            &[("sketch", &series_cell), ("differences", &x_cell)],
            two_places,
        )],
        charts: vec![Chart::new(
            "cells",
            format!(
                "From 1,000 differences up, a streamed sketch takes at most {} cells for each, on average",
                two_places(most(&many, Record::measured))
            ),
            note,
            plots,
        )],
        ..Part::default()
    }
}

#[test]
fn a_thousand_differences_take_under_1450_cells_and_sized_files_seldom_fail() {
    for records in under_each_seed("reconciliation") {
        let streamed = series(&part(&records, "cells"), "read from a stream");
        assert!((LIMIT..1.45).contains(&near(&streamed, 1e3, Record::measured)));
        assert!(
            part(&records, "failures")
                .iter()
                .all(|it| it.figure.measured_low <= Some(MOST_FAILURES))
        );
    }
}
