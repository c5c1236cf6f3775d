//! The filter, and its lookups.

use std::ops::{Bound, RangeBounds};

use bloomlab_core::batch::CHUNK;
use bloomlab_core::cpu::Kernel;
use bloomlab_core::memory::SortedTable;
use bloomlab_core::{KeyHasher, KeyKind, KeyType, Label, Ledger, Request, Result};

use crate::placing::{Extent, MOST_BLOCKS, Placing};
use crate::{Number, RangeDesign};

/// A filter of integers that is asked for ranges. It never denies one that holds a key.
///
/// ```
/// use bloomlab::prelude::*;
///
/// let readings = RangeSet::from_keys([-40, 3, 98], 10, 0.01)?;
/// assert!(readings.overlaps(0..10) && readings.contains(98));
/// assert_eq!(readings.overlaps_batch(&[-50..=-40, 99..=120]), [true, false]);
/// # Ok::<(), bloomlab::Error>(())
/// ```
///
/// A filter of dates is asked in days since 1970, and one of timestamps in nanoseconds.
#[derive(Clone, Debug)]
pub struct RangeSet {
    pub(crate) design: RangeDesign,
    pub(crate) extent: Extent,
    pub(crate) placing: Placing,
    pub(crate) table: SortedTable,
    pub(crate) ledger: Ledger,
}

/// The kind of every key that is held as an integer.
pub(crate) enum Ordered {}

impl KeyKind for Ordered {
    const TYPE: KeyType = KeyType::Int;

    fn suits(key_type: KeyType) -> bool {
        key_type.is_ordered()
    }
}

/// A range's first and last values.
#[inline(always)]
fn ends<N: Number>(range: &impl RangeBounds<N>) -> [i128; 2] {
    let end = |bound: Bound<&N>, inwards: i128| match bound {
        Bound::Included(number) => number.value(),
        Bound::Excluded(number) => number.value().saturating_add(inwards),
        Bound::Unbounded => -inwards * i128::MAX,
    };
    [end(range.start_bound(), 1), end(range.end_bound(), -1)]
}

impl RangeSet {
    /// A filter of these keys. An empty range of up to `length` values passes at a rate of `fpr` or less,
    /// and a longer one about in proportion. [`build`](Self::build) has more choices.
    ///
    /// It goes through the keys more than once, and so keeps no copy of them.
    pub fn from_keys(
        keys: impl IntoIterator<Item: Number, IntoIter: Clone>,
        length: u64,
        fpr: f64,
    ) -> Result<Self> {
        Self::build(
            keys,
            length,
            |keys| Request::fpr(keys, fpr),
            KeyHasher::default(),
            KeyType::Int,
        )
    }

    /// Whether the range may hold a key. `false` is certain. As in the standard library, a range that ends
    /// before it starts is empty.
    #[inline]
    pub fn overlaps<N: Number>(&self, range: impl RangeBounds<N>) -> bool {
        let ends = ends(&range);
        Kernel::active().run_knowing(
            #[inline(always)]
            |kernel| self.overlaps_on(kernel, ends),
        )
    }

    /// Whether the key may be present. `false` is certain.
    #[inline]
    pub fn contains(&self, key: impl Number) -> bool {
        self.overlaps(key..=key)
    }

    /// [`overlaps`](Self::overlaps) for each range, which is faster than one by one.
    pub fn overlaps_batch<N: Number>(&self, ranges: &[impl RangeBounds<N>]) -> Vec<bool> {
        let mut answers = vec![false; ranges.len()];
        self.overlaps_each(|place| ends(&ranges[place]), &mut answers);
        answers
    }

    /// [`contains`](Self::contains) for each key.
    pub fn contains_batch(&self, keys: &[impl Number]) -> Vec<bool> {
        let mut answers = vec![false; keys.len()];
        self.overlaps_each(|place| [keys[place].value(); 2], &mut answers);
        answers
    }

