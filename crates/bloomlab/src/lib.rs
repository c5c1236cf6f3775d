//! The Bloom filter family behind one interface.
//!
//! ```
//! use bloomlab::prelude::*;
//!
//! let mut seen = StandardBloom::with_fpr(1_000_000, 0.01)?;
//! seen.insert("alice")?;
//! assert!(seen.contains("alice"));
//!
//! // Saved bytes load anywhere, with or without naming the variant.
//! let loaded = bloomlab::load(&seen.to_bytes())?;
//! assert!(loaded.contains("alice"));
//! # Ok::<(), bloomlab::Error>(())
//! ```
//!
//! Each filter type is an alias of [`Keyed`], which is where its methods are documented.
//!
//! | To | Use |
//! |---|---|
//! | Insert and query | [`StandardBloom`], or [`SplitBlockBloom`] for the most speed |
//! | Hold a set that never changes | [`RibbonSet`](ribbon::RibbonSet), or [`FuseSet`](fuse::FuseSet) for speed |
//! | Remove keys | [`cuckoo`], or [`QuotientSet`](quotient::QuotientSet) to merge as well |
//! | Hold the latest keys of a stream | [`WindowBloom`](window::WindowBloom), or [`window::by_clock`] |
//! | Never pass a known non-member | [`Exactly`](ribbon::Exactly) |
//! | Map each key to a few bits | [`RibbonMap`](ribbon::RibbonMap) |
//! | Find what differs between two sets | [`sync`] |
//! | Grow without a known limit | [`ScalableBloom`](scalable::ScalableBloom) |
//! | Count keys | [`spectral`], or [`cuckoo`] if most come few times |
//! | Send a filter in few bytes | [`compressed`] |
//! | Insert from many threads | [`SharedStandardBloom`] or [`SharedSplitBlockBloom`] |
//! | Drop repeats from a stream | [`Seen`] |
//! | Choose the variant at run time | [`RuntimeFilter`] |
//! | Add a variant of your own | [`catalog`], and the `conformance` feature |
//!
//! The feature `files`, which is on by default, adds `save` and `open`. `mapping` adds `map`, and
//! `serde` the two traits.

pub mod catalog;
#[cfg(feature = "conformance")]
pub mod conformance;
mod runtime;

pub use bloomlab_compressed as compressed;
pub use bloomlab_core::bloom::{SharedSplitBlockBloom, SharedStandardBloom};
pub use bloomlab_core::{
    Abilities, Ability, Accuracy, Address, Batched, BlockedBloom, BlockedDesign, BlockedFilter,
    Bytes, Caseless, Count, Decimal, Design, Designed, Encode, Error, Excess, Expire, FieldTypes,
    Fields, Filter, Goal, HashKind, Hex, Insert, Integer, Intersect, Key, KeyHasher, KeyKind,
    KeyList, KeyType, Keyed, Label, Merge, Misspelling, Model, PartitionedBloom, PartitionedDesign,
    PartitionedFilter, Prediction, Promise, Refused, Remove, Request, Result, Spec,
    SplitBlockBloom, SplitBlockDesign, SplitBlockFilter, StandardBloom, StandardDesign,
    StandardFilter, Summary, Weighted, Written, same_design,
};
pub use bloomlab_counting as counting;
pub use bloomlab_cuckoo as cuckoo;
pub use bloomlab_fuse as fuse;
pub use bloomlab_quotient as quotient;
pub use bloomlab_ribbon as ribbon;
pub use bloomlab_scalable as scalable;
pub use bloomlab_spectral as spectral;
pub use bloomlab_sync as sync;
pub use bloomlab_window as window;
pub use runtime::{
    Erased, Gathered, Loss, ReadOnly, Recipe, RuntimeFilter, Seen, Value, Window, load,
};

/// The formulas of the filters that are an array of bits.
pub mod bloom {
    pub use bloomlab_core::bloom::theory;
}

/// For a variant of your own: from a hash to places in a table.
pub mod hashing {
    pub use bloomlab_core::hashing::{mix, multipliers, random_words, reduce, salt};
}

/// For a variant of your own: its byte form.
pub mod format {
    pub use bloomlab_core::format::{Contents, Envelope, Payload, Sink};
}

/// Every filter type, and the traits that give filters and designs their methods.
pub mod prelude {
    pub use crate::RuntimeFilter;
    pub use bloomlab_compressed::{CompressedBloom, GolombSet};
    pub use bloomlab_core::bloom::{SharedSplitBlockBloom, SharedStandardBloom};
    pub use bloomlab_core::{
        BlockedBloom, Bytes, Caseless, Count, Design, Designed, Expire, Filter, Hex, Insert,
        Integer, Intersect, KeyHasher, Merge, Model, PartitionedBloom, Remove, SplitBlockBloom,
        StandardBloom, Weighted,
    };
    pub use bloomlab_counting::{CountingBloom, ToStandard};
    pub use bloomlab_cuckoo::{CuckooSet, SemiSortedSet, WindowedSet};
    pub use bloomlab_fuse::FuseSet;
    pub use bloomlab_quotient::QuotientSet;
    pub use bloomlab_ribbon::{ExactSet, Exactly, RibbonMap, RibbonSet};
    pub use bloomlab_scalable::ScalableBloom;
    pub use bloomlab_spectral::{
        BandedBloom, MinimalIncreaseBloom, RecurringMinimumBloom, SpectralBloom,
    };
    pub use bloomlab_window::{AgePartitionedBloom, WindowBloom};
}

/// Runs the examples in the README and the manual.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../../README.md")]
    struct Readme;
    #[doc = include_str!("../../../docs/library.md")]
    struct Library;
    #[doc = include_str!("../../../docs/beyond-sets.md")]
    struct BeyondSets;
}
