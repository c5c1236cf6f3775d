//! The filter and its byte form.

use std::io;

use bloomlab_core::batch::{self, CHUNK, Feed};
use bloomlab_core::cpu::Kernel;
use bloomlab_core::format::{Payload, Sink};
use bloomlab_core::hashing::{multipliers, runs};
use bloomlab_core::{Bytes, Designed, Encode, Filter, InPlace, Keyed, Model, Result, threads};

use crate::RibbonDesign;
use crate::layers::{Found, Layers};

/// The bumped ribbon filter.
///
/// It never changes, so it is built from all its keys.
///
/// ```
/// use bloomlab::prelude::*;
///
/// let known = RibbonSet::from_keys(["alice", "bob"], 0.01)?;
/// assert!(known.contains("alice"));
/// # Ok::<(), bloomlab::Error>(())
/// ```
pub type RibbonSet<K = Bytes> = Keyed<RibbonFilter, K>;

/// [`RibbonSet`] on hashes.
#[derive(Clone, Debug, PartialEq)]
pub struct RibbonFilter {
    design: RibbonDesign,
    keys: u64,
    /// Hashes below this get the longer fingerprints.
    wide_below: u64,
    /// The layers for the shorter fingerprints, and for the longer. A part with no layers passes
    /// every hash: its fingerprints have no bits, or no hash comes to it.
    parts: [Layers; 2],
    columns: [u32; 2],
}

#[inline(always)]
fn fingerprint_of(hash: u64, columns: u32) -> u64 {
    hash.wrapping_mul(const { multipliers(2)[1] }) >> 1 >> (63 - columns)
}

fn wide_below(design: RibbonDesign) -> u64 {
    (design.wide_share() * 2f64.powi(64)) as u64
}

/// The columns of each part, or 0 if it has no layers.
fn columns(design: RibbonDesign) -> [u32; 2] {
    [design.columns(), if wide_below(design) > 0 { design.columns() + 1 } else { 0 }]
}

impl RibbonFilter {
    fn empty(design: RibbonDesign) -> Self {
        Self {
            design,
            keys: 0,
            wide_below: wide_below(design),
            parts: Default::default(),
            columns: columns(design),
        }
    }

    pub(crate) fn build(design: RibbonDesign, hashes: &mut [u64], threads: usize) -> Result<Self> {
        let (mut filter, threads) = (Self::empty(design), threads::worth(threads, hashes.len()));
        let halves = threads::map(threads, runs(hashes), |(): &mut (), run| filter.parts_of(run));
        let (narrow, wide) = halves.into_iter().unzip();
        for (part, runs) in [narrow, wide].into_iter().enumerate() {
            let (columns, keys) = (filter.columns[part], &mut 0);
            let right_side = |hash| fingerprint_of(hash, columns);
            (filter.parts[part], *keys) = Layers::solve(runs, columns, right_side, threads)?;
            filter.keys += *keys;
        }
        Ok(filter)
    }

