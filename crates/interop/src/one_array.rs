//! What the formats that are one array of bits share: batches, and a merge that keeps a rate.

use bloomlab_core::bloom::theory::{key_spread, keys_behind};
use bloomlab_core::memory::BitArray;
use bloomlab_core::{ALLOWED_DEVIATIONS, Error, Result, text};

use crate::Digest;

/// Keys whose bits are fetched together before any is waited on.
const STEP: usize = 32;

pub trait OneArray {
    fn array(&self) -> &BitArray;

    fn array_mut(&mut self) -> &mut BitArray;

    fn bits_of(&self, digest: Digest) -> impl Iterator<Item = u64>;

    /// Checks that the other sets the same bits for a key.
    fn ensure_like(&self, other: &Self) -> Result<()>;

    /// The logarithm of the chance that one key leaves a given bit clear.
    fn ln_clear_chance(&self) -> f64;

    /// How many blocks there are, if each key keeps to one.
    fn blocks(&self) -> u64 {
        1
    }

    /// The mean rate with this many keys, the flaws of its hashing included.
    fn rate_with(&self, keys: u64) -> f64;

    fn keys_behind(&self, ones: u64) -> f64 {
        keys_behind(ones as f64 / self.array().buffer().bits() as f64, self.ln_clear_chance())
    }

    /// Fails if so many set bits clearly mean a rate above `fpr`.
    fn ensure_rate_at(&self, ones: u64, fpr: f64) -> Result<()> {
        let (bits, keys) = (self.array().buffer().bits(), self.keys_behind(ones));
        let spread = key_spread(bits, self.blocks(), self.ln_clear_chance(), keys as u64);
        if self.rate_with((keys - ALLOWED_DEVIATIONS * spread) as u64) <= fpr {
            return Ok(());
        }
        Err(missed(self.rate_with(keys as u64), fpr))
    }

    fn merge_within(&mut self, other: &Self, fpr: f64) -> Result<()> {
        self.ensure_like(other)?;
        self.ensure_rate_at(self.array().count_ones_in_either(other.array()), fpr)?;
        self.array_mut().combine(other.array(), |ours, theirs| ours | theirs);
        Ok(())
    }

    /// Fills `bits` with those of a step of keys, so many for each, and fetches them.
    #[inline(always)]
    fn fetch_step(&self, digests: &[Digest], probes: usize, bits: &mut [u64]) {
        let table = self.array().buffer().prefetcher();
        for (&digest, own) in digests.iter().zip(bits.chunks_exact_mut(probes)) {
            for (bit, place) in self.bits_of(digest).zip(own) {
                table.fetch_bit(bit);
                *place = bit;
            }
        }
    }

    fn test_all(&self, digests: &[Digest]) -> Vec<bool> {
        let probes = self.bits_of([0; 2]).count();
        let (mut answers, mut bits) = (Vec::with_capacity(digests.len()), vec![0; STEP * probes]);
        for step in digests.chunks(STEP) {
            self.fetch_step(step, probes, &mut bits);
            let all_set =
                |bits: &[u64]| bits.iter().fold(true, |all, &bit| all & self.array().get(bit));
            answers.extend(bits.chunks_exact(probes).take(step.len()).map(all_set));
        }
        answers
    }

    fn set_all(&mut self, digests: &[Digest]) {
        let probes = self.bits_of([0; 2]).count();
        let mut bits = vec![0; STEP * probes];
        for step in digests.chunks(STEP) {
            self.fetch_step(step, probes, &mut bits);
            self.array_mut().set_all(bits[..step.len() * probes].iter().copied());
        }
    }
}

pub fn missed(rate: f64, fpr: f64) -> Error {
    let (rate, fpr) = (text::rate(rate), text::round_rate(fpr));
    Error::Unreachable(format!("the result would have a rate of {rate}, not {fpr}"))
}

/// The methods of [`Foreign`](crate::Foreign) that follow from [`OneArray`].
macro_rules! by_one_array {
    () => {
        fn holds(&self, digest: Digest) -> bool {
            self.bits_of(digest).all(|bit| self.array().get(bit))
        }

        fn holds_all(&self, digests: &[Digest]) -> Vec<bool> {
            self.test_all(digests)
        }

        fn store(&mut self, digest: Digest) -> Result<()> {
            Ok(self.store_all(&[digest])?)
        }

        fn store_all(&mut self, digests: &[Digest]) -> Result<(), bloomlab_core::Refused> {
            self.set_all(digests);
            Ok(())
        }

        fn merge(&mut self, other: &dyn Foreign, fpr: f64) -> Result<()> {
            let unlike =
                || bloomlab_core::Error::Mismatch("the filters are in different formats".into());
            self.merge_within((other as &dyn std::any::Any).downcast_ref().ok_or_else(unlike)?, fpr)
        }

        fn ensure_rate(&self, fpr: f64) -> Result<()> {
            self.ensure_rate_at(self.array().count_ones(), fpr)
        }

        fn bits(&self) -> u64 {
            self.array().buffer().bits()
        }

        fn estimated_keys(&self) -> f64 {
            self.keys_behind(self.array().count_ones())
        }
    };
}

pub(crate) use by_one_array;
