//! The filter and its byte form, which is the packed table.

use std::io::{self, Write};

use bloomlab_core::batch::{self, LOOKAHEAD};
use bloomlab_core::cpu::Kernel;
use bloomlab_core::design::with_hash_floor;
use bloomlab_core::format::Payload;
use bloomlab_core::memory::PackedArray;
use bloomlab_core::{
    Bytes, Design, Designed, Encode, Error, Filter, Insert, Keyed, Refused, Remove, Result,
};

use crate::CuckooDesign;
use crate::table::Table;

/// How many buckets a search for room may look into.
const SEARCH_LIMIT: usize = 4096;

/// The cuckoo filter. See the [crate's example](crate).
pub type CuckooSet<K = Bytes> = Keyed<CuckooFilter, K>;

/// [`CuckooSet`] on hashes.
#[derive(Clone, Debug, PartialEq)]
pub struct CuckooFilter {
    design: CuckooDesign,
    table: Table,
    len: u64,
}

/// A full bucket met by the search, and the move that would send a fingerprint into it.
#[derive(Clone, Copy)]
struct Step {
    bucket: u64,
    /// The earlier step, and the slot of its bucket that the fingerprint would leave.
    from: Option<(usize, u64)>,
}

impl CuckooFilter {
    pub(crate) fn build(design: CuckooDesign, hashes: &[u64]) -> Result<Self> {
        let slots = PackedArray::zeroed(design.total_slots(), design.fingerprint_bits)?;
        let mut filter = Self { design, table: Table::new(&design, slots), len: 0 };
        filter.insert_hashes(hashes)?;
        Ok(filter)
    }

    /// How many copies of keys it holds.
    pub fn len(&self) -> u64 {
        self.len
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    fn find(&self, buckets: [u64; 2], value: u64) -> Option<u64> {
        self.table.find(buckets[0], value).or_else(|| self.table.find(buckets[1], value))
    }

    /// Frees a slot in one of two full buckets, by the shortest chain of moves.
    ///
    /// Nothing moves until a whole chain is found, so failing loses nothing. Being shortest, the
    /// chain never passes through a bucket twice.
    fn make_room(&mut self, buckets: [u64; 2]) -> Option<u64> {
        let addressing = self.design.addressing();
        let mut steps = Vec::with_capacity(32);
        steps.extend(buckets.map(|bucket| Step { bucket, from: None }));
        let mut next = 0;
        while next < steps.len() && steps.len() < SEARCH_LIMIT {
            let Step { bucket, from } = steps[next];
            for slot in self.table.slots_of(bucket) {
                let target = addressing.other_bucket(bucket, self.table.slots.get(slot));
                if let Some(free) = self.table.find(target, 0) {
                    return Some(self.shift(&steps, (next, slot), free));
                }
                if target != bucket
                    && from.is_none_or(|(earlier, _)| steps[earlier].bucket != target)
                {
                    steps.push(Step { bucket: target, from: Some((next, slot)) });
                }
            }
            next += 1;
        }
        None
    }

    /// Makes the moves of a chain from its end back, and returns the slot freed at its start.
    fn shift(&mut self, steps: &[Step], last: (usize, u64), mut free: u64) -> u64 {
        for (_, slot) in std::iter::successors(Some(last), |&(step, _)| steps[step].from) {
            self.table.slots.set(free, self.table.slots.get(slot));
            free = slot;
        }
        free
    }

    #[cold]
    fn refusal(&self, buckets: [u64; 2], fingerprint: u64) -> Error {
        let mut slots = buckets.into_iter().flat_map(|bucket| self.table.slots_of(bucket));
        Error::Full(if slots.all(|slot| self.table.slots.get(slot) == fingerprint) {
            "this key's buckets hold nothing but copies of it; insert each key once".into()
        } else {
            let (used, slots) = (self.len, self.design.total_slots());
            format!("no room for a key with {used} of {slots} slots in use; build a larger one")
        })
    }

    /// How far ahead to prefetch, and how.
    #[inline(always)]
    fn prefetching(&self) -> (usize, impl Fn(u64) + use<>) {
        let (design, bits) = (self.design, self.table.bucket_bits());
        let table = self.table.slots.buffer().prefetcher();
        let fetch = move |hash| {
            for bucket in places(&design, hash).0 {
                table.fetch_bit(bucket * bits);
            }
        };
        // Addressing a key twice costs more than it saves until the table is well out of cache.
        (if design.bits(0) > 12 << 20 { LOOKAHEAD } else { 0 }, fetch)
    }
}

/// A hash's two buckets and its fingerprint.
#[inline(always)]
fn places(design: &CuckooDesign, hash: u64) -> ([u64; 2], u64) {
    let (bucket, fingerprint) = design.addressing().locate(hash);
    ([bucket, design.addressing().other_bucket(bucket, fingerprint)], fingerprint)
}

impl Filter for CuckooFilter {
    #[inline(always)]
    fn contains_hash(&self, hash: u64) -> bool {
        let (buckets, fingerprint) = places(&self.design, hash);
        self.table.either_holds(buckets, fingerprint)
    }

