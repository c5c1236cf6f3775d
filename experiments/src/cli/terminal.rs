//! Progress on standard error.

use std::io::{self, IsTerminal};
use std::sync::Mutex;
use std::time::{Duration, Instant};

pub use bloomlab_cli::terminal::{print, say};
use indicatif::{ProgressBar, ProgressStyle};

use crate::measure::Progress;

/// Where no bar can be drawn, as in a log, progress is a line this often.
const LOG_INTERVAL: Duration = Duration::from_secs(10);

/// Shows progress on standard error until it is dropped.
pub struct Meter {
    bar: ProgressBar,
    last_logged: Option<Mutex<Instant>>,
}

impl Meter {
    pub fn new(job: &str) -> Self {
        let style = ProgressStyle::with_template("{prefix} {bar:30} {percent}% {elapsed} {msg}");
        let bar = ProgressBar::new(1).with_style(style.unwrap_or(ProgressStyle::default_bar()));
        let last_logged = (!io::stderr().is_terminal()).then(|| Mutex::new(Instant::now()));
        Self { bar: bar.with_prefix(job.to_owned()), last_logged }
    }
}

impl Progress for Meter {
    fn begin(&self, steps: u64) {
        self.bar.set_length(steps.max(1));
        self.bar.set_position(0);
    }

    fn working_on(&self, what: &str) {
        self.bar.set_message(what.to_owned());
    }

    fn remark(&self, text: &str) {
        self.bar.suspend(|| say(text));
    }

    fn advance(&self, steps: u64) {
        self.bar.inc(steps);
        if let Some(Ok(mut last)) = self.last_logged.as_ref().map(Mutex::try_lock)
            && last.elapsed() > LOG_INTERVAL
        {
            *last = Instant::now();
            let percent =
                100.0 * self.bar.position() as f64 / self.bar.length().unwrap_or(1) as f64;
            say(&format!("{}: {percent:.0}%", self.bar.prefix()));
        }
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
