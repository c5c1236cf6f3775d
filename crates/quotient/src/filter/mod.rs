//! The filter, and how it answers.

mod changing;
mod rebuild;
mod saving;

use bloomlab_core::batch::{self, LOOKAHEAD};
use bloomlab_core::bloom::theory::keys_behind;
use bloomlab_core::cpu::Kernel;
use bloomlab_core::design::with_hash_floor;
use bloomlab_core::hashing::reduce;
use bloomlab_core::memory::Copies;
use bloomlab_core::{Bytes, Count, Designed, Error, Filter, Keyed, Result};

use crate::QuotientDesign;
use crate::blocks::Blocks;
use crate::ring::{Ring, Span};

/// A run is seldom at its home, but about this many slots on.
const USUAL_SHIFT: u64 = 8;
/// Queries that go through each step together.
const CHUNK: usize = 512;

/// The quotient filter.
///
/// ```
/// use bloomlab::prelude::*;
///
/// let mut seen = QuotientSet::with_fpr(1_000, 0.01)?;
/// seen.insert("alice")?;
/// assert!(seen.contains("alice"));
///
/// assert!(seen.remove("alice"));
/// # Ok::<(), bloomlab::Error>(())
/// ```
pub type QuotientSet<K = Bytes> = Keyed<QuotientFilter, K>;

/// [`QuotientSet`] on hashes.
#[derive(Clone, Debug)]
pub struct QuotientFilter {
    design: QuotientDesign,
    kernel: Kernel,
    ring: Ring,
    /// Further copies of values that are in the ring.
    side: Copies,
    in_use: u64,
    /// The slots that may be in use at the ring's present size, or 0 until a loaded ring is checked.
    limit: u64,
}

/// A hash's home and remainder: two digits of it in mixed radix, so a doubling only moves the point.
#[inline(always)]
fn locate(hash: u64, slots: u64, remainder_bits: u32) -> (u64, u64) {
    (reduce(hash, slots), hash.wrapping_mul(slots) >> (64 - remainder_bits))
}

/// The two as one number, which no doubling changes.
#[inline(always)]
fn value_of(design: &QuotientDesign, hash: u64) -> u64 {
    let (home, remainder) = locate(hash, 64 * design.blocks, design.remainder_bits);
    home << design.remainder_bits | remainder
}

impl QuotientFilter {
    /// How many copies of keys it holds.
    pub fn len(&self) -> u64 {
        self.in_use.saturating_add(self.side.total())
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.in_use == 0
    }

    /// How many times it has doubled.
    pub fn doubled(&self) -> u32 {
        self.design.remainder_bits - self.ring.blocks.remainder_bits()
    }

    #[inline(always)]
    fn locate(&self, hash: u64) -> (u64, u64) {
        locate(hash, self.ring.blocks.slots(), self.ring.blocks.remainder_bits())
    }

    #[inline(always)]
    fn holds(&self, kernel: Kernel, hash: u64) -> bool {
        let (home, remainder) = self.locate(hash);
        self.ring.blocks.fetch_after(home, USUAL_SHIFT);
        // This branch is often mispredicted. But while memory is awaited, a guess that the home is
        // unused lets the CPU start on the next key.
        let blocks = &self.ring.blocks;
        if blocks.buffer.prefetcher().pays_twice_the_work()
            && !blocks.head(home / 64).has_run(home % 64)
        {
            return false;
        }
        self.ring.contains(kernel, self.ring.span(kernel, home), home, remainder)
    }

    /// Finding every run first, and then reading them, leaves the CPU shorter chains to overlap.
    #[inline(always)]
    fn answer_all(&self, kernel: Kernel, hashes: &[u64], answers: &mut [bool]) {
        let ((distance, fetch), mut spans) = (self.prefetching(), [Span::default(); CHUNK]);
        for (hashes, answers) in hashes.chunks(CHUNK).zip(answers.chunks_mut(CHUNK)) {
            batch::each(
                hashes,
                distance,
                &fetch,
                #[inline(always)]
                |index, hash| {
                    let home = self.locate(hash).0;
                    spans[index % CHUNK] = self.ring.span(kernel, home);
                    if distance > 0 {
                        self.ring.fetch(spans[index % CHUNK], home);
                    }
                },
            );
            for ((answer, &hash), &span) in answers.iter_mut().zip(hashes).zip(&spans) {
                let (home, remainder) = self.locate(hash);
                *answer = self.ring.contains(kernel, span, home, remainder);
            }
        }
    }

    #[inline(always)]
    fn copies(&self, kernel: Kernel, hash: u64) -> u64 {
        let (home, remainder) = self.locate(hash);
        self.ring.blocks.fetch_after(home, USUAL_SHIFT);
        let in_ring = self.ring.copies(kernel, home, remainder);
        if self.side.is_empty() || in_ring == 0 {
            return in_ring;
        }
        in_ring.saturating_add(self.side.get(self.value_of(hash)))
    }

    fn value_of(&self, hash: u64) -> u64 {
        value_of(&self.design, hash)
    }

    /// Queries are safe on any table, so a loaded one is not looked through until it is to change.
    fn ensure_sound(&self) -> Result<()> {
        if self.limit > 0 || self.ring.is_sound(self.in_use) {
            return Ok(());
        }
        Err(Error::damaged("its runs do not fit together"))
    }

