//! The few large counts that a filter's main table has no room for.

use std::io::{self, Write};

use foldhash::HashMap;

use super::Buffer;
use crate::Result;
use crate::format::{Payload, Sink};

const ENTRY_BYTES: usize = 16;

/// A map from places in a filter to counts above zero.
#[derive(Clone, Debug, Default)]
pub struct SideTable {
    live: HashMap<u64, u64>,
    /// The entries as they were saved, in order. They are searched where they lie until one changes.
    saved: Option<Buffer>,
}

fn entry_of(bytes: &[u8; ENTRY_BYTES]) -> (u64, u64) {
    let both = u128::from_le_bytes(*bytes);
    (both as u64, (both >> 64) as u64)
}

impl SideTable {
    fn saved(&self) -> &[[u8; ENTRY_BYTES]] {
        self.saved.as_ref().map_or(&[], |saved| saved.as_chunks().0)
    }

    fn live(&mut self) -> &mut HashMap<u64, u64> {
        if self.saved.is_some() {
            (self.live, self.saved) = (self.entries().collect(), None);
        }
        &mut self.live
    }

    /// Whether no place has a count.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.live.is_empty() && self.saved.is_none()
    }

    /// A place's count, if it has one.
    pub fn get(&self, place: u64) -> Option<u64> {
        self.live.get(&place).copied().or_else(|| {
            let index = self.saved().binary_search_by_key(&place, |bytes| entry_of(bytes).0);
            Some(entry_of(&self.saved()[index.ok()?]).1)
        })
    }

    /// Sets a place's count. Zero forgets the place.
    pub fn set(&mut self, place: u64, count: u64) {
        let live = self.live();
        if count > 0 {
            live.insert(place, count);
        } else if live.remove(&place).is_some() && live.len() <= live.capacity() / 4 {
            live.shrink_to_fit();
        }
    }

    /// The number of places that have a count.
    pub(super) fn len(&self) -> u64 {
        (self.live.len() + self.saved().len()) as u64
    }

    /// Each place with its count, in no set order.
    pub fn entries(&self) -> impl Iterator<Item = (u64, u64)> {
        let live = self.live.iter().map(|(&place, &count)| (place, count));
        live.chain(self.saved().iter().map(entry_of))
    }

    /// The bits that it holds, in whole words.
    pub fn bits(&self) -> u64 {
        // A standard map has eight buckets for each seven entries of capacity, and a byte for each.
        let buckets = match self.live.capacity() {
            0 => 0,
            capacity => capacity.next_power_of_two(),
        };
        let live_bytes = (buckets * (ENTRY_BYTES + 1)).next_multiple_of(8);
        8 * (live_bytes + size_of_val(self.saved())) as u64
    }

    fn sorted(&self) -> Vec<(u64, u64)> {
        let mut entries = Vec::from_iter(self.entries());
        entries.sort_unstable();
        entries
    }

    /// Writes the number of entries, and a table of them in the order of their places.
    pub fn write(&self, out: &mut Sink) -> io::Result<()> {
        let entries = self.sorted();
        out.u64(entries.len() as u64)?;
        out.table_by((ENTRY_BYTES * entries.len()) as u64, |out| {
            entries.iter().try_for_each(|&(place, count)| {
                out.write_all(&(u128::from(place) | u128::from(count) << 64).to_le_bytes())
            })
        })
    }

    /// Reads what [`write`](Self::write) wrote.
    pub fn read(payload: &mut Payload) -> Result<Self> {
        let bits = payload.u64()?.saturating_mul(8 * ENTRY_BYTES as u64);
        let saved = (bits > 0).then(|| payload.bare_table(bits)).transpose()?;
        Ok(Self { saved, ..Self::default() })
    }
}

impl PartialEq for SideTable {
    fn eq(&self, other: &Self) -> bool {
        self.sorted() == other.sorted()
    }
}
