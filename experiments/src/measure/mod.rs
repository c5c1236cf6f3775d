//! Trials, timings and statistics. Everything here ends in [`Row`]s.

pub mod compare;
mod contender;
pub mod costs;
pub mod downstream;
mod exact;
pub mod log;
mod plan;
mod row;
pub mod stats;
pub mod sweeps;
pub mod timing;
mod trials;
mod verdict;

pub use bloomlab::catalog::{Choice, Target};
pub use contender::{BlackBox, Contender};
pub use plan::{Plan, counts_freely, starting_small};
pub use row::{Row, Sweep};
pub use trials::{STEPS, Trials, passing};
pub use verdict::{FALSE_ALARM_RATE, Point, Verdict, settle};

use bloomlab::{HashKind, KeyHasher};

/// The hash and seed of a run.
#[derive(Clone, Copy, Debug, Default)]
pub struct Seeding {
    pub hash: HashKind,
    pub seed: u64,
    /// SipHash under its secret, which no row or report may show.
    pub secret: Option<KeyHasher>,
}

impl Seeding {
    pub fn hasher(self) -> KeyHasher {
        self.secret.unwrap_or(KeyHasher::new(self.hash, self.seed.into()))
    }

    /// That of a trial. The first is the run's own.
    #[must_use]
    pub fn nth(self, trial: u64) -> Self {
        let change = trial.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let secret =
            self.secret.map(|it| KeyHasher::new(it.kind(), it.seed() ^ u128::from(change)));
        Self { seed: self.seed ^ change, secret, ..self }
    }
}

/// Hears how far a long job has got.
pub trait Progress: Sync {
    /// A job of this many steps begins.
    fn begin(&self, _steps: u64) {}
    /// The job is now working on this.
    fn working_on(&self, _what: &str) {}
    /// Something for the user alone, which goes in no result.
    fn remark(&self, _text: &str) {}
    /// Some steps are done.
    fn advance(&self, _steps: u64) {}
}

/// Progress that nobody watches.
impl Progress for () {}
