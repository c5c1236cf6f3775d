//! Flags that several commands share, and how their values are read.

mod hashing;
mod reading;
mod system;

use anyhow::{Context, Result, bail, ensure};
use bloomlab::catalog::{Choice, Entry};
use bloomlab::number::{parse_count, parse_count_up_to};
use bloomlab::{Spec, Window};
use clap::ValueEnum;
pub use hashing::Hashing;
pub use reading::Reading;
pub use system::{Destination, Origin};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Table,
    Csv,
    Json,
    #[value(hide = true)]
    Markdown,
    #[value(hide = true)]
    Latex,
}

/// The one variant that was named, or else the first of all, which is the standard filter.
pub fn one_choice(variants: &[Spec], entries: &[Entry]) -> Result<Choice> {
    match variants {
        [] => Ok(Choice::from(&entries[0])),
        [only] => Ok(Choice::among(entries, only.clone())?),
        _ => bail!("this command takes one --variant"),
    }
}

/// Reads a count from 1 to `most`.
pub fn up_to(most: u64) -> impl Fn(&str) -> Result<u64> + Clone {
    move |text| {
        ensure!(
            !(text.len() == 3
                && text.starts_with('0')
                && text.bytes().all(|it| it.is_ascii_digit())),
            "commas separate the numbers of a list; write a million as 1000000, 1e6 or 1M"
        );
        Ok(parse_count_up_to(text, most)?)
    }
}

pub fn above_zero(text: &str) -> Result<f64> {
    let value = text.trim().parse().ok().filter(|value: &f64| value.is_finite() && *value > 0.0);
    value.context("it must be a number above 0, such as 10 or 9.6")
}

/// Reads a number, or a length of time.
pub fn count_or_time(text: &str) -> Result<Window> {
    if parse_count(text).is_ok() {
        let number = text.trim().strip_suffix('m');
        ensure!(
            number.is_none(),
            "write {0}min for minutes, or {0}M for millions",
            number.unwrap_or_default()
        );
        return up_to(u64::MAX)(text).map(Window::Keys);
    }
    let span = humantime::parse_duration(text).ok().filter(|span| span.as_millis() > 0);
    span.map(Window::Time)
        .context("give a number, as in 1000 or 10M, or a time, as in 90s, 30min, 1h or 7d")
}
