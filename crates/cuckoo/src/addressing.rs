//! From a hash to a fingerprint and its two buckets.

use bloomlab_core::hashing::{mix, reduce};

/// The number of buckets, and of distinct fingerprints. Fingerprint 0 marks an empty slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Addressing {
    pub buckets: u64,
    pub fingerprints: u64,
}

impl Addressing {
    /// The first bucket and the fingerprint: two digits of the hash in mixed radix, so independent.
    #[inline(always)]
    pub fn locate(self, hash: u64) -> (u64, u64) {
        (reduce(hash, self.buckets), 1 + reduce(hash.wrapping_mul(self.buckets), self.fingerprints))
    }

    /// The other bucket for a fingerprint. Subtraction is its own inverse at any table size, where
    /// the paper's XOR needs a power of two.
    #[inline(always)]
    pub fn other_bucket(self, bucket: u64, fingerprint: u64) -> u64 {
        // In an even table an odd sum keeps a key's two buckets distinct.
        let sum = reduce(mix(fingerprint), self.buckets) | (!self.buckets & 1);
        let difference = sum.wrapping_sub(bucket);
        difference.min(difference.wrapping_add(self.buckets))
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
