//! Finding an order in which the table can be filled.
//!
//! A slot that only one key uses can be set last, to whatever that key needs. Taking such keys away
//! frees others, until none is left; the slots are then filled in the reverse order.
//!
//! Keys come free in a wave that runs in from each end of the table. They are entered just ahead of it,
//! so the work stays within a few segments at any size, and the order overwrites the keys behind it. A
//! large table takes both waves, which need not wait for each other until they meet.

use std::ops::Range;

use bloomlab_core::cpu::Kernel;
use bloomlab_core::hashing::{Piles, reduce};
use bloomlab_core::memory::{PackedArray, zeroed_vec};
use bloomlab_core::{Result, threads};

use crate::FuseDesign;
use crate::graph::{Graph, Peeled};
use crate::table::{Cell, fill};

const LEAST_SLOTS_FOR_TWO_WAVES: u64 = 1 << 20;

/// The table for these salted hashes, or `None` if they do not peel. Repeats never do. The piles are then
/// left with the same hashes.
pub fn solve<const ARITY: usize, C: Cell>(
    design: FuseDesign,
    piles: Piles<u64>,
    (keys, threads): (usize, usize),
) -> Result<Option<PackedArray>> {
    let all = piles.piles();
    let middle =
        if design.slots() < LEAST_SLOTS_FOR_TWO_WAVES { all.end } else { all.end.div_ceil(2) };
    let [early, late] = piles.split_at(middle);
    let mut waves =
        [(early, false), (late, true)].map(|(piles, it)| Wave::<ARITY>::new(design, piles, it));
    let run = |(): &mut (), wave: &mut Wave<ARITY>| {
        Kernel::active().run(
            #[inline(always)]
            || wave.run(keys),
        )
    };
    let entered =
        threads::map(threads, &mut waves, run).into_iter().collect::<Result<Vec<bool>>>()?;

    let (mut last, [rising, falling]) = (Peeled::default(), &mut waves);
    if entered == [true, true] {
        let window = rising.slots_of(rising.live.start..falling.live.end);
        rising.graph.cover(window.clone())?;
        rising.graph.add(&falling.graph);
        Kernel::active().run(
            #[inline(always)]
            || rising.graph.peel(window.clone(), window, &mut last),
        );
    }
    if [&rising.peeled, &falling.peeled, &last].iter().map(|it| it.own_slots.len()).sum::<usize>()
        < keys
    {
        waves.iter_mut().for_each(Wave::restore);
        return Ok(None);
    }
    let cells: Vec<C> = zeroed_vec(design.slots())?;
    fill::<ARITY, C>(design, &last.keys, &last.own_slots, &cells);
    threads::map(threads, &waves, |(): &mut (), wave| wave.fill(&cells));
    drop(waves);
    PackedArray::from_values(cells.iter().map(C::get), design.fingerprint_bits).map(Some)
}

struct Wave<'a, const ARITY: usize> {
    design: FuseDesign,
    piles: Piles<'a, u64>,
    /// Whether it runs from the last slot down.
    falls: bool,
    graph: Graph<ARITY>,
    /// The piles that have been entered, and are not yet known to be wholly peeled.
    live: Range<usize>,
    /// The piles that are, in order. They hold the first of the peeled keys, and `peeled` the rest.
    spent: Vec<usize>,
    peeled: Peeled,
}

impl<'a, const ARITY: usize> Wave<'a, ARITY> {
    fn new(design: FuseDesign, piles: Piles<'a, u64>, falls: bool) -> Self {
        let from = if falls { piles.piles().end } else { 0 };
        let (graph, peeled) = (Graph::new(design), Peeled::default());
        Self { design, piles, falls, graph, live: from..from, spent: Vec::new(), peeled }
    }

    /// The slots that can be first for a key of this pile.
    fn starts_of(&self, pile: usize) -> Range<usize> {
        let [least, most] =
            self.piles.bounds_of(pile).map(|hash| reduce(hash, self.design.starts()));
        least as usize..most as usize + 1
    }

