//! A static filter that says whether any key lies between two values.
//!
//! ```
//! use bloomlab::range::RangeSet;
//!
//! // Empty ranges of up to 100 values pass 1% of the time at most, wherever they lie.
//! let orders = RangeSet::from_keys([1_000, 52_017, 9_000_000], 100, 0.01)?;
//! assert!(orders.overlaps(52_000..=52_099));
//! assert!(orders.overlaps(8_000_000..));
//! assert!(!orders.overlaps(..1_000));
//! # Ok::<(), bloomlab::Error>(())
//! ```
//!
//! The number line is cut into blocks of a few times `L`, the longest range. Each block is moved to a
//! random place in a shorter line of `nL/f` values, so neighbours stay neighbours and all others meet by
//! chance. The keys' new places are kept in a sorted table, in under `log2(L/f) + 2.2` bits each.
//!
//! It is Grafite (Costa, Ferragina and Vinciguerra, "Grafite: Taming Adversarial Queries with Optimal
//! Range Filters", 2024), but for the blocks. Grafite's are as long as the shorter line, so evenly spaced
//! keys all collide or none do, and one filter's rate can be far from the mean.

mod building;
mod design;
mod number;
mod placing;
mod saving;
mod set;

pub use design::RangeDesign;
pub use number::Number;
pub use set::RangeSet;
