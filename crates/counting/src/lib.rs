//! The counting Bloom filter: a small counter in place of each bit, so that keys can be removed.
//!
//! It has exactly the standard filter's rate. A counter that reaches its maximum sticks there and is
//! never lowered, so no sequence of inserts and matching removals causes a false negative.
//!
//! ```
//! use bloomlab::counting::{CountingBloom, ToStandard};
//!
//! let mut cached = CountingBloom::with_fpr(1_000, 0.01)?;
//! cached.insert("/index.html")?;
//! cached.insert("/old.html")?;
//! assert!(cached.remove("/old.html"));
//!
//! // The same answers in a quarter of the memory, to send to a peer.
//! let digest = cached.to_standard()?;
//! assert!(digest.contains("/index.html") && !digest.contains("/old.html"));
//! # Ok::<(), bloomlab::Error>(())
//! ```
//!
//! Remove only keys that were inserted: removing a stranger that tests present cannot be detected,
//! and harms members. If you need neither union nor inserts that always succeed, a cuckoo filter
//! removes keys in about a quarter of the memory. For counts, use a spectral filter.
//!
//! Fan, Cao, Almeida and Broder, "Summary Cache", 2000.

mod design;
mod filter;

pub use design::CountingDesign;
pub use filter::{CountingBloom, CountingFilter, ToStandard};
