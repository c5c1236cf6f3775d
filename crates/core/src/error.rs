//! Everything that can go wrong.

use std::convert::Infallible;
use std::io::{self, ErrorKind};

use crate::{Ability, Excess, KeyType, Misspelling, Promise, text};

/// A result whose error is [`Error`] unless another is named.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a request, a design, an insert, a merge or a load was refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A number, name or design makes no sense.
    #[error("{0}")]
    Invalid(String),
    /// The request makes sense, but this variant cannot meet it.
    #[error("{0}")]
    Unreachable(String),
    /// The allocator refused the memory.
    #[error("cannot allocate {} of memory", text::bytes(*.bytes as f64))]
    OutOfMemory {
        /// The size of the refused allocation.
        bytes: u64,
    },
    /// The filter has no room for the key, and is unchanged.
    #[error("the filter is full: {0}")]
    Full(String),
    /// The keys were stored, but the filter now errs more often than was promised.
    #[error("the filter is overfull: {0}")]
    Overfull(Excess),
    /// The result of a merge would err more often than was promised, so nothing changed.
    #[error("{promise}, and the result would hold {}", about(*.keys))]
    OverCapacity {
        /// What the filter was made for.
        promise: Promise,
        /// About how many keys the two hold together, unless they are too full to tell.
        keys: Option<u64>,
    },
    /// The filter's variant cannot do this.
    #[error("a {variant} filter {}", inability(*.ability))]
    Unable {
        /// The variant's name.
        variant: &'static str,
        /// What it lacks.
        ability: Ability,
    },
    /// The keys are not of the filter's type, and it would deny them.
    #[error("the filter holds {held} keys, and would deny them as {asked}")]
    WrongKeyType {
        /// The filter's type.
        held: KeyType,
        /// The type of the keys offered.
        asked: KeyType,
    },
    /// Another system's filter has proved to hold the keys in another form than they were given in.
    #[error("the filter holds these keys as {encoding}, and would deny them as given")]
    WrongEncoding {
        /// That form, in words.
        encoding: &'static str,
        /// The type that gives it, or `Hex` if its bytes must be spelled out.
        key_type: KeyType,
    },
    /// A window of time was given no capacity, or one of a number of keys was given one.
    #[error("{}", window_capacity(*.is_needed))]
    WindowCapacity {
        /// Which of the two.
        is_needed: bool,
    },
    /// An exact filter was told both to hold a key and to deny it.
    #[error("the key {0} is both a member and excluded")]
    InBothLists(String),
    /// Keys to exclude came with another variant or a size.
    #[error("a filter that excludes keys is a ribbon-exact, and sizes itself")]
    SizesItself,
    /// A closed exact filter was given a rate.
    #[error("a closed filter promises no rate")]
    ClosedWithRate,
    /// An exact filter needs another seed, and its lists cannot be read a second time.
    #[error("a member and an excluded key share a hash, and the lists cannot be read again")]
    SharedHash,
    /// A sketch has too few cells for the difference between the sets.
    #[error("the sets differ in more keys than this sketch's {} can show", text::counted(*.cells, "cell"))]
    SketchTooSmall {
        /// The cells that it has.
        cells: u64,
    },
    /// The bytes are not a whole, sound sketch.
    #[error("{0}")]
    BadSketch(&'static str),
    /// Something written is not a key of its type.
    #[error("the key {0}")]
    Misspelt(Misspelling),
    /// Two filters cannot be combined, or a saved filter is not of the variant asked for.
    #[error("{0}")]
    Mismatch(String),
    /// The bytes do not start as a saved filter does.
    #[error("this is not a bloomlab filter")]
    NotAFilter,
    /// The bytes are a sketch's.
    #[error("this is a sketch, and not a filter")]
    IsASketch,
    /// The bytes are a range filter's, which has a type of its own.
    #[error("this is a range filter, which opens as a RangeSet")]
    IsARangeFilter,
    /// The length of a range was a number where the keys are timestamps, or a time where they are integers.
    #[error("{}", range_length(*.0))]
    RangeLength(KeyType),
    /// A range ends before it starts.
    #[error("the range is reversed")]
    ReversedRange,
    /// A range filter was given keys that have no order.
    #[error("a range filter holds integers, dates or timestamps, and not {0} keys")]
    Unordered(KeyType),
    /// A removal from a state was refused, since it could make other keys test absent.
    #[error("this is a state of dedup, whose keys may share an entry, so none can be removed")]
    IsAState,
    /// The filter that was to be carried on from is no state.
    #[error("this is a filter, and not a state of dedup")]
    NotAState,
    /// The filter was saved by a later release.
    #[error("this filter has format version {0}, newer than this release reads; upgrade bloomlab")]
    NewerVersion(u16),
    /// The bytes end before the filter does.
    #[error("the filter is cut short; copy it again or rebuild it")]
    Truncated,
    /// The bytes fail their checksum, or contradict themselves.
    #[error("the filter is damaged ({0}); copy it again or rebuild it")]
    Damaged(String),
    /// The system would not give the filter's bytes.
    #[error("reading failed: {0}")]
    Unreadable(String),
}

