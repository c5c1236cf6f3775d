//! Spectral Bloom filters, which estimate how often each key was seen.
//!
//! An estimate is never below the true count. Ordinary counters take 4 or 8 bits, and the few that
//! outgrow them move to a side table, so counts stay right up to `u64::MAX - 1`.
//!
//! | Type | Rule | Takes |
//! |---|---|---|
//! | [`SpectralBloom`] | Add to all `k` counters, report the least | Inserts and removals |
//! | [`MinimalIncreaseBloom`] | Raise counters only as far as needed; fewer errors | Inserts |
//! | [`RecurringMinimumBloom`] | Doubtful keys go in a second table; fewest errors | A whole multiset |
//! | [`BandedBloom`] | One bit filter for each power of two; least memory | A whole multiset |
//!
//! ```
//! use bloomlab::spectral::SpectralBloom;
//!
//! let mut bytes_sent = SpectralBloom::with_fpr(1_000, 0.01)?;
//! bytes_sent.add("10.0.0.7", 4_000_000_000)?;
//! bytes_sent.insert("10.0.0.7")?;
//! assert_eq!(bytes_sent.count("10.0.0.7"), 4_000_000_001);
//! # Ok::<(), bloomlab::Error>(())
//! ```
//!
//! Sizing takes every count to be 1. A counter in the side table costs 20 to 40 bytes, so if most
//! counts pass 254, an exact map is the better tool. For membership alone, use any other filter.
//!
//! Cohen and Matias, "Spectral Bloom Filters", 2003.

mod banded;
mod counters;
mod design;
mod recurring;
mod streaming;

pub use banded::{BandedBloom, BandedDesign, BandedFilter};
pub use recurring::{RecurringMinimumBloom, RecurringMinimumDesign, RecurringMinimumFilter};
pub use streaming::{
    MinimalIncrease, MinimalIncreaseBloom, MinimalIncreaseDesign, MinimumSelection, Rule,
    SpectralBloom, SpectralDesign, SpectralFilter,
};
