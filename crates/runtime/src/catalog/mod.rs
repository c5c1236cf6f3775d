//! The list of variants, for choosing one at run time.
//!
//! ```
//! use bloomlab::{Request, catalog, hashing::random_words};
//!
//! let hashes: Vec<u64> = random_words(1).take(1_000).collect();
//! let spec = "cuckoo:slots=8".parse()?;
//! let design = catalog::find("cuckoo")?.sized(&spec, Request::fpr(1_000, 0.01)?)?;
//! let mut filter = design.build(&hashes)?;
//! if let Some(removable) = filter.as_remove() {
//!     assert_eq!(removable.remove_hashes(&hashes), 1_000);
//! }
//! # Ok::<(), bloomlab::Error>(())
//! ```

mod any;
mod choice;
mod entry;
mod erased;

use std::sync::{Arc, LazyLock};

pub use any::{AnyDesign, AnyFilter, AnyInsert, SavedFilter};
use bloomlab_compressed::{CompressedDesign, GolombDesign};
use bloomlab_core::format::Envelope;
use bloomlab_core::{
    Ability, BlockedDesign, Design, Error, PartitionedDesign, Result, SplitBlockDesign,
    StandardDesign,
};
use bloomlab_counting::CountingDesign;
use bloomlab_cuckoo::{CuckooDesign, SemiSortedDesign, WindowedDesign};
use bloomlab_fuse::FuseDesign;
use bloomlab_quotient::QuotientDesign;
use bloomlab_ribbon::{ExactDesign, RibbonDesign, RibbonMap};
use bloomlab_scalable::ScalableDesign;
use bloomlab_spectral::{
    BandedDesign, MinimalIncreaseDesign, RecurringMinimumDesign, SpectralDesign,
};
use bloomlab_window::{AgePartitionedDesign, WindowDesign};
pub use choice::{Choice, Target};
pub use entry::{Entry, Purpose, find_among};
pub use erased::EntryBuilder;

use crate::hashes::HashesDesign;

/// Makes the entries and the decoders from one list: each design, with its abilities, its type, its summary
/// and any purpose.
macro_rules! catalog {
    ($($design:ty [$($ability:ident)*] $typed:literal $summary:literal $(for $purpose:expr)?,)*) => {
        /// Every variant.
        pub fn entries() -> &'static [Entry] {
            static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
                vec![$(Entry::of::<$design>()$(.$ability())*.about($summary).typed($typed)$(.made_for($purpose))?),*]
            });
            &ENTRIES
        }

        /// Decodes a saved filter of any of them, or a state.
        pub(crate) fn decode(envelope: Envelope) -> Result<Box<dyn SavedFilter>> {
            match envelope.spec()?.variant() {
                $(<$design>::NAME => Arc::new(Entry::of::<$design>()$(.$ability())*).load(envelope),)*
                HashesDesign::NAME => Arc::new(whole_hashes()).load(envelope),
                unknown => Err(envelope.blame(unknown_variant(unknown))),
            }
        }

        /// [`decode`], listing no ability that it need not, so that a program links none of their code.
        pub(crate) fn decode_to_query(envelope: Envelope) -> Result<Box<dyn SavedFilter>> {
            match envelope.spec()?.variant() {
                name if name == WindowDesign::NAME => Arc::new(Entry::of::<WindowDesign>().expire()).load(envelope),
                $(<$design>::NAME => Arc::new(Entry::of::<$design>()).load(envelope),)*
                HashesDesign::NAME => Arc::new(Entry::of::<HashesDesign>()).load(envelope),
                unknown => Err(envelope.blame(unknown_variant(unknown))),
            }
        }
    };
}

// New ones go at the end, since a variant's place gives it its colour in charts.
catalog! {
    StandardDesign [insert merge intersect] "StandardBloom" "k bits anywhere in one array",
    PartitionedDesign [insert merge intersect] "PartitionedBloom" "one bit in each of k arrays",
    BlockedDesign [insert merge intersect] "BlockedBloom" "k bits in one cache line",
    SplitBlockDesign [insert merge intersect] "SplitBlockBloom" "8 bits in one SIMD register",
    CountingDesign [insert remove merge] "CountingBloom" "small counters for bits" for Purpose::Ability(Ability::Remove),
    ScalableDesign [grow] "ScalableBloom" "ever larger, stricter stages" for Purpose::Ability(Ability::Grow),
    SpectralDesign [weighted remove merge] "SpectralBloom" "counts, by the least counter" for Purpose::Ability(Ability::Count),
    MinimalIncreaseDesign [weighted merge] "MinimalIncreaseBloom" "counts, by minimal increase" for Purpose::Ability(Ability::Count),
    RecurringMinimumDesign [count] "RecurringMinimumBloom" "counts, by recurring minimum" for Purpose::Ability(Ability::Count),
    BandedDesign [count] "BandedBloom" "counts, to a power of two" for Purpose::Ability(Ability::Count),
    GolombDesign [] "GolombSet" "sorted hashes, as coded gaps",
    CompressedDesign [insert merge intersect] "CompressedBloom" "sparse, and small on the wire" for Purpose::Wire,
    CuckooDesign [insert remove count] "CuckooSet" "fingerprints in two buckets",
    SemiSortedDesign [insert remove count] "SemiSortedSet" "cuckoo, with sorted buckets",
    WindowedDesign [insert remove count] "WindowedSet" "cuckoo, with shared slots",
    QuotientDesign [insert remove count merge] "QuotientSet" "sorted hashes in a ring",
    FuseDesign [] "FuseSet" "3 or 4 slots XOR to a fingerprint",
    RibbonDesign [] "RibbonSet" "an equation for each key",
    ExactDesign [] "ExactSet" "a ribbon, and a veto on known keys" for Purpose::Exclusion,
    WindowDesign [expire] "WindowBloom" "eight filters in rotation, interleaved",
    AgePartitionedDesign [expire] "AgePartitionedBloom" "k adjacent slices of a ring",
}

/// The variant of this name. The error suggests the nearest.
pub fn find(name: &str) -> Result<&'static Entry> {
    find_among(entries(), name)
}

/// It takes 64 bits a key at any rate, so it is not among the catalog's variants.
pub(crate) fn whole_hashes() -> EntryBuilder<HashesDesign> {
    Entry::of::<HashesDesign>().grow()
}

fn unknown_variant(name: &str) -> Error {
    if name == bloomlab_range::RangeDesign::NAME {
        return Error::IsARangeFilter;
    }
    Error::Mismatch(match name {
        RibbonMap::NAME => "this is a RibbonMap, and not a filter".into(),
        _ => format!("this release has no variant {name:?}; upgrade bloomlab"),
    })
}
