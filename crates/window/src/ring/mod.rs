//! A ring of eight Bloom filters, called lanes, which are interleaved so that a byte has a bit of each.
//!
//! Inserts go to the open lane. A query ANDs its `k` bytes, and so asks every lane for the price of one.
//! The lane after the open one is idle: the inserts sweep it clean a little at a time, so that it is
//! ready when the ring turns.

mod design;
mod filter;
mod schedule;

use std::time::Duration;

use bloomlab_core::{Bytes, KeyHasher, Keyed, Kind, Model, Request, Result};
pub use design::WindowDesign;
pub use filter::WindowFilter;

/// A filter of the last `n` inserts, which may hold the `n / 6` before them too.
///
/// ```
/// use bloomlab::prelude::*;
///
/// let mut seen = WindowBloom::with_fpr(1_000, 0.01)?;
/// seen.insert("alice")?;
/// assert!(seen.contains("alice"));
///
/// seen.extend((0..2_000).map(|id| format!("user{id}")))?;
/// assert!(seen.contains("user1000") && !seen.contains("alice"));
/// # Ok::<(), bloomlab::Error>(())
/// ```
pub type WindowBloom<K = Bytes> = Keyed<WindowFilter, K>;

const LANES: usize = 8;

/// An empty filter of the keys inserted within `span` of the present. One may stay half as long again.
///
/// It takes `capacity` inserts in any such time, however they bunch. A repeat counts again only once
/// the ring has turned. Past that, inserts are stored but return
/// [`Overfull`](bloomlab_core::Error::Overfull) until the burst is forgotten.
///
/// ```
/// use std::time::Duration;
///
/// let minutes = |count: u64| Duration::from_secs(60 * count);
/// let mut seen = bloomlab::window::by_clock(minutes(60), 10_000, 1e-6)?;
/// assert!(seen.insert_at("alice", minutes(5))?);
/// assert!(seen.contains_at("alice", minutes(65)) && !seen.contains_at("alice", minutes(96)));
/// # Ok::<(), bloomlab::Error>(())
/// ```
pub fn by_clock<K: Kind>(span: Duration, capacity: u64, fpr: f64) -> Result<WindowBloom<K>> {
    let design = WindowDesign::sized(&WindowDesign::lasting(span), Request::fpr(capacity, fpr)?)?;
    WindowBloom::empty(&design, KeyHasher::default())?.promising(capacity, fpr)
}
