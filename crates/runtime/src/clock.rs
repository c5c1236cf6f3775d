//! Where a window by clock gets the time.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

/// A source of the time, measured from any fixed moment.
#[derive(Clone)]
pub struct Clock {
    read: Arc<dyn Fn() -> Duration + Send + Sync>,
    /// The time that it last gave.
    latest: Duration,
}

impl Clock {
    /// The clock that this function reads.
    pub fn new(read: impl Fn() -> Duration + Send + Sync + 'static) -> Self {
        Self { read: Arc::new(read), latest: Duration::ZERO }
    }

    /// The system's, from the start of 1970. It is the one that the command, Python and JavaScript go by.
    pub fn system() -> Self {
        Self::new(|| UNIX_EPOCH.elapsed().unwrap_or_default())
    }

    pub(crate) fn read(&mut self) -> Duration {
        self.latest = (self.read)();
        self.latest
    }

    /// Whether it has clearly gone past a time. Two readings of one moment may differ by a little.
    pub(crate) fn has_passed(&self, time: Duration) -> bool {
        time < self.latest.saturating_sub(Duration::from_secs(1))
    }
}

impl fmt::Debug for Clock {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "a clock, last at {:?}", self.latest)
    }
}
