//! Hashing many keys at once.

use super::{HashKind, KeyHasher};
use crate::batch::{self, STEP};
use crate::cpu::{Kernel, prefetch};
use crate::memory::zeroed_vec;
use crate::{Key, Result, threads};

/// XXH3 takes another path at each of these lengths.
const PATH_STARTS: [usize; 7] = [4, 9, 17, 33, 65, 97, 129];
const PATHS: usize = PATH_STARTS.len() + 1;

/// Eight times the path of each length, up to the last path's first.
static PATH_SHIFTS: [u8; 130] = {
    let (mut table, mut length, mut path) = ([0; 130], 0, 0);
    while length < table.len() {
        path += (length == PATH_STARTS[path]) as usize;
        table[length] = 8 * path as u8;
        length += 1;
    }
    table
};

impl KeyHasher {
    /// Hashes a batch, with vector instructions if the keys are integers.
    ///
    /// # Panics
    /// If the slices differ in length.
    #[inline]
    pub fn hash_batch<Q: Key>(&self, keys: &[Q], hashes: &mut [u64]) {
        assert_eq!(keys.len(), hashes.len(), "one hash for each key");
        self.hash_first(keys, hashes);
    }

    /// Hashes as many keys as there are hashes. Those after them are likely to be next.
    #[inline]
    fn hash_first<Q: Key>(self, keys: &[Q], hashes: &mut [u64]) {
        if keys.first().is_some_and(|key| key.hashed_bytes().is_some()) {
            return self.hash_strings(keys, |key| key.hashed_bytes().unwrap_or_default(), hashes);
        }
        let keys = batch::take(keys, 0, hashes.len());
        Kernel::active().run(
            #[inline(always)]
            move || {
                hashes.iter_mut().zip(keys).for_each(|(hash, key)| *hash = key.hash_with(&self))
            },
        );
    }

    /// Hashes the strings of the first items, as many as there are hashes, and prefetches those after.
    ///
    /// Strings of mixed lengths are hashed in groups of like ones, so that no branch is mispredicted.
    #[inline]
    pub fn hash_strings<'a, T>(
        self,
        items: &'a [T],
        string: impl Fn(&'a T) -> &'a [u8] + Copy,
        hashes: &mut [u64],
    ) {
        if self.kind() != HashKind::Xxh3 {
            return hashes
                .iter_mut()
                .zip(items)
                .for_each(|(hash, it)| *hash = self.hash_bytes(string(it)));
        }
        let path_shift =
            move |item| PATH_SHIFTS[string(item).len().min(PATH_SHIFTS.len() - 1)] % 64;
        Kernel::active().run(
            #[inline(always)]
            move || {
                for (hashes, start) in hashes.chunks_mut(STEP).zip((0..).step_by(STEP)) {
                    let (own, later) =
                        (batch::take(items, start, hashes.len()), &items[start + hashes.len()..]);
                    if own
                        .iter()
                        .take(8)
                        .fold(true, |alike, it| alike & (path_shift(it) == path_shift(&own[0])))
                    {
                        let coming = later.get(..own.len()).unwrap_or(own);
                        for ((hash, item), coming) in hashes.iter_mut().zip(own).zip(coming) {
                            prefetch(string(coming).as_ptr());
                            *hash = self.xxh3_of(string(item));
                        }
                        continue;
                    }
                    // Each byte of `sizes` counts one group.
                    let (mut groups, mut sizes) = ([[0u8; STEP]; PATHS], 0u64);
                    for (place, item) in own.iter().enumerate() {
                        let shift = path_shift(item);
                        prefetch(string(item).as_ptr());
                        groups[usize::from(shift / 8)][(sizes >> shift) as usize % STEP] =
                            place as u8;
                        sizes += 1 << shift;
                    }
                    for (group, size) in groups.iter().zip(sizes.to_le_bytes()) {
                        for place in group[..size.into()].iter().map(|&place| usize::from(place)) {
                            hashes[place] = self.xxh3_of(string(&own[place]));
                        }
                    }
                }
            },
        );
    }

    /// The keys as a [`Feed`](crate::batch::Feed).
    #[inline]
    pub fn feed<Q: Key>(self, keys: &[Q]) -> impl Fn(usize, &mut [u64]) {
        move |start, hashes| self.hash_first(&keys[start..], hashes)
    }

    /// Every key's hash, or an error if there is too little memory for as many as are announced.
    pub(crate) fn hash_all(self, keys: impl IntoIterator<Item: Key>) -> Result<Vec<u64>> {
        let mut keys = keys.into_iter();
        let mut hashes = zeroed_vec(keys.size_hint().0 as u64)?;
        hashes.clear();
        let mut step = Vec::from_iter(keys.by_ref().take(1));
        if step.first().is_some_and(|key| key.hashed_bytes().is_none()) {
            hashes.push(self.hash(&step[0]));
            Kernel::active().run(
                #[inline(always)]
                || hashes.extend(keys.map(move |key| self.hash(key))),
            );
            return Ok(hashes);
        }
        let mut keys = keys.fuse();
        while !step.is_empty() {
            step.extend(keys.by_ref().take(batch::CHUNK));
            let (start, now) = (hashes.len(), step.len().min(batch::CHUNK));
            hashes.resize(start + now, 0);
            self.hash_first(&step, &mut hashes[start..]);
            step.drain(..now);
        }
        Ok(hashes)
    }

    /// [`hash_all`](Self::hash_all) on up to so many threads.
    pub(crate) fn hash_slice<Q: Key + Sync>(self, keys: &[Q], threads: usize) -> Result<Vec<u64>> {
        let (mut hashes, threads) =
            (zeroed_vec(keys.len() as u64)?, threads::worth(threads, keys.len()));
        let share = keys.len().div_ceil(threads).max(1);
        let shares = keys.chunks(share).zip(hashes.chunks_mut(share));
        threads::map(threads, shares, |(): &mut (), (keys, hashes)| self.hash_batch(keys, hashes));
        Ok(hashes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hashing::random_words;

    fn hashed_alike<Q: Key + Sync>(keys: &[Q]) {
        for hasher in HashKind::ALL.map(|kind| KeyHasher::new(kind, 9)) {
            let expected = Vec::from_iter(keys.iter().map(|key| hasher.hash(key)));
            assert!(hasher.hash_slice(keys, 2).unwrap() == expected);
            assert!(hasher.hash_all(keys).unwrap() == expected);
        }
    }

    #[test]
    fn a_batch_equals_one_at_a_time() {
        hashed_alike(&Vec::from_iter(-500..500i64));
        let bytes = Vec::from_iter(random_words(1).take(300).map(|word| word as u8));
        for (count, lengths) in [(0, 1), (1, 9), (STEP + 1, 3), (2_049, 20), (3_000, 300)] {
            let strings = random_words(2).take(count).map(|word| &bytes[..word as usize % lengths]);
            hashed_alike(&Vec::from_iter(strings));
        }
    }
}
