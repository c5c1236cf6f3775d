//! From another set's cells to the difference.
//!
//! Shared digests cancel. A cell that is left with one gives it up, and taking that out of its other
//! cells leaves more with one. Every digest is in cell 0, so when that is empty all have been found.

use bloomlab_core::{Error, Result};

use crate::cells::{Cell, Walk, cell_of, next_run, toggle};

/// What two sets do not share, as digests in ascending order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Difference {
    /// The digests that the sketch's owner lacks.
    pub only_ours: Vec<u64>,
    /// The digests that only the sketch's owner has. It can find its keys from them.
    pub only_theirs: Vec<u64>,
    /// How many cells were read to find them.
    pub cells: u64,
    /// How many bytes were.
    pub bytes: u64,
}

impl Difference {
    /// Whether the sets are equal.
    pub fn is_empty(&self) -> bool {
        self.only_ours.is_empty() && self.only_theirs.is_empty()
    }

    /// Whether the sketch's owner lacks our key that has this digest.
    pub fn they_lack(&self, digest: u64) -> bool {
        self.only_ours.binary_search(&digest).is_ok()
    }

    /// [`they_lack`](Self::they_lack), as a test that passes each digest only the first time.
    pub fn first_lacking(&self) -> impl FnMut(u64) -> bool + use<> {
        let mut unmet = foldhash::HashSet::from_iter(self.only_ours.iter().copied());
        move |digest| unmet.remove(&digest)
    }
}

/// The ascending digests of `all` that are among `ours`, and the rest.
pub fn split(all: Vec<u64>, ours: &[u64]) -> (Vec<u64>, Vec<u64>) {
    let mut rest = ours;
    all.into_iter().partition(|digest| {
        let mut reach = 1;
        while rest.get(reach).is_some_and(|own| own < digest) {
            reach *= 2;
        }
        rest = &rest[rest[..reach.min(rest.len())].partition_point(|own| own < digest)..];
        rest.first() == Some(digest)
    })
}

pub struct Decoder<'a> {
    ours: &'a [u64],
    found: Vec<u64>,
    /// The next cell of each of our digests, and of each that was found.
    next: [Vec<u32>; 2],
    /// Ours and the found ones, worked out ahead. Theirs are in the first `received`.
    cells: Vec<Cell>,
    received: usize,
    most_cells: u32,
    walk: Box<Walk>,
}

impl<'a> Decoder<'a> {
    pub fn new(ours: &'a [u64], most_cells: u32) -> Self {
        let next = [vec![0; ours.len()], Vec::new()];
        Self {
            ours,
            found: Vec::new(),
            next,
            cells: Vec::new(),
            received: 0,
            most_cells,
            walk: Walk::new(),
        }
    }

    /// Takes their next cells, and returns whether the whole difference is now known.
    pub fn take(&mut self, theirs: &[Cell]) -> Result<bool> {
        let arrivals = self.received..self.received + theirs.len();
        while self.cells.len() < arrivals.end {
            let run = next_run(self.cells.len() as u32, self.most_cells);
            self.cells.resize(run.end as usize, [0; 2]);
            for (digests, next) in [self.ours, &self.found].into_iter().zip(&mut self.next) {
                self.walk.toggle_all(
                    digests,
                    next,
                    run.clone(),
                    &mut self.cells[run.start as usize..],
                );
            }
        }
        self.cells[arrivals.clone()]
            .iter_mut()
            .zip(theirs)
            .for_each(|(cell, &other)| toggle(cell, other));
        self.received = arrivals.end;
        self.peel(arrivals.collect())?;
        Ok(self.cells.first() == Some(&[0; 2]))
    }

    /// Takes out the lone digests of these cells together, then those that this leaves alone, and so on.
    fn peel(&mut self, mut changed: Vec<usize>) -> Result<()> {
        let mut lone = Vec::new();
        while !changed.is_empty() {
            let cells = changed
                .drain(..)
                .filter(|&index| index < self.received)
                .map(|index| self.cells[index]);
            lone.extend(cells.filter(|&cell| cell == cell_of(cell[0])).map(|cell| cell[0]));
            lone.sort_unstable();
            lone.dedup();
            let first = self.found.len();
            self.found.append(&mut lone);
            // Each digest empties a cell for good, so only forged cells give more, and they might for ever.
            if self.found.len() > self.received {
                return Err(Error::BadSketch(crate::wire::DAMAGED));
            }
            self.next[1].resize(self.found.len(), 0);
            let (cells, next) = (&mut self.cells, &mut self.next[1][first..]);
            self.walk.run(&self.found[first..], next, cells.len() as u32, |index, digest| {
                toggle(&mut cells[index], digest);
                changed.push(index);
            });
        }
        Ok(())
    }

    /// The digests that are only ours, and those that are only theirs.
    pub fn finish(mut self) -> (Vec<u64>, Vec<u64>) {
        self.found.sort_unstable();
        split(self.found, self.ours)
    }
}
