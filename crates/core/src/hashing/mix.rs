//! Turning one hash into many independent positions.
//!
//! Probe `i` of hash `h` in a table of `m` slots is the top of `h * M[i]`, scaled to `m`, where the
//! `M[i]` are fixed, unrelated odd numbers. Double hashing (`a + i * b`) would be as cheap, but has
//! only `m²` probe sequences, which ruins small and strict filters. Unrelated multipliers also mean
//! that no probe waits for another, and that no hash's sequence is a shift of another's.

/// The most probes that a design may ask for. More would aim below the floor of a 64-bit hash.
pub const MAX_PROBES: u32 = 64;

const GOLDEN_GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;

/// A bijection in which every input bit affects every output bit: Pelle Evensen's Moremur.
#[inline(always)]
pub const fn mix(mut word: u64) -> u64 {
    word = (word ^ (word >> 27)).wrapping_mul(0x3c79_ac49_2ba7_b653);
    word = (word ^ (word >> 33)).wrapping_mul(0x1c69_b3f7_4ac4_ae35);
    word ^ (word >> 27)
}

/// Scales a uniform word to `0..range`, in 64-bit arithmetic throughout.
#[inline(always)]
pub const fn reduce(word: u64, range: u64) -> u64 {
    ((word as u128 * range as u128) >> 64) as u64
}

/// A range to [`reduce`] words to.
pub trait Range: Copy {
    /// The number of values in it.
    fn size(self) -> u64;
    /// [`reduce`].
    fn reduce(self, word: u64) -> u64;
}

impl Range for u64 {
    #[inline(always)]
    fn size(self) -> u64 {
        self
    }

    #[inline(always)]
    fn reduce(self, word: u64) -> u64 {
        reduce(word, self)
    }
}

/// A range under 2^32. It gives the same results from 32-bit products, so a loop over it vectorises.
#[derive(Clone, Copy, Debug)]
pub struct NarrowRange(u32, u32);

impl NarrowRange {
    /// The range, if it is narrow. Make it outside the loop.
    #[inline(always)]
    pub fn new(size: u64) -> Option<Self> {
        // Seeing one number in both products, the compiler would fold them back into a scalar multiply.
        u32::try_from(size).ok().map(|size| Self(size, std::hint::black_box(size)))
    }
}

impl Range for NarrowRange {
    #[inline(always)]
    fn size(self) -> u64 {
        self.0.into()
    }

    #[inline(always)]
    fn reduce(self, word: u64) -> u64 {
        let carry = ((word & 0xffff_ffff) * u64::from(self.1)) >> 32;
        ((word >> 32) * u64::from(self.0) + carry) >> 32
    }
}

const fn odd_constant(index: u64) -> u64 {
    mix(GOLDEN_GAMMA.wrapping_mul(index + 1)) | 1
}

static MULTIPLIERS: [u64; MAX_PROBES as usize] = {
    let mut table = [0; MAX_PROBES as usize];
    let mut index = 0;
    while index < table.len() {
        table[index] = odd_constant(index as u64);
        index += 1;
    }
    table
};

/// The multipliers of the first `probes` probes, at most [`MAX_PROBES`].
#[inline(always)]
pub const fn multipliers(probes: u32) -> &'static [u64] {
    MULTIPLIERS.split_at(probes as usize).0
}

/// A multiplier for the hashes of one stage, band or table, which makes it independent of the rest.
#[inline(always)]
pub const fn salt(index: usize) -> u64 {
    odd_constant(MAX_PROBES as u64 + index as u64)
}

/// An endless stream of uniform words that never repeats, the same for a seed in every release.
pub fn random_words(seed: u64) -> impl Iterator<Item = u64> + Clone {
    let start = mix(seed.wrapping_add(GOLDEN_GAMMA));
    (0u64..).map(move |index| mix(start.wrapping_add(GOLDEN_GAMMA.wrapping_mul(index))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn probes_cover_a_table_past_32_bits_evenly() {
        let (slots, samples) = (1 << 34, 100_000);
        for &multiplier in multipliers(MAX_PROBES) {
            let (mut quarters, mut odd) = ([0; 4], 0);
            for hash in random_words(1).take(samples) {
                let slot = reduce(hash.wrapping_mul(multiplier), slots);
                quarters[(slot >> 32) as usize] += 1;
                odd += slot % 2;
            }
            assert!(quarters.iter().all(|count| (24_300..25_700).contains(count)), "{quarters:?}");
            assert!((49_200..50_800).contains(&odd), "{odd}");
        }
    }
}
