//! The filter and its byte form.

mod lookup;

use std::io;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32};

use bloomlab_core::batch::{self, Feed};
use bloomlab_core::cpu::Kernel;
use bloomlab_core::format::{Payload, Sink};
use bloomlab_core::hashing::{Piles, has_repeats, runs, salt};
use bloomlab_core::memory::PackedArray;
use bloomlab_core::{
    Bytes, Design, Designed, Encode, Error, Filter, InPlace, Keyed, Model, Result, threads,
};

use crate::design::MAX_SEGMENTS;
use crate::{FuseDesign, peeling};

/// Tries under new salts before each further one also widens the table. Few sizes need over three.
const PLAIN_TRIES: usize = 24;
const MOST_TRIES: usize = 200;

/// The binary fuse filter.
///
/// It never changes, so it is built from all its keys.
///
/// ```
/// use bloomlab::prelude::*;
///
/// let known = FuseSet::from_keys(["alice", "bob"], 0.01)?;
/// assert!(known.contains("alice"));
/// # Ok::<(), bloomlab::Error>(())
/// ```
pub type FuseSet<K = Bytes> = Keyed<FuseFilter, K>;

/// [`FuseSet`] on hashes. If the table had to be widened, its design says so.
#[derive(Clone, Debug, PartialEq)]
pub struct FuseFilter {
    design: FuseDesign,
    starts: u64,
    salt: u64,
    keys: u64,
    table: PackedArray,
    /// Whether it has keys, three slots for each, and a byte in each slot. That case has its own code.
    usual: bool,
}

impl FuseFilter {
    fn new(design: FuseDesign, salt: u64, keys: u64, table: PackedArray) -> Self {
        assert!(design.slots() * u64::from(design.fingerprint_bits) <= table.buffer().bits());
        let usual = keys > 0 && design.arity == 3 && design.fingerprint_bits == 8;
        Self { design, starts: design.starts(), salt, keys, table, usual }
    }

    pub(crate) fn build(asked: FuseDesign, mut hashes: &mut [u64], threads: usize) -> Result<Self> {
        // The hashes stay multiplied by the last salt that was tried.
        let (mut design, mut tries, mut applied, mut may_repeat) = (asked, 0, 1, true);
        while tries < MOST_TRIES && design.segments <= MAX_SEGMENTS {
            let fits = hashes.len() as u64 <= design.most_keys();
            if fits {
                let change =
                    inverse(std::mem::replace(&mut applied, salt(tries))).wrapping_mul(applied);
                if let Some(table) = solve(design, hashes, change, threads)? {
                    return Ok(Self::new(design, applied, hashes.len() as u64, table));
                }
            }
            // Looking for repeats costs a sort, so it waits for a failure.
            if std::mem::take(&mut may_repeat) && has_repeats(hashes, threads)? {
                hashes = distinct(hashes);
                continue;
            }
            if !fits {
                break;
            }
            tries += 1;
            if tries >= PLAIN_TRIES {
                design.segments += design.segments.div_ceil(64);
            }
        }
        Err(Error::Full(format!(
            "{} keys do not fit {asked}; build a larger one, with more segments or longer ones",
            hashes.len()
        )))
    }
}

fn solve(
    design: FuseDesign,
    hashes: &mut [u64],
    salt: u64,
    threads: usize,
) -> Result<Option<PackedArray>> {
    let solve = match (design.arity, design.fingerprint_bits) {
        (3, ..=8) => peeling::solve::<3, AtomicU8>,
        (3, ..=16) => peeling::solve::<3, AtomicU16>,
        (3, _) => peeling::solve::<3, AtomicU32>,
        (_, ..=8) => peeling::solve::<4, AtomicU8>,
        (_, ..=16) => peeling::solve::<4, AtomicU16>,
        _ => peeling::solve::<4, AtomicU32>,
    };
    let (keys, threads) = (hashes.len(), threads::worth(threads, hashes.len()));
    solve(design, Piles::new(runs(hashes), salt, threads), (keys, threads))
}

/// The number that undoes multiplying by an odd one. Each of Newton's steps doubles its right bits.
fn inverse(odd: u64) -> u64 {
    (0..5).fold(odd, |near, _| near.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(near))))
}

