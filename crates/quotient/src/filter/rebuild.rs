//! Laying out a whole ring from values in order: to build, to double and to merge.

use bloomlab_core::cpu::Kernel;
use bloomlab_core::memory::{Copies, zeroed_vec};
use bloomlab_core::{Error, Merge, Result, same_design};

use super::{QuotientFilter, value_of};
use crate::QuotientDesign;
use crate::ring::{MOST_COPIES, Ring};

/// Each of some ascending values, with how many copies of it came before.
#[inline(always)]
fn ranked(values: &[u64]) -> impl Iterator<Item = (u64, u64)> {
    let (mut last, mut rank) = (None, 0);
    values.iter().map(move |&value| {
        rank = (rank + 1) * u64::from(last.replace(value) == Some(value));
        (value, rank)
    })
}

fn full(design: QuotientDesign) -> Error {
    let limit = design.limit_after(design.doublings);
    Error::Full(format!("it takes {limit} keys, and has no doubling left"))
}

impl QuotientFilter {
    /// A filter of the ascending hashes, and of so many `further` copies of some of them.
    pub(crate) fn build(
        design: QuotientDesign,
        mut values: Vec<u64>,
        further: &[(u64, u64)],
    ) -> Result<Self> {
        let mut side = Copies::default();
        values.iter_mut().for_each(|hash| *hash = value_of(&design, *hash));
        further.iter().for_each(|&(hash, copies)| side.add(value_of(&design, hash), copies));
        Self::from_ascending(design, 0, side, &values)
    }

    /// A filter of these values, doubled as often as they need, and at least `doubled` times. If
    /// their copies do not fit even then, each value takes just one slot.
    fn from_ascending(
        design: QuotientDesign,
        doubled: u32,
        mut side: Copies,
        values: &[u64],
    ) -> Result<Self> {
        let [all, capped, distinct] =
            ranked(values).fold([0; 3], |[all, capped, distinct], (_, rank)| {
                [all + 1, capped + u64::from(rank < MOST_COPIES), distinct + u64::from(rank == 0)]
            });
        let fitting =
            |(most, in_use)| Some((most, in_use, design.doublings_for(in_use)?.max(doubled)));
        let (most, in_use, doubled) = [(MOST_COPIES, capped), (1, distinct)]
            .into_iter()
            .find_map(fitting)
            .ok_or_else(|| full(design))?;
        let (blocks, remainder_bits) = (design.blocks << doubled, design.remainder_bits - doubled);
        let ring = if in_use == all {
            Ring::from_ascending(blocks, remainder_bits, values)?
        } else {
            let those =
                |kept| ranked(values).filter(move |it| (it.1 < most) == kept).map(|it| it.0);
            those(false).for_each(|value| side.add(value, 1));
            Ring::from_ascending(blocks, remainder_bits, &Vec::from_iter(those(true)))?
        };
        let (kernel, limit) = (Kernel::active(), design.limit_after(doubled));
        Ok(Self { design, kernel, ring, side, in_use, limit })
    }

    /// Doubles the table, as an insert does by itself when it must. On error nothing changes.
    #[cold]
    pub fn double(&mut self) -> Result<()> {
        if self.doubled() == self.design.doublings {
            return Err(full(self.design));
        }
        self.ensure_sound()?;
        let (doubled, side) = (self.doubled() + 1, self.side.clone());
        *self = Self::from_ascending(self.design, doubled, side, &self.values()?)?;
        Ok(())
    }

    fn ensure_mergeable(&self, other: &Self) -> Result<()> {
        same_design(&self.design, &other.design).and(self.ensure_sound()).and(other.ensure_sound())
    }

    fn values(&self) -> Result<Vec<u64>> {
        self.values_with_room(0)
    }

    fn values_with_room(&self, room: u64) -> Result<Vec<u64>> {
        let mut values = zeroed_vec(self.in_use + room)?;
        values.iter_mut().zip(self.ring.values()).for_each(|(place, value)| *place = value);
        Ok(values)
    }

    /// The two are merged from the top down, so that ours need not move first.
    fn values_with(&self, other: &Self) -> Result<Vec<u64>> {
        let (mut all, theirs) = (self.values_with_room(other.in_use)?, other.values()?);
        let (mut ours_left, mut theirs_left) = (self.in_use as usize, theirs.len());
        while ours_left > 0 && theirs_left > 0 {
            let (a, b) = (all[ours_left - 1], theirs[theirs_left - 1]);
            all[ours_left + theirs_left - 1] = a.max(b);
            (ours_left, theirs_left) =
                (ours_left - usize::from(a > b), theirs_left - usize::from(a <= b));
        }
        all[..theirs_left].copy_from_slice(&theirs[..theirs_left]);
        Ok(all)
    }
}

impl Merge for QuotientFilter {
    fn merge(&mut self, other: &Self) -> Result<()> {
        self.ensure_mergeable(other)?;
        let mut side = self.side.clone();
        other.side.entries().for_each(|(value, copies)| side.add(value, copies));
        *self = Self::from_ascending(self.design, self.doubled(), side, &self.values_with(other)?)?;
        Ok(())
    }

    fn keys_in_union(&self, other: &Self) -> Result<f64> {
        self.ensure_mergeable(other)?;
        Ok(ranked(&self.values_with(other)?).filter(|&(_, rank)| rank == 0).count() as f64)
    }
}
