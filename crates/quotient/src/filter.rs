//! The filter and its byte form.

use std::io::{self, Write};

use bloomlab_core::batch::{self, LOOKAHEAD};
use bloomlab_core::bloom::theory::keys_behind;
use bloomlab_core::cpu::Kernel;
use bloomlab_core::design::with_hash_floor;
use bloomlab_core::format::Payload;
use bloomlab_core::hashing::{reduce, sorted_hashes};
use bloomlab_core::{
    Bytes, Designed, Encode, Error, Filter, Insert, Keyed, Merge, Refused, Remove, Result,
    same_design,
};

use crate::QuotientDesign;
use crate::blocks::Blocks;
use crate::ring::{Ring, Span};

/// A run is seldom at its home, but about this many slots on.
const USUAL_SHIFT: u64 = 8;
/// Queries that go through each step together.
const CHUNK: usize = 256;

/// The quotient filter. See the [crate's example](crate).
pub type QuotientSet<K = Bytes> = Keyed<QuotientFilter, K>;

/// [`QuotientSet`] on hashes.
#[derive(Clone, Debug, PartialEq)]
pub struct QuotientFilter {
    design: QuotientDesign,
    kernel: Kernel,
    ring: Ring,
    len: u64,
    /// The keys that the ring takes at its present size.
    limit: u64,
}

/// A hash's home and remainder: two digits of it in mixed radix, so a doubling only moves the point.
#[inline(always)]
fn locate(hash: u64, slots: u64, remainder_bits: u32) -> (u64, u64) {
    (reduce(hash, slots), hash.wrapping_mul(slots) >> (64 - remainder_bits))
}

impl QuotientFilter {
    pub(crate) fn build(design: QuotientDesign, hashes: &[u64]) -> Result<Self> {
        let mut values = sorted_hashes(hashes)?;
        for value in &mut values {
            let (home, remainder) = locate(*value, 64 * design.blocks, design.remainder_bits);
            *value = home << design.remainder_bits | remainder;
        }
        Self::from_ascending(design, 0, values.len() as u64, || values.iter().copied())
    }

    /// A filter of `len` values, doubled as often as they need, and at least `doubled` times.
    fn from_ascending<I: Iterator<Item = u64>>(
        design: QuotientDesign,
        doubled: u32,
        len: u64,
        values: impl Fn() -> I,
    ) -> Result<Self> {
        let doubled = design.doublings_for(len).ok_or_else(|| full(design))?.max(doubled);
        let ring = Ring::from_ascending(
            design.blocks << doubled,
            design.remainder_bits - doubled,
            values,
        )?;
        Ok(Self { design, kernel: Kernel::active(), ring, len, limit: design.limit_after(doubled) })
    }

    /// How many copies of keys it holds.
    pub fn len(&self) -> u64 {
        self.len
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// How many times it has doubled.
    pub fn doubled(&self) -> u32 {
        self.design.remainder_bits - self.ring.blocks.remainder_bits()
    }

    /// Doubles the table, as an insert does by itself when it must. On error nothing changes.
    #[cold]
    pub fn double(&mut self) -> Result<()> {
        if self.doubled() == self.design.doublings {
            return Err(full(self.design));
        }
        *self =
            Self::from_ascending(self.design, self.doubled() + 1, self.len, || self.ring.values())?;
        Ok(())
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
                |index, hash| spans[index % CHUNK] = self.ring.span(kernel, self.locate(hash).0),
            );
            for ((answer, &hash), &span) in answers.iter_mut().zip(hashes).zip(&spans) {
                let (home, remainder) = self.locate(hash);
                *answer = self.ring.contains(kernel, span, home, remainder);
            }
        }
    }

    #[inline(always)]
    fn store(&mut self, kernel: Kernel, hash: u64) -> Result<()> {
        if self.len >= self.limit {
            self.double()?;
        }
        let (home, remainder) = self.locate(hash);
        self.ring.blocks.fetch_after(home, USUAL_SHIFT);
        self.ring.blocks.fetch_after(home, 64);
        self.ring.insert(kernel, home, remainder).map(|()| self.len += 1)
    }

    #[inline(always)]
    fn take_out(&mut self, kernel: Kernel, hash: u64) -> bool {
        let (home, remainder) = self.locate(hash);
        let found = self.ring.remove(kernel, home, remainder);
        self.len -= u64::from(found);
        found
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
            table.fetch_bit(
                home / 64 * block_bits
                    + Blocks::bits_in_block(0)
                    + (home % 64 + USUAL_SHIFT) * width,
            );
        };
        (if table.pays() { LOOKAHEAD / 2 } else { 0 }, fetch)
    }
}

