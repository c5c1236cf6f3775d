//! The keys and queries that every variant in a comparison gets.

use anyhow::{Result, ensure};

use super::{KeyFile, KeyList, KeySet, Log, Pattern, generator, strangers};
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
    /// How often each is looked up, if they come from a log.
    pub log: Option<Log>,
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
        let (strangers, log) = match queries {
            None => (pattern.keys(seed, keys..keys + Self::QUERIES), None),
            Some(file) => {
                let mut set = KeySet::new(members.key_type());
                members.iter().try_for_each(|key| set.insert(key).map(drop))?;
                Log::read(file, &set, say).map(|(strangers, log)| (strangers, Some(log)))?
            }
        };
        Ok(Self { source: pattern.name(), members, stream: None, strangers, log })
    }

    /// A user's keys. Strangers come from `queries`, or else are derived from the members.
    pub fn read(
        files: &[KeyFile],
        queries: Option<&KeyFile>,
        seed: u64,
        say: &dyn Fn(&str),
    ) -> Result<Self> {
        let (members, stream) = super::read_distinct(files, say)?;
        let (strangers, log) = match queries {
            None => (
                strangers::derive(&members, Self::QUERIES, &mut generator(seed, "strangers"))?,
                None,
            ),
            Some(file) => {
                Log::read(file, &members, say).map(|(strangers, log)| (strangers, Some(log)))?
            }
        };
        let stream = (stream.len() > members.keys.len()).then_some(stream);
        Ok(Self { source: "file", members: members.keys, stream, strangers, log })
    }
}
