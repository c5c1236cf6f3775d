//! The `experiments` command as a library, so that a filter of your own can run beside ours.
//!
//! Data flows one way: `input` gives keys, `measure` turns them into rows, and `report` turns rows
//! into tables, charts and a page. Only `cli` knows the terminal.
//!
//! `examples/one_word.rs` shows how to add a filter: implement two traits, and call [`run`].

mod cli;
mod flags;
mod input;
mod measure;
mod pick;
mod report;
mod studies;

use bloomlab::text;
use bloomlab_cli::machine;
pub use cli::run;
