//! A set of whole 64-bit hashes, which errs only where two keys share one.
//!
//! A hash lives in the bucket that its top bits name, or in the first after it with room. A bucket is a
//! cache line, and doubling the table reads and writes it in order.

use std::io;

use bloomlab_core::batch::{CHUNK, LOOKAHEAD};
use bloomlab_core::cpu::Kernel;
use bloomlab_core::design::hash_floor;
use bloomlab_core::memory::{Buffer, fetch_item};

use bloomlab_core::format::{Payload, Sink};
use bloomlab_core::hashing::reduce;
use bloomlab_core::{
    Design, Designed, Encode, Error, Filter, Insert, Model, Prediction, Refused, Request, Result,
    Spec,
};

const SLOTS: usize = 8;
const BUCKET_BITS: u64 = 64 * SLOTS as u64;
const FIRST_BUCKETS: u64 = 16;
/// On average, before the table doubles.
const MOST_IN_A_BUCKET: u64 = 7;

/// It has no parameters, since the table grows as it must.
#[derive(Clone, Copy, Debug)]
pub struct HashesDesign;

#[derive(Clone, Debug)]
pub struct Hashes {
    /// Zero marks an empty slot, so whether that hash is held is kept apart.
    table: Buffer,
    has_zero: bool,
    in_table: u64,
}

type Bucket = [u64; SLOTS];

/// Whether a bucket holds a word, and how many it holds.
#[inline(always)]
fn scan(bucket: &Bucket, word: u64) -> (bool, usize) {
    let tally: u64 =
        bucket.iter().map(|&held| u64::from(held == word) << 8 | u64::from(held != 0)).sum();
    (tally >> 8 != 0, tally as u8 as usize)
}

/// Stores a hash that is not zero, and returns whether it was new.
#[inline(always)]
fn store(buckets: &mut [Bucket], hash: u64) -> bool {
    let (word, mut place) = (hash.to_le(), reduce(hash, buckets.len() as u64) as usize);
    // Only a forged table is ever full.
    for _ in 0..buckets.len() {
        let (found, filled) = scan(&buckets[place], word);
        if found | (filled < SLOTS) {
            let slot = &mut buckets[place][filled % SLOTS];
            *slot = std::hint::select_unpredictable(found, *slot, word);
            return !found;
        }
        place = if place + 1 == buckets.len() { 0 } else { place + 1 };
    }
    true
}

impl Hashes {
    /// The size that its table grows to for so many hashes.
    pub fn bytes_for(hashes: u64) -> u64 {
        let buckets = (hashes.saturating_add(CHUNK as u64) / MOST_IN_A_BUCKET).max(FIRST_BUCKETS);
        buckets.next_power_of_two().saturating_mul(BUCKET_BITS / 8)
    }

    pub fn len(&self) -> u64 {
        self.in_table + u64::from(self.has_zero)
    }

    fn buckets(&self) -> &[Bucket] {
        bytemuck::cast_slice(&self.table)
    }

    pub fn reserve(&mut self, more: u64) -> Result<()> {
        if self.in_table + more > MOST_IN_A_BUCKET * self.buckets().len() as u64 {
            let mut doubled = Buffer::zeroed(HashesDesign.bits(self.in_table + more))?;
            let (old, new) = (self.buckets(), doubled.words_mut().as_chunks_mut().0);
            Kernel::active().run(
                #[inline(always)]
                || move_all(old, new),
            );
            self.table = doubled;
        }
        Ok(())
    }

    #[inline(always)]
    fn insert_chunk(&mut self, hashes: &[u64], new: &mut [bool]) {
        let buckets: &mut [Bucket] = self.table.words_mut().as_chunks_mut().0;
        // In a table that is nearly due to double, a bucket is often full.
        let reach = 1
            + usize::from(self.in_table > 4 * buckets.len() as u64)
            + usize::from(self.in_table > 6 * buckets.len() as u64);
        let fetch = |buckets: &[Bucket], hash| {
            let home = reduce(hash, buckets.len() as u64) as usize;
            (home..home + reach).for_each(|place| fetch_item(buckets, place));
        };
        hashes.iter().take(LOOKAHEAD).for_each(|&hash| fetch(buckets, hash));
        let mut added = 0;
        for (index, (&hash, new)) in hashes.iter().zip(new).enumerate() {
            hashes.get(index + LOOKAHEAD).inspect(|&&coming| fetch(buckets, coming));
            if hash == 0 {
                *new = !std::mem::replace(&mut self.has_zero, true);
                continue;
            }
            *new = store(buckets, hash);
            added += u64::from(*new);
        }
        self.in_table += added;
    }

    /// Passes the hashes, in no set order, to `take`, which may reorder them.
    pub fn spend<T>(mut self, take: impl FnOnce(&mut [u64]) -> T) -> T {
        let (words, mut count) = (self.table.words_mut(), 0);
        for place in 0..words.len() {
            words[count] = u64::from_le(words[place]);
            count += usize::from(words[count] != 0);
        }
        words[count] = 0;
        take(&mut words[..count + usize::from(self.has_zero)])
    }
}

