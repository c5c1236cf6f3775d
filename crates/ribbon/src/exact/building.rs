//! Building in one pass over the excluded keys, in memory that follows the members.
//!
//! How many there will be is not known. So the first stage starts short, and gains a bit whenever more
//! than two excluded keys a member have passed it, which is just when that bit pays for itself.

use std::fmt::Debug;

use bloomlab_core::batch::CHUNK;
use bloomlab_core::hashing::sorted_hashes;
use bloomlab_core::{
    Error, Key, KeyHasher, KeyKind, KeyList, KeyType, Keyed, Kind, Label, Model, Promise, Refused,
    Result, text,
};

use super::{ExactDesign, ExactFilter, ExactSet};
use crate::values::{MOST_BITS, Values};

/// With this many bits, few excluded keys need looking up among the members, and a query is no slower.
const LEAST_SIEVE_BITS: u32 = 8;
/// Chance hardly ever takes a second seed, so lists that use up these are at fault.
const SEEDS: usize = 8;
const LEAST_ROOM: usize = 4 * CHUNK;

/// How to build an [`ExactSet`].
///
/// ```
/// use bloomlab::ribbon::Exactly;
///
/// let revoked = Exactly::closed().build(0..10_000u64, 10_000..700_000)?;
/// assert!((0..700_000).all(|serial| revoked.contains(serial) == (serial < 10_000)));
/// assert!(revoked.bits() < 83_000);
/// # Ok::<(), bloomlab::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Exactly {
    /// The most that a key in neither list may pass at. With `None` it may pass half the time.
    pub fpr: Option<f64>,
    /// The hasher to try first. If a member and an excluded key share a hash, the next seed is used.
    pub hasher: KeyHasher,
}

impl Exactly {
    /// Keys in neither list pass at a rate of `fpr` or better.
    pub fn with_fpr(fpr: f64) -> Self {
        Self { fpr: Some(fpr), hasher: KeyHasher::default() }
    }

    /// The least size, for when every key that will be asked about is in one of the lists.
    pub fn closed() -> Self {
        Self { fpr: None, hasher: KeyHasher::default() }
    }

    /// A filter of the members that denies every excluded key. A key in both is [`Error::InBothLists`].
    pub fn build<K: Kind, Q: Key<Kind = K> + Debug>(
        self,
        members: impl IntoIterator<Item = Q> + Clone,
        excluded: impl IntoIterator<Item = Q> + Clone,
    ) -> Result<ExactSet<K>> {
        let add =
            |all: &mut Members| members.clone().into_iter().try_for_each(|key| all.add_any(key));
        self.build_from(K::KEY_TYPE, add, |sieve| {
            let (mut keys, mut chunk) = (excluded.clone().into_iter().peekable(), Vec::new());
            while keys.peek().is_some() {
                chunk.clear();
                chunk.extend(keys.by_ref().take(CHUNK));
                sieve.exclude_any(&chunk)?;
            }
            Ok(())
        })
    }

    /// [`build`](Self::build), from two functions that each pass on a list. They may be called again.
    pub fn build_from<K: Kind, E: From<Error>>(
        self,
        key_type: KeyType,
        mut members: impl FnMut(&mut Members) -> Result<(), E>,
        mut excluded: impl FnMut(&mut Sieve) -> Result<(), E>,
    ) -> Result<ExactSet<K>, E> {
        let least_design = |keys| self.fpr.map(|fpr| ExactDesign::for_fpr(keys, fpr)).transpose();
        least_design(1)?;
        for hasher in std::iter::successors(Some(self.hasher), |it| Some(it.next())).take(SEEDS) {
            let mut gathered =
                Members { hashers: [hasher, hasher.next()], hashes: Vec::new(), room: LEAST_ROOM };
            members(&mut gathered)?;
            gathered.settle()?;
            let capacity = gathered.hashes.len().max(1) as u64;
            let mut sieve =
                Sieve::new(gathered, least_design(capacity)?.map_or(0, |it| it.fingerprint_bits))?;
            excluded(&mut sieve)?;
            if !sieve.has_collision {
                let promise = self.fpr.map(|fpr| Promise { capacity, fpr });
                return Ok(Keyed::from_parts(
                    sieve.finish()?,
                    Label::new(hasher, key_type, promise),
                )?);
            }
        }
        Err(Error::Invalid(
            "a member and an excluded key share a hash under every seed tried; use siphash".into(),
        )
        .into())
    }
}

/// The members so far. A second hash of each tells the same key from another with the same first.
pub struct Members {
    hashers: [KeyHasher; 2],
    hashes: Vec<[u64; 2]>,
    room: usize,
}

impl Members {
    /// Takes a member.
    pub fn add(&mut self, key: impl Key<Kind: KeyKind>) -> Result<()> {
        self.add_any(key)
    }

    /// Private, since nothing here stops a filter of keys with no stable hash from being saved.
    fn add_any(&mut self, key: impl Key) -> Result<()> {
        self.push(self.hashers.map(|hasher| key.hash_with(&hasher)))
    }

    /// Takes a batch of members.
    pub fn add_list(&mut self, keys: &KeyList) -> Result<()> {
        keys.iter()
            .try_for_each(|key| self.push(self.hashers.map(|hasher| keys.hash(&hasher, key))))
    }

    /// The most memory that building from these members will take.
    pub fn building_bytes(&self) -> u64 {
        160 * self.hashes.len() as u64
    }

    fn push(&mut self, hashes: [u64; 2]) -> Result<()> {
        self.hashes.push(hashes);
        if self.hashes.len() < self.room { Ok(()) } else { self.settle() }
    }

