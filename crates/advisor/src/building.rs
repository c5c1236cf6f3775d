//! How to build a candidate so that it carries its promise, and what that takes.

use bloomlab::catalog::Entry;
use bloomlab::text;
use bloomlab::{Ability, Gathered, HashKind, KeyHasher, KeyType, RangeLength};

use crate::{Candidate, Needs, Repeats};

/// The way to build one design.
#[derive(Clone)]
pub struct Building {
    /// The design's full text form.
    pub design: String,
    /// The rate to promise.
    pub fpr: f64,
    /// The keys to promise it for.
    pub capacity: u64,
    /// Whether the keys stream into an empty filter, or are gathered first.
    pub streams: bool,
    /// About the time that it takes, beside reading the keys.
    pub time_ns: f64,
    entry: Entry,
    keys: u64,
    bits: u64,
}

impl Building {
    /// For a candidate that meets these needs.
    pub fn new(candidate: &Candidate, needs: &Needs, repeats: &Repeats) -> Self {
        let (entry, times) = (&candidate.setting.entry, candidate.times);
        // Gathering shows which keys have many copies, and those take less room when counted at once.
        let streams =
            (needs.has(Ability::Insert) || needs.has(Ability::Merge)) && !repeats.matter_to(entry);
        let filling = if streams {
            times.insert_ns.or(times.build_ns)
        } else {
            times.build_ns.or(times.insert_ns)
        };
        Self {
            design: candidate.design.spec().to_string(),
            fpr: needs.fpr.unwrap_or(text::rounded_up(candidate.fpr.max(needs.lowest_fpr()), 3)),
            capacity: needs.capacity,
            streams,
            time_ns: needs.keys as f64 * (filling.unwrap_or(0.0) + times.hash_ns()),
            entry: entry.clone(),
            keys: needs.keys,
            bits: candidate.bits,
        }
    }

    /// About the most memory that it takes on so many threads, beside reading the keys.
    pub fn bytes(&self, threads: usize) -> u64 {
        match self.streams {
            true => self.bits / 8,
            false => Gathered::peak_bytes(&self.entry, self.keys, self.bits, threads),
        }
    }

    /// The flags of `bloomlab build` that make it.
    pub fn flags(&self) -> Vec<String> {
        let room = self.streams.then(|| ["--capacity".into(), self.capacity.to_string()]);
        let sizing =
            ["--variant".into(), self.design.clone(), "--fpr".into(), format!("{:?}", self.fpr)];
        sizing.into_iter().chain(room.into_iter().flatten()).collect()
    }

    /// The Python that makes it: empty, or from `keys`.
    pub fn python(&self) -> String {
        let Self { design, fpr, capacity, .. } = self;
        match self.streams {
            true => format!("bloomlab.Filter({capacity}, fpr={fpr:?}, variant={design:?})"),
            false => format!("bloomlab.Filter.from_keys(keys, fpr={fpr:?}, variant={design:?})"),
        }
    }

    /// The Rust that makes a hasher like this one. A secret is never shown, but made anew.
    pub fn rust_hasher(hasher: KeyHasher) -> String {
        match (hasher.kind(), hasher.seed()) {
            (HashKind::SipHash, _) => "KeyHasher::random_siphash()?".into(),
            _ if hasher == KeyHasher::default() => "KeyHasher::default()".into(),
            (kind, seed) => format!("KeyHasher::{}({seed})", kind.name()),
        }
    }

    /// A Rust program that makes it from one key, if its type is in the prelude.
    pub fn rust(&self, key_type: KeyType, hasher: KeyHasher) -> Option<String> {
        let field = |key_type| match key_type {
            KeyType::Int => "7u64",
            KeyType::Caseless => "Caseless(\"alice\")",
            KeyType::Decimal => "bloomlab::Decimal(\"12.5\")",
            KeyType::Hex | KeyType::Uuid => "Hex([0xab; 16])",
            KeyType::Ip => "std::net::Ipv4Addr::LOCALHOST",
            _ => "\"alice\"",
        };
        let key = match &Vec::from_iter(key_type.fields().map(field))[..] {
            [only] => only.to_string(),
            fields => format!("({})", fields.join(", ")),
        };
        let Self { design, fpr, capacity, .. } = self;
        let (filter_type, hasher) = (self.entry.keyed_type()?, Self::rust_hasher(hasher));
        let making = match self.streams {
            true => format!(
                "let mut filter = {filter_type}::empty(&design, {hasher})?.promising({capacity}, {fpr:?})?;
    filter.extend(keys)?;"
            ),
            false => format!("let filter = {filter_type}::build(&design, {hasher}, keys)?.promising({capacity}, {fpr:?})?;"),
        };
        Some(format!(
            "use bloomlab::prelude::*;

fn main() -> Result<(), bloomlab::Error> {{
    let keys = [{key}];
    let design = \"{design}\".parse()?;
    {making}
    assert!(filter.contains({key}));
    Ok(())
}}"
        ))
    }
}

/// The flags of `bloomlab build`, and the Python, that make a range filter.
pub(crate) fn range_building(length: RangeLength, fpr: f64) -> (String, String) {
    let (flag, argument) = match length {
        RangeLength::Values(values) => (values.to_string(), values.to_string()),
        RangeLength::Time(time) => {
            let seconds = time.as_secs_f64();
            (format!("{seconds}s"), format!("datetime.timedelta(seconds={seconds})"))
        }
    };
    (
        format!("--ranges {flag} --fpr {fpr:?}"),
        format!("bloomlab.Filter.from_keys(keys, fpr={fpr:?}, ranges={argument})"),
    )
}
