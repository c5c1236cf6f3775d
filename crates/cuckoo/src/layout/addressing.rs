//! From a hash to a fingerprint and its two buckets.

use bloomlab_core::bloom::theory::at_least_once;
use bloomlab_core::hashing::{NarrowRange, Range, mix};

use super::{Place, Route, Shape};
use crate::theory;

/// The number of buckets, and of distinct fingerprints. Fingerprint 0 marks an empty slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Addressing<R = u64> {
    pub buckets: R,
    pub fingerprints: R,
}

impl From<Shape> for Addressing {
    fn from(shape: Shape) -> Self {
        Self { buckets: shape.cells, fingerprints: shape.fingerprints() }
    }
}

impl Addressing {
    /// The same addressing for a loop of vectors, if the table is small enough.
    #[inline(always)]
    pub fn narrow(self) -> Option<Addressing<NarrowRange>> {
        Some(Addressing {
            buckets: NarrowRange::new(self.buckets)?,
            fingerprints: NarrowRange::new(self.fingerprints)?,
        })
    }

    /// A stranger passes if some key has its fingerprint and its pair of buckets, wherever that key
    /// ended up. In an odd table one bucket for each fingerprint is paired with itself.
    pub fn fpr(self, keys: u64) -> f64 {
        let matching = |buckets| at_least_once(self.share_of_hashes(buckets), keys as f64);
        let self_paired = (self.buckets % 2) as f64 / self.buckets as f64;
        self_paired * matching([0, 0]) + (1.0 - self_paired) * matching([0, 1])
    }

    pub fn share_of_hashes(self, buckets: [u64; 2]) -> f64 {
        f64::from(1 + u8::from(buckets[0] != buckets[1]))
            / (self.buckets as f64 * self.fingerprints as f64)
    }

    pub fn safely_holds(self, bucket_slots: u32, keys: u64) -> bool {
        let half = self.buckets as f64 / 2.0;
        let pairs = half * at_least_once(1.0 / half, self.fingerprints as f64) * half;
        let (load, threshold) = theory::loads(bucket_slots);
        theory::safely_holds(
            keys,
            self.buckets * u64::from(bucket_slots),
            (load, threshold),
            (pairs, 2 * bucket_slots),
        )
    }
}

impl<R: Range> Addressing<R> {
    /// The first bucket and the fingerprint: two digits of the hash in mixed radix, so independent.
    #[inline(always)]
    pub fn locate(self, hash: u64) -> (u64, u64) {
        (
            self.buckets.reduce(hash),
            1 + self.fingerprints.reduce(hash.wrapping_mul(self.buckets.size())),
        )
    }

    #[inline(always)]
    pub fn places(self, hash: u64) -> [Place; 2] {
        let (bucket, fingerprint) = self.locate(hash);
        [(bucket, fingerprint), (self.other_bucket(bucket, fingerprint), fingerprint)]
    }

    /// The other bucket for a fingerprint. Subtraction is its own inverse at any table size, where
    /// the paper's XOR needs a power of two.
    #[inline(always)]
    pub fn other_bucket(self, bucket: u64, fingerprint: u64) -> u64 {
        // In an even table an odd sum keeps a key's two buckets distinct.
        let sum = self.buckets.reduce(mix(fingerprint)) | (!self.buckets.size() & 1);
        let difference = sum.wrapping_sub(bucket);
        difference.min(difference.wrapping_add(self.buckets.size()))
    }
}

impl<R: Range> Route for Addressing<R> {
    #[inline(always)]
    fn homes(self, hash: u64) -> ([u64; 2], u64) {
        let [(first, fingerprint), (second, _)] = self.places(hash);
        ([first, second], fingerprint)
    }

    #[inline(always)]
    fn across(self, (bucket, fingerprint): Place) -> u64 {
        self.other_bucket(bucket, fingerprint)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_other_bucket_maps_back_at_every_table_size() {
        for buckets in (1..200).chain([1 << 34, (1 << 34) + 1]) {
            let addressing = Addressing { buckets, fingerprints: 63 };
            for bucket in (0..buckets.min(200)).chain([buckets - 1]) {
                for fingerprint in 1..=63 {
                    let other = addressing.other_bucket(bucket, fingerprint);
                    assert!(other < buckets && (other != bucket || buckets % 2 == 1));
                    assert_eq!(addressing.other_bucket(other, fingerprint), bucket);
                }
            }
        }
    }
}
