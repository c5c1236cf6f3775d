//! The Bloom filter family behind one interface.
//!
//! ```
//! use bloomlab::prelude::*;
//!
//! let mut seen = StandardBloom::with_fpr(1_000_000, 0.01)?;
//! seen.insert("alice");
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
//! | Remove keys | [`CuckooSet`](cuckoo::CuckooSet) or [`CountingBloom`](counting::CountingBloom) |
//! | Grow without a known limit | [`ScalableBloom`](scalable::ScalableBloom) |
//! | Count keys | [`spectral`] |
//! | Send a filter in few bytes | [`compressed`] |
//! | Choose the variant at run time | [`catalog`] |
//! | Check a filter of your own | [`conformance`] |

pub mod catalog;
pub mod conformance;
mod labelled;

pub use bloomlab_core::*;
pub use labelled::{Labelled, load};
pub use {
    bloomlab_compressed as compressed, bloomlab_counting as counting, bloomlab_cuckoo as cuckoo,
    bloomlab_scalable as scalable, bloomlab_spectral as spectral,
};

/// Every filter type, and the traits that give filters and designs their methods.
pub mod prelude {
    pub use bloomlab_compressed::{CompressedBloom, GolombSet};
    pub use bloomlab_core::{
        BlockedBloom, Bytes, Count, Design, Designed, Filter, Insert, Integer, Intersect,
        KeyHasher, Merge, Model, PartitionedBloom, Remove, SplitBlockBloom, StandardBloom,
        Weighted,
    };
    pub use bloomlab_counting::{CountingBloom, ToStandard};
    pub use bloomlab_cuckoo::CuckooSet;
    pub use bloomlab_scalable::ScalableBloom;
    pub use bloomlab_spectral::{
        BandedBloom, MinimalIncreaseBloom, RecurringMinimumBloom, SpectralBloom,
    };
}

/// Runs the examples in the README and the manual.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../../README.md")]
    struct Readme;
    #[doc = include_str!("../../../docs/library.md")]
    struct Library;
}
