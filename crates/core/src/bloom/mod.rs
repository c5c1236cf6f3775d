//! The filters that are one array of bits. They differ only in where a key's bits go.
//!
//! | Type | A key's bits | Choose it for |
//! |---|---|---|
//! | [`StandardBloom`] | Anywhere | The least memory of the four |
//! | [`PartitionedBloom`] | One in each of `k` slices | Keys whose probes never coincide |
//! | [`BlockedBloom`] | In one 512-bit cache line | One memory access, at a small cost in space |
//! | [`SplitBlockBloom`] | One in each word of a 256-bit block | The most speed |

mod blocked;
mod filter;
mod parallel;
mod partitioned;
mod pipeline;
mod rounds;
pub mod scatter;
mod shared;
mod split_block;
mod standard;
pub mod theory;

pub use blocked::{BlockedBloom, BlockedDesign, BlockedFilter};
pub use filter::{BitFilter, Layout};
pub use partitioned::{PartitionedBloom, PartitionedDesign, PartitionedFilter};
pub use rounds::Rounds;
pub use shared::{
    Shareable, SharedDesign, SharedFilter, SharedSplitBlockBloom, SharedStandardBloom,
};
pub use split_block::{SplitBlockBloom, SplitBlockDesign, SplitBlockFilter};
pub use standard::{StandardBloom, StandardDesign, StandardFilter};
