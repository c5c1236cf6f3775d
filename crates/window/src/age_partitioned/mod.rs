//! The age-partitioned filter: a ring of `k + l` slices, of which an insert sets a bit in the `k` newest.
//!
//! After each generation of inserts the oldest slice is cleared, all at once, and becomes the newest. A
//! key is present if `k` adjacent slices have it. It fades over the `k` generations after its window.
//!
//! Shtul, Baquero and Almeida, "Age-Partitioned Bloom Filters", 2020.

mod design;
mod filter;

use bloomlab_core::{Bytes, Keyed};
pub use design::AgePartitionedDesign;
pub use filter::AgePartitionedFilter;

/// The age-partitioned filter of the last `n` inserts.
///
/// ```
/// use bloomlab::prelude::*;
///
/// let mut seen = AgePartitionedBloom::with_fpr(1_000, 0.01)?;
/// seen.insert("alice")?;
/// assert!(seen.contains("alice"));
///
/// seen.extend((0..2_000).map(|id| format!("user{id}")))?;
/// assert!(seen.contains("user1000") && !seen.contains("alice"));
/// # Ok::<(), bloomlab::Error>(())
/// ```
pub type AgePartitionedBloom<K = Bytes> = Keyed<AgePartitionedFilter, K>;
