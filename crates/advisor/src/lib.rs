//! Needs in, ranked designs out.
//!
//! The models list every design that could serve, and settle its size, wire size and rate. Its times
//! come from a table of [`Timings`]. This crate has no clock, thread or file: a caller that has them can
//! time the [contenders](Answer::contenders), and rank them again.
//!
//! ```
//! use bloomlab_advisor::{Answer, Repeats, Timings, Wishes};
//!
//! let choices = Vec::from_iter(bloomlab::catalog::entries().iter().map(Into::into));
//! let needs = Wishes { keys: 1_000_000, ..Wishes::default() }.needs(&choices)?;
//! let answer = Answer::new(&choices, &needs, &Repeats::default(), Timings::committed())?;
//! assert_eq!(answer.pick().variant(), "ribbon");
//! # Ok::<(), bloomlab_advisor::Message>(())
//! ```

mod answer;
mod budget;
mod building;
mod candidates;
mod impasse;
mod message;
mod needs;
mod remarks;
mod repeats;
mod rows;
mod sizing;
mod timings;

pub use answer::{Answer, BALANCE};
pub use building::Building;
pub use candidates::{Candidate, shortlist};
pub use message::{Field, Message, Part, Remedy};
pub use needs::{Aim, HIGHEST_USEFUL_FPR, Needs, Wishes};
pub use remarks::COUNTS_OF_ONE;
pub use repeats::Repeats;
pub use rows::{PickRow, SettingRow, SizeRow};
pub use sizing::{Given, Sizing};
pub use timings::{Timed, Times, Timings};
