//! Going through many hashes in order, with no second copy of them.
//!
//! The hashes are cut into runs that fit a cache, and each run is put in the order of its top bits. A
//! pile is then one stretch of every run, and is small enough to be worked on in cache as well.

use std::ops::Range;

use super::sort::{Hashed, deal, pile_bits, sort_into};
use crate::memory::fetch_item;
use crate::{Result, threads};

const RUN_ITEMS: usize = 1 << 17;

struct Run<'a, T> {
    items: &'a mut [T],
    /// Where each pile's stretch starts, and then where the last ends.
    bounds: Vec<u32>,
}

impl<T> Run<'_, T> {
    fn stretch(&self, place: usize) -> Range<usize> {
        self.bounds[place] as usize..self.bounds[place + 1] as usize
    }
}

/// Items in piles by the top bits of their hashes.
pub struct Piles<'a, T> {
    runs: Vec<Run<'a, T>>,
    bits: u32,
    piles: Range<usize>,
}

/// Working memory for [`Piles::push_sorted`].
pub struct Sorting<T>(Vec<T>, Vec<u32>);

impl<T> Default for Sorting<T> {
    fn default() -> Self {
        Self(Vec::new(), Vec::new())
    }
}

/// The items as the runs that [`Piles::new`] takes.
pub fn runs<T>(items: &mut [T]) -> Vec<&mut [T]> {
    items.chunks_mut(RUN_ITEMS).collect()
}

impl<'a, T: Hashed> Piles<'a, T> {
    /// Multiplies each hash by `salt`, and reorders each of the [`runs`].
    pub fn new(runs: Vec<&'a mut [T]>, salt: u64, threads: usize) -> Self {
        let total = runs.iter().map(|run| run.len()).sum();
        let bits = pile_bits(total);
        let dealt = |salted: &mut Vec<T>, items: &'a mut [T]| {
            salted.clear();
            salted.extend(items.iter().map(|item| item.times(salt)));
            let mut bounds = Vec::with_capacity((1 << bits) + 1);
            deal(salted, items, (0, bits), &mut bounds);
            bounds.insert(0, 0);
            Run { items, bounds }
        };
        Self {
            runs: threads::map(threads::worth(threads, total), runs, dealt),
            bits,
            piles: 0..1 << bits,
        }
    }

    /// The numbers of its piles.
    pub fn piles(&self) -> Range<usize> {
        self.piles.clone()
    }

    /// The pile of a hash.
    #[inline(always)]
    pub fn pile_of(&self, hash: u64) -> usize {
        hash.unbounded_shr(64 - self.bits) as usize
    }

    /// The least hash that a pile may hold, and the greatest.
    pub fn bounds_of(&self, pile: usize) -> [u64; 2] {
        let least = (pile as u64).unbounded_shl(64 - self.bits);
        [least, least | u64::MAX >> self.bits]
    }

    /// The piles before this one, and the rest.
    pub fn split_at(self, pile: usize) -> [Self; 2] {
        let place = pile - self.piles.start;
        let split = |Run { items, bounds }: Run<'a, T>| {
            let (early, late) = items.split_at_mut(bounds[place] as usize);
            let late_bounds = bounds[place..].iter().map(|bound| bound - bounds[place]).collect();
            (Run { items: early, bounds }, Run { items: late, bounds: late_bounds })
        };
        let (early, late) = self.runs.into_iter().map(split).unzip();
        [(early, self.piles.start..pile), (late, pile..self.piles.end)].map(|(runs, piles)| Self {
            runs,
            piles,
            bits: self.bits,
        })
    }

    /// Appends a pile's items.
    pub fn push(&self, pile: usize, out: &mut Vec<T>) {
        let place = pile - self.piles.start;
        for (index, run) in self.runs.iter().enumerate() {
            // Stretches are too short for the CPU to see them coming.
            if let Some(coming) = self.runs.get(index + 4) {
                let lines = coming.stretch(place).step_by(64 / size_of::<T>());
                lines.take(24).for_each(|at| fetch_item(coming.items, at));
            }
            out.extend_from_slice(&run.items[run.stretch(place)]);
        }
    }

    /// Appends them in the order of their hashes.
    pub fn push_sorted(
        &self,
        pile: usize,
        out: &mut Vec<T>,
        scratch: &mut Sorting<T>,
    ) -> Result<()> {
        let (Sorting(items, ends), start) = (scratch, out.len());
        items.clear();
        self.push(pile, items);
        out.resize(start + items.len(), T::zeroed());
        sort_into(items, &mut out[start..], self.bits, ends)
    }

    /// Overwrites a pile with the first of these, so that [`push`](Self::push) gives them in that order.
    /// Returns how many it took.
    ///
    /// # Panics
    /// If there are fewer than the pile holds.
    pub fn overwrite(&mut self, pile: usize, items: &[T]) -> usize {
        let place = pile - self.piles.start;
        self.runs.iter_mut().fold(0, |taken, run| {
            let stretch = run.stretch(place);
            let end = taken + stretch.len();
            run.items[stretch].copy_from_slice(&items[taken..end]);
            end
        })
    }

    /// Passes each pile's items to `visit`, all in the order of their hashes.
    pub fn each_sorted(&self, mut visit: impl FnMut(&[T])) -> Result<()> {
        let (mut sorted, mut scratch) = (Vec::new(), Sorting::default());
        self.piles().try_for_each(|pile| {
            sorted.clear();
            self.push_sorted(pile, &mut sorted, &mut scratch).map(|()| visit(&sorted))
        })
    }

    /// `work` of each pile, whose items it is given in order.
    pub fn map_sorted<R: Send>(
        &self,
        threads: usize,
        work: impl Fn(&[T]) -> R + Sync,
    ) -> Result<Vec<R>> {
        let threads = threads::worth(threads, self.runs.len() * RUN_ITEMS);
        let sort = |(sorted, scratch): &mut (Vec<T>, Sorting<T>), pile| {
            sorted.clear();
            self.push_sorted(pile, sorted, scratch).map(|()| work(sorted))
        };
        threads::map(threads, self.piles(), sort).into_iter().collect()
    }
}

/// Whether any hash comes twice. It leaves them in another order.
pub fn has_repeats(hashes: &mut [u64], threads: usize) -> Result<bool> {
    let repeats =
        |sorted: &[u64]| sorted.windows(2).fold(false, |any, two| any | (two[0] == two[1]));
    Ok(Piles::new(runs(hashes), 1, threads).map_sorted(threads, repeats)?.contains(&true))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hashing::random_words;

    #[test]
    fn piles_give_every_salted_hash_in_order_even_when_split() {
        for (len, mask) in [(0, 0), (9, u64::MAX), (300_000, u64::MAX), (600_000, 0xfff)] {
            let mut hashes = Vec::from_iter(random_words(mask).take(len).map(|word| word & mask));
            let mut expected = Vec::from_iter(hashes.iter().map(|hash| hash.wrapping_mul(3)));
            expected.sort_unstable();
            let piles = Piles::new(runs(&mut hashes), 3, 2);
            let middle = piles.piles().len() / 3;
            let halves = piles.split_at(middle).map(|half| half.map_sorted(2, <[u64]>::to_vec));
            assert!(halves.map(|half| half.unwrap().concat()).concat() == expected);
        }
    }
}
