//! Filling the table, which two threads may do at once.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32};

use bloomlab_core::batch::STEP;
use bloomlab_core::cpu::Kernel;
use bytemuck::Zeroable;

use crate::FuseDesign;
use crate::design::Slots;

/// A slot while it is filled. No thread writes one that another reads, so no order is needed.
pub trait Cell: Zeroable + Sync {
    fn get(&self) -> u64;
    fn set(&self, value: u64);
}

macro_rules! cells {
    ($($cell:ty),*) => {$(
        impl Cell for $cell {
            #[inline(always)]
            fn get(&self) -> u64 {
                self.load(Relaxed).into()
            }

            #[inline(always)]
            fn set(&self, value: u64) {
                self.store(value as _, Relaxed);
            }
        }
    )*};
}

cells!(AtomicU8, AtomicU16, AtomicU32);

/// Sets each key's own slot, from the last key to the first, so that its slots give its fingerprint.
pub fn fill<const ARITY: usize, C: Cell>(
    design: FuseDesign,
    keys: &[u64],
    own_slots: &[u8],
    cells: &[C],
) {
    Kernel::active().run(
        #[inline(always)]
        move || {
            let mut slots = Slots::<ARITY>::ZERO;
            for (keys, own_slots) in keys.rchunks(STEP).zip(own_slots.rchunks(STEP)) {
                slots.place(design, keys);
                for (index, (&hash, &own)) in (0..STEP).zip(keys.iter().zip(own_slots)).rev() {
                    let others = slots
                        .of(index)
                        .iter()
                        .fold(0, |sum, &slot| sum ^ cells[slot as usize].get());
                    cells[slots.0[usize::from(own)][index] as usize]
                        .set(design.fingerprint_of(hash) ^ others);
                }
            }
        },
    );
}
