//! From keys to the table of them.

use bloomlab_core::cpu::Kernel;
use bloomlab_core::hashing::{Piles, runs};
use bloomlab_core::memory::{Filling, SortedTable, zeroed_vec};
use bloomlab_core::{Error, KeyHasher, KeyType, Label, Ledger, Promise, Request, Result};

use crate::placing::{Extent, Placing};
use crate::set::Ordered;
use crate::{Number, RangeDesign, RangeSet};

impl RangeSet {
    /// [`from_keys`](Self::from_keys), where `request` gives the rate or the memory for so many distinct keys.
    /// The type says whether the integers stand for themselves, for dates or for timestamps.
    pub fn build(
        keys: impl IntoIterator<Item: Number, IntoIter: Clone>,
        length: u64,
        request: impl Fn(u64) -> Result<Request>,
        hasher: KeyHasher,
        key_type: KeyType,
    ) -> Result<Self> {
        if !key_type.is_ordered() {
            return Err(Error::Unordered(key_type));
        }
        let keys = keys.into_iter().map(Number::value);
        let (extent, count) = Extent::of(keys.clone())?;
        let (mut items, mut room, mut is_counted) = (zeroed_vec(count)?, count, false);
        // Sorting shows how many keys are distinct, so if all are, they are sorted only once.
        loop {
            let design = RangeDesign::for_extent(length, request(room)?, extent)?;
            let placing = Placing::new(design, extent)?;
            place(keys.clone().map(|key| extent.steps(key)), placing, hasher, &mut items);
            // Two keys can share an item as they can a hash, so a second count may be a hair off the first.
            match table_of(&mut items, room, placing)? {
                (Some(table), distinct) if distinct == room || is_counted => {
                    let promise = Promise { capacity: design.keys, fpr: design.fpr };
                    let ledger =
                        Ledger::new::<Ordered>(Label::new(hasher, key_type, Some(promise)))?;
                    return Ok(Self { design, extent, placing, table, ledger });
                }
                (_, distinct) => (room, is_counted) = (distinct, true),
            }
        }
    }
}

fn spare_bits(placing: Placing) -> u32 {
    placing.last_value.max(1).leading_zeros()
}

/// Each item is a key's value and then bits of its block's hash, which tell a repeat from a collision.
fn place(
    steps: impl Iterator<Item = u128>,
    placing: Placing,
    hasher: KeyHasher,
    items: &mut [u64],
) {
    let spare_bits = spare_bits(placing);
    Kernel::active().run(
        #[inline(always)]
        move || {
            for (item, step) in items.iter_mut().zip(steps) {
                let (block, within) = placing.split(step);
                let (start, hash) = placing.start_of(block, &hasher);
                *item = (start + within) << spare_bits | hash & !(u64::MAX << spare_bits);
            }
        },
    );
}

/// The table, unless there are more distinct items than its room, and how many there are.
fn table_of(items: &mut [u64], room: u64, placing: Placing) -> Result<(Option<SortedTable>, u64)> {
    let (mut filling, mut distinct, spare_bits) =
        (Filling::new(room, placing.last_value)?, 0, spare_bits(placing));
    Piles::new(runs(items), 1, 1).each_sorted(|sorted| {
        let changes = sorted.windows(2).filter(|two| two[0] != two[1]).count();
        distinct += changes as u64 + u64::from(!sorted.is_empty());
        if distinct <= room {
            Kernel::active().run(
                #[inline(always)]
                || filling.extend(sorted.iter().map(|item| item >> spare_bits)),
            );
        }
    })?;
    Ok(((distinct <= room).then(|| filling.finish()).transpose()?, distinct))
}