/// A promised rate is never NaN.
impl Eq for Error {}

fn about(keys: Option<u64>) -> String {
    keys.map_or("far more".into(), |keys| format!("about {}", text::count(keys)))
}

fn window_capacity(is_needed: bool) -> &'static str {
    match is_needed {
        true => "a window of time needs the most keys that can come within it",
        false => "a window of a number of keys is its own capacity",
    }
}

fn range_length(key_type: KeyType) -> &'static str {
    match key_type {
        KeyType::Int => "the keys are integers, so the length of a range must be a number",
        _ => "the keys are timestamps, so the length of a range must be a time",
    }
}

fn inability(ability: Ability) -> &'static str {
    match ability {
        Ability::Insert => "takes no inserts",
        Ability::Remove => "cannot remove keys",
        Ability::Count => "keeps no counts",
        Ability::Merge => "cannot be merged",
        Ability::Intersect => "cannot be intersected",
        Ability::Grow => "cannot grow",
        Ability::Expire => "forgets nothing",
    }
}

impl Error {
    /// An [`Error::Damaged`] for the given symptom.
    pub fn damaged(symptom: impl ToString) -> Self {
        Self::Damaged(symptom.to_string())
    }
}

impl From<Infallible> for Error {
    fn from(never: Infallible) -> Self {
        match never {}
    }
}

impl From<Misspelling> for Error {
    fn from(misspelling: Misspelling) -> Self {
        Self::Misspelt(misspelling)
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        match error.downcast() {
            Ok(ours) => ours,
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => Self::Truncated,
            Err(error) => Self::Unreadable(error.to_string()),
        }
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::new(ErrorKind::InvalidData, error)
    }
}

/// A batch that did not go in as promised.
///
/// A table that is full stops at the key that it refuses. A Bloom filter that is
/// [overfull](Error::Overfull) stores the whole batch all the same.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("after {accepted} keys, {cause}")]
pub struct Refused<E = Error> {
    /// How many keys went in, from the first on.
    pub accepted: usize,
    /// What went wrong.
    pub cause: E,
}

impl<E: Into<Error>> Refused<E> {
    /// The same for a longer batch, in which `earlier` keys went in before this part of it.
    pub fn after(self, earlier: usize) -> Refused {
        Refused { accepted: earlier + self.accepted, cause: self.cause.into() }
    }
}

impl<E: Into<Error>> From<Refused<E>> for Error {
    fn from(refused: Refused<E>) -> Self {
        refused.cause.into()
    }
}

impl From<Error> for Refused {
    fn from(cause: Error) -> Self {
        Self { accepted: 0, cause }
    }
}
