//! The `experiments` command as a library, so that a filter of your own can run beside ours.
//!
//! Data flows one way: `input` gives keys, `measure` turns them into rows, and `report` turns rows
//! into tables, charts and a page. Only `cli` knows the terminal.
//!
//! To add a filter, implement [`BlackBox`] and call [`run_with`], as `examples/contender.rs` does. One
//! that has parameters or a formula goes to [`run`], as in `examples/one_word.rs`.

mod cli;
mod flags;
mod input;
mod measure;
mod pick;
mod report;
mod studies;

use bloomlab::text;
use bloomlab_cli::machine;
pub use cli::{run, run_with};
pub use measure::BlackBox;