    /// Fills each answer for the range whose first and last values `ends` gives for its place.
    #[inline]
    pub fn overlaps_each(&self, ends: impl Fn(usize) -> [i128; 2], answers: &mut [bool]) {
        const STEP: usize = CHUNK / 2;
        let (mut pieces, mut blocks, mut found) = ([[0; 2]; CHUNK], [0; CHUNK], [false; CHUNK]);
        let mut owners = [0u16; CHUNK];
        let (extent, placing, hasher) = (self.extent, self.placing, self.label().hasher);
        for (answers, start) in answers.chunks_mut(STEP).zip((0..).step_by(STEP)) {
            answers.fill(false);
            let count = Kernel::active().run(
                #[inline(always)]
                || {
                    let mut count = 0;
                    for (owner, answer) in answers.iter_mut().enumerate() {
                        let Some(steps) = extent.steps_in(ends(start + owner)) else { continue };
                        let [first, last] = steps.map(|step| placing.split(step));
                        if last.0 - first.0 > 1 {
                            *answer = self.overlaps_across(first, last);
                            continue;
                        }
                        // The second piece is kept only if the range crosses a border.
                        for (place, from) in
                            [(count % CHUNK, first), ((count + 1) % CHUNK, (last.0, 0))]
                        {
                            (pieces[place], blocks[place]) = (placing.within(from, last), from.0);
                            owners[place] = owner as u16;
                        }
                        count += 1 + (last.0 - first.0) as usize;
                    }
                    for (piece, &block) in pieces.iter_mut().zip(&blocks[..count]) {
                        let (start, _) = placing.start_of(block, &hasher);
                        *piece = piece.map(|place| start + place);
                    }
                    count
                },
            );
            self.table.overlaps_each(&pieces[..count], &mut found[..count]);
            for (&owner, &found) in owners.iter().zip(&found[..count]) {
                answers[usize::from(owner)] |= found;
            }
        }
    }

    #[inline(always)]
    fn overlaps_on(&self, kernel: Kernel, ends: [i128; 2]) -> bool {
        let Some(steps) = self.extent.steps_in(ends) else { return false };
        let ([first, last], hasher) =
            (steps.map(|step| self.placing.split(step)), &self.label().hasher);
        if first.0 == last.0 {
            return self.table.overlaps_on(kernel, self.placing.piece(first, last, hasher));
        }
        self.overlaps_across(first, last)
    }

    /// For a range from a block and a place in it, to those of a later block.
    #[inline(never)]
    fn overlaps_across(&self, first: (u64, u64), last: (u64, u64)) -> bool {
        if last.0 - first.0 > MOST_BLOCKS {
            return true;
        }
        let piece = |from| self.placing.piece(from, last, &self.label().hasher);
        let mut present = piece(first);
        for block in first.0 + 1..=last.0 {
            let next = piece((block, 0));
            self.table.fetch(next[0]);
            if self.table.overlaps(std::mem::replace(&mut present, next)) {
                return true;
            }
        }
        self.table.overlaps(present)
    }

    /// What it was made for.
    pub fn design(&self) -> RangeDesign {
        self.design
    }

    /// Its hash, key type and promised rate.
    #[inline(always)]
    pub fn label(&self) -> &Label {
        self.ledger.label()
    }

    /// The distinct keys that it holds.
    pub fn keys(&self) -> u64 {
        if self.table.count() == 0 { 0 } else { self.design.keys }
    }

    /// The bits held.
    pub fn bits(&self) -> u64 {
        self.table.bits()
    }

    /// Whether the keys span so little that it holds them exactly, and is never wrong.
    pub fn is_exact(&self) -> bool {
        self.placing.is_exact()
    }

    /// The share of its table's values that are in use.
    pub fn fill(&self) -> f64 {
        self.table.count() as f64 / (self.placing.last_value as f64 + 1.0)
    }

    /// The chance that an empty range of the longest length passes, if it lies between keys. This reads
    /// the whole filter.
    pub fn implied_fpr(&self) -> f64 {
        if self.is_exact() {
            return 0.0;
        }
        let (steps, mut latest) = (self.design.length.div_ceil(self.extent.step), None);
        let starts_that_meet = |value: u64| {
            latest.replace(value).map_or(steps, |before| value.wrapping_sub(before).min(steps))
                as f64
        };
        let starts: f64 = self.table.values().map(starts_that_meet).sum();
        (starts / self.design.places(self.extent.step)).min(1.0)
    }
}

impl PartialEq for RangeSet {
    fn eq(&self, other: &Self) -> bool {
        (self.label(), self.design, self.extent, &self.table)
            == (other.label(), other.design, other.extent, &other.table)
    }
}
