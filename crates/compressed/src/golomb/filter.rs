//! The set, its index and its byte form.

use std::io;

use bloomlab_core::batch::CHUNK;
use bloomlab_core::bloom::theory::keys_behind;
use bloomlab_core::design::with_hash_floor;
use bloomlab_core::format::{Payload, Sink};
use bloomlab_core::hashing::{Piles, Sorting, reduce, runs};
use bloomlab_core::memory::{Filling, SortedTable};
use bloomlab_core::{Bytes, Designed, Encode, Filter, Keyed, Result};

use super::design::GolombDesign;
use crate::gaps::{self, Gaps};

/// The Golomb-coded set.
///
/// It never changes, so it is built from all its keys.
///
/// ```
/// use bloomlab::prelude::*;
///
/// let known = GolombSet::from_keys(["alice", "bob"], 0.01)?;
/// assert!(known.contains("alice"));
/// # Ok::<(), bloomlab::Error>(())
/// ```
pub type GolombSet<K = Bytes> = Keyed<GolombFilter, K>;

/// [`GolombSet`] on hashes.
#[derive(Clone, Debug, PartialEq)]
pub struct GolombFilter {
    design: GolombDesign,
    table: SortedTable,
}

impl GolombFilter {
    pub(super) fn build(design: GolombDesign, hashes: &mut [u64], threads: usize) -> Result<Self> {
        let mut piles = Piles::new(runs(hashes), 1, threads);
        let (mut values, mut scratch) = (Vec::new(), Sorting::default());
        let (mut count, mut latest) = (0, None);
        for pile in piles.piles() {
            values.clear();
            piles.push_sorted(pile, &mut values, &mut scratch)?;
            for value in &mut values {
                *value = reduce(*value, design.range);
                count += u64::from(latest.replace(*value) != Some(*value));
            }
            piles.overwrite(pile, &values);
        }
        let mut filling = Filling::new(count, design.range - 1)?;
        for pile in piles.piles() {
            values.clear();
            piles.push(pile, &mut values);
            filling.extend(values.iter().copied());
        }
        Ok(Self { design, table: filling.finish()? })
    }
}

impl Filter for GolombFilter {
    #[inline]
    fn contains_hash(&self, hash: u64) -> bool {
        self.table.overlaps([reduce(hash, self.design.range); 2])
    }

    fn contains_hashes(&self, hashes: &[u64], answers: &mut [bool]) {
        assert_eq!(hashes.len(), answers.len(), "one answer for each hash");
        let mut points = [[0; 2]; CHUNK];
        for (hashes, answers) in hashes.chunks(CHUNK).zip(answers.chunks_mut(CHUNK)) {
            for (point, &hash) in points.iter_mut().zip(hashes) {
                *point = [reduce(hash, self.design.range); 2];
            }
            self.table.overlaps_each(&points[..hashes.len()], answers);
        }
    }

    fn bits(&self) -> u64 {
        self.table.bits()
    }

    fn implied_fpr(&self) -> f64 {
        with_hash_floor(self.fill(), self.estimated_keys())
    }

    fn estimated_keys(&self) -> f64 {
        keys_behind(self.fill(), (-1.0 / self.design.range as f64).ln_1p())
    }

    fn fill(&self) -> f64 {
        self.table.count() as f64 / self.design.range as f64
    }
}

impl Designed for GolombFilter {
    type Design = GolombDesign;

    fn design(&self) -> &GolombDesign {
        &self.design
    }
}

impl Encode for GolombFilter {
    fn write_payload(&self, out: &mut Sink) -> io::Result<()> {
        gaps::write(out, 1 << self.design.rice, self.table.count(), self.table.values()).map(drop)
    }

    fn read_payload(design: GolombDesign, payload: &mut Payload) -> Result<Self> {
        let code = payload.rest()?;
        let gaps = Gaps::read(&code, 1 << design.rice, design.range, 0)?;
        let mut filling = Filling::new(gaps.count(), design.range - 1)?;
        filling.extend(gaps.positions());
        Ok(Self { design, table: filling.finish()? })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use bloomlab_core::Design;
    use bloomlab_core::hashing::random_words;

    use super::*;

    #[test]
    fn it_holds_exactly_the_scaled_hashes_at_any_rice_parameter() {
        for (range, rice) in [
            (1, 0),
            (5_000, 0),
            (9_000, 1),
            (9_000, 2),
            (200_000, 3),
            (200_000, 6),
            (5_000, 12),
            (1 << 24, 13),
            (1 << 40, 24),
            (u64::MAX, 62),
            (u64::MAX, 50),
        ] {
            let mut hashes: Vec<u64> = random_words(range).take(4_000).collect();
            hashes[..2].copy_from_slice(&[0, u64::MAX]);
            let filter = GolombDesign { range, rice }.build(&hashes[..2_000]).unwrap();
            let exact: HashSet<u64> =
                hashes[..2_000].iter().map(|&hash| reduce(hash, range)).collect();
            assert!(hashes.iter().all(|&hash| filter.contains_hash(hash) == exact.contains(&reduce(hash, range))));
        }
    }
}
