//! A filter that is right about every key of two lists: its members, and the keys that it excludes.
//!
//! A first stage is a filter of the members. A second stores one bit, member or not, for each listed key
//! that passes the first. With `x` excluded keys a member, `c` bits in the first stage cost
//! `c + 1 + x / 2^c` in all, which is within 12% of the bound from `x = 1` up.
//!
//! Schanck, "Clubcards for the WebPKI", 2025.

mod building;
mod filter;

use bloomlab_core::{Bytes, Keyed};
pub use building::{Exactly, Members, Sieve};
pub use filter::{ExactDesign, ExactFilter};

/// A static filter that never passes a key which it was told to exclude. [`Exactly`] builds one.
///
/// ```
/// use bloomlab::prelude::*;
///
/// let revoked = Exactly::with_fpr(0.01).build(["alice"], ["bob"])?;
/// assert!(revoked.contains("alice") && !revoked.contains("bob"));
/// # Ok::<(), bloomlab::Error>(())
/// ```
pub type ExactSet<K = Bytes> = Keyed<ExactFilter, K>;