fn distinct(hashes: &mut [u64]) -> &mut [u64] {
    hashes.sort_unstable();
    let mut kept = hashes.len().min(1);
    for index in 1..hashes.len() {
        hashes[kept] = hashes[index];
        kept += usize::from(hashes[kept] != hashes[kept - 1]);
    }
    &mut hashes[..kept]
}

impl Filter for FuseFilter {
    #[inline(always)]
    fn contains_hash(&self, hash: u64) -> bool {
        self.answer_one(hash)
    }

    fn contains_hashes(&self, hashes: &[u64], answers: &mut [bool]) {
        assert_eq!(hashes.len(), answers.len(), "one answer for each hash");
        self.contains_fed(&batch::ready(hashes), answers);
    }

    fn contains_fed(&self, feed: Feed, answers: &mut [bool]) {
        Kernel::active().run(
            #[inline(always)]
            || self.answer_any((feed, answers)),
        );
    }

    fn bits(&self) -> u64 {
        self.table.buffer().bits()
    }

    /// A stranger's fingerprint is independent of its slots, so whatever they hold, the rate is this.
    fn implied_fpr(&self) -> f64 {
        self.design.predict(self.keys).fpr
    }

    fn estimated_keys(&self) -> f64 {
        self.keys as f64
    }

    fn fill(&self) -> f64 {
        self.keys as f64 / self.design.slots() as f64
    }
}

impl Designed for FuseFilter {
    type Design = FuseDesign;

    fn design(&self) -> &FuseDesign {
        &self.design
    }
}

// SAFETY: reading only puts the tables in its fields, and it changes them only through `&mut`.
#[allow(unsafe_code)]
unsafe impl InPlace for FuseFilter {}

impl Encode for FuseFilter {
    fn write_payload(&self, out: &mut Sink) -> io::Result<()> {
        out.u64(self.salt)?;
        out.u64(self.keys)?;
        out.table(self.table.buffer())
    }

    fn read_payload(design: FuseDesign, payload: &mut Payload) -> Result<Self> {
        let (salt, keys) = (payload.u64()?, payload.u64()?);
        if salt.is_multiple_of(2) || keys > design.slots() {
            return Err(Error::damaged("its salt or its number of keys is impossible"));
        }
        let table = PackedArray::read_bare(design.slots(), design.fingerprint_bits, payload)?;
        Ok(Self::new(design, salt, keys, table))
    }
}

#[cfg(test)]
mod tests {
    use bloomlab_core::hashing::random_words;
    use bloomlab_core::{Request, Spec};

    use super::*;

    #[test]
    fn a_million_keys_take_the_papers_space() {
        for (arity, most) in [(3, 9.1), (4, 8.7)] {
            let design = FuseDesign::sized(
                &Spec::new("fuse").with("arity", arity),
                Request::fpr(1_000_000, 1.0 / 256.0).unwrap(),
            )
            .unwrap();
            let filter = design.build(&Vec::from_iter(random_words(1).take(1_000_000))).unwrap();
            assert!(filter.bits() as f64 / 1e6 <= most, "{design}");
        }
    }

    #[test]
    fn keys_outlive_a_failed_try_on_two_threads() {
        let mut hashes = Vec::from_iter(random_words(3).take(1_200_000));
        let design = FuseDesign::for_fpr(1_200_100, 0.001).unwrap();
        let plain = design.build(&hashes).unwrap();
        hashes.extend_from_within(..3);
        assert!(design.build_spending(&mut hashes.clone(), 2).unwrap() == plain);
        assert!(hashes.iter().all(|&hash| plain.contains_hash(hash)));
    }

    #[test]
    fn a_table_that_no_salt_can_solve_is_widened() {
        let design: FuseDesign =
            "fuse:segments=3,length=1024,arity=3,fingerprint=8".parse().unwrap();
        let hashes = Vec::from_iter(random_words(2).take(2_700));
        let filter = design.build(&hashes).unwrap();
        assert!(
            filter.design.segments > 3 && hashes.iter().all(|&hash| filter.contains_hash(hash))
        );
    }
}
