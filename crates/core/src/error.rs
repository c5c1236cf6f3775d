//! Everything that can go wrong.

use std::convert::Infallible;

/// A result whose error is [`Error`] unless another is named.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a request, a design, an insert, a merge or a load was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A number, name or design makes no sense.
    #[error("{0}")]
    Invalid(String),
    /// The request makes sense, but this variant cannot meet it.
    #[error("{0}")]
    Unreachable(String),
    /// The allocator refused the filter's memory.
    #[error("cannot allocate {bytes} bytes for the filter; ask for fewer keys or a higher rate")]
    OutOfMemory {
        /// The size of the refused allocation.
        bytes: u64,
    },
    /// The filter has no room for the key, and is unchanged.
    #[error("the filter is full: {0}")]
    Full(String),
    /// Two filters cannot be combined, or a saved filter is not of the type asked for.
    #[error("{0}")]
    Mismatch(String),
    /// The bytes do not start as a saved filter does.
    #[error("this is not a bloomlab filter")]
    NotAFilter,
    /// The filter was saved by a later release.
    #[error("this filter has format version {0}, newer than this release reads; upgrade bloomlab")]
    NewerVersion(u16),
    /// The bytes end before the filter does.
    #[error("the filter is cut short; copy it again or rebuild it")]
    Truncated,
    /// The bytes fail their checksum, or contradict themselves.
    #[error("the filter is damaged ({0}); copy it again or rebuild it")]
    Damaged(String),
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

/// A batch that stopped at a refused key. The keys before it are in the filter.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("refused after {accepted} keys: {cause}")]
pub struct Refused<E = Error> {
    /// How many keys went in, which is also the index of the refused one.
    pub accepted: usize,
    /// Why the key was refused.
    pub cause: E,
}

impl<E: Into<Error>> From<Refused<E>> for Error {
    fn from(refused: Refused<E>) -> Self {
        refused.cause.into()
    }
}