fn full(design: QuotientDesign) -> Error {
    let limit = design.limit_after(design.doublings);
    Error::Full(format!(
        "it takes {limit} keys and has no doubling left; build a larger one, or reserve doublings"
    ))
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
        self.ring.blocks.buffer.bits()
    }

    fn implied_fpr(&self) -> f64 {
        let mut last = None;
        let share = self.ring.values().filter(|&value| last.replace(value) != Some(value)).count()
            as f64
            / self.design.values();
        with_hash_floor(share, keys_behind(share, (-1.0 / self.design.values()).ln_1p()))
    }

    fn estimated_keys(&self) -> f64 {
        self.len as f64
    }

    fn fill(&self) -> f64 {
        self.len as f64 / self.ring.blocks.slots() as f64
    }
}

impl Insert for QuotientFilter {
    type Error = Error;

    #[inline]
    fn insert_hash(&mut self, hash: u64) -> Result<()> {
        self.kernel.run_knowing(
            #[inline(always)]
            move |kernel| self.store(kernel, hash),
        )
    }

    fn insert_hashes(&mut self, hashes: &[u64]) -> Result<(), Refused> {
        let (distance, fetch) = self.prefetching();
        batch::try_each(hashes, distance, fetch, |_, hash| self.insert_hash(hash))
    }
}

impl Remove for QuotientFilter {
    fn remove_hash(&mut self, hash: u64) -> bool {
        self.kernel.run_knowing(
            #[inline(always)]
            move |kernel| self.take_out(kernel, hash),
        )
    }

    fn remove_hashes(&mut self, hashes: &[u64]) -> usize {
        let ((distance, fetch), before) = (self.prefetching(), self.len);
        batch::each(hashes, distance, fetch, |_, hash| _ = self.remove_hash(hash));
        (before - self.len) as usize
    }
}

impl Merge for QuotientFilter {
    fn merge(&mut self, other: &Self) -> Result<()> {
        same_design(&self.design, &other.design)?;
        let both = || {
            let (mut ours, mut theirs) =
                (self.ring.values().peekable(), other.ring.values().peekable());
            std::iter::from_fn(move || match (ours.peek(), theirs.peek()) {
                (Some(a), Some(b)) if b < a => theirs.next(),
                _ => ours.next().or_else(|| theirs.next()),
            })
        };
        *self = Self::from_ascending(self.design, self.doubled(), self.len + other.len, both)?;
        Ok(())
    }
}

impl Designed for QuotientFilter {
    type Design = QuotientDesign;

    fn design(&self) -> &QuotientDesign {
        &self.design
    }
}

impl Encode for QuotientFilter {
    fn write_payload(&self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(&u64::from(self.doubled()).to_le_bytes())?;
        out.write_all(&self.ring.offset(0).to_le_bytes())?;
        out.write_all(&self.ring.blocks.buffer)
    }

    /// Forged bitmaps could send a query round the ring for ever, so the table must be exactly the
    /// one that its own values give.
    fn read_payload(design: QuotientDesign, payload: &mut Payload) -> Result<Self> {
        let fault = || Error::damaged("its runs do not fit together");
        let (doubled, first_offset) = (payload.u64()?, payload.u64()?);
        let doubled = u32::try_from(doubled)
            .ok()
            .filter(|&doubled| doubled <= design.doublings)
            .ok_or_else(fault)?;
        let saved = Ring::new(Blocks::read(
            design.blocks << doubled,
            design.remainder_bits - doubled,
            payload,
        )?);
        let values = || saved.values_from(first_offset);
        let len = values().count() as u64;
        if len > design.limit_after(doubled) || !values().is_sorted() {
            return Err(fault());
        }
        match Self::from_ascending(design, doubled, len, values) {
            Ok(filter) if filter.ring == saved && saved.offset(0) == first_offset => Ok(filter),
            Err(error @ Error::OutOfMemory { .. }) => Err(error),
            _ => Err(fault()),
        }
    }
}

#[cfg(test)]
mod tests {
    use bloomlab_core::format::Envelope;
    use bloomlab_core::hashing::random_words;
    use bloomlab_core::{Design, Model, Request};

    use super::*;

    #[test]
    fn a_million_keys_take_under_eleven_bits_at_four_in_a_thousand() {
        assert!(QuotientDesign::for_fpr(1_000_000, 0.004).unwrap().bits(1_000_000) <= 11_000_000);
    }

    #[test]
    fn a_first_offset_that_the_table_contradicts_is_refused() {
        // In an empty table, a wrong offset still lists the same values.
        let saved = Keyed::<QuotientFilter, Bytes>::with_fpr(1_000, 0.01).unwrap().to_bytes();
        let envelope = Envelope::open(&saved).unwrap();
        assert!(envelope.decode::<QuotientFilter>().is_ok());

        let mut payload = envelope.payload.to_vec();
        payload[8] += 1;
        let forged = Envelope { payload: &payload, ..envelope }.decode::<QuotientFilter>();
        assert!(forged.unwrap_err().to_string().contains("its runs do not fit together"));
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
            matches!(filter.merge(&before), Err(Error::Full(_)))
                && filter.double().is_err()
                && filter == before
        );
    }
}
