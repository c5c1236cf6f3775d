//! Filters that forget: they hold the latest keys of an endless stream in fixed memory.
//!
//! Keys in the window are always present. A few just before it, the slack, may be. Any other passes at
//! no more than the rate asked, even at the worst moment.
//!
//! ```
//! let mut recent = bloomlab::window::WindowBloom::with_fpr(1_000, 0.001)?;
//! recent.extend(0..50_000u64)?;
//! assert!((49_000..50_000).all(|key| recent.contains(key)) && !recent.contains(7));
//! # Ok::<(), bloomlab::Error>(())
//! ```
//!
//! [`by_clock`] makes a window of a time. [`AgePartitionedBloom`] is the published design, which is
//! larger and slower than [`WindowBloom`].

mod age_partitioned;
mod ring;

pub use age_partitioned::{AgePartitionedBloom, AgePartitionedDesign, AgePartitionedFilter};
pub use ring::{WindowBloom, WindowDesign, WindowFilter, by_clock};

/// The longest window. It keeps sums of inserts clear of overflow.
const MOST_KEYS: u64 = 1 << 56;

/// The rate after some inserts, while a window fills. From then on it rises and falls under its peak.
fn predict(
    keys: u64,
    last: u64,
    filling: impl FnOnce() -> f64,
    peak: impl FnOnce() -> f64,
) -> bloomlab_core::Prediction {
    use bloomlab_core::{Accuracy, Prediction};
    if keys < last {
        return Prediction::exact(filling(), keys);
    }
    Prediction { accuracy: Accuracy::UpperBound, ..Prediction::exact(peak(), 2 * last) }
}
