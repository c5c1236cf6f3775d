//! A few bits for each of some hashes. Each is stored under a mask, so any other hash gets random bits.

use bloomlab_core::Result;
use bloomlab_core::batch::CHUNK;
use bloomlab_core::cpu::Kernel;
use bloomlab_core::format::Payload;
use bloomlab_core::hashing::{Hashed, mix, runs};

use crate::layers::{Found, Layers};

pub const MOST_BITS: u32 = 62;

#[derive(Clone, Debug, PartialEq)]
pub struct Values {
    pub layers: Layers,
    pub width: u32,
}

impl Values {
    /// From hashes, each followed by its value.
    pub fn of_pairs(mut pairs: Vec<[u64; 2]>, width: u32) -> Result<Self> {
        Ok(Self::solve(&mut pairs, width, |[_, value]| value)?.0)
    }

    /// Zero for each hash, and how many are distinct. A bit comes out the same at any width.
    pub fn zeros(mut hashes: Vec<u64>, width: u32) -> Result<(Self, u64)> {
        Self::solve(&mut hashes, width, |_| 0)
    }

    fn solve<T: Hashed>(
        items: &mut [T],
        width: u32,
        value_of: impl Fn(T) -> u64 + Sync,
    ) -> Result<(Self, u64)> {
        let masked = |item: T| mix(item.hash()) ^ value_of(item);
        Layers::solve(runs(items), width, masked, 1)
            .map(|(layers, keys)| (Self { layers, width }, keys))
    }

    /// The lowest bits of each value.
    pub fn narrowed(&self, width: u32) -> Result<Self> {
        Ok(Self { layers: self.layers.narrowed(width)?, width })
    }

    #[inline(always)]
    fn unmasked(&self, (hash, side): (u64, u64)) -> u64 {
        (side ^ mix(hash)) & ((1 << self.width) - 1)
    }

    #[inline(always)]
    pub fn get(&self, kernel: Kernel, hash: u64) -> u64 {
        self.layers.find(kernel, hash).map_or(0, |found| self.unmasked(found))
    }

    /// Passes each hash's index and value to `take`.
    #[inline(always)]
    pub fn each(&self, hashes: &[u64], mut take: impl FnMut(usize, u64)) {
        Kernel::active().run_knowing(
            #[inline(always)]
            |kernel| {
                let found = &mut Found::new();
                for (hashes, start) in hashes.chunks(CHUNK).zip((0..).step_by(CHUNK)) {
                    self.layers.find_all(kernel, hashes, found, mix);
                    for index in 0..hashes.len() {
                        take(
                            start + index,
                            self.unmasked((found.hashes[index], found.sides[index])),
                        );
                    }
                }
            },
        );
    }

    pub fn read(width: u32, payload: &mut Payload) -> Result<Self> {
        Ok(Self { layers: Layers::read(width, payload)?, width })
    }
}