/// The hashes are distinct, so each new bucket needs only its count.
#[inline(always)]
fn move_all(old: &[Bucket], new: &mut [Bucket]) {
    let mut counts = vec![0u8; new.len()];
    for &word in old.iter().flat_map(|bucket| bucket.iter().take_while(|&&word| word != 0)) {
        let mut place = reduce(u64::from_le(word), new.len() as u64) as usize;
        while usize::from(counts[place]) == SLOTS {
            place = (place + 1) % new.len();
        }
        new[place][usize::from(counts[place]) % SLOTS] = word;
        counts[place] += 1;
    }
}

impl Filter for Hashes {
    fn contains_hash(&self, hash: u64) -> bool {
        let (before, from) =
            self.buckets().split_at(reduce(hash, self.buckets().len() as u64) as usize);
        let mut scans = from.iter().chain(before).map(|bucket| scan(bucket, hash.to_le()));
        if hash == 0 {
            self.has_zero
        } else {
            scans.find(|&(found, filled)| found || filled < SLOTS).is_some_and(|it| it.0)
        }
    }

    fn bits(&self) -> u64 {
        self.table.bits()
    }

    fn implied_fpr(&self) -> f64 {
        hash_floor(self.len() as f64)
    }

    fn estimated_keys(&self) -> f64 {
        self.len() as f64
    }

    fn fill(&self) -> f64 {
        self.in_table as f64 / self.table.words().len() as f64
    }
}

impl Insert for Hashes {
    type Error = Error;

    fn insert_hash(&mut self, hash: u64) -> Result<()> {
        self.insert_hashes(&[hash]).map_err(|refused| refused.cause)
    }

    fn insert_hashes(&mut self, hashes: &[u64]) -> Result<(), Refused> {
        self.insert_new_hashes(hashes, &mut vec![false; hashes.len()])
    }

    fn insert_new_hashes(&mut self, hashes: &[u64], new: &mut [bool]) -> Result<(), Refused> {
        for (accepted, (hashes, new)) in
            (0..).step_by(CHUNK).zip(hashes.chunks(CHUNK).zip(new.chunks_mut(CHUNK)))
        {
            self.reserve(hashes.len() as u64).map_err(|cause| Refused { accepted, cause })?;
            Kernel::active().run(
                #[inline(always)]
                || self.insert_chunk(hashes, new),
            );
        }
        Ok(())
    }

    fn clear(&mut self) {
        self.table.fill(0);
        (self.has_zero, self.in_table) = (false, 0);
    }
}

impl Designed for Hashes {
    type Design = HashesDesign;

    fn design(&self) -> &HashesDesign {
        &HashesDesign
    }
}

impl Encode for Hashes {
    fn write_payload(&self, out: &mut Sink) -> io::Result<()> {
        [self.buckets().len() as u64, self.in_table, self.has_zero.into()]
            .into_iter()
            .try_for_each(|it| out.u64(it))?;
        out.table(&self.table)
    }

    fn read_payload(_: HashesDesign, payload: &mut Payload) -> Result<Self> {
        let (buckets, in_table, has_zero) = (payload.u64()?, payload.u64()?, payload.u64()?);
        if !(FIRST_BUCKETS..1 << 50).contains(&buckets) || in_table > 7 * buckets || has_zero > 1 {
            return Err(Error::damaged("its counts are impossible"));
        }
        Ok(Self { table: payload.table(buckets * BUCKET_BITS)?, has_zero: has_zero == 1, in_table })
    }
}

impl Design for HashesDesign {
    type Filter = Hashes;
    const NAME: &'static str = "hashes";
    const PARAMETERS: &'static [&'static str] = &[];

    fn fit(_: &Spec, _: Request) -> Result<Self> {
        Ok(Self)
    }

    fn spec(&self) -> Spec {
        Spec::new(Self::NAME)
    }

    fn bits(&self, keys: u64) -> u64 {
        keys.div_ceil(7).clamp(FIRST_BUCKETS, 1 << 50).next_power_of_two() * BUCKET_BITS
    }

    fn build(&self, hashes: &[u64]) -> Result<Hashes> {
        let mut set = Hashes {
            table: Buffer::zeroed(self.bits(hashes.len() as u64))?,
            has_zero: false,
            in_table: 0,
        };
        set.insert_hashes(hashes)?;
        Ok(set)
    }
}

impl Model for HashesDesign {
    fn predict(&self, keys: u64) -> Prediction {
        Prediction::exact(0.0, keys)
    }
}

#[test]
fn it_agrees_with_an_exact_set_even_where_hashes_crowd() {
    for mask in [u64::MAX, 0xfff, 0xfff << 52 | 3, u64::MAX >> 3] {
        let words = bloomlab_core::hashing::random_words(mask).take(9_000).map(|word| word & mask);
        let hashes = Vec::from_iter(words.flat_map(|word| [word, !word, word]).chain([0, 0]));
        let (mut set, mut model) =
            (HashesDesign.build(&[]).unwrap(), std::collections::BTreeSet::new());
        let mut new = vec![false; hashes.len()];
        set.insert_new_hashes(&hashes, &mut new).unwrap();
        assert_eq!(new, Vec::from_iter(hashes.iter().map(|&hash| model.insert(hash))));
        assert!(hashes.iter().all(|&hash| set.contains_hash(hash)
            && set.contains_hash(hash ^ 5) == model.contains(&(hash ^ 5))));
        assert_eq!(set.len(), model.len() as u64);
        assert!(set.spend(|all| (all.sort_unstable(), all.iter().eq(&model)).1));
    }
}