    /// All the slots that keys of these piles can have.
    fn slots_of(&self, piles: Range<usize>) -> Range<usize> {
        if piles.is_empty() {
            return 0..0;
        }
        let (length, last) = (self.design.length as usize, self.starts_of(piles.end - 1).end - 1);
        self.starts_of(piles.start).start..(last / length + ARITY) * length
    }

    /// The slots that no key of a pile beyond the live ones can have.
    fn closed(&self) -> Range<usize> {
        let (slots, all) = (self.design.slots() as usize, self.piles.pile_of(u64::MAX) + 1);
        match self.falls {
            true => self.slots_of(0..self.live.start).end..slots,
            false if self.live.end == all => 0..slots,
            false => 0..self.starts_of(self.live.end).start,
        }
    }

    /// Enters every pile, and peels what it can. Returns `false` if they cannot all peel.
    #[inline(always)]
    fn run(&mut self, most_keys: usize) -> Result<bool> {
        self.peeled.own_slots = zeroed_vec(most_keys as u64)?;
        self.peeled.own_slots.clear();
        let mut keys = Vec::new();
        for _ in self.piles.piles() {
            let (before, Range { start, end }) = (self.closed(), self.live.clone());
            let pile = if self.falls { start - 1 } else { end };
            self.live = start.min(pile)..end.max(pile + 1);
            self.graph.cover(self.slots_of(self.live.clone()))?;
            keys.clear();
            self.piles.push(pile, &mut keys);
            if !self.graph.enter(&keys) {
                return Ok(false);
            }
            let closed = self.closed();
            let newly_closed =
                if self.falls { closed.start..before.start } else { before.end..closed.end };
            self.graph.peel(newly_closed, closed, &mut self.peeled);
            self.spend();
        }
        Ok(true)
    }

    /// Moves peeled keys into the piles that have no other keys left.
    #[inline(always)]
    fn spend(&mut self) {
        let mut moved = 0;
        while self.live.len() > 1 {
            let pile = if self.falls { self.live.end - 1 } else { self.live.start };
            if !self.graph.is_clear(self.starts_of(pile)) {
                break;
            }
            moved += self.piles.overwrite(pile, &self.peeled.keys[moved..]);
            self.spent.push(pile);
            self.live = if self.falls { self.live.start..pile } else { pile + 1..self.live.end };
        }
        self.peeled.keys.drain(..moved);
    }

    /// The spent piles hold some keys of live ones, in place of as many of their own that are not moved yet.
    fn restore(&mut self) {
        let (live, mut keys) = (self.live.clone(), Vec::new());
        let mut unmoved = std::mem::take(&mut self.peeled.keys);
        unmoved.retain(|&key| !live.contains(&self.piles.pile_of(key)));
        for &pile in &self.spent {
            keys.clear();
            self.piles.push(pile, &mut keys);
            let copies = keys.iter_mut().filter(|key| live.contains(&self.piles.pile_of(**key)));
            copies.for_each(|key| *key = unmoved.pop().expect("each took the place of one"));
            self.piles.overwrite(pile, &keys);
        }
    }

    /// Fills the slots of its keys, from the last that was peeled to the first.
    fn fill<C: Cell>(&self, cells: &[C]) {
        let (mut own_slots, mut keys) = (&self.peeled.own_slots[..], Vec::new());
        let mut fill_last = |keys: &[u64]| {
            let (earlier, own) = own_slots.split_at(own_slots.len() - keys.len());
            fill::<ARITY, C>(self.design, keys, own, cells);
            own_slots = earlier;
        };
        fill_last(&self.peeled.keys);
        for &pile in self.spent.iter().rev() {
            keys.clear();
            self.piles.push(pile, &mut keys);
            fill_last(&keys);
        }
    }
}
