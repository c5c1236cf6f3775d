//! One small trait for each ability. They work on hashes; [`Keyed`](crate::Keyed) adds the keys.

use std::io;
use std::time::Duration;

use crate::batch::{self, Feed, LOOKAHEAD};
use crate::cpu::Kernel;
use crate::format::{Payload, Sink};
use crate::{Design, Error, Refused, Result};

/// A set that may wrongly accept a hash, but never denies one that it holds.
///
/// Hashes must be uniform 64-bit values, as a [`KeyHasher`](crate::KeyHasher) gives.
pub trait Filter {
    /// Whether the hash may be present.
    fn contains_hash(&self, hash: u64) -> bool;

    /// Answers a batch, exactly as [`contains_hash`](Self::contains_hash) would.
    ///
    /// # Panics
    /// If the slices differ in length.
    fn contains_hashes(&self, hashes: &[u64], answers: &mut [bool]) {
        assert_eq!(hashes.len(), answers.len(), "one answer for each hash");
        for (answer, &hash) in answers.iter_mut().zip(hashes) {
            *answer = self.contains_hash(hash);
        }
    }

    /// [`contains_hashes`](Self::contains_hashes), for as many fed hashes as there are answers.
    fn contains_fed(&self, feed: Feed, answers: &mut [bool]) {
        batch::answer_chunks(feed, answers, |hashes, answers| {
            self.contains_hashes(hashes, answers)
        });
    }

    /// The bits held to answer a query, indexes and side tables included, in whole 64-bit words.
    fn bits(&self) -> u64;

    /// The chance that a key never inserted passes, worked out from the present contents.
    ///
    /// This reads the whole filter.
    fn implied_fpr(&self) -> f64;

    /// The number of keys, estimated from the contents; infinite if they are saturated. A table of
    /// fingerprints counts each copy of a key, and any other filter counts a key once.
    fn estimated_keys(&self) -> f64;

    /// The share of the bits, counters or slots that are in use, from 0 to 1.
    fn fill(&self) -> f64;
}

/// A filter that takes keys after it is built.
pub trait Insert: Filter {
    /// Why a key may be refused: [`Infallible`](std::convert::Infallible) if it never is.
    type Error: Into<Error>;

    /// Adds a hash. A refused hash changes no answer.
    fn insert_hash(&mut self, hash: u64) -> Result<(), Self::Error>;

    /// Adds a batch in order, up to the first refusal.
    fn insert_hashes(&mut self, hashes: &[u64]) -> Result<(), Refused<Self::Error>> {
        hashes.iter().enumerate().try_for_each(|(accepted, &hash)| {
            self.insert_hash(hash).map_err(|cause| Refused { accepted, cause })
        })
    }

    /// [`insert_hashes`](Self::insert_hashes), for `count` fed hashes.
    fn insert_fed(&mut self, count: usize, feed: Feed) -> Result<(), Refused<Self::Error>> {
        batch::try_chunks(count, feed, |hashes| self.insert_hashes(hashes))
    }

    /// [`insert_hash`](Self::insert_hash), returning whether the hash tested absent before.
    #[inline(always)]
    fn insert_new_hash(&mut self, hash: u64) -> Result<bool, Self::Error> {
        let new = !self.contains_hash(hash);
        self.insert_hash(hash).map(|()| new)
    }

    /// [`insert_new_hash`](Self::insert_new_hash) for a batch, into a slice of the same length.
    fn insert_new_hashes(
        &mut self,
        hashes: &[u64],
        new: &mut [bool],
    ) -> Result<(), Refused<Self::Error>> {
        let ahead = if self.bits() > 8 * crate::memory::CACHED_BYTES as u64 {
            LOOKAHEAD / 2
        } else {
            hashes.len()
        };
        Kernel::active().run(
            #[inline(always)]
            move || {
                for (accepted, (&hash, new)) in hashes.iter().zip(new).enumerate() {
                    hashes.get(accepted + ahead).inspect(|&&coming| self.fetch(coming));
                    *new =
                        self.insert_new_hash(hash).map_err(|cause| Refused { accepted, cause })?;
                }
                Ok(())
            },
        )
    }

    /// Whether inserting a hash that tests present changes nothing.
    fn ignores_repeats(&self) -> bool {
        false
    }

    /// Starts loading the memory that inserting this hash will touch.
    #[inline(always)]
    fn fetch(&self, _hash: u64) {}

