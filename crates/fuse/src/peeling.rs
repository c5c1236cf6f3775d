//! Solving for the table.
//!
//! A slot that only one key uses can be set last, to whatever that key needs. Taking such keys away
//! frees others, until none is left; the slots are then filled in the reverse order.
//!
//! Keys are entered in the order of their slots, and peeled as soon as no later key can reach them,
//! so the work stays within a few segments at any size.

use bloomlab_core::Result;
use bloomlab_core::hashing::reduce;
use bloomlab_core::memory::{PackedArray, fetch_item, zeroed_vec};

use crate::FuseDesign;

/// More groups than this would outrun the CPU's write buffers and TLB.
const MOST_GROUPS: u64 = 1 << 12;
const LOOKAHEAD: usize = 16;

/// The table for these hashes under one salt, or `None` if they do not peel. Repeats never do.
#[inline(always)]
pub fn solve<const ARITY: usize>(
    design: FuseDesign,
    hashes: &[u64],
    salt: u64,
) -> Result<Option<PackedArray>> {
    let groups = (design.starts() / design.length).min(MOST_GROUPS);
    let (keys, ends) = by_group(hashes, salt, groups)?;
    let mut graph = Graph::<ARITY> {
        design,
        sums: zeroed_vec(design.slots())?,
        tallies: zeroed_vec(design.slots())?,
        own_slots: zeroed_vec(hashes.len() as u64)?,
        keys,
        peeled: 0,
    };
    let (mut entered, mut closed, mut queues) = (0, 0, [Vec::new(), Vec::new()]);
    for (group, end) in (1..).zip(ends) {
        if !graph.enter(entered..end) {
            return Ok(None);
        }
        let open = if group == groups { design.slots() } else { design.starts() * group / groups };
        graph.peel(closed..open as usize, &mut queues);
        (entered, closed) = (end, open as usize);
    }
    if graph.peeled < hashes.len() { Ok(None) } else { graph.into_table().map(Some) }
}

struct Graph<const ARITY: usize> {
    design: FuseDesign,
    /// For each slot, the XOR of its keys and their number.
    sums: Vec<u64>,
    tallies: Vec<u8>,
    /// The salted hashes. Those that are peeled overwrite, in order, those that have been entered.
    keys: Vec<u64>,
    /// Which of its slots each peeled key had to itself.
    own_slots: Vec<u8>,
    peeled: usize,
}

impl<const ARITY: usize> Graph<ARITY> {
    /// Adds these keys to their slots. Returns `false` if a slot reaches 128, which no set
    /// that peels does, and which shows before its tally wraps.
    #[inline(always)]
    fn enter(&mut self, keys: std::ops::Range<usize>) -> bool {
        let (design, mut all_tallies) = (self.design, 0);
        let (sums, tallies) = (&mut self.sums[..], &mut self.tallies[..]);
        let (starts, tallies) = (design.starts(), &mut tallies[..sums.len()]);
        let keys = &self.keys[keys];
        for (index, &hash) in keys.iter().enumerate() {
            if let Some(&coming) = keys.get(index + LOOKAHEAD).filter(|_| outgrows_cache(design)) {
                fetch_slots::<ARITY>(design, coming, sums, tallies);
            }
            for slot in design.slots_of::<ARITY>(starts, hash).map(|slot| slot as usize) {
                sums[slot] ^= hash;
                tallies[slot] = tallies[slot].wrapping_add(1);
                all_tallies |= tallies[slot];
            }
        }
        all_tallies < 128
    }