    /// Reorders the hashes into those of each part.
    fn parts_of<'a>(&self, hashes: &'a mut [u64]) -> (&'a mut [u64], &'a mut [u64]) {
        let mut wide = 0;
        for index in (0..hashes.len()).filter(|_| self.wide_below > 0) {
            hashes.swap(wide, index);
            wide += self.part_of(hashes[wide]);
        }
        let (wide, narrow) = hashes.split_at_mut(wide);
        (narrow, wide)
    }

    #[inline(always)]
    fn part_of(&self, hash: u64) -> usize {
        usize::from(hash < self.wide_below)
    }

    #[inline(always)]
    fn holds(&self, kernel: Kernel, hash: u64) -> bool {
        let part = self.part_of(hash);
        let matches = |(hash, found)| found == fingerprint_of(hash, self.columns[part]);
        self.parts[part].find(kernel, hash).is_none_or(matches) & (self.keys > 0)
    }

    /// Answers a chunk of hashes that all belong to one part.
    #[inline(always)]
    fn answer_in(
        &self,
        kernel: Kernel,
        part: usize,
        (hashes, answers): (&[u64], &mut [bool]),
        found: &mut Found,
    ) {
        let columns = self.columns[part];
        self.parts[part].find_all(kernel, hashes, found, |hash| fingerprint_of(hash, columns));
        for ((answer, &hash), &side) in answers.iter_mut().zip(&found.hashes).zip(&found.sides) {
            *answer = side == fingerprint_of(hash, columns);
        }
    }

    #[inline(always)]
    fn answer_all(&self, kernel: Kernel, feed: Feed, answers: &mut [bool]) {
        let (found, hashes) = (&mut Found::new(), &mut [0; CHUNK]);
        for (answers, start) in answers.chunks_mut(CHUNK).zip((0..).step_by(CHUNK)) {
            let hashes = &mut hashes[..answers.len()];
            feed(start, hashes);
            if self.wide_below == 0 {
                self.answer_in(kernel, 0, (hashes, answers), found);
                continue;
            }
            let (mut own, mut places, mut verdicts) = ([0; CHUNK], [0u16; CHUNK], [false; CHUNK]);
            for part in 0..2 {
                let mut count = 0;
                for (place, &hash) in (0..).zip(&*hashes) {
                    (own[count % CHUNK], places[count % CHUNK]) = (hash, place);
                    count += usize::from(self.part_of(hash) == part);
                }
                self.answer_in(kernel, part, (&own[..count], &mut verdicts[..count]), found);
                places[..count]
                    .iter()
                    .zip(verdicts)
                    .for_each(|(&at, it)| answers[usize::from(at)] = it);
            }
        }
    }
}

impl Filter for RibbonFilter {
    #[inline]
    fn contains_hash(&self, hash: u64) -> bool {
        Kernel::active().run_knowing(
            #[inline(always)]
            move |kernel| self.holds(kernel, hash),
        )
    }

    fn contains_hashes(&self, hashes: &[u64], answers: &mut [bool]) {
        assert_eq!(hashes.len(), answers.len(), "one answer for each hash");
        self.contains_fed(&batch::ready(hashes), answers);
    }

    fn contains_fed(&self, feed: Feed, answers: &mut [bool]) {
        if self.keys == 0 {
            return answers.fill(false);
        }
        Kernel::active().run_knowing(
            #[inline(always)]
            |kernel| self.answer_all(kernel, feed, answers),
        );
    }

    fn bits(&self) -> u64 {
        self.parts.iter().map(Layers::bits).sum()
    }

    /// A stranger's fingerprint is independent of its equation, so whatever is stored, the rate is this.
    fn implied_fpr(&self) -> f64 {
        self.design.predict(self.keys).fpr
    }

    fn estimated_keys(&self) -> f64 {
        self.keys as f64
    }

    fn fill(&self) -> f64 {
        (self.keys as f64 / self.parts.iter().map(Layers::slots).sum::<u64>() as f64).min(1.0)
    }
}

impl Designed for RibbonFilter {
    type Design = RibbonDesign;

    fn design(&self) -> &RibbonDesign {
        &self.design
    }
}

// SAFETY: reading only puts the tables in its fields, and it changes them only through `&mut`.
#[allow(unsafe_code)]
unsafe impl InPlace for RibbonFilter {}

impl Encode for RibbonFilter {
    fn write_payload(&self, out: &mut Sink) -> io::Result<()> {
        out.u64(self.keys)?;
        self.parts.iter().try_for_each(|layers| layers.write(out))
    }

    fn read_payload(design: RibbonDesign, payload: &mut Payload) -> Result<Self> {
        let (keys, [narrow, wide]) = (payload.u64()?, columns(design));
        let parts = [Layers::read(narrow, payload)?, Layers::read(wide, payload)?];
        Ok(Self { keys, parts, ..Self::empty(design) })
    }
}

#[cfg(test)]
mod tests {
    use bloomlab_core::Design;
    use bloomlab_core::hashing::random_words;

    use super::*;

    #[test]
    fn a_million_keys_come_close_to_the_bound() {
        let hashes = Vec::from_iter(random_words(1).take(1_000_000));
        for (fpr, most) in [(1.0 / 256.0, 8.12), (0.01, 6.85)] {
            let bits =
                RibbonDesign::for_fpr(1_000_000, fpr).unwrap().build(&hashes).unwrap().bits();
            assert!(bits as f64 / 1e6 <= most, "{bits}");
        }
    }
}
