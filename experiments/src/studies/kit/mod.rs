//! What the studies share. Each imports all of it.

mod lab;
mod record;
mod views;

pub use anyhow::Result;

#[cfg(test)]
pub use lab::under_each_seed;
pub use lab::{Lab, MOST_BATCHES, Measure, Scale, published};
pub use record::{Figure, Record, from_csv, to_csv};
pub use views::*;

pub use crate::measure::{Plan, Row, Target, Trials, Verdict};
pub use crate::report::chart::{Axis, Chart, Dot, Kind, Marker, Plot, Series, Style, Unit};
pub use crate::report::rate_charts::rate_axis;
pub use crate::report::{Part, Table};
pub(crate) use crate::text;