    /// Peels all that these newly closed slots set free. It goes a generation at a time, which gives
    /// the CPU many independent slots.
    #[inline(always)]
    fn peel(&mut self, closed: std::ops::Range<usize>, [present, next]: &mut [Vec<usize>; 2]) {
        let (design, starts, mut peeled) = (self.design, self.design.starts(), self.peeled);
        let (sums, tallies) = (&mut self.sums[..], &mut self.tallies[..]);
        let (tallies, segment_bits) = (&mut tallies[..sums.len()], design.length.trailing_zeros());
        let (keys, own_slots) = (&mut self.keys[..], &mut self.own_slots[..]);
        let (mut queued, queue) = (0, with_room(next, closed.len()));
        for (slot, &tally) in closed.clone().zip(&tallies[closed.clone()]) {
            queue[queued] = slot;
            queued += usize::from(tally == 1);
        }
        while queued > 0 {
            std::mem::swap(present, next);
            let (serving, queue) = (&present[..queued], with_room(next, ARITY * queued));
            queued = 0;
            for (index, &slot) in serving.iter().enumerate() {
                if let Some(&coming) =
                    serving.get(index + LOOKAHEAD).filter(|_| outgrows_cache(design))
                {
                    fetch_slots::<ARITY>(design, sums[coming], sums, tallies);
                    fetch_item(sums, *serving.get(index + 2 * LOOKAHEAD).unwrap_or(&coming));
                }
                if tallies[slot] != 1 {
                    continue;
                }
                let hash = sums[slot];
                let slots = design.slots_of::<ARITY>(starts, hash).map(|slot| slot as usize);
                for other in slots {
                    let left = tallies[other] - 1;
                    (sums[other], tallies[other]) = (sums[other] ^ hash, left);
                    queue[queued] = other;
                    queued += usize::from((left == 1) & (other < closed.end));
                }
                keys[peeled] = hash;
                own_slots[peeled] = ((slot >> segment_bits) - (slots[0] >> segment_bits)) as u8;
                peeled += 1;
            }
        }
        self.peeled = peeled;
    }

    /// Peeling has left the tallies and the sums all zero, so the table is worked out in whichever
    /// is the narrowest that will do, and packed afterwards.
    #[inline(always)]
    fn into_table(mut self) -> Result<PackedArray> {
        let (design, order) = (self.design, self.keys.iter().zip(&self.own_slots).rev());
        if design.fingerprint_bits <= u8::BITS {
            assign::<ARITY, _>(design, order, &mut self.tallies, |value| value as u8)
        } else {
            assign::<ARITY, _>(design, order, &mut self.sums, |value| value)
        }
    }
}

#[inline(always)]
fn assign<'a, const ARITY: usize, T: Copy + Into<u64>>(
    design: FuseDesign,
    order: impl Iterator<Item = (&'a u64, &'a u8)>,
    values: &mut [T],
    narrow: impl Fn(u64) -> T,
) -> Result<PackedArray> {
    let starts = design.starts();
    for (&hash, &own) in order {
        let slots = design.slots_of::<ARITY>(starts, hash).map(|slot| slot as usize);
        let others = slots.iter().fold(0, |sum, &slot| sum ^ values[slot].into());
        values[slots[usize::from(own)]] = narrow(design.fingerprint_of(hash) ^ others);
    }
    PackedArray::from_values(values, design.fingerprint_bits)
}

/// Whether the few segments being worked on are too large for a core's own cache.
#[inline(always)]
fn outgrows_cache(design: FuseDesign) -> bool {
    design.length >= 1 << 15
}

#[inline(always)]
fn fetch_slots<const ARITY: usize>(design: FuseDesign, hash: u64, sums: &[u64], tallies: &[u8]) {
    for slot in design.slots_of::<ARITY>(design.starts(), hash) {
        fetch_item(sums, slot as usize);
        fetch_item(tallies, slot as usize);
    }
}

/// Every candidate is written after the last item queued, to spare a branch, so one more must fit.
#[inline(always)]
fn with_room(queue: &mut Vec<usize>, items: usize) -> &mut [usize] {
    queue.resize(queue.len().max(items + 1), 0);
    queue
}

/// The salted hashes, dealt into groups by their first slots, and where each group ends.
#[inline(always)]
fn by_group(hashes: &[u64], salt: u64, groups: u64) -> Result<(Vec<u64>, Vec<usize>)> {
    let salted = || hashes.iter().map(|hash| hash.wrapping_mul(salt));
    let mut ends = vec![0; groups as usize];
    salted().for_each(|hash| ends[reduce(hash, groups) as usize] += 1);
    ends.iter_mut().fold(0, |before, end| before + std::mem::replace(end, before));
    let mut dealt = zeroed_vec(hashes.len() as u64)?;
    for hash in salted() {
        let end = &mut ends[reduce(hash, groups) as usize];
        dealt[*end] = hash;
        *end += 1;
    }
    Ok((dealt, ends))
}
