//! Needs in, ranked designs out.
//!
//! The models list every design that could serve, and settle its size, wire size and rate. Its times
//! come from a table of [`Timings`]. This crate has no clock, thread or file: a caller that has them can
//! time the [contenders](Answer::contenders), and rank them again.
//!
//! A [`Sharing`] answers for a tree of filters, [`Settings`] for another system, and [`RangeRow`] for ranges.
//!
//! ```
//! use bloomlab_advisor::{Answer, Repeats, Timings, Wishes};
//!
//! let wishes = Wishes { keys: 1_000_000, ..Wishes::default() };
//! let entries = bloomlab::catalog::entries();
//! let answer = Answer::new(entries, &wishes, &Repeats::default(), Timings::committed())?;
//! assert_eq!(answer.pick().variant(), "ribbon");
//! # Ok::<(), bloomlab_advisor::Message>(())
//! ```

mod answer;
mod building;
mod candidates;
mod impasse;
mod message;
mod needs;
mod ranges;
mod rates;
mod remarks;
mod repeats;
mod rows;
mod serving;
mod settings;
mod sizing;
mod timings;
mod tree;
mod ways_out;
mod wishes;

pub use answer::Answer;
pub use building::Building;
pub use candidates::{Candidate, shortlist};
pub use message::{Field, Message, Part, Remedy};
pub use needs::{Aim, HIGHEST_USEFUL_FPR, Needs};
pub use ranges::RangeRow;
pub use remarks::COUNTS_OF_ONE;
pub use repeats::Repeats;
pub use rows::{PickRow, SizeRow};
pub use settings::{SettingRow, Settings};
pub use sizing::{Given, Sizing};
pub use timings::{Timed, Times, Timings};
pub use tree::{LevelFilter, LevelRow, Levels, Shape, Sharing, Tree};
pub use wishes::Wishes;
