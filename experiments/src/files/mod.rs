//! Filter files: building one from keys, changing it safely, and querying it.

mod build;
mod change;
pub mod foreign;
mod promise;
mod query;
mod store;

pub use build::Recipe;
pub use change::{add, remove};
pub use promise::ensure_kept;
pub use query::{Listing, query};
pub use store::{Held, load};