    /// Sorts them and drops repeats, so that those take no memory.
    fn settle(&mut self) -> Result<()> {
        self.hashes = sorted_hashes(&self.hashes)?;
        self.hashes.dedup();
        self.room = LEAST_ROOM.max(4 * self.hashes.len());
        Ok(())
    }

    fn zeros(&self, width: u32) -> Result<(Values, u64)> {
        Values::zeros(self.hashes.iter().map(|it| it[0]).collect(), width)
    }

    fn with_hash(&self, hash: u64) -> impl Iterator<Item = &[u64; 2]> {
        let from = &self.hashes[self.hashes.partition_point(|it| it[0] < hash)..];
        from.iter().take_while(move |it| it[0] == hash)
    }
}

/// The first stage, as the excluded keys stream past it.
pub struct Sieve {
    members: Members,
    /// How many of their first hashes are distinct.
    keys: u64,
    /// A solution of which the first stage is the lowest `bits`.
    values: Values,
    bits: u32,
    passing: Vec<u64>,
    has_collision: bool,
    skips_members: bool,
}

impl Sieve {
    fn new(members: Members, bits: u32) -> Result<Self> {
        let (values, keys) = members.zeros(bits.max(LEAST_SIEVE_BITS))?;
        Ok(Self {
            members,
            keys,
            values,
            bits,
            passing: Vec::new(),
            has_collision: false,
            skips_members: false,
        })
    }

    /// The hasher with which it pays to [hash keys ahead](KeyList::hash_ahead).
    pub fn hasher(&self) -> KeyHasher {
        self.members.hashers[0]
    }

    /// From now on a member is passed over, and is no error. A log of lookups can so be excluded as it is.
    pub fn skip_members(&mut self) {
        self.skips_members = true;
    }

    /// Excludes a batch of keys, up to the first that is a member.
    pub fn exclude<Q: Key<Kind: KeyKind> + Debug>(&mut self, keys: &[Q]) -> Result<(), Refused> {
        self.exclude_any(keys)
    }

    fn exclude_any<Q: Key + Debug>(&mut self, keys: &[Q]) -> Result<(), Refused> {
        let [first, second] = self.members.hashers;
        let second_hash = |index: usize| keys[index].hash_with(&second);
        self.take(keys.len(), &first.feed(keys), second_hash, |index| format!("{:?}", keys[index]))
    }

    /// [`exclude`](Self::exclude), for keys as they were written. `name` shows one by its index.
    pub fn exclude_list(
        &mut self,
        keys: &KeyList,
        name: impl Fn(usize) -> String,
    ) -> Result<(), Refused> {
        let [first, second] = self.members.hashers;
        self.take(keys.len(), &keys.feed(first), |index| keys.hash(&second, keys.get(index)), name)
    }

    fn take(
        &mut self,
        count: usize,
        feed: bloomlab_core::batch::Feed,
        second_hash: impl Fn(usize) -> u64,
        name: impl Fn(usize) -> String,
    ) -> Result<(), Refused> {
        let (mut done, mut suspects) = (0, Vec::new());
        bloomlab_core::batch::try_chunks(count, feed, |hashes| {
            suspects.clear();
            self.sift(hashes, |index| suspects.push(index));
            for &accepted in &suspects {
                for member in self.members.with_hash(hashes[accepted]) {
                    if member[1] != second_hash(done + accepted) {
                        self.has_collision = true;
                    } else if !self.skips_members {
                        return Err(Refused {
                            accepted,
                            cause: Error::InBothLists(text::printable(&name(done + accepted))),
                        });
                    }
                }
            }
            done += hashes.len();
            if self.passing.len() > LEAST_ROOM + 2 * self.most_passing() {
                self.tighten()?;
            }
            Ok(())
        })
    }

    fn most_passing(&self) -> usize {
        2 * self.members.hashes.len()
    }

    /// Keeps the hashes that pass the first stage, and shows `suspect` each that may be a member's.
    fn sift(&mut self, hashes: &[u64], mut suspect: impl FnMut(usize)) {
        let (mask, mut kept) = ((1 << self.bits) - 1, self.passing.len());
        self.passing.resize(kept + hashes.len(), 0);
        let passing = &mut self.passing[..];
        self.values.each(
            hashes,
            #[inline(always)]
            |index, value| {
                passing[kept] = hashes[index];
                kept += usize::from(value & mask == 0);
                if value == 0 {
                    suspect(index);
                }
            },
        );
        self.passing.truncate(kept);
    }

    /// Lengthens the first stage to the least at which few enough distinct keys pass.
    fn tighten(&mut self) -> Result<()> {
        self.passing = sorted_hashes(&self.passing)?;
        self.passing.dedup();
        if self.skips_members {
            self.passing.retain(|&hash| self.members.with_hash(hash).next().is_none());
        }
        while self.passing.len() > self.most_passing() && self.bits < MOST_BITS {
            self.bits += 1;
            if self.bits > self.values.width {
                self.values = self.members.zeros((self.bits + LEAST_SIEVE_BITS).min(MOST_BITS))?.0;
            }
            let earlier = std::mem::take(&mut self.passing);
            self.sift(&earlier, |_| ());
        }
        Ok(())
    }

    fn finish(mut self) -> Result<ExactFilter> {
        self.tighten()?;
        let members = self.members.hashes.into_iter().map(|it| it[0]);
        ExactFilter::new((self.values.narrowed(self.bits)?, self.keys), members, &self.passing)
    }
}
