//! The Bloom filter family behind one interface.
//!
//! ```
//! use bloomlab::prelude::*;
//!
//! let mut seen = StandardBloom::with_fpr(1_000_000, 0.01)?;
//! seen.insert("alice")?;
//! assert!(seen.contains("alice"));
//!
//! // Saved bytes load on any platform, and in any later release.
//! let loaded = StandardBloom::from_bytes(&seen.to_bytes())?;
//! assert!(loaded.contains("alice"));
//! # Ok::<(), bloomlab::Error>(())
//! ```
//!
//! Each filter's page has an example, and then its methods.
//!
//! | To | Use |
//! |---|---|
//! | Insert and query | [`StandardBloom`], or [`SplitBlockBloom`] for the most speed |
//! | Hold a set that never changes | [`RibbonSet`](ribbon::RibbonSet), or [`FuseSet`](fuse::FuseSet) for speed |
//! | Remove keys | [`cuckoo`], or [`QuotientSet`](quotient::QuotientSet) to merge as well |
//! | Hold the latest keys of a stream | [`WindowBloom`](window::WindowBloom), or [`window::by_clock`] |
//! | Ask whether any key lies between two | [`RangeSet`](range::RangeSet) |
//! | Never pass a known non-member | [`Exactly`](ribbon::Exactly) |
//! | Map each key to a few bits | [`RibbonMap`](ribbon::RibbonMap) |
//! | Find what differs between two sets | [`sync`] |
//! | Grow without a known limit | [`ScalableBloom`](scalable::ScalableBloom) |
//! | Count keys | [`spectral`], or [`cuckoo`] if most come few times |
//! | Send a filter in few bytes | [`compressed`] |
//! | Insert from many threads | [`SharedStandardBloom`] or [`SharedSplitBlockBloom`] |
//! | Query saved bytes where they lie | [`View`] |
//! | Use a type that derives `Hash` as a key | [`ByHash`] |
//! | Drop repeats from a stream | [`Seen`] |
//! | Choose the variant at run time | [`RuntimeFilter`] |
//! | Add a variant of your own | [`catalog`], and the `conformance` feature |
//!
//! | Feature | Adds | By default |
//! |---|---|---|
//! | `counting`, `scalable`, `spectral`, `compressed`, `cuckoo`, `quotient`, `fuse`, `ribbon`, `window`, `range`, `sync` | The module of that name | On |
//! | `runtime` | [`RuntimeFilter`], [`Seen`], [`catalog`] and [`interop`], with every filter | On |
//! | `files` | `save` and `open` | On |
//! | `mapping` | `map` | Off |
//! | `serde` | `Serialize` and `Deserialize` | Off |
//! | `conformance` | The checks for a variant of your own | Off |
#![cfg_attr(
    not(all(feature = "runtime", feature = "sync")),
    allow(rustdoc::broken_intra_doc_links)
)]

#[cfg(feature = "conformance")]
pub mod conformance;

#[cfg(feature = "compressed")]
#[doc(inline)]
pub use bloomlab_compressed as compressed;
pub use bloomlab_core::bloom::{SharedSplitBlockBloom, SharedStandardBloom};
#[cfg(feature = "files")]
pub use bloomlab_core::file;
pub use bloomlab_core::{
    Abilities, Ability, Accuracy, Address, BlockedBloom, BlockedDesign, BlockedFilter, ByHash,
    Bytes, Caseless, Count, Decimal, Design, Designed, Encode, Error, Excess, Expire, FieldTypes,
    Fields, Filter, Goal, HashKind, Hashed, Hex, InPlace, Insert, Integer, Intersect, Key,
    KeyHasher, KeyKind, KeyList, KeyType, Keyed, Kind, Label, Merge, Misspelling, Model,
    PartitionedBloom, PartitionedDesign, PartitionedFilter, Prediction, Promise, Promising,
    Refused, Remove, Request, Result, Spec, SplitBlockBloom, SplitBlockDesign, SplitBlockFilter,
    StandardBloom, StandardDesign, StandardFilter, View, Weighted, bloom, design::Textbook,
    same_design,
};
#[cfg(feature = "counting")]
#[doc(inline)]
pub use bloomlab_counting as counting;
#[cfg(feature = "cuckoo")]
#[doc(inline)]
pub use bloomlab_cuckoo as cuckoo;
#[cfg(feature = "fuse")]
#[doc(inline)]
pub use bloomlab_fuse as fuse;
#[cfg(feature = "quotient")]
#[doc(inline)]
pub use bloomlab_quotient as quotient;
#[cfg(feature = "range")]
#[doc(inline)]
pub use bloomlab_range as range;
#[cfg(feature = "ribbon")]
#[doc(inline)]
pub use bloomlab_ribbon as ribbon;
#[cfg(feature = "scalable")]
#[doc(inline)]
pub use bloomlab_scalable as scalable;
#[cfg(feature = "spectral")]
#[doc(inline)]
pub use bloomlab_spectral as spectral;
#[cfg(feature = "sync")]
#[doc(inline)]
pub use bloomlab_sync as sync;
#[cfg(feature = "window")]
#[doc(inline)]
pub use bloomlab_window as window;
#[cfg(feature = "runtime")]
#[doc(inline)]
pub use {bloomlab_interop as interop, bloomlab_runtime::*};

