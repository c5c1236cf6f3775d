//! The one door to bloomlab's filters, for a program that learns the variant or the keys' type at run time.
//!
//! The command, Python and JavaScript all come through here, so each rule about filters is written once.
//! A Rust program gets it from the crate `bloomlab`.

mod batched;
pub mod catalog;
mod clock;
mod filter;
mod gathered;
mod hashes;
mod key_set;
mod keys;
pub mod number;
mod ranges;
mod recipe;
mod seen;
mod system_filter;
mod system_recipe;
pub mod text;
mod value;

pub use batched::{Batched, Summary};
pub use clock::Clock;
pub use filter::{RuntimeFilter, load};
pub use gathered::Gathered;
pub use key_set::KeySet;
pub use keys::{Keys, Written};
pub use ranges::{RangeKeys, RangeLength, RangeRecipe, is_range, overlaps_list, range_between};
pub use recipe::{Exclusion, Recipe};
pub use seen::{Loss, Seen, Window};
pub use system_filter::SystemFilter;
pub use system_recipe::{Digested, SystemHasher, SystemKeys, SystemRecipe};
pub use value::Value;
