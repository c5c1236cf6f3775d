//! What every bloomlab filter is made of, and the four filters that are a plain array of bits.
//!
//! A filter never denies a key that it holds. Sized for a false-positive rate, it gives that rate
//! or better as the mean over seeds, or sizing fails and says why.
//!
//! ```
//! use bloomlab::StandardBloom;
//!
//! let mut seen = StandardBloom::with_fpr(1_000, 0.01)?;
//! seen.insert("alice")?;
//! assert!(seen.contains("alice"));
//! assert!(seen.implied_fpr() < 0.01);
//! # Ok::<(), bloomlab::Error>(())
//! ```
//!
//! There are three layers. A [`Design`] is validated parameters and the theory about them. A
//! [`Filter`] is built from a design and sees only 64-bit hashes. [`Keyed`] joins a filter to a
//! [`KeyHasher`], and is what a program holds: [`StandardBloom`] is `Keyed<StandardFilter, _>`.
//!
//! The filters in [`bloom`] cannot remove or count keys, or grow. The other bloomlab crates can.

mod ability;
pub mod batch;
pub mod bloom;
pub mod cpu;
pub mod design;
mod error;
#[cfg(feature = "files")]
pub mod file;
pub mod format;
pub mod hashing;
mod keyed;
mod keys;
mod label;
mod ledger;
pub mod memory;
mod promise;
pub mod text;
pub mod threads;
mod traits;

pub use ability::{Abilities, Ability};
pub use bloom::{
    BlockedBloom, BlockedDesign, BlockedFilter, PartitionedBloom, PartitionedDesign,
    PartitionedFilter, SplitBlockBloom, SplitBlockDesign, SplitBlockFilter, StandardBloom,
    StandardDesign, StandardFilter,
};
pub use design::{Accuracy, Design, Goal, Model, Prediction, Request, Spec};
pub use error::{Error, Refused, Result};
pub use hashing::{HashKind, KeyHasher};
pub use keyed::{Keyed, View};
pub use keys::{
    Address, ByHash, Bytes, Caseless, Decimal, FieldTypes, Fields, Hashed, Hex, Integer, Key,
    KeyKind, KeyList, KeyType, Kind, Misspelling,
};
pub use label::Label;
pub use ledger::Ledger;
pub use promise::{ALLOWED_DEVIATIONS, Excess, Promise, Promising};
pub use traits::{
    Count, Designed, Encode, Expire, Filter, InPlace, Insert, Intersect, Merge, Remove, Weighted,
    same_design,
};
