//! Building designs and timing them, in interleaved rounds.

use anyhow::{Context, Result, ensure};
use bloomlab::catalog::{AnyDesign, AnyFilter};
use bloomlab::hashing::{mix, random_words};
use bloomlab::{Abilities, Ability, KeyHasher, KeyList, KeyType};
use bloomlab_advisor::Times;
use rand::seq::SliceRandom;

use crate::input::{Pattern, generator};
use crate::measure::timing::{self, per_key};
use crate::measure::{Seeding, passing};

const MOST_QUERIES: usize = 1 << 17;
const STRANGERS: usize = 8 * MOST_QUERIES;
/// About how long each operation is timed for in a round.
const LAP_NS: f64 = 5e5;

/// What is known of the user's keys.
#[derive(Clone, Debug, Default)]
pub struct OwnKeys {
    /// The distinct hashes.
    pub hashes: Vec<u64>,
    pub key_type: KeyType,
    /// A few of the keys, to time hashing on.
    pub sample: Option<KeyList>,
}

impl OwnKeys {
    pub const SAMPLED: usize = 4_096;
}

/// The keys to build from and to ask for.
pub struct Track {
    /// The user's own first, and then made-up ones.
    members: Vec<u64>,
    strangers: Vec<u64>,
    written: KeyList,
    seeding: Seeding,
}

/// A design that has been built.
pub struct Runner {
    pub filter: Box<dyn AnyFilter>,
    pub keys: usize,
    needs: Abilities,
    queries: usize,
    filling_ns: f64,
    laps: Vec<Times>,
}

impl Runner {
    /// The median of each time over the rounds.
    pub fn times(&self) -> Times {
        let mut laps = self.laps.clone();
        // Exchanging each time where it is out of order sorts all of them at once.
        for end in (1..laps.len()).rev() {
            for place in 0..end {
                let (this, next) = (laps[place], laps[place + 1]);
                (laps[place], laps[place + 1]) =
                    (this.zip(next, f64::min), this.zip(next, f64::max));
            }
        }
        laps.get(laps.len().saturating_sub(1) / 2).copied().unwrap_or_default()
    }
}

impl Track {
    pub fn new(most_keys: u64, own: &OwnKeys, seeding: Seeding) -> Self {
        let pattern = if own.key_type == KeyType::Int { Pattern::Random } else { Pattern::Url };
        // In the order of their hashes, keys would walk straight through a table.
        let mut hashes = own.hashes.clone();
        let chosen =
            hashes.partial_shuffle(&mut generator(seeding.seed, "order"), most_keys as usize).0;
        Self {
            members: chosen
                .iter()
                .copied()
                .chain(random_words(seeding.seed))
                .take(most_keys as usize)
                .collect(),
            strangers: random_words(!seeding.seed).take(STRANGERS).collect(),
            written: own
                .sample
                .clone()
                .unwrap_or_else(|| pattern.keys(seeding.seed, 0..OwnKeys::SAMPLED as u64)),
            seeding,
        }
    }

    /// Fills a filter in the way that these needs would.
    pub fn start(&self, design: &dyn AnyDesign, keys: u64, needs: Abilities) -> Result<Runner> {
        let members = &self.members[..keys as usize];
        let fill = || -> Result<_> {
            if !needs.has(Ability::Insert) {
                return Ok(design.build(members)?);
            }
            let mut filter = design.build(&[])?;
            filter.as_insert().context("it takes no inserts")?.insert_hashes(members)?;
            Ok(filter)
        };
        let (mut filter, mut filling_ns) = timing::repeated(members.len(), fill);
        // A first build may wait on the system for memory, so a quick one gets more tries.
        for _ in 0..((3e7 / (filling_ns * keys as f64)) as usize).min(2) {
            let again;
            (filter, again) = timing::repeated(members.len(), fill);
            filling_ns = filling_ns.min(again);
        }
        let (filter, checked) = (filter?, &members[..members.len().min(MOST_QUERIES / 4)]);
        let (passed, hit_ns) = per_key(checked.len(), || passing(&*filter, checked));
        ensure!(passed == checked.len() as u64, "it denied a member");
        let queries = ((LAP_NS / hit_ns) as usize).clamp(OwnKeys::SAMPLED, MOST_QUERIES);
        Ok(Runner { filter, keys: members.len(), needs, queries, filling_ns, laps: Vec::new() })
    }

    /// Times each in turn, round after round, so that drift in the machine's speed falls on all alike.
    pub fn race<'a>(&self, runners: impl IntoIterator<Item = &'a mut Runner>, rounds: usize) {
        let mut runners = Vec::from_iter(runners);
        (0..rounds).for_each(|_| runners.iter_mut().for_each(|runner| self.lap(runner)));
    }

    /// Each round asks for other keys, so that a large table is not met in cache.
    fn lap(&self, runner: &mut Runner) {
        let Runner { filter, keys, needs, queries, filling_ns, laps } = runner;
        let (round, members) = (laps.len(), &self.members[..*keys]);
        let part = |all: &[u64], nth: usize| -> Vec<u64> {
            all.iter().cycle().skip(nth * *queries % all.len()).take(*queries).copied().collect()
        };
        let (hits, mut answers) = (part(members, round), vec![false; *queries]);
        let mut ask = |hashes: &[u64]| {
            per_key(hashes.len(), || filter.contains_hashes(hashes, &mut answers)).1
        };
        // The others have had the caches since this one's last turn.
        let [_, _, miss_ns] = [0, 1, 2].map(|nth| ask(&part(&self.strangers, 3 * round + nth)));
        let hit_ns = ask(&hits);
        let count_ns = filter.as_count().filter(|_| needs.has(Ability::Count)).map(|counter| {
            let (hits, mut counts) = (part(members, round + 8), vec![0; *queries]);
            per_key(hits.len(), || counter.count_hashes(&hits, &mut counts)).1
        });

        // Under a new seed, any key is a stranger that lands somewhere new.
        let (written, passes) = (&self.written, (*queries / 4).div_ceil(self.written.len()));
        let hashers = |salt: u64| {
            (0..passes as u64).map(move |pass| {
                KeyHasher::new(
                    self.seeding.hash,
                    mix(pass << 32 | salt << 16 | round as u64).into(),
                )
            })
        };
        let (asked, mut answers) = (passes * written.len(), vec![false; written.len()]);
        let in_batches = || {
            hashers(1).for_each(|hasher| filter.contains_fed(&written.feed(hasher), &mut answers))
        };
        let hashed_batch_ns = per_key(asked, in_batches).1;
        let alone =
            |hasher| written.hashes(&hasher).filter(|&hash| filter.contains_hash(hash)).count();
        let hashed_single_ns = per_key(asked, || hashers(2).map(alone).sum::<usize>()).1;

        let leaving = &hits[..hits.len().min(keys.div_ceil(16))];
        let remover = filter.as_remove().filter(|_| needs.has(Ability::Remove));
        let remove_ns =
            remover.map(|remover| per_key(leaving.len(), || remover.remove_hashes(leaving)).1);
        if let Some(inserter) = filter.as_insert().filter(|_| remove_ns.is_some()) {
            inserter.insert_hashes(leaving).expect("keys fit where they were");
        }
        let inserts = needs.has(Ability::Insert);
        let (build_ns, insert_ns) =
            ((!inserts).then_some(*filling_ns), inserts.then_some(*filling_ns));
        laps.push(Times {
            build_ns,
            insert_ns,
            remove_ns,
            count_ns,
            hit_ns,
            miss_ns,
            hashed_batch_ns,
            hashed_single_ns,
        });
    }
}