    fn contains_hashes(&self, hashes: &[u64], answers: &mut [bool]) {
        assert_eq!(hashes.len(), answers.len(), "one answer for each hash");
        let (distance, fetch) = self.prefetching();
        Kernel::active().run(
            #[inline(always)]
            || {
                batch::each(hashes, distance, fetch, |index, hash| {
                    answers[index] = self.contains_hash(hash)
                })
            },
        );
    }

    fn bits(&self) -> u64 {
        self.table.slots.buffer().bits()
    }

    /// Counts the pairs of a first bucket and a fingerprint that pass.
    fn implied_fpr(&self) -> f64 {
        let addressing = self.design.addressing();
        let mut passing = 0u64;
        for bucket in 0..addressing.buckets {
            for slot in self.table.slots_of(bucket) {
                let fingerprint = self.table.slots.get(slot);
                if fingerprint != 0 && self.table.find(bucket, fingerprint) == Some(slot) {
                    let other = addressing.other_bucket(bucket, fingerprint);
                    passing += 2 - u64::from(self.table.either_holds([other; 2], fingerprint));
                }
            }
        }
        let pairs = addressing.buckets as f64 * addressing.fingerprints as f64;
        with_hash_floor(passing as f64 / pairs, self.len as f64)
    }

    fn estimated_keys(&self) -> f64 {
        self.len as f64
    }

    fn fill(&self) -> f64 {
        self.len as f64 / self.design.total_slots() as f64
    }
}

impl Insert for CuckooFilter {
    type Error = Error;

    #[inline(always)]
    fn insert_hash(&mut self, hash: u64) -> Result<()> {
        let (buckets, fingerprint) = places(&self.design, hash);
        let Some(slot) = self.find(buckets, 0).or_else(|| self.make_room(buckets)) else {
            return Err(self.refusal(buckets, fingerprint));
        };
        self.table.slots.set(slot, fingerprint);
        self.len += 1;
        Ok(())
    }

    fn insert_hashes(&mut self, hashes: &[u64]) -> Result<(), Refused> {
        let (distance, fetch) = self.prefetching();
        Kernel::active().run(
            #[inline(always)]
            || batch::try_each(hashes, distance, fetch, |_, hash| self.insert_hash(hash)),
        )
    }
}

impl Remove for CuckooFilter {
    #[inline(always)]
    fn remove_hash(&mut self, hash: u64) -> bool {
        let (buckets, fingerprint) = places(&self.design, hash);
        let Some(slot) = self.find(buckets, fingerprint) else { return false };
        self.table.slots.set(slot, 0);
        self.len -= 1;
        true
    }

    fn remove_hashes(&mut self, hashes: &[u64]) -> usize {
        let ((distance, fetch), before) = (self.prefetching(), self.len);
        Kernel::active().run(
            #[inline(always)]
            || batch::each(hashes, distance, fetch, |_, hash| _ = self.remove_hash(hash)),
        );
        (before - self.len) as usize
    }
}

impl Designed for CuckooFilter {
    type Design = CuckooDesign;

    fn design(&self) -> &CuckooDesign {
        &self.design
    }
}

impl Encode for CuckooFilter {
    fn write_payload(&self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(self.table.slots.buffer())
    }

    fn read_payload(design: CuckooDesign, payload: &mut Payload) -> Result<Self> {
        let slots = PackedArray::read(design.total_slots(), design.fingerprint_bits, payload)?;
        Ok(Self { design, len: slots.count_nonzero(), table: Table::new(&design, slots) })
    }
}
