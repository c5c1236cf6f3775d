//! `size`.

use anyhow::Result;
use bloomlab::Window;
use bloomlab_advisor::{RangeRow, Wishes};
use clap::Args;

use super::options::{Format, Targets, count_or_time, key_counts};
use super::ranges::{Values, flatten};
use super::session::ensure_any_ran;
use super::{Session, terminal};
use crate::flags::refusal;
use crate::measure::{Plan, Row};
use crate::report::{ranges, size};

#[derive(Args)]
pub struct Options {
    /// Numbers of distinct keys, as in 1M, 1e3,1e6 or 1k..1B
    #[arg(long, required = true, value_delimiter = ',', value_parser = key_counts(), allow_negative_numbers = true)]
    n: Vec<Values<u64>>,
    #[command(flatten)]
    targets: Targets,
    /// Size a range filter for ranges of up to so many values or so long, beside a plain filter that is asked for each
    #[arg(long, value_name = "L", value_parser = count_or_time)]
    ranges: Option<Window>,
}

fn for_ranges(length: Window, options: &Options, session: &Session) -> Result<()> {
    let mut rows = Vec::new();
    for (keys, target) in options.targets.with_each(&flatten(&options.n))? {
        let wishes = Wishes { variants: session.named_choices()?, ..target.request(keys)?.into() };
        rows.extend(
            RangeRow::ranked(&session.entries, &wishes, length.into(), None).map_err(refusal)?,
        );
    }
    session.print(&rows, &ranges::present(&rows))
}

pub fn run(options: &Options, session: &Session) -> Result<()> {
    if let Some(length) = options.ranges {
        return for_ranges(length, options, session);
    }
    let mut rows: Vec<Row> = Vec::new();
    for (keys, target) in options.targets.with_each(&flatten(&options.n))? {
        let choices = session.choices_for(keys, target)?;
        rows.extend(choices.iter().map(|it| Plan::as_built(it, keys, target).row));
    }
    ensure_any_ran(&rows)?;
    if session.common.format != Format::Table {
        size::caveat(&rows).inspect(|caveat| terminal::say(caveat));
    }
    session.print(&rows, &size::present(&rows))
}