    /// How far ahead to prefetch, and how.
    #[inline(always)]
    fn prefetching(&self) -> (usize, impl Fn(u64) + use<>) {
        let blocks = &self.ring.blocks;
        let (table, count, block_bits) = (
            blocks.buffer.prefetcher(),
            blocks.count,
            Blocks::bits_in_block(blocks.remainder_bits()),
        );
        let width = u64::from(blocks.remainder_bits());
        let fetch = move |hash| {
            let home = reduce(hash, 64 * count);
            table.fetch_bit(home / 64 * block_bits);
            table.fetch_bit(home / 64 * block_bits + Blocks::bits_in_block(0) - 1);
            table.fetch_bit(
                home / 64 * block_bits
                    + Blocks::bits_in_block(0)
                    + (home % 64 + USUAL_SHIFT) * width,
            );
        };
        (if table.pays_twice_the_work() { LOOKAHEAD } else { 0 }, fetch)
    }
}

impl Filter for QuotientFilter {
    #[inline]
    fn contains_hash(&self, hash: u64) -> bool {
        self.kernel.run_knowing(
            #[inline(always)]
            move |kernel| self.holds(kernel, hash),
        )
    }

    fn contains_hashes(&self, hashes: &[u64], answers: &mut [bool]) {
        assert_eq!(hashes.len(), answers.len(), "one answer for each hash");
        self.kernel.run_knowing(
            #[inline(always)]
            |kernel| self.answer_all(kernel, hashes, answers),
        );
    }

    fn bits(&self) -> u64 {
        self.ring.blocks.buffer.bits() + self.side.bits()
    }

    fn implied_fpr(&self) -> f64 {
        let mut last = None;
        let share = self.ring.values().filter(|&value| last.replace(value) != Some(value)).count()
            as f64
            / self.design.values();
        with_hash_floor(share, keys_behind(share, (-1.0 / self.design.values()).ln_1p()))
    }

    fn estimated_keys(&self) -> f64 {
        self.len() as f64
    }

    fn fill(&self) -> f64 {
        self.in_use as f64 / self.ring.blocks.slots() as f64
    }
}

impl Count for QuotientFilter {
    #[inline]
    fn count_hash(&self, hash: u64) -> u64 {
        self.kernel.run_knowing(
            #[inline(always)]
            move |kernel| self.copies(kernel, hash),
        )
    }

    fn count_hashes(&self, hashes: &[u64], counts: &mut [u64]) {
        assert_eq!(hashes.len(), counts.len(), "one count for each hash");
        let (distance, fetch) = self.prefetching();
        self.kernel.run_knowing(
            #[inline(always)]
            |kernel| {
                batch::each(
                    hashes,
                    distance,
                    fetch,
                    #[inline(always)]
                    |index, hash| counts[index] = self.copies(kernel, hash),
                )
            },
        );
    }
}

impl Designed for QuotientFilter {
    type Design = QuotientDesign;

    fn design(&self) -> &QuotientDesign {
        &self.design
    }
}

impl PartialEq for QuotientFilter {
    fn eq(&self, other: &Self) -> bool {
        (self.design, &self.ring, &self.side) == (other.design, &other.ring, &other.side)
    }
}

#[cfg(test)]
mod tests {
    use bloomlab_core::hashing::random_words;
    use bloomlab_core::{Design, Insert, Merge, Model, Remove, Request};

    use super::*;

    #[test]
    fn a_million_keys_take_under_eleven_bits_at_four_in_a_thousand() {
        assert!(QuotientDesign::for_fpr(1_000_000, 0.004).unwrap().bits(1_000_000) <= 11_000_000);
    }

    #[test]
    fn a_forged_table_answers_but_does_not_change() {
        let design = QuotientDesign::for_fpr(200, 0.01).unwrap();
        for seed in 0..300 {
            let mut filter = design.build(&Vec::from_iter(random_words(seed).take(200))).unwrap();
            let words = filter.ring.blocks.buffer.words_mut().iter_mut();
            words
                .zip(random_words(!seed))
                .for_each(|(word, noise)| *word = noise | (seed % 3).wrapping_neg() << 32);
            filter.limit = 0;
            assert!(filter.implied_fpr() <= 1.0);
            assert!(
                random_words(1).take(500).filter(|&hash| filter.contains_hash(hash)).count() < 500
            );
            assert!(
                matches!(filter.insert_hash(1), Err(Error::Damaged(_))) && !filter.remove_hash(1)
            );
        }
    }

    #[test]
    fn inserts_removals_doublings_and_merges_give_the_filter_of_what_is_left() {
        let design = QuotientDesign::sized(
            &"quotient:doublings=4".parse().unwrap(),
            Request::fpr(200, 0.01).unwrap(),
        )
        .unwrap();
        let (mut filter, mut held, mut words) =
            (design.build(&[]).unwrap(), Vec::new(), random_words(1));
        while let Some(word) = words.next()
            && held.len() < 3_200
        {
            match word % 50 {
                0 => {
                    let more: Vec<u64> = words.by_ref().take(20.min(3_200 - held.len())).collect();
                    filter.merge(&design.build(&more).unwrap()).unwrap();
                    held.extend(more);
                }
                1..20 if !held.is_empty() => {
                    assert!(filter.remove_hash(held.swap_remove((word >> 8) as usize % held.len())))
                }
                _ => held.extend(filter.insert_hash(word).map(|()| word)),
            }
        }
        assert_eq!((filter.doubled(), &filter), (4, &design.build(&held).unwrap()));
        assert!(filter.implied_fpr() < 0.01);

        let before = filter.clone();
        assert!(
            matches!(
                filter.merge(&design.build(&Vec::from_iter(words.take(3_200))).unwrap()),
                Err(Error::Full(_))
            ) && filter.double().is_err()
                && filter == before
        );
    }
}
