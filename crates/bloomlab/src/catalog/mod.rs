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
mod builder;
mod choice;
mod entry;

use std::sync::LazyLock;

pub use any::{AnyDesign, AnyFilter, AnyInsert};
use bloomlab_core::design::unknown_name;
pub use builder::EntryBuilder;
pub use choice::{Choice, Target};
pub use entry::Entry;

use crate::compressed::{CompressedDesign, GolombDesign};
use crate::counting::CountingDesign;
use crate::cuckoo::{CuckooDesign, SemiSortedDesign, WindowedDesign};
use crate::fuse::FuseDesign;
use crate::quotient::QuotientDesign;
use crate::ribbon::{ExactDesign, RibbonDesign};
use crate::runtime::Decoder;
use crate::scalable::ScalableDesign;
use crate::spectral::{
    BandedDesign, MinimalIncreaseDesign, RecurringMinimumDesign, SpectralDesign,
};
use crate::window::{AgePartitionedDesign, WindowDesign};
use crate::{BlockedDesign, PartitionedDesign, Result, SplitBlockDesign, StandardDesign};

/// Makes both tables from one list: each design, with its abilities, its type and its summary.
macro_rules! catalog {
    ($($design:ty [$($ability:ident)*] $typed:literal $summary:literal,)*) => {
        /// Every variant.
        pub fn entries() -> &'static [Entry] {
            static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
                vec![$(Entry::of::<$design>()$(.$ability())*.about($summary).typed($typed)),*]
            });
            &ENTRIES
        }

        /// An entry links all of its variant's code, and a decoder only what answers a query.
        pub(crate) const DECODERS: &[Decoder] = &[$(Decoder::of::<$design>()),*];
    };
}

// New ones go at the end, since a variant's place gives it its colour in charts.
catalog! {
    StandardDesign [insert merge intersect] "StandardBloom" "k bits anywhere in one array",
    PartitionedDesign [insert merge intersect] "PartitionedBloom" "one bit in each of k arrays",
    BlockedDesign [insert merge intersect] "BlockedBloom" "k bits in one cache line",
    SplitBlockDesign [insert merge intersect] "SplitBlockBloom" "8 bits in one SIMD register",
    CountingDesign [insert remove merge] "CountingBloom" "small counters for bits",
    ScalableDesign [grow] "ScalableBloom" "ever larger, stricter stages",
    SpectralDesign [weighted remove merge] "SpectralBloom" "counts, by the least counter",
    MinimalIncreaseDesign [weighted merge] "MinimalIncreaseBloom" "counts, by minimal increase",
    RecurringMinimumDesign [count] "RecurringMinimumBloom" "counts, by recurring minimum",
    BandedDesign [count] "BandedBloom" "counts, to a power of two",
    GolombDesign [] "GolombSet" "sorted hashes, as coded gaps",
    CompressedDesign [insert merge intersect] "CompressedBloom" "sparse, and small on the wire",
    CuckooDesign [insert remove count] "CuckooSet" "fingerprints in two buckets",
    SemiSortedDesign [insert remove count] "SemiSortedSet" "cuckoo, with sorted buckets",
    WindowedDesign [insert remove count] "WindowedSet" "cuckoo, with shared slots",
    QuotientDesign [insert remove count merge] "QuotientSet" "sorted hashes in a ring",
    FuseDesign [] "FuseSet" "3 or 4 slots XOR to a fingerprint",
    RibbonDesign [] "RibbonSet" "an equation for each key",
    ExactDesign [] "ExactSet" "a ribbon, and a veto on known keys",
    WindowDesign [expire] "WindowBloom" "eight filters in rotation, interleaved",
    AgePartitionedDesign [expire] "AgePartitionedBloom" "k adjacent slices of a ring",
}

/// The variant of this name. The error suggests the nearest.
pub fn find(name: &str) -> Result<&'static Entry> {
    find_among(entries(), name)
}

/// [`find`] in a list of your own.
pub fn find_among<'a>(entries: &'a [Entry], name: &str) -> Result<&'a Entry> {
    let names = || entries.iter().map(Entry::name).collect::<Vec<_>>();
    let found = entries.iter().find(|entry| entry.name() == name);
    found.ok_or_else(|| unknown_name("variant", name, &names()))
}
