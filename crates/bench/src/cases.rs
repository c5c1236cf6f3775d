//! Each variant against the other libraries that do its job.

use anyhow::Result;
use bloomlab::counting::CountingFilter;
use bloomlab::cuckoo::CuckooFilter;
use bloomlab::fuse::FuseFilter;
use bloomlab::quotient::QuotientFilter;
use bloomlab::ribbon::RibbonFilter;
use bloomlab::scalable::ScalableFilter;
use bloomlab::spectral::SpectralFilter;
use bloomlab::{Design, Model, SplitBlockFilter, StandardFilter};

use crate::entrant::Operation;
use crate::keys::{Keys, Raced};
use crate::ours::{built, inserting};
use crate::peers::boost::Boost;
use crate::peers::{bloom, slots, statics};
use crate::race::{EVERY_OPERATION, Sides, race};
use crate::rows::Row;

pub const FPR: f64 = 0.01;
pub const VARIANTS: [&str; 9] = [
    "standard",
    "split-block",
    "counting",
    "scalable",
    "spectral",
    "cuckoo",
    "quotient",
    "fuse",
    "ribbon",
];

/// The peers' tables of slots are powers of two, so those race at the nearest, when 90% full.
/// They cannot fill a tiny one past 80%.
pub fn keys_for(variant: &str, size: usize) -> usize {
    match variant {
        "cuckoo" | "quotient" if size < 10_000 => size.next_power_of_two() * 8 / 10,
        "cuckoo" | "quotient" => (1usize << (size as f64).log2().round() as u32) * 9 / 10,
        _ => size,
    }
}

pub fn against_peers<Q: Raced>(
    variant: &str,
    keys: &Keys<Q>,
    boost: Option<Boost>,
) -> Result<Vec<Row>> {
    let mut sides = sides(variant, keys.n)?;
    let crates = 1..sides.len();
    if let Some(boost) = boost {
        match variant {
            "standard" => sides
                .push(boost.peer(false, design::<bloomlab::StandardDesign>(keys.n, FPR)?.bits(0))),
            "split-block" => sides
                .push(boost.peer(true, design::<bloomlab::SplitBlockDesign>(keys.n, FPR)?.bits(0))),
            _ => {}
        }
    }
    // Merging and loading never see a key.
    let by_key = |operation: &Operation| ![Operation::Merge, Operation::Load].contains(operation);
    let operations = EVERY_OPERATION.iter().copied().filter(|it| keys.kind == "u64" || by_key(it));
    let (bulk, finished) =
        (crates.end..sides.len(), race(keys, sides, &Vec::from_iter(operations))?);
    Ok([finished.rows(0, crates), finished.rows(0, bulk)].concat())
}

pub fn design<D: Model>(n: usize, fpr: f64) -> Result<D> {
    Ok(D::for_fpr(n as u64, fpr)?)
}

/// Ours first.
fn sides<'a, Q: Raced + 'a>(variant: &str, n: usize) -> Result<Sides<'a, Q>> {
    let table = n.next_power_of_two();
    Ok(match variant {
        "standard" => vec![
            inserting::<StandardFilter, Q>(design(n, FPR)?, n).merging().side(),
            bloom::fastbloom(n, FPR),
        ],
        "split-block" => {
            let design = design(n, FPR)?;
            vec![inserting::<SplitBlockFilter, Q>(design, n).side(), bloom::sbbf(design.bits(0))]
        }
        "counting" => vec![
            inserting::<CountingFilter, Q>(design(n, FPR)?, n).removing().side(),
            bloom::fastbloom_rs(n, FPR),
        ],
        "scalable" => {
            let initial = (n / 1_000).max(100);
            vec![
                inserting::<ScalableFilter, Q>(design(initial, FPR)?, n).side(),
                bloom::growable(initial, FPR),
            ]
        }
        "spectral" => {
            let design = design(n, FPR)?;
            vec![
                inserting::<SpectralFilter, Q>(design, n).counting().merging().side(),
                bloom::count_min(design.bits(0) as usize / 8, 7),
            ]
        }
        "cuckoo" => {
            let design = format!("cuckoo:buckets={},slots=4,fingerprint=8", table / 4).parse()?;
            vec![
                inserting::<CuckooFilter, Q>(design, n).counting().removing().side(),
                slots::cuckoofilter(table),
                slots::atomic_cuckoo(table),
            ]
        }
        "quotient" => {
            let design = format!("quotient:slots={table},remainder=8,doublings=0").parse()?;
            let ours = built::<QuotientFilter, Q>(design).inserting(design, n);
            vec![ours.counting().removing().merging().side(), slots::qfilter(n, 1.0 / 256.0)]
        }
        "fuse" => {
            let ours = built::<FuseFilter, Q>(design(n, 1.0 / 256.0)?).side();
            [ours, statics::xorf(), statics::jdb_xorf()].into_iter().chain(statics::sux()).collect()
        }
        _ => vec![built::<RibbonFilter, Q>(design(n, 1.0 / 128.0)?).side(), statics::pleat()],
    })
}
