//! What every bloomlab filter is made of, and the four filters that are a plain array of bits.
//!
//! A filter never denies a key that it holds. Sized for a false-positive rate, it gives that rate
//! or better as the mean over seeds, or sizing fails and says why.
//!
//! ```
//! use bloomlab_core::StandardBloom;
//!
//! let mut seen = StandardBloom::with_fpr(1_000, 0.01)?;
//! seen.insert("alice");
//! assert!(seen.contains("alice"));
//! assert!(seen.implied_fpr() < 0.01);
//! # Ok::<(), bloomlab_core::Error>(())
//! ```
//!
//! There are three layers. A [`Design`] is validated parameters and the theory about them. A
//! [`Filter`] is built from a design and sees only 64-bit hashes. [`Keyed`] joins a filter to a
//! [`KeyHasher`], and is what a program holds: [`StandardBloom`] is `Keyed<StandardFilter, _>`.
//!
//! The filters in [`bloom`] cannot remove or count keys, and their rate climbs once they hold more
//! keys than they were sized for. The other bloomlab crates cover those needs.

pub mod batch;
pub mod bloom;
pub mod cpu;
pub mod design;
mod error;
pub mod file;
pub mod format;
pub mod hashing;
mod keyed;
pub mod memory;
mod traits;

pub use bloom::{
    BlockedBloom, BlockedDesign, BlockedFilter, PartitionedBloom, PartitionedDesign,
    PartitionedFilter, SplitBlockBloom, SplitBlockDesign, SplitBlockFilter, StandardBloom,
    StandardDesign, StandardFilter,
};
pub use design::{Accuracy, Design, Goal, Model, Prediction, Request, Spec};
pub use error::{Error, Refused, Result};
pub use format::{Label, Promise};
pub use hashing::{Bytes, HashKind, Integer, Key, KeyHasher, KeyKind, KeyType};
pub use keyed::Keyed;
pub use traits::{
    Count, Designed, Encode, Filter, Insert, Intersect, Merge, Remove, Weighted, same_design,
};
