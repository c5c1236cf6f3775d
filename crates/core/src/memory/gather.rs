//! Reading many scattered places at once.
//!
//! A batch can then be three plain loops: work out every place, gather, and compare. The compiler
//! vectorises the first and the last.
#![allow(unsafe_code)]

use super::Buffer;
use crate::batch::LOOKAHEAD;
use crate::cpu;

impl Buffer {
    /// Reads the `width` bits, at most 57, from each bit on. What lies above them is unspecified, and
    /// so is what a bit past the end reads.
    #[inline(always)]
    pub fn gather(&self, bits: &[u64], width: u32, windows: &mut [u64]) {
        let (windows, end) = (&mut windows[..bits.len()], self.last_word());
        // A word from the first byte could run into the next cache line, which is not prefetched.
        let byte_of =
            |bit: u64| (bit / 8).min((bit + u64::from(width) - 1) / 512 * 64 + 56).min(end);
        windows.iter_mut().zip(bits).for_each(|(byte, &bit)| *byte = byte_of(bit));
        // SAFETY: each offset is one at which a word may be read.
        unsafe { load::<u64>(self.as_word_ptr(), self.prefetcher().pays(), windows) };
        for (word, &bit) in windows.iter_mut().zip(bits) {
            *word = u64::from_le(*word) >> ((bit - 8 * byte_of(bit)) % 64);
        }
    }

    /// Replaces each offset by the byte there. What one past the end reads is unspecified.
    #[inline(always)]
    pub fn gather_bytes(&self, places: &mut [u64]) {
        let last_byte = self.last_word() + 7;
        places.iter_mut().for_each(|place| *place = (*place).min(last_byte));
        // SAFETY: each offset is in the allocation.
        unsafe { load::<u8>(self.as_word_ptr(), self.prefetcher().pays(), places) };
    }
}

/// Replaces each offset by the number there. It is kept out of line, where the compiler cannot turn it
/// into gather instructions: those measured slower than these three-instruction steps.
///
/// # Safety
/// A `T` must be readable at each offset from `base`.
#[inline(never)]
unsafe fn load<T: bytemuck::Pod + Into<u64>>(base: *const u8, prefetch: bool, places: &mut [u64]) {
    const AHEAD: usize = 2 * LOOKAHEAD;
    // SAFETY: the caller vouches for each offset.
    let load =
        |offset: u64| unsafe { base.add(offset as usize).cast::<T>().read_unaligned().into() };
    let mut done = 0;
    if prefetch {
        places
            .iter()
            .take(AHEAD)
            .for_each(|&offset| cpu::prefetch(base.wrapping_add(offset as usize)));
        done = places.len().saturating_sub(AHEAD);
        for coming in AHEAD..places.len() {
            cpu::prefetch(base.wrapping_add(places[coming] as usize));
            places[coming - AHEAD] = load(places[coming - AHEAD]);
        }
    }
    places[done..].iter_mut().for_each(|place| *place = load(*place));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hashing::random_words;

    #[test]
    fn it_reads_what_single_reads_do() {
        for (bits, count, width) in
            [(64, 9, 1), (4_096, 999, 57), (8_000_000, 9, 8), (8_000_000, 999, 13)]
        {
            let mut table = Buffer::zeroed(bits).unwrap();
            table
                .words_mut()
                .iter_mut()
                .zip(random_words(1))
                .for_each(|(word, random)| *word = random);
            let places: Vec<u64> =
                random_words(2).take(count).map(|word| word % bits).chain([0, bits - 1]).collect();
            let mut found = vec![0; places.len()];
            table.gather(&places, width, &mut found);
            let fields = found.into_iter().map(|window| window & ((1 << width) - 1));
            assert!(places.iter().map(|&bit| table.field(bit, width)).eq(fields));
        }
    }
}