    /// Takes out every key.
    fn clear(&mut self);

    /// How many slots hold a key, in a table that gives each key its own and so always knows.
    fn slots_in_use(&self) -> Option<u64> {
        None
    }

    /// Whether it has passed its rate in a way that only it can tell, as a window does in a burst.
    #[inline(always)]
    fn is_overfull(&self) -> bool {
        false
    }
}

/// A filter of the latest keys. Those in its window are always present, and older ones are forgotten.
///
/// Inserting a key again renews it.
pub trait Expire: Filter {
    /// Tells a window by clock the time, measured from any fixed moment. A time before the latest is
    /// taken as the latest, unless it is so far behind that the latest seems to have been wrong. A window
    /// by count ignores this.
    fn advance(&mut self, _now: Duration) {}
}

/// A multiset: each insert stores a copy, and each removal takes one away.
///
/// **Remove only what was inserted.** A key that was never added but tests present cannot be told
/// from a member, and removing it can make a real member test absent.
pub trait Remove: Filter {
    /// Removes one copy. Returns `false`, and changes nothing, if the hash tests absent.
    fn remove_hash(&mut self, hash: u64) -> bool;

    /// Removes one copy of each hash in order, and returns how many tested present.
    fn remove_hashes(&mut self, hashes: &[u64]) -> usize {
        hashes.iter().filter(|&&hash| self.remove_hash(hash)).count()
    }
}

/// A filter that estimates how often each key was added.
pub trait Count: Filter {
    /// An estimate never below the true count. A saturated counter reads as `u64::MAX`.
    fn count_hash(&self, hash: u64) -> u64;

    /// Counts a batch, exactly as [`count_hash`](Self::count_hash) would.
    ///
    /// # Panics
    /// If the slices differ in length.
    fn count_hashes(&self, hashes: &[u64], counts: &mut [u64]) {
        assert_eq!(hashes.len(), counts.len(), "one count for each hash");
        for (count, &hash) in counts.iter_mut().zip(hashes) {
            *count = self.count_hash(hash);
        }
    }
}

/// A counting filter that takes many copies of a key in one step.
pub trait Weighted: Count {
    /// Adds `weight` copies of the hash.
    fn add_hash(&mut self, hash: u64, weight: u64);
}

/// Filters of one design that combine into their union.
pub trait Merge: Filter {
    /// Adds every key of `other`. On error nothing changes.
    fn merge(&mut self, other: &Self) -> Result<()>;

    /// About how many distinct keys the union would hold.
    fn keys_in_union(&self, other: &Self) -> Result<f64>;
}

/// Filters of one design that combine into their intersection.
pub trait Intersect: Filter {
    /// Keeps the keys that are in both. On error nothing changes.
    ///
    /// The result errs more often than a filter built from the common keys alone.
    fn intersect(&mut self, other: &Self) -> Result<()>;
}

/// A filter that knows the design it was built from.
pub trait Designed: Filter + Sized {
    /// The type of that design.
    type Design: Design<Filter = Self>;

    /// The design.
    fn design(&self) -> &Self::Design;
}

/// A filter with a byte form. [`format`](crate::format) adds the header and the checksum.
pub trait Encode: Designed {
    /// Writes the contents, little-endian. Equal contents give equal bytes.
    fn write_payload(&self, out: &mut Sink) -> io::Result<()>;

    /// Reads the contents back. The bytes may be forged: check lengths before allocating.
    fn read_payload(design: Self::Design, payload: &mut Payload) -> Result<Self>;
}

/// A filter that can be [queried in its saved bytes](crate::Keyed::view).
///
/// # Safety
/// [`read_payload`](Encode::read_payload) must keep each table that it takes only in the filter. Neither
/// it nor any method on `&self` may change a table or move it out, and dropping the filter must read none.
#[allow(unsafe_code)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be queried in its saved bytes",
    note = "load it with `from_bytes`"
)]
pub unsafe trait InPlace: Encode {}

/// The check that opens every merge and intersection.
pub fn same_design<D: Design + PartialEq>(ours: &D, theirs: &D) -> Result<()> {
    if ours == theirs {
        return Ok(());
    }
    Err(Error::Mismatch(format!(
        "the filters have different designs, {} and {}",
        ours.spec(),
        theirs.spec()
    )))
}
