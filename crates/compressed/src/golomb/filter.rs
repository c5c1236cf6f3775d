//! The set, its index and its byte form.

use std::io;

use bloomlab_core::bloom::theory::keys_behind;
use bloomlab_core::cpu::Kernel;
use bloomlab_core::design::with_hash_floor;
use bloomlab_core::format::{Payload, Sink};
use bloomlab_core::hashing::{Piles, Sorting, reduce, runs};
use bloomlab_core::memory::{Buffer, PackedArray};
use bloomlab_core::{Bytes, Designed, Encode, Filter, Keyed, Result};

use super::design::{GolombDesign, IndexShape};
use super::spans::{Rice, Span};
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
    shape: IndexShape,
    rice: Rice,
    /// The number of distinct values.
    count: u64,
    /// Each span's gaps, the first measured from the span's start.
    code: Buffer,
    /// The bit at which each span's gaps begin, and then the end of the last.
    offsets: PackedArray,
}

/// Each value's span, and its gap from the value before or from the start of the span.
fn gaps_in_spans(values: impl Iterator<Item = u64>, span: u64) -> impl Iterator<Item = (u64, u64)> {
    let (mut current, mut start, mut next) = (0, 0, 0);
    values.map(move |value| {
        if value - start >= span {
            current = value / span;
            start = current * span;
            next = start;
        }
        (current, value - std::mem::replace(&mut next, value + 1))
    })
}

impl GolombFilter {
    pub(super) fn build(design: GolombDesign, hashes: &mut [u64], threads: usize) -> Result<Self> {
        let (mut piles, mut sorted, mut scratch) =
            (Piles::new(runs(hashes), 1, threads), vec![], Sorting::default());
        for pile in piles.piles() {
            sorted.clear();
            piles.push_sorted(pile, &mut sorted, &mut scratch)?;
            sorted.iter_mut().for_each(|hash| *hash = reduce(*hash, design.range));
            piles.overwrite(pile, &sorted);
        }
        let values = || {
            let mut last = None;
            let in_pile = |pile| {
                let mut values = Vec::new();
                piles.push(pile, &mut values);
                values
            };
            piles.piles().flat_map(in_pile).filter(move |&value| last.replace(value) != Some(value))
        };
        Self::from_ascending(design, values().count() as u64, values)
    }

    fn from_ascending<I: Iterator<Item = u64>>(
        design: GolombDesign,
        count: u64,
        values: impl Fn() -> I,
    ) -> Result<Self> {
        let (shape, rice) = (design.index_shape(count), Rice::new(design.rice));
        let lengths = gaps_in_spans(values(), shape.span).map(|(_, gap)| rice.length_of(gap));
        let mut code = Buffer::zeroed(lengths.fold(0, u64::saturating_add))?;
        let mut offsets = PackedArray::zeroed(shape.spans + 1, shape.offset_bits)?;
        let (mut open, mut gaps, mut written) = (0, Vec::new(), 0);
        gaps_in_spans(values(), shape.span).chain([(shape.spans, 0)]).for_each(|(span, gap)| {
            if span > open {
                written = rice.write(&mut code, written, &gaps);
                (open + 1..=span).for_each(|later| offsets.set(later, written));
                gaps.clear();
                open = span;
            }
            gaps.push(gap);
        });
        Ok(Self { design, shape, rice, count, code, offsets })
    }

    #[inline(always)]
    fn span(&self, index: u64) -> Span {
        Span { start: self.offsets.get(index), end: self.offsets.get(index + 1) }
    }

    /// The values in one span, ascending.
    fn values_in(&self, index: u64) -> impl Iterator<Item = u64> {
        let (mut span, mut next) = (self.span(index), index * self.shape.span);
        std::iter::from_fn(move || {
            next += self.rice.read(&self.code, &mut span)? + 1;
            Some(next - 1)
        })
    }

    /// A hash's span, and how far into it the hash's value is.
    #[inline(always)]
    fn locate(&self, hash: u64) -> (u64, u64) {
        let wanted = reduce(hash, self.design.range);
        (wanted / self.shape.span, wanted % self.shape.span)
    }

    /// The bits of [`bits`](Filter::bits) that are the index.
    pub fn index_bits(&self) -> u64 {
        self.offsets.buffer().bits()
    }
}

impl Filter for GolombFilter {
    fn contains_hash(&self, hash: u64) -> bool {
        let (index, wanted) = self.locate(hash);
        Kernel::active().run_knowing(
            #[inline(always)]
            |kernel| self.rice.holds(kernel, &self.code, self.span(index), wanted),
        )
    }

    /// The index is fetched for a few keys, then their spans, and then those are read.
    fn contains_hashes(&self, hashes: &[u64], answers: &mut [bool]) {
        assert_eq!(hashes.len(), answers.len(), "one answer for each hash");
        const STEP: usize = 64;
        let (code, index) = (self.code.prefetcher(), self.offsets.buffer().prefetcher());
        let mut queries = [(Span { start: 0, end: 0 }, 0); STEP];
        Kernel::active().run_knowing(
            #[inline(always)]
            |kernel| {
                for (hashes, answers) in hashes.chunks(STEP).zip(answers.chunks_mut(STEP)) {
                    for ((span, wanted), &hash) in queries.iter_mut().zip(hashes) {
                        (span.start, *wanted) = self.locate(hash);
                        index.fetch_bit(self.offsets.first_bit(span.start));
                    }
                    for (span, _) in &mut queries[..hashes.len()] {
                        *span = self.span(span.start);
                        [span.start, span.start.midpoint(span.end), span.end]
                            .into_iter()
                            .for_each(|bit| code.fetch_bit(bit));
                    }
                    for (answer, &(span, wanted)) in answers.iter_mut().zip(&queries) {
                        *answer = self.rice.holds(kernel, &self.code, span, wanted);
                    }
                }
            },
        );
    }

    fn bits(&self) -> u64 {
        self.code.bits() + self.index_bits()
    }

    fn implied_fpr(&self) -> f64 {
        with_hash_floor(self.fill(), self.estimated_keys())
    }

    fn estimated_keys(&self) -> f64 {
        keys_behind(self.fill(), (-1.0 / self.design.range as f64).ln_1p())
    }

    fn fill(&self) -> f64 {
        self.count as f64 / self.design.range as f64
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
        let values = (0..self.shape.spans).flat_map(|span| self.values_in(span));
        gaps::write(out, 1 << self.design.rice, self.count, values).map(drop)
    }

    fn read_payload(design: GolombDesign, payload: &mut Payload) -> Result<Self> {
        let code = payload.rest()?;
        let gaps = Gaps::read(&code, 1 << design.rice, design.range, 0)?;
        Self::from_ascending(design, gaps.count(), || gaps.positions())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use bloomlab_core::hashing::random_words;
    use bloomlab_core::{Design, Model};

    use super::*;

    #[test]
    fn the_index_is_small_from_ten_thousand_keys_up() {
        for (keys, fpr) in [(10_000, 0.3), (10_000, 0.01), (10_000, 1e-12), (300_000, 1e-4)] {
            let hashes: Vec<u64> = random_words(keys).take(keys as usize).collect();
            let filter = GolombDesign::for_fpr(keys, fpr).unwrap().build(&hashes).unwrap();
            assert!(filter.index_bits() as f64 <= 0.35 * keys as f64, "{keys} at {fpr}");
        }
    }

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
