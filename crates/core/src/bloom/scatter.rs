//! `k` probes anywhere in one table: the geometry of the standard filter and of those with counters.

use super::rounds::Rounds;
use super::theory::{self, keys_behind};
use crate::batch::{self, LOOKAHEAD};
use crate::cpu::Kernel;
use crate::design::{search, with_hash_floor};
use crate::hashing::{MAX_PROBES, multipliers, reduce};
use crate::memory::{Buffer, MAX_BITS, Prefetcher};
use crate::{Error, Prediction, Request, Result, Spec};

/// A number of slots, and the number of probes that each key makes among them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scatter {
    slots: u64,
    probes: u32,
}

impl Scatter {
    /// Checks that there are 1 to 2^60 slots and 1 to 64 probes.
    #[inline]
    pub fn new(slots: u64, probes: u64) -> Result<Self> {
        if (1..=MAX_BITS).contains(&slots) && (1..=MAX_PROBES.into()).contains(&probes) {
            return Ok(Self { slots, probes: probes as u32 });
        }
        Err(Error::Invalid(format!(
            "a filter needs 1 to 2^60 slots and 1 to {MAX_PROBES} probes, not {slots} and {probes}"
        )))
    }

    /// Sizes a table whose slots cost `slot_bits` each. `spec` may fix `k`, and the number of slots
    /// under the name `slots_name`.
    pub fn fit(spec: &Spec, slots_name: &str, slot_bits: u64, request: Request) -> Result<Self> {
        let most = MAX_BITS / slot_bits;
        let given = (spec.count(slots_name, 1..=most)?, spec.count("k", 1..=MAX_PROBES)?);
        let fpr_of = |slots, probes| Self { slots, probes }.predict(request.keys()).fpr;
        let (slots, probes) =
            search::bits_and_probes(request.in_slots_of(slot_bits), 64, given, fpr_of)?;
        if slots > most { Err(request.too_large()) } else { Ok(Self { slots, probes }) }
    }

    /// The text form that [`fit`](Self::fit) reads.
    pub fn spec(self, variant: &str, slots_name: &str) -> Spec {
        Spec::new(variant).with(slots_name, self.slots).with("k", self.probes)
    }

    /// The number of slots, `m`.
    pub fn slots(self) -> u64 {
        self.slots
    }

    /// The number of probes, `k`.
    pub fn probes(self) -> u32 {
        self.probes
    }

    /// The slots of a hash. Two may coincide.
    #[inline(always)]
    pub fn slots_of(self, hash: u64) -> impl Iterator<Item = u64> + Clone {
        let slot = move |&multiplier| reduce(hash.wrapping_mul(multiplier), self.slots);
        multipliers(self.probes).iter().map(slot)
    }

    /// Visits every slot of one hash, and returns whether `visit` gave `true` for any.
    #[inline(always)]
    pub fn visit_all(self, hash: u64, mut visit: impl FnMut(u64) -> bool) -> bool {
        let (mut any, multipliers) = (false, multipliers(self.probes));
        let mut at =
            |multiplier: u64| any |= visit(reduce(hash.wrapping_mul(multiplier), self.slots));
        // Most designs have this many probes or more, and a loop would cost a third of each.
        let (first, rest) = multipliers.split_first_chunk::<6>().unzip();
        if let Some(&first) = first {
            first.into_iter().for_each(&mut at);
        }
        for &multiplier in rest.unwrap_or(multipliers) {
            at(multiplier);
        }
        any
    }

    /// Whether all the slots of one hash pass. `and` folds a slot into a value that starts at 1, and
    /// must give 0 from the first that fails. It folds at most three into one value, so a product of
    /// counters does not overflow.
    #[inline(always)]
    pub fn all(self, hash: u64, and: impl Fn(u64, u64) -> u64) -> bool {
        let at = |so_far, &it: &u64| and(so_far, reduce(hash.wrapping_mul(it), self.slots));
        let each_of = |multipliers: &[u64]| multipliers.iter().all(|it| at(1, it) != 0);
        // Three probes stop seven strangers in eight, so one branch for them is seldom mispredicted.
        match multipliers(self.probes).split_first_chunk::<3>() {
            Some((first, rest)) => first.iter().fold(1, at) != 0 && each_of(rest),
            None => each_of(multipliers(self.probes)),
        }
    }

    /// The exact rate.
    pub fn predict(self, keys: u64) -> Prediction {
        Prediction::exact(theory::exact_fpr(self.slots, keys, self.probes), keys)
    }

    /// See [`Model::key_spread`](crate::Model::key_spread).
    pub fn key_spread(self, keys: u64) -> f64 {
        theory::key_spread(self.slots, 1, self.ln_clear_chance(), keys)
    }

    pub(super) fn ln_clear_chance(self) -> f64 {
        f64::from(self.probes) * (-1.0 / self.slots as f64).ln_1p()
    }

    /// The number of distinct keys that is expected to occupy this share of the slots.
    pub fn estimated_keys(self, fill: f64) -> f64 {
        keys_behind(fill, self.ln_clear_chance())
    }

    /// The rate of a table with this share of its slots occupied.
    pub fn implied_fpr(self, fill: f64) -> f64 {
        with_hash_floor(fill.powi(self.probes as i32), self.estimated_keys(fill))
    }

    /// Prefetches a hash's slots, of `slot_bits` each, from `table`.
    #[inline(always)]
    pub fn fetch(self, hash: u64, table: Prefetcher, slot_bits: u64) {
        for slot in self.slots_of(hash) {
            table.fetch_bit(slot * slot_bits);
        }
    }

    /// How many keys ahead to [`fetch`](Self::fetch).
    #[inline(always)]
    pub fn lookahead(self, table: Prefetcher) -> usize {
        if table.pays() { (2 * LOOKAHEAD).div_ceil(self.probes as usize) } else { 0 }
    }

    /// Visits each hash with its index, having fetched its slots.
    #[inline(always)]
    pub fn each(
        self,
        hashes: &[u64],
        table: Prefetcher,
        slot_bits: u64,
        visit: impl FnMut(usize, u64),
    ) {
        let fetch = move |hash| self.fetch(hash, table, slot_bits);
        Kernel::active().run(
            #[inline(always)]
            move || batch::each(hashes, self.lookahead(table), fetch, visit),
        );
    }

    /// Visits every slot of every hash, in no set order, having fetched it.
    #[inline(always)]
    pub fn each_slot(
        self,
        hashes: &[u64],
        table: Prefetcher,
        slot_bits: u32,
        visit: impl FnMut(u64),
    ) {
        self.rounds(slot_bits).each_slot(hashes, table, visit);
    }

    /// Answers, for each hash, whether all its slots, of `slot_bits` each, are above zero.
    pub fn all_nonzero(self, table: &Buffer, slot_bits: u32, hashes: &[u64], answers: &mut [bool]) {
        self.rounds(slot_bits).all_nonzero(table, hashes, answers);
    }

    /// The least of each hash's slots, of `slot_bits` each.
    ///
    /// # Panics
    /// If the slices differ in length.
    pub fn minimums(self, table: &Buffer, slot_bits: u32, hashes: &[u64], least: &mut [u64]) {
        assert_eq!(hashes.len(), least.len(), "one count for each hash");
        self.rounds(slot_bits).minimums(table, hashes, least);
    }

    /// Its probes for a batch, among slots of this many bits.
    #[inline(always)]
    pub fn rounds(self, width: u32) -> Rounds {
        Rounds { range: self.slots, stride: 0, probes: self.probes, width }
    }
}
