//! Variants that no other crate has, each against the nearest of our own, at 1%.

use anyhow::Result;
use bloomlab::compressed::{CompressedFilter, GolombFilter};
use bloomlab::counting::CountingFilter;
use bloomlab::cuckoo::{CuckooFilter, SemiSorted, Windows};
use bloomlab::quotient::QuotientFilter;
use bloomlab::scalable::ScalableFilter;
use bloomlab::spectral::{BandedFilter, MinimalIncrease, RecurringMinimumFilter, SpectralFilter};
use bloomlab::{BlockedFilter, PartitionedFilter, SplitBlockFilter, StandardFilter};

use crate::cases::{FPR, design};
use crate::entrant::Operation::{Build, Hit, Miss};
use crate::entrant::Side;
use crate::keys::Keys;
use crate::ours::{Known, built, filled};
use crate::race::{Sides, race};
use crate::rows::{Row, per_key, rounds_of};

/// The first of each family is the one that the others are held against.
pub const FAMILIES: [&str; 4] = ["standard", "split-block", "counting", "cuckoo"];

pub fn within(family: &str, keys: &Keys<u64>) -> Result<Vec<Row>> {
    fn whole<'a, F: Known>(n: usize) -> Result<Box<dyn Side<u64> + 'a>> {
        Ok(built::<F, u64>(design(n, FPR)?).side())
    }
    fn batch<'a, F: Known + bloomlab::Insert>(n: usize) -> Result<Box<dyn Side<u64> + 'a>> {
        Ok(filled::<F, u64>(design(n, FPR)?, n).side())
    }
    let n = keys.n;
    let sides: Sides<u64> = match family {
        "standard" => vec![
            batch::<StandardFilter>(n)?,
            batch::<PartitionedFilter>(n)?,
            filled::<ScalableFilter, u64>(design(n / 100, FPR)?, n).side(),
            batch::<CompressedFilter>(n)?,
            whole::<GolombFilter>(n)?,
            whole::<BandedFilter>(n)?,
        ],
        "split-block" => vec![batch::<SplitBlockFilter>(n)?, batch::<BlockedFilter>(n)?],
        "counting" => vec![
            batch::<CountingFilter>(n)?,
            batch::<SpectralFilter>(n)?,
            batch::<SpectralFilter<MinimalIncrease>>(n)?,
            whole::<RecurringMinimumFilter>(n)?,
        ],
        _ => vec![
            batch::<CuckooFilter>(n)?,
            batch::<CuckooFilter<SemiSorted>>(n)?,
            batch::<CuckooFilter<Windows>>(n)?,
        ],
    };
    let (others, finished) = (1..sides.len(), race(keys, sides, &[Build, Hit, Miss])?);
    Ok(others.flat_map(|other| finished.rows(other, 0..1)).collect())
}

/// Taking every key out of a quotient filter, against building it.
pub fn quotient_removal(keys: &[u64]) -> Result<Row> {
    let design = design(keys.len(), FPR)?;
    let round = |_| {
        let build =
            || bloomlab::Keyed::<QuotientFilter, _>::build(&design, Default::default(), keys);
        let (filter, built) = per_key(keys.len(), build);
        let mut filter = filter?;
        let (found, removed) = per_key(keys.len(), || filter.remove_batch(keys));
        anyhow::ensure!(found == keys.len() && filter.is_empty(), "a member was not removed");
        Ok((removed, built))
    };
    let rounds = rounds_of(1, 1.0).map(round).collect::<Result<Vec<_>>>()?;
    let case = Row {
        variant: "quotient",
        peer: "its own build",
        keys: "u64",
        n: keys.len(),
        ..Row::default()
    };
    Ok(case.timed("remove", "batch", &rounds))
}
