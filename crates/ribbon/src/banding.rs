//! Solving one shard of a layer: Gaussian elimination a bucket at a time, and back substitution.
//!
//! Each bucket keeps the most keys that its equations allow. Eliminating one key alone is a chain of a
//! dozen dependent reads. Here a finished row is instead subtracted from all the keys that it can reach,
//! which is the same work for each and so is done in vectors.
//!
//! An equation has slot `s` at bit `s % 64` of its terms, so that rows combine with no shift.

use bloomlab_core::hashing::Hashed;

use crate::layer::{BUCKET, THRESHOLDS, coefficients_of, start_of};

const LANES: usize = 8;
/// A key whose row would lie this far past its start nearly always fails, so that is not tried.
const HOPELESS: i64 = 63;

/// The terms of an equation whose first is its own slot, and its right side. It is zero if there is none.
type Row = [u64; 2];

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Equations {
    /// For a finished row, this is its own slot.
    starts: [i64; LANES],
    terms: [u64; LANES],
    sides: [u64; LANES],
}

/// All ones if an equation has a term in this slot, which is less than 64 past its start.
#[inline(always)]
fn has_slot(start: i64, terms: u64, slot: i64) -> u64 {
    u64::from((start <= slot) & (terms & 1 << (slot & 63) != 0)).wrapping_neg()
}

impl Equations {
    /// Clears the slots of these finished rows, in their order, from each equation.
    #[inline(always)]
    fn subtract<const ALL_STARTED: bool>(&mut self, rows: &Self) {
        let Self { starts, mut terms, mut sides } = *self;
        for row in 0..LANES {
            for lane in 0..LANES {
                let start = if ALL_STARTED { i64::MIN } else { starts[lane] };
                let has = has_slot(start, terms[lane], rows.starts[row]);
                terms[lane] ^= has & rows.terms[row];
                sides[lane] ^= has & rows.sides[row];
            }
        }
        (self.terms, self.sides) = (terms, sides);
    }

    /// Eliminates them among themselves, which makes them finished rows.
    #[inline(always)]
    fn finish(&mut self) {
        for row in 0..LANES {
            let (start, terms, side) = (self.starts[row], self.terms[row], self.sides[row]);
            let slot = start + i64::from(terms.rotate_right(start as u32).trailing_zeros());
            self.starts[row] = slot;
            for lane in 0..LANES {
                let has =
                    has_slot(self.starts[lane], self.terms[lane], slot) * u64::from(lane > row);
                self.terms[lane] ^= has & terms;
                self.sides[lane] ^= has & side;
            }
        }
    }
}

/// The equations of one shard in echelon form. Its slots count from the shard's first.
#[derive(Default)]
pub struct Band {
    rows: Vec<Row>,
    waiting: Vec<Equations>,
    starts: Vec<i64>,
}

/// What a shard did not take.
pub struct Bumped<T> {
    /// Each bucket's place in [`THRESHOLDS`].
    pub levels: Vec<u8>,
    pub items: Vec<T>,
}

impl Band {
    /// Takes as many as it can of the items that start in these slots of a layer of so many blocks. Their
    /// hashes are distinct and ascend.
    #[inline(always)]
    pub fn take<T: Hashed>(
        &mut self,
        mut items: &[T],
        (slots, blocks): (std::ops::Range<u64>, u64),
        right_side: impl Fn(T) -> u64,
    ) -> Bumped<T> {
        let (length, mut bumped) =
            (slots.end - slots.start, Bumped { levels: vec![], items: vec![] });
        self.rows.clear();
        self.rows.resize(length as usize, [0, 0]);
        let start = |item: &T| (start_of(item.hash(), blocks) - slots.start) as i64;
        for first in (0..length as i64).step_by(BUCKET as usize) {
            self.starts.clear();
            self.starts
                .extend(items.iter().map(start).take_while(|&it| it < first + BUCKET as i64));
            let bucket = items.split_off(..self.starts.len()).unwrap_or_default();
            let kept_from =
                THRESHOLDS.map(|it| self.starts.partition_point(|&at| at < first + it as i64));
            // A shard's last bucket would reach into the next, and tie the two together.
            let is_border = slots.end < 64 * blocks && first as u64 + BUCKET == length;
            let reach = self.reach(first, kept_from[2]);
            let mut level = if is_border { 3 } else { 0 };
            while level < 3 && {
                let from = kept_from[level];
                reach - from as i64 >= HOPELESS || !self.eliminate(first, bucket, from, &right_side)
            } {
                level += 1;
            }
            bumped.levels.push(level as u8);
            bumped.items.extend(&bucket[..kept_from[level]]);
        }
        bumped
    }

    /// The rows of earlier buckets can lie only in a bucket's first 64 slots.
    #[inline(always)]
    fn earlier_rows(rows: &[Row], first: i64) -> &[Row] {
        &rows[first as usize..][..64]
    }

    /// About how far past its start the row of a key from this one on would lie, if none were bumped.
    #[inline(always)]
    fn reach(&self, first: i64, from: usize) -> i64 {
        let taken = Self::earlier_rows(&self.rows, first).iter().filter(|row| row[0] != 0).count();
        let ahead = self.starts[from..].iter().zip(from as i64..).map(|(start, rank)| rank - start);
        ahead.fold(i64::MIN / 2, i64::max) + first + taken as i64
    }