/// For a variant of your own: from a hash to places in a table.
pub mod hashing {
    pub use bloomlab_core::batch::Feed;
    pub use bloomlab_core::hashing::{mix, multipliers, random_words, reduce, salt};
}

/// For a variant of your own: its tables, and their byte form.
pub mod format {
    pub use bloomlab_core::format::{Contents, Envelope, Payload, SKETCH_MAGIC, Sink};
    pub use bloomlab_core::memory::{BitArray, Buffer, Prefetcher, Word};
}

/// Every filter type, and the traits that give filters and designs their methods.
pub mod prelude {
    #[cfg(feature = "runtime")]
    #[doc(no_inline)]
    pub use crate::RuntimeFilter;
    #[cfg(feature = "compressed")]
    #[doc(no_inline)]
    pub use crate::compressed::{CompressedBloom, GolombSet};
    #[cfg(feature = "counting")]
    #[doc(no_inline)]
    pub use crate::counting::{CountingBloom, ToStandard};
    #[cfg(feature = "cuckoo")]
    #[doc(no_inline)]
    pub use crate::cuckoo::{CuckooSet, SemiSortedSet, WindowedSet};
    #[cfg(feature = "fuse")]
    #[doc(no_inline)]
    pub use crate::fuse::FuseSet;
    #[cfg(feature = "quotient")]
    #[doc(no_inline)]
    pub use crate::quotient::QuotientSet;
    #[cfg(feature = "range")]
    #[doc(no_inline)]
    pub use crate::range::RangeSet;
    #[cfg(feature = "ribbon")]
    #[doc(no_inline)]
    pub use crate::ribbon::{ExactSet, Exactly, RibbonMap, RibbonSet};
    #[cfg(feature = "scalable")]
    #[doc(no_inline)]
    pub use crate::scalable::ScalableBloom;
    #[cfg(feature = "spectral")]
    #[doc(no_inline)]
    pub use crate::spectral::{
        BandedBloom, MinimalIncreaseBloom, RecurringMinimumBloom, SpectralBloom,
    };
    #[cfg(feature = "window")]
    #[doc(no_inline)]
    pub use crate::window::{AgePartitionedBloom, WindowBloom};
    #[doc(no_inline)]
    pub use crate::{
        BlockedBloom, ByHash, Bytes, Caseless, Count, Design, Designed, Expire, Filter, Hex,
        Insert, Integer, Intersect, KeyHasher, Merge, Model, PartitionedBloom, Remove,
        SharedSplitBlockBloom, SharedStandardBloom, SplitBlockBloom, StandardBloom, Weighted,
    };
}

/// Runs the examples in the README and the manual.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../../README.md")]
    struct Readme;
    #[doc = include_str!("../README.md")]
    struct Package;
    #[doc = include_str!("../../../docs/library.md")]
    struct Library;
    #[doc = include_str!("../../../docs/beyond-sets.md")]
    struct BeyondSets;
    #[doc = include_str!("../../../docs/ranges.md")]
    struct Ranges;
}
