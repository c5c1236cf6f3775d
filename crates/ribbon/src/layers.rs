//! The layers that together take a set of keys. Each gets the keys that the one before has bumped.

use std::io;

use bloomlab_core::batch::CHUNK;
use bloomlab_core::cpu::Kernel;
use bloomlab_core::format::{Payload, Sink};
use bloomlab_core::hashing::{Hashed, Piles, runs, salt};
use bloomlab_core::memory::Buffer;
use bloomlab_core::{Error, Result};

use crate::layer::{Layer, Placed};
use crate::solving::{Solved, solve};

/// Each layer takes about nineteen twentieths of what reaches it, so this many is ample.
const MOST_LAYERS: usize = 64;

/// A hash goes to the next layer by another multiplication, so layers are independent.
const NEXT_LAYER: u64 = salt(0);

/// With no columns there are no layers.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layers(Vec<Layer>);

/// Working memory for [`Layers::find_all`], and what that finds for each hash.
pub struct Found {
    /// The hash in its layer.
    pub hashes: [u64; CHUNK],
    /// The left side of its equation there.
    pub sides: [u64; CHUNK],
    placed: Placed,
    bumped: [u16; CHUNK],
}

impl Found {
    #[inline(always)]
    pub fn new() -> Self {
        Self { hashes: [0; CHUNK], sides: [0; CHUNK], placed: Placed::ZERO, bumped: [0; CHUNK] }
    }
}

impl Layers {
    /// Layers for the items, which it overwrites, and the number of distinct hashes among them. A right
    /// side is worked out from the item's hash in its layer.
    pub fn solve<T: Hashed>(
        items: Vec<&mut [T]>,
        columns: u32,
        right_side: impl Fn(T) -> u64 + Sync,
        threads: usize,
    ) -> Result<(Self, u64)> {
        let offered = items.iter().map(|run| run.len() as u64).sum();
        let piles = Piles::new(items, NEXT_LAYER, threads);
        if columns == 0 {
            let distinct =
                |sorted: &[T]| sorted.chunk_by(|a, b| a.hash() == b.hash()).count() as u64;
            return Ok((Self::default(), piles.map_sorted(threads, distinct)?.into_iter().sum()));
        }
        let mut first = solve(&piles, (offered, columns), &right_side, threads)?;
        // Counting ahead would cost every build a sort, so repeats cost a second try.
        if first.keys < offered {
            first = solve(&piles, (first.keys, columns), &right_side, threads)?;
        }
        let (mut layers, mut waiting) = (vec![first.layer], first.bumped);
        while !waiting.is_empty() {
            if layers.len() == MOST_LAYERS {
                return Err(Error::Full("these hashes are not uniform enough to solve".into()));
            }
            let shape = (waiting.len() as u64, columns);
            let piles = Piles::new(runs(&mut waiting), NEXT_LAYER, threads);
            let Solved { layer, bumped, .. } = solve(&piles, shape, &right_side, threads)?;
            layers.push(layer);
            waiting = bumped;
        }
        Ok((Self(layers), first.keys))
    }

    /// The same layers with only their first columns.
    pub fn narrowed(&self, columns: u32) -> Result<Self> {
        let narrowed = |wide: &Layer| {
            let mut solution = Buffer::zeroed(wide.slots() * u64::from(columns))?;
            let blocks = solution.words_mut().chunks_mut(columns as usize);
            for (words, all) in blocks.zip(wide.solution.words().chunks(wide.columns as usize)) {
                words.iter_mut().zip(all).for_each(|(word, &own)| *word = u64::from_ne_bytes(own));
            }
            Ok(Layer {
                blocks: wide.blocks,
                columns,
                thresholds: wide.thresholds.clone(),
                solution,
            })
        };
        self.0.iter().filter(|_| columns > 0).map(narrowed).collect::<Result<_>>().map(Self)
    }

    /// The hash in its layer, and the left side of its equation there.
    #[inline(always)]
    pub fn find(&self, kernel: Kernel, hash: u64) -> Option<(u64, u64)> {
        find_in(&self.0, kernel, hash)
    }

    /// [`find`](Self::find) for a chunk. A hash that no layer answers gets `unanswered` of itself.
    #[inline(always)]
    pub fn find_all(
        &self,
        kernel: Kernel,
        hashes: &[u64],
        found: &mut Found,
        unanswered: impl Fn(u64) -> u64,
    ) {
        let Found { hashes: salted, sides, placed, bumped } = found;
        let salted = &mut salted[..hashes.len()];
        salted.iter_mut().zip(hashes).for_each(|(salted, hash)| *salted = hash.times(NEXT_LAYER));
        let Some((first, later)) = self.0.split_first() else {
            return sides.iter_mut().zip(salted).for_each(|(side, hash)| *side = unanswered(*hash));
        };
        let count = first.left_sides(kernel, salted, placed, (sides, bumped));
        let bumped = bumped[..count].iter().map(|&index| usize::from(index));
        later.iter().take(1).for_each(|next| {
            bumped.clone().for_each(|index| next.fetch(salted[index].times(NEXT_LAYER)))
        });
        for index in bumped {
            let hash = salted[index];
            (salted[index], sides[index]) =
                find_in(later, kernel, hash).unwrap_or_else(|| (hash, unanswered(hash)));
        }
    }

    pub fn bits(&self) -> u64 {
        self.0.iter().map(Layer::bits).sum()
    }

    pub fn slots(&self) -> u64 {
        self.0.iter().map(Layer::slots).sum()
    }

    pub fn write(&self, out: &mut Sink) -> io::Result<()> {
        out.u64(self.0.len() as u64)?;
        self.0.iter().try_for_each(|layer| layer.write(out))
    }

    pub fn read(columns: u32, payload: &mut Payload) -> Result<Self> {
        let count = payload.u64()?;
        if count > MOST_LAYERS as u64 || (count == 0) != (columns == 0) {
            return Err(Error::damaged("its layers do not fit its design"));
        }
        (0..count).map(|_| Layer::read(columns, payload)).collect::<Result<_>>().map(Self)
    }
}

#[inline(always)]
fn find_in(layers: &[Layer], kernel: Kernel, mut hash: u64) -> Option<(u64, u64)> {
    for layer in layers {
        hash = hash.times(NEXT_LAYER);
        if let Some(found) = layer.left_side(kernel, hash) {
            return Some((hash, found));
        }
    }
    None
}
