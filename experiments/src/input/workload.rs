//! The keys and queries that every variant in a comparison gets.

use anyhow::{Result, ensure};
use bloomlab_cli::reading;

use super::{KeyFile, KeyList, KeySet, Pattern, generator, strangers};
use crate::{machine, text};

/// Members, and distinct keys that are not members.
pub struct Workload {
    /// The pattern's name, or `file`.
    pub source: &'static str,
    /// The distinct keys.
    pub members: KeyList,
    /// The place in `members` of each key as it came, if any came twice.
    pub stream: Option<Vec<u32>>,
    pub strangers: KeyList,
}

impl Workload {
    /// The most hits, and the most misses, that are timed; and the number of strangers made up.
    pub const QUERIES: u64 = 1_000_000;

    /// Checks that a comparison on this many generated keys fits in memory.
    pub fn ensure_room(pattern: Pattern, keys: u64) -> Result<()> {
        let job = format!("a comparison on {}", text::counted(keys, "key"));
        machine::ensure_memory(keys.saturating_mul(pattern.bytes_per_key() + 40), &job)?;
        ensure!(keys <= KeySet::LIMIT - Self::QUERIES, "{job} is past the limit of 4 billion");
        Ok(())
    }

    /// Generated members. Strangers come from `queries`, or else continue the pattern.
    pub fn generated(
        pattern: Pattern,
        keys: u64,
        queries: Option<&KeyFile>,
        seed: u64,
        say: &dyn Fn(&str),
    ) -> Result<Self> {
        let members = pattern.keys(seed, 0..keys);
        let strangers = match queries {
            None => pattern.keys(seed, keys..keys + Self::QUERIES),
            Some(file) => {
                let mut set = KeySet::new(members.key_type());
                members.iter().try_for_each(|key| set.insert(key).map(drop))?;
                read_strangers(file, &set, say)?
            }
        };
        Ok(Self { source: pattern.name(), members, stream: None, strangers })
    }

    /// A user's keys. Strangers come from `queries`, or else are derived from the members.
    pub fn read(
        files: &[KeyFile],
        queries: Option<&KeyFile>,
        seed: u64,
        say: &dyn Fn(&str),
    ) -> Result<Self> {
        let (members, stream) = super::read_distinct(files, say)?;
        let strangers = match queries {
            None => strangers::derive(&members, Self::QUERIES, &mut generator(seed, "strangers"))?,
            Some(file) => read_strangers(file, &members, say)?,
        };
        let stream = (stream.len() > members.keys.len()).then_some(stream);
        Ok(Self { source: "file", members: members.keys, stream, strangers })
    }
}

fn read_strangers(log: &KeyFile, members: &KeySet, say: &dyn Fn(&str)) -> Result<KeyList> {
    let (mut strangers, mut keys) = (KeySet::new(members.keys.key_type()), 0);
    for file in log.parts()? {
        let before = strangers.keys.len();
        let tally = reading::each_batch(&file, |batch| {
            let mut others = batch.keys().iter().filter(|key| !members.contains(key));
            Ok(others.try_for_each(|key| strangers.insert(key).map(drop))?)
        })?;
        keys += tally.keys;
        let left_out = text::count(tally.keys - (strangers.keys.len() - before) as u64);
        say(&format!("{}; {left_out} left out as members or repeats", file.describe(&tally, None)));
    }
    reading::ensure_keys(log, keys)?;
    ensure!(
        !strangers.keys.is_empty(),
        "every key in {} is a member, so none can be a false positive; leave out --queries",
        log.name()
    );
    Ok(strangers.keys)
}