    /// Adds a bucket's keys from this one on, unless they contradict the rest.
    #[inline(always)]
    fn eliminate<T: Hashed>(
        &mut self,
        first: i64,
        bucket: &[T],
        from: usize,
        right_side: impl Fn(T) -> u64,
    ) -> bool {
        let (items, starts) = (&bucket[from..], &self.starts[from..]);
        self.waiting.clear();
        let ((whole, rest), (whole_starts, rest_starts)) = (items.as_chunks(), starts.as_chunks());
        self.waiting.extend(whole.iter().zip(whole_starts).map(
            #[inline(always)]
            |(items, &starts): (&[T; LANES], _)| equations_of(items, starts, &right_side),
        ));
        if let Some(&start) = rest_starts.last() {
            let mut last = Equations { starts: [start; LANES], ..Equations::default() };
            for (lane, (&item, &start)) in rest.iter().zip(rest_starts).enumerate() {
                (last.starts[lane], last.terms[lane]) = (start, terms_of(item.hash(), start));
                last.sides[lane] = right_side(item);
            }
            self.waiting.push(last);
        }

        let Some(&lowest) = starts.first() else { return true };
        let earlier = Self::earlier_rows(&self.rows, first).as_chunks::<LANES>().0;
        for (rows, slot) in
            earlier.iter().zip((first..).step_by(LANES)).skip((lowest - first) as usize / LANES)
        {
            let starts = std::array::from_fn(|lane| slot + lane as i64);
            let rows =
                Equations { starts, terms: rows.map(|it| it[0]), sides: rows.map(|it| it[1]) };
            if rows.terms != [0; LANES] {
                subtract_from(&mut self.waiting, &rows);
            }
        }
        let mut waiting = &mut self.waiting[..];
        while let Some(rows) = waiting.split_off_first_mut() {
            rows.finish();
            if (0..LANES).fold(false, |any, it| any | (rows.terms[it] == 0) & (rows.sides[it] != 0))
            {
                return false;
            }
            subtract_from(waiting, rows);
        }
        for rows in &self.waiting {
            for lane in (0..LANES).filter(|&lane| rows.terms[lane] != 0) {
                self.rows[rows.starts[lane] as usize] = [rows.terms[lane], rows.sides[lane]];
            }
        }
        true
    }

    /// Solves for the lowest bits of the right sides, into a word for each block and column. A column
    /// comes out the same however many there are.
    #[inline(always)]
    pub fn substitute(&self, solution: &mut [u64], columns: usize) {
        for first in (0..columns).step_by(8) {
            match columns - first {
                1 => self.substitute_some::<1>(solution, first..columns),
                2..=4 => self.substitute_some::<4>(solution, first..columns),
                _ => self.substitute_some::<8>(solution, first..columns),
            }
        }
    }

    /// Back substitution for the first `N` of these columns, from the last slot to the first.
    #[inline(always)]
    fn substitute_some<const N: usize>(
        &self,
        solution: &mut [u64],
        columns: std::ops::Range<usize>,
    ) {
        let mut windows = [0u64; N];
        for (words, rows) in
            solution.chunks_mut(columns.end).zip(self.rows.as_chunks::<64>().0).rev()
        {
            for (slot, &[terms, side]) in rows.iter().enumerate().rev() {
                let (later_terms, side) =
                    (terms.rotate_right(slot as u32) >> 1, side >> columns.start);
                for (column, window) in windows.iter_mut().enumerate() {
                    let bit = u64::from((*window & later_terms).count_ones()) ^ side >> column;
                    *window = *window << 1 | bit & 1;
                }
            }
            words[columns.start..]
                .iter_mut()
                .zip(windows)
                .for_each(|(word, it)| *word = it.to_le());
        }
    }
}

#[inline(always)]
fn terms_of(hash: u64, start: i64) -> u64 {
    coefficients_of(hash).rotate_left(start as u32)
}

#[inline(always)]
fn equations_of<T: Hashed>(
    items: &[T; LANES],
    starts: [i64; LANES],
    right_side: impl Fn(T) -> u64,
) -> Equations {
    let mut equations = Equations { starts, ..Equations::default() };
    for lane in 0..LANES {
        equations.terms[lane] = terms_of(items[lane].hash(), starts[lane]);
        equations.sides[lane] = right_side(items[lane]);
    }
    equations
}

/// Subtracts finished rows from those of the equations, which ascend, that they can reach.
#[inline(always)]
fn subtract_from(waiting: &mut [Equations], rows: &Equations) {
    let [first, last] =
        [i64::min, i64::max].map(|pick| rows.starts.into_iter().fold(rows.starts[0], pick));
    for equations in waiting.iter_mut().take_while(|it| it.starts[0] <= last) {
        match equations.starts[LANES - 1] <= first {
            true => equations.subtract::<true>(rows),
            false => equations.subtract::<false>(rows),
        }
    }
}
